// Follows how values differ among the lanes of a warp that are together, until nothing changes.
#include "analysis/divergence.h"

#include "analysis/accesses.h"
#include "build/build.h"

typedef enum Spread {
    UNSEEN,
    ALIGNED, // the same in every lane, and a multiple of 32
    UNIFORM,
    BY_LANE, // a multiple of 32 that they share, plus the lane's number
    VARYING,
} Spread;

// The places in the body, counted in order, of something's first and last instruction.
typedef struct Extent {
    int first, last;
} Extent;

typedef struct Survey {
    Body *body;
    bool rows_are_warps; // no warp has threads of two rows of the block
    bool changed;
    int place;
    uint8_t *values, *registers; // by id
    Extent *spans, *uses;        // of control instructions and of registers, by id
    bool *parts;
} Survey;

// The branches, blocks and loops round an instruction.
typedef struct Path {
    const Inst *inst;
    const struct Path *outer;
} Path;

static bool is_uniform(Spread spread) {
    return spread <= UNIFORM;
}

static bool is_multiple(Inst *value, Wide *constant) {
    return inst_constant(plain_origin(value), constant) && *constant % WARP_SIZE == 0;
}

static Spread spread_of(const Survey *survey, Inst *value) {
    Wide constant;
    if (op_purity(value->op) != LEAF)
        return survey->values[value->id];
    if (value->op != OP_COORDINATE || value->coordinate != COORDINATE_LOCAL_ID ||
        value->range.high == 0)
        return is_multiple(value, &constant) ? ALIGNED : UNIFORM;
    return !survey->rows_are_warps ? VARYING : value->axis ? UNIFORM : BY_LANE;
}

// Whether the instruction sees only which warp a value that goes by lane is in.
static bool drops_lane(const Inst *inst, Spread left, Spread right) {
    Wide constant = 0;
    bool is_constant = inst_constant(plain_origin(inst->operands[1]), &constant);
    if (inst->op == OP_LESS_EQUAL)
        return left == ALIGNED && right == BY_LANE;
    if (left != BY_LANE)
        return false;
    if (inst->op == OP_SHIFT_RIGHT)
        return is_constant && constant >= __builtin_ctz(WARP_SIZE) && constant < WARP_SIZE;
    return right == ALIGNED && (inst->op == OP_LESS || inst->op == OP_AND || inst->op == OP_DIVIDE);
}

static Spread spread_of_binary(const Survey *survey, const Inst *inst) {
    Spread left = spread_of(survey, inst->operands[0]);
    Spread right = spread_of(survey, inst->operands[1]);
    if (inst->op == OP_ADD && (left == ALIGNED || right == ALIGNED))
        return left == ALIGNED ? right : left;
    if (!is_uniform(left) || !is_uniform(right))
        return drops_lane(inst, left, right) ? UNIFORM : VARYING;
    return inst->op == OP_MULTIPLY && (left == ALIGNED || right == ALIGNED) ? ALIGNED : UNIFORM;
}

static Spread find_spread(const Survey *survey, const Inst *inst) {
    if (inst->op == OP_GET)
        return survey->registers[inst->reg->id];
    if (inst->op == OP_SYNC) {
        bool is_shuffle =
            inst->primitive >= PRIMITIVE_SHUFFLE && inst->primitive < PRIMITIVE_BALLOT;
        bool is_broadcast = inst->primitive == PRIMITIVE_SHUFFLE &&
                            is_uniform(spread_of(survey, inst->operands[1]));
        return is_shuffle && !is_broadcast ? VARYING : UNIFORM;
    }
    if (inst->op == OP_ATOMIC || (inst->op == OP_LOAD && inst->memory->space == SPACE_LOCAL))
        return VARYING;
    if (inst->op == OP_MATH && inst->primitive == PRIMITIVE_UNIFORM)
        return UNIFORM;
    bool on_integers = inst->count && inst_is_pure(inst) && inst_is_integer(inst->operands[0]);
    if (inst_is_mark(inst) || (on_integers && inst->op == OP_CONVERT && inst_is_integer(inst)))
        return spread_of(survey, inst->operands[0]);
    if (on_integers && inst->count == 2)
        return spread_of_binary(survey, inst);
    for (int i = 0; i < inst->count; i++)
        if (!is_uniform(spread_of(survey, inst->operands[i])))
            return VARYING;
    return UNIFORM;
}

static void raise_to(Survey *survey, uint8_t *known, Spread spread) {
    Spread joined = *known == UNSEEN || *known == spread       ? spread
                    : is_uniform(*known) && is_uniform(spread) ? UNIFORM
                                                               : VARYING;
    survey->changed |= joined != *known;
    *known = (uint8_t)joined;
}

static void note_parting(Survey *survey, const Inst *inst, bool parts) {
    survey->changed |= parts && !survey->parts[inst->id];
    survey->parts[inst->id] |= parts;
}

// A register that outlives a parting has been set in some lanes and not in others.
static void follow_set(Survey *survey, const Inst *set, const Path *path) {
    Spread spread = spread_of(survey, set->operands[0]);
    Extent uses = survey->uses[set->reg->id];
    for (; path; path = path->outer) {
        Extent span = survey->spans[path->inst->id];
        if (survey->parts[path->inst->id] && (uses.first < span.first || uses.last > span.last) &&
            path->inst != survey->body->exit)
            spread = VARYING;
    }
    raise_to(survey, &survey->registers[set->reg->id], spread);
}

static void follow_break(Survey *survey, const Inst *target, const Path *path) {
    for (; path && path->inst != target; path = path->outer)
        note_parting(survey, target, survey->parts[path->inst->id]);
}

static void follow(Survey *survey, const Region *region, const Path *path) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        if (inst->op == OP_SET)
            follow_set(survey, inst, path);
        else if (inst->op == OP_BREAK)
            follow_break(survey, inst->target, path);
        else if (inst->op == OP_IF)
            note_parting(survey, inst, !is_uniform(spread_of(survey, inst->operands[0])));
        else
            survey->values[inst->id] = (uint8_t)find_spread(survey, inst);
        follow(survey, &inst->body, &(Path){inst, path});
        follow(survey, &inst->otherwise, &(Path){inst, path});
    }
}

static void measure(Survey *survey, const Region *region) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        survey->spans[inst->id].first = ++survey->place;
        if (inst->op == OP_GET || inst->op == OP_SET) {
            Extent *uses = &survey->uses[inst->reg->id];
            *uses = (Extent){uses->first ? uses->first : survey->place, survey->place};
        }
        measure(survey, &inst->body);
        measure(survey, &inst->otherwise);
        survey->spans[inst->id].last = survey->place;
    }
}

const bool *find_partings(Body *body) {
    Arena *arena = body->arena;
    Wide width;
    find_copies(body);
    Survey survey = {body,
                     is_multiple(body->block[0], &width),
                     .changed = true,
                     .values = NEW_ARRAY(arena, uint8_t, body->next_id),
                     .registers = NEW_ARRAY(arena, uint8_t, body->registers.count),
                     .spans = NEW_ARRAY(arena, Extent, body->next_id),
                     .uses = NEW_ARRAY(arena, Extent, body->registers.count),
                     .parts = NEW_ARRAY(arena, bool, body->next_id)};
    measure(&survey, &body->root);
    while (survey.changed) {
        survey.changed = false;
        follow(&survey, &body->root, NULL);
    }
    return survey.parts;
}
