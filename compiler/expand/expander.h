// What the files that expand a pipeline share.
#pragma once

#include "base/text.h"
#include "build/builder.h"
#include "expand/expand.h"
#include "lang/visit.h"

typedef enum OperandKind {
    OPERAND_HOST,     // one value, which the stub has
    OPERAND_STORED,   // in the device's memory
    OPERAND_COMPUTED, // a formula, which the kernel that reads it works out
    OPERAND_COUNTED,  // an input of a formula: each i64 element is what its address would be
    // A reduction of rows that is yet to be run. Its one input is the array, and its strides are
    // those that its result would have.
    OPERAND_DEFERRED,
    // For an `out` parameter that is stored once and never read. Its inputs are the real target,
    // and the value that goes there: a formula of what the kernel stores.
    OPERAND_DRAIN,
    OPERAND_GIVEN, // stands in such a formula for what the kernel stores
} OperandKind;

// What is known of the strides, from best to worst.
typedef enum Layout {
    LAYOUT_DENSE,
    LAYOUT_ROWS,   // the last axis is dense
    LAYOUT_UNSURE, // it usually is, and it is copied where a kernel needs that and it is not
    LAYOUT_STRIDED,
} Layout;

// The host's copy of a scalar on the device, which saves waiting for it again.
typedef struct Mirror {
    Register *is_fresh, *value;
} Mirror;

typedef struct Operand Operand;

// What all views of one deferred reduction share.
typedef struct DeferredCall {
    const Expr *expr;
    bool is_named;         // so a later statement may read it too
    const Operand *result; // once the library has been called after all
} DeferredCall;

typedef struct FormulaInput {
    const void *key; // as in Feed
    const Operand *operand;
    bool element_wise; // it has the formula's shape; any other is used as it is
    unsigned agreed;   // as its ARRAY_EACH has it
} FormulaInput;

// An array of zero to four axes, as the stub knows it. It never changes once it is made.
struct Operand {
    OperandKind kind;
    const Type *element;
    int rank;
    Inst *shape[MAX_RANK];
    Span span;
    Place place; // OPERAND_HOST
    // OPERAND_STORED and OPERAND_COUNTED
    Inst *address, *owner, *strides[MAX_RANK]; // i64; the owner is a slot and its generation
    unsigned absent;                           // a bit for each axis that it is broadcast along
    unsigned backwards;                        // and for each whose stride may be negative
    Layout layout;
    bool has_gaps;             // by the way it was cut, whatever the caller passes
    const void *origin;        // operands with different origins do not overlap
    const Operand *choices[2]; // of a choice, which has their origins in place of its own
    const Mirror *mirror;
    int cell;              // of scratch, from 1
    bool is_read_in_place; // a kernel is made to fit its layout, and is not given a copy
    // OPERAND_COMPUTED
    const Expr *formula;
    bool unchecked, precise; // as the pipeline is whose text the formula is
    LIST(FormulaInput) inputs;
    DeferredCall *call; // OPERAND_DEFERRED
};
typedef LIST(const Operand *) Arguments;

// The value has the target's shape.
typedef struct Assignment {
    const Operand *target, *value;
} Assignment;
typedef LIST(Assignment) Assignments;

// A view such as `cache[:, at, :]`, where only the device knows `at`.
typedef struct Selection {
    const Operand *whole;             // which still has the axes that those indices are on
    const Operand *indices[MAX_RANK]; // by its axes: one integer, or NULL if the axis stays
    Span span;
} Selection;

// A store at indices that are arrays. Those and the value have one shape, and none overlaps the
// whole.
typedef struct Scatter {
    const Operand *whole, *value;
    const Operand *indices[MAX_RANK]; // by the whole's axes; NULL stands for 0
    const Operand *mask;              // or NULL; nothing is stored where it is false
    bool is_atomic;
    Primitive atomic;
    // Or NULL. An element is stored only if `claims` has its ticket, at its `claimed` indices.
    const Operand *claims, *tickets;
    unsigned claimed;
    Span span;
} Scatter;

// A branch of ?: that an expression is in.
typedef struct Guard {
    const Expr *condition; // which the host knows
    bool holds;
    const struct Guard *outer;
} Guard;

