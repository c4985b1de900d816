// Open addressing, at most half full.
#include "base/map.h"

enum { FIRST_CAPACITY = 16 };

struct MapEntry {
    const void *key;
    union {
        const void *pointer;
        int64_t number;
    };
};

// The key's entry, or the empty one where it belongs.
static MapEntry *find(const Map *map, const void *key) {
    uint32_t at = (uint32_t)((uintptr_t)key * 0x9e3779b97f4a7c15 >> 32);
    for (;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    map->entries = NEW_ARRAY(map->arena, MapEntry, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find(map, old.entries[i].key) = old.entries[i];
}

static MapEntry *claim(Map *map, const void *key) {
    if (2 * map->count >= map->capacity)
        grow(map);
    MapEntry *entry = find(map, key);
    map->count += !entry->key;
    entry->key = key;
    return entry;
}

void *map_get(const Map *map, const void *key) {
    return map->count ? (void *)find(map, key)->pointer : NULL;
}

void map_put(Map *map, const void *key, const void *value) {
    claim(map, key)->pointer = value;
}

int64_t map_number(const Map *map, const void *key) {
    return map->count ? find(map, key)->number : 0;
}

void map_put_number(Map *map, const void *key, int64_t number) {
    claim(map, key)->number = number;
}

bool set_has(const Set *set, const void *member) {
    return map_number(set, member) != 0;
}

bool set_add(Set *set, const void *member) {
    MapEntry *entry = claim(set, member);
    bool is_new = !entry->number;
    entry->number = 1;
    return is_new;
}

void set_remove(Set *set, const void *member) {
    map_put_number(set, member, 0);
}
