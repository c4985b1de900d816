// Classifies accesses to buffers.
#include "analysis/accesses.h"

#include "analysis/copies.h"

Inst *find_over(const Body *body) {
    Inst *last = body->root.count ? body->root.items[body->root.count - 1] : NULL;
    return last && last->op == OP_OVER ? last : NULL;
}

bool is_over_index(const Inst *value, int axis) {
    return value->op == OP_COORDINATE && value->coordinate == COORDINATE_INDEX &&
           value->axis == axis;
}

int row_axes(const Memory *memory) {
    return memory->rank - (memory->rank && !memory->strided);
}

bool is_same_place(const Inst *first, const Inst *second) {
    if (first->memory != second->memory || first->type != second->type)
        return false;
    for (int i = 0; i <= first->memory->rank; i++)
        if (first->operands[i] != second->operands[i])
            return false;
    return true;
}

bool position_in_row(const Inst *access, Form *position) {
    const Memory *memory = access->memory;
    *position = form_of(access->operands[memory->rank]);
    if (row_axes(memory) == memory->rank)
        return true;
    Form index = form_of(access->operands[memory->rank - 1]);
    return form_combine(position, position, 1, &index, memory->element_size);
}

RowRelation relate_rows(const Inst *first, const Form *first_position, const Inst *second,
                        const Form *second_position) {
    RowRelation relation = form_same_terms(first_position, second_position) ? SAME_ROW : ANY_ROW;
    for (int axis = 0; axis < row_axes(first->memory); axis++) {
        Form ours = form_of(first->operands[axis]);
        Form theirs = form_of(second->operands[axis]);
        if (!form_same_terms(&ours, &theirs))
            relation = ANY_ROW;
        else if (ours.constant != theirs.constant)
            return OTHER_ROW;
    }
    return relation;
}

typedef struct Ownership {
    const Body *body;
    Copies copies;
    bool *own; // by parameter
} Ownership;

// Axes past those of `over` belong to the index too: x[i] is all of row i.
static bool is_at_own_index(const Ownership *ownership, const Inst *access) {
    int rank = ownership->body->kernel->over.count;
    for (int axis = 0; axis < rank; axis++)
        if (axis >= access->memory->rank ||
            !is_over_index(origin(&ownership->copies, access->operands[axis]), axis))
            return false;
    return rank > 0;
}

enum { COMPARED_DEPTH = 6 };

static bool is_known_early(const Copies *copies, Inst *value, int depth) {
    value = origin(copies, value);
    for (int i = 0; i < value->count; i++)
        if (!depth || !is_known_early(copies, value->operands[i], depth - 1))
            return false;
    return inst_is_pure(value);
}

static bool note_access(Inst *inst, void *context) {
    Ownership *ownership = context;
    if (!inst_touches(inst, SPACE_GLOBAL))
        return false;
    bool *own = &ownership->own[inst->memory->parameter];
    *own &= inst->op != OP_ATOMIC && is_at_own_index(ownership, inst);
    for (int i = 0; i <= inst->memory->rank; i++)
        *own &= is_known_early(&ownership->copies, inst->operands[i], COMPARED_DEPTH);
    return false;
}

static bool can_be_in_place(const Parameter *input, const Parameter *output) {
    return input->access == ACCESS_IN && output->access > ACCESS_IN && !output->zeroed &&
           input->element == output->element && input->extents.count == output->extents.count;
}

Sharing find_sharing(Body *body) {
    const Kernel *kernel = body->kernel;
    const Parameter *parameters = kernel->parameters.items;
    int count = kernel->parameters.count;
    bool *own = NEW_ARRAY(body->arena, bool, count);
    for (int i = 0; i < count; i++)
        own[i] = kernel->over.count > 0 && !kernel->is_tiled;
    region_any(&body->root, note_access, &(Ownership){body, find_copies(body), own});
    bool *may_equal = NEW_ARRAY(body->arena, bool, (size_t)count *(size_t)count);
    for (int input = 0; input < count; input++)
        for (int output = 0; output < count; output++)
            if (own[input] && own[output] &&
                can_be_in_place(&parameters[input], &parameters[output]))
                may_equal[input * count + output] = may_equal[output * count + input] = true;
    LIST_EACH (pair, &kernel->overlaps)
        may_equal[pair->first * count + pair->second] =
            may_equal[pair->second * count + pair->first] = true;
    return (Sharing){own, may_equal};
}

static void join_aliases(Body *body, const Memory *from, Memory *to) {
    LIST_EACH (memory, &body->memories)
        if ((*memory)->alias == from)
            (*memory)->alias = to;
}

void apply_sharing(Body *body, Sharing sharing) {
    int count = body->kernel->parameters.count;
    Memory **buffers = (Memory **)NEW_ARRAY(body->arena, Memory *, count);
    LIST_EACH (memory, &body->memories)
        if ((*memory)->space == SPACE_GLOBAL) {
            buffers[(*memory)->parameter] = *memory;
            (*memory)->own = sharing.own[(*memory)->parameter];
        }
    for (int i = 0; i < count * count; i++)
        if (sharing.may_equal[i]) {
            join_aliases(body, buffers[i % count]->alias, buffers[i / count]->alias);
            buffers[i % count]->may_be_another = true;
        }
    LIST_EACH (pair, &body->kernel->overlaps)
        buffers[pair->first]->any_overlap = buffers[pair->second]->any_overlap = true;
}
