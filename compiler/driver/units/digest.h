// BLAKE3 digests, which name what is in the cache.
#pragma once

#include "base/text.h"

#include <llvm-c/blake3.h>

typedef struct Digest {
    uint8_t bytes[LLVM_BLAKE3_OUT_LEN];
} Digest;

typedef llvm_blake3_hasher Hasher;

// `kind` keeps digests of different sorts of thing apart.
static inline void hasher_start(Hasher *hasher, const char *kind) {
    llvm_blake3_hasher_init_derive_key(hasher, kind);
}

static inline void hasher_add_number(Hasher *hasher, uint64_t number) {
    llvm_blake3_hasher_update(hasher, &number, sizeof number);
}

// With its size, so that no two sequences run together into the same bytes.
static inline void hasher_add(Hasher *hasher, Bytes bytes) {
    hasher_add_number(hasher, bytes.size);
    llvm_blake3_hasher_update(hasher, bytes.data, bytes.size);
}

static inline void hasher_add_string(Hasher *hasher, const char *string) {
    hasher_add(hasher, string_bytes(string));
}

static inline Bytes digest_bytes(const Digest *digest) {
    return (Bytes){(const char *)digest->bytes, sizeof digest->bytes};
}

static inline Digest hasher_finish(const Hasher *hasher) {
    Digest digest;
    llvm_blake3_hasher_finalize(hasher, digest.bytes, sizeof digest.bytes);
    return digest;
}
