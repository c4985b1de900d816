// A kernel as scalar instructions in structured control flow, with every call inlined and every
// run-time check written out. Analysis and tuning work on this; lowering maps it onto LLVM.
//
// An instruction's value is visible to later instructions of its region and of regions nested in
// those. Anything that outlives a region goes through a register.
#pragma once

#include "base/map.h"
#include "base/range.h"
#include "ir/op.h"
#include "lang/program.h"

typedef struct Inst Inst;
typedef struct Form Form;
typedef struct Local Local;
typedef LIST(Inst *) Region;
typedef LIST(Inst *) InstList;

// A place in a spec, and the calls that led there.
typedef struct Site {
    Span span;
    const char *function; // NULL in the kernel's own body
    const struct Site *caller;
    const Local *locals; // for a debugger; see build/locals.h
    bool declares;
    bool fills_array; // the store of a whole-array statement
} Site;

typedef struct Register {
    Scalar type;
    int id;
    const char *name;    // or NULL
    struct Memory *home; // where a debugger is to find it, or NULL
    // Set by the last simplification: some value that it is given needs more than 32 bits.
    bool wide;
    // On the CPU: it is live across the pauses numbered after `first_pause`, up to `last_pause`.
    int first_pause, last_pause;
} Register;

typedef enum Space {
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_ARGUMENT
} Space;

// An address in a memory is one index for each of `rank` axes, and then an offset in bytes. Only a
// buffer has axes. Its last is dense, unless it is strided; trailing axes that are known to be
// dense are merged into the last.
// How TMA moves boxes of a buffer: the elements that one has on each axis.
typedef struct TensorMap {
    int rank, element_size;
    int box[MAX_RANK];
} TensorMap;

typedef struct Memory {
    Space space;
    int id;
    const char *name;
    int parameter;             // SPACE_GLOBAL and SPACE_ARGUMENT: its position
    int rank;                  // SPACE_GLOBAL
    bool strided;              // the last axis has a stride too
    Inst *extents[MAX_RANK];   // leaves
    int64_t merged;            // elements that one step of extents[rank - 1] covers
    int64_t element_size;      // the unit of the indices and strides
    int64_t size;              // in bytes; 0 for a buffer, and for shared memory sized at launch
    int64_t alignment;         // of the start, and of each row; tuning may raise it
    int64_t best_alignment;    // the most that it is worth asking the stub for
    int64_t peeled;            // or 0: a batch stores a run of these bytes, at a multiple of them
    int64_t offset;            // SPACE_SHARED: from the start of the block's shared memory
    const unsigned char *data; // SPACE_CONSTANT
    const Feed *feed;          // while building: each element is worked out, and no access is made
    const struct Place *choices;   // while building: the two places that it is one of, as
    Inst *chooses_first;           // this says
    const struct Formula *formula; // while building: an expression of arrays, with no storage
    const struct Keeper *keeper;   // while building: a tile that threads hold in registers
    const TensorMap *map;          // SPACE_ARGUMENT: it is the tensor map of that parameter
    bool holds_scratch;            // it is a Body's `scratch`
    bool written;
    bool is_tile;         // it holds one, which only the CPU keeps in local memory
    struct Memory *alias; // memories that may be the same one share this; otherwise itself
    bool may_be_another;  // the caller may pass the same view for it and another
    bool own;             // each element is touched only by the `over` index that it has
    bool any_overlap;     // listed under `overlap`, so its accesses must keep their order
    bool
        is_twin; // it stands for another of that parameter, behind the body's own test of alignment
    const Variable *variable; // SPACE_SHARED
} Memory;

typedef enum InputKind {
    INPUT_VALUE,     // a scalar at `offset` bytes into the argument
    INPUT_IS_SIGNED, // of an integer argument, whose bits are its INPUT_VALUE
    INPUT_ADDRESS,
    INPUT_SHAPE, // `offset` is the axis
    INPUT_STRIDE,
    INPUT_DERIVED, // worked out by the stub from other inputs; `offset` indexes Body.derived
} InputKind;

// Stands for a parameter where a launch has phases. Its value is the phase's number, and its
// address that of memory which the phases share. The runtime fills in both.
enum { PHASES_PARAMETER = UINT16_MAX - 1 };

typedef struct Input {
    uint8_t kind;
    uint8_t unused;
    uint16_t parameter;
    int32_t offset;
} Input;

