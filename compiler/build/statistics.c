// A kernel's means and variances, and the reductions of a row that a pipeline has fused into a
// statement. They keep the library's promise that a result overflows or vanishes only if its exact
// value does, but with nothing other than sums, products and maxima in their loops, so that the
// scheduler may share those out.
#include "build/formula.h"

#include <math.h>

// No sum of terms that are this much smaller can overflow.
#define SHRINKAGE 0x1p-64

enum { STRETCH = 256 }; // the root of MAX_FUSED_ROW

// The sum of a row is `total` times `growth`.
typedef struct Average {
    Inst *total, *growth, *count;
    Inst *largest; // magnitude; NULL if the type of the others has room for any square
} Average;

static Inst *real_like(Body *body, const Inst *like, double value) {
    return ir_real(body, like->type, value);
}

static Inst *apply(Body *body, Primitive which, Inst *value) {
    return ir_math(body, which, value->type, 1, &value);
}

static Inst *times(Body *body, Inst *left, Inst *right) {
    return ir_binary(body, OP_MULTIPLY, left, right);
}

// With one rounding.
static Inst *less_product(Body *body, Inst *value, Inst *left, Inst *right) {
    return ir_math(body, PRIMITIVE_FMA, value->type, 3,
                   (Inst *[]){ir_unary(body, OP_NEGATE, left), right, value});
}

static Inst *is_finite(Body *body, Inst *value) {
    return ir_binary(body, OP_LESS, apply(body, PRIMITIVE_ABS, value),
                     real_like(body, value, INFINITY));
}

// ---- Sums and means.

// A thread that has a row to itself adds in f64, which makes up for its long loop.
static Scalar working_type(const Builder *builder, Scalar given) {
    builder->body->counts_on_teams |= builder->has_teams;
    return builder->has_teams && given != SCALAR_F64 ? SCALAR_F32 : SCALAR_F64;
}

// A loop that adds into two registers. A thread that has the row to itself, and no wider type to
// add in, takes it a stretch at a time.
typedef struct Summation {
    Register *sums[2];
    Inst *term;
    LoopNest nest;
    Open stretches;
    Inst *earlier[2]; // the sums of the stretches before this one
} Summation;

static Summation open_summation(Builder *builder, const Terms *row, Scalar type) {
    Body *body = builder->body;
    Inst *zero = ir_real(body, type, 0);
    Summation summation = {{start_at(body, zero), start_at(body, zero)}};
    Terms terms = *row;
    if (!builder->has_teams && row->array.rank == 1 &&
        (row->type == SCALAR_F64 || !scalar_is_float(row->type))) {
        Axis axis = row->array.axes[0];
        summation.stretches = ir_for(body, ir_i64(body, 0), axis.extent, ir_i64(body, STRETCH));
        Inst *first = summation.stretches.inst;
        axis.extent =
            ir_with(body, OP_MIN, ir_binary(body, OP_SUBTRACT, axis.extent, first), STRETCH);
        terms.array = step_along(builder, terms.array, 0, first);
        terms.array.axes = arena_copy(builder->arena, &axis, sizeof axis);
        for (int i = 0; i < 2; i++) {
            summation.earlier[i] = ir_get(body, summation.sums[i]);
            ir_set(body, summation.sums[i], zero);
        }
    }
    Value element;
    summation.nest = open_reduction(builder, &terms, &element);
    summation.term = element.lanes[0];
    return summation;
}

static void close_summation(Builder *builder, const Summation *summation) {
    close_nest(builder, &summation->nest);
    if (!summation->stretches.inst)
        return;
    for (int i = 0; i < 2; i++)
        fold_into(builder->body, summation->sums[i], OP_ADD, summation->earlier[i]);
    ir_close(builder->body, summation->stretches);
}