// One inlined call of a pipeline.
typedef struct Activation {
    Frame frame;
    const Kernel *pipeline;
    Table operands;  // of the variables that live on the device
    Table on_device; // which of the scalar variables those are
    Table written;   // the variables that change after they are declared
} Activation;

// The result of a call that was made together with its twin, before its own statement.
typedef struct EarlyResult {
    const Expr *call; // NULL once it has been taken
    const Operand *result;
} EarlyResult;

typedef struct Expander {
    Builder builder; // comes first, so that the builder's hooks can find the rest
    Arena *arena;
    Body *body;
    Expansions *expansions;
    Memory *records; // the arguments of the call that is being put together
    int64_t records_used;
    Inst *on_cpu;
    Inst *name;       // the pipeline's, for libkiln's messages
    LIST(int) held;   // the scratch that open blocks and statements are to give back
    const char *need; // what the host is working out: "a condition"
    const Site *statement;
    const Guard *guard;       // of the array node that is about to be worked out, or NULL
    const Selection *updated; // the target of the statement, if it is one
    const Operand *formula;   // the one whose inputs are being found, or NULL
    LIST(EarlyResult) early;  // of the open blocks
} Expander;

// ---- residence.c: which values live on the device.
Activation *activation(const Expander *expander);
// Variables that `on_device` already lists spread to all that are computed from them.
void find_residence(Expander *expander);
bool lists(const Table *table, const Variable *variable);
void add_to(Expander *expander, Table *table, const Variable *variable);
bool lives_on_device(const Expander *expander, const Variable *variable);
bool asks_for_device(const Expr *expr); // it is `on_cpu()`
bool touches_device(const Expander *expander, const Expr *expr);
// The variable that a place is a part of, or that stands for the array node it is a part of.
const Variable *root_variable(const Expr *place);
// A place in the device's memory. With `at_once`, one that the host can find without waiting.
bool is_device_place(const Expander *expander, const Expr *expr, bool at_once);

// ---- calls.c: calls of libkiln, and of the stubs of kernels.
Inst *text_pointer(Expander *expander, const char *text);
// Room in the records of the next call.
Place new_record(Expander *expander, const Type *type, int64_t size);
void store_in_record(Expander *expander, Place record, int64_t offset, Inst *value);
Inst *pointer_to(Expander *expander, Place record);
Inst *buffer_record(Expander *expander, const Operand *operand);
void call_step(Expander *expander, HostCall call, int count, Inst *const *operands);
// A step that does nothing but tell `kiln explain` about the statement.
void add_remark(Expander *expander, const char *label, const char *remark);
const Operand *new_scratch(Expander *expander, const Type *element, int rank, Inst *const *shape,
                           Span span);
// For scratch that may have been swapped: where it is now.
const Operand *current_scratch(Expander *expander, const Operand *scratch);
void trade_memory(Expander *expander, const Operand *first, const Operand *second);
void release_scratch(Expander *expander, int keep);
void clear_operand(Expander *expander, const Operand *operand);
// Each gives a stored operand that is the same memory where that will do, and else a copy.
const Operand *arranged(Expander *expander, const Operand *stored, int rank, Inst *const *shape,
                        bool may_copy);
const Operand *separated(Expander *expander, const Operand *stored, const Operand *written,
                         bool may_equal);
// For what `arranged` gave in the same shape, once a kernel has written it.
void put_back(Expander *expander, const Operand *stored, const Operand *arrangement);
Value wait_for(Expander *expander, const Operand *stored);
void forget_mirror(Expander *expander, const Operand *written);

// ---- extents.c
bool is_one(const Inst *extent);
// Whether two integers are equal on every call, as far as their sums and products show.
bool surely_equal(const Inst *first, const Inst *second);
bool same_shape(const Operand *operand, int rank, Inst *const *shape);
// An extent of 1 gives way to any other. Stretching then refuses those that disagree.
Inst *broadcast_extent(Expander *expander, Inst *first, Inst *second);
Inst *product_of(Expander *expander, Inst *const *extents, int count);

