// The part of a Python call that happens at every launch: test that the arguments are like those
// that a plan was made for, pack them, and call the stub. Plans, and all errors but libkiln's, are
// made in _kiln/launcher.py, whose tuples and numbers the enums here follow.
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for on_exit
#endif
#include "cpython.h"

#include <kiln.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

extern kiln_rt_entry *const kiln_python_entries[];

enum { PLAN_ENTRY, PLAN_SLOTS, PLAN_QUEUE, PLAN_STREAM, PLAN_WAITS, PLAN_AUTOGRAD, PLAN_PIPELINE };
enum {
    AUTOGRAD_ENABLED,
    AUTOGRAD_TRACING,
    AUTOGRAD_FORWARD,
    AUTOGRAD_ADMIT,
    AUTOGRAD_WRITTEN,
    AUTOGRAD_INCREMENT
};
enum { SLOT_KIND, SLOT_CLASS, SLOT_PACK };
enum {
    SLOT_DTYPE = 2,
    SLOT_DEVICE,
    SLOT_RANK,
    SLOT_SIZE,
    SLOT_ITEM_SIZE,
    SLOT_INNER,
    SLOT_COMPLEX
};
typedef enum Kind { KIND_PACKED, KIND_INTEGER, KIND_F32, KIND_F64, KIND_TORCH, KIND_CUPY } Kind;

// What `launch` returns, besides a kiln_status. MISFIT + i: argument i does not fit the plan.
// UNHEARD: nothing was launched, since an earlier call's fault is yet to be raised.
enum { RAISED = -1, UNHEARD = 99, MISFIT = 100 };

#define NAMES(X)                                                                                   \
    X(data)                                                                                        \
    X(data_ptr)                                                                                    \
    X(device)                                                                                      \
    X(dtype)                                                                                       \
    X(is_conj) X(is_neg) X(ptr) X(shape) X(stride) X(strides) X(requires_grad) X(_current_level)

#define X(name) PyObject *name;
static struct {
    NAMES(X)
} names;
#undef X

typedef struct Argument {
    union {
        kiln_rt_buffer buffer;
        kiln_rt_integer integer;
        float f32;
        double f64;
    };
    PyObject *packed; // bytes, owned
    bool is_buffer;
    uint32_t rank, size;
    void *address;
} Argument;

static int64_t number_at(PyObject *tuple, ssize_t position) {
    return PyLong_AsLongLong(PyTuple_GetItem(tuple, position));
}

static bool has_class(PyObject *value, PyObject *slot) {
    PyObject *class = PyObject_Type(value);
    Py_DecRef(class); // the value keeps it alive
    return class == PyTuple_GetItem(slot, SLOT_CLASS);
}

static bool attribute_equals(PyObject *value, PyObject *name, PyObject *expected) {
    PyObject *attribute = PyObject_GetAttr(value, name);
    bool equal = attribute && PyObject_RichCompareBool(attribute, expected, COMPARE_EQUAL) == 1;
    Py_DecRef(attribute);
    return equal;
}

// Takes over the reference. NULL, for an exception, is not false.
static bool is_false(PyObject *result) {
    bool outcome = result && PyObject_IsTrue(result) == 0;
    Py_DecRef(result);
    return outcome;
}

static bool method_is_false(PyObject *value, PyObject *name) {
    return is_false(PyObject_CallMethodObjArgs(value, name, NULL));
}

static PyObject *call_item(PyObject *tuple, ssize_t position, PyObject *argument) {
    return PyObject_CallFunctionObjArgs(PyTuple_GetItem(tuple, position), argument, NULL);
}

// ---- Buffers.

static bool read_address(PyObject *value, Kind kind, Argument *argument) {
    PyObject *memory = kind == KIND_CUPY ? PyObject_GetAttr(value, names.data) : NULL;
    PyObject *address = kind == KIND_TORCH ? PyObject_CallMethodObjArgs(value, names.data_ptr, NULL)
                        : memory           ? PyObject_GetAttr(memory, names.ptr)
                                           : NULL;
    argument->address = address ? PyLong_AsVoidPtr(address) : NULL;
    Py_DecRef(address);
    Py_DecRef(memory);
    return address;
}

