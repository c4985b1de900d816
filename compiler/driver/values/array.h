// The values that `kiln run` passes to a kernel and gets back, in the host's memory.
#pragma once

#include "driver/values/literal.h"
#include "lang/program.h"

// `[]` says nothing of the axes inside it.
enum { EXTENT_UNKNOWN = -1 };

// Dense and row-major, in C's layout. A single value has rank 0.
typedef struct Array {
    const Type *element;
    int rank;
    int64_t shape[MAX_RANK];
    unsigned char *data;
} Array;

// In bytes, or -1 if no memory could hold it. An unknown extent counts as 0.
int64_t array_size(const Array *array);
// "f32[2, 3]", or "f32" for rank 0.
const char *array_describe(Arena *arena, const Array *array);

// These read a scalar from memory of any alignment. An integer is extended by its sign.
uint64_t load_integer(Scalar scalar, const unsigned char *bytes);
double load_float(Scalar scalar, const unsigned char *bytes);
// Rounds the number that `digits` spell to the nearest of its type. False if it is too large.
bool store_float(Scalar scalar, const char *digits, unsigned char *bytes);

// Fills in the shape and data of an array whose element and rank are set. Returns NULL, or what
// is wrong, starting with the part of `name` that it is wrong in.
const char *array_from_json(Arena *arena, const DataLiteral *json, const char *name, Array *array);

typedef enum Notation {
    NOTATION_JSON,  // everything, on one line
    NOTATION_BRIEF, // a row on each line, and only the edges of a large array
} Notation;

void array_print(Text *text, const Array *array, Notation notation);
