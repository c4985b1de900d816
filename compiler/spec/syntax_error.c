// Works out, from libyaml's complaint and the text around it, what the author meant.
#include "spec/syntax_error.h"

#include "spec/characters.h"
#include "spec/punctuation.h"

#include <string.h>

#define NO_COLON "YAML expects `key: value` here, and finds no colon"
#define NOT_IN_LINE "this line does not line up with any key above it"
#define LINE_IT_UP "give it the indentation of its neighbours"

static bool ends_like_code(const char *text, uint32_t at) {
    uint32_t end = code_end(text, at, false);
    return end > at && is_one_of(text[end - 1], ";{})");
}

// The start of the value that holds `at`, if it starts on the same line, or else of the line.
static uint32_t value_start(const char *text, uint32_t at, bool flow) {
    uint32_t start = skip_blanks(text, line_start(text, at));
    for (uint32_t i = start; i < at; i++) {
        bool opens = i == start && is_one_of(text[i], "[{");
        bool item = i == start && text[i] == '-' && is_blank(text[i + 1]);
        bool key = text[i] == ':' && is_blank(text[i + 1]) && skip_name(text, start) == i;
        if (item || key || (flow && (opens || is_one_of(text[i], ",]}"))))
            start = skip_blanks(text, i + 1);
        if (key && !flow)
            break;
    }
    return start < at ? start : at;
}

static bool says(const SyntaxError *error, const char *words) {
    return strstr(error->problem, words) || strstr(error->context, words);
}

static bool explain_tab(const Reading *reading, const SyntaxError *error) {
    if (reading->file->text[error->at] != '\t')
        return false;
    error_at(reading, error->at, "YAML does not let a tab indent this line",
             "indent it with spaces; only the lines of a `|` block may start with a tab");
    return true;
}

static bool explain_fence(const Reading *reading, const SyntaxError *error) {
    if (strncmp(reading->file->text + error->at, "```", 3) != 0)
        return false;
    error_at(reading, error->at, "this is a Markdown fence, which is no part of YAML",
             "delete the line");
    return true;
}

// These mislead YAML about the lines after them, so its error may come much later.
static bool explain_foreign_line(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    bool is_json = is_one_of(text[strspn(text, " \t\r\n")], "{/");
    for (uint32_t at = 0; at <= error->at && text[at]; at = skip_break(text, line_end(text, at))) {
        if (strncmp(text + at, "<<<<<<< ", 8) == 0) {
            error_at(reading, at, "this marks a merge conflict",
                     "resolve it, and delete the marks");
            return true;
        }
        uint32_t first = skip_blanks(text, at);
        if (is_json && text[first] == '/' && report_mistyped_key(reading, first))
            return true;
    }
    return false;
}

static bool explain_quoted_text(const Reading *reading, const SyntaxError *error) {
    if (!says(error, "quoted scalar"))
        return false;
    Span opening_line =
        place(reading, error->context_at, line_end(reading->file->text, error->context_at));
    if (!says(error, "found unexpected"))
        error_at(reading, error->at,
                 "in double quotes, YAML reads `\\` as an escape, and this is not a valid one",
                 "write `\\\\`, or put the code in a `|` block");
    else if (!report_lookalike(reading->diagnostics, opening_line))
        error_at(reading, error->context_at, "this quote is never closed", NULL);
    return true;
}

static bool explain_first_character(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    uint32_t start = value_start(text, error->at, error->flow);
    if (says(error, "scanning a tag") || says(error, "parsing a tag") ||
        says(error, "cannot start any token") || says(error, "sequence entries are not allowed"))
        start = error->context_at;
    else if (says(error, "an anchor") || says(error, "an alias"))
        start = is_one_of(text[start], "!*&") ? start : error->context_at;
    else if (!is_one_of(text[start], "!") && (text[start] != '*' || start == error->at))
        return false;
    explain_indicator(reading, start, error->flow);
    return true;
}

static bool explain_block_header(const Reading *reading, const SyntaxError *error) {
    if (!says(error, "block scalar"))
        return false;
    error_at(reading, error->at, "the text of a `|` or `>` block starts on the next line",
             "move it down, and indent it further than its key");
    return true;
}

