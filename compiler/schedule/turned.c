// Where loads run along one axis of `over` and stores along another, as in a transpose, a block
// turns a patch of the loads through shared memory. Lanes then lie along the rows of both, whatever
// their alignment.
#include "analysis/dependence.h"
#include "build/build.h"
#include "schedule/anchors.h"
#include "schedule/indices.h"
#include "schedule/schedule.h"
#include "transform/guards.h"
#include "transform/transform.h"

enum {
    TURNING_THREADS_LOG = 8,
    TURNING_THREADS = 1 << TURNING_THREADS_LOG,
    PATCH_LOG = 12,
    TURNS = 1 << (PATCH_LOG - TURNING_THREADS_LOG), // the indices that a thread takes
    SHORTEST_SIDE_LOG = PATCH_LOG - TURNING_THREADS_LOG,
    LEAST_EXTENT = 8,
    BANK_BYTES = 4,
    SQUARE_SIDE = 1 << PATCH_LOG / 2,
    MAX_UNROLLED_COST = 60,
};

enum { LOADED, STORED }; // the two sides of a patch

typedef struct Turner {
    Body *body;
    const Inst *over;
    int axes[2];
    InstList loads;
    // A store that leaves part of a sector to another block costs as much as several. So each row
    // of a square patch starts up to `margin` indices early, where this one is aligned.
    const Inst *store; // or NULL
    int most_margin;
    Inst *margin;
    bool is_inner; // the patch is square, and clear of the edges
    int64_t bytes;
    Map patches; // of each load
    Inst *thread;
    Inst *logs[2], *first[2]; // of each side: the logarithm of its length, and its first index
    Inst *places[2];          // within the patch, on this turn
    Inst *indices[MAX_RANK];
} Turner;

static int walking_axis(const NestAccess *access) {
    unsigned axes = access->along & OVER_AXES;
    return axes && !(access->along & ON_DATA) ? 31 - __builtin_clz(axes) : -1;
}

// A row is a bank longer than the patch is wide, so that a column lies in different banks.
static int padding_of(const Inst *load) {
    int size = scalar_info[load->type].size;
    return size < BANK_BYTES ? BANK_BYTES / size : 1;
}

static int64_t patch_bytes(const Turner *turner, const Inst *load) {
    int narrow = (1 << PATCH_LOG) + TURNING_THREADS * padding_of(load);
    int square = (SQUARE_SIDE + turner->most_margin) * (SQUARE_SIDE + padding_of(load));
    return (int64_t)(narrow > square ? narrow : square) * scalar_info[load->type].size;
}

// Any thread must be able to make the load, for any index and at any time.
static bool may_turn(const Set *unsettled, const Inst *load) {
    return load->op == OP_LOAD && load->type != SCALAR_BOOL && load->elements == 1 &&
           !load->memory->written && !load->memory->may_be_another && !uses_any(load, unsettled);
}

static bool find_turned_loads(Turner *turner, const Nest *nest) {
    turner->axes[LOADED] = turner->axes[STORED] = -1;
    Inst *store = NULL;
    LIST_EACH (access, &nest->accesses) {
        if (access->inst->op == OP_STORE && turner->axes[STORED] < 0) {
            store = access->inst;
            turner->axes[STORED] = walking_axis(access);
        }
    }
    if (turner->axes[STORED] < 0 || nest->has_loops)
        return false;
    Set unsettled = find_unsettled(nest->body);
    if (has_settled_address(&unsettled, store) &&
        walks_densely(nest, store, turner->axes[STORED])) {
        turner->store = store;
        turner->most_margin = SECTOR_BYTES / scalar_info[store->type].size;
    }
    LIST_EACH (access, &nest->accesses) {
        int axis = walking_axis(access);
        if (axis < 0 || access->along & 1U << turner->axes[STORED] ||
            !(access->rows & 1U << turner->axes[STORED]) ||
            (turner->loads.count && axis != turner->axes[LOADED]) ||
            !may_turn(&unsettled, access->inst) ||
            turner->bytes + patch_bytes(turner, access->inst) > STATIC_SHARED_BYTES)
            continue;
        turner->axes[LOADED] = axis;
        turner->bytes += patch_bytes(turner, access->inst);
        list_push(nest->body->arena, &turner->loads, access->inst);
    }
    return turner->loads.count;
}

