// Translates a checked kernel into instructions: its body for a device, and its stub for the host.
#pragma once

#include "base/diagnostics.h"
#include "ir/ir.h"
#include "ir/target.h"
#include "lang/limits.h"

enum {
    LEAST_REUSED_BYTES = 4096, // of a local array whose memory serves again after its call
    MAX_GRID_HEIGHT = 65535,
    MAX_INLINED_INSTRUCTIONS = 500000,
    // The most elements that the fast variant indexes. The slack lets `i + 1024` not wrap in i32.
    NARROW_LIMIT = INT32_MAX - (1 << 20),
    // The longest row whose reduction is fused into a pipeline's statement. A longer one has left
    // the cache before it is read again, and its sum needs more parts than a block has threads.
    MAX_FUSED_ROW = 1 << 16,
    MAX_FUSED_FACTORS = 1 << 10, // likewise, for a product of floats
};
// No extent, of a buffer or of `over`, is larger; sums of a few of them cannot wrap.
#define EXTENT_LIMIT ((int64_t)1 << 56)

// What the stub makes sure of before it launches a variant.
typedef struct Assumptions {
    bool narrow; // extents and offsets are at most NARROW_LIMIT
    bool dense;  // an axis that only constant axes follow is dense: the 3 of u8[h, w, 3] has no gap
    const Parameter *chosen; // a function parameter, or NULL, whose value is
    int choice;              // this candidate
    bool has_teams;          // several threads may share a loop, so each makes few of its passes
    bool short_axes;         // extents are at most NARROW_LIMIT, whatever the offsets
    bool debugged;           // a debugger may look at the variables
    bool marked; // for the search for mistakes: some values pass through an OP_MATH that names them
} Assumptions;

// The root starts with what may be assumed. An `over` kernel's ends in its OP_OVER. Returns NULL,
// after an error, for a kernel that is too large once its calls are inlined.
Body *build_kernel(Arena *arena, Diagnostics *diagnostics, const Program *program,
                   const Kernel *kernel, const Assumptions *assumptions);

// A function of scalars, alone. It loads each parameter from a memory that has its position, and
// ends by storing its result.
Body *build_function(Arena *arena, const Program *program, const Function *function);

// The part of a stub that refuses bad arguments, and the values that it works out on the way.
typedef struct StubValues {
    Inst *over[MAX_RANK]; // never negative
    Inst *grid[MAX_GRID_RANK], *block[MAX_GRID_RANK];
    Inst *shared;           // bytes
    InstList shared_shapes; // of each shared array that is sized at launch: its offset, its extents
} StubValues;

// `built` is any body of the same kernel.
void build_stub_checks(Body *stub, const Program *program, const Body *built, StubValues *values);

// How many of a buffer's axes remain when those that Assumptions.dense speaks of are merged.
int merged_rank(const Parameter *parameter);

// Messages hold "\1" and two letters in place of each value; see <kiln/abi.h>.
const char *placeholder(Arena *arena, int index, Scalar type);
// A check keeps this many values for its message. Those after them say which thread it was.
enum { CHECK_VALUES = 4 };
