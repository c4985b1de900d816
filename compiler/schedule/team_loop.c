// Deals a loop's passes out to the members of a team, so that neighbours touch neighbouring
// elements.
#include "schedule/indices.h"
#include "schedule/team.h"

enum { MAX_WIDE_CODE = 1500, MAX_NARROW_CODE = 600 };

// Whether every row's first pass is as well aligned as the row.
static bool starts_aligned(LoopView *view, const Inst *access, int64_t bytes) {
    Form position;
    position_in_row(access, &position);
    int kept = 0;
    for (int i = 0; i < position.count; i++)
        if (position.terms[i].atom != view->loop)
            position.terms[kept++] = position.terms[i];
    position.count = kept;
    return form_alignment(&position, bytes) == bytes;
}

int passes_at_once(LoopView *view) {
    int64_t smallest = WIDEST_ACCESS;
    int64_t least_step = 0; // see choose_wide_batches
    LIST_EACH (access, &view->accesses) {
        if (!is_stream(view, *access) || (*access)->op == OP_ATOMIC)
            continue;
        int64_t stride = loop_stride(view, *access) | WIDEST_ACCESS;
        stride &= -stride;
        smallest = stride < smallest ? stride : smallest;
        stride /= (*access)->op == OP_LOAD ? 2 : 1;
        least_step = stride > least_step ? stride : least_step;
    }
    int count = (int)(WIDEST_ACCESS / (least_step > smallest ? least_step : smallest));
    while (count > 1 && count * region_cost(&view->loop->body) > MAX_WIDE_CODE)
        count /= 2;
    Wide first;
    if (!inst_constant(view->loop->operands[0], &first) || first % count ||
        region_has_any(&view->loop->body, REPEATS))
        return 1;
    LIST_EACH (access, &view->accesses) {
        if (!is_stream(view, *access))
            continue;
        int64_t bytes = loop_stride(view, *access) * count | WIDEST_ACCESS;
        if ((*access)->op == OP_ATOMIC || !starts_aligned(view, *access, bytes & -bytes))
            return 1;
    }
    return count;
}

// A step is `at_once` neighbouring passes.
typedef struct Dealer {
    Team *team;
    const Inst *loop;
    const PartialList *partials;
    int at_once;
    Inst *steps;
} Dealer;

static bool use_twin(Inst *inst, void *twins) {
    Memory *twin = inst_is(inst, ACCESSES) ? map_get(twins, inst->memory) : NULL;
    if (twin)
        inst->memory = twin;
    return false;
}

static Inst *guard_effect(Body *body, Inst *inst, void *is_due) {
    if (!inst_is(inst, ACCESSES) || inst->op == OP_LOAD)
        return ir_append(body, inst);
    Open guard = ir_if(body, is_due);
    ir_append(body, inst);
    ir_close(body, guard);
    return inst;
}

static void emit_step(const Dealer *dealer, Inst *step, Inst *is_due) {
    Body *body = dealer->team->body;
    const Inst *loop = dealer->loop;
    Inst *first = ir_with(body, OP_MULTIPLY, step, dealer->at_once);
    Inst *last = index_of_pass(body, loop, loop->operands[0],
                               ir_with(body, OP_ADD, first, dealer->at_once - 1));
    // The staging pass is to find that the whole step is inside its buffers.
    ir_assume(body, ir_binary(body, OP_BELOW, step, dealer->steps));
    ir_assume(body, ir_binary(body, loop->loop->inclusive ? OP_LESS_EQUAL : OP_LESS,
                              ir_convert(body, loop->operands[1]->type, last), loop->operands[1]));
    Open batch = ir_open(
        body, ir_new(body, dealer->at_once > 1 ? OP_BATCH : OP_BLOCK, SCALAR_BOOL, 0, NULL));
    for (int i = 0; i < dealer->at_once; i++) {
        Map copies = {body->arena};
        map_put(&copies, loop,
                index_of_pass(body, loop, loop->operands[0], ir_with(body, OP_ADD, first, i)));
        region_copy(body, &loop->body, &copies);
    }
    ir_close(body, batch);
    if (is_due)
        region_rewrite(body, &batch.inst->body, guard_effect, is_due);
    if (dealer->at_once > 1)
        region_any(&batch.inst->body, use_twin, &dealer->team->twins);
}

