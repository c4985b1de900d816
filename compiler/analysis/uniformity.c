// Follows differences between threads through values, registers and control flow.
#include "analysis/uniformity.h"

#include <string.h>

// A block or a loop that is being walked.
typedef struct Exit {
    Inst *inst;
    struct Exit *outer;
    uint64_t *at_exit;   // the registers that vary when it is left
    const Inst *parting; // a branch at which some threads left and others stayed
    const Inst *entered; // the same for the control that it was entered under
} Exit;

typedef struct Follower {
    Body *body;
    unsigned over_axes;
    int words;
    uint64_t *varying; // a bit for each register, at this place
    Set found;         // instructions, and the local memories that hold varying values
    bool memory_changed;
    Exit *target;
    const Inst *branch; // the enclosing branch that not all threads take, or NULL
    Diagnostics *diagnostics;
} Follower;

static uint64_t *copy_bits(const Follower *follower, const uint64_t *bits) {
    return arena_copy(follower->body->arena, bits, (size_t)follower->words * sizeof *bits);
}

// Returns whether that added any.
static bool add_bits(const Follower *follower, uint64_t *to, const uint64_t *from) {
    bool added = false;
    for (int i = 0; i < follower->words; i++) {
        added |= (from[i] & ~to[i]) != 0;
        to[i] |= from[i];
    }
    return added;
}

// The branch because of which not all threads are here, or NULL.
static const Inst *divergence(const Follower *follower) {
    for (const Exit *target = follower->target; target && !follower->branch; target = target->outer)
        if (target->parting)
            return target->parting;
    return follower->branch;
}

static bool varies(const Follower *follower, const Inst *value) {
    if (!inst_is_leaf(value))
        return set_has(&follower->found, value);
    if (value->op != OP_COORDINATE)
        return false;
    if (follower->over_axes)
        return value->coordinate == COORDINATE_INDEX && (follower->over_axes >> value->axis & 1);
    return value->coordinate == COORDINATE_LOCAL_ID && value->range.high > 0;
}

static void walk_region(Follower *follower, const Region *region);

static bool returns(const Follower *follower, const Region *region) {
    return !follower->over_axes && region_ends(region) &&
           region->items[region->count - 1]->target == follower->body->exit;
}

static void walk_if(Follower *follower, Inst *inst) {
    const Inst *outer = follower->branch;
    const Inst *inner = varies(follower, inst->operands[0]) && !outer ? inst : outer;
    uint64_t *other = copy_bits(follower, follower->varying);
    follower->branch =
        returns(follower, &inst->otherwise) && !returns(follower, &inst->body) ? outer : inner;
    walk_region(follower, &inst->body);
    uint64_t *taken = follower->varying;
    follower->varying = other;
    follower->branch =
        returns(follower, &inst->body) && !returns(follower, &inst->otherwise) ? outer : inner;
    walk_region(follower, &inst->otherwise);
    follower->branch = outer;
    if (region_ends(&inst->otherwise))
        follower->varying = taken;
    else if (!region_ends(&inst->body))
        add_bits(follower, follower->varying, taken);
}

static void walk_break(Follower *follower, const Inst *inst) {
    if (!follower->over_axes && inst->target == follower->body->exit)
        return;
    const Inst *cause = divergence(follower);
    for (Exit *target = follower->target; target; target = target->outer) {
        if (target->inst != inst->target)
            continue;
        add_bits(follower, target->at_exit, follower->varying);
        if (cause != target->entered && !target->parting)
            target->parting = cause;
        return;
    }
}

static void walk_target(Follower *follower, Inst *inst) {
    Exit target = {inst, follower->target,
                   NEW_ARRAY(follower->body->arena, uint64_t, follower->words),
                   .entered = divergence(follower)};
    follower->target = &target;
    for (int i = 0; i < inst->count; i++)
        if (varies(follower, inst->operands[i]))
            target.parting = inst;
    if (divergence(follower))
        set_add(&follower->found, inst);
    uint64_t *at_head = inst_is(inst, REPEATS) ? copy_bits(follower, follower->varying) : NULL;
    for (bool again = true; again;) {
        const Inst *cause = divergence(follower);
        walk_region(follower, &inst->body);
        again = at_head &&
                (add_bits(follower, at_head, follower->varying) || divergence(follower) != cause);
        if (again)
            memcpy(follower->varying, at_head, (size_t)follower->words * sizeof *at_head);
    }
    if (inst->op == OP_BLOCK && !region_ends(&inst->body))
        add_bits(follower, target.at_exit, follower->varying);
    if (inst->op == OP_FOR)
        add_bits(follower, target.at_exit, at_head);
    follower->varying = target.at_exit;
    if (divergence(follower))
        set_add(&follower->found, inst);
    follower->target = target.outer;
}

