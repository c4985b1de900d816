// Finds the parts of an expression of arrays, broadcasts them, and works out its elements.
#include "build/formula.h"

#include "lang/visit.h"

typedef struct PartSearch {
    Builder *builder;
    Formula *formula;
    Set own; // variables that the formula declares, and so sets for each element
    bool varies;
} PartSearch;

static const void *key_of(const Expr *expr) {
    return is_array_node(expr, ARRAY_EACH) ? (const void *)expr->array.variable : expr;
}

void stand_for(Builder *builder, const Expr *expr, const Place *place) {
    const void *key = key_of(expr);
    builder->frame->has_inputs = true;
    table_put(builder->arena, &builder->frame->places, (const void *)&key, sizeof key,
              place ? arena_copy(builder->arena, place, sizeof *place) : NULL);
}

static int axes_of(const Type *array) {
    int rank = 0;
    for (; array->kind == TYPE_VIEW || array->kind == TYPE_ARRAY; array = array->element)
        rank += array->kind == TYPE_VIEW ? (int)array->length : 1;
    return rank;
}

Place build_array(Builder *builder, const Expr *array) {
    return with_rank(builder, build_place(builder, array), axes_of(array->type));
}

static Place snapshot(Builder *builder, const Expr *expr) {
    Value value = build_value(builder, expr);
    if (value.count == 1)
        return (Place){.element = expr->type, .fixed = value.lanes[0]};
    Place place = new_local(builder, expr->type, NULL);
    write_place(builder, place, &value);
    return place;
}

// ---- The parts.

static bool note_variation(Visitor *visitor, const Expr *expr) {
    PartSearch *search = visitor->context;
    search->varies |= is_array_node(expr, ARRAY_EACH) ||
                      (expr->kind == EXPR_VARIABLE && set_has(&search->own, expr->variable));
    return !search->varies && expr->kind != EXPR_ARRAY;
}

static bool varies(PartSearch *search, const Expr *expr) {
    search->varies = false;
    visit_expr(&(Visitor){search->builder->arena, note_variation, .context = search}, expr);
    return search->varies;
}

static void add_part(PartSearch *search, const Expr *expr, Place place) {
    Builder *builder = search->builder;
    list_push(builder->arena, &search->formula->parts,
              (FormulaPart){expr, place, ir_bool(builder->body, true)});
}

// A condition that is the same for every element guards the parts on its two sides.
static void find_guarded_parts(Visitor *visitor, const Expr *choice) {
    PartSearch *search = visitor->context;
    Builder *builder = search->builder;
    Body *body = builder->body;
    Formula *formula = search->formula;
    Place condition = snapshot(builder, choice->conditional.condition);
    add_part(search, choice->conditional.condition, condition);
    int first = formula->parts.count;
    Open branch = ir_if(body, condition.fixed);
    visit_expr(visitor, choice->conditional.then);
    int second = formula->parts.count;
    ir_else(body, branch);
    visit_expr(visitor, choice->conditional.otherwise);
    ir_close(body, branch);
    Region *sides[] = {&branch.inst->body, &branch.inst->otherwise};
    Inst *taken[] = {condition.fixed, ir_unary(body, OP_NOT, condition.fixed)};
    for (int i = first; i < formula->parts.count; i++) {
        FormulaPart *part = &formula->parts.items[i];
        int side = i >= second;
        keep_place(builder, sides[side], sides[!side], &part->place);
        part->is_found = ir_binary(body, OP_AND, taken[side],
                                   keep_value(body, sides[side], sides[!side], part->is_found));
    }
}

static bool find_parts(Visitor *visitor, const Expr *expr) {
    PartSearch *search = visitor->context;
    Builder *builder = search->builder;
    if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_FUNCTION)
        return false;
    if (is_array_node(expr, ARRAY_EACH))
        add_part(search, expr, build_array(builder, expr->array.operands.items[0]));
    else if (expr->type->kind != TYPE_VOID && !varies(search, expr))
        add_part(search, expr, (axes_of(expr->type) ? build_array : snapshot)(builder, expr));
    else if (expr->kind == EXPR_CONDITIONAL && !varies(search, expr->conditional.condition))
        find_guarded_parts(visitor, expr);
    else
        return true;
    return false;
}

static bool note_declaration(Visitor *visitor, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE)
        set_add(&((PartSearch *)visitor->context)->own, stmt->declare.variable);
    return true;
}

// ---- The shape.

