// Turns loops that count into OP_FOR, and back. Going by the IR and not by the syntax, this finds a
// `while` that counts as well as a `for`.
#include "analysis/dependence.h"
#include "transform/transform.h"

// A loop that starts with `if (counter >= bound) break;` and ends with `counter += step;`.
typedef struct Count {
    int test;      // the position of that `if`
    Inst *counter; // the read of its register
    Inst *bound, *step;
    bool inclusive; // it also runs at the bound
    Range start;    // of the counter
    bool falls;     // by 1, to the bound
} Count;

// The position of the first branch, block or loop.
static int find_first_control(const Region *region) {
    int position = 0;
    while (position < region->count && op_info[region->items[position]->op].purity != CONTROL)
        position++;
    return position;
}

static Inst *without_widening(Inst *value) {
    if (value->op != OP_CONVERT || !inst_is_integer(value->operands[0]))
        return value;
    Range wide = scalar_range(value->type);
    Range narrow = scalar_range(value->operands[0]->type);
    return wide.low <= narrow.low && narrow.high <= wide.high ? value->operands[0] : value;
}

// Reads the loop's first exit as `bound <= counter` or `bound < counter`, or if it falls the other
// way round.
static bool find_bound(const Inst *loop, Count *count) {
    count->test = find_first_control(&loop->body);
    const Inst *test = count->test < loop->body.count ? loop->body.items[count->test] : NULL;
    if (!test || test->op != OP_IF || test->body.count != 1 || test->otherwise.count ||
        !region_ends(&test->body) || test->body.items[0]->target != loop)
        return false;
    const Inst *leaves = test->operands[0];
    bool negated = leaves->op == OP_NOT;
    const Inst *comparison = negated ? leaves->operands[0] : leaves;
    if (!inst_is(comparison, ORDERS) || !inst_is_integer(comparison->operands[0]))
        return false;
    count->counter = without_widening(comparison->operands[negated == count->falls]);
    count->bound = comparison->operands[negated != count->falls];
    count->inclusive = negated == (comparison->op == OP_LESS_EQUAL);
    return count->counter->op == OP_GET;
}

// The counter must not wrap on its way past the bound, nor the number of passes overflow.
static bool can_fall_to_bound(const Count *count) {
    Range bound = count->bound->range;
    Range all = scalar_range(count->counter->type);
    return bound.low - count->inclusive >= all.low && bound.low >= -(Wide)UINT32_MAX &&
           count->bound->type != SCALAR_U64 && count->start.high < INT64_MAX / 2 &&
           count->start.low > INT64_MIN / 2 && bound.high < INT64_MAX / 2;
}

// The one place that sets the counter must be met by every pass that goes round again.
static Inst *find_step(const Inst *loop, const Count *count) {
    const Register *reg = count->counter->reg;
    const Inst *next = NULL;
    LIST_EACH (item, &loop->body) {
        const Inst *inst = *item;
        bool sets = inst->op == OP_SET && inst->reg == reg;
        if ((sets && next) || region_sets(&inst->body, reg) || region_sets(&inst->otherwise, reg))
            return NULL;
        next = sets ? inst->operands[0] : next;
    }
    if (!next || !next->count || next->operands[0] != count->counter)
        return NULL;
    Wide by;
    if (!count->falls)
        return next->op == OP_ADD ? next->operands[1] : NULL;
    bool is_one = next->count == 2 && inst_constant(next->operands[1], &by) &&
                  by == (next->op == OP_SUBTRACT ? 1 : -1);
    return is_one && (next->op == OP_SUBTRACT || next->op == OP_ADD) && can_fall_to_bound(count)
               ? next->operands[1]
               : NULL;
}

enum { MAX_STEP_DEPTH = 6 };

static bool is_same_each_pass(const Inst *value, const Set *contents, int depth) {
    if (!set_has(contents, value))
        return true;
    if (value->op == OP_GET)
        return !set_has(contents, value->reg);
    bool is_same = depth && inst_is_pure(value);
    for (int i = 0; is_same && i < value->count; i++)
        is_same = is_same_each_pass(value->operands[i], contents, depth - 1);
    return is_same;
}

// What comes before the test also runs when the loop ends, which an OP_FOR has no place for.
static bool head_only_computes(const Inst *loop, const Count *count) {
    for (int i = 0; i < count->test; i++)
        if (!inst_is_pure(loop->body.items[i]) && loop->body.items[i]->op != OP_GET)
            return false;
    return true;
}

// Its index is the number of the pass.
static Open open_falling(Body *body, const Count *count, Inst *first) {
    Inst *distance = ir_binary(body, OP_SUBTRACT, ir_convert(body, SCALAR_I64, first),
                               ir_convert(body, SCALAR_I64, count->bound));
    return ir_for(body, ir_i64(body, 0), ir_with(body, OP_ADD, distance, count->inclusive),
                  ir_i64(body, 1));
}

