// Finds the extents of arrays, as far as the text of one routine shows them.
#include "check/shapes/shapes.h"

static const Extent unknown = {.kind = EXTENT_UNKNOWN};

Extent constant_extent(int64_t length) {
    return (Extent){EXTENT_CONSTANT, NULL, length};
}

static Extent named_extent(const Variable *name) {
    return (Extent){EXTENT_NAMED, name, 0};
}

bool extents_agree(Extent first, Extent second) {
    return first.kind != EXTENT_UNKNOWN && first.kind == second.kind && first.name == second.name &&
           first.offset == second.offset;
}

bool extents_differ(const Checker *checker, Extent first, Extent second) {
    // What is negative is no extent, and the stub has better words for it.
    return !checker->current->dead && first.kind == EXTENT_CONSTANT &&
           second.kind == EXTENT_CONSTANT && first.offset != second.offset && first.offset >= 0 &&
           second.offset >= 0;
}

Extent sum_of_extents(Extent first, Extent second) {
    Extent sum = first.name ? first : second;
    if (first.kind == EXTENT_UNKNOWN || second.kind == EXTENT_UNKNOWN ||
        (first.name && second.name) ||
        __builtin_add_overflow(first.offset, second.offset, &sum.offset))
        return unknown;
    return sum;
}

Extent difference_of_extents(Extent first, Extent second) {
    Extent difference = second.name ? constant_extent(0) : first;
    if (first.kind == EXTENT_UNKNOWN || second.kind == EXTENT_UNKNOWN ||
        (second.name && second.name != first.name) ||
        __builtin_sub_overflow(first.offset, second.offset, &difference.offset))
        return unknown;
    return difference;
}

Extent integer_as_extent(const Expr *integer) {
    if (!is_scalar_of(integer->type, INTEGERS))
        return unknown;
    if (integer->kind == EXPR_CONSTANT)
        return integer_of(integer) > INT64_MAX ? unknown
                                               : constant_extent((int64_t)integer_of(integer));
    if (integer->kind == EXPR_EXTENT)
        return extent_of(integer->subscript.base, integer->subscript.axis);
    if (integer->kind == EXPR_CONVERT && type_holds(integer->type, integer->converted->type))
        return integer_as_extent(integer->converted);
    if (integer->kind == EXPR_VARIABLE)
        return named_extent(integer->variable);
    // A narrower sum may wrap to a valid extent.
    if (integer->kind != EXPR_BINARY || integer->binary.op > BINARY_SUBTRACT ||
        integer->type != TYPE(I64))
        return unknown;
    return (integer->binary.op == BINARY_ADD ? sum_of_extents : difference_of_extents)(
        integer_as_extent(integer->binary.left), integer_as_extent(integer->binary.right));
}

static bool may_change(Extent extent) {
    return extent.name && extent.name->kind != VARIABLE_EXTENT &&
           extent.name->kind != VARIABLE_INDEX && !local_of(extent.name)->definition;
}

static Extent lasting(Extent extent) {
    return may_change(extent) ? unknown : extent;
}

static Extent length_of_slice(const Expr *slice) {
    const Expr *low = slice->subscript.low;
    const Expr *high = slice->subscript.high;
    if (slice->subscript.length)
        return constant_extent(slice->subscript.length);
    if (slice->subscript.is_window)
        return integer_as_extent(high);
    Extent end =
        high ? integer_as_extent(high) : extent_of(slice->subscript.base, slice->subscript.axis);
    return lasting(difference_of_extents(end, low ? integer_as_extent(low) : constant_extent(0)));
}

Extent element_count(const Expr *array) {
    int rank = rank_of(array->type);
    if (rank == 1)
        return extent_of(array, 0);
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        Extent extent = extent_of(array, axis);
        if (extent.kind != EXTENT_CONSTANT || __builtin_mul_overflow(count, extent.offset, &count))
            return unknown;
    }
    return constant_extent(count);
}