// Which of a part's own axes goes with this one of the whole; or a negative number.
static int own_axis(const FormulaPart *part, int axis, int rank) {
    return is_array_node(part->expr, ARRAY_EACH) ? axis - (rank - part->place.rank) : -1;
}

// What a side that is ruled out would have worked out is lost, but a leaf needs no working out.
static Inst *is_extent_known(Body *body, const FormulaPart *part, int own) {
    return inst_is_leaf(part->place.axes[own].extent) ? ir_bool(body, true) : part->is_found;
}

// An extent of 1 gives way to any other. Stretching then faults on those that disagree.
static Inst *common_extent(Builder *builder, const Formula *formula, int axis, int rank) {
    Body *body = builder->body;
    Inst *one = ir_i64(body, 1);
    Inst *extent = one;
    Inst *all_known = ir_bool(body, true);
    Inst *any_known = ir_bool(body, false);
    LIST_EACH (part, &formula->parts) {
        int own = own_axis(part, axis, rank);
        if (own < 0)
            continue;
        Inst *given = part->place.axes[own].extent;
        Inst *is_known = is_extent_known(body, part, own);
        bool agrees = part->expr->array.agreed >> own & 1;
        bool is_tile = builder->kernel->is_tiled && inst_constant(given, NULL) && given != one;
        if (is_tile || (agrees && is_known == ir_bool(body, true)))
            return given;
        given = ir_select(body, is_known, given, one);
        extent = ir_select(body, ir_with(body, OP_EQUAL, extent, 1), given, extent);
        all_known = ir_binary(body, OP_AND, all_known, is_known);
        if (given != one)
            any_known = ir_binary(body, OP_OR, any_known, is_known);
    }
    locate(builder, formula->expr->span);
    if (all_known != ir_bool(body, true))
        build_check(builder, ir_binary(body, OP_OR, all_known, any_known),
                    arena_printf(builder->arena,
                                 "%s has no extent here, since its condition rules out its arrays",
                                 quote(builder, formula->expr->span)),
                    0, NULL);
    return extent;
}

static Axis stretched_axis(Builder *builder, const FormulaPart *part, int own, Inst *wanted,
                           const char *whole) {
    Body *body = builder->body;
    Arena *arena = builder->arena;
    Axis axis = part->place.axes[own];
    Inst *is_equal = ir_binary(body, OP_EQUAL, axis.extent, wanted);
    Inst *fits = ir_binary(body, OP_OR, is_equal, ir_with(body, OP_EQUAL, axis.extent, 1));
    locate(builder, part->expr->span);
    build_check(
        builder, ir_binary(body, OP_OR, fits, ir_unary(body, OP_NOT, part->is_found)),
        arena_printf(arena, "%s has extent %s on axis %d, which does not broadcast to the %s of %s",
                     quote(builder, part->expr->span), placeholder(arena, 0, SCALAR_I64), own,
                     placeholder(arena, 1, SCALAR_I64), whole),
        2, (Inst *[]){axis.extent, wanted});
    return (Axis){wanted, ir_select(body, is_equal, axis.scale, ir_i64(body, 0)), axis.coordinate};
}

// What is absent from a part is absent from the whole.
static void limit_presence(Body *body, Axis *whole, const Axis *own, Inst *is_found) {
    Inst *present = own->present;
    if (own->extent != whole->extent)
        present = ir_select(body, ir_binary(body, OP_LESS, present, own->extent),
                            ir_binary(body, OP_MIN, present, whole->extent), whole->extent);
    present = ir_select(body, is_found, present, whole->extent);
    whole->present = whole->present && whole->present != present
                         ? ir_binary(body, OP_MIN, whole->present, present)
                         : present;
}

// `agreed` has a bit for each axis of the whole that is sure to have the formula's own extent.
static void stretch(Builder *builder, FormulaPart *part, const Place *whole, unsigned agreed,
                    const char *name) {
    Axis *axes = NEW_ARRAY(builder->arena, Axis, whole->rank);
    for (int axis = 0; axis < whole->rank; axis++) {
        int own = own_axis(part, axis, whole->rank);
        Inst *wanted = whole->axes[axis].extent;
        if (own >= 0 && part->place.axes[own].present)
            limit_presence(builder->body, &whole->axes[axis], &part->place.axes[own],
                           part->is_found);
        if (own < 0 || part->place.axes[own].extent == ir_i64(builder->body, 1))
            axes[axis] = (Axis){wanted, ir_i64(builder->body, 0), 0};
        else if (part->place.axes[own].extent == wanted ||
                 (part->expr->array.agreed >> own & agreed >> axis & 1))
            axes[axis] =
                (Axis){wanted, part->place.axes[own].scale, part->place.axes[own].coordinate};
        else
            axes[axis] = stretched_axis(builder, part, own, wanted, name);
    }
    part->place.axes = axes;
    part->place.rank = whole->rank;
}

