// Moves work that is the same for every thread to the stub.
#include "analysis/dependence.h"
#include "transform/transform.h"

// Each takes up to 8 bytes of the 4 KiB that a launch carries. MAX_ARGUMENT_BYTES leaves room for
// this many, and for a few more that are needed whatever the count.
enum { MAX_DERIVED = 52 };

Inst *derive_input(Body *body, Inst *value) {
    if (inst_is_leaf(value))
        return value;
    Region *here = body->region;
    Region aside = {0};
    body->region = &aside;
    list_push(body->arena, &body->derived, value_copy(body, value, NULL, NULL));
    body->region = here;
    return ir_input(body, value->type, INPUT_DERIVED, 0, body->derived.count - 1);
}

typedef struct Hoister {
    LaunchValues launch;
    Table constants; // by divisor and method
    bool any;
} Hoister;

typedef enum Method { METHOD_SHORT, METHOD_BARRETT, METHOD_LONG } Method;

typedef struct Reciprocal {
    Inst *multiplier, *shift;
} Reciprocal;

// The arithmetic on the divisor lands in `aside`, and only the stub's copy of it ever runs.
static Reciprocal work_out(Body *body, Inst *divisor, Method method) {
    if (method == METHOD_BARRETT)
        return (Reciprocal){
            ir_binary(body, OP_DIVIDE, ir_integer(body, divisor->type, -1), divisor), NULL};
    if (method == METHOD_LONG) {
        Inst *zeros = ir_math(body, PRIMITIVE_CLZ, SCALAR_I32, 1,
                              (Inst *[]){ir_with(body, OP_OR, divisor, 1)});
        Inst *shift = ir_convert(body, SCALAR_U64, zeros);
        Inst *normal = ir_binary(body, OP_SHIFT_LEFT, ir_with(body, OP_MAX, divisor, 1), shift);
        return (Reciprocal){ir_emit(body, OP_RECIPROCAL, SCALAR_U64, 1, &normal), shift};
    }
    // With s = ceil(log2 d) and m = ceil(2^(31+s) / d), n / d is (n * m) >> (31 + s) for n < 2^31.
    Inst *less = ir_with(body, OP_SUBTRACT, ir_with(body, OP_MAX, divisor, 1), 1);
    Inst *zeros = ir_math(body, PRIMITIVE_CLZ, SCALAR_I32, 1, &less);
    Inst *shift = ir_binary(body, OP_SUBTRACT, ir_integer(body, SCALAR_I32, 32), zeros);
    Inst *power = ir_binary(body, OP_SHIFT_LEFT, ir_integer(body, SCALAR_U64, (Wide)1 << 31),
                            ir_convert(body, SCALAR_U64, shift));
    Inst *multiplier = ir_ceil_divide(body, power, ir_convert(body, SCALAR_U64, divisor));
    return (Reciprocal){ir_convert(body, SCALAR_U32, multiplier),
                        ir_convert(body, SCALAR_U32, shift)};
}

// `original` names the divisor for sharing; `divisor` is it as an unsigned magnitude.
static Reciprocal reciprocal_of(Body *body, Hoister *hoister, const Inst *original, Inst *divisor,
                                Method method) {
    int key[] = {original->id, divisor->type, method};
    Reciprocal *known = table_get(&hoister->constants, key, sizeof key);
    if (!known) {
        Reciprocal made = work_out(body, divisor, method);
        known = NEW(body->arena, Reciprocal, derive_input(body, made.multiplier),
                    made.shift ? derive_input(body, made.shift) : NULL);
        table_put(body->arena, &hoister->constants, key, sizeof key, known);
    }
    hoister->any = true;
    return *known;
}

typedef struct Division {
    Inst *quotient, *remainder;
} Division;

static Inst *rest_of(Body *body, Inst *value, Inst *quotient, Inst *divisor) {
    return ir_binary(body, OP_SUBTRACT, value, ir_binary(body, OP_MULTIPLY, quotient, divisor));
}

