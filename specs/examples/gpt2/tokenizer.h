// GPT-2's byte-level BPE. All of it follows from merges.txt: the first 256 tokens are bytes, each
// line joins two tokens into the next, and the last token ends a text.
#pragma once

#include <stdint.h>

typedef struct Token {
    int32_t start, length; // in `bytes`
    int32_t left;          // the length of the first of the two that it joins
} Token;

typedef struct Tokenizer {
    char *bytes;
    Token *tokens;
    int32_t count; // which is also the token that ends a text
} Tokenizer;

Tokenizer read_tokenizer(const char *path);
void free_tokenizer(Tokenizer *tokenizer);
// The text is UTF-8, and `ids` has room for one for each byte. Gives their number.
int32_t encode(const Tokenizer *tokenizer, const char *text, int32_t *ids);
void print_token(const Tokenizer *tokenizer, int32_t id);
