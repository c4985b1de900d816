// What each kind of integer instruction tells the prover about its value.
#include "analysis/facts.h"

static Wide smaller(Wide a, Wide b) {
    return a < b ? a : b;
}

static Wide larger(Wide a, Wide b) {
    return a > b ? a : b;
}

static void limit(Inst *inst, Range range) {
    inst->range =
        (Range){larger(inst->range.low, range.low), smaller(inst->range.high, range.high)};
    if (inst->range.low > inst->range.high)
        inst->range = scalar_range(inst->type);
}

static bool is_natural(Facts *facts, Inst *value) {
    return prove_order(facts, ir_zero(facts->body, value->type), 0, value);
}

static bool is_positive(Facts *facts, Inst *value) {
    return prove_order(facts, ir_zero(facts->body, value->type), 1, value);
}

static void give_form(Facts *facts, Inst *inst, const Form *form) {
    inst->form = form_save(facts->body->arena, form);
    inst->exact = true;
    limit(inst, form_range(form));
}

static uint8_t zero_bits_of(const Form *form) {
    return (uint8_t)__builtin_ctzll((uint64_t)form_alignment(form, 64) | (uint64_t)form->constant);
}

// a * p + b * q is the instruction's form if that cannot wrap.
static void describe_sum(Facts *facts, Inst *inst, Inst *a, Wide p, Inst *b, Wide q) {
    Form first = form_of(a);
    Form second = form_of(b);
    Form sum;
    if (!form_combine(&sum, &first, p, &second, q))
        return;
    Range x = current_range(a);
    Range y = current_range(b);
    Range range = {smaller(x.low * p, x.high * p) + smaller(y.low * q, y.high * q),
                   larger(x.low * p, x.high * p) + larger(y.low * q, y.high * q)};
    Range all = scalar_range(inst->type);
    if ((range.low >= all.low && range.high <= all.high) || prove_within(facts, &sum, all)) {
        give_form(facts, inst, &sum);
        limit(inst, range);
        return;
    }
    // Wrapping keeps the low bits.
    inst->zero_bits = zero_bits_of(&sum);
}

// factor * atom + rest, with rest in [0, spread], is `whole`.
static void add_division_facts(Facts *facts, Inst *whole, Inst *atom, Wide factor, Inst *rest,
                               Wide spread) {
    Form form = form_of(whole);
    Form part = form_of(atom);
    Form tail = rest ? form_of(rest) : form_constant(0);
    Form top = form_constant(spread);
    if (!form_combine(&form, &form, 1, &part, -factor) || !form_combine(&form, &form, 1, &tail, -1))
        return;
    facts_add(facts, &form);
    if (form_combine(&form, &top, 1, &form, -1))
        facts_add(facts, &form);
}

// Splits a value into divisor * quotient + remainder, term by term, if the remainder is then small.
static bool divide_form(Inst *value, Wide divisor, Form *quotient, Form *remainder) {
    Form form = form_of(value);
    *quotient = form_constant(floor_divide(form.constant, divisor));
    *remainder = form_constant(form.constant - quotient->constant * divisor);
    for (int i = 0; i < form.count; i++) {
        Term term = form.terms[i];
        if (term.factor % divisor)
            remainder->terms[remainder->count++] = term;
        else
            quotient->terms[quotient->count++] =
                (Term){term.atom, (int64_t)(term.factor / divisor)};
    }
    Range range = form_range(remainder);
    return range.low >= 0 && range.high < divisor;
}

static void describe_floor_quotient(Facts *facts, Inst *inst, Wide divisor) {
    Inst *value = inst->operands[0];
    Range range = current_range(value);
    Form quotient;
    Form remainder;
    limit(inst, (Range){floor_divide(range.low, divisor), floor_divide(range.high, divisor)});
    if (divide_form(value, divisor, &quotient, &remainder))
        give_form(facts, inst, &quotient);
    else
        add_division_facts(facts, value, inst, divisor, NULL, divisor - 1);
}

// An integer that no instruction computes.
static Inst *phantom(Facts *facts, Range range) {
    Inst *inst = ir_new(facts->body, OP_GET, SCALAR_I64, 0, NULL);
    inst->range = range;
    return inst;
}

static void describe_floor_remainder(Facts *facts, Inst *inst, Wide divisor) {
    Inst *value = inst->operands[0];
    Range range = current_range(value);
    Form quotient;
    Form remainder;
    limit(inst, (Range){0, divisor - 1});
    if (divide_form(value, divisor, &quotient, &remainder)) {
        give_form(facts, inst, &remainder);
        return;
    }
    Form whole = form_of(value);
    inst->zero_bits = (uint8_t)smaller(zero_bits_of(&whole), __builtin_ctzll((uint64_t)divisor));
    Range multiples = {floor_divide(range.low, divisor), floor_divide(range.high, divisor)};
    add_division_facts(facts, value, phantom(facts, multiples), divisor, inst, 0);
}

static void describe_division(Facts *facts, Inst *inst) {
    Inst *value = inst->operands[0];
    Inst *divisor = inst->operands[1];
    if (!is_positive(facts, divisor))
        return;
    Range range = current_range(value);
    Wide most = current_range(divisor).high - 1;
    Wide constant;
    if (!is_natural(facts, value)) {
        limit(inst, inst->op == OP_DIVIDE ? (Range){smaller(range.low, 0), larger(range.high, 0)}
                                          : (Range){-most, most});
        if (inst->op == OP_REMAINDER)
            facts_order(facts, inst, 1, divisor);
        return;
    }
    inst->exact = true;
    limit(inst, (Range){0, inst->op == OP_DIVIDE ? range.high : smaller(range.high, most)});
    if (inst_constant(divisor, &constant))
        (inst->op == OP_DIVIDE ? describe_floor_quotient : describe_floor_remainder)(facts, inst,
                                                                                     constant);
    else
        facts_order(facts, inst, inst->op == OP_REMAINDER, inst->op == OP_DIVIDE ? value : divisor);
}

