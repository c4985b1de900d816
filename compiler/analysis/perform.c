// Runs one thread of a rehearsal.
#include "analysis/performer.h"

#include <string.h>

enum { MAX_PASSES = 6, PASSES_ON_DATA = 2, LEAST_STAND_IN = 4099, STAND_INS = 4096 };

struct Scene {
    const Inst *inst;
    Scene *outer;
    Sample cause; // what it took to be here
    int passes;
};

// What this thread knows of one element.
typedef struct Element {
    Sample held;
    uint64_t bit; // 0 until it is read
} Element;

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static Sample exactly(Wide value, unsigned traits) {
    return (Sample){value, (uint64_t)value, 0, traits};
}

static Wide stand_in(Scalar type, uint64_t hash) {
    Wide value = LEAST_STAND_IN + hash % STAND_INS;
    return scalar_is_integer(type) ? value & scalar_range(type).high : value;
}

static void join(Sample *to, Sample from) {
    to->traits |= from.traits;
    to->reads |= from.reads;
}

Sample sample_of(const Performer *performer, const Inst *value) {
    if (value->op != OP_CONSTANT)
        return performer->values[value->id];
    return exactly(scalar_is_float(value->type) ? (Wide)value->bits : value->range.low, 0);
}

static Sample causes(const Performer *performer) {
    Sample all = {0};
    for (const Scene *scene = performer->scene; scene; scene = scene->outer)
        join(&all, scene->cause);
    return all;
}

// Made-up sizes are large, so arithmetic may wrap that real ones would leave exact.
static bool wraps(const Inst *inst, const Wide *operands, Wide result) {
    Wide exact = result;
    if (inst->op == OP_ADD)
        exact = operands[0] + operands[1];
    return (inst->op == OP_MULTIPLY && __builtin_mul_overflow(operands[0], operands[1], &exact)) ||
           exact != result;
}

static Sample compute(const Performer *performer, const Inst *inst) {
    Sample result = {0};
    Wide operands[3] = {0};
    uint64_t by_value = mix(inst->op, inst->primitive);
    result.identity = by_value;
    bool has_floats = scalar_is_float(inst->type);
    for (int i = 0; i < inst->count; i++) {
        Sample operand = sample_of(performer, inst->operands[i]);
        join(&result, operand);
        operands[i] = operand.value;
        by_value = mix(by_value, (uint64_t)operand.value);
        result.identity = mix(result.identity, operand.identity);
        has_floats |= scalar_is_float(inst->operands[i]->type);
    }
    if (has_floats || !evaluate(inst, operands, &result.value)) {
        result.value = stand_in(inst->type, by_value);
        result.traits |= MADE_UP | (result.traits & FROM_INDEX ? APART : 0);
    } else if (!(result.traits & MADE_UP)) {
        result.identity = (uint64_t)result.value;
        result.traits |= wraps(inst, operands, result.value) ? APART : 0;
    }
    return result;
}

static Sample pass_mark(const Performer *performer, const Inst *mark) {
    Sample value = sample_of(performer, mark->operands[0]);
    if (performer->audience)
        performer->audience->marked(performer->audience->context, mark, value);
    value.traits |= mark->primitive == PRIMITIVE_UNIQUE ? APART : 0;
    return value;
}

static Touch find_place(const Performer *performer, const Inst *access, uint64_t *identity) {
    Touch touch = {access};
    *identity = (uint64_t)access->memory->id;
    for (int i = 0; i <= access->memory->rank; i++) {
        touch.address[i] = sample_of(performer, access->operands[i]);
        touch.traits |= touch.address[i].traits;
        *identity = mix(*identity, touch.address[i].identity);
    }
    if (access->memory->space != SPACE_LOCAL)
        *identity = mix(*identity, (uint64_t)performer->player.barriers);
    return touch;
}

static Element *element_at(Performer *performer, uint64_t identity, Sample first) {
    Element *element = table_get(&performer->elements, &identity, sizeof identity);
    if (!element) {
        element = NEW(performer->scratch, Element, first);
        table_put(performer->scratch, &performer->elements, &identity, sizeof identity, element);
    }
    return element;
}

