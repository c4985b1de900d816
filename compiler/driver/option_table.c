// The commands and the options, each with its help and the way to store its value.
#include "driver/options.h"

#include "driver/names.h"
#include "plan/passes.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const CommandInfo command_info[COMMAND_NONE] = {
    [COMMAND_BUILD] = {"build", "SPEC", "Compile a spec to MODULE.h and MODULE.o", 1, 1,
                       "SPEC is a YAML file, or std/NAME for a part of the standard library."},
    [COMMAND_CHECK] = {"check", "SPEC...", "Report errors and warnings, and write nothing", 1,
                       INT_MAX, NULL},
    [COMMAND_RUN] = {"run", "SPEC NAME [ARG=VALUE...]",
                     "Run one kernel or pipeline, and print its outputs", 2, INT_MAX,
                     "A VALUE is JSON (a=2, x=[[1,2],[3,4]], s='\"text\"'), a function's name, or\n"
                     "@FILE.npy. An `out` buffer needs no value. n=1024 sets an extent, and T=f32\n"
                     "a type."},
    [COMMAND_EXPLAIN] = {"explain", "SPEC", "Say how each kernel is compiled, and why", 1, 1, NULL},
    [COMMAND_SCHEMA] = {"schema", "", "Print the JSON Schema of a spec, for editors", 0, 0, NULL},
    [COMMAND_DOCTOR] = {"doctor", "", "List the tools and devices that Kiln can find", 0, 0, NULL},
};

static void *member_of(const OptionUse *use) {
    return (char *)use->options + use->info->member;
}

static void store_flag(const OptionUse *use) {
    *(bool *)member_of(use) = true;
}

static void store_text(const OptionUse *use) {
    *(const char **)member_of(use) = use->value;
}

static void store_item(const OptionUse *use) {
    StringList *list = member_of(use);
    list_push(use->diagnostics->arena, list, use->value);
}

static void store_words(const OptionUse *use) {
    Arena *arena = use->diagnostics->arena;
    StringList *list = member_of(use);
    StringList words = split_at_commas(arena, use->value);
    LIST_EACH (word, &words)
        list_push(arena, list, *word);
}

static void refuse_form(const OptionUse *use, const char *detail) {
    report_error(use->diagnostics, (Span){0}, "%s takes %s%s, not '%s'", use->info->name,
                 use->info->value_name, detail, use->value);
}

static void store_pair(const OptionUse *use) {
    const char *equals = strchr(use->value, '=');
    if (!equals || equals == use->value || !equals[1])
        refuse_form(use, "");
    else
        store_item(use);
}

// The position of `word` among the choices, or -1 after an error.
static int choose(const OptionUse *use, const char *word, const char *choices) {
    Arena *arena = use->diagnostics->arena;
    return find_name(use->diagnostics, arena_printf(arena, "value of %s", use->info->name), word,
                     split_at_commas(arena, choices));
}

static void store_style(const OptionUse *use) {
    const DiagnosticStyle styles[] = {STYLE_PLAIN, STYLE_COLOUR, STYLE_JSON};
    int position = choose(use, use->value, "plain,colour,json");
    if (position >= 0)
        use->options->style = styles[position];
}

static void store_host(const OptionUse *use) {
    if (choose(use, use->value, "x86_64,aarch64") >= 0)
        use->options->host = use->value;
}

static void store_emit(const OptionUse *use) {
    const unsigned kinds[] = {EMIT_PTX, EMIT_LL, EMIT_CUBIN, EMIT_JSON, EMIT_IR};
    StringList words = split_at_commas(use->diagnostics->arena, use->value);
    LIST_EACH (word, &words) {
        int position = choose(use, *word, "ptx,ll,cubin,json,ir");
        if (position >= 0)
            use->options->emit |= kinds[position];
    }
}

