// Turns the text of a spec's scalars into syntax trees. After reporting an error, each function
// gives a tree with TERM_ERROR or SENTENCE_ERROR in the place of what it could not read.
#pragma once

#include "base/diagnostics.h"
#include "parse/syntax.h"

typedef struct ParseContext {
    Arena *arena;
    Diagnostics *diagnostics;
    // Tells the cast `(T)-x` from the difference `(a)-x`.
    bool (*is_type)(void *scope, const char *name);
    void *scope;
} ParseContext;

Sentence *parse_body(const ParseContext *context, const Snippet *snippet);
// One expression or initialiser list.
TermSyntax *parse_value(const ParseContext *context, const Snippet *snippet);
// `extent` or `extent by step`. The step is NULL where it is left out.
TermSyntax *parse_tiling(const ParseContext *context, const Snippet *snippet, TermSyntax **step);
// Expressions separated by commas.
TermList parse_values(const ParseContext *context, const Snippet *snippet);
TermSyntax *parse_type(const ParseContext *context, const Snippet *snippet);
ParameterSyntax parse_parameter(const ParseContext *context, const Snippet *snippet);

// Whether the grammar needs this word, so that nothing can be named by it.
bool is_keyword(const char *word);
const char *operator_spelling(BinaryOperator op);
