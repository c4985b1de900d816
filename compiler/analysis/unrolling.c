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
    if (loop->loop->unroll == 1 || loop->loop->cold || loop->loop->claimed ||
        passes > MAX_UNROLLED_PASSES)
        return false;
    if (passes <= 1)
        return true;
    // Each pause saves every live register, and unrolling would move local arrays into those.
    if (rules.on_cpu && passes * region_count(&loop->body, OP_SYNC) > MAX_UNROLLED_PAUSES)
        return false;
    int most = must_unroll(loop, passes) ? MAX_FORCED_SIZE : holds_loop ? 0 : rules.usual_size;
    return (int64_t)passes * size <= most;
}

typedef struct Remains {
    Set constants; // what the index's value would decide
    Set lasting;   // values that each pass would still work out, or load
    int cost, folded;
} Remains;

static bool has_constant_operands(const Remains *remains, const Inst *inst, int count) {
    for (int i = 0; i < count; i++)
        if (inst->operands[i]->op != OP_CONSTANT &&
            !set_has(&remains->constants, inst->operands[i]))
            return false;
    return true;
}

// Arithmetic on indices mostly ends up shared among the passes, or as an offset in an address.
static bool would_fold(Remains *remains, const Inst *inst) {
    if (inst_is_pure(inst) && !scalar_is_float(inst->type)) {
        bool is_constant = has_constant_operands(remains, inst, inst->count);
        if (is_constant)
            set_add(&remains->constants, inst);
        return is_constant || (inst_cost(inst) == 1 && !uses_any(inst, &remains->lasting));
    }
    if (inst_is(inst, TESTS) || inst_touches(inst, SPACE_LOCAL))
        return has_constant_operands(remains, inst, 1);
    return inst->op == OP_GET || inst->op == OP_SET;
}

static bool count_remains(Inst *inst, void *context) {
    Remains *remains = context;
    bool folds = would_fold(remains, inst);
    remains->folded += folds;
    remains->cost += folds ? 0 : inst_cost(inst);
    if (!folds || !inst_is_pure(inst))
        set_add(&remains->lasting, inst);
    return false;
}

int lasting_cost(Arena *arena, Inst *loop) {
    // Even what folds away takes the simplifier some time.
    enum { FOLDED_FOR_EACH = 8 };
    Remains remains = {{arena}, {arena}};
    set_add(&remains.constants, loop);
    region_any(&loop->body, count_remains, &remains);
    return remains.cost + remains.folded / FOLDED_FOR_EACH;
}
