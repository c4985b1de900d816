// Drops the counting of absent threads from kernels that no thread leaves early.
#include "build/build.h"
#include "transform/transform.h"

static Inst *assume_present(Body *body, Inst *inst, void *threads) {
    ir_append(body, inst);
    if (inst->op != OP_SYNC || inst->primitive != PRIMITIVE_BARRIER_COUNT)
        return inst;
    inst->primitive = PRIMITIVE_BARRIER;
    return ir_integer(body, SCALAR_I32, *(int *)threads);
}

bool assume_full_blocks(Body *body) {
    if (body->returns_early || !region_has(&body->root, OP_SYNC))
        return false;
    int threads = 1;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        Range size = ir_coordinate(body, COORDINATE_LOCAL_SIZE, axis)->range;
        if (size.low != size.high || size.high > MAX_BLOCK_THREADS)
            return false;
        threads *= (int)size.high;
    }
    region_rewrite(body, &body->root, assume_present, &threads);
    return true;
}
