// Parses expressions.
#include "parse/parser.h"

#include <string.h>

static const struct {
    const char *spelling, *update;
    int precedence;
} operators[] = {
    [BINARY_MULTIPLY] = {"*", "*=", 10},
    [BINARY_DIVIDE] = {"/", "/=", 10},
    [BINARY_REMAINDER] = {"%", "%=", 10},
    [BINARY_ADD] = {"+", "+=", 9},
    [BINARY_SUBTRACT] = {"-", "-=", 9},
    [BINARY_SHIFT_LEFT] = {"<<", "<<=", 8},
    [BINARY_SHIFT_RIGHT] = {">>", ">>=", 8},
    [BINARY_LESS] = {"<", NULL, 7},
    [BINARY_LESS_EQUAL] = {"<=", NULL, 7},
    [BINARY_GREATER] = {">", NULL, 7},
    [BINARY_GREATER_EQUAL] = {">=", NULL, 7},
    [BINARY_EQUAL] = {"==", NULL, 6},
    [BINARY_NOT_EQUAL] = {"!=", NULL, 6},
    [BINARY_AND] = {"&", "&=", 5},
    [BINARY_XOR] = {"^", "^=", 4},
    [BINARY_OR] = {"|", "|=", 3},
};

typedef struct Infix {
    TermKind kind;
    BinaryOperator op;
    int precedence; // 0 where there is no operator
} Infix;

static TermSyntax *read_unary(Parser *parser);

// Spares a search of the operators, which would be most of the parser's time.
static bool at_operator(const Parser *parser) {
    return parser->token.kind == TOKEN_SYMBOL && !strchr(";,()[]{}", parser->token.text[0]);
}

const char *operator_spelling(BinaryOperator op) {
    return operators[op].spelling;
}

static TermSyntax *new_pair(Parser *parser, TermKind kind, TermSyntax *left, Span op_span,
                            TermSyntax *right) {
    TermSyntax *term = new_term(parser, kind, left ? left->span : op_span);
    term->binary.op_span = op_span;
    term->binary.left = adopt(parser, term, left);
    term->binary.right = adopt(parser, term, right);
    return term;
}

static TermSyntax *new_application(Parser *parser, TermKind kind, Span start, TermSyntax *base,
                                   TermList items) {
    TermSyntax *term = new_term(parser, kind, start);
    term->apply.base = adopt(parser, term, base);
    term->apply.items = items;
    LIST_EACH (item, &items)
        adopt(parser, term, *item);
    return term;
}

static TermSyntax *read_member_name(Parser *parser, TermKind kind, Span start) {
    if (parser->token.kind != TOKEN_NAME)
        fail_expecting(parser, "a member's name");
    TermSyntax *term = new_term(parser, kind, start);
    term->member.name = parser->token.text;
    term->member.name_span = here(parser);
    advance(parser);
    return term;
}

// item = "." name "=" initializer | initializer
static TermSyntax *read_list_item(Parser *parser) {
    Span start = here(parser);
    if (!take(parser, "."))
        return read_initializer(parser);
    TermSyntax *term = read_member_name(parser, TERM_DESIGNATED, start);
    expect(parser, "=");
    term->member.base = adopt(parser, term, read_initializer(parser));
    return term;
}

// list = "{" (item ("," item)* ","?)? "}"
static TermSyntax *read_list(Parser *parser) {
    Span start = here(parser);
    TermList items = {0};
    descend(parser);
    expect(parser, "{");
    while (!at(parser, "}") && !at_end(parser)) {
        list_push(parser->arena, &items, read_list_item(parser));
        if (!take(parser, ","))
            break;
    }
    expect_closing(parser, "}", start);
    parser->depth--;
    return new_application(parser, TERM_LIST, start, NULL, items);
}

// initializer = list | assignment
TermSyntax *read_initializer(Parser *parser) {
    return at(parser, "{") ? read_list(parser) : read_assignment(parser);
}

