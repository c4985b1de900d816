// `@` in a pipeline.
#include "check/arrays/arrays.h"

Expr *call_product(Checker *checker, Expr *left, Expr *right, Span span) {
    (void)left;
    (void)right;
    return reject(checker, span, NULL, "a pipeline has no `@` yet")->expr;
}
