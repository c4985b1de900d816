// Walks the typed tree.
#include "lang/visit.h"

static void add_operand(Arena *arena, OperandList *list, Expr **operand) {
    if (*operand)
        list_push(arena, list, operand);
}

ExprList *listed_operands(Expr *expr) {
    if (expr->kind == EXPR_COMPOSE)
        return &expr->parts;
    if (expr->kind == EXPR_CALL)
        return &expr->call.arguments;
    if (expr->kind == EXPR_ARRAY)
        return &expr->array.operands;
    return expr->kind == EXPR_PRIMITIVE ? &expr->primitive.arguments : NULL;
}

OperandList operands_of(Arena *arena, Expr *expr) {
    OperandList list = {0};
    switch (expr->kind) {
    case EXPR_INDEX:
    case EXPR_SLICE:
    case EXPR_EXTENT:
        add_operand(arena, &list, &expr->subscript.base);
        add_operand(arena, &list, &expr->subscript.low);
        add_operand(arena, &list, &expr->subscript.high);
        break;
    case EXPR_BINARY:
        add_operand(arena, &list, &expr->binary.left);
        add_operand(arena, &list, &expr->binary.right);
        break;
    case EXPR_CONDITIONAL:
        add_operand(arena, &list, &expr->conditional.condition);
        add_operand(arena, &list, &expr->conditional.then);
        add_operand(arena, &list, &expr->conditional.otherwise);
        break;
    case EXPR_ASSIGN:
        add_operand(arena, &list, &expr->assign.target);
        add_operand(arena, &list, &expr->assign.value);
        break;
    case EXPR_PRINT:
        LIST_EACH (piece, &expr->print)
            add_operand(arena, &list, &piece->argument);
        break;
    case EXPR_FIELD: add_operand(arena, &list, &expr->field.base); break;
    case EXPR_UNARY: add_operand(arena, &list, &expr->unary.operand); break;
    case EXPR_CONVERT: add_operand(arena, &list, &expr->converted); break;
    case EXPR_CALL: add_operand(arena, &list, &expr->call.callee); break;
    case EXPR_SEQUENCE: add_operand(arena, &list, &expr->sequence.value); break;
    case EXPR_POISON:
    case EXPR_CONSTANT:
    case EXPR_DATA:
    case EXPR_FUNCTION:
    case EXPR_VARIABLE:
    case EXPR_COMPOSE:
    case EXPR_PRIMITIVE:
    case EXPR_ARRAY: break;
    }
    ExprList *more = listed_operands(expr);
    if (more)
        LIST_EACH (item, more)
            add_operand(arena, &list, item);
    return list;
}

static void visit_list(Visitor *visitor, const StmtList *statements) {
    LIST_EACH (stmt, statements)
        visit_stmt(visitor, *stmt);
}

void visit_operands(Visitor *visitor, const Expr *expr) {
    if (expr->kind == EXPR_SEQUENCE)
        visit_list(visitor, &expr->sequence.statements);
    OperandList operands = operands_of(visitor->arena, (Expr *)expr);
    LIST_EACH (operand, &operands)
        visit_expr(visitor, **operand);
}

void visit_expr(Visitor *visitor, const Expr *expr) {
    if (expr && (!visitor->expr || visitor->expr(visitor, expr)))
        visit_operands(visitor, expr);
}

void visit_stmt(Visitor *visitor, const Stmt *stmt) {
    if (!stmt || (visitor->stmt && !visitor->stmt(visitor, stmt)))
        return;
    switch (stmt->kind) {
    case STMT_EXPRESSION:
    case STMT_RETURN: visit_expr(visitor, stmt->expression); break;
    case STMT_DECLARE: visit_expr(visitor, stmt->declare.initial); break;
    case STMT_BLOCK: visit_list(visitor, &stmt->block); break;
    case STMT_IF:
        visit_expr(visitor, stmt->branch.condition);
        visit_stmt(visitor, stmt->branch.then);
        visit_stmt(visitor, stmt->branch.otherwise);
        break;
    case STMT_LOOP:
        visit_expr(visitor, stmt->loop.condition);
        visit_stmt(visitor, stmt->loop.body);
        visit_expr(visitor, stmt->loop.step);
        break;
    case STMT_SWITCH:
        visit_expr(visitor, stmt->choice.subject);
        LIST_EACH (item, &stmt->choice.cases)
            visit_list(visitor, &item->statements);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE: break;
    }
}

bool is_array_node(const Expr *expr, ArrayOperator op) {
    return expr->kind == EXPR_ARRAY && expr->array.op == op;
}

bool is_inferred_extent(const Expr *extent) {
    return extent->kind == EXPR_CONSTANT && extent->constant.bits == UINT64_MAX;
}