// string = STRING+
static TermSyntax *read_string(Parser *parser) {
    Span start = here(parser);
    Text text = {.arena = parser->arena};
    for (; parser->token.kind == TOKEN_STRING; advance(parser))
        text_append(&text, parser->token.text, parser->token.length);
    TermSyntax *term = new_term(parser, TERM_STRING, start);
    term->string = (Bytes){text_string(&text), text.length};
    return term;
}

static TermSyntax *read_number(Parser *parser) {
    TermKind kind = parser->token.kind == TOKEN_REAL ? TERM_REAL : TERM_INTEGER;
    TermSyntax *term = new_term(parser, kind, here(parser));
    term->literal = parser->token.literal;
    advance(parser);
    return term;
}

// name = NAME | type-name list
static TermSyntax *read_name(Parser *parser) {
    TermSyntax *name = read_type_name(parser);
    if (!at(parser, "{") || !names_type(parser, &parser->previous))
        return name;
    return new_pair(parser, TERM_CAST, name, name->span, read_list(parser));
}

// C++'s [](, [&]( or [=](.
static bool at_lambda(const Parser *parser) {
    if (!at(parser, "["))
        return false;
    Token next = peek(parser, 1);
    Token second = peek(parser, 2);
    return token_is(&next, "&") || token_is(&next, "=") ||
           (token_is(&next, "]") && token_is(&second, "("));
}

// primary = NUMBER | string | name | "(" expression ")"
static TermSyntax *read_primary(Parser *parser) {
    Span start = here(parser);
    TokenKind kind = parser->failed ? TOKEN_END : parser->token.kind;
    if (kind == TOKEN_INTEGER || kind == TOKEN_REAL)
        return read_number(parser);
    if (kind == TOKEN_STRING)
        return read_string(parser);
    if (kind == TOKEN_NAME && (token_is_identifier(&parser->token) || at_c_type(parser)) &&
        !refuse_foreign_name(parser))
        return read_name(parser);
    if (take(parser, "(")) {
        TermSyntax *term = read_expression(parser);
        expect_closing(parser, ")", start);
        term->span = span_since(parser, start);
        term->parenthesized = true;
        return term;
    }
    if (at_lambda(parser))
        fail(parser, start, "there are no lambdas",
             "give the function an entry under `functions:`");
    if (at(parser, "["))
        fail(parser, start, "a list is written in braces",
             "declare an array and give it its values: f32 a[3] = {1, 2, 3};");
    fail_expecting(parser, "a value");
    return new_term(parser, TERM_ERROR, start);
}

static TermSyntax *read_window(Parser *parser, TermSyntax *start, Span colon) {
    if (at(parser, "]") || at(parser, ","))
        fail(parser, colon, "a window needs its length",
             "write x[start +: 64], or x[start:] for all the rest");
    TermSyntax *length = read_assignment(parser);
    if (at(parser, ":"))
        fail(parser, here(parser), "a window has no step",
             "gather instead, as in x[start + 2 * arange(64)]");
    return new_pair(parser, TERM_WINDOW, start, colon, length);
}

static TermSyntax *read_ellipsis(Parser *parser) {
    Span start = here(parser);
    for (int dot = 0; dot < 3; dot++)
        expect(parser, ".");
    return new_term(parser, TERM_ELLIPSIS, span_since(parser, start));
}

static TermSyntax *read_bound(Parser *parser) {
    return at(parser, "]") || at(parser, ",") || at(parser, ":") ? NULL : read_assignment(parser);
}

// subscript = assignment | assignment? ":" assignment? (":" assignment?)?
//           | assignment "+:" assignment | "..."
static TermSyntax *read_subscript(Parser *parser) {
    if (at(parser, "."))
        return read_ellipsis(parser);
    if (at(parser, "+:"))
        fail(parser, here(parser), "a window needs its start", "write x[0 +: length]");
    TermSyntax *low = at(parser, ":") ? NULL : read_assignment(parser);
    Span colon = here(parser);
    if (take(parser, "+:"))
        return read_window(parser, low, colon);
    if (!take(parser, ":"))
        return low;
    if (low && at(parser, "+"))
        fail(parser, colon, "`:+` is neither a window nor a plain slice",
             "write x[start +: length] for a window, or x[start:end] for a slice");
    TermSyntax *range = new_pair(parser, TERM_RANGE, low, colon, read_bound(parser));
    if (take(parser, ":"))
        range->binary.step = adopt(parser, range, read_bound(parser));
    return range;
}

