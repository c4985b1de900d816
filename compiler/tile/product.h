// What the files that multiply tiles share. Both operands are taken as [outer, inner].
#pragma once

#include "tile/tiler.h"

enum { OUTER, INNER };
enum { INSTRUCTION_BYTES = 32 }; // of the inner axis, that a tensor core takes at once

// How an operand comes to where the instructions find it.
typedef enum Route {
    ROUTE_REGISTERS, // it is worked out there
    ROUTE_FETCHED,   // by TMA, to a ring
    ROUTE_STAGED,    // by the threads themselves, to shared memory
} Route;

typedef struct Operand {
    Place place;
    Route route;
    bool is_window; // so its bytes can be copied as they are
    Window window;
    bool is_deep;     // its inner axis runs along the panels, and else down them
    bool reads_tile;  // one in registers
    bool is_resident; // it is the same throughout a loop of the spec
    int outer;        // with padding
    // Where the piece that is being multiplied lies.
    Memory *memory;
    Inst *offset; // u32
    Inst **words; // ROUTE_REGISTERS: pairs, by rows
} Operand;

typedef struct TileProduct {
    const Expr *expr;
    Operand operands[2];
    Inst *depth; // how much of the inner axis is present
    Scalar type; // of the operands, as the instructions take them
    int piece;   // of the inner axis, that shared memory holds at a time
    int used;    // of that, which the instructions go through
    Place result;
    bool is_fresh; // the result holds nothing yet
} TileProduct;

// ---- operand.c
int element_bytes(const TileProduct *product);
int panel_rows(const TileProduct *product, const Operand *operand);
int operand_bytes(const TileProduct *product, const Operand *operand);
// Of an element of the piece, from the start of its memory. Each index is a u32 and a constant.
Inst *element_offset(Body *body, const TileProduct *product, const Operand *operand, Inst *outer,
                     int more_outer, Inst *inner, int more_inner);
// Looks at how it is made.
void study_operand(Tiler *tiler, Operand *operand);
// Each brings the piece that starts there.
void fetch_operand(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start,
                   const Ring *ring, int offset);
void mend_operand(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start);
void stage_operand(Tiler *tiler, const TileProduct *product, const Operand *operand, Inst *start);
void pack_operand(Tiler *tiler, const TileProduct *product, Operand *operand);
// The four of its words that one instruction takes, for a block of 16 rows and a step of 16
// columns.
void fragment_of(const Tiler *tiler, const Operand *operand, int block, int step, Inst **words);

// ---- multiply.c, warpgroup.c: each adds one piece to the result.
void multiply_by_threads(Tiler *tiler, const TileProduct *product);
void multiply_by_warps(Tiler *tiler, const TileProduct *product, Inst *start);
// Gives how many groups it has left in flight, which is none unless `may_run_on`.
int multiply_by_warpgroups(Tiler *tiler, const TileProduct *product, Inst *start, bool may_run_on);
void await_warpgroups(Tiler *tiler, const TileProduct *product);
bool adds_up_apart(const Tiler *tiler, const TileProduct *product);

// ---- pieces.c
void multiply_on_gpu(Tiler *tiler, TileProduct *product);

// ---- cpu_product.c
void multiply_on_cpu(Tiler *tiler, TileProduct *product, const Place *like);
