// Parses types and declarations, and tells them from expressions.
#include "parse/parser.h"

#include <string.h>

// The words of C's integer types, which may come in any order.
typedef enum CWord { C_SIGNED, C_UNSIGNED, C_CHAR, C_SHORT, C_INT, C_LONG, C_WORD_COUNT } CWord;
static const char *const c_words[] = {"signed", "unsigned", "char", "short", "int", "long"};

static const char *const shared_words[] = {"shared", "__shared__", "__local"};

bool at_c_type(const Parser *parser) {
    return !parser->failed && token_is_any(&parser->token, c_words, C_WORD_COUNT);
}

bool names_type(const Parser *parser, const Token *token) {
    if (token->kind != TOKEN_NAME ||
        table_get(&parser->variables, token->text, strlen(token->text)))
        return false;
    return token_is_any(token, c_words, C_WORD_COUNT) ||
           parser->context->is_type(parser->context->scope, token->text);
}

static bool is_type_function(const Token *token) {
    return token_is(token, "fn") || (token->kind == TOKEN_NAME && is_partner_function(token->text));
}

// With `token` an opening bracket, gives the token after its partner. Types are short, so the
// search gives up early rather than read nested code over and over.
static Token skip_brackets(Lexer *lexer, Token token) {
    enum { LONGEST_TYPE = 64 };
    int depth = 0;
    for (int count = 0; count < LONGEST_TYPE; count++) {
        depth += token_is(&token, "(") || token_is(&token, "[");
        depth -= token_is(&token, ")") || token_is(&token, "]");
        token = lexer_next(lexer);
        if (depth == 0)
            return token;
    }
    return (Token){.kind = TOKEN_END};
}

// With `first` the start of what may be a type, gives the token after that type.
static Token skip_type(Lexer *lexer, const Token *first) {
    Token token = lexer_next(lexer);
    while (token_is_any(first, c_words, C_WORD_COUNT) &&
           token_is_any(&token, c_words, C_WORD_COUNT))
        token = lexer_next(lexer);
    if (is_type_function(first) && token_is(&token, "("))
        token = skip_brackets(lexer, token);
    while (token_is(&token, "["))
        token = skip_brackets(lexer, token);
    return token;
}

bool at_cast(const Parser *parser) {
    if (!at(parser, "("))
        return false;
    Lexer lexer = parser->lexer;
    Token first = lexer_next(&lexer);
    if (first.kind != TOKEN_NAME || token_is(&first, "const"))
        return first.kind == TOKEN_NAME;
    bool is_type = names_type(parser, &first);
    if (is_type_function(&first)) {
        Token second = peek(parser, 2);
        Token third = peek(parser, 3);
        is_type =
            token_is(&second, "(") && (names_type(parser, &third) || is_type_function(&third));
    }
    Token after = skip_type(&lexer, &first);
    if (is_type)
        return token_is(&after, ")") || token_is(&after, "*") || token_is(&after, "**");
    // No value can follow a parenthesis, so this is a cast to a type that the checker will not
    // know.
    Token next = lexer_next(&lexer);
    return token_is(&after, ")") && !next.starts_line &&
           (token_is_identifier(&next) || next.kind == TOKEN_INTEGER || next.kind == TOKEN_REAL);
}

static bool at_shared(const Parser *parser) {
    return token_is_any(&parser->token, shared_words, COUNT_OF(shared_words)) &&
           peek(parser, 1).kind == TOKEN_NAME;
}

// Before a constant or shared memory, `static` changes nothing.
static bool at_idle_static(const Parser *parser) {
    if (!at(parser, "static"))
        return false;
    Token next = peek(parser, 1);
    return token_is(&next, "const") || token_is(&next, "constexpr") ||
           token_is_any(&next, shared_words, COUNT_OF(shared_words));
}

static bool at_alignment(const Parser *parser) {
    if (!at(parser, "__align__") && !at(parser, "alignas"))
        return false;
    Token next = peek(parser, 1);
    return token_is(&next, "(");
}

