// What the files that write debug information share.
#pragma once

#include "build/locals.h"
#include "lower/unit.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// LLVM takes each string with its length.
#define WITH_LENGTH(text) (text), strlen(text)

typedef LLVMMetadataRef Metadata;

struct Debug {
    LLVMDIBuilderRef builder;
    Metadata main_file;
    Table types;                 // by their Type
    Table calls, blocks, places; // of the function being made: by call, by Local and by Site
    Metadata function;
};

// debug_types.c: the type that a debugger is to see in the Local's memory, or at the address there.
Metadata describe_local(Unit *unit, const Local *local);