// The counter is still set on each pass, for the sake of code after the loop; mostly that is dead.
static void emit_counted(Body *body, Inst *loop, const Count *count, Set *contents) {
    Inst *first = ir_get(body, count->counter->reg);
    Open counted =
        count->falls ? open_falling(body, count, first)
                     : ir_for(body, first, count->bound, copy_before(body, count->step, contents));
    Inst *index = count->falls ? ir_binary(body, OP_SUBTRACT, first,
                                           ir_convert(body, first->type, counted.inst))
                               : counted.inst;
    Loop *details = counted.inst->loop = loop->loop;
    details->inclusive = count->inclusive && !count->falls;
    int kept = 0;
    LIST_EACH (induction, &details->inductions) {
        if (induction->reg != count->counter->reg)
            details->inductions.items[kept++] = *induction;
        else
            details->rises = induction->direction > 0 && !count->falls;
    }
    details->inductions.count = kept;
    for (int i = 0; i < loop->body.count; i++)
        if (i != count->test && loop->body.items[i] != count->counter)
            ir_append(body, loop->body.items[i]);
    ir_close(body, counted);
    Map replacements = {body->arena};
    map_put(&replacements, count->counter, index);
    map_put(&replacements, loop, counted.inst);
    region_replace(&counted.inst->body, &replacements);
}

// What the counter was last set to, where that is plain from the instructions before the loop.
static Range start_range(const Region *before, const Register *reg) {
    for (int i = before->count - 1; i >= 0; i--) {
        const Inst *inst = before->items[i];
        if (inst->op == OP_SET && inst->reg == reg)
            return inst->operands[0]->range;
        if (region_sets(&inst->body, reg) || region_sets(&inst->otherwise, reg))
            break;
    }
    return scalar_range(reg->type);
}

static bool find_count(Body *body, const Inst *loop, bool falls, Count *count) {
    count->falls = falls;
    if (!find_bound(loop, count))
        return false;
    if (falls)
        count->start = start_range(body->region, count->counter->reg);
    count->step = find_step(loop, count);
    return count->step != NULL;
}

static Inst *count_loop(Body *body, Inst *loop, void *any) {
    Count count = {0};
    if (loop->op != OP_LOOP ||
        (!find_count(body, loop, false, &count) && !find_count(body, loop, true, &count)))
        return ir_append(body, loop);
    // The bound may be loaded, as at the end of a sparse row.
    hoist_from_loop(body, loop, count.test);
    count.test = find_first_control(&loop->body);
    Set contents = find_loop_contents(body->arena, loop);
    if (!set_has(&contents, count.counter) || set_has(&contents, count.bound) ||
        !head_only_computes(loop, &count) ||
        !is_same_each_pass(count.step, &contents, MAX_STEP_DEPTH))
        return ir_append(body, loop);
    emit_counted(body, loop, &count, &contents);
    *(bool *)any = true;
    return NULL;
}

bool count_loops(Body *body) {
    bool any = false;
    if (region_has(&body->root, OP_LOOP))
        region_rewrite(body, &body->root, count_loop, &any);
    return any;
}

static bool retarget(Inst *inst, void *context) {
    Inst *const *old_and_new = (Inst *const *)context;
    if (inst->op == OP_BREAK && inst->target == old_and_new[0])
        inst->target = old_and_new[1];
    return false;
}

static Inst *lower_loop(Body *body, Inst *counted, void *context) {
    (void)context;
    if (counted->op != OP_FOR)
        return ir_append(body, counted);
    Inst *end = counted->operands[1];
    Inst *step = counted->operands[2];
    Register *counter = ir_register(body, counted->type);
    ir_set(body, counter, counted->operands[0]);
    Open loop = ir_loop(body);
    Loop *details = loop.inst->loop = counted->loop;
    Inst *index = ir_get(body, counter);
    Inst *goes_on = ir_binary(body, details->inclusive ? OP_LESS_EQUAL : OP_LESS,
                              ir_convert(body, end->type, index), end);
    ir_break_if(body, ir_unary(body, OP_NOT, goes_on), loop.inst);
    region_any(&counted->body, retarget, (void *)(Inst *[]){counted, loop.inst});
    Map replacements = {body->arena};
    map_put(&replacements, counted, index);
    region_replace(&counted->body, &replacements);
    ir_append_all(body, &counted->body);
    ir_set(body, counter, ir_binary(body, OP_ADD, index, step));
    ir_close(body, loop);
    if (details->rises)
        list_push(body->arena, &details->inductions, index_induction(counted, counter));
    details->inclusive = details->rises = false;
    return NULL;
}

bool lower_loops(Body *body) {
    bool any = region_has(&body->root, OP_FOR);
    if (any)
        region_rewrite(body, &body->root, lower_loop, NULL);
    return any;
}
