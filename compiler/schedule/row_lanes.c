// On the CPU, for loops that walk a row of their index's own. Where the order is free, the passes
// go to the lanes of vectors, each with its own partial results; the grouping depends only on the
// number of passes. Several indices then run side by side, so that no one chain holds up the core.
#include "analysis/uniformity.h"
#include "schedule/indices.h"
#include "schedule/team.h"
#include "transform/versions.h"

enum {
    // The same for every processor, so that the results are too.
    VECTOR_BYTES = 32,
    MAX_VECTORS = 2,
    LEAST_LANE_PASSES = 32,
    MAX_LANE_CODE = 400,
    MAX_DOUBLED_CODE = 40,
    MAX_ABREAST_CODE = 800,
    VECTORS_ABREAST = 4,
    CHAINS_ABREAST = 8,
};

static bool needs_lanes(const LoopView *view) {
    LIST_EACH (reduction, &view->loop->loop->reductions)
        if (scalar_is_float(reduction->reg->type))
            return true;
    return find_picks(view).count;
}

// Gathers gain nothing from vectors.
static bool suits_lanes(LoopView *view) {
    bool streams = false;
    LIST_EACH (access, &view->accesses) {
        if ((*access)->op == OP_ATOMIC || address_sources(view, *access) & BY_PASS)
            return false;
        streams |= is_stream(view, *access);
    }
    return streams && region_cost(&view->loop->body) <= MAX_LANE_CODE &&
           passes_are_independent(view);
}

// A filter with few enough taps is best unrolled, since LLVM then vectorises across its indices.
void choose_row_lanes(Schedule *schedule, const Nest *nest) {
    LIST_EACH (loop, &nest->loops) {
        Inst *inst = loop->inst;
        if (inst->op != OP_FOR || (loop->unrolls && inst->loop->passes < LEAST_LANE_PASSES))
            continue;
        LoopView view = view_loop(nest->body, inst);
        bool has_row = walks_a_row(&view, schedule->fastest);
        bool suits = (has_row || !loop->unrolls) && suits_lanes(&view);
        if (suits && needs_lanes(&view) && !region_has_any(&inst->body, REPEATS))
            schedule->vectorises_loops = inst->loop->claimed = true;
        if (inst->loop->claimed || (!loop->unrolls && (suits || has_row)))
            schedule->kind = SCHEDULE_LANES;
    }
}

typedef struct Lanes {
    Body *body;
    const Inst *loop;
    PartialList partials;
    Memory **homes; // for each of those
} Lanes;

static Inst *lane_offset(const Lanes *lanes, int partial, Inst *lane) {
    return ir_with(lanes->body, OP_MULTIPLY, lane,
                   scalar_info[lanes->partials.items[partial].reg->type].size);
}

static Inst **load_lane(const Lanes *lanes, Inst *lane) {
    Inst **values = (Inst **)NEW_ARRAY(lanes->body->arena, Inst *, lanes->partials.count);
    for (int i = 0; i < lanes->partials.count; i++) {
        Inst *offset = lane_offset(lanes, i, lane);
        values[i] =
            ir_load(lanes->body, lanes->homes[i], &offset, lanes->partials.items[i].reg->type, 1);
    }
    return values;
}

static void set_partials(const Lanes *lanes, Inst *const *values) {
    for (int i = 0; i < lanes->partials.count; i++)
        ir_set(lanes->body, lanes->partials.items[i].reg, values[i]);
}

static Inst **get_partials(const Lanes *lanes) {
    Inst **values = (Inst **)NEW_ARRAY(lanes->body->arena, Inst *, lanes->partials.count);
    for (int i = 0; i < lanes->partials.count; i++)
        values[i] = ir_get(lanes->body, lanes->partials.items[i].reg);
    return values;
}

static void store_lane(const Lanes *lanes, Inst *lane) {
    Inst **values = get_partials(lanes);
    for (int i = 0; i < lanes->partials.count; i++) {
        Inst *offset = lane_offset(lanes, i, lane);
        ir_store(lanes->body, lanes->homes[i], &offset, &values[i], 1);
    }
}

