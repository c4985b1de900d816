// Runs other programs, with no shell in between.
#pragma once

#include "base/text.h"

#include <stdbool.h>

typedef struct ProcessResult {
    bool succeeded;
    bool exited;        // by itself, rather than by a signal or by never starting
    const char *ending; // to follow the program's name: "exited with status 1"
    const char *output; // its standard output and error, together
} ProcessResult;

// `arguments` starts with the program's absolute path and ends with NULL. The program runs in
// `folder`, or here if that is NULL. Threads that have their own arenas may call this at once.
ProcessResult process_run(Arena *arena, const char *const *arguments, const char *folder);
// With a NAME=VALUE in its environment, unless that has the name already.
ProcessResult process_run_with(Arena *arena, const char *const *arguments, const char *folder,
                               const char *setting);

// The absolute path of a program, looked up in PATH unless it holds a slash; or NULL.
const char *program_find(Arena *arena, const char *name);
// How many cores this process may run on.
int usable_cores(void);
// The folder that this program's file is in, or NULL.
const char *own_folder(Arena *arena);
