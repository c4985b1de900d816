// Names the piece of YAML's punctuation that cut some code, and offers a way to write it.
#include "spec/punctuation.h"

#include "spec/characters.h"

#include <string.h>

enum { LONGEST_QUOTED_FIX = 60 };

Diagnostic *error_at(const Reading *reading, uint32_t at, const char *message, const char *fix) {
    Diagnostic *error =
        report_error(reading->diagnostics, place(reading, at, at + 1), "%s", message);
    error->fix = fix;
    return error;
}

uint32_t code_end(const char *text, uint32_t start, bool flow) {
    uint32_t at = start;
    for (int depth = 0; !is_line_end(text[at]); at++) {
        bool comment = text[at] == '#' && at > start && is_blank(text[at - 1]);
        if (comment || (flow && depth == 0 && is_one_of(text[at], ",]}")))
            break;
        depth += is_one_of(text[at], "([{") - is_one_of(text[at], ")]}");
    }
    while (at > start && is_blank(text[at - 1]))
        at--;
    return at;
}

const char *quoting_fix(const Reading *reading, uint32_t start, bool flow) {
    const char *code = reading->file->text + start;
    int length = (int)(code_end(reading->file->text, start, flow) - start);
    if (length == 0 || length > LONGEST_QUOTED_FIX || (int)strcspn(code, "\"\\#") < length)
        return flow ? "put the whole value in quotes" : "put the code in a `|` block";
    return arena_printf(reading->arena, "put it in quotes, as \"%.*s\"%s", length, code,
                        flow ? "" : ", or in a `|` block");
}

void explain_indicator(const Reading *reading, uint32_t at, bool flow) {
    char first = reading->file->text[at];
    const char *meaning = "keeps that character for its own use";
    if (first == '!')
        meaning = "reads it as a tag";
    else if (first == '&')
        meaning = "reads it as an anchor";
    else if (first == '*')
        meaning = "reads it as an alias, and no anchor above has that name";
    else if (first == '-')
        meaning = "reads it as an item of a list";
    const char *message =
        arena_printf(reading->arena, "this value starts with `%c`, so YAML %s", first, meaning);
    const char *fix = quoting_fix(reading, at, flow);
    if (first == '*')
        fix = arena_printf(reading->arena, "define the anchor first; if this is code, %s", fix);
    error_at(reading, at, message, fix);
}

void explain_hash(const Reading *reading, uint32_t at) {
    error_at(reading, at, "YAML takes ` #` for a comment, which cuts this code short",
             "put the code in quotes or in a `|` block");
}

void explain_colon(const Reading *reading, uint32_t start, uint32_t at, bool flow) {
    bool one_line = start < at && line_end(reading->file->text, start) > at;
    error_at(reading, at, "YAML takes this `: ` for the end of a key, which cuts the text in two",
             one_line ? quoting_fix(reading, start, flow) : "put the code in a `|` block");
}

static bool has_open_parenthesis(const char *text, const YamlNode *node) {
    int depth = 0;
    for (uint32_t at = node->start; at < node->end; at++)
        depth += (text[at] == '(') - (text[at] == ')');
    return depth > 0;
}

bool report_cut_by_comma(const Reading *reading, const YamlNode *collection) {
    const char *text = reading->file->text;
    for (int i = 0; collection->flow && i < collection->children.count; i++) {
        const YamlNode *child = collection->children.items[i];
        if (!node_is_plain(child) || !has_open_parenthesis(text, child))
            continue;
        uint32_t comma = skip_blanks(text, child->end);
        if (text[comma] != ',')
            continue;
        if (!report_lookalike(reading->diagnostics, node_span(reading, child)))
            error_at(
                reading, comma,
                "inside brackets, YAML ends the item at this comma, which cuts the code in two",
                quoting_fix(reading, child->start, true));
        return true;
    }
    return false;
}

bool report_mistyped_key(const Reading *reading, uint32_t at) {
    const char *text = reading->file->text;
    uint32_t colon = skip_name(text, at);
    if (text[at] == '/' && is_one_of(text[at + 1], "/*")) {
        error_at(reading, at, "outside code, a comment starts with `#`", NULL);
        return true;
    }
    if (colon == at || text[colon] != ':' || is_gap(text[colon + 1]))
        return false;
    if (!report_lookalike(reading->diagnostics, place(reading, colon + 1, colon + 2)))
        error_at(reading, colon, "YAML needs a space after the colon of a key", NULL);
    return true;
}