typedef enum Coordinate {
    COORDINATE_LOCAL_ID, // i32, like the next three
    COORDINATE_LOCAL_SIZE,
    COORDINATE_GROUP_ID,
    COORDINATE_GROUP_COUNT,
    COORDINATE_INDEX, // i64: an index of the enclosing OP_OVER
    COORDINATE_ITEM,  // i64: the first (axis 0) and the end (axis 1) of a CPU worker's items
} Coordinate;

// How a register changes from each pass of a loop to the next, without ever wrapping.
typedef struct Induction {
    Register *reg;
    int direction; // 1: it never falls; -1: it never rises
    int64_t step;  // or 0 if that varies
} Induction;

// A register that a loop only folds values into, and does not look at meanwhile.
typedef struct Reduction {
    Register *reg;
    Op op;         // that joins two partial results
    bool regroups; // the values may be taken in another order and grouping
} Reduction;

// What is known of an OP_LOOP or an OP_FOR, and what is wanted for it.
typedef struct Loop {
    int unroll;       // as in the tree
    int passes;       // found by the simplifier: the most that it makes, if constants decide; or 0
    int lanes;        // on the CPU: it has so many passes, each for a lane of vectors; or 0
    bool is_users;    // it stands in the spec, and not in the prelude or in Kiln's own code
    bool inclusive;   // OP_FOR: it also runs at `end`
    bool rises;       // OP_FOR: its index never falls, so never wraps
    bool independent; // no pass touches what another writes, so the CPU may vectorise it
    bool cold;        // it seldom runs long, so it is not worth any more code
    bool claimed;     // the schedule has a use for it, so it is not to be unrolled
    bool stays;       // the simplifier was free to unroll it, and left it a loop
    bool may_regroup; // it is written as a function, such as `sum`, so its floats have no order
    LIST(Induction) inductions;
    LIST(Reduction) reductions;
} Loop;

typedef enum HostCallKind {
    HOST_ADMIT,
    HOST_CLEAR,
    HOST_LAUNCH,
    HOST_STEP,
    HOST_LOAD
} HostCallKind;

// HOST_ADMIT gives the u32 kind of device. HOST_LAUNCH's operands are the i64 members of a
// kiln_rt_launch, and then a value for each slot that has an input. HOST_STEP is a pipeline's call,
// with the queue and then its operands, of which a u64 is a pointer. HOST_LOAD gives the u32 of
// kiln_rt_load for its variant.
typedef struct HostCall {
    HostCallKind kind;
    int parameter;                 // HOST_CLEAR
    const struct Variant *variant; // HOST_LAUNCH
    int sizes; // HOST_LAUNCH on the check device: so many more operands, from list_sizes
    // HOST_STEP
    const Kernel *kernel;       // whose stub is called; or NULL, for
    const char *function;       // one of libkiln's. Of HOST_LAUNCH, the variant's name.
    const char *label, *remark; // for `kiln explain`, which leaves out a step with no label
    bool is_minor;              // and, in another file, a minor one
} HostCall;

typedef enum ProbeKind {
    PROBE_READ,
    PROBE_WRITE,
    PROBE_ATOMIC,
    PROBE_FENCE,
    PROBE_VOUCH,
    PROBE_END
} ProbeKind;

// An OP_PROBE has the type and the primitive of what it comes before. Its operands are that
// access's address, or the u64 bits that are vouched for; and last, under `over`, the index's
// number.
typedef struct Probe {
    ProbeKind kind;
    Memory *memory; // of an access
    int array;      // that memory's place among the watched ones
    int site;
} Probe;

typedef struct Fact Fact;

struct Inst {
    Op op;
    Scalar type;
    Primitive primitive;
    int id;       // rises in the order of making
    int number;   // in a finished body: from 0, in order
    bool used;    // in a finished body: another instruction takes its value
    int elements; // OP_LOAD and OP_STORE; or the results of PTX
    int count;
    Inst **operands;
    const Site *site;
    union {
        uint64_t bits; // an integer extended by its sign, or a double
        Input input;
        struct {
            Coordinate coordinate;
            int axis;
        };
        int element;
        Register *reg;
        Memory *memory;
        struct {
            int pause;   // on the CPU: its number among those where threads take turns, from 1
            bool yields; // OP_WATCH: it lets the others of the block run
            bool afresh; // OP_WATCH: no cache may answer it
        };
        const char *text;
        Loop *loop;
        Inst *target;
        const HostCall *call;
        Probe *probe;
    };
    Region body, otherwise;

