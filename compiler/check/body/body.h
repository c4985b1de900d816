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
Expr *check_discarded(Checker *checker, const Term *term);
// A condition, and whether a test of types has decided it, so that the other way is not checked.
typedef struct Decision {
    Expr *condition;
    bool is_constant, by_type, holds;
} Decision;
Decision check_decision(Checker *checker, const Term *term);

// place.c
Value *check_index(Checker *checker, const Term *term);
Value *check_member(Checker *checker, const Term *term);

// assign.c
Expr *check_assignment(Checker *checker, const Term *term, bool discarded);

// call.c
Value *check_call(Checker *checker, const Term *term);
Value *call_symbol(Checker *checker, Symbol *symbol, const Term *term);

// launch.c
// NULL if the name has no meaning of its own in a pipeline.
Value *call_in_pipeline(Checker *checker, const Term *call);

// builtin.c
Value *call_builtin(Checker *checker, const Builtin *builtin, const Term *call);
Value *builtin_as_value(Checker *checker, const Builtin *builtin, const Term *name);
Value *builtin_axis(Checker *checker, const Builtin *builtin, const Term *member);

// query.c
Value *query_type(Checker *checker, const Builtin *builtin, const Term *call);

// format.c
Value *check_printf(Checker *checker, const Term *call);
Value *check_format(Checker *checker, const Term *call);
