// Reads JSON, and the Python literals of a .npy header, into one kind of tree.
#pragma once

#include "base/list.h"
#include "base/text.h"

#include <stdbool.h>

typedef enum LiteralKind {
    LITERAL_BOOL,
    LITERAL_INTEGER,
    LITERAL_FLOAT, // with a fraction or an exponent, NaN or an infinity
    LITERAL_STRING,
    LITERAL_LIST, // also a tuple
    LITERAL_OBJECT,
} LiteralKind;

typedef struct DataLiteral {
    LiteralKind kind;
    bool truth;
    // A string's bytes, or a number as it was written, so that no digit is lost before its type is
    // known. Followed by a NUL.
    Bytes text;
    const char *key; // of a member of an object
    LIST(struct DataLiteral) items;
} DataLiteral;

typedef enum Dialect { DIALECT_JSON, DIALECT_PYTHON } Dialect;

enum { LITERAL_MAX_DEPTH = 256 };

// Returns NULL, or what is wrong and where.
const char *literal_parse(Arena *arena, Dialect dialect, const char *text, DataLiteral *literal);
// NULL if the object has no such member.
const DataLiteral *literal_member(const DataLiteral *object, const char *key);
// For messages: "a list", "the number 2.5".
const char *literal_describe(Arena *arena, const DataLiteral *literal);
