// Sets up LLVM's targets, and runs its passes and code generators.
#include "target/machine.h"

#include "target/detours.h"
#include "target/extremes.h"
#include "target/warpgroups.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>

#define INITIALISE(target)                                                                         \
    (LLVMInitialize##target##TargetInfo(), LLVMInitialize##target##Target(),                       \
     LLVMInitialize##target##TargetMC(), LLVMInitialize##target##AsmPrinter())

static void initialise(void) {
    INITIALISE(NVPTX);
    INITIALISE(X86);
    INITIALISE(AArch64);
    const char *const options[] = {
        "kiln",
        "-nvvm-reflect-add=__CUDA_PREC_SQRT=1", // or libdevice's own square roots are approximate
        "-nvptx-short-ptr",                     // shared memory needs only 32 bits
        "-cgpp-huge-func=64", // or preparing a long function for code generation is quadratic
        "-slp-schedule-budget=2000", // likewise, for vectorising a long block
    };
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

static bool report_bug(const Machine *machine, const char *stage, const char *message) {
    Diagnostic *error =
        report_error(machine->diagnostics, (Span){0}, "LLVM failed while %s: %s", stage, message);
    add_fix(machine->diagnostics, error, "this is a bug in Kiln; please report it with the spec");
    return false;
}

// Without a handler, LLVM prints its errors and exits.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *machine) {
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
        return;
    char *message = LLVMGetDiagInfoDescription(info);
    report_bug(machine, "compiling", message);
    LLVMDisposeMessage(message);
}

static bool open_target(Machine *machine, const char *triple, const char *cpu,
                        const char *features) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    machine->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(machine->context, on_diagnostic, machine);
    machine->module = LLVMModuleCreateWithNameInContext("kiln", machine->context);
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(triple, &target, &message)) {
        report_bug(machine, "looking for a target", message);
        LLVMDisposeMessage(message);
        return false;
    }
    machine->target = LLVMCreateTargetMachine(
        target, triple, cpu, features, LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine->target);
    LLVMSetModuleDataLayout(machine->module, layout);
    LLVMDisposeTargetData(layout);
    LLVMSetTarget(machine->module, triple);
    return true;
}

bool machine_open_gpu(Machine *machine, Diagnostics *diagnostics, const Target *architecture) {
    *machine = (Machine){.diagnostics = diagnostics, .architecture = architecture};
    return open_target(machine, "nvptx64-nvidia-cuda", architecture->name,
                       arena_printf(diagnostics->arena, "+ptx%d", architecture->ptx_version));
}

bool machine_open_host(Machine *machine, Diagnostics *diagnostics, const char *host,
                       const char *cpu) {
    *machine =
        (Machine){.diagnostics = diagnostics, .cpu = cpu, .is_x86 = strcmp(host, "x86_64") == 0};
    return open_target(machine, arena_printf(diagnostics->arena, "%s-unknown-linux-gnu", host),
                       machine->is_x86 ? "x86-64" : "generic", "");
}

void machine_close(Machine *machine) {
    if (machine->target)
        LLVMDisposeTargetMachine(machine->target);
    LLVMDisposeModule(machine->module);
    LLVMContextDispose(machine->context);
}

static void add_function_attribute(const Machine *machine, LLVMValueRef function,
                                   const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(machine->context, kind, 0));
}

static bool is_from_libdevice(LLVMValueRef function) {
    size_t length;
    return strncmp(LLVMGetValueName2(function, &length), "__nv_", strlen("__nv_")) == 0;
}

static bool calls_libdevice(LLVMModuleRef module) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (is_from_libdevice(function))
            return true;
    return false;
}

static LLVMModuleRef load_lazily(const Machine *machine, const char *path) {
    LLVMMemoryBufferRef bytes;
    LLVMModuleRef library = NULL;
    char *message = NULL;
    if (!LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &message) &&
        !LLVMGetBitcodeModuleInContext(machine->context, bytes, &library, &message))
        return library;
    Diagnostic *error = report_error(machine->diagnostics, (Span){0},
                                     "cannot read libdevice, %s: %s", path, message);
    add_fix(machine->diagnostics, error,
            "reinstall the CUDA toolkit, or name another with --cuda-path");
    LLVMDisposeMessage(message);
    return NULL;
}

