// What the files that build a kernel of tiles share.
//
// A body is built several times. The first time is for the CPU, and finds the tiles' shapes, from
// which a layout is chosen. Each later one hopes for the best, and notes in the Study where that
// did not hold, until nothing is noted.
#pragma once

#include "build/formula.h"
#include "tile/tile.h"

enum { ROWS, COLUMNS };

enum {
    GROUP_THREADS = 128, // of a warpgroup
    WARP_ROWS = 16,      // of a tensor core's result
    PANEL_BYTES = 128,   // the width of the strips in which operands lie in shared memory
};

// How one axis of a tile is dealt out. A thread has the elements at `base` plus each slot's offset.
typedef struct AxisSpread {
    Inst *base; // i64, below `reach`
    int reach;
    int run;          // slots that are neighbours
    int groups, step; // so many runs lie this far apart,
    int period;       // and then that repeats
    int grain;        // slots come in multiples of this
    unsigned lanes;   // the bits of a lane's number that move along the axis
    int warps;        // that lie along it
    Inst *warp;       // u32: which of those this is
} AxisSpread;

typedef struct TileLayout {
    AxisSpread axes[2];
    bool is_matrix; // it is the tensor cores'
} TileLayout;

// What has turned out not to hold for one node of the tree.
typedef struct Setbacks {
    bool is_shared;       // a tile: some thread needs another's elements
    bool keeps_absent[2]; // a tile: what an assignment skips on that axis may be looked at
    bool is_ordered;      // a statement: others touch the buffer that it writes
    bool loads_in_line;   // a product: a producer cannot tell what it will need
} Setbacks;

// A tile that is held, reduced or multiplied. An extent that is no constant is 0.
typedef struct TileShape {
    int64_t extents[2];
    const Type *operands; // of a product; or NULL
    bool is_deep[2];      // each of those is dense along the inner axis
    bool reads_tile;      // its left side is made from a held tile
} TileShape;

typedef struct Study {
    LIST(TileShape) shapes;
    bool is_uneven;  // some tiles take much longer than others
    bool must_watch; // garbage from a launch that faulted could send it astray
    Map setbacks;
    bool is_crowded;                 // shared memory is short, so none goes on speed alone
    int slot_bytes, stages;          // of the producer's ring
    int staged_bytes, staged_stages; // likewise, for loops that copy ahead by themselves
    bool has_changed;
} Study;

// Slots of shared memory that the producer fills and the others empty, in turn.
typedef struct Ring {
    Memory *slots, *barriers;
    int stages, bytes;
    Register *slot, *parity; // of the next use
} Ring;

// An operand that stays in shared memory while a loop of the spec runs.
typedef struct Resident {
    Register *is_stale, *is_held;
    Ring *ring; // or NULL
} Resident;

typedef struct UserLoop {
    struct UserLoop *outer;
    int first_id, end_id; // of its instructions
    Inst *inst;
    LIST(Resident) residents;
    InstList counts; // of what is present in its products' windows
} UserLoop;

// The instructions of a statement that writes buffers.
typedef struct BufferWrite {
    const Expr *statement;
    const Memory *buffer;
    Range ids;
} BufferWrite;

// Code that only the producer runs.
typedef struct Fetch {
    Inst *block;
    const Expr *product;
} Fetch;

// What assignments have left out of a tile that was declared with its extents.
typedef struct Skips {
    const UserLoop *loop;  // in which it was last filled
    const Inst *scales[2]; // of the axes on which they did
    const Expr *assignment;
    bool is_meant; // it was filled with something other than 0
    bool is_stale; // an earlier pass's values may be there
} Skips;

typedef struct Held Held;
typedef struct Sweep Sweep;
typedef struct Trial Trial;

typedef struct Tiler {
    Builder builder;
    Body *body;
    Diagnostics *diagnostics;
    Study *study;
    TileLaunch *launch; // NULL on the CPU
    bool has_failed;
    UserLoop *loop; // the innermost
    LIST(UserLoop *) loops;
    int statement_id;      // the first of this statement's instructions
    const Expr *postponed; // a product that is to add to its statement's other terms
    struct TileProduct *waiting;
    Trial *trial;
    Set replaced; // variables
    Map skips;    // by memory; empty unless `warns`
    bool warns;
    Memory *packs[2]; // on the CPU

    // On a GPU.
    TileLayout layout;
    int threads;                // but for the producer
    Inst *thread, *lane, *warp; // u32
    Inst *work;                 // the block round all that a thread does, which a fault leaves
    const Sweep *sweep;         // the one that is being built
    LIST(Range) swept;          // the ids of instructions that threads run for their own elements
    LIST(Held *) held;
    LIST(BufferWrite) writes;
    Memory *workspace; // shared; each use of it starts with a barrier
    Memory *outbox;    // shared; each warp has two boxes there for TMA to store
    Register *outbox_turn;
    Memory *stop_flag; // shared; tells the producer of a fault
    bool has_turns;
    Ring *ring;
    LIST(Ring *) rings;
    LIST(Fetch) fetches;
    StringList remarks; // for `kiln explain`
} Tiler;

