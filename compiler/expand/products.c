// `a @ b`, which the library works out as a[batch, m, k] times b[batch, k, n]. The formula around
// it becomes a drain, so that the kernel which stores the product stores the statement's result.
#include "expand/expander.h"

#include "lang/array_functions.h"

// A side with more operands than this is not worked out again each time that it is read.
enum { MAX_CHEAP_OPERANDS = 6 };

typedef struct Product {
    const Expr *expr;
    const Operand *sides[2]; // matrices, with the same batch axes
    bool is_vector[2];       // so the result lacks that side's outer axis
    const Operand *given;    // stands for the result in a formula
} Product;

bool is_product(const Expr *expr) {
    return is_array_node(expr, ARRAY_FUNCTION) && expr->array.function == &matrix_product;
}

typedef struct ProductSearch {
    int64_t rank;
    const Expr *each;
} ProductSearch;

static bool note_product(Visitor *visitor, const Expr *expr) {
    ProductSearch *search = visitor->context;
    const Expr *array = is_array_node(expr, ARRAY_EACH) ? expr->array.operands.items[0] : NULL;
    if (array && is_product(array) && array->type->length == search->rank)
        search->each = expr;
    return expr->kind != EXPR_ARRAY;
}

// The ARRAY_EACH of the last product in a formula that has as many axes as the formula; or NULL.
static const Expr *product_within(Expander *expander, const Expr *expr) {
    if (!is_array_node(expr, ARRAY_COMPUTED))
        return NULL;
    ProductSearch search = {expr->type->length};
    visit_expr(&(Visitor){expander->arena, note_product, .context = &search},
               expr->array.operands.items[0]);
    return search.each;
}

bool ends_product(Expander *expander, const Expr *expr) {
    return is_product(expr) || product_within(expander, expr);
}

// ---- The two sides.

static bool note_costly(Visitor *visitor, const Expr *expr) {
    *(bool *)visitor->context |=
        expr->kind == EXPR_CALL || expr->kind == EXPR_PRIMITIVE || expr->kind == EXPR_INDEX;
    return expr->kind != EXPR_ARRAY;
}

static bool is_costly(Expander *expander, const Operand *operand) {
    bool costly = false;
    visit_expr(&(Visitor){expander->arena, note_costly, .context = &costly}, operand->formula);
    LIST_EACH (input, &operand->inputs)
        costly |= is_costly(expander, input->operand);
    return costly;
}

// Which axis of a side's matrices is dense, from best to worst.
typedef enum Grain { ALONG_ROWS, DOWN_COLUMNS, NO_GRAIN } Grain;

static Grain grain_of(Expander *expander, const Operand *side) {
    Grain grain = ALONG_ROWS;
    LIST_EACH (input, &side->inputs) {
        Grain own = input->element_wise ? grain_of(expander, input->operand) : ALONG_ROWS;
        grain = own > grain ? own : grain;
    }
    if (side->kind != OPERAND_STORED)
        return grain;
    const Operand *present = present_axes(expander, side);
    if (present->layout != LAYOUT_STRIDED)
        return ALONG_ROWS;
    bool is_matrix = present->rank == 2 && !(side->absent >> (side->rank - 2));
    return is_matrix && is_transpose(present) ? DOWN_COLUMNS : NO_GRAIN;
}

static const Operand *find_side(Expander *expander, const Expr *expr) {
    const Operand *side = array_operand(expander, expr);
    Cost cost = cost_of(expander, side);
    bool is_dear =
        cost.arrays > 1 || cost.operands > MAX_CHEAP_OPERANDS || is_costly(expander, side);
    if (is_dear)
        return stored(expander, side, "`@` reads each element many times");
    if (grain_of(expander, squeezed(expander, side)) != NO_GRAIN)
        return side;
    const Operand *copy = new_scratch(expander, side->element, side->rank, side->shape, side->span);
    assign(expander, copy, side, "`@` needs dense rows or columns");
    return copy;
}

// Gives the extent that they have in common.
static Inst *check_inner_extents(Expander *expander, const Product *product) {
    Arena *arena = expander->arena;
    Builder *builder = &expander->builder;
    const Operand *a = product->sides[0], *b = product->sides[1];
    Inst *extents[] = {a->shape[a->rank - 1], b->shape[b->rank - 2]};
    locate(builder, product->expr->span);
    if (!surely_equal(extents[0], extents[1]))
        build_check(builder, ir_binary(expander->body, OP_EQUAL, extents[0], extents[1]),
                    arena_printf(arena, "%s has %s %s, but %s has %s %s", quote(builder, a->span),
                                 placeholder(arena, 0, SCALAR_I64),
                                 product->is_vector[0] ? "elements" : "columns",
                                 quote(builder, b->span), placeholder(arena, 1, SCALAR_I64),
                                 product->is_vector[1] ? "elements" : "rows"),
                    2, extents);
    return extents[extents[1]->op == OP_CONSTANT];
}

