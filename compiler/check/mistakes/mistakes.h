// Refuses code that is well typed, but cannot mean what its author had in mind.
#pragma once

#include "check/shapes/shapes.h"

// suspect.c
void suspect_condition(Checker *checker, const TermSyntax *term);
void suspect_empty_branch(Checker *checker, const Sentence *sentence);
// For a number or an operator outside a body, where it is read as YAML or as mathematics.
void suspect_notation(Checker *checker, const TermSyntax *term);
// For `x & 1 == 0` and its like. `term` is a binary operator, and these are its operands.
void suspect_precedence(Checker *checker, const TermSyntax *term, const PendingValue *left,
                        const PendingValue *right);
// For a statement that has no effect.
void suspect_discarded(Checker *checker, const TermSyntax *term, const Expr *expr);
// To be told of each term whose value is discarded.
void discount_use(Checker *checker, const TermSyntax *statement);
void suspect_lost_results(Checker *checker);

// axes.c
// For `x - max(x, 1)` and its like. `term` is an operator or an update.
void suspect_axis(Checker *checker, const TermSyntax *term, const PendingValue *left);

// windows.c
// For the target of an assignment in a kernel of tiles.
bool has_window(const Expr *place);
void suspect_window(Checker *checker, const Expr *target);

// stale.c
void refuse_stale_names(Checker *checker);

// unset.c
// For the current instance, once its callees have had their turn.
void check_unset_reads(Checker *checker);

// memory.c
// Likewise.
void check_unset_memory(Checker *checker);

// flat.c
void refuse_flat_indices(Checker *checker, const Stmt *body);
