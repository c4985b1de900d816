// Writes the text of `kiln explain`.
#include "plan/explain.h"

#include "plan/traffic.h"

#include <string.h>

typedef struct Explainer {
    Text text;
    const Variant *variant;
    const char *ptx;
    Table places; // of the checks that have been listed
} Explainer;

static void start_line(Text *text, const char *label) {
    text_printf(text, "    %-10s", label);
}

static void explain_choice(Text *text, const Variant *variant) {
    const Assumptions *assumptions = &variant->assumptions;
    start_line(text, "when");
    if (variant->tiles) {
        text_printf(text, "%s\n", variant->tiles->condition_words);
        return;
    }
    if (!assumptions->narrow) {
        text_add(text, variant->fallback ? "no other variant suits the call\n" : "always\n");
        return;
    }
    text_add(text, "extents and offsets fit 31 bits");
    LIST_EACH (item, &variant->body->memories) {
        const Memory *memory = *item;
        if (!memory_is_argument(memory))
            continue;
        const Parameter *parameter = &variant->body->kernel->parameters.items[memory->parameter];
        if (memory->rank < parameter->extents.count)
            text_printf(text, "; the rows of %s have no gaps", memory->name);
        if (memory->alignment > parameter->element->alignment)
            text_printf(text, "; %s%s aligned to %lld bytes", memory->name,
                        memory->rank > 1 ? " and its rows are" : " is",
                        (long long)memory->alignment);
    }
    LIST_EACH (words, &variant->in_words)
        text_printf(text, "; %s", *words);
    if (variant->schedule.condition)
        text_printf(text, "; %s", variant->schedule.condition_words);
    if (assumptions->chosen)
        text_printf(text, "; %s is function %d of its type", assumptions->chosen->variable->name,
                    assumptions->choice);
    text_add(text, "\n");
}

static void explain_schedule(Text *text, const Variant *variant) {
    const Kernel *kernel = variant->body->kernel;
    const Schedule *schedule = &variant->schedule;
    if (!variant->target->is_gpu) {
        text_printf(text, "%s\n", describe_cores(text->arena, schedule, kernel));
        return;
    }
    text_add(text, describe_threads(text->arena, schedule, kernel));
    if (schedule->reason && !variant->fallback)
        text_printf(text, "\n              not vectorised: %s", schedule->reason);
    text_add(text, "\n");
}

static void explain_geometry(Text *text, const Variant *variant) {
    const Body *body = variant->body;
    start_line(text, "geometry");
    if (variant->tiles) {
        text_add(text, variant->tiles->words);
        return;
    }
    if (body->kernel->is_tiled) {
        text_add(text, "a core takes a tile at a time\n");
        return;
    }
    if (body->kernel->over.count) {
        explain_schedule(text, variant);
        return;
    }
    text_printf(text, "blocks of at most %d threads; %lld bytes of shared memory",
                variant->scratch.threads, (long long)body->fixed_shared);
    LIST_EACH (array, &body->sized_arrays)
        if ((*array)->kind == VARIABLE_SHARED)
            text_printf(text, ", and %s", (*array)->name);
    if (variant->pauses)
        text_printf(text, "; threads take turns at %d place%s", variant->pauses,
                    variant->pauses == 1 ? "" : "s");
    text_add(text, "\n");
}

// As in "4- and 16-byte loads from x".
static void add_widths(Text *list, unsigned widths, const char *what, const char *name) {
    if (!widths)
        return;
    text_add(list, list->length ? "; " : "");
    for (; widths & (widths - 1); widths &= widths - 1)
        text_printf(list, "%u-%s", widths & -widths,
                    __builtin_popcount(widths) > 2 ? ", " : " and ");
    text_printf(list, "%u-byte %s %s", widths, what, name);
}

static void explain_accesses(Explainer *explainer) {
    Text *text = &explainer->text;
    const Variant *variant = explainer->variant;
    const ParameterList *parameters = &variant->body->kernel->parameters;
    Text list = {.arena = text->arena};
    for (int i = 0; i < parameters->count; i++)
        LIST_EACH (slot, &variant->slots) {
            if (!slot->input || slot->input->input.kind != INPUT_ADDRESS ||
                slot->input->input.parameter != i)
                continue;
            AccessWidths traffic =
                find_traffic(text->arena, explainer->ptx, variant->entry, slot->offset);
            add_widths(&list, traffic.loads, "loads from", parameters->items[i].variable->name);
            add_widths(&list, traffic.stores, "stores to", parameters->items[i].variable->name);
        }
    start_line(text, "accesses");
    text_printf(text, "%s\n", list.length ? list.chars : "none");
}

