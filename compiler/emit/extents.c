// An extent may call functions, so a formula has statements too, and holds the bodies of its calls.
// What it has no form for is "unknown", which matters only if an output is to be made from it.
#include "emit/extents.h"

#include "lang/visit.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Calls that call others twice would double the text at each level.
enum { MOST_FORMULA_BYTES = 1 << 16 };

typedef struct FormulaWriter {
    Text *text;
    Table names; // by variable, since a name may be missing, or hide another
} FormulaWriter;

static void write_value(FormulaWriter *writer, const Expr *expr);
static void write_step(FormulaWriter *writer, const Stmt *stmt);

static void open_node(FormulaWriter *writer, const char *operation, const Type *type) {
    text_printf(writer->text, ", [\"%s\", \"%s\"", operation, type ? type->name : "void");
}

static void close_node(FormulaWriter *writer) {
    text_add_char(writer->text, ']');
}

static void write_node(FormulaWriter *writer, const char *operation, const Type *type,
                       ExprList operands) {
    open_node(writer, operation, type);
    LIST_EACH (operand, &operands)
        write_value(writer, *operand);
    close_node(writer);
}

static void name_variable(FormulaWriter *writer, const Variable *variable, const char *name) {
    table_put(writer->text->arena, &writer->names, &variable, sizeof variable, name);
}

static void write_variable(FormulaWriter *writer, const Variable *variable) {
    if (!table_get(&writer->names, &variable, sizeof variable))
        name_variable(writer, variable,
                      variable->kind == VARIABLE_EXTENT
                          ? variable->name
                          : arena_printf(writer->text->arena, "%%%zu", writer->names.count));
    text_printf(writer->text, ", \"%s\"",
                (const char *)table_get(&writer->names, &variable, sizeof variable));
}

static void write_assignment(FormulaWriter *writer, const Variable *variable, const Expr *value) {
    open_node(writer, "=", variable->type);
    write_variable(writer, variable);
    write_value(writer, value);
    close_node(writer);
}

static bool write_constant(FormulaWriter *writer, const Expr *expr) {
    Scalar scalar = expr->type->scalar;
    if (!scalar_is_float(scalar))
        text_printf(writer->text, scalar_is_signed(scalar) ? ", %" PRId64 : ", %" PRIu64,
                    expr->constant.bits);
    else if (isfinite(expr->constant.real))
        text_printf(writer->text, ", %.17e", expr->constant.real);
    return !scalar_is_float(scalar) || isfinite(expr->constant.real);
}

static bool write_call(FormulaWriter *writer, const Expr *expr) {
    if (expr->call.callee->kind != EXPR_FUNCTION)
        return false;
    const Function *function = expr->call.callee->function;
    // Its body has branches, which would make a tracer of symbolic sizes pick one.
    if (function->in_prelude && strcmp(function->name, "ceil_div_integer") == 0) {
        write_node(writer, "ceil_div", expr->type, expr->call.arguments);
        return true;
    }
    LIST_EACH (parameter, &function->parameters)
        if (parameter->access == ACCESS_OUT || parameter->access == ACCESS_INOUT)
            return false;
    open_node(writer, "call", expr->type);
    write_step(writer, function->body);
    for (int i = 0; i < function->parameters.count; i++) {
        write_variable(writer, function->parameters.items[i].variable);
        write_value(writer, expr->call.arguments.items[i]);
    }
    close_node(writer);
    return true;
}

static void write_block(FormulaWriter *writer, StmtList statements, const Expr *value) {
    open_node(writer, "block", NULL);
    LIST_EACH (statement, &statements)
        write_step(writer, *statement);
    if (value)
        write_value(writer, value);
    close_node(writer);
}

// The name of what is worked out from its operands alone, or NULL.
static const char *operation_of(const Expr *expr) {
    static const char *const unary[] = {"negate", "~", "!"};
    static const char *const binary[] = {"+",  "-",  "*",  "/",  "%", "&",  "|", "^",
                                         "<<", ">>", "==", "!=", "<", "<=", ">", ">="};
    if (expr->kind == EXPR_INDEX)
        return expr->subscript.axis ? NULL : "index";
    if (expr->type->kind != TYPE_SCALAR && expr->type->kind != TYPE_VOID)
        return NULL;
    return expr->kind == EXPR_UNARY         ? unary[expr->unary.op]
           : expr->kind == EXPR_BINARY      ? binary[expr->binary.op]
           : expr->kind == EXPR_CONDITIONAL ? "if"
           : expr->kind == EXPR_CONVERT     ? "convert"
           : expr->kind == EXPR_PRIMITIVE   ? primitive_info[expr->primitive.which].name
                                            : NULL;
}

