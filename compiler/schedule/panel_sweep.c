// Cuts a body at the loops that a panel's indices run alike, and sweeps each piece over the panel
// or over a patch.
#include "schedule/panel.h"

#include "analysis/dependence.h"
#include "schedule/indices.h"
#include "transform/versions.h"

// ---- What lasts from piece to piece.

typedef struct CarrySearch {
    Set carried;
    Map set_in; // for a register that is sure to have been set: the number of that piece
    int piece;
} CarrySearch;

// Any loop is taken to end a piece.
static void search_carried(CarrySearch *search, const Region *region) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        if (inst->op == OP_GET && map_number(&search->set_in, inst->reg) != search->piece)
            set_add(&search->carried, inst->reg);
        if (inst->op == OP_SET)
            map_put_number(&search->set_in, inst->reg, search->piece);
        bool cuts = region_has(&(Region){item, 1, 1}, OP_FOR);
        search->piece += cuts;
        search_carried(search, &inst->body);
        search->piece += cuts;
        search_carried(search, &inst->otherwise);
        search->piece += cuts;
    }
    LIST_EACH (inst, region)
        if ((*inst)->op == OP_SET)
            map_put_number(&search->set_in, (*inst)->reg, 0);
}

Set find_carried(Arena *arena, const Region *region) {
    CarrySearch search = {{arena}, {arena}, 1};
    search_carried(&search, region);
    return search.carried;
}

// The spots that a piece was made for. A value gets a home only once a later piece asks for it.
typedef struct Provenance {
    Spot *spots;
    Memory *home;
} Provenance;

static int count_spots(const VectorPatch *patch) {
    return patch ? patch->members : 1;
}

static Memory *new_home(const Panel *panel, const VectorPatch *patch, Scalar type) {
    int count = patch ? patch->members * panel->lanes
                      : panel->sides[ROWS].most * panel->sides[COLUMNS].most;
    return new_lane_memory(panel->body, type, count);
}

static Inst *offset_in_home(const Spot *spot, bool of_patch, Scalar type) {
    const Panel *panel = spot->panel;
    Body *body = panel->body;
    Inst *place =
        of_patch ? ir_with(body, OP_ADD, spot->lane, (Wide)spot->member * panel->lanes)
                 : ir_binary(body, OP_ADD, spot->column,
                             ir_with(body, OP_MULTIPLY, spot->row, panel->sides[COLUMNS].most));
    return ir_with(body, OP_MULTIPLY, place, scalar_info[type].size);
}

static Memory *home_of(const Spot *spot, const void *kept, Scalar type, Inst **offset) {
    Map *homes = spot->patch ? (Map *)&spot->patch->homes : &spot->panel->homes;
    if (!map_get(homes, kept))
        map_put(homes, kept, new_home(spot->panel, spot->patch, type));
    *offset = offset_in_home(spot, spot->patch != NULL, type);
    return map_get(homes, kept);
}

Inst *load_from_home(const Spot *spot, const void *kept, Scalar type) {
    Inst *offset;
    Memory *home = home_of(spot, kept, type, &offset);
    return ir_load(spot->panel->body, home, &offset, type, 1);
}

void store_in_home(const Spot *spot, const void *kept, Inst *value) {
    Inst *offset;
    Memory *home = home_of(spot, kept, value->type, &offset);
    ir_store(spot->panel->body, home, &offset, &value, 1);
}

static Inst *load_from_origin(const Spot *spot, Provenance *origin, Inst *value) {
    Body *body = spot->panel->body;
    const VectorPatch *patch = origin->spots->patch;
    if (!origin->home) {
        origin->home = new_home(spot->panel, patch, value->type);
        for (Spot *maker = origin->spots; maker < origin->spots + count_spots(patch); maker++) {
            Inst *made = value_at(maker, value);
            body->region = maker->top;
            Inst *offset = offset_in_home(maker, patch != NULL, value->type);
            ir_store(body, origin->home, &offset, &made, 1);
        }
        body->region = spot->top;
    }
    // A patch's lanes may overhang the panel, but its first column is always there.
    Spot reader = *spot;
    if (!set_has(&spot->panel->varying_across, value))
        reader.column = reader.lane = ir_i64(body, 0);
    Inst *offset = offset_in_home(&reader, patch != NULL, value->type);
    return ir_load(body, origin->home, &offset, value->type, 1);
}

