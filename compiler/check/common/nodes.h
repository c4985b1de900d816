// Makes nodes of the typed tree, folding constants on the way, and answers questions about them.
#pragma once

#include "check/common/checker.h"
#include "lang/floats.h"
#include "lang/visit.h"

#define TYPE(id) type_scalar(SCALAR_##id)

// classes.c
// The ScalarClass of a scalar or of a vector's lanes, as a set; 0 for other types.
unsigned class_of(const Type *type);
bool is_scalar_of(const Type *type, unsigned classes);
bool is_indexable(const Type *type);   // an array or a view
const Type *lane_of(const Type *type); // the type itself, unless it is a vector
// `lane`, with as many lanes as `model` has.
const Type *with_lanes_of(Checker *checker, const Type *lane, const Type *model);
const Type *real_part(const Type *scalar);
const Type *complex_partner(const Type *scalar);
const Type *unsigned_partner(const Type *scalar);
const Type *promoted(const Type *scalar); // what it computes in
// Whether every value of one scalar may be stored in another with no cast.
bool type_holds(const Type *target, const Type *source);
// C's usual arithmetic conversions.
const Type *common_type(const Type *first, const Type *second);
// Through a view's axes and nested arrays.
bool is_fp8(const Type *type);
int rank_of(const Type *type);
const Type *innermost(const Type *type);
const Type *builtin_result(const Builtin *builtin, const Type *operand);

// fold.c: each gives NULL where it cannot tell the result.
Wide integer_of(const Expr *constant);
Expr *fold_convert(Checker *checker, const Expr *operand, const Type *type);
Expr *fold_unary(Checker *checker, UnaryOperator op, const Expr *operand);
Expr *fold_binary(Checker *checker, BinaryOperator op, const Expr *left, const Expr *right);
// Only what is exact, and so the same at run time, unless `approximate`.
Expr *fold_primitive(Checker *checker, const Expr *call, bool approximate);
bool is_comparison(BinaryOperator op);
bool is_shift(BinaryOperator op);
bool is_bitwise(BinaryOperator op);

// data.c
bool is_constant(const Expr *expr); // a scalar, data, or something composed of those
// Gives a constant array or struct as EXPR_DATA, and any other constant as it is.
Expr *as_data(Checker *checker, Expr *constant);
// The part of a constant at `position`, which lies `offset` bytes in.
Expr *constant_part(Checker *checker, const Expr *whole, int64_t position, int64_t offset,
                    const Type *type);
uint64_t bits_of(const Expr *constant);
Expr *constant_from_bits(Checker *checker, const Type *type, uint64_t bits, Span span);

// evaluate.c
// Works out an expression at compile time, calls included; or gives NULL.
Expr *evaluate_now(Checker *checker, Expr *expr);
// The expression in terms of parameters and extents, with const variables written out; or NULL.
Expr *in_terms_of_parameters(Checker *checker, Expr *expr);

// nodes.c. An operand in error gives a result in error.
Expr *new_expr(Checker *checker, ExprKind kind, const Type *type, Span span);
Expr *copy_expr(Checker *checker, const Expr *expr, Span span);
// Fails the current instance, whose error has been or will be told.
Expr *make_poison(Checker *checker, Span span);
bool is_poison(const Expr *expr);
Expr *make_integer(Checker *checker, const Type *type, Wide value, Span span);     // wraps
Expr *make_real(Checker *checker, const Type *type, long double value, Span span); // rounds
Expr *make_zero(Checker *checker, const Type *type, Span span);
Expr *make_variable(Checker *checker, LocalSymbol *local, Span span);
Expr *make_function(Checker *checker, Instance *instance, Span span);
// Between any two numbers or vectors that a cast joins.
Expr *make_convert(Checker *checker, Expr *operand, const Type *type);
Expr *make_unary(Checker *checker, UnaryOperator op, Expr *operand, Span span);
Expr *make_binary(Checker *checker, BinaryOperator op, Expr *left, Expr *right, Span span);
Expr *make_conditional(Checker *checker, Expr *condition, Expr *then, Expr *otherwise, Span span);
Expr *make_primitive(Checker *checker, Primitive which, const Type *type, ExprList arguments,
                     Span span);
Expr *make_index(Checker *checker, Expr *base, Expr *index, int axis, Span span);
Expr *make_part(Checker *checker, Expr *base, int position); // a lane, or half a complex number
Expr *make_field(Checker *checker, Expr *base, const Field *field, Span span);
Expr *make_compose(Checker *checker, const Type *type, ExprList parts, Span span);
Expr *make_assign(Checker *checker, Expr *target, Expr *value, Span span);
// Also tells the call graph.
Expr *make_call(Checker *checker, Expr *callee, ExprList arguments, Span span);
Expr *make_sequence(Checker *checker, StmtList statements, Expr *value, Span span);
Stmt *new_stmt(Checker *checker, StmtKind kind, Span span);
Stmt *make_expression_stmt(Checker *checker, Expr *expr);
Stmt *make_declare(Checker *checker, LocalSymbol *local, Expr *initial);
// Adds a statement that computes `expr` once, and gives an expression that may be used many times.
// An array or a view that is a place is named, and not copied.
Expr *hoist(Checker *checker, StmtList *statements, Expr *expr);
ExprList expr_list(Checker *checker, Expr *const *items, int count);
#define EXPRS(checker, ...)                                                                        \
    expr_list((checker), (Expr *[]){__VA_ARGS__}, COUNT_OF(((Expr *[]){__VA_ARGS__})))

// walk.c
// A copy whose operands can be changed without touching the original.
Expr *detached_copy(Checker *checker, const Expr *expr);
bool has_effects(const Expr *expr); // or may have
bool is_place(const Expr *expr);
bool is_new_array(const Expr *expr); // a place in what a pipeline has just made
// The variable that a place is part of, or NULL.
LocalSymbol *place_variable(const Expr *expr);
// The same, and through rows and slices that `auto` named.
LocalSymbol *place_origin(const Expr *expr);
