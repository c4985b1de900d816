// What a spec declares: types, constants, signatures and their instances.
#pragma once

#include "check/scalars/scalars.h"

// types.c
const Type *resolve_type(Checker *checker, const TermSyntax *term);
// A type that has values: not void, and if `as_data` not a function either.
const Type *resolve_value_type(Checker *checker, const TermSyntax *term, bool as_data);
// The type of a parameter's variable: a view, where a reference has extents.
const Type *resolve_parameter_type(Checker *checker, const ParameterSyntax *parameter);
const Type *array_of(Checker *checker, const Type *element, Wide length, Span span);

// definitions.c
const Type *struct_type(Checker *checker, Symbol *symbol, Span use);
PendingValue *constant_value(Checker *checker, Symbol *symbol, Span use);
void apply_overrides(Checker *checker);

// instance.c
// Makes `instance` current, and gives the one that was.
Instance *switch_to(Checker *checker, Instance *instance);
Instance *new_instance(Checker *checker, Symbol *symbol, const Type **type_arguments);
// NULL if its signature is in error. The body waits in the queue. Of a kernel with `sizes` this
// gives only the signature, for choose_sizes to go on from.
Instance *instantiate(Checker *checker, Symbol *symbol, const Type **type_arguments, Span use);
Instance *instantiate_with_sizes(Checker *checker, Symbol *symbol, const Type **type_arguments,
                                 SizeList sizes, Span use);
void add_candidate(Checker *checker, Function *function);
const Candidates *find_candidates(Checker *checker, const Type *type);
bool count_instances(Checker *checker, int64_t count, Span span);

// signature.c
const RoutineSyntax *signature_syntax(Checker *checker, Symbol *symbol);
void check_signature(Checker *checker);

// kernel.c
void check_kernel(Checker *checker, Symbol *symbol);
// Does for the current instance what check_signature does for a function's.
void check_kernel_signature(Checker *checker);
// A step of `tiles`, or the length of a window; 0 after an error.
int64_t check_tile_extent(Checker *checker, const TermSyntax *term, const char *what);
GeometryKind geometry_of(const RoutineSpec *routine);
// The types that a type parameter may be, without those in error.
typedef LIST(const Type *) TypeList;
TypeList resolve_choices(Checker *checker, Symbol *symbol, int position);
// Calls `visit` for each combination of the choices.
void for_each_choice(Checker *checker, Symbol *symbol,
                     void (*visit)(Checker *checker, Symbol *symbol, const Type **types));

// sizes.c
// Each is a step of the current kernel's signature: before its parameters, at each, and after them.
void declare_sizes(Checker *checker);
void give_size(Checker *checker, LocalSymbol *local);
void locate_sizes(Checker *checker);
// The instance that the constants among the arguments pick, or a chooser among those that they
// leave. A stub has NULL for arguments, and is always a chooser. Gives NULL after an error.
Instance *choose_sizes(Checker *checker, Instance *signature, const ExprList *arguments, Span use);

// backward.c
// After every kernel that has a stub has been checked.
void check_backwards(Checker *checker);

// generic.c
// Each gives NULL after an error. An argument is NULL where it needs a target.
Instance *infer_call(Checker *checker, Symbol *symbol, PendingValue *const *arguments, Span span);
Instance *infer_from_type(Checker *checker, Symbol *symbol, const Type *wanted, Span span);

// initializer.c
// As `store`, and also for what has no type of its own: a list, a string, a generic function.
Expr *check_stored(Checker *checker, const TermSyntax *term, const Type *target);
bool needs_target(Checker *checker, const TermSyntax *term);
Expr *check_list(Checker *checker, const TermList *items, const Type *type, Span span);
Expr *make_bytes(Checker *checker, Bytes bytes, const Type *array, Span span);
// NULL, after an error, if the struct has none of that name.
const Field *find_field(Checker *checker, const Type *type, const char *name, Span span);

// graph.c
// Notes, or refuses, something that needs a block. Uses of one `family` share one error.
void use_block(Checker *checker, Span span, const char *name, const char *family);
// Follows the calls of every instance in the queue, and fails those that reach an error.
void check_call_graph(Checker *checker);