bool machine_link_libdevice(Machine *machine, const char *path) {
    if (!calls_libdevice(machine->module))
        return true;
    LLVMModuleRef library = load_lazily(machine, path);
    if (!library)
        return false;
    LLVMSetTarget(library, LLVMGetTarget(machine->module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(machine->module));
    // The linker brings in a linkonce function only if something calls it.
    for (LLVMValueRef function = LLVMGetFirstFunction(library); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    if (LLVMLinkModules2(machine->module, library))
        return false;
    for (LLVMValueRef function = LLVMGetFirstFunction(machine->module); function;
         function = LLVMGetNextFunction(function))
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
            LLVMSetLinkage(function, LLVMInternalLinkage);
    return true;
}

// The code arrives inlined and simplified, so these do what default<O3> would in half its time.
#define COMBINE "instcombine<no-verify-fixpoint>,"
#define EARLY_PASSES "lower-expect,sroa,simplifycfg,early-cse<memssa>," COMBINE
#define LAST_PASSES "div-rem-pairs,adce,simplifycfg<switch-to-lookup;no-keep-loops>"
static const char gpu_passes[] =
    "nvvm-reflect,cgscc(function(sroa,simplifycfg),inline),globaldce,function(" EARLY_PASSES
    "speculative-execution,jump-threading,correlated-propagation,simplifycfg,reassociate,"
    "loop-mssa(licm,loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,dse,"
    "simplifycfg,loop-unroll<O3>,infer-alignment," COMBINE LAST_PASSES ")";
static const char host_passes[] =
    "always-inline,globaldce,function(" EARLY_PASSES
    "jump-threading,correlated-propagation,simplifycfg,reassociate,"
    "loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>),simplifycfg," COMBINE
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),sroa,gvn,dse,loop-mssa(licm),"
    "simplifycfg<hoist-common-insts;sink-common-insts>,loop-vectorize," COMBINE
    "simplifycfg,sroa,slp-vectorizer,vector-combine,loop-unroll<O3>," COMBINE
    "loop-mssa(licm)," LAST_PASSES "),constmerge";

// For a function that is only to be tidied. LLVM then leaves it alone, and picks its instructions
// one by one, which takes a third of the time.
static const char tidying_passes[] = "sroa,early-cse,simplifycfg,dce";
static const char tidy_attribute[] = "kiln-tidy-only";

void machine_tidy_only(const Machine *machine, LLVMValueRef function) {
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(machine->context, tidy_attribute, strlen(tidy_attribute), "", 0));
}

void machine_keep_unoptimised(const Machine *machine, LLVMValueRef function) {
    add_function_attribute(machine, function, "optnone");
    add_function_attribute(machine, function, "noinline");
}

static LLVMErrorRef run_passes(const Machine *machine, LLVMPassBuilderOptionsRef options) {
    for (LLVMValueRef function = LLVMGetFirstFunction(machine->module); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, tidy_attribute,
                                           strlen(tidy_attribute)))
            continue;
        LLVMErrorRef error =
            LLVMRunPassesOnFunction(function, tidying_passes, machine->target, options);
        if (error)
            return error;
        machine_keep_unoptimised(machine, function);
    }
    const char *passes = machine->architecture ? gpu_passes : host_passes;
    return LLVMRunPasses(machine->module, passes, machine->target, options);
}

static bool passes_succeeded(const Machine *machine, LLVMErrorRef error) {
    if (!error)
        return true;
    char *message = LLVMGetErrorMessage(error);
    report_bug(machine, "optimising", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

bool machine_optimise(Machine *machine) {
    char *message;
    bool broken = LLVMVerifyModule(machine->module, LLVMReturnStatusAction, &message);
    if (broken)
        report_bug(machine, "verifying the code it was given", message);
    LLVMDisposeMessage(message);
    if (broken)
        return false;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, !machine->architecture);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, !machine->architecture);
    LLVMPassBuilderOptionsSetSLPVectorization(options, !machine->architecture);
    LLVMErrorRef error = run_passes(machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error && !machine->architecture)
        mend_extremes(machine->module, machine->cpu);
    return passes_succeeded(machine, error);
}

bool machine_promote_variables(Machine *machine, LLVMValueRef function) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPassesOnFunction(function, "mem2reg", machine->target, options);
    LLVMDisposePassBuilderOptions(options);
    return passes_succeeded(machine, error);
}

Bytes machine_print(const Machine *machine) {
    char *text = LLVMPrintModuleToString(machine->module);
    size_t size = strlen(text);
    Bytes copy = {arena_string(machine->diagnostics->arena, text, size), size};
    LLVMDisposeMessage(text);
    return copy;
}

static Bytes take_buffer(const Machine *machine, LLVMMemoryBufferRef buffer) {
    size_t size = LLVMGetBufferSize(buffer);
    Bytes copy = {arena_string(machine->diagnostics->arena, LLVMGetBufferStart(buffer), size),
                  size};
    LLVMDisposeMemoryBuffer(buffer);
    return copy;
}

Bytes machine_bitcode(const Machine *machine) {
    return take_buffer(machine, LLVMWriteBitcodeToMemoryBuffer(machine->module));
}

bool machine_emit(Machine *machine, Bytes *code) {
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMTargetMachineEmitToMemoryBuffer(
            machine->target, machine->module,
            machine->architecture ? LLVMAssemblyFile : LLVMObjectFile, &message, &buffer)) {
        report_bug(machine, "generating code", message);
        LLVMDisposeMessage(message);
        return false;
    }
    *code = take_buffer(machine, buffer);
    if (machine->architecture)
        *code = retarget_for_warpgroups(machine->diagnostics->arena,
                                        take_detours(machine->diagnostics->arena, *code));
    return machine->diagnostics->error_count == 0;
}