// Where they are aligned, batches turn squares in registers, which is faster.
bool choose_turned_patches(Schedule *schedule, const Nest *nest) {
    if (!find_turned_loads(&(Turner){nest->body}, nest))
        return false;
    if (schedule->attempt == 0 && !schedule->packed)
        schedule->next = 1;
    else
        schedule->kind = SCHEDULE_TURNED_PATCHES;
    return true;
}

// A patch is square, unless one of its sides would reach far past a short axis.
static void shape_sides(Turner *turner) {
    Body *body = turner->body;
    Inst *wanted[2];
    for (int side = 0; side < 2; side++) {
        Inst *covering = ceil_log2(body, turner->over->operands[turner->axes[side]]);
        wanted[side] = ir_with(body, OP_MIN, ir_with(body, OP_MAX, covering, SHORTEST_SIDE_LOG),
                               PATCH_LOG / 2);
    }
    Inst *all = ir_i64(body, PATCH_LOG);
    turner->logs[LOADED] =
        ir_select(body, ir_binary(body, OP_LESS, wanted[LOADED], wanted[STORED]), wanted[LOADED],
                  ir_binary(body, OP_SUBTRACT, all, wanted[STORED]));
    turner->logs[STORED] = ir_binary(body, OP_SUBTRACT, all, turner->logs[LOADED]);
    turner->margin = ir_i64(body, 0);
    if (!turner->store)
        return;
    // In a short row, the further patch would cost more than it saves.
    const Memory *memory = turner->store->memory;
    Inst *is_long = ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 8 * SQUARE_SIDE),
                              turner->over->operands[turner->axes[STORED]]);
    Inst *is_square = ir_with(body, OP_EQUAL, turner->logs[LOADED], PATCH_LOG / 2);
    Inst *is_skewed =
        ir_unary(body, OP_NOT, rows_are_aligned(body, memory, memory->extents, SECTOR_BYTES));
    is_skewed = ir_binary(body, OP_AND, is_skewed, ir_binary(body, OP_AND, is_long, is_square));
    turner->margin = derive_input(
        body, ir_select(body, is_skewed, ir_i64(body, turner->most_margin), turner->margin));
    turner->margin->range = (Range){0, turner->most_margin};
}

static void place_patch(Turner *turner, Schedule *schedule) {
    Body *body = turner->body;
    unsigned others = OVER_AXES & ~(1U << turner->axes[LOADED] | 1U << turner->axes[STORED]);
    Inst *rest = bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0, NARROW_LIMIT);
    schedule->blocks = count_indices(body, turner->over, others);
    schedule->condition = ir_bool(body, true);
    for (int side = STORED; side >= LOADED; side--) {
        Inst *extent = turner->over->operands[turner->axes[side]];
        Inst *covered = side == STORED ? ir_binary(body, OP_ADD, extent, turner->margin) : extent;
        Inst *patches =
            ir_with(body, OP_ADD,
                    ir_binary(body, OP_SHIFT_RIGHT, ir_with(body, OP_SUBTRACT, covered, 1),
                              turner->logs[side]),
                    1);
        schedule->blocks = ir_binary(body, OP_MULTIPLY, schedule->blocks, patches);
        schedule->condition =
            ir_binary(body, OP_AND, schedule->condition,
                      ir_binary(body, OP_LESS_EQUAL, ir_i64(body, LEAST_EXTENT), extent));
        Inst *digit = take_digit(body, &rest, patches, side == LOADED && turner->over->count == 2);
        turner->first[side] =
            ir_binary(body, OP_MULTIPLY, digit, power_of_two(body, turner->logs[side]));
        ir_assume(body, ir_binary(body, OP_BELOW, turner->first[side], covered));
    }
    find_indices(body, turner->over, others, rest, turner->indices);
}

