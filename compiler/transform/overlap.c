// Runs several passes of a counted loop at a time, so that their loads are in flight together.
#include "transform/transform.h"

enum { UNROLL_FACTOR = 4, LONG_UNROLL_FACTOR = 8, MAX_UNROLLED_BODY = 75 };

static bool loads_from(Inst *inst, void *space) {
    return inst->op == OP_LOAD && inst->memory->space == *(Space *)space;
}

static bool is_short_and_plain(const Inst *loop) {
    const Region *inside = &loop->body;
    return loop->loop->unroll == UNROLL_DEFAULT && !loop->loop->cold &&
           region_size(inside) <= MAX_UNROLLED_BODY && !region_has(inside, OP_BREAK) &&
           !region_has_any(inside, REPEATS) && !region_has(inside, OP_SYNC);
}

// Makes `factor` of the loop's passes at a time while that many are left, and starts the loop
// itself where that stops. Each copy has the loop's own test before it, so this is right even if
// the index wraps; where it cannot, the simplifier drops those tests.
static void emit_passes(Body *body, Inst *loop, int factor) {
    Inst *end = loop->operands[1];
    Inst *step = loop->operands[2];
    Scalar wide = end->type == SCALAR_U64 ? SCALAR_U64 : SCALAR_I64;
    Inst *ahead = ir_with(body, OP_MULTIPLY, ir_convert(body, wide, step), factor - 1);
    Inst *limit = ir_binary(body, OP_SUBTRACT, ir_convert(body, wide, end), ahead);
    Register *reached = ir_register(body, loop->type);
    ir_set(body, reached, loop->operands[0]);
    loop->loop->unroll = 1;
    Inst *main = inst_duplicate(body, loop);
    main->operands[1] = limit;
    main->operands[2] = ir_with(body, OP_MULTIPLY, step, factor);
    LIST_EACH (induction, &main->loop->inductions)
        induction->step *= factor;
    Open open = ir_open(body, main);
    Inst *index = main;
    for (int i = 0; i < factor; i++) {
        Inst *goes_on = ir_binary(body, loop->loop->inclusive ? OP_LESS_EQUAL : OP_LESS,
                                  ir_convert(body, end->type, index), end);
        ir_break_if(body, ir_unary(body, OP_NOT, goes_on), main);
        Map copies = {body->arena};
        map_put(&copies, loop, index);
        region_copy(body, &loop->body, &copies);
        index = ir_binary(body, OP_ADD, index, step);
        ir_set(body, reached, index);
    }
    ir_close(body, open);
    // The register hides that the index is a multiple of this, which is what aligns wide accesses.
    Inst *multiples = ir_with(body, OP_SHIFT_RIGHT, ir_get(body, reached), loop->zero_bits);
    loop->operands[0] = ir_with(body, OP_MULTIPLY, multiples, (Wide)1 << loop->zero_bits);
}

static Inst *overlap_in_loop(Body *body, Inst *loop, void *any) {
    if (loop->op != OP_FOR || !is_short_and_plain(loop))
        return ir_append(body, loop);
    if (!region_any(&loop->body, loads_from, &(Space){SPACE_GLOBAL})) {
        // With no checks between the passes, LLVM does as well.
        if (region_any(&loop->body, loads_from, &(Space){SPACE_SHARED}) &&
            !region_has(&loop->body, OP_CHECK))
            loop->loop->unroll =
                inst_constant(loop->operands[1], NULL) ? LONG_UNROLL_FACTOR : UNROLL_FACTOR;
        return ir_append(body, loop);
    }
    *(bool *)any = true;
    // Longer runs pay where no load waits on a test, and cost where one does.
    if (!region_has(&loop->body, OP_IF) && !region_has(&loop->body, OP_CHECK))
        emit_passes(body, loop, LONG_UNROLL_FACTOR);
    emit_passes(body, loop, UNROLL_FACTOR);
    return ir_append(body, loop);
}

bool overlap_loads(Body *body) {
    bool any = false;
    region_rewrite(body, &body->root, overlap_in_loop, &any);
    return any;
}
