// What the command line tells the checker.
#pragma once

#include "spec/read.h"

typedef struct CheckOptions {
    StringList definitions; // each -D, as NAME=VALUE
    // NULL, or a flag for each, which is set if the spec has that constant. It then need not have.
    bool *definitions_used;
    bool unchecked;     // --unchecked: as if every kernel said `checks: off`
    SpecReader *reader; // for the files of whole-array functions, as they are used; may be NULL
} CheckOptions;
