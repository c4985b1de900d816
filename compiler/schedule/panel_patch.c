// Runs a loop for a panel, a slice of its passes and a patch of indices at a time. What depends on
// only the row, or only the column, is first worked out for the slice and packed. A few rows' packs
// then stay in the nearest cache while those of all the columns stream by from the next.
#include "schedule/panel.h"

#include "analysis/dependence.h"
#include "schedule/indices.h"
#include "schedule/team.h"

enum {
    PACK_BYTES = 256 << 10, // of the columns
    MAX_DEPTH = 256,
    // Without packs, so many rows of a buffer are read side by side, which prefetchers can follow.
    STREAMS = 8,
    CACHE_LINE = 64,
    MAX_PATCH_CODE = 600,
    MEMBERS_IN_A_ROW = 4,
    MEMBERS_IN_STREAMS = 2, // memory keeps up best with rows that advance in small steps
    // Twelve vectors of sums and three of operands fill the 16 registers of x86-64-v3, and twice as
    // many of half the width fit the 32 of AArch64.
    PATCH_ROWS = 6,
    TURNED_DEPTH = 64,
    PREFETCH_BYTES = 768,
};

// What a value differs with, beside the two sides.
enum { ON_BOTH = 1 << ROWS | 1 << COLUMNS, ON_LOAD = 4, ON_PASS = 8 };
enum { IS_APART = 16, IS_KNOWN = 32 }; // neighbouring columns load it from places far apart

typedef struct Patcher {
    Panel *panel;
    Inst *loop;
    LoopView view;
    VectorPatch *patch;
    int depth;
    bool streams; // each pass is in another row of a buffer
    LIST(Pack *) packs;
    LIST(Register *) state; // the carried registers that the loop mentions
    Set seen;
    Set sure; // loads that every pass makes
    Map bearings;
    bool is_copy;         // of a loop of the body, so the panel does not know its instructions
    Set for_columns;      // the loads that a patch makes for each of its columns
    Inst *first, *length; // of the slice: its first index, and its passes
} Patcher;

// ---- Finding what to pack.

static unsigned bearing_of_load(Patcher *patcher, const Inst *load) {
    return ON_LOAD | (suits_vectors(patcher->panel, &patcher->view, load) ? 0 : IS_APART);
}

static unsigned bearing_of(Patcher *patcher, const Inst *value) {
    const PanelSide *sides = patcher->panel->sides;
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
        bearing = is_inside ? bearing_of_load(patcher, value) : 0;
    else if (!inst_is_pure(value))
        bearing = is_inside || set_has(&patcher->panel->varying, value) ? ON_BOTH : 0;
    for (int i = 0; i < value->count; i++)
        bearing |= bearing_of(patcher, value->operands[i]);
    map_put_number(&patcher->bearings, value, bearing | IS_KNOWN);
    return bearing;
}

// In a panel of one row nothing is read twice, so a pack serves only to bring neighbours together.
static void consider_packing(Patcher *patcher, Inst *value, unsigned bearing) {
    Arena *arena = patcher->panel->body->arena;
    unsigned sides = bearing & ON_BOTH;
    if (!sides || sides == ON_BOTH || ~bearing & (ON_LOAD | ON_PASS) ||
        map_get(&patcher->patch->packs, value))
        return;
    Pack *pack =
        NEW(arena, Pack, value, sides == 1 << ROWS ? ROWS : COLUMNS, !(bearing & IS_APART));
    if (pack->lies_across && patcher->panel->sides[ROWS].axis < 0)
        return;
    map_put(&patcher->patch->packs, value, pack);
    list_push(arena, &patcher->packs, pack);
}

// As much as can be is worked out before packing, such as a conversion or a scale.
static bool find_packs(Inst *inst, void *context) {
    Patcher *patcher = context;
    if (inst->op == OP_ASSUME || (bearing_of(patcher, inst) & ON_BOTH) != ON_BOTH)
        return false;
    unsigned address = 0;
    for (int i = 0; i < inst->count; i++) {
        consider_packing(patcher, inst->operands[i], bearing_of(patcher, inst->operands[i]));
        address |= bearing_of(patcher, inst->operands[i]);
    }
    if (inst->op == OP_LOAD && inst->memory->space == SPACE_GLOBAL && !inst->memory->written)
        consider_packing(patcher, inst, address | bearing_of_load(patcher, inst));
    return false;
}

