// What the simulated GPU keeps in the 128 opaque bytes of a tensor map. Axes go innermost first.
#pragma once

#include <stdint.h>

enum { MAX_RANK = 5, MAP_BYTES = 128, MAP_ALIGNMENT = 64, MAP_MARK = 0x70616d74 };

typedef struct TensorMap {
    uint32_t mark;
    uint32_t span; // of the swizzle, in bytes
    uint64_t base;
    uint64_t extents[MAX_RANK];
    uint64_t strides[MAX_RANK]; // in bytes, so the first is an element's size
    uint16_t box[MAX_RANK];
    uint16_t rank;
} TensorMap;
_Static_assert(sizeof(TensorMap) <= MAP_BYTES, "it fits a CUtensorMap");
