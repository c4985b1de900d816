// Where each thread stores several chunks in a row, as for interleaved channels, one store of a
// warp would touch every few sectors, by halves. The threads swap chunks first, so that it covers a
// run.
#include "build/build.h"
#include "transform/strips.h"

static Inst *shuffle(Body *body, Inst *word, Inst *lane) {
    return ir_sync(body, PRIMITIVE_SHUFFLE, SCALAR_U32, 2, (Inst *[]){word, lane});
}

static Inst *own_lane(Body *body) {
    return ir_with(body, OP_AND, ir_coordinate(body, COORDINATE_LOCAL_ID, 0), WARP_SIZE - 1);
}

// A thread that has stopped, or has no whole batch, is missing from the ballot. Indices that are in
// range fit 31 bits here, so their low words tell them apart.
Inst *warp_stores_one_run(Body *body, const Memory *memory, Inst *const *address, int count,
                          Inst *stores_all) {
    Inst *agrees = stores_all;
    Inst *lane = ir_convert(body, SCALAR_U32, own_lane(body));
    for (int axis = 0; axis <= memory->rank; axis++) {
        int64_t step = axis == memory->rank - 1 ? count * WIDEST_ACCESS / memory->element_size : 0;
        if (!step && inst_constant(address[axis], NULL))
            continue;
        Inst *start = ir_binary(body, OP_SUBTRACT, ir_convert(body, SCALAR_U32, address[axis]),
                                ir_with(body, OP_MULTIPLY, lane, step));
        Inst *first = shuffle(body, start, ir_zero(body, SCALAR_I32));
        agrees = ir_binary(body, OP_AND, agrees, ir_binary(body, OP_EQUAL, start, first));
    }
    return ir_with(body, OP_EQUAL, ir_sync(body, PRIMITIVE_BALLOT, SCALAR_U32, 1, &agrees),
                   UINT32_MAX);
}

static Inst *pick(Body *body, Inst *which, Inst *const *values, int count, int stride) {
    Inst *picked = values[0];
    for (int i = 1; i < count; i++)
        picked = ir_select(body, ir_with(body, OP_EQUAL, which, i), values[(ptrdiff_t)i * stride],
                           picked);
    return picked;
}

// Store number s of lane l takes chunk 32 s + l of the warp's. In round r, a lane offers its chunk
// r + lane / band, modulo the count; with that skew, no lane wants two chunks in one round.
void store_by_warp(Body *body, Memory *memory, Inst *const *address, int count,
                   Inst *(*words)[CHUNK_WORDS]) {
    int band = WARP_SIZE / (count & -count);
    Inst *lane = own_lane(body);
    Inst *owners[MAX_EXCHANGED];
    Inst *rounds[MAX_EXCHANGED];
    for (int store = 0; store < count; store++) {
        Inst *chunk = ir_with(body, OP_ADD, lane, (Wide)store * WARP_SIZE);
        owners[store] = ir_with(body, OP_DIVIDE, chunk, count);
        Inst *unskewed = ir_with(body, OP_ADD, chunk, count - store * (count & -count) / count);
        rounds[store] = ir_with(body, OP_REMAINDER, unskewed, count);
    }
    Inst *received[MAX_EXCHANGED][CHUNK_WORDS];
    for (int round = 0; round < count; round++) {
        Inst *owner = owners[0];
        for (int store = 1; store < count; store++)
            owner = ir_select(body, ir_with(body, OP_EQUAL, rounds[store], round), owners[store],
                              owner);
        Inst *skewed = ir_with(body, OP_ADD, ir_with(body, OP_DIVIDE, lane, band), round);
        Inst *offered = ir_with(body, OP_REMAINDER, skewed, count);
        for (int i = 0; i < CHUNK_WORDS; i++)
            received[round][i] =
                shuffle(body, pick(body, offered, &words[0][i], count, CHUNK_WORDS), owner);
    }
    Inst *place[MAX_RANK + 1];
    for (int axis = 0; axis < memory->rank; axis++)
        place[axis] = address[axis];
    Inst *back = ir_with(body, OP_MULTIPLY, ir_convert(body, SCALAR_I64, lane),
                         (Wide)(count - 1) * WIDEST_ACCESS);
    Inst *start = ir_binary(body, OP_SUBTRACT, address[memory->rank], back);
    for (int store = 0; store < count; store++) {
        Inst *values[CHUNK_WORDS];
        for (int i = 0; i < CHUNK_WORDS; i++)
            values[i] = pick(body, rounds[store], &received[0][i], count, CHUNK_WORDS);
        place[memory->rank] = ir_with(body, OP_ADD, start, (Wide)store * WARP_SIZE * WIDEST_ACCESS);
        ir_store(body, memory, place, values, CHUNK_WORDS);
    }
}
