// What linking must know of each host: the relocations in LLVM's position-independent code.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { JUMP_BYTES = 16 };

// What a relocation wants the address of.
typedef enum RelocationRoute {
    ROUTE_SYMBOL,
    ROUTE_CALL, // the symbol, or a jump to it
    ROUTE_SLOT, // a word that holds the symbol's address
} RelocationRoute;

typedef struct HostLinking {
    uint64_t page_bytes;         // the most that a system has
    uint32_t absolute, relative; // the relocations that store an address: a symbol's, or one's own
    RelocationRoute (*route)(uint32_t type);
    // `bytes` will be at the address `place`. False for an unknown type, or a target out of reach.
    bool (*patch)(char *bytes, uint32_t type, uint64_t place, uint64_t target);
    // Writes a jump to the address that `slot` holds.
    void (*write_jump)(char *bytes, uint64_t place, uint64_t slot);
} HostLinking;

// `machine` is EM_X86_64 or EM_AARCH64.
const HostLinking *host_linking(int machine);
