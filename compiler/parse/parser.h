// What the parser's files share.
#pragma once

#include "parse/lexer.h"
#include "parse/parse.h"

typedef struct Parser {
    const ParseContext *context;
    Arena *arena;
    Lexer lexer;
    Token token, previous;
    int depth;
    // After an error the parser sees only TOKEN_END, so that every rule unwinds in silence, until
    // a statement recovers. An abandoned parser never does.
    bool failed, abandoned;
    bool in_body, saw_directive;
    Table variables; // the names declared so far, which hide types
} Parser;

// parser.c
// From `start` to the end of the last token taken.
Span span_since(const Parser *parser, Span start);
Span here(const Parser *parser);
bool token_is(const Token *token, const char *text);
bool token_is_any(const Token *token, const char *const *texts, int count);
bool token_is_identifier(const Token *token);
// The token that is `distance` past the current one.
Token peek(const Parser *parser, int distance);
void advance(Parser *parser);
bool at(const Parser *parser, const char *text);
bool at_end(const Parser *parser);
bool take(Parser *parser, const char *text);
void expect(Parser *parser, const char *text);
void expect_closing(Parser *parser, const char *text, Span opening);
// Reports an error, unless the parser has already failed. `fix` may be NULL.
void fail(Parser *parser, Span span, const char *message, const char *fix);
// Reports the current token, where the grammar wanted something else.
void fail_expecting(Parser *parser, const char *wanted);
// Counts a level of nesting, which `parser->depth--` undoes.
void descend(Parser *parser);
TermSyntax *new_term(Parser *parser, TermKind kind, Span start);
// Notes that `child`, which may be NULL, is under `parent`.
TermSyntax *adopt(Parser *parser, TermSyntax *parent, TermSyntax *child);

// foreign.c: each reports what it recognises of CUDA C++ or Python, and says whether it did.
bool refuse_foreign_token(Parser *parser);
bool refuse_foreign_statement(Parser *parser);
bool refuse_foreign_name(Parser *parser);
void refuse_range_loop(Parser *parser);
void refuse_pointer(Parser *parser);
void refuse_directive(Parser *parser);

// term.c
TermSyntax *read_expression(Parser *parser);
TermSyntax *read_assignment(Parser *parser);
TermSyntax *read_conditional(Parser *parser);
TermSyntax *read_initializer(Parser *parser);
// Appends the items of one pair of brackets.
void read_subscripts(Parser *parser, TermList *items);

// declarator.c
bool at_c_type(const Parser *parser);
bool at_cast(const Parser *parser);
bool at_declaration(const Parser *parser);
bool names_type(const Parser *parser, const Token *token);
TermSyntax *read_type_name(Parser *parser);
TermSyntax *read_type(Parser *parser);
ParameterSyntax read_parameter(Parser *parser);
Sentence *read_declaration(Parser *parser);

// sentence.c
Sentence *new_sentence(Parser *parser, SentenceKind kind, Span start);
Sentence *read_body(Parser *parser);

// recovery.c
// Goes back to the start of a statement in error, and steps over the whole of it.
Sentence *skip_sentence(Parser *parser, int start, int error);
