// Follows a buffer's address through an entry's PTX, to the loads and stores that use it.
#include "plan/traffic.h"

#include "base/table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE = 256, MAX_WORDS = 12, ADDRESS_BYTES = 8 };

// An instruction's mnemonic, and then its operands one by one, without brackets or braces.
typedef struct PtxLine {
    char text[MAX_LINE];
    char *words[MAX_WORDS];
    int count;
} PtxLine;

typedef struct AddressTracer {
    Arena *arena;
    int offset;
    Table addresses; // the registers that point into the buffer
    AccessWidths traffic;
} AddressTracer;

static void split_line(PtxLine *line, const char *start) {
    size_t length = strcspn(start, ";\n");
    length = length < MAX_LINE ? length : 0;
    memcpy(line->text, start, length);
    line->text[length] = 0;
    line->count = 0;
    char *rest = NULL;
    const char *gaps = " \t,[]{}";
    for (char *word = strtok_r(line->text, gaps, &rest); word && line->count < MAX_WORDS;
         word = strtok_r(NULL, gaps, &rest))
        if (*word != '@')
            line->words[line->count++] = word;
}

static bool is_kind(const PtxLine *line, const char *start) {
    return strncmp(line->words[0], start, strlen(start)) == 0;
}

// As in "ld.global.nc.v4.b32".
static unsigned bytes_moved(const char *mnemonic) {
    const char *type = strrchr(mnemonic, '.');
    const char *vector =
        strstr(mnemonic, ".v2") ? strstr(mnemonic, ".v2") : strstr(mnemonic, ".v4");
    unsigned bits = (unsigned)strtoul(type + strcspn(type, "123456789"), NULL, 10);
    return bits / 8 * (vector ? (unsigned)(vector[2] - '0') : 1);
}

static bool is_address(const AddressTracer *tracer, const char *word) {
    return table_get(&tracer->addresses, word, strcspn(word, "+")) != NULL;
}

static void note_address(AddressTracer *tracer, const char *word) {
    if (!is_address(tracer, word))
        table_put(tracer->arena, &tracer->addresses, word, strlen(word), tracer);
}

static void trace_argument(AddressTracer *tracer, const PtxLine *line) {
    const char *source = line->words[line->count - 1];
    // The results of calls come as parameters too.
    if (!strstr(line->words[0], "64") || strncmp(source, "retval", strlen("retval")) == 0)
        return;
    long first = strtol(source + strcspn(source, "+"), NULL, 10);
    for (int i = 1; i < line->count - 1; i++)
        if (first + (long)(i - 1) * ADDRESS_BYTES == tracer->offset)
            note_address(tracer, line->words[i]);
}

static void trace_line(AddressTracer *tracer, const PtxLine *line) {
    if (is_kind(line, "ld.param")) {
        trace_argument(tracer, line);
    } else if (is_kind(line, "ld.") && is_address(tracer, line->words[line->count - 1])) {
        tracer->traffic.loads |= bytes_moved(line->words[0]);
    } else if (is_kind(line, "st.") && is_address(tracer, line->words[1])) {
        tracer->traffic.stores |= bytes_moved(line->words[0]);
    } else if (is_kind(line, "add.") || is_kind(line, "sub.") || is_kind(line, "mad.") ||
               is_kind(line, "mov.") || is_kind(line, "selp.") || is_kind(line, "cvta.")) {
        for (int i = 2; i < line->count; i++)
            if (is_address(tracer, line->words[i]))
                note_address(tracer, line->words[1]);
    }
}

AccessWidths find_traffic(Arena *arena, const char *ptx, const char *entry, int offset) {
    AddressTracer tracer = {arena, offset};
    const char *start = strstr(ptx, arena_printf(arena, ".entry %s(", entry));
    const char *end = start ? strstr(start, "\n}") : NULL;
    // A block may come before the one that makes its address.
    for (int64_t known = -1; end && known < (int64_t)tracer.addresses.count;) {
        known = (int64_t)tracer.addresses.count;
        for (const char *at = start; at < end; at += strcspn(at, "\n") + 1) {
            PtxLine line;
            split_line(&line, at);
            if (line.count > 2)
                trace_line(&tracer, &line);
        }
    }
    return tracer.traffic;
}