// The shrunk sum is used only if the plain one is not finite, since it drops the smallest terms.
static Average add_floats(Builder *builder, const Terms *row) {
    Body *body = builder->body;
    Scalar type = working_type(builder, row->type);
    Inst *one = ir_real(body, type, 1);
    Register *largest = start_at(body, ir_real(body, type, 0));
    Summation summation = open_summation(builder, row, type);
    Register *plain = summation.sums[0];
    Register *shrunk = summation.sums[1];
    Inst *term = ir_convert(body, type, summation.term);
    ir_set(body, plain, ir_binary(body, OP_ADD, ir_get(body, plain), term));
    fold_into(body, shrunk, OP_ADD, times(body, term, real_like(body, term, SHRINKAGE)));
    fold_into(body, largest, OP_MAX, apply(body, PRIMITIVE_ABS, term));
    close_summation(builder, &summation);
    Inst *total = ir_get(body, plain);
    if (row->type == SCALAR_F16 || (type == SCALAR_F64 && row->type != SCALAR_F64))
        return (Average){total, one};
    Inst *fits = is_finite(body, total);
    return (Average){ir_select(body, fits, total, ir_get(body, shrunk)),
                     ir_select(body, fits, one, real_like(body, one, 1 / SHRINKAGE)),
                     .largest = ir_get(body, largest)};
}

static Inst *high_half(Body *body, Inst *integer) {
    return ir_convert(body, SCALAR_I64, ir_with(body, OP_SHIFT_RIGHT, integer, 32));
}

static Inst *low_half(Body *body, Inst *integer) {
    return ir_convert(body, SCALAR_I64, ir_convert(body, SCALAR_U32, integer));
}

static Inst *in_high_place(Body *body, Inst *half) {
    return times(body, ir_convert(body, SCALAR_F64, half), ir_real(body, SCALAR_F64, 0x1p32));
}

// The sums of the halves of a short row are exact, even as floats.
static Average add_integers(Builder *builder, const Terms *row) {
    Body *body = builder->body;
    bool has_halves = scalar_info[row->type].size == 8;
    Register *low = start_at(body, ir_i64(body, 0));
    Register *high = start_at(body, ir_i64(body, 0));
    Value element;
    LoopNest nest = open_reduction(builder, row, &element);
    Inst *term = element.lanes[0];
    fold_into(body, low, OP_ADD,
              has_halves ? low_half(body, term) : ir_convert(body, SCALAR_I64, term));
    if (has_halves)
        fold_into(body, high, OP_ADD, high_half(body, term));
    close_nest(builder, &nest);
    return (Average){ir_binary(body, OP_ADD, in_high_place(body, ir_get(body, high)),
                               ir_convert(body, SCALAR_F64, ir_get(body, low))),
                     ir_real(body, SCALAR_F64, 1)};
}

static const Average *find_average(Builder *builder, const Terms *row, Map *averages) {
    const Average *known = map_get(averages, row->array.memory);
    if (known)
        return known;
    Average average = (scalar_is_float(row->type) ? add_floats : add_integers)(builder, row);
    average.count =
        ir_convert(builder->body, average.total->type, count_elements(builder->body, &row->array));
    Average *kept = arena_copy(builder->arena, &average, sizeof average);
    map_put(averages, row->array.memory, kept);
    return kept;
}

static Inst *scaled_mean(Body *body, const Average *average, Inst *scale) {
    return times(body, ir_binary(body, OP_DIVIDE, average->total, average->count),
                 times(body, average->growth, scale));
}

// ---- Variances.

typedef struct FloatFields {
    Scalar word;
    int fraction_bits, bias;
} FloatFields;

static FloatFields format_of(const Inst *value) {
    return value->type == SCALAR_F32 ? (FloatFields){SCALAR_I32, 23, 127}
                                     : (FloatFields){SCALAR_I64, 52, 1023};
}

// The power of two in a value, or the nearest that is a normal number and has one as reciprocal.
static Inst *exponent_of(Body *body, Inst *value) {
    FloatFields format = format_of(value);
    Inst *field =
        ir_with(body, OP_SHIFT_RIGHT, ir_bitcast(body, format.word, value), format.fraction_bits);
    Inst *exponent =
        ir_with(body, OP_SUBTRACT, ir_with(body, OP_AND, field, 2 * format.bias + 1), format.bias);
    return ir_with(body, OP_MIN, ir_with(body, OP_MAX, exponent, 1 - format.bias), format.bias - 1);
}

