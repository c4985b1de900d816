// Operations on whole arrays: assignments, views, scratch and the library's functions.
#pragma once

#include "check/scalars/scalars.h"

// assignment.c
// For an assignment or an update whose target is an array; NULL for any other.
Expr *check_array_assignment(Checker *checker, const Term *term, Expr *target);
Expr *assign_array(Checker *checker, Expr *target, Value *value, Span span);
// Refuses elements that no whole-array statement gathers.
void check_array_uses(Checker *checker, const Stmt *body);

// views.c
Value *as_array_value(Checker *checker, Value *value);
// For an element or a view of `whole`, which as_array_value gave.
Value *as_part_of(Checker *checker, Expr *part, const Value *whole);
Value *check_reshape(Checker *checker, const Term *call);
Value *check_transpose(Checker *checker, const Term *call);
// For `None` as a subscript.
Expr *add_new_axis(Checker *checker, Expr *array, int axis, Span span);
// A bitcast of a buffer's elements is a view of the buffer. Any other stays as it is.
Expr *as_bitcast_view(Checker *checker, Expr *bitcast);

// scratch.c
// Returns false if the declarator makes no scratch buffer.
bool declare_scratch(Checker *checker, const Sentence *sentence, const Type *element,
                     const Declarator *declarator, StmtList *out);
Value *check_empty(Checker *checker, const Term *call);
Value *check_arange(Checker *checker, const Term *call);
// Adds the extents from `first` on to the operands, and gives their view type, or NULL.
const Type *check_new_extents(Checker *checker, const Type *element, const TermList *terms,
                              int first, ExprList *operands, Span span);

// names.c
// As as_expr, but in a pipeline a choice between two views is a view, and not new elements.
Expr *as_place(Checker *checker, Value *value);
// Makes a variable of `auto` another name for its initial value, unless that is a value.
void name_array(Checker *checker, Local *local, Expr *initial);
Value *check_swap(Checker *checker, const Term *call);
Value *check_copy(Checker *checker, const Term *call);

// whole.c
Value *call_array_function(Checker *checker, const ArrayFunction *row, const Term *call);
// Where the value is a function's result, and the type is the narrow one of the function's array:
// the same call with a result of that type, which needs no temporary. Else the value itself.
Value *rounded_by_library(Checker *checker, Value *value, const Type *type);
