// Deals the work out. A thread plans the next kernel, which adds that kernel's units to those that
// wait, or it takes the largest that waits, so that the build does not end on one long unit. A plan
// is freed with its last unit. The order changes no byte, since each result has its own place.
#include "driver/units/units.h"

#include "lang/limits.h"
#include "plan/explain.h"

// Planning runs ahead only while the plans whose units wait take less memory than this.
enum { PLANNED_AHEAD_BYTES = 48 << 20 };
// A context starts with this much for each thread, so only a larger stack costs memory.
enum { DEFAULT_GPU_STACK_BYTES = 1024 };

typedef struct KernelWork {
    Compilation *compilation;
    const KernelPlan *listed, *plan;
    KernelCode *code;
    Arena arena; // of its plan
    size_t plan_bytes;
    int units_left;
} KernelWork;

typedef struct WaitingUnit {
    KernelWork *kernel;
    int target;
    int64_t size; // instructions
} WaitingUnit;

// Under the compilation's lock.
typedef struct WorkQueue {
    Compilation *compilation;
    KernelWork *kernels;
    int next_kernel, being_planned;
    size_t plan_bytes;
    LIST(WaitingUnit) waiting;
    pthread_cond_t changed;
} WorkQueue;

// ---- What is done outside the lock.

static void describe_use(Text *text, const Target *architecture, const EntryResources *used,
                         const Variant *variant) {
    text_printf(text, "    %-10s%d registers, %d bytes of stack, %d bytes of spills\n",
                architecture->name, used->registers, used->stack_bytes, used->spill_bytes);
    if (used->is_serial)
        text_printf(text, "              ptxas runs each wgmma alone, which is slower\n");
    if (threads_with_registers(used->registers) < variant->scratch.threads)
        text_printf(text, "              so a block of more than %d threads is refused\n",
                    threads_with_registers(used->registers));
    if (used->stack_bytes > DEFAULT_GPU_STACK_BYTES)
        text_printf(text,
                    "              the driver reserves %.1f MB for each multiprocessor: that stack "
                    "for each of its %d threads\n",
                    1e-6 * used->stack_bytes * architecture->resident_threads,
                    architecture->resident_threads);
}

static void describe_inlining(Text *text, const Variant *variant) {
    int calls = calls_past_budget(text->arena, variant).count;
    if (calls)
        text_printf(
            text, "    budget    inlining ran out of room, so %d call%s of math functions stay%s\n",
            calls, calls == 1 ? "" : "s", calls == 1 ? "s" : "");
}

static const char *describe_entry(const Variant *variant, const void *context) {
    KernelWork *kernel = (KernelWork *)context;
    TargetList architectures = kernel->compilation->options->architectures;
    Text text = {.arena = &kernel->arena};
    describe_inlining(&text, variant);
    for (int target = 0; target < architectures.count; target++) {
        if (!is_built_for(variant, architectures.items[target]))
            continue;
        EntryResources used =
            entry_resources(text.arena, &kernel->code->units[target].assembly, variant->entry);
        describe_use(&text, architectures.items[target], &used, variant);
    }
    return text.chars;
}

// Returns whether it has units to compile.
static bool start_kernel(KernelWork *kernel) {
    Compilation *compilation = kernel->compilation;
    if (compilation->outline &&
        follow_recipe(compilation, &kernel->arena, kernel->listed, kernel->code)) {
        arena_release(&kernel->arena);
        compilation->crew.kernels_done++;
        return false;
    }
    Diagnostics diagnostics = {.arena = &kernel->arena};
    kernel->plan = plan_kernel(compilation->plan, &diagnostics, kernel->listed);
    if (diagnostics.error_count)
        keep_failure(compilation, &diagnostics);
    return !diagnostics.error_count;
}

// All of its units have been compiled, and its plan is still there.
static void finish_kernel(KernelWork *kernel) {
    Compilation *compilation = kernel->compilation;
    if (compilation->outline)
        store_recipe(compilation, &kernel->arena, kernel->plan, kernel->code);
    if (compilation->options->explain) {
        Bytes newest =
            compilation->host ? kernel->code->units[compilation->host - 1].code : (Bytes){0};
        const char *ptx = newest.size ? arena_string(&kernel->arena, newest.data, newest.size) : "";
        const char *text = explain_kernel(&kernel->arena, compilation->plan, kernel->plan, ptx,
                                          describe_entry, kernel);
        kernel->code->explanation = keep_bytes(compilation, string_bytes(text)).data;
    }
    if (compilation->options->list_ir)
        kernel->code->ir =
            keep_bytes(compilation, string_bytes(print_kernel(&kernel->arena, kernel->plan))).data;
    arena_release(&kernel->arena);
    compilation->crew.kernels_done++;
}

