// White space, comments, names and symbols.
#include "parse/lexer.h"

#include <ctype.h>
#include <string.h>

// Longer ones come first. Some are not Kiln's, and are here so that the parser can say so.
static const char *const symbols[] = {
    "<<<", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=",
    "*=",  "/=",  "%=",  "&=", "|=", "^=", "++", "--", "->", "**", "+:", "+",  "-",
    "*",   "/",   "%",   "&",  "|",  "^",  "~",  "!",  "<",  ">",  "=",  "?",  ":",
    ";",   ",",   ".",   "(",  ")",  "[",  "]",  "{",  "}",  "#",  "@",
};

// What word processors and web pages put in the place of ASCII.
static const struct {
    const char *bytes, *what, *replacement;
} lookalikes[] = {
    {"\u201c", "a curly quote", "a straight \""},
    {"\u201d", "a curly quote", "a straight \""},
    {"\u2018", "a curly quote", "a straight '"},
    {"\u2019", "a curly quote", "a straight '"},
    {"\u00a0", "a non-breaking space", "a plain space"},
    {"\u202f", "a non-breaking space", "a plain space"},
    {"\u200b", "a zero-width space", "nothing"},
    {"\ufeff", "a byte order mark", "nothing"},
    {"\u2212", "a typographic minus sign", "-"},
    {"\u2013", "an en dash", "-"},
    {"\u2014", "an em dash", "-"},
    {"\u00d7", "a multiplication sign", "*"},
    {"\u2264", "a less-or-equal sign", "<="},
    {"\u2265", "a greater-or-equal sign", ">="},
};

bool continues_name(char character) {
    return (unsigned char)character < 0x80 && (isalnum(character) || character == '_');
}

void lex_error(Token *token, const char *message, const char *fix) {
    if (token->kind == TOKEN_ERROR)
        return;
    token->kind = TOKEN_ERROR;
    token->text = message;
    token->fix = fix;
}

static bool looking_at(const Lexer *lexer, const char *text) {
    const char *here = lexer->snippet->chars + lexer->position;
    return here[0] == text[0] && strncmp(here, text, strlen(text)) == 0;
}

static void skip_line_comment(Lexer *lexer, Token *token) {
    token->after_comment |= !token->starts_line;
    token->starts_line = true;
    while (lexer->position < lexer->snippet->length)
        if (lexer->snippet->chars[lexer->position++] == '\n')
            break;
}

static bool skip_block_comment(Lexer *lexer, Token *token) {
    const Snippet *snippet = lexer->snippet;
    for (int at = lexer->position + 2; at + 1 < snippet->length; at++) {
        token->starts_line |= snippet->chars[at] == '\n';
        if (snippet->chars[at] == '*' && snippet->chars[at + 1] == '/') {
            lexer->position = at + 2;
            return true;
        }
    }
    return false;
}

// Stops at a token, at the end, or at a comment that is never closed.
static void skip_space(Lexer *lexer, Token *token) {
    const Snippet *snippet = lexer->snippet;
    while (lexer->position < snippet->length) {
        char next = snippet->chars[lexer->position];
        if (next && strchr(" \t\r\n\f\v", next))
            token->starts_line |= snippet->chars[lexer->position++] == '\n';
        else if (looking_at(lexer, "//"))
            skip_line_comment(lexer, token);
        else if (!looking_at(lexer, "/*") || !skip_block_comment(lexer, token))
            return;
    }
}

static void lex_name(Lexer *lexer, Token *token) {
    const char *chars = lexer->snippet->chars;
    while (continues_name(chars[lexer->position]))
        lexer->position++;
    token->kind = TOKEN_NAME;
    token->text =
        arena_string(lexer->arena, chars + token->start, (size_t)(lexer->position - token->start));
}

static void lex_stray(Lexer *lexer, Token *token) {
    Arena *arena = lexer->arena;
    for (int i = 0; i < COUNT_OF(lookalikes); i++)
        if (looking_at(lexer, lookalikes[i].bytes))
            lex_error(token, arena_printf(arena, "%s cannot appear in code", lookalikes[i].what),
                      arena_printf(arena, "replace it with %s", lookalikes[i].replacement));
    const char *chars = lexer->snippet->chars;
    unsigned char first = (unsigned char)chars[lexer->position++];
    while ((chars[lexer->position] & 0xc0) == 0x80)
        lexer->position++;
    if (first < ' ' || first == 0x7f)
        lex_error(token,
                  arena_printf(arena, "the control character %d cannot appear in code", first),
                  NULL);
    lex_error(token,
              arena_printf(arena, "`%.*s` cannot appear in code", lexer->position - token->start,
                           chars + token->start),
              first >= 0x80 ? "names are made of ASCII letters, digits and _" : NULL);
}

static void lex_symbol(Lexer *lexer, Token *token) {
    for (int i = 0; i < COUNT_OF(symbols); i++)
        if (looking_at(lexer, symbols[i])) {
            token->kind = TOKEN_SYMBOL;
            token->text = symbols[i];
            lexer->position += (int)strlen(symbols[i]);
            return;
        }
    lex_stray(lexer, token);
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

Token lexer_next(Lexer *lexer) {
    Token token = {.kind = TOKEN_END, .text = "", .starts_line = lexer->position == 0};
    skip_space(lexer, &token);
    token.start = token.end = lexer->position;
    if (lexer->position == lexer->snippet->length)
        return token;
    const char *here = lexer->snippet->chars + lexer->position;
    if (looking_at(lexer, "/*")) {
        lex_error(&token, "this comment is never closed", "end it with */");
        lexer->position = lexer->snippet->length;
        token.end += 2;
        return token;
    }
    if (is_digit(here[0]) || (here[0] == '.' && is_digit(here[1])))
        lex_number(lexer, &token);
    else if (continues_name(here[0]))
        lex_name(lexer, &token);
    else if (here[0] == '"' || here[0] == '\'')
        lex_quoted(lexer, &token);
    else
        lex_symbol(lexer, &token);
    token.end = lexer->position;
    return token;
}