// ---- views.c: each works on a computed operand too, by working on its inputs.
Operand *copy_operand(Expander *expander, const Operand *operand);
void make_dense(Expander *expander, Operand *stored);
bool is_absent(const Operand *stored, int axis);
// Whether a step along the axis moves to another element.
bool is_stepped(const Operand *stored, int axis);
const Operand *row_of(Expander *expander, const Operand *operand, int axis, Inst *index);
const Operand *slice_of(Expander *expander, const Operand *operand, int axis, Inst *low,
                        Inst *high);
// `count` elements from `start`, which is an index unless there are none.
const Operand *steps_of(Expander *expander, const Operand *operand, int axis, Inst *start,
                        Inst *step, Inst *count);
const Operand *with_new_axis(Expander *expander, const Operand *operand, int axis);
// `order` has the old axis that each new one is.
const Operand *permuted(Expander *expander, const Operand *operand, const int *order);
const Operand *transposed(Expander *expander, const Operand *operand);
const Operand *with_last_axes_swapped(Expander *expander, const Operand *operand);
// Whether it is the first axis of a stored operand that is dense, and not the last.
bool is_transpose(const Operand *stored);
// Refuses the call unless the extents allow it. `whole` names what has that shape, and the
// `agreed` axes need no check.
const Operand *stretched(Expander *expander, const Operand *operand, int rank, Inst *const *shape,
                         unsigned agreed, const char *whole);
const Operand *reshaped(Expander *expander, const Operand *operand, int rank, Inst *const *shape,
                        bool may_copy);
// New axis k is the old axes from ends[k - 1] up to ends[k].
const Operand *regrouped(Expander *expander, const Operand *operand, int rank, const int *ends);
bool regroups_in_place(const Operand *stored, int rank, const int *ends);
// The axes that are not absent.
const Operand *present_axes(Expander *expander, const Operand *stored);
// The same, with each axis whose extent is the constant 1 taken to be absent.
const Operand *squeezed(Expander *expander, const Operand *operand);
// As is_stepped, for any of its element-wise parts.
bool steps_along(const Operand *operand, int axis);
// These are squeezed, and have the same first two extents, p and q. Those become 1 and p * q if the
// stub finds that all of the strides allow it.
void fold_first_axis(Expander *expander, const Operand **operands, int count);

// ---- overlap.c
// Every stored part is moved out of the way of `written`. With `may_equal`, a part may stay if each
// of its elements is the one that is written at the same index.
const Operand *kept_apart(Expander *expander, const Operand *operand, const Operand *written,
                          bool may_equal);
// For a value of the target's shape, which may read it. Whatever else does is moved out of the way,
// so the result overlaps nothing.
const Operand *drain_into(Expander *expander, const Operand *target, const Operand *value,
                          const Type *given);
bool may_overlap(const Operand *operand, const Operand *written);
bool is_same_view(const Operand *first, const Operand *second);

// ---- indices.c
const Operand *counting(Expander *expander, Inst *count, Span span);
// As `regrouped`, to the given shape, for a stored or counted operand with any strides.
const Operand *merged_by_index(Expander *expander, const Operand *source, int rank, const int *ends,
                               Inst *const *shape);
// The same elements, to be read.
const Operand *selected_elements(Expander *expander, const Selection *selection);
// Each array is stored. A shift is from 0 to its axis's extent, or NULL.
const Operand *rolled(Expander *expander, const Operand *array, Inst *const *shifts, Span span);
const Operand *joined_along(Expander *expander, const Arguments *arrays, int along, Span span);

// ---- rearrange.c: each takes its array node.
const Operand *stepped_operand(Expander *expander, const Expr *expr);
const Operand *rolled_operand(Expander *expander, const Expr *expr);
const Operand *joined_operand(Expander *expander, const Expr *expr);

// ---- scatter.c
void expand_scatter(Expander *expander, const Expr *expr);

// ---- selections.c
// For a store to an unknown part of `whole`: the operand, or a copy if it reads any of that.
const Operand *read_beforehand(Expander *expander, const Operand *operand, const Operand *whole);
// Whether it is a whole-array assignment whose target is a Selection.
bool assigns_selection(const Expander *expander, const Expr *statement);
void assign_selection(Expander *expander, const Expr *statement);

