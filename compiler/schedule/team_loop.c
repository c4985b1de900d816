// Deals a loop's passes out to the members of a team, so that neighbours touch neighbouring
// elements.
#include "schedule/indices.h"
#include "schedule/team.h"

enum { MAX_WIDE_CODE = 1500, MAX_NARROW_CODE = 450, SMALL_PASS_BYTES = 4 };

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
    bool
        is_by_warps; // a warp's steps lie side by side, so that their addresses differ by constants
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
// make its loads wait for those of the step before.
static void emit_step_if_due(const Dealer *dealer, Inst *step, Inst *is_due) {
    Body *body = dealer->team->body;
    const PartialList *partials = dealer->partials;
    Inst **before = (Inst **)NEW_ARRAY(body->arena, Inst *, partials->count);
    for (int i = 0; i < partials->count; i++)
        before[i] = ir_get(body, partials->items[i].reg);
    emit_step(dealer, step, is_due);
    for (int i = 0; i < partials->count; i++) {
        Register *reg = partials->items[i].reg;
        ir_set(body, reg, ir_select(body, is_due, ir_get(body, reg), before[i]));
    }
}

// Each place is found from the one before. Multiples of the gap would be kept from round to round,
// in registers that ptxas would then deny to the loads.
static void emit_last_steps(const Dealer *dealer, Inst *first, Inst *gap, int count) {
    Body *body = dealer->team->body;
    Inst *left = ir_binary(body, OP_SUBTRACT, dealer->steps, first);
    Inst *most = ir_convert(body, SCALAR_I32,
                            ir_with(body, OP_MIN, ir_with(body, OP_SUBTRACT, left, 1), 1 << 30));
    ir_assume(body, ir_binary(body, OP_LESS_EQUAL, ir_zero(body, SCALAR_I32), most));
    gap = ir_convert(body, SCALAR_I32, gap);
    // Within a warp, the gap is a power of two.
    Inst *gaps = dealer->is_by_warps ? ir_binary(body, OP_SHIFT_RIGHT, most,
                                                 ir_math(body, PRIMITIVE_CTZ, SCALAR_I32, 1, &gap))
                                     : NULL;
    Inst *distance = ir_zero(body, SCALAR_I32);
    emit_step(dealer, first, NULL);
    for (int i = 1; i < count; i++) {
        Inst *further = ir_binary(body, OP_ADD, distance, gap);
        Inst *is_due = gaps ? ir_binary(body, OP_LESS_EQUAL, ir_integer(body, SCALAR_I32, i), gaps)
                            : ir_binary(body, OP_LESS_EQUAL, further, most);
        distance = ir_binary(body, OP_MIN, further, most);
        emit_step_if_due(
            dealer, ir_binary(body, OP_ADD, first, ir_convert(body, SCALAR_I64, distance)), is_due);
    }
}

static int steps_that_fit(const Inst *loop, int at_once, int wanted, int64_t room) {
    while (wanted > 1 && (wanted * at_once * region_cost(&loop->body) > room ||
                          region_has_any(&loop->body, REPEATS)))
        wanted = (wanted + 1) / 2;
    return wanted;
}

int single_passes_in_flight(LoopView *view) {
    int bytes = 0;
    LIST_EACH (access, &view->accesses)
        bytes += (*access)->op == OP_LOAD ? scalar_info[(*access)->type].size : 0;
    return steps_that_fit(view->loop, 1, NARROW_IN_FLIGHT * (bytes <= SMALL_PASS_BYTES ? 2 : 1),
                          MAX_NARROW_CODE);
}

// Single passes are cheap beside the test of whether each is due, so they get a version without it.
static void open_unless_whole(const Dealer *dealer, Inst *first, Inst *lane, Inst *gap, int count) {
    Body *body = dealer->team->body;
    Inst *usual = dealer->is_by_warps ? ir_i64(body, WARP_SIZE) : gap;
    Inst *left =
        ir_binary(body, OP_SUBTRACT, dealer->steps, ir_binary(body, OP_SUBTRACT, first, lane));
    Inst *is_whole = ir_binary(body, OP_LESS_EQUAL, ir_with(body, OP_MULTIPLY, usual, count), left);
    Open whole =
        ir_if(body, ir_binary(body, OP_AND, ir_binary(body, OP_EQUAL, gap, usual), is_whole));
    for (int i = 0; i < count; i++)
        emit_step(dealer, ir_binary(body, OP_ADD, first, ir_with(body, OP_MULTIPLY, usual, i)),
                  NULL);
    ir_else(body, whole);
}

