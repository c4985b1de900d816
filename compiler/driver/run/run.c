// `kiln run`: from the command line's words to a call, and from its outputs to text and files.
#include "driver/commands.h"

#include "base/json.h"
#include "base/replace.h"
#include "driver/names.h"
#include "driver/run/call.h"
#include "driver/values/npy.h"

#include <string.h>

static bool verify_words(Session *session, StringList words) {
    LIST_EACH (word, &words) {
        const char *equals = strchr(*word, '=');
        if (equals && equals != *word)
            continue;
        Diagnostic *error =
            report_error(session->diagnostics, (Span){0}, "expected ARG=VALUE, not '%s'", *word);
        add_fix(session->diagnostics, error, "name each value, and quote one that holds spaces");
    }
    const Options *options = &session->options;
    if (!options->grid.count != !options->block.count)
        report_error(session->diagnostics, (Span){0}, "--grid and --block go together");
    return !session->diagnostics->error_count;
}

static bool settle_geometry(Session *session, RunCall *call) {
    const Dimensions *grid = &session->options.grid, *block = &session->options.block;
    bool is_wanted = call->kernel->geometry == GEOMETRY_CALLER;
    if (is_wanted != (grid->count > 0)) {
        Diagnostic *error = report_error(
            session->diagnostics, (Span){0}, "%s %s", call->kernel->name,
            is_wanted ? "leaves its geometry to the caller" : "has a geometry of its own");
        add_fix(session->diagnostics, error, "%s --grid and --block",
                is_wanted ? "give" : "leave out");
        return false;
    }
    memcpy(call->geometry.grid, grid->sizes, sizeof grid->sizes);
    memcpy(call->geometry.block, block->sizes, sizeof block->sizes);
    call->geometry.rank = grid->count > block->count ? grid->count : block->count;
    return true;
}

// ---- The outputs.

typedef struct Output {
    const char *name;
    const Array *value;
    StringList paths; // where --save puts it
} Output;
typedef LIST(Output) Outputs;

static bool list_outputs(Session *session, const RunCall *call, Outputs *outputs) {
    StringList names = {0};
    for (int i = 0; i < call->kernel->parameters.count; i++) {
        const Parameter *parameter = &call->kernel->parameters.items[i];
        if (!parameter_is_output(parameter))
            continue;
        list_push(session->arena, &names, parameter->variable->name);
        list_push(session->arena, outputs,
                  (Output){.name = parameter->variable->name, .value = &call->values[i]});
    }
    LIST_EACH (save, &session->options.saves) {
        size_t length = strcspn(*save, "=");
        int position = find_name(session->diagnostics, "output to --save",
                                 arena_string(session->arena, *save, length), names);
        if (position >= 0 && position < outputs->count)
            list_push(session->arena, &outputs->items[position].paths, *save + length + 1);
    }
    return !session->diagnostics->error_count;
}

static const char *value_role(Arena *arena, const char *name, size_t length) {
    return arena_printf(arena, "the value of %.*s", (int)length, name);
}

// Until the outputs have their values, the files are left without bytes.
static OutputList files_to_save(Arena *arena, Outputs outputs, bool has_values) {
    OutputList files = {0};
    LIST_EACH (output, &outputs)
        LIST_EACH (path, &output->paths)
            list_push(arena, &files,
                      (OutputFile){*path,
                                   has_values ? array_to_npy(arena, output->value) : (Bytes){0},
                                   .role = value_role(arena, output->name, strlen(output->name))});
    return files;
}

static bool prints_results(const Options *options, Outputs outputs) {
    bool prints = options->json || options->time;
    LIST_EACH (output, &outputs)
        prints |= !output->paths.count;
    return prints;
}

// An argument's file has its output's role, so that a buffer can be updated where it lies.
static SparedList files_to_spare(Session *session, StringList words, Outputs outputs) {
    SparedList spared = session_specs(session);
    LIST_EACH (word, &words) {
        size_t length = strcspn(*word, "=");
        if ((*word)[length + 1] == '@')
            list_push(session->arena, &spared,
                      (SparedFile){*word + length + 2, value_role(session->arena, *word, length)});
    }
    if (prints_results(&session->options, outputs))
        list_push(session->arena, &spared, (SparedFile){"/dev/stdout", "what is printed"});
    return spared;
}

