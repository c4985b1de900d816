// Has the stub choose the size of a team, from how long the loops are and how many the indices.
#include "analysis/dependence.h"
#include "build/build.h"
#include "lang/limits.h"
#include "schedule/indices.h"
#include "schedule/team.h"
#include "transform/guards.h"
#include "transform/transform.h"

enum {
    BLOCK_THREADS = 256,
    SORTING_THREADS = 512,
    // At least, for each multiprocessor, so that the last to finish are not long alone.
    SORTING_BLOCKS = 8,
    LEAST_COLUMNS = 8, // side by side, which is a sector of f32
    LEAST_COLUMN_LENGTH = 64,
    LEAST_PHASED_BYTES = 8 << 20,
    LEAST_PART_BYTES = 64 << 10, // of a stream, for a block; less does not repay a second launch
};

// What the sizes are chosen from. These are made only of inputs.
typedef struct Workload {
    Inst *indices, *length;
    Inst *is_aligned;
    int at_once;    // passes, if it is aligned
    int64_t stride; // of the narrowest stream, in bytes
    int singles;    // passes in a round, if it is not
    int loops;
    bool may_have_phases;
    int64_t full; // threads that fill the GPU
} Workload;

static Inst *plain_copy(Body *body, Inst *value) {
    return value_copy(body, value, NULL, NULL);
}

// Where the bounds are data, as of sparse rows, the indices are taken to share a buffer evenly.
static Inst *usual_length(LoopView *view, const LaunchValues *launch, Inst *indices) {
    Body *body = view->body;
    const Inst *loop = view->loop;
    if (is_launch_value(launch, loop->operands[0]) && is_launch_value(launch, loop->operands[1]))
        return count_loop_passes(body, loop, plain_copy(body, loop->operands[0]),
                                 plain_copy(body, loop->operands[1]));
    LIST_EACH (access, &view->accesses) {
        const Memory *memory = (*access)->memory;
        if (!is_stream(view, *access) || !memory->rank)
            continue;
        Inst *row = memory->extents[memory->rank - 1];
        if (memory->merged > 1 &&
            loop_stride(view, *access) < memory->merged * memory->element_size)
            return ir_i64(body, memory->merged);
        return memory->rank > 1 || address_sources(view, *access) & OVER_AXES
                   ? row
                   : ir_binary(body, OP_DIVIDE, row, indices);
    }
    return ir_i64(body, 0);
}

static void add_twin(Team *team, Workload *work, Memory *memory, int64_t bytes) {
    Body *body = team->body;
    Memory *twin = map_get(&team->twins, memory);
    if (!twin) {
        twin = ir_memory(body, SPACE_GLOBAL, 0, 0);
        int id = twin->id;
        *twin = *memory;
        twin->id = id;
        twin->is_twin = true;
        twin->own = false;
        map_put(&team->twins, memory, twin);
    }
    if (bytes <= twin->alignment)
        return;
    twin->alignment = twin->best_alignment = bytes;
    work->is_aligned = ir_binary(body, OP_AND, work->is_aligned,
                                 rows_are_aligned(body, memory, memory->extents, bytes));
}

static void add_loop(Team *team, Workload *work, Inst *loop, const LaunchValues *launch) {
    Body *body = team->body;
    LoopView view = view_loop(body, loop);
    int at_once = team->is_spread ? 1 : passes_at_once(&view);
    work->length =
        ir_binary(body, OP_MAX, work->length, usual_length(&view, launch, work->indices));
    work->at_once = at_once > work->at_once ? at_once : work->at_once;
    int singles = single_passes_in_flight(&view);
    work->singles = singles > work->singles ? singles : work->singles;
    work->loops++;
    LIST_EACH (access, &view.accesses) {
        int64_t stride = loop_stride(&view, *access);
        int64_t size = team->is_spread ? scalar_info[(*access)->type].size : stride;
        work->stride = size && size < work->stride ? size : work->stride;
        if (!is_stream(&view, *access))
            continue;
        int64_t bytes = stride * at_once | WIDEST_ACCESS;
        if (at_once > 1)
            add_twin(team, work, (*access)->memory, bytes & -bytes);
    }
}

static Inst *clamp(Body *body, Inst *value, Inst *low, Inst *high) {
    return ir_binary(body, OP_MIN, ir_binary(body, OP_MAX, value, low), high);
}

// Of the largest block that leaves its threads the kernel's `registers`.
static int log2_of_largest_block(const Body *body) {
    return 31 - __builtin_clz((unsigned)threads_with_registers(body->kernel->registers));
}

