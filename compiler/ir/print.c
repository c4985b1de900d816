// Prints a body. Names are given in the order of first mention, so they owe nothing to its history.
#include "base/text.h"
#include "ir/text.h"
#include "ir/vocabulary.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct BodyPrinter {
    const Body *body;
    Arena *arena;
    Text declarations, code;
    Map names;   // of instructions, registers and memories
    Table taken; // how often each stem has been used
    int count;   // of numbered values
    bool lines;
    int line;
} BodyPrinter;

static void add_attributes(Text *text, const Attribute *attribute, const void *owner) {
    for (; attribute->name; attribute++) {
        int64_t value = attribute_value(attribute, owner);
        if (value != attribute->usual && attribute->is_flag && value)
            text_printf(text, " %s", attribute->name);
        else if (value != attribute->usual)
            text_printf(text, " %s=%" PRId64, attribute->name, value);
    }
}

static void add_quoted(Text *text, const void *bytes, size_t size) {
    text_add(text, " \"");
    for (const unsigned char *at = bytes; size--; at++) {
        if (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
            text_add_char(text, (char)*at);
        else
            text_printf(text, "\\%02x", *at);
    }
    text_add_char(text, '"');
}

static void add_wide(Text *text, Wide value) {
    if (value < 0)
        text_printf(text, "%" PRId64, (int64_t)value);
    else
        text_printf(text, "%" PRIu64, (uint64_t)value);
}

// What the spec calls something, as a word.
static const char *plain_name(Arena *arena, const char *name) {
    char *plain = arena_printf(arena, "%s%s", isalpha((unsigned char)*name) ? "" : "_", name);
    for (char *at = plain; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return plain + (*name == '_');
}

// A stem's second use is `stem'2`.
static const char *new_name(BodyPrinter *printer, const void *thing, char sign, const char *stem) {
    const char *name = arena_printf(printer->arena, "%c%s", sign, stem);
    int *uses = table_get(&printer->taken, name, strlen(name));
    if (uses)
        name = arena_printf(printer->arena, "%s'%d", name, ++*uses);
    else
        table_put(printer->arena, &printer->taken, name, strlen(name), NEW(printer->arena, int, 1));
    map_put(&printer->names, thing, name);
    return name;
}

static const char *constant_text(Arena *arena, const Inst *constant) {
    if (constant->type == SCALAR_BOOL)
        return constant->bits ? "true" : "false";
    Text text = {.arena = arena};
    if (scalar_is_float(constant->type)) {
        double real;
        memcpy(&real, &constant->bits, sizeof real);
        const char *brief = arena_printf(arena, "%g", real);
        text_add(&text, strtod(brief, NULL) == real ? brief : arena_printf(arena, "%.17g", real));
    } else {
        add_wide(&text, constant->range.low);
    }
    if (constant->type != SCALAR_I64)
        text_printf(&text, ":%s", scalar_info[constant->type].name);
    return text.chars;
}

static const char *parameter_name(const BodyPrinter *printer, int position) {
    if (position == PHASES_PARAMETER)
        return "phase";
    const ParameterList *parameters = &printer->body->kernel->parameters;
    const char *name =
        position < parameters->count ? parameters->items[position].variable->name : NULL;
    return plain_name(printer->arena, name ? name : "parameter");
}

static const char *leaf_stem(const BodyPrinter *printer, const Inst *leaf) {
    Arena *arena = printer->arena;
    Input input = leaf->input;
    if (leaf->op == OP_COORDINATE)
        return arena_printf(arena, "%s%d", coordinate_words[leaf->coordinate], leaf->axis);
    if (input.kind == INPUT_DERIVED)
        return arena_printf(arena, "derived%d", input.offset);
    const char *owner = parameter_name(printer, input.parameter);
    if (input.kind == INPUT_SHAPE || input.kind == INPUT_STRIDE)
        return arena_printf(arena, "%s.%s%d", owner, input_words[input.kind], input.offset);
    if (input.kind != INPUT_VALUE)
        return arena_printf(arena, "%s.%s", owner, input_words[input.kind]);
    return input.offset ? arena_printf(arena, "%s.%d", owner, input.offset) : owner;
}

static const char *declare_leaf(BodyPrinter *printer, const Inst *leaf) {
    Text *text = &printer->declarations;
    const char *name = new_name(printer, leaf, '%', leaf_stem(printer, leaf));
    text_printf(text, "  %s = %s %s ", name, op_info[leaf->op].name, scalar_info[leaf->type].name);
    if (leaf->op == OP_COORDINATE)
        text_printf(text, "%s %d", coordinate_words[leaf->coordinate], leaf->axis);
    else
        text_printf(text, "%s %d %d", input_words[leaf->input.kind], leaf->input.parameter,
                    leaf->input.offset);
    Range all = scalar_range(leaf->type);
    if (leaf->range.low != all.low || leaf->range.high != all.high) {
        text_add(text, " from ");
        add_wide(text, leaf->range.low);
        text_add(text, " to ");
        add_wide(text, leaf->range.high);
    }
    text_add(text, "\n");
    return name;
}

// A flawed body may use a value that it never makes.
static const char *value_name(BodyPrinter *printer, const Inst *value) {
    const char *name = map_get(&printer->names, value);
    if (name || !inst_is_leaf(value))
        return name ? name : "%?";
    return value->op == OP_CONSTANT ? constant_text(printer->arena, value)
                                    : declare_leaf(printer, value);
}

static const char *memory_name(BodyPrinter *printer, const Memory *memory) {
    const char *name = map_get(&printer->names, memory);
    if (name)
        return name;
    const char *alias = memory->alias == memory ? NULL : memory_name(printer, memory->alias);
    name = new_name(
        printer, memory, '@',
        plain_name(printer->arena, memory->name ? memory->name : space_words[memory->space]));
    Text line = {.arena = printer->arena};
    text_printf(&line, "  memory %s %s", name, space_words[memory->space]);
    for (int axis = 0; axis < memory->rank; axis++)
        text_printf(&line, "%s %s", axis ? "," : "", value_name(printer, memory->extents[axis]));
    if (memory->data)
        add_quoted(&line, memory->data, (size_t)memory->size);
    if (alias)
        text_printf(&line, " %s", alias);
    add_attributes(&line, memory_attributes, memory);
    text_printf(&printer->declarations, "%s\n", line.chars);
    return name;
}

static const char *register_name(BodyPrinter *printer, const Register *reg) {
    const char *name = map_get(&printer->names, reg);
    if (name)
        return name;
    const char *home = reg->home ? memory_name(printer, reg->home) : NULL;
    name = new_name(printer, reg, '$', plain_name(printer->arena, reg->name ? reg->name : "r"));
    text_printf(&printer->declarations, "  register %s %s", name, scalar_info[reg->type].name);
    if (home)
        text_printf(&printer->declarations, " %s", home);
    add_attributes(&printer->declarations, register_attributes, reg);
    text_add(&printer->declarations, "\n");
    return name;
}

static void add_detail(BodyPrinter *printer, const Inst *inst) {
    Text *text = &printer->code;
    Detail detail = op_info[inst->op].detail;
    const Memory *memory = detail == DETAIL_PROBE ? inst->probe->memory : inst_memory(inst);
    if (detail == DETAIL_PROBE)
        text_printf(text, " %s", probe_words[inst->probe->kind]);
    if (detail == DETAIL_PROBE && inst->probe->kind == PROBE_ATOMIC)
        text_printf(text, " %s", primitive_info[inst->primitive].name);
    if (memory)
        text_printf(text, " %s", memory_name(printer, memory));
    if (detail == DETAIL_REGISTER)
        text_printf(text, " %s", register_name(printer, inst->reg));
    if (detail == DETAIL_TARGET)
        text_printf(text, " %s", value_name(printer, inst->target));
    const char *words = detail == DETAIL_TEXT ? inst->text : NULL;
    if (detail == DETAIL_CALL) {
        text_printf(text, " %s", call_words[inst->call->kind]);
        words = inst->call->kernel ? inst->call->kernel->instance_name : inst->call->function;
    }
    if (words)
        add_quoted(text, words, strlen(words));
}

static void add_loop_registers(BodyPrinter *printer, const Loop *loop) {
    LIST_EACH (induction, &loop->inductions)
        text_printf(&printer->code, " %s %s by %" PRId64, induction->direction > 0 ? "up" : "down",
                    register_name(printer, induction->reg), induction->step);
    LIST_EACH (reduction, &loop->reductions)
        text_printf(&printer->code, " %s %s by %s", reduction->regroups ? "regroups" : "reduces",
                    register_name(printer, reduction->reg), op_info[reduction->op].name);
}

static void end_line(BodyPrinter *printer, const Site *site) {
    int line = printer->lines && site && site->span.file ? span_position(site->span).line : 0;
    if (line && line != printer->line)
        text_printf(&printer->code, "  ; line %d", line);
    printer->line = line ? line : printer->line;
    text_add(&printer->code, "\n");
}

static void add_region(BodyPrinter *printer, const Region *region, int indent);

static void add_inst(BodyPrinter *printer, const Inst *inst, int indent) {
    Text *text = &printer->code;
    text_printf(text, "%*s", indent, "");
    if (inst_is(inst, GIVES | IS_TARGET)) {
        const char *name = arena_printf(printer->arena, "%%%d", ++printer->count);
        map_put(&printer->names, inst, name);
        text_printf(text, "%s = ", name);
    }
    text_add(text, op_info[inst->op].name);
    if (inst->type != SCALAR_BOOL)
        text_printf(text, " %s", scalar_info[inst->type].name);
    if (inst_is(inst, HAS_PRIMITIVE))
        text_printf(text, " %s", primitive_info[inst->primitive].name);
    add_detail(printer, inst);
    for (int i = 0; i < inst->count; i++)
        text_printf(text, "%s %s", i ? "," : "", value_name(printer, inst->operands[i]));
    void *owner;
    const Attribute *attributes = detail_attributes(inst, &owner);
    add_attributes(text, attributes, owner);
    add_attributes(text, inst_attributes, inst);
    if (inst_is(inst, REPEATS))
        add_loop_registers(printer, inst->loop);
    if (inst == printer->body->exit)
        text_add(text, " exit");
    text_add(text, inst_is(inst, HAS_BODY) ? " {" : "");
    end_line(printer, inst->site);
    if (!inst_is(inst, HAS_BODY))
        return;
    add_region(printer, &inst->body, indent + 2);
    if (inst->otherwise.count)
        text_printf(text, "%*s} else {\n", indent, "");
    add_region(printer, &inst->otherwise, indent + 2);
    text_printf(text, "%*s}\n", indent, "");
}

static void add_region(BodyPrinter *printer, const Region *region, int indent) {
    LIST_EACH (inst, region)
        add_inst(printer, *inst, indent);
}

// What the stub computes is in no region.
static void add_derivation(BodyPrinter *printer, const Inst *value) {
    if (inst_is_leaf(value) || map_get(&printer->names, value))
        return;
    for (int i = 0; i < value->count; i++)
        add_derivation(printer, value->operands[i]);
    add_inst(printer, value, 4);
}

static void add_heading(const BodyPrinter *printer, Text *text, const char *title) {
    const Body *body = printer->body;
    text_add(text, "body");
    add_quoted(text, title, strlen(title));
    text_add(text, " (");
    for (int i = 0; i < body->kernel->parameters.count; i++)
        text_printf(text, "%s%s", i ? ", " : "", parameter_name(printer, i));
    text_add(text, ")");
    add_attributes(text, kernel_attributes, body->kernel);
    add_attributes(text, body_attributes, body);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        if (body->block[axis] && inst_constant(body->block[axis], NULL))
            text_printf(text, " block_%c=%" PRId64, 'x' + axis, (int64_t)body->block[axis]->bits);
    text_add(text, " {\n");
}

const char *print_body(Arena *arena, const Body *body, const char *title, bool lines) {
    BodyPrinter printer = {body, arena, {arena}, {arena}, {arena}, .lines = lines};
    LIST_EACH (value, &body->derived) {
        text_add(&printer.code, "  derive {\n");
        add_derivation(&printer, *value);
        text_add(&printer.code, "  }\n");
    }
    add_region(&printer, &body->root, 2);
    Text text = {.arena = arena};
    add_heading(&printer, &text, title);
    text_add(&text, text_string(&printer.declarations));
    text_add(&text, text_string(&printer.code));
    text_add(&text, "}\n");
    return text.chars;
}
