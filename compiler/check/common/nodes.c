// Makes the nodes of the typed tree.
#include "check/common/value.h"

Expr *new_expr(Checker *checker, ExprKind kind, const Type *type, Span span) {
    Expr *expr = NEW_ARRAY(checker->arena, Expr, 1);
    expr->kind = kind;
    expr->type = type;
    expr->span = span;
    return expr;
}

Expr *copy_expr(Checker *checker, const Expr *expr, Span span) {
    Expr *copy = arena_copy(checker->arena, expr, sizeof *expr);
    copy->span = span;
    return copy;
}

ExprList expr_list(Checker *checker, Expr *const *items, int count) {
    ExprList list = {NEW_ARRAY(checker->arena, Expr *, count), count, count};
    for (int i = 0; i < count; i++)
        list.items[i] = items[i];
    return list;
}

Expr *make_poison(Checker *checker, Span span) {
    checker->current->failed = true;
    if (checker->exhausted)
        return checker->exhausted->expr;
    return new_expr(checker, EXPR_POISON, type_poison(), span);
}

bool is_poison(const Expr *expr) {
    return expr->type == type_poison();
}

static bool any_poison(const ExprList *list) {
    LIST_EACH (item, list)
        if (is_poison(*item))
            return true;
    return false;
}

Expr *make_integer(Checker *checker, const Type *type, Wide value, Span span) {
    Range range = range_of_type(type);
    Expr *expr = new_expr(checker, EXPR_CONSTANT, type, span);
    expr->constant.bits = (uint64_t)(((value - range.low) & (range.high - range.low)) + range.low);
    return expr;
}

Expr *make_real(Checker *checker, const Type *type, long double value, Span span) {
    Expr *expr = new_expr(checker, EXPR_CONSTANT, type, span);
    expr->constant.real = float_round(type->scalar, value);
    return expr;
}

Expr *make_zero(Checker *checker, const Type *type, Span span) {
    return new_expr(checker, is_scalar_of(type, REALS | BOOLS) ? EXPR_CONSTANT : EXPR_COMPOSE, type,
                    span);
}

Expr *make_variable(Checker *checker, LocalSymbol *local, Span span) {
    if (local->variable.type == type_poison())
        return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_VARIABLE, local->variable.type, span);
    expr->variable = &local->variable;
    return expr;
}

Expr *make_function(Checker *checker, Instance *instance, Span span) {
    if (!instance)
        return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_FUNCTION, instance->function.type, span);
    expr->function = &instance->function;
    return expr;
}

static Expr *convert_parts(Checker *checker, const Expr *compose, const Type *type) {
    ExprList parts = {0};
    LIST_EACH (part, &compose->parts)
        list_push(checker->arena, &parts, make_convert(checker, *part, type->element));
    return make_compose(checker, type, parts, compose->span);
}

Expr *make_convert(Checker *checker, Expr *operand, const Type *type) {
    if (operand->type == type || is_poison(operand))
        return operand;
    if (operand->kind == EXPR_COMPOSE && type->element && !is_indexable(operand->type))
        return convert_parts(checker, operand, type);
    if (is_scalar_of(operand->type, REALS | BOOLS) && type->element)
        operand = make_convert(checker, operand, type->element);
    if (type_is_complex(type) && operand->type == type->element) {
        Expr *imaginary = make_zero(checker, type->element, operand->span);
        return make_compose(checker, type, EXPRS(checker, operand, imaginary), operand->span);
    }
    Expr *expr = fold_convert(checker, operand, type);
    if (!expr) {
        expr = new_expr(checker, EXPR_CONVERT, type, operand->span);
        expr->converted = operand;
    }
    return expr;
}

Expr *make_unary(Checker *checker, UnaryOperator op, Expr *operand, Span span) {
    Expr *expr = is_poison(operand) ? operand : fold_unary(checker, op, operand);
    if (!expr) {
        expr = new_expr(checker, EXPR_UNARY, operand->type, span);
        expr->unary.op = op;
        expr->unary.operand = operand;
    }
    expr->span = span;
    return expr;
}

Expr *make_binary(Checker *checker, BinaryOperator op, Expr *left, Expr *right, Span span) {
    if (is_poison(left) || is_poison(right))
        return make_poison(checker, span);
    Expr *expr = fold_binary(checker, op, left, right);
    if (!expr) {
        expr = new_expr(checker, EXPR_BINARY, is_comparison(op) ? TYPE(BOOL) : left->type, span);
        expr->binary.op = op;
        expr->binary.left = left;
        expr->binary.right = right;
    }
    expr->span = span;
    return expr;
}

Expr *make_conditional(Checker *checker, Expr *condition, Expr *then, Expr *otherwise, Span span) {
    if (is_poison(condition) || is_poison(then) || is_poison(otherwise))
        return make_poison(checker, span);
    if (condition->kind == EXPR_CONSTANT) {
        Expr *chosen = condition->constant.bits ? then : otherwise;
        return is_place(chosen) ? chosen : copy_expr(checker, chosen, span);
    }
    Expr *expr = new_expr(checker, EXPR_CONDITIONAL, then->type, span);
    expr->conditional.condition = condition;
    expr->conditional.then = then;
    expr->conditional.otherwise = otherwise;
    return expr;
}

