// Walks the typed tree.
#pragma once

#include "lang/tree.h"

// The operands in the order of evaluation, as places to change them; not a sequence's statements.
typedef LIST(Expr **) OperandList;
OperandList operands_of(Arena *arena, Expr *expr);
// The operands of a kind that keeps them in a list, or NULL.
ExprList *listed_operands(Expr *expr);

// Outer nodes come first. Each callback may be NULL, and returns whether to go inside.
typedef struct Visitor {
    Arena *arena;
    bool (*expr)(struct Visitor *visitor, const Expr *expr);
    bool (*stmt)(struct Visitor *visitor, const Stmt *stmt);
    void *context;
} Visitor;

// Each takes NULL too.
void visit_expr(Visitor *visitor, const Expr *expr);
void visit_stmt(Visitor *visitor, const Stmt *stmt);
// For a callback that goes inside by itself.
void visit_operands(Visitor *visitor, const Expr *expr);

bool is_array_node(const Expr *expr, ArrayOperator op);
// Whether it is the -1 that a reshape works out from its other extents.
bool is_inferred_extent(const Expr *extent);
// What an expression is an element, a slice, a field or another view of; or NULL.
Expr *base_of(const Expr *expr);
// The same, through any number of those; or the expression itself.
const Expr *root_of(const Expr *expr);
// Where the root is a choice between two places, sets them and returns true.
bool is_choice_of_places(const Expr *root, Expr **sides);
// The roots that a place may be a part of: one, unless there is a choice on the way.
ExprList roots_of(Arena *arena, const Expr *place);
// The most axes that an array has whose elements the expression is made of; 0 if there is none.
int element_wise_rank(Arena *arena, const Expr *expr);
// The places that this node itself may write, whatever its operands do.
ExprList written_places(Arena *arena, const Expr *expr);
// Whether any node of it writes a place.
bool writes_anything(Arena *arena, const Expr *expr);

typedef struct VariableSearch {
    const Variable *variable;
    bool found;
} VariableSearch;

bool uses_variable(Arena *arena, const Expr *expr, const Variable *variable);
