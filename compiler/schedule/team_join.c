// Joins the members' partial results. The grouping depends only on the team's size, so a call gives
// the same bits each time.
#include "analysis/dependence.h"
#include "schedule/indices.h"
#include "schedule/team.h"

static void add_pick(LoopView *view, PartialList *partials, const Pick *pick) {
    Body *body = view->body;
    int best = partials->count;
    Register *pass = ir_register(body, SCALAR_I64);
    ir_set(body, pass, ir_i64(body, INT64_MIN));
    Region *here = body->region;
    body->region = &view->loop->body;
    ir_set(
        body, pass,
        ir_select(body, pick->wins, ir_convert(body, SCALAR_I64, view->loop), ir_get(body, pass)));
    body->region = here;
    list_push(body->arena, partials, (Partial){pick->best, OP_SELECT, pick, best});
    list_push(body->arena, partials, (Partial){pass, OP_SELECT, pick, best});
    LIST_EACH (companion, &pick->companions)
        list_push(body->arena, partials, (Partial){*companion, OP_SELECT, pick, best});
}

PartialList list_partials(LoopView *view) {
    PartialList partials = {0};
    PickList picks = find_picks(view);
    LIST_EACH (reduction, &view->loop->loop->reductions)
        list_push(view->body->arena, &partials, (Partial){reduction->reg, reduction->op});
    LIST_EACH (pick, &picks)
        add_pick(view, &partials, pick);
    add_loop_contents(&view->contents, view->loop);
    return partials;
}

// Taking a value twice changes nothing.
static bool is_idempotent(Op op) {
    return op == OP_AND || op == OP_OR || op == OP_SELECT || op_info[op].traits & PICKS;
}

static Inst *neutral_value(Body *body, const Partial *partial) {
    Scalar type = partial->reg->type;
    bool is_product = partial->op == OP_MULTIPLY;
    return scalar_is_float(type) ? ir_real(body, type, is_product ? 1 : -0.0)
                                 : ir_integer(body, type, is_product);
}

void start_partials(Body *body, const PartialList *partials, Inst *keeps) {
    LIST_EACH (partial, partials)
        if (!is_idempotent(partial->op))
            ir_set(
                body, partial->reg,
                ir_select(body, keeps, ir_get(body, partial->reg), neutral_value(body, partial)));
}

// Whether the other's pick is better than this one's, or as good and from the pass that counts.
static Inst *other_wins(Body *body, const Pick *pick, Inst *const *own, Inst *const *other) {
    Inst *better = ir_binary(body, OP_LESS, pick->greater ? own[0] : other[0],
                             pick->greater ? other[0] : own[0]);
    Inst *counts =
        ir_binary(body, OP_LESS, pick->last ? own[1] : other[1], pick->last ? other[1] : own[1]);
    return ir_binary(body, OP_OR, better,
                     ir_binary(body, OP_AND, ir_binary(body, OP_EQUAL, own[0], other[0]), counts));
}

void fold_partials(Body *body, const PartialList *partials, Inst *const *others) {
    Inst **own = (Inst **)NEW_ARRAY(body->arena, Inst *, partials->count);
    for (int i = 0; i < partials->count; i++)
        own[i] = ir_get(body, partials->items[i].reg);
    for (int i = 0; i < partials->count; i++) {
        const Partial *partial = &partials->items[i];
        Inst *folded = partial->pick
                           ? ir_select(body,
                                       other_wins(body, partial->pick, own + partial->best,
                                                  others + partial->best),
                                       others[i], own[i])
                           : ir_binary(body, partial->op, own[i], others[i]);
        ir_set(body, partial->reg, folded);
    }
}

static Inst *in_lanes(Inst *sync, Inst *lanes) {
    sync->operands[sync->count - 1] = lanes;
    return sync;
}

static Inst *from_other_lane(Body *body, Inst *value, int distance, Inst *lanes) {
    int size = scalar_info[value->type].size;
    Scalar word = unsigned_of_size(size);
    Inst *bits = ir_bitcast(body, word, value);
    Inst *result = ir_zero(body, word);
    for (int shift = 0; shift < 8 * size; shift += 32) {
        Inst *operands[] = {
            ir_convert(body, SCALAR_U32, ir_with(body, OP_SHIFT_RIGHT, bits, shift)),
            ir_integer(body, SCALAR_I32, distance)};
        Inst *part = in_lanes(ir_sync(body, PRIMITIVE_SHUFFLE_XOR, SCALAR_U32, 2, operands), lanes);
        result = ir_binary(
            body, OP_OR, ir_with(body, OP_SHIFT_LEFT, ir_convert(body, word, part), shift), result);
    }
    return ir_bitcast(body, value->type, result);
}

// Among each `width` neighbouring lanes. Every fold commutes, so both sides get the same bits.
static void join_lanes(Body *body, const PartialList *partials, Inst *width, Inst *lanes) {
    Region *outside = body->region;
    Inst **others = (Inst **)NEW_ARRAY(body->arena, Inst *, partials->count);
    for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
        ir_if(body, ir_binary(body, OP_LESS, ir_i64(body, distance), width));
        for (int i = 0; i < partials->count; i++)
            others[i] =
                from_other_lane(body, ir_get(body, partials->items[i].reg), distance, lanes);
        fold_partials(body, partials, others);
    }
    body->region = outside;
}

// Shared memory with a row of `places` for each partial.
typedef struct Board {
    Memory *memory;
    int places;
} Board;

static Board new_board(Team *team, const PartialList *partials, int places) {
    return (Board){new_shared_memory(team->body, "partials",
                                     (int64_t)partials->count * places * PARTIAL_BYTES),
                   places};
}