static inline Tiler *tiler_of(Builder *builder) {
    return (Tiler *)builder;
}

// ---- body.c
void take_over_tiles(Tiler *tiler);

// ---- block.c
// Builds all that a block does, once the kernel is bound.
void build_block(Tiler *tiler);

// ---- study.c
const Setbacks *setbacks_of(Tiler *tiler, const Expr *node);
void note_setback(Tiler *tiler, const bool *setback);
void note_shape(Tiler *tiler, TileShape shape);
bool has_tile_product(const Study *study);
void remark(Tiler *tiler, Span span, const char *words);
// What the CPU's body shows of the kernel's loops.
void study_loops(Study *study, Body *body);
bool may_alias(const Kernel *kernel, const Memory *first, const Memory *second);
bool buffer_may_change(const Kernel *kernel, const Memory *memory);
// Each notes the hopes that a finished body does not bear out.
void review_writes(Tiler *tiler);

// ---- values.c
// The constant, or 0.
int64_t constant_or_zero(const Inst *extent);
// Whether a value is `factor` times `symbol` plus a constant, and nothing else.
bool is_linear_in(const Inst *value, const Inst *symbol, Wide *factor, Wide *constant);
// Whether two are sure to be equal. Reads of one register from `since` on count as equal.
bool is_same_value(const Inst *first, const Inst *second, int since);
// Whether it is made, by pure instructions, of what lies outside these ids.
bool is_made_outside(const Inst *value, Range ids);
Inst *lesser_count(Body *body, Inst *first, Inst *second);
// One of two axes, where a vector is a row.
Place as_two_axes(Tiler *tiler, Place place);
Place turned_place(Tiler *tiler, Place place);
Inst *as_u32(Body *body, Inst *value);

// ---- layout.c
int slot_offset(const AxisSpread *spread, int slot);
int slots_for(const AxisSpread *spread, int64_t extent);
// The type in which a product's operands lie in shared memory.
Scalar operand_type(const TileLaunch *launch, Scalar element);
bool uses_tensor_cores(Scalar operand);
// Sets the tiler's threads and layout.
void choose_layout(Tiler *tiler);
// One for work that needs no held tile, in which a thread has `run` neighbours.
TileLayout free_layout(Tiler *tiler, int64_t columns, int run);

// ---- held.c
struct Held {
    Keeper keeper;
    const Expr *node;
    int64_t extents[2];
    int slots[2];
    Register **registers; // by rows
    InstList skipped[2];  // counts past which an assignment has left garbage
    InstList seen[2];     // the counts of what has read it; NULL for all
};

// With the shape of `like`, and its absent elements. A vector lies along the axis `along`.
Place new_tile(Tiler *tiler, const Expr *node, const Place *like, int along);
Place new_register_tile(Tiler *tiler, const Expr *node, const Place *like, int along);
// On the CPU: with room for extents that are multiples of these.
Place new_padded_tile(Tiler *tiler, const Place *like, int rows, int columns);
Held *held_at(Place place); // or NULL
// The register of an element, or NULL where this thread has none.
Register *held_register(Tiler *tiler, Place element);
// Gives a register tile as it is, or a copy in shared memory if it has to be there.
Place settle_tile(Tiler *tiler, Place tile);
// Whether an assignment to `count` elements of that axis may spoil the others.
bool may_spoil(Tiler *tiler, Place target, int axis, Inst *count);
void review_tiles(Tiler *tiler);

// ---- presence.c
// The variable that this gives a whole new value of its own shape; or NULL.
const Variable *replaced_by(Arena *arena, const Expr *expr);
void bind_with_counts(Tiler *tiler, const Variable *variable, Place tile); // in registers
void replace_counts(Tiler *tiler, const Expr *assignment, Place *target, const Place *value);
void note_skips(Tiler *tiler, const Expr *assignment, const Place *target, const Place *value);
void suspect_reduction(Tiler *tiler, const Expr *reduction, const Place *source);

