// Maps code to the spec's lines, calls and variables. Without -g, nothing here does anything.
#include "lower/debug.h"

enum { DWARF_VERSION = 4, DW_OP_DEREF = 0x06 };
// The C API has no name for the kind that writes PTX's .loc lines and no DWARF sections.
enum { EMIT_DIRECTIVES_ONLY = 3 };

// ptxas takes no other characters in a file's name, even as escapes.
static const char *plain_ascii(Arena *arena, const char *path) {
    Text text = {.arena = arena};
    for (; *path; path++)
        text_add_char(&text, *path >= ' ' && *path <= '~' && !strchr("\"\\", *path) ? *path : '_');
    return text_string(&text);
}

static Metadata describe_file(const Unit *unit, const SourceFile *file) {
    const char *path = unit->on_gpu ? plain_ascii(unit->arena, file->path) : file->path;
    return LLVMDIBuilderCreateFile(unit->debug->builder, WITH_LENGTH(path), WITH_LENGTH(""));
}

static void add_flag(const Unit *unit, const char *name, int64_t value) {
    LLVMAddModuleFlag(unit->module, LLVMModuleFlagBehaviorWarning, WITH_LENGTH(name),
                      LLVMValueAsMetadata(constant_i32(unit, value)));
}

void debug_open(Unit *unit) {
    if (!unit->plan->options.debug)
        return;
    Debug *debug = unit->debug = NEW(unit->arena, Debug, LLVMCreateDIBuilder(unit->module));
    debug->main_file = describe_file(unit, unit->plan->program->file);
    add_flag(unit, "Debug Info Version", LLVMDebugMetadataVersion());
    if (!unit->on_gpu)
        add_flag(unit, "Dwarf Version", DWARF_VERSION);
    LLVMDIBuilderCreateCompileUnit(
        debug->builder, LLVMDWARFSourceLanguageC99, debug->main_file,
        WITH_LENGTH("kiln " KILN_VERSION_TEXT), unit->on_gpu, WITH_LENGTH(""), 0, WITH_LENGTH(""),
        unit->on_gpu ? (LLVMDWARFEmissionKind)EMIT_DIRECTIVES_ONLY : LLVMDWARFEmissionFull, 0,
        false, false, WITH_LENGTH(""), WITH_LENGTH(""));
}

static void forget_locations(LLVMBasicBlockRef block) {
    for (Ref inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst))
        LLVMInstructionSetDebugLoc(inst, NULL);
}

