// Opens a device, compiles a call's kernel for it alone, and launches it through its stub.
#include "driver/run/call.h"

#include "driver/run/printing.h"
#include "target/jit.h"

#include <kiln.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_TIMED_LAUNCHES = 3, MOST_TIMED_LAUNCHES = 15 };
#define ENOUGH_TIMED_SECONDS 2.0

typedef struct Execution {
    Session *session;
    RunCall *call;
    int count; // of parameters
    kiln_queue *queue;
    LoadedEntry code;
    kiln_rt_buffer *buffers; // one for each parameter; those passed by value leave theirs unused
    const void **arguments;
    Array *results;
} Execution;

// Reports libkiln's own words for a failure.
static bool succeeds(Execution *execution, kiln_status status) {
    if (status != KILN_OK)
        report_error(execution->session->diagnostics, (Span){0}, "%s", kiln_error());
    return status == KILN_OK;
}

// ---- The device, and code for it.

static bool queue_is(const kiln_queue *queue, const char *kind) {
    return strncmp(kiln_queue_device(queue), kind, strlen(kind)) == 0;
}

static bool open_device(Execution *execution, const char *device) {
    Session *session = execution->session;
    const Options *options = &session->options;
    if (!succeeds(execution, kiln_open(&execution->queue, device)))
        return false;
    const char *preset = getenv("KILN_DEVICE");
    if (device || (preset && *preset) || !queue_is(execution->queue, "cuda"))
        return true;
    // Nobody asked for the GPU, so it is used only if there can be code for it.
    if (options->architectures_given ? options->architectures.count
                                     : options->cuda_path || session_has_toolkit(session))
        return true;
    if (!options->architectures_given)
        report_warning(
            session->diagnostics, (Span){0},
            "running on the CPU, because the GPU needs a CUDA toolkit; see `kiln doctor`");
    kiln_close(execution->queue);
    return succeeds(execution, kiln_open(&execution->queue, "cpu"));
}

// A GPU that is newer than any that Kiln knows runs the newest one's PTX.
static bool add_own_architecture(Execution *execution, TargetList *architectures) {
    Session *session = execution->session;
    kiln_device_info info;
    if (!succeeds(execution, kiln_queue_info(execution->queue, &info)))
        return false;
    TargetList known = gpus_known(session->arena);
    for (int i = known.count - 1; i >= 0; i--)
        if (known.items[i]->capability <= info.capability) {
            list_push(session->arena, architectures, known.items[i]);
            return true;
        }
    Diagnostic *error =
        report_error(session->diagnostics, (Span){0}, "the %s is sm_%d, and Kiln needs %s or later",
                     info.name, info.capability, known.items[0]->name);
    add_fix(session->diagnostics, error, "run with `--device cpu`");
    return false;
}

static bool load_code(Execution *execution) {
    Session *session = execution->session;
    CompileOptions options = session_compile_options(session);
    options.sanitize |= queue_is(execution->queue, "check");
    bool on_gpu = queue_is(execution->queue, "cuda");
    if (!on_gpu || !session->options.architectures_given) {
        options.architectures = (TargetList){0};
        if (on_gpu && !add_own_architecture(execution, &options.architectures))
            return false;
    }
    const Program *program = call_program(session->arena, execution->call);
    const char *symbol = kernel_entry_symbol(session->arena, program, program_fingerprint(program),
                                             execution->call->kernel);
    Compiled compiled;
    return session_compile(session, program, &options, &compiled) &&
           jit_load(session->diagnostics, compiled.object, symbol, &execution->code);
}

// ---- The arguments.

static const Parameter *parameter_at(const Execution *execution, int position) {
    return &execution->call->kernel->parameters.items[position];
}

static int64_t element_count(const Array *value) {
    return array_size(value) / value->element->size;
}

static const void *argument_by_value(Arena *arena, const Array *value) {
    const Type *type = value->element;
    if (type->kind == TYPE_SCALAR && scalar_is_integer(type->scalar))
        return NEW(arena, kiln_rt_integer, load_integer(type->scalar, value->data),
                   scalar_is_signed(type->scalar));
    return arena_copy(arena, value->data, (size_t)type->size); // aligned, which a file's may not be
}

static bool fill_buffer(Execution *execution, int position) {
    const Array *value = &execution->call->values[position];
    const kiln_rt_buffer *buffer = &execution->buffers[position];
    uint32_t rank = (uint32_t)value->rank, size = (uint32_t)value->element->size;
    // The check device can find a read of what was never written only if it is left so.
    if (!value->data && queue_is(execution->queue, "check"))
        return true;
    return succeeds(execution, value->data
                                   ? kiln_untyped_upload(execution->queue, buffer, rank, size,
                                                         value->data, element_count(value))
                                   : kiln_rt_clear(execution->queue, buffer, rank, size));
}

