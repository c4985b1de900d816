// Chooses which of a GPU variant's calls of libdevice are inlined. A long function is a hundred
// instructions with many branches, and ptxas takes more than linear time over those.
#include "lower/lower.h"

// More than ordinary kernels have with a whole batch, and about a second of work for ptxas.
enum { MOST_INLINED_CALLS = 128 };

typedef struct LongCall {
    Inst *inst;
    int depth; // of loops
} LongCall;

typedef struct LongCalls {
    Arena *arena;
    bool fast_math;
    LIST(LongCall) list;
    int deepest;
} LongCalls;

// In f32 the rest are a few instructions with no branch, which is less than a call takes.
static bool is_long(const Inst *inst, bool fast_math) {
    Primitive which = inst->primitive;
    if (inst->op != OP_MATH || !primitive_is(which, INEXACT_MATH) || which == PRIMITIVE_RSQRT ||
        which == PRIMITIVE_FAST_DIVIDE)
        return false;
    bool reduces_angle = which == PRIMITIVE_SIN || which == PRIMITIVE_COS || which == PRIMITIVE_TAN;
    return inst->type == SCALAR_F64 || (reduces_angle && !fast_math) || which == PRIMITIVE_POW ||
           which == PRIMITIVE_FMOD || which == PRIMITIVE_TGAMMA || which == PRIMITIVE_LGAMMA;
}

static void find_long_calls(LongCalls *calls, const Region *region, int depth) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (is_long(inst, calls->fast_math)) {
            list_push(calls->arena, &calls->list, (LongCall){inst, depth});
            calls->deepest = depth > calls->deepest ? depth : calls->deepest;
        }
        find_long_calls(calls, &inst->body, depth + (inst->op == OP_LOOP && !inst->loop->cold));
        find_long_calls(calls, &inst->otherwise, depth);
    }
}

InstList calls_past_budget(Arena *arena, const Variant *variant) {
    LongCalls calls = {arena, variant->body->kernel->fast_math};
    find_long_calls(&calls, &variant->body->root, 0);
    InstList past = {0};
    int count = 0;
    for (int depth = calls.deepest; depth >= 0; depth--)
        LIST_EACH (call, &calls.list)
            if (call->depth == depth && ++count > MOST_INLINED_CALLS)
                list_push(arena, &past, call->inst);
    return past;
}
