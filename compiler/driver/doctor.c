// `kiln doctor`: what Kiln can find on this machine, and what to do about the rest.
#include "driver/commands.h"

#include "base/process.h"
#include "driver/installation.h"

#include <kiln.h>
#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64 };

PRINTF_LIKE(2) static void print_row(const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-12s", subject);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static bool print_found(const char *subject, const char *path) {
    print_row(subject, "%s", path ? path : "not found");
    return path;
}

static bool examine_installation(Arena *arena) {
    unsigned major = 0, minor = 0, patch = 0;
    LLVMGetVersion(&major, &minor, &patch);
    print_row("kiln", "%s", KILN_VERSION_TEXT);
    print_row("LLVM", "%u.%u.%u", major, minor, patch);
    Installation installation = installation_find(arena);
    bool whole = print_found("std", installation.standard_folder);
    whole &= print_found("headers", installation.include_folder);
    whole &= print_found("libkiln", installation.library);
    if (!whole)
        print_row("", "fix: keep bin/kiln together with the include, lib and share folders of its "
                      "installation");
    return whole;
}

static bool examine_ptxas(Arena *arena, const char *ptxas) {
    ProcessResult result =
        process_run(arena, (const char *const[]){ptxas, "--version", NULL}, NULL);
    const char *release = strstr(result.output, "release ");
    if (result.succeeded && release) {
        print_row("ptxas", "%s, %.*s", ptxas, (int)strcspn(release, ",\n"), release);
        return true;
    }
    print_row("ptxas", "%s %s", ptxas, result.succeeded ? "gives no version" : result.ending);
    print_row("", "fix: install the CUDA toolkit again, or name another with --cuda-path");
    return false;
}

// Having no toolkit is a way to use Kiln, so it fails only if one was named.
static bool examine_toolkit(Session *session) {
    Diagnostics problems = {.arena = session->arena};
    Toolkit toolkit;
    bool found = toolkit_find(&toolkit, &problems, session->options.cuda_path), runs = true;
    if (toolkit.ptxas)
        runs = examine_ptxas(session->arena, toolkit.ptxas);
    else
        print_found("ptxas", NULL);
    print_found("libdevice", toolkit.libdevice);
    LIST_EACH (problem, &problems.list) {
        LIST_EACH (note, &(*problem)->notes)
            print_row("", "%s", note->message);
        print_row("", "fix: %s", (*problem)->fix);
    }
    return runs && (found || !session->options.cuda_path);
}

static void print_device(Arena *arena, const kiln_device_info *device) {
    double gibibytes = (double)device->memory / (1 << 30);
    if (!device->driver_version) {
        print_row(device->id, "%s, %d threads, %.1f GiB", device->name, device->processors,
                  gibibytes);
        return;
    }
    print_row(device->id, "%s, sm_%d, %d multiprocessors, %.1f GiB", device->name,
              device->capability, device->processors, gibibytes);
    const Target *oldest = gpus_known(arena).items[0];
    if (device->capability < oldest->capability)
        print_row("", "Kiln needs %s or later, so it passes this GPU over", oldest->name);
}

static bool examine_devices(Arena *arena) {
    kiln_device_info *devices = NEW_ARRAY(arena, kiln_device_info, MOST_DEVICES);
    int count = 0;
    bool listed = kiln_list_devices(devices, MOST_DEVICES, &count) == KILN_OK;
    int version = listed ? devices[0].driver_version : 0;
    if (version) {
        print_row("driver", "for CUDA %d.%d", version / 1000, version % 1000 / 10);
    } else {
        print_row("driver", "no GPU: %s", kiln_error());
        print_row("",
                  "fix: for an NVIDIA GPU, install its driver and see that nvidia-smi lists it; "
                  "until then kernels run on the CPU");
    }
    for (int i = 0; listed && i < count && i < MOST_DEVICES; i++)
        print_device(arena, &devices[i]);
    return listed;
}

static bool examine_default_device(void) {
    kiln_queue *queue = NULL;
    const char *preset = getenv("KILN_DEVICE");
    bool opened = kiln_open(&queue, NULL) == KILN_OK;
    print_row("default", "%s%s", opened ? kiln_queue_device(queue) : kiln_error(),
              preset && *preset ? " (KILN_DEVICE is set)" : "");
    kiln_close(queue);
    return opened;
}

ExitStatus command_doctor(Session *session) {
    bool healthy = examine_installation(session->arena);
    healthy &= examine_toolkit(session);
    healthy &= examine_devices(session->arena);
    healthy &= examine_default_device();
    return healthy ? STATUS_OK : STATUS_FAILED;
}