Expr *make_primitive(Checker *checker, Primitive which, const Type *type, ExprList arguments,
                     Span span) {
    if (any_poison(&arguments))
        return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_PRIMITIVE, type, span);
    expr->primitive.which = which;
    expr->primitive.arguments = arguments;
    if (primitive_is(precise_form(which), IN_LIBRARY))
        checker->uses_math[precise_form(which)][lane_of(type)->size == 8] = true;
    Expr *folded = fold_primitive(checker, expr, false);
    return folded ? folded : expr;
}

Expr *make_index(Checker *checker, Expr *base, Expr *index, int axis, Span span) {
    if (is_poison(base) || is_poison(index))
        return make_poison(checker, span);
    const Type *type = base->type->element;
    if (base->type->kind == TYPE_VIEW && base->type->length > 1)
        type = type_view(checker->types, type, (int)base->type->length - 1);
    if (index->kind == EXPR_CONSTANT && is_constant(base) && integer_of(index) >= 0 &&
        integer_of(index) < base->type->length) {
        int64_t position = (int64_t)integer_of(index);
        return copy_expr(checker,
                         constant_part(checker, base, position, position * type->size, type), span);
    }
    Expr *expr = new_expr(checker, EXPR_INDEX, type, span);
    expr->subscript.base = base;
    expr->subscript.low = index;
    expr->subscript.axis = axis;
    return expr;
}

Expr *make_part(Checker *checker, Expr *base, int position) {
    return make_index(checker, base, make_integer(checker, TYPE(I32), position, base->span), 0,
                      base->span);
}

Expr *make_field(Checker *checker, Expr *base, const Field *field, Span span) {
    if (is_constant(base))
        return copy_expr(checker,
                         constant_part(checker, base, field - base->type->fields.items,
                                       field->offset, field->type),
                         span);
    Expr *expr = new_expr(checker, EXPR_FIELD, field->type, span);
    expr->field.base = base;
    expr->field.field = field;
    return expr;
}

Expr *make_compose(Checker *checker, const Type *type, ExprList parts, Span span) {
    if (any_poison(&parts))
        return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_COMPOSE, type, span);
    expr->parts = parts;
    return expr;
}

Expr *make_assign(Checker *checker, Expr *target, Expr *value, Span span) {
    if (is_poison(target) || is_poison(value))
        return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_ASSIGN,
                          target->type == value->type ? value->type : type_void(), span);
    expr->assign.target = target;
    expr->assign.value = value;
    return expr;
}

Expr *make_call(Checker *checker, Expr *callee, ExprList arguments, Span span) {
    if (is_poison(callee) || any_poison(&arguments))
        return make_poison(checker, span);
    Expr *expr = new_expr(checker, EXPR_CALL, callee->type->element, span);
    expr->call.callee = callee;
    expr->call.arguments = arguments;
    list_push(checker->arena, &checker->current->calls, (CallSite){expr, checker->current->host});
    return expr;
}

Expr *make_sequence(Checker *checker, StmtList statements, Expr *value, Span span) {
    if (statements.count == 0 || is_poison(value))
        return value;
    Expr *expr = new_expr(checker, EXPR_SEQUENCE, value->type, span);
    expr->sequence.statements = statements;
    if (value->type == type_void())
        list_push(checker->arena, &expr->sequence.statements, make_expression_stmt(checker, value));
    else
        expr->sequence.value = value;
    return expr;
}

Stmt *new_stmt(Checker *checker, StmtKind kind, Span span) {
    Stmt *stmt = NEW_ARRAY(checker->arena, Stmt, 1);
    stmt->kind = kind;
    stmt->span = span;
    return stmt;
}

Stmt *make_expression_stmt(Checker *checker, Expr *expr) {
    Stmt *stmt = new_stmt(checker, STMT_EXPRESSION, expr->span);
    stmt->expression = expr;
    return stmt;
}

Stmt *make_declare(Checker *checker, LocalSymbol *local, Expr *initial) {
    Stmt *stmt = new_stmt(checker, STMT_DECLARE, local->variable.span);
    stmt->declare.variable = &local->variable;
    stmt->declare.initial = initial;
    return stmt;
}

Expr *hoist(Checker *checker, StmtList *statements, Expr *expr) {
    if (is_poison(expr) || is_constant(expr))
        return expr;
    bool named = is_indexable(expr->type) && is_place(expr);
    LocalSymbol *local =
        new_unnamed(checker, named ? VARIABLE_REFERENCE : VARIABLE_LOCAL, expr->type, expr->span);
    local->origin = named ? place_origin(expr) : NULL;
    list_push(checker->arena, statements, make_declare(checker, local, expr));
    return make_variable(checker, local, expr->span);
}
