// Walks, copies and rewrites regions.
#include "ir/ir.h"

bool region_any(const Region *region, bool (*visit)(Inst *inst, void *context), void *context) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (visit(inst, context) || region_any(&inst->body, visit, context) ||
            region_any(&inst->otherwise, visit, context))
            return true;
    }
    return false;
}

static bool has_op(Inst *inst, void *op) {
    return inst->op == *(Op *)op;
}

bool region_has(const Region *region, Op op) {
    return region_any(region, has_op, &op);
}

static bool is_collective(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_SYNC && inst->primitive != PRIMITIVE_FENCE;
}

bool region_has_collective(const Region *region) {
    return region_any(region, is_collective, NULL);
}

int region_count(const Region *region, Op op) {
    int count = 0;
    LIST_EACH (item, region)
        count += ((*item)->op == op) + region_count(&(*item)->body, op) +
                 region_count(&(*item)->otherwise, op);
    return count;
}

int region_size(const Region *region) {
    int size = region->count;
    LIST_EACH (item, region)
        size += region_size(&(*item)->body) + region_size(&(*item)->otherwise);
    return size;
}

int body_new_mark(Body *body) {
    return ++body->next_mark;
}

Inst *inst_duplicate(Body *body, const Inst *inst) {
    Inst *copy = ir_new(body, inst->op, inst->type, inst->count, inst->operands);
    copy->primitive = inst->primitive;
    copy->lanes = inst->lanes;
    copy->site = inst->site;
    copy->bits = inst->bits;
    copy->unlikely = inst->unlikely;
    copy->widest = inst->widest;
    if (inst->op == OP_LOOP) {
        copy->loop = arena_copy(body->arena, inst->loop, sizeof(Loop));
        copy->loop->inductions.count = copy->loop->inductions.capacity = 0;
        copy->loop->inductions.items = NULL;
        LIST_EACH (induction, &inst->loop->inductions)
            list_push(body->arena, &copy->loop->inductions, *induction);
    }
    return copy;
}

bool uses_marked(const Inst *inst, int mark) {
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->mark == mark)
            return true;
    return false;
}

void update_operands(Inst *inst) {
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->copy)
            inst->operands[i] = inst->operands[i]->copy;
}

static void forget_copies(const Region *region) {
    LIST_EACH (item, region)
        (*item)->copy = NULL;
}

void region_copy(Body *body, const Region *region) {
    LIST_EACH (item, region) {
        Inst *copy = (*item)->copy = inst_duplicate(body, *item);
        update_operands(copy);
        if (copy->op == OP_BREAK && copy->target->copy)
            copy->target = copy->target->copy;
        Open open = ir_open(body, copy);
        region_copy(body, &(*item)->body);
        ir_else(body, open);
        region_copy(body, &(*item)->otherwise);
        ir_close(body, open);
    }
    forget_copies(region);
}

typedef struct ValueCopier {
    Body *body;
    Substitute *substitute;
    void *context;
    Table copies;
} ValueCopier;

static Inst *copy_leaf(Body *body, const Inst *leaf) {
    if (leaf->op == OP_INPUT)
        return ir_input(body, leaf->type, leaf->input.kind, leaf->input.parameter,
                        leaf->input.offset);
    if (leaf->op == OP_COORDINATE)
        return ir_coordinate(body, leaf->coordinate, leaf->axis);
    if (!scalar_is_float(leaf->type))
        return ir_integer(body, leaf->type, leaf->range.low);
    union {
        uint64_t bits;
        double real;
    } constant = {leaf->bits};
    return ir_real(body, leaf->type, constant.real);
}

static Inst *copy_value(ValueCopier *copier, Inst *value) {
    Body *body = copier->body;
    Inst *copy = copier->substitute ? copier->substitute(body, value, copier->context) : NULL;
    if (copy)
        return copy;
    if (op_purity(value->op) == LEAF)
        return copy_leaf(body, value);
    copy = table_get(&copier->copies, (void *)&value, sizeof(Inst *));
    if (copy)
        return copy;
    copy = inst_duplicate(body, value);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = copy_value(copier, copy->operands[i]);
    table_put(body->arena, &copier->copies, (void *)&value, sizeof(Inst *), copy);
    return ir_append(body, copy);
}

Inst *value_copy(Body *body, Inst *value, Substitute *substitute, void *context) {
    return copy_value(&(ValueCopier){body, substitute, context, {0}}, value);
}

void region_rewrite(Body *body, Region *region, Rewrite *rewrite, void *context) {
    Region old = *region;
    Region *outside = body->region;
    *region = (Region){0};
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        update_operands(inst);
        if (op_purity(inst->op) == CONTROL) {
            region_rewrite(body, &inst->body, rewrite, context);
            region_rewrite(body, &inst->otherwise, rewrite, context);
        }
        body->region = region;
        body->site = inst->site;
        Inst *result = rewrite(body, inst, context);
        inst->copy = result == inst ? NULL : result;
    }
    forget_copies(&old);
    body->region = outside;
}
