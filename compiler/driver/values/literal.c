// A recursive-descent reader for JSON and for Python's literals.
#include "driver/values/literal.h"

#include "base/table.h"
#include "base/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct Reader {
    Arena *arena;
    bool is_python;
    const char *start, *next;
    int depth;
    const char *problem;
} Reader;

static bool parse_value(Reader *reader, DataLiteral *literal);

static bool fail(Reader *reader, const char *problem) {
    reader->problem = *reader->next ? arena_printf(reader->arena, "%s at byte %td", problem,
                                                   reader->next - reader->start + 1)
                                    : arena_printf(reader->arena, "%s at the end", problem);
    return false;
}

static void skip_space(Reader *reader) {
    reader->next += strspn(reader->next, " \t\r\n");
}

static bool take(Reader *reader, const char *word) {
    size_t length = strlen(word);
    if (strncmp(reader->next, word, length) != 0)
        return false;
    reader->next += length;
    return true;
}

static bool take_digits(Reader *reader) {
    size_t count = strspn(reader->next, "0123456789");
    reader->next += count;
    return count || fail(reader, "expected a digit");
}

// number = "NaN" | "-"? ("Infinity" | digits ("." digits)? (("e" | "E") ("+" | "-")? digits)?)
static bool scan_number(Reader *reader, LiteralKind *kind) {
    *kind = LITERAL_FLOAT;
    if (take(reader, "NaN") || take(reader, "Infinity") || take(reader, "-Infinity"))
        return true;
    take(reader, "-");
    if (!take_digits(reader))
        return false;
    bool has_fraction = take(reader, ".");
    if (has_fraction && !take_digits(reader))
        return false;
    if (take(reader, "e") || take(reader, "E")) {
        if (!take(reader, "+"))
            take(reader, "-");
        return take_digits(reader);
    }
    if (!has_fraction)
        *kind = LITERAL_INTEGER;
    return true;
}

static bool parse_number(Reader *reader, DataLiteral *literal) {
    const char *start = reader->next;
    if (!scan_number(reader, &literal->kind))
        return false;
    size_t length = (size_t)(reader->next - start);
    literal->text = (Bytes){arena_string(reader->arena, start, length), length};
    if (reader->is_python)
        take(reader, "L"); // Python 2's long integers
    return true;
}

static bool parse_hex_unit(Reader *reader, uint32_t *unit) {
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)*reader->next))
            return fail(reader, "expected a hexadecimal digit");
        digits[i] = *reader->next++;
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