// ---- operands.c: from expressions.
const Operand *bound_operand(const Expander *expander, const Variable *variable);
void bind_operand(Expander *expander, const Variable *variable, const Operand *operand);
// An i64 that the host needs, for the given reason.
Inst *host_integer(Expander *expander, const Expr *expr, const char *need);
// The same, but arithmetic that overflows is refused.
Inst *host_size(Expander *expander, const Expr *expr, const char *need);
const Operand *host_operand(Expander *expander, const Type *type, const Value *value, Span span);
// Each applies the subscript that ends `expr` to that axis of the view, on the host.
const Operand *indexed_view(Expander *expander, const Expr *expr, const Operand *view, int axis);
const Operand *sliced_view(Expander *expander, const Expr *expr, const Operand *view, int axis);
// For an array or a view.
const Operand *array_operand(Expander *expander, const Expr *expr);
// For one value of any type. It is left to be computed if it is not at hand.
const Operand *value_operand(Expander *expander, const Expr *expr);
// For the right side of a whole-array statement, which may be either.
const Operand *assigned_operand(Expander *expander, const Expr *expr);
// For a place on the device, or an array node.
const Operand *place_operand(Expander *expander, const Expr *expr);
// The operand itself if it is stored, and else a copy in scratch.
const Operand *stored(Expander *expander, const Operand *operand, const char *why);

// ---- formula.c
// With `defers`, its arrays are found by deferred_place.
const Operand *formula_operand(Expander *expander, const Expr *formula, bool defers);
// The array of `each`, one of the formula's ARRAY_EACH nodes, is at hand.
const Operand *formula_around(Expander *expander, const Expr *formula, const Expr *each,
                              const Operand *array);

// What it takes to compute an operand once more.
typedef struct Cost {
    int operands;        // itself and all its inputs, however deep
    int arrays;          // different ones that it reads in full
    bool calls_function; // other than a builtin
} Cost;

// Past this, statements are not fused any further, since each that reads another may double it.
enum { MAX_FUSED_OPERANDS = 96 };

Cost cost_of(Expander *expander, const Operand *operand);
// Whether some part of it is from a pipeline without `math: fast`.
bool is_precise(const Operand *operand);

// ---- deferred.c: reductions of rows, left for the kernel of the statement that reads them.
// As place_operand and assigned_operand. Only assign_together and `settled` know what to do with a
// deferred part.
const Operand *deferred_place(Expander *expander, const Expr *expr);
const Operand *deferred_operand(Expander *expander, const Expr *expr);
// Whether it is a call whose array has a reduction in it, and both may be deferred.
bool nests_reductions(Expander *expander, const Expr *expr);
// Has the library run each reduction that `is_due`, which is told `rank`; or all, if that is NULL.
const Operand *settled(Expander *expander, const Operand *operand,
                       bool (*is_due)(const Operand *deferred, int rank), int rank);
// Each deferred part, however deep; those in its array come before it.
Arguments deferred_parts(Expander *expander, const Operand *operand);
// Whether one statement of the `later` ones can work out all that is read of the name.
bool name_may_wait(Expander *expander, const Variable *name, Stmt *const *later, int count);

// ---- products.c: `@`.
bool is_product(const Expr *expr);
// Whether it is a product, or a formula that the kernel of a product in it may work out.
bool ends_product(Expander *expander, const Expr *expr);
// For such an expression. The result is `target`, which may be NULL, if it went straight into that.
const Operand *expand_product(Expander *expander, const Expr *expr, const Operand *target,
                              unsigned agreed);

// ---- rows.c
// Whether its formulas call a function with a loop, a local array or a `printf`.
bool calls_awkward_function(Expander *expander, const Operand *operand);
// Whether a kernel would read the rows of a reduction's array as fast as the library does.
bool has_plain_rows(Expander *expander, const Operand *array);
// The targets have one shape. Every value is read before any of them is written.
void assign_together(Expander *expander, const Assignments *assignments, const char *remark);

// ---- turns.c: arrays that take turns.
const Operand *chosen_operand(Expander *expander, const Expr *choice);
void expand_swap(Expander *expander, const Expr *swap);

