// Turns specs into a typed program.
#pragma once

#include "base/diagnostics.h"
#include "check/common/options.h"
#include "lang/program.h"
#include "lang/spec.h"

// Always returns a program. It lists only the kernels that are free of errors, with everything
// they call, so later stages can add their own errors in the same run.
Program *check_program(Arena *arena, Diagnostics *diagnostics, const Spec *spec,
                       const CheckOptions *options);