    // What the last simplification proved, at this instruction's place.
    Range range;       // of an integer or a bool
    const Form *form;  // of an integer; NULL if it is only itself
    Fact *facts;       // while simplifying: what is known of it
    uint8_t zero_bits; // it is a multiple of 1 << zero_bits
    uint8_t joined;    // an access: the bytes that LLVM can move in one with its neighbours, or 0
    bool exact;    // it does not wrap; of a division, that no operand is negative or a divisor 0
    bool narrow;   // its operands and its value fit in an i32
    bool unlikely; // OP_IF: the body hardly ever runs
    // OP_LOAD near a buffer's end: the most alignment that LLVM may know of, or 0 for any.
    uint8_t widest;
};

// The code of one variant of a kernel, or of its stub.
typedef struct Body {
    Arena *arena;
    const Kernel *kernel;
    Region root;
    Inst *exit;           // as built: the block that `return` leaves
    bool returns_early;   // something breaks to it
    bool counts_on_teams; // as built: a sum is accurate only if threads share its loop
    // As built, of a group kernel. `threads` is NULL unless the spec gives them.
    Inst *grid[MAX_GRID_RANK], *block[MAX_GRID_RANK], *threads[MAX_GRID_RANK];
    bool asks_about[MAX_GRID_RANK]; // the user's own code has the thread's id on this axis
    Table leaves;
    LIST(Register *) registers;
    LIST(Memory *) memories;
    InstList derived;
    int next_id;
    int size;                            // instructions, once it is finished
    int64_t fixed_shared;                // bytes
    int block_limit;                     // threads, where `requires` bounds them; else 0
    LIST(const Variable *) sized_arrays; // local and shared arrays that are sized at launch
    Memory *scratch;                     // a pipeline's array of kiln_rt_scratch, or NULL
    // Where new instructions go, and what they are attributed to.
    Region *region;
    const Site *site;
} Body;

// ---- Making instructions. Each goes at the end of body->region; integer constants are folded.

Body *body_new(Arena *arena, const Kernel *kernel);
Register *ir_register(Body *body, Scalar type);
Memory *ir_memory(Body *body, Space space, int64_t size, int64_t alignment);

Inst *ir_integer(Body *body, Scalar type, Wide value);
Inst *ir_i64(Body *body, int64_t value);
Inst *ir_bool(Body *body, bool value);
Inst *ir_zero(Body *body, Scalar type);
Inst *ir_real(Body *body, Scalar type, double value);
Inst *ir_input(Body *body, Scalar type, InputKind kind, int parameter, int64_t offset);
Inst *ir_coordinate(Body *body, Coordinate coordinate, int axis);

// Makes an instruction that is in no region yet.
Inst *ir_new(Body *body, Op op, Scalar type, int count, Inst *const *operands);
Inst *ir_append(Body *body, Inst *inst);
Inst *ir_emit(Body *body, Op op, Scalar type, int count, Inst *const *operands);
Inst *ir_unary(Body *body, Op op, Inst *operand);
Inst *ir_binary(Body *body, Op op, Inst *left, Inst *right);
Inst *ir_with(Body *body, Op op, Inst *left, Wide constant);
Inst *ir_ceil_divide(Body *body, Inst *value, Inst *divisor); // for a value that is not negative
Inst *ir_select(Body *body, Inst *condition, Inst *then, Inst *otherwise);
Inst *ir_convert(Body *body, Scalar type, Inst *value);
Inst *ir_bitcast(Body *body, Scalar type, Inst *value);
Inst *ir_math(Body *body, Primitive primitive, Scalar type, int count, Inst *const *operands);
// A warp operation gets a further operand: the mask of a whole warp.
Inst *ir_sync(Body *body, Primitive primitive, Scalar type, int count, Inst *const *operands);
Inst *ir_extract(Body *body, Inst *load, int element);
Inst *ir_get(Body *body, Register *reg);
void ir_set(Body *body, Register *reg, Inst *value);
Inst *ir_load(Body *body, Memory *memory, Inst *const *address, Scalar type, int elements);
Inst *ir_store(Body *body, Memory *memory, Inst *const *address, Inst *const *values, int elements);
void ir_assume(Body *body, Inst *condition);
void ir_break(Body *body, Inst *target);
void ir_break_if(Body *body, Inst *condition, Inst *target);

// An open if, block or loop, whose body new instructions go into until ir_close.
typedef struct Open {
    Inst *inst;
    Region *outside;
} Open;

