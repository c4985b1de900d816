// One use of the kiln command, and the steps that its commands share.
#pragma once

#include "base/outputs.h"
#include "driver/compile.h"
#include "driver/options.h"

typedef struct Session {
    Arena *arena;
    Diagnostics *diagnostics;
    Options options;
    StringList files;       // every file that the last spec needed
    Origin origin;          // of the last program
    bool *definitions_used; // as in CheckOptions
} Session;

// Reads and checks a spec. After an error the program may be NULL, or lack some kernels.
Program *session_check(Session *session, const char *path);
// Adds the errors of the stages after the checker. Returns whether there have been none at all.
bool session_verify(Session *session, const Program *program);
// The files of the last spec, which no output may land on.
SparedList session_specs(const Session *session);

// What the options ask for, with the default architectures if they name none, and no toolkit yet.
CompileOptions session_compile_options(const Session *session);
// Finds the toolkit if it is needed, and compiles. Returns false after an error.
bool session_compile(Session *session, const Program *program, CompileOptions *options,
                     Compiled *compiled);
// Whether GPU code can be built; reports nothing.
bool session_has_toolkit(const Session *session);

// Prints the diagnostics so far, ahead of a command's own output. JSON waits, to be one array.
void session_flush(Session *session);