// A clash is found before the launch, which may be long.
static bool execute_and_save(Session *session, RunCall *call, StringList words, Outputs outputs,
                             Timing *timing) {
    SparedList spared = files_to_spare(session, words, outputs);
    OutputList files = files_to_save(session->arena, outputs, false);
    if (!verify_outputs(session->diagnostics, &files, spared) ||
        !call_execute(session, call, session->options.device, timing))
        return false;
    files = files_to_save(session->arena, outputs, true);
    return replace_files(session->diagnostics, &files, spared);
}

static void add_json(Text *text, Outputs outputs) {
    text_add_char(text, '{');
    LIST_EACH (output, &outputs) {
        text_add(text, output == outputs.items ? "" : ", ");
        text_add_json_string(text, output->name);
        text_add(text, ": ");
        array_print(text, output->value, NOTATION_JSON);
    }
    text_add(text, "}\n");
}

static void add_brief(Text *text, const Output *output) {
    text_printf(text, "%s: %s", output->name, array_describe(text->arena, output->value));
    if (output->paths.count) {
        text_printf(text, ", saved to %s\n", join_names(text->arena, output->paths));
        return;
    }
    Text value = {.arena = text->arena};
    array_print(&value, output->value, NOTATION_BRIEF);
    text_printf(text, " =%c%s\n", strchr(text_string(&value), '\n') ? '\n' : ' ',
                text_string(&value));
}

// The bandwidth takes every element of every buffer to be read once, written once, or both.
static void add_timing(Text *text, const RunCall *call, const Timing *timing) {
    double bytes = 0;
    for (int i = 0; i < call->kernel->parameters.count; i++) {
        Access access = call->kernel->parameters.items[i].access;
        if (access != ACCESS_VALUE)
            bytes += (double)array_size(&call->values[i]) * (access == ACCESS_INOUT ? 2 : 1);
    }
    double seconds = timing->median_seconds;
    bool is_brief = seconds < 1e-3;
    text_printf(text, "%s on %s: median %.3f %s of %d launches, %.4g GB/s for %.0f bytes\n",
                call->kernel->instance_name, timing->device, seconds * (is_brief ? 1e6 : 1e3),
                is_brief ? "us" : "ms", timing->launches, seconds > 0 ? bytes / seconds / 1e9 : 0,
                bytes);
}

static void print_outputs(Session *session, const RunCall *call, Outputs outputs,
                          const Timing *timing) {
    Text text = {.arena = session->arena};
    if (!session->options.json)
        LIST_EACH (output, &outputs)
            add_brief(&text, output);
    if (timing)
        add_timing(&text, call, timing);
    if (session->options.json)
        add_json(&text, outputs);
    fputs(text_string(&text), stdout);
}

ExitStatus command_run(Session *session) {
    const Options *options = &session->options;
    StringList words = {options->operands.items + 2, options->operands.count - 2, 0};
    if (!verify_words(session, words))
        return STATUS_BAD_USAGE;
    const Program *program = session_check(session, options->operands.items[0]);
    if (session->diagnostics->error_count) {
        session_verify(session, program);
        return STATUS_FAILED;
    }
    RunCall call;
    Outputs outputs = {0};
    Timing *timing = options->time ? NEW(session->arena, Timing, 0) : NULL;
    if (!call_bind(session, program, options->operands.items[1], words, &call) ||
        !session_verify(session, call_program(session->arena, &call)) ||
        !settle_geometry(session, &call) || !list_outputs(session, &call, &outputs) ||
        !call_complete_shapes(session, &call) ||
        !execute_and_save(session, &call, words, outputs, timing))
        return STATUS_FAILED;
    print_outputs(session, &call, outputs, timing);
    return STATUS_OK;
}
