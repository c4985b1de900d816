// Takes a file through the reader's steps, and follows its imports.
#include "spec/read.h"

#include "spec/declarations.h"
#include "spec/encoding.h"
#include "spec/locate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// One file, however many paths lead to it.
typedef struct Opened {
    Location location;
    const struct Opened *importer; // that first led here
    Span import;                   // where it did
    int depth;
    bool finished;
    Spec *spec; // NULL if there was nothing to check
} Opened;

static Spec *read_location(SpecReader *reader, Opened opened);

static void add_import(SpecReader *reader, const Opened *importer, Snippet path) {
    Spec *imported = NULL;
    if (importer->depth == MAX_IMPORT_DEPTH) {
        report_error(reader->diagnostics, path.span, "imports nest deeper than the limit of %d",
                     MAX_IMPORT_DEPTH);
    } else {
        Location location = locate_import(reader, path);
        if (location.path)
            imported = read_location(
                reader, (Opened){location, importer, path.span, .depth = importer->depth + 1});
    }
    Spec *spec = importer->spec;
    spec->broken |= !imported || imported->broken;
    LIST_EACH (earlier, &spec->imports)
        if (*earlier == imported)
            return;
    if (imported)
        list_push(reader->arena, &spec->imports, imported);
}

static Spec *read_opened(SpecReader *reader, Opened *opened, Bytes bytes) {
    Reading reading = {reader->arena, reader->diagnostics, NULL, reader->diagnostics->error_count};
    reading.file = decode_source(reader->diagnostics, reader->arena, opened->location.path,
                                 opened->location.name, bytes);
    const YamlNode *root = reading.file ? parse_document(&reading) : NULL;
    SnippetList imports = {0};
    opened->spec = root ? read_declarations(&reading, root, &imports) : NULL;
    for (int i = 0; opened->spec && i < imports.count; i++) {
        add_import(reader, opened, imports.items[i]);
        if (too_many_errors(&reading))
            opened->spec = NULL;
    }
    if (opened->spec)
        list_push(reader->arena, &reader->specs, opened->spec);
    opened->finished = true;
    return opened->spec;
}

// Stops one byte past the limit, so that an endless pipe ends too. The caller frees the bytes.
// Returns NULL, with errno set, if the file cannot be read.
static char *load(const char *path, size_t *size) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return NULL;
    // Pages that are never touched cost nothing.
    char *bytes = malloc(MAX_SPEC_BYTES + 1);
    *size = bytes ? fread(bytes, 1, MAX_SPEC_BYTES + 1, stream) : 0;
    bool failed = ferror(stream);
    int cause = errno;
    fclose(stream);
    if (failed) {
        free(bytes);
        bytes = NULL;
    }
    errno = cause;
    return bytes;
}

static void report_cycle(SpecReader *reader, const Opened *again, const Opened *first) {
    const char *chain = first->location.name;
    for (const Opened *link = again->importer; link && link->depth >= first->depth;
         link = link->importer)
        chain = arena_printf(reader->arena, "%s -> %s", link->location.name, chain);
    Diagnostic *error =
        report_error(reader->diagnostics, again->import, "these imports form a cycle: %s", chain);
    for (const Opened *link = again->importer; link && link != first; link = link->importer)
        add_note(reader->diagnostics, error, link->import, "%s is imported here",
                 link->location.name);
    add_fix(reader->diagnostics, error, "move what they share to a file that imports none of them");
}

static Spec *report_unreadable(SpecReader *reader, const Opened *opened) {
    report_error(reader->diagnostics, opened->import, "cannot read %s: %s", opened->location.path,
                 strerror(errno));
    return NULL;
}

static Spec *read_location(SpecReader *reader, Opened opened) {
    struct stat status;
    if (stat(opened.location.path, &status) != 0)
        return report_unreadable(reader, &opened);
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    const Opened *known = table_get(&reader->opened, identity, sizeof identity);
    if (known && known->finished)
        return known->spec;
    if (known) {
        report_cycle(reader, &opened, known);
        return NULL;
    }
    size_t size = 0;
    char *bytes = load(opened.location.path, &size);
    if (!bytes)
        return report_unreadable(reader, &opened);
    Opened *kept = arena_copy(reader->arena, &opened, sizeof opened);
    table_put(reader->arena, &reader->opened, identity, sizeof identity, kept);
    list_push(reader->arena, &reader->files, opened.location.path);
    Bytes copy = {arena_copy(reader->arena, bytes, size), size};
    free(bytes);
    return read_opened(reader, kept, copy);
}

Spec *spec_read_file(SpecReader *reader, const char *path) {
    Location location = locate_root(reader, arena_string(reader->arena, path, strlen(path)));
    return location.path ? read_location(reader, (Opened){.location = location}) : NULL;
}

Spec *spec_read_bytes(SpecReader *reader, const char *path, Bytes bytes) {
    Opened opened = {.location = location_of(arena_string(reader->arena, path, strlen(path)))};
    return read_opened(reader, &opened, bytes);
}
