// The shapes of arrays. An array that is used as a number stands for each of its elements, so
// whole-array expressions are typed by the same code as scalar ones.
#pragma once

#include "check/common/value.h"

// elements.c
Expr *make_array(Checker *checker, ArrayOperator op, const Type *type, ExprList operands,
                 Span span);
// Gives poison for the likes of m[at], where `at` is an array and `m` has further axes.
Expr *refuse_gathered_rows(Checker *checker, Expr *expr);
// In a pipeline, an array becomes its element. Other values stay as they are.
PendingValue *each_element(Checker *checker, PendingValue *value);
// The reverse: an expression of elements becomes an array.
Expr *as_array(Checker *checker, Expr *expr);
// The same, but an array's own elements make a copy of it.
Expr *as_new_array(Checker *checker, Expr *expr);
// The variable that stands for an array node in a kernel.
Variable *stand_in(Checker *checker, const Type *type, Span span);
