// The parser's entry points, and its hold on the tokens.
#include "parse/parser.h"

#include "lang/limits.h"

#include <string.h>

bool is_keyword(const char *word) {
    static const char *const keywords[] = {
        "auto", "break", "case", "const",  "continue", "default", "do",       "else",
        "for",  "goto",  "if",   "return", "signed",   "switch",  "unsigned", "while",
    };
    for (int i = 0; i < COUNT_OF(keywords); i++)
        if (word[0] == keywords[i][0] && strcmp(word, keywords[i]) == 0)
            return true;
    return false;
}

static Span token_span(const Parser *parser, const Token *token) {
    return snippet_span(parser->lexer.snippet, token->start, token->end);
}

Span here(const Parser *parser) {
    if (parser->token.kind == TOKEN_END)
        return snippet_span(parser->lexer.snippet, parser->previous.end, parser->previous.end);
    return token_span(parser, &parser->token);
}

Span span_since(const Parser *parser, Span start) {
    Span last = token_span(parser, &parser->previous);
    return last.end > start.end ? span_join(start, last) : start;
}

bool token_is(const Token *token, const char *text) {
    return (token->kind == TOKEN_NAME || token->kind == TOKEN_SYMBOL) &&
           token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

bool token_is_any(const Token *token, const char *const *texts, int count) {
    for (int i = 0; i < count; i++)
        if (token_is(token, texts[i]))
            return true;
    return false;
}

bool token_is_identifier(const Token *token) {
    return token->kind == TOKEN_NAME && !is_keyword(token->text);
}

Token peek(const Parser *parser, int distance) {
    Lexer lexer = parser->lexer;
    Token token = parser->token;
    for (int i = 0; i < distance; i++)
        token = lexer_next(&lexer);
    return token;
}

void advance(Parser *parser) {
    if (at_end(parser))
        return;
    parser->previous = parser->token;
    parser->token = lexer_next(&parser->lexer);
}

bool at(const Parser *parser, const char *text) {
    return !parser->failed && token_is(&parser->token, text);
}

bool at_end(const Parser *parser) {
    return parser->failed || parser->token.kind == TOKEN_END;
}

bool take(Parser *parser, const char *text) {
    bool found = at(parser, text);
    if (found)
        advance(parser);
    return found;
}

void fail(Parser *parser, Span span, const char *message, const char *fix) {
    if (parser->failed)
        return;
    parser->failed = true;
    Diagnostics *diagnostics = parser->context->diagnostics;
    Diagnostic *error = report_error(diagnostics, span, "%s", message);
    if (fix)
        add_fix(diagnostics, error, "%s", fix);
}

void fail_expecting(Parser *parser, const char *wanted) {
    if (parser->failed || refuse_foreign_token(parser))
        return;
    const char *found = "the end of the text";
    if (!at_end(parser))
        found = arena_printf(parser->arena, "`%s`", span_excerpt(parser->arena, here(parser)));
    fail(parser, here(parser),
         arena_printf(parser->arena, "expected %s, but found %s", wanted, found), NULL);
}

void expect(Parser *parser, const char *text) {
    if (!take(parser, text))
        fail_expecting(parser, arena_printf(parser->arena, "`%s`", text));
}

void expect_closing(Parser *parser, const char *text, Span opening) {
    if (take(parser, text) || parser->failed)
        return;
    if (!at_end(parser) && !at(parser, ";") && !at(parser, "{")) {
        expect(parser, text);
        return;
    }
    fail(parser, opening,
         arena_printf(parser->arena, "this `%s` is never closed",
                      span_excerpt(parser->arena, opening)),
         arena_printf(parser->arena, "add the missing `%s`", text));
}

static void fail_too_deep(Parser *parser) {
    fail(parser, here(parser),
         arena_printf(parser->arena, "this code is nested more than %d levels deep", MAX_NESTING),
         "split it with variables or functions; each operator of a chain and each `else if` is a "
         "level");
    parser->abandoned = true;
}

void descend(Parser *parser) {
    // The checker reports this, when it comes to the tree.
    if (arena_task_bytes(parser->arena) > MAX_WORKING_BYTES)
        parser->failed = parser->abandoned = true;
    if (++parser->depth > MAX_NESTING)
        fail_too_deep(parser);
}

TermSyntax *new_term(Parser *parser, TermKind kind, Span start) {
    TermSyntax *term = NEW_ARRAY(parser->arena, TermSyntax, 1);
    term->kind = kind;
    term->span = span_since(parser, start);
    return term;
}

TermSyntax *adopt(Parser *parser, TermSyntax *parent, TermSyntax *child) {
    parent->span = span_since(parser, parent->span);
    if (child && child->height >= parent->height)
        parent->height = child->height + 1;
    if (parent->height + parser->depth > MAX_NESTING)
        fail_too_deep(parser);
    return child;
}

static Parser start_parser(const ParseContext *context, const Snippet *snippet) {
    Parser parser = {.context = context,
                     .arena = context->arena,
                     .lexer = {.arena = context->arena, .snippet = snippet}};
    parser.token = lexer_next(&parser.lexer);
    return parser;
}

// In `(n + 255) // 256`, no missing semicolon gives the mistake away.
static void refuse_floor_division(const Parser *parser) {
    const Snippet *snippet = parser->lexer.snippet;
    const char *gap = snippet->chars + parser->previous.end;
    int start = parser->previous.end + (int)strspn(gap, " \t");
    if (!parser->token.after_comment || snippet->chars[start + 1] != '/')
        return;
    Lexer lexer = {parser->arena, snippet, start + 2};
    Token first = lexer_next(&lexer);
    Token second = lexer_next(&lexer);
    bool is_operand = first.kind == TOKEN_INTEGER || first.kind == TOKEN_NAME;
    if (!token_is(&first, "(") && (!is_operand || second.kind == TOKEN_NAME))
        return;
    Diagnostics *diagnostics = parser->context->diagnostics;
    Diagnostic *error = report_error(diagnostics, snippet_span(snippet, start, start + 2),
                                     "// starts a comment, and does not divide as in Python");
    add_fix(diagnostics, error, "/ divides integers; for a comment here, use YAML's #");
}

static TermSyntax *finish(Parser *parser, TermSyntax *term, const char *wanted) {
    if (!parser->failed && at_end(parser))
        refuse_floor_division(parser);
    if (!at_end(parser))
        fail_expecting(parser, wanted);
    return parser->failed ? new_term(parser, TERM_ERROR, parser->lexer.snippet->span) : term;
}

Sentence *parse_body(const ParseContext *context, const Snippet *snippet) {
    Parser parser = start_parser(context, snippet);
    parser.in_body = true;
    return read_body(&parser);
}

TermSyntax *parse_value(const ParseContext *context, const Snippet *snippet) {
    Parser parser = start_parser(context, snippet);
    TermSyntax *term = read_initializer(&parser);
    if (at(&parser, "by"))
        fail(&parser, here(&parser), "only an index of `tiles` has a step",
             "write tiles: {r: m by 64}; or count the steps, as in (m + 63) / 64");
    return finish(&parser, term, "the end of the expression");
}

TermSyntax *parse_tiling(const ParseContext *context, const Snippet *snippet, TermSyntax **step) {
    Parser parser = start_parser(context, snippet);
    static const char fix[] = "give the extent and then the step, as in {r: m by 64}";
    Token second = peek(&parser, 1);
    if (at(&parser, "by") && (second.kind == TOKEN_NAME || second.kind == TOKEN_INTEGER))
        fail(&parser, here(&parser), "the extent is missing before `by`", fix);
    TermSyntax *extent = read_assignment(&parser);
    bool has_step = take(&parser, "by");
    if (has_step && at_end(&parser))
        fail(&parser, snippet->span, "the step is missing after `by`", fix);
    *step = has_step ? read_assignment(&parser) : NULL;
    return finish(&parser, extent, *step ? "the end of the expression" : "`by` and a step");
}

TermList parse_values(const ParseContext *context, const Snippet *snippet) {
    Parser parser = start_parser(context, snippet);
    TermList terms = {0};
    do
        list_push(parser.arena, &terms, read_assignment(&parser));
    while (take(&parser, ","));
    TermSyntax **last = &terms.items[terms.count - 1];
    *last = finish(&parser, *last, "the end of the expression");
    return terms;
}

TermSyntax *parse_type(const ParseContext *context, const Snippet *snippet) {
    Parser parser = start_parser(context, snippet);
    return finish(&parser, read_type(&parser), "the end of the type");
}

ParameterSyntax parse_parameter(const ParseContext *context, const Snippet *snippet) {
    Parser parser = start_parser(context, snippet);
    ParameterSyntax parameter = read_parameter(&parser);
    parameter.type = finish(&parser, parameter.type, "the end of the type");
    return parameter;
}
