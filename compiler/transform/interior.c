// Gives the threads that are clear of a buffer's end a path without guards such as `i < n`.
#include "analysis/form.h"
#include "transform/transform.h"

enum { MIN_GUARDS = 2, MAX_CONDITIONS = 32, MAX_STRETCH = 1500 };

// That `condition` has the value `truth`, which is to say that `slack` is not negative.
typedef struct Bound {
    Inst *condition;
    bool truth;
    Form slack;
} Bound;

// Instructions from one guard to another, which every thread may run by itself.
typedef struct Stretch {
    Body *body;
    Region early, rest; // what can be computed before it, and all else
    Set late;           // the values in `rest`
    int end;            // in `rest`, just past the last guard
    int guards, size;
    LIST(Bound) bounds;
} Stretch;

static bool touches_buffer(Inst *inst, void *context) {
    (void)context;
    return inst_touches(inst, SPACE_GLOBAL);
}

static bool ends_stretch(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_SYNC || inst->op == OP_BREAK || inst_is(inst, REPEATS) ||
           (inst->op == OP_LOAD && inst->elements > 1);
}

// A test that grows easier as an argument grows is one that most threads pass.
static bool is_usual(const Form *slack) {
    for (int i = 0; i < slack->count; i++)
        if (slack->terms[i].atom->op == OP_INPUT && slack->terms[i].factor > 0)
            return true;
    return false;
}

// Of bounds that differ only by a constant, the tightest implies the others.
static bool add_bound(Stretch *stretch, Bound bound) {
    LIST_EACH (known, &stretch->bounds)
        if (form_same_terms(&known->slack, &bound.slack)) {
            if (bound.slack.constant < known->slack.constant)
                *known = bound;
            return true;
        }
    if (stretch->bounds.count == MAX_CONDITIONS)
        return false;
    list_push(stretch->body->arena, &stretch->bounds, bound);
    return true;
}

static bool add_bounds(Stretch *stretch, Inst *condition, bool truth) {
    Inst **operands = condition->operands;
    if (condition->op == OP_NOT)
        return add_bounds(stretch, operands[0], !truth);
    if (condition->op == (truth ? OP_AND : OP_OR)) {
        bool first = add_bounds(stretch, operands[0], truth);
        return add_bounds(stretch, operands[1], truth) || first;
    }
    if (!inst_is(condition, ORDERS) || set_has(&stretch->late, condition) ||
        !inst_is_integer(operands[0]))
        return false;
    Form low = form_of(operands[!truth]);
    Form high = form_of(operands[truth]);
    high.constant -= truth == (condition->op == OP_LESS);
    Bound bound = {condition, truth};
    return form_combine(&bound.slack, &high, 1, &low, -1) && is_usual(&bound.slack) &&
           add_bound(stretch, bound);
}

static bool add_guard(Stretch *stretch, const Inst *inst) {
    if (inst->op != OP_IF || inst->unlikely)
        return false;
    bool truth = region_any(&inst->body, touches_buffer, NULL);
    return truth != region_any(&inst->otherwise, touches_buffer, NULL) &&
           add_bounds(stretch, inst->operands[0], truth);
}

static Inst *all_bounds_hold(const Stretch *stretch) {
    Body *body = stretch->body;
    Inst *all = ir_bool(body, true);
    LIST_EACH (bound, &stretch->bounds)
        all = ir_binary(body, OP_AND, all,
                        bound->truth ? bound->condition : ir_unary(body, OP_NOT, bound->condition));
    return all;
}

static bool has_value(const Inst *inst) {
    return inst_is_pure(inst) || inst->op == OP_GET || inst->op == OP_LOAD ||
           (inst->op == OP_ATOMIC && inst->primitive != PRIMITIVE_ATOMIC_STORE);
}

static Inst *keep_numbers(Body *body, Inst *inst, void *context) {
    (void)body;
    (void)context;
    return inst->type == SCALAR_BOOL && inst_is_pure(inst) ? NULL : inst;
}

// A test that was made before the branch is not looked at again inside it, but a copy is.
static void repeat_tests(const Stretch *stretch, const Inst *user, Map *copies) {
    for (int i = 0; i < user->count; i++) {
        Inst *test = user->operands[i];
        if (test->type != SCALAR_BOOL || op_info[test->op].purity != PURE ||
            map_get(copies, test) || set_has(&stretch->late, test))
            continue;
        map_put(copies, test, value_copy(stretch->body, test, keep_numbers, NULL));
    }
}

// Both branches are the same code; the simplifier takes the guards out of the first.
// `moved` gains what stands for their values afterwards.
static void split(const Stretch *stretch, Map *moved) {
    Body *body = stretch->body;
    Region code = {0};
    Region *outside = body->region;
    body->region = &code;
    LIST(Register *) results = {0};
    for (int i = 0; i < stretch->end; i++) {
        Inst *inst = ir_append(body, stretch->rest.items[i]);
        Register *result = has_value(inst) ? ir_register(body, inst->type) : NULL;
        list_push(body->arena, &results, result);
        if (result)
            ir_set(body, result, inst);
    }
    body->region = outside;
    Open inside = ir_if(body, all_bounds_hold(stretch));
    Map copies = {body->arena};
    LIST_EACH (inst, &code)
        repeat_tests(stretch, *inst, &copies);
    region_copy(body, &code, &copies);
    ir_else(body, inside);
    region_copy(body, &code, &(Map){body->arena});
    ir_close(body, inside);
    for (int i = 0; i < stretch->end; i++)
        if (results.items[i])
            map_put(moved, stretch->rest.items[i], ir_get(body, results.items[i]));
}

// Returns whether it split the stretch.
static bool finish_stretch(Stretch *stretch, Map *moved) {
    Body *body = stretch->body;
    bool splits = stretch->guards >= MIN_GUARDS;
    ir_append_all(body, &stretch->early);
    if (splits)
        split(stretch, moved);
    for (int i = splits ? stretch->end : 0; i < stretch->rest.count; i++)
        ir_append(body, stretch->rest.items[i]);
    *stretch = (Stretch){body, .late = {body->arena}};
    return splits;
}

static bool split_region(Body *body, Region *region, Map *moved) {
    Region old = ir_take(body, region);
    Stretch stretch = {body, .late = {body->arena}};
    bool any = false;
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        Region alone = {item, 1, 1};
        bool ends = region_any(&alone, ends_stretch, NULL);
        body->region = region;
        if (stretch.guards && (ends || (stretch.size += region_size(&alone)) > MAX_STRETCH))
            any |= finish_stretch(&stretch, moved);
        bool is_guard = !ends && add_guard(&stretch, inst);
        if (!is_guard && !inst->unlikely && !(inst_is(inst, REPEATS) && inst->loop->cold)) {
            any |= split_region(body, &inst->body, moved);
            any |= split_region(body, &inst->otherwise, moved);
        }
        stretch.guards += is_guard;
        bool is_late = stretch.guards && (!inst_is_pure(inst) || uses_any(inst, &stretch.late));
        if (is_late)
            set_add(&stretch.late, inst);
        list_push(body->arena, is_late ? &stretch.rest : &stretch.early, inst);
        if (is_guard)
            stretch.end = stretch.rest.count;
    }
    body->region = region;
    any |= finish_stretch(&stretch, moved);
    return any;
}

bool split_interior(Body *body) {
    Map moved = {body->arena};
    bool any = split_region(body, &body->root, &moved);
    region_replace(&body->root, &moved);
    return any;
}
