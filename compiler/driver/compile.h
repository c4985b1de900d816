// Takes a checked program through the remaining stages.
#pragma once

#include "lang/program.h"
#include "lang/spec.h"
#include "plan/plan.h"
#include "target/toolkit.h"

// All that a program was made from.
typedef struct Origin {
    const Spec *spec;
    SpecList specs;      // every one that was read, that one too
    StringList settings; // the options that may shape the code, with their values
} Origin;

typedef struct CompileOptions {
    TargetList architectures;             // in rising order; empty for the CPU alone
    Toolkit toolkit;                      // needed if there are architectures
    const char *host;                     // "x86_64" or "aarch64"
    const char *cpu;                      // "x86-64-v3"
    bool debug;                           // -g
    bool sanitize;                        // also build code for the check device
    bool untuned;                         // only the general variant, with every check left in
    bool explain;                         // fill in the explanation
    bool list_llvm, list_ptx, list_cubin; // fill in those parts of the listings
    bool list_ir;
    PassOptions passes;
    int jobs;             // units to compile at once
    const char *cache;    // its folder, or NULL
    const Origin *origin; // or NULL; with it, kernels that the cache has are not even planned
    bool show_progress;   // if standard error is a terminal
} CompileOptions;

// All of a module's code for one target, as --emit writes it.
typedef struct Listing {
    const Target *architecture; // NULL for the host
    Bytes llvm, ptx, cubin;
} Listing;

typedef struct Compiled {
    Bytes object;
    LIST(Listing) listings;
    const char *ir;          // with `list_ir`
    const char *explanation; // what `kiln explain` prints
} Compiled;

// Adds the errors and warnings that need a whole kernel, with its calls followed. A program that
// passes this compiles.
void verify_program(Arena *arena, Diagnostics *diagnostics, const Program *program);

// For a verified program. Returns false after an error.
bool compile_program(Arena *arena, Diagnostics *diagnostics, const Program *program,
                     const CompileOptions *options, Compiled *compiled);