// alignment = ("__align__" | "alignas") "(" expression ")"
// With no pointers, no result can depend on it.
static void skip_alignment(Parser *parser) {
    if (!at_alignment(parser))
        return;
    advance(parser);
    expect(parser, "(");
    read_expression(parser);
    expect(parser, ")");
}

bool at_declaration(const Parser *parser) {
    const Token *first = &parser->token;
    if (at(parser, "const") || at(parser, "auto") || at(parser, "signed") || at(parser, "unsigned"))
        return true;
    if (at_shared(parser) || at_idle_static(parser) || at_alignment(parser))
        return true;
    if (!token_is_identifier(first))
        return false;
    Lexer lexer = parser->lexer;
    Token after = skip_type(&lexer, first);
    if (token_is(first, "fn") && token_is(&after, "->"))
        return true;
    if (names_type(parser, first))
        return after.kind == TOKEN_NAME || token_is(&after, "*") || token_is(&after, "**") ||
               token_is(&after, "&");
    return token_is_identifier(&after) && !after.starts_line;
}

static const char *read_c_type(Parser *parser) {
    int counts[C_WORD_COUNT] = {0};
    while (at_c_type(parser)) {
        for (int word = 0; word < C_WORD_COUNT; word++)
            counts[word] += at(parser, c_words[word]);
        advance(parser);
    }
    if (counts[C_LONG] && at(parser, "double"))
        fail(parser, here(parser), "there is no long double", "the widest float is f64");
    if (counts[C_CHAR])
        return counts[C_SIGNED] ? "i8" : "u8";
    if (counts[C_SHORT])
        return counts[C_UNSIGNED] ? "u16" : "i16";
    if (counts[C_LONG])
        return counts[C_UNSIGNED] ? "u64" : "i64";
    return counts[C_UNSIGNED] ? "u32" : "i32";
}

// type-name = NAME | ("signed" | "unsigned" | "char" | "short" | "int" | "long"){2,}
TermSyntax *read_type_name(Parser *parser) {
    Span start = here(parser);
    const char *name = parser->token.text;
    bool several = false;
    if (at_c_type(parser)) {
        Token next = peek(parser, 1);
        several = is_keyword(name) || token_is_any(&next, c_words, C_WORD_COUNT) ||
                  token_is(&next, "double");
    }
    if (several)
        name = read_c_type(parser);
    else if (token_is_identifier(&parser->token))
        advance(parser);
    else
        fail_expecting(parser, "a type");
    TermSyntax *term = new_term(parser, TERM_NAME, start);
    term->name = name;
    return term;
}

// function-type = "fn" "(" (parameter ("," parameter)*)? ")" ("->" type)?
static TermSyntax *read_function_type(Parser *parser, Span start) {
    TermSyntax *term = new_term(parser, TERM_FUNCTION_TYPE, start);
    if (!at(parser, ")"))
        do
            list_push(parser->arena, &term->signature.parameters, read_parameter(parser));
        while (take(parser, ","));
    expect(parser, ")");
    term->signature.result = adopt(parser, term, take(parser, "->") ? read_type(parser) : NULL);
    return term;
}

static TermSyntax *wrap_type(Parser *parser, TermKind kind, TermSyntax *base) {
    TermSyntax *term = new_term(parser, kind, base->span);
    term->apply.base = adopt(parser, term, base);
    return term;
}

// type = function-type | type-name ("(" type ")")? subscripts*
TermSyntax *read_type(Parser *parser) {
    descend(parser);
    refuse_foreign_name(parser);
    TermSyntax *type = read_type_name(parser);
    bool is_function = token_is(&parser->previous, "fn");
    if (is_type_function(&parser->previous) && take(parser, "(")) {
        type = is_function ? read_function_type(parser, type->span)
                           : wrap_type(parser, TERM_CALL, type);
        if (!is_function) {
            list_push(parser->arena, &type->apply.items, read_type(parser));
            expect(parser, ")");
        }
    }
    if (at(parser, "["))
        type = wrap_type(parser, TERM_INDEX, type);
    while (at(parser, "["))
        read_subscripts(parser, &type->apply.items);
    refuse_pointer(parser);
    type->span = span_since(parser, type->span);
    parser->depth--;
    return type;
}

