// Writes out the operators of complex numbers in terms of their parts.
#include "check/scalars/scalars.h"

typedef struct Parts {
    Expr *real, *imaginary; // the second is NULL for a real number
} Parts;

static Parts split(Checker *checker, StmtList *statements, Expr *number) {
    number = hoist(checker, statements, number);
    if (!type_is_complex(number->type))
        return (Parts){number, NULL};
    return (Parts){make_part(checker, number, 0), make_part(checker, number, 1)};
}

static Expr *join(Checker *checker, StmtList statements, Parts parts, Span span) {
    const Type *type = complex_partner(parts.real->type);
    Expr *number = make_compose(checker, type, EXPRS(checker, parts.real, parts.imaginary), span);
    return make_sequence(checker, statements, number, span);
}

Expr *complex_negate(Checker *checker, Expr *operand, Span span) {
    if (is_poison(operand))
        return operand;
    StmtList statements = {0};
    Parts parts = split(checker, &statements, operand);
    parts.real = make_unary(checker, UNARY_NEGATE, parts.real, span);
    parts.imaginary = make_unary(checker, UNARY_NEGATE, parts.imaginary, span);
    return join(checker, statements, parts, span);
}

// Each part is fused as it would be if it were written out.
static Parts multiply(Checker *checker, Parts a, Parts b, Span span) {
    const Type *type = a.real->type;
    Expr *squares = make_binary(checker, BINARY_MULTIPLY, a.imaginary, b.imaginary, span);
    Expr *cross = make_binary(checker, BINARY_MULTIPLY, a.imaginary, b.real, span);
    squares = make_unary(checker, UNARY_NEGATE, squares, span);
    return (Parts){
        make_primitive(checker, PRIMITIVE_FMA, type, EXPRS(checker, a.real, b.real, squares), span),
        make_primitive(checker, PRIMITIVE_FMA, type, EXPRS(checker, a.real, b.imaginary, cross),
                       span)};
}

static Parts part_by_part(Checker *checker, BinaryOperator op, Parts a, Parts b, Span span) {
    return (Parts){make_binary(checker, op, a.real, b.real, span),
                   make_binary(checker, op, a.imaginary ? a.imaginary : a.real,
                               b.imaginary ? b.imaginary : b.real, span)};
}

Expr *complex_binary(Checker *checker, BinaryOperator op, Expr *left, Expr *right, Span span) {
    if (is_poison(left) || is_poison(right))
        return make_poison(checker, span);
    const Type *type = complex_partner(left->type);
    if (op == BINARY_ADD || op == BINARY_SUBTRACT)
        return make_binary(checker, op, make_convert(checker, left, type),
                           make_convert(checker, right, type), span);
    if (op == BINARY_DIVIDE && right->type == type) {
        left = make_convert(checker, left, type);
        return call_prelude(checker, "divide_complex", type, EXPRS(checker, left, right), span);
    }
    StmtList statements = {0};
    Parts a = split(checker, &statements, left);
    Parts b = split(checker, &statements, right);
    if (op == BINARY_MULTIPLY && a.imaginary && b.imaginary)
        return join(checker, statements, multiply(checker, a, b, span), span);
    Parts parts = part_by_part(checker, op, a, b, span);
    if (!is_comparison(op))
        return join(checker, statements, parts, span);
    BinaryOperator both = op == BINARY_EQUAL ? BINARY_AND : BINARY_OR;
    return make_sequence(checker, statements,
                         make_binary(checker, both, parts.real, parts.imaginary, span), span);
}
