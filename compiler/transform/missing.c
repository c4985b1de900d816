// Follows the values that shuffles read from missing lanes. Most are harmless, since a reduction
// discards them; so each value gets a shadow, which is the line of such a shuffle or 0, and only a
// shadow that reaches memory or the output is a finding.
#include "build/build.h"
#include "transform/transform.h"

typedef struct Shadows {
    Body *body;
    Inst **values; // by id, like the next two; NULL stands for 0
    Register **registers;
    Memory **memories;
    int known; // instructions
} Shadows;

// The mark of a shuffle has the lanes that came, and the mask that was given.
static bool may_miss_lanes(Inst *inst, void *body) {
    Inst *every = ir_integer(body, SCALAR_U32, -1);
    return inst_is_mark(inst) && inst->primitive == PRIMITIVE_SHUFFLE &&
           (inst->operands[1] != every || inst->operands[2] != every);
}

static Inst *shadow_of(const Shadows *shadows, const Inst *value) {
    Inst *shadow = value->id < shadows->known ? shadows->values[value->id] : NULL;
    return shadow ? shadow : ir_zero(shadows->body, SCALAR_U32);
}

static Inst *either(Body *body, Inst *first, Inst *second) {
    if (first->op == OP_CONSTANT || second->op == OP_CONSTANT)
        return first->op == OP_CONSTANT ? second : first;
    return ir_binary(body, OP_MAX, first, second);
}

static Inst *of_operands(const Shadows *shadows, const Inst *inst, Inst *cause) {
    for (int i = 0; i < inst->count; i++)
        cause = either(shadows->body, cause, shadow_of(shadows, inst->operands[i]));
    return cause;
}

static Register *shadow_register(Shadows *shadows, const Register *reg) {
    if (!shadows->registers[reg->id])
        shadows->registers[reg->id] = ir_register(shadows->body, SCALAR_U32);
    return shadows->registers[reg->id];
}

// A word for each byte of a local memory.
static Inst *access_shadow(Shadows *shadows, const Inst *access, Inst *stored) {
    Body *body = shadows->body;
    Memory **memory = &shadows->memories[access->memory->id];
    if (!*memory) {
        *memory = ir_memory(body, SPACE_LOCAL, 4 * access->memory->size, 4);
        (*memory)->written = true;
    }
    Inst *offset = ir_with(body, OP_MULTIPLY, access->operands[0], 4);
    return stored ? ir_store(body, *memory, &offset, &stored, 1)
                  : ir_load(body, *memory, &offset, SCALAR_U32, 1);
}

// Large arrays are copied and cleared by the word, which would leave stale shadows between.
static bool has_shadow(const Memory *memory) {
    return memory->space == SPACE_LOCAL && memory->size <= 256;
}

static void check_use(Body *body, Inst *shadow) {
    if (shadow->op == OP_CONSTANT)
        return;
    Inst *operands[1 + CHECK_VALUES] = {ir_with(body, OP_EQUAL, shadow, 0)};
    for (int i = 1; i <= CHECK_VALUES; i++)
        operands[i] = ir_convert(body, SCALAR_I64, shadow);
    ir_emit(body, OP_CHECK, SCALAR_BOOL, COUNT_OF(operands), operands)->text =
        arena_printf(body->arena,
                     "this uses a value that the shuffle on line %s read from a lane that is gone: "
                     "one that has returned, is elsewhere, or is not in the mask",
                     placeholder(body->arena, 0, SCALAR_I64));
}

static Inst *shadow_of_exchange(const Shadows *shadows, const Inst *inst) {
    Body *body = shadows->body;
    Inst *given = shadow_of(shadows, inst->operands[0]);
    if (given->op == OP_CONSTANT || inst->primitive == PRIMITIVE_BALLOT)
        return given;
    Inst *moved = inst_duplicate(body, inst);
    moved->operands[0] = given;
    return ir_append(body, moved);
}

// Adds what comes before the instruction, and gives the shadow of its value.
static Inst *add_shadow(Shadows *shadows, Inst *inst, Inst *cause) {
    Body *body = shadows->body;
    Inst *none = ir_zero(body, SCALAR_U32);
    Inst **operands = inst->operands;
    bool is_local = inst_touches(inst, SPACE_LOCAL);
    if (may_miss_lanes(inst, body))
        return ir_select(body, operands[0], none,
                         ir_integer(body, SCALAR_U32, span_position(inst->site->span).line));
    if (inst->op == OP_SELECT)
        return either(body, shadow_of(shadows, operands[0]),
                      ir_select(body, operands[0], shadow_of(shadows, operands[1]),
                                shadow_of(shadows, operands[2])));
    if (inst->op == OP_GET)
        return ir_get(body, shadow_register(shadows, inst->reg));
    if (inst->op == OP_LOAD && has_shadow(inst->memory))
        return of_operands(shadows, inst, access_shadow(shadows, inst, NULL));
    if (inst_is_pure(inst) || inst->op == OP_LOAD || inst->op == OP_FOR)
        return of_operands(shadows, inst, none);
    if (inst_is_warp_operation(inst) && inst->count > 1)
        return shadow_of_exchange(shadows, inst);
    if (inst->op == OP_SET)
        ir_set(body, shadow_register(shadows, inst->reg), of_operands(shadows, inst, cause));
    else if (inst->op == OP_STORE && has_shadow(inst->memory))
        access_shadow(shadows, inst, of_operands(shadows, inst, cause));
    else if ((inst_is(inst, ACCESSES) && !is_local) || inst->op == OP_PRINT)
        check_use(body, of_operands(shadows, inst, cause));
    return NULL;
}

// `cause` is the shadow of the branches that lead here.
static void shadow_region(Shadows *shadows, Region *region, Inst *cause) {
    Body *body = shadows->body;
    Region old = *region;
    *region = (Region){0};
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        body->region = region;
        body->site = inst->site;
        shadows->values[inst->id] = add_shadow(shadows, inst, cause);
        Inst *inner = inst->op == OP_IF ? of_operands(shadows, inst, cause) : cause;
        ir_append(body, inst);
        shadow_region(shadows, &inst->body, inner);
        shadow_region(shadows, &inst->otherwise, inner);
    }
}

static Inst *drop_mark(Body *body, Inst *inst, void *context) {
    (void)context;
    return inst_is_mark(inst) ? inst->operands[0] : ir_append(body, inst);
}

bool watch_missing_lanes(Body *body) {
    Arena *arena = body->arena;
    if (region_any(&body->root, may_miss_lanes, body)) {
        Shadows shadows = {body, (Inst **)NEW_ARRAY(arena, Inst *, body->next_id),
                           (Register **)NEW_ARRAY(arena, Register *, body->registers.count),
                           (Memory **)NEW_ARRAY(arena, Memory *, body->memories.count),
                           body->next_id};
        shadow_region(&shadows, &body->exit->body, ir_zero(body, SCALAR_U32));
        body->region = &body->root;
    }
    region_rewrite(body, &body->root, drop_mark, NULL);
    return true;
}
