// `threads` seldom fills its last block. The spare threads stop at once, unless the kernel has
// barriers or warp operations; a loop that strides by the other count skips work, or repeats it.
#include "analysis/copies.h"
#include "analysis/mistakes.h"
#include "analysis/uniformity.h"

enum { SEARCH_DEPTH = 8 };

typedef struct StrideSearch {
    Body *body;
    const Copies *copies;
    Diagnostics *diagnostics;
    Inst *threads, *block; // of an axis whose last block may have spare threads
    bool spares_run;
} StrideSearch;

static bool is_multiple(const StrideSearch *search, Inst *value, Inst *factor, int depth) {
    value = plain_origin(search->copies, value);
    factor = plain_origin(search->copies, factor);
    Wide number;
    Wide divisor;
    if (value == factor)
        return true;
    if (inst_constant(factor, &divisor) && divisor > 0 &&
        (divisor == 1 || (inst_constant(value, &number) && number % divisor == 0)))
        return true;
    return depth && value->op == OP_MULTIPLY &&
           (is_multiple(search, value->operands[0], factor, depth - 1) ||
            is_multiple(search, value->operands[1], factor, depth - 1));
}

// Finds `threads % block == 0`, which is a requirement wherever the prologue has it.
static bool says_multiple(Inst *inst, void *context) {
    const StrideSearch *search = context;
    const Inst *rest = inst->op == OP_EQUAL ? inst->operands[0] : NULL;
    return rest && rest->op == OP_REMAINDER && inst_constant(inst->operands[1], NULL) &&
           !inst->operands[1]->bits &&
           plain_origin(search->copies, rest->operands[0]) ==
               plain_origin(search->copies, search->threads) &&
           is_multiple(search, rest->operands[1], search->block, SEARCH_DEPTH);
}

// The query that the value is a multiple of, or NULL.
static const Inst *query_in(const StrideSearch *search, Inst *value, Primitive which, int depth) {
    value = origin(search->copies, value);
    if (inst_is_mark(value) && value->primitive == which)
        return value;
    const Inst *found = NULL;
    bool scales = value->op == OP_MULTIPLY || value->op == OP_CONVERT || value->op == OP_SHIFT_LEFT;
    for (int i = 0; scales && depth && !found && i < value->count; i++)
        found = query_in(search, value->operands[i], which, depth - 1);
    return found;
}

static bool asks_about(const StrideSearch *search, const Inst *query) {
    const Body *body = search->body;
    const Inst *answer = plain_origin(search->copies, query->operands[0]);
    if (answer->op == OP_COORDINATE)
        return body->threads[answer->axis] == search->threads;
    return answer ==
               plain_origin(search->copies, search->spares_run ? search->threads : search->block) ||
           (inst_constant(answer, NULL) && answer->bits == search->block->bits);
}

// What the instruction adds to the register that it sets, or NULL.
static Inst *step_of(const StrideSearch *search, const Inst *inst) {
    const Inst *sum = inst->op == OP_SET ? inst->operands[0] : NULL;
    while (sum && sum->op == OP_CONVERT)
        sum = sum->operands[0];
    for (int side = 0; sum && sum->op == OP_ADD && side < 2; side++) {
        const Inst *old = plain_origin(search->copies, sum->operands[side]);
        if (old->op == OP_GET && old->reg == inst->reg)
            return sum->operands[!side];
    }
    return NULL;
}

static const Inst *wrong_count(const StrideSearch *search, Inst *inst) {
    Inst *step = step_of(search, inst);
    if (search->spares_run)
        return step ? query_in(search, step, PRIMITIVE_GLOBAL_SIZE, SEARCH_DEPTH) : NULL;
    if (step)
        return query_in(search, step, PRIMITIVE_LOCAL_SIZE, SEARCH_DEPTH);
    // All the threads of the grid, as a factor or a divisor.
    for (int i = 0; (inst->op == OP_MULTIPLY || inst->op == OP_DIVIDE) && i < 2; i++)
        if (query_in(search, inst->operands[i], PRIMITIVE_LOCAL_SIZE, SEARCH_DEPTH) &&
            query_in(search, inst->operands[i], PRIMITIVE_GROUP_COUNT, SEARCH_DEPTH))
            return query_in(search, inst->operands[i], PRIMITIVE_LOCAL_SIZE, SEARCH_DEPTH);
    return NULL;
}

static bool check_stride(Inst *inst, void *context) {
    const StrideSearch *search = context;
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
    const StrideSearch *search = context;
    bool orders = inst_is(inst, ORDERS);
    return orders && (plain_origin(search->copies, inst->operands[0]) ==
                          plain_origin(search->copies, search->threads) ||
                      plain_origin(search->copies, inst->operands[1]) ==
                          plain_origin(search->copies, search->threads));
}

void verify_strides(Body *body, Diagnostics *diagnostics) {
    if (!body->threads[0])
        return;
    Copies copies = find_copies(body);
    Region prologue = {body->root.items, body->root.count - 1};
    const Region *play = &body->exit->body;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        StrideSearch search = {body,
                               &copies,
                               diagnostics,
                               body->threads[axis],
                               body->block[axis],
                               region_has_collective(play)};
        if (is_multiple(&search, search.threads, search.block, SEARCH_DEPTH) ||
            region_any(&prologue, says_multiple, &search) ||
            (search.spares_run && region_any(play, tests_index, &search)))
            continue;
        if (region_any(play, check_stride, &search))
            return;
    }
}
