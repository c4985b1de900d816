// Runs one thread of a rehearsal.
#include "analysis/accesses.h"
#include "analysis/stage.h"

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

Sample sample_of(const Stage *stage, const Inst *value) {
    if (value->op != OP_CONSTANT)
        return stage->values[value->id];
    return exactly(scalar_is_float(value->type) ? (Wide)value->bits : value->range.low, 0);
}

static Sample causes(const Stage *stage) {
    Sample all = {0};
    for (const Scene *scene = stage->scene; scene; scene = scene->outer)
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

static Sample compute(const Stage *stage, const Inst *inst) {
    Sample result = {0};
    Wide operands[3] = {0};
    uint64_t by_value = mix(inst->op, inst->primitive);
    result.identity = by_value;
    bool has_floats = scalar_is_float(inst->type);
    for (int i = 0; i < inst->count; i++) {
        Sample operand = sample_of(stage, inst->operands[i]);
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

static Sample pass_mark(const Stage *stage, const Inst *mark) {
    Sample value = sample_of(stage, mark->operands[0]);
    if (stage->audience)
        stage->audience->marked(stage->audience->context, mark, value);
    value.traits |= mark->primitive == PRIMITIVE_UNIQUE ? APART : 0;
    return value;
}

static Touch find_place(const Stage *stage, const Inst *access, uint64_t *identity) {
    Touch touch = {access};
    *identity = (uint64_t)access->memory->id;
    for (int i = 0; i <= access->memory->rank; i++) {
        touch.address[i] = sample_of(stage, access->operands[i]);
        touch.traits |= touch.address[i].traits;
        *identity = mix(*identity, touch.address[i].identity);
    }
    if (access->memory->space != SPACE_LOCAL)
        *identity = mix(*identity, (uint64_t)stage->player.barriers);
    return touch;
}

static Element *element_at(Stage *stage, uint64_t identity, Sample first) {
    Element *element = table_get(&stage->elements, &identity, sizeof identity);
    if (!element) {
        element = NEW(stage->scratch, Element, first);
        table_put(stage->scratch, &stage->elements, &identity, sizeof identity, element);
    }
    return element;
}

// Two constant places hold two values, and each block has shared memory of its own.
static Sample made_up_element(const Stage *stage, const Touch *touch, uint64_t identity) {
    const Inst *load = touch->access;
    const Memory *memory = load->memory;
    uint64_t hash = mix((uint64_t)memory->id, (uint64_t)stage->casting);
    for (int i = 0; i <= memory->rank; i++)
        if (inst_constant(plain_origin(load->operands[i]), NULL))
            hash = mix(hash, (uint64_t)touch->address[i].value);
    Sample sample = {stand_in(load->type, hash), identity, 0, MADE_UP | (touch->traits & VARIES)};
    if (memory->space == SPACE_SHARED)
        sample.value += (Wide)stage->player.block * 4 * STAND_INS;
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

static bool is_watched(const Stage *stage, const Memory *memory) {
    return stage->audience && memory->written &&
           (memory->space == SPACE_GLOBAL || memory->space == SPACE_SHARED);
}

static Sample load(Stage *stage, const Inst *inst) {
    uint64_t identity;
    Touch touch = find_place(stage, inst, &identity);
    Sample result = made_up_element(stage, &touch, identity);
    if (read_constant(&touch, &result) || !inst->memory->written)
        return result;
    Element *element = element_at(stage, identity, result);
    if (!is_watched(stage, inst->memory))
        return element->held;
    if (!element->bit)
        element->bit = (uint64_t)1 << stage->elements_read++ % 64;
    touch.traits |= causes(stage).traits;
    stage->audience->touched(stage->audience->context, &stage->player, &touch);
    result = element->held;
    result.reads |= element->bit;
    return result;
}

static void store(Stage *stage, const Inst *inst) {
    uint64_t identity;
    Touch touch = find_place(stage, inst, &identity);
    Sample value = sample_of(stage, inst->operands[inst->count - 1]);
    Element *element = element_at(stage, identity, value);
    // Putting back what was there changes nothing, whoever reads it.
    bool changes = !element->bit || !(value.traits & MADE_UP) || value.identity != identity;
    element->held = value;
    if (!is_watched(stage, inst->memory) || !changes)
        return;
    Sample cause = causes(stage);
    touch.traits |= cause.traits;
    touch.updates =
        value.reads & element->bit || (value.traits & VARIES && cause.reads & element->bit);
    stage->audience->touched(stage->audience->context, &stage->player, &touch);
}

static void check(Stage *stage, const Inst *inst) {
    Sample holds = sample_of(stage, inst->operands[0]);
    if (holds.value || holds.traits & (MADE_UP | APART))
        return;
    // What fails in every thread fails only for the made-up sizes.
    if (holds.traits & VARIES)
        stage->stopped = true;
    else if (stage->scene)
        stage->scene->cause.traits |= UNSURE;
}

// The extent of a buffer is whatever its declaration says.
static void assume(Stage *stage, const Inst *condition) {
    if (stage->audience)
        return;
    const Inst *left = condition->op == OP_EQUAL ? condition->operands[0] : NULL;
    if (left && left->op == OP_INPUT && left->input.kind == INPUT_SHAPE) {
        stage->values[left->id] = sample_of(stage, condition->operands[1]);
        return;
    }
    Sample holds = sample_of(stage, condition);
    stage->unmet += !holds.value && !(holds.traits & (MADE_UP | VARIES));
}

typedef struct Spread {
    Stage *stage;
    Sample cause;
    unsigned dropped;
} Spread;

static bool spread_to_registers(Inst *inst, void *context) {
    const Spread *spread = context;
    spread->stage->steps--;
    if (inst->op == OP_SET) {
        Sample *reg = &spread->stage->registers[inst->reg->id];
        join(reg, spread->cause);
        reg->traits &= ~spread->dropped;
    }
    return false;
}

static bool spread_to_targets(Inst *inst, void *context) {
    const Spread *spread = context;
    for (Scene *scene = spread->stage->scene; inst->op == OP_BREAK && scene; scene = scene->outer)
        if (scene->inst == inst->target)
            join(&scene->cause, spread->cause);
    return false;
}

static void spread_over(const Inst *inst, bool (*visit)(Inst *, void *), Spread *spread) {
    region_any(&inst->body, visit, spread);
    region_any(&inst->otherwise, visit, spread);
}

static void run_region(Stage *stage, const Region *region);

// Whatever it may have set depends on what decided its way.
static void close_scene(Stage *stage, const Scene *scene) {
    stage->scene = scene->outer;
    if (scene->cause.traits)
        spread_over(scene->inst, spread_to_registers,
                    &(Spread){stage, scene->cause, scene->inst->op == OP_LOOP ? RANGED : 0});
    if (stage->leaving == scene->inst)
        stage->leaving = NULL;
}

static bool stores_for_others(Inst *inst, void *stage) {
    ((Stage *)stage)->steps--;
    return inst->op == OP_STORE && inst->memory->space != SPACE_LOCAL;
}

// The loop that the branch leaves, or NULL.
static Scene *loop_left(const Stage *stage, const Region *branch) {
    Scene *scene = region_ends(branch) ? stage->scene : NULL;
    while (scene && scene->inst != branch->items[branch->count - 1]->target)
        scene = scene->outer;
    return scene && scene->inst->op == OP_LOOP ? scene : NULL;
}

static bool guess_way(Stage *stage, const Inst *branch) {
    const Scene *left = loop_left(stage, &branch->body);
    if (left)
        return left->passes >= PASSES_ON_DATA;
    bool then = region_any(&branch->body, stores_for_others, stage);
    if (then != region_any(&branch->otherwise, stores_for_others, stage))
        return then;
    if (region_ends(&branch->body) != region_ends(&branch->otherwise))
        return region_ends(&branch->otherwise);
    return stage->prefers_then;
}

static bool sets_register(Inst *inst, void *reg) {
    return inst->op == OP_SET && inst->reg == reg;
}

// In `for (j = starts[r]; j < starts[r + 1]; j++)`, each thread may have a range of its own.
static void find_ranged(Stage *stage, const Inst *loop, const Inst *test, int depth) {
    if (test->op == OP_GET && region_any(&loop->body, sets_register, test->reg))
        stage->registers[test->reg->id].traits |= RANGED;
    for (int i = 0; depth && inst_is_pure(test) && i < test->count; i++)
        find_ranged(stage, loop, test->operands[i], depth - 1);
}

static void run_branch(Stage *stage, const Inst *inst) {
    enum { SEARCH_DEPTH = 4 };
    Sample test = sample_of(stage, inst->operands[0]);
    Scene scene = {inst, stage->scene};
    bool holds = test.traits & MADE_UP ? guess_way(stage, inst) : test.value != 0;
    if (test.traits & (MADE_UP | UNSURE | APART)) {
        // Data compared with the index, as in `owner[j] == i`, may pick one thread.
        bool picks = test.traits & APART || (test.traits & MADE_UP && test.traits & FROM_INDEX);
        scene.cause.traits = UNSURE | (test.traits & VARIES) | (picks ? APART : 0);
        scene.cause.reads = test.reads;
        spread_over(inst, spread_to_targets, &(Spread){stage, scene.cause});
    }
    const Scene *left = loop_left(stage, &inst->body);
    if (left && test.traits & MADE_UP && test.traits & VARIES)
        find_ranged(stage, left->inst, inst->operands[0], SEARCH_DEPTH);
    stage->scene = &scene;
    run_region(stage, holds ? &inst->body : &inst->otherwise);
    close_scene(stage, &scene);
}

static bool forget_counter(Inst *inst, void *stage) {
    Sample *reg = inst->op == OP_SET ? &((Stage *)stage)->registers[inst->reg->id] : NULL;
    if (reg && !(reg->traits & MADE_UP))
        reg->traits |= MADE_UP | APART;
    return false;
}

static void run_target(Stage *stage, const Inst *inst) {
    Scene scene = {inst, stage->scene};
    stage->scene = &scene;
    bool goes_on = true;
    for (; goes_on && scene.passes < MAX_PASSES; scene.passes++) {
        run_region(stage, &inst->body);
        goes_on = inst->op == OP_LOOP && !stage->leaving && !stage->stopped;
    }
    if (goes_on)
        region_any(&inst->body, forget_counter, stage);
    close_scene(stage, &scene);
}

static void run(Stage *stage, const Inst *inst) {
    Sample *result = &stage->values[inst->id];
    Op op = inst->op;
    if (inst_is_mark(inst) || (op == OP_MATH && inst->primitive == PRIMITIVE_UNIFORM))
        *result = pass_mark(stage, inst);
    else if (inst_is_pure(inst))
        *result = compute(stage, inst);
    else if (op == OP_GET)
        *result = stage->registers[inst->reg->id];
    else if (op == OP_SET)
        stage->registers[inst->reg->id] = sample_of(stage, inst->operands[0]);
    else if (op == OP_LOAD)
        *result = load(stage, inst);
    else if (op == OP_STORE)
        store(stage, inst);
    else if (op == OP_CHECK)
        check(stage, inst);
    else if (op == OP_ASSUME)
        assume(stage, inst->operands[0]);
    else if (op == OP_IF)
        run_branch(stage, inst);
    else if (op == OP_BLOCK || op == OP_LOOP)
        run_target(stage, inst);
    else if (op == OP_BREAK)
        stage->leaving = inst->target;
    else // what other threads have a part in
        *result = (Sample){LEAST_STAND_IN, (uint64_t)stage->steps, 0, MADE_UP | VARIES | APART};
    stage->player.barriers += op == OP_SYNC;
}

static void run_region(Stage *stage, const Region *region) {
    for (int i = 0; i < region->count && !stage->leaving && !stage->stopped; i++) {
        run(stage, region->items[i]);
        stage->stopped |= --stage->steps <= 0;
    }
}

void perform(Stage *stage, const Region *region) {
    Arena scratch = {.exhausted = stage->body->arena->exhausted};
    stage->scratch = &scratch;
    stage->elements = (Table){0};
    stage->elements_read = stage->player.barriers = 0;
    stage->leaving = NULL;
    stage->stopped = false;
    run_region(stage, region);
    arena_release(&scratch);
}
