// What the two halves of a rehearsal share: one chooses sizes and threads, and one runs them.
#pragma once

#include "analysis/copies.h"
#include "analysis/rehearsal.h"

typedef struct Scene Scene;

typedef struct Performer {
    Body *body;
    Copies copies;
    const Audience *audience;
    Sample *values;    // by id; those of inputs and coordinates are set before a run
    Sample *registers; // by id
    int casting;
    bool prefers_then; // where nothing else decides a branch on data
    int steps;         // that are left
    int unmet;         // assumptions that failed

    // Of the thread that is running.
    Player player;
    Arena *scratch;
    Table elements;
    int elements_read;
    Scene *scene; // the innermost branch, block or loop
    const Inst *leaving;
    bool stopped;
} Performer;

Sample sample_of(const Performer *performer, const Inst *value);
// Runs one thread through the region.
void perform(Performer *performer, const Region *region);
