// Reads the five styles of scalar. libyaml has already found each one's edges and checked its form.
#include "spec/scalar.h"

#include "base/utf8.h"
#include "spec/characters.h"
#include "spec/punctuation.h"

#include <stdlib.h>
#include <string.h>

// Where a lexer would be after the code so far.
typedef enum Within { IN_CODE, IN_LITERAL, IN_LINE_COMMENT, IN_BLOCK_COMMENT } Within;

typedef struct Decoder {
    const Reading *reading;
    const char *text;
    uint32_t at, end;
    ScalarUse use;
    char *chars;
    uint32_t *offsets;
    int length;
    Within within;
    char quote;   // that opened the literal
    char pending; // the last byte, if it can be the first of a pair such as `//` or `\"`
    bool failed;
} Decoder;

static Within next_within(const Decoder *decoder, char byte) {
    char pending = decoder->pending;
    switch (decoder->within) {
    case IN_CODE:
        if (pending == '/' && (byte == '/' || byte == '*'))
            return byte == '/' ? IN_LINE_COMMENT : IN_BLOCK_COMMENT;
        return byte == '"' || byte == '\'' ? IN_LITERAL : IN_CODE;
    case IN_LITERAL:
        return pending != '\\' && (byte == decoder->quote || byte == '\n') ? IN_CODE : IN_LITERAL;
    case IN_LINE_COMMENT: return byte == '\n' ? IN_CODE : IN_LINE_COMMENT;
    case IN_BLOCK_COMMENT: return pending == '*' && byte == '/' ? IN_CODE : IN_BLOCK_COMMENT;
    }
    return IN_CODE;
}

static void put(Decoder *decoder, char byte, uint32_t offset) {
    decoder->chars[decoder->length] = byte;
    decoder->offsets[decoder->length++] = offset;
    if (decoder->use != AS_CODE)
        return;
    Within within = next_within(decoder, byte);
    bool spent = within != decoder->within || decoder->pending == '\\';
    if (decoder->within == IN_CODE)
        decoder->quote = byte;
    decoder->pending = (char)(spent ? '\0' : byte);
    decoder->within = within;
}

static void copy_to(Decoder *decoder, uint32_t end) {
    for (; decoder->at < end; decoder->at++)
        put(decoder, decoder->text[decoder->at], decoder->at);
}

// The one line break that YAML would turn into a space.
static void put_fold(Decoder *decoder, uint32_t offset) {
    put(decoder, decoder->use == AS_CODE && decoder->within != IN_LITERAL ? '\n' : ' ', offset);
}

// Steps over a line break and the next line's indentation; each empty line gives a newline.
static int take_empty_lines(Decoder *decoder) {
    for (int count = 0;; count++) {
        decoder->at = skip_blanks(decoder->text, skip_break(decoder->text, decoder->at));
        if (!is_break(decoder->text[decoder->at]))
            return count;
        put(decoder, '\n', decoder->at);
    }
}

static void take_white_space(Decoder *decoder) {
    uint32_t after = skip_blanks(decoder->text, decoder->at);
    if (!is_break(decoder->text[after])) {
        copy_to(decoder, after);
        return;
    }
    decoder->at = after;
    if (take_empty_lines(decoder) == 0)
        put_fold(decoder, after);
}

// A `\` at the end of a line joins it to the next. That may not draw code into a comment, so it
// goes on only where a program wrapped the line, which shows as an escape beside the break.
static void take_escaped_break(Decoder *decoder) {
    uint32_t backslash = decoder->at++;
    if (take_empty_lines(decoder) > 0 || decoder->within != IN_LINE_COMMENT)
        return;
    bool after_escape = decoder->offsets[decoder->length - 1] + 1 < backslash;
    if (!after_escape && strncmp(decoder->text + decoder->at, "\\ ", 2) != 0)
        put(decoder, '\n', backslash);
}