Expr *base_of(const Expr *expr) {
    if (expr->kind == EXPR_INDEX || expr->kind == EXPR_SLICE)
        return expr->subscript.base;
    if (is_array_node(expr, ARRAY_RESHAPE) || is_array_node(expr, ARRAY_NEW_AXIS) ||
        is_array_node(expr, ARRAY_TRANSPOSED) || is_array_node(expr, ARRAY_BITCAST) ||
        is_array_node(expr, ARRAY_STEPPED))
        return expr->array.operands.items[0];
    return expr->kind == EXPR_FIELD ? expr->field.base : NULL;
}

const Expr *root_of(const Expr *expr) {
    while (base_of(expr))
        expr = base_of(expr);
    return expr;
}

static bool is_named(const Expr *expr) {
    const Expr *root = root_of(expr);
    Expr *sides[2];
    return root->kind == EXPR_VARIABLE || root->kind == EXPR_DATA ||
           is_choice_of_places(root, sides);
}

bool is_choice_of_places(const Expr *root, Expr **sides) {
    if (is_array_node(root, ARRAY_CHOICE)) {
        sides[0] = root->array.operands.items[1];
        sides[1] = root->array.operands.items[2];
        return true;
    }
    if (root->kind != EXPR_CONDITIONAL ||
        (root->type->kind != TYPE_VIEW && root->type->kind != TYPE_ARRAY))
        return false;
    sides[0] = root->conditional.then;
    sides[1] = root->conditional.otherwise;
    return is_named(sides[0]) && is_named(sides[1]);
}

static void add_roots(Arena *arena, ExprList *roots, const Expr *place) {
    const Expr *root = root_of(place);
    Expr *sides[2];
    if (!is_choice_of_places(root, sides)) {
        list_push(arena, roots, (Expr *)root);
        return;
    }
    add_roots(arena, roots, sides[0]);
    add_roots(arena, roots, sides[1]);
}

ExprList roots_of(Arena *arena, const Expr *place) {
    ExprList roots = {0};
    add_roots(arena, &roots, place);
    return roots;
}

static bool note_rank(Visitor *visitor, const Expr *expr) {
    int *most = visitor->context;
    if (!is_array_node(expr, ARRAY_EACH))
        return expr->kind != EXPR_ARRAY;
    int rank = 0;
    for (const Type *type = expr->array.operands.items[0]->type; type != expr->type;
         type = type->element)
        rank += type->kind == TYPE_VIEW ? (int)type->length : 1;
    *most = rank > *most ? rank : *most;
    return false;
}

int element_wise_rank(Arena *arena, const Expr *expr) {
    int rank = 0;
    visit_expr(&(Visitor){arena, note_rank, .context = &rank}, expr);
    return rank;
}

static void add_written(Arena *arena, ExprList *places, Expr *place) {
    Expr *sides[2];
    if (is_choice_of_places(root_of(place), sides))
        add_roots(arena, places, place);
    else
        list_push(arena, places, place);
}

ExprList written_places(Arena *arena, const Expr *expr) {
    ExprList places = {0};
    if (expr->kind == EXPR_ASSIGN)
        add_written(arena, &places, expr->assign.target);
    if (is_array_node(expr, ARRAY_ASSIGN) || is_array_node(expr, ARRAY_SCATTER) ||
        is_array_node(expr, ARRAY_SWAP))
        add_written(arena, &places, expr->array.operands.items[0]);
    if (is_array_node(expr, ARRAY_SWAP))
        add_written(arena, &places, expr->array.operands.items[1]);
    if (expr->kind == EXPR_PRIMITIVE && primitive_is(expr->primitive.which, IS_ATOMIC) &&
        expr->primitive.which != PRIMITIVE_ATOMIC_LOAD)
        add_written(arena, &places, expr->primitive.arguments.items[0]);
    for (int i = 0; expr->kind == EXPR_CALL && i < expr->call.arguments.count; i++)
        if (expr->call.callee->type->parameters.items[i].access >= ACCESS_OUT)
            add_written(arena, &places, expr->call.arguments.items[i]);
    return places;
}

// What a whole-array function writes is its own result.
static bool note_write(Visitor *visitor, const Expr *expr) {
    *(bool *)visitor->context |= written_places(visitor->arena, expr).count > 0;
    return !is_array_node(expr, ARRAY_FUNCTION);
}

bool writes_anything(Arena *arena, const Expr *expr) {
    bool writes = false;
    visit_expr(&(Visitor){arena, note_write, .context = &writes}, expr);
    return writes;
}

static bool note_use(Visitor *visitor, const Expr *expr) {
    VariableSearch *search = visitor->context;
    search->found |= expr->kind == EXPR_VARIABLE && expr->variable == search->variable;
    return !search->found;
}

bool uses_variable(Arena *arena, const Expr *expr, const Variable *variable) {
    VariableSearch search = {variable, false};
    visit_expr(&(Visitor){arena, note_use, .context = &search}, expr);
    return search.found;
}
