// Keeps wide accesses for narrow elements whose rows are not aligned. Each row's batches start
// where its stores are aligned, and the few indices before and after those get a thread each. Loads
// are then shifted into place (transform/shifted.c).
#include "build/build.h"
#include "schedule/anchors.h"
#include "schedule/indices.h"
#include "schedule/schedule.h"
#include "transform/transform.h"

enum { NARROW_BYTES = 2, LEAST_BATCHES = 64 };

// A store that all the others are alike to, and that walks along a row; or NULL.
static Inst *find_anchor(const Nest *nest) {
    int last = nest->over->count - 1;
    Set unsettled = find_unsettled(nest->body);
    Inst *anchor = NULL;
    LIST_EACH (access, &nest->accesses) {
        Inst *inst = access->inst;
        if (inst->op == OP_ATOMIC || access->rows & 1U << last ||
            (access->along & 1U << last && inst->memory->element_size > NARROW_BYTES))
            return NULL;
        if (inst->op != OP_STORE)
            continue;
        anchor = anchor ? anchor : inst;
        if (!is_same_place(inst, anchor))
            return NULL;
    }
    return anchor && !nest->has_loops && has_settled_address(&unsettled, anchor) &&
                   walks_densely(nest, anchor, last)
               ? anchor
               : NULL;
}

bool choose_peeled_rows(Schedule *schedule, const Nest *nest) {
    if (!schedule->widens || schedule->fastest != nest->over->count - 1 || !find_anchor(nest))
        return false;
    if (schedule->attempt == 0)
        schedule->next = 1;
    else
        schedule->kind = SCHEDULE_PEELED_ROWS;
    return true;
}

// How many indices of the row come before its first whole batch.
static Inst *count_peeled(Body *body, const Inst *anchor, Inst **indices, int batch) {
    Inst *past = indices_past_alignment(body, anchor, indices, anchor->memory->peeled);
    return ir_with(body, OP_AND, ir_binary(body, OP_SUBTRACT, ir_i64(body, batch), past),
                   batch - 1);
}

static void emit_whole_batch(Body *body, const Inst *over, Inst **indices, Inst *first, int count) {
    int last = over->count - 1;
    Batch batch = {count, (Inst * (*)[MAX_RANK]) NEW_ARRAY(body->arena, Inst *, count * MAX_RANK),
                   1U << last};
    for (int member = 0; member < count; member++)
        for (int axis = 0; axis <= last; axis++)
            batch.indices[member][axis] =
                axis == last ? ir_with(body, OP_ADD, first, member) : indices[axis];
    ir_open(body, ir_new(body, OP_BATCH, SCALAR_BOOL, 0, NULL));
    emit_batch(body, &over->body, &batch);
}

bool carry_out_peeled(Body *body, Schedule *schedule, const Target *target) {
    Nest nest = find_nest(body, (Unrolling){0});
    int last = nest.over->count - 1;
    for (int axis = 0; axis < last; axis++)
        schedule->axes[axis].batch = 1;
    fit_batches(schedule, body, target);
    int batch = schedule->axes[last].batch;
    Inst *anchor = find_anchor(&nest);
    if (!anchor || batch == 1)
        return false;
    Inst *over = take_over(body);
    flatten(body, schedule, over);
    settle_alignments(body);
    anchor->memory->peeled = (int64_t)batch * scalar_info[anchor->type].size;
    Inst *length = over->operands[last];
    Inst *threads_in_row =
        ir_with(body, OP_ADD, ir_with(body, OP_DIVIDE, length, batch), 2 * (Wide)batch);
    Inst *rows = count_indices(body, over, (1U << last) - 1);
    schedule->condition =
        ir_binary(body, OP_LESS_EQUAL, ir_i64(body, (int64_t)LEAST_BATCHES * batch), length);
    schedule->condition_words = "rows are long";
    schedule->threads = ir_i64(body, block_threads(schedule));
    schedule->blocks =
        ir_ceil_divide(body, ir_binary(body, OP_MULTIPLY, rows, threads_in_row), schedule->threads);
    schedule->lead = 0;
    ir_assume(body, schedule->condition);

    Inst *block =
        bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0, NARROW_LIMIT / block_threads(schedule));
    Inst *row =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, block, schedule->threads),
                  bounded_coordinate(body, COORDINATE_LOCAL_ID, 0, 0, block_threads(schedule) - 1));
    Inst *thread = take_digit(body, &row, threads_in_row, last == 0);
    row = last ? row : ir_i64(body, 0);
    ir_if(body, ir_binary(body, OP_LESS, row, rows));
    Inst *indices[MAX_RANK] = {0};
    find_indices(body, over, (1U << last) - 1, row, indices);
    indices[last] = ir_i64(body, 0);
    Inst *peeled = count_peeled(body, anchor, indices, batch);
    // The row's first threads take the single indices.
    Inst *number = ir_with(body, OP_SUBTRACT, thread, 2 * (Wide)batch);
    Open is_batch = ir_if(body, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), number));
    Inst *first = ir_binary(body, OP_ADD, peeled, ir_with(body, OP_MULTIPLY, number, batch));
    ir_if(body, ir_binary(body, OP_LESS, ir_with(body, OP_ADD, first, batch - 1), length));
    emit_whole_batch(body, over, indices, first, batch);
    ir_else(body, is_batch);
    Inst *covered = ir_with(body, OP_AND, ir_binary(body, OP_SUBTRACT, length, peeled), -batch);
    indices[last] = ir_select(body, ir_binary(body, OP_LESS, thread, peeled), thread,
                              ir_binary(body, OP_ADD, thread, covered));
    ir_if(body, ir_binary(body, OP_BELOW, indices[last], length));
    emit_once(body, &over->body, indices);
    body->region = &body->root;
    return true;
}