// Reads one escape, from its backslash.
static uint32_t take_escaped_code(Decoder *decoder) {
    static const char letters[] = "0abtnvfreN_LP";
    static const uint32_t codes[] = {0, 7, 8, 9, 10, 11, 12, 13, 27, 0x85, 0xA0, 0x2028, 0x2029};
    static const char numbers[] = "xuU";
    char letter = decoder->text[decoder->at + 1];
    decoder->at += 2;
    if (strchr(letters, letter))
        return codes[strchr(letters, letter) - letters];
    if (!strchr(numbers, letter))
        return (unsigned char)letter;
    char digits[9] = {0};
    uint32_t count = 2U << (strchr(numbers, letter) - numbers);
    memcpy(digits, decoder->text + decoder->at, count);
    decoder->at += count;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static bool refuse_escape(Decoder *decoder, uint32_t start, uint32_t code) {
    const Reading *reading = decoder->reading;
    Span span = place(reading, start, decoder->at);
    if (is_surrogate(code)) {
        report_error(reading->diagnostics, span, "`%s` is half of a surrogate pair",
                     span_excerpt(reading->arena, span));
    } else if (code == 0 || (code == '\n' && decoder->within == IN_LITERAL)) {
        const char *escape = span_excerpt(reading->arena, span);
        Diagnostic *error = report_error(
            reading->diagnostics, span, "in double quotes, YAML turns `%s` into %s", escape,
            code ? "a line break, which cuts this literal short" : "a NUL, which text cannot hold");
        add_fix(reading->diagnostics, error, "write `\\%s`, or put the code in a `|` block",
                escape);
    } else {
        return false;
    }
    return true;
}

static void take_escape(Decoder *decoder) {
    uint32_t start = decoder->at;
    uint32_t code = take_escaped_code(decoder);
    if (is_surrogate(code) && strncmp(decoder->text + decoder->at, "\\u", 2) == 0) {
        uint32_t pair = join_surrogates(code, take_escaped_code(decoder));
        code = pair ? pair : code;
    }
    if (refuse_escape(decoder, start, code)) {
        decoder->failed = true;
        return;
    }
    char bytes[UTF8_MAX_BYTES];
    int size = utf8_encode(bytes, code);
    for (int i = 0; i < size; i++)
        put(decoder, bytes[i], start);
}

static void take_flow_scalar(Decoder *decoder, ScalarStyle style) {
    while (decoder->at < decoder->end && !decoder->failed) {
        const char *next = decoder->text + decoder->at;
        if (is_gap(*next)) {
            take_white_space(decoder);
        } else if (style != SCALAR_DOUBLE_QUOTED || *next != '\\') {
            copy_to(decoder, decoder->at + 1);
            decoder->at += style == SCALAR_SINGLE_QUOTED && *next == '\'';
        } else if (is_break(next[1])) {
            take_escaped_break(decoder);
        } else {
            take_escape(decoder);
        }
    }
}

// Leaves out the header's line, and the empty lines at each end.
static void trim_block(Decoder *decoder) {
    uint32_t header_end = line_end(decoder->text, decoder->at);
    while (decoder->end > header_end && is_gap(decoder->text[decoder->end - 1]))
        decoder->end--;
    uint32_t first = header_end;
    while (first < decoder->end && is_gap(decoder->text[first]))
        first++;
    decoder->at = first < decoder->end ? line_start(decoder->text, first) : decoder->end;
}

static void take_block_scalar(Decoder *decoder, bool folded) {
    const char *text = decoder->text;
    uint32_t margin = decoder->at;
    uint32_t width = skip_blanks(text, margin) - margin;
    uint32_t last_break = 0;
    bool last_flush = false; // of the last line that was not empty
    bool last_empty = false;
    for (bool first = true; decoder->at < decoder->end; first = false) {
        for (uint32_t i = 0; i < width && text[decoder->at] == text[margin + i]; i++)
            decoder->at++;
        // A break between two lines at the margin folds: to a space, or to nothing if empty lines
        // lie between them.
        bool flush = !is_gap(text[decoder->at]);
        bool folds = folded && last_flush && flush;
        if (folds && !last_empty)
            put_fold(decoder, last_break);
        else if (!folds && !first)
            put(decoder, '\n', last_break);
        last_break = line_end(text, decoder->at);
        last_empty = last_break == decoder->at;
        last_flush = last_empty ? last_flush : flush;
        copy_to(decoder, last_break < decoder->end ? last_break : decoder->end);
        decoder->at = skip_break(text, last_break);
    }
}

// A ` #` after finished code is an ordinary YAML comment. Inside a literal or a `/*` it is not.
static bool cut_by_comment(const Decoder *decoder, const YamlNode *node) {
    uint32_t hash = skip_blanks(decoder->text, node->end);
    if (decoder->use != AS_CODE || node->style != SCALAR_PLAIN || decoder->text[hash] != '#')
        return false;
    bool directive = decoder->within == IN_CODE && strncmp(decoder->text + hash, "#pragma", 7) == 0;
    if (decoder->within != IN_LITERAL && decoder->within != IN_BLOCK_COMMENT && !directive)
        return false;
    explain_hash(decoder->reading, hash);
    return true;
}

Snippet read_scalar(const Reading *reading, const YamlNode *node, ScalarUse use) {
    bool quoted = node_is_quoted(node);
    bool block = node->style == SCALAR_LITERAL || node->style == SCALAR_FOLDED;
    Decoder decoder = {.reading = reading,
                       .text = reading->file->text,
                       .at = node->start + quoted,
                       .end = node->end - quoted,
                       .use = use};
    if (block)
        trim_block(&decoder);
    // Only an escape can be shorter than what it stands for: `\L` is three bytes.
    size_t room = decoder.end - decoder.at + 1;
    room += node->style == SCALAR_DOUBLE_QUOTED ? room / 2 : 0;
    decoder.chars = NEW_ARRAY(reading->arena, char, room);
    decoder.offsets = NEW_ARRAY(reading->arena, uint32_t, room);
    if (block)
        take_block_scalar(&decoder, node->style == SCALAR_FOLDED);
    else
        take_flow_scalar(&decoder, node->style);
    decoder.offsets[decoder.length] = decoder.end;
    Span span = place(reading, decoder.offsets[0], decoder.end);
    if (decoder.failed || cut_by_comment(&decoder, node))
        return (Snippet){.span = span};
    return (Snippet){decoder.chars, decoder.length, decoder.offsets, span};
}