// ---- Copying code for one index.

Spot new_spot(Panel *panel, Inst *row, Inst *column) {
    return (Spot){panel, row, column, .top = panel->body->region, .copies = {panel->body->arena}};
}

Spot spot_in_patch(Panel *panel, const VectorPatch *patch, int member, Inst *lane) {
    Spot spot = new_spot(panel, patch->rows[member],
                         ir_binary(panel->body, OP_ADD, patch->columns[member], lane));
    spot.patch = patch;
    spot.member = member;
    spot.lane = lane;
    return spot;
}

static Inst *index_at(const Spot *spot, int axis) {
    const Panel *panel = spot->panel;
    Inst *step = axis == panel->sides[ROWS].axis      ? spot->row
                 : axis == panel->sides[COLUMNS].axis ? spot->column
                                                      : ir_i64(panel->body, 0);
    return ir_binary(panel->body, OP_ADD, panel->indices[axis], step);
}

// Integers are mostly indices, whose steps from lane to lane LLVM has to see.
static bool is_made_again(const Panel *panel, const Inst *value) {
    bool varies = set_has(&panel->varying, value);
    if (value->op == OP_LOAD)
        return !varies;
    return inst_is_pure(value) && (!varies || !scalar_is_float(value->type));
}

static Inst *fetch(Spot *spot, Inst *value) {
    Panel *panel = spot->panel;
    const Pack *pack = spot->patch ? map_get(&spot->patch->packs, value) : NULL;
    Provenance *origin = map_get(&panel->origins, value);
    if (pack)
        return load_packed(spot, pack);
    if (map_get(&panel->homes, value))
        return load_from_home(spot, value, value->type);
    if (value->op == OP_COORDINATE)
        return index_at(spot, value->axis);
    if (value->op == OP_FOR)
        return map_get(&panel->loops, value);
    if (origin && !is_made_again(panel, value))
        return load_from_origin(spot, origin, value);
    Inst *copy = inst_duplicate(panel->body, value);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = value_at(spot, copy->operands[i]);
    return ir_append(panel->body, copy);
}

Inst *value_at(Spot *spot, Inst *value) {
    Body *body = spot->panel->body;
    if (value->op == OP_CONSTANT || value->op == OP_INPUT)
        return value;
    if (!map_get(&spot->copies, value)) {
        Region *here = body->region;
        body->region = spot->top;
        map_put(&spot->copies, value, fetch(spot, value));
        body->region = here;
    }
    return map_get(&spot->copies, value);
}

static Register *register_at(Spot *spot, const Inst *mention) {
    Body *body = spot->panel->body;
    Register *reg = mention->reg;
    Register *copy = map_get(&spot->copies, reg);
    bool is_carried = set_has(&spot->panel->carried, reg);
    if (!copy) {
        copy = ir_register(body, reg->type);
        map_put(&spot->copies, reg, copy);
        Region *here = body->region;
        body->region = spot->top;
        if (is_carried)
            ir_set(body, copy, load_from_home(spot, reg, reg->type));
        body->region = here;
    }
    if (is_carried && mention->op == OP_SET && set_add(&spot->copies, copy))
        list_push(body->arena, &spot->changed, reg);
    return copy;
}

static Inst *load_if_inside(const Spot *spot, Inst *load) {
    Body *body = spot->panel->body;
    Register *value = ir_register(body, load->type);
    ir_set(body, value, ir_zero(body, load->type));
    Open inside =
        ir_if(body, ir_binary(body, OP_LESS, spot->column, spot->panel->sides[COLUMNS].count));
    ir_set(body, value, ir_append(body, load));
    ir_close(body, inside);
    return ir_get(body, value);
}