Open ir_open(Body *body, Inst *inst);
Open ir_if(Body *body, Inst *condition);
void ir_else(Body *body, Open open);
Open ir_block(Body *body);
Open ir_loop(Body *body);
void ir_close(Body *body, Open open);

// The instruction that it opens is the index.
Open ir_for(Body *body, Inst *first, Inst *end, Inst *step);
void ir_append_all(Body *body, const Region *region);
// Empties a region, so that it can be made afresh, and gives what it held. New instructions go
// there.
Region ir_take(Body *body, Region *region);

// ---- Asking about them.

// Whether its operation has any of these OpTraits.
static inline bool inst_is(const Inst *inst, unsigned traits) {
    return op_info[inst->op].traits & traits;
}

static inline bool inst_is_leaf(const Inst *inst) {
    return op_info[inst->op].purity == LEAF;
}

static inline bool inst_is_pure(const Inst *inst) {
    return op_info[inst->op].purity == PURE || inst_is_leaf(inst);
}

// Whether it is this operation, with a primitive that has any of these PrimitiveTraits.
static inline bool inst_does(const Inst *inst, Op op, unsigned traits) {
    return inst->op == op && primitive_is(inst->primitive, traits);
}

// What it touches or points to, or NULL.
Memory *inst_memory(const Inst *inst);
bool memory_is_argument(const Memory *memory); // a buffer that the caller passes, and no twin
bool inst_touches(const Inst *inst, Space space);
// About how many instructions a GPU needs for it.
int inst_cost(const Inst *inst);
// Of an OP_FOR that rises: how its index goes, as if that were in `reg`.
Induction index_induction(const Inst *loop, Register *reg);
// A shuffle, a ballot or a warp's barrier. Its last operand is the u32 mask of the lanes that come
// to it, or have returned.
bool inst_is_warp_operation(const Inst *inst);
bool inst_is_mark(const Inst *inst); // see Assumptions.marked
bool inst_is_integer(const Inst *inst);
// Whether it is an integer or bool constant; `value` may be NULL.
bool inst_constant(const Inst *inst, Wide *value);
bool region_ends(const Region *region); // in a break
Range scalar_range(Scalar type);
Range range_union(Range first, Range second);
Scalar unsigned_of_size(int64_t bytes);
int square_side(Scalar type); // in elements, of an OP_TURN's memory
// Works out a pure integer instruction from values for its operands; false if it is not one.
bool evaluate(const Inst *inst, const Wide *operands, Wide *result);
Wide wrap(Scalar type, Wide value);

// ---- Walking and copying.

// Calls `visit` on each instruction, outer ones first, and stops as soon as it returns true.
bool region_any(const Region *region, bool (*visit)(Inst *inst, void *context), void *context);
// The same, for an instruction and those inside it.
bool inst_any(Inst *inst, bool (*visit)(Inst *inst, void *context), void *context);
bool region_has(const Region *region, Op op);
bool region_has_any(const Region *region, unsigned traits);
bool region_has_collective(const Region *region); // a barrier or a warp operation
bool region_sets(const Region *region, const Register *reg);
int region_count(const Region *region, Op op);
int region_size(const Region *region);
int64_t region_cost(const Region *region); // the sum of inst_cost

bool uses_any(const Inst *inst, const Set *values);
// Gives each operand, and each break's target, what the map has for it, if anything.
void region_replace(const Region *region, const Map *replacements);

// Makes an unattached copy with the same operands and empty regions, and without what was proved.
Inst *inst_duplicate(Body *body, const Inst *inst);
// Appends a copy of a region. Where `copies` has an operand or a target, that stands for it; and
// the map gains each instruction's copy.
void region_copy(Body *body, const Region *region, Map *copies);
// Appends a copy of the pure instructions that make a value. `substitute`, which may be NULL, can
// give another value to use for any of them. Leaves become this body's, so the value may be
// another body's.
typedef Inst *Substitute(Body *body, Inst *inst, void *context);
Inst *value_copy(Body *body, Inst *value, Substitute *substitute, void *context);

// Rebuilds a region, calling `rewrite` for each instruction after its operands are brought up to
// date and its regions rewritten. That appends what it likes, and returns what stands for the
// instruction's value; `ir_append(body, inst)` keeps it.
typedef Inst *Rewrite(Body *body, Inst *inst, void *context);
void region_rewrite(Body *body, Region *region, Rewrite *rewrite, void *context);
