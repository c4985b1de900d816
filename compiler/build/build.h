// Translates a checked kernel into instructions: its body for a device, and its stub for the host.
#pragma once

#include "base/diagnostics.h"
#include "ir/ir.h"
#include "lang/limits.h"

enum {
    WARP_SIZE = 32,
    WIDEST_ACCESS = 16,        // bytes that a GPU thread can move at once
    LEAST_REUSED_BYTES = 4096, // of a local array whose memory serves again after its call
    MAX_GRID_HEIGHT = 65535,
    MAX_INLINED_INSTRUCTIONS = 500000,
    // The most elements that the fast variant indexes. The slack lets `i + 1024` not wrap in i32.
    NARROW_LIMIT = INT32_MAX - (1 << 20),
};
// No extent, of a buffer or of `over`, is larger; sums of a few of them cannot wrap.
#define EXTENT_LIMIT ((int64_t)1 << 56)

// What the stub makes sure of before it launches a variant.
typedef struct Assumptions {
    bool narrow; // extents and offsets are at most NARROW_LIMIT
    bool dense;  // an axis that only constant axes follow is dense: the 3 of u8[h, w, 3] has no gap
    const Parameter *chosen; // a function parameter, or NULL, whose value is
    int choice;              // this candidate
    bool debugged;           // a debugger may look at the variables
    bool marked; // for the search for mistakes: some values pass through an OP_MATH that names them
} Assumptions;

// The root starts with what may be assumed. An `over` kernel's ends in its OP_OVER. Returns NULL,
// after an error, for a kernel that is too large once its calls are inlined.
Body *build_kernel(Arena *arena, Diagnostics *diagnostics, const Program *program,
                   const Kernel *kernel, const Assumptions *assumptions);

// The part of a stub that refuses bad arguments, and the values that it works out on the way.
typedef struct StubValues {
    Inst *over[MAX_RANK]; // never negative
    Inst *grid[MAX_GRID_RANK], *block[MAX_GRID_RANK];
    Inst *shared;           // bytes
    InstList shared_shapes; // of each shared array that is sized at launch: its offset, its extents
} StubValues;

// `built` is any body of the same kernel.
void build_stub_checks(Body *stub, const Program *program, const Body *built, StubValues *values);

typedef enum HostCallKind { HOST_ADMIT, HOST_CLEAR, HOST_LAUNCH, HOST_STEP } HostCallKind;

// HOST_ADMIT gives the u32 kind of device. HOST_LAUNCH's operands are the i64 members of a
// kiln_rt_launch, and then a value for each slot that has an input. HOST_STEP is a pipeline's call,
// with the queue and then its operands, of which a u64 is a pointer.
struct HostCall {
    HostCallKind kind;
    int parameter;                 // HOST_CLEAR
    const struct Variant *variant; // HOST_LAUNCH
    int sizes; // HOST_LAUNCH on the check device: so many more operands, from list_sizes
    // HOST_STEP
    const Kernel *kernel;       // whose stub is called; or NULL, for
    const char *function;       // one of libkiln's
    const char *label, *remark; // for `kiln explain`, which leaves out a step with no label
    bool is_minor;              // and, in another file, a minor one
};

// How many of a buffer's axes remain when those that Assumptions.dense speaks of are merged.
int merged_rank(const Parameter *parameter);

// Messages hold "\1" and two letters in place of each value; see <kiln/abi.h>.
const char *placeholder(Arena *arena, int index, Scalar type);
// A check keeps this many values for its message. Those after them say which thread it was.
enum { CHECK_VALUES = 4 };
