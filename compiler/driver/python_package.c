// Gathers a Python package: what emit/python.c writes, a copy of the support code, and a shared
// library that the system's C compiler links.
#include "driver/python_package.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "driver/installation.h"
#include "driver/recognise.h"
#include "emit/interface.h"
#include "emit/python.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static const char *const support_files[] = {
    "_kiln/__init__.py", "_kiln/arrays.py",    "_kiln/autograd.py",
    "_kiln/devices.py",  "_kiln/interface.py", "_kiln/launcher.py",
    "_kiln/library.py",  "_kiln/mirror.py",    "_kiln/values.py",
};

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

static bool report_file_problem(Package *package, const char *verb, const char *path) {
    report_error(package->session->diagnostics, (Span){0}, "cannot %s %s: %s", verb, path,
                 strerror(errno));
    return false;
}

static bool copy_file(Package *package, const char *folder, const char *name, const char *to,
                      Recogniser *is_earlier) {
    const char *path = path_join(package->session->arena, folder, name);
    Bytes bytes;
    if (!file_read(package->session->arena, path, &bytes))
        return report_file_problem(package, "read", path);
    add_file(package, to, is_earlier, bytes);
    return true;
}

// $CC may be several words, such as "ccache gcc".
static bool find_compiler(Session *session, StringList *command) {
    const char *preset = getenv("CC");
    const char *words = preset && preset[strspn(preset, " ")] ? preset : "cc";
    for (const char *next = words; *(next += strspn(next, " ")); next += strcspn(next, " "))
        list_push(session->arena, command, arena_string(session->arena, next, strcspn(next, " ")));
    if (command->count && (command->items[0] = program_find(session->arena, command->items[0])))
        return true;
    Diagnostic *error = report_error(session->diagnostics, (Span){0},
                                     "--python needs a C compiler, and '%s' is not there", words);
    add_fix(session->diagnostics, error, "install gcc or clang, or name one in CC");
    return false;
}

static void add_link_arguments(Package *package, StringList *command) {
    Arena *arena = package->session->arena;
    const Installation *installation = &package->installation;
    const char *const arguments[] = {
        "-std=c11", "-O2", "-fPIC", "-fvisibility=hidden", "-shared", "-o", "module.so", "-I",
        installation->include_folder, path_join(arena, installation->python_folder, "launch.c"),
        "entries.c", "module.o",
        // Python calls libkiln too; and each package keeps to its own copy, whatever else is
        // loaded.
        "-Wl,--whole-archive", installation->library, "-Wl,--no-whole-archive", "-Wl,-Bsymbolic",
        "-lm", "-lpthread", "-ldl", package->session->options.debug ? NULL : "-s", NULL};
    for (int i = 0; i < COUNT_OF(arguments); i++)
        list_push(arena, command, arguments[i]);
}

static bool link_library(Package *package, const char *scratch, Bytes object) {
    Session *session = package->session;
    Arena *arena = session->arena;
    StringList command = {0};
    if (!find_compiler(session, &command))
        return false;
    add_link_arguments(package, &command);
    if (!file_write(path_join(arena, scratch, "module.o"), object) ||
        !file_write(path_join(arena, scratch, "entries.c"),
                    string_bytes(emit_python_entries(arena, package->program))))
        return report_file_problem(package, "write in", temporary_root());
    ProcessResult result = process_run(arena, command.items, scratch);
    if (result.succeeded)
        return copy_file(package, scratch, "module.so",
                         arena_printf(arena, "lib%s.so", package->program->module),
                         is_kiln_package_library);
    Diagnostic *error =
        report_error(session->diagnostics, (Span){0}, "%s %s while linking the Python package",
                     command.items[0], result.ending);
    if (*result.output)
        add_note(session->diagnostics, error, (Span){0}, "it said:\n%s", result.output);
    return false;
}

static bool add_library(Package *package, Bytes object) {
    sigset_t before = hold_interrupts();
    const char *scratch = folder_make_temporary(package->session->arena);
    bool linked = scratch ? link_library(package, scratch, object)
                          : report_file_problem(package, "write in", temporary_root());
    if (scratch)
        folder_remove(scratch);
    release_interrupts(&before);
    return linked;
}

bool add_python_package(Session *session, const Program *program, Bytes object,
                        OutputList *outputs) {
    Package package = {session, program, installation_find(session->arena), outputs};
    const Installation *installation = &package.installation;
    if (!installation->python_folder || !installation->include_folder || !installation->library) {
        Diagnostic *error = report_error(session->diagnostics, (Span){0},
                                         "--python needs include/kiln.h, lib/libkiln.a and "
                                         "share/kiln/python, beside kiln's bin");
        add_fix(session->diagnostics, error, "keep the folders of the installation together");
        return false;
    }
    Bytes source = string_bytes(emit_python(session->arena, program));
    outlast_bytecode(session->arena, path_in(&package, "__init__.py"), source);
    add_file(&package, "__init__.py", is_kiln_package, source);
    add_file(&package, "interface.json", is_kiln_interface,
             string_bytes(emit_interface(session->arena, program)));
    add_file(&package, "py.typed", is_never_kiln, string_bytes(""));
    for (int i = 0; i < COUNT_OF(support_files); i++)
        if (!copy_file(&package, installation->python_folder, support_files[i], support_files[i],
                       is_kiln_support))
            return false;
    return add_library(&package, object);
}
