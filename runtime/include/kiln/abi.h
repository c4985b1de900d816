/* What a module's header, its object and libkiln agree on. Programs use <kiln.h> instead. */
#ifndef KILN_ABI_H
#define KILN_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define KILN_RT_ABI 3

typedef struct kiln_queue kiln_queue;

/* Every call returns one of these; kiln_error() gives the cause in words. */
typedef enum kiln_status {
    KILN_OK = 0,
    KILN_ERROR_ARGUMENT = 1,    /* the call was refused, and did nothing */
    KILN_ERROR_FAULT = 2,       /* a launch that was waited for faulted */
    KILN_ERROR_MEMORY = 3,      /* the host or the device is out of memory */
    KILN_ERROR_NO_DEVICE = 4,   /* the device, or its driver, is not there */
    KILN_ERROR_UNSUPPORTED = 5, /* the module has no code that this device can run */
    KILN_ERROR_DRIVER = 6       /* the driver or the system failed */
} kiln_status;

/* Blocks in the grid and threads in a block, x first. */
typedef struct kiln_geometry {
    int64_t grid[3], block[3];
    int64_t rank; /* what get_work_dim() gives: 1 from kiln_grid, 3 from kiln_grid3 */
} kiln_geometry;

/* The layout of every buffer type. Axes past the rank are unused. */
typedef struct __attribute__((may_alias)) kiln_rt_buffer {
    int64_t shape[4], strides[4]; /* in elements */
    uint64_t address;
    /* These name the allocation. Both are 0 in a buffer that was never given one. */
    uint32_t slot, generation;
} kiln_rt_buffer;

/* An integer argument as the caller gave it, so that the stub can see whether it fits. */
typedef struct kiln_rt_integer {
    uint64_t bits;
    uint64_t is_signed;
} kiln_rt_integer;

/* A stub. `arguments` points to each argument in turn: a kiln_rt_buffer for a buffer, a
 * kiln_rt_integer for an integer, an int32_t index among its type's candidates for a function,
 * and the value itself, in C's layout, for anything else. A caller's kiln_geometry comes last. */
typedef kiln_status kiln_rt_entry(kiln_queue *queue, const void *const *arguments);

/* Runs the body of a stub. A kiln_free on another thread waits until it has returned. */
kiln_status kiln_rt_call(kiln_queue *queue, const void *const *arguments, kiln_rt_entry *stub,
                         const char *name);

/* ---- Messages. In a message, the byte 1 is followed by 'a' + the index of a value and by how to
 * print it: 'd' signed, 'u' unsigned, 'f' the bits of a double. */

enum { KILN_RT_PLACEHOLDER = 1, KILN_RT_VALUES = 10 };

/* A kernel's messages follow one another, each ended by a NUL. Its code knows them by number, and
 * so does not change with their words or their lines. This gives the one of a number. */
const char *kiln_rt_message(const char *messages, uint64_t number);

/* Makes the message this thread's last error, and returns KILN_ERROR_ARGUMENT. */
kiln_status kiln_rt_refuse(const char *message, const uint64_t *values);

typedef struct kiln_rt_report {
    const char *messages; /* a host address, written last */
    uint64_t number;      /* of the one to give */
    uint64_t values[KILN_RT_VALUES];
    uint64_t position; /* on a GPU, that of the launch's kiln_rt_block */
} kiln_rt_report;

/* One for each queue, in the device's memory. The thread that swaps `raised` from 0 to 1 fills in
 * the report, which is host memory that the device can write. Loops that may spin watch `raised`.
 */
typedef struct kiln_rt_fault {
    uint32_t raised;
    kiln_rt_report *report;
} kiln_rt_fault;

/* ---- The checks on buffers that are the same for every kernel. */

enum { KILN_RT_WRITTEN = 1, KILN_RT_STRIDED = 2 };

typedef struct kiln_rt_parameter {
    const char *name;
    /* One byte for each buffer of the signature: nonzero if it may be the very same view. */
    const uint8_t *may_equal;
    uint32_t position; /* in the arguments */
    uint32_t rank, element_size, element_alignment, flags;
} kiln_rt_parameter;

typedef struct kiln_rt_signature {
    const char *name; /* "demo_saxpy_f32" */
    const kiln_rt_parameter *buffers;
    uint32_t buffer_count;
} kiln_rt_signature;