// After "\u". A character past U+FFFF is written as two of these.
static bool parse_unicode_escape(Reader *reader, Text *text) {
    uint32_t code = 0, low = 0;
    if (!parse_hex_unit(reader, &code))
        return false;
    if (code >= 0xD800 && code <= 0xDFFF) {
        if (code >= 0xDC00 || !take(reader, "\\u") || !parse_hex_unit(reader, &low) ||
            low < 0xDC00 || low > 0xDFFF)
            return fail(reader, "half of a surrogate pair is missing");
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    utf8_append(text, code);
    return true;
}

static bool parse_escape(Reader *reader, Text *text) {
    static const char written[] = "\"'\\/bfnrt", meant[] = "\"'\\/\b\f\n\r\t";
    if (take(reader, "u"))
        return parse_unicode_escape(reader, text);
    const char *found = *reader->next ? strchr(written, *reader->next) : NULL;
    if (!found)
        return fail(reader, "unknown escape");
    text_add_char(text, meant[found - written]);
    reader->next++;
    return true;
}

static bool at_string(const Reader *reader) {
    return *reader->next == '"' || (reader->is_python && *reader->next == '\'');
}

static bool parse_string(Reader *reader, Bytes *string) {
    char quote = *reader->next++;
    Text text = {.arena = reader->arena};
    while (*reader->next != quote) {
        if (!*reader->next)
            return fail(reader, "expected a closing quote");
        if (!take(reader, "\\"))
            text_add_char(&text, *reader->next++);
        else if (!parse_escape(reader, &text))
            return false;
    }
    reader->next++;
    *string = (Bytes){text_string(&text), text.length};
    return true;
}

// key = string ":"
static bool parse_key(Reader *reader, Table *seen, DataLiteral *member) {
    Bytes key;
    if (!at_string(reader))
        return fail(reader, "expected a key in double quotes");
    if (!parse_string(reader, &key))
        return false;
    if (strlen(key.data) != key.size)
        return fail(reader, "a key that holds a NUL ends");
    if (table_get(seen, key.data, key.size))
        return fail(reader, "a repeated key ends");
    table_put(reader->arena, seen, key.data, key.size, key.data);
    member->key = key.data;
    skip_space(reader);
    return take(reader, ":") || fail(reader, "expected ':'");
}

// items = (key? value ("," key? value)*)? closer; Python allows a last comma.
static bool parse_items(Reader *reader, const char *closer, DataLiteral *literal) {
    Table seen = {0};
    for (;;) {
        skip_space(reader);
        if ((!literal->items.count || reader->is_python) && take(reader, closer))
            return true;
        DataLiteral item = {0};
        if ((literal->kind == LITERAL_OBJECT && !parse_key(reader, &seen, &item)) ||
            !parse_value(reader, &item))
            return false;
        list_push(reader->arena, &literal->items, item);
        skip_space(reader);
        if (take(reader, closer))
            return true;
        if (!take(reader, ","))
            return fail(reader, arena_printf(reader->arena, "expected ',' or '%s'", closer));
    }
}

static bool parse_nested(Reader *reader, LiteralKind kind, const char *closer,
                         DataLiteral *literal) {
    literal->kind = kind;
    if (++reader->depth > LITERAL_MAX_DEPTH)
        return fail(reader,
                    arena_printf(reader->arena, "nesting passes %d levels", LITERAL_MAX_DEPTH));
    bool parsed = parse_items(reader, closer, literal);
    reader->depth--;
    return parsed;
}

static bool parse_value(Reader *reader, DataLiteral *literal) {
    skip_space(reader);
    if (take(reader, "["))
        return parse_nested(reader, LITERAL_LIST, "]", literal);
    if (reader->is_python && take(reader, "("))
        return parse_nested(reader, LITERAL_LIST, ")", literal);
    if (take(reader, "{"))
        return parse_nested(reader, LITERAL_OBJECT, "}", literal);
    if (at_string(reader)) {
        literal->kind = LITERAL_STRING;
        return parse_string(reader, &literal->text);
    }
    literal->kind = LITERAL_BOOL;
    literal->truth = take(reader, reader->is_python ? "True" : "true");
    if (literal->truth || take(reader, reader->is_python ? "False" : "false"))
        return true;
    const char *next = reader->next;
    if (*next == '-' || isdigit((unsigned char)*next) || strncmp(next, "NaN", 3) == 0 ||
        strncmp(next, "Infinity", 8) == 0)
        return parse_number(reader, literal);
    return fail(reader, "expected a value");
}

const char *literal_parse(Arena *arena, Dialect dialect, const char *text, DataLiteral *literal) {
    Reader reader = {
        .arena = arena, .is_python = dialect == DIALECT_PYTHON, .start = text, .next = text};
    *literal = (DataLiteral){0};
    if (parse_value(&reader, literal)) {
        skip_space(&reader);
        if (*reader.next)
            fail(&reader, "expected nothing more");
    }
    return reader.problem;
}

const DataLiteral *literal_member(const DataLiteral *object, const char *key) {
    LIST_EACH (item, &object->items)
        if (item->key && strcmp(item->key, key) == 0)
            return item;
    return NULL;
}

const char *literal_describe(Arena *arena, const DataLiteral *literal) {
    switch (literal->kind) {
    case LITERAL_BOOL: return literal->truth ? "true" : "false";
    case LITERAL_INTEGER:
    case LITERAL_FLOAT: return arena_printf(arena, "the number %s", literal->text.data);
    case LITERAL_STRING: return "a string";
    case LITERAL_LIST: return arena_printf(arena, "a list of %d", literal->items.count);
    case LITERAL_OBJECT: break;
    }
    return "an object";
}
