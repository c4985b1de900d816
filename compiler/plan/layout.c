// Settles where a variant finds its arguments, its scratch memory and its messages.
#include "plan/plan.h"

#include <kiln/abi.h>
#include <kiln/team.h>

enum { SCRATCH_ALIGNMENT = 64, MAX_STACK_ARRAY = 4096 };

typedef struct Collector {
    Variant *variant;
    Set seen; // inputs and memories
} Collector;

static void need_input(Collector *collector, Inst *value) {
    if (value->op != OP_INPUT || !set_add(&collector->seen, value))
        return;
    Variant *variant = collector->variant;
    bool is_short = value->type == SCALAR_I64 && variant->target->is_gpu &&
                    variant->assumptions.narrow &&
                    (value->input.kind == INPUT_STRIDE ||
                     (value->range.low >= 0 && value->range.high <= INT32_MAX));
    list_push(variant->body->arena, &variant->slots,
              (Slot){value, NULL, is_short ? SCALAR_I32 : value->type, 0});
}

static bool collect_slots(Inst *inst, void *context) {
    Collector *collector = context;
    Body *body = collector->variant->body;
    for (int i = 0; i < inst->count; i++)
        need_input(collector, inst->operands[i]);
    Memory *memory = inst_memory(inst);
    if (inst->op == OP_PROBE)
        memory = inst->probe->memory;
    if (!memory || !set_add(&collector->seen, memory))
        return false;
    if (memory->space == SPACE_ARGUMENT)
        list_push(body->arena, &collector->variant->slots, (Slot){.memory = memory});
    if (memory->space != SPACE_GLOBAL)
        return false;
    need_input(collector, ir_input(body, SCALAR_U64, INPUT_ADDRESS, memory->parameter, 0));
    for (int axis = 0; axis < row_axes(memory); axis++)
        need_input(collector, ir_input(body, SCALAR_I64, INPUT_STRIDE, memory->parameter, axis));
    return false;
}

// The most aligned go first, so that there are no gaps.
static void place_slots(Variant *variant) {
    bool has_geometry = !variant->target->is_gpu && !variant->body->kernel->over.count;
    int64_t size = has_geometry ? GEOMETRY_OFFSET + (int64_t)sizeof(int32_t[2][MAX_GRID_RANK])
                                : (int64_t)sizeof(kiln_rt_block);
    variant->block_alignment = 16;
    for (int alignment = KILN_RT_MAP_ALIGNMENT; alignment; alignment /= 2)
        LIST_EACH (slot, &variant->slots) {
            int64_t bytes = slot->memory ? slot->memory->size : scalar_info[slot->type].size;
            if ((slot->memory ? slot->memory->alignment : bytes) != alignment)
                continue;
            if (alignment > variant->block_alignment)
                variant->block_alignment = alignment;
            slot->offset = (int)round_up(size, alignment);
            size = slot->offset + bytes;
        }
    variant->block_size = (int)round_up(size, 16);
}

static int64_t reserve(int64_t *used, int64_t bytes) {
    int64_t offset = *used;
    *used = round_up(offset + bytes, SCRATCH_ALIGNMENT);
    return offset;
}

static int most_threads(Variant *variant) {
    int64_t threads = 1;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        Range size = ir_coordinate(variant->body, COORDINATE_LOCAL_SIZE, axis)->range;
        size.high = size.high < MAX_BLOCK_THREADS ? size.high : MAX_BLOCK_THREADS;
        variant->fixed_block[axis] = size.low == size.high ? (int)size.low : 0;
        threads *= (int64_t)size.high;
    }
    int limit = variant->body->block_limit ? variant->body->block_limit : MAX_BLOCK_THREADS;
    return threads < limit ? (int)threads : limit;
}

static void lay_out_scratch(Variant *variant, const Set *in_use) {
    Body *body = variant->body;
    Scratch *scratch = &variant->scratch;
    int64_t copies = variant->pauses ? scratch->threads : 1;
    int64_t used = 0;
    if (variant->manifest)
        reserve(&used, (1 + variant->manifest->arrays.count) * (int64_t)sizeof(void *));
    scratch->team = reserve(&used, variant->pauses ? (int64_t)sizeof(kiln_rt_team) : 0);
    scratch->registers = NEW_ARRAY(body->arena, int64_t, body->registers.count);
    scratch->memories = NEW_ARRAY(body->arena, int64_t, body->memories.count);
    LIST_EACH (item, &body->registers) {
        const Register *reg = *item;
        bool is_saved = reg->last_pause > reg->first_pause;
        scratch->registers[reg->id] =
            is_saved ? reserve(&used, copies * scalar_info[reg->type].size) : -1;
    }
    LIST_EACH (item, &body->memories) {
        const Memory *memory = *item;
        bool is_here = memory->space == SPACE_LOCAL && set_has(in_use, memory) &&
                       (variant->pauses || memory->size > MAX_STACK_ARRAY);
        scratch->memories[memory->id] = is_here ? reserve(&used, copies * memory->size) : -1;
    }
    scratch->shared = used;
}

