// Gets the checks that could not be proved out of the way of loads.
#include "transform/transform.h"

enum { MAX_MERGED = 16 };

// Checks that are tested together, with what has to come before and after the test.
typedef struct CheckRun {
    Region early, checks, late;
    Set late_values;
} CheckRun;

// The cold side tries them in order, so the fault reported is the one that came first.
static void test_together(Body *body, const Region *checks) {
    Inst *all = ir_bool(body, true);
    LIST_EACH (check, checks)
        all = ir_binary(body, OP_AND, all, (*check)->operands[0]);
    Open failed = ir_if(body, ir_unary(body, OP_NOT, all));
    failed.inst->unlikely = true;
    ir_append_all(body, checks);
    checks->items[checks->count - 1]->operands[0] = ir_bool(body, false);
    ir_close(body, failed);
    ir_assume(body, all);
}

static void finish_run(Body *body, CheckRun *run) {
    ir_append_all(body, &run->early);
    if (run->checks.count > 1)
        test_together(body, &run->checks);
    else
        ir_append_all(body, &run->checks);
    ir_append_all(body, &run->late);
    *run = (CheckRun){.late_values = {body->arena}};
}

// After a fault no output counts, so a check may pass a store, but nothing that is seen at once.
static void merge_region(Body *body, Region *region) {
    Region old = ir_take(body, region);
    CheckRun run = {.late_values = {body->arena}};
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        if (!inst->unlikely && !(inst_is(inst, REPEATS) && inst->loop->cold))
            merge_region(body, &inst->body);
        merge_region(body, &inst->otherwise);
        body->region = region;
        if (inst->op == OP_CHECK
                ? uses_any(inst, &run.late_values) || run.checks.count == MAX_MERGED
                : region_has_any(&(Region){item, 1, 1}, HOLDS_CHECKS))
            finish_run(body, &run);
        Region *part = &run.early;
        if (inst->op == OP_CHECK)
            part = &run.checks;
        else if (run.checks.count && (!inst_is_pure(inst) || uses_any(inst, &run.late_values)))
            part = &run.late;
        if (part == &run.late)
            set_add(&run.late_values, inst);
        list_push(body->arena, part, inst);
    }
    body->region = region;
    finish_run(body, &run);
}

bool merge_checks(Body *body) {
    merge_region(body, &body->root);
    return true;
}

typedef struct PlaceCount {
    Arena *arena;
    Table seen;
} PlaceCount;

static bool note_place(Inst *inst, void *context) {
    PlaceCount *count = context;
    if (inst->op == OP_CHECK)
        table_put(count->arena, &count->seen, &inst->site->span, sizeof(Span), inst);
    return false;
}

int count_checked_places(const Body *body) {
    PlaceCount count = {body->arena, {0}};
    region_any(&body->root, note_place, &count);
    return (int)count.seen.count;
}
