// The table of passes.
#include "plan/passes.h"

#include "analysis/reductions.h"
#include "build/locals.h"
#include "ir/text.h"
#include "ir/verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What is true of a variant. A pass runs if all that it needs is.
typedef enum Situation {
    TUNED = 1 << 0,
    FAST = 1 << 1, // its stub tests what it assumes
    ON_GPU = 1 << 2,
    ON_CPU = 1 << 3,
    OVER = 1 << 4,
    PROBED = 1 << 5,
    DEBUGGED = 1 << 6,
    MAY_UNROLL = 1 << 7, // the schedule has been chosen, so any simplification may unroll
    UNROLLED = 1 << 8,   // loops were, or arrays became registers, which may bring more to light
    NOT_TILES = 1 << 9,  // on a GPU, where building has seen to the threads and their faults
    SCHEDULED = 1 << 10, // an `over` kernel's indices are small enough to be dealt out in groups
    FAST_GPU = TUNED | FAST | ON_GPU,
} Situation;

// How the simplifier is to run, in a pass or after it.
typedef enum Manner {
    TIDIED = 1 << 0,        // it runs after the pass, if that changed anything
    KEEPS_INDICES = 1 << 1, // a batch's accesses are yet to be combined
    NARROWS = 1 << 2,
} Manner;

typedef struct Pass {
    const char *name;
    unsigned needs, manner;
    // One of these. Each returns whether it changed the body.
    bool (*on_body)(Body *body);
    bool (*on_variant)(Variant *variant, const SimplifyOptions *options);
} Pass;

static bool is_in(const Variant *variant, unsigned situation) {
    return (variant->situation & situation) == situation;
}

// The first body, which assumes nothing, settles which buffers may be one for all of them.
static bool share(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    if (!variant->sharing->own)
        *variant->sharing = find_sharing(variant->body);
    apply_sharing(variant->body, *variant->sharing);
    return false;
}

static bool probe(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    variant->manifest = add_probes(variant->body);
    return true;
}

static bool simplify_now(Variant *variant, const SimplifyOptions *options) {
    simplify(variant->body, options);
    return true;
}

static bool assume_in_words(Variant *variant, bool (*find)(Body *, InstList *), const char *words) {
    if (!find(variant->body, &variant->conditions))
        return false;
    LIST_EACH (known, &variant->in_words)
        if (*known == words)
            return true;
    list_push(variant->body->arena, &variant->in_words, words);
    return true;
}

static bool assume_plain(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    bool any = assume_in_words(variant, assume_plain_divisors,
                               "divisors are positive, and those of indices fit 31 bits");
    return assume_in_words(variant, assume_small_offsets,
                           "what is added to an index fits 31 bits") ||
           any;
}

static bool assume_corners(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    return assume_in_words(variant, assume_corners_in_range, "the outermost indices are in range");
}

static ScheduleRequest request_for(const Variant *variant) {
    return (ScheduleRequest){variant->target, variant->fallback, variant->assumptions.narrow,
                             variant->attempt};
}

static bool schedule(Variant *variant, const SimplifyOptions *options) {
    Nest nest = find_nest(variant->body, options->unrolling);
    ScheduleRequest request = request_for(variant);
    variant->schedule = choose_schedule(&nest, &request);
    return false;
}

static bool unroll(Variant *variant, const SimplifyOptions *options) {
    SimplifyOptions unrolling = *options;
    unrolling.unrolls = true;
    bool any = unroll_and_promote(variant->body, &unrolling);
    variant->situation |= MAY_UNROLL | (any ? UNROLLED : 0);
    return any;
}

static bool distribute_indices(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    ScheduleRequest request = request_for(variant);
    carry_out(variant->body, &variant->schedule, &request);
    return true;
}

static bool stage(Variant *variant, const SimplifyOptions *options) {
    if (!variant->schedule.stages || !hoist_batch_addresses(variant->body))
        return false;
    simplify(variant->body, options);
    return combine_batch_accesses(variant->body);
}

// A batch without loops has had its guards dealt with when it was staged.
static bool split(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    return (!is_in(variant, OVER) || variant->schedule.crowd) && split_interior(variant->body);
}

