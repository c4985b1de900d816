// What the files of the CPU's panels share. A core takes a panel of indices, some rows by some
// columns, and runs the body for all of them a piece at a time: the code between two loops is swept
// over the panel, and what each index holds meanwhile is in scratch memory. A loop that only
// computes runs a slice of its passes at a time, for a patch of the panel that fits the vector
// registers. Each index makes its own passes in order, so its results have the bits that it would
// give them alone.
#pragma once

#include "analysis/motion.h"
#include "schedule/schedule.h"

enum { ROWS, COLUMNS };
enum { MAX_MEMBERS = 8, MAX_SQUARE_SIDE = 8 };

// One axis of `over`, as far as a panel covers it.
typedef struct PanelSide {
    int axis; // or -1, for a panel of one row
    int most;
    Inst *count;
} PanelSide;

typedef struct Panel {
    Body *body;
    Schedule *schedule;
    PanelSide sides[2];
    int joins;               // the most items that it takes
    int lanes;               // neighbouring columns that are worked on at once
    Inst *indices[MAX_RANK]; // its first
    Set varying;             // within it
    Set varying_across;      // within one of its rows
    Set carried;             // registers that take a value from one piece to another
    Map homes;               // the memory of each of those, and of each load that was turned
    Map manners;             // of loops, counted from 1
    Map loops;               // for a loop round this place, its index here
    Map origins;             // for a value of an earlier piece, where that made it
} Panel;

// Several members, each of which is `lanes` neighbouring columns of one row.
typedef struct VectorPatch {
    int members;
    Inst *rows[MAX_MEMBERS], *columns[MAX_MEMBERS];
    Inst *bases[MAX_MEMBERS]; // the multiple of `lanes` that each has moved back from, at the edge
    Inst *pass;               // of the slice
    Map homes;
    Set masked; // loads that lanes past the panel's last column must not make
    Map packs;  // a Pack, for a value of the loop
} VectorPatch;

// The values that one side's indices give something on each pass of a slice, in the order that
// patches read them.
typedef struct Pack {
    Inst *value;
    int side;
    bool lies_across; // what it loads is side by side for neighbouring columns
    Memory *memory;
    int depth; // passes that it has room for
} Pack;

// One index of the panel, while code is made for it.
typedef struct Spot {
    Panel *panel;
    Inst *row, *column;       // within the panel
    const VectorPatch *patch; // or NULL; and if not, its place there:
    int member;
    Inst *lane;
    Region *top; // where its code goes
    Map copies;  // of values and registers
    LIST(Register *) changed;
} Spot;

typedef enum LoopManner {
    KEPT,    // each index runs it in turn
    SWAPPED, // each of its passes is swept over the panel
    PATCHED,
} LoopManner;

// ---- panel.c
// With only its axes and `varying` known.
Panel new_panel(Body *body, Schedule *schedule);
// Whether a load's buffer has its rows down the panel, at a place that the indices alone give.
bool is_crossed(const Panel *panel, const Inst *load);
LoopManner manner_of(Panel *panel, Inst *loop);
// With fewer indices than this, they go one at a time. Of a crossed panel, it is for each side.
int least_panel(const Schedule *schedule);
// Whether neighbouring columns touch elements that are the same, or close.
bool suits_vectors(const Panel *panel, LoopView *view, const Inst *access);

// ---- panel_sweep.c
Set find_carried(Arena *arena, const Region *region);
Spot new_spot(Panel *panel, Inst *row, Inst *column);
Spot spot_in_patch(Panel *panel, const VectorPatch *patch, int member, Inst *lane);
// A value of the body, for that index.
Inst *value_at(Spot *spot, Inst *value);
// The index keeps a carried register or a turned load in its patch, or else in the panel.
Inst *load_from_home(const Spot *spot, const void *kept, Scalar type);
void store_in_home(const Spot *spot, const void *kept, Inst *value);
// Whether it holds a loop that is not KEPT, which all of the panel comes to.
bool has_pieces(Panel *panel, const Region *region);
// Appends a region for every index of the panel, one after the other.
void sweep_whole(Panel *panel, const Region *region);
// Appends it a piece at a time, for the patch, or without one for the panel.
void sweep_pieces(Panel *panel, const VectorPatch *patch, const Region *region);

// ---- panel_turn.c
// It is filled a row at a time, turned, and then read a row at a time.
typedef struct Square {
    Body *body;
    Scalar type;
    int side;
    Memory *memory;
    Open lanes; // over the elements of a row
} Square;

Square open_square(Body *body, Scalar type);
void put_in_square(const Square *square, int row, Inst *value);
void turn_square(Square *square);
Inst *take_from_square(const Square *square, int row);
// Opens a loop of squares that cover at least a side's length, and gives where each starts.
Inst *open_squares(Body *body, Inst *count, Scalar type);
// What a load would give, if the index comes to it.
Inst *load_early(Spot *spot, const Inst *load);
// Gives a load a home, and fills that. `is_sure` if every index comes to it.
void turn_into_panel(Panel *panel, Inst *load, bool is_sure);

// ---- panel_patch.c
// Appends a PATCHED loop that has no checks, for the whole panel. `view` is of the loop that it is
// a copy of.
void run_patches(Panel *panel, LoopView *view, Inst *loop);
Inst *load_packed(const Spot *spot, const Pack *pack);
