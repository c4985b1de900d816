// Finds the CUDA toolkit and runs ptxas.
#include "target/toolkit.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "target/warpgroups.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

// ---- Finding it.

// Where pip has put NVIDIA's wheels, if it has put Kiln's in the same environment.
static void add_wheel_roots(Arena *arena, StringList *roots) {
    const char *folder = own_folder(arena);
    if (!folder)
        return;
    Text prefix = {.arena = arena};
    for (const char *next = path_folder(arena, folder); *next; next++)
        text_printf(&prefix, "%s%c", strchr("\\*?[{", *next) ? "\\" : "", *next);
    const char *pattern =
        arena_printf(arena, "%s/{,lib/python3*/*-packages/}nvidia/cu13", text_string(&prefix));
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        list_push(arena, roots, arena_printf(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
}

static StringList usual_roots(Arena *arena) {
    StringList roots = {0};
    const char *const variables[] = {"CUDA_PATH", "CUDA_HOME"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *root = getenv(variables[i]);
        if (root && *root)
            list_push(arena, &roots, root);
    }
    add_wheel_roots(arena, &roots);
    const char *on_path = program_find(arena, "ptxas");
    const char *ptxas = on_path ? path_resolve(arena, on_path) : NULL;
    if (ptxas)
        list_push(arena, &roots, path_folder(arena, path_folder(arena, ptxas)));
    const char *const folders[] = {"/usr/local/cuda", "/opt/cuda"};
    for (int i = 0; i < COUNT_OF(folders); i++)
        list_push(arena, &roots, folders[i]);
    return roots;
}

static Toolkit look_under(Arena *arena, const char *root) {
    // NVIDIA's layout, then that of Debian's package, whose root is /usr.
    const char *const places[] = {"nvvm/libdevice/libdevice.10.bc",
                                  "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"};
    Toolkit toolkit = {.ptxas = program_find(arena, path_join(arena, root, "bin/ptxas"))};
    if (toolkit.ptxas)
        toolkit.ptxas = path_resolve(arena, toolkit.ptxas);
    for (int i = 0; i < COUNT_OF(places) && !toolkit.libdevice; i++)
        if (file_exists(path_join(arena, root, places[i])))
            toolkit.libdevice = path_join(arena, root, places[i]);
    return toolkit;
}

static void report_missing(Diagnostics *diagnostics, const Toolkit *toolkit, StringList roots) {
    Diagnostic *error = report_error(
        diagnostics, (Span){0}, "cannot find %s, which GPU code needs",
        toolkit->ptxas ? "the CUDA toolkit's libdevice (nvvm/libdevice/libdevice.10.bc)"
                       : "the CUDA toolkit's ptxas (bin/ptxas)");
    LIST_EACH (root, &roots)
        add_note(diagnostics, error, (Span){0}, "looked under %s", *root);
    add_fix(
        diagnostics, error,
        "install the toolkit (https://developer.nvidia.com/cuda-downloads) and name its folder "
        "with --cuda-path, or `pip install 'kilnc[cuda]'` if Kiln is from pip; or build for the "
        "CPU alone with `--arch none`");
}

bool toolkit_find(Toolkit *toolkit, Diagnostics *diagnostics, const char *cuda_path) {
    Arena *arena = diagnostics->arena;
    StringList roots = {0};
    if (cuda_path)
        list_push(arena, &roots, cuda_path);
    else
        roots = usual_roots(arena);
    *toolkit = (Toolkit){0};
    LIST_EACH (root, &roots) {
        Toolkit found = look_under(arena, *root);
        if (found.ptxas && (found.libdevice || !toolkit->ptxas))
            *toolkit = found;
        if (toolkit->libdevice)
            return true;
    }
    report_missing(diagnostics, toolkit, roots);
    return false;
}

// ---- Reading what `ptxas -v` prints.

// The number just before `label`, as in "32 registers"; 0 if the label is not there.
static int number_before(const char *line, const char *label) {
    const char *start = strstr(line, label);
    if (!start)
        return 0;
    while (start > line && isdigit((unsigned char)start[-1]))
        start--;
    return (int)strtol(start, NULL, 10);
}

static void raise_to(int *figure, int value) {
    if (value > *figure)
        *figure = value;
}

static void read_figures(EntryResources *entry, const char *line) {
    raise_to(&entry->registers, number_before(line, " registers"));
    raise_to(&entry->stack_bytes, number_before(line, " bytes stack frame"));
    raise_to(&entry->stack_bytes, number_before(line, " bytes cumulative stack size"));
    raise_to(&entry->spill_bytes, number_before(line, " bytes spill stores"));
}

// The functions that an entry calls are listed after it, and count towards it.
EntryResources entry_resources(Arena *arena, const Assembly *assembly, const char *entry) {
    static const char opening[] = "Compiling entry function '";
    // Its messages C7510 to C7520 end like this, and it still succeeds.
    EntryResources used = {
        .is_serial = strstr(assembly->log.data, arena_printf(arena, " function '%s'\n", entry))};
    const char *log = strstr(assembly->log.data, arena_printf(arena, "%s%s'", opening, entry));
    while (log && (log = strchr(log, '\n'))) {
        log++;
        const char *line = arena_string(arena, log, strcspn(log, "\n"));
        if (strstr(line, opening))
            break;
        read_figures(&used, line);
    }
    return used;
}

// ---- Running it.

static bool table_fits(uint64_t offset, uint64_t count, uint64_t entry_size, size_t file_size) {
    return offset <= file_size && count * entry_size <= file_size - offset;
}

// A cubin ends with its tables of sections and segments, so one that was cut short lacks them.
static bool is_whole_cubin(Bytes cubin) {
    Elf64_Ehdr header;
    if (cubin.size < sizeof header)
        return false;
    memcpy(&header, cubin.data, sizeof header);
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           table_fits(header.e_shoff, header.e_shnum, header.e_shentsize, cubin.size) &&
           table_fits(header.e_phoff, header.e_phnum, header.e_phentsize, cubin.size);
}

static bool report_no_scratch(Diagnostics *diagnostics) {
    const char *cause = strerror(errno);
    Diagnostic *error = report_error(diagnostics, (Span){0}, "cannot write ptxas's input in %s: %s",
                                     temporary_root(), cause);
    add_fix(diagnostics, error, "make room there, or set TMPDIR to another folder");
    return false;
}

static void add_log(Diagnostics *diagnostics, Diagnostic *error, const char *log) {
    enum { MOST_LINES = 10 };
    for (int shown = 0; *log && shown < MOST_LINES;) {
        int length = (int)strcspn(log, "\n");
        if (length && log[0] != ' ' && strncmp(log, "ptxas info", strlen("ptxas info")) != 0) {
            add_note(diagnostics, error, (Span){0}, "%.*s", length, log);
            shown++;
        }
        log += length + (log[length] == '\n');
    }
}

static bool is_too_old(const ProcessResult *result) {
    return strstr(result->output, "is not defined for option 'gpu-name'") ||
           strstr(result->output, "Unsupported .version");
}

TargetList toolkit_architectures(Arena *arena, const Toolkit *toolkit, TargetList wanted) {
    TargetList kept = {0};
    LIST_EACH (architecture, &wanted) {
        const char *const arguments[] = {toolkit->ptxas, "-arch", (*architecture)->name,
                                         "--version", NULL};
        ProcessResult result = process_run(arena, arguments, NULL);
        // The oldest stays in any case, so that a toolkit which suits none is an error.
        if (!kept.count || !is_too_old(&result))
            list_push(arena, &kept, *architecture);
    }
    return kept;
}

static void report_too_old(Diagnostics *diagnostics, const Toolkit *toolkit, const char *name) {
    Diagnostic *error =
        report_error(diagnostics, (Span){0}, "%s is too old to build for %s", toolkit->ptxas, name);
    add_fix(diagnostics, error, "name a newer toolkit with --cuda-path, or leave %s out of --arch",
            name);
}

static void report_failure(Diagnostics *diagnostics, const Toolkit *toolkit, const char *name,
                           const ProcessResult *result, const char *folder) {
    Diagnostic *error =
        report_error(diagnostics, (Span){0}, "%s %s while building for %s", toolkit->ptxas,
                     result->succeeded ? "wrote no whole cubin" : result->ending, name);
    add_log(diagnostics, error, result->output);
    add_note(diagnostics, error, (Span){0}, "its input is kept as %s/module.ptx", folder);
    if (result->exited && !result->succeeded)
        add_fix(diagnostics, error,
                "this is a bug in Kiln, not in the spec; please report it with that file");
    else
        add_fix(diagnostics, error,
                "check that memory and %s are not full, and that `kiln doctor` can run ptxas",
                temporary_root());
}

// The cubin records the command, so no temporary path is in it.
static ProcessResult run_ptxas(Arena *arena, const Toolkit *toolkit, const char *architecture,
                               bool line_info, const char *folder) {
    const char *const arguments[] = {toolkit->ptxas,
                                     "-arch",
                                     architecture,
                                     "-v",
                                     "-o",
                                     "module.cubin",
                                     "module.ptx",
                                     line_info ? "-lineinfo" : NULL,
                                     NULL};
    // A third of its start goes on faulting in a heap of 10 MB, unless that has huge pages.
    return process_run_with(arena, arguments, folder,
                            "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216");
}

bool toolkit_assemble(const Toolkit *toolkit, Diagnostics *diagnostics, const Target *architecture,
                      Bytes ptx, bool line_info, Assembly *assembly) {
    Arena *arena = diagnostics->arena;
    *assembly = (Assembly){0};
    const char *folder = folder_make_temporary(arena);
    if (!folder)
        return report_no_scratch(diagnostics);
    if (!file_write(path_join(arena, folder, "module.ptx"), ptx)) {
        report_no_scratch(diagnostics);
        folder_remove(folder);
        return false;
    }
    ProcessResult result = run_ptxas(
        arena, toolkit, is_for_warpgroups(ptx) ? "sm_90a" : architecture->name, line_info, folder);
    bool assembled = result.succeeded &&
                     file_read(arena, path_join(arena, folder, "module.cubin"), &assembly->cubin) &&
                     is_whole_cubin(assembly->cubin);
    if (assembled) {
        assembly->log = string_bytes(result.output);
    } else if (is_too_old(&result)) {
        report_too_old(diagnostics, toolkit, architecture->name);
    } else {
        report_failure(diagnostics, toolkit, architecture->name, &result, folder);
        if (!interrupt_is_waiting())
            return false;
    }
    folder_remove(folder);
    return assembled;
}
