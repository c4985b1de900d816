/* The typed calls, for C. Include <kiln.h> instead.
 *
 * C turns a float or a pointer into an integer, and one pointer into another, with a warning at
 * most. So each argument is held in a local variable, and its type put to a static assertion. */
#ifndef KILN_MACROS_H
#define KILN_MACROS_H

/* NOLINTBEGIN(bugprone-macro-parentheses): many arguments are types. */

/* What stubs take for an integer, a bool and a narrow float. */
typedef kiln_rt_integer kiln_integer;
typedef bool kiln_flag;
typedef kiln_f8e4m3 kiln_f8e4m3_number;
typedef kiln_f8e5m2 kiln_f8e5m2_number;
typedef kiln_f16 kiln_f16_number;
typedef kiln_bf16 kiln_bf16_number;

/* ---- Questions about types. */

#define KILN_IF_ __builtin_choose_expr
#define KILN_SAME_ __builtin_types_compatible_p
/* The comma drops qualifiers, and turns an array into a pointer. */
#define KILN_TYPE_OF(value) __typeof__(((void)0, (value)))
#define KILN_ELEMENT_OF(buffer) __typeof__(*(buffer).kiln_element)
#define KILN_RANK_(buffer) ((uint32_t)sizeof(*(buffer).kiln_rank) - 1)
#define KILN_SIZE_(buffer) ((uint32_t)sizeof(*(buffer).kiln_element))
#define KILN_SAME_ELEMENT_(a, b) KILN_SAME_(KILN_ELEMENT_OF(a), KILN_ELEMENT_OF(b))

/* __builtin_classify_type gives 1 to 4 for integers, 5 for pointers, 8 for floats, 12 for structs.
 */
#define KILN_IS_INTEGER_(v)                                                                        \
    (__builtin_classify_type(v) >= 1 && __builtin_classify_type(v) <= 4 && sizeof(v) <= 8)
#define KILN_IS_NUMBER_(v) (KILN_IS_INTEGER_(v) || __builtin_classify_type(v) == 8)
#define KILN_IS_POINTER_(v) (__builtin_classify_type(v) == 5)
#define KILN_IS_STRUCT_(v) (__builtin_classify_type(v) == 12)

/* clang-format off */
/* Equal for types that hold the same values in the same bytes: an integer's size, negated if it is
 * signed. 0 for a type that only stands for itself. */
#define KILN_KIND_(pointer)                                                                        \
    _Generic(*(pointer), char: (char)-1 < 0 ? -1 : 1, signed char: -1, unsigned char: 1,           \
             short: -2, unsigned short: 2, int: -4, unsigned: 4, long: -8, unsigned long: 8,       \
             long long: -8, unsigned long long: 8, float _Complex: 64, kiln_c64: 64,               \
             double _Complex: 128, kiln_c128: 128, default: 0)
/* clang-format on */
#define KILN_HOLDS_INTEGER_(T) (KILN_KIND_((T *)0) != 0 && KILN_KIND_((T *)0) <= 8)
#define KILN_HOLDS_REAL_(T)                                                                        \
    (KILN_SAME_(T, float) || KILN_SAME_(T, double) || KILN_SAME_(T, kiln_f16) ||                   \
     KILN_SAME_(T, kiln_bf16) || KILN_SAME_(T, kiln_f8e4m3) || KILN_SAME_(T, kiln_f8e5m2))

/* ---- Arguments. After a failed assertion each still has the type that the call needs, so that
 * one mistake is one error. */

static inline kiln_integer kiln_integer_from(uint64_t bits, bool is_signed) {
    kiln_integer integer = {bits, is_signed};
    return integer;
}

#define KILN_NUMBER_(v) KILN_IF_(KILN_IS_NUMBER_(v), v, 0)
#define KILN_WHOLE_(v) KILN_IF_(KILN_IS_INTEGER_(v), v, 0)
#define KILN_WIDEN_(v)                                                                             \
    kiln_integer_from((uint64_t)KILN_WHOLE_(v),                                                    \
                      KILN_SAME_(__typeof__(KILN_WHOLE_(v) + 0LL), long long))

