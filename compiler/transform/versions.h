// A loop in two versions. The hot one has lost checks, and runs if a test before it allows. The
// cold one is as it was, and runs otherwise, or after the hot one has met a failure, to report it.
#pragma once

#include "analysis/motion.h"
#include "transform/transform.h"

typedef struct LoopVersions {
    Inst *hot;        // in no region yet; it belongs under
    Inst *runs_hot;   // this condition
    Register *failed; // whether the cold one is to run
    bool defers;      // the hot one may set `failed`
    Inst *cold;
    InstList saved; // reads of the registers that the loop sets, from before it
} LoopVersions;

// ---- ranges.c
// Appends a test that is true only if the loop's index never wraps and each check that it adds to
// `covered` passes every time.
Inst *test_checks_first(LoopView *view, Set *covered);

// ---- defer.c
// Whether it can have a hot version with no check at all. Stores and atomics are allowed with
// `has_effects`; those of a pass that has failed are left out.
bool can_lose_checks(LoopView *view, bool has_effects);
// Appends what comes before the hot version. Returns false, with nothing done that matters, if that
// would lose no check.
bool open_versions(LoopView *view, bool has_effects, LoopVersions *versions);
// Appends the cold version.
void close_versions(Body *body, const LoopVersions *versions);
