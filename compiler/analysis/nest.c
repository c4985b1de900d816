// Foresees which loops will be unrolled, and then finds what each value depends on.
#include "analysis/nest.h"

#include "analysis/uniformity.h"

// What a region will come to.
typedef struct Forecast {
    int64_t size;
    bool has_loops;
} Forecast;

typedef struct NestSurvey {
    Nest *nest;
    Unrolling rules;
    Set varying;
    Set fixed;   // values that are constants if each loop round them with known passes is unrolled
    Set unrolls; // loops
} NestSurvey;

static bool has_fixed_operands(const NestSurvey *survey, const Inst *inst) {
    for (int i = 0; i < inst->count; i++)
        if (inst->operands[i]->op != OP_CONSTANT && !set_has(&survey->fixed, inst->operands[i]))
            return false;
    return true;
}

// The most, or 0 if that is unknown. A loop that runs up to the index of an outer one gets a count
// only when that one is unrolled, which is not done for its sake.
static int foresee_passes(const NestSurvey *survey, const Inst *loop, bool outer_must_unroll) {
    if (loop->loop->passes || loop->op != OP_FOR || !outer_must_unroll ||
        !has_fixed_operands(survey, loop))
        return loop->loop->passes;
    Wide step = loop->operands[2]->range.low;
    Wide length = loop->operands[1]->range.high - loop->operands[0]->range.low;
    return step > 0 && length / step < MAX_UNROLLED_PASSES ? (int)(length / step) + 1 : 0;
}

static Forecast foresee(NestSurvey *survey, const Region *region, bool outer_must_unroll);

static Forecast foresee_loop(NestSurvey *survey, Inst *loop, bool outer_must_unroll) {
    int passes = foresee_passes(survey, loop, outer_must_unroll);
    if (passes > 0)
        set_add(&survey->fixed, loop);
    Forecast pass = foresee(survey, &loop->body, passes > 0 && must_unroll(loop, passes));
    int size = pass.size < INT32_MAX ? (int)pass.size : INT32_MAX;
    if (passes <= 0 || !is_worth_unrolling(survey->rules, loop, passes, size, pass.has_loops))
        return (Forecast){pass.size, true};
    set_add(&survey->unrolls, loop);
    return (Forecast){passes * pass.size, pass.has_loops};
}

static void add_forecast(Forecast *total, Forecast part) {
    *total = (Forecast){total->size + part.size, total->has_loops || part.has_loops};
}

static Forecast foresee(NestSurvey *survey, const Region *region, bool outer_must_unroll) {
    Forecast total = {0};
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (inst_is(inst, REPEATS)) {
            add_forecast(&total, foresee_loop(survey, inst, outer_must_unroll));
        } else if (inst_is_pure(inst) && inst_is_integer(inst) &&
                   has_fixed_operands(survey, inst)) {
            set_add(&survey->fixed, inst);
        } else if (inst->op != OP_GET && inst->op != OP_SET) {
            add_forecast(&total, (Forecast){1});
            add_forecast(&total, foresee(survey, &inst->body, outer_must_unroll));
            add_forecast(&total, foresee(survey, &inst->otherwise, outer_must_unroll));
        }
    }
    return total;
}

unsigned nest_dependence(const Nest *nest, const Inst *value) {
    if (value->op == OP_COORDINATE)
        return 1U << value->axis;
    return value->op == OP_INPUT ? ON_INPUT : (unsigned)map_number(&nest->dependences, value);
}

// Beside what its operands depend on.
static unsigned own_dependence(const NestSurvey *survey, const Inst *inst, unsigned around) {
    if (inst_is_pure(inst) || inst_touches(inst, SPACE_CONSTANT))
        return 0;
    if (set_has(&survey->unrolls, inst))
        return ON_UNROLLED;
    if (set_has(&survey->varying, inst))
        return ON_DATA;
    if (inst->op == OP_GET && around)
        return around;
    return inst->op == OP_FOR ? ON_LOOP : ON_INPUT;
}

static void note_access(Nest *nest, Inst *inst, bool in_loop) {
    NestAccess access = {inst, in_loop};
    for (int i = 0; i < inst->memory->rank; i++)
        *(i < row_axes(inst->memory) ? &access.rows : &access.along) |=
            nest_dependence(nest, inst->operands[i]);
    list_push(nest->body->arena, &nest->accesses, access);
}

// `around` has ON_UNROLLED and ON_LOOP for the kinds of loop round the region.
static void trace_region(NestSurvey *survey, const Region *region, unsigned around) {
    Nest *nest = survey->nest;
    LIST_EACH (item, region) {
        Inst *inst = *item;
        bool unrolls = set_has(&survey->unrolls, inst);
        unsigned dependence = own_dependence(survey, inst, around);
        for (int i = 0; i < inst->count; i++)
            dependence |= nest_dependence(nest, inst->operands[i]);
        map_put_number(&nest->dependences, inst, dependence);
        if (inst_touches(inst, SPACE_GLOBAL))
            note_access(nest, inst, around & ON_LOOP);
        if (inst_touches(inst, SPACE_LOCAL))
            nest->needs_array |= inst->memory->size > MAX_PROMOTED_BYTES ||
                                 nest_dependence(nest, inst->operands[0]) & ~ON_UNROLLED;
        if (inst_is(inst, REPEATS))
            list_push(nest->body->arena, &nest->loops,
                      (NestLoop){inst, unrolls, set_has(&survey->varying, inst)});
        unsigned kind = !inst_is(inst, REPEATS) ? 0 : unrolls ? ON_UNROLLED : ON_LOOP;
        trace_region(survey, &inst->body, around | kind);
        trace_region(survey, &inst->otherwise, around);
    }
}

Nest find_nest(Body *body, Unrolling rules) {
    Nest nest = {body, find_over(body), .dependences = {body->arena}};
    const Region *inside = &nest.over->body;
    NestSurvey survey = {
        &nest, rules, find_varying(body, inside, OVER_AXES), {body->arena}, {body->arena}};
    Forecast forecast = foresee(&survey, inside, false);
    nest.size = forecast.size;
    nest.has_loops = forecast.has_loops;
    trace_region(&survey, inside, 0);
    return nest;
}

Range take_unrolled_terms(const Nest *nest, Form *form) {
    Form taken = form_constant(form->constant);
    int kept = 0;
    for (int i = 0; i < form->count; i++) {
        if (nest_dependence(nest, form->terms[i].atom) == ON_UNROLLED)
            taken.terms[taken.count++] = form->terms[i];
        else
            form->terms[kept++] = form->terms[i];
    }
    form->count = kept;
    return form_range(&taken);
}