static bool list_check(Inst *inst, void *context) {
    Explainer *explainer = context;
    Text *text = &explainer->text;
    if (inst->op != OP_CHECK || table_get(&explainer->places, &inst->site->span, sizeof(Span)))
        return false;
    Span span = inst->site->span;
    table_put(text->arena, &explainer->places, &span, sizeof span, inst);
    Position position = span_position(span);
    text_printf(text, "              %s:%d:%d: %s\n", span.file->name, position.line,
                position.column, span_excerpt(text->arena, span));
    return false;
}

static void explain_loops(Text *text, const Variant *variant) {
    const char *label = "loops";
    LIST_EACH (role, &variant->schedule.loops) {
        // The others are Kiln's own, which copy and clear, or the prelude's.
        if (!role->is_users)
            continue;
        start_line(text, label);
        text_printf(
            text, "%s:%d: %s\n", role->span.file->name, span_position(role->span).line,
            (variant->target->is_gpu ? describe_loop : describe_loop_on_cpu)(text->arena, role));
        label = "";
    }
}

static void explain_budget(Text *text, const Variant *variant) {
    if (variant->budget.growth_ran_out && (variant->target->is_gpu || !variant->fallback)) {
        start_line(text, "budget");
        text_add(text, "unrolling ran out of room, so some loops stay that would have gone\n");
    }
    if (variant->budget.proof_steps <= 0) {
        start_line(text, "budget");
        text_add(text, "the prover ran out of steps, so some checks stay that would have gone\n");
    }
    if (variant->is_too_long) {
        start_line(text, "budget");
        text_add(text,
                 "with its calls inlined it is too long to be built again as a fast variant\n");
    }
}

static void explain_variant(Explainer *explainer, DescribeEntry *describe, const void *context) {
    Text *text = &explainer->text;
    const Variant *variant = explainer->variant;
    const Body *body = variant->body;
    text_printf(text, "  %s, %s\n", variant->target->is_gpu ? "GPU" : "CPU",
                variant->assumptions.narrow || variant->assumptions.short_axes ? "fast"
                                                                               : "general");
    explain_choice(text, variant);
    explain_geometry(text, variant);
    if (!variant->fallback)
        explain_loops(text, variant);
    explain_budget(text, variant);
    if (variant->target->is_gpu && !variant->tiles)
        explain_accesses(explainer);
    start_line(text, "checks");
    if (body->kernel->unchecked)
        text_add(text, "off for indices; ");
    text_printf(text, "%d of %d left in\n", variant->checks_left, variant->checks_written);
    explainer->places = (Table){0};
    region_any(&body->root, list_check, explainer);
    int derived = 0;
    LIST_EACH (slot, &variant->slots)
        derived += slot->input && slot->input->input.kind == INPUT_DERIVED;
    if (derived) {
        start_line(text, "on host");
        text_printf(text, "%d value%s that every thread shares, such as reciprocals of divisors\n",
                    derived, derived == 1 ? "" : "s");
    }
    const char *resources = variant->target->is_gpu ? describe(variant, context) : NULL;
    if (resources)
        text_add(text, resources);
}

const char *explained_name(const Plan *plan, const KernelPlan *kernel) {
    int count = 0;
    int number = 0;
    if (!kernel->is_internal)
        return kernel->name;
    LIST_EACH (other, &plan->kernels) {
        count += strcmp((*other)->name, kernel->name) == 0;
        number = (*other)->kernel == kernel->kernel ? count : number;
    }
    return count > 1 ? arena_printf(plan->arena, "%s #%d", kernel->name, number) : kernel->name;
}

static void explain_chooser(Text *text, const Plan *plan, const Kernel *chooser) {
    LIST_EACH (item, &chooser->instances) {
        const Kernel *instance = *item;
        text_printf(text, "  where %s: %s\n", spell_sizes(text->arena, &instance->sizes),
                    instance->unmet ? "not built, since a requirement does not hold"
                                    : explained_name(plan, find_kernel_plan(plan, instance)));
    }
}

const char *explain_kernel(Arena *arena, const Plan *shared, const KernelPlan *kernel,
                           const char *ptx, DescribeEntry *describe, const void *context) {
    Plan plan = *shared;
    plan.arena = arena;
    Explainer explainer = {.text = {.arena = arena}, .ptx = ptx};
    Span span = kernel->kernel->span;
    text_printf(&explainer.text, "%s (%s:%d)\n", explained_name(&plan, kernel), span.file->name,
                span_position(span).line);
    if (kernel->kernel->is_chooser)
        explain_chooser(&explainer.text, &plan, kernel->kernel);
    else if (kernel->kernel->geometry == GEOMETRY_PIPELINE)
        explain_pipeline(&explainer.text, &plan, kernel->stub);
    LIST_EACH (variant, &kernel->variants) {
        explainer.variant = *variant;
        explain_variant(&explainer, describe, context);
    }
    return text_string(&explainer.text);
}
