// Picks the command, and holds those that take only a few lines.
#include "driver/commands.h"

#include "emit/schema.h"
#include "plan/advice.h"

#include <errno.h>
#include <string.h>

static void loosen_definitions(Session *session) {
    session->definitions_used = NEW_ARRAY(session->arena, bool, session->options.definitions.count);
}

static void refuse_unused_definitions(Session *session) {
    StringList definitions = session->options.definitions;
    for (int i = 0; i < definitions.count; i++)
        if (!session->definitions_used[i])
            report_error(session->diagnostics, (Span){0},
                         "-D %s: none of the specs has a constant `%.*s`", definitions.items[i],
                         (int)strcspn(definitions.items[i], "="), definitions.items[i]);
}

static void advise(const Session *session, Diagnostics *diagnostics, const Program *program) {
    TargetList gpus = session_compile_options(session).architectures;
    if (gpus.count)
        advise_program(diagnostics, program, common_target(session->arena, gpus));
}

// It is a part of the explanation, and in JSON of the diagnostics too.
static void explain_advice(Session *session, const Program *program) {
    Diagnostics advice = {.arena = session->arena};
    advise(session, &advice, program);
    fputs(advice.list.count ? "\n" : "", stdout);
    diagnostics_print(&advice, STYLE_PLAIN, stdout);
    for (int i = 0; session->options.style == STYLE_JSON && i < advice.list.count; i++)
        copy_diagnostic(session->diagnostics, advice.list.items[i]);
}

// Of several specs, only one need have the constant that a -D names.
static ExitStatus command_check(Session *session) {
    if (session->options.operands.count > 1)
        loosen_definitions(session);
    LIST_EACH (path, &session->options.operands) {
        const Program *program = session_check(session, *path);
        if (session_verify(session, program) && session->options.gives_advice)
            advise(session, session->diagnostics, program);
    }
    if (session->definitions_used && !session->diagnostics->error_count)
        refuse_unused_definitions(session);
    return session->diagnostics->error_count ? STATUS_FAILED : STATUS_OK;
}

static ExitStatus command_explain(Session *session) {
    const Options *given = &session->options;
    const Program *program = session_check(session, given->operands.items[0]);
    if (!session_verify(session, program))
        return STATUS_FAILED;
    CompileOptions options = session_compile_options(session);
    options.explain = true;
    bool falls_back =
        !given->architectures_given && !given->cuda_path && !session_has_toolkit(session);
    if (falls_back)
        options.architectures.count = 0;
    Compiled compiled;
    if (!session_compile(session, program, &options, &compiled))
        return STATUS_FAILED;
    session_flush(session);
    if (falls_back)
        puts("No CUDA toolkit was found (see `kiln doctor`), so no GPU code was built.\n");
    fputs(compiled.explanation, stdout);
    explain_advice(session, program);
    return STATUS_OK;
}

static ExitStatus dispatch(Session *session) {
    const Options *options = &session->options;
    if (options->help) {
        print_help(options->command, stdout);
        return STATUS_OK;
    }
    if (options->version) {
        puts("kiln " KILN_VERSION_TEXT);
        return STATUS_OK;
    }
    if (options->loose_definitions)
        loosen_definitions(session);
    switch (options->command) {
    case COMMAND_BUILD: return command_build(session);
    case COMMAND_CHECK: return command_check(session);
    case COMMAND_RUN: return command_run(session);
    case COMMAND_EXPLAIN: return command_explain(session);
    case COMMAND_SCHEMA: fputs(emit_schema(session->arena), stdout); return STATUS_OK;
    case COMMAND_DOCTOR: return command_doctor(session);
    case COMMAND_NONE: break;
    }
    print_help(COMMAND_NONE, stderr);
    return STATUS_BAD_USAGE;
}

ExitStatus run_command_line(Arena *arena, int count, char *const *words) {
    Diagnostics diagnostics = {.arena = arena};
    Session session = {.arena = arena, .diagnostics = &diagnostics};
    ExitStatus status = STATUS_BAD_USAGE;
    if (options_parse(&session.options, &diagnostics, count, words)) {
        diagnostics.warnings_are_errors = session.options.warnings_are_errors;
        status = dispatch(&session);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error(&diagnostics, (Span){0}, "cannot write the output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    diagnostics_print(&diagnostics, session.options.style, stderr);
    return status;
}
