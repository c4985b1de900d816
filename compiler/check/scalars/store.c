// The conversions of a store, which may lose nothing that the operands had, and of a cast.
#include "check/scalars/scalars.h"

#include <inttypes.h>
#include <math.h>

static bool constant_fits(const Expr *constant, const Type *target) {
    if (constant->kind == EXPR_COMPOSE && class_of(target) >= class_of(constant->type)) {
        LIST_EACH (part, &constant->parts)
            if (!constant_fits(*part, real_part(target)))
                return false;
        return true;
    }
    if (constant->kind != EXPR_CONSTANT)
        return false;
    double real = constant->constant.real;
    if (class_of(target) & INEXACT)
        return !float_overflows(real_part(target)->scalar, real);
    Range range = range_of_type(target);
    return real == trunc(real) && real >= (long double)range.low && real <= (long double)range.high;
}

static bool result_fits(const PendingValue *value, const Type *target) {
    if (!value->expr)
        return false;
    if (class_of(value->expr->type) & INEXACT)
        return constant_fits(value->expr, target);
    return class_of(target) & INEXACT ||
           range_fits(range_of(value->expr, range_of_variable), target);
}

// The operand of a computed value that makes a cast necessary, or NULL.
static const PendingValue *find_misfit(const PendingValue *value, const Type *target) {
    unsigned class = class_of(value->type);
    if (value->open == OPEN_INTEGER
            ? class_of(target) & INEXACT || range_fits(value->leaves, target)
            : type_holds(target, lane_of(value->type)))
        return NULL;
    if (value->lineage.narrow && type_holds(target, value->lineage.narrow))
        return NULL;
    if (value->open == OPEN_FLOAT && class_of(target) & INEXACT)
        return NULL;
    const PendingValue *misfit = value;
    bool same_sort = !(class & INEXACT) || class <= class_of(target);
    if (value->count && same_sort && !value->is_known) {
        int count = value->kind == VALUE_BINARY && is_shift(value->binary) ? 1 : value->count;
        misfit = NULL;
        for (int i = 0; i < count && !misfit; i++)
            misfit = find_misfit(value->operands[i], target);
    }
    return misfit && !result_fits(value, target) ? misfit : NULL;
}

static const char *describe_loss(const Type *source, const Type *target) {
    if (class_of(source) == COMPLEXES && class_of(target) != COMPLEXES)
        return "would lose its imaginary part";
    if (class_of(source) & INEXACT)
        return class_of(target) & INEXACT ? "would be rounded" : "would lose its fraction";
    return class_of(source) == SIGNED && class_of(target) == UNSIGNED &&
                   source->size <= target->size
               ? "may be negative"
               : "may not fit";
}

static const char *fix_loss(Checker *checker, const PendingValue *value, const Type *target) {
    if (class_of(value->type) == COMPLEXES && class_of(target) != COMPLEXES)
        return "take .real, .imag or abs(z)";
    if (target == TYPE(BOOL))
        return "compare it with 0";
    if (value->is_update) {
        const char *place = excerpt(checker, value->operands[0]->span);
        return phrase(checker, "keep it in %s, or say that the loss is meant: %s = (%s)(%s %s %s)",
                      value->type->name, place, target->name, place,
                      operator_spelling(value->binary), as_operand(checker, value->operands[1]));
    }
    return phrase(checker, "keep it in %s, or say that the loss is meant: (%s)%s",
                  value->type->name, target->name, as_operand(checker, value));
}

static void refuse_wrapping(Checker *checker, const PendingValue *value, const Expr *stored) {
    Range exact = {value->exact, value->exact};
    if (!value->is_known || value->kind != VALUE_BINARY || stored->kind != EXPR_CONSTANT ||
        checker->current->dead || !(class_of(stored->type) & INTEGERS) ||
        range_fits(exact, stored->type) ||
        (value->binary > BINARY_MULTIPLY && fits_as_bits(exact, stored->type)))
        return;
    complain(checker, value->span, "use a wider type, or a cast to say that this is meant",
             "this is %.0Lf, which wraps to %.0Lf in %s", (long double)value->exact,
             (long double)integer_of(stored), stored->type->name);
}