static Division divide_short(Body *body, Reciprocal reciprocal, Inst *value, Inst *divisor) {
    Inst *high = ir_binary(body, OP_MULTIPLY_HIGH, ir_with(body, OP_SHIFT_LEFT, value, 1),
                           reciprocal.multiplier);
    Inst *quotient = ir_binary(body, OP_SHIFT_RIGHT, high, reciprocal.shift);
    return (Division){quotient, rest_of(body, value, quotient, divisor)};
}

// With m = (2^w - 1) / d, the high half of n * m is the quotient or one less.
static Division divide_barrett(Body *body, Reciprocal reciprocal, Inst *value, Inst *divisor) {
    Inst *estimate = ir_binary(body, OP_MULTIPLY_HIGH, value, reciprocal.multiplier);
    Inst *rest = rest_of(body, value, estimate, divisor);
    Inst *is_short = ir_binary(body, OP_LESS_EQUAL, divisor, rest);
    return (Division){ir_binary(body, OP_ADD, estimate, ir_convert(body, value->type, is_short)),
                      ir_select(body, is_short, ir_binary(body, OP_SUBTRACT, rest, divisor), rest)};
}

static Inst *negate_if(Body *body, Inst *condition, Inst *value) {
    return ir_select(body, condition,
                     ir_binary(body, OP_SUBTRACT, ir_zero(body, value->type), value), value);
}

static Inst *rewrite_division(Body *body, Hoister *hoister, const Inst *inst) {
    Inst *value = inst->operands[0];
    Inst *divisor = inst->operands[1];
    bool is_short = inst->exact && (inst->narrow || inst->type == SCALAR_I32);
    bool has_signs = !inst->exact && scalar_is_signed(inst->type);
    Scalar word = inst->narrow && (is_short || has_signs)
                      ? SCALAR_U32
                      : unsigned_of_size(scalar_info[inst->type].size);
    Inst *value_sign = has_signs ? ir_with(body, OP_LESS, value, 0) : ir_bool(body, false);
    Inst *divisor_sign = has_signs ? ir_with(body, OP_LESS, divisor, 0) : ir_bool(body, false);
    Inst *top = negate_if(body, value_sign, ir_convert(body, word, value));
    Inst *bottom = negate_if(body, divisor_sign, ir_convert(body, word, divisor));
    // An exact division has a positive divisor, so it shares a reciprocal with signed ones.
    Reciprocal reciprocal =
        reciprocal_of(body, hoister, divisor, bottom, is_short ? METHOD_SHORT : METHOD_BARRETT);
    Division division = (is_short ? divide_short : divide_barrett)(body, reciprocal, top, bottom);
    bool is_quotient = inst->op == OP_DIVIDE;
    Inst *result = is_quotient ? division.quotient : division.remainder;
    if (is_short)
        result = ir_convert(body, SCALAR_I32, result);
    Inst *sign = is_quotient ? ir_binary(body, OP_XOR, value_sign, divisor_sign) : value_sign;
    result = negate_if(body, sign, ir_convert(body, inst->type, result));
    if (inst->exact) {
        ir_assume(body, ir_binary(body, OP_LESS_EQUAL, ir_zero(body, inst->type), result));
        ir_assume(body, ir_binary(body, is_quotient ? OP_LESS_EQUAL : OP_LESS, result,
                                  is_quotient ? value : divisor));
    }
    return result;
}

