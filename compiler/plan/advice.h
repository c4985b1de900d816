// Says where a small change to a spec would make it several times faster on a GPU.
#pragma once

#include "plan/plan.h"

// For a verified program.
void advise_program(Diagnostics *diagnostics, const Program *program, const Target *gpu);
