// How to launch a kernel with arguments of certain kinds. kiln/_kiln/plans.py makes these, with the
// same layouts, and owns every reference in them.
#pragma once

#include "cpython.h"

#include <kiln.h>
#include <stdbool.h>

enum { MOST_AXES = 4 };

typedef enum SlotKind {
    SLOT_PACKED,
    SLOT_INTEGER,
    SLOT_F32,
    SLOT_F64,
    SLOT_NONE, // an extent that is not given
    SLOT_TORCH,
    SLOT_CUPY,
    SLOT_NUMPY
} SlotKind;

// An extent of an output: that of another argument's axis, an integer argument, or a constant.
enum { FROM_INTEGER = -1, FROM_CONSTANT = -2 };
typedef struct ExtentSource {
    int64_t axis, position;
} ExtentSource;

typedef struct Slot {
    int64_t kind;
    PyObject *class; // of an array; or of a number that needs no `pack`
    PyObject *pack;  // value -> bytes

    PyObject *dtype, *device;
    PyObject *inner; // the array's last axes, which lie inside one element
    int64_t rank, size, item_size;
    bool is_complex, is_written;
    bool is_described; // `description` is what DLPack says of this dtype and device
    int32_t description[3];

    // Only for an output that is left out, whose value is None.
    PyObject *make;  // (*shape) -> array
    PyObject *shape; // (values) -> tuple; asked unless the sources serve
    bool has_sources;
    ExtentSource sources[MOST_AXES];
} Slot;

// DLPack's DLTensor, and a framework's way to fill one in.
typedef struct TensorDescription {
    char *data;
    int32_t device[2], rank, dtype;
    const int64_t *shape, *strides;
    uint64_t offset;
} TensorDescription;
typedef int Describer(PyObject *tensor, TensorDescription *description);

typedef struct Torch {
    Describer *describe; // or NULL, before PyTorch 2.10
    PyObject *is_neg, *is_conj, *any_requires_grad, *is_grad_enabled;
    PyObject *watchers;     // functions, each true while something may be watching operations
    PyObject *forward_mode; // whose _current_level is negative while there are no dual tensors
    PyObject *increment_versions;
} Torch;

typedef struct Plan {
    kiln_rt_entry *entry;
    Slot *slots;
    PyObject *none;
    PyObject *queue;    // () -> kiln_queue *
    PyObject *stream;   // or NULL; () -> the framework's, for the queue to follow
    const Torch *torch; // or NULL, if there are no tensors
    bool waits, is_pipeline;
} Plan;

typedef struct Argument {
    union {
        kiln_rt_buffer buffer;
        kiln_rt_integer integer;
        float f32;
        double f64;
    };
    void *address;
    PyObject *owned; // packed bytes, an output that was made, or NULL
    bool is_known;   // its framework vouches for the device that its memory is on
} Argument;

// What `launch` returns for a call that it has not made. Or it may be a kiln_status.
enum {
    RAISED = -1,
    WATCHED = 98, // PyTorch may have to know of it
    UNHEARD = 99, // an earlier call's fault is yet to be raised
    MISFIT = 100, // plus the position of an argument that does not fit the plan
};

#define NAMES(X)                                                                                   \
    X(data) X(data_ptr) X(device) X(dtype) X(ptr) X(shape) X(stride) X(strides) X(_current_level)

#define X(name) PyObject *name;
typedef struct AttributeNames {
    NAMES(X)
} AttributeNames;
#undef X
extern AttributeNames attribute_names;

static inline bool slot_is_buffer(const Slot *slot) {
    return slot->kind >= SLOT_TORCH;
}

// Takes over the reference. NULL, for an exception, is not false.
static inline bool is_false(PyObject *result) {
    bool outcome = result && PyObject_IsTrue(result) == 0;
    Py_DecRef(result);
    return outcome;
}

// ---- arguments.c. Each returns 0, RAISED or a misfit. `values` is a tuple of `count`.

int read_given_buffers(const Plan *plan, PyObject *values, Argument *arguments, ssize_t count);
int read_values(const Plan *plan, PyObject *values, Argument *arguments, ssize_t count);
int make_outputs(const Plan *plan, PyObject *values, Argument *arguments, ssize_t count);
