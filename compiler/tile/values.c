// Questions about values that have just been built, and so have not been simplified.
#include "tile/tiler.h"

// Sums may share their terms, so a walk that had no bound could take very long.
enum { DEEPEST = 12 };

int64_t constant_or_zero(const Inst *extent) {
    Wide value = 0;
    inst_constant(extent, &value);
    return (int64_t)value;
}

static bool is_linear(const Inst *value, const Inst *symbol, Wide *factor, Wide *constant,
                      int depth) {
    *factor = *constant = 0;
    if (inst_constant(value, constant))
        return true;
    *factor = value == symbol;
    if (value == symbol || !depth || value->count != 2)
        return value == symbol;
    Wide other_factor, other;
    bool knows_second = is_linear(value->operands[1], symbol, &other_factor, &other, depth - 1);
    if (value->op == OP_MULTIPLY && knows_second && !other_factor && !other)
        return true;
    if (!knows_second || !is_linear(value->operands[0], symbol, factor, constant, depth - 1))
        return false;
    if (value->op == OP_ADD) {
        *factor += other_factor;
        *constant += other;
    }
    return value->op == OP_ADD;
}

bool is_linear_in(const Inst *value, const Inst *symbol, Wide *factor, Wide *constant) {
    return is_linear(value, symbol, factor, constant, DEEPEST);
}

static bool is_same(const Inst *first, const Inst *second, int since, int depth) {
    if (first == second)
        return true;
    if (!depth || first->op != second->op || first->type != second->type ||
        first->primitive != second->primitive || first->bits != second->bits ||
        first->count != second->count)
        return false;
    if (first->op == OP_GET)
        return first->id >= since && second->id >= since;
    bool same = inst_is_pure(first);
    for (int i = 0; same && i < first->count; i++)
        same = is_same(first->operands[i], second->operands[i], since, depth - 1);
    return same;
}

bool is_same_value(const Inst *first, const Inst *second, int since) {
    return is_same(first, second, since, DEEPEST);
}

static bool is_outside(const Inst *value, Range ids, int depth) {
    if (inst_is_leaf(value) || value->id < ids.low)
        return true;
    if (!inst_is_pure(value))
        return value->id > ids.high;
    bool all = depth > 0;
    for (int i = 0; all && i < value->count; i++)
        all = is_outside(value->operands[i], ids, depth - 1);
    return all;
}

bool is_made_outside(const Inst *value, Range ids) {
    return is_outside(value, ids, DEEPEST);
}

Inst *lesser_count(Body *body, Inst *first, Inst *second) {
    return is_same_value(first, second, INT32_MAX) ? first : ir_binary(body, OP_MIN, first, second);
}

Place as_two_axes(Tiler *tiler, Place place) {
    if (place.rank == 2)
        return place;
    Axis *axes = NEW_ARRAY(tiler->body->arena, Axis, 2);
    axes[ROWS] = (Axis){ir_i64(tiler->body, 1), ir_i64(tiler->body, 0), 0};
    axes[COLUMNS] = place.axes[0];
    place.axes = axes;
    place.rank = 2;
    return place;
}

Place turned_place(Tiler *tiler, Place place) {
    Axis *axes = NEW_ARRAY(tiler->body->arena, Axis, 2);
    axes[ROWS] = place.axes[COLUMNS];
    axes[COLUMNS] = place.axes[ROWS];
    place.axes = axes;
    return place;
}

Inst *as_u32(Body *body, Inst *value) {
    return ir_convert(body, SCALAR_U32, value);
}
