// Gathers a Python package: what emit/python.c writes, the module as a shared library, and a copy
// of the support code.
#include "driver/python_package.h"

#include "base/file.h"
#include "driver/installation.h"
#include "driver/recognise.h"
#include "driver/units/digest.h"
#include "emit/interface.h"
#include "emit/python.h"
#include "target/link.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

typedef struct Package {
    Session *session;
    const Program *program;
    Installation installation;
    OutputList *outputs;
} Package;

static const char *path_in(const Package *package, const char *name) {
    Arena *arena = package->session->arena;
    const char *folder = path_join(arena, package->session->options.output_folder,
                                   python_package_name(arena, package->program));
    return path_join(arena, folder, name);
}

// Python trusts its cached bytecode while a source has the same size, and a time in the same
// second. So a quick rebuild with another constant waits for the next second.
static void outlast_bytecode(Arena *arena, const char *path, Bytes source) {
    struct stat status;
    Bytes old;
    if (stat(path, &status) != 0 || (size_t)status.st_size != source.size ||
        !file_read(arena, path, &old) || strcmp(old.data, source.data) == 0)
        return;
    while (time(NULL) == status.st_mtime)
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static void add_file(Package *package, const char *name, Recogniser *is_earlier, Bytes bytes) {
    list_push(package->session->arena, package->outputs,
              (OutputFile){path_in(package, name), bytes, is_earlier, "the Python package"});
}

static bool report_unreadable(Package *package, const char *path) {
    report_error(package->session->diagnostics, (Span){0}, "cannot read %s: %s", path,
                 strerror(errno));
    return false;
}

static bool copy_into_support(Package *package, const char *path) {
    Arena *arena = package->session->arena;
    Bytes bytes;
    if (!file_read(arena, path, &bytes))
        return report_unreadable(package, path);
    add_file(package, path_join(arena, "_kiln", strrchr(path, '/') + 1), is_kiln_support, bytes);
    return true;
}

static int is_python_source(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && strcmp(extension, ".py") == 0;
}

static bool add_support(Package *package) {
    const char *folder = package->installation.python_folder;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_python_source, alphasort);
    if (count < 0)
        return report_unreadable(package, folder);
    bool copied = copy_into_support(package, package->installation.python_library);
    for (int i = 0; i < count; i++) {
        const char *path = path_join(package->session->arena, folder, entries[i]->d_name);
        copied = copied && copy_into_support(package, path);
        free(entries[i]);
    }
    free((void *)entries);
    return copied;
}

// Sorts by what comes before any `=`, so two definitions of one constant keep their order.
static void add_in_any_order(Hasher *hasher, Arena *arena, StringList words) {
    StringList sorted = {0};
    LIST_EACH (word, &words) {
        list_push(arena, &sorted, *word);
        size_t name_length = strcspn(*word, "=") + 1;
        int at = sorted.count - 1;
        for (; at > 0 && strncmp(sorted.items[at - 1], *word, name_length) > 0; at--)
            sorted.items[at] = sorted.items[at - 1];
        sorted.items[at] = *word;
    }
    hasher_add_number(hasher, (uint64_t)sorted.count);
    LIST_EACH (word, &sorted)
        hasher_add_string(hasher, *word);
}

// Saved programs and pickles find a module by this, so it is of what the kernels compute, and not
// of where they were built or for which machine.
static const char *digest_of_meaning(Session *session) {
    Hasher hasher;
    hasher_start(&hasher, "Python package");
    LIST_EACH (spec, &session->origin.specs)
        hasher_add(&hasher, (Bytes){(*spec)->file->text, (*spec)->file->length});
    add_in_any_order(&hasher, session->arena, session->options.definitions);
    add_in_any_order(&hasher, session->arena, session->options.only);
    hasher_add_number(&hasher, session->options.unchecked);
    hasher_add_number(&hasher, session->options.untuned);
    Digest digest = hasher_finish(&hasher);
    Text text = {.arena = session->arena};
    for (int i = 0; i < 8; i++)
        text_printf(&text, "%02x", digest.bytes[i]);
    return text_string(&text);
}

bool add_python_package(Session *session, const Program *program, Bytes object,
                        OutputList *outputs) {
    Arena *arena = session->arena;
    Package package = {session, program, installation_find(arena), outputs};
    if (!package.installation.python_folder || !package.installation.python_library) {
        Diagnostic *error =
            report_error(session->diagnostics, (Span){0},
                         "--python needs libexec/kiln and share/kiln/python, beside kiln's bin");
        add_fix(session->diagnostics, error, "keep the folders of the installation together");
        return false;
    }
    Bytes library, source = string_bytes(emit_python(arena, program));
    if (!link_shared_library(session->diagnostics, object, &library))
        return false;
    outlast_bytecode(arena, path_in(&package, "__init__.py"), source);
    add_file(&package, "__init__.py", is_kiln_package, source);
    add_file(&package, "interface.json", is_kiln_interface,
             string_bytes(emit_interface(arena, program, digest_of_meaning(session))));
    add_file(&package, "py.typed", is_never_kiln, string_bytes(""));
    add_file(&package, arena_printf(arena, "lib%s.so", program->module), is_kiln_package_library,
             library);
    return add_support(&package);
}