// Two constant places hold two values, and each block has shared memory of its own.
static Sample made_up_element(const Performer *performer, const Touch *touch, uint64_t identity) {
    const Inst *load = touch->access;
    const Memory *memory = load->memory;
    uint64_t hash = mix((uint64_t)memory->id, (uint64_t)performer->casting);
    for (int i = 0; i <= memory->rank; i++)
        if (inst_constant(plain_origin(&performer->copies, load->operands[i]), NULL))
            hash = mix(hash, (uint64_t)touch->address[i].value);
    Sample sample = {stand_in(load->type, hash), identity, 0, MADE_UP | (touch->traits & VARIES)};
    if (memory->space == SPACE_SHARED)
        sample.value += (Wide)performer->player.block * 4 * STAND_INS;
    if (memory->space == SPACE_LOCAL)
        sample.traits |= APART | VARIES;
    if (memory->space == SPACE_ARGUMENT && inst_is_integer(load) && !touch->traits)
        return exactly(sample.value, 0);
    return sample;
}

static bool read_constant(const Touch *touch, Sample *result) {
    const Inst *load = touch->access;
    const Memory *memory = load->memory;
    Wide offset = touch->address[0].value;
    int size = scalar_info[load->type].size;
    if (memory->space != SPACE_CONSTANT || !inst_is_integer(load) || touch->traits & MADE_UP ||
        offset < 0 || offset + size > memory->size)
        return false;
    uint64_t bits = 0;
    memcpy(&bits, memory->data + offset, (size_t)size);
    *result = exactly(wrap(load->type, bits), touch->traits);
    return true;
}

static bool is_watched(const Performer *performer, const Memory *memory) {
    return performer->audience && memory->written &&
           (memory->space == SPACE_GLOBAL || memory->space == SPACE_SHARED);
}

static Sample load(Performer *performer, const Inst *inst) {
    uint64_t identity;
    Touch touch = find_place(performer, inst, &identity);
    Sample result = made_up_element(performer, &touch, identity);
    if (read_constant(&touch, &result) || !inst->memory->written)
        return result;
    Element *element = element_at(performer, identity, result);
    if (!is_watched(performer, inst->memory))
        return element->held;
    if (!element->bit)
        element->bit = (uint64_t)1 << performer->elements_read++ % 64;
    touch.traits |= causes(performer).traits;
    performer->audience->touched(performer->audience->context, &performer->player, &touch);
    result = element->held;
    result.reads |= element->bit;
    return result;
}

static void store(Performer *performer, const Inst *inst) {
    uint64_t identity;
    Touch touch = find_place(performer, inst, &identity);
    Sample value = sample_of(performer, inst->operands[inst->count - 1]);
    Element *element = element_at(performer, identity, value);
    // Putting back what was there changes nothing, whoever reads it.
    bool changes = !element->bit || !(value.traits & MADE_UP) || value.identity != identity;
    element->held = value;
    if (!is_watched(performer, inst->memory) || !changes)
        return;
    Sample cause = causes(performer);
    touch.traits |= cause.traits;
    // Elements share bits, so those of a plain copy would mislead.
    const Element *source =
        value.traits & MADE_UP
            ? table_get(&performer->elements, &value.identity, sizeof value.identity)
            : NULL;
    bool copies = source && source->bit && value.reads == source->bit;
    touch.swaps = copies && source->held.identity == identity && !(touch.traits & MADE_UP);
    touch.updates = touch.swaps || (!copies && value.reads & element->bit) ||
                    (value.traits & VARIES && cause.reads & element->bit);
    performer->audience->touched(performer->audience->context, &performer->player, &touch);
}

static void check(Performer *performer, const Inst *inst) {
    Sample holds = sample_of(performer, inst->operands[0]);
    if (holds.value || holds.traits & (MADE_UP | APART))
        return;
    // What fails in every thread fails only for the made-up sizes.
    if (holds.traits & VARIES)
        performer->stopped = true;
    else if (performer->scene)
        performer->scene->cause.traits |= UNSURE;
}

