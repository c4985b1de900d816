// Builtins whose operands convert to one type, and which a primitive or the prelude then computes.
#include "check/scalars/scalars.h"

#include <math.h>

static bool is_ldexp(const Builtin *builtin) {
    return builtin->direct && builtin->primitive == PRIMITIVE_LDEXP;
}

// As with operators, but a narrow type stays as it is if it holds the other operands.
static void meet(const Builtin *builtin, PendingValue *so_far, const PendingValue *next) {
    const PendingValue *closed = so_far->open <= next->open ? so_far : next;
    const PendingValue *other = closed == next ? so_far : next;
    const Type *first = lane_of(closed->type);
    const Type *second = lane_of(other->type);
    const Type *type = NULL;
    Openness open = CLOSED;
    if (closed->open == CLOSED && other->open) {
        bool fits = other->open == OPEN_INTEGER && class_of(first) & INTEGERS &&
                    range_fits(other->hull, first);
        type = fits || class_of(first) & INEXACT ? first : NULL;
    } else if (closed->open == CLOSED && (first == second || class_of(first) == class_of(second) ||
                                          !((class_of(first) | class_of(second)) & INEXACT))) {
        type = type_holds(first, second) ? first : type_holds(second, first) ? second : NULL;
    }
    if (!type) {
        type = meeting_type(closed, other, &open);
        bool negative = other->open ? other->hull.low < 0 : class_of(second) == SIGNED;
        if (type == TYPE(U32) && (negative || class_of(first) == SIGNED) &&
            !(builtin->flags & WRAPS))
            type = TYPE(I64);
    }
    so_far->hull = range_join(so_far->hull, next->hull);
    so_far->type = type;
    so_far->open = open;
}

static const Type *operand_lane(const PendingValue *operand, bool as_written) {
    return as_written && operand->lineage.narrow ? operand->lineage.narrow : lane_of(operand->type);
}

// With `as_written`, each operand counts as having the narrow type that it was made from.
static PendingValue meet_all(const Builtin *builtin, PendingValue *const *operands, int count,
                             bool as_written) {
    PendingValue met = *operands[0];
    met.type = operand_lane(operands[0], as_written);
    for (int i = 1; i < count && !is_ldexp(builtin); i++) {
        PendingValue next = *operands[i];
        next.type = operand_lane(operands[i], as_written);
        meet(builtin, &met, &next);
    }
    return met;
}

// Whether every result, with these operands, is a value of the narrow type.
static bool stays_narrow(const Builtin *builtin, PendingValue *const *operands, int count,
                         const Type *type) {
    if (builtin->flags & ABOUT_TYPE || builtin->result > RESULT_REAL || type == TYPE(BOOL))
        return true;
    for (int i = 0; i < count && class_of(type) == FLOATS; i++) {
        const PendingValue *operand = operands[i];
        if (operand->open &&
            (operand->kind != VALUE_LITERAL ||
             (float_round(type->scalar, operand->real) != operand->real && !isnan(operand->real))))
            return false;
    }
    return builtin->keeps & class_of(type);
}

// Gives the type that the operands convert to, and whether its use may yet change it.
static PendingValue operand_type(Checker *checker, const Builtin *builtin, PendingValue **operands,
                                 const TermSyntax *call) {
    int count = call->apply.items.count;
    PendingValue met = meet_all(builtin, operands, count, false);
    bool is_bool = met.type == TYPE(BOOL);
    if (builtin->flags & PROMOTES || (is_bool && !(builtin->takes & BOOLS)))
        met.type = promoted(met.type);
    bool as_c_float = spells_c_float(checker, call->apply.base->name);
    if (!(class_of(met.type) & INEXACT) && (as_c_float || !(builtin->takes & INTEGERS))) {
        met.type = TYPE(F64);
        met.open = OPEN_FLOAT;
    }
    if (met.open == OPEN_FLOAT && as_c_float)
        met.type = TYPE(F32);
    if (met.open == OPEN_INTEGER || as_c_float)
        met.open = CLOSED;
    const Type *written = meet_all(builtin, operands, count, true).type;
    if (!stays_narrow(builtin, operands, count, met.type))
        met.type = promoted(met.type);
    bool is_widened = written->size < met.type->size && promoted(written) == met.type;
    met.lineage = (Lineage){.narrow = is_widened && !(builtin->flags & PROMOTES) ? written : NULL};
    return met;
}

