// Questions about an expression: whether it is a place, whose, and whether it has effects.
#include "check/common/nodes.h"

Expr *detached_copy(Checker *checker, const Expr *expr) {
    Expr *copy = copy_expr(checker, expr, expr->span);
    ExprList *list = listed_operands(copy);
    if (list)
        *list = expr_list(checker, list->items, list->count);
    return copy;
}

static bool any_effects(const ExprList *list) {
    LIST_EACH (item, list)
        if (has_effects(*item))
            return true;
    return false;
}

bool has_effects(const Expr *expr) {
    if (!expr)
        return false;
    switch (expr->kind) {
    case EXPR_INDEX:
    case EXPR_SLICE:
    case EXPR_EXTENT:
        return has_effects(expr->subscript.base) || has_effects(expr->subscript.low) ||
               has_effects(expr->subscript.high);
    case EXPR_FIELD: return has_effects(expr->field.base);
    case EXPR_UNARY: return has_effects(expr->unary.operand);
    case EXPR_BINARY: return has_effects(expr->binary.right) || has_effects(expr->binary.left);
    case EXPR_CONDITIONAL:
        return has_effects(expr->conditional.condition) || has_effects(expr->conditional.then) ||
               has_effects(expr->conditional.otherwise);
    case EXPR_CONVERT: return has_effects(expr->converted);
    case EXPR_COMPOSE: return any_effects(&expr->parts);
    case EXPR_PRIMITIVE:
        return primitive_is(expr->primitive.which, ACTS) || any_effects(&expr->primitive.arguments);
    case EXPR_CONSTANT:
    case EXPR_DATA:
    case EXPR_FUNCTION:
    case EXPR_VARIABLE: return false;
    case EXPR_POISON:
    case EXPR_ASSIGN:
    case EXPR_CALL:
    case EXPR_PRINT:
    case EXPR_SEQUENCE:
    case EXPR_ARRAY: break;
    }
    return true;
}

bool is_new_array(const Expr *expr) {
    return root_of(expr)->kind == EXPR_ARRAY;
}

bool is_place(const Expr *expr) {
    const Expr *root = root_of(expr);
    Expr *sides[2];
    return root->kind == EXPR_VARIABLE || root->kind == EXPR_DATA ||
           is_choice_of_places(root, sides) ||
           (root->kind == EXPR_ARRAY && root->type->kind == TYPE_VIEW);
}

LocalSymbol *place_variable(const Expr *expr) {
    expr = root_of(expr);
    return expr->kind == EXPR_VARIABLE ? local_of(expr->variable) : NULL;
}

LocalSymbol *place_origin(const Expr *expr) {
    LocalSymbol *local = place_variable(expr);
    return local && local->origin ? local->origin : local;
}
