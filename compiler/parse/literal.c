// Numbers, characters and strings.
#include "parse/lexer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void bad_number(Lexer *lexer, Token *token, const char *text) {
    char last = text[strlen(text) - 1];
    const char *fix = NULL;
    if (last == 'j' || last == 'i')
        fix = "write a complex number as c64(re, im)";
    else if (strchr(text, '_'))
        fix = "leave out the underscores";
    else if (text[0] == '0' && strspn(text, "0123456789") == strlen(text))
        fix = "leave out the leading 0, which makes a number octal";
    else if (last == 'f')
        fix = "an f32 needs a point, as in 1.0f";
    lex_error(token, arena_printf(lexer->arena, "`%s` is not a number", text), fix);
}

static void read_real(Lexer *lexer, Token *token, const char *text) {
    char *suffix = NULL;
    token->kind = TOKEN_REAL;
    token->literal.real = strtod(text, &suffix);
    token->literal.single = strtof(text, NULL);
    if (strcasecmp(suffix, "f") == 0)
        token->literal.type = type_scalar(SCALAR_F32);
    else if (*suffix)
        bad_number(lexer, token, text);
    if (token->kind == TOKEN_REAL && isinf(token->literal.real))
        lex_error(token, arena_printf(lexer->arena, "%s does not fit in f64", text),
                  "write INFINITY if that is what you mean");
}

static bool read_suffix(NumberLiteral *literal, const char *suffix) {
    static const char *const unsigned_long[] = {"ul", "ull", "lu", "llu"};
    if (strcasecmp(suffix, "u") == 0)
        literal->type = type_scalar(literal->integer > UINT32_MAX ? SCALAR_U64 : SCALAR_U32);
    if (strcasecmp(suffix, "l") == 0 || strcasecmp(suffix, "ll") == 0)
        literal->type = type_scalar(literal->integer > INT64_MAX ? SCALAR_U64 : SCALAR_I64);
    for (int i = 0; i < COUNT_OF(unsigned_long); i++)
        if (strcasecmp(suffix, unsigned_long[i]) == 0)
            literal->type = type_scalar(SCALAR_U64);
    return literal->type || !*suffix;
}

static void read_integer(Lexer *lexer, Token *token, const char *text) {
    bool binary = strncasecmp(text, "0b", 2) == 0 && (text[2] == '0' || text[2] == '1');
    char *suffix = NULL;
    errno = 0;
    token->kind = TOKEN_INTEGER;
    token->literal.integer = binary ? strtoull(text + 2, &suffix, 2) : strtoull(text, &suffix, 0);
    if (errno == ERANGE)
        lex_error(token, arena_printf(lexer->arena, "%s does not fit in 64 bits", text),
                  "add .0 to make it a float");
    else if (!read_suffix(&token->literal, suffix))
        bad_number(lexer, token, text);
}

void lex_number(Lexer *lexer, Token *token) {
    const char *start = lexer->snippet->chars + lexer->position;
    bool hexadecimal = strncasecmp(start, "0x", 2) == 0;
    const char *exponents = hexadecimal ? "pP" : "eE";
    const char *end = start + 1;
    while (continues_name(*end) || *end == '.' ||
           ((*end == '+' || *end == '-') && strchr(exponents, end[-1])))
        end++;
    lexer->position += (int)(end - start);
    const char *text = arena_string(lexer->arena, start, (size_t)(end - start));
    if (strchr(text, '.') || strpbrk(text, exponents))
        read_real(lexer, token, text);
    else
        read_integer(lexer, token, text);
}

// Reads up to `most` digits, and gives -1 if there is none.
static int read_digits(Lexer *lexer, int base, int most) {
    int value = -1;
    for (int count = 0; count < most; count++) {
        char digit[] = {lexer->snippet->chars[lexer->position], 0};
        char *end = NULL;
        long next = strtol(digit, &end, base);
        if (end == digit)
            break;
        value = (value < 0 ? 0 : value * base) + (int)next;
        lexer->position++;
    }
    return value;
}

// Starts after the backslash.
static char read_escape(Lexer *lexer, Token *token) {
    static const char letters[] = "abfnrtv\\'\"?";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    char letter = lexer->snippet->chars[lexer->position];
    const char *known = letter ? strchr(letters, letter) : NULL;
    lexer->position += known || letter == 'x';
    if (known)
        return meanings[known - letters];
    int value = letter == 'x' ? read_digits(lexer, 16, 2) : read_digits(lexer, 8, 3);
    if (value < 0 || value > UINT8_MAX)
        lex_error(token, "this text has an unknown escape",
                  "the escapes are C's, such as \\n, \\t, \\0 and \\x41; a backslash is \\\\");
    return (char)value;
}

// A YAML scalar in double quotes turns \n into a line break before the lexer sees it.
static bool is_written_line_break(const Snippet *snippet, int position) {
    return snippet->chars[position] == '\n' &&
           snippet->span.file->text[snippet->offsets[position]] != '\\';
}

void lex_quoted(Lexer *lexer, Token *token) {
    const Snippet *snippet = lexer->snippet;
    char quote = snippet->chars[lexer->position++];
    Text text = {.arena = lexer->arena};
    while (lexer->position < snippet->length && snippet->chars[lexer->position] != quote &&
           !is_written_line_break(snippet, lexer->position)) {
        char next = snippet->chars[lexer->position++];
        if (next == '\\')
            next = read_escape(lexer, token);
        text_add_char(&text, next);
    }
    if (snippet->chars[lexer->position] == quote)
        lexer->position++;
    else
        lex_error(token, arena_printf(lexer->arena, "this %c is never closed", quote), NULL);
    if (token->kind == TOKEN_ERROR)
        return;
    if (quote == '"') {
        token->kind = TOKEN_STRING;
        token->text = text_string(&text);
        token->length = text.length;
    } else if (text.length == 1) {
        token->kind = TOKEN_INTEGER;
        token->literal.integer = (unsigned char)text.chars[0];
    } else {
        lex_error(token, "single quotes hold exactly one byte, as in 'a'",
                  "text goes in double quotes; a kernel cannot allocate it, so write it into a u8 "
                  "array with format(buffer, \"%d\", value)");
    }
}
