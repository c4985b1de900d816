/* The element types, and a buffer type for each element and rank. Include <kiln.h> instead. */
#ifndef KILN_TYPES_H
#define KILN_TYPES_H

#include "abi.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define KILN_STATIC_ASSERT static_assert
#define KILN_ALIGNAS alignas
#define KILN_ALIGNOF alignof
#define KILN_EXTERN extern "C"
#else
#define KILN_STATIC_ASSERT _Static_assert
#define KILN_ALIGNAS _Alignas
#define KILN_ALIGNOF _Alignof
#define KILN_EXTERN extern
#endif

/* For the headers of modules. */
#define KILN_ENTRY KILN_EXTERN __attribute__((visibility("hidden"))) kiln_rt_entry
#define KILN_STUB __attribute__((unused)) static inline
#define KILN_CONSTANT __attribute__((unused)) static const
#define KILN_ASSERT_SIZE(type, size, alignment)                                                    \
    KILN_STATIC_ASSERT(sizeof(type) == (size) && KILN_ALIGNOF(type) == (alignment),                \
                       #type " does not have the size and alignment that its kernels expect")
#define KILN_ASSERT_OFFSET(type, field, offset)                                                    \
    KILN_STATIC_ASSERT(offsetof(type, field) == (offset),                                          \
                       #type "." #field " is not where its kernels expect it")

typedef struct kiln_f8e4m3 {
    uint8_t bits;
} kiln_f8e4m3;

typedef struct kiln_f8e5m2 {
    uint8_t bits;
} kiln_f8e5m2;

typedef struct kiln_f16 {
    uint16_t bits;
} kiln_f16;

typedef struct kiln_bf16 {
    uint16_t bits;
} kiln_bf16;

typedef struct kiln_c64 {
    float re, im;
} kiln_c64;

typedef struct kiln_c128 {
    double re, im;
} kiln_c128;

/* Narrowing rounds once, to the nearest value and on a tie to the even one. To 8 bits it
 * saturates, even an infinity. */
#pragma GCC visibility push(default)
KILN_EXTERN kiln_f8e4m3 kiln_f8e4m3_from_float(float value);
KILN_EXTERN kiln_f8e4m3 kiln_f8e4m3_from_double(double value);
KILN_EXTERN float kiln_f8e4m3_to_float(kiln_f8e4m3 value);
KILN_EXTERN kiln_f8e5m2 kiln_f8e5m2_from_float(float value);
KILN_EXTERN kiln_f8e5m2 kiln_f8e5m2_from_double(double value);
KILN_EXTERN float kiln_f8e5m2_to_float(kiln_f8e5m2 value);
KILN_EXTERN kiln_f16 kiln_f16_from_float(float value);
KILN_EXTERN kiln_f16 kiln_f16_from_double(double value);
KILN_EXTERN float kiln_f16_to_float(kiln_f16 value);
KILN_EXTERN kiln_bf16 kiln_bf16_from_float(float value);
KILN_EXTERN kiln_bf16 kiln_bf16_from_double(double value);
KILN_EXTERN float kiln_bf16_to_float(kiln_bf16 value);
#pragma GCC visibility pop

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types. */

/* A kiln_rt_buffer whose type tells its element and rank. The two pointers are there for their
 * types alone. */
#define KILN_BUFFER_TYPE(name, element, rank)                                                      \
    typedef struct name {                                                                          \
        int64_t shape[4], strides[4];                                                              \
        union {                                                                                    \
            void *kiln_pointer;                                                                    \
            element *kiln_element;                                                                 \
            char (*kiln_rank)[rank + 1];                                                           \
        };                                                                                         \
        uint32_t kiln_slot, kiln_generation;                                                       \
    } name

/* Declares prefix_0d to prefix_4d. */
#define KILN_BUFFER_TYPES(prefix, element)                                                         \
    KILN_BUFFER_TYPE(prefix##_0d, element, 0);                                                     \
    KILN_BUFFER_TYPE(prefix##_1d, element, 1);                                                     \
    KILN_BUFFER_TYPE(prefix##_2d, element, 2);                                                     \
    KILN_BUFFER_TYPE(prefix##_3d, element, 3);                                                     \
    KILN_BUFFER_TYPE(prefix##_4d, element, 4)

#define KILN_VECTOR_TYPE(name, lane, count)                                                        \
    typedef struct name {                                                                          \
        KILN_ALIGNAS(sizeof(lane) * count) lane lanes[count];                                      \
    } name;                                                                                        \
    KILN_BUFFER_TYPES(name, name)

/* The buffer types of a scalar, and its vectors of up to so many lanes with their buffer types. */
#define KILN_TYPES_2(prefix, scalar)                                                               \
    KILN_BUFFER_TYPES(prefix, scalar);                                                             \
    KILN_VECTOR_TYPE(prefix##x2, scalar, 2)
#define KILN_TYPES_4(prefix, scalar)                                                               \
    KILN_TYPES_2(prefix, scalar);                                                                  \
    KILN_VECTOR_TYPE(prefix##x4, scalar, 4)
#define KILN_TYPES_8(prefix, scalar)                                                               \
    KILN_TYPES_4(prefix, scalar);                                                                  \
    KILN_VECTOR_TYPE(prefix##x8, scalar, 8)
#define KILN_TYPES_16(prefix, scalar)                                                              \
    KILN_TYPES_8(prefix, scalar);                                                                  \
    KILN_VECTOR_TYPE(prefix##x16, scalar, 16)

/* NOLINTEND(bugprone-macro-parentheses) */

KILN_TYPES_16(kiln_bool, bool);
KILN_TYPES_16(kiln_i8, int8_t);
KILN_TYPES_8(kiln_i16, int16_t);
KILN_TYPES_4(kiln_i32, int32_t);
KILN_TYPES_2(kiln_i64, int64_t);
KILN_TYPES_16(kiln_u8, uint8_t);
KILN_TYPES_8(kiln_u16, uint16_t);
KILN_TYPES_4(kiln_u32, uint32_t);
KILN_TYPES_2(kiln_u64, uint64_t);
KILN_TYPES_16(kiln_f8e4m3, kiln_f8e4m3);
KILN_TYPES_16(kiln_f8e5m2, kiln_f8e5m2);
KILN_TYPES_8(kiln_f16, kiln_f16);
KILN_TYPES_8(kiln_bf16, kiln_bf16);
KILN_TYPES_4(kiln_f32, float);
KILN_TYPES_2(kiln_f64, double);
KILN_BUFFER_TYPES(kiln_c64, kiln_c64);
KILN_BUFFER_TYPES(kiln_c128, kiln_c128);

KILN_STATIC_ASSERT(sizeof(kiln_f32_1d) == sizeof(kiln_rt_buffer) &&
                       offsetof(kiln_f32_1d, kiln_slot) == offsetof(kiln_rt_buffer, slot),
                   "Kiln needs 64-bit pointers");

#endif
