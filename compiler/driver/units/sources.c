// Works on the sources' text and the command's words, so it need not know what the stages make of
// them, and a new key, option or kind of expression is covered without a change here.
#include "driver/units/sources.h"

#include <stdlib.h>
#include <string.h>

static Bytes text_between(const SourceFile *file, uint32_t start, uint32_t end) {
    return (Bytes){file->text + start, end - start};
}

static bool is_in_body(const Spec *spec, uint32_t offset) {
    LIST_EACH (routine, &spec->routines)
        if (routine->body.span.start <= offset && offset < routine->body.span.end)
            return true;
    return false;
}

// An alias could bring a body's text to any other place. An anchor has no space after its `&`.
static bool may_have_anchor(const Spec *spec) {
    const char *text = spec->file->text;
    for (const char *sign = text; (sign = strchr(sign, '&')); sign++)
        if (sign[1] != '&' && sign[1] != ' ' && !is_in_body(spec, (uint32_t)(sign - text)))
            return true;
    return false;
}

static int lowest_first(const void *left, const void *right) {
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    return (first > second) - (first < second);
}

static void find_edges(Arena *arena, SourceOutline *outline) {
    const Spec *spec = outline->spec;
    list_push(arena, &outline->edges, 0);
    if (may_have_anchor(spec))
        return;
    LIST_EACH (routine, &spec->routines)
        if (routine->kind != ROUTINE_FUNCTION) {
            list_push(arena, &outline->edges, routine->body.span.start);
            list_push(arena, &outline->edges, routine->body.span.end);
        }
    qsort(outline->edges.items, (size_t)outline->edges.count, sizeof(uint32_t), lowest_first);
}

static Bytes stretch_text(const SourceOutline *outline, int stretch) {
    const SourceFile *file = outline->spec->file;
    const uint32_t *edge = &outline->edges.items[stretch];
    return text_between(file, edge[0], stretch + 1 < outline->edges.count ? edge[1] : file->length);
}

static void add_options(Hasher *hasher, const CompileOptions *options) {
    hasher_add_number(hasher, (uint64_t)options->origin->settings.count);
    LIST_EACH (word, &options->origin->settings)
        hasher_add_string(hasher, *word);
    // The toolkit has a say in these.
    hasher_add_number(hasher, (uint64_t)options->architectures.count);
    LIST_EACH (architecture, &options->architectures)
        hasher_add_string(hasher, (*architecture)->name);
}

static void add_files(Hasher *hasher, const CompileOptions *options) {
    const Origin *origin = options->origin;
    hasher_add_number(hasher, (uint64_t)origin->specs.count);
    LIST_EACH (spec, &origin->specs) {
        const SourceFile *file = (*spec)->file;
        hasher_add_string(hasher, file->name);
        hasher_add_string(hasher, options->debug ? file->path : "");
        hasher_add(hasher, text_between(file, 0, *spec == origin->spec ? 0 : file->length));
    }
}

// Any body may add to the functions that a parameter can be.
static void add_candidates(Hasher *hasher, const Program *program) {
    hasher_add_number(hasher, (uint64_t)program->candidates.count);
    LIST_EACH (candidates, &program->candidates) {
        hasher_add_string(hasher, candidates->type->name);
        hasher_add_number(hasher, (uint64_t)candidates->functions.count);
        LIST_EACH (function, &candidates->functions)
            hasher_add_string(hasher, (*function)->name);
    }
}

SourceOutline outline_sources(Arena *arena, const Program *program, const CompileOptions *options) {
    SourceOutline outline = {options->origin->spec};
    find_edges(arena, &outline);
    Hasher hasher;
    hasher_start(&hasher, "sources");
    hasher_add_string(&hasher, program->module);
    add_options(&hasher, options);
    add_files(&hasher, options);
    add_candidates(&hasher, program);
    for (int stretch = 0; stretch < outline.edges.count; stretch += 2)
        hasher_add(&hasher, stretch_text(&outline, stretch));
    outline.without_bodies = hasher_finish(&hasher);
    for (int stretch = 1; stretch < outline.edges.count; stretch += 2)
        hasher_add(&hasher, stretch_text(&outline, stretch));
    outline.whole = hasher_finish(&hasher);
    return outline;
}

Digest digest_for_kernel(const SourceOutline *outline, const Kernel *kernel) {
    Hasher hasher;
    hasher_start(&hasher, "kernel's sources");
    hasher_add(&hasher, digest_bytes(&outline->without_bodies));
    LIST_EACH (routine, &outline->spec->routines) {
        Span body = routine->body.span;
        if (strcmp(routine->name.chars, kernel->name) == 0)
            hasher_add(&hasher, text_between(outline->spec->file, body.start, body.end));
    }
    return hasher_finish(&hasher);
}

Landmark landmark_at(const SourceOutline *outline, uint32_t offset) {
    int stretch = outline->edges.count - 1;
    while (outline->edges.items[stretch] > offset)
        stretch--;
    return (Landmark){(uint32_t)stretch, offset - outline->edges.items[stretch]};
}

Span landmark_span(const SourceOutline *outline, Landmark landmark) {
    uint32_t offset = outline->edges.items[landmark.stretch] + landmark.distance;
    return (Span){outline->spec->file, offset, offset};
}