// ---- The queue.

static int64_t unit_size(const KernelPlan *plan, bool on_gpu) {
    int64_t size = on_gpu ? 0 : plan->stub->size + (plan->probed ? plan->probed->body->size : 0);
    LIST_EACH (variant, &plan->variants)
        size += (*variant)->target->is_gpu == on_gpu ? (*variant)->body->size : 0;
    return size;
}

static void add_units(WorkQueue *queue, KernelWork *kernel) {
    Compilation *compilation = queue->compilation;
    for (int target = 0; target <= compilation->host; target++) {
        if (!has_unit(compilation, kernel->plan, target))
            continue;
        list_push(
            compilation->arena, &queue->waiting,
            (WaitingUnit){kernel, target, unit_size(kernel->plan, target != compilation->host)});
        kernel->units_left++;
    }
    kernel->plan_bytes = kernel->arena.total;
    queue->plan_bytes += kernel->plan_bytes;
}

static void plan_next(WorkQueue *queue) {
    KernelWork *kernel = &queue->kernels[queue->next_kernel++];
    queue->being_planned++;
    pthread_mutex_unlock(&queue->compilation->lock);
    bool has_units = start_kernel(kernel);
    pthread_mutex_lock(&queue->compilation->lock);
    queue->being_planned--;
    if (has_units)
        add_units(queue, kernel);
    pthread_cond_broadcast(&queue->changed);
}

static void compile_largest(WorkQueue *queue) {
    Compilation *compilation = queue->compilation;
    WaitingUnit *largest = queue->waiting.items;
    LIST_EACH (unit, &queue->waiting)
        largest = unit->size > largest->size ? unit : largest;
    WaitingUnit unit = *largest;
    *largest = queue->waiting.items[--queue->waiting.count];
    pthread_mutex_unlock(&compilation->lock);
    compile_unit(compilation, unit.kernel->plan, unit.target, unit.kernel->code);
    pthread_mutex_lock(&compilation->lock);
    if (--unit.kernel->units_left || compilation->failed)
        return;
    queue->plan_bytes -= unit.kernel->plan_bytes;
    pthread_mutex_unlock(&compilation->lock);
    finish_kernel(unit.kernel);
    pthread_mutex_lock(&compilation->lock);
}

static void *work(void *context) {
    WorkQueue *queue = context;
    Compilation *compilation = queue->compilation;
    pthread_mutex_lock(&compilation->lock);
    while (!compilation->failed) {
        if (queue->next_kernel < compilation->plan->kernels.count &&
            (!queue->waiting.count || queue->plan_bytes < PLANNED_AHEAD_BYTES))
            plan_next(queue);
        else if (queue->waiting.count)
            compile_largest(queue);
        else if (queue->being_planned)
            pthread_cond_wait(&queue->changed, &compilation->lock);
        else
            break;
    }
    pthread_mutex_unlock(&compilation->lock);
    return NULL;
}

void compile_kernels(Compilation *compilation) {
    Arena *arena = compilation->arena;
    int count = compilation->plan->kernels.count, targets = compilation->host + 1;
    WorkQueue queue = {compilation, NEW_ARRAY(arena, KernelWork, count),
                       .changed = PTHREAD_COND_INITIALIZER};
    compilation->kernels = NEW_ARRAY(arena, KernelCode, count);
    for (int i = 0; i < count; i++) {
        compilation->kernels[i].units = NEW_ARRAY(arena, UnitCode, targets);
        queue.kernels[i] = (KernelWork){compilation, compilation->plan->kernels.items[i],
                                        .code = &compilation->kernels[i],
                                        .arena = {.exhausted = arena->exhausted}};
    }
    int jobs = compilation->options->jobs;
    crew_run(&compilation->crew, arena, jobs < count * targets ? jobs : count * targets, work,
             &queue);
    for (int i = 0; i < count; i++)
        arena_release(&queue.kernels[i].arena); // after a failure
}
