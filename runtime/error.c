// Each thread's last failure, in words.
#include "error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 32 };

static _Thread_local char last_error[MESSAGE_SIZE];

const char *kiln_error(void) {
    return last_error;
}

kiln_status kiln_fail(kiln_status status, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_error, text, strlen(text) + 1);
    return status;
}

// Uses the fewest digits that read back as the same value, as a float if it is one.
static void print_real(char text[NUMBER_SIZE], uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    bool is_float = (double)(float)value == value;
    for (int digits = 6; digits <= 17; digits++) {
        (void)snprintf(text, NUMBER_SIZE, "%.*g", digits, value);
        if (is_float ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            return;
    }
}

static void print_value(char text[NUMBER_SIZE], char style, uint64_t bits) {
    if (style == 'f')
        print_real(text, bits);
    else if (style == 'u')
        (void)snprintf(text, NUMBER_SIZE, "%" PRIu64, bits);
    else
        (void)snprintf(text, NUMBER_SIZE, "%" PRId64, (int64_t)bits);
}

static bool is_placeholder(const char *text) {
    return text[0] == KILN_RT_PLACEHOLDER && text[1] >= 'a' && text[1] < 'a' + KILN_RT_VALUES &&
           text[2];
}

void kiln_format_message(char text[MESSAGE_SIZE], const char *message, const uint64_t *values) {
    char *end = text;
    while (*message && end < text + MESSAGE_SIZE - NUMBER_SIZE) {
        if (is_placeholder(message)) {
            print_value(end, message[2], values[message[1] - 'a']);
            end += strlen(end);
            message += 3;
        } else {
            *end++ = *message++;
        }
    }
    *end = '\0';
}

const char *kiln_rt_message(const char *messages, uint64_t number) {
    for (; number; number--)
        messages += strlen(messages) + 1;
    return messages;
}

kiln_status kiln_rt_refuse(const char *message, const uint64_t *values) {
    kiln_format_message(last_error, message, values);
    return KILN_ERROR_ARGUMENT;
}
