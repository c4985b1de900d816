/* Buffers to and from DLPack tensors, with no copy. This header is optional: it needs
 * <dlpack/dlpack.h>, version 0.6 or later, which libkiln does not.
 *
 *   kiln_from_dlpack(queue, &buffer, const DLTensor *tensor)
 *       Wraps the tensor's memory, after checking its element type, rank and device.
 *   kiln_to_dlpack(queue, DLManagedTensor **tensor, buffer)
 *       Describes the buffer. The tensor's deleter frees the description, and not the memory.
 *
 * Neither waits: order the queue with the other side's stream yourself. Elements must be scalars.
 */
#ifndef KILN_DLPACK_H
#define KILN_DLPACK_H

#include "../kiln.h"

#include <dlpack/dlpack.h>
#include <stdlib.h>

/* Each element with its DLDataTypeCode. kDLBool, 6, came with DLPack 0.8; kDLFloat8_e4m3fn, 10,
 * and kDLFloat8_e5m2, 12, with 1.1. */
/* clang-format off */
#define KILN_DLPACK_TYPES_(X)                                                                      \
    X(bool, 6) X(int8_t, kDLInt) X(int16_t, kDLInt) X(int32_t, kDLInt) X(int64_t, kDLInt)          \
    X(uint8_t, kDLUInt) X(uint16_t, kDLUInt) X(uint32_t, kDLUInt) X(uint64_t, kDLUInt)             \
    X(kiln_f16, kDLFloat) X(float, kDLFloat) X(double, kDLFloat) X(kiln_bf16, kDLBfloat)           \
    X(kiln_c64, kDLComplex) X(kiln_c128, kDLComplex) X(kiln_f8e4m3, 10) X(kiln_f8e5m2, 12)
/* clang-format on */

static inline DLDevice kiln_dlpack_device(const kiln_queue *queue) {
    const char *id = kiln_queue_device(queue);
    DLDevice device = {kDLCPU, 0};
    if (id[0] == 'c' && id[1] == 'u') {
        device.device_type = kDLCUDA;
        device.device_id = (int)strtol(id + sizeof "cuda", NULL, 10);
    }
    return device;
}

/* Pinned and managed memory suit any device. */
static inline bool kiln_dlpack_reaches(DLDevice ours, DLDevice theirs) {
    return theirs.device_type == kDLCUDAHost || theirs.device_type == kDLCUDAManaged ||
           (theirs.device_type == ours.device_type &&
            (ours.device_type == kDLCPU || theirs.device_id == ours.device_id));
}

static inline kiln_status kiln_untyped_from_dlpack(kiln_queue *queue, kiln_rt_buffer *buffer,
                                                   uint32_t rank, uint32_t element_size,
                                                   uint8_t code, const DLTensor *tensor) {
    if (!queue || !tensor)
        return kiln_rt_refuse("kiln_from_dlpack: the queue or the tensor is null", NULL);
    const DLDevice device = kiln_dlpack_device(queue);
    const uint64_t values[KILN_RT_VALUES] = {tensor->dtype.code,
                                             tensor->dtype.bits,
                                             tensor->dtype.lanes,
                                             code,
                                             UINT64_C(8) * element_size,
                                             (uint64_t)tensor->ndim,
                                             rank,
                                             (uint64_t)tensor->device.device_type,
                                             (uint64_t)tensor->device.device_id,
                                             (uint64_t)device.device_id};
    if (values[0] != values[3] || values[1] != values[4] || values[2] != 1)
        return kiln_rt_refuse(
            "kiln_from_dlpack: the tensor's element type is {code \1au, \1bu bits, "
            "\1cu lanes}, but the buffer's is {code \1du, \1eu bits, 1 lane}",
            values);
    if (values[5] != rank)
        return kiln_rt_refuse("kiln_from_dlpack: the tensor has rank \1fd, but the buffer \1gd",
                              values);
    if (!kiln_dlpack_reaches(device, tensor->device))
        return kiln_rt_refuse(device.device_type == kDLCPU
                                  ? "kiln_from_dlpack: the tensor is on device \1id of type \1hd, "
                                    "but the queue is on the CPU"
                                  : "kiln_from_dlpack: the tensor is on device \1id of type \1hd, "
                                    "but the queue is on cuda:\1jd",
                              values);
    const char *first = tensor->data ? (const char *)tensor->data + tensor->byte_offset : NULL;
    return kiln_untyped_wrap(queue, buffer, rank, element_size, first, tensor->shape,
                             tensor->strides);
}

typedef struct kiln_dlpack_export {
    DLManagedTensor managed;
    kiln_rt_buffer buffer;
} kiln_dlpack_export;

