// Says what was decided for each kernel, and why.
#pragma once

#include "plan/plan.h"

// What ptxas made of an entry on one architecture, as text; NULL if there is nothing to say.
typedef const char *DescribeEntry(const Variant *variant, const void *context);

// For what plan_kernel returned, and the PTX of its GPU variants.
const char *explain_kernel(Arena *arena, const Plan *shared, const KernelPlan *kernel,
                           const char *ptx, DescribeEntry *describe, const void *context);
// Line by line: the kernels, what is fused into them, scratch, copies and waits.
// With a number, if pipelines have made several kernels of that name.
const char *explained_name(const Plan *plan, const KernelPlan *kernel);
void explain_pipeline(Text *text, const Plan *plan, const Body *stub);
