// The order of the stages after the checker: list the kernels, compile their units, and join those.
#include "driver/compile.h"

#include "base/interrupt.h"
#include "driver/units/tools.h"
#include "driver/units/units.h"
#include "target/warpgroups.h"

// A cubin for each architecture. The oldest one's PTX serves any GPU that they leave out, and the
// newest one's serves later GPUs better.
static ImageKindList list_images(Arena *arena, TargetList architectures) {
    ImageKindList images = {0};
    for (int i = 0; i < architectures.count; i++) {
        int capability = architectures.items[i]->capability;
        list_push(arena, &images, (ImageKind){i, capability, false});
        if (i == 0 || i == architectures.count - 1)
            list_push(arena, &images, (ImageKind){i, capability, true});
    }
    return images;
}

// Tools that cannot be told from others get no cache.
static void open_cache(Compilation *compilation) {
    Arena *arena = compilation->arena;
    const CompileOptions *options = compilation->options;
    Cache *cache = cache_open(arena, options->cache);
    sigset_t before = hold_interrupts();
    if (identify_compiler(cache, arena, &compilation->compiler) &&
        (!options->architectures.count ||
         identify_toolkit(cache, arena, &options->toolkit, &compilation->toolkit)))
        compilation->cache = cache;
    release_interrupts(&before);
    if (compilation->cache && options->origin) {
        SourceOutline outline = outline_sources(arena, compilation->plan->program, options);
        compilation->outline = arena_copy(arena, &outline, sizeof outline);
    }
}

static ObjectPart make_part(const Compilation *compilation, int position) {
    Arena *arena = compilation->arena;
    const KernelPlan *kernel = compilation->plan->kernels.items[position];
    const KernelCode *code = &compilation->kernels[position];
    ObjectPart part = {code->units[compilation->host].code, code->resolutions};
    list_push(arena, &part.resolutions,
              (Resolution){unit_entry_symbol, kernel->symbol, .is_local = kernel->is_internal});
    list_push(arena, &part.resolutions,
              (Resolution){unit_messages_symbol, .bytes = code->messages});
    for (int i = 0; i < compilation->images.count; i++) {
        ImageKind image = compilation->images.items[i];
        const UnitCode *unit = &code->units[image.architecture];
        list_push(arena, &part.resolutions,
                  (Resolution){unit_image_symbol(arena, i),
                               .bytes = image.is_ptx ? without_warpgroups(arena, unit->code)
                                                     : unit->assembly.cubin,
                               .is_image = true});
    }
    return part;
}

// What has a stub comes first, and then the kernels that only pipelines launch.
static const char *join_explanations(const Compilation *compilation) {
    Text text = {.arena = compilation->arena};
    const Plan *plan = compilation->plan;
    for (int internal = 0; internal < 2; internal++)
        for (int i = 0; i < plan->kernels.count; i++)
            if (plan->kernels.items[i]->is_internal == internal)
                text_printf(&text, "%s%s", text.length ? "\n" : "",
                            compilation->kernels[i].explanation);
    return text_string(&text);
}

static const char *join_ir(const Compilation *compilation) {
    Text text = {.arena = compilation->arena};
    text_printf(&text, "; Kiln's IR of the module %s\n", compilation->plan->program->module);
    for (int i = 0; i < compilation->plan->kernels.count; i++)
        text_add(&text, compilation->kernels[i].ir);
    return text.chars;
}

bool compile_program(Arena *arena, Diagnostics *diagnostics, const Program *program,
                     const CompileOptions *options, Compiled *compiled) {
    *compiled = (Compiled){0};
    int architectures = options->architectures.count;
    const Plan *plan = plan_program(
        arena, diagnostics, program,
        &(PlanOptions){architectures ? common_target(arena, options->architectures) : NULL,
                       options->architectures, options->untuned, options->debug, options->sanitize,
                       options->passes});
    Compilation compilation = {
        options,
        plan,
        .host = architectures,
        .images = list_images(arena, options->architectures),
        .crew = {options->show_progress ? program->module : NULL, plan->kernels.count},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena = arena,
        .diagnostics = diagnostics};
    if (options->cache)
        open_cache(&compilation);
    compile_kernels(&compilation);
    if (compilation.cache)
        cache_trim(compilation.cache, arena);
    if (compilation.failed)
        return false;
    ObjectPart *parts = NEW_ARRAY(arena, ObjectPart, plan->kernels.count);
    for (int i = 0; i < plan->kernels.count; i++)
        parts[i] = make_part(&compilation, i);
    compiled->object = join_objects(arena, options->host, parts, plan->kernels.count);
    make_listings(&compilation, parts, compiled);
    if (options->explain)
        compiled->explanation = join_explanations(&compilation);
    if (options->list_ir)
        compiled->ir = join_ir(&compilation);
    return !compilation.failed;
}
