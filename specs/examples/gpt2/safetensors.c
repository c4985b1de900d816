// The file is the header's length in 8 bytes, the header, and the data. The header has entries such
// as "wte.weight":{"dtype":"F32","shape":[50257,768],"data_offsets":[0,154389504]}.
#include "safetensors.h"

#include "common.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

typedef struct Entry {
    Shape shape;
    int64_t offset;
} Entry;

Tensors open_tensors(const char *path) {
    Tensors tensors = {.path = path, .file = fopen(path, "rb")};
    if (!tensors.file)
        FAIL("cannot open %s", path);
    uint64_t length = 0;
    if (fread(&length, sizeof length, 1, tensors.file) != 1 || length > 100000000 ||
        fgetc(tensors.file) != '{')
        FAIL("%s is not a safetensors file", path);

    tensors.header = allocate((int64_t)length, 1);
    for (uint64_t read = 1, kept = 0; read < length; read++) {
        int c = fgetc(tensors.file);
        if (c == EOF)
            FAIL("%s is cut short, within its header", path);
        if (!isspace(c))
            tensors.header[kept++] = (char)c;
    }
    if (fseek(tensors.file, 0, SEEK_END))
        FAIL("cannot seek in %s", path);
    tensors.start = (int64_t)(sizeof length + length);
    tensors.size = ftell(tensors.file) - tensors.start;
    return tensors;
}

void close_tensors(Tensors *tensors) {
    fclose(tensors->file);
    free(tensors->header);
}

// Some files put "transformer." before each name.
static const char *find_entry(const Tensors *tensors, const char *name) {
    const char *entry = NULL;
    for (int prefixed = 0; prefixed < 2 && !entry; prefixed++) {
        char key[128];
        snprintf(key, sizeof key, "\"%s%s\":{", prefixed ? "transformer." : "", name);
        entry = strstr(tensors->header, key);
    }
    return entry;
}

// Where the text ends in the entry, or NULL.
static const char *after(const char *entry, const char *text) {
    const char *found = strstr(entry, text), *end = strchr(entry, '}');
    return found && end && found < end ? found + strlen(text) : NULL;
}

// Reads a list of one or two numbers, and gives how many; or 0 for anything else.
static int read_list(const char *text, int64_t numbers[2]) {
    for (int count = 0; text && count < 2 && isdigit((unsigned char)*text); count++) {
        char *end;
        numbers[count] = strtoll(text, &end, 10);
        if (*end == ']')
            return count + 1;
        text = *end == ',' ? end + 1 : NULL;
    }
    return 0;
}

static Entry read_entry(const Tensors *tensors, const char *name) {
    const char *text = find_entry(tensors, name), *path = tensors->path;
    if (!text)
        FAIL("%s has no tensor %s, so it is not a GPT-2", path, name);
    if (!after(text, "\"dtype\":\"F32\""))
        FAIL("%s: the type of %s is not F32", path, name);
    int64_t extents[2] = {0}, ends[2] = {0};
    int rank = read_list(after(text, "\"shape\":["), extents);
    Shape shape = rank == 1 ? (Shape){1, extents[0]} : (Shape){extents[0], extents[1]};
    if (!rank || read_list(after(text, "\"data_offsets\":["), ends) != 2 || shape.rows < 1 ||
        shape.columns < 1 || shape.rows > 1 << 24 || shape.columns > 1 << 24 ||
        ends[1] - ends[0] != shape.rows * shape.columns * (int64_t)sizeof(float))
        FAIL("%s: the entry of %s is malformed", path, name);
    if (ends[1] > tensors->size)
        FAIL("%s is cut short: %s ends %" PRId64 " bytes past it", path, name,
             ends[1] - tensors->size);
    return (Entry){shape, tensors->start + ends[0]};
}

bool has_tensor(const Tensors *tensors, const char *name) {
    return find_entry(tensors, name);
}

Shape tensor_shape(const Tensors *tensors, const char *name) {
    return read_entry(tensors, name).shape;
}

float *read_tensor(const Tensors *tensors, const char *name, Shape shape) {
    Entry entry = read_entry(tensors, name);
    if (entry.shape.rows != shape.rows || entry.shape.columns != shape.columns)
        FAIL("%s: %s is %" PRId64 " by %" PRId64 ", but the model needs %" PRId64 " by %" PRId64,
             tensors->path, name, entry.shape.rows, entry.shape.columns, shape.rows, shape.columns);
    size_t count = (size_t)(shape.rows * shape.columns);
    float *values = allocate((int64_t)count, sizeof *values);
    if (fseek(tensors->file, entry.offset, SEEK_SET) ||
        fread(values, sizeof *values, count, tensors->file) != count)
        FAIL("cannot read %s", tensors->path);
    return values;
}