static Inst *log2_of_ratio(Body *body, Inst *top, Inst *bottom) {
    return floor_log2(body, ir_binary(body, OP_DIVIDE, top, bottom));
}

// A member wants a few loads in flight. Teams are larger than that where they would not cover two
// sectors at a step, or where the indices are too few to fill the GPU; but each member has some
// work.
static Inst *log2_of_row_team(Body *body, const Workload *work) {
    Inst *at_once = ir_select(body, work->is_aligned, ir_i64(body, work->at_once), ir_i64(body, 1));
    Inst *steps = ir_ceil_divide(body, work->length, at_once);
    Inst *is_wide = ir_binary(body, OP_LESS, ir_i64(body, 1), at_once);
    Inst *each =
        ir_select(body, is_wide, ir_i64(body, WIDE_IN_FLIGHT), ir_i64(body, NARROW_IN_FLIGHT));
    Inst *wanted = ceil_log2(body, ir_ceil_divide(body, steps, each));
    // A round of single passes is too little work to repay joining the results of several warps.
    Inst *fewer = ir_binary(body, OP_MAX, ir_with(body, OP_MIN, wanted, __builtin_ctz(WARP_SIZE)),
                            ir_with(body, OP_SUBTRACT, wanted, 2));
    wanted = ir_select(body, is_wide, wanted, fewer);
    // A length just short of a round one is treated as that.
    Inst *generous = ir_binary(body, OP_ADD, steps, ir_with(body, OP_SHIFT_RIGHT, steps, 3));
    // Rows that are walked again should still be in the cache, so fewer are begun at once.
    Inst *usual = ir_with(body, OP_MIN, wanted, __builtin_ctz(BLOCK_THREADS) + (work->loops > 1));
    Inst *covering = log2_of_ratio(body, ir_i64(body, 2 * SECTOR_BYTES),
                                   ir_with(body, OP_MULTIPLY, at_once, work->stride));
    Inst *filling = log2_of_ratio(body, ir_i64(body, work->full), work->indices);
    Inst *most = ir_with(body, OP_MIN, floor_log2(body, ir_with(body, OP_ADD, generous, 1)),
                         log2_of_largest_block(body));
    return clamp(body, usual, ir_binary(body, OP_MAX, ir_with(body, OP_MIN, covering, 3), filling),
                 most);
}

static Inst *derive_within(Body *body, Inst *value, int64_t low, int64_t high) {
    Inst *input = derive_input(body, value);
    if (input->op == OP_INPUT)
        input->range = (Range){low, high};
    return input;
}

// Gives the logarithm of how far a thread's id is shifted to get its slot, or if spread its member.
static Inst *choose_sizes(Team *team, const Workload *work, const Target *target, Inst **size,
                          Inst **slots) {
    Body *body = team->body;
    if (!team->is_spread) {
        Inst *shift = log2_of_row_team(body, work);
        *size = power_of_two(body, shift);
        // A team of several warps has the block's barrier to itself.
        *slots = ir_select(body, ir_with(body, OP_LESS_EQUAL, *size, WARP_SIZE),
                           ir_binary(body, OP_SHIFT_RIGHT, ir_i64(body, BLOCK_THREADS / 2), shift),
                           ir_i64(body, 1));
        return shift;
    }
    // There should be a block for nearly every multiprocessor.
    Inst *shift = clamp(
        body, log2_of_ratio(body, work->indices, ir_i64(body, target->multiprocessors * 7 / 8)),
        ir_i64(body, __builtin_ctz(LEAST_COLUMNS)), ir_i64(body, __builtin_ctz(2 * WARP_SIZE)));
    // Where phases can make up the blocks, a warp reads a whole line of the cache.
    if (work->may_have_phases) {
        Inst *is_large =
            ir_binary(body, OP_LESS,
                      ir_binary(body, OP_DIVIDE, ir_i64(body, LEAST_PHASED_BYTES / work->stride),
                                work->indices),
                      work->length);
        shift = ir_select(body, is_large, ir_with(body, OP_MAX, shift, __builtin_ctz(WARP_SIZE)),
                          shift);
    }
    shift = ir_binary(body, OP_MIN, shift, ceil_log2(body, work->indices));
    *slots = power_of_two(body, shift);
    Inst *filling =
        ir_with(body, OP_ADD, log2_of_ratio(body, ir_i64(body, work->full), work->indices), 1);
    Inst *useful = log2_of_ratio(body, work->length, ir_i64(body, NARROW_IN_FLIGHT - 1));
    Inst *room = ir_binary(body, OP_SUBTRACT, ir_i64(body, log2_of_largest_block(body)), shift);
    *size =
        power_of_two(body, ir_binary(body, OP_MIN, ir_binary(body, OP_MIN, filling, useful), room));
    Schedule *schedule = team->schedule;
    schedule->condition =
        ir_binary(body, OP_AND, ir_with(body, OP_LESS, work->indices, work->full),
                  ir_binary(body, OP_LESS_EQUAL, ir_i64(body, LEAST_COLUMN_LENGTH), work->length));
    schedule->condition_words = "the indices are too few to fill the GPU, and the loops are long";
    schedule->next = LAST_ATTEMPT;
    return shift;
}

