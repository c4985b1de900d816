// Reads a body from its text. Commas and brackets count as spaces, and `;` starts a comment. This
// checks only the form: whether the body makes sense is for ir/verify.h to say.
#include "base/text.h"
#include "ir/text.h"
#include "ir/vocabulary.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct BodyReader {
    Arena *arena;
    Diagnostics *diagnostics;
    Body *body;
    Span span;        // of the word that is next
    const char *word; // "\n" at a line's end, and "" at the file's or after an error
    Table names;
    bool failed;
} BodyReader;

static bool is_space(char character) {
    return character && strchr(" \t\r,()", character);
}

static void advance(BodyReader *reader) {
    const char *text = reader->span.file->text;
    uint32_t start = reader->span.end;
    while (is_space(text[start]))
        start++;
    if (text[start] == ';')
        start += (uint32_t)strcspn(text + start, "\n");
    uint32_t end = start + (text[start] == '\n');
    if (text[start] == '"') {
        end += 1 + (uint32_t)strcspn(text + start + 1, "\"\n");
        end += text[end] == '"';
    } else if (end == start) {
        end += (uint32_t)strcspn(text + start, " \t\r,();\n");
    }
    reader->span.start = start;
    reader->span.end = end;
    reader->word = reader->failed ? "" : arena_string(reader->arena, text + start, end - start);
}

static void expected(BodyReader *reader, const char *what) {
    if (!reader->failed)
        report_error(reader->diagnostics, reader->span, "expected %s here", what);
    reader->failed = true;
    reader->word = "";
}

static bool accept(BodyReader *reader, const char *word) {
    bool is_next = strcmp(reader->word, word) == 0;
    if (is_next)
        advance(reader);
    return is_next;
}

static void require(BodyReader *reader, const char *word) {
    if (!accept(reader, word))
        expected(reader,
                 *word == '\n' ? "the line's end" : arena_printf(reader->arena, "`%s`", word));
}

static const char *take_word(BodyReader *reader) {
    const char *word = reader->word;
    advance(reader);
    return word;
}

static int read_choice(BodyReader *reader, const char *const *words, const char *what) {
    for (int i = 0; words[i]; i++)
        if (accept(reader, words[i]))
            return i;
    expected(reader, what);
    return 0;
}

static bool find_type(const char *name, Scalar *type) {
    for (*type = 0; *type <= SCALAR_F64; ++*type)
        if (strcmp(scalar_info[*type].name, name) == 0)
            return true;
    *type = SCALAR_BOOL;
    return false;
}

// Where there is none, it is bool.
static Scalar read_type(BodyReader *reader) {
    Scalar type;
    if (find_type(reader->word, &type))
        advance(reader);
    return type;
}

static Op read_op(BodyReader *reader) {
    for (int op = 0; op < OP_COUNT; op++)
        if (accept(reader, op_info[op].name))
            return (Op)op;
    expected(reader, "an operation");
    return OP_ASSUME;
}

static Primitive read_primitive(BodyReader *reader) {
    for (int which = 0; which < PRIMITIVE_COUNT; which++)
        if (accept(reader, primitive_info[which].name))
            return (Primitive)which;
    expected(reader, "a primitive");
    return PRIMITIVE_ASSERT;
}

static Wide parse_wide(const char *digits, char **end) {
    return *digits == '-' ? (Wide)strtoll(digits, end, 10) : (Wide)strtoull(digits, end, 10);
}

static Wide read_number(BodyReader *reader, const char *digits) {
    char *end;
    Wide value = parse_wide(digits, &end);
    if (end == digits || *end)
        expected(reader, "a whole number");
    advance(reader);
    return value;
}

static int read_below(BodyReader *reader, int limit) {
    Wide value = parse_wide(reader->word, NULL);
    if (value < 0 || value >= limit)
        expected(reader, arena_printf(reader->arena, "a number from 0 to %d", limit - 1));
    return (int)read_number(reader, reader->word);
}