typedef enum kiln_rt_device { KILN_RT_CPU, KILN_RT_GPU, KILN_RT_CHECK } kiln_rt_device;

/* Refuses a null queue, and buffers that are freed, unset, of another device, outside their
 * allocation, misaligned for their element, not dense in the last axis (unless strided), written
 * while overlapping themselves, or overlapping a written one. Otherwise stores the kind of device.
 * After it no extent is negative, and no offset in bytes overflows 63 bits. Unless the parameter is
 * strided, no stride is negative. An axis of extent 1, or of an empty buffer, may have any stride.
 */
kiln_status kiln_rt_admit(kiln_queue *queue, const kiln_rt_signature *signature,
                          const void *const *arguments, uint32_t *device);

/* Sets every element to zero bytes, in the queue's order. */
kiln_status kiln_rt_clear(kiln_queue *queue, const kiln_rt_buffer *buffer, uint32_t rank,
                          uint32_t element_size);

/* On the check device, whose fresh memory is poisoned, does that to the bytes of an idle allocation
 * that nothing has written. Elsewhere it does nothing. */
void kiln_rt_clear_unwritten(kiln_queue *queue, const kiln_rt_buffer *buffer);

/* ---- Launches. */

typedef struct kiln_rt_image {
    const void *bytes;   /* PTX ends with a NUL */
    uint32_t capability; /* 90 for sm_90 */
    uint32_t is_ptx;
} kiln_rt_image;

enum { KILN_RT_NEEDS_X86_64_V2 = 2, KILN_RT_NEEDS_X86_64_V3 = 3, KILN_RT_NEEDS_X86_64_V4 = 4 };

/* What the variants of one kernel share. Its images hold that kernel alone, and are loaded at its
 * first launch. Writable; `loaded` starts null and belongs to libkiln. */
typedef struct kiln_rt_code {
    const void *identity; /* a symbol that only the libkiln of the same build defines */
    uint32_t cpu_level;   /* a KILN_RT_NEEDS_ value, or 0 */
    const char *module;   /* its name, for messages */
    const kiln_rt_image *images;
    uint32_t image_count;
    uint32_t variant_count;
    void *loaded;
} kiln_rt_code;

/* Releases what `loaded` holds, for code that is about to leave memory. None of its launches may
 * be running. */
void kiln_rt_unload(kiln_rt_code *code);

/* Runs items [first, last) in rising order. `scratch` is this worker's own, aligned to 64 bytes. */
typedef void kiln_rt_worker(const void *block, int64_t first, int64_t last, void *scratch);

enum { KILN_RT_MAP_BYTES = 128, KILN_RT_MAP_ALIGNMENT = 64 };

/* A place in a GPU's argument block where the stub leaves a kiln_rt_buffer, which the launch turns
 * into a tensor map for TMA. It is left as it is if the buffer is empty, or it or its rows are not
 * aligned to 16 bytes. */
typedef struct kiln_rt_map {
    uint32_t offset;
    uint32_t rank, element_size;
    uint32_t box[4]; /* the elements on each axis; the last has 128 bytes, which are swizzled */
} kiln_rt_map;

/* One variant of a kernel, for the GPU or for the CPU. */
typedef struct kiln_rt_kernel {
    kiln_rt_code *code;
    const char *name;       /* for messages: "demo_saxpy_f32" */
    const char *entry;      /* GPU: its name in the images */
    kiln_rt_worker *worker; /* CPU */
    uint32_t index;         /* below the code's variant_count */
    uint32_t block_size;    /* bytes in its argument block */
    uint32_t fixed_shared;  /* bytes of shared memory that the entry declares itself */
    uint32_t cost;          /* CPU: about how many instructions an item takes; at least 1 */
    uint32_t may_stop;      /* GPU: nonzero if it can fault, or looks for earlier faults */
    uint32_t map_count;
    const kiln_rt_map *maps;
} kiln_rt_kernel;

/* What kiln_rt_load finds: the image's capability in the low bits, and these above. */
enum { KILN_RT_FROM_PTX = 1 << 15, KILN_RT_PROCESSORS_SHIFT = 16 };

/* Loads a kernel's code into a queue's GPU, for a stub whose variants differ from image to image.
 * Every image has an entry of this variant's name. */
