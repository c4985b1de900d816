// A kernel as scalar instructions in structured control flow, with every call inlined and every
// run-time check written out. Analysis and tuning work on this; lowering maps it onto LLVM.
//
// An instruction's value is visible to later instructions of its region and of regions nested in
// those. Anything that outlives a region goes through a register.
#pragma once

#include "base/range.h"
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
} Site;

typedef struct Register {
    Scalar type;
    int id;
    const Variable *variable; // or NULL
    struct Memory *home;      // where a debugger is to find it, or NULL
    // Scratch for the pass that is running.
    Inst *value;
    Range range;
    struct Register *copy;
    int mark;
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
    int64_t offset;            // SPACE_SHARED: from the start of the block's shared memory
    const unsigned char *data; // SPACE_CONSTANT
    const Feed *feed;          // while building: each element is worked out, and no access is made
    const struct Place *choices; // while building: the two places that it is one of, as
    Inst *chooses_first;         // this says
    bool holds_scratch;          // it is a Body's `scratch`
    bool written;
    struct Memory *alias;     // memories that may be the same one share this; otherwise itself
    bool may_be_another;      // the caller may pass the same view for it and another
    bool own;                 // each element is touched only by the `over` index that it has
    bool any_overlap;         // listed under `overlap`, so its accesses must keep their order
    const Variable *variable; // SPACE_SHARED
    // Scratch for the pass that is running.
    struct Memory *copy;
    int mark;
} Memory;

typedef enum InputKind {
    INPUT_VALUE,     // a scalar at `offset` bytes into the argument
    INPUT_IS_SIGNED, // of an integer argument, whose bits are its INPUT_VALUE
    INPUT_ADDRESS,
    INPUT_SHAPE, // `offset` is the axis
    INPUT_STRIDE,
    INPUT_DERIVED, // worked out by the stub from other inputs; `offset` indexes Body.derived
} InputKind;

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

typedef enum Purity { LEAF, PURE, EFFECT, CONTROL } Purity;

// Leaves belong to no region. Pure instructions never trap, so they may be moved anywhere.
#define OPS(X)                                                                                     \
    X(CONSTANT, LEAF)                                                                              \
    X(INPUT, LEAF)                                                                                 \
    X(COORDINATE, LEAF)                                                                            \
    X(ADD, PURE)                                                                                   \
    X(SUBTRACT, PURE)                                                                              \
    X(MULTIPLY, PURE)                                                                              \
    X(DIVIDE, PURE) /* an integer divisor of 0 acts as 1 */                                        \
    X(REMAINDER, PURE)                                                                             \
    X(AND, PURE)                                                                                   \
    X(OR, PURE)                                                                                    \
    X(XOR, PURE)                                                                                   \
    X(SHIFT_LEFT, PURE) /* the result is to be used only if the count is below the width */        \
    X(SHIFT_RIGHT, PURE)                                                                           \
    X(MIN, PURE)                                                                                   \
    X(MAX, PURE)                                                                                   \
    X(MULTIPLY_HIGH, PURE)                                                                         \
    X(RECIPROCAL, PURE) /* (2^128 - 1) / d - 2^64, for a u64 whose top bit is set */               \
    X(NEGATE, PURE)     /* a float */                                                              \
    X(NOT, PURE)        /* a bool */                                                               \
    X(EQUAL, PURE)                                                                                 \
    X(LESS, PURE)                                                                                  \
    X(LESS_EQUAL, PURE)                                                                            \
    X(BELOW, PURE) /* 0 <= a < b, in i64, where b is not negative */                               \
    X(SELECT, PURE)                                                                                \
    X(CONVERT, PURE)                                                                               \
    X(BITCAST, PURE)                                                                               \
    X(MATH, PURE)    /* `primitive` */                                                             \
    X(EXTRACT, PURE) /* lane `bits` of a load */                                                   \
    X(GET, EFFECT)                                                                                 \
    X(SET, EFFECT)                                                                                 \
    X(LOAD, EFFECT)   /* address; `lanes` neighbours in one access, aligned to their total size */ \
    X(STORE, EFFECT)  /* address, then `lanes` values */                                           \
    X(ATOMIC, EFFECT) /* address, then the operands of `primitive` */                              \
    X(SYNC, EFFECT)   /* `primitive`: a barrier, a fence, a shuffle of a u32, or a ballot */       \
    X(WATCH, EFFECT)  /* stops the thread if a fault was raised; with `bits`, lets others run */   \
    X(PRINT, EFFECT)  /* `text` is C's format; the operands are i32, 64-bit integers or f64 */     \
    X(POINTER, EFFECT) /* a local memory's address, for printing */                                \
    X(CHECK, EFFECT)   /* a condition, then the values for `text` */                               \
    X(PROBE, EFFECT)   /* tells the check device; added to a body that is never simplified */      \
    X(ASSUME, EFFECT)                                                                              \
    X(CALL, EFFECT) /* stubs only: a call of libkiln, which ends the stub if it fails */           \
    X(IF, CONTROL)  /* `body` or `otherwise` */                                                    \
    X(BLOCK, CONTROL)                                                                              \
    X(LOOP, CONTROL)  /* repeats until a break */                                                  \
    X(BREAK, CONTROL) /* leaves `target`, a block or a loop; ends its region */                    \
    X(OVER, CONTROL)  /* runs `body` for each index within its operands; with none, it is a tile */

