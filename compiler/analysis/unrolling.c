// The rule for unrolling a loop whole.
#include "analysis/unrolling.h"

enum { MAX_UNROLLED_PAUSES = 20, MAX_FORCED_SIZE = 12000 };

static bool indexes_small_array(Inst *inst, void *context) {
    (void)context;
    return inst_touches(inst, SPACE_LOCAL) && inst->memory->size <= MAX_PROMOTED_BYTES &&
           !inst_constant(inst->operands[0], NULL);
}

bool must_unroll(const Inst *loop, int passes) {
    return loop->loop->unroll == UNROLL_FULLY || loop->loop->unroll >= passes ||
           region_any(&loop->body, indexes_small_array, NULL);
}

bool is_worth_unrolling(Unrolling rules, const Inst *loop, int passes, int size, bool holds_loop) {
    if (loop->loop->unroll == 1 || loop->loop->cold || passes > MAX_UNROLLED_PASSES)
        return false;
    if (passes <= 1)
        return true;
    // Each pause saves every live register, and unrolling would move local arrays into those.
    if (rules.on_cpu && passes * region_count(&loop->body, OP_SYNC) > MAX_UNROLLED_PAUSES)
        return false;
    int most = must_unroll(loop, passes) ? MAX_FORCED_SIZE : holds_loop ? 0 : rules.usual_size;
    return (int64_t)passes * size <= most;
}
