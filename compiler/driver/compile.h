// Takes a checked program through the remaining stages.
#pragma once

#include "lang/program.h"
#include "target/toolkit.h"

typedef struct CompileOptions {
    TargetList architectures; // in rising order; empty for the CPU alone
    Toolkit toolkit;                // needed if there are architectures
    const char *host;               // "x86_64" or "aarch64"
    const char *cpu;                // "x86-64-v3"
    bool debug;                     // -g
    bool sanitize;                  // also build code for the check device
    bool untuned;                   // only the general variant, with every check left in
    bool keep_llvm;                 // fill in the `llvm` members below
    bool explain;                   // fill in the explanation
} CompileOptions;

typedef struct DeviceCode {
    const Target *architecture;
    Bytes llvm, ptx;
    Assembly assembly;
} DeviceCode;

typedef struct Compiled {
    Bytes object, host_llvm;
    LIST(DeviceCode) devices;
    const char *explanation; // what `kiln explain` prints
} Compiled;

// Adds the errors and warnings that need a whole kernel, with its calls followed. A program that
// passes this compiles.
void verify_program(Arena *arena, Diagnostics *diagnostics, const Program *program);

// For a verified program. Returns false after an error.
bool compile_program(Arena *arena, Diagnostics *diagnostics, const Program *program,
                     const CompileOptions *options, Compiled *compiled);
