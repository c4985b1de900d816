// The CUDA toolkit: where it is, which GPUs it can target, and running its assembler.
#pragma once

#include "base/diagnostics.h"
#include "base/text.h"
#include "ir/target.h"

typedef struct Toolkit {
    const char *ptxas, *libdevice;
} Toolkit;

// Looks under `cuda_path` if that is given, else under $CUDA_PATH and $CUDA_HOME, beside the ptxas
// on PATH, and in the usual places. Returns false, after an error that says what to do, if a part
// is missing; that part is left NULL.
bool toolkit_find(Toolkit *toolkit, Diagnostics *diagnostics, const char *cuda_path);

// Those of the architectures that the toolkit is new enough for.
TargetList toolkit_architectures(Arena *arena, const Toolkit *toolkit, TargetList wanted);

typedef struct Assembly {
    Bytes cubin;
    Bytes log; // what ptxas printed, ended by a NUL
} Assembly;

// What ptxas says of one entry.
typedef struct EntryResources {
    int registers, stack_bytes, spill_bytes;
    bool is_serial; // it runs each wgmma alone
} EntryResources;

EntryResources entry_resources(Arena *arena, const Assembly *assembly, const char *entry);

// Runs ptxas and waits for it, allocating from the diagnostics' arena. Threads that have their own
// diagnostics may call it at once. On failure it reports Kiln's own bug, and keeps the PTX.
bool toolkit_assemble(const Toolkit *toolkit, Diagnostics *diagnostics, const Target *architecture,
                      Bytes ptx, bool line_info, Assembly *assembly);