static void add_plain(Text *text, const char *string) {
    for (; *string; string++)
        text_add_char(text, *string == KILN_RT_PLACEHOLDER ? '?' : *string);
}

void add_line_and_column(Text *text, Span span) {
    Position position = span_position(span);
    text_printf(text, ":%d:%d", position.line, position.column);
}

static void add_place(Text *text, WrittenPositionList *positions, Span span) {
    add_plain(text, span.file->name);
    uint32_t start = (uint32_t)text->length;
    add_line_and_column(text, span);
    list_push(text->arena, positions, (WrittenPosition){start, (uint32_t)text->length, span});
}

static void add_thread(Text *text, const Kernel *kernel) {
    int value = CHECK_VALUES;
    LIST_EACH (axis, &kernel->over) {
        text_printf(text, "%s %s = %s", value == CHECK_VALUES ? " at" : ",", axis->index->name,
                    placeholder(text->arena, value, SCALAR_I64));
        value++;
    }
    for (int part = 0; !kernel->over.count && part < 2; part++) {
        text_add(text, part ? " of block (" : ", thread (");
        for (int axis = 0; axis < MAX_GRID_RANK; axis++)
            text_printf(text, "%s%s", placeholder(text->arena, value++, SCALAR_I64),
                        axis < MAX_GRID_RANK - 1 ? ", " : ")");
    }
}

static Text write_message(Arena *arena, const KernelPlan *kernel, const Inst *check, bool is_stub,
                          WrittenPositionList *positions) {
    Text text = {.arena = arena};
    const Site *site = check->site;
    if (is_stub) {
        text_printf(&text, "%s: %s", kernel->name, check->text);
    } else {
        add_place(&text, positions, site->span);
        text_printf(&text, ": %s; in %s", check->text, kernel->name);
        add_thread(&text, kernel->kernel);
    }
    if (is_stub && site) {
        text_add(&text, " (");
        add_place(&text, positions, site->span);
        text_add(&text, ")");
    }
    for (; site && site->caller; site = site->caller) {
        text_add(&text, "\n");
        add_place(&text, positions, site->caller->span);
        text_printf(&text, ": note: `%s` is called here", site->function);
    }
    return text;
}

typedef struct Finisher {
    Arena *arena;
    KernelPlan *kernel;
    bool is_stub;
    int count;
} Finisher;

static void number_message(const Finisher *finisher, const Inst *check) {
    Arena *arena = finisher->arena;
    KernelPlan *kernel = finisher->kernel;
    WrittenPositionList positions = {0};
    Text message = write_message(arena, kernel, check, finisher->is_stub, &positions);
    const int *number = table_get(&kernel->known_messages, message.chars, message.length);
    if (!number) {
        number = NEW(arena, int, (int)kernel->known_messages.count);
        table_put(arena, &kernel->known_messages, message.chars, message.length, number);
        uint32_t before = (uint32_t)kernel->messages.length;
        LIST_EACH (each, &positions)
            list_push(arena, &kernel->positions,
                      (WrittenPosition){before + each->start, before + each->end, each->span});
        text_append(&kernel->messages, message.chars, message.length + 1);
    }
    table_put(arena, &kernel->message_numbers, (const void *)&check, sizeof check, number);
}

int message_number(const KernelPlan *kernel, const Inst *check) {
    return *(const int *)table_get(&kernel->message_numbers, (const void *)&check, sizeof check);
}

static bool finish_instruction(Inst *inst, void *context) {
    Finisher *finisher = context;
    inst->number = finisher->count++;
    inst->used = false;
    for (int i = 0; i < inst->count; i++)
        inst->operands[i]->used = true;
    if (inst->op == OP_CHECK)
        number_message(finisher, inst);
    return false;
}

void finish_body(Plan *plan, KernelPlan *kernel, Body *body, bool is_stub) {
    Finisher finisher = {plan->arena, kernel, is_stub, 0};
    region_any(&body->root, finish_instruction, &finisher);
    body->size = finisher.count;
}

void lay_out_variant(Plan *plan, KernelPlan *kernel, Variant *variant) {
    Body *body = variant->body;
    Collector collector = {variant, {body->arena}};
    region_any(&body->root, collect_slots, &collector);
    place_slots(variant);
    variant->scratch.threads = variant->tiles             ? variant->tiles->threads
                               : body->kernel->over.count ? block_threads(&variant->schedule)
                                                          : most_threads(variant);
    if (!variant->target->is_gpu)
        lay_out_scratch(variant, &collector.seen);
    finish_body(plan, kernel, body, false);
}
