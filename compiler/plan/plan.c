// Chooses each kernel's variants, and runs the passes on them in order.
#include "plan/plan.h"

#include "build/locals.h"
#include "transform/transform.h"

#include <string.h>

enum {
    GPU_UNROLL_BUDGET = 1500,
    CPU_UNROLL_BUDGET = 600,
    // Past this many candidates, a function parameter is a uniform switch in one fast variant.
    MAX_SPECIALISED = 4,
};

typedef struct Planner {
    Plan *plan;
    Diagnostics *diagnostics;
    KernelPlan *kernel;
} Planner;

static SimplifyOptions options_for(const Variant *variant) {
    return (SimplifyOptions){.unroll_budget = variant->on_gpu && variant->assumptions.narrow
                                                  ? GPU_UNROLL_BUDGET
                                                  : CPU_UNROLL_BUDGET,
                             .on_cpu = !variant->on_gpu,
                             .keep_indices = variant->on_gpu && variant->body->kernel->over.count};
}

static bool assume(Variant *variant, bool (*pass)(Body *, InstList *), const char *words) {
    bool any = variant->assumptions.narrow && pass(variant->body, &variant->conditions);
    if (any)
        list_push(variant->body->arena, &variant->in_words, words);
    return any;
}

static bool is_tuned(const Plan *plan, const Variant *variant) {
    return !plan->options.untuned && !variant->assumptions.debugged;
}

// The first body, which assumes nothing, settles which buffers may be one for all of them.
static void share_alike(KernelPlan *kernel, Body *body) {
    if (!kernel->sharing.own)
        kernel->sharing = find_sharing(body);
    apply_sharing(body, kernel->sharing);
}

static Variant *start_variant(const Planner *planner, bool on_gpu, Assumptions assumptions) {
    Plan *plan = planner->plan;
    Variant *variant = NEW(plan->arena, Variant, .on_gpu = on_gpu, .assumptions = assumptions);
    Body *body = variant->body = build_kernel(plan->arena, planner->diagnostics, plan->program,
                                              planner->kernel->kernel, &assumptions);
    share_alike(planner->kernel, body);
    track_lanes(body);
    read_inputs_first(body);
    variant->checks_written = count_checked_places(body);
    SimplifyOptions options = options_for(variant);
    if (assumptions.debugged)
        expose_locals(body);
    if (is_tuned(plan, variant)) {
        simplify(body, &options);
        assume_full_blocks(body);
        assume(variant, assume_plain_divisors,
               "divisors are positive, and those of indices fit 31 bits");
        assume(variant, assume_small_offsets, "what is added to an index fits 31 bits");
        simplify_fully(body, &options);
        if (assume(variant, assume_corners_in_range, "the outermost indices are in range"))
            simplify(body, &options);
    }
    variant->checks_left = count_checked_places(body);
    return variant;
}

static void tune(Variant *variant) {
    Body *body = variant->body;
    SimplifyOptions options = options_for(variant);
    bool is_fast = variant->on_gpu && variant->assumptions.narrow;
    if (body->kernel->over.count)
        simplify(body, &options);
    if (region_has(&body->root, OP_OVER) && (is_fast || !variant->tiling.reason)) {
        hoist_tile_addresses(body);
        simplify(body, &options);
        combine_tile_accesses(body);
        simplify(body, &options);
    }
    options.keep_indices = false;
    if (is_fast && (!body->kernel->over.count || variant->tiling.crowd) && split_interior(body))
        simplify(body, &options);
    if (is_fast && region_has(&body->root, OP_LOOP)) {
        hoist_invariants(body);
        if (defer_loop_checks(body)) {
            simplify(body, &options);
            simplify(body, &options);
        }
        if (unroll_partly(body))
            simplify(body, &options);
    }
    if (variant->on_gpu)
        merge_checks(body);
    options.find_narrow = true;
    simplify(body, &options);
    if (hoist_divisors(body))
        simplify(body, &options);
    if (variant->on_gpu)
        hoist_uniform_work(body);
    options.find_narrow = variant->on_gpu;
    simplify(body, &options);
    if (is_fast)
        align_neighbours(body);
}

