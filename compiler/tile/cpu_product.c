// Multiplies tiles on the CPU. A piece of each operand is worked out into an array of the result's
// type, and a patch of the result then stays in vector registers while it goes along that piece.
#include "schedule/indices.h"
#include "tile/product.h"

enum { PIECE = 128, PATCH_ROWS = 4, PATCH_COLUMNS = 16 };

// The left side has a row for each outer index, and the right side one for each inner index.
static Place pack_piece(Tiler *tiler, const TileProduct *product, int side, Inst *start,
                        Inst *length) {
    Builder *builder = &tiler->builder;
    Body *body = tiler->body;
    const Type *type = product->result.element;
    const Place *operand = &product->operands[side].place;
    int64_t outer = round_up(constant_or_zero(operand->axes[OUTER].extent), PATCH_COLUMNS);
    if (!tiler->packs[side]) {
        tiler->packs[side] = ir_memory(body, SPACE_LOCAL, 0, WIDEST_ACCESS);
        tiler->packs[side]->is_tile = true;
    }
    Memory *memory = tiler->packs[side];
    memory->size =
        memory->size > outer * PIECE * type->size ? memory->size : outer * PIECE * type->size;
    Place pack = place_in(builder, memory, type);
    pack.rank = 2;
    pack.axes = NEW_ARRAY(body->arena, Axis, 2);
    pack.axes[OUTER] = (Axis){present_count(&operand->axes[OUTER]),
                              ir_i64(body, type->size * (side == ROWS ? PIECE : 1))};
    pack.axes[INNER] = (Axis){length, ir_i64(body, type->size * (side == ROWS ? 1 : outer))};
    Place source = step_along(builder, *operand, INNER, start);
    Place target = pack;
    if (!product->operands[side].is_deep) {
        source = turned_place(tiler, source);
        target = turned_place(tiler, target);
    }
    LoopNest nest = open_nest(builder, &target);
    Inst *value = read_place(builder, element_at(builder, source, nest.index)).lanes[0];
    store_scalar(builder, element_at(builder, target, nest.index),
                 ir_convert(body, type->scalar, value));
    close_nest(builder, &nest);
    return pack;
}

static Inst *element_of(Tiler *tiler, Place array, Inst *first, Inst *second) {
    return read_place(&tiler->builder,
                      element_at(&tiler->builder, array, (Inst *[]){first, second}))
        .lanes[0];
}

// Past the counts, a patch adds up whatever the arrays hold. Nothing reads those sums.
static void multiply_patch(Tiler *tiler, const TileProduct *product, const Place *packs, Inst *top,
                           Inst *left) {
    Body *body = tiler->body;
    Scalar type = lane_type(product->result.element);
    Memory *sums[PATCH_ROWS];
    Inst *rows[PATCH_ROWS];
    for (int row = 0; row < PATCH_ROWS; row++) {
        sums[row] = new_lane_memory(body, type, PATCH_COLUMNS);
        rows[row] = ir_with(body, OP_ADD, top, row);
    }
    enum { FETCH, ADD, PUT_BACK };
    for (int step = FETCH; step <= PUT_BACK; step++) {
        Region *outside = body->region;
        Inst *inner =
            step == ADD ? open_steps(body, ir_i64(body, 0), packs[ROWS].axes[INNER].extent, 1).inst
                        : NULL;
        Inst *factors[PATCH_ROWS] = {0};
        for (int row = 0; step == ADD && row < PATCH_ROWS; row++)
            factors[row] = element_of(tiler, packs[ROWS], rows[row], inner);
        Inst *lane = open_lanes(body, PATCH_COLUMNS).inst;
        Inst *column = ir_binary(body, OP_ADD, left, lane);
        Inst *address = ir_with(body, OP_MULTIPLY, lane, scalar_info[type].size);
        for (int row = 0; row < PATCH_ROWS; row++) {
            Inst *sum = step == FETCH ? element_of(tiler, product->result, rows[row], column)
                                      : ir_load(body, sums[row], &address, type, 1);
            if (step == ADD) {
                Inst *other = element_of(tiler, packs[COLUMNS], column, inner);
                sum = scalar_is_float(type)
                          ? ir_math(body, PRIMITIVE_FMA, type, 3,
                                    (Inst *[]){factors[row], other, sum})
                          : ir_binary(body, OP_ADD, sum,
                                      ir_binary(body, OP_MULTIPLY, factors[row], other));
            }
            if (step == PUT_BACK)
                store_scalar(
                    &tiler->builder,
                    element_at(&tiler->builder, product->result, (Inst *[]){rows[row], column}),
                    sum);
            else
                ir_store(body, sums[row], &address, &sum, 1);
        }
        body->region = outside;
    }
}

void multiply_on_cpu(Tiler *tiler, TileProduct *product, const Place *like) {
    Body *body = tiler->body;
    Inst *zero = ir_i64(body, 0);
    product->result = new_padded_tile(tiler, like, PATCH_ROWS, PATCH_COLUMNS);
    fill_tile(tiler, product->result, ir_zero(body, lane_type(like->element)));
    Open pieces = open_steps(body, zero, product->depth, PIECE);
    Inst *length =
        ir_with(body, OP_MIN, ir_binary(body, OP_SUBTRACT, product->depth, pieces.inst), PIECE);
    Place packs[2];
    for (int side = 0; side < 2; side++)
        packs[side] = pack_piece(tiler, product, side, pieces.inst, length);
    Inst *left = open_steps(body, zero, present_count(&like->axes[COLUMNS]), PATCH_COLUMNS).inst;
    Inst *top = open_steps(body, zero, present_count(&like->axes[ROWS]), PATCH_ROWS).inst;
    multiply_patch(tiler, product, packs, top, left);
    ir_close(body, pieces);
}
