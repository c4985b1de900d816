// Chooses the axes of the CPU's panels from the loops' addresses.
#include "schedule/panel.h"

#include "analysis/uniformity.h"
#include "schedule/staged.h"
#include "schedule/team.h"
#include "transform/versions.h"

enum {
    LEAST_CLAIMED_PASSES = 16,
    LEAST_ROWS = 4,
    LEAST_COLUMNS = 4,
    LEAST_PRODUCT = 20,
    MAX_PANEL_CODE = 1500,
    NEAR_BYTES = 16,
    MAX_ADDRESS_DEPTH = 8,
};

static int axis_of(unsigned side) {
    return side ? __builtin_ctz(side) : -1;
}

Panel new_panel(Body *body, Schedule *schedule) {
    Arena *arena = body->arena;
    return (Panel){body,
                   schedule,
                   .sides = {{axis_of(schedule->sides[ROWS])}, {axis_of(schedule->sides[COLUMNS])}},
                   .varying = find_varying(body, &find_over(body)->body,
                                           schedule->sides[ROWS] | schedule->sides[COLUMNS]),
                   .homes = {arena},
                   .manners = {arena},
                   .loops = {arena},
                   .origins = {arena}};
}

bool suits_vectors(const Panel *panel, LoopView *view, const Inst *access) {
    return axis_stride(view, access, panel->sides[COLUMNS].axis) <= NEAR_BYTES;
}

static bool has_effect(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_STORE || inst->op == OP_ATOMIC;
}

static bool is_irregular(Inst *inst, void *panel) {
    return inst_is(inst, REPEATS) && (inst->op != OP_FOR || manner_of(panel, inst) == KEPT);
}

static bool is_patched(Inst *inst, void *panel) {
    return inst->op == OP_FOR && manner_of(panel, inst) == PATCHED;
}

static LoopManner find_manner(Panel *panel, Inst *loop) {
    if (set_has(&panel->varying, loop))
        return KEPT;
    LoopView view = view_loop(panel->body, loop);
    if (loop_may_be_left(&view))
        return KEPT;
    bool all_suit = true;
    LIST_EACH (access, &view.accesses)
        all_suit &= suits_vectors(panel, &view, *access);
    // Only the loads of an innermost loop are packed, which brings neighbours together.
    bool fits = region_has_any(&loop->body, REPEATS)
                    ? all_suit && !region_has(&loop->body, OP_CHECK) &&
                          !region_any(&loop->body, is_irregular, panel)
                    : can_lose_checks(&view, false);
    if (fits && runs_its_course(&view) && !region_any(&loop->body, has_effect, NULL))
        return PATCHED;
    return all_suit || region_any(&loop->body, is_patched, panel) ? SWAPPED : KEPT;
}

LoopManner manner_of(Panel *panel, Inst *loop) {
    if (!map_number(&panel->manners, loop))
        map_put_number(&panel->manners, loop, 1 + find_manner(panel, loop));
    return (LoopManner)(map_number(&panel->manners, loop) - 1);
}

// The last of these axes that is not known to be shorter than that, as a set.
static unsigned last_long_axis(const Inst *over, unsigned axes, int least) {
    for (int axis = over->count - 1; axis >= 0; axis--)
        if (axes >> axis & 1 && over->operands[axis]->range.high >= least)
            return 1U << axis;
    return 0;
}

static bool try_product(Schedule *schedule, const Nest *nest, const NestLoop *loop) {
    unsigned sides[2];
    LoopView view = view_loop(nest->body, loop->inst);
    if ((loop->unrolls && loop->inst->loop->passes < LEAST_CLAIMED_PASSES) ||
        !find_sides(&view, sides))
        return false;
    schedule->sides[ROWS] = last_long_axis(nest->over, sides[0], LEAST_ROWS);
    schedule->sides[COLUMNS] = last_long_axis(nest->over, sides[1], LEAST_COLUMNS);
    if (!schedule->sides[ROWS] || !schedule->sides[COLUMNS])
        return false;
    Panel panel = new_panel(nest->body, schedule);
    loop->inst->loop->claimed = manner_of(&panel, loop->inst) == PATCHED;
    return loop->inst->loop->claimed;
}

// Gives a panel only columns, along that axis, unless it is known to be shorter than `least`.
static bool take_columns(Schedule *schedule, const Nest *nest, int axis, int least) {
    schedule->sides[ROWS] = 0;
    schedule->sides[COLUMNS] = last_long_axis(nest->over, 1U << (unsigned)axis, least);
    return schedule->sides[COLUMNS];
}