// ---- guards.c
// As visit_operands, and keeps the expander's guard up to date.
void visit_guarded(Expander *expander, Visitor *visitor, const Expr *expr);
// Takes an `if` that constants decide, so that its other side does not count towards the
// pipeline's size. Returns whether it is one.
bool expand_decided_branch(Expander *expander, const Stmt *stmt);
// For a whole-array function that gives one value.
const Operand *call_guarded(Expander *expander, const Expr *expr, const Guard *guard);

// ---- names.c
// What a name stands for from its declaration on. `later` is the rest of its block, or NULL if that
// is not at hand.
const Operand *named_operand(Expander *expander, const Stmt *declaration, Stmt *const *later,
                             int count);

// ---- neighbours.c
// Whether it is a whole-array statement that gets a kernel, and not just a call of the library.
bool is_fusing_assignment(Expander *expander, const Stmt *stmt);
// Takes the whole-array statements that come first, and returns how many those are.
int run_assignments(Expander *expander, Stmt *const *statements, int count);

// ---- kernels.c: the kernels that statements become.
const Type *array_type(Expander *expander, const Type *element, int rank);
// The value has the selection's shape, and neither it nor an index overlaps the whole.
void store_in_selection(Expander *expander, const Selection *selection, const Operand *value);
void launch_scatter(Expander *expander, const Scatter *scatter, const char *remark);
Assignment new_assignment(Expander *expander, const Operand *target, const Operand *value,
                          unsigned agreed);
const char *describe_assignment(Expander *expander, const Assignment *assignment);
// With `by_rows`, the last axis is a loop in the kernel, and not an axis of `over`.
void launch_assignments(Expander *expander, const Assignments *assignments, bool by_rows,
                        const char *remark);
void assign(Expander *expander, const Operand *target, const Operand *value, const char *why);
// One thread runs these expressions in order.
void run_serially(Expander *expander, const ExprList *expressions);
const Operand *evaluated(Expander *expander, const Expr *expr);
Expr *assignment_to(Expander *expander, const Variable *variable, const Expr *value);
// A parameter of a generated kernel. An extent is the constant that `shape` has, or a new name.
Parameter new_parameter(Expander *expander, const char *name, Access access, const Type *element,
                        int rank, Inst *const *shape);

// ---- fuse.c
// Gives the kernel that takes these arguments, and changes them into what is passed to it.
const Kernel *fuse(Expander *expander, const Kernel *kernel, Arguments *arguments);
// The first kernel that was offered with this key.
const Kernel *remembered(Expander *expander, const Text *key, const Kernel *kernel);

// ---- launch.c
// `geometry` is a kiln_geometry's members, or NULL. `remark` is for `kiln explain`.
void launch(Expander *expander, const Kernel *kernel, Arguments arguments, Inst *const *geometry,
            const char *remark);
void expand_launch(Expander *expander, const Expr *expr);
const Operand *argument_operand(Expander *expander, const Parameter *parameter, const Expr *expr);

// ---- library.c
const Kernel *pipeline_of(const Expr *expr);
// The result is `target`, which may be NULL, if the library could write straight into that.
const Operand *call_library(Expander *expander, const Expr *expr, const Operand *target);
// For a function whose only argument is at hand.
const Operand *reduce_in_library(Expander *expander, const Expr *expr, const Operand *array);
// `results` has the function's and then its twin's. Each is a target or NULL, and becomes the
// result.
void call_for_results(Expander *expander, const Expr *expr, const Operand **results);

// ---- twins.c: `topk` and `argtopk` of the same arguments, as one call.
// Makes the calls of the first statement whose twins are in it or soon after it.
void call_twins(Expander *expander, Stmt *const *statements, int count);
// NULL unless the call has been made in that way. It is given only once.
const Operand *take_early_result(Expander *expander, const Expr *call);

// ---- steps.c, pipeline.c
extern const Hooks pipeline_hooks;
void begin_statement(Expander *expander, Span span);
// Gives a scalar variable memory of its own on the device.
const Operand *declare_on_device(Expander *expander, const Variable *variable);
void inline_pipeline(Expander *expander, const Kernel *pipeline, Arguments arguments, Span call);