// The extent of a buffer is whatever its declaration says.
static void assume(Performer *performer, const Inst *condition) {
    if (performer->audience)
        return;
    const Inst *left = condition->op == OP_EQUAL ? condition->operands[0] : NULL;
    if (left && left->op == OP_INPUT && left->input.kind == INPUT_SHAPE) {
        performer->values[left->id] = sample_of(performer, condition->operands[1]);
        return;
    }
    Sample holds = sample_of(performer, condition);
    performer->unmet += !holds.value && !(holds.traits & (MADE_UP | VARIES));
}

typedef struct Influence {
    Performer *performer;
    Sample cause;
    unsigned dropped;
} Influence;

static bool spread_to_registers(Inst *inst, void *context) {
    const Influence *influence = context;
    influence->performer->steps--;
    if (inst->op == OP_SET) {
        Sample *reg = &influence->performer->registers[inst->reg->id];
        join(reg, influence->cause);
        reg->traits &= ~influence->dropped;
    }
    return false;
}

static bool spread_to_targets(Inst *inst, void *context) {
    const Influence *influence = context;
    for (Scene *scene = influence->performer->scene; inst->op == OP_BREAK && scene;
         scene = scene->outer)
        if (scene->inst == inst->target)
            join(&scene->cause, influence->cause);
    return false;
}

static void spread_over(const Inst *inst, bool (*visit)(Inst *, void *), Influence *influence) {
    region_any(&inst->body, visit, influence);
    region_any(&inst->otherwise, visit, influence);
}

static void run_region(Performer *performer, const Region *region);

// Whatever it may have set depends on what decided its way.
static void close_scene(Performer *performer, const Scene *scene) {
    performer->scene = scene->outer;
    if (scene->cause.traits)
        spread_over(
            scene->inst, spread_to_registers,
            &(Influence){performer, scene->cause, inst_is(scene->inst, REPEATS) ? RANGED : 0});
    if (performer->leaving == scene->inst)
        performer->leaving = NULL;
}

static bool stores_for_others(Inst *inst, void *performer) {
    ((Performer *)performer)->steps--;
    return inst->op == OP_STORE && inst->memory->space != SPACE_LOCAL;
}

// The loop that the branch leaves, or NULL.
static Scene *loop_left(const Performer *performer, const Region *branch) {
    Scene *scene = region_ends(branch) ? performer->scene : NULL;
    while (scene && scene->inst != branch->items[branch->count - 1]->target)
        scene = scene->outer;
    return scene && inst_is(scene->inst, REPEATS) ? scene : NULL;
}

static bool guess_way(Performer *performer, const Inst *branch) {
    const Scene *left = loop_left(performer, &branch->body);
    if (left)
        return left->passes >= PASSES_ON_DATA;
    bool then = region_any(&branch->body, stores_for_others, performer);
    if (then != region_any(&branch->otherwise, stores_for_others, performer))
        return then;
    if (region_ends(&branch->body) != region_ends(&branch->otherwise))
        return region_ends(&branch->otherwise);
    return performer->prefers_then;
}

// In `for (j = starts[r]; j < starts[r + 1]; j++)`, each thread may have a range of its own.
static void find_ranged(Performer *performer, const Inst *loop, const Inst *test, int depth) {
    if (test->op == OP_GET && region_sets(&loop->body, test->reg))
        performer->registers[test->reg->id].traits |= RANGED;
    for (int i = 0; depth && inst_is_pure(test) && i < test->count; i++)
        find_ranged(performer, loop, test->operands[i], depth - 1);
}

static void run_branch(Performer *performer, const Inst *inst) {
    enum { SEARCH_DEPTH = 4 };
    Sample test = sample_of(performer, inst->operands[0]);
    Scene scene = {inst, performer->scene};
    bool holds = test.traits & MADE_UP ? guess_way(performer, inst) : test.value != 0;
    if (test.traits & (MADE_UP | UNSURE | APART)) {
        // Data compared with the index, as in `owner[j] == i`, may pick one thread.
        bool picks = test.traits & APART || (test.traits & MADE_UP && test.traits & FROM_INDEX);
        scene.cause.traits = UNSURE | (test.traits & VARIES) | (picks ? APART : 0);
        scene.cause.reads = test.reads;
        spread_over(inst, spread_to_targets, &(Influence){performer, scene.cause});
    }
    const Scene *left = loop_left(performer, &inst->body);
    if (left && test.traits & MADE_UP && test.traits & VARIES)
        find_ranged(performer, left->inst, inst->operands[0], SEARCH_DEPTH);
    performer->scene = &scene;
    run_region(performer, holds ? &inst->body : &inst->otherwise);
    close_scene(performer, &scene);
}

