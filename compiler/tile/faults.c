// A thread that stopped alone would leave the others waiting for it. So a check of one element only
// takes a note, and all the threads stop together once the statement is over.
#include "tile/tiler.h"

#include <string.h>

LateChecks start_late_checks(Tiler *tiler, const Trial *trial) {
    Body *body = tiler->body;
    LateChecks late = {0};
    if (!region_has(&trial->code, OP_CHECK))
        return late;
    late.failed = start_at(body, ir_zero(body, SCALAR_I32));
    for (int i = 0; i < CHECK_VALUES; i++)
        late.values[i] = start_at(body, ir_i64(body, 0));
    return late;
}

static bool is_same_site(const Site *first, const Site *second) {
    if (!first || !second)
        return first == second;
    return first->span.file == second->span.file && first->span.start == second->span.start &&
           is_same_site(first->caller, second->caller);
}

// From 1.
static int number_of(Arena *arena, LateChecks *late, Inst *check) {
    for (int i = 0; i < late->checks.count; i++)
        if (strcmp(late->checks.items[i]->text, check->text) == 0 &&
            is_same_site(late->checks.items[i]->site, check->site))
            return i + 1;
    list_push(arena, &late->checks, check);
    return late->checks.count;
}

typedef struct Postponer {
    LateChecks *late;
    Inst *element;
} Postponer;

static Inst *put_off(Body *body, Inst *inst, void *context) {
    const Postponer *postponer = context;
    LateChecks *late = postponer->late;
    if (inst->op != OP_CHECK)
        return ir_append(body, inst);
    Open failed = ir_if(body, ir_unary(body, OP_NOT, inst->operands[0]));
    failed.inst->unlikely = true;
    ir_set(body, late->failed, ir_integer(body, SCALAR_I32, number_of(body->arena, late, inst)));
    for (int i = 0; i < CHECK_VALUES; i++)
        ir_set(body, late->values[i], ir_bitcast(body, SCALAR_I64, inst->operands[1 + i]));
    ir_break(body, postponer->element);
    ir_close(body, failed);
    return NULL;
}

void put_checks_off(Tiler *tiler, LateChecks *late, Inst *element) {
    if (late->failed)
        region_rewrite(tiler->body, &element->body, put_off, &(Postponer){late, element});
}

void take_leave(Tiler *tiler) {
    if (tiler->launch->has_warpgroups)
        PTX(tiler, "cp.async.bulk.wait_group.read 0; red.shared.or.b32 [$0], 1;",
            shared_address(tiler, tiler->stop_flag, NULL));
    else if (tiler->launch->target->instructions & COPIES_AHEAD)
        PTX(tiler, "cp.async.wait_all;");
}

void finish_late_checks(Tiler *tiler, const LateChecks *late) {
    Body *body = tiler->body;
    if (!late->failed)
        return;
    Inst *number = ir_get(body, late->failed);
    Open stop =
        ir_if(body, sync_on_any(tiler, ir_unary(body, OP_NOT, ir_with(body, OP_EQUAL, number, 0))));
    stop.inst->unlikely = true;
    take_leave(tiler);
    for (int i = 0; i < late->checks.count; i++) {
        Inst *check = inst_duplicate(body, late->checks.items[i]);
        check->operands[0] = ir_unary(body, OP_NOT, ir_with(body, OP_EQUAL, number, i + 1));
        for (int value = 0; value < CHECK_VALUES; value++)
            check->operands[1 + value] = ir_get(body, late->values[value]);
        ir_append(body, check);
    }
    ir_break(body, tiler->work);
    ir_close(body, stop);
}