// Enough to fill the GPU once.
static Inst *choose_parts(Body *body, const Workload *work, Inst *size, Inst *slots) {
    Inst *threads = ir_binary(body, OP_MULTIPLY, work->indices, size);
    Inst *filling = ir_binary(body, OP_DIVIDE, ir_i64(body, work->full), threads);
    Inst *bytes = ir_binary(
        body, OP_MULTIPLY,
        ir_with(body, OP_MULTIPLY, ir_with(body, OP_MIN, work->length, NARROW_LIMIT), work->stride),
        ir_binary(body, OP_MIN, slots, work->indices));
    Inst *parts = ir_binary(body, OP_MIN, ir_with(body, OP_MIN, filling, MAX_TEAM),
                            ir_with(body, OP_DIVIDE, bytes, LEAST_PART_BYTES));
    // Two blocks for one would gain less than the launches cost.
    return ir_select(body, ir_with(body, OP_LESS, parts, 3), ir_i64(body, 1), parts);
}

static void describe(Schedule *schedule, const Workload *work, const Body *body) {
    Arena *arena = body->arena;
    schedule->most_threads = 1 << log2_of_largest_block(body);
    schedule->resident = 1;
    schedule->stages = work->at_once > 1;
    schedule->words = arena_printf(
        arena, "the stub picks from 1 to %d for each index%s", schedule->most_threads,
        work->at_once > 1
            ? arena_printf(arena, ", and each takes %d passes at once where rows are aligned",
                           work->at_once)
            : "");
}

Inst *lanes_of_team(Body *body, Inst *thread, Inst *size_log) {
    Inst *size = power_of_two(body, ir_with(body, OP_MIN, size_log, __builtin_ctz(WARP_SIZE)));
    Inst *low_lanes = ir_with(body, OP_SUBTRACT, power_of_two(body, size), 1);
    Inst *first = ir_binary(body, OP_AND, thread,
                            ir_binary(body, OP_SUBTRACT, ir_i64(body, WARP_SIZE), size));
    return ir_binary(body, OP_SHIFT_LEFT, ir_convert(body, SCALAR_U32, low_lanes),
                     ir_convert(body, SCALAR_U32, first));
}

// A block takes enough units to keep its threads busy, and more where that leaves many blocks.
static void size_sorting(Team *team, const Inst *over, const Workload *work, const Target *target) {
    Body *body = team->body;
    Schedule *schedule = team->schedule;
    int threads =
        schedule->most_threads < SORTING_THREADS ? schedule->most_threads : SORTING_THREADS;
    int threads_log = __builtin_ctz((unsigned)threads);
    Inst *width = team->is_spread ? over->operands[over->count - 1] : ir_i64(body, 1);
    Inst *slots_log = ir_i64(body, 0);
    if (team->is_spread)
        slots_log = ir_with(body, OP_MIN, ceil_log2(body, width), __builtin_ctz(WARP_SIZE));
    Inst *slots = power_of_two(body, slots_log);
    Inst *in_row = ir_ceil_divide(body, width, slots);
    Inst *units =
        ir_binary(body, OP_MULTIPLY, ir_binary(body, OP_DIVIDE, work->indices, width), in_row);
    Inst *busy =
        team->is_spread
            ? ir_binary(body, OP_SUBTRACT, ir_i64(body, threads_log), slots_log)
            : log2_of_ratio(body, ir_i64(body, (int64_t)threads * work->singles), work->length);
    Inst *many = log2_of_ratio(body, units, ir_i64(body, target->multiprocessors * SORTING_BLOCKS));
    Inst *units_log = ir_with(body, OP_MIN, ir_binary(body, OP_MAX, busy, many), threads_log);
    schedule->most_threads = threads;
    schedule->resident = MAX_TEAM / threads;
    schedule->threads = ir_i64(body, threads);
    schedule->blocks = ir_ceil_divide(body, units, power_of_two(body, units_log));
    schedule->words = arena_printf(
        body->arena, "a block of %d sorts its indices by length, and gives the longer ones more",
        threads);
    team->slots = derive_within(body, slots, 1, WARP_SIZE);
    team->sorting = (Sorting){threads,
                              work->at_once,
                              work->singles,
                              derive_within(body, slots_log, 0, __builtin_ctz(WARP_SIZE)),
                              derive_within(body, units, 1, NARROW_LIMIT),
                              derive_within(body, in_row, 1, NARROW_LIMIT),
                              derive_within(body, units_log, 0, threads_log)};
    team->parts = ir_i64(body, 1);
    team->part = ir_i64(body, 0);
}