static void emit_pass(const Lanes *lanes, Inst *pass) {
    Map copies = {lanes->body->arena};
    map_put(&copies, lanes->loop,
            index_of_pass(lanes->body, lanes->loop, lanes->loop->operands[0], pass));
    region_copy(lanes->body, &lanes->loop->body, &copies);
}

static void emit_steps(const Lanes *lanes, Inst *first, Inst *end, int width) {
    Body *body = lanes->body;
    Open steps = open_steps_of(body, first, end, width);
    Inst *lane = open_lanes(body, width).inst;
    set_partials(lanes, load_lane(lanes, lane));
    emit_pass(lanes, ir_binary(body, OP_ADD, steps.inst, lane));
    store_lane(lanes, lane);
    ir_close(body, steps);
}

// Folds the lanes from `first` into the registers, as a tree.
static void join_lanes(const Lanes *lanes, int first, int count) {
    if (count == 1) {
        set_partials(lanes, load_lane(lanes, ir_i64(lanes->body, first)));
        return;
    }
    join_lanes(lanes, first + count / 2, count / 2);
    Inst **others = get_partials(lanes);
    join_lanes(lanes, first, count / 2);
    fold_partials(lanes->body, &lanes->partials, others);
}

// Several vectors at a time, then one, and then single passes.
static void deal_passes(Lanes *lanes) {
    Body *body = lanes->body;
    const Inst *loop = lanes->loop;
    int widest = 1;
    LIST_EACH (partial, &lanes->partials)
        if (scalar_info[partial->reg->type].size > widest)
            widest = scalar_info[partial->reg->type].size;
    int narrow = VECTOR_BYTES / (widest > 4 ? widest : 4);
    int wide = narrow * (region_cost(&loop->body) <= MAX_DOUBLED_CODE ? MAX_VECTORS : 1);
    lanes->homes = (Memory **)NEW_ARRAY(body->arena, Memory *, lanes->partials.count);
    for (int i = 0; i < lanes->partials.count; i++)
        lanes->homes[i] = new_lane_memory(body, lanes->partials.items[i].reg->type, wide);
    Inst *passes = count_loop_passes(body, loop, loop->operands[0], loop->operands[1]);
    Inst *in_wide = ir_with(body, OP_AND, passes, -wide);
    Inst *in_narrow = ir_with(body, OP_AND, passes, -narrow);
    Open any = ir_if(body, ir_binary(body, OP_LESS, ir_i64(body, 0), in_narrow));
    Inst **before = get_partials(lanes);
    Open each = open_lanes(body, wide);
    set_partials(lanes, before);
    start_partials(body, &lanes->partials, ir_bool(body, false));
    store_lane(lanes, each.inst);
    ir_close(body, each);
    emit_steps(lanes, ir_i64(body, 0), in_wide, wide);
    if (wide > narrow) {
        each = open_lanes(body, narrow);
        set_partials(lanes, load_lane(lanes, each.inst));
        for (int first = narrow; first < wide; first += narrow)
            fold_partials(body, &lanes->partials,
                          load_lane(lanes, ir_with(body, OP_ADD, each.inst, first)));
        store_lane(lanes, each.inst);
        ir_close(body, each);
        emit_steps(lanes, in_wide, in_narrow, narrow);
    }
    join_lanes(lanes, 0, narrow);
    fold_partials(body, &lanes->partials, before);
    ir_close(body, any);
    Open rest = open_steps_of(body, in_narrow, passes, 1);
    rest.inst->loop->cold = true;
    emit_pass(lanes, rest.inst);
    ir_close(body, rest);
}

typedef struct LaneRewriter {
    Schedule *schedule;
    Map views; // of the loops that suit lanes
    bool has_lanes, leaves_some;
} LaneRewriter;