static Text read_quoted(BodyReader *reader) {
    Text text = {.arena = reader->arena};
    const char *at = reader->word + (*reader->word == '"');
    for (; *at && *at != '"'; at++) {
        bool is_escape =
            *at == '\\' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        text_add_char(&text, is_escape ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    if (*reader->word != '"' || !*at)
        expected(reader, "text in quotes");
    advance(reader);
    return text;
}

static const char *read_string(BodyReader *reader) {
    Text text = read_quoted(reader);
    return text_string(&text);
}

// The value of `name=number`, if that is next.
static bool accept_setting(BodyReader *reader, const char *name, int64_t *value) {
    size_t length = strlen(name);
    bool is_next = strncmp(reader->word, name, length) == 0 && reader->word[length] == '=';
    if (is_next)
        *value = (int64_t)read_number(reader, reader->word + length + 1);
    return is_next;
}

static bool accept_attribute(BodyReader *reader, const Attribute *attribute, void *owner) {
    for (int64_t value = 1; attribute->name; attribute++)
        if ((attribute->is_flag && accept(reader, attribute->name)) ||
            accept_setting(reader, attribute->name, &value)) {
            set_attribute(attribute, owner, value);
            return true;
        }
    return false;
}

static void define(BodyReader *reader, const char *name, const void *thing) {
    table_put(reader->arena, &reader->names, name, strlen(name), thing);
}

static void *read_mention(BodyReader *reader, char sign, const char *what) {
    void *thing = table_get(&reader->names, reader->word, strlen(reader->word));
    if (!thing || *reader->word != sign)
        expected(reader, arena_printf(reader->arena, "a %s that has been declared", what));
    advance(reader);
    return reader->failed ? NULL : thing;
}

// NULL if none is next.
static Inst *accept_value(BodyReader *reader) {
    const char *word = reader->word;
    if (*word == '%')
        return read_mention(reader, '%', "value");
    if (accept(reader, "true") || accept(reader, "false"))
        return ir_bool(reader->body, *word == 't');
    const char *colon = strchr(word, ':');
    if (!colon && !isdigit((unsigned char)word[*word == '-']))
        return NULL;
    Scalar type = SCALAR_I64;
    if (colon && !find_type(colon + 1, &type))
        expected(reader, "a constant's type");
    const char *digits = arena_string(reader->arena, word, strcspn(word, ":"));
    if (!scalar_is_float(type))
        return ir_integer(reader->body, type, read_number(reader, digits));
    char *end;
    double real = strtod(digits, &end);
    if (end == digits || *end)
        expected(reader, "a number");
    advance(reader);
    return ir_real(reader->body, type, real);
}

// Reads the name that a declaration gives, and returns its stem.
static const char *read_new_name(BodyReader *reader, char sign, const void *thing) {
    if (*reader->word != sign)
        expected(reader, arena_printf(reader->arena, "a name that starts with %c", sign));
    const char *name = take_word(reader);
    define(reader, name, thing);
    return *name ? arena_string(reader->arena, name + 1, strcspn(name + 1, "'")) : name;
}

static void read_memory(BodyReader *reader) {
    Memory *memory = ir_memory(reader->body, SPACE_LOCAL, 0, 1);
    memory->name = read_new_name(reader, '@', memory);
    memory->space = (Space)read_choice(reader, space_words, "a memory's space");
    for (Inst *extent; memory->rank < MAX_RANK && (extent = accept_value(reader));)
        memory->extents[memory->rank++] = extent;
    Text data = *reader->word == '"' ? read_quoted(reader) : (Text){0};
    memory->data = (const unsigned char *)data.chars;
    if (*reader->word == '@')
        memory->alias = read_mention(reader, '@', "memory");
    while (accept_attribute(reader, memory_attributes, memory))
        continue;
    if (memory->space == SPACE_CONSTANT && (int64_t)data.length != memory->size)
        expected(reader, "a constant to have as many bytes as its size");
}

static void read_register(BodyReader *reader) {
    Register *reg = ir_register(reader->body, SCALAR_BOOL);
    reg->name = read_new_name(reader, '$', reg);
    reg->type = read_type(reader);
    if (*reader->word == '@')
        reg->home = read_mention(reader, '@', "memory");
    while (accept_attribute(reader, register_attributes, reg))
        continue;
}

static Inst *read_leaf(BodyReader *reader, Op op, Scalar type) {
    Inst *leaf;
    if (op == OP_COORDINATE) {
        int which = read_choice(reader, coordinate_words, "a coordinate");
        leaf = ir_coordinate(reader->body, (Coordinate)which, read_below(reader, MAX_RANK));
    } else {
        int kind = read_choice(reader, input_words, "a kind of input");
        int parameter = read_below(reader, UINT16_MAX);
        leaf =
            ir_input(reader->body, type, (InputKind)kind, parameter, read_below(reader, INT32_MAX));
    }
    if (accept(reader, "from")) {
        leaf->range.low = read_number(reader, reader->word);
        require(reader, "to");
        leaf->range.high = read_number(reader, reader->word);
    }
    return leaf;
}

static void read_detail(BodyReader *reader, Inst *inst) {
    Arena *arena = reader->arena;
    switch (op_info[inst->op].detail) {
    case DETAIL_REGISTER: inst->reg = read_mention(reader, '$', "register"); break;
    case DETAIL_MEMORY: inst->memory = read_mention(reader, '@', "memory"); break;
    case DETAIL_TARGET: inst->target = read_mention(reader, '%', "block or loop"); break;
    case DETAIL_TEXT: inst->text = read_string(reader); break;
    case DETAIL_LOOP: inst->loop = NEW_ARRAY(arena, Loop, 1); break;
    case DETAIL_PROBE:
        inst->probe =
            NEW(arena, Probe, (ProbeKind)read_choice(reader, probe_words, "a kind of probe"));
        if (inst->probe->kind == PROBE_ATOMIC)
            inst->primitive = read_primitive(reader);
        inst->probe->memory = *reader->word == '@' ? read_mention(reader, '@', "memory") : NULL;
        break;
    case DETAIL_CALL: {
        HostCall *call =
            NEW(arena, HostCall, (HostCallKind)read_choice(reader, call_words, "a kind of call"));
        call->function = *reader->word == '"' ? read_string(reader) : NULL;
        inst->call = call;
        break;
    }
    case DETAIL_NONE:
    case DETAIL_BITS:
    case DETAIL_INPUT:
    case DETAIL_COORDINATE:
    case DETAIL_ELEMENT:
    case DETAIL_PAUSE: break;
    }
}

static bool accept_loop_register(BodyReader *reader, Loop *loop) {
    const char *word = reader->word;
    bool is_induction = accept(reader, "up") || accept(reader, "down");
    if (!is_induction && !accept(reader, "reduces") && !accept(reader, "regroups"))
        return false;
    Register *reg = read_mention(reader, '$', "register");
    require(reader, "by");
    if (is_induction)
        list_push(
            reader->arena, &loop->inductions,
            (Induction){reg, *word == 'u' ? 1 : -1, (int64_t)read_number(reader, reader->word)});
    else
        list_push(reader->arena, &loop->reductions,
                  (Reduction){reg, read_op(reader), strcmp(word, "regroups") == 0});
    return true;
}

static void read_region(BodyReader *reader, Region *region);

static Inst *read_operation(BodyReader *reader, Op op, Scalar type) {
    Inst *inst = ir_new(reader->body, op, type, 0, NULL);
    if (inst_is(inst, HAS_PRIMITIVE))
        inst->primitive = read_primitive(reader);
    read_detail(reader, inst);
    InstList operands = {0};
    for (Inst *operand; (operand = accept_value(reader));)
        list_push(reader->arena, &operands, operand);
    inst->operands = operands.items;
    inst->count = operands.count;
    void *owner;
    const Attribute *attributes = detail_attributes(inst, &owner);
    while (accept_attribute(reader, attributes, owner) ||
           accept_attribute(reader, inst_attributes, inst) ||
           (inst_is(inst, REPEATS) && accept_loop_register(reader, inst->loop)))
        continue;
    if (accept(reader, "exit"))
        reader->body->exit = inst;
    return inst;
}

static void read_inst(BodyReader *reader, Region *region) {
    reader->body->site = NEW(reader->arena, Site, reader->span);
    const char *name = *reader->word == '%' ? take_word(reader) : NULL;
    if (name)
        require(reader, "=");
    Op op = read_op(reader);
    Scalar type = read_type(reader);
    bool is_leaf = op_info[op].purity == LEAF;
    Inst *inst = is_leaf ? read_leaf(reader, op, type) : read_operation(reader, op, type);
    if (name)
        define(reader, name, inst);
    if (!is_leaf)
        list_push(reader->arena, region, inst);
    if (!inst_is(inst, HAS_BODY))
        return;
    read_region(reader, &inst->body);
    if (accept(reader, "else"))
        read_region(reader, &inst->otherwise);
}

static void read_derivation(BodyReader *reader) {
    Region steps = {0};
    read_region(reader, &steps);
    if (steps.count)
        list_push(reader->arena, &reader->body->derived, steps.items[steps.count - 1]);
    else
        expected(reader, "a derivation to have had an instruction");
}

static void read_region(BodyReader *reader, Region *region) {
    require(reader, "{");
    while (*reader->word && *reader->word != '}') {
        if (accept(reader, "memory"))
            read_memory(reader);
        else if (accept(reader, "register"))
            read_register(reader);
        else if (accept(reader, "derive"))
            read_derivation(reader);
        else if (*reader->word != '\n')
            read_inst(reader, region);
        require(reader, "\n");
    }
    require(reader, "}");
}

static bool accept_block_size(BodyReader *reader) {
    int64_t size;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        if (accept_setting(reader, arena_printf(reader->arena, "block_%c", 'x' + axis), &size)) {
            reader->body->block[axis] = ir_i64(reader->body, size);
            return true;
        }
    return false;
}

// The names end at the bracket, which no word keeps.
static void read_parameters(BodyReader *reader, Kernel *kernel, uint32_t from) {
    const char *text = reader->span.file->text;
    uint32_t end = from + (uint32_t)strcspn(text + from, ")\n");
    while (text[end] == ')' && reader->span.start < end && *reader->word)
        list_push(reader->arena, &kernel->parameters,
                  (Parameter){NEW(reader->arena, Variable, .name = take_word(reader))});
}

TitledBody body_from_text(Arena *arena, Diagnostics *diagnostics, const SourceFile *file,
                          uint32_t *offset) {
    Kernel *kernel = NEW_ARRAY(arena, Kernel, 1);
    Body *body = body_new(arena, kernel);
    BodyReader reader = {arena, diagnostics, body, {file, *offset, *offset}};
    advance(&reader);
    while (accept(&reader, "\n"))
        continue;
    if (!*reader.word)
        return (TitledBody){0};
    require(&reader, "body");
    uint32_t after_title = reader.span.end;
    kernel->name = read_string(&reader);
    read_parameters(&reader, kernel, after_title);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        body->block[axis] = ir_coordinate(body, COORDINATE_LOCAL_SIZE, axis);
    while (accept_attribute(&reader, kernel_attributes, kernel) ||
           accept_attribute(&reader, body_attributes, body) || accept_block_size(&reader))
        continue;
    if (kernel->over.count < 0 || kernel->over.count > MAX_RANK)
        expected(&reader, "fewer axes of `over`");
    read_region(&reader, &body->root);
    *offset = reader.span.start;
    return (TitledBody){kernel->name, reader.failed ? NULL : body};
}