static Place new_formula_place(Builder *builder, const Formula *formula, const Type *element,
                               int rank) {
    Place place =
        place_in(builder, NEW(builder->arena, Memory, .rank = rank, .formula = formula), element);
    place.rank = rank;
    place.axes = NEW_ARRAY(builder->arena, Axis, rank);
    for (int axis = 0; axis < rank; axis++)
        place.axes[axis] = (Axis){NULL, ir_i64(builder->body, 1), axis};
    return place;
}

// An argument or a result has no text but that of its value.
static const char *target_name(Builder *builder, const Expr *assignment) {
    const Expr *target = assignment->array.operands.items[0];
    bool is_nameless = target->kind == EXPR_VARIABLE && !target->variable->name &&
                       target->span.start == assignment->span.start;
    return is_nameless ? target->type->name : quote(builder, target->span);
}

Place build_formula(Builder *builder, const Expr *expr, const Expr *assignment,
                    const Place *target) {
    int own_rank = axes_of(expr->type);
    Formula *formula = NEW(builder->arena, Formula, builder->frame,
                           own_rank ? expr->array.operands.items[0] : expr);
    PartSearch search = {builder, formula, {builder->arena}};
    visit_expr(&(Visitor){builder->arena, find_parts, note_declaration, &search}, formula->expr);
    int rank = target ? target->rank : own_rank;
    Place whole = new_formula_place(builder, formula, formula->expr->type, rank);
    for (int axis = 0; axis < rank; axis++)
        whole.axes[axis].extent =
            target ? target->axes[axis].extent : common_extent(builder, formula, axis, rank);
    unsigned agreed = target ? assignment->array.agreed << (rank - own_rank) : ~0U;
    const char *name = target ? target_name(builder, assignment) : "the other operands";
    LIST_EACH (part, &formula->parts)
        if (is_array_node(part->expr, ARRAY_EACH))
            stretch(builder, part, &whole, agreed, name);
    return whole;
}

// ---- The elements.

Place seen_through(Builder *builder, Place view, Place inner) {
    Body *body = builder->body;
    Place place = inner;
    for (int axis = 0; axis < view.memory->rank; axis++)
        place = step_along(builder, place, axis, view.address[axis]);
    place.rank = view.rank;
    place.axes = NEW_ARRAY(builder->arena, Axis, view.rank);
    for (int axis = 0; axis < view.rank; axis++) {
        Axis outer = view.axes[axis];
        Axis along = outer.coordinate < view.memory->rank
                         ? inner.axes[outer.coordinate]
                         : (Axis){NULL, ir_i64(body, 1), inner.memory->rank};
        place.axes[axis] = (Axis){
            outer.extent, ir_binary(body, OP_MULTIPLY, outer.scale, along.scale), along.coordinate};
    }
    return place;
}

Place work_out_element(Builder *builder, Place place) {
    const Formula *formula = place.memory ? place.memory->formula : NULL;
    if (!formula || place.rank)
        return place;
    if (!formula->expr)
        return (Place){.element = place.element, .fixed = place.address[0]};
    Frame *user = builder->frame;
    const Site *site = builder->body->site;
    builder->frame = formula->frame;
    LIST_EACH (part, &formula->parts) {
        Place own = part->place;
        if (is_array_node(part->expr, ARRAY_EACH))
            own = seen_through(builder, place, own);
        stand_for(builder, part->expr, &own);
    }
    Place element = snapshot(builder, formula->expr);
    LIST_EACH (part, &formula->parts)
        stand_for(builder, part->expr, NULL);
    builder->frame = user;
    builder->body->site = site;
    return element;
}

Place element_at(Builder *builder, Place array, Inst *const *index) {
    for (int axis = 0; axis < array.rank; axis++)
        array = step_along(builder, array, axis, index[axis]);
    array.rank = 0;
    return work_out_element(builder, array);
}

LoopNest open_nest(Builder *builder, const Place *array) {
    Body *body = builder->body;
    LoopNest nest = {array->rank};
    for (int axis = 0; axis < nest.rank; axis++) {
        nest.loops[axis] = ir_for(body, ir_i64(body, 0), array->axes[axis].extent, ir_i64(body, 1));
        nest.index[axis] = nest.loops[axis].inst;
        nest.index[axis]->loop->is_users = true;
    }
    return nest;
}

