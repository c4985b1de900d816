// Operations on whole arrays: assignments, views, scratch and the library's functions.
#pragma once

#include "check/scalars/scalars.h"

// assignment.c
// Gives poison for a target that is made of an array's elements, such as x[at].
Expr *refuse_scatter(Checker *checker, Expr *target);
// Whether an assignment or an update, whose right side is `value`, goes element by element. In a
// kernel, a copy of a fixed array does not, and neither does a vector that goes into a slice.
bool is_array_assignment(Checker *checker, const TermSyntax *term, const Expr *target,
                         const PendingValue *value);
Expr *check_array_assignment(Checker *checker, const TermSyntax *term, Expr *target,
                             PendingValue *value);
// Each complains if it returns false.
bool stands_alone(Checker *checker, const TermSyntax *term);
bool may_assign_whole(Checker *checker, const TermSyntax *term, const Expr *target);
Expr *assign_array(Checker *checker, Expr *target, PendingValue *value, Span span);
// Poisons an array that is to be stored in a scalar, before its element's type can draw an error.
PendingValue *require_one(Checker *checker, PendingValue *value, const Type *target);
// For a mask that is read through.
Expr *refuse_mask(Checker *checker, Span span);
// Refuses elements that no whole-array statement gathers.
void check_array_uses(Checker *checker, const Stmt *body);

// gather.c
// What a pair of brackets leaves of an array, once its slices and plain indices are applied.
typedef struct Picks {
    Expr *view;
    Expr *indices[MAX_RANK]; // by the view's axes: the element of an array of integers, or NULL
    int count;               // of those
    bool are_apart;          // a slice comes between two indices, so their axes go first
    Expr *mask;              // the element of an array of bool, for the axes before `mask_end`
    int mask_end;
    Span span;
} Picks;

// The same element, for an expression with this many more axes at its end.
Expr *with_later_axes(Checker *checker, Expr *element, int count);
// Gives each axis of the view an index, such that they broadcast to the shape of what is picked.
// It is empty after an error.
ExprList index_every_axis(Checker *checker, const Picks *picks);
Expr *gather_picks(Checker *checker, const Picks *picks);

// scatter.c
// For an assignment or an update, whose right side is `value`.
Expr *assign_picks(Checker *checker, const TermSyntax *term, const Picks *picks,
                   PendingValue *value);
PendingValue *check_add_at(Checker *checker, const TermSyntax *call);

// joins.c
PendingValue *check_roll(Checker *checker, const TermSyntax *call);
PendingValue *check_concatenate(Checker *checker, const TermSyntax *call);

// overlap.c
// Complains, and returns true, if a kernel cannot read all of the formula before it writes.
bool refuse_overlap(Checker *checker, const Expr *target, const Expr *formula);

// offsets.c
// Whether this is a function, or a kernel with threads of its own.
bool may_be_pasted(const Checker *checker);
// Gives poison for `x + i`. Under `over`, only where `x` is a whole parameter or shared array.
PendingValue *refuse_offset(Checker *checker, PendingValue *value, bool of_local_too);
// Complains, and returns true, for `a += k` and its kin on a parameter or a name from `auto`.
bool refuse_moved_pointer(Checker *checker, const TermSyntax *term, const Expr *target,
                          const PendingValue *right);
// To be told of each array that is given an index.
void note_subscript(Checker *checker, const Expr *array);

// reductions.c
// For a row that has a reducer. Only a tile is reduced along an axis.
Expr *reduce_in_place(Checker *checker, const ArrayFunction *row, Expr *array, int axis, bool keeps,
                      Span span);

// tiles.c
// 0 after an error.
int64_t check_window_length(Checker *checker, const TermSyntax *window);
// Each complains if it returns false.
bool has_tile_rank(Checker *checker, const Expr *array);
bool fits_tile(Checker *checker, const Expr *tile);
// Whether it has one or two constant extents, at a scale that has tiles.
bool is_tile(Checker *checker, const Expr *array);
// Gives a new tile, with the elements that this one has now.
Expr *hold_tile(Checker *checker, Expr *tile);
Expr *update_window(Checker *checker, Primitive atomic, Expr *target, PendingValue *value,
                    const TermSyntax *call);

// product.c
PendingValue *check_product(Checker *checker, const TermSyntax *term);
// The element of a product of these elements, or NULL if `@` does not take them.
const Type *product_element(const Type *element);

