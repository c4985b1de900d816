// Finds the operand that an expression of a pipeline stands for.
#include "expand/expander.h"

#include <string.h>

const Operand *bound_operand(const Expander *expander, const Variable *variable) {
    return table_get(&activation(expander)->operands, (const void *)&variable, sizeof(void *));
}

void bind_operand(Expander *expander, const Variable *variable, const Operand *operand) {
    table_put(expander->arena, &activation(expander)->operands, (const void *)&variable,
              sizeof(void *), operand);
}

Inst *host_integer(Expander *expander, const Expr *expr, const char *need) {
    const char *outer = expander->need;
    expander->need = need;
    Inst *value = ir_convert(expander->body, SCALAR_I64, build_scalar(&expander->builder, expr));
    expander->need = outer;
    return value;
}

Inst *host_size(Expander *expander, const Expr *expr, const char *need) {
    const Frame *outer = expander->builder.sizing;
    expander->builder.sizing = expander->builder.frame;
    Inst *size = host_integer(expander, expr, need);
    expander->builder.sizing = outer;
    return size;
}

const Operand *host_operand(Expander *expander, const Type *type, const Value *value, Span span) {
    Place place = {.element = type, .fixed = value->lanes[0]};
    if (value->count != 1) {
        place = new_local(&expander->builder, type, NULL);
        write_place(&expander->builder, place, value);
    }
    return NEW(expander->arena, Operand, OPERAND_HOST, type, .span = span, .place = place);
}

const Operand *stored(Expander *expander, const Operand *operand, const char *why) {
    if (operand->kind == OPERAND_STORED)
        return operand;
    const Operand *scratch =
        new_scratch(expander, operand->element, operand->rank, operand->shape, operand->span);
    assign(expander, scratch, operand, why);
    return scratch;
}

static const Operand *part_of(Expander *expander, const Operand *whole, const Type *type,
                              Inst *offset) {
    Operand *part = copy_operand(expander, stored(expander, whole, NULL));
    part->element = type;
    part->address = ir_binary(expander->body, OP_ADD, part->address, offset);
    return part;
}

// One value of a fixed array, a vector or a complex number, as a view of its elements.
static const Operand *unpacked(Expander *expander, const Operand *operand) {
    if (operand->rank)
        return operand;
    Operand *view = copy_operand(expander, stored(expander, operand, NULL));
    do {
        view->shape[view->rank++] = ir_i64(expander->body, view->element->length);
        view->element = view->element->element;
    } while (view->element->kind == TYPE_ARRAY && view->rank < MAX_RANK);
    make_dense(expander, view);
    return view;
}

// The subscripts in one pair of brackets all have the span of the whole.
static const char *quote_base(Expander *expander, const Expr *expr) {
    const Expr *base = expr->subscript.base;
    while ((base->kind == EXPR_INDEX || base->kind == EXPR_SLICE) &&
           base->span.end == expr->span.end)
        base = base->subscript.base;
    return quote(&expander->builder, base->span);
}

static Inst *checked_index(Expander *expander, const Expr *expr, Inst *extent) {
    Body *body = expander->body;
    Inst *index = host_integer(expander, expr->subscript.low, "an index");
    locate(&expander->builder, expr->span);
    build_check(&expander->builder, ir_binary(body, OP_BELOW, index, extent),
                arena_printf(expander->arena,
                             "index %s is out of range for axis %d of %s, whose extent is %s",
                             placeholder(expander->arena, 0, SCALAR_I64), expr->subscript.axis,
                             quote_base(expander, expr),
                             placeholder(expander->arena, 1, SCALAR_I64)),
                2, (Inst *[]){index, extent});
    return index;
}

const Operand *indexed_view(Expander *expander, const Expr *expr, const Operand *view, int axis) {
    return row_of(expander, view, axis, checked_index(expander, expr, view->shape[axis]));
}

static const Operand *index_operand(Expander *expander, const Expr *expr) {
    Body *body = expander->body;
    const Operand *base = place_operand(expander, expr->subscript.base);
    if (base->rank || expr->subscript.axis)
        return indexed_view(expander, expr, unpacked(expander, base), expr->subscript.axis);
    Inst *index = checked_index(expander, expr, ir_i64(body, base->element->length));
    return part_of(expander, base, expr->type, ir_with(body, OP_MULTIPLY, index, expr->type->size));
}

const Operand *sliced_view(Expander *expander, const Expr *expr, const Operand *view, int axis) {
    Body *body = expander->body;
    Arena *arena = expander->arena;
    Inst *extent = view->shape[axis];
    Inst *low = expr->subscript.low ? host_integer(expander, expr->subscript.low, "a slice")
                                    : ir_i64(body, 0);
    Inst *high =
        expr->subscript.high ? host_integer(expander, expr->subscript.high, "a slice") : extent;
    Inst *within = ir_binary(body, OP_AND, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), low),
                             ir_binary(body, OP_LESS_EQUAL, high, extent));
    locate(&expander->builder, expr->span);
    if (expr->subscript.low || expr->subscript.high)
        build_check(
            &expander->builder,
            ir_binary(body, OP_AND, within, ir_binary(body, OP_LESS_EQUAL, low, high)),
            arena_printf(arena, "slice %s:%s is out of range for axis %d of %s, whose extent is %s",
                         placeholder(arena, 0, SCALAR_I64), placeholder(arena, 1, SCALAR_I64),
                         expr->subscript.axis, quote_base(expander, expr),
                         placeholder(arena, 2, SCALAR_I64)),
            3, (Inst *[]){low, high, extent});
    return slice_of(expander, view, axis, low, high);
}

