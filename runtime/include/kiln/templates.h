/* The typed calls, for C++. Include <kiln.h> instead.
 *
 * No template parameter is a single letter, because programs define macros such as N. */
#ifndef KILN_TEMPLATES_H
#define KILN_TEMPLATES_H

/* This may be reached from inside an extern "C" block. */
extern "C++" {

#include <type_traits>

namespace kiln_detail {

template <class Type>
constexpr bool is_integer =
    (std::is_integral_v<Type> || (std::is_enum_v<Type> && std::is_convertible_v<Type, int>)) &&
    sizeof(Type) <= 8;

template <class Type, class = void> struct buffer_traits {
    static constexpr bool is_buffer = false;
    static constexpr uint32_t rank = 0;
    using element = char;
};

template <class Type> struct buffer_traits<Type, std::void_t<decltype(Type::kiln_rank)>> {
    static constexpr bool is_buffer = true;
    static constexpr uint32_t rank = sizeof(std::remove_pointer_t<decltype(Type::kiln_rank)>) - 1;
    using element = std::remove_pointer_t<decltype(Type::kiln_element)>;
};

template <class Buffer> constexpr bool is_buffer = buffer_traits<Buffer>::is_buffer;
template <class Buffer> constexpr uint32_t rank = buffer_traits<Buffer>::rank;
template <class Buffer> using element = typename buffer_traits<Buffer>::element;
template <class Buffer> constexpr uint32_t size = sizeof(element<Buffer>);

/* What is inside the arrays that a pointer of type Pointer points to. */
template <class Pointer>
using item = std::remove_cv_t<std::remove_all_extents_t<std::remove_pointer_t<Pointer>>>;

template <class Type>
constexpr bool is_counting = std::is_integral_v<Type> && !std::is_same_v<Type, bool>;

template <class Type, class = void> struct complex_part {
    using type = void;
};
/* std::complex, recognised without the cost of including it. */
template <class Type> struct complex_part<Type, std::void_t<typename Type::value_type>> {
    template <class Other> static auto test(Other *u) -> decltype(u->imag());
    template <class Other> static void test(...);
    using type = decltype(test<Type>(nullptr));
};

template <class Host, class Element> constexpr bool suits() {
    if constexpr (is_counting<Host> && is_counting<Element>)
        return (sizeof(Host) == sizeof(Element) &&
                std::is_signed_v<Host> == std::is_signed_v<Element>) ||
               (std::is_same_v<Host, char> && std::is_same_v<Element, uint8_t>);
    else if constexpr (std::is_same_v<typename complex_part<Host>::type, float>)
        return std::is_same_v<Element, kiln_c64> && sizeof(Host) == sizeof(Element);
    else if constexpr (std::is_same_v<typename complex_part<Host>::type, double>)
        return std::is_same_v<Element, kiln_c128> && sizeof(Host) == sizeof(Element);
    else
        return std::is_same_v<Host, Element>;
}

template <class Buffer> static inline kiln_rt_buffer *raw(Buffer *buffer) {
    static_assert(is_buffer<Buffer>, "`buffer` must be the address of a buffer");
    return reinterpret_cast<kiln_rt_buffer *>(buffer);
}

template <class Buffer> static inline const kiln_rt_buffer *raw_value(const Buffer &buffer) {
    static_assert(is_buffer<Buffer>, "`buffer` must be a buffer, not a host pointer");
    return reinterpret_cast<const kiln_rt_buffer *>(&buffer);
}

template <class Type> static inline int64_t integer(Type value) {
    static_assert(is_integer<Type>, "an extent, a count or an index must be an integer");
    return static_cast<int64_t>(value);
}

struct shape {
    int64_t extents[4];
};

template <class Buffer, class... Extents> static inline shape shape_of(Extents... extents) {
    static_assert(sizeof...(Extents) == rank<Buffer>, "the call takes one extent for each axis");
    return shape{{integer(extents)...}};
}

template <class Buffer, class Pointer> static inline const void *source(Pointer host) {
    static_assert(std::is_pointer_v<Pointer>, "`host` must be a pointer, not a buffer");
    static_assert(!std::is_pointer_v<Pointer> || !is_buffer<Buffer> ||
                      suits<item<Pointer>, element<Buffer>>(),
                  "`host` must point to the element type of the buffer");
    return host;
}

template <class Buffer, class Pointer> static inline void *target(Pointer host) {
    static_assert(!std::is_const_v<std::remove_pointer_t<Pointer>>,
                  "`host` must not point to const");
    return const_cast<void *>(source<Buffer>(host));
}

template <class Buffer, class Pointer> static inline const void *adopted(Pointer pointer) {
    static_assert(std::is_null_pointer_v<Pointer> ||
                      (std::is_pointer_v<Pointer> &&
                       (std::is_void_v<item<Pointer>> || suits<item<Pointer>, uint8_t>() ||
                        suits<item<Pointer>, int8_t>() || suits<item<Pointer>, element<Buffer>>())),
                  "`pointer` must point to void, to bytes or to the element type");
    return pointer;
}

} // namespace kiln_detail

/* Inlined even without optimisation, so that no weak symbol is left in the caller's object. */
#define KILN_IMPLICIT_ __attribute__((always_inline))

/* What stubs take for an integer, a bool and a narrow float. Each starts with the value that the
 * object expects. */
struct kiln_integer {
    kiln_rt_integer value;
    template <class Type, std::enable_if_t<kiln_detail::is_integer<Type>, int> = 0>
    KILN_IMPLICIT_ kiln_integer(Type integer)
        : value{static_cast<uint64_t>(integer), std::is_signed_v<decltype(integer + 0LL)>} {
    }
};

struct kiln_flag {
    bool value;
    template <class Type, std::enable_if_t<kiln_detail::is_integer<Type>, int> = 0>
    KILN_IMPLICIT_ kiln_flag(Type integer) : value(integer != 0) {
    }
};

namespace kiln_detail {
template <class Type> struct carrier {
    using type = Type;
};
} // namespace kiln_detail

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define KILN_NUMBER_TYPE_(Type)                                                                    \
    struct Type##_number {                                                                         \
        Type value;                                                                                \
        KILN_IMPLICIT_ Type##_number(Type narrow) : value(narrow) {                                \
        }                                                                                          \
        KILN_IMPLICIT_ Type##_number(double number) : value(Type##_from_double(number)) {          \
        }                                                                                          \
    };                                                                                             \
    template <> struct kiln_detail::carrier<Type> {                                                \
        using type = Type##_number;                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

KILN_NUMBER_TYPE_(kiln_f8e4m3);
KILN_NUMBER_TYPE_(kiln_f8e5m2);
KILN_NUMBER_TYPE_(kiln_f16);
KILN_NUMBER_TYPE_(kiln_bf16);

/* A scalar whose type chooses among the instances of a generic kernel. */
template <class Type> struct kiln_exactly {
    Type value;
    template <class Other, std::enable_if_t<std::is_same_v<Type, Other>, int> = 0>
    KILN_IMPLICIT_ kiln_exactly(Other given) : value(given) {
    }
};

template <class Buffer> static inline void *kiln_address(const Buffer &buffer) {
    return buffer.kiln_pointer;
}

template <class Buffer, class... Extents>
static inline kiln_status kiln_alloc(kiln_queue *queue, Buffer *buffer, Extents... extents) {
    namespace k = kiln_detail;
    return kiln_untyped_alloc(queue, k::raw(buffer), k::rank<Buffer>, k::size<Buffer>,
                              k::shape_of<Buffer>(extents...).extents);
}

template <class Buffer, class Pointer, class... Extents>
static inline kiln_status kiln_wrap(kiln_queue *queue, Buffer *buffer, Pointer pointer,
                                    Extents... extents) {
    namespace k = kiln_detail;
    return kiln_untyped_wrap(queue, k::raw(buffer), k::rank<Buffer>, k::size<Buffer>,
                             k::adopted<Buffer>(pointer), k::shape_of<Buffer>(extents...).extents,
                             nullptr);
}

template <class Buffer, class Pointer>
static inline kiln_status kiln_wrap_strided(kiln_queue *queue, Buffer *buffer, Pointer pointer,
                                            const int64_t *shape, const int64_t *strides) {
    namespace k = kiln_detail;
    return kiln_untyped_wrap(queue, k::raw(buffer), k::rank<Buffer>, k::size<Buffer>,
                             k::adopted<Buffer>(pointer), shape, strides);
}

template <class Buffer> static inline kiln_status kiln_free(kiln_queue *queue, Buffer *buffer) {
    namespace k = kiln_detail;
    return kiln_untyped_free(queue, k::raw(buffer), k::rank<Buffer>, k::size<Buffer>);
}

template <class Buffer, class Pointer, class Count>
static inline kiln_status kiln_upload(kiln_queue *queue, const Buffer &buffer, Pointer host,
                                      Count count) {
    namespace k = kiln_detail;
    return kiln_untyped_upload(queue, k::raw_value(buffer), k::rank<Buffer>, k::size<Buffer>,
                               k::source<Buffer>(host), k::integer(count));
}

template <class Buffer, class Pointer, class Count>
static inline kiln_status kiln_upload_async(kiln_queue *queue, const Buffer &buffer, Pointer host,
                                            Count count) {
    namespace k = kiln_detail;
    return kiln_untyped_upload_async(queue, k::raw_value(buffer), k::rank<Buffer>, k::size<Buffer>,
                                     k::source<Buffer>(host), k::integer(count));
}

template <class Pointer, class Buffer, class Count>
static inline kiln_status kiln_download(kiln_queue *queue, Pointer host, const Buffer &buffer,
                                        Count count) {
    namespace k = kiln_detail;
    return kiln_untyped_download(queue, k::raw_value(buffer), k::rank<Buffer>, k::size<Buffer>,
                                 k::target<Buffer>(host), k::integer(count));
}

template <class Pointer, class Buffer, class Count>
static inline kiln_status kiln_download_async(kiln_queue *queue, Pointer host, const Buffer &buffer,
                                              Count count) {
    namespace k = kiln_detail;
    return kiln_untyped_download_async(queue, k::raw_value(buffer), k::rank<Buffer>,
                                       k::size<Buffer>, k::target<Buffer>(host), k::integer(count));
}

template <class To, class From>
static inline kiln_status kiln_copy(kiln_queue *queue, const To &to, const From &from) {
    namespace k = kiln_detail;
    static_assert(k::is_buffer<To>, "`to` must be a buffer, not a host pointer");
    static_assert(k::is_buffer<From>, "`from` must be a buffer, not a host pointer");
    static_assert(std::is_same_v<k::element<To>, k::element<From>>,
                  "`to` and `from` must have the same element type");
    static_assert(k::rank<To> == k::rank<From>, "`to` and `from` must have the same rank");
    return kiln_untyped_copy(queue, k::raw_value(to), k::raw_value(from), k::rank<To>, k::size<To>);
}

template <class Buffer, class Value = kiln_detail::element<Buffer>>
static inline kiln_status kiln_fill(kiln_queue *queue, const Buffer &buffer, Value value) {
    namespace k = kiln_detail;
    using Type = k::element<Buffer>;
    using Carrier = typename k::carrier<Type>::type;
    constexpr bool is_narrow = !std::is_same_v<Type, Carrier>;
    static_assert(
        std::is_same_v<Type, Value> || (std::is_integral_v<Type> && k::is_integer<Value>) ||
            ((std::is_floating_point_v<Type> || is_narrow) && std::is_arithmetic_v<Value>),
        "`value` must suit the element type");
    if constexpr (k::is_counting<Type>) {
        const kiln_integer integer = value;
        return kiln_untyped_fill_integer(queue, k::raw_value(buffer), k::rank<Buffer>,
                                         k::size<Buffer>, std::is_signed_v<Type>, &integer.value);
    } else {
        const auto element = static_cast<Carrier>(value);
        return kiln_untyped_fill(queue, k::raw_value(buffer), k::rank<Buffer>, k::size<Buffer>,
                                 &element);
    }
}

template <class View, class Buffer, class Axis, class Low, class High>
static inline kiln_status kiln_slice(View *view, const Buffer &buffer, Axis axis, Low low,
                                     High high) {
    namespace k = kiln_detail;
    static_assert(std::is_same_v<View, Buffer>, "`view` and `buffer` must have the same type");
    return kiln_untyped_slice(k::raw(view), k::raw_value(buffer), k::rank<Buffer>, k::size<Buffer>,
                              k::integer(axis), k::integer(low), k::integer(high));
}

template <class View, class Buffer, class... Extents>
static inline kiln_status kiln_reshape(View *view, const Buffer &buffer, Extents... extents) {
    namespace k = kiln_detail;
    static_assert(std::is_same_v<k::element<View>, k::element<Buffer>>,
                  "`view` and `buffer` must have the same element type");
    return kiln_untyped_reshape(k::raw(view), k::rank<View>, k::raw_value(buffer), k::rank<Buffer>,
                                k::shape_of<View>(extents...).extents);
}

template <class Type, class Count>
static inline kiln_status kiln_alloc_host(kiln_queue *queue, Type **pointer, Count count) {
    void *memory = nullptr;
    kiln_status status =
        kiln_untyped_alloc_host(queue, &memory, sizeof(Type), kiln_detail::integer(count));
    *pointer = static_cast<Type *>(memory);
    return status;
}

template <class Blocks, class Threads>
static inline kiln_geometry kiln_grid(Blocks blocks, Threads threads) {
    using kiln_detail::integer;
    return {{integer(blocks), 1, 1}, {integer(threads), 1, 1}, 1};
}

template <class BlocksX, class BlocksY, class BlocksZ, class ThreadsX, class ThreadsY,
          class ThreadsZ>
static inline kiln_geometry kiln_grid3(BlocksX blocks_x, BlocksY blocks_y, BlocksZ blocks_z,
                                       ThreadsX threads_x, ThreadsY threads_y, ThreadsZ threads_z) {
    using kiln_detail::integer;
    return {{integer(blocks_x), integer(blocks_y), integer(blocks_z)},
            {integer(threads_x), integer(threads_y), integer(threads_z)},
            3};
}

} /* extern "C++" */

#endif
