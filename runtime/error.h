// Each thread's last failure, in words.
#pragma once

#include <kiln.h>

enum { MESSAGE_SIZE = 2048 };

// Makes the text this thread's last error, and returns `status`. kiln_error() may be an argument.
kiln_status kiln_fail(kiln_status status, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));
// Writes out a module's message, whose placeholders stand for `values`.
void kiln_format_message(char text[MESSAGE_SIZE], const char *message, const uint64_t *values);

#define REFUSE(...) kiln_fail(KILN_ERROR_ARGUMENT, __VA_ARGS__)

// Returns from the calling function if a call fails.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        kiln_status tried = (call);                                                                \
        if (tried != KILN_OK)                                                                      \
            return tried;                                                                          \
    } while (0)
