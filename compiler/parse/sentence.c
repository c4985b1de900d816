// Parses statements.
#include "parse/parser.h"

static Sentence *read_sentence(Parser *parser);

Sentence *new_sentence(Parser *parser, SentenceKind kind, Span start) {
    Sentence *sentence = NEW_ARRAY(parser->arena, Sentence, 1);
    sentence->kind = kind;
    sentence->span = start;
    return sentence;
}

// Whether a statement that lacks its semicolon reads as Python: `i = cuda.grid(1)`, first thing.
static bool looks_like_python(const Parser *parser) {
    Lexer lexer = {.arena = parser->arena, .snippet = parser->lexer.snippet};
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer))
        if (token_is(&token, ";"))
            return false;
    return parser->token.kind != TOKEN_END;
}

// A semicolon that is missing at the end of a line is taken as read.
static void expect_semicolon(Parser *parser) {
    if (take(parser, ";") || parser->failed)
        return;
    if (!parser->token.starts_line && !at_end(parser) && !at(parser, "}")) {
        expect(parser, ";");
        return;
    }
    Span end = snippet_span(parser->lexer.snippet, parser->previous.end, parser->previous.end);
    if (looks_like_python(parser)) {
        fail(parser, end, "expected `;`: bodies are written in C's syntax, not Python's",
             "end each statement with ;, declare each variable with its type, and put blocks in "
             "braces");
        parser->abandoned = true;
        return;
    }
    fail(parser, end, "expected `;` at the end of the statement",
         parser->token.after_comment
             ? "add it before the //, which starts a comment; / divides integers"
             : NULL);
    parser->failed = false;
}

// condition = "(" expression ")"
static TermSyntax *read_condition(Parser *parser) {
    Span opening = here(parser);
    expect(parser, "(");
    TermSyntax *condition = read_expression(parser);
    expect_closing(parser, ")", opening);
    return condition;
}

// simple = (declaration | expression)? ";"
static Sentence *read_simple(Parser *parser, bool starts_loop) {
    Span start = here(parser);
    Sentence *sentence = NULL;
    if (at(parser, ";")) {
        sentence = new_sentence(parser, SENTENCE_BLOCK, start);
    } else if (at_declaration(parser)) {
        sentence = read_declaration(parser);
    } else {
        sentence = new_sentence(parser, SENTENCE_TERM, start);
        sentence->term = read_expression(parser);
    }
    sentence->span = span_since(parser, start);
    if (starts_loop)
        refuse_range_loop(parser);
    expect_semicolon(parser);
    return sentence;
}

static bool at_case(const Parser *parser) {
    return at(parser, "case") || at(parser, "default");
}

static SentenceList read_sentences(Parser *parser, bool in_switch) {
    SentenceList sentences = {0};
    while (!at_end(parser) && !at(parser, "}") && !(in_switch && at_case(parser)))
        list_push(parser->arena, &sentences, read_sentence(parser));
    return sentences;
}

static void close_block(Parser *parser, Span opening) {
    expect_closing(parser, "}", opening);
    parser->abandoned |= parser->failed;
}

// block = "{" sentence* "}"
static Sentence *read_block(Parser *parser, Span start) {
    Sentence *sentence = new_sentence(parser, SENTENCE_BLOCK, start);
    sentence->block = read_sentences(parser, false);
    close_block(parser, start);
    return sentence;
}

// if = "if" condition sentence ("else" sentence)?
static Sentence *read_if(Parser *parser, Span start) {
    Sentence *sentence = new_sentence(parser, SENTENCE_IF, start);
    take(parser, "constexpr");
    sentence->branch.condition = read_condition(parser);
    sentence->span = span_since(parser, start);
    sentence->branch.then = read_sentence(parser);
    if (take(parser, "else"))
        sentence->branch.otherwise = read_sentence(parser);
    return sentence;
}

// for = "for" "(" simple expression? ";" expression? ")" sentence
static Sentence *read_for(Parser *parser, Span start) {
    Sentence *sentence = new_sentence(parser, SENTENCE_LOOP, start);
    expect(parser, "(");
    Token second = peek(parser, 1);
    if (token_is_identifier(&parser->token) && !names_type(parser, &parser->token) &&
        token_is(&second, "in")) {
        advance(parser);
        refuse_range_loop(parser);
    }
    sentence->loop.start = read_simple(parser, true);
    if (!at(parser, ";"))
        sentence->loop.condition = read_expression(parser);
    expect(parser, ";");
    if (!at(parser, ")"))
        sentence->loop.step = read_expression(parser);
    expect(parser, ")");
    sentence->span = span_since(parser, start);
    sentence->loop.body = read_sentence(parser);
    return sentence;
}

// while = "while" condition sentence
static Sentence *read_while(Parser *parser, Span start) {
    Sentence *sentence = new_sentence(parser, SENTENCE_LOOP, start);
    sentence->loop.condition = read_condition(parser);
    sentence->span = span_since(parser, start);
    sentence->loop.body = read_sentence(parser);
    return sentence;
}

