// cuTensorMapEncodeTiled, which refuses what the real one does.
#include "tensor_map.h"
#include "ptx.h"

#include <string.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, MOST_SWIZZLE = 3, MOST_PROMOTION = 3 };

// By CUtensorMapDataType. The packed types after these need a later GPU.
static const uint8_t element_sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

static bool is_valid(const TensorMap *map) {
    for (int axis = 0; axis < map->rank; axis++)
        if (map->extents[axis] - 1 > UINT32_MAX ||
            (axis && (map->strides[axis] % 16 || map->strides[axis] >> 40)))
            return false;
    uint64_t row = map->box[0] * map->strides[0];
    return map->base % 16 == 0 && row % 16 == 0 && (map->span == 16 || row <= map->span);
}

// NOLINTBEGIN(misc-use-internal-linkage): libkiln looks it up by name
__attribute__((visibility("default"))) unsigned
cuTensorMapEncodeTiled(void *result, unsigned type, uint32_t rank, void *base,
                       const uint64_t *extents, const uint64_t *strides, const uint32_t *box,
                       const uint32_t *steps, unsigned interleave, unsigned swizzle,
                       unsigned promotion, unsigned fill) {
    if (!has_context())
        return INVALID_CONTEXT;
    if (!result || (uintptr_t)result % MAP_ALIGNMENT || type >= sizeof element_sizes ||
        rank - 1 >= MAX_RANK || swizzle > MOST_SWIZZLE || promotion > MOST_PROMOTION)
        return INVALID_VALUE;
    TensorMap map = {MAP_MARK, 16U << swizzle, (uintptr_t)base, .rank = (uint16_t)rank};
    bool skips = false;
    for (uint32_t axis = 0; axis < MAX_RANK; axis++) {
        bool is_given = axis < rank;
        if (is_given && (box[axis] - 1 >= 256 || steps[axis] - 1 >= 8))
            return INVALID_VALUE;
        skips |= is_given && steps[axis] > 1;
        map.extents[axis] = is_given ? extents[axis] : 1;
        map.strides[axis] = !axis ? element_sizes[type] : is_given ? strides[axis - 1] : 0;
        map.box[axis] = is_given ? (uint16_t)box[axis] : 1;
    }
    if (!is_valid(&map))
        return INVALID_VALUE;
    if (interleave || fill || skips || map.box[0] * map.strides[0] < map.span)
        fail("a tensor map that interleaves, skips elements, fills with NaN or has a box narrower "
             "than its swizzle is not simulated");
    memcpy(memset(result, 0, MAP_BYTES), &map, sizeof map);
    return 0;
}
// NOLINTEND(misc-use-internal-linkage)
