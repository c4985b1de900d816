// Tests once, before a loop, the checks that it would make on every pass. An index such as
// `row * n + t` moves one way as `t` rises, so it is in range throughout if it is at both ends.
#include "analysis/dependence.h"
#include "transform/versions.h"

enum { MAX_DEPTH = 8 };

// A value on the first pass and on the last, in i64, where it is exact; and bounds on both.
typedef struct Ends {
    Inst *at[2];
    Range range;
} Ends;

typedef struct RangeTest {
    LoopView *view;
    Ends index;
    Inst *holds;
} RangeTest;

static void require(RangeTest *test, Op op, Inst *left, Inst *right) {
    Body *body = test->view->body;
    test->holds = ir_binary(body, OP_AND, test->holds, ir_binary(body, op, left, right));
}

static bool is_within(Range range, Scalar type) {
    return range.low >= scalar_range(type).low && range.high <= scalar_range(type).high;
}

static Range combine_ranges(Op op, Range a, Range b) {
    if (op == OP_ADD)
        return (Range){a.low + b.low, a.high + b.high};
    if (op == OP_SUBTRACT)
        return (Range){a.low - b.high, a.high - b.low};
    Range range = {a.low * b.low, a.low * b.low};
    Wide corners[] = {a.low * b.high, a.high * b.low, a.high * b.high};
    for (int i = 0; i < COUNT_OF(corners); i++)
        range = range_union(range, (Range){corners[i], corners[i]});
    return range;
}

static bool find_ends(RangeTest *test, Inst *value, int depth, Ends *ends);

static bool find_ends_of_arithmetic(RangeTest *test, const Inst *value, int depth, Ends *ends) {
    LoopView *view = test->view;
    Ends right;
    if (!find_ends(test, value->operands[0], depth - 1, ends))
        return false;
    if (value->op == OP_CONVERT)
        return true;
    bool is_linear = value->op != OP_MULTIPLY || !(sources_of(view, value->operands[0]) &
                                                   sources_of(view, value->operands[1]) & BY_LOOP);
    if (!is_linear || !find_ends(test, value->operands[1], depth - 1, &right))
        return false;
    for (int end = 0; end < 2; end++)
        ends->at[end] = ir_binary(view->body, value->op, ends->at[end], right.at[end]);
    ends->range = combine_ranges(value->op, ends->range, right.range);
    return is_within(ends->range, SCALAR_I64);
}

// What was proved of a value inside the loop may rest on its checks, so none of that is used.
static bool find_ends(RangeTest *test, Inst *value, int depth, Ends *ends) {
    LoopView *view = test->view;
    Body *body = view->body;
    if (value == view->loop) {
        *ends = test->index;
        return true;
    }
    if (!inst_is_integer(value) || value->type == SCALAR_U64)
        return false;
    bool is_inside = set_has(&view->contents, value);
    bool is_arithmetic = value->op == OP_ADD || value->op == OP_SUBTRACT ||
                         value->op == OP_MULTIPLY || value->op == OP_CONVERT;
    if (is_inside && is_arithmetic && depth && find_ends_of_arithmetic(test, value, depth, ends)) {
        // A narrower type would wrap where the ends leave it.
        Range all = scalar_range(value->type);
        for (int end = 0; end < 2 && !is_within(ends->range, value->type); end++) {
            require(test, OP_LESS_EQUAL, ir_integer(body, SCALAR_I64, all.low), ends->at[end]);
            require(test, OP_LESS_EQUAL, ends->at[end], ir_integer(body, SCALAR_I64, all.high));
        }
        ends->range = is_within(ends->range, value->type) ? ends->range : all;
        return true;
    }
    if (sources_of(view, value) & BY_ANY_PASS)
        return false;
    Inst *same = ir_convert(body, SCALAR_I64, copy_before(body, value, &view->contents));
    *ends = (Ends){{same, same}, is_inside ? scalar_range(value->type) : value->range};
    return true;
}

static bool require_check(RangeTest *test, Inst *condition) {
    LoopView *view = test->view;
    Body *body = view->body;
    if (!(sources_of(view, condition) & BY_ANY_PASS)) {
        test->holds =
            ir_binary(body, OP_AND, test->holds, copy_before(body, condition, &view->contents));
        return true;
    }
    Ends left;
    Ends right;
    if ((condition->op != OP_BELOW && !inst_is(condition, ORDERS)) ||
        !find_ends(test, condition->operands[0], MAX_DEPTH, &left) ||
        !find_ends(test, condition->operands[1], MAX_DEPTH, &right))
        return false;
    for (int end = 0; end < 2; end++) {
        require(test, condition->op == OP_BELOW ? OP_LESS : condition->op, left.at[end],
                right.at[end]);
        if (condition->op == OP_BELOW)
            require(test, OP_LESS_EQUAL, ir_i64(body, 0), left.at[end]);
    }
    return true;
}

// With a step that is no constant, the last index may be less than this, which makes the test
// strict but spares a division.
static Ends index_ends(Body *body, const Inst *loop) {
    const Inst *first = loop->operands[0];
    const Inst *end = loop->operands[1];
    Inst *last = ir_with(body, OP_SUBTRACT, ir_convert(body, SCALAR_I64, loop->operands[1]),
                         !loop->loop->inclusive);
    Inst *start = ir_convert(body, SCALAR_I64, loop->operands[0]);
    Wide step;
    if (inst_constant(loop->operands[2], &step) && step > 1) {
        Inst *length = ir_convert(body, SCALAR_U64, ir_binary(body, OP_SUBTRACT, last, start));
        Inst *past = ir_with(body, OP_REMAINDER, length, step);
        last = ir_binary(body, OP_SUBTRACT, last, ir_convert(body, SCALAR_I64, past));
    }
    return (Ends){{start, last},
                  {first->range.low,
                   end->range.high > first->range.low ? end->range.high : first->range.low}};
}

Inst *test_checks_first(LoopView *view, Set *covered) {
    Body *body = view->body;
    const Inst *loop = view->loop;
    Inst *end = loop->operands[1];
    Inst *step = loop->operands[2];
    Op goes_on = loop->loop->inclusive ? OP_LESS_EQUAL : OP_LESS;
    RangeTest test = {view, index_ends(body, loop), ir_bool(body, true)};
    Inst *highest = ir_integer(body, loop->type, scalar_range(loop->type).high);
    Inst *room = ir_convert(body, end->type, ir_binary(body, OP_SUBTRACT, highest, step));
    require(&test, OP_LESS, ir_zero(body, loop->type), step);
    require(&test, loop->loop->inclusive ? OP_LESS : OP_LESS_EQUAL, end, room);
    // A check in a branch, or in a loop that may be left, need not hold at the ends.
    bool has_ends = end->type != SCALAR_U64 && !loop_may_be_left(view);
    for (int i = 0; has_ends && i < loop->body.count; i++) {
        const Inst *check = loop->body.items[i];
        Inst *before = test.holds;
        if (check->op == OP_CHECK && require_check(&test, check->operands[0]))
            set_add(covered, check);
        else
            test.holds = before;
    }
    Inst *runs = ir_binary(body, goes_on, ir_convert(body, end->type, loop->operands[0]), end);
    return ir_binary(body, OP_OR, ir_unary(body, OP_NOT, runs), test.holds);
}
