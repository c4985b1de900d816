// Decides which loops a team shares, and rewrites the body round them.
#include "schedule/team.h"

#include "analysis/dependence.h"
#include "analysis/uniformity.h"
#include "schedule/indices.h"
#include "transform/versions.h"

enum { LEAST_SHARED_BYTES = 128, LEAST_SHARED_PASSES = 16 };

// ---- Choosing.

bool is_stream(LoopView *view, const Inst *access) {
    int64_t stride = loop_stride(view, access);
    return stride && stride <= SECTOR_BYTES && !(address_sources(view, access) & BY_PASS);
}

bool walks_own_row(LoopView *view, const Inst *access, int fastest) {
    int passes = view->loop->loop->passes;
    bool starts_apart =
        (~sources_of(view, view->loop->operands[0]) & (BY_STATE | 1U << fastest)) == 0;
    return is_stream(view, access) &&
           (starts_apart || axis_stride(view, access, fastest) > SECTOR_BYTES) &&
           (!passes || passes * loop_stride(view, access) >= LEAST_SHARED_BYTES);
}

bool walks_a_row(LoopView *view, int fastest) {
    LIST_EACH (access, &view->accesses)
        if (walks_own_row(view, *access, fastest))
            return true;
    return false;
}

static bool can_share(LoopView *view) {
    return passes_are_independent(view) && can_lose_checks(view, true);
}

static bool is_claimed(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_FOR && inst->loop->claimed;
}

typedef struct Claimer {
    const Nest *nest;
    bool (*suits)(LoopView *view, int fastest);
    int fastest;
    InstList claimed;
} Claimer;

// Outer loops first, and none inside or round another.
static void claim_loops(Claimer *claimer, const Region *region) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (is_claimed(inst, NULL))
            continue;
        if (inst->op == OP_FOR && !region_any(&inst->body, is_claimed, NULL)) {
            LoopView view = view_loop(claimer->nest->body, inst);
            inst->loop->claimed = claimer->suits(&view, claimer->fastest) && can_share(&view);
        }
        if (is_claimed(inst, NULL)) {
            list_push(claimer->nest->body->arena, &claimer->claimed, inst);
            continue;
        }
        claim_loops(claimer, &inst->body);
        claim_loops(claimer, &inst->otherwise);
    }
}

// Where there is no next index, any row is an index's own.
static bool has_own_row(LoopView *view, int fastest) {
    Wide extent;
    int passes = view->loop->loop->passes;
    bool is_alone = inst_constant(find_over(view->body)->operands[fastest], &extent) &&
                    extent == 1 && (!passes || passes >= LEAST_SHARED_PASSES);
    if (!is_alone)
        return walks_a_row(view, fastest);
    LIST_EACH (access, &view->accesses)
        if (is_stream(view, *access))
            return true;
    return false;
}

static bool is_long(LoopView *view, int fastest) {
    (void)fastest;
    int passes = view->loop->loop->passes;
    return view->accesses.count && (!passes || passes >= LEAST_SHARED_PASSES);
}

// Every member would run the whole of such a loop.
static bool has_unshared_loop(const Nest *nest, const InstList *claimed) {
    Set shared = {nest->body->arena};
    LIST_EACH (loop, claimed)
        add_loop_contents(&shared, *loop);
    LIST_EACH (loop, &nest->loops)
        if (!loop->unrolls && !set_has(&shared, loop->inst) &&
            !region_any(&loop->inst->body, is_claimed, NULL))
            return true;
    return false;
}

static bool settle_claims(Schedule *schedule, const Claimer *claimer, bool holds,
                          ScheduleKind kind) {
    holds = holds && claimer->claimed.count && !has_unshared_loop(claimer->nest, &claimer->claimed);
    LIST_EACH (loop, &claimer->claimed)
        (*loop)->loop->claimed = holds;
    if (holds)
        schedule->kind = kind;
    return holds;
}

bool choose_row_teams(Schedule *schedule, const Nest *nest) {
    Claimer claimer = {nest, has_own_row, schedule->fastest};
    claim_loops(&claimer, &nest->over->body);
    claimer.suits = is_long;
    if (claimer.claimed.count)
        claim_loops(&claimer, &nest->over->body);
    return settle_claims(schedule, &claimer, true, SCHEDULE_ROW_TEAMS);
}

static bool needs_own_barrier(Inst *inst, void *context) {
    return is_claimed(inst, context) || inst->op == OP_BREAK ||
           (inst_touches(inst, SPACE_GLOBAL) && inst->memory->written);
}

static int count_partials(Body *body, Inst *loop) {
    LoopView view = view_loop(body, loop);
    PickList picks = find_picks(&view);
    int count = loop->loop->reductions.count;
    LIST_EACH (pick, &picks)
        count += 2 + pick->companions.count;
    return count;
}