#define KILN_SUITS_(T, v)                                                                          \
    (KILN_SAME_(T, __typeof__(v)) || (KILN_HOLDS_REAL_(T) && KILN_IS_NUMBER_(v)) ||                \
     ((KILN_HOLDS_INTEGER_(T) || KILN_SAME_(T, bool)) && KILN_IS_INTEGER_(v)))

/* clang-format off */
#define KILN_CONVERT_(T, v)                                                                        \
    KILN_IF_(KILN_HOLDS_INTEGER_(T), KILN_WIDEN_(v),                                               \
    KILN_IF_(KILN_SAME_(T, __typeof__(v)), v,                                                      \
             _Generic((T *)0, bool *: (bool)(KILN_WHOLE_(v) != 0),                                 \
                      float *: (float)KILN_NUMBER_(v), double *: (double)KILN_NUMBER_(v),          \
                      kiln_f8e4m3 *: kiln_f8e4m3_from_double((double)KILN_NUMBER_(v)),             \
                      kiln_f8e5m2 *: kiln_f8e5m2_from_double((double)KILN_NUMBER_(v)),             \
                      kiln_f16 *: kiln_f16_from_double((double)KILN_NUMBER_(v)),                   \
                      kiln_bf16 *: kiln_bf16_from_double((double)KILN_NUMBER_(v)),                 \
                      default: (T){0})))
/* clang-format on */

/* A value for a parameter of type T. */
#define KILN_ARGUMENT(T, value, message)                                                           \
    __extension__({                                                                                \
        typedef T kiln_wanted;                                                                     \
        __auto_type kiln_given = ((void)0, (value));                                               \
        _Static_assert(KILN_SUITS_(kiln_wanted, kiln_given), message);                             \
        KILN_CONVERT_(kiln_wanted, kiln_given);                                                    \
    })

#define KILN_CHECK_(condition, message) __extension__({ _Static_assert(condition, message); })

#define KILN_REFUSE(T, value, message) KILN_CHECK_(!KILN_SAME_(T, KILN_TYPE_OF(value)), message)

#define KILN_QUEUE(queue)                                                                          \
    (KILN_CHECK_(KILN_SAME_(KILN_TYPE_OF(queue), kiln_queue *) ||                                  \
                     KILN_SAME_(KILN_TYPE_OF(queue), void *),                                      \
                 "`queue` must be a kiln_queue *"),                                                \
     (queue))

#define KILN_INT64_(value, message) ((int64_t)KILN_ARGUMENT(int64_t, value, message).bits)

/* A generic kernel's stub lists its instances as `KILN_CASE(types...): instance`, and chooses with
 * KILN_KEY(types of the arguments...). */
#define KILN_CASE(...) void (*)(__VA_ARGS__)
#define KILN_KEY(...) ((KILN_CASE(__VA_ARGS__))0)
#define KILN_CHOOSE(key, message, fallback, ...)                                                   \
    (KILN_CHECK_(!KILN_SAME_(__typeof__(_Generic(key, __VA_ARGS__, default: 0)), int), message),   \
     _Generic(key, __VA_ARGS__, default: fallback))
/* The type of a parameter, from cases of the form `KILN_CASE(types...): (T *)0`. */
#define KILN_CHOOSE_TYPE(key, ...) __typeof__(*_Generic(key, __VA_ARGS__))

/* ---- Declarations that the calls share. */

#define KILN_BUFFER_(name, value, message)                                                         \
    __auto_type name = (value);                                                                    \
    _Static_assert(KILN_IS_STRUCT_(name), message " must be a buffer, not a host pointer")

#define KILN_NEW_BUFFER_(name, value, message)                                                     \
    __auto_type name = (value);                                                                    \
    _Static_assert(KILN_IS_POINTER_(name), message " must be the address of a buffer");            \
    _Static_assert(KILN_IS_STRUCT_(*name), message " must be the address of a buffer");            \
    _Static_assert(!KILN_SAME_(__typeof__(name), const __typeof__(*name) *),                       \
                   message " must not be const")

#define KILN_RAW_(pointer) ((kiln_rt_buffer *)(uintptr_t)(pointer))
#define KILN_UNTYPED_(buffer) KILN_RAW_(&(buffer)), KILN_RANK_(buffer), KILN_SIZE_(buffer)
#define KILN_UNTYPED_AT_(pointer) KILN_RAW_(pointer), KILN_RANK_(*pointer), KILN_SIZE_(*pointer)