// The array's axes are the buffer's, and then those inside one element, which must be dense.
// `unit` is the bytes that one step of the array's strides stands for.
static bool read_axes(PyObject *shape, PyObject *strides, int64_t unit, PyObject *slot,
                      Argument *argument) {
    PyObject *inner = PyTuple_GetItem(slot, SLOT_INNER);
    ssize_t rank = argument->rank, count = rank + PyTuple_Size(inner);
    if (PyTuple_Size(shape) != count || PyTuple_Size(strides) != count)
        return false;
    bool is_empty = false, is_regular = true;
    for (ssize_t axis = 0; axis < rank; axis++) {
        int64_t extent = number_at(shape, axis), stride = number_at(strides, axis) * unit;
        is_empty |= extent == 0;
        is_regular &= extent == 1 || stride % argument->size == 0;
        argument->buffer.shape[axis] = extent;
        argument->buffer.strides[axis] = stride / argument->size;
    }
    int64_t dense = number_at(slot, SLOT_ITEM_SIZE);
    for (ssize_t axis = count - 1; axis >= rank; axis--) {
        int64_t extent = number_at(inner, axis - rank);
        if (number_at(shape, axis) != extent)
            return false;
        is_regular &= extent == 1 || number_at(strides, axis) * unit == dense;
        dense *= extent;
    }
    return is_regular || is_empty;
}

// PyTorch may leave a negation or a conjugation undone, and then the memory does not hold the
// tensor's values.
static bool holds_its_values(PyObject *tensor, PyObject *slot) {
    return method_is_false(tensor, names.is_neg) &&
           (!number_at(slot, SLOT_COMPLEX) || method_is_false(tensor, names.is_conj));
}

static bool read_buffer(PyObject *value, PyObject *slot, Kind kind, Argument *argument) {
    if (!has_class(value, slot) ||
        !attribute_equals(value, names.dtype, PyTuple_GetItem(slot, SLOT_DTYPE)) ||
        !attribute_equals(value, names.device, PyTuple_GetItem(slot, SLOT_DEVICE)) ||
        !read_address(value, kind, argument))
        return false;
    argument->is_buffer = true;
    argument->rank = (uint32_t)number_at(slot, SLOT_RANK);
    argument->size = (uint32_t)number_at(slot, SLOT_SIZE);
    bool is_torch = kind == KIND_TORCH;
    PyObject *shape = PyObject_GetAttr(value, names.shape), *strides = NULL;
    if (shape)
        strides = is_torch ? PyObject_CallMethodObjArgs(value, names.stride, NULL)
                           : PyObject_GetAttr(value, names.strides);
    bool fits = strides && read_axes(shape, strides, is_torch ? number_at(slot, SLOT_ITEM_SIZE) : 1,
                                     slot, argument);
    Py_DecRef(shape);
    Py_DecRef(strides);
    return fits && (!is_torch || holds_its_values(value, slot));
}

// ---- Values.

// Takes a plain int or float that is in range, and leaves all else to the slot's `pack`.
static bool read_plain_number(PyObject *value, PyObject *slot, Kind kind, Argument *argument) {
    if (kind == KIND_PACKED || !has_class(value, slot))
        return false;
    if (kind == KIND_INTEGER) {
        argument->integer = (kiln_rt_integer){(uint64_t)PyLong_AsLongLong(value), 1};
        bool overflowed = PyErr_Occurred();
        PyErr_Clear();
        return !overflowed;
    }
    double number = PyFloat_AsDouble(value);
    if (kind == KIND_F64) {
        argument->f64 = number;
        return true;
    }
    argument->f32 = (float)number;
    return isfinite(argument->f32);
}

static bool read_value(PyObject *value, PyObject *slot, Kind kind, Argument *argument,
                       const void **pointer) {
    if (read_plain_number(value, slot, kind, argument))
        return true;
    argument->packed = call_item(slot, SLOT_PACK, value);
    if (argument->packed)
        *pointer = PyBytes_AsString(argument->packed);
    return argument->packed;
}

