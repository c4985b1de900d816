// Whatever the analysis claims of random integer code must hold for one run of it, whose true
// comparisons are all that it is told.
#include "analysis/facts.h"
#include "ir_support.h"

enum { PROGRAMS = 1000, INPUTS = 4, STEPS = 40, QUESTIONS = 4, MAX_IDS = 4096 };

typedef struct Trial {
    uint64_t random;
    int seed;
    Facts facts;
    InstList integers;
    Wide values[MAX_IDS];
    long proofs, forms, multiples;
} Trial;

static Wide value_of(const Trial *trial, const Inst *inst) {
    return inst->op == OP_CONSTANT ? inst->range.low : trial->values[inst->id];
}

static Inst *add(Trial *trial, Op op, Scalar type, int count, Inst *const *operands) {
    Inst *inst = ir_new(trial->facts.body, op, type, count, operands);
    Wide values[3] = {0};
    for (int i = 0; i < count; i++)
        values[i] = value_of(trial, operands[i]);
    trial->values[inst->id] = reference_result(inst, values);
    Wide folded;
    if (!evaluate(inst, values, &folded) || folded != trial->values[inst->id])
        cr_assert_fail("seed %d: instruction %d folds to the wrong constant", trial->seed, op);
    facts_describe(&trial->facts, inst);
    return inst;
}

static Inst *any_integer(Trial *trial) {
    return trial->integers.items[draw_below(&trial->random, trial->integers.count)];
}

// Often a constant, and if so often a small one or one near `like`.
static Inst *partner(Trial *trial, Inst *like) {
    Body *body = trial->facts.body;
    Inst *other = any_integer(trial);
    Wide near = value_of(trial, like) + draw_below(&trial->random, 5) - 2;
    switch (draw_below(&trial->random, 8)) {
    case 0: return ir_integer(body, like->type, draw_value(&trial->random, like->type));
    case 1: return ir_integer(body, like->type, near);
    case 2:
    case 3: return ir_integer(body, like->type, 1 + draw_below(&trial->random, 8));
    default:
        return other->type == like->type ? other : add(trial, OP_CONVERT, like->type, 1, &other);
    }
}

static Inst *any_condition(Trial *trial, int depth) {
    static const Op comparisons[] = {OP_EQUAL, OP_LESS, OP_LESS_EQUAL, OP_BELOW};
    static const Op connectives[] = {OP_NOT, OP_AND, OP_OR};
    if (depth && draw_below(&trial->random, 4) == 0) {
        Op op = connectives[draw_below(&trial->random, 3)];
        Inst *first = any_condition(trial, depth - 1);
        return add(trial, op, SCALAR_BOOL, op == OP_NOT ? 1 : 2,
                   (Inst *[]){first, any_condition(trial, depth - 1)});
    }
    Inst *left = any_integer(trial);
    Inst *right = partner(trial, left);
    bool may_be_below = left->type == SCALAR_I64 && value_of(trial, right) >= 0;
    return add(trial, comparisons[draw_below(&trial->random, 3 + may_be_below)], SCALAR_BOOL, 2,
               (Inst *[]){left, right});
}

static Scalar any_type(Trial *trial) {
    static const Scalar types[] = {SCALAR_I64, SCALAR_I64, SCALAR_I32, SCALAR_I32, SCALAR_U32,
                                   SCALAR_U64, SCALAR_U8,  SCALAR_I8,  SCALAR_I16, SCALAR_U16};
    return types[draw_below(&trial->random, COUNT_OF(types))];
}

static Inst *any_operation(Trial *trial) {
    static const Op ops[] = {OP_ADD,        OP_ADD,         OP_SUBTRACT,  OP_MULTIPLY,
                             OP_MULTIPLY,   OP_DIVIDE,      OP_REMAINDER, OP_AND,
                             OP_OR,         OP_XOR,         OP_MIN,       OP_MAX,
                             OP_SHIFT_LEFT, OP_SHIFT_RIGHT, OP_SELECT,    OP_CONVERT};
    Op op = ops[draw_below(&trial->random, COUNT_OF(ops))];
    Inst *left = any_integer(trial);
    if (op == OP_CONVERT)
        return add(trial, op, any_type(trial), 1, &left);
    Inst *right = partner(trial, left);
    if (op == OP_SELECT)
        return add(trial, op, left->type, 3, (Inst *[]){any_condition(trial, 1), left, right});
    return add(trial, op, left->type, 2, (Inst *[]){left, right});
}

