// Where data decide how long each index's loop is, as with sparse rows, no one size of team suits.
// So a block sorts its share of the indices by length, and then takes them from the longest down:
// the whole block for each of the very long, a warp for the long, and fewer lanes for the rest.
// A team's size follows from its own length alone, so the results do not depend on the sorting.
#include "build/build.h"
#include "schedule/indices.h"
#include "schedule/team.h"
#include "transform/transform.h"

enum {
    WARP_LOG = 5,
    // A class is the logarithm of the steps that one thread would need. The last is the block's.
    LAST_ROW_CLASS = 8,
    LAST_COLUMN_CLASS = 6,
    NEIGHBOURS_LOG = 3, // rows that stay together, so that their results fill a sector
};

// A unit is an index; or if the team is spread, as many neighbouring indices as it has slots.
typedef struct Sorter {
    Team *team;
    const Inst *over;
    const Sorting *sorting;
    int last_class;
    Memory *counts, *lists; // for each class: how many units, and the threads that measured them
    Register *passes;
    Inst *measured; // the block that is left once those are known
} Sorter;

static Inst *shift_left(Body *body, Inst *value, Inst *count) {
    return ir_binary(body, OP_SHIFT_LEFT, value, count);
}

static Inst *low_bits(Body *body, Inst *value, Inst *count) {
    return ir_binary(body, OP_AND, value, ir_with(body, OP_SUBTRACT, power_of_two(body, count), 1));
}

// Blocks take units in turns, since long ones often come together.
static Inst *unit_of(const Sorter *sorter, Inst *thread) {
    Body *body = sorter->team->body;
    Inst *together = ir_with(body, OP_MIN, sorter->sorting->units_log,
                             sorter->team->is_spread ? 0 : NEIGHBOURS_LOG);
    Inst *turn = ir_binary(body, OP_MULTIPLY, ir_binary(body, OP_SHIFT_RIGHT, thread, together),
                           bounded_coordinate(body, COORDINATE_GROUP_COUNT, 0, 1, NARROW_LIMIT));
    Inst *group = ir_binary(body, OP_ADD, turn,
                            bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0, NARROW_LIMIT));
    return ir_binary(body, OP_ADD, shift_left(body, group, together),
                     low_bits(body, thread, together));
}

// Returns whether that slot has an index. If not, it is given the row's last.
static Inst *find_unit_indices(const Sorter *sorter, Inst *unit, Inst *slot, Inst **indices) {
    Body *body = sorter->team->body;
    const Inst *over = sorter->over;
    ir_assume(body, ir_with(body, OP_BELOW, unit, NARROW_LIMIT));
    if (!sorter->team->is_spread) {
        find_indices(body, over, OVER_AXES, unit, indices);
        return ir_bool(body, true);
    }
    int last = over->count - 1;
    Inst *width = over->operands[last];
    Inst *piece = take_digit(body, &unit, sorter->sorting->units_in_row, false);
    Inst *column =
        ir_binary(body, OP_ADD, shift_left(body, piece, sorter->sorting->slots_log), slot);
    find_indices(body, over, (1U << last) - 1, unit, indices);
    indices[last] = ir_binary(body, OP_MIN, column, ir_with(body, OP_SUBTRACT, width, 1));
    ir_assume(body, ir_binary(body, OP_BELOW, indices[last], width));
    return ir_binary(body, OP_LESS, column, width);
}

// The length is only a guide, so measuring gives up at anything that the index's own effects or a
// fault would bear on.
static Inst *only_measure(Body *body, Inst *inst, void *context) {
    const Sorter *sorter = context;
    bool is_shared = inst->op == OP_FOR && inst->loop->claimed;
    if (is_shared)
        ir_set(body, sorter->passes,
               count_loop_passes(body, inst, inst->operands[0], inst->operands[1]));
    if (inst->op == OP_CHECK) {
        ir_break_if(body, ir_unary(body, OP_NOT, inst->operands[0]), sorter->measured);
        return NULL;
    }
    if (inst_touches(inst, SPACE_GLOBAL) && inst->op != OP_LOAD)
        return NULL;
    if (is_shared || (inst_touches(inst, SPACE_GLOBAL) && inst->memory->alias->written))
        ir_break_if(body, ir_bool(body, true), sorter->measured);
    return is_shared ? NULL : ir_append(body, inst);
}

