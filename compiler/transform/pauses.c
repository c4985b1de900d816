// Prepares a group kernel for the CPU, where one thread runs until it has to wait, and then the
// next. Only registers survive a pause.
#include "transform/transform.h"

// A value made of at most this many instructions is made again, not saved.
enum { MAX_REMADE = 12 };

bool is_pause(const Inst *inst) {
    return inst->op == OP_WATCH ? inst->yields
                                : inst->op == OP_SYNC && inst->primitive != PRIMITIVE_FENCE;
}

static bool pauses(Inst *inst, void *context) {
    (void)context;
    return is_pause(inst);
}

// A leg is code with no pause in it.
typedef struct LegSplitter {
    Body *body;
    int leg, pauses;
    Map legs;  // the one that made each value
    Map saved; // the register that carries each value that crosses a pause
    Map met;   // for each register, how many others were mentioned before it, plus 1
} LegSplitter;

static int remake_cost(const Inst *value, int budget) {
    if (inst_is_leaf(value))
        return 0;
    bool is_cheap = inst_is_pure(value) && value->op != OP_MATH && value->op != OP_EXTRACT &&
                    inst_cost(value) == 1;
    int cost = is_cheap ? 1 : budget + 1;
    for (int i = 0; i < value->count && cost <= budget; i++)
        cost += remake_cost(value->operands[i], budget - cost);
    return cost;
}

// What was proved of a value holds for its remake, which the same thread computes later.
static Inst *remake(Body *body, Inst *value) {
    if (inst_is_leaf(value))
        return value;
    Inst *copy = inst_duplicate(body, value);
    copy->exact = value->exact;
    copy->narrow = value->narrow;
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = remake(body, copy->operands[i]);
    return ir_append(body, copy);
}

static Inst *carry(LegSplitter *splitter, Inst *value) {
    Body *body = splitter->body;
    if (inst_is_leaf(value) || map_number(&splitter->legs, value) == splitter->leg)
        return value;
    if (remake_cost(value, MAX_REMADE) <= MAX_REMADE)
        return remake(body, value);
    Register *reg = map_get(&splitter->saved, value);
    if (!reg) {
        reg = ir_register(body, value->type);
        map_put(&splitter->saved, value, reg);
    }
    return ir_get(body, reg);
}

static void split_region(LegSplitter *splitter, Region *region) {
    Body *body = splitter->body;
    Region old = ir_take(body, region);
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        body->region = region;
        body->site = inst->site;
        for (int i = 0; i < inst->count; i++)
            inst->operands[i] = carry(splitter, inst->operands[i]);
        ir_append(body, inst);
        bool repeats_pause = inst->op == OP_LOOP && region_any(&inst->body, pauses, NULL);
        if (is_pause(inst) || repeats_pause)
            splitter->leg++;
        map_put_number(&splitter->legs, inst, splitter->leg);
        split_region(splitter, &inst->body);
        split_region(splitter, &inst->otherwise);
    }
}

static Inst *save_if_carried(Body *body, Inst *inst, void *context) {
    const LegSplitter *splitter = context;
    ir_append(body, inst);
    Register *reg = map_get(&splitter->saved, inst);
    if (reg)
        ir_set(body, reg, inst);
    return inst;
}

// A register is live from its first mention to its last, and all round any loop that it enters.
typedef struct LoopReach {
    int last;    // the pauses up to the end of the loop
    int64_t met; // how many registers had been mentioned when it began
    struct LoopReach *outer;
} LoopReach;

static bool count_pause(Inst *inst, void *count) {
    *(int *)count += is_pause(inst);
    return false;
}

static void mention(LegSplitter *splitter, Register *reg, const LoopReach *loops) {
    if (!map_number(&splitter->met, reg)) {
        map_put_number(&splitter->met, reg, splitter->met.count + 1);
        reg->first_pause = reg->last_pause = splitter->pauses;
    }
    int last = splitter->pauses;
    int64_t met = map_number(&splitter->met, reg);
    for (const LoopReach *loop = loops; loop && met <= loop->met; loop = loop->outer)
        last = loop->last;
    if (last > reg->last_pause)
        reg->last_pause = last;
}

static void number_pauses(LegSplitter *splitter, const Region *region, LoopReach *loops) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (inst->op == OP_GET || inst->op == OP_SET)
            mention(splitter, inst->reg, loops);
        if (is_pause(inst))
            inst->pause = ++splitter->pauses;
        LoopReach loop = {splitter->pauses, splitter->met.count, loops};
        if (inst->op == OP_LOOP)
            region_any(&inst->body, count_pause, &loop.last);
        number_pauses(splitter, &inst->body, inst->op == OP_LOOP ? &loop : loops);
        number_pauses(splitter, &inst->otherwise, loops);
    }
}

int split_at_pauses(Body *body) {
    if (!region_any(&body->root, pauses, NULL))
        return 0;
    LegSplitter splitter = {body, 1, 0, {body->arena}, {body->arena}, {body->arena}};
    split_region(&splitter, &body->root);
    region_rewrite(body, &body->root, save_if_carried, &splitter);
    remove_dead_code(body);
    number_pauses(&splitter, &body->root, NULL);
    return splitter.pauses;
}