// ---- trial.c
// What is done for each element.
typedef struct Work {
    Place source;           // of two axes
    Place target;           // the same; or with no memory, to only work the elements out
    const Expr *assignment; // or NULL
    Inst *counts[2];
} Work;

// The code for one element, which is not kept.
struct Trial {
    Inst *index[2];
    int first_id, first_memory;
    Region code;
    Inst *value;
    InstList loads, stores; // of what was there before it; atomics count as stores
    int misses;             // reads of held tiles that this thread could not make
    bool needs_guard;       // it cannot run for an element that is absent
};

// A part of a buffer that has the work's two axes as two of its own.
typedef struct Window {
    Memory *buffer;
    Inst *origin[MAX_RANK + 1];
    int axes[2];
} Window;

Work work_on(Tiler *tiler, Place source);
// Gives the element, unless the work has a target.
Inst *do_work(Tiler *tiler, const Work *work, Inst *const *index);
// With a NULL index, it tries one that nothing is known of.
Trial try_work(Tiler *tiler, const Work *work, Inst *const *index);
// Which of the work's axes goes along the last of an access's buffer; or -1.
int dense_axis(const Trial *trial, const Inst *access);
bool find_window(Tiler *tiler, const Trial *trial, const Inst *access, Window *window);
// The address of one of its elements.
void window_address(Body *body, const Window *window, Inst *const *index, Inst **address);

// ---- sweep.c
// The threads' way through the elements. Its axes are the layout's, and the work's unless turned.
struct Sweep {
    const Work *work;
    TileLayout layout;
    bool is_turned;
    bool is_looped[2];
    bool replicates; // every thread has an axis of extent 1
    bool covers[2];  // a loop goes on through absent elements
    Inst *extents[2], *counts[2];
    int slots[2]; // of an axis that is unrolled, or of a pass of one that is looped
    Trial trial;
    bool keeps_stores; // they are left for whoever takes the chunks
};

// A load or a store that has been taken out of an element's code.
typedef struct Move {
    Inst *access;
    Inst *address[MAX_RANK + 1]; // less `position`
    int64_t position;            // in bytes
    int row, column;             // of the first element that needs it, in its chunk
    Register *reg;               // of a load
} Move;
typedef LIST(Move) MoveList;

// The elements that a thread works on together.
typedef struct Chunk {
    const Sweep *sweep;
    int first[2], count[2]; // slots
    Inst **index[2];
    Inst **has[2]; // whether each is present
    Inst **values; // by rows; garbage where absent
    MoveList stores;
} Chunk;
typedef void TakeChunk(Tiler *tiler, const Chunk *chunk, void *context);

typedef struct SweepWish {
    int turns; // 1 for straight, 2 for turned, 3 for either
    bool prefers_turned;
    unsigned kept; // bits of the work's axes whose slots must be those of a held tile
    int run;       // of a free layout
    bool replicates;
} SweepWish;
enum { STRAIGHT = 1, TURNED = 2, EITHER_WAY = 3 };

// Takes the first way in which each thread has what it needs of the held tiles.
Sweep plan_sweep(Tiler *tiler, const Work *work, SweepWish wish);
void run_sweep(Tiler *tiler, const Sweep *sweep, TakeChunk *take, void *context);
// These two are for a sweep that has no loop. The chunk has all of this thread's elements, but no
// indices.
Inst *slot_index(Tiler *tiler, const Sweep *sweep, int axis, int slot);
Chunk gather_sweep(Tiler *tiler, const Sweep *sweep);
// Opens a loop for each axis, as the CPU has them.
LoopNest open_loops(Tiler *tiler, const Work *work);
Open open_steps(Body *body, Inst *first, Inst *end, int step);

// ---- moves.c
// Takes the accesses out of the code of a chunk's elements, and appends that after the loads.
void run_unguarded(Tiler *tiler, Chunk *chunk);
void store_moves(Tiler *tiler, const Chunk *chunk);

// ---- faults.c
typedef struct LateChecks {
    InstList checks; // one of each
    Register *failed, *values[CHECK_VALUES];
} LateChecks;

LateChecks start_late_checks(Tiler *tiler, const Trial *trial);
// Has each check in an element's block leave the block, with a note of what failed.
void put_checks_off(Tiler *tiler, LateChecks *late, Inst *element);
// All threads stop here, if any has such a note.
void finish_late_checks(Tiler *tiler, const LateChecks *late);
// What a thread does before it stops at a fault.
void take_leave(Tiler *tiler);

// ---- once.c
// Has one thread do what the scalar code does to the outside, and tell the others what it finds.
void do_scalars_once(Tiler *tiler, Region *region);