typedef enum Op {
#define X(id, purity) OP_##id,
    OPS(X)
#undef X
} Op;

// How a register changes from each pass of a loop to the next, without ever wrapping.
typedef struct Induction {
    Register *reg;
    int direction; // 1: it never falls; -1: it never rises
    int64_t step;  // or 0 if that varies
} Induction;

typedef struct Loop {
    int unroll;       // as in the tree
    bool independent; // no pass touches what another writes, so the CPU may vectorise it
    bool cold;        // it seldom runs long, so it is not worth any more code
    bool stays;       // the simplifier has met it, and left it a loop
    LIST(Induction) inductions;
} Loop;

typedef struct Fact Fact;
typedef struct HostCall HostCall;
typedef struct Probe Probe;

struct Inst {
    Op op;
    Scalar type;
    Primitive primitive;
    int id;     // rises in the order of making
    int number; // in a finished body: from 0, in order
    bool used;  // in a finished body: another instruction takes its value
    int lanes;  // OP_LOAD and OP_STORE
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
        Register *reg;
        Memory *memory;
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

    // Scratch for the pass that is running.
    bool flag;
    int mark;
    Inst *copy;
};

// The code of one variant of a kernel, or of its stub.
typedef struct Body {
    Arena *arena;
    const Kernel *kernel;
    Region root;
    Inst *exit;         // as built: the block that `return` leaves
    bool returns_early; // something breaks to it
    // As built, of a group kernel. `threads` is NULL unless the spec gives them.
    Inst *grid[MAX_GRID_RANK], *block[MAX_GRID_RANK], *threads[MAX_GRID_RANK];
    bool asks_about[MAX_GRID_RANK]; // the user's own code has the thread's id on this axis
    Table leaves;
    LIST(Register *) registers;
    LIST(Memory *) memories;
    InstList derived;
    int next_id, next_mark;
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
Inst *ir_extract(Body *body, Inst *load, int lane);
Inst *ir_get(Body *body, Register *reg);
void ir_set(Body *body, Register *reg, Inst *value);
Inst *ir_load(Body *body, Memory *memory, Inst *const *address, Scalar type, int lanes);
Inst *ir_store(Body *body, Memory *memory, Inst *const *address, Inst *const *values, int lanes);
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

// `for (index = first; index < end; index += step)`, in i64.
typedef struct CountedLoop {
    Open open;
    Register *counter;
    Inst *index, *step;
} CountedLoop;

CountedLoop ir_for(Body *body, Inst *first, Inst *end, Inst *step);
void ir_end_for(Body *body, CountedLoop loop);

// ---- Asking about them.

Purity op_purity(Op op);
bool inst_is_pure(const Inst *inst); // or a leaf
bool inst_is_access(const Inst *inst);
// A shuffle, a ballot or a warp's barrier. Its last operand is the u32 mask of the lanes that come
// to it, or have returned.
bool inst_is_warp_operation(const Inst *inst);
bool inst_is_mark(const Inst *inst); // see Assumptions.marked
bool inst_is_integer(const Inst *inst);
// Whether it is an integer or bool constant; `value` may be NULL.
bool inst_constant(const Inst *inst, Wide *value);
bool region_ends(const Region *region); // in a break
Range scalar_range(Scalar type);
Scalar unsigned_of_size(int64_t bytes);
// Works out a pure integer instruction from values for its operands; false if it is not one.
bool evaluate(const Inst *inst, const Wide *operands, Wide *result);
Wide wrap(Scalar type, Wide value);

// ---- Walking and copying.

// Calls `visit` on each instruction, outer ones first, and stops as soon as it returns true.
bool region_any(const Region *region, bool (*visit)(Inst *inst, void *context), void *context);
bool region_has(const Region *region, Op op);
bool region_has_collective(const Region *region); // a barrier or a warp operation
int region_count(const Region *region, Op op);
int region_size(const Region *region);
// A number that no scratch `mark` holds yet.
int body_new_mark(Body *body);

// Whether any operand has this mark.
bool uses_marked(const Inst *inst, int mark);
// Replaces each operand that has a `copy` by it.
void update_operands(Inst *inst);

// Makes an unattached copy with the same operands and empty regions, and without what was proved.
Inst *inst_duplicate(Body *body, const Inst *inst);
// Appends a copy of a region. Each operand, target or register that has a `copy` is replaced by it.
// Outside this call, and passes that say so, every `copy` is NULL.
void region_copy(Body *body, const Region *region);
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
