// Runs a loop for a panel, a slice of its passes and a patch of indices at a time. What depends on
// only the row, or only the column, is first worked out for the slice and packed. A few rows' packs
// then stay in the nearest cache while those of all the columns stream by from the next.
#include "schedule/panel.h"

#include "analysis/dependence.h"
#include "schedule/indices.h"
#include "transform/guards.h"

enum {
    PACK_BYTES = 256 << 10, // of the columns
    MAX_DEPTH = 256,
    LEAST_DEPTH = 4,
    // Without packs, so many rows of a buffer are read side by side, which prefetchers can follow.
    STREAMS = 8,
    CACHE_LINE = 64,
    MAX_PATCH_CODE = 600,
    MEMBERS_IN_A_ROW = 4,
    UNROLLED_CODE = 100,
};

// What a value differs with, beside the two sides.
enum { ON_BOTH = 1 << ROWS | 1 << COLUMNS, ON_LOAD = 4, ON_PASS = 8, IS_KNOWN = 16 };

typedef struct Patcher {
    Panel *panel;
    Inst *loop;
    LoopView view;
    VectorPatch *patch;
    int depth;
    LIST(Pack *) packs;
    LIST(Register *) state; // the carried registers that the loop mentions
    Set seen;
    Set sure; // loads that every pass makes
    Map bearings;
    Inst *first, *length; // of the slice: its first index, and its passes
} Patcher;

// ---- Finding what to pack.

static unsigned bearing_of(Patcher *patcher, const Inst *value) {
    const Stretch *sides = patcher->panel->sides;
    if (value->op == OP_COORDINATE)
        return (unsigned)(value->axis == sides[ROWS].axis) << ROWS |
               (unsigned)(value->axis == sides[COLUMNS].axis) << COLUMNS;
    bool is_inside = set_has(&patcher->view.contents, value);
    if (value->op == OP_FOR)
        return value == patcher->loop ? ON_PASS : is_inside ? ON_BOTH : 0;
    unsigned bearing = (unsigned)map_number(&patcher->bearings, value);
    if (bearing)
        return bearing & ~IS_KNOWN;
    if (value->op == OP_LOAD && !value->memory->written &&
        (!is_inside || set_has(&patcher->sure, value)))
        bearing = is_inside ? ON_LOAD : 0;
    else if (!inst_is_pure(value))
        bearing = is_inside || set_has(&patcher->panel->varying, value) ? ON_BOTH : 0;
    for (int i = 0; i < value->count; i++)
        bearing |= bearing_of(patcher, value->operands[i]);
    map_put_number(&patcher->bearings, value, bearing | IS_KNOWN);
    return bearing;
}

static void consider_packing(Patcher *patcher, Inst *value, unsigned bearing) {
    Arena *arena = patcher->panel->body->arena;
    unsigned sides = bearing & ON_BOTH;
    if (!sides || sides == ON_BOTH || ~bearing & (ON_LOAD | ON_PASS) ||
        map_get(&patcher->patch->packs, value))
        return;
    Pack *pack = NEW(arena, Pack, value, sides == 1 << ROWS ? ROWS : COLUMNS);
    map_put(&patcher->patch->packs, value, pack);
    list_push(arena, &patcher->packs, pack);
}

// As much as can be is worked out before packing, such as a conversion or a scale.
static bool find_packs(Inst *inst, void *context) {
    Patcher *patcher = context;
    if (inst->op == OP_ASSUME || (bearing_of(patcher, inst) & ON_BOTH) != ON_BOTH)
        return false;
    unsigned address = ON_LOAD;
    for (int i = 0; i < inst->count; i++) {
        consider_packing(patcher, inst->operands[i], bearing_of(patcher, inst->operands[i]));
        address |= bearing_of(patcher, inst->operands[i]);
    }
    if (inst->op == OP_LOAD && inst->memory->space == SPACE_GLOBAL && !inst->memory->written)
        consider_packing(patcher, inst, address);
    return false;
}

