// Looks at a loop's addresses and registers.
#include "analysis/motion.h"

#include "analysis/dependence.h"

#include <stdlib.h>

enum { KNOWN = BY_PASS << 1 };

static bool list_access(Inst *inst, void *context) {
    LoopView *view = context;
    if (inst_touches(inst, SPACE_GLOBAL))
        list_push(view->body->arena, &view->accesses, inst);
    return false;
}

LoopView view_loop(Body *body, Inst *loop) {
    LoopView view = {body, loop, find_loop_contents(body->arena, loop), .sources = {body->arena}};
    region_any(&loop->body, list_access, &view);
    return view;
}

static unsigned own_sources(const LoopView *view, const Inst *value) {
    bool is_inside = set_has(&view->contents, value);
    if (inst_is_pure(value))
        return 0;
    if (value->op == OP_FOR)
        return is_inside ? BY_INNER : BY_OUTER;
    if (value->op == OP_GET)
        return is_inside && set_has(&view->contents, value->reg) ? BY_PASS : BY_STATE;
    return is_inside ? BY_PASS : BY_STATE;
}

unsigned sources_of(LoopView *view, const Inst *value) {
    if (value == view->loop)
        return BY_LOOP;
    if (value->op == OP_COORDINATE)
        return value->coordinate == COORDINATE_INDEX ? 1U << value->axis : BY_STATE;
    unsigned sources = (unsigned)map_number(&view->sources, value);
    if (!sources) {
        sources = KNOWN | own_sources(view, value);
        for (int i = 0; i < value->count; i++)
            sources |= sources_of(view, value->operands[i]);
        map_put_number(&view->sources, value, sources);
    }
    return sources & ~KNOWN;
}

unsigned address_sources(LoopView *view, const Inst *access) {
    unsigned sources = 0;
    for (int i = 0; i <= access->memory->rank; i++)
        sources |= sources_of(view, access->operands[i]);
    return sources;
}

static int64_t stride_along(LoopView *view, const Inst *access, const Inst *mover) {
    unsigned bit = sources_of(view, mover);
    Form position;
    if (!(address_sources(view, access) & bit))
        return 0;
    for (int axis = 0; axis < row_axes(access->memory); axis++)
        if (sources_of(view, access->operands[axis]) & bit)
            return FAR_STRIDE;
    if (!position_in_row(access, &position))
        return FAR_STRIDE;
    int64_t stride = 0;
    for (int i = 0; i < position.count; i++) {
        if (position.terms[i].atom == mover)
            stride = llabs(position.terms[i].factor);
        else if (sources_of(view, position.terms[i].atom) & bit)
            return FAR_STRIDE;
    }
    return stride;
}

int64_t loop_stride(LoopView *view, const Inst *access) {
    return stride_along(view, access, view->loop);
}

int64_t axis_stride(LoopView *view, const Inst *access, int axis) {
    return stride_along(view, access, ir_coordinate(view->body, COORDINATE_INDEX, axis));
}

static bool leaves_loop(Inst *inst, void *context) {
    const LoopView *view = context;
    return inst->op == OP_BREAK &&
           (inst->target == view->loop || !set_has(&view->contents, inst->target));
}

bool loop_may_be_left(const LoopView *view) {
    return region_any(&view->loop->body, leaves_loop, (void *)view);
}

bool runs_its_course(const LoopView *view) {
    const Inst *loop = view->loop;
    Wide step;
    return loop->loop->rises && inst_constant(loop->operands[2], &step) && step == 1 &&
           loop->operands[1]->type != SCALAR_U64 && !loop_may_be_left(view);
}

// Splits one part of an address into a multiple of the loop's index, terms that never change, and
// an offset whose range is known. Returns the multiple, or 0 if it is not like that.
static int64_t split_position(LoopView *view, Inst *index, Form *fixed, Range *offset) {
    Form form = form_of(index);
    Form inner = form_constant(form.constant);
    int64_t factor = 0;
    *fixed = form_constant(0);
    for (int i = 0; i < form.count; i++) {
        Term term = form.terms[i];
        unsigned sources = sources_of(view, term.atom);
        if (term.atom == view->loop)
            factor = term.factor;
        else if (sources & BY_ANY_PASS)
            inner.terms[inner.count++] = term;
        else
            fixed->terms[fixed->count++] = term;
    }
    *offset = form_range(&inner);
    return factor;
}

// Whether that part of the address alone gives each pass a stretch of its own.
static bool part_keeps_apart(LoopView *view, const Memory *memory, int part) {
    int64_t factor = 0;
    Form fixed = {0};
    Range reach = {0};
    LIST_EACH (item, &view->accesses) {
        const Inst *access = *item;
        if (access->memory->alias != memory->alias)
            continue;
        Form its_fixed;
        Range offset;
        int64_t its_factor = access->memory == memory
                                 ? split_position(view, access->operands[part], &its_fixed, &offset)
                                 : 0;
        if (!its_factor ||
            (factor && (its_factor != factor || !form_same_terms(&fixed, &its_fixed))))
            return false;
        if (part == memory->rank)
            offset.high += scalar_info[access->type].size - 1;
        reach = factor ? range_union(reach, offset) : offset;
        factor = its_factor;
        fixed = its_fixed;
    }
    return reach.high - reach.low < llabs(factor);
}