static void build_extents(Expander *expander, const Expr *expr, int first, Inst **shape) {
    const ExprList *operands = &expr->array.operands;
    for (int i = first; i < operands->count; i++) {
        if (first && is_inferred_extent(operands->items[i])) {
            shape[i - first] = ir_i64(expander->body, 1);
            continue;
        }
        Inst *extent = shape[i - first] = host_size(expander, operands->items[i], "an extent");
        locate(&expander->builder, operands->items[i]->span);
        build_check(&expander->builder, ir_with(expander->body, OP_BELOW, extent, EXTENT_LIMIT + 1),
                    arena_printf(expander->arena,
                                 "the extent %s is %s, which is not from 0 to 2^56",
                                 quote(&expander->builder, operands->items[i]->span),
                                 placeholder(expander->arena, 0, SCALAR_I64)),
                    1, &extent);
    }
}

static const Operand *scratch_operand(Expander *expander, const Expr *expr) {
    Inst *shape[MAX_RANK];
    build_extents(expander, expr, 0, shape);
    const Operand *scratch =
        new_scratch(expander, expr->type->element, (int)expr->type->length, shape, expr->span);
    if (expr->array.op == ARRAY_ZEROS)
        clear_operand(expander, scratch);
    return scratch;
}

// A product that wraps could pass for the right one, so its size is compared as a float too.
static Inst *holds_exactly(Expander *expander, Inst *const *shape, int rank, Inst *count) {
    Body *body = expander->body;
    Inst *size = ir_real(body, SCALAR_F64, 1);
    for (int axis = 0; axis < rank; axis++)
        size = ir_binary(body, OP_MULTIPLY, size, ir_convert(body, SCALAR_F64, shape[axis]));
    return ir_binary(body, OP_AND,
                     ir_binary(body, OP_EQUAL, product_of(expander, shape, rank), count),
                     ir_binary(body, OP_LESS, size, ir_real(body, SCALAR_F64, 0x1p62)));
}

// The others are in `shape`, with a 1 for this one.
static Inst *inferred_extent(Expander *expander, const Operand *base, Inst *const *shape,
                             int rank) {
    Body *body = expander->body;
    Inst *counts[] = {product_of(expander, base->shape, base->rank),
                      product_of(expander, shape, rank)};
    if (is_one(counts[1]))
        return counts[0];
    Inst *divisor = ir_with(body, OP_MAX, counts[1], 1);
    Inst *extent = ir_binary(body, OP_DIVIDE, counts[0], divisor);
    Inst *divides =
        ir_binary(body, OP_EQUAL, ir_binary(body, OP_MULTIPLY, extent, divisor), counts[0]);
    build_check(
        &expander->builder,
        ir_binary(body, OP_AND, ir_binary(body, OP_EQUAL, divisor, counts[1]), divides),
        arena_printf(expander->arena,
                     "%s has %s elements, so no one extent fits the -1 beside others that hold %s",
                     quote(&expander->builder, base->span),
                     placeholder(expander->arena, 0, SCALAR_I64),
                     placeholder(expander->arena, 1, SCALAR_I64)),
        2, counts);
    return extent;
}

static const Operand *reshape_operand(Expander *expander, const Expr *expr) {
    const Operand *base = array_operand(expander, expr->array.operands.items[0]);
    int rank = (int)expr->type->length;
    Inst *shape[MAX_RANK];
    build_extents(expander, expr, 1, shape);
    locate(&expander->builder, expr->span);
    for (int axis = 0; axis < rank; axis++)
        if (is_inferred_extent(expr->array.operands.items[axis + 1]))
            shape[axis] = inferred_extent(expander, base, shape, rank);
    Inst *counts[] = {product_of(expander, base->shape, base->rank),
                      product_of(expander, shape, rank)};
    build_check(&expander->builder, holds_exactly(expander, shape, rank, counts[0]),
                arena_printf(expander->arena, "%s has %s elements, but its new shape holds %s",
                             quote(&expander->builder, base->span),
                             placeholder(expander->arena, 0, SCALAR_I64),
                             placeholder(expander->arena, 1, SCALAR_I64)),
                2, counts);
    return reshaped(expander, base, rank, shape, expr->array.may_copy);
}

static const Operand *bitcast_operand(Expander *expander, const Expr *expr) {
    const Operand *base = array_operand(expander, expr->array.operands.items[0]);
    if (base->kind == OPERAND_COMPUTED)
        return place_operand(expander, expr->array.operands.items[1]);
    Operand *view = copy_operand(expander, base);
    view->element = expr->type->element;
    return view;
}

