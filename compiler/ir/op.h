// The operations of the IR, and what each is like.
#pragma once

// Leaves belong to no region. Pure instructions never trap, so they may be moved anywhere.
typedef enum Purity { LEAF, PURE, EFFECT, CONTROL } Purity;

// Which member of an instruction's union is in use.
typedef enum Detail {
    DETAIL_NONE,
    DETAIL_BITS,
    DETAIL_INPUT,
    DETAIL_COORDINATE,
    DETAIL_ELEMENT,
    DETAIL_REGISTER,
    DETAIL_MEMORY,
    DETAIL_PAUSE,
    DETAIL_TEXT,
    DETAIL_PROBE,
    DETAIL_CALL,
    DETAIL_LOOP,
    DETAIL_TARGET,
} Detail;

typedef enum OpTrait {
    GIVES = 1 << 0,         // it has a value
    ALIKE = 1 << 1,         // its operands have the type of its value
    COMMUTES = 1 << 2,      // for integers
    KEEPS_ZERO = 1 << 3,    // for integers, a second operand of 0 gives the first
    KEEPS_ONE = 1 << 4,     // likewise, of 1
    DIVIDES = 1 << 5,       // slow, unless by a constant integer
    PICKS = 1 << 6,         // the lesser or the greater
    COMPARES = 1 << 7,      // two values of one type, to a bool
    ORDERS = 1 << 8,        // < or <=
    HAS_PRIMITIVE = 1 << 9, // which says what it does
    ACCESSES = 1 << 10,     // its first operands are an address
    ON_DEMAND = 1 << 11, // though it is not pure, it may go if nothing needs what it gives or sets
    HOLDS_CHECKS = 1 << 12, // it is seen at once, so no later check may be made before it
    HAS_BODY = 1 << 13,
    IS_TARGET = 1 << 14, // a break may leave it
    REPEATS = 1 << 15,
    TESTS = 1 << 16, // its first operand is a condition
    IS_PTX = 1 << 17,

    ARITHMETIC = GIVES | ALIKE,
    COMPARISON = GIVES | COMPARES,
    LOOPING = HAS_BODY | IS_TARGET | REPEATS | HOLDS_CHECKS,
} OpTrait;

enum { ANY_COUNT = -1 };