static bool write_known_value(FormulaWriter *writer, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT)
        return write_constant(writer, expr);
    if (expr->kind == EXPR_CALL)
        return writer->text->length < MOST_FORMULA_BYTES && write_call(writer, expr);
    if (expr->kind == EXPR_VARIABLE) {
        write_variable(writer, expr->variable);
    } else if (expr->kind == EXPR_SEQUENCE) {
        write_block(writer, expr->sequence.statements, expr->sequence.value);
    } else if (expr->kind == EXPR_ASSIGN && expr->assign.target->kind == EXPR_VARIABLE &&
               expr->assign.target->variable->kind == VARIABLE_LOCAL) {
        write_assignment(writer, expr->assign.target->variable, expr->assign.value);
    } else if (expr->kind == EXPR_FIELD) {
        open_node(writer, "field", expr->type);
        write_value(writer, expr->field.base);
        text_printf(writer->text, ", \"%s\"]", expr->field.field->name);
    } else if (operation_of(expr)) {
        open_node(writer, operation_of(expr), expr->type);
        OperandList operands = operands_of(writer->text->arena, (Expr *)expr);
        LIST_EACH (operand, &operands)
            write_value(writer, **operand);
        close_node(writer);
    } else {
        return false;
    }
    return true;
}

// Each of these two writes a comma first, and 0 for NULL.
static void write_value(FormulaWriter *writer, const Expr *expr) {
    if (!expr)
        text_add(writer->text, ", 0");
    else if (!write_known_value(writer, expr))
        write_node(writer, "unknown", NULL, (ExprList){0});
}

static void write_step(FormulaWriter *writer, const Stmt *stmt) {
    if (!stmt) {
        write_value(writer, NULL);
        return;
    }
    switch (stmt->kind) {
    case STMT_EXPRESSION: write_value(writer, stmt->expression); return;
    case STMT_DECLARE:
        write_assignment(writer, stmt->declare.variable, stmt->declare.initial);
        return;
    case STMT_BLOCK: write_block(writer, stmt->block, NULL); return;
    case STMT_IF:
        open_node(writer, "if", NULL);
        write_value(writer, stmt->branch.condition);
        write_step(writer, stmt->branch.then);
        write_step(writer, stmt->branch.otherwise);
        break;
    case STMT_LOOP:
        open_node(writer, stmt->loop.tests_last ? "do" : "while", NULL);
        if (stmt->loop.condition)
            write_value(writer, stmt->loop.condition);
        else
            text_add(writer->text, ", 1");
        write_step(writer, stmt->loop.body);
        write_value(writer, stmt->loop.step);
        break;
    case STMT_SWITCH: open_node(writer, "unknown", NULL); break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        open_node(writer, stmt->kind == STMT_BREAK ? "break" : "continue", NULL);
        break;
    case STMT_RETURN:
        open_node(writer, "return", NULL);
        write_value(writer, stmt->expression);
        break;
    }
    close_node(writer);
}

void add_extent_json(Text *text, const Kernel *kernel, const Expr *extent) {
    Text own = {.arena = text->arena};
    FormulaWriter writer = {&own};
    LIST_EACH (parameter, &kernel->parameters)
        name_variable(&writer, parameter->variable, parameter->variable->name);
    write_value(&writer, extent);
    text_add(text, own.chars + strlen(", "));
}

StringList extents_of_outputs(Arena *arena, const Kernel *kernel) {
    Table seen = {0};
    StringList names = {0};
    for (int of_outputs = 0; of_outputs < 2; of_outputs++)
        LIST_EACH (parameter, &kernel->parameters)
            LIST_EACH (extent, &parameter->extents) {
                if ((parameter->access == ACCESS_OUT) != of_outputs ||
                    (*extent)->kind != EXPR_VARIABLE ||
                    (*extent)->variable->kind != VARIABLE_EXTENT)
                    continue;
                const char *name = (*extent)->variable->name;
                if (of_outputs && !table_get(&seen, name, strlen(name)))
                    list_push(arena, &names, name);
                table_put(arena, &seen, name, strlen(name), name);
            }
    return names;
}