// Gives what choose_sizes does, as an input.
static Inst *size_evenly(Team *team, const Workload *work, const Target *target) {
    Body *body = team->body;
    Inst *size;
    Inst *slots;
    Inst *shift = choose_sizes(team, work, target, &size, &slots);
    team->schedule->threads = ir_binary(body, OP_MULTIPLY, size, slots);
    Inst *parts = ir_i64(body, 1);
    if (work->may_have_phases) {
        parts = choose_parts(body, work, size, slots);
        team->results = ir_memory(body, SPACE_GLOBAL, 0, PARTIAL_BYTES);
        team->results->name = "results";
        team->results->parameter = PHASES_PARAMETER;
        team->results->written = true;
    }
    team->schedule->blocks =
        ir_binary(body, OP_MULTIPLY, ir_ceil_divide(body, work->indices, slots), parts);
    team->parts = derive_within(body, parts, 1, MAX_TEAM);
    team->size = derive_within(body, size, 1, MAX_TEAM);
    team->all_members =
        team->results
            ? derive_within(body, ir_binary(body, OP_MULTIPLY, parts, size), 1, MAX_TEAM * MAX_TEAM)
            : team->size;
    team->slots = derive_within(body, slots, 1, BLOCK_THREADS);
    return derive_within(body, shift, 0, __builtin_ctz(MAX_TEAM));
}

static void open_even_teams(Team *team, const Inst *over, Inst *shift, Inst **indices) {
    Body *body = team->body;
    Inst *high = ir_binary(body, OP_SHIFT_RIGHT, team->thread, shift);
    Inst *low =
        ir_binary(body, OP_AND, team->thread,
                  ir_with(body, OP_SUBTRACT, team->is_spread ? team->slots : team->size, 1));
    team->member = team->is_spread ? high : low;
    team->slot = team->is_spread ? low : high;
    team->own_lanes = lanes_of_team(body, team->thread, shift);
    Inst *block = bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0, NARROW_LIMIT);
    team->part = take_digit(body, &block, team->parts, false);
    team->number =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, block, team->slots), team->slot);
    team->indices = count_indices(body, over, OVER_AXES);
    team->is_real = ir_bool(body, true);
    team->busy_lanes = ir_integer(body, SCALAR_U32, -1);
    ir_if(body, ir_binary(body, OP_LESS, team->number, team->indices));
    find_indices(body, over, OVER_AXES, team->number, indices);
}

void form_team(Team *team, const Inst *over, const InstList *loops, const Target *target,
               Inst **indices) {
    Body *body = team->body;
    LaunchValues launch = find_launch_values(body);
    take_over(body);
    body->region = NEW(body->arena, Region, NULL); // only the stub runs this
    Workload work = {count_indices(body, over, OVER_AXES),
                     ir_i64(body, 0),
                     ir_bool(body, true),
                     1,
                     SECTOR_BYTES,
                     .may_have_phases = can_have_phases(&over->body, loops),
                     .full = (int64_t)target->multiprocessors * target->resident_threads};
    LIST_EACH (loop, loops)
        add_loop(team, &work, *loop, &launch);
    describe(team->schedule, &work, body);
    team->loops = loops->count;
    team->is_aligned = derive_input(body, work.is_aligned);
    Inst *shift = NULL;
    if (team->is_sorted)
        size_sorting(team, over, &work, target);
    else
        shift = size_evenly(team, &work, target);
    body->region = &body->root;
    team->thread =
        bounded_coordinate(body, COORDINATE_LOCAL_ID, 0, 0, team->schedule->most_threads - 1);
    if (team->is_sorted)
        open_sorted_teams(team, over, indices);
    else
        open_even_teams(team, over, shift, indices);
    team->boards_start = body->fixed_shared;
}
