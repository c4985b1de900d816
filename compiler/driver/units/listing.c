// Makes the files of --emit, each of which has the whole module: links the units' optimised LLVM
// modules into one for each target, and generates its code as a unit's is.
#include "driver/units/units.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

typedef struct Listers {
    Compilation *compilation;
    const ObjectPart *parts;
    Listing *listings; // by target
    atomic_int next;
} Listers;

typedef struct Lister {
    const Listers *listers;
    int target;
    Machine machine;
    Table entries; // how many have had each name
} Lister;

static void rename_value(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

static void resolve_function(LLVMModuleRef module, const Resolution *resolution) {
    LLVMValueRef function = LLVMGetNamedFunction(module, resolution->name);
    LLVMValueRef other = LLVMGetNamedFunction(module, resolution->symbol);
    if (function && other) {
        LLVMReplaceAllUsesWith(function, other);
        LLVMDeleteFunction(function);
    } else if (function) {
        rename_value(function, resolution->symbol);
    }
}

// Texts become constants. Images stay declarations, since the other files have their code.
static void resolve_bytes(const Lister *lister, LLVMModuleRef module,
                          const Resolution *resolution) {
    LLVMValueRef declared = LLVMGetNamedGlobal(module, resolution->name);
    if (!declared || resolution->is_image)
        return;
    LLVMValueRef text = LLVMConstStringInContext2(lister->machine.context, resolution->bytes.data,
                                                  resolution->bytes.size, false);
    LLVMValueRef defined = LLVMAddGlobal(module, LLVMTypeOf(text), "kiln_text");
    LLVMSetInitializer(defined, text);
    LLVMSetLinkage(defined, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(defined, true);
    LLVMReplaceAllUsesWith(declared, defined);
    LLVMDeleteGlobal(declared);
}

// Pipelines may make several kernels of one name, which only here have to share an image.
static void tell_entries_apart(Lister *lister, LLVMModuleRef module) {
    Arena *arena = lister->machine.diagnostics->arena;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMGetFunctionCallConv(function) != LLVMPTXKernelCallConv)
            continue;
        size_t length;
        const char *name = LLVMGetValueName2(function, &length);
        int *count = table_get(&lister->entries, name, length);
        if (count)
            rename_value(function, arena_printf(arena, "%s_%d", name, ++*count));
        else
            table_put(arena, &lister->entries, name, length, NEW(arena, int, 1));
    }
}

static LLVMModuleRef read_unit(Lister *lister, int position) {
    const Compilation *compilation = lister->listers->compilation;
    Bytes bitcode = compilation->kernels[position].units[lister->target].bitcode;
    if (!bitcode.size)
        return NULL;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "kiln", false);
    LLVMModuleRef module = NULL;
    LLVMParseBitcodeInContext2(lister->machine.context, buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    if (!module)
        return NULL;
    if (lister->target != compilation->host) {
        tell_entries_apart(lister, module);
        return module;
    }
    LIST_EACH (resolution, &lister->listers->parts[position].resolutions)
        if (resolution->symbol)
            resolve_function(module, resolution);
        else
            resolve_bytes(lister, module, resolution);
    return module;
}

// Linking walks the module that it adds to, so adding units one by one would be quadratic.
static LLVMModuleRef link_units(Lister *lister, int first, int count) {
    if (count <= 1)
        return count ? read_unit(lister, first) : NULL;
    LLVMModuleRef earlier = link_units(lister, first, count / 2);
    LLVMModuleRef later = link_units(lister, first + count / 2, count - count / 2);
    if (earlier && later)
        LLVMLinkModules2(earlier, later);
    return earlier ? earlier : later;
}

static bool fill_listing(Lister *lister, Listing *listing) {
    Compilation *compilation = lister->listers->compilation;
    const CompileOptions *options = compilation->options;
    Machine *machine = &lister->machine;
    LLVMModuleRef whole = link_units(lister, 0, compilation->plan->kernels.count);
    if (whole) {
        LLVMDisposeModule(machine->module);
        machine->module = whole;
    }
    if (machine->diagnostics->error_count)
        return false;
    listing->architecture = machine->architecture;
    if (options->list_llvm)
        listing->llvm = keep_bytes(compilation, machine_print(machine));
    if (!machine->architecture || !(options->list_ptx || options->list_cubin))
        return true;
    Bytes ptx;
    if (!machine_emit(machine, &ptx))
        return false;
    listing->ptx = keep_bytes(compilation, ptx);
    Assembly assembly = {0};
    if (options->list_cubin &&
        !assemble(compilation, machine->diagnostics, lister->target, ptx, &assembly))
        return false;
    listing->cubin = keep_bytes(compilation, assembly.cubin);
    return true;
}

static void *list_targets(void *context) {
    Listers *listers = context;
    Compilation *compilation = listers->compilation;
    for (int target; (target = listers->next++) <= compilation->host;) {
        if (!is_listed(compilation, target))
            continue;
        Arena arena = {.exhausted = compilation->arena->exhausted};
        Diagnostics diagnostics = {.arena = &arena};
        Lister lister = {listers, target};
        if (!open_target_machine(compilation, &lister.machine, &diagnostics, target) ||
            !fill_listing(&lister, &listers->listings[target]))
            keep_failure(compilation, &diagnostics);
        machine_close(&lister.machine);
        arena_release(&arena);
    }
    return NULL;
}

void make_listings(Compilation *compilation, const ObjectPart *parts, Compiled *compiled) {
    Arena *arena = compilation->arena;
    int count = 0, jobs = compilation->options->jobs;
    while (count <= compilation->host && is_listed(compilation, count))
        count++;
    Listers listers = {compilation, parts, NEW_ARRAY(arena, Listing, count)};
    crew_run(&compilation->crew, arena, jobs < count ? jobs : count, list_targets, &listers);
    for (int target = 0; target < count; target++)
        list_push(arena, &compiled->listings, listers.listings[target]);
}
