// Compares the extents that a stub computes, so that shapes which always agree cost nothing.
#include "expand/expander.h"

enum { MAX_ADDENDS = 16, MAX_COMPARED_DEPTH = 12 };

// A constant and multiples of values, which wraps as i64 does.
typedef struct Sum {
    const Inst *values[MAX_ADDENDS];
    uint64_t factors[MAX_ADDENDS], constant;
    int count;
} Sum;

bool is_one(const Inst *extent) {
    return extent->op == OP_CONSTANT && extent->bits == 1;
}

static bool same_value(const Inst *first, const Inst *second, int depth) {
    if (first == second)
        return true;
    // Scratch moves only in a swap, across which nothing is compared.
    bool is_fixed =
        op_info[first->op].purity == PURE || (first->op == OP_LOAD && first->memory->holds_scratch);
    if (!depth || !is_fixed || first->op != second->op || first->type != second->type ||
        first->primitive != second->primitive || first->bits != second->bits ||
        first->count != second->count)
        return false;
    for (int i = 0; i < first->count; i++)
        if (!same_value(first->operands[i], second->operands[i], depth - 1))
            return false;
    return true;
}

static bool add_multiple(Sum *sum, const Inst *value, uint64_t factor, int depth) {
    if (value->op == OP_CONSTANT) {
        sum->constant += factor * value->bits;
        return true;
    }
    if (depth && (value->op == OP_ADD || value->op == OP_SUBTRACT))
        return add_multiple(sum, value->operands[0], factor, depth - 1) &&
               add_multiple(sum, value->operands[1], value->op == OP_ADD ? factor : -factor,
                            depth - 1);
    for (int side = 0; depth && value->op == OP_MULTIPLY && side < 2; side++)
        if (value->operands[side]->op == OP_CONSTANT)
            return add_multiple(sum, value->operands[!side], factor * value->operands[side]->bits,
                                depth - 1);
    int at = 0;
    while (at < sum->count && !same_value(sum->values[at], value, depth))
        at++;
    if (at == MAX_ADDENDS)
        return false;
    sum->count += at == sum->count;
    sum->values[at] = value;
    sum->factors[at] += factor;
    return true;
}

bool surely_equal(const Inst *first, const Inst *second) {
    if (first == second)
        return true;
    Sum difference = {.count = 0};
    bool equal = add_multiple(&difference, first, 1, MAX_COMPARED_DEPTH) &&
                 add_multiple(&difference, second, UINT64_MAX, MAX_COMPARED_DEPTH) &&
                 !difference.constant;
    for (int i = 0; i < difference.count; i++)
        equal &= !difference.factors[i];
    return equal;
}

bool same_shape(const Operand *operand, int rank, Inst *const *shape) {
    bool same = operand->rank == rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = surely_equal(operand->shape[axis], shape[axis]);
    return same;
}

Inst *broadcast_extent(Expander *expander, Inst *first, Inst *second) {
    if (is_one(second) || surely_equal(first, second))
        return first;
    return ir_select(expander->body, ir_with(expander->body, OP_EQUAL, first, 1), second, first);
}

Inst *product_of(Expander *expander, Inst *const *extents, int count) {
    Inst *product = ir_i64(expander->body, 1);
    for (int i = 0; i < count; i++)
        product = is_one(product) ? extents[i]
                                  : ir_binary(expander->body, OP_MULTIPLY, product, extents[i]);
    return product;
}
