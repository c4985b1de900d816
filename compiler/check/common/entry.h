// The only calls from a part of the checker to a later one. A type or a constant holds expressions,
// a constant may call a function, and an operator may be written in the prelude.
#pragma once

#include "check/common/value.h"

// body/expression.c
PendingValue *check_value(Checker *checker, const TermSyntax *term);
// body/body.c: does nothing if it has been started.
void check_body(Checker *checker, Instance *instance);
// declarations/instance.c
// `type` is NULL unless the function is generic. Gives poison if the prelude lacks it.
Expr *call_prelude(Checker *checker, const char *name, const Type *type, ExprList arguments,
                   Span span);