// A float `sum` adds up each round apart, which makes its error less by a round's terms. Gives what
// each partial had before, or NULL.
static InstList start_round(const Dealer *dealer, int count) {
    Body *body = dealer->team->body;
    bool has_groups = dealer->loop->loop->may_regroup && count * dealer->at_once > 1;
    InstList before = {0};
    LIST_EACH (partial, dealer->partials) {
        bool is_apart = has_groups && partial->op == OP_ADD && scalar_is_float(partial->reg->type);
        list_push(body->arena, &before, is_apart ? ir_get(body, partial->reg) : NULL);
        if (is_apart)
            ir_set(body, partial->reg, ir_real(body, partial->reg->type, -0.0));
    }
    return before;
}

static void end_round(const Dealer *dealer, const InstList *before) {
    Body *body = dealer->team->body;
    for (int i = 0; i < before->count; i++) {
        Register *reg = dealer->partials->items[i].reg;
        if (before->items[i])
            ir_set(body, reg, ir_binary(body, OP_ADD, before->items[i], ir_get(body, reg)));
    }
}

// A member takes `count` steps in each round.
static void emit_steps(const Dealer *dealer, Inst *start, int count) {
    Team *team = dealer->team;
    Body *body = team->body;
    Region *outside = body->region;
    bool is_by_warps = dealer->is_by_warps;
    Inst *rank =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, team->part, team->size), team->member);
    Inst *gap =
        is_by_warps ? ir_with(body, OP_MIN, team->all_members, WARP_SIZE) : team->all_members;
    Inst *lane = is_by_warps ? ir_with(body, OP_AND, rank, WARP_SIZE - 1) : rank;
    Inst *skipped = ir_with(body, OP_MULTIPLY, ir_binary(body, OP_SUBTRACT, rank, lane), count);
    start = ir_binary(body, OP_ADD, start, ir_binary(body, OP_ADD, skipped, lane));
    ir_if(body, ir_binary(body, OP_LESS, start, dealer->steps));
    // It never goes past the last step, so it is as narrow as their count.
    Register *next = ir_register(body, SCALAR_I64);
    ir_set(body, next, start);
    Open rounds = ir_loop(body);
    rounds.inst->loop->unroll = 1;
    Inst *first = ir_get(body, next);
    ir_assume(body, ir_binary(body, OP_BELOW, first, dealer->steps));
    Inst *left = ir_binary(body, OP_SUBTRACT, dealer->steps, first);
    InstList before = start_round(dealer, count);
    if (dealer->at_once == 1 && count > 1)
        open_unless_whole(dealer, first, lane, gap, count);
    // Only a sorted team is sure to have work for most of a long round.
    int part = count > NARROW_IN_FLIGHT && !team->is_sorted ? count / 2 : count;
    Inst *reach = ir_with(body, OP_MULTIPLY, gap, part);
    if (part < count) {
        Inst *end = ir_binary(body, OP_MIN, left, ir_with(body, OP_MULTIPLY, reach, 2));
        Inst *half = ir_for(body, ir_i64(body, 0), end, reach).inst;
        half->loop->unroll = 1;
        half->loop->rises = true;
        emit_last_steps(dealer, ir_binary(body, OP_ADD, first, half), gap, part);
    } else {
        emit_last_steps(dealer, first, gap, count);
    }
    body->region = &rounds.inst->body;
    end_round(dealer, &before);
    Inst *stride = ir_with(body, OP_MULTIPLY, team->all_members, count);
    ir_break_if(body, ir_binary(body, OP_LESS_EQUAL, left, stride), rounds.inst);
    ir_set(body, next, ir_binary(body, OP_ADD, first, stride));
    body->region = outside;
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
        emit_steps(&wide, ir_i64(body, 0),
                   steps_that_fit(loop, at_once, WIDE_IN_FLIGHT, MAX_WIDE_CODE));
        ir_set(body, done, ir_with(body, OP_MULTIPLY, wide.steps, at_once));
        ir_close(body, aligned);
    }
    emit_steps(&(Dealer){team, loop, partials, 1, passes, !team->is_spread}, ir_get(body, done),
               single_passes_in_flight(view));
}
