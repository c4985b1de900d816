// Multiplies a piece of each operand without warpgroups: by mma.sync, or for full precision by each
// thread's own arithmetic.
#include "tile/product.h"

// ---- By threads.

// The next `width` elements on the inner axis, of each slot in turn.
static Inst **read_slots(Tiler *tiler, const TileProduct *product, int side, Inst *inner, int more,
                         int width) {
    Body *body = tiler->body;
    const Operand *operand = &product->operands[side];
    const AxisSpread *spread = &tiler->layout.axes[side];
    int slots = held_at(product->result)->slots[side];
    int run = operand->is_deep ? width : spread->run < width ? spread->run : width;
    Inst **values = NEW_ARRAY(body->arena, Inst *, slots * width);
    for (int slot = 0; slot < slots; slot += operand->is_deep ? 1 : run)
        for (int step = 0; step < width; step += operand->is_deep ? run : 1) {
            Inst *offset = element_offset(body, product, operand, as_u32(body, spread->base),
                                          slot_offset(spread, slot), inner, more + step);
            Inst *load = load_shared(tiler, operand->memory, offset, product->type, run);
            for (int i = 0; i < run; i++)
                values[operand->is_deep ? slot * width + i : (slot + i) * width + step] =
                    ir_extract(body, load, i);
        }
    return values;
}

void multiply_by_threads(Tiler *tiler, const TileProduct *product) {
    enum { PASS = SWIZZLE_BYTES / PANEL_BYTES };
    Body *body = tiler->body;
    const Held *result = held_at(product->result);
    int width = WIDEST_ACCESS / element_bytes(product);
    Open loop = open_steps(body, ir_zero(body, SCALAR_U32),
                           ir_integer(body, SCALAR_U32, product->used / PASS), 1);
    Inst *inner = ir_with(body, OP_MULTIPLY, loop.inst, PASS);
    for (int more = 0; more < PASS; more += width) {
        Inst **left = read_slots(tiler, product, ROWS, inner, more, width);
        Inst **right = read_slots(tiler, product, COLUMNS, inner, more, width);
        for (int step = 0; step < width; step++)
            for (int i = 0; i < result->slots[ROWS] * result->slots[COLUMNS]; i++) {
                Inst *operands[] = {left[i / result->slots[COLUMNS] * width + step],
                                    right[i % result->slots[COLUMNS] * width + step],
                                    ir_get(body, result->registers[i])};
                ir_set(body, result->registers[i],
                       ir_math(body, PRIMITIVE_FMA, product->type, 3, operands));
            }
    }
    ir_close(body, loop);
    sync_warp(tiler);
}

// ---- By warps.

// Four squares of 8 rows by 16 bytes. Eight lanes give the addresses of each one's rows. The left
// side's go down first, and the right side's along.
static void load_squares(Tiler *tiler, const TileProduct *product, int side, int outer, int step,
                         Inst **words) {
    Body *body = tiler->body;
    const Operand *operand = &product->operands[side];
    const AxisSpread *spread = &tiler->layout.axes[side];
    int half = WIDEST_ACCESS / element_bytes(product);
    Inst *bits[] = {ir_with(body, OP_AND, ir_with(body, OP_DIVIDE, tiler->lane, 8), 1),
                    ir_with(body, OP_DIVIDE, tiler->lane, 16)};
    Inst *index[] = {
        ir_binary(body, OP_ADD,
                  ir_with(body, OP_MULTIPLY, spread->warp, spread->period / spread->warps),
                  ir_with(body, OP_MULTIPLY, bits[side], 8)),
        ir_with(body, OP_MULTIPLY, bits[!side], half)};
    Inst **row = &index[operand->is_deep ? OUTER : INNER];
    *row = ir_binary(body, OP_ADD, *row, ir_with(body, OP_REMAINDER, tiler->lane, 8));
    Inst *address = shared_address(
        tiler, operand->memory,
        element_offset(body, product, operand, index[OUTER], outer, index[INNER], step * 2 * half));
    const char *text =
        operand->is_deep ? "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {$0, $1, $2, $3}, [$4];"
                         : "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {$0, $1, $2, $3}, [$4];";
    Inst *load = ptx_results(tiler, OP_PTX, text, SCALAR_U32, 4, 1, &address);
    for (int i = 0; i < 4; i++)
        words[i] = ir_extract(body, load, i);
}