// do = "do" sentence "while" condition ";"
static Sentence *read_do(Parser *parser, Span start) {
    Sentence *sentence = new_sentence(parser, SENTENCE_LOOP, start);
    sentence->loop.tests_last = true;
    sentence->loop.body = read_sentence(parser);
    expect(parser, "while");
    sentence->loop.condition = read_condition(parser);
    expect_semicolon(parser);
    return sentence;
}

// switch = "switch" condition "{" (("case" conditional | "default") ":" sentence*)* "}"
static Sentence *read_switch(Parser *parser, Span start) {
    Sentence *sentence = new_sentence(parser, SENTENCE_SWITCH, start);
    sentence->choice.subject = read_condition(parser);
    Span opening = here(parser);
    expect(parser, "{");
    while (at_case(parser)) {
        CaseSyntax entry = {.span = here(parser)};
        if (take(parser, "case"))
            entry.label = read_conditional(parser);
        else
            advance(parser);
        expect(parser, ":");
        entry.body = read_sentences(parser, true);
        list_push(parser->arena, &sentence->choice.cases, entry);
    }
    if (!at(parser, "}") && !at_end(parser))
        fail_expecting(parser, "`case` or `default`");
    if (!parser->failed)
        close_block(parser, opening);
    return sentence;
}

// jump = ("break" | "continue" | "return" initializer?) ";"
static Sentence *read_jump(Parser *parser, SentenceKind kind, Span start) {
    Sentence *sentence = new_sentence(parser, kind, start);
    if (kind == SENTENCE_RETURN && !at(parser, ";") && !at(parser, "}") && !at_end(parser))
        sentence->term = read_initializer(parser);
    if (kind == SENTENCE_RETURN && at(parser, ","))
        fail(parser, here(parser), "a function returns one value",
             "return a struct, or add an `out` parameter");
    sentence->span = span_since(parser, start);
    expect_semicolon(parser);
    return sentence;
}

static bool at_loop(const Parser *parser) {
    return at(parser, "for") || at(parser, "while") || at(parser, "do");
}

// unrolled = "#" "pragma" "unroll" conditional? loop
static Sentence *read_directive(Parser *parser, Span start) {
    Token first = peek(parser, 1);
    Token second = peek(parser, 2);
    if (!token_is(&first, "pragma") || !token_is(&second, "unroll")) {
        refuse_directive(parser);
        return new_sentence(parser, SENTENCE_ERROR, start);
    }
    for (int i = 0; i < 3; i++)
        advance(parser);
    bool counted = !at_loop(parser) && !parser->token.starts_line && !at_end(parser);
    TermSyntax *count = counted ? read_conditional(parser) : NULL;
    if (!at_loop(parser))
        fail(parser, span_since(parser, start), "`#pragma unroll` must come right before a loop",
             NULL);
    Sentence *loop = read_sentence(parser);
    if (loop->kind == SENTENCE_LOOP) {
        loop->loop.unrolled = true;
        loop->loop.unroll_count = count;
    }
    return loop;
}

// sentence = block | if | for | while | do | switch | jump | unrolled | simple
static Sentence *read_by_keyword(Parser *parser) {
    static const struct {
        const char *keyword;
        Sentence *(*read)(Parser *parser, Span start);
    } compounds[] = {{"{", read_block},     {"if", read_if}, {"for", read_for},
                     {"while", read_while}, {"do", read_do}, {"switch", read_switch}};
    static const struct {
        const char *keyword;
        SentenceKind kind;
    } jumps[] = {
        {"break", SENTENCE_BREAK}, {"continue", SENTENCE_CONTINUE}, {"return", SENTENCE_RETURN}};
    Span start = here(parser);
    refuse_foreign_statement(parser);
    for (int i = 0; i < COUNT_OF(compounds); i++)
        if (take(parser, compounds[i].keyword))
            return compounds[i].read(parser, start);
    for (int i = 0; i < COUNT_OF(jumps); i++)
        if (take(parser, jumps[i].keyword))
            return read_jump(parser, jumps[i].kind, start);
    if (at(parser, "else"))
        fail(parser, start, "this `else` has no `if`",
             "put braces round the statements of the `if`, with no ; after its condition");
    if (at_case(parser))
        fail(parser, start, "a case label belongs directly inside a switch", NULL);
    return at(parser, "#") ? read_directive(parser, start) : read_simple(parser, false);
}

static Sentence *read_sentence(Parser *parser) {
    if (parser->failed)
        return new_sentence(parser, SENTENCE_ERROR, here(parser));
    int start = parser->token.start;
    descend(parser);
    Sentence *sentence = read_by_keyword(parser);
    parser->depth--;
    if (parser->failed && !parser->abandoned)
        return skip_sentence(parser, start, parser->token.start);
    return sentence;
}

// body = sentence*
Sentence *read_body(Parser *parser) {
    Sentence *body = new_sentence(parser, SENTENCE_BLOCK, parser->lexer.snippet->span);
    body->block = read_sentences(parser, false);
    if (at(parser, "}"))
        fail(parser, here(parser), "this `}` closes nothing", NULL);
    return parser->failed ? new_sentence(parser, SENTENCE_ERROR, body->span) : body;
}
