// A bounded folder of entries, each named by the digest of all that it depends on. Nothing here can
// fail: what cannot be read whole is missing, and what cannot be written is forgotten. Threads and
// processes may share it.
#pragma once

#include "base/list.h"
#include "driver/units/digest.h"

#include <stdbool.h>

typedef struct Cache Cache;
typedef LIST(Bytes) BytesList;

// $KILN_CACHE, else kiln under $XDG_CACHE_HOME or ~/.cache; NULL if none of those is set.
const char *cache_folder(Arena *arena);

Cache *cache_open(Arena *arena, const char *folder);
// The fields are aligned to 8 bytes, and each is followed by a NUL.
bool cache_get(const Cache *cache, Arena *arena, const Digest *key, BytesList *fields);
void cache_put(Cache *cache, Arena *arena, const Digest *key, BytesList fields);
// Drops the least recently used entries, wherever new ones have passed the bound.
void cache_trim(const Cache *cache, Arena *arena);