// $0 to $3 are the sums, $8 to $11 the left side, and $12 and $13 the right.
static const char *mma_text(const Target *target, Scalar type) {
#define MMA(shape, types) "mma.sync.aligned." shape ".row.col." types " "
#define WIDE "{$0, $1, $2, $3}, {$8, $9, $10, $11}, {$12, $13}, {$0, $1, $2, $3};"
#define HALF(left, right)                                                                          \
    MMA("m16n8k8", "f32.f16.f16.f32")                                                              \
    "{$0, $1, $2, $3}, {" left "}, {" right "}, {$0, $1, $2, $3}; "
#define QUARTER(sums, left, right)                                                                 \
    MMA("m8n8k16", "s32.s8.s8.s32") "{" sums "}, {" left "}, {" right "}, {" sums "}; "
    if (!(target->instructions & MULTIPLIES_WIDE))
        return type == SCALAR_F16 ? HALF("$8, $9", "$12") HALF("$10, $11", "$13")
                                  : QUARTER("$0, $1", "$8", "$12") QUARTER("$2, $3", "$9", "$12")
                                        QUARTER("$0, $1", "$10", "$13")
                                            QUARTER("$2, $3", "$11", "$13");
    return type == SCALAR_F16    ? MMA("m16n8k16", "f32.f16.f16.f32") WIDE
           : type == SCALAR_BF16 ? MMA("m16n8k16", "f32.bf16.bf16.f32") WIDE
                                 : MMA("m16n8k32", "s32.s8.s8.s32") WIDE;
}

static void multiply_squares(Tiler *tiler, const TileProduct *product, int row, int column,
                             Inst **left, Inst **right) {
    Body *body = tiler->body;
    const Held *result = held_at(product->result);
    Register *sums[4];
    Inst *operands[10] = {[8] = right[0], right[1]};
    for (int i = 0; i < 4; i++) {
        sums[i] = result->registers[(row + i / 2) * result->slots[COLUMNS] + column + i % 2];
        operands[i] = ir_get(body, sums[i]);
        operands[4 + i] = left[i];
    }
    Inst *mma = ptx_results(tiler, OP_PTX_UPDATE, mma_text(tiler->launch->target, product->type),
                            sums[0]->type, 4, COUNT_OF(operands), operands);
    for (int i = 0; i < 4; i++)
        ir_set(body, sums[i], ir_extract(body, mma, i));
}

void multiply_by_warps(Tiler *tiler, const TileProduct *product, Inst *start) {
    const Held *result = held_at(product->result);
    const AxisSpread *spreads = tiler->layout.axes;
    const Operand *first = &product->operands[ROWS];
    int blocks = result->slots[ROWS] / 2;
    Inst *(*left)[4] = (Inst * (*)[4]) NEW_ARRAY(tiler->body->arena, Inst *, blocks * 4);
    for (int step = 0; step < product->used * element_bytes(product) / INSTRUCTION_BYTES; step++) {
        for (int block = 0; block < blocks; block++)
            if (first->route == ROUTE_REGISTERS)
                fragment_of(tiler, first, block, (int)constant_or_zero(start) / 16 + step,
                            left[block]);
            else
                load_squares(tiler, product, ROWS, slot_offset(&spreads[ROWS], 2 * block), step,
                             left[block]);
        for (int column = 0; column < result->slots[COLUMNS]; column += 4) {
            Inst *right[4];
            load_squares(tiler, product, COLUMNS, slot_offset(&spreads[COLUMNS], column), step,
                         right);
            for (int i = 0; i < 2 * blocks; i++)
                multiply_squares(tiler, product, i / 2 * 2, column + i % 2 * 2, left[i / 2],
                                 right + (size_t)(i % 2) * 2);
        }
    }
}