static Extent extent_of_result(const Expr *call, int axis) {
    const ArrayFunction *function = call->array.function;
    Expr *const *arguments = call->array.operands.items[0]->call.arguments.items;
    const Expr *array = arguments[function->subject];
    unsigned along = call->array.axes;
    if (function->is_stacked && axis == 0)
        return extent_of(arguments[1], 0);
    axis -= function->is_stacked;
    if (function->shape == SHAPE_REDUCED &&
        rank_of(call->type) - function->is_stacked < rank_of(array->type))
        for (int earlier = 0; earlier <= axis; earlier++)
            axis += (int)(along >> earlier & 1);
    if (!(along >> axis & 1) || function->shape == SHAPE_SAME)
        return extent_of(array, axis);
    if (function->shape == SHAPE_REDUCED)
        return constant_extent(1);
    if (function->shape == SHAPE_CHOSEN)
        return lasting(integer_as_extent(arguments[1]));
    Extent length = call->array.axis == ALL_AXES ? element_count(array) : extent_of(array, axis);
    if (function->shape == SHAPE_KEPT)
        return length;
    // An empty line stays empty, so n - 1 would be wrong for it.
    return length.kind == EXTENT_CONSTANT ? constant_extent(length.offset - (length.offset > 0))
                                          : unknown;
}

static Extent extent_of_variable(const Variable *variable, int axis) {
    const ArrayShape *shape = local_of(variable)->shape;
    return shape && axis < shape->rank ? shape->extents[axis] : unknown;
}

static Extent extent_of_either(const Expr *then, const Expr *otherwise, int axis) {
    Extent extent = extent_of(then, axis);
    return extents_agree(extent, extent_of(otherwise, axis)) ? extent : unknown;
}

static Extent extent_of_reshape(const Expr *node, int axis) {
    Expr *const *operands = node->array.operands.items;
    if (!is_inferred_extent(operands[axis + 1]))
        return lasting(integer_as_extent(operands[axis + 1]));
    return rank_of(node->type) == 1 ? element_count(operands[0]) : unknown;
}

static Extent length_with_step(const Expr *node) {
    Expr *const *operands = node->array.operands.items;
    Extent whole = extent_of(operands[0], node->array.axis);
    if (operands[1]->kind != EXPR_CONSTANT || operands[2]->type != type_void() ||
        operands[3]->type != type_void())
        return unknown;
    Wide step = integer_of(operands[1]) < 0 ? -integer_of(operands[1]) : integer_of(operands[1]);
    if (step > 1 && whole.kind == EXTENT_CONSTANT)
        return constant_extent((int64_t)((whole.offset + step - 1) / step));
    return step == 1 ? whole : unknown;
}

static Extent extent_of_join(const Expr *node, int axis) {
    if (node->array.axis != ALL_AXES && axis != node->array.axis)
        return extent_of(node->array.operands.items[0], axis);
    Extent total = constant_extent(0);
    LIST_EACH (part, &node->array.operands)
        total = sum_of_extents(total, node->array.axis == ALL_AXES ? element_count(*part)
                                                                   : extent_of(*part, axis));
    return total;
}

static Extent extent_of_node(const Expr *node, int axis) {
    Expr *const *operands = node->array.operands.items;
    switch (node->array.op) {
    case ARRAY_COMPUTED: return extent_of_variable(node->array.variable, axis);
    case ARRAY_ZEROS:
    case ARRAY_EMPTY:
    case ARRAY_RANGE: return lasting(integer_as_extent(operands[axis]));
    case ARRAY_RESHAPE: return extent_of_reshape(node, axis);
    case ARRAY_STEPPED:
        return axis == node->array.axis ? length_with_step(node) : extent_of(operands[0], axis);
    case ARRAY_JOINED: return extent_of_join(node, axis);
    case ARRAY_NEW_AXIS:
        return axis == node->array.axis ? constant_extent(1)
                                        : extent_of(operands[0], axis - (axis > node->array.axis));
    case ARRAY_TRANSPOSED: return extent_of(operands[0], node->array.order[axis]);
    case ARRAY_ROLLED:
    case ARRAY_BITCAST: return extent_of(operands[0], axis);
    case ARRAY_CHOICE: return extent_of_either(operands[1], operands[2], axis);
    case ARRAY_FUNCTION:
        return node->array.function == &matrix_product
                   ? extent_of_variable(node->array.variable, axis)
                   : extent_of_result(node, axis);
    case ARRAY_HELD: return extent_of(operands[0], axis);
    case ARRAY_PRODUCT: return extent_of(operands[axis], axis);
    case ARRAY_REDUCED: return extent_of(operands[0], !node->array.axis);
    case ARRAY_EACH:
    case ARRAY_ASSIGN:
    case ARRAY_SCATTER:
    case ARRAY_SWAP:
    case ARRAY_LAUNCH: break;
    }
    return unknown;
}