static Inst *count_offset(Body *body, Inst *class) {
    return ir_with(body, OP_MULTIPLY, class, sizeof(int32_t));
}

static Inst *list_offset(const Sorter *sorter, Inst *class, Inst *place) {
    Body *body = sorter->team->body;
    ir_assume(body, ir_with(body, OP_BELOW, place, sorter->sorting->threads));
    Inst *row = ir_with(body, OP_MULTIPLY, class, sorter->sorting->threads);
    return ir_with(body, OP_MULTIPLY, ir_binary(body, OP_ADD, row, place), sizeof(uint16_t));
}

static Inst *class_of(const Sorter *sorter, Inst *passes) {
    Team *team = sorter->team;
    Body *body = team->body;
    passes = ir_with(body, OP_MIN, ir_with(body, OP_MAX, passes, 1), NARROW_LIMIT);
    Inst *steps = ir_ceil_divide(body, passes, ir_i64(body, sorter->sorting->singles));
    if (sorter->sorting->at_once > 1)
        steps = ir_select(
            body, team->is_aligned,
            ir_ceil_divide(body, passes, ir_i64(body, WIDE_IN_FLIGHT * sorter->sorting->at_once)),
            steps);
    return ir_with(body, OP_MIN, ceil_log2(body, steps), sorter->last_class);
}

static void file_unit(Sorter *sorter, Inst *unit) {
    Body *body = sorter->team->body;
    Region *outside = body->region;
    Region *code = body->region = NEW(body->arena, Region, NULL);
    sorter->passes = ir_register(body, SCALAR_I64);
    ir_set(body, sorter->passes, ir_i64(body, 0));
    Open measured = ir_block(body);
    sorter->measured = measured.inst;
    region_copy(body, &sorter->over->body, &(Map){body->arena});
    ir_close(body, measured);
    region_rewrite(body, &measured.inst->body, only_measure, sorter);
    Inst *class = class_of(sorter, ir_get(body, sorter->passes));
    Inst *place = ir_emit(body, OP_ATOMIC, SCALAR_I32, 2,
                          (Inst *[]){count_offset(body, class), ir_integer(body, SCALAR_I32, 1)});
    place->memory = sorter->counts;
    place->primitive = PRIMITIVE_ATOMIC_ADD;
    ir_store(body, sorter->lists,
             (Inst *[]){list_offset(sorter, class, ir_convert(body, SCALAR_I64, place))},
             (Inst *[]){ir_convert(body, SCALAR_U16, sorter->team->thread)}, 1);
    body->region = outside;
    Inst *indices[MAX_RANK];
    find_unit_indices(sorter, unit, ir_i64(body, 0), indices);
    emit_once(body, code, indices);
}

static void sort_units(Sorter *sorter) {
    Body *body = sorter->team->body;
    const Sorting *sorting = sorter->sorting;
    Inst *thread = sorter->team->thread;
    int64_t classes = sorter->last_class + 1;
    sorter->counts = new_shared_memory(body, "counts", classes * (int64_t)sizeof(int32_t));
    sorter->lists =
        new_shared_memory(body, "lists", classes * sorting->threads * (int64_t)sizeof(uint16_t));
    Open clears = ir_if(body, ir_with(body, OP_LESS, thread, classes));
    ir_store(body, sorter->counts, (Inst *[]){count_offset(body, thread)},
             (Inst *[]){ir_zero(body, SCALAR_I32)}, 1);
    ir_close(body, clears);
    block_barrier(body);
    Inst *unit = unit_of(sorter, thread);
    Inst *is_ours =
        ir_with(body, OP_EQUAL, ir_binary(body, OP_SHIFT_RIGHT, thread, sorting->units_log), 0);
    Open measures = ir_if(
        body, ir_binary(body, OP_AND, is_ours, ir_binary(body, OP_LESS, unit, sorting->units)));
    file_unit(sorter, unit);
    ir_close(body, measures);
    block_barrier(body);
}

