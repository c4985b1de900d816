// The order of the stages after the checker. Each GPU architecture gets a thread of its own, while
// this one does the host's code.
#include "driver/compile.h"

#include "lower/lower.h"
#include "plan/explain.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { JOB_STACK_BYTES = 256 << 20 };
// A context starts with this much for each thread, so only a larger stack costs memory.
enum { DEFAULT_GPU_STACK_BYTES = 1024 };

typedef struct DeviceJob {
    const Plan *plan;
    const CompileOptions *options;
    Arena arena;
    Diagnostics diagnostics;
    DeviceCode code;
    pthread_t thread;
    bool started;
} DeviceJob;

static void *compile_for_device(void *context) {
    DeviceJob *job = context;
    DeviceCode *code = &job->code;
    const CompileOptions *options = job->options;
    Machine machine;
    bool ok = machine_open_gpu(&machine, &job->diagnostics, code->architecture);
    if (ok)
        lower_for_gpu(&machine, job->plan);
    ok = ok && machine_link_libdevice(&machine, options->toolkit.libdevice) &&
         machine_optimise(&machine);
    if (ok && options->keep_llvm)
        code->llvm = machine_print(&machine);
    ok = ok && machine_emit(&machine, &code->ptx);
    machine_close(&machine);
    if (ok)
        toolkit_assemble(&options->toolkit, &job->diagnostics, code->architecture, code->ptx,
                         options->debug, &code->assembly);
    return NULL;
}

// Without a thread to spare, the job runs at once.
static void start_job(DeviceJob *job) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, JOB_STACK_BYTES);
    job->started = pthread_create(&job->thread, &attributes, compile_for_device, job) == 0;
    pthread_attr_destroy(&attributes);
    if (!job->started)
        compile_for_device(job);
}

static void finish_job(Arena *arena, Diagnostics *diagnostics, DeviceJob *job, Compiled *compiled) {
    if (job->started)
        pthread_join(job->thread, NULL);
    LIST_EACH (item, &job->diagnostics.list) {
        Diagnostic *error = report_error(diagnostics, (*item)->span, "%s", (*item)->message);
        error->notes = (*item)->notes;
        error->fix = (*item)->fix;
    }
    list_push(arena, &compiled->devices, job->code);
    arena_adopt(arena, &job->arena);
}

typedef LIST(Image) ImageList;

// A cubin for each architecture. The oldest one's PTX serves any GPU that they leave out, and the
// newest one's serves later GPUs better. Their bytes are there only for jobs that have finished.
static ImageList list_images(Arena *arena, const CompileOptions *options,
                             const Compiled *compiled) {
    ImageList images = {0};
    for (int i = 0; i < options->architectures.count; i++) {
        DeviceCode code =
            i < compiled->devices.count ? compiled->devices.items[i] : (DeviceCode){0};
        int capability = options->architectures.items[i]->capability;
        list_push(arena, &images, (Image){code.assembly.cubin, capability, false});
        if (i == 0 || i == options->architectures.count - 1)
            list_push(arena, &images, (Image){code.ptx, capability, true});
    }
    return images;
}

static bool compile_for_host(Arena *arena, Diagnostics *diagnostics, const Plan *plan,
                             const CompileOptions *options, Compiled *compiled) {
    Machine host;
    bool ok = machine_open_host(&host, diagnostics, options->host, options->cpu);
    if (ok)
        lower_for_host(&host, plan);
    ok = ok && machine_optimise(&host);
    if (ok && options->keep_llvm)
        compiled->host_llvm = machine_print(&host);
    ImageList images = list_images(arena, options, compiled);
    if (ok)
        finish_module(&host, plan, images.items, images.count);
    ok = ok && machine_emit(&host, &compiled->object);
    machine_close(&host);
    return ok;
}

typedef struct Resources {
    Arena *arena;
    const Compiled *compiled;
} Resources;

static void describe_use(Text *text, const Target *architecture, const EntryResources *used) {
    text_printf(text, "    %-10s%d registers, %d bytes of stack, %d bytes of spills\n",
                architecture->name, used->registers, used->stack_bytes, used->spill_bytes);
    if (used->stack_bytes > DEFAULT_GPU_STACK_BYTES)
        text_printf(text,
                    "              the driver reserves %.1f MB for each multiprocessor: that stack "
                    "for each of its %d threads\n",
                    1e-6 * used->stack_bytes * architecture->resident_threads,
                    architecture->resident_threads);
}

static const char *describe_entry(const char *entry, const void *context) {
    const Resources *resources = context;
    Text text = {.arena = resources->arena};
    LIST_EACH (device, &resources->compiled->devices)
        LIST_EACH (used, &device->assembly.entries)
            if (strcmp(used->entry, entry) == 0)
                describe_use(&text, device->architecture, used);
    return text.chars;
}

bool compile_program(Arena *arena, Diagnostics *diagnostics, const Program *program,
                     const CompileOptions *options, Compiled *compiled) {
    int count = options->architectures.count;
    int errors = diagnostics->error_count;
    *compiled = (Compiled){0};
    const Plan *plan = plan_program(
        arena, diagnostics, program,
        &(PlanOptions){count ? common_target(arena, options->architectures) : NULL, options->untuned, options->debug, options->sanitize, {.verifies = getenv("KILN_VERIFY_IR")}});
    DeviceJob *jobs = NEW_ARRAY(arena, DeviceJob, count);
    for (int i = 0; i < count; i++) {
        jobs[i] = (DeviceJob){plan,
                              options,
                              {.exhausted = arena->exhausted},
                              {.arena = &jobs[i].arena},
                              {.architecture = options->architectures.items[i]}};
        start_job(&jobs[i]);
    }
    bool ok = compile_for_host(arena, diagnostics, plan, options, compiled);
    for (int i = 0; i < count; i++)
        finish_job(arena, diagnostics, &jobs[i], compiled);
    ok = ok && diagnostics->error_count == errors;
    ImageList images = list_images(arena, options, compiled);
    if (ok)
        compiled->object = fill_images(arena, compiled->object, images.items, images.count);
    if (ok && options->explain)
        compiled->explanation = explain_plan(plan, describe_entry, &(Resources){arena, compiled});
    return ok;
}
