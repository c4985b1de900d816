// Changes a spec by words, expressions and lines. Changes of single bytes, which libFuzzer makes,
// seldom get past the parser.
#include "fuzz.h"
#include "lang/builtins.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// In these, $ stands for a name from the spec, @ for a type, # for a number and ` for an operator.
// A ^ is written as the product's @.
// clang-format off
static const char *const types[] = {
    "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64",
    "c64", "c128", "f32x4", "f16x2", "u8x16", "i64x2", "i32x4", "bf16x8"};
static const char *const numbers[] = {
    "0", "1", "2", "3", "4", "31", "32", "64", "255", "256", "1024", "-1", "65536", "2147483647",
    "4294967295u", "9223372036854775807", "0.5", "1e30f", "1e-320", "NAN", "INFINITY", "true"};
static const char *const operators[] = {
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!=", "&&", "||"};
static const char *const expressions[] = {
    "$", "#", "(@)$", "(@)($ ` $)", "($ ` $)", "($ ` #)", "(# ` $)", "(-$)", "(~$)", "(!$)", "$[$]",
    "$[#]", "$[$, $]", "$[$:$]", "$[:, #]", "$[#:]", "$.x", "$.real", "$.$", "($ ? $ : #)",
    "($, $)", "($ = $)", "$++", "$($)", "$($, $)", "(@){$, #}", "bitcast(@, $)", "\"%d%s\"",
    "where($, $, #)", "reshape($, $, #)", "empty(@, $)", "sum($, axis=#)", "any($)", "diff($)",
    "$[$ +: #]", "$[$ +: #, $ +: #]", "($ ^ $)", "($ ^ transpose($))", "$[:, None]", "arange(#)",
    "copy($)", "max($, axis=#, keepdims=true)"};
static const char *const statements[] = {
    "@ v = (@)$;", "auto w = $;", "@ t[#];", "shared @ s[$];", "const @ c[] = {#, #};", "$ = $;",
    "$ += $;", "$[$] = $;", "if ($)", "if ($ ` #) return;", "else", "while ($ ` $)", "break;",
    "continue;", "return $;", "for (i32 j = #; j < $; j++)", "#pragma unroll", "barrier();",
    "do { $--; } while ($ ` #);", "switch ($) { case #: $ = #; default: break; }", "assert($);",
    "printf(\"%d %g\\n\", $, $);", "format($, \"%5d%c\", $, #);", "@ b[$];", "$[$:] = $ ` $;",
    "$($, $);", "$($, grid=$, block=#);", "@ t[#, #];", "swap($, $);", "atomic_add($, $);"};
// clang-format on

typedef struct Mutator {
    const char *text;
    size_t size;
    unsigned seed;
    Text result;
} Mutator;

typedef struct Piece {
    size_t start, end;
} Piece;

static size_t below(Mutator *mutator, size_t count) {
    return (size_t)rand_r(&mutator->seed) % count;
}

#define PICK(mutator, list) ((list)[below((mutator), COUNT_OF(list))])

static int in_word(int character) {
    return isalnum(character) || character == '_';
}

static int in_operator(int character) {
    return character && strchr("+-*/%&|^<>", character);
}

static int in_line(int character) {
    return character != '\n';
}

// The run of such characters at or after a random place. It may be empty.
static Piece pick_run(Mutator *mutator, int (*belongs)(int)) {
    const unsigned char *text = (const unsigned char *)mutator->text;
    size_t start = below(mutator, mutator->size);
    while (start < mutator->size && !belongs(text[start]))
        start++;
    size_t end = start;
    while (start && belongs(text[start - 1]))
        start--;
    while (end < mutator->size && belongs(text[end]))
        end++;
    return (Piece){start, end};
}

// Prefers a line of code to one of YAML's.
static Piece pick_in_code(Mutator *mutator, int (*belongs)(int)) {
    enum { TRIES = 8 };
    for (int tries = 1;; tries++) {
        Piece piece = pick_run(mutator, belongs);
        const char *rest = mutator->text + piece.start;
        if (rest[strcspn(rest, ";\n")] == ';' || tries == TRIES)
            return piece;
    }
}

static void add_piece(Mutator *mutator, Piece piece) {
    text_append(&mutator->result, mutator->text + piece.start, piece.end - piece.start);
}

static void add_pattern(Mutator *mutator, const char *pattern) {
    for (; *pattern; pattern++) {
        if (*pattern == '$')
            add_piece(mutator, pick_in_code(mutator, in_word));
        else if (*pattern == '@')
            text_add(&mutator->result, PICK(mutator, types));
        else if (*pattern == '#' && pattern[1] != 'p')
            text_add(&mutator->result, PICK(mutator, numbers));
        else if (*pattern == '`')
            text_add(&mutator->result, PICK(mutator, operators));
        else
            text_add_char(&mutator->result, *pattern == '^' ? '@' : *pattern);
    }
}

static void add_builtin(Mutator *mutator) {
    const BuiltinGroup *group = &builtin_groups[below(mutator, (size_t)builtin_group_count)];
    const Builtin *builtin = &group->rows[below(mutator, (size_t)group->count)];
    text_append(&mutator->result, builtin->names, strcspn(builtin->names, " "));
    if (!builtin->parameters)
        return;
    text_add(&mutator->result, "(");
    for (int i = 0; i < builtin_arity(builtin); i++) {
        text_add(&mutator->result, i ? ", " : "");
        add_pattern(mutator, below(mutator, 2) ? "$" : PICK(mutator, expressions));
    }
    text_add(&mutator->result, ")");
}

static bool is_type(const Mutator *mutator, Piece word) {
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strlen(types[i]) == word.end - word.start &&
            memcmp(types[i], mutator->text + word.start, word.end - word.start) == 0)
            return true;
    return false;
}

