// The passes that take a variant from what was built to what is lowered.
#pragma once

#include "plan/plan.h"

// For a variant that has its body, target, assumptions and sharing. With `probed`, it is for the
// check device.
void prepare_passes(Variant *variant, const PlanOptions *options, bool probed);
// Runs the passes that apply and have not run, up to the first of this name, or with NULL to the
// end.
void run_passes(Variant *variant, const PassOptions *options, const char *stop);
// Runs the first pass of this name, if it applies, whatever has run before. Returns false if there
// is no such pass.
bool run_named_pass(Variant *variant, const char *name);
// Each name once, in order. `optional` leaves out those that a kernel cannot do without.
StringList pass_names(Arena *arena, bool optional);

// Shows and verifies a body that is just past this step, as the options ask. `schedule` may be
// NULL.
void inspect_body(Arena *arena, const Body *body, const char *title, const Schedule *schedule,
                  const PassOptions *options, const char *step);
bool is_skipped(const PlanOptions *options, const char *step);
