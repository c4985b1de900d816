// What only a pipeline may say. An array that is used as a number stands for each of its elements,
// so whole-array expressions are typed by the same code as scalar ones.
#pragma once

#include "check/value.h"
#include "lang/array_functions.h"

bool in_pipeline(const Checker *checker);

// array.c
bool is_name(const Term *term, const char *name);
Expr *make_array(Checker *checker, ArrayOperator op, const Type *type, ExprList operands,
                 Span span);
// Gives poison for the likes of m[at], where `at` is an array and `m` has further axes.
Expr *refuse_gathered_rows(Checker *checker, Expr *expr);
// In a pipeline, an array becomes its element. Other values stay as they are.
Value *each_element(Checker *checker, Value *value);
// The reverse: an expression of elements becomes an array.
Expr *as_array(Checker *checker, Expr *expr);
// The same, but an array's own elements make a copy of it.
Expr *as_new_array(Checker *checker, Expr *expr);
Value *as_array_value(Checker *checker, Value *value);
// For an element or a view of `whole`, which as_array_value gave.
Value *as_part_of(Checker *checker, Expr *part, const Value *whole);
// For an assignment or an update whose target is an array; NULL for any other.
Expr *check_array_assignment(Checker *checker, const Term *term, Expr *target);
Expr *assign_array(Checker *checker, Expr *target, Value *value, Span span);
// Refuses elements that no whole-array statement gathers.
void check_array_uses(Checker *checker, const Stmt *body);

// scratch.c
// Returns false if the declarator makes no scratch buffer.
bool declare_scratch(Checker *checker, const Sentence *sentence, const Type *element,
                     const Declarator *declarator, StmtList *out);
Value *check_empty(Checker *checker, const Term *call);
Value *check_reshape(Checker *checker, const Term *call);
Value *check_arange(Checker *checker, const Term *call);
Value *check_transpose(Checker *checker, const Term *call);
// For `None` as a subscript.
Expr *add_new_axis(Checker *checker, Expr *array, int axis, Span span);
// A bitcast of a buffer's elements is a view of the buffer. Any other stays as it is.
Expr *as_bitcast_view(Checker *checker, Expr *bitcast);

// launch.c
// The names of the functions that only a pipeline has.
void add_pipeline_functions(Checker *checker, StringList *names);
// NULL if the name has no meaning of its own in a pipeline.
Value *call_in_pipeline(Checker *checker, const Term *call);
// Takes `name=value` off the end of a call. `names` and `values` have two items each. Gives NULL
// after an error.
const Term *take_keywords(Checker *checker, const Term *call, const char *const *names,
                          const Term **values);

// whole.c
Value *call_array_function(Checker *checker, const ArrayFunction *row, const Term *call);
// Where the value is a function's result, and the type is the narrow one of the function's array:
// the same call with a result of that type, which needs no temporary. Else NULL.
Expr *rounded_by_library(Checker *checker, const Value *value, const Type *type);
