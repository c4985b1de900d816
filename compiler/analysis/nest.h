// An `over` kernel as a nest of axes: its indices, and the loops inside, before any is unrolled.
#pragma once

#include "analysis/accesses.h"
#include "analysis/unrolling.h"

// What a value depends on, as bits. The first MAX_RANK are the indices of `over`.
enum {
    OVER_AXES = (1 << MAX_RANK) - 1,
    ON_DATA = 1 << MAX_RANK,    // what was loaded, or on a path that differs from index to index
    ON_UNROLLED = ON_DATA << 1, // the index of a loop that is to be unrolled
    ON_LOOP = ON_UNROLLED << 1, // anything else that changes as a loop goes round
    ON_INPUT = ON_LOOP << 1,    // what is the same for every index, but no constant
};

typedef struct NestLoop {
    Inst *inst;
    bool unrolls;
    bool uneven; // indices of `over` may make different passes
} NestLoop;

// A load, a store or an atomic, in a buffer.
typedef struct NestAccess {
    Inst *inst;
    bool in_loop;         // in one that is not to be unrolled
    unsigned rows, along; // what the choice of a row depends on, and the place in it
} NestAccess;

typedef struct Nest {
    Body *body;
    Inst *over;
    LIST(NestLoop) loops; // outer ones first
    LIST(NestAccess) accesses;
    bool has_loops;   // that are not to be unrolled
    bool needs_array; // a local one, that unrolling will not turn into registers
    int64_t size;     // instructions, once it is unrolled
    Map dependences;
} Nest;

// For a simplified body whose loops are counted.
Nest find_nest(Body *body, Unrolling rules);
unsigned nest_dependence(const Nest *nest, const Inst *value);
// Takes the terms that unrolling will turn into constants out of a form, and gives the range that
// its constant will then have.
Range take_unrolled_terms(const Nest *nest, Form *form);