static bool takes_type(Checker *checker, const Builtin *builtin, const Type *type,
                       const Type *model, const TermSyntax *call) {
    const char *name = call->apply.base->name;
    if (!(class_of(type) & builtin->takes))
        complain(checker, call->span, NULL, "`%s` takes %s, and not %s", name,
                 builtin->takes & FLOATS ? "real numbers" : "integers",
                 class_of(type) == FLOATS ? "floats" : type->name);
    else if (model->kind == TYPE_VECTOR && builtin->result == RESULT_BOOL)
        complain(checker, call->span, "ask about a lane, such as v[0] or v.x",
                 "`%s` does not take vectors", name);
    else
        return true;
    return false;
}

// For operands that meet in u64. The first one's sign decides the type, and another that the type
// cannot hold is a fault.
static void convert_by_value(Checker *checker, const Builtin *builtin, PendingValue **operands,
                             int count, PendingValue *met) {
    for (int i = 0; i < count; i++) {
        operands[i] = signed_beside(checker, operands[i], TYPE(U64));
        if (builtin->flags & DROPS_SIGNS && may_be_negative(operands[i]))
            operands[i] = magnitude_of(checker, operands[i]);
    }
    bool is_signed = may_be_negative(operands[0]);
    for (int i = 1; i < count; i++) {
        PendingValue *operand = operands[i];
        if (operand->type->kind != TYPE_SCALAR || operand->open ||
            !(is_signed ? operand->type == TYPE(U64) : may_be_negative(operand)))
            continue;
        Expr *wide = compute(checker, operand, is_signed ? TYPE(U64) : TYPE(I64));
        operands[i] =
            as_value(checker, call_prelude(checker, is_signed ? "as_signed" : "as_unsigned", NULL,
                                           EXPRS(checker, wide), operand->span));
    }
    met->lineage.narrow = is_signed ? TYPE(U64) : NULL;
    met->type = is_signed ? TYPE(I64) : TYPE(U64);
}

// Operators know about mixed signs, and about sizes. Gives NULL unless the function is another name
// for an operator.
static PendingValue *as_operator(Checker *checker, const Builtin *builtin, PendingValue **operands,
                                 Span span) {
    static const char *const names[] = {
        [BINARY_ADD] = "add", [BINARY_SUBTRACT] = "subtract", [BINARY_MULTIPLY] = "multiply"};
    for (int op = 0; op < COUNT_OF(names); op++)
        if (names_equal(builtin->names, names[op]))
            return apply_binary(checker, (BinaryOperator)op, operands[0], operands[1], span);
    return NULL;
}

// ceil(a / b) has nothing left to round up, while floor(a / b) is made what it seems.
static bool takes_quotients(Checker *checker, const Builtin *builtin, PendingValue *const *operands,
                            int count, const Type *type) {
    bool rounds_down = builtin->direct && (builtin->primitive == PRIMITIVE_FLOOR ||
                                           builtin->primitive == PRIMITIVE_TRUNC);
    bool rounds_up = builtin->direct && builtin->primitive == PRIMITIVE_CEIL;
    if (rounds_down || (builtin->takes & INTEGERS && !rounds_up))
        return true;
    for (int i = 0; i < (is_ldexp(builtin) ? 1 : count); i++)
        if (refuse_stored_quotient(checker, operands[i], rounds_up ? TYPE(F64) : type))
            return false;
    return true;
}

PendingValue *apply_math(Checker *checker, const Builtin *builtin, PendingValue **operands,
                         const TermSyntax *call) {
    int count = call->apply.items.count;
    unsigned classes = 0;
    if (is_ldexp(builtin) && class_of(operands[1]->type) & INEXACT)
        operands[1] = require_integer(checker, operands[1], "an exponent");
    if (builtin->direct && builtin->primitive == PRIMITIVE_FLOOR)
        operands[0] = rounded_down(checker, operands[0]);
    for (int i = 0; i < count; i++) {
        if (is_poisoned(operands[i]))
            return operands[i];
        classes |= class_of(operands[i]->type);
    }
    if (builtin->rule == RULE_COMPARE &&
        (!(classes & COMPLEXES) || builtin->comparison < BINARY_LESS))
        return as_value(
            checker, compare(checker, builtin->comparison, operands[0], operands[1], call->span));
    const Type *model = common_lanes(checker, operands, count, call->span);
    PendingValue met = operand_type(checker, builtin, operands, call);
    if (!model || !takes_type(checker, builtin, met.type, model, call) ||
        !takes_quotients(checker, builtin, operands, count, met.type) ||
        refuse_sign_functions(checker, builtin, operands))
        return poisoned(checker, call->span);
    PendingValue *value =
        met.type == TYPE(U64) ? select_by_value(checker, builtin, operands, model, call) : NULL;
    bool is_size = checker->current->exactness && class_of(met.type) & INTEGERS;
    if ((met.type == TYPE(U64) || is_size) && !value)
        value = as_operator(checker, builtin, operands, call->span);
    if (value)
        return value;
    if (met.type == TYPE(U64) && builtin->flags & DIVIDES)
        convert_by_value(checker, builtin, operands, count, &met);
    value = new_value(checker, VALUE_MATH, with_lanes_of(checker, met.type, model), call->span);
    value->builtin = builtin;
    value->open = met.open;
    value->count = count;
    for (int i = 0; i < count; i++)
        value->operands[i] = operands[i];
    if (builtin_result(builtin, met.type) != met.type || builtin->result > RESULT_REAL)
        return as_value(checker, compute_math(checker, value, met.type));
    value->lineage = met.lineage;
    measure(checker, value);
    follow_quotients(checker, value);
    value->has_integer &= !spells_c_float(checker, call->apply.base->name);
    return value;
}