// Entry blocks and helper functions are filled on demand, in the middle of some line.
void debug_close(Unit *unit) {
    if (!unit->debug)
        return;
    for (Ref function = LLVMGetFirstFunction(unit->module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetSubprogram(function) ? NULL : LLVMGetNextBasicBlock(block))
            forget_locations(block);
    LLVMDIBuilderFinalize(unit->debug->builder);
    LLVMDisposeDIBuilder(unit->debug->builder);
}

static unsigned line_of(Span span) {
    return (unsigned)span_position(span).line;
}

static Metadata new_subprogram(const Unit *unit, const char *name, Span span) {
    LLVMDIBuilderRef builder = unit->debug->builder;
    Metadata file = describe_file(unit, span.file);
    Metadata type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    return LLVMDIBuilderCreateFunction(builder, file, WITH_LENGTH(name), WITH_LENGTH(""), file,
                                       line_of(span), type, true, true, line_of(span),
                                       LLVMDIFlagPrototyped, unit->on_gpu);
}

void debug_function(const Emitter *emitter) {
    Unit *unit = emitter->unit;
    Debug *debug = unit->debug;
    if (!debug)
        return;
    const Kernel *kernel = emitter->kernel->kernel;
    debug->calls = debug->blocks = debug->places = (Table){0};
    // A breakpoint on a kernel's name is meant for its body, and not for its stub too.
    bool is_body = emitter->variant || kernel->geometry == GEOMETRY_PIPELINE;
    debug->function = new_subprogram(
        unit, is_body ? kernel->instance_name : emitter->kernel->symbol, kernel->span);
    LLVMSetSubprogram(emitter->function, debug->function);
    debug_locate(emitter, NULL);
}

// Each inlined call gets a subprogram of its own, since its variables are its own.
static Metadata subprogram_of(Unit *unit, const Site *site) {
    Debug *debug = unit->debug;
    if (!site->caller || !site->function)
        return debug->function;
    const void *key[] = {site->caller, site->function};
    Metadata node = table_get(&debug->calls, (const void *)key, sizeof key);
    if (!node) {
        node = new_subprogram(unit, site->function, site->span);
        table_put(unit->arena, &debug->calls, (const void *)key, sizeof key, node);
    }
    return node;
}

// A declaration opens a block, so a variable is seen only once it has a value.
static Metadata scope_of(Unit *unit, const Site *site, const Local *local) {
    Debug *debug = unit->debug;
    if (!local || local->position)
        return subprogram_of(unit, site);
    Metadata node = table_get(&debug->blocks, (const void *)&local, sizeof(void *));
    if (!node) {
        node = LLVMDIBuilderCreateLexicalBlock(debug->builder, scope_of(unit, site, local->outer),
                                               describe_file(unit, local->span.file),
                                               line_of(local->span), 0);
        table_put(unit->arena, &debug->blocks, (const void *)&local, sizeof(void *), node);
    }
    return node;
}

static Metadata location_of(Unit *unit, const Site *site) {
    Debug *debug = unit->debug;
    Metadata node = table_get(&debug->places, (const void *)&site, sizeof(void *));
    if (node)
        return node;
    Metadata scope = scope_of(unit, site, site->locals);
    Metadata file = describe_file(unit, site->span.file);
    if (LLVMDIScopeGetFile(scope) != file)
        scope = LLVMDIBuilderCreateLexicalBlockFile(debug->builder, scope, file, 0);
    Position position = span_position(site->span);
    node = LLVMDIBuilderCreateDebugLocation(
        unit->context, (unsigned)position.line, (unsigned)position.column, scope,
        site->caller && site->function ? location_of(unit, site->caller) : NULL);
    table_put(unit->arena, &debug->places, (const void *)&site, sizeof(void *), node);
    return node;
}

// The memory may be in the worker's scratch, so the debugger gets there through a stack slot.
static void declare(Emitter *emitter, const Site *site, const Memory *home) {
    Unit *unit = emitter->unit;
    LLVMDIBuilderRef builder = unit->debug->builder;
    const Local *local = site->locals;
    Metadata scope = scope_of(unit, site, local);
    Metadata file = describe_file(unit, local->span.file);
    Metadata type = describe_local(unit, local);
    unsigned line = line_of(local->span);
    Metadata variable =
        local->position
            ? LLVMDIBuilderCreateParameterVariable(builder, scope, WITH_LENGTH(local->name),
                                                   (unsigned)local->position, file, line, type,
                                                   true, LLVMDIFlagZero)
            : LLVMDIBuilderCreateAutoVariable(builder, scope, WITH_LENGTH(local->name), file, line,
                                              type, true, LLVMDIFlagZero, 0);
    Ref base = memory_base(emitter, home);
    Ref slot = new_alloca(emitter, unit->pointer, 0);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(unit->builder);
    LLVMPositionBuilderAtEnd(unit->builder, emitter->entry);
    Ref store = LLVMBuildStore(unit->builder, base, slot);
    LLVMPositionBuilderAtEnd(unit->builder, here);
    uint64_t steps[] = {DW_OP_DEREF, DW_OP_DEREF};
    LLVMDIBuilderInsertDeclareRecordBefore(
        builder, slot, variable,
        LLVMDIBuilderCreateExpression(builder, steps, local->layout == LOCAL_ADDRESS ? 2 : 1),
        location_of(unit, site), store);
}

void debug_locate(const Emitter *emitter, const Site *site) {
    Unit *unit = emitter->unit;
    if (!unit->debug)
        return;
    LLVMSetCurrentDebugLocation2(
        unit->builder,
        site ? location_of(unit, site)
             : LLVMDIBuilderCreateDebugLocation(unit->context, 0, 0, unit->debug->function, NULL));
}

void debug_instruction(Emitter *emitter, const Inst *inst) {
    if (emitter->unit->debug && inst->site && inst->site->declares)
        declare(emitter, inst->site, inst->memory);
    else
        debug_locate(emitter, inst->site);
}

void debug_fault(const Emitter *emitter) {
    Unit *unit = emitter->unit;
    if (!emitter->variant || !emitter->variant->assumptions.debugged)
        return;
    Ref call = call_named(unit, "kiln_faulted", unit->nothing, 0, NULL);
    Ref function = LLVMGetCalledValue(call);
    if (!LLVMIsDeclaration(function))
        return;
    LLVMSetLinkage(function, LLVMInternalLinkage);
    machine_keep_unoptimised(unit->machine, function);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(unit->builder);
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, function, ""));
    LLVMBuildRetVoid(unit->builder);
    LLVMPositionBuilderAtEnd(unit->builder, here);
}