static void store_passes(const OptionUse *use) {
    Arena *arena = use->diagnostics->arena;
    StringList *list = member_of(use);
    bool skips = list == &use->options->skipped_passes;
    StringList words = split_at_commas(arena, use->value);
    LIST_EACH (word, &words) {
        if (skips && name_position(*word, pass_names(arena, true)) < 0 &&
            name_position(*word, pass_names(arena, false)) >= 0)
            report_error(use->diagnostics, (Span){0},
                         "the pass '%s' cannot be skipped: a kernel would be wrong without it",
                         *word);
        else if (find_name(use->diagnostics, "pass", *word, pass_names(arena, skips)) >= 0)
            list_push(arena, list, *word);
    }
}

static void store_architectures(const OptionUse *use) {
    Arena *arena = use->diagnostics->arena;
    use->options->architectures_given = true;
    use->options->architectures = (TargetList){0};
    TargetList known = gpus_known(arena);
    bool is_all = strcmp(use->value, "all") == 0, is_major = strcmp(use->value, "all-major") == 0;
    use->options->architectures_as_available = is_all || is_major;
    LIST_EACH (architecture, &known)
        if (is_all ||
            (is_major && (architecture == known.items || (*architecture)->capability % 10 == 0)))
            list_push(arena, &use->options->architectures, *architecture);
    if (is_all || is_major || strcmp(use->value, "none") == 0)
        return;
    StringList names = {0}, words = split_at_commas(arena, use->value);
    LIST_EACH (architecture, &known) {
        list_push(arena, &names, (*architecture)->name);
        if (name_position((*architecture)->name, words) >= 0)
            list_push(arena, &use->options->architectures, *architecture);
    }
    LIST_EACH (word, &words) {
        if (gpu_named(*word))
            continue;
        Diagnostic *error =
            report_error(use->diagnostics, (Span){0}, "unknown architecture '%s'", *word);
        add_fix(use->diagnostics, error, "choose from %s; or give `--arch none` for the CPU alone",
                join_names(arena, names));
    }
}

static void store_dimensions(const OptionUse *use) {
    Dimensions dimensions = {.sizes = {1, 1, 1}};
    StringList words = split_at_commas(use->diagnostics->arena, use->value);
    LIST_EACH (word, &words) {
        char *end = NULL;
        errno = 0;
        long long size = strtoll(*word, &end, 10);
        if (!isdigit((unsigned char)**word) || *end || errno ||
            dimensions.count == COUNT_OF(dimensions.sizes)) {
            refuse_form(use, ", one to three whole numbers");
            return;
        }
        dimensions.sizes[dimensions.count++] = size;
    }
    *(Dimensions *)member_of(use) = dimensions;
}

static void store_jobs(const OptionUse *use) {
    char *end = NULL;
    long count = strtol(use->value, &end, 10);
    if (!isdigit((unsigned char)*use->value) || *end || count < 1)
        refuse_form(use, ", a whole number from 1 up");
    else
        use->options->jobs = count < INT_MAX ? (int)count : INT_MAX;
}

enum {
    BUILD = 1 << COMMAND_BUILD,
    RUN = 1 << COMMAND_RUN,
    EXPLAIN = 1 << COMMAND_EXPLAIN,
    DOCTOR = 1 << COMMAND_DOCTOR,
    COMPILING = BUILD | RUN | EXPLAIN,
    READING = COMPILING | 1 << COMMAND_CHECK,
    BARE = 1 << COMMAND_NONE,
    EVERY = 2 * BARE - 1,
};

#define INTO(name) offsetof(Options, name)