// An instruction is appended once its regions are filled, so what they fetch comes before it.
static void copy_region(Spot *spot, const Region *region) {
    Body *body = spot->panel->body;
    Region *here = body->region;
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        if (map_get(&spot->panel->homes, inst) ||
            (spot->patch && (inst->op == OP_ASSUME || map_get(&spot->patch->packs, inst))))
            continue;
        Inst *copy = inst_duplicate(body, inst);
        for (int i = 0; i < copy->count; i++)
            copy->operands[i] = value_at(spot, copy->operands[i]);
        map_put(&spot->copies, inst, copy);
        if (op_info[inst->op].detail == DETAIL_REGISTER)
            copy->reg = register_at(spot, inst);
        if (inst->op == OP_BREAK)
            copy->target = map_get(&spot->copies, inst->target);
        if (inst_is(inst, REPEATS))
            copy->loop->inductions.count = copy->loop->reductions.count = 0;
        body->region = &copy->body;
        copy_region(spot, &inst->body);
        body->region = &copy->otherwise;
        copy_region(spot, &inst->otherwise);
        body->region = here;
        if (spot->patch && set_has(&spot->patch->masked, inst))
            map_put(&spot->copies, inst, load_if_inside(spot, copy));
        else
            ir_append(body, copy);
    }
}

static void run_piece(Spot *spot, const Region *piece) {
    Body *body = spot->panel->body;
    copy_region(spot, piece);
    LIST_EACH (reg, &spot->changed)
        store_in_home(spot, *reg, ir_get(body, map_get(&spot->copies, *reg)));
}

// ---- Sweeping.

// Leaves the loops over the panel open.
static Spot open_sweep(Panel *panel, bool is_cold) {
    Body *body = panel->body;
    Inst *places[2];
    for (int side = ROWS; side <= COLUMNS; side++) {
        places[side] =
            ir_for(body, ir_i64(body, 0), panel->sides[side].count, ir_i64(body, 1)).inst;
        places[side]->loop->unroll = panel->sides[side].axis >= 0;
    }
    places[COLUMNS]->loop->cold = is_cold;
    places[COLUMNS]->loop->independent = !is_cold;
    return new_spot(panel, places[ROWS], places[COLUMNS]);
}

void sweep_whole(Panel *panel, const Region *region) {
    Region *here = panel->body->region;
    Panel alone = *panel;
    alone.carried = alone.homes = (Map){0};
    Spot spot = open_sweep(&alone, true);
    copy_region(&spot, region);
    panel->body->region = here;
}

// Gives the first spot, or NULL for an empty piece.
static Spot *sweep_piece(Panel *panel, const VectorPatch *patch, const Region *piece,
                         bool is_cold) {
    Body *body = panel->body;
    Region *here = body->region;
    if (!piece->count)
        return NULL;
    Spot *spots = NEW_ARRAY(body->arena, Spot, count_spots(patch));
    Inst *lane = patch ? open_lanes(body, panel->lanes).inst : NULL;
    for (int member = 0; member < count_spots(patch); member++) {
        spots[member] =
            patch ? spot_in_patch(panel, patch, member, lane) : open_sweep(panel, is_cold);
        run_piece(&spots[member], piece);
    }
    LIST_EACH (inst, piece)
        map_put(&panel->origins, *inst, NEW(body->arena, Provenance, spots));
    body->region = here;
    return spots;
}

// Whether a condition holds for any index, by the end of the piece that was swept for `spot`.
static Inst *holds_for_any(Spot *spot, Register *any, Inst *condition) {
    Body *body = spot->panel->body;
    Region *here = body->region;
    Inst *own = value_at(spot, condition);
    body->region = spot->top;
    ir_set(body, any, ir_binary(body, OP_OR, ir_get(body, any), own));
    body->region = here;
    return ir_get(body, any);
}