// Gives each side the batch and its outer extent from `shape`, which is [batch..., m, n]. The
// `agreed` axes of that need no check.
static void stretch_sides(Expander *expander, Product *product, int rank, Inst *const *shape,
                          Inst *inner, unsigned agreed) {
    for (int i = 0; i < 2; i++) {
        const Operand *side = product->sides[i];
        Inst *own[MAX_RANK];
        unsigned sure = agreed;
        for (int axis = 0; axis < rank; axis++) {
            bool is_inner = axis == rank - 1 - i;
            own[axis] = is_inner ? inner : shape[axis];
            sure |= (unsigned)is_inner << axis;
        }
        product->sides[i] =
            stretched(expander, side, rank, own, sure >> (rank - side->rank), "the other operands");
    }
}

static Inst *batch_extent(Expander *expander, const Operand *side, int axis, int rank) {
    int own = axis - (rank - side->rank);
    return own < 0 ? ir_i64(expander->body, 1) : side->shape[own];
}

// Its strides show what happens to it in a formula: each stays 1 unless its axis may be broadcast.
static const Operand *new_given(Expander *expander, const Product *product, int rank,
                                Inst *const *shape) {
    const Type *type = product->expr->type;
    Operand *given =
        NEW(expander->arena, Operand, OPERAND_GIVEN, type->kind == TYPE_VIEW ? type->element : type,
            .span = product->expr->span, .address = ir_i64(expander->body, 0));
    for (int axis = 0; axis < rank; axis++)
        if (axis < rank - 2 || !product->is_vector[axis - (rank - 2)]) {
            given->strides[given->rank] = ir_i64(expander->body, 1);
            given->shape[given->rank++] = shape[axis];
        }
    return given;
}

static Product find_product(Expander *expander, const Expr *expr) {
    const Guard *guard = expander->guard;
    expander->guard = NULL;
    Product product = {expr};
    for (int i = 0; i < 2; i++) {
        const Operand *side =
            find_side(expander, expr->array.operands.items[0]->call.arguments.items[i]);
        product.is_vector[i] = side->rank == 1;
        product.sides[i] = side->rank == 1 ? with_new_axis(expander, side, i) : side;
    }
    expander->guard = guard;
    const Operand *a = product.sides[0], *b = product.sides[1];
    Inst *inner = check_inner_extents(expander, &product);
    int rank = a->rank > b->rank ? a->rank : b->rank;
    Inst *shape[MAX_RANK];
    for (int axis = 0; axis < rank - 2; axis++)
        shape[axis] = broadcast_extent(expander, batch_extent(expander, a, axis, rank),
                                       batch_extent(expander, b, axis, rank));
    shape[rank - 2] = a->shape[a->rank - 2];
    shape[rank - 1] = b->shape[b->rank - 1];
    stretch_sides(expander, &product, rank, shape, inner, 0);
    product.given = new_given(expander, &product, rank, shape);
    return product;
}

// ---- The call.

enum { A, B, C, MATRICES };

static const Operand *flag(Expander *expander, bool holds, Span span) {
    Value value = scalar_value(ir_bool(expander->body, holds));
    return host_operand(expander, type_scalar(SCALAR_BOOL), &value, span);
}

// With one b for the whole batch, the matrices of a are the rows of one tall matrix.
static void stack_rows(Expander *expander, const Operand **all) {
    if (steps_along(all[B], 0))
        return;
    const Operand *stacked[] = {all[A], all[C]};
    fold_first_axis(expander, stacked, 2);
    all[A] = stacked[0];
    all[C] = stacked[1];
    Inst *shape[] = {all[A]->shape[0], all[B]->shape[1], all[B]->shape[2]};
    all[B] = stretched(expander, row_of(expander, all[B], 0, ir_i64(expander->body, 0)), 3, shape,
                       ~0U, NULL);
}

// A matrix times a vector is the vector times the transpose, so the library needs only that.
static void put_vector_first(Expander *expander, const Operand **all) {
    if (!is_one(all[C]->shape[2]))
        return;
    const Operand *a = all[A];
    all[A] = with_last_axes_swapped(expander, all[B]);
    all[B] = with_last_axes_swapped(expander, a);
    all[C] = with_last_axes_swapped(expander, all[C]);
}

