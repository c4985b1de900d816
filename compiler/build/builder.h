// What the files that translate the tree share.
#pragma once

#include "build/build.h"

enum { MAX_LANES = 16, MAX_AXES = 16 };

// Stepping along an axis adds `scale` to one coordinate of the address.
typedef struct Axis {
    Inst *extent, *scale;
    int coordinate;
    Inst *present;   // or NULL for all: of a tile, how many come before those that are absent
    Register *count; // of a variable: `present` is read from here at each use
} Axis;

// Where a value lives: a register, or an array of `rank` axes of `element` in a memory.
typedef struct Place {
    const Type *element;
    Register *reg;
    Inst *fixed; // in place of either: a scalar that never changes
    Memory *memory;
    Inst *address[MAX_RANK + 1];
    int rank;
    Axis *axes;
} Place;

// A scalar, a complex number or a vector is its lanes. An array or a struct is a place to copy
// from.
typedef struct Value {
    Inst *lanes[MAX_LANES];
    int count;
    Place place;
} Value;

// Lets a pipeline take over what the host cannot do, and a kernel of tiles its arrays. Each returns
// whether it has.
struct Builder;
typedef struct Hooks {
    bool (*statement)(struct Builder *builder, const Stmt *stmt);
    bool (*value)(struct Builder *builder, const Expr *expr, Value *value);
} Hooks;

// Stands for the loads and stores of a memory that is not one.
typedef struct Keeper {
    Inst *(*load)(struct Builder *builder, Place place);
    void (*store)(struct Builder *builder, Place place, Inst *value);
} Keeper;

// One inlined call, or the kernel itself.
typedef struct Frame {
    const Function *function;
    struct Frame *caller;
    const Site *call;
    Table places; // of its variables
    Inst *exit, *break_target, *continue_target;
    Place result;
    const Hooks *hooks; // in the body of a pipeline, or of a kernel of tiles
    bool has_inputs;    // in a formula, where `places` lists expressions too
    const Local *locals;
} Frame;

typedef struct Builder {
    Arena *arena;
    Body *body;
    const Program *program;
    const Kernel *kernel;
    Frame *frame;
    Table memories;      // of shared variables and constant data, which all calls have in common
    bool proven;         // the stub has checked what is being built, so it needs no checks
    bool on_host;        // building a stub
    const Frame *sizing; // whose extents, requirements or geometry are being built; or NULL
    int room;            // for instructions, or 0 for any number
    size_t most_bytes;   // in the arena, or 0 for any number
    bool too_large;
    bool has_teams, debugged, marked; // as in Assumptions
    LIST(Memory *) held,
        spare; // large local arrays: of the calls in progress, and of those that have ended
    Inst *block[MAX_GRID_RANK], *threads[MAX_GRID_RANK], *work_dim; // see build_geometry
    const Set *written;      // or NULL: the only variables that the body assigns to
    Inst *indices[MAX_RANK]; // the values of those of `over`
} Builder;

// ---- kernel.c: the steps of build_kernel.
Builder start_kernel_builder(Arena *arena, const Program *program, const Kernel *kernel,
                             const Assumptions *assumptions);
// Binds the parameters, and assumes what the stub has made sure of.
void bind_kernel(Builder *builder, const Assumptions *assumptions);
// How many values an index of `over` takes, for an extent that is not negative.
Inst *count_steps(Body *body, const OverAxis *axis, Inst *extent);
// Gives an index the value that it has after so many steps.
void bind_index(Builder *builder, int axis, Inst *steps);
void open_over(Builder *builder, const Assumptions *assumptions);
void build_kernel_body(Builder *builder);
// NULL, after an error, if it is too large.
Body *finish_kernel(Builder *builder, Diagnostics *diagnostics);

// ---- place.c
int lane_count(const Type *type); // 0 for an array, a view or a struct
Scalar lane_type(const Type *type);
Value scalar_value(Inst *inst);
Place place_in(Builder *builder, Memory *memory, const Type *type);
Place new_local(Builder *builder, const Type *type, const char *name);
// Lets later ones use the memory of all but the first `keep` that are held.
void release_locals(Builder *builder, int keep);
void bind_place(Builder *builder, const Variable *variable, Place place);
const Place *bound_place(const Builder *builder, const Variable *variable);
// Turns nested fixed arrays into axes until the place has `rank` of them.
Place with_rank(Builder *builder, Place place, int rank);
Place step_along(Builder *builder, Place place, int axis, Inst *index);
Inst *present_count(const Axis *axis);
// The same, with its axes cut to the elements that are present.
Place without_absent(Builder *builder, Place place);
Place build_place(Builder *builder, const Expr *expr);

// ---- choice.c
Place choose_between(Builder *builder, const Expr *choice);
// What `side`, one of the two regions of the branch just closed, has worked out is needed after it.
Inst *keep_value(Body *body, Region *side, Region *other, Inst *value);
void keep_place(Builder *builder, Region *side, Region *other, Place *place);
// What a place in a choice is, on one of its two sides.
Place chosen_side(Builder *builder, Place place, int side);
// Stores at a place in a memory, or in whichever one a choice has picked.
void store_scalar(Builder *builder, Place place, Inst *value);