// One that not every pass makes has both bearings, and rightly: a column may be what guards it.
static bool list_column_load(Inst *inst, void *context) {
    Patcher *patcher = context;
    if (inst->op != OP_LOAD || map_get(&patcher->patch->packs, inst))
        return false;
    unsigned bearing = bearing_of(patcher, inst);
    bool feeds_pack = (bearing & ~IS_APART) == (1 << COLUMNS | ON_LOAD | ON_PASS) &&
                      (patcher->panel->sides[ROWS].axis >= 0 || bearing & IS_APART);
    if (!feeds_pack && (patcher->is_copy ? bearing & 1 << COLUMNS
                                         : set_has(&patcher->panel->varying_across, inst)))
        set_add(&patcher->for_columns, inst);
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
    int members = panel->sides[ROWS].axis < 0 ? MEMBERS_IN_A_ROW : PATCH_ROWS;
    if (panel->sides[ROWS].axis < 0 && members >= panel->sides[COLUMNS].most / panel->lanes)
        members = panel->sides[COLUMNS].most / panel->lanes - 1;
    if (patcher->streams)
        members = MEMBERS_IN_STREAMS;
    members = changed > members ? 1 : changed ? members / changed : members;
    while (members > 1 && members * region_cost(&patcher->loop->body) > MAX_PATCH_CODE)
        members--;
    return members;
}

static int choose_depth(const Patcher *patcher) {
    const Panel *panel = patcher->panel;
    int bytes = 0;
    LIST_EACH (pack, &patcher->packs)
        bytes += (*pack)->side == COLUMNS ? scalar_info[(*pack)->value->type].size : 0;
    if (bytes) {
        int depth = PACK_BYTES / ((panel->sides[COLUMNS].most - panel->lanes) * bytes);
        int most = panel->sides[ROWS].axis < 0 ? TURNED_DEPTH : MAX_DEPTH;
        return depth > most              ? most
               : depth < MAX_SQUARE_SIDE ? MAX_SQUARE_SIDE
                                         : depth & -MAX_SQUARE_SIDE;
    }
    return patcher->streams ? STREAMS : MAX_DEPTH;
}