/* Declares kiln_host, and kiln_item, which points to what is inside the arrays that it points to.
 * Both void and what is no pointer count as kiln_rt_block, which is no buffer's element. */
#define KILN_INSIDE_(p) KILN_IF_(KILN_SAME_(__typeof__(*p), KILN_TYPE_OF(*p)), p, *p)
#define KILN_IS_VOID_(p) _Generic(p, void *: 1, const void *: 1, default: 0)
#define KILN_HOST_(value, message)                                                                 \
    __auto_type kiln_host = (value);                                                               \
    _Static_assert(KILN_IS_POINTER_(kiln_host), message " must be a pointer, not a buffer");       \
    __auto_type kiln_4d = KILN_IF_(KILN_IS_POINTER_(kiln_host) && !KILN_IS_VOID_(kiln_host),       \
                                   kiln_host, (kiln_rt_block *)0);                                 \
    __auto_type kiln_3d = KILN_INSIDE_(kiln_4d);                                                   \
    __auto_type kiln_2d = KILN_INSIDE_(kiln_3d);                                                   \
    __auto_type kiln_1d = KILN_INSIDE_(kiln_2d);                                                   \
    __auto_type kiln_item = KILN_INSIDE_(kiln_1d)

#define KILN_HOST_SUITS_(buffer)                                                                   \
    (KILN_SAME_(__typeof__(*kiln_item), KILN_ELEMENT_OF(buffer)) ||                                \
     (KILN_KIND_(kiln_item) != 0 && KILN_KIND_(kiln_item) == KILN_KIND_((buffer).kiln_element)) || \
     (KILN_SAME_(__typeof__(*kiln_item), char) && KILN_SAME_(KILN_ELEMENT_OF(buffer), uint8_t)))

/* The call's last fixed argument, how many extents follow it, and those, padded with zeros. */
#define KILN_NINTH_(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define KILN_EXTENTS_(...)                                                                         \
    KILN_NINTH_(__VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, 0, 0), __VA_ARGS__, 0, 0, 0, 0, 0
#define KILN_APPLY_(macro, ...) macro(__VA_ARGS__)
#define KILN_SHAPE_(call, buffer, count, a, b, c, d)                                               \
    _Static_assert(count == KILN_RANK_(buffer), call " takes one extent for each axis");           \
    const int64_t kiln_shape[] = {KILN_INT64_(a, call ": an extent must be an integer"),           \
                                  KILN_INT64_(b, call ": an extent must be an integer"),           \
                                  KILN_INT64_(c, call ": an extent must be an integer"),           \
                                  KILN_INT64_(d, call ": an extent must be an integer")}

/* ---- The calls. */

#define kiln_address(buffer) ((void *)(buffer).kiln_pointer)

#define kiln_alloc(queue, ...) KILN_APPLY_(KILN_ALLOC_, queue, KILN_EXTENTS_(__VA_ARGS__))
#define KILN_ALLOC_(queue, count, buffer, a, b, c, d, ...)                                         \
    __extension__({                                                                                \
        KILN_NEW_BUFFER_(kiln_made, buffer, "kiln_alloc: `buffer`");                               \
        KILN_SHAPE_("kiln_alloc", *kiln_made, count, a, b, c, d);                                  \
        kiln_untyped_alloc(KILN_QUEUE(queue), KILN_UNTYPED_AT_(kiln_made), kiln_shape);            \
    })

#define KILN_ADOPTED_(call, buffer, pointer)                                                       \
    KILN_NEW_BUFFER_(kiln_made, buffer, call ": `buffer`");                                        \
    KILN_HOST_(pointer, call ": `pointer`");                                                       \
    _Static_assert(KILN_IS_VOID_(kiln_host) || sizeof *kiln_item == 1 ||                           \
                       KILN_HOST_SUITS_(*kiln_made),                                               \
                   call ": `pointer` must point to void, to bytes or to the element type")

#define kiln_wrap(queue, buffer, ...)                                                              \
    KILN_APPLY_(KILN_WRAP_, queue, buffer, KILN_EXTENTS_(__VA_ARGS__))
