// Chooses each kernel's variants.
#include "build/chooser.h"
#include "ir/text.h"
#include "plan/passes.h"

#include <string.h>

enum {
    // Past this many candidates, a function parameter is a uniform switch in one fast variant.
    MAX_SPECIALISED = 4,
    // Instructions, with every call inlined. A longer kernel gets only its general variants.
    MAX_REPEATED_BODY = 40000,
};

typedef struct Planner {
    Plan *plan;
    Diagnostics *diagnostics;
    KernelPlan *kernel;
} Planner;

static const char *kind_of(const Variant *variant) {
    if (variant->tiles && variant->tiles->has_warpgroups)
        return "warpgroups";
    return variant->assumptions.marked   ? "probed"
           : variant->assumptions.narrow ? "fast"
                                         : "general";
}

// Takes it as far as it can go before it is known whether it is wanted.
static Variant *start_variant(const Planner *planner, const Kernel *source, Variant wanted) {
    Plan *plan = planner->plan;
    Variant *variant = arena_copy(plan->arena, &wanted, sizeof wanted);
    variant->title = arena_printf(plan->arena, "%s, %s, %s", planner->kernel->name,
                                  wanted.target->is_gpu ? "GPU" : "CPU", kind_of(variant));
    variant->sharing = &planner->kernel->sharing;
    variant->body = source->is_tiled ? build_tiles(plan->arena, planner->diagnostics, plan->program,
                                                   source, &variant->assumptions, variant->tiles)
                                     : build_kernel(plan->arena, planner->diagnostics,
                                                    plan->program, source, &variant->assumptions);
    if (!variant->body)
        return NULL;
    if (!wanted.assumptions.narrow && !plan->options.untuned && !source->is_tiled)
        variant->is_too_long = region_size(&variant->body->root) > MAX_REPEATED_BODY;
    variant->fallback &= !variant->is_too_long;
    variant->checks_written = count_checked_places(variant->body);
    inspect_body(plan->arena, variant->body, variant->title, NULL, &plan->options.passes, "build");
    prepare_passes(variant, &plan->options, variant->assumptions.marked);
    run_passes(variant, &plan->options.passes, "distribute");
    variant->checks_left = count_checked_places(variant->body);
    return variant;
}

static Variant *finish_variant(const Planner *planner, Variant *variant) {
    Plan *plan = planner->plan;
    run_passes(variant, &plan->options.passes, NULL);
    variant->index = planner->kernel->variants.count;
    variant->entry = arena_printf(plan->arena, "%s_%s", planner->kernel->prefix, kind_of(variant));
    // An image has one of each kind, and the stub loads it by a name that all have.
    if (!variant->tiles)
        variant->entry = arena_printf(plan->arena, "%s%d", variant->entry, variant->index);
    lay_out_variant(plan, planner->kernel, variant);
    return variant;
}

