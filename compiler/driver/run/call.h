// A kernel with its arguments, as `kiln run` puts it together step by step.
#pragma once

#include "driver/session.h"
#include "driver/values/array.h"

#include <kiln/abi.h>

typedef struct ExtentValue {
    const Variable *variable;
    int64_t value; // or EXTENT_UNKNOWN
} ExtentValue;

typedef struct RunCall {
    const Program *program;
    const Kernel *kernel;
    Array *values; // one for each parameter; an output that was given no value has no data
    LIST(ExtentValue) extents;
    kiln_geometry geometry;
} RunCall;

static inline bool parameter_is_output(const Parameter *parameter) {
    return parameter->access == ACCESS_OUT || parameter->access == ACCESS_INOUT;
}

// Each of these returns false after an error.

// Picks the instance of the kernel `name` that the ARG=VALUE words fit, and reads their values.
bool call_bind(Session *session, const Program *program, const char *name, StringList words,
               RunCall *call);
// Works out the extents that no value gave.
bool call_complete_shapes(Session *session, RunCall *call);

// The extent that `expression` is, if it is a bare one; else NULL.
ExtentValue *call_extent(const RunCall *call, const Expr *expression);

// The call's program with no kernel but its own.
Program *call_program(Arena *arena, const RunCall *call);

typedef struct Timing {
    int launches;
    double median_seconds;
    const char *device;
} Timing;

// Compiles the kernel for a device, or for NULL the default one, launches it, and replaces the
// values of its outputs. With `timing`, it goes on to launch it several times more.
bool call_execute(Session *session, RunCall *call, const char *device, Timing *timing);