// Some loop that all columns run alike has loads, and no column walks a row of its own.
static bool try_columns(Schedule *schedule, const Nest *nest, int axis) {
    if (!take_columns(schedule, nest, axis, LEAST_COLUMNS))
        return false;
    Panel panel = new_panel(nest->body, schedule);
    bool gains = false;
    LIST_EACH (loop, &nest->loops) {
        if (loop->unrolls || loop->inst->op != OP_FOR)
            continue;
        LoopView view = view_loop(nest->body, loop->inst);
        LIST_EACH (access, &view.accesses) {
            if (walks_own_row(&view, *access, axis))
                return false;
            gains = gains || ((axis == schedule->fastest || axis_stride(&view, *access, axis)) &&
                              suits_vectors(&panel, &view, *access) &&
                              manner_of(&panel, loop->inst) != KEPT);
        }
    }
    return gains;
}

// Some loop walks a row in an order that must be kept, and no such loop stores.
static bool try_own_rows(Schedule *schedule, const Nest *nest) {
    if (!take_columns(schedule, nest, schedule->fastest, MAX_SQUARE_SIDE))
        return false;
    Panel panel = new_panel(nest->body, schedule);
    bool gains = false;
    LIST_EACH (loop, &nest->loops) {
        if (loop->unrolls || loop->inst->op != OP_FOR)
            continue;
        LoopView view = view_loop(nest->body, loop->inst);
        if (passes_are_independent(&view))
            continue;
        LIST_EACH (access, &view.accesses) {
            if (!walks_own_row(&view, *access, schedule->fastest))
                continue;
            if ((*access)->memory->written || manner_of(&panel, loop->inst) != PATCHED)
                return false;
            gains = true;
        }
    }
    return gains;
}

static bool is_computed(const Inst *value, int depth) {
    for (int i = 0; i < value->count; i++)
        if (!depth || !is_computed(value->operands[i], depth - 1))
            return false;
    return inst_is_pure(value);
}

bool is_crossed(const Panel *panel, const Inst *load) {
    if (load->op != OP_LOAD || load->memory->space != SPACE_GLOBAL || load->memory->written ||
        load->memory->may_be_another || load->type == SCALAR_BOOL)
        return false;
    for (int i = 0; i < load->count; i++)
        if (!is_computed(load->operands[i], MAX_ADDRESS_DEPTH))
            return false;
    LoopView view = {panel->body, .sources = {panel->body->arena}};
    return axis_stride(&view, load, panel->sides[ROWS].axis) == scalar_info[load->type].size &&
           !suits_vectors(panel, &view, load);
}

// There is no loop, and a store runs along one axis while a load runs along another.
static bool try_crossing(Schedule *schedule, const Nest *nest, const NestAccess *store) {
    unsigned along = store->along & ~store->rows & OVER_AXES;
    schedule->sides[COLUMNS] = last_long_axis(nest->over, along, MAX_SQUARE_SIDE);
    LIST_EACH (access, &nest->accesses) {
        schedule->sides[ROWS] = last_long_axis(nest->over, access->along & ~along, MAX_SQUARE_SIDE);
        Panel panel = {nest->body, .sides = {{axis_of(schedule->sides[ROWS])},
                                             {axis_of(schedule->sides[COLUMNS])}}};
        if (schedule->sides[ROWS] && schedule->sides[COLUMNS] && is_crossed(&panel, access->inst))
            return true;
    }
    return false;
}

static ScheduleKind find_kind(Schedule *schedule, const Nest *nest) {
    LIST_EACH (loop, &nest->loops)
        if (loop->inst->op == OP_FOR && try_product(schedule, nest, loop))
            return SCHEDULE_PANELS;
    for (int axis = schedule->fastest; nest->has_loops && axis >= 0; axis--)
        if (try_columns(schedule, nest, axis))
            return SCHEDULE_PANELS;
    if (nest->has_loops)
        return try_own_rows(schedule, nest) ? SCHEDULE_PANELS_OF_ROWS : SCHEDULE_BATCHES;
    LIST_EACH (access, &nest->accesses)
        if (access->inst->op == OP_STORE && try_crossing(schedule, nest, access))
            return SCHEDULE_CROSSED_PANELS;
    return SCHEDULE_BATCHES;
}

bool choose_panels(Schedule *schedule, const Nest *nest) {
    if (!nest->needs_array && nest->size <= MAX_PANEL_CODE)
        schedule->kind = find_kind(schedule, nest);
    schedule->vectorises_loops = has_panels(schedule) && schedule->kind != SCHEDULE_CROSSED_PANELS;
    return has_panels(schedule);
}

bool has_panels(const Schedule *schedule) {
    return schedule->kind == SCHEDULE_PANELS || schedule->kind == SCHEDULE_PANELS_OF_ROWS ||
           schedule->kind == SCHEDULE_CROSSED_PANELS;
}

int least_panel(const Schedule *schedule) {
    if (schedule->kind != SCHEDULE_PANELS)
        return MAX_SQUARE_SIDE;
    return schedule->sides[ROWS] ? LEAST_PRODUCT : LEAST_COLUMNS;
}