// A step past the end is made at the last one's place, and then undone. A branch round it would
// make its loads wait for those of the step before. `most` is how far `first` is from the last.
static void emit_step_if_due(const Dealer *dealer, Inst *first, Inst *distance, Inst *most) {
    Body *body = dealer->team->body;
    const PartialList *partials = dealer->partials;
    Inst *is_due = ir_binary(body, OP_LESS_EQUAL, distance, most);
    InstList before = {0};
    LIST_EACH (partial, partials)
        list_push(body->arena, &before, ir_get(body, partial->reg));
    Inst *taken = ir_convert(body, SCALAR_I64, ir_binary(body, OP_MIN, distance, most));
    emit_step(dealer, ir_binary(body, OP_ADD, first, taken), is_due);
    for (int i = 0; i < partials->count; i++) {
        Register *reg = partials->items[i].reg;
        ir_set(body, reg, ir_select(body, is_due, ir_get(body, reg), before.items[i]));
    }
}

static void emit_last_steps(const Dealer *dealer, Inst *first, Inst *gap, int count) {
    Body *body = dealer->team->body;
    Inst *left = ir_binary(body, OP_SUBTRACT, dealer->steps, first);
    Inst *most = ir_convert(body, SCALAR_I32,
                            ir_with(body, OP_MIN, ir_with(body, OP_SUBTRACT, left, 1), INT32_MAX));
    ir_assume(body, ir_binary(body, OP_LESS_EQUAL, ir_zero(body, SCALAR_I32), most));
    emit_step(dealer, first, NULL);
    for (int i = 1; i < count; i++)
        emit_step_if_due(dealer, first,
                         ir_with(body, OP_MULTIPLY, ir_convert(body, SCALAR_I32, gap), i), most);
}

// A member takes several steps at a time. Single passes are cheap beside the test of whether each is
// due, so they get a version without that; and a warp's lie side by side, where their addresses
// differ by constants.
static void emit_steps(const Dealer *dealer, Inst *start, int in_flight, int64_t room) {
    Team *team = dealer->team;
    Body *body = team->body;
    const Region *pass = &dealer->loop->body;
    while (in_flight > 1 &&
           (in_flight * dealer->at_once * region_cost(pass) > room || region_has_any(pass, REPEATS)))
        in_flight = (in_flight + 1) / 2;
    bool is_by_warps = dealer->at_once == 1 && !team->is_spread;
    Inst *rank =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, team->part, team->size), team->member);
    Inst *gap = is_by_warps ? ir_with(body, OP_MIN, team->all_members, WARP_SIZE) : team->all_members;
    Inst *lane = is_by_warps ? ir_with(body, OP_AND, rank, WARP_SIZE - 1) : rank;
    Inst *before =
        ir_with(body, OP_MULTIPLY, ir_binary(body, OP_SUBTRACT, rank, lane), in_flight);
    Open loop = ir_for(body, ir_binary(body, OP_ADD, start, ir_binary(body, OP_ADD, before, lane)),
                       dealer->steps, ir_with(body, OP_MULTIPLY, team->all_members, in_flight));
    loop.inst->loop->unroll = 1;
    loop.inst->loop->rises = true;
    if (dealer->at_once == 1 && in_flight > 1) {
        Inst *usual = is_by_warps ? ir_i64(body, WARP_SIZE) : gap;
        Inst *end = ir_binary(body, OP_ADD, ir_binary(body, OP_SUBTRACT, loop.inst, lane),
                              ir_with(body, OP_MULTIPLY, usual, in_flight));
        Open whole = ir_if(body, ir_binary(body, OP_AND, ir_binary(body, OP_EQUAL, gap, usual),
                                           ir_binary(body, OP_LESS_EQUAL, end, dealer->steps)));
        for (int i = 0; i < in_flight; i++)
            emit_step(dealer, ir_binary(body, OP_ADD, loop.inst, ir_with(body, OP_MULTIPLY, usual, i)),
                      NULL);
        ir_else(body, whole);
    }
    emit_last_steps(dealer, loop.inst, gap, in_flight);
    ir_close(body, loop);
}

void share_passes(Team *team, LoopView *view, Inst *loop, const PartialList *partials) {
    Body *body = team->body;
    Inst *passes = count_loop_passes(body, loop, loop->operands[0], loop->operands[1]);
    int at_once = team->is_spread ? 1 : passes_at_once(view);
    Register *done = ir_register(body, SCALAR_I64);
    ir_set(body, done, ir_i64(body, 0));
    if (at_once > 1) {
        Open aligned = ir_if(body, team->is_aligned);
        Dealer wide = {team, loop, partials, at_once, ir_with(body, OP_DIVIDE, passes, at_once)};
        emit_steps(&wide, ir_i64(body, 0), WIDE_IN_FLIGHT, MAX_WIDE_CODE);
        ir_set(body, done, ir_with(body, OP_MULTIPLY, wide.steps, at_once));
        ir_close(body, aligned);
    }
    emit_steps(&(Dealer){team, loop, partials, 1, passes},
               ir_get(body, done), NARROW_IN_FLIGHT, MAX_NARROW_CODE);
}