static const char *prelude_name(Checker *checker, const Builtin *builtin, const Type *type) {
    static const struct {
        const char *suffix;
        unsigned classes;
    } suffixes[] = {{"bool", BOOLS},        {"signed", SIGNED},
                    {"unsigned", UNSIGNED}, {"integer", INTEGERS | BOOLS},
                    {"float", FLOATS},      {"complex", COMPLEXES}};
    const char *stem = builtin_names(checker->arena, builtin).items[0];
    const char *exact = phrase(checker, "%s_exact", stem);
    if (checker->current->exactness && class_of(type) & INTEGERS && type->size == 8 &&
        find_in_prelude(checker, exact))
        return exact;
    for (int i = 0; i < COUNT_OF(suffixes); i++) {
        if (!(suffixes[i].classes & class_of(type)))
            continue;
        const char *name = phrase(checker, "%s_%s", stem, suffixes[i].suffix);
        if (find_in_prelude(checker, name))
            return name;
    }
    return phrase(checker, "%s_any", stem);
}

static Expr *clamp(Checker *checker, Expr *number, Expr *low, Expr *high, Span span) {
    number =
        make_primitive(checker, PRIMITIVE_MAX, number->type, EXPRS(checker, number, low), span);
    return make_primitive(checker, PRIMITIVE_MIN, number->type, EXPRS(checker, number, high), span);
}

// An exponent past i32 has the effect of the nearest that is not.
static Expr *compute_exponent(Checker *checker, PendingValue *exponent, const Type *model) {
    const Type *lane = promoted(lane_of(exponent->type));
    Expr *expr = compute(checker, exponent, lane);
    Span span = expr->span;
    if (lane != TYPE(I32)) {
        Expr *low = make_integer(checker, lane, class_of(lane) == SIGNED ? INT32_MIN : 0, span);
        Expr *high = make_integer(checker, lane, INT32_MAX, span);
        expr = clamp(checker, expr, make_convert(checker, low, expr->type),
                     make_convert(checker, high, expr->type), span);
    }
    return make_convert(checker, expr, with_lanes_of(checker, TYPE(I32), model));
}

static Expr *call_implementation(Checker *checker, const PendingValue *value, const Type *type,
                                 ExprList arguments) {
    const Builtin *builtin = value->builtin;
    const Type *result = with_lanes_of(checker, builtin_result(builtin, type), value->type);
    if (builtin->rule == RULE_CLAMP)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the arity has been checked
        return clamp(checker, arguments.items[0], arguments.items[1], arguments.items[2],
                     value->span);
    if (builtin->direct & class_of(type))
        return make_primitive(checker, builtin->primitive, result, arguments, value->span);
    Expr *call =
        call_prelude(checker, prelude_name(checker, builtin, type), type, arguments, value->span);
    if (!is_poison(call) && result->kind == TYPE_VECTOR) {
        call->call.lanewise = true;
        call->type = result;
    }
    return call;
}

Expr *compute_math(Checker *checker, PendingValue *value, const Type *type) {
    const Builtin *builtin = value->builtin;
    const Type *working = type;
    if (class_of(type) == FLOATS
            ? !(builtin->flags & KEEPS_HALVES)
            : builtin->direct & class_of(type) && builtin->result != RESULT_I32)
        working = promoted(type);
    ExprList arguments = {0};
    for (int i = 0; i < value->count; i++)
        list_push(checker->arena, &arguments,
                  i == 1 && is_ldexp(builtin)
                      ? compute_exponent(checker, value->operands[i], value->type)
                      : compute_as(checker, value->operands[i], working, value->type));
    return make_convert(checker, call_implementation(checker, value, working, arguments),
                        with_lanes_of(checker, builtin_result(builtin, type), value->type));
}