void close_nest(Builder *builder, const LoopNest *nest) {
    for (int axis = nest->rank - 1; axis >= 0; axis--)
        ir_close(builder->body, nest->loops[axis]);
}

// ---- The nodes.

void build_sides(Builder *builder, const Expr *assignment, Place *target, Place *value) {
    const Expr *named = assignment->array.operands.items[0];
    *target = build_array(builder, named);
    // An update has its target on the right too, and finds it only once.
    stand_for(builder, named, target);
    *value = build_formula(builder, assignment->array.operands.items[1], assignment, target);
    stand_for(builder, named, NULL);
    locate(builder, assignment->span);
}

static void build_array_assignment(Builder *builder, const Expr *expr) {
    Body *body = builder->body;
    const Expr *named = expr->array.operands.items[0];
    Place target, value;
    build_sides(builder, expr, &target, &value);
    Inst *backwards = must_go_backwards(builder, target, value, named);
    LoopNest nest = open_nest(builder, &target);
    for (int axis = 0; axis < nest.rank && backwards != ir_bool(body, false); axis++) {
        Inst *last = ir_with(body, OP_SUBTRACT, target.axes[axis].extent, 1);
        nest.index[axis] =
            ir_select(body, backwards, ir_binary(body, OP_SUBTRACT, last, nest.index[axis]),
                      nest.index[axis]);
    }
    Value element = read_place(builder, element_at(builder, value, nest.index));
    locate(builder, named->span);
    Site *site = arena_copy(builder->arena, body->site, sizeof *site);
    site->fills_array = true;
    body->site = site;
    write_place(builder, element_at(builder, target, nest.index), &element);
    close_nest(builder, &nest);
}

static Place build_range(Builder *builder, const Expr *expr) {
    Inst *count = build_scalar(builder, expr->array.operands.items[0]);
    locate(builder, expr->span);
    build_check(builder, ir_binary(builder->body, OP_LESS_EQUAL, ir_i64(builder->body, 0), count),
                arena_printf(builder->arena, "%s would have the extent %s",
                             quote(builder, expr->span),
                             placeholder(builder->arena, 0, SCALAR_I64)),
                1, &count);
    Place place = new_formula_place(builder, NEW(builder->arena, Formula, builder->frame),
                                    expr->type->element, 1);
    place.axes[0].extent = count;
    if (expr->array.operands.count > 1)
        place.axes[0].present =
            build_array(builder, expr->array.operands.items[1]).axes[expr->array.axis].present;
    return place;
}

static Place build_rearranged(Builder *builder, const Expr *expr) {
    Place place = build_array(builder, expr->array.operands.items[0]);
    const Axis *old = place.axes;
    place.rank = (int)expr->type->length;
    place.axes = NEW_ARRAY(builder->arena, Axis, place.rank);
    for (int axis = 0; axis < place.rank; axis++)
        if (expr->array.op == ARRAY_TRANSPOSED)
            place.axes[axis] = old[expr->array.order[axis]];
        else if (axis == expr->array.axis)
            place.axes[axis] = (Axis){ir_i64(builder->body, 1), ir_i64(builder->body, 0), 0};
        else
            place.axes[axis] = old[axis - (axis > expr->array.axis)];
    return place;
}

Value build_array_node(Builder *builder, const Expr *expr) {
    switch (expr->array.op) {
    case ARRAY_COMPUTED: return (Value){.place = build_formula(builder, expr, NULL, NULL)};
    case ARRAY_RANGE: return (Value){.place = build_range(builder, expr)};
    case ARRAY_NEW_AXIS:
    case ARRAY_TRANSPOSED: return (Value){.place = build_rearranged(builder, expr)};
    case ARRAY_REDUCED: return build_reduction(builder, expr);
    case ARRAY_ASSIGN: build_array_assignment(builder, expr); break;
    // A formula's part stands for the first of these, and only tiles or a pipeline have the others.
    case ARRAY_EACH:
    case ARRAY_HELD:
    case ARRAY_PRODUCT:
    case ARRAY_ZEROS:
    case ARRAY_EMPTY:
    case ARRAY_RESHAPE:
    case ARRAY_STEPPED:
    case ARRAY_ROLLED:
    case ARRAY_JOINED:
    case ARRAY_SCATTER:
    case ARRAY_BITCAST:
    case ARRAY_CHOICE:
    case ARRAY_FUNCTION:
    case ARRAY_SWAP:
    case ARRAY_LAUNCH: break;
    }
    return (Value){.count = 0};
}