// Each of these writes the text up to its change, and returns where the old text goes on.

static size_t change_word(Mutator *mutator) {
    Piece word = below(mutator, 4) ? pick_in_code(mutator, in_word) : pick_run(mutator, in_word);
    add_piece(mutator, (Piece){0, word.start});
    if (is_type(mutator, word))
        add_pattern(mutator, "@");
    else if (isdigit((unsigned char)mutator->text[word.start]) && below(mutator, 2))
        add_pattern(mutator, "#");
    else if (below(mutator, 3))
        add_pattern(mutator, PICK(mutator, expressions));
    else
        add_builtin(mutator);
    return word.end;
}

static size_t change_operator(Mutator *mutator) {
    Piece symbol = pick_in_code(mutator, in_operator);
    add_piece(mutator, (Piece){0, symbol.start});
    add_pattern(mutator, "`");
    return symbol.end;
}

static size_t change_line(Mutator *mutator) {
    Piece line = pick_in_code(mutator, in_line);
    size_t indent = strspn(mutator->text + line.start, " ");
    add_piece(mutator, (Piece){0, line.start + indent});
    if (below(mutator, 4) == 0)
        return line.end;
    if (below(mutator, 3) == 0)
        add_piece(mutator, pick_in_code(mutator, in_line));
    else
        add_pattern(mutator, PICK(mutator, statements));
    text_add(&mutator->result, "\n");
    return line.start;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static size_t (*const changes[])(Mutator *) = {change_word,     change_word, change_word,
                                                   change_operator, change_line, change_line};
    if (size == 0 || seed % 8 == 0)
        return LLVMFuzzerMutate(data, size, room);
    Arena arena = {0};
    Mutator mutator = {arena_string(&arena, (char *)data, size), size, seed, {.arena = &arena}};
    add_piece(&mutator, (Piece){PICK(&mutator, changes)(&mutator), size});
    if (mutator.result.length <= room) {
        size = mutator.result.length;
        memcpy(data, text_string(&mutator.result), size);
    }
    arena_release(&arena);
    return size;
}
