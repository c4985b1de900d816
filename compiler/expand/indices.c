// Operands that are made from the index at which they are read: `arange`, `roll`, `concatenate`,
// and a buffer with gaps whose axes are merged without a copy.
#include "expand/expander.h"

static const Type *index_type(void) {
    return type_scalar(SCALAR_I64);
}

static Operand *new_formula(Expander *expander, const Type *element, int rank, Inst *const *shape,
                            Span span) {
    Operand *computed = NEW(expander->arena, Operand, OPERAND_COMPUTED, element, rank, .span = span,
                            .unchecked = true);
    for (int axis = 0; axis < rank; axis++)
        computed->shape[axis] = shape[axis];
    return computed;
}

// Gives what stands for the input in the formula.
static Expr *add_input(Expander *expander, Operand *computed, const Operand *input,
                       bool element_wise) {
    const Type *type = array_type(expander, input->element, element_wise ? 0 : input->rank);
    Variable *variable =
        NEW(expander->arena, Variable, NULL, computed->span, VARIABLE_REFERENCE, type);
    list_push(expander->arena, &computed->inputs, (FormulaInput){variable, input, element_wise});
    return NEW(expander->arena, Expr, EXPR_VARIABLE, type, computed->span, .variable = variable);
}

static Expr *add_integer(Expander *expander, Operand *computed, Inst *integer) {
    if (integer->op == OP_CONSTANT)
        return NEW(expander->arena, Expr, EXPR_CONSTANT, index_type(), computed->span,
                   .constant.bits = integer->bits);
    Value value = scalar_value(integer);
    return add_input(expander, computed,
                     host_operand(expander, index_type(), &value, computed->span), false);
}

static Expr *add_counter(Expander *expander, Operand *computed, int axis) {
    Operand *counter = NEW(expander->arena, Operand, OPERAND_COUNTED, index_type(), computed->rank,
                           .span = computed->span, .address = ir_i64(expander->body, 0));
    for (int other = 0; other < computed->rank; other++) {
        bool absent = other != axis && !is_one(computed->shape[other]);
        counter->shape[other] = computed->shape[other];
        counter->strides[other] = ir_i64(expander->body, !absent);
        counter->absent |= (unsigned)absent << other;
    }
    counter->layout = counter->absent ? LAYOUT_ROWS : LAYOUT_DENSE;
    return add_input(expander, computed, counter, true);
}

static Expr *binary(Expander *expander, BinaryOperator op, Expr *left, Expr *right) {
    return NEW(expander->arena, Expr, EXPR_BINARY, index_type(), left->span,
               .binary = {op, left, right});
}

const Operand *counting(Expander *expander, Inst *count, Span span) {
    Operand *computed = new_formula(expander, index_type(), 1, &count, span);
    computed->formula = add_counter(expander, computed, 0);
    return computed;
}

// The index on one of the old axes from `first` up to `end`, from the index on all of them.
static Expr *split_index(Expander *expander, Operand *computed, Expr *index, Inst *const *shape,
                         int first, int axis, int end) {
    if (is_one(shape[axis]))
        return add_integer(expander, computed, ir_i64(expander->body, 0));
    Inst *step = product_of(expander, shape + axis + 1, end - axis - 1);
    if (!is_one(step))
        index = binary(expander, BINARY_DIVIDE, index, add_integer(expander, computed, step));
    if (is_one(product_of(expander, shape + first, axis - first)))
        return index;
    return binary(expander, BINARY_REMAINDER, index, add_integer(expander, computed, shape[axis]));
}

static Expr *step_into(Expander *expander, Operand *computed, const Operand *source, int axis,
                       Expr *place, Expr *index) {
    if (source->kind == OPERAND_COUNTED) {
        Expr *stride = add_integer(expander, computed, source->strides[axis]);
        return binary(expander, BINARY_ADD, place,
                      binary(expander, BINARY_MULTIPLY, index, stride));
    }
    const Type *type = array_type(expander, source->element, (int)place->type->length - 1);
    return NEW(expander->arena, Expr, EXPR_INDEX, type, place->span, .subscript = {place, index});
}