static bool list_state(Inst *inst, void *context) {
    Patcher *patcher = context;
    if (op_info[inst->op].detail == DETAIL_REGISTER &&
        set_has(&patcher->panel->carried, inst->reg) && set_add(&patcher->seen, inst->reg))
        list_push(patcher->panel->body->arena, &patcher->state, inst->reg);
    return false;
}

static int count_members(const Patcher *patcher) {
    const Panel *panel = patcher->panel;
    int changed = 0;
    LIST_EACH (reg, &patcher->state)
        changed += set_has(&patcher->view.contents, *reg);
    int members = panel->sides[ROWS].axis < 0 ? MEMBERS_IN_A_ROW : panel->target->patch_rows;
    members = changed > members ? 1 : changed ? members / changed : members;
    while (members > 1 && members * region_cost(&patcher->loop->body) > MAX_PATCH_CODE)
        members--;
    return members;
}

static int choose_depth(const Patcher *patcher, LoopView *view) {
    const Panel *panel = patcher->panel;
    int bytes = 0;
    LIST_EACH (pack, &patcher->packs)
        bytes += (*pack)->side == COLUMNS ? scalar_info[(*pack)->value->type].size : 0;
    if (bytes) {
        int depth = PACK_BYTES / ((panel->sides[COLUMNS].most - panel->lanes) * bytes);
        return depth > MAX_DEPTH ? MAX_DEPTH : depth < LEAST_DEPTH ? LEAST_DEPTH : depth;
    }
    LIST_EACH (access, &view->accesses)
        if (panel->sides[ROWS].axis < 0 && loop_stride(view, *access) > CACHE_LINE &&
            axis_stride(view, *access, panel->sides[COLUMNS].axis))
            return STREAMS;
    return MAX_DEPTH;
}

// ---- Packing.

// A line's room after each patch's part keeps those from all falling in one set of the cache.
static Inst *offset_in_pack(const Spot *spot, const Pack *pack) {
    Body *body = spot->panel->body;
    const VectorPatch *patch = spot->patch;
    int lanes = spot->panel->lanes;
    Inst *place;
    if (pack->side == ROWS) {
        place = ir_with(body, OP_ADD, patch->pass, (Wide)spot->member * (pack->depth + lanes));
    } else {
        place = ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, patch->base, pack->depth + 1),
                          ir_with(body, OP_MULTIPLY, patch->pass, lanes));
        place = ir_binary(body, OP_ADD, place, spot->lane);
    }
    return ir_with(body, OP_MULTIPLY, place, scalar_info[pack->value->type].size);
}

Inst *load_packed(const Spot *spot, const Pack *pack) {
    Inst *offset = offset_in_pack(spot, pack);
    return ir_load(spot->panel->body, pack->memory, &offset, pack->value->type, 1);
}

static void make_packs(Patcher *patcher) {
    const Panel *panel = patcher->panel;
    LIST_EACH (item, &patcher->packs) {
        Pack *pack = *item;
        pack->depth = patcher->depth;
        int count = pack->side == ROWS ? patcher->patch->members * (pack->depth + panel->lanes)
                                       : panel->sides[COLUMNS].most * (pack->depth + 1);
        pack->memory = new_lane_memory(panel->body, pack->value->type, count);
    }
}

static void fill_pack(Patcher *patcher, const Pack *pack, int member, Inst *lane) {
    Body *body = patcher->panel->body;
    Spot place = spot_in_patch(patcher->panel, patcher->patch, member, lane);
    Spot spot = new_spot(patcher->panel, place.row, place.column);
    Inst *value = pack->value;
    if (value->op == OP_LOAD && !set_has(&patcher->sure, value)) {
        Inst *address[MAX_RANK + 1];
        for (int i = 0; i < value->count; i++)
            address[i] = value_at(&spot, value->operands[i]);
        value = load_if_present(body, value->memory, address, value->type);
    } else {
        value = value_at(&spot, value);
    }
    Inst *offset = offset_in_pack(&place, pack);
    ir_store(body, pack->memory, &offset, &value, 1);
}