enum { LARGEST_STRIDE = 1 << 16 };

// CUDA C counts in `unsigned`, and keeps what it works out from such counters in an `int`.
static bool is_made_of_counters(const PendingValue *value) {
    if (!is_scalar_of(value->type, INTEGERS | BOOLS))
        return false;
    Range reach = reach_of(value);
    if (reach.low == reach.high)
        return reach.high <= LARGEST_STRIDE && range_fits(reach, TYPE(I32));
    if (value->kind == VALUE_EXPR)
        return range_fits(reach, TYPE(I32)) ||
               (value->type == TYPE(U32) && value->expr->kind == EXPR_VARIABLE);
    for (int i = 0; i < value->count; i++)
        if (!is_made_of_counters(value->operands[i]))
            return false;
    return true;
}

// As an i64, in which unsigned sums, differences and products do not wrap.
static Expr *compute_unwrapped(Checker *checker, PendingValue *value) {
    PendingValue **sides = value->operands;
    if (value->type == TYPE(U32) && value->kind == VALUE_UNARY)
        return make_unary(checker, value->unary, compute_unwrapped(checker, sides[0]), value->span);
    if (value->type != TYPE(U32) || value->kind != VALUE_BINARY || value->binary > BINARY_DIVIDE ||
        value->rounds_down)
        return compute(checker, value, TYPE(I64));
    Expr *left = compute_unwrapped(checker, sides[0]);
    return make_binary(checker, value->binary, left, compute_unwrapped(checker, sides[1]),
                       value->span);
}

static Expr *convert_or_fault(Checker *checker, Expr *wide, const Type *target, Span span) {
    if (is_poison(wide) || range_fits(range_of(wide, range_of_variable), target))
        return make_convert(checker, wide, target);
    return make_primitive(checker, PRIMITIVE_FIT, target, EXPRS(checker, wide), span);
}

// C would have converted the negative operand, and given another number than this one's bits.
static bool may_lose_sign(const PendingValue *value, const Type *target) {
    return is_scalar_of(target, UNSIGNED) && target->size >= 4 && value->type == TYPE(I64) &&
           value->lineage.narrow && value->kind == VALUE_BINARY &&
           (value->binary == BINARY_DIVIDE || value->binary == BINARY_REMAINDER) &&
           have_mixed_signs(value->operands[0], value->operands[1]);
}

static Expr *store_number(Checker *checker, PendingValue *value, const Type *target) {
    const Type *lane = lane_of(target);
    if (class_of(lane) & INEXACT && refuse_stored_quotient(checker, value, lane))
        return make_poison(checker, value->span);
    bool loses_part = class_of(value->type) == COMPLEXES && class_of(lane) != COMPLEXES;
    Expr *stored = loses_part ? NULL : compute(checker, value, lane);
    if (stored && is_poison(stored))
        return stored;
    const PendingValue *misfit = stored ? find_misfit(value, lane) : value;
    if (stored && !misfit && may_lose_sign(value, target))
        return convert_or_fault(checker, compute(checker, value, TYPE(I64)), target, value->span);
    if (misfit && target == TYPE(I32) && is_made_of_counters(value))
        return convert_or_fault(checker, compute_unwrapped(checker, value), target, value->span);
    if (stored && !misfit) {
        refuse_wrapping(checker, value, stored);
        return make_convert(checker, stored, target);
    }
    const Type *source = lane_of(misfit->type);
    return reject(checker, misfit->span, fix_loss(checker, value, target),
                  "`%s` is %s, and %s in %s", excerpt(checker, misfit->span),
                  misfit->open == OPEN_FLOAT ? "a float" : misfit->type->name,
                  describe_loss(source, lane), target->name)
        ->expr;
}

PendingValue *load_slice(Checker *checker, PendingValue *value, const Type *model) {
    const Type *type = value->type;
    if (model->kind != TYPE_VECTOR || rank_of(type) != 1 || !is_scalar_of(type->element, REALS))
        return value;
    Extent length = extent_of(value->expr, 0);
    if (extents_differ(checker, length, constant_extent(model->length)))
        return reject(checker, value->span, NULL, "`%s` has %s, but %s has %" PRId64 " lanes",
                      excerpt(checker, value->span), count_of(checker, length.offset, "element"),
                      model->name, model->length);
    return as_value(
        checker, make_convert(checker, value->expr, with_lanes_of(checker, type->element, model)));
}

