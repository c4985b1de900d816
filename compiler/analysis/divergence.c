// Follows how values differ among the lanes of a warp that are together, until nothing changes.
#include "analysis/divergence.h"

#include "analysis/copies.h"
#include "build/build.h"

typedef enum Variation {
    UNSEEN,
    ALIGNED, // the same in every lane, and a multiple of 32
    UNIFORM,
    BY_LANE, // a multiple of 32 that they share, plus the lane's number
    VARYING,
} Variation;

// The places in the body, counted in order, of something's first and last instruction.
typedef struct Reach {
    int first, last;
} Reach;

typedef struct LaneSurvey {
    Body *body;
    Copies copies;
    bool rows_are_warps; // no warp has threads of two rows of the block
    bool changed;
    int place;
    uint8_t *values, *registers; // by id
    Reach *spans, *uses;         // of control instructions and of registers, by id
    bool *parts;
} LaneSurvey;

// The branches, blocks and loops round an instruction.
typedef struct Surroundings {
    const Inst *inst;
    const struct Surroundings *outer;
} Surroundings;

static bool is_uniform(Variation variation) {
    return variation <= UNIFORM;
}

static bool is_multiple(const Copies *copies, Inst *value, Wide *constant) {
    return inst_constant(plain_origin(copies, value), constant) && *constant % WARP_SIZE == 0;
}

static Variation variation_of(const LaneSurvey *survey, Inst *value) {
    Wide constant;
    if (!inst_is_leaf(value))
        return survey->values[value->id];
    if (value->op != OP_COORDINATE || value->coordinate != COORDINATE_LOCAL_ID ||
        value->range.high == 0)
        return is_multiple(&survey->copies, value, &constant) ? ALIGNED : UNIFORM;
    return !survey->rows_are_warps ? VARYING : value->axis ? UNIFORM : BY_LANE;
}

// Whether the instruction sees only which warp a value that goes by lane is in.
static bool drops_lane(const LaneSurvey *survey, const Inst *inst, Variation left,
                       Variation right) {
    Wide constant = 0;
    bool is_constant = inst_constant(plain_origin(&survey->copies, inst->operands[1]), &constant);
    if (inst->op == OP_LESS_EQUAL)
        return left == ALIGNED && right == BY_LANE;
    if (left != BY_LANE)
        return false;
    if (inst->op == OP_SHIFT_RIGHT)
        return is_constant && constant >= __builtin_ctz(WARP_SIZE) && constant < WARP_SIZE;
    return right == ALIGNED && (inst->op == OP_LESS || inst->op == OP_AND || inst->op == OP_DIVIDE);
}

static Variation variation_of_binary(const LaneSurvey *survey, const Inst *inst) {
    Variation left = variation_of(survey, inst->operands[0]);
    Variation right = variation_of(survey, inst->operands[1]);
    if (inst->op == OP_ADD && (left == ALIGNED || right == ALIGNED))
        return left == ALIGNED ? right : left;
    if (!is_uniform(left) || !is_uniform(right))
        return drops_lane(survey, inst, left, right) ? UNIFORM : VARYING;
    return inst->op == OP_MULTIPLY && (left == ALIGNED || right == ALIGNED) ? ALIGNED : UNIFORM;
}

static Variation find_variation(const LaneSurvey *survey, const Inst *inst) {
    if (inst->op == OP_GET)
        return survey->registers[inst->reg->id];
    if (inst->op == OP_SYNC) {
        bool is_broadcast = inst->primitive == PRIMITIVE_SHUFFLE &&
                            is_uniform(variation_of(survey, inst->operands[1]));
        return primitive_is(inst->primitive, SHUFFLES) && !is_broadcast ? VARYING : UNIFORM;
    }
    if (inst->op == OP_ATOMIC || (inst->op == OP_LOAD && inst->memory->space == SPACE_LOCAL))
        return VARYING;
    if (inst->op == OP_MATH && inst->primitive == PRIMITIVE_UNIFORM)
        return UNIFORM;
    bool on_integers = inst->count && inst_is_pure(inst) && inst_is_integer(inst->operands[0]);
    if (inst_is_mark(inst) || (on_integers && inst->op == OP_CONVERT && inst_is_integer(inst)))
        return variation_of(survey, inst->operands[0]);
    if (on_integers && inst->count == 2)
        return variation_of_binary(survey, inst);
    for (int i = 0; i < inst->count; i++)
        if (!is_uniform(variation_of(survey, inst->operands[i])))
            return VARYING;
    return UNIFORM;
}