static Open open_count(Body *body, Inst *end, int step) {
    Open loop = ir_for(body, ir_i64(body, 0), end, ir_i64(body, step));
    loop.inst->loop->unroll = 1;
    loop.inst->loop->rises = true;
    return loop;
}

static Open open_passes(Patcher *patcher) {
    Body *body = patcher->panel->body;
    Open passes = open_count(body, patcher->length, 1);
    patcher->patch->pass = passes.inst;
    map_put(&patcher->panel->loops, patcher->loop,
            index_of_pass(body, patcher->loop, patcher->first, passes.inst));
    return passes;
}

// A member that the panel's edge would cut moves back, and repeats some columns.
static Open open_columns(Patcher *patcher) {
    const Panel *panel = patcher->panel;
    Body *body = panel->body;
    VectorPatch *patch = patcher->patch;
    int abreast = panel->sides[ROWS].axis < 0 ? patch->members : 1;
    Open columns = open_count(body, panel->sides[COLUMNS].count, abreast * panel->lanes);
    Inst *last = ir_with(body, OP_SUBTRACT, panel->sides[COLUMNS].count, panel->lanes);
    patch->base = columns.inst;
    for (int member = 0; member < patch->members; member++)
        patch->columns[member] =
            ir_binary(body, OP_MIN, last,
                      ir_with(body, OP_ADD, patch->base, (Wide)(member % abreast) * panel->lanes));
    return columns;
}

// Whether what it loads lies side by side for neighbouring columns.
static bool lies_across(Patcher *patcher, LoopView *view, const Inst *value) {
    if (!(bearing_of(patcher, value) & (ON_LOAD | 1 << ROWS)))
        return true;
    for (int i = 0; i < value->count; i++)
        if (!lies_across(patcher, view, value->operands[i]))
            return false;
    return value->op != OP_LOAD || suits_vectors(patcher->panel, view, value);
}

// Either way, buffers are read along their rows.
static void pack_columns(Patcher *patcher, bool across) {
    Body *body = patcher->panel->body;
    Region *here = body->region;
    Inst *lane = NULL;
    LIST_EACH (pack, &patcher->packs) {
        if ((*pack)->side != COLUMNS ||
            lies_across(patcher, &patcher->view, (*pack)->value) != across)
            continue;
        if (!lane && across) {
            open_passes(patcher);
            open_columns(patcher);
            lane = open_lanes(body, patcher->panel->lanes).inst;
        } else if (!lane) {
            open_columns(patcher);
            lane = open_count(body, ir_i64(body, patcher->panel->lanes), 1).inst;
            open_passes(patcher).inst->loop->cold = true;
        }
        fill_pack(patcher, *pack, 0, lane);
    }
    body->region = here;
}

static void pack_rows(Patcher *patcher) {
    Body *body = patcher->panel->body;
    Open passes = open_passes(patcher);
    passes.inst->loop->independent = true;
    for (int member = 0; member < patcher->patch->members; member++) {
        patcher->patch->columns[member] = ir_i64(body, 0);
        LIST_EACH (pack, &patcher->packs)
            if ((*pack)->side == ROWS)
                fill_pack(patcher, *pack, member, ir_i64(body, 0));
    }
    ir_close(body, passes);
}

// ---- The patches.

typedef enum Move { INTO_PATCH, BACK, BACK_IF_NEW } Move;

