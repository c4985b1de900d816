// Finds what a fast variant would gain by assuming, and that its stub can test. These passes only
// add assumptions; the simplifier draws the conclusions, so a poor guess here costs only speed.
#include "analysis/accesses.h"
#include "analysis/dependence.h"
#include "build/build.h"
#include "transform/transform.h"

enum { MAX_CONDITIONS = 48, MAX_SEARCH_DEPTH = 6, MAX_COUNTERS = 8 };

// The lowest and highest values of an index or a loop's counter.
typedef struct Sweep {
    Inst *atom, *first, *end;
    bool inclusive;
} Sweep;

typedef struct Assumer {
    Body *body;
    InstList *conditions;
    LaunchValues launch;
    Set seen;
    Sweep sweeps[MAX_RANK + MAX_COUNTERS];
    int sweep_count;
    unsigned swept; // as bits: the sweeps that the value at hand has used
} Assumer;

static Assumer open_assumer(Body *body, InstList *conditions) {
    return (Assumer){body, conditions, find_launch_values(body), {body->arena}};
}

static void assume(Assumer *assumer, Inst *condition) {
    if (assumer->conditions->count == MAX_CONDITIONS)
        return;
    list_push(assumer->body->arena, assumer->conditions, condition);
    ir_assume(assumer->body, condition);
}

// What `visit` assumes goes before all the rest. Returns whether there was any.
static bool assume_first(Body *body, InstList *conditions, bool (*visit)(Inst *, void *)) {
    Assumer assumer = open_assumer(body, conditions);
    int before = conditions->count;
    Region rest = ir_take(body, &body->root);
    region_any(&rest, visit, &assumer);
    ir_append_all(body, &rest);
    return conditions->count > before;
}

// Whether the value is about as small as an index, once divisors are positive.
static bool is_small(Inst *value) {
    Range range = value->range;
    if (range.low >= -(Wide)UINT32_MAX && range.high <= UINT32_MAX)
        return true;
    return (inst_is(value, DIVIDES) || value->op == OP_CONVERT) &&
           inst_is_integer(value->operands[0]) && is_small(value->operands[0]);
}

static bool assume_divisor(Inst *inst, void *context) {
    Assumer *assumer = context;
    Body *body = assumer->body;
    if (!inst_is(inst, DIVIDES) || !inst_is_integer(inst) ||
        is_launch_value(&assumer->launch, inst))
        return false;
    Inst *divisor = inst->operands[1];
    if (inst_constant(divisor, NULL) || !is_launch_value(&assumer->launch, divisor) ||
        !set_add(&assumer->seen, divisor))
        return false;
    Inst *copy = value_copy(body, divisor, NULL, NULL);
    if (divisor->range.low < 1)
        assume(assumer, ir_binary(body, OP_LESS, ir_zero(body, inst->type), copy));
    if (divisor->range.high > INT32_MAX && is_small(inst->operands[0]))
        assume(assumer, ir_with(body, OP_LESS_EQUAL, copy, INT32_MAX));
    return false;
}

bool assume_plain_divisors(Body *body, InstList *conditions) {
    return assume_first(body, conditions, assume_divisor);
}

static void assume_addends_small(Assumer *assumer, Inst *value, int depth) {
    Body *body = assumer->body;
    bool scales = value->op == OP_MULTIPLY && inst_constant(value->operands[1], NULL);
    if (depth && (value->op == OP_ADD || value->op == OP_SUBTRACT || scales))
        for (int i = 0; i < value->count; i++)
            assume_addends_small(assumer, value->operands[i], depth - 1);
    if (value->op != OP_INPUT || value->input.kind != INPUT_VALUE || value->type != SCALAR_I64 ||
        (value->range.low >= -NARROW_LIMIT && value->range.high <= NARROW_LIMIT) ||
        !set_add(&assumer->seen, value))
        return;
    assume(assumer, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, -NARROW_LIMIT), value));
    assume(assumer, ir_with(body, OP_LESS_EQUAL, value, NARROW_LIMIT));
}

static bool assume_offsets(Inst *inst, void *assumer) {
    if (inst->op == OP_CHECK && inst->operands[0]->op == OP_BELOW &&
        inst->operands[0]->operands[0]->op != OP_INPUT)
        assume_addends_small(assumer, inst->operands[0]->operands[0], MAX_SEARCH_DEPTH);
    return false;
}

bool assume_small_offsets(Body *body, InstList *conditions) {
    return assume_first(body, conditions, assume_offsets);
}

static Inst *copy_as_i64(Body *body, Inst *value) {
    return ir_convert(body, SCALAR_I64, value_copy(body, value, NULL, NULL));
}

