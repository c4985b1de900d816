// `threads` seldom fills its last block. The spare threads stop at once, unless the kernel has
// barriers or warp operations; a loop that strides by the other count skips work, or repeats it.
#include "analysis/accesses.h"
#include "analysis/mistakes.h"
#include "analysis/uniformity.h"

enum { SEARCH_DEPTH = 8 };

typedef struct Search {
    Body *body;
    Diagnostics *diagnostics;
    Inst *threads, *block; // of an axis whose last block may have spare threads
    bool spares_run;
} Search;

static bool is_multiple(Inst *value, Inst *factor, int depth) {
    value = plain_origin(value);
    factor = plain_origin(factor);
    Wide number;
    Wide divisor;
    if (value == factor)
        return true;
    if (inst_constant(factor, &divisor) && divisor > 0 &&
        (divisor == 1 || (inst_constant(value, &number) && number % divisor == 0)))
        return true;
    return depth && value->op == OP_MULTIPLY &&
           (is_multiple(value->operands[0], factor, depth - 1) ||
            is_multiple(value->operands[1], factor, depth - 1));
}

// Finds `threads % block == 0`, which is a requirement wherever the prologue has it.
static bool says_multiple(Inst *inst, void *context) {
    const Search *search = context;
    const Inst *rest = inst->op == OP_EQUAL ? inst->operands[0] : NULL;
    return rest && rest->op == OP_REMAINDER && inst_constant(inst->operands[1], NULL) &&
           !inst->operands[1]->bits &&
           plain_origin(rest->operands[0]) == plain_origin(search->threads) &&
           is_multiple(rest->operands[1], search->block, SEARCH_DEPTH);
}

// The query that the value is a multiple of, or NULL.
static const Inst *query_in(Inst *value, Primitive which, int depth) {
    value = origin(value);
    if (inst_is_mark(value) && value->primitive == which)
        return value;
    const Inst *found = NULL;
    bool scales = value->op == OP_MULTIPLY || value->op == OP_CONVERT || value->op == OP_SHIFT_LEFT;
    for (int i = 0; scales && depth && !found && i < value->count; i++)
        found = query_in(value->operands[i], which, depth - 1);
    return found;
}

static bool asks_about(const Search *search, const Inst *query) {
    const Body *body = search->body;
    const Inst *answer = plain_origin(query->operands[0]);
    if (answer->op == OP_COORDINATE)
        return body->threads[answer->axis] == search->threads;
    return answer == plain_origin(search->spares_run ? search->threads : search->block) ||
           (inst_constant(answer, NULL) && answer->bits == search->block->bits);
}

// What the instruction adds to the register that it sets, or NULL.
static Inst *step_of(const Inst *inst) {
    const Inst *sum = inst->op == OP_SET ? inst->operands[0] : NULL;
    while (sum && sum->op == OP_CONVERT)
        sum = sum->operands[0];
    for (int side = 0; sum && sum->op == OP_ADD && side < 2; side++) {
        const Inst *old = plain_origin(sum->operands[side]);
        if (old->op == OP_GET && old->reg == inst->reg)
            return sum->operands[!side];
    }
    return NULL;
}

static const Inst *wrong_count(const Search *search, Inst *inst) {
    Inst *step = step_of(inst);
    if (search->spares_run)
        return step ? query_in(step, PRIMITIVE_GLOBAL_SIZE, SEARCH_DEPTH) : NULL;
    if (step)
        return query_in(step, PRIMITIVE_LOCAL_SIZE, SEARCH_DEPTH);
    // All the threads of the grid, as a factor or a divisor.
    for (int i = 0; (inst->op == OP_MULTIPLY || inst->op == OP_DIVIDE) && i < 2; i++)
        if (query_in(inst->operands[i], PRIMITIVE_LOCAL_SIZE, SEARCH_DEPTH) &&
            query_in(inst->operands[i], PRIMITIVE_GROUP_COUNT, SEARCH_DEPTH))
            return query_in(inst->operands[i], PRIMITIVE_LOCAL_SIZE, SEARCH_DEPTH);
    return NULL;
}

static bool check_stride(Inst *inst, void *context) {
    const Search *search = context;
    Diagnostics *diagnostics = search->diagnostics;
    const Inst *query = wrong_count(search, inst);
    if (!query || !asks_about(search, query))
        return false;
    Diagnostic *error = report_error(
        diagnostics, query->site->span,
        "`threads` may not fill the last block, so a stride made of `%s` %s",
        span_excerpt(diagnostics->arena, query->site->span),
        search->spares_run ? "leaves out spare threads that run too, and repeat others' work"
                           : "counts threads that never run");
    note_calls(diagnostics, error, query->site);
    add_fix(diagnostics, error, "%s; or give `grid` in place of `threads`",
            search->spares_run ? "stride by get_num_groups(0) * get_local_size(0)"
                               : "stride by get_global_size(0)");
    return true;
}

static bool tests_index(Inst *inst, void *context) {
    const Search *search = context;
    bool orders = inst->op == OP_LESS || inst->op == OP_LESS_EQUAL;
    return orders && (plain_origin(inst->operands[0]) == plain_origin(search->threads) ||
                      plain_origin(inst->operands[1]) == plain_origin(search->threads));
}

void verify_strides(Body *body, Diagnostics *diagnostics) {
    if (!body->threads[0])
        return;
    find_copies(body);
    Region prologue = {body->root.items, body->root.count - 1};
    const Region *play = &body->exit->body;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        Search search = {body, diagnostics, body->threads[axis], body->block[axis],
                         region_has_collective(play)};
        if (is_multiple(search.threads, search.block, SEARCH_DEPTH) ||
            region_any(&prologue, says_multiple, &search) ||
            (search.spares_run && region_any(play, tests_index, &search)))
            continue;
        if (region_any(play, check_stride, &search))
            return;
    }
}
