// Keeps local arrays and structs off the stack: in registers where every offset is a constant, or
// in the argument that they are a copy of.
#include "transform/transform.h"

typedef struct Promotion {
    Body *body;
    Set refused;       // memories that must stay
    Register ***bytes; // for each memory: the register that holds each of its bytes
    int64_t **starts;  // and where that register starts
    bool any;
} Promotion;

static bool claim(Promotion *promotion, const Inst *access) {
    const Memory *memory = access->memory;
    Arena *arena = promotion->body->arena;
    int size = scalar_info[access->type].size;
    Wide offset;
    if (memory->size > MAX_PROMOTED_BYTES || !inst_constant(access->operands[0], &offset) ||
        offset < 0 || offset + size > memory->size)
        return false;
    if (!promotion->bytes[memory->id]) {
        promotion->bytes[memory->id] = (Register **)NEW_ARRAY(arena, Register *, memory->size);
        promotion->starts[memory->id] = NEW_ARRAY(arena, int64_t, memory->size);
    }
    Register **bytes = promotion->bytes[memory->id] + offset;
    int64_t *starts = promotion->starts[memory->id] + offset;
    if (bytes[0])
        return bytes[0]->type == access->type && starts[0] == offset;
    Register *reg = ir_register(promotion->body, access->type);
    for (int i = 0; i < size; i++) {
        if (bytes[i])
            return false;
        bytes[i] = reg;
        starts[i] = (int64_t)offset;
    }
    return true;
}

static bool is_local(const Inst *inst) {
    return inst_memory(inst) && inst->memory->space == SPACE_LOCAL;
}

static bool refuse_indexed(Inst *inst, void *context) {
    Promotion *promotion = context;
    if (is_local(inst) && (inst->op == OP_POINTER || inst->op == OP_ATOMIC ||
                           !inst_constant(inst->operands[0], NULL)))
        set_add(&promotion->refused, inst->memory);
    return false;
}

static bool survey(Inst *inst, void *context) {
    Promotion *promotion = context;
    if (!is_local(inst) || set_has(&promotion->refused, inst->memory))
        return false;
    if (!claim(promotion, inst))
        set_add(&promotion->refused, inst->memory);
    promotion->any = true;
    return false;
}

static Inst *rewrite(Body *body, Inst *inst, void *context) {
    Promotion *promotion = context;
    if (!is_local(inst) || set_has(&promotion->refused, inst->memory))
        return ir_append(body, inst);
    promotion->any = true;
    Register *reg = promotion->bytes[inst->memory->id][inst->operands[0]->bits];
    if (inst->op == OP_LOAD)
        return ir_get(body, reg);
    ir_set(body, reg, inst->operands[1]);
    return NULL;
}

// Where a local memory's contents come from, if all are a struct argument's.
typedef struct ArgumentCopy {
    Memory *argument;
    int64_t offset;
    bool mixed;
} ArgumentCopy;

typedef struct Forwarding {
    Body *body;
    ArgumentCopy *origins; // for each memory
    bool any;
} Forwarding;

static Memory *argument_memory(const Body *body, const Inst *value) {
    if (value->op != OP_INPUT || value->input.kind != INPUT_VALUE)
        return NULL;
    LIST_EACH (memory, &body->memories)
        if ((*memory)->space == SPACE_ARGUMENT && (*memory)->parameter == value->input.parameter)
            return *memory;
    return NULL;
}

static bool note_origin(Inst *inst, void *context) {
    const Forwarding *forwarding = context;
    if (!is_local(inst) || inst->op == OP_LOAD)
        return false;
    ArgumentCopy *known = &forwarding->origins[inst->memory->id];
    ArgumentCopy origin = {0};
    Wide offset;
    if (inst->op == OP_STORE && inst_constant(inst->operands[0], &offset))
        origin = (ArgumentCopy){argument_memory(forwarding->body, inst->operands[1]),
                                inst->operands[1]->input.offset - (int64_t)offset};
    origin.mixed =
        known->mixed || !origin.argument ||
        (known->argument && (known->argument != origin.argument || known->offset != origin.offset));
    *known = origin;
    return false;
}

static Inst *forward(Body *body, Inst *inst, void *context) {
    Forwarding *forwarding = context;
    const ArgumentCopy *origin = is_local(inst) ? &forwarding->origins[inst->memory->id] : NULL;
    if (!origin || !origin->argument || origin->mixed)
        return ir_append(body, inst);
    forwarding->any = true;
    if (inst->op == OP_STORE)
        return NULL;
    Inst *offset = ir_with(body, OP_ADD, inst->operands[0], origin->offset);
    return ir_load(body, origin->argument, &offset, inst->type, 1);
}

// A copy of an argument that is never changed can be read from the argument, at any index.
static bool forward_arguments(Body *body) {
    Forwarding forwarding = {body, NEW_ARRAY(body->arena, ArgumentCopy, body->memories.count)};
    bool has_structs = false;
    LIST_EACH (memory, &body->memories)
        has_structs |= (*memory)->space == SPACE_ARGUMENT;
    if (!has_structs)
        return false;
    region_any(&body->root, note_origin, &forwarding);
    region_rewrite(body, &body->root, forward, &forwarding);
    return forwarding.any;
}

static bool promote_to_registers(Body *body) {
    Promotion promotion = {body,
                           {body->arena},
                           (Register ***)NEW_ARRAY(body->arena, Register **, body->memories.count),
                           (int64_t **)NEW_ARRAY(body->arena, int64_t *, body->memories.count)};
    region_any(&body->root, refuse_indexed, &promotion);
    region_any(&body->root, survey, &promotion);
    if (!promotion.any)
        return false;
    promotion.any = false;
    region_rewrite(body, &body->root, rewrite, &promotion);
    return promotion.any;
}

bool promote_locals(Body *body) {
    bool forwarded = forward_arguments(body);
    return promote_to_registers(body) || forwarded;
}
