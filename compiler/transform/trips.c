// Counts a loop's passes. One that is not an OP_FOR, such as `for (s = 16; s; s >>= 1)`, has its
// integer instructions run on what is constant.
#include "transform/simplifier.h"

typedef struct Known {
    const void *owner; // an instruction or a register
    Wide value;
    bool known;
    bool inner; // an instruction of the loop
} Known;

// Only the few values that steer the loop matter, so a small table is enough.
enum { MAX_KNOWN = 64 };

typedef struct Trial {
    const Simplifier *simplifier;
    Known items[MAX_KNOWN];
    int count;
} Trial;

static Known *find(Trial *trial, const void *owner) {
    for (int i = 0; i < trial->count; i++)
        if (trial->items[i].owner == owner)
            return &trial->items[i];
    return NULL;
}

// A value or a register matters if the loop's exits depend on it.
static void add_steering(Trial *trial, const Inst *loop, Inst *value) {
    if (find(trial, value) || inst_is_leaf(value))
        return;
    if (trial->count + 2 > MAX_KNOWN ||
        !(inst_is_pure(value) || value->op == OP_GET || value->op == OP_FOR))
        return;
    trial->items[trial->count++] = (Known){.owner = value};
    for (int i = 0; inst_is_pure(value) && i < value->count; i++)
        add_steering(trial, loop, value->operands[i]);
    if (value->op != OP_GET || find(trial, value->reg))
        return;
    Known *reg = &trial->items[trial->count++];
    *reg = (Known){.owner = value->reg};
    const Inst *held = trial->simplifier->holdings[value->reg->id].value;
    reg->known = held && inst_constant(held, &reg->value);
    LIST_EACH (inst, &loop->body)
        if ((*inst)->op == OP_SET && (*inst)->reg == value->reg)
            add_steering(trial, loop, (*inst)->operands[0]);
}

static bool is_exit(const Inst *loop, const Inst *inst) {
    return inst->op == OP_IF && inst->body.count && inst->body.items[0]->op == OP_BREAK &&
           inst->body.items[0]->target == loop;
}

// An instruction from before the loop has been simplified already.
static bool value_of(Trial *trial, const Inst *value, Wide *result) {
    const Known *known = find(trial, value);
    if (known && known->known) {
        *result = known->value;
        return true;
    }
    const Inst *simpler = known && !known->inner ? map_get(&trial->simplifier->news, value) : NULL;
    return inst_constant(simpler ? simpler : value, result);
}

static bool forget_set(Inst *inst, void *trial) {
    Known *reg = inst->op == OP_SET ? find(trial, inst->reg) : NULL;
    if (reg)
        reg->known = false;
    return false;
}

static void step(Trial *trial, const Inst *inst) {
    Known *result = find(trial, inst->op == OP_SET ? (const void *)inst->reg : inst);
    Wide operands[3] = {0};
    bool known = result && inst->count <= 3;
    for (int i = 0; known && i < inst->count; i++)
        known = value_of(trial, inst->operands[i], &operands[i]);
    if (!result) {
        region_any(&inst->body, forget_set, trial);
        region_any(&inst->otherwise, forget_set, trial);
        return;
    }
    result->inner = true;
    if (inst->op == OP_GET) {
        const Known *reg = find(trial, inst->reg);
        result->known = reg && reg->known;
        result->value = reg ? reg->value : 0;
    } else if (inst->op == OP_SET) {
        result->known = known;
        result->value = operands[0];
    } else {
        result->known = known && evaluate(inst, operands, &result->value);
    }
}

static int try_passes(const Simplifier *simplifier, const Inst *loop) {
    Trial trial = {simplifier};
    LIST_EACH (inst, &loop->body)
        if (is_exit(loop, *inst))
            add_steering(&trial, loop, (*inst)->operands[0]);
    for (int passes = 0; passes <= MAX_UNROLLED_PASSES; passes++) {
        bool tested = false;
        LIST_EACH (inst, &loop->body) {
            Wide leaves;
            if (is_exit(loop, *inst) && value_of(&trial, (*inst)->operands[0], &leaves)) {
                if (leaves)
                    return passes;
                tested = true;
            }
            step(&trial, *inst);
        }
        if (!tested)
            break;
    }
    return -1;
}

int count_passes(Simplifier *simplifier, const Inst *loop) {
    if (loop->op == OP_LOOP)
        return try_passes(simplifier, loop);
    Wide first, end, step;
    if (!inst_constant(value_now(simplifier, loop->operands[0]), &first) ||
        !inst_constant(value_now(simplifier, loop->operands[1]), &end))
        return -1;
    end += loop->loop->inclusive;
    if (end <= first)
        return 0;
    if (!inst_constant(value_now(simplifier, loop->operands[2]), &step) || step <= 0)
        return -1;
    Wide passes = (end - first + step - 1) / step;
    bool wraps = first + passes * step > scalar_range(loop->type).high;
    return wraps || passes > MAX_UNROLLED_PASSES ? -1 : (int)passes;
}
