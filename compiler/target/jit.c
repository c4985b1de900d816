// The object becomes a shared library in a file that has no name. The executable exports libkiln's
// symbols for it.
#include "target/jit.h"

#include "base/file.h"
#include "target/link.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *native_host(void) {
#ifdef __aarch64__
    return "aarch64";
#else
    return "x86_64";
#endif
}

static bool report_load_error(Diagnostics *diagnostics, const char *cause) {
    Diagnostic *error =
        report_error(diagnostics, (Span){0}, "cannot load the compiled code: %s", cause);
    add_fix(diagnostics, error,
            "unless this system forbids executable memory, this is a bug in Kiln; please report it "
            "with the spec");
    return false;
}

// To a debugger that follows the path, /proc/self would be itself.
static bool open_library(Diagnostics *diagnostics, Bytes library, LoadedEntry *loaded) {
    Arena *arena = diagnostics->arena;
    const char *process = path_resolve(arena, "/proc/self");
    int descriptor = process ? memfd_create("kiln", MFD_CLOEXEC) : -1;
    if (descriptor < 0)
        return report_load_error(diagnostics, strerror(errno));
    const char *path = arena_printf(arena, "%s/fd/%d", process, descriptor);
    if (!descriptor_write_and_close(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), library))
        report_load_error(diagnostics, strerror(errno));
    else if (!(loaded->library = dlopen(path, RTLD_NOW | RTLD_LOCAL)))
        report_load_error(diagnostics, dlerror());
    close(descriptor);
    return loaded->library;
}

static bool bind_imports(void *library) {
    char *list = dlsym(library, LIBRARY_IMPORTS);
    for (const LibraryImport *import = (LibraryImport *)list; import->name; import++)
        if (!(*(void **)(list + import->place) = dlsym(RTLD_DEFAULT, list + import->name)))
            return false;
    return true;
}

bool jit_load(Diagnostics *diagnostics, Bytes object, const char *symbol, LoadedEntry *loaded) {
    *loaded = (LoadedEntry){0};
    Bytes library;
    if (!link_shared_library(diagnostics, object, &library) ||
        !open_library(diagnostics, library, loaded))
        return false;
    if (bind_imports(loaded->library) &&
        (loaded->entry = (kiln_rt_entry *)dlsym(loaded->library, symbol)))
        return true;
    report_load_error(diagnostics, dlerror());
    jit_unload(loaded);
    return false;
}

void jit_unload(LoadedEntry *loaded) {
    if (loaded->library)
        dlclose(loaded->library);
    *loaded = (LoadedEntry){0};
}
