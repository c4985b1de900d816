// What code may say at each scale.
#include "check/common/checker.h"

const Scale *scale_of(const Checker *checker) {
    static const Scale one_index = {.noun = "kernel"};
    static const Scale pipeline = {
        .noun = "pipeline", .takes_arrays = true, .has_queue = true, .follows_numpy = true};
    const Kernel *kernel = checker->current->kernel;
    return kernel && kernel->geometry == GEOMETRY_PIPELINE ? &pipeline : &one_index;
}
