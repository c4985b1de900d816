// The types of the language. Types are canonical: equal types are one pointer.
#pragma once

#include "base/list.h"
#include "base/source.h"
#include "base/table.h"

#include <stdbool.h>

typedef enum ScalarClass {
    CLASS_BOOL,
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_FLOAT,
    CLASS_COMPLEX
} ScalarClass;

// Name in the enum, in a spec, and in C; class; size in bytes; NumPy's type code.
#define SCALARS(X)                                                                                 \
    X(BOOL, "bool", "bool", CLASS_BOOL, 1, "b1")                                                   \
    X(I8, "i8", "int8_t", CLASS_SIGNED, 1, "i1")                                                   \
    X(I16, "i16", "int16_t", CLASS_SIGNED, 2, "i2")                                                \
    X(I32, "i32", "int32_t", CLASS_SIGNED, 4, "i4")                                                \
    X(I64, "i64", "int64_t", CLASS_SIGNED, 8, "i8")                                                \
    X(U8, "u8", "uint8_t", CLASS_UNSIGNED, 1, "u1")                                                \
    X(U16, "u16", "uint16_t", CLASS_UNSIGNED, 2, "u2")                                             \
    X(U32, "u32", "uint32_t", CLASS_UNSIGNED, 4, "u4")                                             \
    X(U64, "u64", "uint64_t", CLASS_UNSIGNED, 8, "u8")                                             \
    X(F8E4M3, "f8e4m3", "kiln_f8e4m3", CLASS_FLOAT, 1, "V1")                                       \
    X(F8E5M2, "f8e5m2", "kiln_f8e5m2", CLASS_FLOAT, 1, "V1")                                       \
    X(F16, "f16", "kiln_f16", CLASS_FLOAT, 2, "f2")                                                \
    X(BF16, "bf16", "kiln_bf16", CLASS_FLOAT, 2, "V2")                                             \
    X(F32, "f32", "float", CLASS_FLOAT, 4, "f4")                                                   \
    X(F64, "f64", "double", CLASS_FLOAT, 8, "f8")                                                  \
    X(C64, "c64", "kiln_c64", CLASS_COMPLEX, 8, "c8")                                              \
    X(C128, "c128", "kiln_c128", CLASS_COMPLEX, 16, "c16")

typedef enum Scalar {
#define X(id, ...) SCALAR_##id,
    SCALARS(X)
#undef X
} Scalar;
enum { SCALAR_COUNT = SCALAR_C128 + 1 };

typedef struct ScalarInfo {
    const char *name, *c_name;
    ScalarClass class;
    int size;
    const char *numpy_code;
} ScalarInfo;
extern const ScalarInfo scalar_info[SCALAR_COUNT];

bool scalar_is_integer(Scalar scalar); // not bool
bool scalar_is_signed(Scalar scalar);  // a signed integer
bool scalar_is_float(Scalar scalar);   // not complex
bool scalar_is_fp8(Scalar scalar);
bool scalar_is_storage(Scalar scalar); // a float that computes in f32
int scalar_bits(Scalar scalar);

typedef enum TypeKind {
    TYPE_POISON, // of something in error; it ends cascades
    TYPE_VOID,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_ARRAY, // of a fixed length; f32[2][3] is an array of arrays
    TYPE_STRUCT,
    TYPE_VIEW, // an array whose extents are known at run time: a buffer, a row, a slice
    TYPE_FUNCTION,
} TypeKind;

typedef enum Access { ACCESS_VALUE, ACCESS_IN, ACCESS_OUT, ACCESS_INOUT } Access;

typedef struct Type Type;

typedef struct Field {
    const char *name;
    Span span;
    const Type *type;
    int64_t offset;
    bool is_char; // declared as plain `char`
} Field;

typedef struct TypeParameter {
    Access access;
    const Type *type;
} TypeParameter;

// Sizes and alignments are C's. A complex number is aligned as its parts are, and a vector,
// whose lanes number 2, 4, 8 or 16, to its size. A function value is an i32: its index among
// the program's candidates for its type.
struct Type {
    TypeKind kind;
    const char *name; // as a spec spells it: "f32x4", "u32[32]", "f32[:, :]", "fn(i32) -> i32"
    int64_t size, alignment;
    Scalar scalar;       // TYPE_SCALAR
    const Type *element; // of a vector, an array or a view; a complex number's part; a result
    int64_t length;      // of a vector or an array; 2 for a complex number; a view's rank
    LIST(Field) fields;  // TYPE_STRUCT
    LIST(TypeParameter) parameters; // TYPE_FUNCTION
};

// Start with `Types types = {.arena = arena}`.
typedef struct Types {
    Arena *arena;
    Table known;
    const struct Types *shared; // or NULL: those of other threads, which are only read
} Types;

const Type *type_poison(void);
const Type *type_void(void);
const Type *type_scalar(Scalar scalar);
const Type *type_vector(Types *types, const Type *element, int lanes);
const Type *type_array(Types *types, const Type *element, int64_t length);
const Type *type_view(Types *types, const Type *element, int rank);
const Type *type_function(Types *types, const Type *result, const TypeParameter *parameters,
                          int count);
// A new type, with the fields copied and given their offsets.
const Type *type_struct(Types *types, const char *name, const Field *fields, int count);
int64_t round_up(int64_t size, int64_t alignment);

bool type_is_complex(const Type *type);
// Whether the name is of a function from a type to a type, as `real` is in real(T).
bool is_partner_function(const char *name);