static Inst *board_offset(Body *body, Board board, const PartialList *partials, int which,
                          Inst *place) {
    return ir_with(
        body, OP_ADD,
        ir_with(body, OP_MULTIPLY, place, scalar_info[partials->items[which].reg->type].size),
        (Wide)which * board.places * PARTIAL_BYTES);
}

static void post(Body *body, Board board, const PartialList *partials, Inst *place) {
    for (int i = 0; i < partials->count; i++) {
        Inst *offset = board_offset(body, board, partials, i, place);
        ir_store(body, board.memory, &offset, (Inst *[]){ir_get(body, partials->items[i].reg)}, 1);
    }
}

static void take(Body *body, Board board, const PartialList *partials, Inst *place, bool is_first) {
    Inst **others = (Inst **)NEW_ARRAY(body->arena, Inst *, partials->count);
    for (int i = 0; i < partials->count; i++) {
        Inst *offset = board_offset(body, board, partials, i, place);
        others[i] = ir_load(body, board.memory, &offset, partials->items[i].reg->type, 1);
        if (is_first)
            ir_set(body, partials->items[i].reg, others[i]);
    }
    if (!is_first)
        fold_partials(body, partials, others);
}

// A warp may have stopped, on hearing of a fault. What it left could break the bounds that were
// proved of the results, so then the others listen too.
static void stop_if(Body *body, Inst *is_short_handed) {
    Open stops = ir_if(body, is_short_handed);
    stops.inst->unlikely = true;
    ir_emit(body, OP_WATCH, SCALAR_BOOL, 0, NULL)->afresh = true;
    ir_close(body, stops);
}

static void meet(Team *team) {
    Body *body = team->body;
    Inst *running =
        ir_convert(body, SCALAR_I64, ir_sync(body, PRIMITIVE_BARRIER_COUNT, SCALAR_I32, 0, NULL));
    Inst *all = team->is_sorted ? ir_i64(body, team->sorting.threads) : team->size;
    stop_if(body, ir_binary(body, OP_LESS, running, all));
}

static void join_warps(Team *team, const PartialList *partials) {
    Body *body = team->body;
    Board board = new_board(team, partials, MAX_TEAM / WARP_SIZE);
    Inst *warps = ir_with(body, OP_DIVIDE, team->size, WARP_SIZE);
    Inst *lane = ir_with(body, OP_AND, team->thread, WARP_SIZE - 1);
    if (team->depth)
        block_barrier(body);
    Open first = ir_if(body, ir_with(body, OP_EQUAL, lane, 0));
    post(body, board, partials, ir_with(body, OP_DIVIDE, team->thread, WARP_SIZE));
    ir_close(body, first);
    meet(team);
    take(body, board, partials, ir_binary(body, OP_AND, lane, ir_with(body, OP_SUBTRACT, warps, 1)),
         true);
    join_lanes(body, partials, warps, ir_integer(body, SCALAR_U32, -1));
}

// Halves of the members fold into the other half, until the first has all. The boards of all loops
// lie over each other.
static void join_spread(Team *team, const PartialList *partials) {
    Body *body = team->body;
    int64_t before = body->fixed_shared;
    body->fixed_shared = team->boards_start;
    Board board = new_board(team, partials, team->schedule->most_threads);
    body->fixed_shared = before > body->fixed_shared ? before : body->fixed_shared;
    if (before > team->boards_start)
        block_barrier(body);
    Register *left = ir_register(body, SCALAR_I64);
    ir_set(body, left, team->size);
    Open halving = ir_loop(body);
    halving.inst->loop->unroll = 1;
    Inst *half = ir_with(body, OP_SHIFT_RIGHT, ir_get(body, left), 1);
    Open is_left = ir_if(body, ir_binary(body, OP_LESS, team->member, ir_get(body, left)));
    post(body, board, partials, team->thread);
    ir_close(body, is_left);
    block_barrier(body);
    ir_break_if(body, ir_with(body, OP_EQUAL, half, 0), halving.inst);
    Open folds = ir_if(body, ir_binary(body, OP_LESS, team->member, half));
    take(body, board, partials,
         ir_binary(body, OP_ADD, team->thread, ir_binary(body, OP_MULTIPLY, half, team->slots)),
         false);
    ir_close(body, folds);
    ir_set(body, left, half);
    ir_close(body, halving);
    take(body, board, partials, team->slot, true);
}

static Open open_if_several_warps(Team *team) {
    Body *body = team->body;
    if (team->is_spread && !team->is_sorted)
        return ir_if(body, ir_bool(body, true));
    return ir_if(
        body, ir_binary(body, OP_LESS, ir_i64(body, team->is_spread ? 1 : WARP_SIZE), team->size));
}

void join_partials(Team *team, const PartialList *partials, Inst *lanes) {
    if (!partials->count)
        return;
    if (!team->is_spread)
        join_lanes(team->body, partials, team->size, lanes);
    Open several = open_if_several_warps(team);
    (team->is_spread ? join_spread : join_warps)(team, partials);
    ir_close(team->body, several);
}

void stop_if_short_handed(Team *team) {
    Body *body = team->body;
    Open several = open_if_several_warps(team);
    meet(team);
    ir_else(body, several);
    Inst *here = ir_sync(body, PRIMITIVE_BALLOT, SCALAR_U32, 1, (Inst *[]){ir_bool(body, true)});
    stop_if(body, ir_with(body, OP_LESS, here, UINT32_MAX));
    ir_close(body, several);
}

void team_barrier(Team *team, Inst *lanes) {
    Body *body = team->body;
    Open several = open_if_several_warps(team);
    block_barrier(body);
    ir_else(body, several);
    in_lanes(ir_sync(body, PRIMITIVE_WARP_BARRIER, SCALAR_I32, 0, NULL), lanes);
    ir_close(body, several);
}
