// Joins the members' partial results. The grouping depends only on the team's size, so a call gives
// the same bits each time.
#include "schedule/indices.h"
#include "schedule/team.h"

enum { PARTIAL_BYTES = 8 };

// Taking a value twice changes nothing.
static bool is_idempotent(Op op) {
    return op == OP_AND || op == OP_OR || op_info[op].traits & PICKS;
}

void start_reductions(Team *team, const Reduction *reductions, int count) {
    Body *body = team->body;
    for (const Reduction *reduction = reductions; reduction < reductions + count; reduction++) {
        if (is_idempotent(reduction->op))
            continue;
        Scalar type = reduction->reg->type;
        bool is_product = reduction->op == OP_MULTIPLY;
        Inst *neutral = scalar_is_float(type) ? ir_real(body, type, is_product ? 1 : -0.0) : ir_integer(body, type, is_product);
        ir_set(body, reduction->reg,
               ir_select(body, ir_with(body, OP_EQUAL, team->member, 0), ir_get(body, reduction->reg), neutral));
    }
}

static void fold(Body *body, const Reduction *reduction, Inst *other) {
    Inst *operands[] = {ir_get(body, reduction->reg), other};
    bool picks_float = op_info[reduction->op].traits & PICKS && scalar_is_float(other->type);
    ir_set(body, reduction->reg,
           picks_float ? ir_math(body, reduction->op == OP_MIN ? PRIMITIVE_MIN : PRIMITIVE_MAX, other->type, 2, operands)
                       : ir_binary(body, reduction->op, operands[0], other));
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
        Inst *operands[] = {ir_convert(body, SCALAR_U32, ir_with(body, OP_SHIFT_RIGHT, bits, shift)),
                            ir_integer(body, SCALAR_I32, distance)};
        Inst *part = in_lanes(ir_sync(body, PRIMITIVE_SHUFFLE_XOR, SCALAR_U32, 2, operands), lanes);
        result = ir_binary(body, OP_OR, ir_with(body, OP_SHIFT_LEFT, ir_convert(body, word, part), shift), result);
    }
    return ir_bitcast(body, value->type, result);
}

// Among each `width` neighbouring lanes. Every operation commutes, so both sides get the same bits.
static void join_lanes(Body *body, const Reduction *reductions, int count, Inst *width, Inst *lanes) {
    Region *outside = body->region;
    for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
        ir_if(body, ir_binary(body, OP_LESS, ir_i64(body, distance), width));
        for (int i = 0; i < count; i++)
            fold(body, &reductions[i], from_other_lane(body, ir_get(body, reductions[i].reg), distance, lanes));
    }
    body->region = outside;
}

static void block_barrier(Body *body) {
    ir_sync(body, PRIMITIVE_BARRIER, SCALAR_I32, 0, NULL);
}

static void put_partial(Team *team, Memory *partials, const Reduction *reduction, Inst *place) {
    Body *body = team->body;
    Inst *offset = ir_with(body, OP_MULTIPLY, place, scalar_info[reduction->reg->type].size);
    ir_store(body, partials, &offset, (Inst *[]){ir_get(body, reduction->reg)}, 1);
}

// A thread that stops for an earlier fault leaves garbage here. Keeping its own result in, where that
// does no harm, keeps each member within the bounds that were proved of a least or a greatest value.
static void take_partial(Team *team, Memory *partials, const Reduction *reduction, Inst *place, bool is_first) {
    Body *body = team->body;
    Scalar type = reduction->reg->type;
    Inst *offset = ir_with(body, OP_MULTIPLY, place, scalar_info[type].size);
    Inst *partial = ir_load(body, partials, &offset, type, 1);
    if (is_first && !is_idempotent(reduction->op))
        ir_set(body, reduction->reg, partial);
    else
        fold(body, reduction, partial);
}

static Memory *room_for(Team *team, const Reduction *reduction, int places) {
    return new_shared_memory(team->body, "partials", (int64_t)places * scalar_info[reduction->reg->type].size);
}

static void join_warps(Team *team, const Reduction *reductions, int count, bool is_repeated) {
    Body *body = team->body;
    Memory **partials = (Memory **)NEW_ARRAY(body->arena, Memory *, count);
    Inst *warps = ir_with(body, OP_DIVIDE, team->size, WARP_SIZE);
    Inst *lane = ir_with(body, OP_AND, team->thread, WARP_SIZE - 1);
    if (is_repeated)
        block_barrier(body);
    Open first = ir_if(body, ir_with(body, OP_EQUAL, lane, 0));
    for (int i = 0; i < count; i++) {
        partials[i] = room_for(team, &reductions[i], MAX_TEAM / WARP_SIZE);
        put_partial(team, partials[i], &reductions[i], ir_with(body, OP_DIVIDE, team->thread, WARP_SIZE));
    }
    ir_close(body, first);
    block_barrier(body);
    Inst *warp = ir_binary(body, OP_AND, lane, ir_with(body, OP_SUBTRACT, warps, 1));
    for (int i = 0; i < count; i++)
        take_partial(team, partials[i], &reductions[i], warp, true);
    join_lanes(body, reductions, count, warps, ir_integer(body, SCALAR_U32, -1));
}

static void join_spread(Team *team, const Reduction *reduction) {
    Body *body = team->body;
    if (!team->partials)
        team->partials = new_shared_memory(body, "partials", (int64_t)MAX_TEAM * PARTIAL_BYTES);
    else
        block_barrier(body);
    put_partial(team, team->partials, reduction, team->thread);
    block_barrier(body);
    take_partial(team, team->partials, reduction, team->slot, true);
    Open others = ir_for(body, ir_binary(body, OP_ADD, team->slot, team->slots),
                         ir_binary(body, OP_MULTIPLY, team->size, team->slots), team->slots);
    take_partial(team, team->partials, reduction, others.inst, false);
    ir_close(body, others);
}

static Open open_if_several_warps(Team *team) {
    return ir_if(team->body, ir_binary(team->body, OP_LESS, ir_i64(team->body, WARP_SIZE), team->size));
}

void join_reductions(Team *team, const Reduction *reductions, int count, Inst *lanes) {
    for (int i = 0; team->is_spread && i < count; i++)
        join_spread(team, &reductions[i]);
    if (team->is_spread || !count)
        return;
    join_lanes(team->body, reductions, count, team->size, lanes);
    Open several = open_if_several_warps(team);
    join_warps(team, reductions, count, team->depth > 0);
    ir_close(team->body, several);
}

void team_barrier(Team *team, Inst *lanes) {
    Body *body = team->body;
    Open several = team->is_spread ? ir_if(body, ir_bool(body, true)) : open_if_several_warps(team);
    block_barrier(body);
    ir_else(body, several);
    in_lanes(ir_sync(body, PRIMITIVE_WARP_BARRIER, SCALAR_I32, 0, NULL), lanes);
    ir_close(body, several);
}
