// The calls that tell the check device what a kernel does; see <kiln/check.h>.
#pragma once

#include "build/build.h"

// A kiln_rt_array.
typedef struct WatchedArray {
    const char *name;
    int position, rank, flags, grain;
    int64_t element_size;
    const Memory *memory;
} WatchedArray;

// A kiln_rt_site.
typedef struct ProbedSite {
    const char *place, *calls;
} ProbedSite;

typedef struct Manifest {
    LIST(WatchedArray) arrays;
    LIST(ProbedSite) sites;
} Manifest;

// For a body as it was built, once its sharing is known.
Manifest *add_probes(Body *body);
// Once the pauses are numbered.
void number_sites(Manifest *manifest, Body *body, int pauses);
// The `sizes` of kiln_rt_check_start. Shared memory starts `shared` bytes into the scratch.
InstList list_sizes(Body *stub, const Manifest *manifest, const Body *probed,
                    const StubValues *values, int64_t shared);
