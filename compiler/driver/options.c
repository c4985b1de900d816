// Reads the command line by the option table.
#include "driver/options.h"

#include "driver/names.h"
#include "target/jit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct WordReader {
    Options *options;
    Diagnostics *diagnostics;
    char *const *next, *const *end;
} WordReader;

static DiagnosticStyle default_style(void) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool refused = (no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0);
    return isatty(STDERR_FILENO) && !refused ? STYLE_COLOUR : STYLE_PLAIN;
}

static const char *help_command(const WordReader *reader) {
    Command command = reader->options->command;
    return command == COMMAND_NONE ? "kiln --help"
                                   : arena_printf(reader->diagnostics->arena, "kiln %s --help",
                                                  command_info[command].name);
}

static bool parse_command(WordReader *reader) {
    if (reader->next < reader->end && strcmp(*reader->next, "help") == 0) {
        reader->options->help = true;
        reader->next++;
    }
    if (reader->next == reader->end || **reader->next == '-')
        return true;
    StringList names = {0};
    for (int i = 0; i < COMMAND_NONE; i++)
        list_push(reader->diagnostics->arena, &names, command_info[i].name);
    int position = find_name(reader->diagnostics, "command", *reader->next++, names);
    if (position >= 0)
        reader->options->command = (Command)position;
    return position >= 0;
}

// Accepts `--name`, `--name=VALUE` and, for a one-letter name that takes a value, `-nVALUE`.
static bool spells_option(const char *word, const OptionInfo *info, const char **attached) {
    size_t length = strlen(info->name);
    if (strncmp(word, info->name, length) != 0)
        return false;
    const char *rest = word + length;
    if (*rest && length == 2 && info->value_name)
        *attached = rest;
    else if (*rest == '=')
        *attached = rest + 1;
    return !*rest || *attached;
}

static void report_unknown_option(WordReader *reader, const char *word) {
    Arena *arena = reader->diagnostics->arena;
    const char *name = arena_string(arena, word, strcspn(word, "="));
    StringList names = {0};
    for (int i = 0; i < option_count; i++)
        if (option_applies(&option_info[i], reader->options->command))
            list_push(arena, &names, option_info[i].name);
    Diagnostic *error = report_error(reader->diagnostics, (Span){0}, "unknown option '%s'", name);
    const char *closest = strlen(name) > 2 ? closest_name(name, names.items, names.count) : NULL;
    if (closest)
        add_fix(reader->diagnostics, error, "did you mean '%s'?", closest);
    else
        add_fix(reader->diagnostics, error, "see `%s`", help_command(reader));
}

static void report_misplaced_option(WordReader *reader, const OptionInfo *info) {
    Arena *arena = reader->diagnostics->arena;
    StringList takers = {0};
    for (Command command = 0; command < COMMAND_NONE; command++)
        if (option_applies(info, command))
            list_push(arena, &takers, command_info[command].name);
    Command command = reader->options->command;
    Diagnostic *error =
        command == COMMAND_NONE
            ? report_error(reader->diagnostics, (Span){0}, "%s must follow a command", info->name)
            : report_error(reader->diagnostics, (Span){0}, "`kiln %s` does not take %s",
                           command_info[command].name, info->name);
    if (takers.count)
        add_note(reader->diagnostics, error, (Span){0}, "it is an option of %s",
                 join_names(arena, takers));
}

// Any that is not known to leave the code alone is taken to shape it. What -I and --cuda-path lead
// to is known by its contents.
static void note_setting(WordReader *reader, const char *name, const char *value) {
    Arena *arena = reader->diagnostics->arena;
    const char *harmless = "-o,-j,-I,--cuda-path,--depfile,--diagnostics,--emit,--python";
    if (name_position(name, split_at_commas(arena, harmless)) >= 0)
        return;
    list_push(arena, &reader->options->settings, name);
    list_push(arena, &reader->options->settings, value ? value : "");
}