// The logarithm of the threads that a unit of that class gets.
static Inst *threads_log_of(const Sorter *sorter, Inst *class) {
    Body *body = sorter->team->body;
    return ir_select(body, ir_with(body, OP_EQUAL, class, sorter->last_class),
                     ir_i64(body, __builtin_ctz((unsigned)sorter->sorting->threads)),
                     sorter->team->is_spread ? sorter->sorting->slots_log
                                             : ir_with(body, OP_MIN, class, WARP_LOG));
}

static Inst *within(Body *body, Inst *value, int64_t low, int64_t end) {
    ir_assume(body, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, low), value));
    ir_assume(body, ir_with(body, OP_LESS, value, end));
    return value;
}

static void join_team(const Sorter *sorter, Inst *threads_log) {
    Team *team = sorter->team;
    Body *body = team->body;
    Inst *slots_log = sorter->sorting->slots_log;
    Inst *lane = low_bits(body, team->thread, threads_log);
    Inst *size_log = ir_binary(body, OP_SUBTRACT, threads_log, slots_log);
    team->size = team->all_members = within(body, power_of_two(body, size_log), 1, MAX_TEAM + 1);
    team->member = within(body, ir_binary(body, OP_SHIFT_RIGHT, lane, slots_log), 0, MAX_TEAM);
    team->slot = within(body, low_bits(body, lane, slots_log), 0, WARP_SIZE);
    team->own_lanes = lanes_of_team(body, team->thread, team->is_spread ? size_log : threads_log);
}

// Classes follow each other round the block's warps, so that each warp gets a like share.
void open_sorted_teams(Team *team, const Inst *over, Inst **indices) {
    Body *body = team->body;
    const Sorting *sorting = &team->sorting;
    Sorter sorter = {team, over, sorting, team->is_spread ? LAST_COLUMN_CLASS : LAST_ROW_CLASS};
    sort_units(&sorter);
    Register *dealt = ir_register(body, SCALAR_I64);
    ir_set(body, dealt, ir_i64(body, 0));
    Inst *turn =
        ir_for(body, ir_i64(body, 0), ir_i64(body, sorter.last_class + 1), ir_i64(body, 1)).inst;
    turn->loop->unroll = 1;
    Inst *class = ir_binary(body, OP_SUBTRACT, ir_i64(body, sorter.last_class), turn);
    Inst *count =
        ir_load(body, sorter.counts, (Inst *[]){count_offset(body, class)}, SCALAR_I32, 1);
    count = within(body, ir_convert(body, SCALAR_I64, count), 0, sorting->threads + 1);
    Inst *threads_log = threads_log_of(&sorter, class);
    Inst *position =
        ir_with(body, OP_AND, ir_binary(body, OP_SUBTRACT, team->thread, ir_get(body, dealt)),
                sorting->threads - 1);
    Inst *wanted = within(body, shift_left(body, count, threads_log), 0, MAX_TEAM * MAX_TEAM + 1);
    Inst *whole_warps = ir_with(body, OP_MULTIPLY,
                                ir_ceil_divide(body, wanted, ir_i64(body, WARP_SIZE)), WARP_SIZE);
    ir_set(body, dealt,
           ir_with(body, OP_AND, ir_binary(body, OP_ADD, ir_get(body, dealt), whole_warps),
                   sorting->threads - 1));
    join_team(&sorter, threads_log);
    Inst *task = ir_for(body, position, whole_warps, ir_i64(body, sorting->threads)).inst;
    task->loop->unroll = 1;
    stop_if_short_handed(team);
    Inst *has_unit = ir_binary(body, OP_LESS, task, wanted);
    team->busy_lanes = ir_sync(body, PRIMITIVE_BALLOT, SCALAR_U32, 1, &has_unit);
    ir_if(body, has_unit);
    Inst *offset = list_offset(&sorter, class, ir_binary(body, OP_SHIFT_RIGHT, task, threads_log));
    Inst *owner = ir_convert(body, SCALAR_I64, ir_load(body, sorter.lists, &offset, SCALAR_U16, 1));
    team->is_real = find_unit_indices(&sorter, unit_of(&sorter, owner), team->slot, indices);
}
