// Digests of a build's sources, which tell without planning a kernel that nothing it reads changed.
#pragma once

#include "driver/compile.h"
#include "driver/units/digest.h"

// The spec is seen as stretches of text, of which every second is the body of a kernel or a
// pipeline. No kernel can read another's body, so an edit there changes nothing for it but lines.
typedef struct SourceOutline {
    const Spec *spec;
    Digest whole;          // of the options and every file
    Digest without_bodies; // the same, less those bodies
    LIST(uint32_t) edges;  // where each stretch starts, in rising order
} SourceOutline;

SourceOutline outline_sources(Arena *arena, const Program *program, const CompileOptions *options);
// For one of the spec's own kernels: all but the others' bodies.
Digest digest_for_kernel(const SourceOutline *outline, const Kernel *kernel);

// A place in the spec, in a form that edits to other stretches leave as it is.
typedef struct Landmark {
    uint32_t stretch, distance;
} Landmark;

Landmark landmark_at(const SourceOutline *outline, uint32_t offset);
Span landmark_span(const SourceOutline *outline, Landmark landmark);
