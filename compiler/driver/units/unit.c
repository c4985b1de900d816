// Takes one unit from its plan to its code, in an arena and an LLVM context of its own. The key is
// the digest of the unoptimised LLVM module and of the tools, so it covers whatever went before.
#include "driver/units/units.h"

typedef struct UnitWork {
    Compilation *compilation;
    int target;
    Diagnostics diagnostics;
    Machine machine;
    UnitCode code;
} UnitWork;

bool has_unit(const Compilation *compilation, const KernelPlan *kernel, int target) {
    return target == compilation->host ||
           (kernel->variants.count && kernel->variants.items[0]->target->is_gpu);
}

bool is_listed(const Compilation *compilation, int target) {
    const CompileOptions *options = compilation->options;
    return options->list_llvm ||
           (target != compilation->host && (options->list_ptx || options->list_cubin));
}

bool open_target_machine(const Compilation *compilation, Machine *machine, Diagnostics *diagnostics,
                         int target) {
    const CompileOptions *options = compilation->options;
    return target == compilation->host
               ? machine_open_host(machine, diagnostics, options->host, options->cpu)
               : machine_open_gpu(machine, diagnostics, options->architectures.items[target]);
}

Bytes keep_bytes(Compilation *compilation, Bytes bytes) {
    pthread_mutex_lock(&compilation->lock);
    Bytes copy = {arena_string(compilation->arena, bytes.data, bytes.size), bytes.size};
    pthread_mutex_unlock(&compilation->lock);
    return copy;
}

static const char *keep_string(Compilation *compilation, const char *string) {
    return string ? keep_bytes(compilation, string_bytes(string)).data : NULL;
}

void keep_failure(Compilation *compilation, const Diagnostics *diagnostics) {
    pthread_mutex_lock(&compilation->lock);
    LIST_EACH (item, &diagnostics->list)
        if (!compilation->failed && (*item)->severity == SEVERITY_ERROR)
            copy_diagnostic(compilation->diagnostics, *item);
    compilation->failed = true;
    pthread_mutex_unlock(&compilation->lock);
}

ResolutionList keep_resolutions(Compilation *compilation, ResolutionList resolutions) {
    LIST_EACH (resolution, &resolutions) {
        resolution->name = keep_string(compilation, resolution->name);
        resolution->symbol = keep_string(compilation, resolution->symbol);
        resolution->bytes = keep_bytes(compilation, resolution->bytes);
    }
    Bytes items = {(const char *)resolutions.items, (size_t)resolutions.count * sizeof(Resolution)};
    return (ResolutionList){(Resolution *)keep_bytes(compilation, items).data, resolutions.count,
                            resolutions.count};
}

// Leaves out what neither the object nor the user is to get.
UnitCode keep_code(Compilation *compilation, int target, const UnitCode *code) {
    bool needs_code = target == compilation->host;
    LIST_EACH (image, &compilation->images)
        needs_code |= image->architecture == target && image->is_ptx;
    Bytes log = compilation->options->explain ? code->assembly.log : (Bytes){0};
    return (UnitCode){keep_bytes(compilation, needs_code ? code->code : (Bytes){0}),
                      {keep_bytes(compilation, code->assembly.cubin), keep_bytes(compilation, log)},
                      keep_bytes(compilation, code->bitcode),
                      code->key};
}

static Digest unit_key(const UnitWork *work) {
    const Compilation *compilation = work->compilation;
    Hasher hasher;
    hasher_start(&hasher, "unit");
    hasher_add(&hasher, digest_bytes(&compilation->compiler));
    hasher_add_number(&hasher, is_listed(compilation, work->target));
    hasher_add(&hasher, machine_bitcode(&work->machine));
    if (work->machine.architecture) {
        hasher_add(&hasher, digest_bytes(&compilation->toolkit));
        hasher_add_string(&hasher, work->machine.architecture->name);
    }
    return hasher_finish(&hasher);
}

bool fetch_code(const Compilation *compilation, Arena *arena, UnitCode *code) {
    BytesList fields;
    if (!cache_get(compilation->cache, arena, &code->key, &fields))
        return false;
    *code =
        (UnitCode){fields.items[0], {fields.items[1], fields.items[2]}, fields.items[3], code->key};
    return true;
}

void store_entry(Compilation *compilation, Arena *arena, const Digest *key, BytesList fields) {
    crew_begin_writing(&compilation->crew);
    cache_put(compilation->cache, arena, key, fields);
    crew_end_writing(&compilation->crew);
}

static void store_code(Compilation *compilation, Arena *arena, const UnitCode *code) {
    Bytes fields[] = {code->code, code->assembly.cubin, code->assembly.log, code->bitcode};
    store_entry(compilation, arena, &code->key, (BytesList){fields, COUNT_OF(fields)});
}

static bool generate(UnitWork *work) {
    Machine *machine = &work->machine;
    const char *libdevice = work->compilation->options->toolkit.libdevice;
    if (!machine_link_libdevice(machine, libdevice) || !machine_optimise(machine) ||
        !define_cpu_math(machine, work->compilation->plan))
        return false;
    if (is_listed(work->compilation, work->target))
        work->code.bitcode = machine_bitcode(machine);
    return machine_emit(machine, &work->code.code);
}

bool assemble(Compilation *compilation, Diagnostics *diagnostics, int target, Bytes ptx,
              Assembly *assembly) {
    const CompileOptions *options = compilation->options;
    crew_begin_writing(&compilation->crew);
    bool assembled =
        toolkit_assemble(&options->toolkit, diagnostics, options->architectures.items[target], ptx,
                         options->debug, assembly);
    crew_end_writing(&compilation->crew);
    return assembled;
}

static void lower(UnitWork *work, const KernelPlan *kernel, KernelCode *code) {
    Compilation *compilation = work->compilation;
    if (work->target != compilation->host) {
        lower_for_gpu(&work->machine, compilation->plan, kernel);
        return;
    }
    ImageKindList images =
        has_unit(compilation, kernel, 0) ? compilation->images : (ImageKindList){0};
    code->messages =
        keep_bytes(compilation, (Bytes){kernel->messages.chars, kernel->messages.length});
    code->resolutions = keep_resolutions(
        compilation, lower_for_host(&work->machine, compilation->plan, kernel, images));
}

void compile_unit(Compilation *compilation, const KernelPlan *kernel, int target,
                  KernelCode *code) {
    Arena arena = {.exhausted = compilation->arena->exhausted};
    UnitWork work = {compilation, target, {.arena = &arena}};
    bool ok = open_target_machine(compilation, &work.machine, &work.diagnostics, target);
    if (ok)
        lower(&work, kernel, code);
    if (ok && compilation->cache)
        work.code.key = unit_key(&work);
    bool is_cached = ok && compilation->cache && fetch_code(compilation, &arena, &work.code);
    ok = ok && (is_cached || generate(&work));
    machine_close(&work.machine);
    ok = ok &&
         (is_cached || target == compilation->host ||
          assemble(compilation, &work.diagnostics, target, work.code.code, &work.code.assembly));
    if (ok && compilation->cache && !is_cached)
        store_code(compilation, &arena, &work.code);
    if (ok)
        code->units[target] = keep_code(compilation, target, &work.code);
    else
        keep_failure(compilation, &work.diagnostics);
    arena_release(&arena);
}