static void multiply_batch(Expander *expander, const Expr *expr, const Operand **all) {
    stack_rows(expander, all);
    put_vector_first(expander, all);
    Arguments arguments = {0};
    for (int i = A; i <= B; i++) {
        Operand *side = copy_operand(expander, squeezed(expander, all[i]));
        side->is_read_in_place = true;
        list_push(expander->arena, &arguments, side);
    }
    for (int i = A; i <= B; i++)
        list_push(
            expander->arena, &arguments,
            flag(expander, grain_of(expander, arguments.items[i]) == DOWN_COLUMNS, expr->span));
    for (int i = A; i <= B; i++)
        list_push(expander->arena, &arguments,
                  flag(expander, all[i]->kind == OPERAND_COMPUTED, expr->span));
    list_push(expander->arena, &arguments, all[C]);
    inline_pipeline(expander, pipeline_of(expr), arguments, expr->span);
}

// The library takes one batch axis. Two become one where their strides allow, and else the first is
// a loop in the stub.
static void multiply_batches(Expander *expander, const Expr *expr, const Operand **all) {
    Body *body = expander->body;
    for (int i = 0; i < MATRICES; i++)
        all[i] =
            squeezed(expander, all[i]->rank == 2 ? with_new_axis(expander, all[i], 0) : all[i]);
    if (all[C]->rank == 3) {
        multiply_batch(expander, expr, all);
        return;
    }
    fold_first_axis(expander, all, MATRICES);
    Open loop = ir_for(body, ir_i64(body, 0), all[C]->shape[0], ir_i64(body, 1));
    for (int i = 0; i < MATRICES; i++)
        all[i] = row_of(expander, all[i], 0, loop.inst);
    multiply_batch(expander, expr, all);
    ir_close(body, loop);
}

static const Operand *given_in(const Operand *value) {
    LIST_EACH (input, &value->inputs)
        if (input->operand->kind == OPERAND_GIVEN)
            return input->operand;
    return value;
}

// The value has the target's shape, and so has the product in it, but for first axes of extent 1.
static void multiply_into(Expander *expander, Product product, const Operand *target,
                          const Operand *value) {
    int held = expander->held.count;
    const Operand *all[] = {product.sides[0], product.sides[1], NULL};
    const Operand *given = given_in(value);
    all[C] = drain_into(expander, target, value, given->element);
    unsigned agreed = 0;
    for (int axis = 0; axis < product.given->rank; axis++)
        agreed |= (unsigned)is_one(given->strides[axis + given->rank - product.given->rank])
                  << axis;
    while (all[C]->rank > product.given->rank)
        all[C] = row_of(expander, all[C], 0, ir_i64(expander->body, 0));
    int rank = all[A]->rank;
    for (int i = 0; i < 2; i++)
        if (product.is_vector[i]) {
            int axis = rank - 2 + i;
            all[C] = with_new_axis(expander, all[C], axis);
            agreed = (agreed & ((1U << axis) - 1)) | agreed >> axis << (axis + 1);
        }
    for (int i = 0; i < 2; i++)
        product.sides[i] = kept_apart(expander, product.sides[i], target, false);
    // An extent that only the stub finds to be 1 is broadcast by repeating a side.
    stretch_sides(expander, &product, rank, all[C]->shape, all[A]->shape[rank - 1], agreed);
    all[A] = product.sides[0];
    all[B] = product.sides[1];
    multiply_batches(expander, product.expr, all);
    release_scratch(expander, held);
}

static const Operand *multiply_into_scratch(Expander *expander, const Product *product,
                                            const Operand *value) {
    const Operand *scratch =
        new_scratch(expander, value->element, value->rank, value->shape, value->span);
    multiply_into(expander, *product, scratch, value);
    return scratch;
}

// The same formula, reading the product from scratch.
static const Operand *after_product(Expander *expander, const Product *product,
                                    const Operand *value) {
    const Operand *scratch = multiply_into_scratch(expander, product, product->given);
    Operand *changed = copy_operand(expander, value);
    LIST_EACH (input, &changed->inputs)
        if (input->operand->kind == OPERAND_GIVEN)
            input->operand = stretched(expander, scratch, value->rank, value->shape, input->agreed,
                                       "the other operands");
    return changed;
}

const Operand *expand_product(Expander *expander, const Expr *expr, const Operand *target,
                              unsigned agreed) {
    const Expr *each = product_within(expander, expr);
    Product product = find_product(expander, each ? each->array.operands.items[0] : expr);
    const Operand *value =
        each ? formula_around(expander, expr->array.operands.items[0], each, product.given)
             : product.given;
    if (given_in(value)->absent || lane_count(value->element) != 1 ||
        calls_awkward_function(expander, value) ||
        cost_of(expander, value).operands > MAX_FUSED_OPERANDS)
        return after_product(expander, &product, value);
    const Operand *whole = target ? stretched(expander, value, target->rank, target->shape, agreed,
                                              quote(&expander->builder, target->span))
                                  : NULL;
    if (!whole || given_in(whole)->absent)
        return multiply_into_scratch(expander, &product, value);
    multiply_into(expander, product, target, whole);
    return target;
}