// One simplification finds anew how the loop's counters go, and the one after the pass uses that.
static bool defer(Variant *variant, const SimplifyOptions *options) {
    return defer_loop_checks(variant->body) && simplify_now(variant, options);
}

// Otherwise ptxas saves registers by putting each of those loads off until it is needed.
static bool overlap(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    bool any = overlap_loads(variant->body);
    if (any && !is_in(variant, OVER))
        variant->schedule.resident = 1;
    return any;
}

// The CPU wanted to know what is narrow only for its divisions.
static bool finish(Variant *variant, const SimplifyOptions *options) {
    SimplifyOptions last = *options;
    last.find_narrow = is_in(variant, ON_GPU);
    return simplify_now(variant, &last);
}

static bool watch(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    watch_for_faults(variant->body, is_in(variant, ON_GPU));
    return true;
}

static bool add_pauses(Variant *variant, const SimplifyOptions *options) {
    (void)options;
    variant->pauses = split_at_pauses(variant->body);
    if (variant->manifest)
        number_sites(variant->manifest, variant->body, variant->pauses);
    return variant->pauses;
}

enum { EARLY = TIDIED | KEEPS_INDICES };

static const Pass passes[] = {
    // What the language means.
    {"masks", NOT_TILES, 0, track_lanes},
    {"missing-lanes", PROBED, 0, watch_missing_lanes},
    {"sharing", 0, 0, NULL, share},
    {"probes", PROBED, 0, NULL, probe},
    {"in-place", OVER, 0, read_inputs_first},
    {"locals", DEBUGGED, 0, expose_locals},
    // What can be known, while every loop is whole.
    {"simplify", TUNED, KEEPS_INDICES, NULL, simplify_now},
    {"promote", TUNED, EARLY, promote_locals},
    {"full-blocks", TUNED | NOT_TILES, EARLY, assume_full_blocks},
    {"count", TUNED, EARLY, count_loops},
    {"assume", TUNED | FAST, EARLY, NULL, assume_plain},
    {"corners", TUNED | FAST | OVER, EARLY, NULL, assume_corners},
    {"accumulate", TUNED | NOT_TILES, EARLY, accumulate_in_registers},
    {"reductions", TUNED | NOT_TILES, 0, find_reductions},
    // Who does what.
    {"schedule", TUNED | SCHEDULED, 0, NULL, schedule},
    {"unroll", TUNED | NOT_TILES, KEEPS_INDICES, NULL, unroll},
    {"count", TUNED | UNROLLED, EARLY, count_loops},
    {"assume", TUNED | FAST | UNROLLED, EARLY, NULL, assume_plain},
    {"corners", TUNED | FAST | OVER | UNROLLED, EARLY, NULL, assume_corners},
    {"reductions", TUNED | UNROLLED, 0, find_reductions},
    {"distribute", OVER, EARLY, NULL, distribute_indices},
    {"stage", TUNED | OVER, EARLY, NULL, stage},
    // Keeping loads in flight, and checks out of their way.
    {"interior", FAST_GPU, TIDIED, NULL, split},
    {"invariants", FAST_GPU, 0, hoist_invariants},
    {"defer-checks", FAST_GPU, TIDIED, NULL, defer},
    {"overlap", FAST_GPU, TIDIED, NULL, overlap},
    {"merge-checks", TUNED | ON_GPU | NOT_TILES, 0, merge_checks},
    // Cheaper arithmetic.
    {"lower-loops", 0, 0, lower_loops},
    {"narrow", TUNED, NARROWS, NULL, simplify_now},
    {"divisors", TUNED, TIDIED | NARROWS, hoist_divisors},
    {"hoist", TUNED | ON_GPU, 0, hoist_launch_work},
    {"finish", TUNED, 0, NULL, finish},
    {"align", FAST_GPU, 0, align_neighbours},
    // What the device needs.
    {"drop-assumptions", 0, 0, remove_assumptions},
    {"watch", NOT_TILES, 0, NULL, watch},
    {"pauses", ON_CPU, 0, NULL, add_pauses},
};