// subscripts = "[" (subscript ("," subscript)*)? "]"
void read_subscripts(Parser *parser, TermList *items) {
    Span opening = here(parser);
    expect(parser, "[");
    if (take(parser, "]"))
        return;
    do
        list_push(parser->arena, items, read_subscript(parser));
    while (take(parser, ","));
    expect_closing(parser, "]", opening);
}

// arguments = "(" (initializer ("," initializer)*)? ")"
static TermSyntax *read_call(Parser *parser, TermSyntax *callee) {
    Span opening = here(parser);
    TermList arguments = {0};
    expect(parser, "(");
    if (!at(parser, ")"))
        do
            list_push(parser->arena, &arguments, read_initializer(parser));
        while (take(parser, ","));
    expect_closing(parser, ")", opening);
    return new_application(parser, TERM_CALL, callee->span, callee, arguments);
}

// Makes `target += 1` or `target -= 1` of a ++ or -- at `span`.
static TermSyntax *new_step(Parser *parser, TermKind kind, TermSyntax *target, Span span, bool up) {
    TermSyntax *one = new_term(parser, TERM_INTEGER, span);
    one->literal.integer = 1;
    TermSyntax *term = new_pair(parser, kind, target, span, one);
    term->binary.op = up ? BINARY_ADD : BINARY_SUBTRACT;
    if (kind == TERM_UPDATE)
        term->span = span_since(parser, span);
    return term;
}

// postfix = primary (arguments | subscripts | "." NAME | "++" | "--")*
static TermSyntax *read_postfix(Parser *parser) {
    TermSyntax *term = read_primary(parser);
    for (;;) {
        Span span = here(parser);
        bool up = at(parser, "++");
        if (at(parser, "(")) {
            term = read_call(parser, term);
        } else if (at(parser, "[")) {
            TermList items = {0};
            read_subscripts(parser, &items);
            term = new_application(parser, TERM_INDEX, term->span, term, items);
        } else if (take(parser, ".")) {
            TermSyntax *member = read_member_name(parser, TERM_MEMBER, term->span);
            member->member.base = adopt(parser, member, term);
            term = member;
        } else if (take(parser, "++") || take(parser, "--")) {
            term = new_step(parser, TERM_POST_UPDATE, term, span, up);
        } else {
            return term;
        }
    }
}

static TermSyntax *read_operand(Parser *parser) {
    descend(parser);
    TermSyntax *term = read_unary(parser);
    parser->depth--;
    return term;
}

// cast = "(" type ")" (list | unary)
static TermSyntax *read_cast(Parser *parser) {
    Span start = here(parser);
    expect(parser, "(");
    take(parser, "const");
    TermSyntax *type = read_type(parser);
    expect_closing(parser, ")", start);
    TermSyntax *operand = at(parser, "{") ? read_list(parser) : read_operand(parser);
    TermSyntax *term = new_pair(parser, TERM_CAST, type, start, operand);
    term->span = span_since(parser, start);
    return term;
}

