// Picks the kind of schedule, and has it carried out.
#include "analysis/dependence.h"
#include "analysis/motion.h"
#include "schedule/schedule.h"

#include <string.h>

Schedule plain_schedule(int rank, const char *reason) {
    Schedule schedule = one_index_each(rank - 1);
    schedule.reason = reason;
    return schedule;
}

static const char *find_obstacle(Body *body, Inst *loop) {
    if (loop->op != OP_FOR)
        return "it does not count up to a bound";
    LoopView view = view_loop(body, loop);
    return obstacle_to_sharing(&view);
}

static void list_loops(Schedule *schedule, const Nest *nest) {
    LIST_EACH (loop, &nest->loops) {
        const Loop *details = loop->inst->loop;
        LoopRole role = {loop->inst->site->span, details->is_users,
                         loop->unrolls ? LOOP_UNROLLED : LOOP_ALONE, details->reductions.count};
        LIST_EACH (reduction, &details->reductions)
            role.ordered += !reduction->regroups;
        if (role.is_users && !loop->unrolls)
            role.obstacle = find_obstacle(nest->body, loop->inst);
        list_push(nest->body->arena, &schedule->loops, role);
    }
}

// The stub works out the launch for these kinds from a copy of the extents.
static bool has_plain_extents(const Nest *nest) {
    LaunchValues launch = find_launch_values(nest->body);
    for (int axis = 0; axis < nest->over->count; axis++)
        if (!is_launch_value(&launch, nest->over->operands[axis]))
            return false;
    return true;
}

// Threads that stand in for an index, or repeat its work, must be able to leave out its effects.
static bool resists_sharing(Inst *inst, void *context) {
    (void)context;
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->op == OP_ATOMIC)
            return true;
    return inst->op == OP_PRINT || inst->op == OP_SYNC ||
           (inst_is(inst, ACCESSES) && inst->memory->any_overlap);
}

// In `if (found[0]) return;` before a loop, another index may be storing the flag. Threads that
// share an index could then read it differently, and wait for each other in vain.
static bool may_disagree(const Nest *nest) {
    unsigned every_axis = (1U << nest->over->count) - 1;
    bool is_unsure = false;
    LIST_EACH (access, &nest->accesses) {
        unsigned on = access->rows | access->along;
        bool moves = access->in_loop && on & (ON_LOOP | ON_DATA);
        if (moves && is_unsure)
            return true;
        is_unsure |= access->inst->op == OP_LOAD && access->inst->memory->written && !moves &&
                     (on & ON_DATA || ~on & every_axis);
    }
    return false;
}

Schedule choose_schedule(const Nest *nest, const ScheduleRequest *request) {
    Schedule schedule = choose_batches(nest, request);
    schedule.attempt = request->attempt;
    list_loops(&schedule, nest);
    if (!request->target->is_gpu && !request->is_fallback &&
        !region_any(&nest->over->body, resists_sharing, NULL) && !choose_panels(&schedule, nest))
        choose_row_lanes(&schedule, nest);
    if (!request->target->is_gpu || request->is_fallback || !request->is_narrow ||
        request->attempt == LAST_ATTEMPT || !has_plain_extents(nest) || may_disagree(nest) ||
        region_any(&nest->over->body, resists_sharing, NULL))
        return schedule;
    if (choose_product(&schedule, nest) || choose_row_teams(&schedule, nest) ||
        choose_staged_rows(&schedule, nest) || choose_column_teams(&schedule, nest) ||
        choose_turned_patches(&schedule, nest) || choose_peeled_rows(&schedule, nest))
        return schedule;
    // The second attempt at copies is for buffers that are not aligned.
    if (choose_copies(&schedule, nest) && request->attempt)
        loosen_batches(&schedule, nest);
    return schedule;
}

void note_loop_use(Schedule *schedule, const Inst *loop, LoopUse use) {
    LIST_EACH (role, &schedule->loops)
        if (memcmp(&role->span, &loop->site->span, sizeof(Span)) == 0 && role->use < use)
            role->use = use;
}

static bool note_staying(Inst *inst, void *schedule) {
    if (inst_is(inst, REPEATS))
        note_loop_use(schedule, inst, LOOP_ALONE);
    return false;
}

static bool carry_out_shared(Body *body, Schedule *schedule, const Target *target) {
    switch (schedule->kind) {
    case SCHEDULE_ROW_TEAMS:
    case SCHEDULE_COLUMN_TEAMS: return carry_out_teams(body, schedule, target);
    case SCHEDULE_PRODUCT:
    case SCHEDULE_STAGED_ROWS: return carry_out_staged(body, schedule, target);
    case SCHEDULE_TURNED_PATCHES: return carry_out_turned(body, schedule);
    case SCHEDULE_PEELED_ROWS: return carry_out_peeled(body, schedule, target);
    case SCHEDULE_PRIVATE_COPIES: return carry_out_copies(body, schedule, target);
    case SCHEDULE_PANELS:
    case SCHEDULE_PANELS_OF_ROWS:
    case SCHEDULE_CROSSED_PANELS: return carry_out_panels(body, schedule);
    case SCHEDULE_LANES:
    case SCHEDULE_BATCHES: break;
    }
    return false;
}

void carry_out(Body *body, Schedule *schedule, const ScheduleRequest *request) {
    LIST_EACH (role, &schedule->loops)
        role->use = LOOP_UNROLLED;
    region_any(&find_over(body)->body, note_staying, schedule);
    if (carry_out_shared(body, schedule, request->target)) {
        if (schedule->kind == SCHEDULE_PRIVATE_COPIES)
            return;
        schedule->crowd = 0;
        schedule->reason = NULL;
        return;
    }
    if (schedule->kind == SCHEDULE_LANES || schedule->vectorises_loops)
        put_in_lanes(body, schedule);
    else
        schedule->kind = SCHEDULE_BATCHES;
    fit_batches(schedule, body, request->target);
    distribute(body, schedule, request->target, request->is_narrow);
}

int block_threads(const Schedule *schedule) {
    if (schedule->most_threads)
        return schedule->most_threads;
    int threads = 1;
    for (int axis = 0; axis < MAX_RANK; axis++)
        threads *= schedule->axes[axis].lanes * schedule->axes[axis].warps;
    return threads;
}