// Finds a thread's indices on one of its turns, with the lanes along one side.
static void take_turn(Turner *turner, int along, Inst *turn) {
    Body *body = turner->body;
    Inst *log = turner->logs[along];
    Inst *step = ir_binary(body, OP_SHIFT_RIGHT, ir_i64(body, TURNING_THREADS), log);
    Inst *across = ir_binary(body, OP_SHIFT_RIGHT, turner->thread, log);
    turner->places[along] = ir_binary(body, OP_AND, turner->thread,
                                      ir_with(body, OP_SUBTRACT, power_of_two(body, log), 1));
    turner->places[!along] =
        ir_binary(body, OP_ADD, across, ir_binary(body, OP_MULTIPLY, turn, step));
    for (int side = 0; side < 2; side++)
        ir_assume(body, ir_with(body, OP_BELOW, turner->places[side], TURNING_THREADS));
    Inst **stored = &turner->indices[turner->axes[STORED]];
    turner->indices[turner->axes[LOADED]] =
        ir_binary(body, OP_ADD, turner->first[LOADED], turner->places[LOADED]);
    if (along == STORED && turner->store) {
        *stored = ir_i64(body, 0);
        Inst *early = indices_past_alignment(body, turner->store, turner->indices, SECTOR_BYTES);
        early = ir_binary(body, OP_MIN, early, turner->margin);
        turner->places[STORED] = ir_binary(body, OP_ADD, turner->places[STORED],
                                           ir_binary(body, OP_SUBTRACT, turner->margin, early));
    }
    *stored =
        ir_binary(body, OP_ADD, ir_binary(body, OP_SUBTRACT, turner->first[STORED], turner->margin),
                  turner->places[STORED]);
}

static Inst *place_in_patch(const Turner *turner, const Inst *load) {
    Body *body = turner->body;
    Inst *pitch = ir_with(body, OP_ADD, power_of_two(body, turner->logs[LOADED]), padding_of(load));
    Inst *element =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, turner->places[STORED], pitch),
                  turner->places[LOADED]);
    return ir_with(body, OP_MULTIPLY, element, scalar_info[load->type].size);
}

static Inst *has_index(const Turner *turner) {
    Inst *inside[2];
    for (int side = 0; side < 2; side++)
        inside[side] = ir_binary(turner->body, OP_BELOW, turner->indices[turner->axes[side]],
                                 turner->over->operands[turner->axes[side]]);
    return ir_binary(turner->body, OP_AND, inside[0], inside[1]);
}

// All of a thread's loads are in flight before it stores the first.
static void bring_in(Turner *turner, Inst *load) {
    enum { MOST_TURNS = TURNS + SECTOR_BYTES * SQUARE_SIDE / TURNING_THREADS };
    Body *body = turner->body;
    Memory *patch = map_get(&turner->patches, load);
    Register *values[MOST_TURNS];
    int turns = TURNS + turner->most_margin * SQUARE_SIDE / TURNING_THREADS;
    Inst *has_margin = ir_binary(body, OP_LESS, ir_i64(body, 0), turner->margin);
    for (int turn = 0; turn < turns; turn++) {
        values[turn] = ir_register(body, load->type);
        ir_set(body, values[turn], ir_zero(body, load->type));
        Open is_due = ir_if(body, turn < TURNS ? ir_bool(body, true) : has_margin);
        take_turn(turner, LOADED, ir_i64(body, turn));
        if (turner->is_inner)
            ir_assume(body, has_index(turner));
        Inst *address[MAX_RANK + 1];
        address_at(body, load, turner->indices, address);
        ir_set(body, values[turn], load_if_present(body, load->memory, address, load->type));
        ir_close(body, is_due);
    }
    for (int turn = 0; turn < turns; turn++) {
        Open is_due = ir_if(body, turn < TURNS ? ir_bool(body, true) : has_margin);
        take_turn(turner, LOADED, ir_i64(body, turn));
        ir_store(body, patch, (Inst *[]){place_in_patch(turner, load)},
                 (Inst *[]){ir_get(body, values[turn])}, 1);
        ir_close(body, is_due);
    }
}