// Whether what an index loads decides how many passes it makes.
static bool is_ragged(Body *body, Inst *loop, unsigned axes) {
    LoopView view = view_loop(body, loop);
    unsigned sources = sources_of(&view, loop->operands[0]) | sources_of(&view, loop->operands[1]);
    Set varying = find_varying(body, &find_over(body)->body, axes);
    return sources & BY_STATE &&
           (set_has(&varying, loop->operands[0]) || set_has(&varying, loop->operands[1]));
}

// Spread teams can be sorted where a whole row of indices has the same length.
static bool wants_sorting(Body *body, const InstList *claimed, bool is_spread) {
    unsigned last = 1U << (find_over(body)->count - 1);
    return claimed->count && is_ragged(body, claimed->items[0], OVER_AXES) &&
           !(is_spread && is_ragged(body, claimed->items[0], last));
}

static bool has_effect(Inst *inst, void *context) {
    (void)context;
    return inst_is(inst, ACCESSES) && inst->op != OP_LOAD;
}

// In a sorted team, a thread that stands in for no index makes the passes of the last.
static bool suits_spreading(Body *body, Inst *loop, bool is_sorted) {
    if (count_partials(body, loop) + is_sorted > MAX_SPREAD_PARTIALS)
        return false;
    if (is_sorted)
        return !region_any(&loop->body, has_effect, NULL);
    LaunchValues launch = find_launch_values(body);
    return !region_has(&loop->body, OP_CHECK) && is_launch_value(&launch, loop->operands[0]) &&
           is_launch_value(&launch, loop->operands[1]);
}

// Spread teams meet at the block's barriers, so all must come to the same ones, in step.
static bool keeps_block_in_step(Body *body, const InstList *claimed) {
    const Region *region = &find_over(body)->body;
    bool is_sorted = wants_sorting(body, claimed, true);
    bool before_last = false;
    for (int i = region->count - 1; i >= 0; i--) {
        Inst *inst = region->items[i];
        if (is_claimed(inst, NULL)) {
            before_last = true;
            if (!suits_spreading(body, inst, is_sorted))
                return false;
        } else if (inst_is(inst, HAS_BODY) &&
                   inst_any(inst, before_last ? needs_own_barrier : is_claimed, NULL)) {
            return false;
        }
    }
    return true;
}

bool choose_column_teams(Schedule *schedule, const Nest *nest) {
    if (!nest->has_loops)
        return false;
    Claimer claimer = {nest, is_long, schedule->fastest};
    claim_loops(&claimer, &nest->over->body);
    return settle_claims(schedule, &claimer, keeps_block_in_step(nest->body, &claimer.claimed),
                         SCHEDULE_COLUMN_TEAMS);
}

// ---- Carrying it out.

// Buffers that are written, each as one of 64 bits. Two that share a bit only cost a barrier.
typedef struct Traffic {
    uint64_t loads, stores;
} Traffic;

typedef struct TeamRewriter {
    Team *team;
    Map views;   // of the loops to share
    Set varying; // from index to index
    Traffic since_barrier;
} TeamRewriter;

static bool add_traffic(Inst *inst, void *context) {
    Traffic *traffic = context;
    if (inst_touches(inst, SPACE_GLOBAL) && (inst->memory->written || inst->memory->may_be_another))
        *(inst->op == OP_LOAD ? &traffic->loads : &traffic->stores) |=
            (uint64_t)1 << inst->memory->alias->id % 64;
    return false;
}

// One member's access must not overtake another's that the index makes earlier.
static void order_traffic(TeamRewriter *rewriter, const Region *next, Inst *lanes) {
    Traffic coming = {0};
    Traffic *earlier = &rewriter->since_barrier;
    region_any(next, add_traffic, &coming);
    if (coming.stores & (earlier->loads | earlier->stores) || coming.loads & earlier->stores) {
        team_barrier(rewriter->team, lanes);
        *earlier = (Traffic){0};
    }
    region_any(next, add_traffic, earlier);
}

static void rewrite_region(TeamRewriter *rewriter, Region *region, Inst *lanes);

static Open open_for_first_member(Team *team) {
    Body *body = team->body;
    Inst *is_first = ir_with(body, OP_EQUAL, ir_binary(body, OP_OR, team->member, team->part), 0);
    return ir_if(body, ir_binary(body, OP_AND, is_first, team->is_real));
}

// If a check fails, the members agree on that, and all run the cold version to the same fault.
static void share_loop(TeamRewriter *rewriter, LoopView *view, Inst *lanes) {
    Team *team = rewriter->team;
    Body *body = team->body;
    PartialList partials = list_partials(view);
    note_loop_use(team->schedule, view->loop, LOOP_SHARED);
    LoopVersions versions;
    bool has_cold = region_has(&view->loop->body, OP_CHECK) && open_versions(view, true, &versions);
    if (has_cold && versions.defers)
        list_push(body->arena, &partials, (Partial){versions.failed, OP_OR});
    Inst *is_due = open_phase(team, &partials);
    Open hot = ir_if(body, has_cold ? versions.runs_hot : is_due);
    share_passes(team, view, has_cold ? versions.hot : view->loop, &partials);
    ir_close(body, hot);
    join_partials(team, &partials, lanes);
    close_phase(team, &partials);
    if (!has_cold)
        return;
    close_versions(body, &versions);
    Inst *again = body->region->items[body->region->count - 1];
    map_put(&rewriter->views, view->loop, NULL);
    Traffic traffic = rewriter->since_barrier;
    rewrite_region(rewriter, &again->body, team->own_lanes);
    rewriter->since_barrier = traffic;
}

