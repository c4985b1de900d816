// Keeps in a register the element that a loop updates on every pass, as in `y[r] += x[r, j]`. The
// loop then has a reduction, which the scheduler understands.
#include "analysis/dependence.h"
#include "analysis/motion.h"
#include "transform/guards.h"
#include "transform/transform.h"

typedef struct Accumulator {
    const Inst *store;
    Register *reg;
    Inst *address[MAX_RANK + 1];
} Accumulator;

static bool is_seen_by_others(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_SYNC || inst->op == OP_ATOMIC;
}

// Whether every access of the loop's to that buffer is to the store's element, and one is a load.
static bool only_updates(LoopView *view, const Inst *store) {
    const Memory *memory = store->memory;
    bool loads = false;
    LIST_EACH (item, &view->accesses) {
        const Inst *access = *item;
        if (access->memory->alias != memory->alias)
            continue;
        if (!is_same_place(access, store) || access->elements != 1)
            return false;
        loads |= access->op == OP_LOAD;
    }
    return loads && !memory->any_overlap && !(address_sources(view, store) & BY_ANY_PASS);
}

// The element is stored after the loop whether or not a pass stored it, so it must be the index's
// own, unless every pass does.
static bool may_store_after(const Inst *loop, const Inst *store) {
    LIST_EACH (inst, &loop->body)
        if (*inst == store)
            return true;
    return store->memory->own;
}

static Inst *use_register(Body *body, Inst *inst, void *context) {
    const Accumulator *accumulator = context;
    if (!inst_is(inst, ACCESSES) || inst->memory != accumulator->store->memory)
        return ir_append(body, inst);
    if (inst->op == OP_LOAD)
        return ir_get(body, accumulator->reg);
    ir_set(body, accumulator->reg, inst->operands[inst->count - 1]);
    return NULL;
}

static void store_after(Body *body, const Inst *loop, const Accumulator *accumulator) {
    const Inst *store = accumulator->store;
    Inst *end = loop->operands[1];
    body->site = store->site;
    Open stores =
        ir_if(body, store->memory->own
                        ? element_exists(body, store->memory, accumulator->address, store->type)
                        : ir_binary(body, loop->loop->inclusive ? OP_LESS_EQUAL : OP_LESS,
                                    ir_convert(body, end->type, loop->operands[0]), end));
    ir_store(body, store->memory, accumulator->address, (Inst *[]){ir_get(body, accumulator->reg)},
             1);
    ir_close(body, stores);
}

static bool append_loop(Body *body, Inst *loop) {
    LoopView view = view_loop(body, loop);
    LIST(Accumulator) accumulators = {0};
    Set taken = {body->arena};
    bool suits = !loop_may_be_left(&view) && !region_any(&loop->body, is_seen_by_others, NULL);
    LIST_EACH (item, &view.accesses) {
        const Inst *store = *item;
        if (!suits || store->op != OP_STORE || set_has(&taken, store->memory) ||
            !may_store_after(loop, store) || !only_updates(&view, store))
            continue;
        set_add(&taken, store->memory);
        Accumulator accumulator = {store, ir_register(body, store->type)};
        accumulator.reg->name = store->memory->name;
        body->site = store->site;
        for (int i = 0; i <= store->memory->rank; i++)
            accumulator.address[i] = copy_before(body, store->operands[i], &view.contents);
        ir_set(body, accumulator.reg,
               load_if_present(body, store->memory, accumulator.address, store->type));
        list_push(body->arena, &accumulators, accumulator);
    }
    LIST_EACH (accumulator, &accumulators)
        region_rewrite(body, &loop->body, use_register, accumulator);
    ir_append(body, loop);
    LIST_EACH (accumulator, &accumulators)
        store_after(body, loop, accumulator);
    return accumulators.count;
}

// Outer loops first, so that a nest has one register.
static bool accumulate_in(Body *body, Region *region) {
    bool any = false;
    Region old = ir_take(body, region);
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        body->region = region;
        if (inst->op == OP_FOR)
            any |= append_loop(body, inst);
        else
            ir_append(body, inst);
        if (!inst_is(inst, HAS_BODY))
            continue;
        any |= accumulate_in(body, &inst->body);
        any |= accumulate_in(body, &inst->otherwise);
    }
    return any;
}

bool accumulate_in_registers(Body *body) {
    bool any = accumulate_in(body, &body->root);
    body->region = &body->root;
    return any;
}