static const Operand *range_operand(Expander *expander, const Expr *expr) {
    Inst *count = NULL;
    build_extents(expander, expr, 0, &count);
    return counting(expander, count, expr->span);
}

// In `target += value` the target is an operand too, with the same place in the text.
static const Operand *each_operand(Expander *expander, const Expr *array) {
    const Selection *updated = expander->updated;
    if (updated && memcmp(&updated->span, &array->span, sizeof(Span)) == 0)
        return selected_elements(expander, updated);
    return array_operand(expander, array);
}

static const Operand *node_operand(Expander *expander, const Expr *expr) {
    const Expr *first = expr->array.operands.items[0];
    switch (expr->array.op) {
    case ARRAY_EACH: return each_operand(expander, first);
    case ARRAY_COMPUTED:
        return ends_product(expander, expr) ? expand_product(expander, expr, NULL, 0)
                                            : formula_operand(expander, first, false);
    case ARRAY_RANGE: return range_operand(expander, expr);
    case ARRAY_NEW_AXIS:
        return with_new_axis(expander, array_operand(expander, first), expr->array.axis);
    case ARRAY_TRANSPOSED:
        return permuted(expander, array_operand(expander, first), expr->array.order);
    case ARRAY_ZEROS:
    case ARRAY_EMPTY: return scratch_operand(expander, expr);
    case ARRAY_RESHAPE: return reshape_operand(expander, expr);
    case ARRAY_STEPPED: return stepped_operand(expander, expr);
    case ARRAY_ROLLED: return rolled_operand(expander, expr);
    case ARRAY_JOINED: return joined_operand(expander, expr);
    case ARRAY_BITCAST: return bitcast_operand(expander, expr);
    case ARRAY_CHOICE: return chosen_operand(expander, expr);
    case ARRAY_FUNCTION:
    case ARRAY_REDUCED:
    case ARRAY_HELD:
    case ARRAY_PRODUCT:
    case ARRAY_ASSIGN:
    case ARRAY_SCATTER:
    case ARRAY_SWAP:
    case ARRAY_LAUNCH: break;
    }
    return call_library(expander, expr, NULL);
}

// A gather asks again for the array that it indexes, to count through its other axes.
static const Operand *indexed_by_formula(const Expander *expander, const Expr *node) {
    for (int i = 0; expander->formula && i < expander->formula->inputs.count; i++) {
        const FormulaInput *input = &expander->formula->inputs.items[i];
        if (input->key == node->array.variable && !input->element_wise)
            return input->operand;
    }
    return NULL;
}

static const Operand *find_operand(Expander *expander, const Expr *expr) {
    if (expr->kind == EXPR_ARRAY) {
        const Operand *known = indexed_by_formula(expander, expr);
        return known ? known : node_operand(expander, expr);
    }
    if (expr->kind == EXPR_INDEX)
        return index_operand(expander, expr);
    if (expr->kind == EXPR_SLICE)
        return sliced_view(expander, expr, array_operand(expander, expr->subscript.base),
                           expr->subscript.axis);
    if (expr->kind == EXPR_FIELD)
        return part_of(expander, place_operand(expander, expr->field.base), expr->type,
                       ir_i64(expander->body, expr->field.field->offset));
    const Operand *bound =
        expr->kind == EXPR_VARIABLE ? bound_operand(expander, expr->variable) : NULL;
    if (bound && expr->variable->is_swapped && bound->cell)
        return current_scratch(expander, bound);
    return bound ? settled(expander, bound, NULL, 0) : evaluated(expander, expr);
}

const Operand *place_operand(Expander *expander, const Expr *expr) {
    const Guard *guard = expander->guard;
    expander->guard = NULL;
    bool is_guarded = guard && is_array_node(expr, ARRAY_FUNCTION) && expr->type->kind != TYPE_VIEW;
    Operand *operand = copy_operand(expander, is_guarded ? call_guarded(expander, expr, guard)
                                                         : find_operand(expander, expr));
    expander->guard = guard;
    operand->span = expr->span;
    return operand;
}

const Operand *array_operand(Expander *expander, const Expr *expr) {
    return unpacked(expander, place_operand(expander, expr));
}

const Operand *assigned_operand(Expander *expander, const Expr *expr) {
    bool is_array = expr->type->kind == TYPE_VIEW || expr->type->kind == TYPE_ARRAY;
    return is_array ? array_operand(expander, expr) : value_operand(expander, expr);
}

const Operand *value_operand(Expander *expander, const Expr *expr) {
    if (!touches_device(expander, expr)) {
        Value value = build_value(&expander->builder, expr);
        return host_operand(expander, expr->type, &value, expr->span);
    }
    if (is_device_place(expander, expr, true))
        return place_operand(expander, expr);
    return writes_anything(expander->arena, expr) ? evaluated(expander, expr)
                                                  : formula_operand(expander, expr, false);
}
