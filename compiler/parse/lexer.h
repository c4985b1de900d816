// Cuts a snippet into tokens, one at a time.
#pragma once

#include "parse/syntax.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_ERROR, // `text` says what is wrong
    TOKEN_NAME,  // keywords too
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_STRING,
    TOKEN_SYMBOL,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    int start, end; // bytes of the snippet
    bool starts_line;
    bool after_comment; // a // comment follows the token before, on that token's line
    const char *text;   // the name, the symbol, or the bytes of a string
    union {
        NumberLiteral literal;
        size_t length;   // of a string
        const char *fix; // for an error; may be NULL
    };
} Token;

// A copy of a lexer looks ahead without disturbing the original.
typedef struct Lexer {
    Arena *arena;
    const Snippet *snippet;
    int position;
} Lexer;

Token lexer_next(Lexer *lexer);

// These read a token that starts at the lexer's position.
void lex_number(Lexer *lexer, Token *token);
void lex_quoted(Lexer *lexer, Token *token);

// Makes `token` an error, unless it already is one.
void lex_error(Token *token, const char *message, const char *fix);
bool continues_name(char character);