// unary = ("-" | "~" | "!" | "+" | "&" | "*" | "++" | "--") unary | cast | postfix
static TermSyntax *read_unary(Parser *parser) {
    static const struct {
        const char *spelling;
        TermKind kind;
        UnaryOperator op;
    } prefixes[] = {
        {"-", TERM_UNARY, UNARY_NEGATE},
        {"~", TERM_UNARY, UNARY_COMPLEMENT},
        {"!", TERM_UNARY, UNARY_NOT},
        {.spelling = "+", .kind = TERM_PLUS},
        {.spelling = "&", .kind = TERM_ADDRESS},
        {.spelling = "*", .kind = TERM_DEREFERENCE},
    };
    Span start = here(parser);
    for (int i = 0; i < COUNT_OF(prefixes) && at_operator(parser); i++)
        if (take(parser, prefixes[i].spelling)) {
            TermSyntax *term = new_term(parser, prefixes[i].kind, start);
            term->unary.op = prefixes[i].op;
            term->unary.operand = adopt(parser, term, read_operand(parser));
            return term;
        }
    bool up = at(parser, "++");
    if (take(parser, "++") || take(parser, "--"))
        return new_step(parser, TERM_UPDATE, read_operand(parser), start, up);
    return at_cast(parser) ? read_cast(parser) : read_postfix(parser);
}

static Infix infix_here(const Parser *parser) {
    if (!at_operator(parser) || at(parser, "="))
        return (Infix){0};
    for (int op = 0; op < COUNT_OF(operators); op++)
        if (at(parser, operators[op].spelling))
            return (Infix){TERM_BINARY, (BinaryOperator)op, operators[op].precedence};
    if (at(parser, "@"))
        return (Infix){.kind = TERM_PRODUCT, .precedence = operators[BINARY_MULTIPLY].precedence};
    if (at(parser, "&&"))
        return (Infix){.kind = TERM_AND, .precedence = 2};
    return (Infix){.kind = TERM_OR, .precedence = at(parser, "||")};
}

// binary = unary (operator unary)*, for operators that bind more tightly than `floor`
static TermSyntax *read_binary(Parser *parser, int floor) {
    TermSyntax *left = read_unary(parser);
    for (Infix infix = infix_here(parser); infix.precedence > floor; infix = infix_here(parser)) {
        Span span = here(parser);
        bool is_plus = at(parser, "+");
        advance(parser);
        if (infix.kind == TERM_PRODUCT && at(parser, "="))
            fail(parser, span, "there is no `@=`", "write a = a @ b");
        if (is_plus && at(parser, ":"))
            fail(parser, span, "a window's `+:` has no space in it", "write x[start +: length]");
        descend(parser);
        TermSyntax *right = read_binary(parser, infix.precedence);
        parser->depth--;
        left = new_pair(parser, infix.kind, left, span, right);
        left->binary.op = infix.op;
    }
    return left;
}

// conditional = binary ("?" expression ":" conditional)?
TermSyntax *read_conditional(Parser *parser) {
    TermSyntax *condition = read_binary(parser, 0);
    if (!take(parser, "?"))
        return condition;
    TermSyntax *term = new_term(parser, TERM_CHOICE, condition->span);
    term->choice.condition = adopt(parser, term, condition);
    term->choice.then = adopt(parser, term, read_expression(parser));
    expect(parser, ":");
    descend(parser);
    TermSyntax *otherwise = read_conditional(parser);
    parser->depth--;
    term->choice.otherwise = adopt(parser, term, otherwise);
    return term;
}

// assignment = conditional (("=" | "+=" | ...) initializer)?
TermSyntax *read_assignment(Parser *parser) {
    descend(parser);
    TermSyntax *term = read_conditional(parser);
    Span span = here(parser);
    Infix infix = {.kind = TERM_ASSIGN, .precedence = at(parser, "=")};
    for (int op = 0; op < COUNT_OF(operators) && !infix.precedence && at_operator(parser); op++)
        if (operators[op].update && at(parser, operators[op].update))
            infix = (Infix){TERM_UPDATE, (BinaryOperator)op, 1};
    if (infix.precedence) {
        advance(parser);
        term = new_pair(parser, infix.kind, term, span, read_initializer(parser));
        term->binary.op = infix.op;
    }
    parser->depth--;
    return term;
}

// expression = assignment ("," assignment)*
TermSyntax *read_expression(Parser *parser) {
    TermSyntax *term = read_assignment(parser);
    for (Span span = here(parser); take(parser, ","); span = here(parser))
        term = new_pair(parser, TERM_COMMA, term, span, read_assignment(parser));
    return term;
}