// A key that YAML took for more of the plain scalar above it.
static void explain_swallowed_key(const Reading *reading, const YamlNode *above, uint32_t key) {
    Span span = node_span(reading, above);
    if (report_mistyped_key(reading, above->start) || report_lookalike(reading->diagnostics, span))
        return;
    const char *text = reading->file->text;
    if (skip_blanks(text, line_start(text, above->start)) == above->start) {
        error_at(reading, above->start, NO_COLON, NULL);
        return;
    }
    Diagnostic *diagnostic = error_at(reading, key, NOT_IN_LINE, LINE_IT_UP);
    add_note(reading->diagnostics, diagnostic, span, "YAML reads it as more of this text");
}

static bool explain_second_colon(const Reading *reading, const SyntaxError *error) {
    if (!says(error, "mapping values are not allowed"))
        return false;
    const char *text = reading->file->text;
    uint32_t first = skip_blanks(text, line_start(text, error->at));
    const YamlNode *last = error->last_scalar;
    // After a `{`, a name and a colon are a label, such as `default:`.
    if (last && last->start < first && skip_name(text, first) == error->at &&
        text[line_end(text, last->start) - 1] != '{')
        explain_swallowed_key(reading, last, first);
    else
        explain_colon(reading, last ? last->start : first, error->at, false);
    return true;
}

static uint32_t skip_quoted(const char *text, uint32_t at) {
    char quote = text[at++];
    for (; !is_line_end(text[at]) && text[at] != quote; at++)
        at += quote == '"' && text[at] == '\\' && !is_line_end(text[at + 1]);
    return at + (text[at] == quote);
}

// libyaml reads well ahead inside brackets, so the line is searched for the first thing that cuts
// a plain item: a bracket of its own, or the colon of `a ? b : c`.
static bool explain_cut_item(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    uint32_t item = skip_blanks(text, line_start(text, error->at));
    bool conditional = false;
    for (uint32_t at = item; error->flow && at <= error->at && !is_line_end(text[at]); at++) {
        bool opens = is_one_of(text[at], "[{");
        bool colon = text[at] == ':' && is_gap(text[at + 1]);
        conditional |= text[at] == '?';
        if (colon && conditional) {
            explain_colon(reading, item, at, true);
            return true;
        }
        if (opens && at > item && !is_one_of(text[item], "&-:")) {
            const char *message = arena_printf(
                reading->arena, "inside brackets, YAML takes this `%c` for the start of a new %s",
                text[at], text[at] == '[' ? "list" : "mapping");
            error_at(reading, at, message, quoting_fix(reading, item, true));
            return true;
        }
        bool quoted = at == item && is_one_of(text[at], "\"'");
        if (quoted)
            at = skip_quoted(text, at) - 1;
        if (quoted || opens || colon || text[at] == ',')
            item = skip_blanks(text, at + 1);
    }
    return false;
}

// A YAML comment ended the last scalar, and the error lies in the code that was left over.
static bool explain_comment_in_code(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    const YamlNode *last = error->last_scalar;
    uint32_t at = says(error, "simple key") ? error->context_at : error->at;
    if (!last || node_is_empty(last) || error->flow || !ends_like_code(text, at))
        return false;
    uint32_t hash = last->end;
    while (hash < at && is_gap(text[hash]))
        hash++;
    if (text[hash] != '#' || node_is_quoted(last))
        return false;
    if (last->style == SCALAR_PLAIN)
        explain_hash(reading, hash);
    else
        error_at(reading, hash, "YAML takes this line for a comment, which ends the block above",
                 "indent it as far as the rest of the block");
    return true;
}

static bool explain_early_quote(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    const YamlNode *last = error->last_scalar;
    if (!last || !node_is_quoted(last))
        return false;
    uint32_t next = skip_blanks(text, last->end);
    if (is_line_end(text[next]) || is_one_of(text[next], ",:]}#"))
        return false;
    Diagnostic *diagnostic =
        error_at(reading, last->end - 1, "YAML ends the quoted text here, and more follows",
                 error->flow ? "put the whole value in the other kind of quotes, or add a comma"
                             : "put the code in a `|` block, where quotes are ordinary characters");
    if (line_end(text, last->start) < last->end)
        add_note(reading->diagnostics, diagnostic, place(reading, last->start, last->start + 1),
                 "the quoted text starts here");
    return true;
}