static void add_variant(const Planner *planner, Variant *variant) {
    list_push(planner->plan->arena, &planner->kernel->variants, finish_variant(planner, variant));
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

// A sum that counted on a team is not accurate in one thread's long loop.
static bool misses_its_teams(const Variant *variant) {
    const Schedule *schedule = &variant->schedule;
    const Body *body = variant->body;
    bool has_long_sum = !body->kernel->over.count && region_has_any(&body->root, REPEATS);
    LIST_EACH (role, &schedule->loops)
        has_long_sum |= role->reductions && role->use != LOOP_UNROLLED;
    return has_long_sum && schedule->kind != SCHEDULE_ROW_TEAMS && body->counts_on_teams;
}

static void plan_gpu(const Planner *planner) {
    const Kernel *kernel = planner->kernel->kernel;
    const Target *gpu = planner->plan->options.gpu;
    int count;
    const Parameter *chosen = first_function_parameter(planner->plan, kernel, &count);
    bool has_fast = !planner->plan->options.untuned && !kernel->is_serial;
    Variant *general =
        start_variant(planner, kernel, (Variant){.target = gpu, .fallback = has_fast});
    for (int choice = 0; choice < count && general->fallback; choice++) {
        Variant fast = {.target = gpu,
                        .assumptions = {true, true, chosen, choice, .has_teams = true}};
        do {
            Variant *variant = start_variant(planner, kernel, fast);
            if (misses_its_teams(variant)) {
                fast.assumptions.has_teams = false;
                variant = start_variant(planner, kernel, fast);
            }
            add_variant(planner, variant);
            fast.attempt = variant->schedule.next;
        } while (fast.attempt);
    }
    add_variant(planner, general);
}

static void add_tile_variant(const Planner *planner, const Target *gpu, bool has_warpgroups) {
    TileLaunch *tiles = NEW(planner->plan->arena, TileLaunch, gpu, has_warpgroups,
                            is_skipped(&planner->plan->options, "stages"));
    Variant *variant = start_variant(
        planner, planner->kernel->kernel,
        (Variant){.target = gpu, .assumptions.short_axes = has_warpgroups, .tiles = tiles});
    if (!variant)
        return;
    variant->schedule.resident = tiles->resident;
    add_variant(planner, variant);
}

// What a product becomes differs too much for one variant to serve several architectures.
static void plan_tiles(const Planner *planner) {
    const PlanOptions *options = &planner->plan->options;
    LIST_EACH (gpu, &options->architectures) {
        if ((*gpu)->instructions & HAS_WARPGROUPS && !is_skipped(options, "warpgroups"))
            add_tile_variant(planner, *gpu, true);
        add_tile_variant(planner, *gpu, false);
    }
}

static bool merges_axes(const Kernel *kernel) {
    LIST_EACH (parameter, &kernel->parameters)
        if (parameter->access && merged_rank(parameter) < parameter->extents.count)
            return true;
    return false;
}

static bool may_wrap(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_FOR && !inst->loop->rises;
}

// Host code is slow to make, so the CPU gets a second variant only where assumptions pay.
static void plan_cpu(const Planner *planner) {
    const PlanOptions *options = &planner->plan->options;
    const Kernel *kernel = planner->kernel->kernel;
    bool may_have_fast =
        !options->untuned && !options->debug && !kernel->is_serial && !kernel->is_tiled;
    Variant *general = start_variant(planner, kernel,
                                     (Variant){.target = &cpu_target,
                                               .fallback = may_have_fast && merges_axes(kernel),
                                               .assumptions.debugged = options->debug});
    bool may_gain = general->fallback || general->checks_left ||
                    (kernel->over.count && region_any(&general->body->root, may_wrap, NULL));
    if (may_have_fast && !general->is_too_long && may_gain) {
        Variant *fast = start_variant(
            planner, kernel, (Variant){.target = &cpu_target, .assumptions = {true, true}});
        general->fallback |=
            fast->checks_left < general->checks_left || fast->schedule.vectorises_loops;
        if (general->fallback)
            add_variant(planner, fast);
    }
    if (general->fallback && kernel->over.count)
        general->schedule = plain_schedule(kernel->over.count, NULL);
    add_variant(planner, general);
}

// Nothing is proved or moved, so the check device sees what the spec says. It keeps the index
// checks even where they are turned off.
static void plan_probed(const Planner *planner) {
    Kernel *kernel = arena_copy(planner->plan->arena, planner->kernel->kernel, sizeof(Kernel));
    kernel->unchecked = false;
    Variant probed = {.target = &cpu_target, .fallback = true, .assumptions.marked = true};
    planner->kernel->probed = finish_variant(planner, start_variant(planner, kernel, probed));
}

KernelPlan *find_kernel_plan(const Plan *plan, const Kernel *kernel) {
    return table_get(&plan->planned, (const void *)&kernel, sizeof kernel);
}

static Body *stub_of(const Plan *plan, const Kernel *pipeline) {
    return table_get(&plan->stubs, (const void *)&pipeline, sizeof pipeline);
}

// Its stub has no variants to pick among, and calls those of other kernels.
static bool has_steps(const Kernel *kernel) {
    return kernel->geometry == GEOMETRY_PIPELINE || kernel->is_chooser;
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

static const char *stub_title(Arena *arena, const KernelPlan *kernel) {
    return arena_printf(arena, "%s, stub", kernel->name);
}

const char *print_kernel(Arena *arena, const KernelPlan *kernel) {
    Text text = {.arena = arena};
    LIST_EACH (variant, &kernel->variants)
        text_printf(&text, "\n%s", print_body(arena, (*variant)->body, (*variant)->title, true));
    if (kernel->probed)
        text_printf(&text, "\n%s",
                    print_body(arena, kernel->probed->body, kernel->probed->title, true));
    text_printf(&text, "\n%s", print_body(arena, kernel->stub, stub_title(arena, kernel), true));
    return text.chars;
}

KernelPlan *plan_kernel(const Plan *shared, Diagnostics *diagnostics, const KernelPlan *listed) {
    Plan *plan = plan_for_thread(diagnostics->arena, shared);
    KernelPlan *kernel = arena_copy(plan->arena, listed, sizeof *listed);
    kernel->messages = (Text){.arena = plan->arena};
    const Kernel *source = kernel->kernel;
    Planner planner = {plan, diagnostics, kernel};
    if (has_steps(source)) {
        plan_steps(plan, kernel);
    } else {
        if (plan->options.gpu && runs_on(plan, source, KILN_RT_GPU))
            (source->is_tiled ? plan_tiles : plan_gpu)(&planner);
        bool is_probed = plan->options.sanitize && runs_on(plan, source, KILN_RT_CHECK);
        if ((!kernel->variants.count && !is_probed) || runs_on(plan, source, KILN_RT_CPU))
            plan_cpu(&planner);
        if (is_probed)
            plan_probed(&planner);
        kernel->stub = plan_stub(plan, kernel);
    }
    inspect_body(plan->arena, kernel->stub, stub_title(plan->arena, kernel), NULL,
                 &plan->options.passes, "build");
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
    if (has_steps(source)) {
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
    Expansions expansions = {arena, program, !options->gpu, !options->sanitize};
    LIST_EACH (item, &program->kernels)
        if ((*item)->is_chooser)
            table_put(arena, &plan->stubs, (const void *)item, sizeof(void *),
                      build_choosers_stub(arena, program, *item));
    KernelList built = built_kernels(arena, program);
    LIST_EACH (item, &built) {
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