static void expect(const Trial *trial, bool holds, const char *claim) {
    if (!holds)
        cr_assert_fail("seed %d: a false claim of %s", trial->seed, claim);
}

static void check_description(Trial *trial, Inst *inst) {
    Wide value = value_of(trial, inst);
    Range range = current_range(inst);
    expect(trial, range.low <= value && value <= range.high, "a range");
    expect(trial, value % (1 << inst->zero_bits) == 0, "low zeros");
    Form form = form_of(inst);
    Wide sum = 0;
    for (int i = 0; i < form.count; i++)
        sum += form.terms[i].factor * value_of(trial, form.terms[i].atom);
    expect(trial, sum + form.constant == value, "a linear form");
    expect(trial, sum % form_alignment(&form, 64) == 0, "an alignment");
    trial->forms += inst->form != NULL;
    trial->multiples += form.count && form_alignment(&form, 64) > 1;
    if (!inst->exact || inst->count != 2)
        return;
    Wide left = value_of(trial, inst->operands[0]);
    Wide right = value_of(trial, inst->operands[1]);
    if (inst->op == OP_DIVIDE || inst->op == OP_REMAINDER)
        expect(trial, left >= 0 && right > 0, "a plain division");
    else
        expect(trial, exact_result(inst, left, right, 0) == value, "no wrapping");
}

// The smallest gap that is false is the hardest to refuse.
static void question(Trial *trial) {
    Inst *low = any_integer(trial);
    Inst *high = any_integer(trial);
    Wide gap = value_of(trial, high) - value_of(trial, low);
    expect(trial, !prove_order(&trial->facts, low, gap + 1, high), "an order");
    bool is_obvious = low == high || low->range.high <= high->range.low;
    trial->proofs += !is_obvious && prove_order(&trial->facts, low, 0, high);
}

static void run_trial(Trial *trial, Arena *arena) {
    trial->facts = (Facts){body_new(arena, NULL), arena, INT64_MAX};
    trial->integers = (InstList){0};
    for (int i = 0; i < INPUTS; i++) {
        Inst *input = ir_input(trial->facts.body, any_type(trial), INPUT_VALUE, i, 0);
        trial->values[input->id] =
            i % 2 ? draw_value(&trial->random, input->type) : draw_below(&trial->random, 20);
        list_push(arena, &trial->integers, input);
    }
    for (int step = 0; step < STEPS; step++) {
        Inst *condition = any_condition(trial, 2);
        Inst *made = step % 3 ? any_operation(trial) : NULL;
        if (made)
            list_push(arena, &trial->integers, made);
        else
            facts_assume(&trial->facts, condition, value_of(trial, condition));
        // What was assumed in a branch that this run does not take must leave no trace.
        int mark = facts_mark(&trial->facts);
        facts_assume(&trial->facts, condition, !value_of(trial, condition));
        facts_forget(&trial->facts, mark);
        for (int i = 0; i < QUESTIONS; i++)
            question(trial);
    }
    LIST_EACH (inst, &trial->integers)
        check_description(trial, *inst);
}

Test(prover, claims_nothing_false_and_much_that_is_true) {
    static Trial trial;
    for (trial.seed = 0; trial.seed < PROGRAMS; trial.seed++) {
        Arena arena = {0};
        trial.random = (uint64_t)trial.seed;
        run_trial(&trial, &arena);
        arena_release(&arena);
    }
    cr_assert_gt(trial.proofs, PROGRAMS);
    cr_assert_gt(trial.forms, PROGRAMS);
    cr_assert_gt(trial.multiples, PROGRAMS / 4);
}
