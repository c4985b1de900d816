// What code may say at each scale.
#include "check/common/checker.h"

const Scale *scale_of(const Checker *checker) {
    static const Scale declaration = {.noun = "kernel"};
    static const Scale one_index = {.noun = "kernel", .takes_arrays = true};
    static const Scale one_tile = {.noun = "kernel", .takes_arrays = true, .has_tiles = true};
    static const Scale pipeline = {
        .noun = "pipeline", .takes_arrays = true, .has_queue = true, .follows_numpy = true};
    const Kernel *kernel = checker->current->kernel;
    if (kernel && kernel->geometry == GEOMETRY_PIPELINE)
        return &pipeline;
    bool in_body = checker->current->symbol->kind >= SYMBOL_FUNCTION && !checker->current->host;
    if (in_body && kernel && kernel->is_tiled)
        return &one_tile;
    return in_body ? &one_index : &declaration;
}
