// Chooses how many indices of an `over` kernel a thread takes, from how it walks its buffers.
#include "schedule/schedule.h"

enum {
    BLOCK_WARPS = 8,
    GATHERING_BLOCK_WARPS = 16,
    MAX_SHORT_AXIS = 4,       // a constant last axis up to this long stays inside a thread
    MAX_BATCH_CODE = 6000,    // instructions
    MAX_REPEATED_CODE = 1500, // past this, a second index would only spill registers
    MAX_LOOP_BATCH_CODE = 1000,
    MAX_BATCH = 96,
    MAX_MARGIN = 32,
    CROSSING_LANES = 8,
    ROWS_AT_ONCE = 4,
    MAX_UNALIGNED_ROWS = 8,
    BYTES_IN_FLIGHT = 32,
    MAX_UNALIGNED_COST = 140, // past this, arithmetic hides the wait for a single index's loads
};

// What the kernel's accesses have in common. Sets of axes are bits.
typedef struct Pattern {
    const Nest *nest;
    int fastest;
    int smallest, largest; // bytes that an index adds, among buffers that are walked along rows
    int largest_stored;
    int64_t largest_stored_size;
    int64_t store_offset; // in indices, as in `y[i + 1]`
    bool loads_large;     // a struct that wide loads would not fit, and that keeps the cache busy
    bool loose_stores;    // some have an offset that is not known to be aligned
    unsigned crosses;     // the axes along which a buffer is walked while the fastest picks its row
    unsigned reuses;      // the axes on which one buffer is read at several rows
    unsigned repeats;     // the axes that a load in a loop does not depend on, but for one row
    int margin;
    bool loops_on_buffers;
    bool loops_along_rows; // a loop walks a row of its own for each index
    bool loops_on_data;    // a loop reads at places that it has loaded
    Map first_loads;       // by memory
} Pattern;

static void note_rows(Pattern *pattern, Inst *load) {
    if (!map_get(&pattern->first_loads, load->memory))
        map_put(&pattern->first_loads, load->memory, load);
    const Inst *first = map_get(&pattern->first_loads, load->memory);
    for (int axis = 0; axis < row_axes(load->memory); axis++) {
        unsigned ours = nest_dependence(pattern->nest, load->operands[axis]);
        unsigned theirs = nest_dependence(pattern->nest, first->operands[axis]);
        unsigned axes = ours & OVER_AXES;
        Form a = form_of(load->operands[axis]);
        Form b = form_of(first->operands[axis]);
        bool is_another =
            ours & ON_UNROLLED || a.constant != b.constant || !form_same_terms(&a, &b);
        if (is_another && axes == (theirs & (OVER_AXES | ON_DATA)) && axes < 1U << pattern->fastest)
            pattern->reuses |= axes;
    }
}

// The widest store decides where batches start.
static void note_store(Pattern *pattern, const Inst *store, int step) {
    Form position;
    int64_t along = 0;
    if (!position_in_row(store, &position))
        return;
    Wide offset = take_unrolled_terms(pattern->nest, &position).low;
    for (int i = 0; i < position.count; i++) {
        Term term = position.terms[i];
        Form alone = {.count = 1, .terms = {term}};
        if (term.atom->op != OP_COORDINATE || term.atom->axis < pattern->fastest)
            pattern->loose_stores |= form_alignment(&alone, WIDEST_ACCESS) < WIDEST_ACCESS;
        else if (term.atom->axis == pattern->fastest)
            along = term.factor;
    }
    if (step <= pattern->largest_stored)
        return;
    pattern->largest_stored = step;
    pattern->store_offset = along > 0 ? (int64_t)floor_divide(offset, along) : 0;
}

static void note_access(Pattern *pattern, const NestAccess *access) {
    Inst *inst = access->inst;
    unsigned all = access->rows | access->along;
    unsigned fastest = 1U << pattern->fastest;
    unsigned slower = fastest - 1;
    pattern->loops_on_buffers |= access->in_loop;
    pattern->loops_on_data |= access->in_loop && all & ON_DATA;
    pattern->loops_along_rows |= access->in_loop && access->rows & fastest;
    // Atomics are single too, and cost least where a warp's lie side by side.
    pattern->loose_stores |=
        inst->op == OP_ATOMIC && access->along & fastest && !(access->along & ON_DATA);
    if (all & ON_DATA || inst->op == OP_ATOMIC)
        return;
    if (inst->op == OP_LOAD)
        note_rows(pattern, inst);
    if (inst->op == OP_LOAD && access->in_loop && all & fastest)
        pattern->repeats |= ~all & slower;
    if (access->rows & fastest)
        pattern->crosses |= access->along & slower;
    if (access->rows & fastest || !(access->along & fastest))
        return;
    int64_t size = inst->memory->element_size * inst->memory->merged;
    // Sixteen bytes hold a whole number of steps only by the step's lowest bit: 3 bytes act as 1.
    int step = (int)((size | WIDEST_ACCESS) & -(size | WIDEST_ACCESS));
    pattern->smallest = step < pattern->smallest ? step : pattern->smallest;
    pattern->largest = step > pattern->largest ? step : pattern->largest;
    pattern->loads_large |= inst->op == OP_LOAD && !inst->memory->written && size > WIDEST_ACCESS &&
                            size % WIDEST_ACCESS;
    if (inst->op == OP_STORE && size > pattern->largest_stored_size)
        pattern->largest_stored_size = size;
    if (inst->op == OP_STORE)
        note_store(pattern, inst, step);
}

