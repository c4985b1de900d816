// Looks beside the executable. A build tree has the same layout as an installed one, by links.
#include "driver/installation.h"

#include "base/file.h"
#include "base/process.h"

static const char *beside(Arena *arena, const char *folder, const char *relative) {
    return path_resolve(arena, path_join(arena, folder, relative));
}

Installation installation_find(Arena *arena) {
    const char *folder = own_folder(arena);
    if (!folder)
        return (Installation){0};

    const char *header = beside(arena, folder, "../include/kiln.h");
    return (Installation){
        .standard_folder = beside(arena, folder, "../share/kiln/std"),
        .include_folder = header ? path_folder(arena, header) : NULL,
        .library = beside(arena, folder, "../lib/libkiln.a"),
        .python_folder = beside(arena, folder, "../share/kiln/python/kiln/_kiln"),
        .python_library = beside(arena, folder, "../libexec/kiln/libkiln_python.so"),
    };
}
