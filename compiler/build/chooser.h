// Picks the instance of a kernel with `sizes`, in its stub or where a pipeline launches it.
#pragma once

#include "build/builder.h"

typedef void RunInstance(Builder *builder, const Kernel *instance, void *context);

// `values` has an i64 for each size. Calls `run` in a branch of its own for each instance that they
// may pick, and refuses any others. A refusal starts with `subject`.
void build_chooser(Builder *builder, const Kernel *chooser, Inst *const *values,
                   const char *subject, RunInstance *run, void *context);
// Hands the arguments on as they came, so that they are admitted only once.
Body *build_choosers_stub(Arena *arena, const Program *program, const Kernel *chooser);
