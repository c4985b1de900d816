// Keeps outputs off a command's inputs, off each other, and off files that Kiln did not write.
#include "base/outputs.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct OutputPlace {
    const char *target;
    bool exists;
    struct stat status;
} OutputPlace;

static OutputPlace locate(Arena *arena, const char *path) {
    OutputPlace location = {.target = path_destination(arena, path)};
    location.exists =
        stat(path, &location.status) == 0 || stat(location.target, &location.status) == 0;
    return location;
}

// A pipe or a device loses nothing by being written to twice.
static bool is_same_file(const OutputPlace *first, const OutputPlace *second) {
    if (!first->exists || !second->exists)
        return strcmp(first->target, second->target) == 0;
    return S_ISREG(first->status.st_mode) && first->status.st_dev == second->status.st_dev &&
           first->status.st_ino == second->status.st_ino;
}

static bool spares(Diagnostics *diagnostics, const OutputFile *output, const OutputPlace *location,
                   const SparedFile *file) {
    OutputPlace other = locate(diagnostics->arena, file->path);
    if (!is_same_file(location, &other))
        return true;
    Diagnostic *error = report_error(diagnostics, (Span){0}, "writing %s to %s would destroy %s",
                                     output->role, output->path, file->role);
    if (strcmp(output->path, file->path) != 0)
        add_note(diagnostics, error, (Span){0}, "%s is the same file as %s", output->path,
                 file->path);
    add_fix(diagnostics, error, "write it somewhere else");
    return false;
}

// An empty file has nothing to lose, and mktemp, touch and the shell's `>` all leave one.
static bool may_replace(Diagnostics *diagnostics, const OutputFile *output,
                        const OutputPlace *location) {
    if (!output->is_earlier || !location->exists || !S_ISREG(location->status.st_mode))
        return true;
    Bytes found;
    bool was_read = file_read(diagnostics->arena, location->target, &found);
    if (was_read && (!found.size || output->is_earlier(diagnostics->arena, output->path, found)))
        return true;
    Diagnostic *error =
        was_read ? report_error(diagnostics, (Span){0},
                                "%s would replace %s, which Kiln did not write as such",
                                output->role, output->path)
                 : report_error(diagnostics, (Span){0}, "cannot tell whether Kiln wrote %s: %s",
                                output->path, strerror(errno));
    add_fix(diagnostics, error, "write somewhere else, or move or delete that file");
    return false;
}

bool verify_outputs(Diagnostics *diagnostics, const OutputList *outputs, SparedList spared) {
    bool may_write = true;
    LIST_EACH (output, outputs) {
        OutputPlace location = locate(diagnostics->arena, output->path);
        LIST_EACH (file, &spared)
            if (strcmp(file->role, output->role) != 0 &&
                !spares(diagnostics, output, &location, file))
                return false;
        for (const OutputFile *other = outputs->items; other < output; other++)
            if (!spares(diagnostics, output, &location, &(SparedFile){other->path, other->role}))
                return false;
        may_write &= may_replace(diagnostics, output, &location);
    }
    return may_write;
}
