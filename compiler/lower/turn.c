// Lowers the transposition of a square to shuffles of vectors.
#include "lower/unit.h"

enum { MAX_SIDE = 8, HALF_BYTES = 16 };

static Ref shuffle(Unit *unit, Ref first, Ref second, const int *places, int count) {
    Ref mask[MAX_SIDE];
    for (int i = 0; i < count; i++)
        mask[i] = constant_i32(unit, places[i]);
    return LLVMBuildShuffleVector(unit->builder, first, second,
                                  LLVMConstVector(mask, (unsigned)count), "");
}

// x86 shuffles cheaply only within 16 bytes, or by whole halves. So the squares of that width are
// turned first, by interleaving their rows again and again, and then change places.
void emit_turn(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    int size = scalar_info[inst->type].size;
    int side = square_side(inst->type);
    int part = size * MAX_SIDE > HALF_BYTES ? HALF_BYTES / size : MAX_SIDE;
    LLVMTypeRef type = LLVMVectorType(stored_type(unit, inst->type), (unsigned)side);
    Ref base = memory_base(emitter, inst->memory);
    Ref rows[2][MAX_SIDE] = {0};
    int places[MAX_SIDE];
    int now = 0;
    for (int row = 0; row < side; row++) {
        rows[now][row] = load_at(unit, type, base, (int64_t)row * side * size);
        LLVMSetAlignment(rows[now][row], (unsigned)size);
    }
    for (int round = 1; round < part; round *= 2, now = !now)
        for (int row = 0; row < side; row++) {
            int source = row / part * part + row % part / 2;
            for (int i = 0; i < side; i++)
                places[i] = i % 2 * side + i / part * part + row % 2 * part / 2 + i % part / 2;
            rows[!now][row] =
                shuffle(unit, rows[now][source], rows[now][source + part / 2], places, side);
        }
    for (int row = 0; row < side; row++) {
        Ref turned = rows[now][row];
        for (int i = 0; i < side; i++)
            places[i] = i / part * side + row / part * part + i % part;
        if (part < side)
            turned =
                shuffle(unit, rows[now][row % part], rows[now][row % part + part], places, side);
        LLVMSetAlignment(store_at(unit, turned, base, (int64_t)row * side * size), (unsigned)size);
    }
}
