// Holds libkiln's declarations of the driver against cuda.h, as it compiles. Run, it prints the PTX
// of libkiln's own kernel, for ptxas to judge.
#include "cuda/driver.h"
#include "cuda/mover.h"

#include <cuda.h>
#include <stdio.h>

#define SAME(a, b) _Static_assert(__builtin_types_compatible_p(a, b), #a " is not " #b)
#define AT(ours, field, theirs, their_field)                                                       \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field) &&                       \
                       sizeof((ours *)0)->field == sizeof((theirs *)0)->their_field,               \
                   #field " is not " #their_field)

#define X(name, value, theirs) _Static_assert((value) == (int)(theirs), #name " is not " #theirs);
CUDA_CONSTANTS(X)
#undef X

SAME(CudaResult, CUresult);
SAME(CudaAddress, CUdeviceptr);

_Static_assert(sizeof(CudaCopy2D) == sizeof(CUDA_MEMCPY2D), "the size of CUDA_MEMCPY2D");
#define SIDE(side, prefix)                                                                         \
    AT(CudaCopy2D, side.x, CUDA_MEMCPY2D, prefix##XInBytes);                                       \
    AT(CudaCopy2D, side.y, CUDA_MEMCPY2D, prefix##Y);                                              \
    AT(CudaCopy2D, side.memory_type, CUDA_MEMCPY2D, prefix##MemoryType);                           \
    AT(CudaCopy2D, side.host, CUDA_MEMCPY2D, prefix##Host);                                        \
    AT(CudaCopy2D, side.device, CUDA_MEMCPY2D, prefix##Device);                                    \
    AT(CudaCopy2D, side.pitch, CUDA_MEMCPY2D, prefix##Pitch)
SIDE(from, src);
SIDE(to, dst);
AT(CudaCopy2D, width, CUDA_MEMCPY2D, WidthInBytes);
AT(CudaCopy2D, height, CUDA_MEMCPY2D, Height);

_Static_assert(sizeof(CudaPoolProperties) == sizeof(CUmemPoolProps), "the size of CUmemPoolProps");
AT(CudaPoolProperties, allocation_type, CUmemPoolProps, allocType);
AT(CudaPoolProperties, handle_types, CUmemPoolProps, handleTypes);
AT(CudaPoolProperties, location_type, CUmemPoolProps, location.type);
AT(CudaPoolProperties, location, CUmemPoolProps, location.id);

// Their layouts agree, so the structs can stand for each other in signatures.
#define CudaCopy2D CUDA_MEMCPY2D
#define CudaPoolProperties CUmemPoolProps

#define TEXT(name) #name
#define SYMBOL(name) TEXT(name)

// NOLINTBEGIN(bugprone-macro-parentheses): declarators
#define X(name, suffix, parameters) SAME(__typeof__(&name), CudaResult(*) parameters);
CUDA_FUNCTIONS(X)
#undef X
// NOLINTEND(bugprone-macro-parentheses)

// cuda.h renames a function to the symbol of its newest version. Only this one is asked for by its
// older symbol, because the newer came after CUDA 12.0 and takes the same arguments.
#undef cuEventElapsedTime
#define X(name, suffix, parameters)                                                                \
    _Static_assert(sizeof SYMBOL(name) == sizeof(#name #suffix), "the symbol of " #name);
CUDA_FUNCTIONS(X)
#undef X

int main(void) {
    if ((uintptr_t)CU_STREAM_PER_THREAD != PER_THREAD_STREAM ||
        PER_THREAD_STREAM != LAST_DEFAULT_STREAM ||
        (uintptr_t)CU_STREAM_LEGACY > LAST_DEFAULT_STREAM)
        return 1;
    return fputs(kiln_mover.code->images[0].bytes, stdout) < 0;
}
