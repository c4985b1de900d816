// The command line: what it may say, and what it said.
#pragma once

#include "base/diagnostics.h"
#include "target/toolkit.h"

typedef enum Command {
    COMMAND_BUILD,
    COMMAND_CHECK,
    COMMAND_RUN,
    COMMAND_EXPLAIN,
    COMMAND_SCHEMA,
    COMMAND_DOCTOR,
    COMMAND_NONE,
} Command;

typedef struct CommandInfo {
    const char *name, *operands, *summary;
    int least_operands, most_operands;
    const char *details; // for its own help, or NULL
} CommandInfo;
extern const CommandInfo command_info[COMMAND_NONE];

enum { EMIT_PTX = 1, EMIT_LL = 2, EMIT_CUBIN = 4, EMIT_JSON = 8, EMIT_IR = 16 };

typedef struct Dimensions {
    int64_t sizes[3];
    int count; // 0 if none were given
} Dimensions;

typedef struct Options {
    Command command;
    StringList operands;
    StringList settings; // each option that may shape the code, and then its value
    bool help, version;
    DiagnosticStyle style;
    bool warnings_are_errors, gives_advice;

    StringList import_paths, definitions, only;
    bool loose_definitions;
    bool architectures_given;
    bool architectures_as_available; // for `all` and `all-major`, which the toolkit has a say in
    TargetList architectures;        // in rising order
    const char *cuda_path, *host, *cpu;
    bool debug, unchecked, untuned, sanitize;
    StringList skipped_passes, dumped_passes;
    bool no_cache;
    int jobs; // 0 if -j was not given

    const char *output_folder, *depfile;
    unsigned emit; // EMIT_ flags
    bool python;

    const char *device;
    Dimensions grid, block;
    StringList saves; // each NAME=FILE
    bool json, time;
} Options;

typedef struct OptionInfo OptionInfo;

// What a row of the table needs in order to store its value.
typedef struct OptionUse {
    const OptionInfo *info;
    const char *value;
    Options *options;
    Diagnostics *diagnostics;
} OptionUse;

struct OptionInfo {
    const char *name;
    const char *value_name; // NULL if it takes no value
    unsigned commands;      // one bit for each Command that takes it
    void (*store)(const OptionUse *use);
    size_t member; // the offset in Options that a general `store` writes to
    const char *help;
};
extern const OptionInfo option_info[];
extern const int option_count;

static inline bool option_applies(const OptionInfo *info, Command command) {
    return info->commands & (1U << command);
}

// `words` leaves out the program's name. Fills in the defaults. Returns false after an error.
bool options_parse(Options *options, Diagnostics *diagnostics, int count, char *const *words);

// For one command, or for COMMAND_NONE the overview.
void print_help(Command command, FILE *stream);