// A first line of code that holds `a ? b : c` passes for a key and its value. The next line fails.
static bool explain_conditional_above(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    const YamlNode *last = error->last_scalar;
    if (!last || !node_is_plain(last) || error->flow)
        return false;
    uint32_t start = skip_blanks(text, line_start(text, last->start));
    uint32_t colon = last->start;
    while (colon > start && text[colon] != ':')
        colon--;
    if (!memchr(text + start, '?', colon - start))
        return false;
    explain_colon(reading, colon, colon, false);
    return true;
}

static bool explain_brackets(const Reading *reading, const SyntaxError *error) {
    if (!says(error, "flow sequence") && !says(error, "flow mapping"))
        return false;
    bool list = says(error, "flow sequence");
    const char *message =
        arena_printf(reading->arena, "YAML finds no `%c` to close this `%c`, or a comma is missing",
                     list ? ']' : '}', list ? '[' : '{');
    Diagnostic *diagnostic =
        error_at(reading, error->context_at, message,
                 "close it; an item that holds brackets, commas or colons of its own needs quotes");
    add_note(reading->diagnostics, diagnostic, place(reading, error->at, error->at + 1),
             "it got as far as here");
    return true;
}

static bool explain_stray_line(const Reading *reading, const SyntaxError *error) {
    bool no_colon = says(error, "could not find expected ':'");
    if (!no_colon && !says(error, "expected key") && !says(error, "expected '-'") &&
        !says(error, "expected <document start>"))
        return false;
    const char *text = reading->file->text;
    uint32_t at = no_colon ? error->context_at : error->at;
    const YamlNode *last = error->last_scalar;
    if (at != skip_blanks(text, line_start(text, at)))
        error_at(reading, at, "YAML expects the line to end before this",
                 quoting_fix(reading, value_start(text, at, false), false));
    else if (last && is_one_of(text[last->start], "|>") && skip_blanks(text, last->end) == at &&
             text[skip_name(text, at)] != ':')
        error_at(reading, at, "this line is not indented enough to be part of the block above",
                 "indent it at least as far as the block's first line, and further than its key");
    else if (report_mistyped_key(reading, at))
        return true;
    else if (no_colon)
        error_at(reading, at, NO_COLON, NULL);
    else
        error_at(reading, at, NOT_IN_LINE, LINE_IT_UP);
    return true;
}

// Only where YAML's own punctuation could stand: a `doc` may well hold curly quotes and dashes.
static bool explain_lookalike(const Reading *reading, const SyntaxError *error) {
    const char *text = reading->file->text;
    uint32_t start = line_start(text, says(error, "simple key") ? error->context_at : error->at);
    uint32_t key_end = skip_name(text, skip_blanks(text, start));
    uint32_t end = code_end(text, start, false);
    bool between_values = true;
    for (uint32_t at = start; at < end; at++) {
        if ((between_values || at == key_end) &&
            report_lookalike(reading->diagnostics, place(reading, at, at + 1)))
            return true;
        if (!is_blank(text[at]))
            between_values = is_one_of(text[at], error->flow ? ":[]{}," : ":]}");
    }
    return false;
}

void explain_syntax_error(const Reading *reading, const SyntaxError *error) {
    // From the surest sign to the least sure.
    static bool (*const explanations[])(const Reading *, const SyntaxError *) = {
        explain_tab,
        explain_fence,
        explain_foreign_line,
        explain_quoted_text,
        explain_lookalike,
        explain_cut_item,
        explain_first_character,
        explain_block_header,
        explain_second_colon,
        explain_comment_in_code,
        explain_early_quote,
        explain_conditional_above,
        explain_brackets,
        explain_stray_line,
    };
    for (int i = 0; i < COUNT_OF(explanations); i++)
        if (explanations[i](reading, error))
            return;
    report_error(reading->diagnostics, place(reading, error->at, error->at + 1),
                 "this is not valid YAML: %s%s%s", error->problem, *error->context ? " " : "",
                 error->context);
}