static Inst *read_patch(Body *body, Inst *inst, void *context) {
    const Turner *turner = context;
    Memory *patch = map_get(&turner->patches, inst);
    if (!patch)
        return ir_append(body, inst);
    return ir_load(body, patch, (Inst *[]){place_in_patch(turner, inst)}, inst->type, 1);
}

static void turn_patch(Turner turner) {
    Body *body = turner.body;
    LIST_EACH (load, &turner.loads)
        bring_in(&turner, *load);
    block_barrier(body);
    Open turns = ir_for(body, ir_i64(body, 0), ir_i64(body, TURNS), ir_i64(body, 1));
    turns.inst->loop->unroll = region_cost(&turner.over->body) <= MAX_UNROLLED_COST ? TURNS : 1;
    take_turn(&turner, STORED, turns.inst);
    if (turner.is_inner)
        ir_assume(body, has_index(&turner));
    else
        ir_if(body, has_index(&turner));
    Region *inside = body->region;
    Region *code = body->region = NEW(body->arena, Region, NULL);
    Map copies = {body->arena};
    region_copy(body, &turner.over->body, &copies);
    Map patches = {body->arena};
    LIST_EACH (load, &turner.loads)
        map_put(&patches, map_get(&copies, *load), map_get(&turner.patches, *load));
    turner.patches = patches;
    body->region = inside;
    region_rewrite(body, code, read_patch, &turner);
    emit_once(body, code, turner.indices);
    ir_close(body, turns);
}

static Inst *is_inner(const Turner *turner) {
    Body *body = turner->body;
    Inst *all =
        ir_binary(body, OP_AND, ir_with(body, OP_EQUAL, turner->logs[LOADED], PATCH_LOG / 2),
                  ir_binary(body, OP_LESS_EQUAL, turner->margin, turner->first[STORED]));
    for (int side = 0; side < 2; side++)
        all = ir_binary(body, OP_AND, all,
                        ir_binary(body, OP_LESS_EQUAL,
                                  ir_with(body, OP_ADD, turner->first[side], SQUARE_SIDE),
                                  turner->over->operands[turner->axes[side]]));
    return all;
}

bool carry_out_turned(Body *body, Schedule *schedule) {
    Nest nest = find_nest(body, (Unrolling){0});
    Turner turner = {body, nest.over, .patches = {body->arena}};
    if (!find_turned_loads(&turner, &nest))
        return false;
    take_over(body);
    settle_alignments(body);
    schedule->most_threads = TURNING_THREADS;
    schedule->threads = ir_i64(body, TURNING_THREADS);
    schedule->condition_words = "neither side of a patch is very short";
    schedule->words = arena_printf(body->arena, "blocks of %d threads; a thread takes %d indices",
                                   TURNING_THREADS, TURNS);
    schedule->stages = false;
    turner.thread = bounded_coordinate(body, COORDINATE_LOCAL_ID, 0, 0, TURNING_THREADS - 1);
    shape_sides(&turner);
    place_patch(&turner, schedule);
    LIST_EACH (load, &turner.loads)
        map_put(&turner.patches, *load,
                new_shared_memory(body, (*load)->memory->name, patch_bytes(&turner, *load)));
    Turner inner = turner;
    inner.is_inner = true;
    inner.logs[LOADED] = inner.logs[STORED] = ir_i64(body, PATCH_LOG / 2);
    Open choice = ir_if(body, is_inner(&turner));
    turn_patch(inner);
    ir_else(body, choice);
    turn_patch(turner);
    ir_close(body, choice);
    return true;
}