static void finish_variant(const Planner *planner, Variant *variant) {
    Plan *plan = planner->plan;
    Body *body = variant->body;
    if (body->kernel->over.count) {
        variant->tiling = choose_tiling(variant, !is_tuned(plan, variant));
        map_indices(variant);
    }
    if (is_tuned(plan, variant))
        tune(variant);
    remove_assumptions(body);
    watch_for_faults(body, variant->on_gpu);
    if (!variant->on_gpu)
        variant->pauses = split_at_pauses(body);
    variant->index = planner->kernel->variants.count;
    variant->entry = arena_printf(plan->arena, "%s_%s%d", planner->kernel->prefix,
                                  variant->assumptions.narrow ? "fast" : "general", variant->index);
    lay_out_variant(plan, planner->kernel, variant);
    list_push(plan->arena, &planner->kernel->variants, variant);
}

static const Parameter *first_function_parameter(const Plan *plan, const Kernel *kernel,
                                                 int *count) {
    LIST_EACH (parameter, &kernel->parameters) {
        const Candidates *candidates = program_candidates(plan->program, parameter->variable->type);
        if (candidates && !parameter->feed && candidates->functions.count > 1 &&
            candidates->functions.count <= MAX_SPECIALISED) {
            *count = candidates->functions.count;
            return parameter;
        }
    }
    *count = 1;
    return NULL;
}

static void plan_gpu(const Planner *planner) {
    int count;
    const Parameter *chosen =
        first_function_parameter(planner->plan, planner->kernel->kernel, &count);
    Variant *general = start_variant(planner, true, (Assumptions){0});
    general->fallback = !planner->plan->options.untuned && !planner->kernel->kernel->is_serial;
    for (int choice = 0; choice < count && general->fallback; choice++)
        finish_variant(planner,
                       start_variant(planner, true, (Assumptions){true, true, chosen, choice}));
    finish_variant(planner, general);
}

static bool merges_axes(const Kernel *kernel) {
    LIST_EACH (parameter, &kernel->parameters)
        if (parameter->access && merged_rank(parameter) < parameter->extents.count)
            return true;
    return false;
}

// Host code is slow to make, so the CPU gets a second variant only where assumptions pay.
static void plan_cpu(const Planner *planner) {
    Variant *general =
        start_variant(planner, false, (Assumptions){.debugged = planner->plan->options.debug});
    bool merges = merges_axes(planner->kernel->kernel);
    if (is_tuned(planner->plan, general) && !planner->kernel->kernel->is_serial &&
        (merges || general->checks_left)) {
        Variant *fast = start_variant(planner, false, (Assumptions){.narrow = true, .dense = true});
        general->fallback = merges || fast->checks_left < general->checks_left;
        if (general->fallback)
            finish_variant(planner, fast);
    }
    finish_variant(planner, general);
}

// Nothing is proved or moved, so the check device sees what the spec says. It keeps the index
// checks even where they are turned off.
static void plan_probed(const Planner *planner) {
    Plan *plan = planner->plan;
    Kernel *kernel = arena_copy(plan->arena, planner->kernel->kernel, sizeof(Kernel));
    kernel->unchecked = false;
    Variant *variant = planner->kernel->probed = NEW(plan->arena, Variant, .fallback = true);
    Body *body = variant->body = build_kernel(plan->arena, planner->diagnostics, plan->program,
                                              kernel, &(Assumptions){.marked = true});
    track_lanes(body);
    watch_missing_lanes(body);
    share_alike(planner->kernel, body);
    variant->manifest = add_probes(body);
    read_inputs_first(body);
    if (kernel->over.count) {
        variant->tiling = choose_tiling(variant, true);
        map_indices(variant);
    }
    remove_assumptions(body);
    watch_for_faults(body, false);
    variant->pauses = split_at_pauses(body);
    number_sites(variant->manifest, body, variant->pauses);
    variant->index = planner->kernel->variants.count;
    variant->entry =
        arena_printf(plan->arena, "%s_probed%d", planner->kernel->prefix, variant->index);
    lay_out_variant(plan, planner->kernel, variant);
}

KernelPlan *find_kernel_plan(const Plan *plan, const Kernel *kernel) {
    return table_get(&plan->planned, (const void *)&kernel, sizeof kernel);
}

static Body *stub_of(const Plan *plan, const Kernel *pipeline) {
    return table_get(&plan->stubs, (const void *)&pipeline, sizeof pipeline);
}

