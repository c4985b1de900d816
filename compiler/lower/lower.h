// Turns one kernel's plan into LLVM IR for one target.
#pragma once

#include "plan/plan.h"
#include "target/machine.h"
#include "target/object.h"

// An entry for each GPU variant.
void lower_for_gpu(Machine *machine, const Plan *plan, const KernelPlan *kernel);
// The calls of libdevice that stay calls there. Those in the most loops are the last to.
InstList calls_past_budget(Arena *arena, const Variant *variant);

typedef struct ImageKind {
    int architecture; // its position among those of the build
    int capability;
    bool is_ptx;
} ImageKind;
typedef LIST(ImageKind) ImageKindList;

// The stub and the CPU variants. So that an edit elsewhere leaves the code as it is, whatever
// depends on other kernels or on line numbers is a symbol that is resolved afterwards. Returns the
// resolutions of all but the three kinds below.
ResolutionList lower_for_host(Machine *machine, const Plan *plan, const KernelPlan *kernel,
                              ImageKindList images);
// Adds the math functions that a host's unit calls once it is optimised. False after an error.
bool define_cpu_math(Machine *machine, const Plan *plan);

// What a host's unit defines, which is to become the kernel's `symbol`.
extern const char unit_entry_symbol[];
// What it calls the kernel's messages.
extern const char unit_messages_symbol[];
// What it calls the bytes of one of `images`.
const char *unit_image_symbol(Arena *arena, int index);