// Sweeps the piece, to which it adds a read of the register.
static Open open_if_any(Panel *panel, Region *piece, Register *flag) {
    Body *body = panel->body;
    Region *here = body->region;
    body->region = piece;
    Inst *condition = ir_get(body, flag);
    body->region = here;
    Register *any = ir_register(body, SCALAR_BOOL);
    ir_set(body, any, ir_bool(body, false));
    return ir_if(body, holds_for_any(sweep_piece(panel, NULL, piece, false), any, condition));
}

// Patches run the version without checks. If any index of the panel may not, each runs the loop as
// it was written.
static void patch_loop(Panel *panel, Region *before, Inst *loop) {
    Body *body = panel->body;
    Region *here = body->region;
    LoopView view = view_loop(body, loop);
    LoopVersions versions;
    note_loop_use(panel->schedule, loop, LOOP_PATCHED);
    body->region = before;
    bool has_cold = region_has(&loop->body, OP_CHECK) && open_versions(&view, false, &versions);
    body->region = here;
    if (!has_cold) {
        sweep_piece(panel, NULL, before, false);
        run_patches(panel, &view, loop);
        return;
    }
    if (versions.defers)
        set_add(&panel->carried, versions.failed);
    LIST_EACH (saved, &versions.saved)
        set_add(&panel->varying_across, *saved);
    Open cold = open_if_any(panel, before, versions.failed);
    cold.inst->unlikely = loop->loop->cold = true;
    sweep_piece(panel, NULL, &(Region){&loop, 1, 1}, true);
    ir_else(body, cold);
    run_patches(panel, &view, versions.hot);
    if (versions.defers) {
        open_if_any(panel, &(Region){0}, versions.failed).inst->unlikely = true;
        Region again = {0};
        Region *inside = body->region;
        body->region = &again;
        close_versions(body, &versions);
        body->region = inside;
        sweep_piece(panel, NULL, &again, true);
    }
    ir_close(body, cold);
}

static bool ends_piece(Panel *panel, Inst *inst) {
    if (inst->op == OP_FOR)
        return manner_of(panel, inst) != KEPT;
    return inst->op == OP_IF && !set_has(&panel->varying, inst) &&
           (has_pieces(panel, &inst->body) || has_pieces(panel, &inst->otherwise));
}

bool has_pieces(Panel *panel, const Region *region) {
    LIST_EACH (inst, region)
        if (ends_piece(panel, *inst))
            return true;
    return false;
}

// A branch or a loop that all take alike is run once, with the first index's operands.
static void share_control(Panel *panel, const VectorPatch *patch, Inst *inst) {
    Body *body = panel->body;
    Inst *zero = ir_i64(body, 0);
    Spot first = patch ? spot_in_patch(panel, patch, 0, zero) : new_spot(panel, zero, zero);
    Inst *copy = inst_duplicate(body, inst);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = value_at(&first, copy->operands[i]);
    if (inst->op == OP_FOR) {
        *copy->loop = (Loop){1, .inclusive = inst->loop->inclusive, .rises = inst->loop->rises};
        map_put(&panel->loops, inst, copy);
        note_loop_use(panel->schedule, inst, patch ? LOOP_PATCHED : LOOP_SWAPPED);
    }
    Open open = ir_open(body, copy);
    sweep_pieces(panel, patch, &inst->body);
    ir_else(body, open);
    sweep_pieces(panel, patch, &inst->otherwise);
    ir_close(body, open);
}

void sweep_pieces(Panel *panel, const VectorPatch *patch, const Region *region) {
    Region piece = {0};
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (!ends_piece(panel, inst)) {
            list_push(panel->body->arena, &piece, inst);
            continue;
        }
        if (!patch && inst->op == OP_FOR && manner_of(panel, inst) == PATCHED) {
            patch_loop(panel, &piece, inst);
        } else {
            sweep_piece(panel, patch, &piece, false);
            share_control(panel, patch, inst);
        }
        piece = (Region){0};
    }
    sweep_piece(panel, patch, &piece, false);
}
