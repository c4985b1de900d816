// `kiln build`: makes every output in memory, and only then touches the disk.
#include "driver/commands.h"

#include "base/file.h"
#include "base/replace.h"
#include "driver/python_package.h"
#include "driver/recognise.h"
#include "emit/depfile.h"
#include "emit/header.h"
#include "emit/interface.h"

typedef struct Build {
    Session *session;
    const Program *program;
    OutputList outputs;
} Build;

typedef struct OutputKind {
    const char *extension, *role;
    Recogniser *is_earlier;
} OutputKind;

static const OutputKind object_kind = {"o", "the object", is_kiln_object},
                        header_kind = {"h", "the header", is_kiln_header},
                        ptx_kind = {"ptx", "the PTX", is_kiln_ptx},
                        cubin_kind = {"cubin", "the cubin", is_kiln_cubin},
                        llvm_kind = {"ll", "the LLVM IR", is_kiln_llvm},
                        ir_kind = {"ir", "Kiln's IR", is_kiln_ir},
                        interface_kind = {"json", "the interface", is_kiln_interface};

// Adds DIR/MODULE.EXTENSION, or DIR/MODULE.TARGET.EXTENSION.
static void add_output(Build *build, const char *target, OutputKind kind, Bytes bytes) {
    Arena *arena = build->session->arena;
    const char *name = arena_printf(arena, "%s%s%s.%s", build->program->module, target ? "." : "",
                                    target ? target : "", kind.extension);
    const char *path = path_join(arena, build->session->options.output_folder, name);
    list_push(arena, &build->outputs, (OutputFile){path, bytes, kind.is_earlier, kind.role});
}

static void add_emitted(Build *build, const Compiled *compiled) {
    const Options *options = &build->session->options;
    LIST_EACH (listing, &compiled->listings) {
        const char *target = listing->architecture ? listing->architecture->name : options->host;
        if (listing->architecture && options->emit & EMIT_PTX)
            add_output(build, target, ptx_kind, listing->ptx);
        if (listing->architecture && options->emit & EMIT_CUBIN)
            add_output(build, target, cubin_kind, listing->cubin);
        if (options->emit & EMIT_LL)
            add_output(build, target, llvm_kind, listing->llvm);
    }
    if (options->emit & EMIT_IR)
        add_output(build, NULL, ir_kind, string_bytes(compiled->ir));
    if (options->emit & EMIT_JSON)
        add_output(build, NULL, interface_kind,
                   string_bytes(emit_interface(build->session->arena, build->program, NULL)));
}

static bool add_depfile(Build *build, StringList targets) {
    Session *session = build->session;
    const char *rules = emit_depfile(session->diagnostics, targets, session->files);
    if (rules)
        list_push(session->arena, &build->outputs,
                  (OutputFile){session->options.depfile, string_bytes(rules), is_kiln_depfile,
                               "the depfile"});
    return rules;
}

ExitStatus command_build(Session *session) {
    const Program *program = session_check(session, session->options.operands.items[0]);
    CompileOptions options = session_compile_options(session);
    // A dump and the other kinds of --emit show the stages, so those must run.
    if (!(session->options.emit & ~(unsigned)EMIT_JSON) && !session->options.dumped_passes.count)
        options.origin = &session->origin;
    Compiled compiled;
    if (!session_verify(session, program) ||
        !session_compile(session, program, &options, &compiled))
        return STATUS_FAILED;

    Build build = {.session = session, .program = program};
    // Ninja heeds a depfile only if it starts with the rule's first output, by custom the object.
    add_output(&build, NULL, object_kind, compiled.object);
    add_output(&build, NULL, header_kind, string_bytes(emit_header(session->arena, program)));
    StringList targets = {0};
    LIST_EACH (output, &build.outputs)
        list_push(session->arena, &targets, output->path);
    add_emitted(&build, &compiled);
    if (session->options.python &&
        !add_python_package(session, program, compiled.object, &build.outputs))
        return STATUS_FAILED;
    if (session->options.depfile && !add_depfile(&build, targets))
        return STATUS_FAILED;
    bool written = replace_files(session->diagnostics, &build.outputs, session_specs(session));
    return written ? STATUS_OK : STATUS_FAILED;
}
