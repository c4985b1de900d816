// The table of keys.
#include "spec/keys.h"

#include "base/diagnostics.h"

#include <string.h>

enum {
    LAUNCHED = OWNER_KERNEL | OWNER_PIPELINE,
    ROUTINES = OWNER_FUNCTION | LAUNCHED,
    CHOSEN_THREADS = 1U << KEY_OVER | 1U << KEY_TILES,
};

static const Key keys[KEY_COUNT] = {
    [KEY_KILN] = {"kiln", OWNER_SPEC, "version", .description = "The version of the spec format."},
    [KEY_MODULE] = {"module", OWNER_SPEC, "name",
                    .description = "Starts every C name, and names the header and the object. "
                                   "The default comes from the file's name."},
    [KEY_IMPORT] = {"import", OWNER_SPEC, "texts",
                    .description = "Specs to use: std/NAME, or a path, which is looked for beside "
                                   "this file and then in each -I folder."},
    [KEY_CONSTANTS] = {"constants", OWNER_SPEC, "constants",
                       .description = "Values known at compile time. -D NAME=VALUE replaces one."},
    [KEY_STRUCTS] = {"structs", OWNER_SPEC, "structs",
                     .description = "Record types with C's layout: each field and its type."},
    [KEY_FUNCTIONS] = {"functions", OWNER_SPEC, "functions",
                       .description = "Code that kernels and other functions can call."},
    [KEY_KERNELS] = {"kernels", OWNER_SPEC, "kernels",
                     .description = "Code that runs in parallel. Each gets a C stub."},
    [KEY_PIPELINES] = {"pipelines", OWNER_SPEC, "pipelines",
                       .description = "Sequences of launches and whole-array statements. "
                                      "Each gets a C stub."},
    [KEY_TYPE] = {"type", OWNER_CONSTANT, "text", .description = "The constant's type: f32[3]."},
    [KEY_VALUE] = {"value", OWNER_CONSTANT, "value",
                   "An expression, a list for an array, or a mapping for a struct.",
                   .required = true},
    [KEY_DOC] = {"doc", ROUTINES, "optional_text",
                 .description = "What it does. A stub carries this as its comment."},
    [KEY_TYPE_NAMES] = {"types", OWNER_FUNCTION, "names",
                        .description = "Type parameters, which each call infers: [T]."},
    [KEY_TYPE_CHOICES] = {"types", LAUNCHED, "choices",
                          .description = "Type parameters, and the types to build for: "
                                         "{T: [f32, f64]}. With names alone, as in [T], it gets no "
                                         "stub, and each launch from a pipeline infers them."},
    [KEY_SIZES] = {"sizes", LAUNCHED, "sizes",
                   .description =
                       "Extents or integer parameters, and the values to build for: "
                       "{D: [64, 128]}. Each is a constant in the body, and the stub picks."},
    [KEY_PARAMS] = {"params", ROUTINES, "bindings",
                    .description = "Each parameter and its type, in the order of a call: "
                                   "a: f32, x: in f32[n]."},
    [KEY_RETURNS] = {"returns", OWNER_FUNCTION, "text", .description = "The type of the result."},
    [KEY_REQUIRES] = {"requires", LAUNCHED, "texts",
                      .description = "Conditions on scalars and extents, which the stub checks."},
    [KEY_OVERLAP] = {"overlap", LAUNCHED, "pairs",
                     .description = "Pairs of buffers that may be the very same view: [[a, b]]."},
    [KEY_BACKWARD] = {"backward", LAUNCHED, "name",
                      .description = "The kernel or pipeline that gives PyTorch its gradients."},
    [KEY_OVER] = {"over", OWNER_KERNEL, "indices",
                  .description = "One to four indices and their extents. The body runs once for "
                                 "each combination, and Kiln chooses the geometry."},
    [KEY_TILES] = {"tiles", OWNER_KERNEL, "indices",
                   "One to four indices, each with an extent and a step: {r: m by 128}. The body "
                   "runs once for each tile, and Kiln chooses the threads.",
                   .excludes = 1U << KEY_OVER},
    [KEY_GRID] = {"grid", OWNER_KERNEL, "geometry", "The number of blocks, on one to three axes.",
                  .excludes = CHOSEN_THREADS},
    [KEY_THREADS] = {"threads", OWNER_KERNEL, "geometry",
                     "The total number of threads, on one to three axes.",
                     .excludes = CHOSEN_THREADS | (1U << KEY_GRID)},
    [KEY_BLOCK] = {"block", OWNER_KERNEL, "geometry",
                   "The threads in a block, on one to three axes. Needs grid or threads.",
                   .excludes = CHOSEN_THREADS},
    [KEY_REGISTERS] = {"registers", OWNER_KERNEL, "text",
                       "The most registers for a GPU thread, from 24 to 255. "
                       "With fewer, more blocks run at once.",
                       .excludes = 1U << KEY_TILES},
    [KEY_MATH] = {"math", LAUNCHED, "math",
                  .description = "fast allows approximate floating-point results."},
    [KEY_CHECKS] = {"checks", LAUNCHED, "switch",
                    .description = "off leaves out the index checks at run time."},
    [KEY_BODY] = {"body", ROUTINES, "text", "The statements, best written as a | block.",
                  .required = true},
};

// What other tools call these keys.
static const struct {
    const char *word, *key;
} synonyms[] = {
    {"parameters", "params"}, {"args", "params"},     {"arguments", "params"},
    {"inputs", "params"},     {"outputs", "params"},  {"code", "body"},
    {"source", "body"},       {"description", "doc"}, {"include", "import"},
    {"version", "kiln"},      {"name", "module"},     {"defines", "constants"},
    {"blocks", "grid"},       {"gridDim", "grid"},    {"blockDim", "block"},
    {"block_size", "block"},  {"result", "returns"},  {"template", "types"},
};

const Key *key_of(KeyId id) {
    return &keys[id];
}

KeyId find_key(const char *name, unsigned owners) {
    KeyId id = KEY_KILN;
    while (id < KEY_COUNT && !((keys[id].owners & owners) && strcmp(keys[id].name, name) == 0))
        id++;
    return id;
}

const char *guess_key(const char *name, Owner owner) {
    for (int i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(synonyms[i].word, name) == 0 && find_key(synonyms[i].key, owner) != KEY_COUNT)
            return synonyms[i].key;
    const char *names[KEY_COUNT];
    int count = 0;
    for (int i = 0; i < KEY_COUNT; i++)
        if (keys[i].owners & owner)
            names[count++] = keys[i].name;
    return closest_name(name, names, count);
}

const char *owner_name(unsigned owners) {
    static const char *const names[] = {"spec", "constant", "function", "kernel", "pipeline"};
    return names[__builtin_ctz(owners)];
}