static bool goes_down_columns(const Patcher *patcher, LoopView *view) {
    const PanelSide *sides = patcher->panel->sides;
    LIST_EACH (access, &view->accesses)
        if (loop_stride(view, *access) > CACHE_LINE &&
            axis_stride(view, *access, sides[COLUMNS].axis))
            return sides[ROWS].axis < 0 && !patcher->packs.count;
    return false;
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
        place = ir_binary(body, OP_ADD,
                          ir_with(body, OP_MULTIPLY, patch->bases[spot->member], pack->depth + 1),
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

static Inst *work_out(Patcher *patcher, const Pack *pack, Inst *row, Inst *column) {
    Spot spot = new_spot(patcher->panel, row, column);
    return pack->value->op == OP_LOAD && !set_has(&patcher->sure, pack->value)
               ? load_early(&spot, pack->value)
               : value_at(&spot, pack->value);
}

static void put_in_pack(Patcher *patcher, const Pack *pack, int member, Inst *lane, Inst *value) {
    Inst *offset = offset_in_pack(
        &(Spot){patcher->panel, .patch = patcher->patch, .member = member, .lane = lane}, pack);
    ir_store(patcher->panel->body, pack->memory, &offset, &value, 1);
}

static Open open_count(Body *body, Inst *end, int step) {
    return open_steps_of(body, ir_i64(body, 0), end, step);
}

static void set_pass(Patcher *patcher, Inst *pass) {
    patcher->patch->pass = pass;
    map_put(&patcher->panel->loops, patcher->loop,
            index_of_pass(patcher->panel->body, patcher->loop, patcher->first, pass));
}

static Open open_passes(Patcher *patcher) {
    Open passes = open_count(patcher->panel->body, patcher->length, 1);
    set_pass(patcher, passes.inst);
    return passes;
}

// A member that the panel's edge would cut moves back, and repeats some columns. Its patch goes
// first, while those columns still hold what they had before the slice.
static Inst *open_columns(Patcher *patcher, int abreast) {
    const Panel *panel = patcher->panel;
    Body *body = panel->body;
    VectorPatch *patch = patcher->patch;
    Inst *count = panel->sides[COLUMNS].count;
    int width = abreast * panel->lanes;
    Inst *step = open_count(body, count, width).inst;
    Inst *final = ir_with(body, OP_SUBTRACT, count, 1);
    Inst *base =
        ir_select(body, ir_with(body, OP_EQUAL, step, 0),
                  ir_binary(body, OP_SUBTRACT, final, ir_with(body, OP_REMAINDER, final, width)),
                  ir_with(body, OP_SUBTRACT, step, width));
    Inst *last_base = ir_with(body, OP_AND, final, -panel->lanes);
    Inst *last = ir_with(body, OP_MAX, ir_with(body, OP_SUBTRACT, count, panel->lanes), 0);
    for (int member = 0; member < patch->members; member++) {
        Inst *own = ir_with(body, OP_ADD, base, (Wide)(member % abreast) * panel->lanes);
        patch->bases[member] = member % abreast ? ir_binary(body, OP_MIN, own, last_base) : base;
        patch->columns[member] = ir_binary(body, OP_MIN, own, last);
    }
    return patch->columns[0];
}

// The processor's own prefetching loses track of many rows that are read in bursts, and is slow to
// start on each. Where neighbours are apart this asks for what is further along their rows. The
// pass may be past the loop's end, so no address may need a load.
static void prefetch_ahead(Patcher *patcher, Inst *column, unsigned is_apart) {
    Body *body = patcher->panel->body;
    Spot spot = new_spot(patcher->panel, ir_i64(body, 0), column);
    LIST_EACH (item, &patcher->view.accesses) {
        const Inst *load = *item;
        if (bearing_of(patcher, load) != (1 << COLUMNS | ON_LOAD | ON_PASS | is_apart) ||
            address_sources(&patcher->view, load) & BY_PASS ||
            (is_apart && !is_stream(&patcher->view, load)))
            continue;
        Inst *address[MAX_RANK + 1] = {0};
        for (int i = 0; i < load->count; i++)
            address[i] = value_at(&spot, load->operands[i]);
        Inst **offset = &address[load->memory->rank];
        *offset = ir_with(body, OP_ADD, *offset, is_apart ? PREFETCH_BYTES : 0);
        ir_emit(body, OP_PREFETCH, load->type, load->count, address)->memory = load->memory;
    }
}

static void pack_across(Patcher *patcher) {
    Body *body = patcher->panel->body;
    Region *here = body->region;
    Inst *pass = open_passes(patcher).inst;
    Inst *first = open_columns(patcher, 1);
    set_pass(patcher, ir_with(body, OP_ADD, pass, STREAMS));
    if (patcher->panel->sides[ROWS].axis >= 0)
        prefetch_ahead(patcher, first, 0);
    set_pass(patcher, pass);
    Inst *lane = open_lanes(body, patcher->panel->lanes).inst;
    Inst *column = ir_binary(body, OP_ADD, first, lane);
    LIST_EACH (pack, &patcher->packs)
        if ((*pack)->side == COLUMNS && (*pack)->lies_across)
            put_in_pack(patcher, *pack, 0, lane, work_out(patcher, *pack, ir_i64(body, 0), column));
    body->region = here;
}

static void pack_turned(Patcher *patcher, const Pack *pack, bool prefetches) {
    Body *body = patcher->panel->body;
    Region *here = body->region;
    Scalar type = pack->value->type;
    Inst *first = open_columns(patcher, 1);
    Inst *lane = open_count(body, ir_i64(body, patcher->panel->lanes), square_side(type)).inst;
    first = ir_binary(body, OP_ADD, first, lane);
    Inst *pass = open_squares(body, patcher->length, type);
    set_pass(patcher, pass);
    // Two squares make a line of the cache, so each asks for half of the rows.
    int half = square_side(type) / 2;
    Inst *asked = ir_binary(body, OP_ADD, first,
                            ir_with(body, OP_AND, ir_with(body, OP_SHIFT_RIGHT, pass, 1), half));
    for (int i = 0; prefetches && i < half; i++)
        prefetch_ahead(patcher, ir_with(body, OP_ADD, asked, i), IS_APART);
    Square square = open_square(body, type);
    set_pass(patcher, ir_binary(body, OP_ADD, pass, square.lanes.inst));
    for (int i = 0; i < square.side; i++)
        put_in_square(&square, i,
                      work_out(patcher, pack, ir_i64(body, 0), ir_with(body, OP_ADD, first, i)));
    turn_square(&square);
    lane = ir_binary(body, OP_ADD, lane, square.lanes.inst);
    for (int i = 0; i < square.side; i++) {
        set_pass(patcher, ir_with(body, OP_ADD, pass, i));
        put_in_pack(patcher, pack, 0, lane, take_from_square(&square, i));
    }
    body->region = here;
}

// Lanes past the panel's last column repeat that.
static void pack_singly(Patcher *patcher) {
    const Panel *panel = patcher->panel;
    Body *body = panel->body;
    Inst *first = open_columns(patcher, 1);
    Inst *lane = open_count(body, ir_i64(body, panel->lanes), 1).inst;
    Inst *column = ir_binary(body, OP_MIN, ir_binary(body, OP_ADD, first, lane),
                             ir_with(body, OP_SUBTRACT, panel->sides[COLUMNS].count, 1));
    open_passes(patcher).inst->loop->cold = true;
    LIST_EACH (pack, &patcher->packs)
        if ((*pack)->side == COLUMNS)
            put_in_pack(patcher, *pack, 0, lane, work_out(patcher, *pack, ir_i64(body, 0), column));
}

static void pack_columns(Patcher *patcher) {
    const Panel *panel = patcher->panel;
    Body *body = panel->body;
    int least_passes = 0;
    LIST_EACH (pack, &patcher->packs)
        if ((*pack)->side == COLUMNS && !(*pack)->lies_across)
            least_passes = MAX_SQUARE_SIDE;
    Inst *is_narrow = ir_with(body, OP_LESS, panel->sides[COLUMNS].count, panel->lanes);
    Open small = ir_if(body, ir_binary(body, OP_OR, is_narrow,
                                       ir_with(body, OP_LESS, patcher->length, least_passes)));
    pack_singly(patcher);
    ir_else(body, small);
    pack_across(patcher);
    int turned = 0;
    LIST_EACH (pack, &patcher->packs)
        if ((*pack)->side == COLUMNS && !(*pack)->lies_across)
            pack_turned(patcher, *pack, turned++ == 0);
    ir_close(body, small);
}

static void pack_rows(Patcher *patcher) {
    Body *body = patcher->panel->body;
    Open passes = open_passes(patcher);
    passes.inst->loop->independent = true;
    for (int member = 0; member < patcher->patch->members; member++)
        LIST_EACH (pack, &patcher->packs)
            if ((*pack)->side == ROWS)
                put_in_pack(
                    patcher, *pack, member, NULL,
                    work_out(patcher, *pack, patcher->patch->rows[member], ir_i64(body, 0)));
    ir_close(body, passes);
}

// ---- The patches.

typedef enum StateMove { INTO_PATCH, BACK, BACK_IF_NEW } StateMove;

static void copy_register(const Spot *from, const Spot *to, const Register *reg) {
    store_in_home(to, reg, load_from_home(from, reg, reg->type));
}

static void move_register(const Spot *spot, const Register *reg, StateMove move) {
    Body *body = spot->panel->body;
    Spot in_panel = new_spot(spot->panel, spot->row, spot->column);
    if (move == INTO_PATCH) {
        copy_register(&in_panel, spot, reg);
        return;
    }
    Inst *value = load_from_home(spot, reg, reg->type);
    if (move == BACK_IF_NEW) {
        Inst *old = load_from_home(&in_panel, reg, reg->type);
        value = ir_select(body, ir_binary(body, OP_LESS, spot->column, spot->patch->bases[0]), old,
                          value);
    }
    store_in_home(&in_panel, reg, value);
}

static void move_state(Patcher *patcher, StateMove move) {
    Open lanes = open_lanes(patcher->panel->body, patcher->panel->lanes);
    for (int member = 0; member < patcher->patch->members; member++) {
        Spot spot = spot_in_patch(patcher->panel, patcher->patch, member, lanes.inst);
        LIST_EACH (reg, &patcher->state)
            if (move == INTO_PATCH || set_has(&patcher->view.contents, *reg))
                move_register(&spot, *reg, move);
    }
    ir_close(patcher->panel->body, lanes);
}

static void run_across(Patcher *patcher) {
    Panel *panel = patcher->panel;
    Body *body = panel->body;
    VectorPatch *patch = patcher->patch;
    open_columns(patcher, panel->sides[ROWS].axis < 0 ? patch->members : 1);
    move_state(patcher, INTO_PATCH);
    Open passes = open_passes(patcher);
    if (patcher->streams) {
        set_pass(patcher, ir_with(body, OP_ADD, passes.inst, STREAMS));
        for (int member = 0; member < patch->members; member++)
            prefetch_ahead(patcher, patch->columns[member], 0);
        set_pass(patcher, passes.inst);
    }
    sweep_pieces(panel, patch, &patcher->loop->body);
    ir_close(body, passes);
    // Repeated columns would get this slice twice.
    Open repeats = ir_if(body, ir_binary(body, OP_LESS, patch->columns[0], patch->bases[0]));
    move_state(patcher, BACK_IF_NEW);
    ir_else(body, repeats);
    move_state(patcher, BACK);
}

// A patch overhangs a panel that is narrower. What its spare lanes work out is never used.
static void run_narrow(const Patcher *patcher) {
    Arena *arena = patcher->panel->body->arena;
    Patcher narrow = *patcher;
    narrow.patch = arena_copy(arena, patcher->patch, sizeof *patcher->patch);
    narrow.patch->homes = (Map){arena};
    narrow.patch->masked = patcher->for_columns;
    if (patcher->panel->sides[ROWS].axis < 0)
        narrow.patch->members = 1;
    run_across(&narrow);
}

// A member past the panel's last row repeats that.
static void run_slice(Patcher *patcher) {
    Panel *panel = patcher->panel;
    Body *body = panel->body;
    VectorPatch *patch = patcher->patch;
    for (int member = 0; member < patch->members; member++)
        patch->rows[member] = ir_i64(body, 0);
    pack_columns(patcher);
    if (panel->sides[ROWS].axis >= 0) {
        Inst *row = open_count(body, panel->sides[ROWS].count, patch->members).inst;
        Inst *last = ir_with(body, OP_SUBTRACT, panel->sides[ROWS].count, 1);
        for (int member = 0; member < patch->members; member++)
            patch->rows[member] = ir_binary(body, OP_MIN, ir_with(body, OP_ADD, row, member), last);
        pack_rows(patcher);
    }
    if (patcher->for_columns.count) {
        Open narrow =
            ir_if(body, ir_with(body, OP_LESS, panel->sides[COLUMNS].count, panel->lanes));
        run_narrow(patcher);
        ir_else(body, narrow);
    }
    run_across(patcher);
}

// So that what is the same for all columns is so in the lanes that overhang a narrow panel too.
static void fill_spare_lanes(const Patcher *patcher) {
    Panel *panel = patcher->panel;
    Body *body = panel->body;
    Inst *count = panel->sides[COLUMNS].count;
    Open narrow = ir_if(body, ir_with(body, OP_LESS, count, panel->lanes));
    Inst *row = open_count(body, panel->sides[ROWS].count, 1).inst;
    Inst *spare = open_steps_of(body, count, ir_i64(body, panel->lanes), 1).inst;
    spare->loop->cold = true;
    Spot spots[] = {new_spot(panel, row, ir_i64(body, 0)), new_spot(panel, row, spare)};
    LIST_EACH (reg, &patcher->state)
        copy_register(&spots[0], &spots[1], *reg);
    ir_close(body, narrow);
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
                       .bearings = {arena},
                       .is_copy = loop != view->loop,
                       .for_columns = {arena}};
    LIST_EACH (inst, &loop->body)
        set_add(&patcher.sure, *inst);
    region_any(&loop->body, list_state, &patcher);
    region_any(&loop->body, find_packs, &patcher);
    region_any(&loop->body, list_column_load, &patcher);
    patcher.streams = goes_down_columns(&patcher, view);
    patcher.depth = choose_depth(&patcher);
    patcher.patch->members = count_members(&patcher);
    make_packs(&patcher);
    if (patcher.patch->members > panel->schedule->members)
        panel->schedule->members = patcher.patch->members;
    fill_spare_lanes(&patcher);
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