static void plan_steps(Plan *plan, KernelPlan *pipeline) {
    size_t count = (size_t)pipeline->kernel->parameters.count;
    bool *may_equal = NEW_ARRAY(plan->arena, bool, count *count);
    pipeline->sharing.may_equal = may_equal;
    LIST_EACH (pair, &pipeline->kernel->overlaps)
        may_equal[(size_t)pair->first * count + (size_t)pair->second] = true;
    pipeline->stub = stub_of(plan, pipeline->kernel);
    finish_body(plan, pipeline, pipeline->stub, true);
}

// Building a body may make types, so those need a table of the thread's own too.
static Plan *plan_for_thread(Arena *arena, const Plan *shared) {
    Program *program = arena_copy(arena, shared->program, sizeof *program);
    program->types = NEW(arena, Types, arena, .shared = shared->program->types);
    Plan *plan = arena_copy(arena, shared, sizeof *plan);
    plan->arena = arena;
    plan->program = program;
    return plan;
}

KernelPlan *plan_kernel(const Plan *shared, Diagnostics *diagnostics, const KernelPlan *listed) {
    Plan *plan = plan_for_thread(diagnostics->arena, shared);
    KernelPlan *kernel = arena_copy(plan->arena, listed, sizeof *listed);
    kernel->messages = (Text){.arena = plan->arena};
    const Kernel *source = kernel->kernel;
    Planner planner = {plan, diagnostics, kernel};
    if (source->geometry == GEOMETRY_PIPELINE) {
        plan_steps(plan, kernel);
    } else {
        if (plan->options.for_gpu && runs_on(plan, source, KILN_RT_GPU))
            plan_gpu(&planner);
        bool is_probed = plan->options.sanitize && runs_on(plan, source, KILN_RT_CHECK);
        if ((!kernel->variants.count && !is_probed) || runs_on(plan, source, KILN_RT_CPU))
            plan_cpu(&planner);
        if (is_probed)
            plan_probed(&planner);
        kernel->stub = plan_stub(plan, kernel);
    }
    return kernel;
}

// A statement's kernel is named after its line. Were its functions too, an edit that moved the line
// would change its code, so they are only with -g.
static const char *function_prefix(const Plan *plan, const Kernel *source, const char *name) {
    if (!source->is_statement || plan->options.debug)
        return arena_printf(plan->arena, "kiln_%s", name);
    return arena_printf(plan->arena, "kiln_%.*s_statement", (int)(strrchr(name, '_') - name), name);
}

static KernelPlan *list_kernel(Plan *plan, const Kernel *source) {
    Arena *arena = plan->arena;
    KernelPlan *kernel = find_kernel_plan(plan, source);
    if (kernel)
        return kernel;
    const char *name = arena_printf(arena, "%s_%s", plan->program->module, source->instance_name);
    kernel = NEW(arena, KernelPlan, source, name, function_prefix(plan, source, name),
                 arena_printf(arena, "kiln_step%d", (int)plan->planned.count), .is_internal = true);
    table_put(arena, &plan->planned, (const void *)&source, sizeof source, kernel);
    if (source->geometry == GEOMETRY_PIPELINE) {
        KernelList launched = launched_kernels(stub_of(plan, source));
        LIST_EACH (step, &launched)
            list_kernel(plan, *step);
    }
    list_push(arena, &plan->kernels, kernel);
    return kernel;
}

Plan *plan_program(Arena *arena, Diagnostics *diagnostics, const Program *program,
                   const PlanOptions *options) {
    Plan *plan = NEW(arena, Plan, arena, program, *options);
    Expansions expansions = {arena, program, !options->for_gpu, !options->sanitize};
    LIST_EACH (item, &program->kernels) {
        add_devices(plan, *item, ~0U);
        if ((*item)->geometry != GEOMETRY_PIPELINE)
            continue;
        Body *stub = plan_pipeline(&expansions, diagnostics, *item);
        table_put(arena, &plan->stubs, (const void *)item, sizeof(void *), stub);
        add_launches(plan, stub);
    }
    uint64_t fingerprint = program_fingerprint(program);
    LIST_EACH (item, &program->kernels) {
        KernelPlan *kernel = list_kernel(plan, *item);
        kernel->symbol = kernel_entry_symbol(arena, program, fingerprint, *item);
        kernel->is_internal = false;
    }
    return plan;
}