static bool forget_counter(Inst *inst, void *performer) {
    Sample *reg = inst->op == OP_SET ? &((Performer *)performer)->registers[inst->reg->id] : NULL;
    if (reg && !(reg->traits & MADE_UP))
        reg->traits |= MADE_UP | APART;
    return false;
}

// Tiles clash at the ends of their windows, or a step in from the start. Gives the next such index,
// or one that is past the end.
static Wide next_in_tile(const Kernel *kernel, Wide index, Wide end) {
    Wide next = index < end - 1 ? end - 1 : end;
    LIST_EACH (axis, &kernel->over)
        next = index_step(axis) > index && index_step(axis) < next ? index_step(axis) : next;
    return next;
}

// As built, only Kiln's own loops are counted, which copy and clear, or go through an array.
static bool start_pass(Performer *performer, const Inst *loop, int pass) {
    const Kernel *kernel = performer->body->kernel;
    Wide end = sample_of(performer, loop->operands[1]).value;
    Wide index = sample_of(performer, loop->operands[0]).value +
                 pass * sample_of(performer, loop->operands[2]).value;
    if (kernel->is_tiled && pass)
        index = loop->loop->is_users ? next_in_tile(kernel, performer->values[loop->id].value, end)
                                     : end;
    performer->values[loop->id] = exactly(index, 0);
    return index < end;
}

static void run_target(Performer *performer, const Inst *inst) {
    Scene scene = {inst, performer->scene};
    performer->scene = &scene;
    bool goes_on = true;
    for (; goes_on && scene.passes < MAX_PASSES; scene.passes++) {
        goes_on = inst->op != OP_FOR || start_pass(performer, inst, scene.passes);
        if (goes_on)
            run_region(performer, &inst->body);
        goes_on &= inst_is(inst, REPEATS) && !performer->leaving && !performer->stopped;
    }
    if (goes_on || (inst->op == OP_FOR && performer->body->kernel->is_tiled))
        region_any(&inst->body, forget_counter, performer);
    close_scene(performer, &scene);
}

static void run(Performer *performer, const Inst *inst) {
    Sample *result = &performer->values[inst->id];
    Op op = inst->op;
    if (inst_is_mark(inst) || (op == OP_MATH && inst->primitive == PRIMITIVE_UNIFORM))
        *result = pass_mark(performer, inst);
    else if (inst_is_pure(inst))
        *result = compute(performer, inst);
    else if (op == OP_GET)
        *result = performer->registers[inst->reg->id];
    else if (op == OP_SET)
        performer->registers[inst->reg->id] = sample_of(performer, inst->operands[0]);
    else if (op == OP_LOAD)
        *result = load(performer, inst);
    else if (op == OP_STORE)
        store(performer, inst);
    else if (op == OP_CHECK)
        check(performer, inst);
    else if (op == OP_ASSUME)
        assume(performer, inst->operands[0]);
    else if (op == OP_IF)
        run_branch(performer, inst);
    else if (inst_is(inst, IS_TARGET))
        run_target(performer, inst);
    else if (op == OP_BREAK)
        performer->leaving = inst->target;
    else // what other threads have a part in
        *result = (Sample){LEAST_STAND_IN, (uint64_t)performer->steps, 0, MADE_UP | VARIES | APART};
    performer->player.barriers += op == OP_SYNC;
}

static void run_region(Performer *performer, const Region *region) {
    for (int i = 0; i < region->count && !performer->leaving && !performer->stopped; i++) {
        run(performer, region->items[i]);
        performer->stopped |= --performer->steps <= 0;
    }
}

void perform(Performer *performer, const Region *region) {
    Arena scratch = {.exhausted = performer->body->arena->exhausted};
    performer->scratch = &scratch;
    performer->elements = (Table){0};
    performer->elements_read = performer->player.barriers = 0;
    performer->leaving = NULL;
    performer->stopped = false;
    run_region(performer, region);
    arena_release(&scratch);
}
