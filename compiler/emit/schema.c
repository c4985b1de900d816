// Writes the JSON Schema of a spec from the reader's table of keys.
#include "emit/schema.h"

#include "base/json.h"
#include "spec/keys.h"

// In the fragments below, an apostrophe stands for a double quote.
#define REF(form) "{'$ref': '#/definitions/" form "'}"
#define LIST_OF(item, bounds) "{'type': 'array', 'items': " item bounds "}"
#define MAP_OF(value, bounds)                                                                      \
    "{'type': 'object', 'propertyNames': " REF("key") ", 'additionalProperties': " value bounds "}"
#define ONE_PAIR ", 'minProperties': 1, 'maxProperties': 1"
#define NOTHING "{'type': 'null'}"
#define ANY_OF(forms) "{'anyOf': [" forms "]}"
#define NAMED(value)                                                                               \
    ANY_OF(MAP_OF(value, "") ", " LIST_OF(MAP_OF(value, ONE_PAIR), "") ", " NOTHING)

// Kiln reads every scalar as text, but an editor's YAML makes numbers and booleans of some.
static const struct {
    const char *name, *schema;
} forms[] = {
    {"version", "{'enum': [" SPEC_FORMAT_VERSION ", '" SPEC_FORMAT_VERSION "']}"},
    {"name", "{'type': ['string', 'boolean'], 'pattern': '^[A-Za-z_][A-Za-z0-9_]*$'}"},
    {"key", ANY_OF(REF("name") ", {'const': '<<'}")},
    {"text", "{'type': ['string', 'number', 'boolean']}"},
    {"optional_text", ANY_OF(REF("text") ", " NOTHING)},
    {"texts", ANY_OF(REF("optional_text") ", " LIST_OF(REF("text"), ""))},
    {"names", ANY_OF(REF("name") ", " LIST_OF(REF("name"), "") ", " NOTHING)},
    {"value", ANY_OF(REF("text") ", " LIST_OF(REF("value"), "") ", " MAP_OF(REF("value"), ""))},
    {"bindings", NAMED(REF("text"))},
    {"options", ANY_OF(REF("text") ", " LIST_OF(REF("text"), ", 'minItems': 1"))},
    {"choices", ANY_OF(NAMED(REF("options")) ", " LIST_OF(REF("name"), ""))},
    {"sizes", NAMED(REF("options"))},
    {"indices", "{'allOf': [" REF("bindings") "], 'type': ['object', 'array'], 'minProperties': 1, "
                                              "'maxProperties': 4, 'minItems': 1, 'maxItems': 4}"},
    {"geometry", ANY_OF(REF("text") ", " LIST_OF(REF("text"), ", 'minItems': 1, 'maxItems': 3"))},
    {"pair", LIST_OF(REF("name"), ", 'minItems': 2, 'maxItems': 2")},
    {"pairs", ANY_OF(LIST_OF(REF("pair"), "") ", " NOTHING)},
    {"math", "{'enum': ['precise', 'fast']}"},
    {"switch", "{'enum': ['on', 'off', true, false]}"},
    {"any_constant", ANY_OF(REF("text") ", " LIST_OF(REF("value"), "") ", " REF("constant"))},
    {"constants", NAMED(REF("any_constant"))},
    {"struct", "{'allOf': [" REF("bindings") "], 'type': ['object', 'array'], "
                                             "'minProperties': 1, 'minItems': 1}"},
    {"structs", NAMED(REF("struct"))},
    {"functions", NAMED(REF("function"))},
    {"kernels", NAMED(REF("kernel"))},
    {"pipelines", NAMED(REF("pipeline"))},
};

_Static_assert(MAX_OVER_INDICES == 4 && MAX_GEOMETRY_AXES == 3, "the forms above spell these out");

// Lays out compact JSON, with two spaces for each level.
typedef struct SchemaWriter {
    Text text;
    int depth;
} SchemaWriter;

static void new_line(SchemaWriter *writer) {
    text_printf(&writer->text, "\n%*s", 2 * writer->depth, "");
}

// A fragment starts and ends outside any string.
static void add(SchemaWriter *writer, const char *fragment) {
    bool quoted = false;
    for (const char *next = fragment; *next; next++) {
        quoted ^= *next == '\'';
        if (!quoted && (*next == '}' || *next == ']')) {
            writer->depth--;
            new_line(writer);
        }
        if (*next == '\'')
            text_add_char(&writer->text, '"');
        else if (quoted || *next != ' ' || (next > fragment && next[-1] == ':'))
            text_add_char(&writer->text, *next);
        writer->depth += !quoted && (*next == '{' || *next == '[');
        if (!quoted && (*next == '{' || *next == '[' || *next == ','))
            new_line(writer);
    }
}

static void add_property(SchemaWriter *writer, const Key *key) {
    Arena *arena = writer->text.arena;
    // In this draft of the standard, a description beside a reference would be ignored.
    add(writer, arena_printf(arena, "'%s': {'description': ", key->name));
    text_add_json_string(&writer->text, key->description);
    add(writer, arena_printf(arena, ", 'allOf': [" REF("%s") "]},", key->form));
}

static void add_geometry_rules(SchemaWriter *writer) {
    add(writer, ", 'dependencies': {'block': " ANY_OF(
                    "{'required': ['grid']}, {'required': ['threads']}") "}, 'not': {'anyOf': [");
    const char *separator = "";
    for (KeyId id = KEY_KILN; id < KEY_COUNT; id++) {
        for (KeyId other = KEY_KILN; other < KEY_COUNT; other++) {
            if (!(key_of(id)->excludes & (1U << other)))
                continue;
            add(writer, arena_printf(writer->text.arena, "%s{'required': ['%s', '%s']}", separator,
                                     key_of(id)->name, key_of(other)->name));
            separator = ",";
        }
    }
    add(writer, "]}");
}

static void add_owner(SchemaWriter *writer, Owner owner) {
    Text required = {.arena = writer->text.arena};
    add(writer, "'type': 'object', 'additionalProperties': false, 'properties': {");
    for (KeyId id = KEY_KILN; id < KEY_COUNT; id++) {
        const Key *key = key_of(id);
        if (!(key->owners & owner))
            continue;
        add_property(writer, key);
        if (key->required)
            text_printf(&required, "%s'%s'", required.length ? "," : "", key->name);
    }
    add(writer, "'<<': {'description': 'Merges in the keys of another mapping.'}}");
    if (required.length)
        add(writer, arena_printf(required.arena, ", 'required': [%s]", text_string(&required)));
    if (owner == OWNER_KERNEL)
        add_geometry_rules(writer);
}

const char *emit_schema(Arena *arena) {
    static const Owner owners[] = {OWNER_CONSTANT, OWNER_FUNCTION, OWNER_KERNEL, OWNER_PIPELINE};
    SchemaWriter writer = {.text = {.arena = arena}};
    add(&writer, "{'$schema': 'http://json-schema.org/draft-07/schema#', 'title': 'Kiln spec', "
                 "'minProperties': 1,");
    add_owner(&writer, OWNER_SPEC);
    add(&writer, ", 'definitions': {");
    for (int i = 0; i < COUNT_OF(owners); i++) {
        add(&writer, arena_printf(arena, "'%s': {", owner_name(owners[i])));
        add_owner(&writer, owners[i]);
        add(&writer, "},");
    }
    for (int i = 0; i < COUNT_OF(forms); i++)
        add(&writer,
            arena_printf(arena, "%s'%s': %s", i ? "," : "", forms[i].name, forms[i].schema));
    add(&writer, "}}");
    text_add_char(&writer.text, '\n');
    return text_string(&writer.text);
}
