// The order of the stages, from a spec's path to compiled code.
#include "driver/session.h"

#include "base/process.h"
#include "check/check.h"
#include "driver/installation.h"
#include "driver/selection.h"
#include "driver/units/cache.h"
#include "emit/header.h"
#include "spec/read.h"

#include <stdlib.h>

Program *session_check(Session *session, const char *path) {
    arena_begin_task(session->arena);
    SpecReader reader = {.arena = session->arena,
                         .diagnostics = session->diagnostics,
                         .import_paths = session->options.import_paths,
                         .standard_folder = installation_find(session->arena).standard_folder};
    const Spec *spec = spec_read_file(&reader, path);
    CheckOptions options = {.definitions = session->options.definitions,
                            .definitions_used = session->definitions_used,
                            .unchecked = session->options.unchecked,
                            .reader = &reader};
    Program *program =
        spec ? check_program(session->arena, session->diagnostics, spec, &options) : NULL;
    session->files = reader.files;
    session->origin = (Origin){spec, reader.specs, session->options.settings};
    if (!program || session->diagnostics->error_count)
        return program;
    return keep_only(session->diagnostics, program, session->options.only) ? program : NULL;
}

bool session_verify(Session *session, const Program *program) {
    if (!program)
        return false;
    verify_header_names(session->arena, session->diagnostics, program);
    verify_program(session->arena, session->diagnostics, program);
    return !session->diagnostics->error_count;
}

SparedList session_specs(const Session *session) {
    SparedList specs = {0};
    LIST_EACH (path, &session->files)
        list_push(session->arena, &specs, (SparedFile){*path, "a spec"});
    return specs;
}

CompileOptions session_compile_options(const Session *session) {
    const Options *given = &session->options;
    CompileOptions options = {
        .architectures = given->architectures,
        .host = given->host,
        .cpu = given->cpu,
        .debug = given->debug,
        .sanitize = given->sanitize,
        .untuned = given->untuned,
        .list_ir = given->emit & EMIT_IR,
        .passes = {given->skipped_passes, given->dumped_passes, getenv("KILN_VERIFY_IR")},
        .list_llvm = given->emit & EMIT_LL,
        .list_ptx = given->emit & EMIT_PTX,
        .list_cubin = given->emit & EMIT_CUBIN,
        .jobs = given->dumped_passes.count ? 1
                : given->jobs              ? given->jobs
                                           : usable_cores(),
        .cache = given->no_cache ? NULL : cache_folder(session->arena),
        .show_progress = given->style != STYLE_JSON && !given->dumped_passes.count};
    const char *const defaults[] = {"sm_75", "sm_80", "sm_90"};
    for (int i = 0; i < COUNT_OF(defaults) && !given->architectures_given; i++)
        list_push(session->arena, &options.architectures, gpu_named(defaults[i]));
    return options;
}

bool session_compile(Session *session, const Program *program, CompileOptions *options,
                     Compiled *compiled) {
    *compiled = (Compiled){0};
    if (options->architectures.count &&
        !toolkit_find(&options->toolkit, session->diagnostics, session->options.cuda_path))
        return false;
    if (session->options.architectures_as_available)
        options->architectures =
            toolkit_architectures(session->arena, &options->toolkit, options->architectures);
    return compile_program(session->arena, session->diagnostics, program, options, compiled) &&
           !session->diagnostics->error_count;
}

bool session_has_toolkit(const Session *session) {
    Toolkit toolkit;
    return toolkit_find(&toolkit, &(Diagnostics){.arena = session->arena},
                        session->options.cuda_path);
}

void session_flush(Session *session) {
    if (session->options.style == STYLE_JSON)
        return;
    diagnostics_print(session->diagnostics, session->options.style, stderr);
    *session->diagnostics =
        (Diagnostics){.arena = session->arena,
                      .error_count = session->diagnostics->error_count,
                      .warnings_are_errors = session->diagnostics->warnings_are_errors};
}
