// What vectors have of the functions of arrays: `where`, `dot` and `length`.
#include "check/body/body.h"

// The value in a variable, as a vector with the lanes of `model`.
static Expr *hoist_lanes(Checker *checker, StmtList *statements, PendingValue *value,
                         const Type *lane, const Type *model) {
    return hoist(checker, statements, compute_as(checker, value, lane, model));
}

static PendingValue *lane_at(Checker *checker, PendingValue *value, int lane) {
    return value->type->kind == TYPE_VECTOR
               ? as_value(checker, make_part(checker, value->expr, lane))
               : value;
}

PendingValue *compare_lanes(Checker *checker, BinaryOperator op, PendingValue *left,
                            PendingValue *right, Span span) {
    PendingValue *sides[] = {require_number(checker, left), require_number(checker, right)};
    const Type *model = common_lanes(checker, sides, 2, span);
    if (!model)
        return poisoned(checker, span);
    StmtList statements = {0};
    for (int i = 0; i < 2; i++)
        if (!sides[i]->open)
            sides[i] = as_value(checker, hoist(checker, &statements, as_expr(checker, sides[i])));
    ExprList lanes = {0};
    for (int lane = 0; lane < model->length; lane++) {
        Expr *holds = compare(checker, op, lane_at(checker, sides[0], lane),
                              lane_at(checker, sides[1], lane), span);
        list_push(checker->arena, &lanes, make_convert(checker, holds, TYPE(U8)));
    }
    Expr *mask = make_compose(checker, with_lanes_of(checker, TYPE(U8), model), lanes, span);
    return as_value(checker, make_sequence(checker, statements, mask, span));
}

PendingValue *choose_lanes(Checker *checker, PendingValue *mask, const TermSyntax *call) {
    PendingValue *values[] = {mask, NULL, NULL};
    for (int i = 1; i < COUNT_OF(values); i++)
        values[i] = require_number(checker, check_value(checker, call->apply.items.items[i]));
    const Type *model = common_lanes(checker, values, COUNT_OF(values), call->span);
    StmtList statements = {0};
    mask = as_value(checker, hoist(checker, &statements, as_expr(checker, mask)));
    PendingValue *choice = apply_choice(checker, as_condition(checker, lane_at(checker, mask, 0)),
                                        values[1], values[2], call->span);
    if (!model || is_poisoned(choice))
        return poisoned(checker, call->span);
    // Literals alone have no use yet to take a type from, and only two f64 fit in a vector.
    const Type *lane =
        choice->open == OPEN_FLOAT && model->length > 2 ? TYPE(F32) : lane_of(choice->type);
    Expr *then = hoist_lanes(checker, &statements, values[1], lane, model);
    Expr *otherwise = hoist_lanes(checker, &statements, values[2], lane, model);
    ExprList lanes = {0};
    for (int i = 0; i < model->length; i++)
        list_push(checker->arena, &lanes,
                  make_conditional(checker, as_condition(checker, lane_at(checker, mask, i)),
                                   make_part(checker, then, i), make_part(checker, otherwise, i),
                                   call->span));
    Expr *result = make_compose(checker, with_lanes_of(checker, lane, model), lanes, call->span);
    PendingValue *value = as_value(checker, make_sequence(checker, statements, result, call->span));
    const Type *first = lane_of(values[values[1]->open ? 2 : 1]->type);
    if ((values[1]->open || values[2]->open) && !choice->open && promoted(first) == lane)
        value->lineage.narrow = first;
    return value;
}

static PendingValue *check_vector(Checker *checker, StmtList *statements, const TermSyntax *call,
                                  int position) {
    PendingValue *value =
        require_number(checker, check_value(checker, call->apply.items.items[position]));
    if (!is_poisoned(value) && value->type->kind != TYPE_VECTOR)
        return reject(checker, value->span,
                      scale_of(checker)->has_tiles
                          ? "for the product of two tiles, write a @ b"
                          : "for arrays, write sum(a * b), or sqrt(sum(a * a))",
                      "`%s` takes vectors, such as f32x4", call->apply.base->name);
    return as_value(checker, hoist(checker, statements, as_expr(checker, value)));
}

// Integers are multiplied and added in 64 bits, as in sum(a * b).
static Expr *add_products(Checker *checker, PendingValue *first, PendingValue *second,
                          const Type *type, Span span) {
    Expr *total = NULL;
    for (int lane = 0; lane < first->type->length; lane++) {
        Expr *left = compute(checker, lane_at(checker, first, lane), type);
        Expr *right = compute(checker, lane_at(checker, second, lane), type);
        if (total && class_of(type) == FLOATS) {
            total = make_primitive(checker, PRIMITIVE_FMA, type, EXPRS(checker, left, right, total),
                                   span);
        } else {
            Expr *product = make_binary(checker, BINARY_MULTIPLY, left, right, span);
            total = total ? make_binary(checker, BINARY_ADD, total, product, span) : product;
        }
    }
    return total;
}

PendingValue *check_dot(Checker *checker, const TermSyntax *call) {
    if (!check_argument_count(checker, call, 2, "a, b"))
        return check_in_vain(checker, &call->apply.items, call->span);
    StmtList statements = {0};
    PendingValue *sides[2];
    for (int i = 0; i < 2; i++)
        if (is_poisoned(sides[i] = check_vector(checker, &statements, call, i)))
            return sides[i];
    if (!common_lanes(checker, sides, 2, call->span))
        return poisoned(checker, call->span);
    const Type *type = common_type(sides[0]->type->element, sides[1]->type->element);
    if (class_of(type) & INTEGERS)
        type = (class_of(sides[0]->type) | class_of(sides[1]->type)) == UNSIGNED ? TYPE(U64)
                                                                                 : TYPE(I64);
    Expr *total = add_products(checker, sides[0], sides[1], type, call->span);
    PendingValue *value = as_value(checker, make_sequence(checker, statements, total, call->span));
    if (sides[0]->type == sides[1]->type && class_of(type) == FLOATS)
        value->lineage.narrow = sides[0]->type->element;
    return value;
}

PendingValue *check_vector_length(Checker *checker, const TermSyntax *call) {
    if (!check_argument_count(checker, call, 1, "v"))
        return check_in_vain(checker, &call->apply.items, call->span);
    StmtList statements = {0};
    PendingValue *vector = check_vector(checker, &statements, call, 0);
    if (is_poisoned(vector))
        return vector;
    const Type *lane = vector->type->element;
    const Type *type = class_of(lane) == FLOATS ? promoted(lane) : TYPE(F64);
    Expr *root = make_primitive(
        checker, PRIMITIVE_SQRT, type,
        EXPRS(checker, add_products(checker, vector, vector, type, call->span)), call->span);
    PendingValue *value = as_value(checker, make_sequence(checker, statements, root, call->span));
    value->lineage.narrow = class_of(lane) == FLOATS ? lane : TYPE(F32);
    return value;
}
