// The decisions for a module: which variants each kernel has, and when the stub picks each.
#pragma once

#include "analysis/accesses.h"
#include "base/text.h"
#include "build/build.h"
#include "expand/expand.h"
#include "plan/probes.h"
#include "schedule/schedule.h"
#include "tile/tile.h"
#include "transform/transform.h"

#include <kiln/abi.h>

// A value in the block of arguments that a launch passes.
typedef struct Slot {
    Inst *input;    // or NULL for
    Memory *memory; // a whole struct
    Scalar type;    // as it is stored, which may be narrower than the input
    int offset;
} Slot;

// Where things are in a CPU worker's scratch memory, in bytes.
typedef struct Scratch {
    int threads;        // the most that a block has
    int64_t team;       // each thread's state, value and lane; see <kiln/team.h>
    int64_t *registers; // by id: an array with an item for each thread, or -1
    int64_t *memories;  // by id: the same if the kernel pauses, else one copy; or -1
    int64_t shared;
} Scratch;

typedef struct Variant {
    const char *entry;
    int index;         // among its kernel's
    const char *title; // for people: "demo_saxpy, GPU, fast"
    const Target *target;
    bool fallback; // another variant serves the usual calls
    Assumptions assumptions;
    InstList conditions;         // further assumptions, made only of inputs
    LIST(const char *) in_words; // what kinds of those there are
    Body *body;
    Schedule schedule; // of an `over` kernel
    int attempt;       // at a schedule
    Budget budget;
    bool is_too_long;   // to have a fast variant beside it
    Sharing *sharing;   // the kernel's
    unsigned situation; // which passes apply; see passes.c
    int next_pass;
    LIST(Slot) slots;
    int block_size, block_alignment;
    int fixed_block[MAX_GRID_RANK]; // of a group kernel: threads on each axis, or 0 if that varies
    int pauses;                     // on the CPU
    Scratch scratch;
    int checks_written, checks_left;
    Manifest *manifest; // only for the check device
    TileLaunch *tiles;  // of a kernel of tiles on a GPU. Its target is then one architecture.
} Variant;

static inline bool is_built_for(const Variant *variant, const Target *architecture) {
    return variant->tiles ? variant->target == architecture : variant->target->is_gpu;
}

// A CPU worker of a group kernel finds its geometry, as six i32, after the kiln_rt_block.
enum { GEOMETRY_OFFSET = 24 };

enum { LAUNCH_OPERANDS = sizeof(kiln_rt_launch) / sizeof(int64_t) };

// Bytes [start, end) of a text, which give a span's line and column.
typedef struct WrittenPosition {
    uint32_t start, end;
    Span span;
} WrittenPosition;
typedef LIST(WrittenPosition) WrittenPositionList;

typedef struct KernelPlan {
    const Kernel *kernel;
    const char *name;   // "demo_saxpy_f32"
    const char *prefix; // of its functions' names: "kiln_demo_saxpy_f32"
    const char *symbol; // of its entry
    bool is_internal;   // only pipelines launch it
    // The rest is there only in what plan_kernel returns.
    Sharing sharing;
    LIST(Variant *) variants; // for each device, in the order that the stub tries them
    Variant *probed;          // for the check device, or NULL
    Body *stub;
    Text messages;                 // of its checks, each ended by a NUL
    WrittenPositionList positions; // every one in those, so that the cache can move them
    Table message_numbers;         // an int, by a check's address
    Table known_messages;          // the same, by its words
} KernelPlan;

// How to look into the passes.
typedef struct PassOptions {
    StringList skipped, dumped; // by name
    bool verifies;              // after each pass; a malformed body ends the process
} PassOptions;

typedef struct PlanOptions {
    const Target *gpu; // what the GPUs have in common, or NULL
    TargetList architectures;
    bool untuned, debug, sanitize;
    PassOptions passes;
} PlanOptions;

typedef struct Plan {
    Arena *arena;
    const Program *program;
    PlanOptions options;
    LIST(KernelPlan *) kernels; // each after those that it launches
    Table planned;              // by kernel, like the next two
    Table devices;              // a bit for each kiln_rt_device that it may run on
    Table stubs;                // of pipelines
} Plan;

// For a verified program: expands its pipelines, and lists and names the kernels.
Plan *plan_program(Arena *arena, Diagnostics *diagnostics, const Program *program,
                   const PlanOptions *options);
// Plans one of those in the diagnostics' arena, so threads may each plan a kernel at once.
// Afterwards nothing changes the bodies, so threads may lower them at once too.
KernelPlan *plan_kernel(const Plan *shared, Diagnostics *diagnostics, const KernelPlan *listed);

// NULL if it is not listed.
KernelPlan *find_kernel_plan(const Plan *plan, const Kernel *kernel);

// The stub of a pipeline, without the steps that constants rule out; or NULL, after an error.
Body *plan_pipeline(Expansions *expansions, Diagnostics *diagnostics, const Kernel *pipeline);
KernelList launched_kernels(const Body *stub);
// Reports a check that would refuse every call.
void verify_steps(const Body *stub, Diagnostics *diagnostics);

// Its finished bodies, as text.
const char *print_kernel(Arena *arena, const KernelPlan *kernel);

// ---- The steps of planning.

// devices.c: every launch is to be added before any kernel is planned.
void add_devices(Plan *plan, const Kernel *kernel, unsigned devices);
void add_launches(Plan *plan, const Body *stub);
bool runs_on(const Plan *plan, const Kernel *kernel, kiln_rt_device device);
// layout.c: the argument block, the CPU's scratch memory and the messages.
void lay_out_variant(Plan *plan, KernelPlan *kernel, Variant *variant);
void finish_body(Plan *plan, KernelPlan *kernel, Body *body, bool is_stub);
void add_line_and_column(Text *text, Span span);
int message_number(const KernelPlan *kernel, const Inst *check);
// stub.c
Body *plan_stub(Plan *plan, KernelPlan *kernel);
