// Sizes the CPU's panels, and walks those of a worker's items.
#include "schedule/panel.h"

#include "analysis/uniformity.h"
#include "build/build.h"
#include "schedule/indices.h"

// Cores claim items. One that has neighbouring items joins them into a panel, down the rows if
// there are any, so that what it packs serves more indices.
enum {
    ITEM_ROWS = 96,
    ITEM_COLUMNS = 256,
    JOINED_DOWN = 4,
    JOINED_ALONG = 16,
    TURNED_COLUMNS = 16, // prefetching keeps up with no more rows
    CROSSED_ROWS = 256,
    CROSSED_COLUMNS = 128,
    MAX_CROSSED = 4,
    PATCH_BYTES = 64,
};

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
        for (PanelSide *side = panel->sides; side <= &panel->sides[COLUMNS]; side++) {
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
    ItemLoop items = open_items(body);
    Inst *taken =
        place_panel(&panel, over, items.next, ir_binary(body, OP_SUBTRACT, items.end, items.next));
    run_panel(&panel, &over->body, &crossing.loads);
    close_items(body, &items, taken);
    return true;
}