static void describe_product(Facts *facts, Inst *inst) {
    Inst **operands = inst->operands;
    Wide constant;
    if (inst_constant(operands[1], &constant)) {
        describe_sum(facts, inst, operands[0], constant, operands[1], 0);
        if (inst->exact)
            return;
    }
    Range x = current_range(operands[0]);
    Range y = current_range(operands[1]);
    Wide corners[4];
    if (__builtin_mul_overflow(x.low, y.low, &corners[0]) ||
        __builtin_mul_overflow(x.low, y.high, &corners[1]) ||
        __builtin_mul_overflow(x.high, y.low, &corners[2]) ||
        __builtin_mul_overflow(x.high, y.high, &corners[3]))
        return;
    Range range = {smaller(smaller(corners[0], corners[1]), smaller(corners[2], corners[3])),
                   larger(larger(corners[0], corners[1]), larger(corners[2], corners[3]))};
    Range all = scalar_range(inst->type);
    inst->exact = range.low >= all.low && range.high <= all.high;
    if (inst->exact)
        limit(inst, range);
}

static void describe_varying_shift(Inst *inst) {
    Range range = current_range(inst->operands[0]);
    Range count = current_range(inst->operands[1]);
    bool is_plain = range.low >= 0 && count.low >= 0 && count.high < scalar_bits(inst->type);
    if (inst->op == OP_SHIFT_RIGHT)
        limit(inst, is_plain ? (Range){range.low >> count.high, range.high >> count.low}
                             : (Range){smaller(range.low, 0), larger(range.high, 0)});
    else if (is_plain && range.high <= scalar_range(inst->type).high >> count.high)
        limit(inst, (Range){range.low << count.low, range.high << count.high});
}

static void describe_shift(Facts *facts, Inst *inst) {
    Inst *value = inst->operands[0];
    Wide count;
    if (!inst_constant(inst->operands[1], &count)) {
        describe_varying_shift(inst);
        return;
    }
    // Such a shift has no value, so it must never be found equal to one that has.
    if (count < 0 || count >= scalar_bits(inst->type))
        return;
    Wide power = (Wide)1 << count;
    if (inst->op == OP_SHIFT_LEFT)
        describe_sum(facts, inst, value, power, value, 0);
    else
        describe_floor_quotient(facts, inst, power);
}

static void describe_bits(Facts *facts, Inst *inst) {
    Range x = current_range(inst->operands[0]);
    Range y = current_range(inst->operands[1]);
    Wide mask;
    if (inst->op == OP_AND && inst_constant(inst->operands[1], &mask) && mask > 0 &&
        (mask & (mask + 1)) == 0) {
        describe_floor_remainder(facts, inst, mask + 1);
    } else if (inst->op == OP_AND) {
        for (int i = 0; i < 2; i++)
            if (is_natural(facts, inst->operands[i])) {
                limit(inst, (Range){0, (i ? y : x).high});
                facts_order(facts, inst, 0, inst->operands[i]);
            }
    } else if (x.low >= 0 && y.low >= 0) {
        mask = 0;
        while (mask < x.high || mask < y.high)
            mask = 2 * mask + 1;
        limit(inst, (Range){0, mask});
    }
}

static void describe_choice(Inst *inst) {
    Range x = current_range(inst->operands[inst->count - 2]);
    Range y = current_range(inst->operands[inst->count - 1]);
    limit(inst, (Range){(inst->op == OP_MAX ? larger : smaller)(x.low, y.low),
                        (inst->op == OP_MIN ? smaller : larger)(x.high, y.high)});
    Form first = form_of(inst->operands[inst->count - 2]);
    Form second = form_of(inst->operands[inst->count - 1]);
    inst->zero_bits = (uint8_t)smaller(zero_bits_of(&first), zero_bits_of(&second));
}

static void describe_conversion(Facts *facts, Inst *inst) {
    Inst *value = inst->operands[0];
    if (value->type == SCALAR_BOOL)
        limit(inst, value->range);
    else if (inst_is_integer(value))
        describe_sum(facts, inst, value, 1, value, 0);
}

static void describe_math(Facts *facts, Inst *inst) {
    Primitive which = inst->primitive;
    if (which == PRIMITIVE_POPCOUNT || which == PRIMITIVE_CLZ || which == PRIMITIVE_CTZ)
        limit(inst, (Range){0, scalar_bits(inst->operands[0]->type)});
    if (which == PRIMITIVE_MUL_MOD && is_positive(facts, inst->operands[2]))
        facts_order(facts, inst, 1, inst->operands[2]);
}

void facts_describe(Facts *facts, Inst *inst) {
    if (!inst_is_integer(inst))
        return;
    Inst **operands = inst->operands;
    Op op = inst->op;
    if (op == OP_ADD || op == OP_SUBTRACT)
        describe_sum(facts, inst, operands[0], 1, operands[1], op == OP_ADD ? 1 : -1);
    else if (op == OP_MULTIPLY)
        describe_product(facts, inst);
    else if (inst_is(inst, DIVIDES))
        describe_division(facts, inst);
    else if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
        describe_shift(facts, inst);
    else if (op == OP_AND || op == OP_OR || op == OP_XOR)
        describe_bits(facts, inst);
    else if (inst_is(inst, PICKS) || op == OP_SELECT)
        describe_choice(inst);
    else if (op == OP_CONVERT)
        describe_conversion(facts, inst);
    else if (op == OP_MATH)
        describe_math(facts, inst);
}