// queued_product.c
// `@` in a pipeline. Both sides are arrays of one element, which `@` takes.
Expr *call_product(Checker *checker, Expr *left, Expr *right, Span span);

// views.c
PendingValue *as_array_value(Checker *checker, PendingValue *value);
// For an element or a view of `whole`, which as_array_value gave.
PendingValue *as_part_of(Checker *checker, Expr *part, const PendingValue *whole);
PendingValue *check_reshape(Checker *checker, const TermSyntax *call);
PendingValue *check_transpose(Checker *checker, const TermSyntax *call);
// The items of (a, b, c); or the term alone.
TermList tuple_items(Checker *checker, const TermSyntax *term);
// A slice with a step. Either bound may be NULL.
Expr *step_through(Checker *checker, Expr *array, int axis, Expr *start, Expr *stop,
                   const TermSyntax *step, Span span);
// For `None` as a subscript.
Expr *add_new_axis(Checker *checker, Expr *array, int axis, Span span);
// A bitcast of a buffer's elements is a view of the buffer. Any other stays as it is.
Expr *as_bitcast_view(Checker *checker, Expr *bitcast);

// scratch.c
// Returns false if the declarator makes no scratch buffer.
bool declare_scratch(Checker *checker, const Sentence *sentence, const Type *element,
                     const Declarator *declarator, StmtList *out);
PendingValue *check_empty(Checker *checker, const TermSyntax *call);
PendingValue *check_arange(Checker *checker, const TermSyntax *call);
// Adds the extents from `first` on to the operands, and gives their view type, or NULL. After an
// array, one of them may be -1.
const Type *check_new_extents(Checker *checker, const Type *element, const TermList *terms,
                              int first, ExprList *operands, Span span);

// names.c
// As as_expr, but in a pipeline a choice between two views is a view, and not new elements.
Expr *as_place(Checker *checker, PendingValue *value);
// What `auto` keeps of an initial value. Outside a pipeline, an expression of arrays becomes a
// fixed array, or is worked out at each use, or is refused.
Expr *as_kept_array(Checker *checker, Expr *initial);
// Makes a variable of `auto` another name for its initial value, unless that is a value.
void name_array(Checker *checker, LocalSymbol *local, Expr *initial);
PendingValue *check_swap(Checker *checker, const TermSyntax *call);
PendingValue *check_copy(Checker *checker, const TermSyntax *call);

// options.c
// What the arguments of a whole-array function say, beyond its array.
typedef struct CallOptions {
    const ArrayFunction *row; // a variant, if the call uses the function's option
    int axis;                 // as in an ARRAY_FUNCTION, and so are `axes`
    unsigned axes;
    bool keeps;
    Expr *last; // the variant's last argument, or NULL
} CallOptions;
enum { KEYWORD_AXIS, KEYWORD_KEEPDIMS, KEYWORD_OPTION, KEYWORD_COUNT };
// As take_keywords.
const TermSyntax *take_options(Checker *checker, const ArrayFunction *row, const TermSyntax *call,
                               const TermSyntax **keywords);
// `options` has the row. An array of `q` is taken out of `values`. Returns false after an error.
bool check_options(Checker *checker, const TermSyntax *call, const TermSyntax *const *keywords,
                   PendingValue **values, CallOptions *options);

// search.c
PendingValue *check_searchsorted(Checker *checker, const TermSyntax *call);

// whole.c
// The function or the pipeline of that name in a file of the library, or NULL.
Symbol *find_in_library(Checker *checker, const char *file, const char *name);
// The pipeline of the row's file that takes elements of one type and gives its result in another.
Instance *library_instance(Checker *checker, const ArrayFunction *row, const char *name,
                           const Type *element, const Type *result, Span span);
// `like` has the function, the axis and the result's rank.
Expr *make_library_call(Checker *checker, const Expr *like, Instance *instance, Expr *const *given);
PendingValue *call_array_function(Checker *checker, const ArrayFunction *row,
                                  const TermSyntax *call);
// Where the value is a function's result, and the type is the narrow one of the function's array:
// the same call with a result of that type, which needs no temporary. Else the value itself.
PendingValue *rounded_by_library(Checker *checker, PendingValue *value, const Type *type);
// The same for a cast, which a softmax of any array makes as it stores.
PendingValue *cast_by_library(Checker *checker, PendingValue *value, const Type *type);
