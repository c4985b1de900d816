// What the files that write a stub share.
#pragma once

#include "base/text.h"
#include "emit/c_names.h"

typedef struct StubWriter {
    Text *out;
    const CNames *names;
    Arena *arena;
    Family family;
    LIST(int) deciders; // the parameters whose types choose an instance
} StubWriter;

static inline const Parameter *parameter_at(const Kernel *kernel, int position) {
    return &kernel->parameters.items[position];
}

// ---- stubs.c
// The type that a caller thinks of the argument as having.
const char *given_type(const StubWriter *writer, const Parameter *parameter);
// The type that takes any suitable number and keeps what the object needs, or NULL.
const char *carrier_type(const Parameter *parameter);
bool is_real_value(const Parameter *parameter);
bool is_decider(const StubWriter *writer, int position);
// The types of the deciders in this instance, with commas between them.
const char *instance_key(const StubWriter *writer, const Kernel *kernel);
// What comes before the kernel's own parameters: the queue, and the geometry if a caller gives it.
StringList leading_parameters(const StubWriter *writer, const Kernel *kernel, const char *queue,
                              const char *geometry);

// ---- stub_macros.c
void write_checking_macro(const StubWriter *writer, const char *name);
