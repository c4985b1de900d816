// What the files that widen a batch's accesses share.
#pragma once

#include "analysis/accesses.h"
#include "build/build.h"
#include "transform/transform.h"

enum { CHUNK_WORDS = WIDEST_ACCESS / 4, MAX_EXCHANGED = 6 };

typedef struct Chunk Chunk;

// One scalar of a row, which the batch loads or stores, perhaps several times.
typedef struct Cell {
    int64_t offset; // the constant part of its position in the row
    Scalar type;
    Inst *access; // the first
    bool loaded, stored;
    Chunk *chunk;            // that it is loaded with, or NULL if it is loaded alone
    Inst *alone;             // its value then
    Register *value, *dirty; // where stores go until the batch ends
} Cell;

// The cells of one row whose positions differ only by constants, in order.
typedef struct Strip {
    Memory *memory;
    Inst *leader;
    Form position; // of the leader
    LIST(Cell *) cells;
} Strip;

// Neighbouring cells that move in one access.
struct Chunk {
    int64_t offset, width;
    Cell **cells;
    int count;
    Scalar word;
    Register *words[CHUNK_WORDS];
};

void load_strip(Body *body, Strip *strip);
// The value that a cell had when the batch began.
Inst *loaded_value(Body *body, const Cell *cell);
void store_strip(Body *body, Strip *strip);
void address_in_strip(Body *body, const Strip *strip, int64_t offset, Inst **address);
// Fills in a chunk's words, which hold zeros, from those of its cells that exist.
void load_cells_at_edge(Body *body, const Strip *strip, Chunk *chunk);
// Loads the cells that it is of use for, and gives them their chunks.
void load_shifted_runs(Body *body, const Strip *strip);

// For a thread that stores `count` of the widest chunks in a row, from `address` on: whether every
// thread of its warp stores them all, just after the thread before it. If so, store_by_warp may.
Inst *warp_stores_one_run(Body *body, const Memory *memory, Inst *const *address, int count,
                          Inst *stores_all);
void store_by_warp(Body *body, Memory *memory, Inst *const *address, int count,
                   Inst *(*words)[CHUNK_WORDS]);
