// Statements and expressions, each of which is handed to the part that knows its rules.
#pragma once

#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"
#include "check/mistakes/mistakes.h"

// body.c
void parse_routine_body(Checker *checker, Symbol *symbol);

// statement.c
Stmt *check_body_statements(Checker *checker, const Sentence *body);

// locals.c
void check_declaration(Checker *checker, const Sentence *sentence, StmtList *out);

// expression.c
// For its effects alone.
Expr *check_discarded(Checker *checker, const TermSyntax *term);
// A condition, and whether a test of types has decided it, so that the other way is not checked.
typedef struct Decision {
    Expr *condition;
    bool is_constant, by_type, holds;
} Decision;
Decision check_decision(Checker *checker, const TermSyntax *term);
// `tests_before` is what checker->type_tests was before the condition was checked.
Decision decide(const Checker *checker, Expr *condition, int tests_before);
PendingValue *choose_as_decided(Checker *checker, Decision decision, const TermSyntax *first,
                                const TermSyntax *second, Span span);

// place.c
// In a pipeline, leaves arrays of indices and masks in `picks`, and then gives the view that they
// pick from.
PendingValue *check_subscripts(Checker *checker, const TermSyntax *term, Picks *picks);
PendingValue *check_index(Checker *checker, const TermSyntax *term);
PendingValue *check_member(Checker *checker, const TermSyntax *term);

// assign.c
Expr *check_assignment(Checker *checker, const TermSyntax *term, bool discarded);

// call.c
PendingValue *check_call(Checker *checker, const TermSyntax *term);
PendingValue *call_symbol(Checker *checker, Symbol *symbol, const TermSyntax *term);

// launch.c
// NULL if the name has no such meaning at this scale.
PendingValue *call_on_arrays(Checker *checker, const TermSyntax *call);

// lanes.c
// Gives a vector of u8, with 1 where it holds. One side at least is a vector.
PendingValue *compare_lanes(Checker *checker, BinaryOperator op, PendingValue *left,
                            PendingValue *right, Span span);
// For `where`, whose first argument is the vector `mask`.
PendingValue *choose_lanes(Checker *checker, PendingValue *mask, const TermSyntax *call);
PendingValue *check_dot(Checker *checker, const TermSyntax *call);
PendingValue *check_vector_length(Checker *checker, const TermSyntax *call);

// builtin.c
PendingValue *call_builtin(Checker *checker, const Builtin *builtin, const TermSyntax *call);
PendingValue *builtin_as_value(Checker *checker, const Builtin *builtin, const TermSyntax *name);
PendingValue *builtin_axis(Checker *checker, const Builtin *builtin, const TermSyntax *member);

// query.c
PendingValue *query_type(Checker *checker, const Builtin *builtin, const TermSyntax *call);

// format.c
PendingValue *check_printf(Checker *checker, const TermSyntax *call);
PendingValue *check_format(Checker *checker, const TermSyntax *call);
