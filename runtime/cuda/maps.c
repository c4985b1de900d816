// Makes the tensor maps through which TMA reads and writes buffers.
#include "cuda/gpu.h"

#include <string.h>

enum { MAX_AXES = 4, GRAIN = 16 };

// The driver's numbers. TMA moves bits, so any type of the right size will do.
enum { TYPE_U8 = 0, TYPE_U16 = 1, TYPE_U32 = 2, TYPE_U64 = 4 };
enum { NOT_INTERLEAVED = 0, SWIZZLE_128 = 3, FETCH_128 = 2, ZEROS_OUTSIDE = 0 };

static unsigned type_of_size(uint32_t size) {
    return size == 1 ? TYPE_U8 : size == 2 ? TYPE_U16 : size == 4 ? TYPE_U32 : TYPE_U64;
}

// The driver lists the axes from the last to the first.
static kiln_status encode(const kiln_rt_map *map, char *place) {
    static const uint32_t every_element[MAX_AXES] = {1, 1, 1, 1};
    kiln_rt_buffer buffer;
    memcpy(&buffer, place, sizeof buffer);
    uint64_t extents[MAX_AXES], pitches[MAX_AXES];
    uint32_t box[MAX_AXES];
    bool suits = buffer.address % GRAIN == 0;
    for (uint32_t i = 0; i < map->rank; i++) {
        uint32_t axis = map->rank - 1 - i;
        extents[i] = (uint64_t)buffer.shape[axis];
        pitches[i] =
            i && extents[i] > 1 ? (uint64_t)buffer.strides[axis] * map->element_size : GRAIN;
        box[i] = map->box[axis];
        suits &= extents[i] > 0 && pitches[i] % GRAIN == 0;
    }
    if (!suits)
        return KILN_OK;
    return CUDA(cuTensorMapEncodeTiled, (CudaTensorMap *)place, type_of_size(map->element_size),
                map->rank, kiln_pointer_to(buffer.address), extents, pitches + 1, box,
                every_element, NOT_INTERLEAVED, SWIZZLE_128, FETCH_128, ZEROS_OUTSIDE);
}

kiln_status kiln_cuda_make_maps(const kiln_rt_kernel *kernel, kiln_rt_block *block) {
    for (uint32_t i = 0; i < kernel->map_count; i++)
        TRY(encode(&kernel->maps[i], (char *)block + kernel->maps[i].offset));
    return KILN_OK;
}
