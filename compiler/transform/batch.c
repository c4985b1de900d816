// Repeats the body of an `over` kernel for the several indices that one thread takes.
#include "analysis/uniformity.h"
#include "transform/transform.h"

struct Spreader {
    Body *body;
    const Batch *batch;
    Set varying;
    Map copies; // from an instruction, register or memory to its copy for each member of the batch
    Set bound;
};

static void **copies_of(Spreader *spreader, const void *original) {
    void **copies = (void **)map_get(&spreader->copies, original);
    if (!copies) {
        copies = (void **)NEW_ARRAY(spreader->body->arena, void *, spreader->batch->count);
        map_put(&spreader->copies, original, (const void *)copies);
    }
    return copies;
}

Inst *member_value(Spreader *spreader, Inst *value, int member) {
    if (value->op == OP_COORDINATE && value->coordinate == COORDINATE_INDEX)
        return spreader->batch->indices[member][value->axis];
    void **copies = (void **)map_get(&spreader->copies, value);
    return copies ? copies[member] : value;
}

void bind_member(Spreader *spreader, const Inst *inst, int member, Inst *value) {
    copies_of(spreader, inst)[member] = value;
    set_add(&spreader->bound, inst);
}

static Register *register_for(Spreader *spreader, const Register *reg, int member) {
    void **copies = copies_of(spreader, reg);
    if (!copies[member]) {
        Register *copy = copies[member] = ir_register(spreader->body, reg->type);
        copy->name = reg->name;
    }
    return copies[member];
}

static Memory *memory_for(Spreader *spreader, Memory *memory, int member) {
    if (memory->space != SPACE_LOCAL || member == 0)
        return memory;
    void **copies = copies_of(spreader, memory);
    if (!copies[member]) {
        Memory *copy = copies[member] =
            ir_memory(spreader->body, SPACE_LOCAL, memory->size, memory->alignment);
        copy->written = true;
        copy->own = memory->own;
    }
    return copies[member];
}

static void rename_registers(Spreader *spreader, Loop *loop, int member) {
    LIST_EACH (induction, &loop->inductions)
        induction->reg = register_for(spreader, induction->reg, member);
    LIST_EACH (reduction, &loop->reductions)
        reduction->reg = register_for(spreader, reduction->reg, member);
}

// A loop that the members share folds values into the registers of them all.
static void share_reductions(Spreader *spreader, const Loop *original, Loop *shared) {
    for (int member = 1; member < spreader->batch->count; member++)
        LIST_EACH (item, &original->reductions) {
            Reduction reduction = *item;
            reduction.reg = register_for(spreader, item->reg, member);
            list_push(spreader->body->arena, &shared->reductions, reduction);
        }
}

static Inst *duplicate_for(Spreader *spreader, const Inst *inst, int member) {
    Inst *copy = copies_of(spreader, inst)[member] = inst_duplicate(spreader->body, inst);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = member_value(spreader, inst->operands[i], member);
    if (copy->op == OP_GET || copy->op == OP_SET)
        copy->reg = register_for(spreader, inst->reg, member);
    else if (inst_memory(copy))
        copy->memory = memory_for(spreader, inst->memory, member);
    else if (copy->op == OP_BREAK)
        copy->target = member_value(spreader, inst->target, member);
    else if (inst_is(copy, REPEATS))
        rename_registers(spreader, copy->loop, member);
    return copy;
}

static void emit_for(Spreader *spreader, const Inst *inst, int member) {
    if (set_has(&spreader->bound, inst))
        return;
    Region *here = spreader->body->region;
    if (spreader->batch->is_real && inst_touches(inst, SPACE_GLOBAL) && inst->op != OP_LOAD)
        ir_if(spreader->body, spreader->batch->is_real[member]);
    Open open = ir_open(spreader->body, duplicate_for(spreader, inst, member));
    LIST_EACH (inner, &inst->body)
        emit_for(spreader, *inner, member);
    ir_else(spreader->body, open);
    LIST_EACH (inner, &inst->otherwise)
        emit_for(spreader, *inner, member);
    spreader->body->region = here;
}

// Whether all members can share one copy. Each keeps its own registers, stores and output.
static bool is_common(const Spreader *spreader, const Inst *inst) {
    return !set_has(&spreader->varying, inst) && inst->op != OP_SET && inst->op != OP_STORE &&
           inst->op != OP_PRINT;
}

void spread_region(Spreader *spreader, const Region *region) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        const Batch *batch = spreader->batch;
        if (set_has(&spreader->bound, inst) ||
            (batch->take && batch->take(spreader, inst, batch->context)))
            continue;
        if (!is_common(spreader, inst)) {
            for (int member = 0; member < spreader->batch->count; member++)
                emit_for(spreader, inst, member);
            continue;
        }
        Open open = ir_open(spreader->body, duplicate_for(spreader, inst, 0));
        void **copies = copies_of(spreader, inst);
        for (int member = 1; member < spreader->batch->count; member++)
            copies[member] = open.inst;
        if (inst_is(inst, REPEATS))
            share_reductions(spreader, inst->loop, open.inst->loop);
        spread_region(spreader, &inst->body);
        ir_else(spreader->body, open);
        spread_region(spreader, &inst->otherwise);
        ir_close(spreader->body, open);
    }
}

void emit_batch(Body *body, const Region *region, const Batch *batch) {
    Set varying =
        batch->count > 1 || batch->is_real ? find_varying(body, region, batch->axes) : (Set){0};
    spread_region(&(Spreader){body, batch, varying, {body->arena}, {body->arena}}, region);
}

void emit_once(Body *body, const Region *region, Inst *const *indices) {
    Inst *only[1][MAX_RANK] = {{0}};
    for (int axis = 0; axis < body->kernel->over.count; axis++)
        only[0][axis] = indices[axis];
    emit_batch(body, region, &(Batch){1, only, 0});
}