// Returns 0, RAISED or a misfit. Buffers go first: until they fit, the plan may be for another
// instance, whose complaints about a value would be wrong.
static int read_arguments(PyObject *slots, PyObject *values, Argument *arguments,
                          const void **pointers, ssize_t count) {
    for (ssize_t i = 0; i < count; i++) {
        PyObject *slot = PyTuple_GetItem(slots, i);
        Kind kind = (Kind)number_at(slot, SLOT_KIND);
        pointers[i] = &arguments[i];
        if ((kind == KIND_TORCH || kind == KIND_CUPY) &&
            !read_buffer(PyTuple_GetItem(values, i), slot, kind, &arguments[i]))
            return PyErr_Occurred() ? RAISED : MISFIT + (int)i;
    }
    for (ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *slot = PyTuple_GetItem(slots, i);
        if (!arguments[i].is_buffer &&
            !read_value(PyTuple_GetItem(values, i), slot, (Kind)number_at(slot, SLOT_KIND),
                        &arguments[i], &pointers[i]))
            return RAISED;
    }
    return PyErr_Occurred() ? RAISED : 0;
}

// ---- Autograd.

// False after an exception too.
static bool records_nothing(PyObject *autograd, PyObject *slots, PyObject *values) {
    PyObject *level =
        PyObject_GetAttr(PyTuple_GetItem(autograd, AUTOGRAD_FORWARD), names._current_level);
    bool has_no_duals = level && PyLong_AsLongLong(level) < 0;
    Py_DecRef(level);
    if (!has_no_duals || !is_false(call_item(autograd, AUTOGRAD_TRACING, NULL)))
        return false;
    if (is_false(call_item(autograd, AUTOGRAD_ENABLED, NULL)))
        return true;
    for (ssize_t i = 0, count = PyTuple_Size(values); i < count; i++)
        if (number_at(PyTuple_GetItem(slots, i), SLOT_KIND) == KIND_TORCH &&
            !is_false(PyObject_GetAttr(PyTuple_GetItem(values, i), names.requires_grad)))
            return false;
    return true;
}

// These two return false after an exception.
static bool autograd_admits(PyObject *autograd, PyObject *slots, PyObject *values) {
    return records_nothing(autograd, slots, values) ||
           (!PyErr_Occurred() && is_false(call_item(autograd, AUTOGRAD_ADMIT, values)));
}

static bool increment_versions(PyObject *autograd, PyObject *values) {
    PyObject *written = PyTuple_GetItem(autograd, AUTOGRAD_WRITTEN);
    ssize_t count = PyTuple_Size(written);
    PyObject *tensors = PyTuple_New(count);
    for (ssize_t i = 0; tensors && i < count; i++) {
        PyObject *tensor = PyTuple_GetItem(values, number_at(written, i));
        Py_IncRef(tensor);
        PyTuple_SetItem(tensors, i, tensor);
    }
    bool done = tensors && is_false(call_item(autograd, AUTOGRAD_INCREMENT, tensors));
    Py_DecRef(tensors);
    return done;
}

// ---- The launch.

// Runs without Python's lock, since a stub may wait.
static kiln_status call_stub(kiln_rt_entry *entry, kiln_queue *queue, bool waits,
                             Argument *arguments, const void **pointers, ssize_t count) {
    kiln_status status = KILN_OK;
    for (Argument *next = arguments; next < arguments + count && status == KILN_OK; next++)
        if (next->is_buffer)
            status = kiln_untyped_wrap(queue, &next->buffer, next->rank, next->size, next->address,
                                       next->buffer.shape, next->buffer.strides);
    if (status == KILN_OK)
        status = entry(queue, pointers);
    if (waits) {
        // Also after a refusal: a pipeline may have started work on memory that Python can free.
        kiln_status waited = kiln_sync(queue);
        status = waited == KILN_OK ? status : waited;
    }
    for (Argument *next = arguments; next < arguments + count; next++)
        if (next->is_buffer)
            kiln_untyped_free(queue, &next->buffer, next->rank, next->size);
    return status;
}