const Operand *merged_by_index(Expander *expander, const Operand *source, int rank, const int *ends,
                               Inst *const *shape) {
    Operand *computed = new_formula(expander, source->element, rank, shape, source->span);
    Expr *place = source->kind == OPERAND_COUNTED
                      ? add_integer(expander, computed, source->address)
                      : add_input(expander, computed, present_axes(expander, source), false);
    for (int group = 0, first = 0; group < rank; first = ends[group++]) {
        Expr *counter = add_counter(expander, computed, group);
        for (int axis = first; axis < ends[group]; axis++)
            if (!(source->absent >> axis & 1))
                place = step_into(expander, computed, source, axis, place,
                                  split_index(expander, computed, counter, source->shape, first,
                                              axis, ends[group]));
    }
    computed->formula = place;
    return computed;
}

const Operand *selected_elements(Expander *expander, const Selection *selection) {
    const Operand *whole = selection->whole;
    Inst *shape[MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < whole->rank; axis++)
        if (!selection->indices[axis])
            shape[rank++] = whole->shape[axis];
    Operand *computed = new_formula(expander, whole->element, rank, shape, selection->span);
    computed->unchecked = activation(expander)->pipeline->unchecked;
    Expr *place = add_input(expander, computed, whole, false);
    place->span = whole->span;
    for (int axis = 0, kept = 0; axis < whole->rank; axis++) {
        const Operand *index = selection->indices[axis];
        place = step_into(expander, computed, whole, axis, place,
                          index ? add_input(expander, computed, index, false)
                                : add_counter(expander, computed, kept++));
        place->span = selection->span;
    }
    computed->formula = place;
    return computed;
}

static Expr *if_below(Expander *expander, Expr *index, Expr *limit, Expr *then, Expr *otherwise) {
    Expr *test = binary(expander, BINARY_LESS, index, limit);
    test->type = type_scalar(SCALAR_BOOL);
    return NEW(expander->arena, Expr, EXPR_CONDITIONAL, then->type, then->span,
               .conditional = {test, then, otherwise});
}

const Operand *rolled(Expander *expander, const Operand *array, Inst *const *shifts, Span span) {
    Operand *computed = new_formula(expander, array->element, array->rank, array->shape, span);
    Expr *place = add_input(expander, computed, array, false);
    for (int axis = 0; axis < array->rank; axis++) {
        Expr *index = add_counter(expander, computed, axis);
        if (shifts[axis]) {
            Expr *shift = add_integer(expander, computed, shifts[axis]);
            Expr *back = binary(expander, BINARY_SUBTRACT, index, shift);
            Expr *extent = add_integer(expander, computed, array->shape[axis]);
            index =
                if_below(expander, index, shift, binary(expander, BINARY_ADD, back, extent), back);
        }
        place = step_into(expander, computed, array, axis, place, index);
    }
    computed->formula = place;
    return computed;
}

const Operand *joined_along(Expander *expander, const Arguments *arrays, int along, Span span) {
    const Operand *first = arrays->items[0];
    Operand *computed = new_formula(expander, first->element, first->rank, first->shape, span);
    Inst **starts = NEW_ARRAY(expander->arena, Inst *, arrays->count + 1);
    starts[0] = ir_i64(expander->body, 0);
    for (int i = 0; i < arrays->count; i++)
        starts[i + 1] =
            ir_binary(expander->body, OP_ADD, starts[i], arrays->items[i]->shape[along]);
    computed->shape[along] = starts[arrays->count];
    Expr *counters[MAX_RANK] = {0};
    for (int axis = 0; axis < first->rank; axis++)
        counters[axis] = add_counter(expander, computed, axis);
    Expr *rest = NULL, *end = NULL;
    for (int i = arrays->count - 1; i >= 0; i--) {
        Expr *place = add_input(expander, computed, arrays->items[i], false);
        Expr *start = add_integer(expander, computed, starts[i]);
        for (int axis = 0; axis < first->rank; axis++)
            place =
                step_into(expander, computed, arrays->items[i], axis, place,
                          axis == along ? binary(expander, BINARY_SUBTRACT, counters[axis], start)
                                        : counters[axis]);
        rest = rest ? if_below(expander, counters[along], end, place, rest) : place;
        end = start;
    }
    computed->formula = rest;
    return computed;
}