// ---- formula.c, order.c
Value build_array_node(Builder *builder, const Expr *expr);
// What a view of a formula or of a choice comes to in `inner`, which has the axes of the whole.
Place seen_through(Builder *builder, Place view, Place inner);
// Gives an element of a formula a place of its own. Any other place stays as it is.
Place work_out_element(Builder *builder, Place place);
// If a function's variable names a formula, faults where the function may write what that reads.
void check_formula_lasts(Builder *builder, const Variable *variable);

// ---- transfer.c
Value read_place(Builder *builder, Place place);
void write_place(Builder *builder, Place place, const Value *value);
void clear_place(Builder *builder, Place place);
// The place of a vector of `type` that a one-dimensional array holds.
Value read_as_vector(Builder *builder, const Expr *array, const Type *type);
void write_as_vector(Builder *builder, Place place, const Expr *array, const Value *value);

// ---- expression.c
Value build_value(Builder *builder, const Expr *expr);
Inst *build_scalar(Builder *builder, const Expr *expr);
// Attributes what follows to a span, or, inside the prelude, to the call of the builtin.
void locate(Builder *builder, Span span);
void build_check(Builder *builder, Inst *condition, const char *text, int count,
                 Inst *const *values);
void check_divisor(Builder *builder, Inst *divisor);
const char *quote(Builder *builder, Span span);

// With Assumptions.marked, an OP_MATH that gives the value as it is; otherwise the value.
Inst *mark_value(Builder *builder, Primitive mark, Inst *value);

// ---- sizes.c: for the operands of an operator in a size, which must not wrap.
void check_exact(Builder *builder, const Expr *expr, BinaryOperator op, Inst *left, Inst *right);
void check_fits_i64(Builder *builder, const Expr *expr, Inst *value);

// ---- warp.c
Value build_shuffle(Builder *builder, const Expr *expr, const Value *arguments);
// Cuts the bits of a value into lanes of another type.
Value reinterpret(Body *body, const Value *from, Scalar type, int count);

// ---- primitive.c, print.c, call.c, statement.c
Inst *atomic_at(Builder *builder, Primitive which, Place place, Inst *const *values,
                int value_count);
Value build_primitive(Builder *builder, const Expr *expr);
void build_print(Builder *builder, const Expr *expr);
Value build_call(Builder *builder, const Expr *expr);
// Gives the extents that stand bare their values, from `actual[parameter][axis]`.
void name_extents(Builder *builder, const ParameterList *parameters, Inst *(*actual)[MAX_RANK]);
// Checks each actual extent against the one declared, and then puts that in its place.
void compare_extents(Builder *builder, const ParameterList *parameters, Inst *(*actual)[MAX_RANK]);
// Once it is, no further statement may be built: it could use what a skipped one declares.
bool is_too_large(Builder *builder);
void build_loop(Builder *builder, const Stmt *stmt);
void build_statement(Builder *builder, const Stmt *stmt);
void build_statements(Builder *builder, const StmtList *statements);
// The room that an array sized at launch takes, in bytes.
Inst *sized_array_bytes(Builder *builder, const Variable *variable);

// ---- feed.c
// For a parameter with a feed. `extents` is NULL until the buffers are bound.
Place fed_place(Builder *builder, const Parameter *parameter, Inst *const *extents);
// Makes the name of each extent that its feed knows to be 1 that constant.
void name_single_extents(Builder *builder, const Parameter *parameter);
// Works out the fed parameters that are single values.
void bind_fed_values(Builder *builder);
// Where the value of an expression is that the pipeline has dealt with; or NULL.
const Place *input_place(const Builder *builder, const Expr *expr);
// Loads from a place in a memory, or works out what a feed has there.
Inst *load_scalar(Builder *builder, Place place, Scalar type);
// Stores at a place whose memory has a feed that drains.
void drain_scalar(Builder *builder, Place place, Inst *value);

// ---- locals.c: each does nothing unless the builder is `debugged`.
void show_variable(Builder *builder, const Variable *variable);
void show_parameters(Builder *builder, const ParameterList *parameters);
// The indices of `over`, or the coordinates of a group kernel's thread.
void show_thread(Builder *builder);

// ---- stub.c
// Binds the parameters that are passed by value and the extents, and refuses bad ones.
void build_argument_checks(Builder *builder);
void check_requirement(Builder *builder, const Expr *requirement);

// ---- signature.c
// Binds the parameters that are passed by value.
void bind_values(Builder *builder, const Assumptions *assumptions);
// Gives each buffer's shape as inputs, and names the extents.
void bind_shapes(Builder *builder, Inst *(*shapes)[MAX_RANK]);
// Sets the builder's block, threads (NULL unless the spec gives them) and work_dim, and `grid`.
void build_geometry(Builder *builder, Inst **grid);