// Whether a cast could turn the one into the other.
static bool is_castable(const Type *source, const Type *target) {
    if (!class_of(source) || !class_of(target))
        return false;
    if (source->kind == TYPE_VECTOR)
        return target->kind == TYPE_VECTOR && source->length == target->length;
    return target->kind != TYPE_VECTOR || !type_is_complex(source);
}

static Expr *refuse_store(Checker *checker, PendingValue *value, const Type *target) {
    if (class_of(target) && !class_of(value->type))
        return require_number(checker, value)->expr;
    const char *text = excerpt(checker, value->span);
    if (target->kind == TYPE_FUNCTION && value->type->kind == TYPE_FUNCTION)
        return reject(checker, value->span, NULL,
                      "`%s` has the signature %s, but %s is needed here", text, value->type->name,
                      target->name)
            ->expr;
    const char *fix = NULL;
    if (is_indexable(target) && is_indexable(value->type))
        fix = "copy the elements in a loop, or name the array without copying it, with auto";
    else if (is_indexable(target) || target->kind == TYPE_STRUCT)
        fix = "give its parts in braces, as in {1, 2}";
    else if (value->type->kind == TYPE_VECTOR && target->kind == TYPE_SCALAR)
        fix = "pick a lane, such as v[0] or v.x";
    return reject(checker, value->span, fix, "`%s` is %s, but %s is needed here", text,
                  value->open ? "a number" : describe_type(checker, value->type), target->name)
        ->expr;
}

Expr *fill_fixed_array(Checker *checker, PendingValue *value, const Type *type, Span name) {
    Span span = value->span;
    LocalSymbol *local = new_unnamed(checker, VARIABLE_LOCAL, type, span);
    Expr *array = make_variable(checker, local, span);
    Expr *stored = store(checker, value, innermost(type));
    Expr *filling =
        make_array_assignment(checker, make_variable(checker, local, name), stored, span, span);
    if (is_poison(filling))
        return filling;
    StmtList statements = {0};
    list_push(checker->arena, &statements, make_declare(checker, local, NULL));
    list_push(checker->arena, &statements, make_expression_stmt(checker, filling));
    return make_sequence(checker, statements, array, span);
}

bool fills_fixed_array(Checker *checker, const PendingValue *value, const Type *type) {
    const Scale *scale = scale_of(checker);
    return type->kind == TYPE_ARRAY && value->type != type && scale->takes_arrays &&
           !scale->has_queue && !is_poisoned(value);
}

Expr *store(Checker *checker, PendingValue *value, const Type *target) {
    if (fills_fixed_array(checker, value, target) && rank_of_value(checker, value))
        return fill_fixed_array(checker, value, target, value->span);
    value = load_slice(checker, value, target);
    if (!is_indexable(target))
        value = each_element(checker, value);
    if (is_poisoned(value) || target == type_poison())
        return make_poison(checker, value->span);
    if (is_castable(value->type, target))
        return store_number(checker, value, target);
    return value->type == target ? value->expr : refuse_store(checker, value, target);
}

Expr *cast(Checker *checker, PendingValue *value, const Type *target, Span span) {
    value = load_slice(checker, value, target);
    if (!is_indexable(target))
        value = each_element(checker, value);
    if (is_poisoned(value) || target == type_poison())
        return make_poison(checker, span);
    Expr *result = NULL;
    if (target == TYPE(BOOL))
        result = as_condition(checker, value);
    else if (!is_castable(value->type, target) ||
             (type_is_complex(value->type) && !type_is_complex(target)))
        result = store(checker, value, target);
    else if (value->kind == VALUE_LITERAL && real_part(lane_of(target)) == TYPE(F32))
        result = make_convert(checker, make_real(checker, TYPE(F32), value->single, span), target);
    else
        result = make_convert(checker, compute_for_cast(checker, value, lane_of(target)), target);
    return copy_expr(checker, result, span);
}