// Name in the enum and in text; purity; operands; detail; traits.
#define OPS(X)                                                                                     \
    X(CONSTANT, "constant", LEAF, 0, BITS, GIVES)                                                  \
    X(INPUT, "input", LEAF, 0, INPUT, GIVES)                                                       \
    X(COORDINATE, "coordinate", LEAF, 0, COORDINATE, GIVES)                                        \
    X(ADD, "add", PURE, 2, NONE, ARITHMETIC | COMMUTES | KEEPS_ZERO)                               \
    X(SUBTRACT, "subtract", PURE, 2, NONE, ARITHMETIC | KEEPS_ZERO)                                \
    X(MULTIPLY, "multiply", PURE, 2, NONE, ARITHMETIC | COMMUTES | KEEPS_ONE)                      \
    /* An integer divisor of 0 acts as 1. */                                                       \
    X(DIVIDE, "divide", PURE, 2, NONE, ARITHMETIC | DIVIDES | KEEPS_ONE)                           \
    X(REMAINDER, "remainder", PURE, 2, NONE, ARITHMETIC | DIVIDES)                                 \
    X(AND, "and", PURE, 2, NONE, ARITHMETIC | COMMUTES)                                            \
    X(OR, "or", PURE, 2, NONE, ARITHMETIC | COMMUTES | KEEPS_ZERO)                                 \
    X(XOR, "xor", PURE, 2, NONE, ARITHMETIC | COMMUTES | KEEPS_ZERO)                               \
    /* The result of a shift is to be used only if the count is below the width. */                \
    X(SHIFT_LEFT, "shift_left", PURE, 2, NONE, ARITHMETIC | KEEPS_ZERO)                            \
    X(SHIFT_RIGHT, "shift_right", PURE, 2, NONE, ARITHMETIC | KEEPS_ZERO)                          \
    X(MIN, "min", PURE, 2, NONE, ARITHMETIC | COMMUTES | PICKS)                                    \
    X(MAX, "max", PURE, 2, NONE, ARITHMETIC | COMMUTES | PICKS)                                    \
    X(MULTIPLY_HIGH, "multiply_high", PURE, 2, NONE, ARITHMETIC)                                   \
    /* (2^128 - 1) / d - 2^64, for a u64 whose top bit is set */                                   \
    X(RECIPROCAL, "reciprocal", PURE, 1, NONE, ARITHMETIC)                                         \
    X(NEGATE, "negate", PURE, 1, NONE, ARITHMETIC) /* a float */                                   \
    X(NOT, "not", PURE, 1, NONE, ARITHMETIC)       /* a bool */                                    \
    X(EQUAL, "equal", PURE, 2, NONE, COMPARISON | COMMUTES)                                        \
    X(LESS, "less", PURE, 2, NONE, COMPARISON | ORDERS)                                            \
    X(LESS_EQUAL, "less_equal", PURE, 2, NONE, COMPARISON | ORDERS)                                \
    /* 0 <= a < b, in i64, where b is not negative */                                              \
    X(BELOW, "below", PURE, 2, NONE, COMPARISON)                                                   \
    X(SELECT, "select", PURE, 3, NONE, GIVES | TESTS)                                              \
    X(CONVERT, "convert", PURE, 1, NONE, GIVES)                                                    \
    X(BITCAST, "bitcast", PURE, 1, NONE, GIVES)                                                    \
    X(MATH, "math", PURE, ANY_COUNT, NONE, GIVES | HAS_PRIMITIVE)                                  \
    X(EXTRACT, "extract", PURE, 1, ELEMENT, ARITHMETIC) /* from a load of several */               \
    X(GET, "get", EFFECT, 0, REGISTER, GIVES | ON_DEMAND)                                          \
    X(SET, "set", EFFECT, 1, REGISTER, ALIKE | ON_DEMAND)                                          \
    /* `elements` neighbours in one access, which is aligned to their total size */                \
    X(LOAD, "load", EFFECT, ANY_COUNT, MEMORY, ACCESSES | GIVES | ON_DEMAND)                       \
    X(STORE, "store", EFFECT, ANY_COUNT, MEMORY, ACCESSES) /* the values follow the address */     \
    X(ATOMIC, "atomic", EFFECT, ANY_COUNT, MEMORY, ACCESSES | GIVES | HAS_PRIMITIVE)               \
    /* A barrier, a fence, a shuffle of a u32, or a ballot. */                                     \
    X(SYNC, "sync", EFFECT, ANY_COUNT, PAUSE, GIVES | HAS_PRIMITIVE | HOLDS_CHECKS)                \
    X(WATCH, "watch", EFFECT, 0, PAUSE, 0) /* stops the thread if a fault was raised */            \
    /* `text` is C's format; the operands are i32, 64-bit integers or f64. */                      \
    X(PRINT, "print", EFFECT, ANY_COUNT, TEXT, HOLDS_CHECKS)                                       \
    X(POINTER, "pointer", EFFECT, 0, MEMORY, GIVES) /* a local memory's address, for printing */   \
    /* On the CPU: asks the caches for an address, which need not exist. */                        \
    X(PREFETCH, "prefetch", EFFECT, ANY_COUNT, MEMORY, ACCESSES)                                   \
    /* On the CPU: transposes a local memory that is a square of its type; see square_side. */     \
    X(TURN, "turn", EFFECT, 0, MEMORY, 0)                                                          \
    /* On a GPU: where an access would go. That is a u32 in shared memory, and else a u64. */      \
    X(ADDRESS, "address", EFFECT, ANY_COUNT, MEMORY, ACCESSES | GIVES | ON_DEMAND)                 \
    /* `text` is PTX, with $0 and so on for its `elements` results and then its operands. A bool   \
       result stands for none. In an update, the first operands are the results' earlier values.   \
     */                                                                                            \
    X(PTX, "ptx", EFFECT, ANY_COUNT, TEXT, GIVES | HOLDS_CHECKS | IS_PTX)                          \
    X(PTX_UPDATE, "ptx_update", EFFECT, ANY_COUNT, TEXT, GIVES | HOLDS_CHECKS | IS_PTX)            \
    X(PTX_VALUE, "ptx_value", PURE, ANY_COUNT, TEXT, GIVES | IS_PTX)                               \
    X(FAULTED, "faulted", EFFECT, 0, NONE, GIVES) /* whether a fault has been raised */            \
    /* A condition, and then the values for `text`. */                                             \
    X(CHECK, "check", EFFECT, ANY_COUNT, TEXT, HOLDS_CHECKS | TESTS)                               \
    /* Tells the check device. It is added to a body that is never simplified. */                  \
    X(PROBE, "probe", EFFECT, ANY_COUNT, PROBE, 0)                                                 \
    X(ASSUME, "assume", EFFECT, 1, NONE, TESTS)                                                    \
    /* Only in stubs: a call of libkiln, which ends the stub if it fails. */                       \
    X(CALL, "call", EFFECT, ANY_COUNT, CALL, GIVES)                                                \
    X(IF, "if", CONTROL, 1, NONE, HAS_BODY | TESTS) /* `body` or `otherwise` */                    \
    X(BLOCK, "block", CONTROL, 0, NONE, HAS_BODY | IS_TARGET)                                      \
    X(LOOP, "loop", CONTROL, 0, LOOP, LOOPING) /* repeats until a break */                         \
    /* `for (index = first; index < end; index += step)`. Within its body, its value is the index. \
       That wraps like any integer, and `end` has its type or a wider one. */                      \
    X(FOR, "for", CONTROL, 3, LOOP, LOOPING | GIVES)                                               \
    X(BREAK, "break", CONTROL, 0, TARGET, HOLDS_CHECKS) /* it ends its region */                   \
    /* Runs `body` for each index within its operands, in any order. */                            \
    X(OVER, "over", CONTROL, ANY_COUNT, NONE, HAS_BODY)                                            \
    /* The code for all the indices of `over` that one thread takes. */                            \
    X(BATCH, "batch", CONTROL, 0, NONE, HAS_BODY)

typedef enum Op {
#define X(id, ...) OP_##id,
    OPS(X)
#undef X
} Op;
enum { OP_COUNT = OP_BATCH + 1 };

typedef struct OpInfo {
    const char *name;
    Purity purity;
    int operands;
    Detail detail;
    unsigned traits;
} OpInfo;
extern const OpInfo op_info[OP_COUNT];
