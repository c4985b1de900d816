// Walks, copies and rewrites regions.
#include "ir/ir.h"

bool inst_any(Inst *inst, bool (*visit)(Inst *inst, void *context), void *context) {
    return visit(inst, context) || region_any(&inst->body, visit, context) ||
           region_any(&inst->otherwise, visit, context);
}

bool region_any(const Region *region, bool (*visit)(Inst *inst, void *context), void *context) {
    LIST_EACH (item, region)
        if (inst_any(*item, visit, context))
            return true;
    return false;
}

static bool has_op(Inst *inst, void *op) {
    return inst->op == *(Op *)op;
}

bool region_has(const Region *region, Op op) {
    return region_any(region, has_op, &op);
}

static bool has_traits(Inst *inst, void *traits) {
    return inst_is(inst, *(unsigned *)traits);
}

bool region_has_any(const Region *region, unsigned traits) {
    return region_any(region, has_traits, &traits);
}

static bool sets_register(Inst *inst, void *reg) {
    return inst->op == OP_SET && inst->reg == reg;
}

bool region_sets(const Region *region, const Register *reg) {
    return region_any(region, sets_register, (void *)reg);
}

static bool is_collective(Inst *inst, void *context) {
    (void)context;
    return inst_does(inst, OP_SYNC, HALTS_BLOCK | TAKES_LANES);
}

bool region_has_collective(const Region *region) {
    return region_any(region, is_collective, NULL);
}

int region_count(const Region *region, Op op) {
    int count = 0;
    LIST_EACH (item, region)
        count += ((*item)->op == op) + region_count(&(*item)->body, op) +
                 region_count(&(*item)->otherwise, op);
    return count;
}

int region_size(const Region *region) {
    int size = region->count;
    LIST_EACH (item, region)
        size += region_size(&(*item)->body) + region_size(&(*item)->otherwise);
    return size;
}

static bool add_cost(Inst *inst, void *cost) {
    *(int64_t *)cost += inst_cost(inst);
    return false;
}

int64_t region_cost(const Region *region) {
    int64_t cost = 0;
    region_any(region, add_cost, &cost);
    return cost;
}

static Loop *copy_loop(Arena *arena, const Loop *loop) {
    Loop *copy = arena_copy(arena, loop, sizeof *loop);
    copy->inductions.items = NULL;
    copy->reductions.items = NULL;
    copy->inductions.count = copy->inductions.capacity = 0;
    copy->reductions.count = copy->reductions.capacity = 0;
    LIST_EACH (induction, &loop->inductions)
        list_push(arena, &copy->inductions, *induction);
    LIST_EACH (reduction, &loop->reductions)
        list_push(arena, &copy->reductions, *reduction);
    return copy;
}

Inst *inst_duplicate(Body *body, const Inst *inst) {
    Inst *copy = ir_new(body, inst->op, inst->type, inst->count, inst->operands);
    copy->primitive = inst->primitive;
    copy->elements = inst->elements;
    copy->site = inst->site;
    copy->bits = inst->bits; // and so any other detail
    copy->unlikely = inst->unlikely;
    copy->widest = inst->widest;
    if (inst_is(inst, REPEATS))
        copy->loop = copy_loop(body->arena, inst->loop);
    return copy;
}

bool uses_any(const Inst *inst, const Set *values) {
    for (int i = 0; i < inst->count; i++)
        if (set_has(values, inst->operands[i]))
            return true;
    return false;
}

static void replace(Inst **mention, const Map *replacements) {
    Inst *replacement = map_get(replacements, *mention);
    if (replacement)
        *mention = replacement;
}

static void replace_operands(Inst *inst, const Map *replacements) {
    for (int i = 0; i < inst->count; i++)
        replace(&inst->operands[i], replacements);
}

static bool replace_mentions(Inst *inst, void *replacements) {
    replace_operands(inst, replacements);
    if (inst->op == OP_BREAK)
        replace(&inst->target, replacements);
    return false;
}

void region_replace(const Region *region, const Map *replacements) {
    region_any(region, replace_mentions, (void *)replacements);
}

void region_copy(Body *body, const Region *region, Map *copies) {
    LIST_EACH (item, region) {
        Inst *copy = inst_duplicate(body, *item);
        replace_mentions(copy, copies);
        map_put(copies, *item, copy);
        Open open = ir_open(body, copy);
        region_copy(body, &(*item)->body, copies);
        ir_else(body, open);
        region_copy(body, &(*item)->otherwise, copies);
        ir_close(body, open);
    }
}

typedef struct ValueCopier {
    Body *body;
    Substitute *substitute;
    void *context;
    Map copies;
} ValueCopier;

static Inst *copy_leaf(Body *body, const Inst *leaf) {
    if (leaf->op == OP_INPUT)
        return ir_input(body, leaf->type, leaf->input.kind, leaf->input.parameter,
                        leaf->input.offset);
    if (leaf->op == OP_COORDINATE)
        return ir_coordinate(body, leaf->coordinate, leaf->axis);
    if (!scalar_is_float(leaf->type))
        return ir_integer(body, leaf->type, leaf->range.low);
    union {
        uint64_t bits;
        double real;
    } constant = {leaf->bits};
    return ir_real(body, leaf->type, constant.real);
}

static Inst *copy_value(ValueCopier *copier, Inst *value) {
    Body *body = copier->body;
    Inst *copy = copier->substitute ? copier->substitute(body, value, copier->context) : NULL;
    if (copy)
        return copy;
    if (inst_is_leaf(value))
        return copy_leaf(body, value);
    copy = map_get(&copier->copies, value);
    if (copy)
        return copy;
    copy = inst_duplicate(body, value);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = copy_value(copier, copy->operands[i]);
    map_put(&copier->copies, value, copy);
    return ir_append(body, copy);
}

Inst *value_copy(Body *body, Inst *value, Substitute *substitute, void *context) {
    return copy_value(&(ValueCopier){body, substitute, context, {body->arena}}, value);
}

typedef struct RegionRewriter {
    Body *body;
    Rewrite *rewrite;
    void *context;
    Map results;
} RegionRewriter;

static void rewrite_region(RegionRewriter *rewriter, Region *region) {
    Body *body = rewriter->body;
    Region old = ir_take(body, region);
    LIST_EACH (item, &old) {
        Inst *inst = *item;
        replace_operands(inst, &rewriter->results);
        if (inst_is(inst, HAS_BODY)) {
            rewrite_region(rewriter, &inst->body);
            rewrite_region(rewriter, &inst->otherwise);
        }
        body->region = region;
        body->site = inst->site;
        Inst *result = rewriter->rewrite(body, inst, rewriter->context);
        if (result && result != inst)
            map_put(&rewriter->results, inst, result);
    }
}

void region_rewrite(Body *body, Region *region, Rewrite *rewrite, void *context) {
    Region *outside = body->region;
    rewrite_region(&(RegionRewriter){body, rewrite, context, {body->arena}}, region);
    body->region = outside;
}
