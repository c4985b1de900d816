// Arrays that take turns: a choice between two views, and a swap.
#include "expand/expander.h"

// A view costs nothing to make, so both are made. The checks of one that is not chosen pass.
static const Operand *side_of_choice(Expander *expander, const Expr *view, Inst *is_other) {
    Body *body = expander->body;
    Region *here = body->region;
    Region aside = {0};
    body->region = &aside;
    const Operand *side = stored(expander, array_operand(expander, view), "it is chosen");
    body->region = here;
    LIST_EACH (item, &aside) {
        Inst *inst = *item;
        if (inst->op == OP_CHECK)
            inst->operands[0] = ir_binary(body, OP_OR, is_other, inst->operands[0]);
        ir_append(body, inst);
    }
    return side;
}

static Inst *either(Expander *expander, Inst *condition, Inst *then, Inst *otherwise) {
    return surely_equal(then, otherwise) ? then
                                         : ir_select(expander->body, condition, then, otherwise);
}

const Operand *chosen_operand(Expander *expander, const Expr *choice) {
    Body *body = expander->body;
    Expr *const *operands = choice->array.operands.items;
    Inst *holds =
        ir_convert(body, SCALAR_BOOL, host_integer(expander, operands[0], "a choice of arrays"));
    const Operand *then = side_of_choice(expander, operands[1], ir_unary(body, OP_NOT, holds));
    const Operand *otherwise = side_of_choice(expander, operands[2], holds);
    Operand *view = copy_operand(expander, then);
    view->choices[0] = then;
    view->choices[1] = otherwise;
    view->address = either(expander, holds, then->address, otherwise->address);
    view->owner = either(expander, holds, then->owner, otherwise->owner);
    for (int axis = 0; axis < view->rank; axis++) {
        view->shape[axis] = either(expander, holds, then->shape[axis], otherwise->shape[axis]);
        view->strides[axis] =
            either(expander, holds, then->strides[axis], otherwise->strides[axis]);
    }
    view->layout = then->layout > otherwise->layout ? then->layout : otherwise->layout;
    view->backwards |= otherwise->backwards;
    view->has_gaps |= otherwise->has_gaps;
    return view;
}

static void check_same_shape(Expander *expander, const Operand *first, const Operand *second) {
    Arena *arena = expander->arena;
    Builder *builder = &expander->builder;
    for (int axis = 0; axis < first->rank; axis++) {
        Inst *extents[] = {first->shape[axis], second->shape[axis]};
        build_check(
            builder, ir_binary(expander->body, OP_EQUAL, extents[0], extents[1]),
            arena_printf(
                arena, "%s has extent %s on axis %d, so it cannot be swapped with %s, which has %s",
                quote(builder, first->span), placeholder(arena, 0, SCALAR_I64), axis,
                quote(builder, second->span), placeholder(arena, 1, SCALAR_I64)),
            2, extents);
    }
}

void expand_swap(Expander *expander, const Expr *swap) {
    const Operand *first = array_operand(expander, swap->array.operands.items[0]);
    const Operand *second = array_operand(expander, swap->array.operands.items[1]);
    locate(&expander->builder, swap->span);
    check_same_shape(expander, first, second);
    if (!swap->array.may_copy && first->cell && second->cell) {
        trade_memory(expander, first, second);
        add_remark(expander, "swap", "the two trade their memory");
        return;
    }
    const Operand *kept =
        new_scratch(expander, first->element, first->rank, first->shape, first->span);
    assign(expander, kept, first, NULL);
    assign(expander, first, second, NULL);
    assign(expander, second, kept, NULL);
}