// Integers, and loops that only store, are left to LLVM, which knows more of their instructions.
static Inst *rewrite_loop(Body *body, Inst *loop, void *context) {
    LaneRewriter *rewriter = context;
    LoopView *view = map_get(&rewriter->views, loop);
    if (!view)
        return ir_append(body, loop);
    bool has_lanes = needs_lanes(view);
    Lanes lanes = {body, loop, has_lanes ? list_partials(view) : (PartialList){0}};
    note_loop_use(rewriter->schedule, loop, has_lanes ? LOOP_IN_LANES : LOOP_INDEPENDENT);
    rewriter->has_lanes |= has_lanes;
    rewriter->leaves_some |= !has_lanes;
    LoopVersions versions;
    bool has_cold = region_has(&loop->body, OP_CHECK) && open_versions(view, true, &versions);
    Open hot = ir_if(body, has_cold ? versions.runs_hot : ir_bool(body, true));
    lanes.loop = has_cold ? versions.hot : loop;
    if (has_lanes)
        deal_passes(&lanes);
    else
        ir_append(body, (Inst *)lanes.loop)->loop->independent = true;
    ir_close(body, hot);
    if (has_cold)
        close_versions(body, &versions);
    return NULL;
}

typedef struct RowLoopSurvey {
    Body *body;
    LaneRewriter *rewriter;
    bool has_own_rows, has_chains;
} RowLoopSurvey;

static bool checks_can_go_first(LoopView *view) {
    Set covered = {view->body->arena};
    Region *here = view->body->region;
    view->body->region = &(Region){0};
    test_checks_first(view, &covered);
    view->body->region = here;
    return (int)covered.count == region_count(&view->loop->body, OP_CHECK);
}

static bool survey_loop(Inst *loop, void *context) {
    RowLoopSurvey *survey = context;
    if (loop->op != OP_FOR || region_has_any(&loop->body, REPEATS))
        return false;
    LoopView view = view_loop(survey->body, loop);
    bool has_own_row = walks_a_row(&view, survey->rewriter->schedule->fastest);
    survey->has_own_rows |= has_own_row;
    if (suits_lanes(&view) && checks_can_go_first(&view))
        map_put(&survey->rewriter->views, loop,
                arena_copy(survey->body->arena, &view, sizeof view));
    else
        survey->has_chains |= has_own_row && !passes_are_independent(&view);
    return false;
}

static bool is_uneven(Inst *inst, void *varying) {
    return inst_is(inst, REPEATS) && set_has(varying, inst);
}

// It would have to be repeated for each index.
static bool touches_own_array(Inst *inst, void *context) {
    (void)context;
    return inst_touches(inst, SPACE_LOCAL) && !inst->memory->own;
}

void put_in_lanes(Body *body, Schedule *schedule) {
    Inst *over = find_over(body);
    LaneRewriter rewriter = {schedule, {body->arena}};
    RowLoopSurvey survey = {body, &rewriter};
    region_any(&over->body, survey_loop, &survey);
    region_rewrite(body, &over->body, rewrite_loop, &rewriter);
    schedule->kind = SCHEDULE_LANES;
    schedule->members = 1;
    schedule->margin = 0;
    Set varying = find_varying(body, &over->body, 1U << schedule->fastest);
    bool pays =
        survey.has_chains || (survey.has_own_rows && rewriter.has_lanes && !rewriter.leaves_some);
    if (!pays || schedule->fastest != over->count - 1 ||
        region_any(&over->body, is_uneven, &varying) ||
        region_any(&over->body, touches_own_array, NULL))
        return;
    schedule->members =
        rewriter.has_lanes || rewriter.leaves_some ? VECTORS_ABREAST : CHAINS_ABREAST;
    while (schedule->members > 1 && schedule->members * region_cost(&over->body) > MAX_ABREAST_CODE)
        schedule->members /= 2;
    // Prefetchers lose track of several rows in one page. But chains come back to a line so often
    // that it hurts more if their lines fall in one set of the cache.
    schedule->has_stretches = !survey.has_chains;
}