// Möller and Granlund's division of two words by one, "Improved division by invariant integers".
static Inst *rewrite_mul_mod(Body *body, Hoister *hoister, const Inst *inst) {
    Inst *modulus = inst->operands[2];
    Reciprocal barrett = reciprocal_of(body, hoister, modulus, modulus, METHOD_BARRETT);
    Reciprocal normal = reciprocal_of(body, hoister, modulus, modulus, METHOD_LONG);
    Inst *divisor = ir_binary(body, OP_SHIFT_LEFT, modulus, normal.shift);
    // With one factor below the modulus, the product's high word is below the divisor.
    Register *reduced = ir_register(body, SCALAR_U64);
    ir_set(body, reduced, inst->operands[0]);
    Open large = ir_if(body, ir_binary(body, OP_LESS_EQUAL, modulus, inst->operands[0]));
    large.inst->unlikely = true;
    ir_set(body, reduced, divide_barrett(body, barrett, inst->operands[0], modulus).remainder);
    ir_close(body, large);
    Inst *factor = ir_binary(body, OP_SHIFT_LEFT, ir_get(body, reduced), normal.shift);
    Inst *high = ir_binary(body, OP_MULTIPLY_HIGH, factor, inst->operands[1]);
    Inst *low = ir_binary(body, OP_MULTIPLY, factor, inst->operands[1]);

    Inst *fraction =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, normal.multiplier, high), low);
    Inst *carry = ir_convert(body, SCALAR_U64, ir_binary(body, OP_LESS, fraction, low));
    Inst *quotient =
        ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY_HIGH, normal.multiplier, high), high);
    quotient = ir_with(body, OP_ADD, ir_binary(body, OP_ADD, quotient, carry), 1);
    Inst *rest = rest_of(body, low, quotient, divisor);
    rest = ir_select(body, ir_binary(body, OP_LESS, fraction, rest),
                     ir_binary(body, OP_ADD, rest, divisor), rest);
    rest = ir_select(body, ir_binary(body, OP_LESS_EQUAL, divisor, rest),
                     ir_binary(body, OP_SUBTRACT, rest, divisor), rest);
    Inst *result = ir_binary(body, OP_SHIFT_RIGHT, rest, normal.shift);
    Open defined = ir_if(body, ir_binary(body, OP_LESS, ir_zero(body, SCALAR_U64), modulus));
    ir_assume(body, ir_binary(body, OP_LESS, result, modulus));
    ir_close(body, defined);
    return result;
}

static Inst *rewrite_divisor(Body *body, Inst *inst, void *context) {
    Hoister *hoister = context;
    bool divides = inst_is(inst, DIVIDES) && inst_is_integer(inst) &&
                   scalar_bits(inst->type) >= 32 && !inst_constant(inst->operands[1], NULL);
    bool multiplies = inst->op == OP_MATH && inst->primitive == PRIMITIVE_MUL_MOD;
    if ((!divides && !multiplies) || is_launch_value(&hoister->launch, inst) ||
        !is_launch_value(&hoister->launch, inst->operands[inst->count - 1]) ||
        body->derived.count >= MAX_DERIVED)
        return ir_append(body, inst);
    return (divides ? rewrite_division : rewrite_mul_mod)(body, hoister, inst);
}

bool hoist_divisors(Body *body) {
    Hoister hoister = {find_launch_values(body), {0}, false};
    region_rewrite(body, &body->root, rewrite_divisor, &hoister);
    return hoister.any;
}

static bool reads_input(const Inst *value, int depth) {
    bool found = value->op == OP_INPUT || !depth;
    for (int i = 0; i < value->count && !found; i++)
        found = reads_input(value->operands[i], depth - 1);
    return found;
}

static Inst *rewrite_costly(Body *body, Inst *inst, void *context) {
    enum { SEARCH_DEPTH = 6 };
    Hoister *hoister = context;
    if (!is_launch_value(&hoister->launch, inst) || inst_cost(inst) == 1 ||
        !reads_input(inst, SEARCH_DEPTH) || body->derived.count >= MAX_DERIVED)
        return ir_append(body, inst);
    hoister->any = true;
    return derive_input(body, inst);
}

bool hoist_launch_work(Body *body) {
    Hoister hoister = {find_launch_values(body)};
    region_rewrite(body, &body->root, rewrite_costly, &hoister);
    return hoister.any;
}
