// The reader of JSON values: what it accepts prints as JSON that reads back to the same value.
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static bool read_json(Arena *arena, const char *text, Array *array) {
    DataLiteral literal;
    return !literal_parse(arena, DIALECT_JSON, text, &literal) &&
           !array_from_json(arena, &literal, "x", array);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    Arena arena = {0};
    Array array = pick_array(&arena, data[0]);
    Array again = array;
    // Not in the arena, so that the sanitizer sees a read past its end.
    char *text = strndup((const char *)data + 1, size - 1);
    if (read_json(&arena, text, &array)) {
        const char *printed = as_json(&arena, &array);
        assert(read_json(&arena, printed, &again));
        assert(strcmp(printed, as_json(&arena, &again)) == 0);
    }
    free(text);
    arena_release(&arena);
    return 0;
}