// Takes a word that is a qualifier only where a type follows it.
static bool take_qualifier(Parser *parser, const char *word) {
    return at(parser, word) && peek(parser, 1).kind == TOKEN_NAME && take(parser, word);
}

// parameter = ("in" | "out" | "inout")? ("strided" | "zeroed")* type
ParameterSyntax read_parameter(Parser *parser) {
    static const char *const accesses[] = {
        [ACCESS_IN] = "in", [ACCESS_OUT] = "out", [ACCESS_INOUT] = "inout"};
    ParameterSyntax parameter = {.span = here(parser)};
    for (int access = ACCESS_IN; access <= ACCESS_INOUT && !parameter.access; access++)
        if (take_qualifier(parser, accesses[access]))
            parameter.access = (Access)access;
    for (;;) {
        if (take_qualifier(parser, "strided"))
            parameter.strided = true;
        else if (take_qualifier(parser, "zeroed"))
            parameter.zeroed = true;
        else
            break;
    }
    // In `const float *`, the pointer is the greater mistake.
    if (strchr(parser->lexer.snippet->chars, '*') && !strchr(parser->lexer.snippet->chars, '['))
        take(parser, "const");
    bool starts_oddly = at(parser, "const") ||
                        (token_is_identifier(&parser->token) &&
                         !names_type(parser, &parser->token) && peek(parser, 1).kind == TOKEN_NAME);
    if (starts_oddly)
        fail(parser, here(parser),
             arena_printf(parser->arena, "a parameter cannot be `%s`", parser->token.text),
             "a scalar is its type alone; a buffer is in, out or inout, then its type: `in f32[n]` "
             "is read-only");
    parameter.type = read_type(parser);
    parameter.span = span_since(parser, parameter.span);
    return parameter;
}

// declarator = NAME subscripts* ("=" initializer)?
static Declarator read_declarator(Parser *parser) {
    refuse_pointer(parser);
    if (!token_is_identifier(&parser->token))
        fail_expecting(parser, "a name for the variable");
    Declarator declarator = {.name = parser->token.text, .span = here(parser)};
    advance(parser);
    while (at(parser, "[")) {
        int before = declarator.extents.count;
        read_subscripts(parser, &declarator.extents);
        if (declarator.extents.count == before)
            list_push(parser->arena, &declarator.extents, NULL);
    }
    if (at(parser, "("))
        fail(parser, declarator.span, "a function cannot be declared inside a body",
             "give it its own entry under `functions:`; a variable gets its value with =");
    if (take(parser, "="))
        declarator.initial = read_initializer(parser);
    if (!parser->failed)
        table_put(parser->arena, &parser->variables, declarator.name, strlen(declarator.name),
                  parser);
    return declarator;
}

// declaration = "static"? ("const" | "shared" | alignment)*
//               ("auto" | type) declarator ("," declarator)*
Sentence *read_declaration(Parser *parser) {
    Sentence *sentence = new_sentence(parser, SENTENCE_DECLARATION, here(parser));
    while (!parser->failed) {
        skip_alignment(parser);
        if (at(parser, "const") || at(parser, "constexpr"))
            sentence->declaration.is_const = true;
        else if (at_shared(parser))
            sentence->declaration.is_shared = true;
        else if (!at_idle_static(parser))
            break;
        advance(parser);
    }
    if (!take(parser, "auto"))
        sentence->declaration.type = read_type(parser);
    sentence->declaration.is_const |= take(parser, "const");
    do
        list_push(parser->arena, &sentence->declaration.declarators, read_declarator(parser));
    while (take(parser, ","));
    return sentence;
}