bool passes_keep_apart(LoopView *view, const Memory *memory) {
    bool stores = false;
    bool only_combines = true;
    const Inst *first = NULL;
    LIST_EACH (access, &view->accesses) {
        if ((*access)->memory->alias != memory->alias)
            continue;
        stores |= (*access)->op != OP_LOAD;
        // Updates of two kinds do not commute, as a sum and a maximum do not.
        first = first ? first : *access;
        only_combines = only_combines && inst_does(*access, OP_ATOMIC, COMBINES_PLACE) &&
                        ((*access)->primitive == first->primitive ||
                         (primitive_is(first->primitive, ADDS_TO_PLACE) &&
                          primitive_is((*access)->primitive, ADDS_TO_PLACE)));
    }
    if (!stores || only_combines)
        return true;
    for (int part = 0; part <= memory->rank && !memory->any_overlap; part++)
        if (part_keeps_apart(view, memory, part))
            return true;
    return false;
}

typedef struct RegisterUses {
    const LoopView *view;
    Set fresh; // registers that each pass sets before it reads them, and those that it regroups
    Set regrouped;
} RegisterUses;

static bool reads_stale_register(Inst *inst, void *context) {
    const RegisterUses *uses = context;
    return inst->op == OP_GET && set_has(&uses->view->contents, inst->reg) &&
           !set_has(&uses->fresh, inst->reg);
}

// Whatever a region sets at its own level is fresh from there to its end.
static bool carries_a_register(RegisterUses *uses, const Region *region) {
    LIST(Register *) made_fresh = {0};
    bool carries = false;
    for (int i = 0; i < region->count && !carries; i++) {
        Inst *inst = region->items[i];
        carries = reads_stale_register(inst, uses) || carries_a_register(uses, &inst->body) ||
                  carries_a_register(uses, &inst->otherwise);
        if (inst->op == OP_SET && set_add(&uses->fresh, inst->reg))
            list_push(uses->fresh.arena, &made_fresh, inst->reg);
    }
    LIST_EACH (reg, &made_fresh)
        set_remove(&uses->fresh, *reg);
    return carries;
}

static bool reads_last_pass(Inst *inst, void *context) {
    const RegisterUses *uses = context;
    const Set *contents = &uses->view->contents;
    return inst->op == OP_GET && !set_has(contents, inst) && set_has(contents, inst->reg) &&
           !set_has(&uses->regrouped, inst->reg);
}

static bool has_ordered_effect(Inst *inst, void *context) {
    (void)context;
    if (inst->op == OP_STORE)
        return inst->memory->space != SPACE_GLOBAL;
    if (inst->op == OP_ATOMIC)
        return inst->memory->space != SPACE_GLOBAL ||
               !primitive_is(inst->primitive, COMBINES_PLACE);
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->op == OP_ATOMIC)
            return true;
    return inst->op == OP_PRINT || inst->op == OP_SYNC || inst->op == OP_POINTER;
}

static void allow_regrouping(RegisterUses *uses, const Register *reg) {
    set_add(&uses->fresh, reg);
    set_add(&uses->regrouped, reg);
}

const char *obstacle_to_sharing(LoopView *view) {
    const Inst *loop = view->loop;
    if (loop_may_be_left(view))
        return "it may be left early";
    if (!runs_its_course(view))
        return "it is not known to count by 1";
    if (region_any(&loop->body, has_ordered_effect, NULL))
        return "it stores to a local array, or has an atomic whose order shows";
    LIST_EACH (access, &view->accesses)
        if ((*access)->op != OP_LOAD && !passes_keep_apart(view, (*access)->memory))
            return arena_printf(view->body->arena, "one pass may touch what another stores in `%s`",
                                (*access)->memory->name);
    RegisterUses uses = {view, {view->body->arena}, {view->body->arena}};
    bool is_ordered = false;
    LIST_EACH (reduction, &loop->loop->reductions) {
        is_ordered |= !reduction->regroups;
        allow_regrouping(&uses, reduction->reg);
    }
    PickList picks = find_picks(view);
    LIST_EACH (pick, &picks) {
        allow_regrouping(&uses, pick->best);
        LIST_EACH (companion, &pick->companions)
            allow_regrouping(&uses, *companion);
    }
    if (carries_a_register(&uses, &loop->body))
        return "each pass needs what the one before left in a variable";
    if (region_any(&view->body->root, reads_last_pass, &uses))
        return "what its last pass left in a variable is used";
    return is_ordered ? "its floats keep their order" : NULL;
}

bool passes_are_independent(LoopView *view) {
    return !obstacle_to_sharing(view);
}