static bool make_buffer(Execution *execution, int position) {
    const Array *value = &execution->call->values[position];
    if (kiln_untyped_alloc(execution->queue, &execution->buffers[position], (uint32_t)value->rank,
                           (uint32_t)value->element->size, value->shape) == KILN_OK)
        return fill_buffer(execution, position);
    report_error(execution->session->diagnostics, (Span){0}, "cannot allocate %s, %s: %s",
                 parameter_at(execution, position)->variable->name,
                 array_describe(execution->session->arena, value), kiln_error());
    return false;
}

static bool make_arguments(Execution *execution) {
    for (int i = 0; i < execution->count; i++) {
        bool is_buffer = parameter_is_buffer(parameter_at(execution, i));
        if (is_buffer && !make_buffer(execution, i))
            return false;
        execution->arguments[i] =
            is_buffer ? &execution->buffers[i]
                      : argument_by_value(execution->session->arena, &execution->call->values[i]);
    }
    execution->arguments[execution->count] = &execution->call->geometry;
    return true;
}

static bool fetch_results(Execution *execution) {
    for (int i = 0; i < execution->count; i++) {
        Array *result = &execution->results[i];
        *result = execution->call->values[i];
        if (!parameter_is_output(parameter_at(execution, i)))
            continue;
        kiln_rt_clear_unwritten(execution->queue, &execution->buffers[i]);
        result->data = arena_allocate(execution->session->arena, (size_t)array_size(result));
        if (!succeeds(execution,
                      kiln_untyped_download(execution->queue, &execution->buffers[i],
                                            (uint32_t)result->rank, (uint32_t)result->element->size,
                                            result->data, element_count(result))))
            return false;
    }
    return true;
}

// ---- Launches.

static bool launch(Execution *execution) {
    return succeeds(execution, execution->code.entry(execution->queue, execution->arguments));
}

// The outputs are set back first, so that every launch does the work that the first did.
static bool time_launch(Execution *execution, kiln_event *start, kiln_event *end, double *seconds) {
    for (int i = 0; i < execution->count; i++)
        if (parameter_is_output(parameter_at(execution, i)) && !fill_buffer(execution, i))
            return false;
    return succeeds(execution, kiln_event_record(execution->queue, start)) && launch(execution) &&
           succeeds(execution, kiln_event_record(execution->queue, end)) &&
           succeeds(execution, kiln_sync(execution->queue)) &&
           succeeds(execution, kiln_event_elapsed(seconds, start, end));
}

static int compare_seconds(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static bool take_median(Execution *execution, kiln_event *start, kiln_event *end, Timing *timing) {
    double samples[MOST_TIMED_LAUNCHES], total = 0;
    int count = 0;
    while (count < LEAST_TIMED_LAUNCHES || count % 2 == 0 ||
           (count < MOST_TIMED_LAUNCHES && total < ENOUGH_TIMED_SECONDS)) {
        if (!time_launch(execution, start, end, &samples[count]))
            return false;
        total += samples[count++];
    }
    qsort(samples, (size_t)count, sizeof samples[0], compare_seconds);
    const char *device = kiln_queue_device(execution->queue);
    *timing = (Timing){count, samples[count / 2],
                       arena_string(execution->session->arena, device, strlen(device))};
    return true;
}

static bool time_launches(Execution *execution, Timing *timing) {
    kiln_event *start = NULL, *end = NULL;
    bool timed = succeeds(execution, kiln_event_create(execution->queue, &start)) &&
                 succeeds(execution, kiln_event_create(execution->queue, &end)) &&
                 take_median(execution, start, end, timing);
    kiln_event_destroy(start);
    kiln_event_destroy(end);
    return timed;
}

static bool launch_and_time(Execution *execution, Timing *timing) {
    session_flush(execution->session);
    Printing printing;
    printing_begin(&printing);
    bool done = launch(execution) && succeeds(execution, kiln_sync(execution->queue)) &&
                fetch_results(execution);
    printing.muted = true;
    done = done && (!timing || time_launches(execution, timing));
    printing_end(&printing);
    return done;
}

bool call_execute(Session *session, RunCall *call, const char *device, Timing *timing) {
    int count = call->kernel->parameters.count;
    Execution execution = {.session = session,
                           .call = call,
                           .count = count,
                           .buffers = NEW_ARRAY(session->arena, kiln_rt_buffer, count),
                           .arguments = NEW_ARRAY(session->arena, const void *, count + 1),
                           .results = NEW_ARRAY(session->arena, Array, count)};
    bool done = open_device(&execution, device) && load_code(&execution) &&
                make_arguments(&execution) && launch_and_time(&execution, timing);
    kiln_close(execution.queue); // the device's only queue, so this frees the buffers
    jit_unload(&execution.code);
    if (done)
        memcpy(call->values, execution.results, sizeof(Array) * (size_t)count);
    return done;
}
