// A place that is one of two arrays. Each access to it is a branch, with an access on each side.
#include "build/formula.h"

Inst *keep_value(Body *body, Region *side, Region *other, Inst *value) {
    if (inst_is_leaf(value))
        return value;
    Region *after = body->region;
    Register *reg = ir_register(body, value->type);
    body->region = side;
    ir_set(body, reg, value);
    body->region = other;
    ir_set(body, reg, ir_zero(body, value->type));
    body->region = after;
    return ir_get(body, reg);
}

static void keep_formula(Builder *builder, Region *side, Region *other, Place *place) {
    Formula *formula = arena_copy(builder->arena, place->memory->formula, sizeof *formula);
    formula->parts.items = arena_copy(builder->arena, formula->parts.items,
                                      (size_t)formula->parts.count * sizeof(FormulaPart));
    LIST_EACH (part, &formula->parts) {
        keep_place(builder, side, other, &part->place);
        part->is_found = keep_value(builder->body, side, other, part->is_found);
    }
    place->memory = NEW(builder->arena, Memory, .rank = place->memory->rank, .formula = formula);
}

void keep_place(Builder *builder, Region *side, Region *other, Place *place) {
    Body *body = builder->body;
    if (place->fixed) {
        place->fixed = keep_value(body, side, other, place->fixed);
        return;
    }
    for (int i = 0; i <= place->memory->rank; i++)
        place->address[i] = keep_value(body, side, other, place->address[i]);
    place->axes = arena_copy(builder->arena, place->axes, (size_t)place->rank * sizeof(Axis));
    for (int axis = 0; axis < place->rank; axis++) {
        place->axes[axis].extent = keep_value(body, side, other, place->axes[axis].extent);
        place->axes[axis].scale = keep_value(body, side, other, place->axes[axis].scale);
        if (place->axes[axis].present)
            place->axes[axis].present = keep_value(body, side, other, place->axes[axis].present);
    }
    if (place->memory->formula)
        keep_formula(builder, side, other, place);
    if (!place->memory->choices)
        return;
    Memory *inner = place->memory = arena_copy(builder->arena, place->memory, sizeof(Memory));
    Place *sides = arena_copy(builder->arena, inner->choices, 2 * sizeof(Place));
    inner->choices = sides;
    inner->chooses_first = keep_value(body, side, other, inner->chooses_first);
    for (int i = 0; i < 2; i++)
        keep_place(builder, side, other, &sides[i]);
}

Place choose_between(Builder *builder, const Expr *choice) {
    Body *body = builder->body;
    int rank = choice->type->kind == TYPE_VIEW ? (int)choice->type->length : 0;
    Inst *condition = build_scalar(builder, choice->conditional.condition);
    Place *sides = NEW_ARRAY(builder->arena, Place, 2);
    locate(builder, choice->conditional.condition->span);
    Open branch = ir_if(body, condition);
    sides[0] = with_rank(builder, build_place(builder, choice->conditional.then), rank);
    ir_else(body, branch);
    sides[1] = with_rank(builder, build_place(builder, choice->conditional.otherwise), rank);
    ir_close(body, branch);
    keep_place(builder, &branch.inst->body, &branch.inst->otherwise, &sides[0]);
    keep_place(builder, &branch.inst->otherwise, &branch.inst->body, &sides[1]);
    Memory *memory =
        NEW(builder->arena, Memory, .rank = rank, .choices = sides, .chooses_first = condition);
    Place place = place_in(builder, memory, sides[0].element);
    place.rank = rank;
    place.axes = NEW_ARRAY(builder->arena, Axis, rank);
    for (int axis = 0; axis < rank; axis++) {
        const Axis *first = &sides[0].axes[axis], *second = &sides[1].axes[axis];
        Inst *extent = first->extent == second->extent
                           ? first->extent
                           : ir_select(body, condition, first->extent, second->extent);
        place.axes[axis] = (Axis){extent, ir_i64(body, 1), axis};
        if (first->present || second->present)
            place.axes[axis].present =
                ir_select(body, condition, present_count(first), present_count(second));
    }
    return place;
}

Place chosen_side(Builder *builder, Place place, int side) {
    const Memory *choice = place.memory;
    Place chosen = seen_through(builder, place, choice->choices[side]);
    Inst **offset = &chosen.address[chosen.memory->rank];
    *offset = ir_binary(builder->body, OP_ADD, *offset, place.address[choice->rank]);
    chosen.element = place.element;
    return chosen;
}

void store_scalar(Builder *builder, Place place, Inst *value) {
    Body *body = builder->body;
    if (place.memory->keeper) {
        place.memory->keeper->store(builder, place, value);
        return;
    }
    if (place.memory->feed) {
        drain_scalar(builder, place, value);
        return;
    }
    if (!place.memory->choices) {
        ir_store(body, place.memory, place.address, &value, 1);
        return;
    }
    Open branch = ir_if(body, place.memory->chooses_first);
    store_scalar(builder, chosen_side(builder, place, 0), value);
    ir_else(body, branch);
    store_scalar(builder, chosen_side(builder, place, 1), value);
    ir_close(body, branch);
}
