// Chooses the axes of the CPU's panels from the loops' addresses, and walks a worker's panels.
#include "schedule/panel.h"

#include "analysis/uniformity.h"
#include "build/build.h"
#include "schedule/indices.h"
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
    MAX_CROSSED = 4,
    // Cores claim items. One that has neighbouring items joins them, down the rows if there are
    // any.
    ITEM_ROWS = 96,
    ITEM_COLUMNS = 256,
    JOINED_DOWN = 4,
    JOINED_ALONG = 16,
    TURNED_COLUMNS = 16,
    CROSSED_ROWS = 256,
    CROSSED_COLUMNS = 128,
    PATCH_BYTES = 64,
};

// ---- Choosing.

static int axis_of(unsigned side) {
    return side ? __builtin_ctz(side) : -1;
}

static Panel new_panel(Body *body, Schedule *schedule) {
    Arena *arena = body->arena;
    return (Panel){body,
                   schedule,
                   .sides = {{axis_of(schedule->sides[ROWS])}, {axis_of(schedule->sides[COLUMNS])}},
                   .varying = find_varying(body, &find_over(body)->body,
                                           schedule->sides[ROWS] | schedule->sides[COLUMNS]),
                   .homes = {arena},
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

LoopManner manner_of(Panel *panel, Inst *loop) {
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

// Some loop that all columns run alike has loads, and no column walks a row of its own.
static bool try_columns(Schedule *schedule, const Nest *nest, int axis) {
    schedule->sides[ROWS] = 0;
    schedule->sides[COLUMNS] = last_long_axis(nest->over, 1U << axis, LEAST_COLUMNS);
    if (!schedule->sides[COLUMNS])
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

// Some loop has to go along a row in order, and only such loops that store nothing.
static bool try_own_rows(Schedule *schedule, const Nest *nest) {
    schedule->sides[ROWS] = 0;
    schedule->sides[COLUMNS] = last_long_axis(nest->over, 1U << schedule->fastest, LEAST_COLUMNS);
    if (!schedule->sides[COLUMNS])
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

// Whether its buffer's rows run along the panel's columns, at a place that the indices alone give.
static bool is_crossed(const Panel *panel, const Inst *load) {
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

// ---- Carrying it out.

// No item is shorter than a vector, unless its axis is: the last takes such a rest too.
static Inst *count_items_along(Body *body, const Schedule *schedule, Inst *extent, int axis) {
    int rest = schedule->axes[axis].batch > 1 ? schedule->lanes - 1 : 0;
    Inst *least = ir_with(body, OP_MIN, extent, 1);
    return ir_ceil_divide(body,
                          ir_binary(body, OP_MAX, ir_with(body, OP_SUBTRACT, extent, rest), least),
                          ir_i64(body, schedule->axes[axis].batch));
}

Inst *count_panel_items(Body *body, const Schedule *schedule, Inst *const *extents) {
    Inst *total = ir_i64(body, 1);
    for (int axis = 0; axis < body->kernel->over.count; axis++)
        total = ir_binary(body, OP_MULTIPLY, total,
                          count_items_along(body, schedule, extents[axis], axis));
    return total;
}

// Places the panel that starts at this item, and gives how many of the `left` it takes.
static Inst *place_panel(Panel *panel, const Inst *over, Inst *item, Inst *left) {
    Body *body = panel->body;
    const Schedule *schedule = panel->schedule;
    int joined = panel->sides[panel->sides[ROWS].axis < 0 ? COLUMNS : ROWS].axis;
    Inst *taken = NULL;
    panel->sides[ROWS].count = ir_i64(body, 1);
    for (int turn = over->count; turn >= 0; turn--) {
        int axis = turn == over->count ? joined : turn;
        if (turn == joined)
            continue;
        Inst *extent = over->operands[axis];
        Inst *items = count_items_along(body, schedule, extent, axis);
        Inst *digit = take_digit(body, &item, items, false);
        Inst *end = ir_with(body, OP_ADD, digit, 1);
        if (axis == joined) {
            taken = ir_binary(body, OP_MIN, ir_with(body, OP_MIN, left, panel->joins),
                              ir_binary(body, OP_SUBTRACT, items, digit));
            end = ir_binary(body, OP_ADD, digit, taken);
        }
        Inst *first = ir_with(body, OP_MULTIPLY, digit, schedule->axes[axis].batch);
        ir_assume(body, ir_binary(body, OP_BELOW, first, extent));
        panel->indices[axis] = first;
        for (Stretch *side = panel->sides; side <= &panel->sides[COLUMNS]; side++) {
            if (side->axis != axis)
                continue;
            end = ir_select(body, ir_binary(body, OP_LESS, end, items),
                            ir_with(body, OP_MULTIPLY, end, schedule->axes[axis].batch), extent);
            side->count = ir_binary(body, OP_SUBTRACT, end, first);
            ir_assume(body, ir_binary(body, OP_LESS, ir_i64(body, 0), side->count));
            ir_assume(body, ir_with(body, OP_LESS_EQUAL, side->count, side->most));
        }
    }
    return taken;
}

static bool note_width(Inst *inst, void *widest) {
    if (inst->op == OP_SET && scalar_info[inst->type].size > *(int *)widest)
        *(int *)widest = scalar_info[inst->type].size;
    return false;
}

static bool note_widths(Inst *inst, void *widest) {
    return inst->op == OP_FOR && region_any(&inst->body, note_width, widest);
}

static void set_side(Panel *panel, int side, int batch, int items) {
    panel->schedule->axes[panel->sides[side].axis].batch = batch;
    panel->sides[side].most = batch * items + panel->lanes;
}

// A member of a patch has two vectors of the widest thing that a loop carries, or more small ones.
static void shape_panel(Panel *panel, const Inst *over) {
    Schedule *schedule = panel->schedule;
    int widest = 4;
    region_any(&over->body, note_widths, &widest);
    panel->lanes = schedule->kind == SCHEDULE_PANELS ? PATCH_BYTES / widest : MAX_SQUARE_SIDE;
    schedule->lanes = panel->lanes;
    for (int axis = 0; axis < MAX_RANK; axis++)
        schedule->axes[axis].batch = 1;
    panel->joins = panel->sides[ROWS].most = 1;
    if (schedule->kind == SCHEDULE_CROSSED_PANELS) {
        set_side(panel, ROWS, CROSSED_ROWS, 1);
        set_side(panel, COLUMNS, CROSSED_COLUMNS, 1);
    } else if (schedule->kind == SCHEDULE_PANELS_OF_ROWS) {
        set_side(panel, COLUMNS, TURNED_COLUMNS, 1);
    } else if (panel->sides[ROWS].axis >= 0) {
        panel->joins = JOINED_DOWN;
        set_side(panel, ROWS, ITEM_ROWS, JOINED_DOWN);
        set_side(panel, COLUMNS, ITEM_COLUMNS, 1);
    } else {
        panel->joins = JOINED_ALONG;
        set_side(panel, COLUMNS, ITEM_COLUMNS, JOINED_ALONG);
    }
}

typedef struct Crossing {
    Panel *panel;
    InstList loads;
} Crossing;

static bool list_crossed(Inst *inst, void *context) {
    Crossing *crossing = context;
    if (is_crossed(crossing->panel, inst))
        list_push(crossing->panel->body->arena, &crossing->loads, inst);
    return false;
}

static bool is_sure(const Region *region, const Inst *load) {
    LIST_EACH (inst, region)
        if (*inst == load || inst_is(*inst, HOLDS_CHECKS | HAS_BODY))
            return *inst == load;
    return false;
}

int least_panel(const Schedule *schedule) {
    if (schedule->kind != SCHEDULE_PANELS)
        return MAX_SQUARE_SIDE;
    return schedule->sides[ROWS] ? LEAST_PRODUCT : LEAST_COLUMNS;
}

static void run_panel(Panel *panel, const Region *code, const InstList *crossed) {
    Body *body = panel->body;
    Inst *rows = panel->sides[ROWS].count;
    Inst *columns = panel->sides[COLUMNS].count;
    Inst *size = ir_binary(body, crossed->count ? OP_MIN : OP_MULTIPLY, rows, columns);
    Open small = ir_if(body, ir_with(body, OP_LESS, size, least_panel(panel->schedule)));
    sweep_whole(panel, code);
    ir_else(body, small);
    LIST_EACH (load, crossed)
        turn_into_panel(panel, *load, is_sure(code, *load));
    sweep_pieces(panel, NULL, code);
    ir_close(body, small);
}

static bool touches_array(Inst *inst, void *context) {
    (void)context;
    return inst_memory(inst) && inst->memory->space == SPACE_LOCAL;
}

bool carry_out_panels(Body *body, Schedule *schedule) {
    Panel panel = new_panel(body, schedule);
    Inst *over = find_over(body);
    Crossing crossing = {&panel};
    if (schedule->kind == SCHEDULE_CROSSED_PANELS && region_has_any(&over->body, REPEATS))
        return false;
    if (schedule->kind == SCHEDULE_CROSSED_PANELS)
        region_any(&over->body, list_crossed, &crossing);
    if (region_any(&over->body, touches_array, NULL) || crossing.loads.count > MAX_CROSSED ||
        (!crossing.loads.count && !has_pieces(&panel, &over->body)))
        return false;
    panel.varying_across = find_varying(body, &over->body, schedule->sides[COLUMNS]);
    panel.carried = find_carried(body->arena, &over->body);
    shape_panel(&panel, over);
    take_over(body);
    Inst *end = bounded_coordinate(body, COORDINATE_ITEM, 1, 0, EXTENT_LIMIT);
    Register *done = ir_register(body, SCALAR_I64);
    ir_set(body, done, bounded_coordinate(body, COORDINATE_ITEM, 0, 0, EXTENT_LIMIT));
    Open panels = ir_loop(body);
    panels.inst->loop->unroll = 1;
    Inst *next = ir_get(body, done);
    ir_break_if(body, ir_binary(body, OP_LESS_EQUAL, end, next), panels.inst);
    ir_assume(body, ir_with(body, OP_BELOW, next, EXTENT_LIMIT));
    Inst *taken = place_panel(&panel, over, next, ir_binary(body, OP_SUBTRACT, end, next));
    run_panel(&panel, &over->body, &crossing.loads);
    ir_set(body, done, ir_binary(body, OP_ADD, next, taken));
    ir_close(body, panels);
    return true;
}
