// Stores and adds at arrays of indices. Where indices may repeat and the last is to land, each
// place is first claimed by the highest position that names it.
#include "expand/expander.h"

typedef struct Extents {
    int rank;
    Inst *of[MAX_RANK];
} Extents;

static Extents common_shape(Expander *expander, const Scatter *scatter, unsigned axes) {
    Extents shape = {0};
    for (int axis = 0; axis < scatter->whole->rank; axis++)
        if (axes >> axis & 1 && scatter->indices[axis]->rank > shape.rank)
            shape.rank = scatter->indices[axis]->rank;
    for (int at = 0; at < shape.rank; at++) {
        shape.of[at] = ir_i64(expander->body, 1);
        for (int axis = 0; axis < scatter->whole->rank; axis++) {
            const Operand *index = scatter->indices[axis];
            int own = at - (shape.rank - index->rank);
            if (axes >> axis & 1 && own >= 0)
                shape.of[at] = is_one(shape.of[at])
                                   ? index->shape[own]
                                   : broadcast_extent(expander, shape.of[at], index->shape[own]);
        }
    }
    return shape;
}

static void stretch_indices(Expander *expander, Scatter *scatter, unsigned axes,
                            const Extents *shape) {
    for (int axis = 0; axis < scatter->whole->rank; axis++)
        scatter->indices[axis] = axes >> axis & 1
                                     ? stretched(expander, scatter->indices[axis], shape->rank,
                                                 shape->of, 0, "the other indices")
                                     : NULL;
}

// The claims are never cleared, since that would cost as much as the target is long. So any of the
// positions that name a place stores itself there, and then the highest replaces it.
static void claim_places(Expander *expander, Scatter *scatter, unsigned axes) {
    const Operand *whole = scatter->whole;
    Extents shape = common_shape(expander, scatter, axes);
    Inst *places[MAX_RANK];
    for (int axis = 0; axis < whole->rank; axis++)
        places[axis] = axes >> axis & 1 ? whole->shape[axis] : ir_i64(expander->body, 1);
    scatter->claims =
        new_scratch(expander, type_scalar(SCALAR_I64), whole->rank, places, whole->span);
    scatter->claimed = axes;
    const Operand *positions =
        counting(expander, product_of(expander, shape.of, shape.rank), scatter->span);
    scatter->tickets = reshaped(expander, positions, shape.rank, shape.of, true);
    Scatter claim = {scatter->claims, scatter->tickets, .is_atomic = true,
                     .atomic = PRIMITIVE_ATOMIC_STORE, .span = scatter->span};
    for (int axis = 0; axis < whole->rank; axis++)
        claim.indices[axis] = scatter->indices[axis];
    stretch_indices(expander, &claim, axes, &shape);
    launch_scatter(expander, &claim, "marks the places that are named; `unique` spares this");
    claim.atomic = PRIMITIVE_ATOMIC_MAX;
    launch_scatter(expander, &claim, "finds the last index of each; `unique` spares this");
}

void expand_scatter(Expander *expander, const Expr *expr) {
    Expr *const *operands = expr->array.operands.items;
    const Operand *whole = array_operand(expander, operands[0]);
    Scatter scatter = {whole, .is_atomic = expr->array.is_atomic, .atomic = expr->array.atomic,
                       .span = expr->span};
    for (int axis = 0; axis < whole->rank; axis++)
        scatter.indices[axis] =
            read_beforehand(expander, assigned_operand(expander, operands[2 + axis]), whole);
    unsigned all = (1U << whole->rank) - 1;
    Extents shape = common_shape(expander, &scatter, all);
    const char *target = quote(&expander->builder, expr->span);
    const Operand *value =
        read_beforehand(expander, assigned_operand(expander, operands[1]), whole);
    scatter.value = stretched(expander, value, shape.rank, shape.of, expr->array.agreed, target);
    const char *remark =
        arena_printf(expander->arena, "%s %s at each index", scatter.is_atomic ? "adds" : "stores",
                     quote(&expander->builder, value->span));
    if (expr->array.operands.count > 2 + whole->rank) {
        const Operand *mask = assigned_operand(expander, operands[2 + whole->rank]);
        scatter.mask = stretched(expander, read_beforehand(expander, mask, whole), shape.rank,
                                 shape.of, 0, target);
    }
    if (expr->array.repeating && !scatter.is_atomic) {
        claim_places(expander, &scatter, expr->array.repeating);
        scatter.tickets = stretched(expander, scatter.tickets, shape.rank, shape.of, 0, target);
    }
    stretch_indices(expander, &scatter, all, &shape);
    launch_scatter(expander, &scatter, remark);
}