const OptionInfo option_info[] = {
    {"-o", "DIR", BUILD, store_text, INTO(output_folder),
     "write into DIR, making it if need be (default: here)"},
    {"--emit", "KINDS", BUILD, store_emit, 0, "also write some of ptx,ll,cubin,json,ir"},
    {"--depfile", "FILE", BUILD, store_text, INTO(depfile),
     "list the specs that were read, for Make or Ninja"},
    {"--python", NULL, BUILD, store_flag, INTO(python), "also write a Python package"},

    {"--device", "DEVICE", RUN, store_text, INTO(device),
     "cpu, cuda, cuda:N or check (default: $KILN_DEVICE, else a GPU, else the CPU)"},
    {"--grid", "X,Y,Z", RUN, store_dimensions, INTO(grid),
     "blocks, for a kernel that leaves geometry to its caller"},
    {"--block", "X,Y,Z", RUN, store_dimensions, INTO(block), "threads in each of those blocks"},
    {"--save", "NAME=FILE", RUN, store_pair, INTO(saves),
     "write an output to a .npy file; may be repeated"},
    {"--json", NULL, RUN, store_flag, INTO(json), "print the outputs as one line of JSON"},
    {"--time", NULL, RUN, store_flag, INTO(time), "print the median time and the bandwidth"},

    {"-I", "DIR", READING, store_item, INTO(import_paths),
     "look for imports in DIR too; may be repeated"},
    {"-D", "NAME=VALUE", READING, store_pair, INTO(definitions),
     "override a constant; may be repeated"},
    {"--loose-defines", NULL, BUILD, store_flag, INTO(loose_definitions),
     "ignore a -D whose constant this spec does not have"},
    {"--arch", "LIST", COMPILING, store_architectures, 0,
     "GPUs, all, all-major or none (default: sm_75,sm_80,sm_90; for run, the device's own)"},
    {"--cuda-path", "DIR", COMPILING | DOCTOR, store_text, INTO(cuda_path),
     "the CUDA toolkit to take ptxas and libdevice from"},
    {"--host", "HOST", BUILD | EXPLAIN, store_host, 0,
     "x86_64 or aarch64 (default: this machine's)"},
    {"--cpu", "CPU", COMPILING, store_text, INTO(cpu),
     "the oldest processor to run on (default: x86-64-v3; on aarch64, generic)"},
    {"--only", "NAMES", BUILD | EXPLAIN, store_words, INTO(only),
     "just these kernels, types or sizes, as in sum,max_i32,f32,D=64"},
    {"-g", NULL, COMPILING, store_flag, INTO(debug), "map code to the spec's lines"},
    {"--unchecked", NULL, READING, store_flag, INTO(unchecked),
     "leave out the run-time index checks"},
    {"--untuned", NULL, COMPILING, store_flag, INTO(untuned),
     "build only the general variant, with every check in"},
    {"--sanitize", NULL, COMPILING, store_flag, INTO(sanitize),
     "also build code for the check device"},
    {"--dump-after", "PASS", COMPILING, store_passes, INTO(dumped_passes),
     "print Kiln's IR on standard error after a pass; may be repeated"},
    {"--skip-pass", "PASS", COMPILING, store_passes, INTO(skipped_passes),
     "leave out a pass that only makes code faster; may be repeated"},
    {"-j", "N", COMPILING, store_jobs, 0,
     "compile N kernels at once (default: the cores that Kiln may use)"},
    {"--no-cache", NULL, COMPILING, store_flag, INTO(no_cache),
     "neither use nor keep compiled kernels in $KILN_CACHE or ~/.cache/kiln"},
    {"--advice", NULL, 1 << COMMAND_CHECK, store_flag, INTO(gives_advice),
     "also say where a small change would gain much speed"},
    {"-Werror", NULL, READING, store_flag, INTO(warnings_are_errors), "treat warnings as errors"},
    {"--diagnostics", "STYLE", READING, store_style, 0,
     "plain, colour or json (default: colour on a terminal, unless NO_COLOR is set)"},
    {"--help", NULL, EVERY, store_flag, INTO(help), "print this help"},
    {"--version", NULL, BARE, store_flag, INTO(version), "print Kiln's version"},
};
const int option_count = COUNT_OF(option_info);