// Two to the power of `sign` times the exponent, in the type of `like`.
static Inst *power_like(Body *body, const Inst *like, int sign, Inst *exponent) {
    FloatFields format = format_of(like);
    Inst *field = ir_with(body, OP_ADD, ir_with(body, OP_MULTIPLY, exponent, sign), format.bias);
    return ir_bitcast(body, like->type, ir_with(body, OP_SHIFT_LEFT, field, format.fraction_bits));
}

// Scaled as `centre` is.
static Inst *deviation_of(Body *body, Inst *term, Inst *scale, Inst *centre) {
    Inst *value = ir_convert(body, centre->type, term);
    if (scale->op != OP_CONSTANT)
        return ir_math(body, PRIMITIVE_FMA, centre->type, 3,
                       (Inst *[]){value, scale, ir_unary(body, OP_NEGATE, centre)});
    Inst *deviation = ir_binary(body, OP_SUBTRACT, value, centre);
    if (scalar_is_float(term->type) || scalar_info[term->type].size < 8)
        return deviation;
    Inst *lost =
        ir_binary(body, OP_ADD,
                  ir_binary(body, OP_SUBTRACT, in_high_place(body, high_half(body, term)), value),
                  ir_convert(body, SCALAR_F64, low_half(body, term)));
    return ir_binary(body, OP_ADD, deviation, lost);
}

// The deviations add up to n times the error of the mean, so their sum takes that error back out.
// Where the spread is as small as that error, the deviations have few digits and both sums are
// exact; so then is their difference, since the remainder of the division is kept.
static Inst *find_spread(Builder *builder, const Terms *row, const Average *average,
                         bool takes_root) {
    Body *body = builder->body;
    Inst *count = average->count;
    Inst *zero = real_like(body, count, 0);
    Inst *scale = real_like(body, count, 1);
    Inst *unit = scale;
    if (average->largest) {
        Inst *exponent = exponent_of(body, average->largest);
        scale = power_like(body, count, -1, exponent);
        unit = power_like(body, count, 1, exponent);
    }
    Inst *centre = scaled_mean(body, average, scale);
    Summation summation = open_summation(builder, row, count->type);
    Register *drifts = summation.sums[0];
    Register *squares = summation.sums[1];
    Inst *deviation = deviation_of(body, summation.term, scale, centre);
    fold_into(body, drifts, OP_ADD, deviation);
    fold_into(body, squares, OP_ADD, times(body, deviation, deviation));
    close_summation(builder, &summation);
    Inst *drift = ir_get(body, drifts);
    Inst *error = ir_binary(body, OP_DIVIDE, drift, count);
    Inst *spread = less_product(body, less_product(body, ir_get(body, squares), error, drift),
                                error, less_product(body, drift, error, count));
    spread = ir_select(body, ir_binary(body, OP_LESS, spread, zero), zero, spread);
    Inst *variance = ir_binary(body, OP_DIVIDE, spread, count);
    return times(body,
                 takes_root ? apply(body, PRIMITIVE_SQRT, variance) : times(body, variance, unit),
                 unit);
}

// ---- Products.

// As a fraction and a power of two. Zeros, infinities and NaNs stay in the fraction. Each other
// factor of that is from 1 to 2, so MAX_FUSED_FACTORS of them cannot overflow.
static Inst *multiply_floats(Builder *builder, const Terms *row) {
    Body *body = builder->body;
    Register *fraction = start_at(body, ir_real(body, SCALAR_F64, 1));
    Register *exponent = start_at(body, ir_i64(body, 0));
    Value element;
    LoopNest nest = open_reduction(builder, &(Terms){row->array, SCALAR_F64}, &element);
    Inst *factor = element.lanes[0];
    // The greatest f64s and the subnormal ones take two steps.
    for (int steps = row->type == SCALAR_F64 ? 2 : 1; steps; steps--) {
        Inst *own = exponent_of(body, factor);
        factor = times(body, factor, power_like(body, factor, -1, own));
        fold_into(body, exponent, OP_ADD, own);
    }
    fold_into(body, fraction, OP_MULTIPLY, factor);
    close_nest(builder, &nest);
    Inst *product = ir_get(body, fraction);
    Inst *own = exponent_of(body, product);
    product = times(body, product, power_like(body, product, -1, own));
    int limit = 2 * (format_of(product).bias - 1);
    Inst *whole = ir_binary(body, OP_ADD, ir_get(body, exponent), own);
    whole = ir_with(body, OP_MIN, ir_with(body, OP_MAX, whole, -limit), limit);
    Inst *half = ir_with(body, OP_SHIFT_RIGHT, whole, 1);
    return times(body, times(body, product, power_like(body, product, 1, half)),
                 power_like(body, product, 1, ir_binary(body, OP_SUBTRACT, whole, half)));
}

