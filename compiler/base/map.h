// Tables that say something of an object, found by its address. A pass keeps what it works out in
// these, so that the objects hold no scratch fields.
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct MapEntry MapEntry;

// Start with `Map map = {arena}`. There is no iteration, so no output can depend on addresses.
typedef struct Map {
    Arena *arena;
    MapEntry *entries;
    uint32_t count, capacity;
} Map;

// One map holds pointers or numbers. A key that was never put gives NULL, or 0.
void *map_get(const Map *map, const void *key);
void map_put(Map *map, const void *key, const void *value);
int64_t map_number(const Map *map, const void *key);
void map_put_number(Map *map, const void *key, int64_t number);

typedef Map Set;

bool set_has(const Set *set, const void *member);
// Returns whether it is new there.
bool set_add(Set *set, const void *member);
void set_remove(Set *set, const void *member);
