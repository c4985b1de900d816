// Deals a loop's passes out to the members of a team, so that neighbours touch neighbouring
// elements.
#include "schedule/indices.h"
#include "schedule/team.h"

enum { MAX_WIDE_CODE = 1500, MAX_NARROW_CODE = 500, WIDE_IN_FLIGHT = 4, NARROW_IN_FLIGHT = 8 };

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
    int at_once;
    Inst *steps;
} Dealer;

static bool use_twin(Inst *inst, void *twins) {
    Memory *twin = inst_is(inst, ACCESSES) ? map_get(twins, inst->memory) : NULL;
    if (twin)
        inst->memory = twin;
    return false;
}

static void emit_step(const Dealer *dealer, Inst *step) {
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
    if (dealer->at_once > 1)
        region_any(&batch.inst->body, use_twin, &dealer->team->twins);
}

// A sum of floats takes its terms a group at a time, which makes its error that many times less.
// Gives what each reduction had before the group, or NULL.
static Inst **open_group(Body *body, const Loop *loop) {
    Inst **before = (Inst **)NEW_ARRAY(body->arena, Inst *, loop->reductions.count);
    for (int i = 0; i < loop->reductions.count; i++) {
        Register *reg = loop->reductions.items[i].reg;
        if (loop->reductions.items[i].op != OP_ADD || !scalar_is_float(reg->type))
            continue;
        before[i] = ir_get(body, reg);
        ir_set(body, reg, ir_real(body, reg->type, -0.0));
    }
    return before;
}

static void close_group(Body *body, const Loop *loop, Inst *const *before) {
    for (int i = 0; i < loop->reductions.count; i++) {
        Register *reg = loop->reductions.items[i].reg;
        if (before[i])
            ir_set(body, reg, ir_binary(body, OP_ADD, before[i], ir_get(body, reg)));
    }
}

// Takes `count` steps at a time, a team's size apart, while that many are left. Gives the next
// step.
static Inst *emit_steps(const Dealer *dealer, Inst *first, int count) {
    Body *body = dealer->team->body;
    Inst *size = dealer->team->all_members;
    Register *next = ir_register(body, SCALAR_I64);
    ir_set(body, next, first);
    Inst *stride = ir_with(body, OP_MULTIPLY, size, count);
    Inst *end =
        ir_binary(body, OP_SUBTRACT, dealer->steps, ir_with(body, OP_MULTIPLY, size, count - 1));
    Open loop = ir_for(body, first, end, stride);
    loop.inst->loop->unroll = 1;
    loop.inst->loop->rises = true;
    Inst **before = count * dealer->at_once > 1 ? open_group(body, dealer->loop->loop) : NULL;
    for (int i = 0; i < count; i++)
        emit_step(dealer, ir_binary(body, OP_ADD, loop.inst, ir_with(body, OP_MULTIPLY, size, i)));
    if (before)
        close_group(body, dealer->loop->loop, before);
    ir_set(body, next, ir_binary(body, OP_ADD, loop.inst, stride));
    ir_close(body, loop);
    return ir_get(body, next);
}

static void emit_all_steps(const Dealer *dealer, Inst *first, int in_flight, int64_t room) {
    while (in_flight > 1 && in_flight * dealer->at_once * region_cost(&dealer->loop->body) > room)
        in_flight /= 2;
    if (in_flight > 1 && !region_has_any(&dealer->loop->body, REPEATS))
        first = emit_steps(dealer, first, in_flight);
    emit_steps(dealer, first, 1);
}

void share_passes(Team *team, LoopView *view, Inst *loop) {
    Body *body = team->body;
    Inst *passes = count_loop_passes(body, loop, loop->operands[0], loop->operands[1]);
    int at_once = team->is_spread ? 1 : passes_at_once(view);
    Inst *rank =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, team->part, team->size), team->member);
    Register *done = ir_register(body, SCALAR_I64);
    ir_set(body, done, ir_i64(body, 0));
    if (at_once > 1) {
        Open aligned = ir_if(body, team->is_aligned);
        Dealer wide = {team, loop, at_once, ir_with(body, OP_DIVIDE, passes, at_once)};
        emit_all_steps(&wide, rank, WIDE_IN_FLIGHT, MAX_WIDE_CODE);
        ir_set(body, done, ir_with(body, OP_MULTIPLY, wide.steps, at_once));
        ir_close(body, aligned);
    }
    bool is_ragged = sources_of(view, view->loop->operands[0]) & BY_STATE;
    emit_all_steps(&(Dealer){team, loop, 1, passes},
                   ir_binary(body, OP_ADD, ir_get(body, done), rank),
                   is_ragged ? WIDE_IN_FLIGHT : NARROW_IN_FLIGHT, MAX_NARROW_CODE);
}
