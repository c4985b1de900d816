// The untyped tree that the parser makes. A type is written as a term too: f32 is a name, f32[3] an
// index and real(T) a call, so only the checker needs to know which names are types.
#pragma once

#include "base/text.h"
#include "lang/tree.h"

typedef struct TermSyntax TermSyntax;
typedef struct Sentence Sentence;
typedef LIST(TermSyntax *) TermList;
typedef LIST(Sentence *) SentenceList;

typedef struct NumberLiteral {
    const Type *type; // what a suffix asks for, or NULL
    uint64_t integer;
    double real;
    float single; // rounded from the digits, since rounding `real` again could differ
} NumberLiteral;

// `inout strided f32[n, m]`, or a plain type.
typedef struct ParameterSyntax {
    Span span;
    Access access;
    bool strided, zeroed;
    TermSyntax *type;
} ParameterSyntax;

typedef enum TermKind {
    TERM_ERROR,
    TERM_INTEGER,
    TERM_REAL,
    TERM_STRING,
    TERM_NAME,
    TERM_UNARY,
    TERM_PLUS,
    TERM_ADDRESS,     // &x, which only an atomic accepts
    TERM_DEREFERENCE, // *x, which nothing does
    TERM_BINARY,
    TERM_PRODUCT, // a @ b
    TERM_AND,
    TERM_OR,
    TERM_COMMA,
    TERM_CHOICE,
    TERM_ASSIGN,
    TERM_UPDATE,      // x += y, and ++x with a `right` of 1
    TERM_POST_UPDATE, // x++
    TERM_CAST,        // the type is `left`
    TERM_CALL,
    TERM_INDEX,
    TERM_RANGE,    // `left : right : step` in an index; each may be NULL
    TERM_ELLIPSIS, // `...` in an index
    TERM_WINDOW,   // `left +: right` in an index
    TERM_MEMBER,
    TERM_LIST,       // {a, b}
    TERM_DESIGNATED, // `.name = base` in a list
    TERM_FUNCTION_TYPE,
} TermKind;

struct TermSyntax {
    TermKind kind;
    Span span;
    int height; // of the tree under it
    bool parenthesized;
    union {
        NumberLiteral literal;
        Bytes string;
        const char *name;
        struct {
            UnaryOperator op;
            TermSyntax *operand;
        } unary;
        struct {
            BinaryOperator op;
            Span op_span;
            TermSyntax *left, *right, *step;
        } binary;
        struct {
            TermSyntax *condition, *then, *otherwise;
        } choice;
        struct {
            TermSyntax *base; // NULL for a list
            TermList items;
        } apply; // TERM_CALL, TERM_INDEX, TERM_LIST
        struct {
            TermSyntax *base;
            const char *name;
            Span name_span;
        } member;
        struct {
            LIST(ParameterSyntax) parameters;
            TermSyntax *result; // may be NULL
        } signature;
    };
};

typedef struct Declarator {
    const char *name;
    Span span;
    TermList extents;    // one is NULL for []
    TermSyntax *initial; // may be NULL
} Declarator;

typedef struct CaseSyntax {
    Span span;
    TermSyntax *label; // NULL for `default`
    SentenceList body;
} CaseSyntax;

typedef enum SentenceKind {
    SENTENCE_ERROR,
    SENTENCE_TERM,
    SENTENCE_DECLARATION,
    SENTENCE_BLOCK,
    SENTENCE_IF,
    SENTENCE_LOOP,
    SENTENCE_SWITCH,
    SENTENCE_BREAK,
    SENTENCE_CONTINUE,
    SENTENCE_RETURN,
} SentenceKind;

// A statement.
struct Sentence {
    SentenceKind kind;
    Span span;
    union {
        StringList lost_names; // those in a statement in error, any of which it may have declared
        TermSyntax *term;      // also what is returned, or NULL
        struct {
            TermSyntax *type; // NULL for `auto`
            bool is_const, is_shared;
            LIST(Declarator) declarators;
        } declaration;
        SentenceList block;
        struct {
            TermSyntax *condition;
            Sentence *then, *otherwise;
        } branch;
        struct {
            Sentence *start, *body; // all but the body may be NULL
            TermSyntax *condition, *step, *unroll_count;
            bool tests_last, unrolled;
        } loop;
        struct {
            TermSyntax *subject;
            LIST(CaseSyntax) cases;
        } choice;
    };
};
