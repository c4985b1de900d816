// Runs a few threads of a kernel while compiling, on made-up sizes and with no data, so that a
// mistake can be shown by an example.
//
// Whatever is loaded gets a stand-in, which is the same in every thread: nothing says that data
// differ. A branch on data goes the way that has a store, and a loop stops after a few passes.
#pragma once

#include "ir/ir.h"

typedef enum Trait {
    VARIES = 1 << 0,     // it may differ from thread to thread
    FROM_INDEX = 1 << 1, // it is worked out from the thread's index, and not only loaded by it
    MADE_UP = 1 << 2,    // its value is a stand-in
    UNSURE = 1 << 3,     // its value is one that data could lead to
    APART = 1 << 4,      // it may tell threads apart, in a way that the rehearsal cannot follow
    RANGED = 1 << 5,     // likewise, while it counts through a range that data give each thread
} Trait;

// What a rehearsal has of a value.
typedef struct Sample {
    Wide value;
    uint64_t identity; // equal for stand-ins that are sure to be equal in one thread
    uint64_t reads;    // a bit for each element of writable memory that it was made from
    unsigned traits;
} Sample;

typedef struct Player {
    int64_t place[MAX_RANK]; // its `over` indices, or its global ids
    int64_t block;           // its block's number
    int barriers;            // that it has passed, a warp's too
} Player;

// A load or a store of a buffer or of shared memory.
typedef struct Touch {
    const Inst *access;
    Sample address[MAX_RANK + 1];
    unsigned traits; // of the address, and of the branches that led here
    bool updates;    // a store, not of a constant, whose value or guard read that element
    bool swaps;      // a store that completes an exchange of two elements, which is an update too
} Touch;

typedef struct Audience {
    void (*touched)(void *context, const Player *player, const Touch *touch);
    void (*marked)(void *context, const Inst *mark, Sample value);
    void *context;
} Audience;

// The sizes that `cast` chooses differ with `casting`, from 0 to CASTINGS - 1, but for those that
// the geometry is made of. What shows in all castings does not hang on how two sizes compare.
enum { CASTINGS = 2 };

// For a body as it was built, with marks. Does nothing if no sizes meet its requirements.
void rehearse(Body *body, int casting, const Audience *audience);