// ---- assign.c
void assign_tile(Tiler *tiler, const Expr *assignment, Place target, Place value);
Place hold_elements(Tiler *tiler, const Expr *node, Place value);
void fill_tile(Tiler *tiler, Place tile, Inst *value);
int axis_for_vector(Tiler *tiler, const Place *vector); // which may have no memory

// ---- outbox.c
// Runs a sweep whose warps store whole rows, through shared memory. Returns false if it cannot.
bool store_through_outbox(Tiler *tiler, Sweep *sweep, bool is_ordered);

// ---- reduce.c
Value reduce_tile(Tiler *tiler, const Expr *expr);

// ---- ptx.c
#define PTX(tiler, text, ...)                                                                      \
    run_ptx((tiler), (text), COUNT_OF(((Inst *[]){NULL, __VA_ARGS__})) - 1,                        \
            (Inst *[]){NULL, __VA_ARGS__} + 1)
void run_ptx(Tiler *tiler, const char *text, int count, Inst *const *operands);
Inst *ptx_results(Tiler *tiler, Op op, const char *text, Scalar type, int results, int count,
                  Inst *const *operands);
// "{$2, $3}"
const char *ptx_list(Arena *arena, int first, int count);
void sync_threads(Tiler *tiler); // but for the producer
Inst *sync_on_any(Tiler *tiler, Inst *condition);
void sync_warp(Tiler *tiler);
void publish_to_async(Tiler *tiler); // lets wgmma and TMA see what this thread stored
Inst *shuffle_across(Tiler *tiler, Inst *value, int lanes);
Inst *pack_pair(Tiler *tiler, Inst *low, Inst *high); // of 16 bits each
Memory *new_shared(Tiler *tiler, const char *name, int64_t bytes, int alignment);
Memory *workspace(Tiler *tiler, int64_t bytes);
Inst *address_in(Tiler *tiler, Memory *memory, Inst *const *address);
Inst *shared_address(Tiler *tiler, Memory *memory, Inst *offset);
Inst *load_shared(Tiler *tiler, Memory *memory, Inst *offset, Scalar type, int elements);
void store_shared(Tiler *tiler, Memory *memory, Inst *offset, Inst *const *values, int elements);
// Where a byte of a row lies in panels of so many rows. Each is a u32 and a constant.
Inst *swizzled(Body *body, int panel_rows, Inst *row, int more_rows, Inst *byte, int more_bytes);
// The address of a buffer's tensor map, whose boxes have so many rows on that axis.
Inst *tensor_map(Tiler *tiler, const Memory *buffer, int axis, int rows);
// Whether TMA can move a box that starts there.
Inst *is_aligned_for_boxes(Tiler *tiler, Memory *buffer, Inst *const *address);
// Adds the coordinates of a box to the operands, and gives them as PTX has them.
const char *box_coordinates(Tiler *tiler, const Memory *buffer, Inst *const *address,
                            InstList *operands);

// ---- ring.c
Ring *new_ring(Tiler *tiler, int stages, int bytes);
// What is built until end_fetch is the producer's. It starts once the ring's next slot is free.
Open begin_fetch(Tiler *tiler, const Expr *product, const Ring *ring);
void end_fetch(Tiler *tiler, const Ring *ring, Open fetch);
void expect_bytes(Tiler *tiler, const Ring *ring, int bytes); // of the boxes that follow
// To a place in the slot.
void fetch_box(Tiler *tiler, const Ring *ring, Inst *offset, Inst *map, const Memory *buffer,
               Inst *const *address);
// Waits until the next slot is full, and gives its number.
Inst *acquire_slot(Tiler *tiler, const Ring *ring);
void release_slot(Tiler *tiler, const Ring *ring, Inst *slot);
void start_rings(Tiler *tiler);
void drain_rings(Tiler *tiler);

// ---- turns.c
void await_turn(Tiler *tiler);
void pass_turn(Tiler *tiler);
// Appends all that the warpgroups do, after the first turn is given and before the last is taken.
void append_with_turns(Tiler *tiler, const Region *work);

// ---- producer.c
// Takes the fetches out of the block, and gives them with what they need of the rest.
Region split_off_producer(Tiler *tiler, Region *region);

// ---- whole.c
void note_counts(Tiler *tiler, const Place *operand);
void double_passes(Tiler *tiler);

// ---- product.c
Place build_product(Tiler *tiler, const Expr *expr);
// Builds an assignment. Where it adds a product to a tile, the tensor cores do the adding.
void build_tile_assignment(Tiler *tiler, const Expr *assignment);
void release_residents(Tiler *tiler, const UserLoop *loop);