static inline void kiln_dlpack_delete(DLManagedTensor *tensor) {
    free(tensor);
}

static inline kiln_status kiln_untyped_to_dlpack(kiln_queue *queue, DLManagedTensor **tensor,
                                                 const kiln_rt_buffer *buffer, uint32_t rank,
                                                 uint32_t element_size, uint8_t code) {
    const kiln_rt_parameter parameter = {"buffer", NULL, 0, rank, element_size, 1, KILN_RT_STRIDED};
    const kiln_rt_signature signature = {"kiln_to_dlpack", &parameter, 1};
    const void *const arguments[] = {buffer};
    uint32_t kind;
    if (!tensor)
        return kiln_rt_refuse("kiln_to_dlpack: the place for the tensor is null", NULL);
    *tensor = NULL;
    kiln_status status = kiln_rt_admit(queue, &signature, arguments, &kind);
    if (status != KILN_OK)
        return status;
    kiln_dlpack_export *made = (kiln_dlpack_export *)calloc(1, sizeof *made);
    if (!made) {
        kiln_rt_refuse("kiln_to_dlpack: the host is out of memory", NULL);
        return KILN_ERROR_MEMORY;
    }
    made->buffer = *buffer;
    DLTensor *described = &made->managed.dl_tensor;
    described->data = (void *)(uintptr_t)buffer->address; /* NOLINT(performance-no-int-to-ptr) */
    described->device = kiln_dlpack_device(queue);
    described->ndim = (int)rank;
    described->dtype.code = code;
    described->dtype.bits = (uint8_t)(8 * element_size);
    described->dtype.lanes = 1;
    described->shape = made->buffer.shape;
    described->strides = made->buffer.strides;
    made->managed.deleter = kiln_dlpack_delete;
    *tensor = &made->managed;
    return KILN_OK;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#ifdef __cplusplus

#define KILN_DLPACK_CODE_(type, code)                                                              \
    static inline uint8_t kiln_dlpack_code(const type *) {                                         \
        return code;                                                                               \
    }
KILN_DLPACK_TYPES_(KILN_DLPACK_CODE_)

template <class Buffer>
static inline kiln_status kiln_from_dlpack(kiln_queue *queue, Buffer *buffer,
                                           const DLTensor *tensor) {
    namespace k = kiln_detail;
    return kiln_untyped_from_dlpack(queue, k::raw(buffer), k::rank<Buffer>, k::size<Buffer>,
                                    kiln_dlpack_code(static_cast<k::element<Buffer> *>(nullptr)),
                                    tensor);
}

template <class Buffer>
static inline kiln_status kiln_to_dlpack(kiln_queue *queue, DLManagedTensor **tensor,
                                         const Buffer &buffer) {
    namespace k = kiln_detail;
    return kiln_untyped_to_dlpack(queue, tensor, k::raw_value(buffer), k::rank<Buffer>,
                                  k::size<Buffer>,
                                  kiln_dlpack_code(static_cast<k::element<Buffer> *>(nullptr)));
}

#else

/* clang-format off */
#define KILN_DLPACK_CASE_(type, code) , type *: code
/* clang-format on */
#define KILN_DLPACK_CODE_(buffer)                                                                  \
    _Generic((buffer).kiln_element KILN_DLPACK_TYPES_(KILN_DLPACK_CASE_))

#define kiln_from_dlpack(queue, buffer, tensor)                                                    \
    __extension__({                                                                                \
        KILN_NEW_BUFFER_(kiln_made, buffer, "kiln_from_dlpack: `buffer`");                         \
        __auto_type kiln_tensor = (tensor);                                                        \
        _Static_assert(KILN_SAME_(__typeof__(*kiln_tensor), DLTensor),                             \
                       "kiln_from_dlpack: `tensor` must point to a DLTensor");                     \
        kiln_untyped_from_dlpack(KILN_QUEUE(queue), KILN_UNTYPED_AT_(kiln_made),                   \
                                 KILN_DLPACK_CODE_(*kiln_made), kiln_tensor);                      \
    })

#define kiln_to_dlpack(queue, tensor, buffer)                                                      \
    __extension__({                                                                                \
        KILN_BUFFER_(kiln_from, buffer, "kiln_to_dlpack: `buffer`");                               \
        kiln_untyped_to_dlpack(KILN_QUEUE(queue),                                                  \
                               KILN_ARGUMENT(DLManagedTensor **, tensor,                           \
                                             "kiln_to_dlpack: `tensor` must be a "                 \
                                             "DLManagedTensor **"),                                \
                               KILN_UNTYPED_(kiln_from), KILN_DLPACK_CODE_(kiln_from));            \
    })

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
