// Reports a file that is not valid YAML, by its most likely cause.
#pragma once

#include "spec/document.h"

// What libyaml knew when it gave up.
typedef struct SyntaxError {
    const char *problem, *context; // in its words; the context may be empty
    uint32_t at, context_at;
    const YamlNode *last_scalar; // NULL if it has passed none on
    bool flow;                   // inside brackets
} SyntaxError;

void explain_syntax_error(const Reading *reading, const SyntaxError *error);
