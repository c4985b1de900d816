// Every key of the spec format, for the reader and for the schema.
#pragma once

#include <stdbool.h>

#define SPEC_FORMAT_VERSION "1"

enum { MAX_OVER_INDICES = 4, MAX_GEOMETRY_AXES = 3 };

// The mappings whose keys are fixed, as bits.
typedef enum Owner {
    OWNER_SPEC = 1,
    OWNER_CONSTANT = 2,
    OWNER_FUNCTION = 4,
    OWNER_KERNEL = 8,
    OWNER_PIPELINE = 16,
} Owner;

typedef enum KeyId {
    KEY_KILN,
    KEY_MODULE,
    KEY_IMPORT,
    KEY_CONSTANTS,
    KEY_STRUCTS,
    KEY_FUNCTIONS,
    KEY_KERNELS,
    KEY_PIPELINES,
    KEY_TYPE,
    KEY_VALUE,
    KEY_DOC,
    KEY_TYPE_NAMES,
    KEY_TYPE_CHOICES,
    KEY_SIZES,
    KEY_PARAMS,
    KEY_RETURNS,
    KEY_REQUIRES,
    KEY_OVERLAP,
    KEY_BACKWARD,
    KEY_OVER,
    KEY_TILES,
    KEY_GRID,
    KEY_THREADS,
    KEY_BLOCK,
    KEY_REGISTERS,
    KEY_MATH,
    KEY_CHECKS,
    KEY_BODY,
    KEY_COUNT,
} KeyId;

typedef struct Key {
    const char *name;
    unsigned owners;
    const char *form; // of its value: one of the schema's definitions
    const char *description;
    bool required;
    unsigned excludes; // a bit for each KeyId that cannot stand beside it
} Key;

const Key *key_of(KeyId id);
// KEY_COUNT if none of the owners has a key of that name.
KeyId find_key(const char *name, unsigned owners);
// The key that an unknown name most likely stands for, or NULL.
const char *guess_key(const char *name, Owner owner);
// "kernel". Of several owners, the first.
const char *owner_name(unsigned owners);
