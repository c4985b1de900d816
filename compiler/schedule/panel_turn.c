// Turns squares in vector registers, where a buffer's rows run across a panel's.
#include "schedule/panel.h"

#include "schedule/indices.h"
#include "transform/guards.h"

Square open_square(Body *body, Scalar type) {
    int side = square_side(type);
    return (Square){body, type, side, new_lane_memory(body, type, side * side),
                    open_lanes(body, side)};
}

static Inst *offset_in_square(const Square *square, int row) {
    Inst *place = ir_with(square->body, OP_ADD, square->lanes.inst, (Wide)row * square->side);
    return ir_with(square->body, OP_MULTIPLY, place, scalar_info[square->type].size);
}

void put_in_square(const Square *square, int row, Inst *value) {
    Inst *offset = offset_in_square(square, row);
    ir_store(square->body, square->memory, &offset, &value, 1);
}

void turn_square(Square *square) {
    ir_close(square->body, square->lanes);
    ir_emit(square->body, OP_TURN, square->type, 0, NULL)->memory = square->memory;
    square->lanes = open_lanes(square->body, square->side);
}

Inst *take_from_square(const Square *square, int row) {
    Inst *offset = offset_in_square(square, row);
    return ir_load(square->body, square->memory, &offset, square->type, 1);
}

Inst *open_squares(Body *body, Inst *count, Scalar type) {
    int side = square_side(type);
    return ir_binary(body, OP_MIN, open_steps_of(body, ir_i64(body, 0), count, side).inst,
                     ir_with(body, OP_SUBTRACT, count, side));
}

Inst *load_early(Spot *spot, const Inst *load) {
    Inst *address[MAX_RANK + 1];
    for (int i = 0; i < load->count; i++)
        address[i] = value_at(spot, load->operands[i]);
    return load_if_present(spot->panel->body, load->memory, address, load->type);
}

void turn_into_panel(Panel *panel, Inst *load, bool is_sure) {
    Body *body = panel->body;
    Region *here = body->region;
    Inst *column = open_squares(body, panel->sides[COLUMNS].count, load->type);
    Inst *row = open_squares(body, panel->sides[ROWS].count, load->type);
    Square square = open_square(body, load->type);
    for (int i = 0; i < square.side; i++) {
        Spot spot = new_spot(panel, ir_binary(body, OP_ADD, row, square.lanes.inst),
                             ir_with(body, OP_ADD, column, i));
        put_in_square(&square, i, is_sure ? value_at(&spot, load) : load_early(&spot, load));
    }
    turn_square(&square);
    for (int i = 0; i < square.side; i++) {
        Spot spot = new_spot(panel, ir_with(body, OP_ADD, row, i),
                             ir_binary(body, OP_ADD, column, square.lanes.inst));
        store_in_home(&spot, load, take_from_square(&square, i));
    }
    body->region = here;
}
