// The errors and warnings that need a whole kernel, with its calls inlined.
#include "analysis/mistakes.h"
#include "analysis/uniformity.h"
#include "driver/compile.h"
#include "lang/limits.h"
#include "plan/plan.h"
#include "transform/transform.h"

static void verify_stack(const Body *body, Diagnostics *diagnostics) {
    int64_t bytes = 0;
    LIST_EACH (memory, &body->memories)
        bytes += (*memory)->space == SPACE_LOCAL && (*memory)->size >= LEAST_REUSED_BYTES &&
                         !(*memory)->is_tile
                     ? (*memory)->size
                     : 0;
    if (bytes <= MAX_STACK_BYTES)
        return;
    Diagnostic *error = report_error(
        diagnostics, body->kernel->span,
        "with its calls, `%s` has %lld bytes of local arrays at once, past the limit of %d KiB",
        body->kernel->name, (long long)bytes, MAX_STACK_BYTES >> 10);
    add_fix(diagnostics, error, "keep the data in a buffer, and pass large arrays as `in`");
}

// Each returns false for what is too large.
static bool verify_kernel(const Arena *arena, Diagnostics *diagnostics, const Program *program,
                          const Kernel *kernel) {
    Arena scratch = {.exhausted = arena->exhausted};
    Assumptions marked = {.marked = true};
    Body *body = kernel->is_tiled
                     ? build_tiles(&scratch, diagnostics, program, kernel, &marked, NULL)
                     : build_kernel(&scratch, diagnostics, program, kernel, &marked);
    if (body && kernel->is_tiled)
        verify_tiles(&scratch, diagnostics, program, kernel);
    if (body)
        verify_stack(body, diagnostics);
    if (body && !kernel->is_statement) {
        verify_barriers(body, diagnostics);
        verify_strides(body, diagnostics);
        // A struct that is copied whole reads only the fields that are then used.
        promote_locals(body);
        remove_dead_code(body);
        verify_threads(body, diagnostics);
    }
    arena_release(&scratch);
    return body != NULL;
}

static bool verify_pipeline(const Arena *arena, Diagnostics *diagnostics, const Program *program,
                            const Kernel *pipeline) {
    Arena scratch = {.exhausted = arena->exhausted};
    Expansions expansions = {&scratch, program, .most_bytes = MAX_PIPELINE_BYTES};
    const Body *stub = plan_pipeline(&expansions, diagnostics, pipeline);
    bool fits = stub != NULL;
    if (stub) {
        verify_steps(stub, diagnostics);
        KernelList launched = launched_kernels(stub);
        LIST_EACH (kernel, &launched)
            fits = fits && verify_kernel(arena, diagnostics, program, *kernel);
    }
    arena_release(&scratch);
    return fits;
}

void verify_program(Arena *arena, Diagnostics *diagnostics, const Program *program) {
    KernelList built = built_kernels(arena, program);
    // Others are likely too large for the same reason, and each takes a while to tell.
    LIST_EACH (kernel, &built)
        if (!((*kernel)->geometry == GEOMETRY_PIPELINE ? verify_pipeline : verify_kernel)(
                arena, diagnostics, program, *kernel))
            return;
}
