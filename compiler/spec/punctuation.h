// Explains what YAML's punctuation did to a spec, in the terms of the person who wrote it.
#pragma once

#include "spec/document.h"

// An error at one character. The fix may be NULL.
Diagnostic *error_at(const Reading *reading, uint32_t at, const char *message, const char *fix);
// Where the code at `start` would end on its line, if its brackets counted for more than YAML's.
// Here and below, `flow` says that it stands inside YAML's brackets.
uint32_t code_end(const char *text, uint32_t start, bool flow);
// Shows that code in quotes, where that is short and simple.
const char *quoting_fix(const Reading *reading, uint32_t start, bool flow);

// Each of these reports an error at an offset in the file.
// A value starts with `!`, `*`, `&` or another character that means something to YAML.
void explain_indicator(const Reading *reading, uint32_t at, bool flow);
// A ` #` cuts code short.
void explain_hash(const Reading *reading, uint32_t at);
// A `: ` cuts the code that starts at `start` into a key and a value. Where `start` is `at`, only a
// block is offered.
void explain_colon(const Reading *reading, uint32_t start, uint32_t at, bool flow);

// Reports an expression that the commas of a list or mapping in brackets cut up, as in `[f(a, b)]`.
bool report_cut_by_comma(const Reading *reading, const YamlNode *collection);
// Reports a `key:value` with no space, or a `//` comment, if one is at this offset.
bool report_mistyped_key(const Reading *reading, uint32_t at);