void note_calls(Diagnostics *diagnostics, Diagnostic *diagnostic, const Site *site) {
    for (; site->caller; site = site->caller)
        add_note(diagnostics, diagnostic, site->caller->span, "`%s` is called here",
                 site->function);
}

static void report_barrier(const Follower *follower, const Inst *barrier, const Inst *cause) {
    Diagnostics *diagnostics = follower->diagnostics;
    Diagnostic *error = report_error(
        diagnostics, barrier->site->span,
        "some threads of the block may skip `%s`, a barrier that all running threads must reach",
        span_excerpt(diagnostics->arena, barrier->site->span));
    add_note(diagnostics, error, cause->site->span, "this branch may differ from thread to thread");
    note_calls(diagnostics, error, barrier->site);
    add_fix(diagnostics, error,
            "move it out of the branch, or `return` from the other threads; if all threads do "
            "agree, wrap the value in uniform(...)");
}

static bool gives_varying(Follower *follower, const Inst *inst) {
    if (inst->op == OP_GET)
        return follower->varying[inst->reg->id / 64] >> (inst->reg->id % 64) & 1;
    if (inst->op == OP_LOAD && inst_touches(inst, SPACE_LOCAL))
        return follower->over_axes || set_has(&follower->found, inst->memory);
    if (inst->op == OP_LOAD)
        return follower->over_axes && inst->memory->written;
    if (inst->op == OP_SYNC)
        return inst->primitive != PRIMITIVE_BARRIER_COUNT;
    return inst->op == OP_ATOMIC || inst->op == OP_POINTER;
}

static void walk_simple(Follower *follower, Inst *inst) {
    const Inst *cause = divergence(follower);
    bool varying = gives_varying(follower, inst);
    for (int i = 0; i < (inst->op == OP_CHECK ? 1 : inst->count); i++)
        varying |= varies(follower, inst->operands[i]);
    if (inst->op == OP_MATH && inst->primitive == PRIMITIVE_UNIFORM && !follower->over_axes)
        varying = false;
    varying |= cause != NULL;
    if (varying)
        set_add(&follower->found, inst);
    if (inst->op == OP_SET) {
        uint64_t bit = (uint64_t)1 << (inst->reg->id % 64);
        uint64_t *word = &follower->varying[inst->reg->id / 64];
        *word = varying ? *word | bit : *word & ~bit;
    }
    if (varying && (inst->op == OP_STORE || inst->op == OP_ATOMIC))
        follower->memory_changed |= set_add(&follower->found, inst->memory);
    if (inst_does(inst, OP_SYNC, HALTS_BLOCK) && cause && follower->diagnostics)
        report_barrier(follower, inst, cause);
}

static void walk_region(Follower *follower, const Region *region) {
    LIST_EACH (item, region) {
        Inst *inst = *item;
        if (inst_is(inst, IS_TARGET)) {
            walk_target(follower, inst);
        } else if (inst->op == OP_BREAK) {
            walk_break(follower, inst);
        } else {
            walk_simple(follower, inst);
            if (inst->op == OP_IF)
                walk_if(follower, inst);
        }
    }
}

static Set walk_until_settled(Body *body, const Region *region, unsigned over_axes,
                              Diagnostics *diagnostics) {
    Follower follower = {body, over_axes, body->registers.count / 64 + 1, .found = {body->arena},
                         .diagnostics = diagnostics};
    do {
        follower.memory_changed = false;
        follower.varying = NEW_ARRAY(body->arena, uint64_t, follower.words);
        walk_region(&follower, region);
    } while (follower.memory_changed && !over_axes);
    return follower.found;
}

Set find_varying(Body *body, const Region *region, unsigned over_axes) {
    return walk_until_settled(body, region, over_axes, NULL);
}

void verify_barriers(Body *body, Diagnostics *diagnostics) {
    if (region_has(&body->root, OP_SYNC))
        walk_until_settled(body, &body->root, 0, diagnostics);
}