static Inst *extreme(Assumer *assumer, Inst *value, bool highest);

// A sweep that came twice might pull both ways, and then the extreme is never reached.
static Inst *extreme_of_atom(Assumer *assumer, Inst *atom, bool highest) {
    Body *body = assumer->body;
    if (is_launch_value(&assumer->launch, atom))
        return copy_as_i64(body, atom);
    for (int i = 0; i < assumer->sweep_count; i++) {
        const Sweep *sweep = &assumer->sweeps[i];
        if (sweep->atom != atom || assumer->swept >> i & 1)
            continue;
        assumer->swept |= 1U << i;
        return highest
                   ? ir_with(body, OP_SUBTRACT, copy_as_i64(body, sweep->end), !sweep->inclusive)
                   : copy_as_i64(body, sweep->first);
    }
    Wide by;
    bool divides = (atom->op == OP_DIVIDE && atom->exact) || atom->op == OP_SHIFT_RIGHT;
    if (!divides || !inst_constant(atom->operands[1], &by) || by < 0)
        return NULL;
    Inst *whole = extreme(assumer, atom->operands[0], highest);
    return whole ? ir_with(body, atom->op, whole, by) : NULL;
}

// The value's highest or lowest over the whole launch, made only of inputs; or NULL.
static Inst *extreme(Assumer *assumer, Inst *value, bool highest) {
    Body *body = assumer->body;
    Form form = form_of(value);
    Inst *sum = ir_i64(body, (int64_t)form.constant);
    for (int i = 0; i < form.count; i++) {
        Term term = form.terms[i];
        Inst *part = extreme_of_atom(assumer, term.atom, highest == (term.factor > 0));
        if (!part)
            return NULL;
        sum = ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, part, term.factor), sum);
    }
    return sum;
}

static Inst *corner(Assumer *assumer, Inst *value, bool highest) {
    assumer->swept = 0;
    return extreme(assumer, value, highest);
}

// Of indices that differ by a constant, the outermost are enough, but a few more do no harm.
static void assume_in_range(Assumer *assumer, Inst *condition) {
    Body *body = assumer->body;
    bool is_below = condition->op == OP_BELOW;
    bool is_natural = condition->op == OP_LESS_EQUAL && condition->operands[0] == ir_i64(body, 0);
    if (!is_below && !is_natural)
        return;
    Inst *index = condition->operands[is_natural];
    Inst *lowest = index->range.low < 0 ? corner(assumer, index, false) : NULL;
    if (lowest && !inst_constant(lowest, NULL))
        assume(assumer, ir_binary(body, OP_LESS_EQUAL, ir_i64(body, 0), lowest));
    if (!is_below || !is_launch_value(&assumer->launch, condition->operands[1]))
        return;
    Inst *highest = corner(assumer, index, true);
    if (highest)
        assume(assumer,
               ir_binary(body, OP_LESS, highest, copy_as_i64(body, condition->operands[1])));
}

// Whether its index takes every value between bounds that the stub knows.
static bool sweeps(const Assumer *assumer, const Inst *loop) {
    Wide step;
    return loop->op == OP_FOR && inst_constant(loop->operands[2], &step) && step == 1 &&
           is_launch_value(&assumer->launch, loop->operands[0]) &&
           is_launch_value(&assumer->launch, loop->operands[1]) &&
           region_count(&loop->body, OP_BREAK) == region_count(&loop->body, OP_LOOP);
}

// Only the checks that every index meets: if the stub finds that one fails, the launch will fault.
static void assume_checks(Assumer *assumer, const Region *region) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (inst->op == OP_CHECK)
            assume_in_range(assumer, inst->operands[0]);
        if (assumer->sweep_count == COUNT_OF(assumer->sweeps) || !sweeps(assumer, inst))
            continue;
        assumer->sweeps[assumer->sweep_count++] =
            (Sweep){inst, inst->operands[0], inst->operands[1], inst->loop->inclusive};
        assume_checks(assumer, &inst->body);
        assumer->sweep_count--;
    }
}

bool assume_corners_in_range(Body *body, InstList *conditions) {
    Inst *over = find_over(body);
    if (!over)
        return false;
    Assumer assumer = open_assumer(body, conditions);
    int before = conditions->count;
    for (int axis = 0; axis < over->count; axis++)
        assumer.sweeps[assumer.sweep_count++] = (Sweep){ir_coordinate(body, COORDINATE_INDEX, axis),
                                                        ir_i64(body, 0), over->operands[axis]};
    body->root.count--;
    body->region = &body->root;
    assume_checks(&assumer, &over->body);
    ir_append(body, over);
    return conditions->count > before;
}