static void raise_to(LaneSurvey *survey, uint8_t *known, Variation variation) {
    Variation joined = *known == UNSEEN || *known == variation       ? variation
                       : is_uniform(*known) && is_uniform(variation) ? UNIFORM
                                                                     : VARYING;
    survey->changed |= joined != *known;
    *known = (uint8_t)joined;
}

static void note_parting(LaneSurvey *survey, const Inst *inst, bool parts) {
    survey->changed |= parts && !survey->parts[inst->id];
    survey->parts[inst->id] |= parts;
}

// A register that outlives a parting has been set in some lanes and not in others.
static void follow_set(LaneSurvey *survey, const Inst *set, const Surroundings *path) {
    Variation variation = variation_of(survey, set->operands[0]);
    Reach uses = survey->uses[set->reg->id];
    for (; path; path = path->outer) {
        Reach span = survey->spans[path->inst->id];
        if (survey->parts[path->inst->id] && (uses.first < span.first || uses.last > span.last) &&
            path->inst != survey->body->exit)
            variation = VARYING;
    }
    raise_to(survey, &survey->registers[set->reg->id], variation);
}

static void follow_break(LaneSurvey *survey, const Inst *target, const Surroundings *path) {
    for (; path && path->inst != target; path = path->outer)
        note_parting(survey, target, survey->parts[path->inst->id]);
}

static void follow(LaneSurvey *survey, const Region *region, const Surroundings *path) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        if (inst->op == OP_SET)
            follow_set(survey, inst, path);
        else if (inst->op == OP_BREAK)
            follow_break(survey, inst->target, path);
        else if (inst->op == OP_IF)
            note_parting(survey, inst, !is_uniform(variation_of(survey, inst->operands[0])));
        else
            survey->values[inst->id] = (uint8_t)find_variation(survey, inst);
        if (inst->op == OP_FOR)
            note_parting(survey, inst, !is_uniform(survey->values[inst->id]));
        follow(survey, &inst->body, &(Surroundings){inst, path});
        follow(survey, &inst->otherwise, &(Surroundings){inst, path});
    }
}

static void measure(LaneSurvey *survey, const Region *region) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        survey->spans[inst->id].first = ++survey->place;
        if (inst->op == OP_GET || inst->op == OP_SET) {
            Reach *uses = &survey->uses[inst->reg->id];
            *uses = (Reach){uses->first ? uses->first : survey->place, survey->place};
        }
        measure(survey, &inst->body);
        measure(survey, &inst->otherwise);
        survey->spans[inst->id].last = survey->place;
    }
}

const bool *find_partings(Body *body) {
    Arena *arena = body->arena;
    Wide width;
    Copies copies = find_copies(body);
    LaneSurvey survey = {body,
                         copies,
                         is_multiple(&copies, body->block[0], &width),
                         .changed = true,
                         .values = NEW_ARRAY(arena, uint8_t, body->next_id),
                         .registers = NEW_ARRAY(arena, uint8_t, body->registers.count),
                         .spans = NEW_ARRAY(arena, Reach, body->next_id),
                         .uses = NEW_ARRAY(arena, Reach, body->registers.count),
                         .parts = NEW_ARRAY(arena, bool, body->next_id)};
    measure(&survey, &body->root);
    while (survey.changed) {
        survey.changed = false;
        follow(&survey, &body->root, NULL);
    }
    return survey.parts;
}