void prepare_passes(Variant *variant, const PlanOptions *options, bool probed) {
    const Assumptions *assumptions = &variant->assumptions;
    const Kernel *kernel = variant->body->kernel;
    int rank = variant->tiles ? 0 : kernel->over.count;
    bool is_tuned = !options->untuned && !assumptions->debugged && !probed;
    variant->situation = (is_tuned ? TUNED : 0) | (assumptions->narrow ? FAST : 0) |
                         (variant->target->is_gpu ? ON_GPU : ON_CPU) | (rank ? OVER : 0) |
                         (variant->tiles ? 0 : NOT_TILES) |
                         (rank && !kernel->is_tiled ? SCHEDULED : 0) | (probed ? PROBED : 0) |
                         (assumptions->debugged ? DEBUGGED : 0);
    variant->budget = budget_for(region_cost(&variant->body->root));
    // A GPU falls back for any misaligned view, but the CPU hardly ever does.
    if (variant->fallback && !variant->target->is_gpu)
        variant->budget.growth = 0;
    if (rank)
        variant->schedule = plain_schedule(rank, "tuning is off");
}

static void run_pass(Variant *variant, const Pass *pass) {
    // A GPU's general variant seldom runs, so it gets no more code than the CPU does.
    const Target *sized_for = is_in(variant, FAST) ? variant->target : &cpu_target;
    SimplifyOptions options = {&variant->budget,
                               is_in(variant, MAY_UNROLL),
                               {sized_for->unrolled_size, is_in(variant, ON_CPU)},
                               pass->manner & KEEPS_INDICES && is_in(variant, ON_GPU | OVER),
                               pass->manner & NARROWS};
    bool changed =
        pass->on_body ? pass->on_body(variant->body) : pass->on_variant(variant, &options);
    if (changed && pass->manner & TIDIED && is_in(variant, TUNED))
        simplify(variant->body, &options);
}

static bool is_listed(const StringList *names, const char *name) {
    LIST_EACH (item, names)
        if (strcmp(*item, name) == 0)
            return true;
    return false;
}

bool is_skipped(const PlanOptions *options, const char *step) {
    return options->untuned || is_listed(&options->passes.skipped, step);
}

void inspect_body(Arena *arena, const Body *body, const char *title, const Schedule *schedule,
                  const PassOptions *options, const char *step) {
    const char *flaw = options->verifies ? find_flaw(arena, body) : NULL;
    if (flaw || is_listed(&options->dumped, step))
        fputs(arena_printf(arena, "; after %s%s%s\n%s\n", step, schedule ? ": " : "",
                           schedule ? describe_threads(arena, schedule, body->kernel) : "",
                           print_body(arena, body, title, true)),
              stderr);
    if (flaw) {
        fprintf(stderr, "kiln: a bug of Kiln's: after the pass `%s`, %s\n", step, flaw);
        abort();
    }
}

void run_passes(Variant *variant, const PassOptions *options, const char *stop) {
    for (; variant->next_pass < COUNT_OF(passes); variant->next_pass++) {
        const Pass *pass = &passes[variant->next_pass];
        if (stop && strcmp(pass->name, stop) == 0)
            return;
        if (!is_in(variant, pass->needs) || is_listed(&options->skipped, pass->name))
            continue;
        run_pass(variant, pass);
        inspect_body(variant->body->arena, variant->body, variant->title,
                     pass->on_variant == schedule && is_in(variant, ON_GPU) ? &variant->schedule
                                                                            : NULL,
                     options, pass->name);
    }
}

bool run_named_pass(Variant *variant, const char *name) {
    for (int i = 0; i < COUNT_OF(passes); i++) {
        if (strcmp(passes[i].name, name) != 0)
            continue;
        if (is_in(variant, passes[i].needs))
            run_pass(variant, &passes[i]);
        return true;
    }
    return false;
}

StringList pass_names(Arena *arena, bool optional) {
    StringList names = {0};
    if (!optional)
        list_push(arena, &names, "build");
    for (int i = 0; i < COUNT_OF(passes); i++)
        if ((!optional || passes[i].needs & TUNED) && !is_listed(&names, passes[i].name))
            list_push(arena, &names, passes[i].name);
    // These two are choices that building a kernel of tiles makes.
    for (int i = 0; optional && i < 2; i++)
        list_push(arena, &names, i ? "stages" : "warpgroups");
    return names;
}