#define KILN_WRAP_(queue, buffer, count, pointer, a, b, c, d, ...)                                 \
    __extension__({                                                                                \
        KILN_ADOPTED_("kiln_wrap", buffer, pointer);                                               \
        KILN_SHAPE_("kiln_wrap", *kiln_made, count, a, b, c, d);                                   \
        kiln_untyped_wrap(KILN_QUEUE(queue), KILN_UNTYPED_AT_(kiln_made), kiln_host, kiln_shape,   \
                          NULL);                                                                   \
    })

/* The shape and strides may be compound literals, whose commas would split a named argument. So it
 * is left to the prototype to check them. */
/* clang-format off */
#define kiln_wrap_strided(queue, buffer, pointer, ...)                                             \
    __extension__({                                                                                \
        KILN_ADOPTED_("kiln_wrap_strided", buffer, pointer);                                       \
        _Pragma("GCC diagnostic push")                                                             \
        _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"")                           \
        _Pragma("GCC diagnostic error \"-Wint-conversion\"")                                       \
        kiln_status kiln_result = kiln_untyped_wrap(KILN_QUEUE(queue),                             \
                                                    KILN_UNTYPED_AT_(kiln_made), kiln_host,        \
                                                    __VA_ARGS__);                                  \
        _Pragma("GCC diagnostic pop")                                                              \
        kiln_result;                                                                               \
    })
/* clang-format on */

#define kiln_free(queue, buffer)                                                                   \
    __extension__({                                                                                \
        KILN_NEW_BUFFER_(kiln_freed, buffer, "kiln_free: `buffer`");                               \
        kiln_untyped_free(KILN_QUEUE(queue), KILN_UNTYPED_AT_(kiln_freed));                        \
    })

#define KILN_TRANSFER_(call, function, writes, queue, buffer, host, count)                         \
    __extension__({                                                                                \
        KILN_BUFFER_(kiln_device, buffer, call ": `buffer`");                                      \
        KILN_HOST_(host, call ": `host`");                                                         \
        _Static_assert(KILN_HOST_SUITS_(kiln_device) || !KILN_IS_POINTER_(kiln_host),              \
                       call ": `host` must point to the element type of the buffer");              \
        _Static_assert(!writes ||                                                                  \
                           !KILN_SAME_(__typeof__(kiln_item), const __typeof__(*kiln_item) *),     \
                       call ": `host` must not point to const");                                   \
        function(KILN_QUEUE(queue), KILN_UNTYPED_(kiln_device), kiln_item,                         \
                 KILN_INT64_(count, call ": `count` must be an integer"));                         \
    })

#define kiln_upload(queue, buffer, host, count)                                                    \
    KILN_TRANSFER_("kiln_upload", kiln_untyped_upload, 0, queue, buffer, host, count)
#define kiln_upload_async(queue, buffer, host, count)                                              \
    KILN_TRANSFER_("kiln_upload_async", kiln_untyped_upload_async, 0, queue, buffer, host, count)
#define kiln_download(queue, host, buffer, count)                                                  \
    KILN_TRANSFER_("kiln_download", kiln_untyped_download, 1, queue, buffer, host, count)
#define kiln_download_async(queue, host, buffer, count)                                            \
    KILN_TRANSFER_("kiln_download_async", kiln_untyped_download_async, 1, queue, buffer, host,     \
                   count)

#define kiln_copy(queue, to, from)                                                                 \
    __extension__({                                                                                \
        KILN_BUFFER_(kiln_to, to, "kiln_copy: `to`");                                              \
        KILN_BUFFER_(kiln_from, from, "kiln_copy: `from`");                                        \
        _Static_assert(KILN_SAME_ELEMENT_(kiln_to, kiln_from),                                     \
                       "kiln_copy: `to` and `from` must have the same element type");              \
        _Static_assert(KILN_RANK_(kiln_to) == KILN_RANK_(kiln_from),                               \
                       "kiln_copy: `to` and `from` must have the same rank");                      \
        kiln_untyped_copy(KILN_QUEUE(queue), KILN_RAW_(&kiln_to), KILN_UNTYPED_(kiln_from));       \
    })