kiln_status kiln_rt_load(kiln_queue *queue, const kiln_rt_kernel *kernel, uint32_t *found);

typedef struct kiln_rt_launch {
    int64_t grid[3], block[3];
    int64_t shared;  /* bytes of shared memory, besides the fixed */
    int64_t items;   /* CPU: how many blocks, or indices of an `over` kernel */
    int64_t scratch; /* CPU: bytes for each worker, shared memory included; GPU: see below */
    /* GPU: with 2 or more, it is launched that many times, and borrows `scratch` bytes meanwhile.
     * The block gets each launch's int64_t number at `phase_at` bytes, and the scratch's address at
     * `scratch_at`, unless that is 0. */
    int64_t phases, phase_at, scratch_at;
} kiln_rt_launch;

/* A kernel's one parameter, passed by value, is a block that starts like this. */
typedef struct kiln_rt_block {
    kiln_rt_fault *fault; /* filled in by kiln_rt_start */
    const char *messages; /* the host address of the kernel's messages */
    uint64_t position;    /* GPU: how many events are before it on its queue; kiln_rt_start's too */
} kiln_rt_block;

/* Refuses geometry or shared memory past the device's limits; the CPU has a GPU's limits. A grid
 * with no blocks, or on the CPU no items, launches nothing and succeeds. An `over` kernel gives the
 * CPU a grid and a block of ones. The CPU starts items in rising order, and runs nothing while a
 * fault waits to be reported. */
kiln_status kiln_rt_start(kiln_queue *queue, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block);

/* ---- For pipelines. `name` is the pipeline's, for messages. */

/* Fills in a dense buffer of the shape that it already holds, from the stream's pool. */
kiln_status kiln_rt_borrow(kiln_queue *queue, const char *name, kiln_rt_buffer *buffer,
                           uint32_t rank, uint32_t element_size);
/* Gives it back once earlier launches are done, and zeroes `buffer`. A zeroed one is ignored. */
void kiln_rt_give_back(kiln_queue *queue, kiln_rt_buffer *buffer);

/* One for each place in a pipeline that may need memory. It starts zeroed. */
typedef struct kiln_rt_scratch {
    kiln_rt_buffer view;   /* what the latest call gave */
    kiln_rt_buffer memory; /* the bytes that it has borrowed */
} kiln_rt_scratch;

/* Gives a dense buffer of the shape of `like`, in the memory that it already has if that will do.
 */
kiln_status kiln_rt_hold(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                         const kiln_rt_buffer *like, uint32_t rank, uint32_t element_size);
/* Gives the elements of `from` in the shape of `like`, with a dense last axis: as a view if the
 * strides allow it, and else as a copy or a refusal. */
kiln_status kiln_rt_arrange(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                            const kiln_rt_buffer *from, uint32_t rank, uint32_t element_size,
                            const kiln_rt_buffer *like, uint32_t new_rank, uint32_t may_copy);
/* Undoes kiln_rt_arrange to the same shape, for a buffer that has been written since. */
kiln_status kiln_rt_put_back(kiln_queue *queue, const kiln_rt_buffer *to,
                             const kiln_rt_buffer *arranged, uint32_t rank, uint32_t element_size);
/* Gives `from` itself, or a copy if it overlaps `written`. With `may_equal`, the very same view
 * needs none. */
kiln_status kiln_rt_separate(kiln_queue *queue, const char *name, kiln_rt_scratch *scratch,
                             const kiln_rt_buffer *from, uint32_t rank, uint32_t element_size,
                             const kiln_rt_buffer *written, uint32_t written_rank,
                             uint32_t written_size, uint32_t may_equal);
/* Ends the use of the view. A little memory is kept for the next. It never fails. */
kiln_status kiln_rt_release(kiln_queue *queue, kiln_rt_scratch *scratch);
/* Gives back what all of them hold. */
void kiln_rt_finish(kiln_queue *queue, kiln_rt_scratch *scratch, uint32_t count);
/* Adds to this thread's last error, and returns the status. */
kiln_status kiln_rt_add_note(kiln_status status, const char *note);

/* Waits for the queue, reporting a fault, and copies bytes to the host. Refused during capture. */
kiln_status kiln_rt_read(kiln_queue *queue, const char *name, void *host, uint64_t address,
                         uint64_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
