// The parser and the checker; and, for what they accept, every stage up to LLVM.
#include "check/check.h"
#include "driver/compile.h"
#include "emit/header.h"
#include "fuzz.h"
#include "plan/plan.h"

#include <string.h>

static bool has_instance(const Program *program, const char *name) {
    LIST_EACH (kernel, &program->kernels)
        if (strcmp((*kernel)->name, name) == 0)
            return true;
    return false;
}

static void compile(SpecReader *reader, const Spec *spec) {
    Arena *arena = reader->arena;
    Diagnostics *diagnostics = reader->diagnostics;
    const Program *program =
        check_program(arena, diagnostics, spec, &(CheckOptions){.reader = reader});
    verify_header_names(arena, diagnostics, program);
    verify_program(arena, diagnostics, program);
    if (diagnostics->error_count)
        return;
    LIST_EACH (routine, &spec->routines)
        assert(routine->kind == ROUTINE_FUNCTION || routine->types.count ||
               has_instance(program, routine->name.chars));
    const Plan *plan = plan_program(arena, diagnostics, program,
                                    &(PlanOptions){.gpu = gpu_named("sm_90"),
                                                   .passes.verifies = true,
                                                   .sanitize = program->file->length % 8 == 0});
    LIST_EACH (kernel, &plan->kernels)
        plan_kernel(plan, diagnostics, *kernel);
    assert(!diagnostics->error_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    SpecReader reader = {&arena, &diagnostics};
    const Spec *spec = read_input(&reader, data, size);
    if (spec)
        compile(&reader, spec);
    exercise_diagnostics(&diagnostics);
    arena_release(&arena);
    return 0;
}
