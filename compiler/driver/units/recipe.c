// A short cut to a kernel's units. Their own keys take planning and lowering to find, which is a
// sixth of a build. So the cache also holds a recipe, under the digest of the kernel's sources: the
// units' keys, and the texts that go with them. Without one, the units are still found the long
// way.
#include "driver/units/units.h"

#include <string.h>

// The fields of a recipe. A name, a symbol and bytes follow for each resolution.
enum { RECIPE_KEYS, RECIPE_MESSAGES, RECIPE_POSITIONS, RECIPE_RESOLUTIONS };

// Bytes of the messages that give a line and a column of the spec.
typedef struct StoredPosition {
    uint32_t start, end;
    Landmark landmark;
} StoredPosition;

// Only then are its messages all that has line numbers, and its own body all that it reads.
static bool may_move(const Compilation *compilation, const KernelPlan *kernel) {
    return !kernel->is_internal && kernel->kernel->geometry != GEOMETRY_PIPELINE &&
           !kernel->kernel->is_chooser && !compilation->options->debug &&
           !compilation->options->sanitize;
}

static Digest recipe_key(const Compilation *compilation, const KernelPlan *kernel) {
    const SourceOutline *outline = compilation->outline;
    Digest sources =
        may_move(compilation, kernel) ? digest_for_kernel(outline, kernel->kernel) : outline->whole;
    Hasher hasher;
    hasher_start(&hasher, "recipe");
    hasher_add(&hasher, digest_bytes(&compilation->compiler));
    hasher_add(&hasher, digest_bytes(&compilation->toolkit));
    hasher_add(&hasher, digest_bytes(&sources));
    hasher_add_string(&hasher, kernel->symbol);
    return hasher_finish(&hasher);
}

static Bytes list_positions(const Compilation *compilation, Arena *arena,
                            const KernelPlan *kernel) {
    LIST(StoredPosition) stored = {0};
    LIST_EACH (position, &kernel->positions)
        if (position->span.file == compilation->outline->spec->file)
            list_push(arena, &stored,
                      (StoredPosition){position->start, position->end,
                                       landmark_at(compilation->outline, position->span.start)});
    return (Bytes){(const char *)stored.items, (size_t)stored.count * sizeof(StoredPosition)};
}

void store_recipe(Compilation *compilation, Arena *arena, const KernelPlan *kernel,
                  const KernelCode *code) {
    Text keys = {.arena = arena};
    for (int target = 0; target <= compilation->host; target++)
        if (has_unit(compilation, kernel, target))
            text_append(&keys, &code->units[target].key, sizeof(Digest));
    BytesList fields = {0};
    list_push(arena, &fields, (Bytes){keys.chars, keys.length});
    list_push(arena, &fields, code->messages);
    list_push(arena, &fields, list_positions(compilation, arena, kernel));
    LIST_EACH (resolution, &code->resolutions) {
        list_push(arena, &fields, string_bytes(resolution->name));
        list_push(arena, &fields, string_bytes(resolution->symbol ? resolution->symbol : ""));
        list_push(arena, &fields, resolution->bytes);
    }
    Digest key = recipe_key(compilation, kernel);
    store_entry(compilation, arena, &key, fields);
}

static Bytes with_present_positions(const Compilation *compilation, Arena *arena, Bytes messages,
                                    Bytes positions) {
    const StoredPosition *stored = (const StoredPosition *)positions.data;
    Text text = {.arena = arena};
    size_t copied = 0;
    for (size_t i = 0; i < positions.size / sizeof *stored; i++) {
        text_append(&text, messages.data + copied, stored[i].start - copied);
        add_line_and_column(&text, landmark_span(compilation->outline, stored[i].landmark));
        copied = stored[i].end;
    }
    text_append(&text, messages.data + copied, messages.size - copied);
    return (Bytes){text.chars, text.length};
}

// A kernel has a unit for every target, or only for the last, which is the host.
static bool fetch_units(Compilation *compilation, Arena *arena, Bytes keys, KernelCode *code) {
    int count = (int)(keys.size / sizeof(Digest)), first = compilation->host + 1 - count;
    UnitCode *units = NEW_ARRAY(arena, UnitCode, count);
    for (int i = 0; i < count; i++) {
        units[i].key = ((const Digest *)keys.data)[i];
        if (!fetch_code(compilation, arena, &units[i]))
            return false;
    }
    for (int i = 0; i < count; i++)
        code->units[first + i] = keep_code(compilation, first + i, &units[i]);
    return true;
}

bool follow_recipe(Compilation *compilation, Arena *arena, const KernelPlan *kernel,
                   KernelCode *code) {
    Digest key = recipe_key(compilation, kernel);
    BytesList recipe;
    if (!cache_get(compilation->cache, arena, &key, &recipe) ||
        !fetch_units(compilation, arena, recipe.items[RECIPE_KEYS], code))
        return false;
    const Bytes *fields = recipe.items;
    code->messages =
        keep_bytes(compilation, with_present_positions(compilation, arena, fields[RECIPE_MESSAGES],
                                                       fields[RECIPE_POSITIONS]));
    ResolutionList resolutions = {0};
    for (const Bytes *field = fields + RECIPE_RESOLUTIONS; field < fields + recipe.count;
         field += 3)
        list_push(arena, &resolutions,
                  (Resolution){field[0].data, field[1].size ? field[1].data : NULL, field[2]});
    code->resolutions = keep_resolutions(compilation, resolutions);
    return true;
}