// A test such as `x < width - 2`, or a clamp, comes out one way except near a row's ends.
static bool note_edge(Inst *inst, void *context) {
    Pattern *pattern = context;
    if (!inst_is(inst, PICKS | COMPARES) || !inst_is_integer(inst->operands[0]))
        return false;
    Form gap = form_of(inst->operands[0]);
    Form right = form_of(inst->operands[1]);
    if (!form_combine(&gap, &gap, 1, &right, -1))
        return false;
    Range offset = take_unrolled_terms(pattern->nest, &gap);
    Wide reach = 1 + (-offset.low > offset.high ? -offset.low : offset.high);
    for (int i = 0; i < gap.count && reach <= MAX_MARGIN; i++)
        if (is_over_index(gap.terms[i].atom, pattern->fastest) && reach > pattern->margin)
            pattern->margin = (int)reach;
    return false;
}

static Pattern find_pattern(const Nest *nest, int fastest) {
    Pattern pattern = {nest, fastest, .smallest = WIDEST_ACCESS,
                       .first_loads = {nest->body->arena}};
    LIST_EACH (access, &nest->accesses)
        note_access(&pattern, access);
    region_any(&nest->over->body, note_edge, &pattern);
    return pattern;
}

static int batch_size(const Schedule *schedule) {
    int size = 1;
    for (int axis = 0; axis < MAX_RANK; axis++)
        size *= schedule->axes[axis].batch;
    return size;
}

static int last_axis(unsigned axes) {
    return 31 - __builtin_clz(axes);
}

// Where one buffer is walked across its rows, as in a transpose, a thread takes a square, so that
// both buffers get wide accesses. Eight lanes side by side then cover 128 bytes of one buffer's
// row, and the four rows of lanes cover 64 bytes of the other's.
static void batch_squares(Schedule *schedule, int across) {
    Split *fastest = &schedule->axes[schedule->fastest];
    int side = fastest->batch > 4 ? 8 : fastest->batch;
    schedule->axes[across] = (Split){side, WARP_SIZE / CROSSING_LANES, fastest->warps};
    *fastest = (Split){side, CROSSING_LANES, 1};
    schedule->packed = false;
}

// Neighbouring rows share loads within a thread.
static void batch_rows(Schedule *schedule, const Pattern *pattern) {
    if (pattern->crosses) {
        batch_squares(schedule, last_axis(pattern->crosses));
    } else if (pattern->repeats) {
        schedule->axes[last_axis(pattern->repeats)].batch = ROWS_AT_ONCE;
    } else if (pattern->reuses) {
        int near = last_axis(pattern->reuses);
        unsigned farther = pattern->reuses & ~(1U << near);
        schedule->axes[near].batch = farther ? ROWS_AT_ONCE / 2 : ROWS_AT_ONCE;
        if (farther)
            schedule->axes[last_axis(farther)].batch = 2;
    }
}

static bool has_uneven_loop(const Nest *nest) {
    LIST_EACH (loop, &nest->loops)
        if (loop->uneven && !loop->unrolls)
            return true;
    return false;
}

// Why neighbouring indices are best left to different threads, or NULL.
static const char *reason_against_batches(const Pattern *pattern) {
    const Nest *nest = pattern->nest;
    if (has_uneven_loop(nest))
        return "neighbouring indices may not run its loop alike";
    if (pattern->loops_along_rows)
        return "each index loops along a row of its own";
    if (nest->has_loops && nest->needs_array)
        return "its loop needs an array for each index";
    if (region_has(&nest->over->body, OP_PRINT))
        return "the body prints";
    if (!pattern->largest)
        return "no buffer is walked along its rows by the fastest index";
    return pattern->smallest == WIDEST_ACCESS ||
                   (pattern->loads_large && pattern->largest_stored_size <= WIDEST_ACCESS)
               ? "one index already moves 16 bytes"
               : NULL;
}

static void choose_wide_batches(Schedule *schedule, const Pattern *pattern) {
    const Nest *nest = pattern->nest;
    Split *fastest = &schedule->axes[schedule->fastest];
    // Otherwise ptxas saves registers by putting each of a loop's loads off until it is needed.
    schedule->resident = pattern->loops_on_buffers;
    schedule->reason = reason_against_batches(pattern);
    // Neighbouring indices tend to gather from the same places, and a block shares its cache.
    if (has_uneven_loop(nest) && pattern->loops_on_data)
        fastest->warps = GATHERING_BLOCK_WARPS;
    if (schedule->reason)
        return;
    // A thread moves 16 bytes of the narrowest buffer, unless that is over 16 of one that it stores
    // or 32 of one that it loads: the cache joins two loads, but two stores would write half
    // sectors.
    int step = pattern->largest / 2;
    step = step > pattern->largest_stored ? step : pattern->largest_stored;
    fastest->batch = WIDEST_ACCESS / (step > pattern->smallest ? step : pattern->smallest);
    batch_rows(schedule, pattern);
    schedule->lead = (int)(pattern->store_offset & (fastest->batch - 1));
    schedule->flattens = nest->over->count > 1 && schedule->fastest == nest->over->count - 1 &&
                         batch_size(schedule) == fastest->batch;
    schedule->widens = true;
}