static void move_register(const Spot *spot, const Register *reg, Move move) {
    Body *body = spot->panel->body;
    Spot in_panel = new_spot(spot->panel, spot->row, spot->column);
    Inst *from;
    Inst *to;
    Memory *source = home_of(move == INTO_PATCH ? &in_panel : spot, reg, &from);
    Memory *destination = home_of(move == INTO_PATCH ? spot : &in_panel, reg, &to);
    Inst *value = ir_load(body, source, &from, reg->type, 1);
    if (move == BACK_IF_NEW)
        value = ir_select(body, ir_binary(body, OP_LESS, spot->column, spot->patch->base),
                          ir_load(body, destination, &to, reg->type, 1), value);
    ir_store(body, destination, &to, &value, 1);
}

static void move_state(Patcher *patcher, Move move) {
    Open lanes = open_lanes(patcher->panel->body, patcher->panel->lanes);
    for (int member = 0; member < patcher->patch->members; member++) {
        Spot spot = spot_in_patch(patcher->panel, patcher->patch, member, lanes.inst);
        LIST_EACH (reg, &patcher->state)
            if (move == INTO_PATCH || set_has(&patcher->view.contents, *reg))
                move_register(&spot, *reg, move);
    }
    ir_close(patcher->panel->body, lanes);
}

// A member past the panel's last row repeats that.
static void run_slice(Patcher *patcher) {
    Panel *panel = patcher->panel;
    Body *body = panel->body;
    VectorPatch *patch = patcher->patch;
    for (int member = 0; member < patch->members; member++)
        patch->rows[member] = ir_i64(body, 0);
    pack_columns(patcher, true);
    pack_columns(patcher, false);
    if (panel->sides[ROWS].axis >= 0) {
        Inst *row = open_count(body, panel->sides[ROWS].count, patch->members).inst;
        Inst *last = ir_with(body, OP_SUBTRACT, panel->sides[ROWS].count, 1);
        for (int member = 0; member < patch->members; member++)
            patch->rows[member] = ir_binary(body, OP_MIN, ir_with(body, OP_ADD, row, member), last);
        pack_rows(patcher);
    }
    open_columns(patcher);
    move_state(patcher, INTO_PATCH);
    Open passes = open_passes(patcher);
    sweep_pieces(panel, patch, &patcher->loop->body);
    ir_close(body, passes);
    // Columns that the patch before has had would get this slice twice.
    Open repeats = ir_if(body, ir_binary(body, OP_LESS, patch->columns[0], patch->base));
    move_state(patcher, BACK_IF_NEW);
    ir_else(body, repeats);
    move_state(patcher, BACK);
}

void run_patches(Panel *panel, LoopView *view, Inst *loop) {
    Body *body = panel->body;
    Arena *arena = body->arena;
    Region *here = body->region;
    Patcher patcher = {panel,
                       loop,
                       view_loop(body, loop),
                       NEW(arena, VectorPatch, .homes = {arena}, .packs = {arena}),
                       .seen = {arena},
                       .sure = {arena},
                       .bearings = {arena}};
    LIST_EACH (inst, &loop->body)
        set_add(&patcher.sure, *inst);
    region_any(&loop->body, list_state, &patcher);
    if (panel->sides[ROWS].axis >= 0)
        region_any(&loop->body, find_packs, &patcher);
    patcher.patch->members = count_members(&patcher);
    patcher.depth = choose_depth(&patcher, view);
    make_packs(&patcher);
    if (patcher.patch->members > panel->schedule->members)
        panel->schedule->members = patcher.patch->members;
    Spot corner = new_spot(panel, ir_i64(body, 0), ir_i64(body, 0));
    Inst *start = value_at(&corner, loop->operands[0]);
    Inst *passes = count_loop_passes(body, loop, start, value_at(&corner, loop->operands[1]));
    Inst *done = open_count(body, passes, patcher.depth).inst;
    patcher.first = index_of_pass(body, loop, start, done);
    patcher.length =
        ir_with(body, OP_MIN, ir_binary(body, OP_SUBTRACT, passes, done), patcher.depth);
    run_slice(&patcher);
    body->region = here;
}
