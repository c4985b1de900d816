// The operator `@` on tiles: its shape, its check, and the statement that it may be a term of.
#include "tile/product.h"
#include "lang/visit.h"

#include <math.h>

static void check_depths(Tiler *tiler, const TileProduct *product) {
    Builder *builder = &tiler->builder;
    Arena *arena = builder->arena;
    Expr *const *sides = product->expr->array.operands.items;
    Inst *depths[] = {product->operands[ROWS].place.axes[INNER].extent,
                      product->operands[COLUMNS].place.axes[INNER].extent};
    if (depths[0] != depths[1])
        build_check(builder, ir_binary(tiler->body, OP_EQUAL, depths[0], depths[1]),
                    arena_printf(arena, "%s has %s columns, but %s has %s rows",
                                 quote(builder, sides[0]->span), placeholder(arena, 0, SCALAR_I64),
                                 quote(builder, sides[1]->span), placeholder(arena, 1, SCALAR_I64)),
                    2, depths);
}

// A tile of one row or column is kept in every thread, but a product leaves it in only some. So it
// is a slice of a tile that has two.
static Place new_result(Tiler *tiler, const TileProduct *product, const Place *like) {
    Body *body = tiler->body;
    Place padded = *like;
    padded.axes = arena_copy(body->arena, like->axes, 2 * sizeof(Axis));
    for (Axis *axis = padded.axes; axis < padded.axes + 2; axis++)
        if (constant_or_zero(axis->extent) == 1)
            *axis = (Axis){ir_i64(body, 2), .present = present_count(axis)};
    return new_register_tile(tiler, product->expr, &padded, COLUMNS);
}

static Place with_shape(Tiler *tiler, Place tile, const Place *like) {
    tile.axes = arena_copy(tiler->body->arena, tile.axes, 2 * sizeof(Axis));
    for (int axis = 0; axis < 2; axis++) {
        tile.axes[axis].extent = like->axes[axis].extent;
        tile.axes[axis].present = like->axes[axis].present;
    }
    return tile;
}

Place build_product(Tiler *tiler, const Expr *expr) {
    Builder *builder = &tiler->builder;
    TileProduct *product = NEW(builder->arena, TileProduct, expr, .is_fresh = true);
    Operand *operands = product->operands;
    operands[ROWS].place = build_array(builder, expr->array.operands.items[0]);
    operands[COLUMNS].place =
        turned_place(tiler, build_array(builder, expr->array.operands.items[1]));
    locate(builder, expr->span);
    check_depths(tiler, product);
    product->depth = lesser_count(tiler->body, present_count(&operands[ROWS].place.axes[INNER]),
                                  present_count(&operands[COLUMNS].place.axes[INNER]));
    Axis axes[2];
    TileShape shape = {.operands = operands[ROWS].place.element};
    for (int side = 0; side < 2; side++) {
        study_operand(tiler, &operands[side]);
        note_counts(tiler, &operands[side].place);
        axes[side] = operands[side].place.axes[OUTER];
        shape.extents[side] = constant_or_zero(axes[side].extent);
        shape.is_deep[side] = operands[side].is_deep;
    }
    shape.reads_tile = operands[ROWS].reads_tile;
    note_shape(tiler, shape);
    Place like = {expr->type->element, .rank = 2, .axes = axes};
    if (!tiler->launch) {
        multiply_on_cpu(tiler, product, &like);
        return product->result;
    }
    product->result = new_result(tiler, product, &like);
    if (expr == tiler->postponed && !setbacks_of(tiler, expr)->is_shared) {
        tiler->waiting = product;
        return with_shape(tiler, product->result, &like);
    }
    multiply_on_gpu(tiler, product);
    return with_shape(tiler, settle_tile(tiler, product->result), &like);
}

static const Expr *product_in(const Expr *term) {
    const Expr *array = is_array_node(term, ARRAY_EACH) ? term->array.operands.items[0] : NULL;
    return array && is_array_node(array, ARRAY_PRODUCT) ? array : NULL;
}

// The product that a formula adds last, or NULL.
static const Expr *last_term(const Expr *value) {
    const Expr *sum = is_array_node(value, ARRAY_COMPUTED) ? value->array.operands.items[0] : value;
    if (sum->kind == EXPR_PRIMITIVE && sum->primitive.which == PRIMITIVE_FMA)
        return product_in(sum->primitive.arguments.items[2]);
    if (sum->kind != EXPR_BINARY || sum->binary.op != BINARY_ADD)
        return NULL;
    return product_in(sum->binary.right) ? product_in(sum->binary.right)
                                         : product_in(sum->binary.left);
}

static bool has_shape_of(const Place *tile, const Place *other) {
    return other->rank == 2 && tile->axes[ROWS].extent == other->axes[ROWS].extent &&
           tile->axes[COLUMNS].extent == other->axes[COLUMNS].extent;
}

// The sum is worked out with the product at -0, which changes no other term, and the instructions
// then go on from that. Otherwise the result and the product would both need registers.
static Place add_to_other_terms(Tiler *tiler, TileProduct *product, Place sum,
                                const Place *target) {
    Body *body = tiler->body;
    Scalar type = lane_type(product->result.element);
    Place result = product->result;
    if (!held_at(*target) || !has_shape_of(&result, &sum)) {
        multiply_on_gpu(tiler, product);
        return sum;
    }
    fill_tile(tiler, result,
              scalar_is_float(type) ? ir_real(body, type, -0.0) : ir_zero(body, type));
    result = with_shape(tiler, result, &sum);
    for (int axis = 0; axis < 2; axis++)
        if (target->axes[axis].present)
            result.axes[axis].present =
                lesser_count(body, target->axes[axis].present, present_count(&sum.axes[axis]));
    assign_tile(tiler, NULL, result, sum);
    product->is_fresh = false;
    multiply_on_gpu(tiler, product);
    return result;
}

void build_tile_assignment(Tiler *tiler, const Expr *assignment) {
    const Expr *outer = tiler->postponed;
    TileProduct *waiting = tiler->waiting;
    const Expr *value = assignment->array.operands.items[1];
    tiler->postponed = writes_anything(tiler->body->arena, value) ? NULL : last_term(value);
    tiler->waiting = NULL;
    Place target, source;
    build_sides(&tiler->builder, assignment, &target, &source);
    replace_counts(tiler, assignment, &target, &source);
    note_skips(tiler, assignment, &target, &source);
    if (tiler->waiting)
        source = add_to_other_terms(tiler, tiler->waiting, source, &target);
    assign_tile(tiler, assignment, target, source);
    tiler->postponed = outer;
    tiler->waiting = waiting;
}