static const char long_and_unaligned[] =
    "its stores are not known to be aligned, and the body is long";

// With nothing known of alignment, accesses stay single, but those of several rows overlap.
static void choose_unaligned_batches(Schedule *schedule, const Nest *nest) {
    if (!nest->accesses.count || nest->has_loops || region_has(&nest->over->body, OP_PRINT)) {
        schedule->reason = long_and_unaligned;
        return;
    }
    Set loaded = {nest->body->arena};
    int64_t bytes = 0;
    LIST_EACH (access, &nest->accesses)
        if (access->inst->op == OP_LOAD &&
            (access->rows | access->along) & 1U << schedule->fastest &&
            set_add(&loaded, access->inst->memory))
            bytes += access->inst->memory->element_size * access->inst->memory->merged;
    int rows = MAX_UNALIGNED_ROWS;
    while (rows > 1 && rows * bytes > BYTES_IN_FLIGHT)
        rows /= 2;
    schedule->is_unaligned = true;
    schedule->spaced = schedule->fastest == 0;
    schedule->axes[schedule->spaced ? 0 : schedule->fastest - 1].batch = rows;
}

Schedule one_index_each(int fastest) {
    Schedule schedule = {.fastest = fastest, .packed = true};
    for (int axis = 0; axis < MAX_RANK; axis++)
        schedule.axes[axis] =
            axis == fastest ? (Split){1, WARP_SIZE, BLOCK_WARPS} : (Split){1, 1, 1};
    return schedule;
}

void loosen_batches(Schedule *schedule, const Nest *nest) {
    // Runs of narrow elements can be shifted into place.
    Pattern pattern = find_pattern(nest, schedule->fastest);
    schedule->is_unaligned = schedule->widens && pattern.largest < 4 && !pattern.largest_stored;
    if (schedule->is_unaligned)
        return;
    for (int axis = 0; axis < MAX_RANK; axis++)
        schedule->axes[axis].batch = 1;
    schedule->fastest = nest->over->count - 1;
    schedule->widens = schedule->flattens = false;
    schedule->lead = 0;
    choose_unaligned_batches(schedule, nest);
}

Schedule choose_batches(const Nest *nest, const ScheduleRequest *request) {
    const Target *target = request->target;
    bool is_fallback = request->is_fallback;
    int last = nest->over->count - 1;
    Wide length = 1;
    bool is_short = last > 0 && inst_constant(nest->over->operands[last], &length) && length > 0 &&
                    length <= MAX_SHORT_AXIS && length * nest->size <= MAX_BATCH_CODE;
    Schedule schedule = one_index_each(last - is_short);
    Pattern pattern = find_pattern(nest, schedule.fastest);
    // Single stores by threads that each take a run would write every sector in several parts.
    if (is_fallback || (target->is_gpu && pattern.loose_stores && !nest->has_loops)) {
        choose_unaligned_batches(&schedule, nest);
    } else {
        if (is_short)
            schedule.axes[last].batch = (int)length;
        if (target->is_gpu)
            choose_wide_batches(&schedule, &pattern);
        else if (!nest->has_loops)
            schedule.margin = pattern.margin;
    }
    schedule.stages = target->is_gpu && !(is_fallback && schedule.reason);
    return schedule;
}

void fit_batches(Schedule *schedule, const Body *body, const Target *target) {
    const Region *code = &find_over(body)->body;
    bool loops = region_has_any(code, REPEATS);
    int size = region_size(code);
    int64_t cost = region_cost(code);
    int most = size > MAX_REPEATED_CODE ? 0 : loops ? MAX_LOOP_BATCH_CODE : MAX_BATCH_CODE;
    if (schedule->is_unaligned && cost > MAX_UNALIGNED_COST) {
        most = 0;
        schedule->spaced = false;
        schedule->reason = long_and_unaligned;
    }
    // Slower axes give way first.
    for (int axis = 0; axis <= schedule->fastest; axis++)
        while (schedule->axes[axis].batch > 1 &&
               (batch_size(schedule) * size > most ||
                batch_size(schedule) * cost > MAX_BATCH_CODE || batch_size(schedule) > MAX_BATCH))
            schedule->axes[axis].batch /= 2;
    if (!schedule->widens)
        return;
    int along = schedule->axes[schedule->fastest].batch;
    schedule->lead = loops ? 0 : schedule->lead & (along - 1);
    if (along == 1) {
        schedule->reason = "the body is too long to repeat";
        schedule->flattens = false;
    } else if (loops) {
        // An index that loops may be much work, and then a few are best spread over many threads.
        schedule->crowd = (int64_t)target->busy_threads * batch_size(schedule);
    }
}