static void rewrite_control(TeamRewriter *rewriter, Inst *inst, Inst *lanes) {
    if (set_has(&rewriter->varying, inst))
        lanes = rewriter->team->own_lanes;
    Traffic around = rewriter->since_barrier;
    inst_any(inst, add_traffic, &around);
    Traffic before = inst_is(inst, REPEATS) ? around : rewriter->since_barrier;
    rewriter->since_barrier = before;
    rewriter->team->depth += inst_is(inst, REPEATS);
    rewrite_region(rewriter, &inst->body, lanes);
    rewriter->team->depth -= inst_is(inst, REPEATS);
    rewriter->since_barrier = before;
    rewrite_region(rewriter, &inst->otherwise, lanes);
    rewriter->since_barrier = around;
    ir_append(rewriter->team->body, inst);
}

static void rewrite_region(TeamRewriter *rewriter, Region *region, Inst *lanes) {
    Body *body = rewriter->team->body;
    Region *outside = body->region;
    Region old = ir_take(body, region);
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        LoopView *view = map_get(&rewriter->views, inst);
        body->site = inst->site;
        if (view || !inst_is(inst, HAS_BODY))
            order_traffic(rewriter, &(Region){item, 1, 1}, lanes);
        if (view) {
            share_loop(rewriter, view, lanes);
        } else if (inst_is(inst, HAS_BODY)) {
            rewrite_control(rewriter, inst, lanes);
        } else if (inst_touches(inst, SPACE_GLOBAL) && inst->op != OP_LOAD) {
            Open first = open_for_first_member(rewriter->team);
            ir_append(body, inst);
            ir_close(body, first);
        } else {
            ir_append(body, inst);
        }
    }
    body->region = outside;
}

// After the last shared loop, the first member goes on alone.
// Returns whether there is anything for it to do.
static bool rewrite_body(TeamRewriter *rewriter, Region *region) {
    Body *body = rewriter->team->body;
    Region *outside = body->region;
    // In a sorted team, a lane that returns early has not left, but waits for its next index.
    const Team *team = rewriter->team;
    Inst *every_lane =
        team->is_sorted && region_has(region, OP_BREAK) ? team->own_lanes : team->busy_lanes;
    int end = region->count;
    while (!inst_any(region->items[end - 1], is_claimed, NULL))
        end--;
    Region rest = {region->items + end, region->count - end};
    region->count = end;
    rewrite_region(rewriter, region, every_lane);
    body->region = region;
    order_traffic(rewriter, &rest, every_lane);
    open_for_first_member(rewriter->team);
    ir_append_all(body, &rest);
    body->region = outside;
    return rest.count;
}

typedef struct ClaimedLoops {
    Body *body;
    InstList loops;
    Map views;
} ClaimedLoops;

static bool has_lost_claim(Inst *inst, void *context) {
    ClaimedLoops *claimed = context;
    if (!is_claimed(inst, NULL))
        return false;
    LoopView view = view_loop(claimed->body, inst);
    LoopView *kept = arena_copy(claimed->body->arena, &view, sizeof view);
    map_put(&claimed->views, inst, kept);
    list_push(claimed->body->arena, &claimed->loops, inst);
    return !can_share(kept);
}

bool carry_out_teams(Body *body, Schedule *schedule, const Target *target) {
    Inst *over = find_over(body);
    Team team = {body, schedule, schedule->kind == SCHEDULE_COLUMN_TEAMS, .twins = {body->arena}};
    ClaimedLoops claimed = {body, .views = {body->arena}};
    if (region_any(&over->body, has_lost_claim, &claimed) || !claimed.loops.count ||
        (team.is_spread && !keeps_block_in_step(body, &claimed.loops)))
        return false;
    TeamRewriter rewriter = {&team, claimed.views, find_varying(body, &over->body, OVER_AXES)};
    // Only what is behind the team's own test of alignment may count on any.
    settle_alignments(body);
    team.is_sorted = wants_sorting(body, &claimed.loops, team.is_spread);
    Inst *indices[MAX_RANK];
    form_team(&team, over, &claimed.loops, target, indices);
    team.exit = ir_new(body, OP_BLOCK, SCALAR_BOOL, 0, NULL);
    bool has_rest = rewrite_body(&rewriter, &over->body);
    team.exit->body = over->body;
    if (team.results)
        count_phases(&team, has_rest);
    emit_once(body, &(Region){&team.exit, 1, 1}, indices);
    body->region = &body->root;
    return true;
}