// ---- The choice.

Value find_statistic(Builder *builder, Reducer reducer, const Terms *terms, Scalar type) {
    Body *body = builder->body;
    Value value = {.count = lane_count(terms->array.element)};
    bool takes_root = reducer == REDUCER_DEVIATION;
    for (int lane = 0; lane < value.count; lane++) {
        Terms part = {terms->array, terms->type, lane};
        const Average *average = find_average(builder, &part, &(Map){builder->arena});
        value.lanes[lane] =
            reducer == REDUCER_MEAN
                ? scaled_mean(body, average, real_like(body, average->total, 1))
                : find_spread(builder, &part, average, takes_root && value.count == 1);
    }
    if (reducer != REDUCER_MEAN && value.count == 2) {
        Inst *both = ir_binary(body, OP_ADD, value.lanes[0], value.lanes[1]);
        value = scalar_value(takes_root ? apply(body, PRIMITIVE_SQRT, both) : both);
    }
    for (int lane = 0; lane < value.count; lane++)
        value.lanes[lane] = ir_convert(body, type, value.lanes[lane]);
    return value;
}

static Terms own_row(Builder *builder, const Feed *feed) {
    const Kernel *kernel = builder->kernel;
    Place row = *bound_place(builder, kernel->parameters.items[feed->parameter].variable);
    for (int axis = 0; axis < kernel->over.count; axis++)
        row = step_along(builder, row, axis, ir_coordinate(builder->body, COORDINATE_INDEX, axis));
    row.axes += kernel->over.count;
    row.rank = 1;
    ir_assume(builder->body,
              ir_binary(builder->body, OP_LESS, ir_i64(builder->body, 0), row.axes[0].extent));
    return (Terms){row, lane_type(row.element)};
}

static Inst *reduce_row(Builder *builder, const Parameter *parameter, Map *averages) {
    Body *body = builder->body;
    Terms row = own_row(builder, parameter->feed);
    Reducer reducer = parameter->feed->reduces->reducer;
    Scalar type = lane_type(parameter->element);
    Span span = parameter->variable->span;
    bool is_float = scalar_is_float(row.type);
    locate(builder, span);
    if (reducer == REDUCER_VARIANCE || reducer == REDUCER_DEVIATION)
        return find_spread(builder, &row, find_average(builder, &row, averages),
                           reducer == REDUCER_DEVIATION);
    if (reducer == REDUCER_MEAN || (reducer == REDUCER_SUM && is_float)) {
        const Average *average = find_average(builder, &row, averages);
        return reducer == REDUCER_SUM
                   ? times(body, average->total, average->growth)
                   : scaled_mean(body, average, real_like(body, average->total, 1));
    }
    if (reducer == REDUCER_PRODUCT && is_float)
        return multiply_floats(builder, &row);
    // No grouping changes the rest.
    if (reducer == REDUCER_SUM || reducer == REDUCER_PRODUCT || reducer == REDUCER_ANY ||
        reducer == REDUCER_ALL)
        row.type = type;
    else if (scalar_info[row.type].size < 4)
        row.type = is_float ? SCALAR_F32 : SCALAR_I32;
    return reduce_terms(builder, reducer, &row, type, span).lanes[0];
}

Inst *reduce_fed_row(Builder *builder, const Parameter *parameter, Map *averages) {
    return ir_convert(builder->body, lane_type(parameter->element),
                      reduce_row(builder, parameter, averages));
}