// Takes over the reference. NULL, for an exception, is false.
static bool read_handle(PyObject *number, void **handle) {
    *handle = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_DecRef(number);
    return number;
}

// Returns RAISED or a kiln_status.
static int find_queue(PyObject *plan, kiln_queue **queue) {
    void *handle, *stream;
    if (!read_handle(call_item(plan, PLAN_QUEUE, NULL), &handle))
        return RAISED;
    *queue = handle;
    if (!PyObject_IsTrue(PyTuple_GetItem(plan, PLAN_STREAM)))
        return KILN_OK;
    if (!read_handle(call_item(plan, PLAN_STREAM, NULL), &stream))
        return RAISED;
    return (int)kiln_follow_stream(*queue, stream);
}

static int read_and_call(PyObject *plan, PyObject *values, Argument *arguments,
                         const void **pointers, ssize_t count) {
    PyObject *slots = PyTuple_GetItem(plan, PLAN_SLOTS);
    PyObject *autograd = PyTuple_GetItem(plan, PLAN_AUTOGRAD);
    bool has_tensors = PyTuple_Size(autograd);
    int outcome = read_arguments(slots, values, arguments, pointers, count);
    if (outcome)
        return outcome;
    if (has_tensors && !autograd_admits(autograd, slots, values))
        return RAISED;
    kiln_queue *queue;
    outcome = find_queue(plan, &queue);
    if (outcome)
        return outcome;
    kiln_rt_entry *entry = kiln_python_entries[number_at(plan, PLAN_ENTRY)];
    bool waits = number_at(plan, PLAN_WAITS);
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = call_stub(entry, queue, waits, arguments, pointers, count);
    PyEval_RestoreThread(thread);
    // A pipeline may be refused after its first steps have run.
    bool may_have_written = status != KILN_ERROR_ARGUMENT || number_at(plan, PLAN_PIPELINE);
    if (has_tensors && may_have_written && !increment_versions(autograd, values))
        return RAISED;
    return (int)status;
}

static bool has_unheard_fault(PyObject *queues) {
    for (ssize_t i = 0, count = PyList_Size(queues); i < count; i++)
        if (kiln_has_fault(PyLong_AsVoidPtr(PyList_GetItem(queues, i))))
            return true;
    return false;
}

// launch(plan, values) -> int
static PyObject *launch(PyObject *watched, PyObject *operands) {
    if (has_unheard_fault(watched))
        return PyLong_FromLong(UNHEARD);
    PyObject *plan = PyTuple_GetItem(operands, 0), *values = PyTuple_GetItem(operands, 1);
    ssize_t count = PyTuple_Size(values);
    Argument arguments[count + 1];
    const void *pointers[count + 1];
    for (ssize_t i = 0; i < count; i++)
        arguments[i] = (Argument){0};
    int outcome = read_and_call(plan, values, arguments, pointers, count);
    for (ssize_t i = 0; i < count; i++)
        Py_DecRef(arguments[i].packed);
    return outcome == RAISED ? NULL : PyLong_FromLong(outcome);
}

// Called through ctypes, once. What it returns is called directly, which costs far less.
// NOLINTNEXTLINE(misc-use-internal-linkage): found by its name
__attribute__((visibility("default"))) PyObject *kiln_python_launch_function(PyObject *watched) {
    static PyMethodDef definition = {"launch", launch, METH_VARARGS, NULL};
#define X(name) names.name = PyUnicode_InternFromString(#name);
    NAMES(X)
#undef X
    return PyErr_Occurred() ? NULL : PyCMethod_New(&definition, watched, NULL, NULL);
}

// The C library lets a handler call exit, and then goes on with the others.
static void fail_unless_failing(int status, void *unused) {
    (void)unused;
    if (status == EXIT_SUCCESS)
        exit(EXIT_FAILURE);
}

// Python's own exit handlers cannot change the status, short of skipping the rest of them and the
// flushing of its files. This one runs after all that.
// NOLINTNEXTLINE(misc-use-internal-linkage): found by its name
__attribute__((visibility("default"))) void kiln_python_fail_at_exit(void) {
    on_exit(fail_unless_failing, NULL);
}