static bool use_option(WordReader *reader, const OptionInfo *info, const char *value) {
    int errors = reader->diagnostics->error_count;
    if (info->value_name && !value && reader->next < reader->end &&
        strncmp(*reader->next, "--", 2) != 0)
        value = *reader->next++;
    if (!option_applies(info, reader->options->command))
        report_misplaced_option(reader, info);
    else if (info->value_name && (!value || !*value))
        report_error(reader->diagnostics, (Span){0}, "%s needs a value: %s %s", info->name,
                     info->name, info->value_name);
    else if (!info->value_name && value)
        report_error(reader->diagnostics, (Span){0}, "%s takes no value", info->name);
    else
        info->store(&(OptionUse){info, value, reader->options, reader->diagnostics});
    note_setting(reader, info->name, value);
    return reader->diagnostics->error_count == errors;
}

static bool parse_option(WordReader *reader, const char *word) {
    if (strcmp(word, "-h") == 0)
        word = "--help";
    for (int i = 0; i < option_count; i++) {
        const char *attached = NULL;
        if (spells_option(word, &option_info[i], &attached))
            return use_option(reader, &option_info[i], attached);
    }
    report_unknown_option(reader, word);
    return false;
}

static bool parse_words(WordReader *reader) {
    bool parsed = true, only_operands = false;
    while (reader->next < reader->end) {
        const char *word = *reader->next++;
        if (only_operands || word[0] != '-' || !word[1])
            list_push(reader->diagnostics->arena, &reader->options->operands, word);
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else
            parsed &= parse_option(reader, word);
    }
    return parsed;
}

static bool verify_operands(WordReader *reader) {
    const CommandInfo *info = &command_info[reader->options->command];
    StringList operands = reader->options->operands;
    Diagnostic *error = NULL;
    if (operands.count < info->least_operands)
        error = report_error(reader->diagnostics, (Span){0}, "`kiln %s` needs %s", info->name,
                             operands.count ? "the name of a kernel or a pipeline" : "a spec");
    else if (operands.count > info->most_operands)
        error = report_error(reader->diagnostics, (Span){0}, "unexpected '%s'",
                             operands.items[info->most_operands]);
    if (error)
        add_fix(reader->diagnostics, error, "write `kiln %s%s%s`, or see `%s`", info->name,
                *info->operands ? " " : "", info->operands, help_command(reader));
    return !error;
}

// On x86-64 the choices are the levels that libkiln can test the processor for.
static bool settle_cpu(Options *options, Diagnostics *diagnostics) {
    Arena *arena = diagnostics->arena;
    const char *choices =
        strcmp(options->host, "x86_64") == 0
            ? "x86-64-v3,x86-64,x86-64-v2,x86-64-v4"
            : "generic,carmel,cortex-a57,cortex-a72,cortex-a76,cortex-a78ae,neoverse-n1,"
              "neoverse-n2,neoverse-v1,neoverse-v2";
    StringList cpus = split_at_commas(arena, choices);
    if (!options->cpu)
        options->cpu = cpus.items[0];
    const char *kind = arena_printf(arena, "%s processor", options->host);
    return find_name(diagnostics, kind, options->cpu, cpus) >= 0;
}

static bool verify_combinations(const Options *options, Diagnostics *diagnostics) {
    const char *conflict = NULL;
    bool cpu_only = options->architectures_given && !options->architectures.count;
    if (cpu_only && options->emit & (EMIT_PTX | EMIT_CUBIN))
        conflict = "with `--arch none` there is no PTX or cubin for --emit to write";
    else if (options->python && strcmp(options->host, native_host()) != 0)
        conflict = "--python is for this machine, so it cannot go with another --host";
    if (conflict)
        report_error(diagnostics, (Span){0}, "%s", conflict);
    return !conflict;
}

bool options_parse(Options *options, Diagnostics *diagnostics, int count, char *const *words) {
    *options = (Options){.command = COMMAND_NONE,
                         .style = default_style(),
                         .host = native_host(),
                         .output_folder = ""};
    WordReader reader = {options, diagnostics, words, words + count};
    if (!parse_command(&reader) || !parse_words(&reader))
        return false;
    if (options->help || options->command == COMMAND_NONE)
        return true;
    return verify_operands(&reader) && settle_cpu(options, diagnostics) &&
           verify_combinations(options, diagnostics);
}
