// LLVM's view of a target: one module, its optimisation, and its code.
#pragma once

#include "target/toolkit.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

// Owns its LLVM objects. One thread uses it, and it allocates from its diagnostics' arena.
typedef struct Machine {
    Diagnostics *diagnostics;
    const Target *architecture; // NULL for the host
    const char *cpu;            // what the host's kernels may use; its stubs use the baseline
    bool is_x86;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetMachineRef target;
} Machine;

// Functions that return false have reported why. Close a machine even then.
bool machine_open_gpu(Machine *machine, Diagnostics *diagnostics, const Target *architecture);
bool machine_open_host(Machine *machine, Diagnostics *diagnostics, const char *host,
                       const char *cpu);
void machine_close(Machine *machine);

// Adds the functions of libdevice that the module calls, if there are any.
bool machine_link_libdevice(Machine *machine, const char *path);
// Each limits what machine_optimise, and the code generator, do to a function.
void machine_tidy_only(const Machine *machine, LLVMValueRef function);
void machine_keep_unoptimised(const Machine *machine, LLVMValueRef function);
bool machine_optimise(Machine *machine);
// All that is done to a function that is added after that.
bool machine_promote_variables(Machine *machine, LLVMValueRef function);
Bytes machine_print(const Machine *machine);
Bytes machine_bitcode(const Machine *machine);
// PTX for a GPU, and an object file for the host.
bool machine_emit(Machine *machine, Bytes *code);