#define kiln_fill(queue, buffer, ...)                                                              \
    __extension__({                                                                                \
        KILN_BUFFER_(kiln_to, buffer, "kiln_fill: `buffer`");                                      \
        kiln_queue *kiln_on = KILN_QUEUE(queue);                                                   \
        __auto_type kiln_value = KILN_ARGUMENT(KILN_ELEMENT_OF(kiln_to), (__VA_ARGS__),            \
                                               "kiln_fill: `value` must suit the element type");   \
        KILN_IF_(KILN_SAME_(__typeof__(kiln_value), kiln_integer),                                 \
                 kiln_untyped_fill_integer(kiln_on, KILN_UNTYPED_(kiln_to),                        \
                                           KILN_KIND_(kiln_to.kiln_element) < 0,                   \
                                           (const void *)&kiln_value),                             \
                 kiln_untyped_fill(kiln_on, KILN_UNTYPED_(kiln_to), &kiln_value));                 \
    })

#define kiln_slice(view, buffer, axis, low, high)                                                  \
    __extension__({                                                                                \
        KILN_NEW_BUFFER_(kiln_made, view, "kiln_slice: `view`");                                   \
        KILN_BUFFER_(kiln_from, buffer, "kiln_slice: `buffer`");                                   \
        _Static_assert(KILN_SAME_(__typeof__(*kiln_made), __typeof__(kiln_from)),                  \
                       "kiln_slice: `view` and `buffer` must have the same type");                 \
        kiln_untyped_slice(KILN_RAW_(kiln_made), KILN_UNTYPED_(kiln_from),                         \
                           KILN_INT64_(axis, "kiln_slice: `axis` must be an integer"),             \
                           KILN_INT64_(low, "kiln_slice: `low` must be an integer"),               \
                           KILN_INT64_(high, "kiln_slice: `high` must be an integer"));            \
    })

#define kiln_reshape(view, ...) KILN_APPLY_(KILN_RESHAPE_, view, KILN_EXTENTS_(__VA_ARGS__))
#define KILN_RESHAPE_(view, count, buffer, a, b, c, d, ...)                                        \
    __extension__({                                                                                \
        KILN_NEW_BUFFER_(kiln_made, view, "kiln_reshape: `view`");                                 \
        KILN_BUFFER_(kiln_from, buffer, "kiln_reshape: `buffer`");                                 \
        _Static_assert(KILN_SAME_ELEMENT_(*kiln_made, kiln_from),                                  \
                       "kiln_reshape: `view` and `buffer` must have the same element type");       \
        KILN_SHAPE_("kiln_reshape", *kiln_made, count, a, b, c, d);                                \
        kiln_untyped_reshape(KILN_RAW_(kiln_made), KILN_RANK_(*kiln_made), KILN_RAW_(&kiln_from),  \
                             KILN_RANK_(kiln_from), kiln_shape);                                   \
    })

#define kiln_alloc_host(queue, pointer, count)                                                     \
    __extension__({                                                                                \
        __auto_type kiln_place = (pointer);                                                        \
        _Static_assert(KILN_IS_POINTER_(*kiln_place),                                              \
                       "kiln_alloc_host: `pointer` must be the address of a pointer");             \
        void *kiln_memory = NULL;                                                                  \
        kiln_status kiln_result = kiln_untyped_alloc_host(                                         \
            KILN_QUEUE(queue), &kiln_memory, sizeof **kiln_place,                                  \
            KILN_INT64_(count, "kiln_alloc_host: `count` must be an integer"));                    \
        *kiln_place = kiln_memory;                                                                 \
        kiln_result;                                                                               \
    })

#define KILN_GRID_(value) KILN_INT64_(value, "the size of a grid or a block must be an integer")
#define kiln_grid(blocks, threads)                                                                 \
    ((kiln_geometry){{KILN_GRID_(blocks), 1, 1}, {KILN_GRID_(threads), 1, 1}, 1})
#define kiln_grid3(blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z)                  \
    ((kiln_geometry){{KILN_GRID_(blocks_x), KILN_GRID_(blocks_y), KILN_GRID_(blocks_z)},           \
                     {KILN_GRID_(threads_x), KILN_GRID_(threads_y), KILN_GRID_(threads_z)},        \
                     3})

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