Extent extent_of(const Expr *array, int axis) {
    const Type *type = array->type;
    int view_axes = type->kind == TYPE_VIEW ? (int)type->length : 0;
    if (axis >= view_axes) {
        for (axis -= view_axes, type = view_axes ? type->element : type; axis > 0; axis--)
            type = type->element;
        return constant_extent(type->length);
    }
    if (array->kind == EXPR_VARIABLE)
        return extent_of_variable(array->variable, axis);
    if (array->kind == EXPR_INDEX)
        return extent_of(array->subscript.base, axis + (axis >= array->subscript.axis));
    if (array->kind == EXPR_SLICE)
        return axis == array->subscript.axis ? length_of_slice(array)
                                             : extent_of(array->subscript.base, axis);
    if (array->kind == EXPR_CONDITIONAL)
        return extent_of_either(array->conditional.then, array->conditional.otherwise, axis);
    return array->kind == EXPR_ARRAY ? extent_of_node(array, axis) : unknown;
}

const Type *fixed_type_of(Checker *checker, const Expr *array) {
    const Type *type = innermost(array->type);
    for (int axis = rank_of(array->type) - 1; axis >= 0; axis--) {
        Extent extent = extent_of(array, axis);
        if (extent.kind != EXTENT_CONSTANT || extent.offset < 1 ||
            extent.offset > MAX_LOCAL_BYTES / type->size)
            return NULL;
        type = type_array(checker->types, type, extent.offset);
    }
    return type;
}

ArrayShape *new_shape(Checker *checker, int rank) {
    return NEW(checker->arena, ArrayShape, rank, NEW_ARRAY(checker->arena, Extent, rank));
}

static Variable *new_name(Checker *checker, Span span) {
    return &new_unnamed(checker, VARIABLE_EXTENT, TYPE(I64), span)->variable;
}

// An extent that nothing else is known of still agrees with itself.
static void keep_shape(Checker *checker, LocalSymbol *local, ArrayShape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->extents[axis].kind == EXTENT_UNKNOWN)
            shape->extents[axis] = named_extent(new_name(checker, local->variable.span));
    local->shape = shape;
}

void shape_like(Checker *checker, LocalSymbol *local, const Expr *array) {
    ArrayShape *shape = new_shape(checker, rank_of(array->type));
    for (int axis = 0; axis < shape->rank; axis++)
        shape->extents[axis] = extent_of(array, axis);
    keep_shape(checker, local, shape);
}

// The body may write a scalar parameter, so its value at the call needs a name of its own.
static Extent at_call(Checker *checker, Extent extent) {
    if (!may_change(extent))
        return extent;
    LocalSymbol *parameter = local_of(extent.name);
    if (!parameter->at_call) {
        parameter->at_call = new_name(checker, extent.name->span);
        parameter->at_call->name = extent.name->name;
    }
    extent.name = parameter->at_call;
    return extent;
}

void shape_as_declared(Checker *checker, LocalSymbol *local, const ExprList *extents) {
    ArrayShape *shape = new_shape(checker, extents->count);
    for (int axis = 0; axis < shape->rank; axis++)
        shape->extents[axis] = at_call(checker, integer_as_extent(extents->items[axis]));
    keep_shape(checker, local, shape);
}
