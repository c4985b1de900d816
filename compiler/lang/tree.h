// The typed tree that the checker makes. Names are resolved, every conversion is explicit, and
// sugar is gone: compound assignment, ++, fused products, mixed-sign comparisons, complex
// products, CUDA's spellings and prelude builtins all arrive as the nodes below.
//
// Operands are evaluated from left to right. A "place" is a variable or constant data, or an
// index, slice or field of a place; using one as an operand reads it.
#pragma once

#include "lang/primitive.h"
#include "lang/type.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Function Function;
typedef LIST(Expr *) ExprList;
typedef LIST(Stmt *) StmtList;

typedef enum VariableKind {
    VARIABLE_LOCAL,     // also a parameter passed by value
    VARIABLE_SHARED,    // one for each block; in a function, one for all of its calls
    VARIABLE_REFERENCE, // names a place: an in, out or inout parameter, a row, a slice
    VARIABLE_EXTENT,    // i64, read-only
    VARIABLE_INDEX,     // an `over` index; i64, read-only
} VariableKind;

typedef struct Variable {
    const char *name; // NULL for one that the checker made
    Span span;
    VariableKind kind;
    const Type *type;
    // A local or shared variable of view type is a dense array with these i64 extents, which use
    // only the kernel's read-only parameters and extents. A local one is given room for
    // `capacity` elements, which the kernel's `requires` bound it by.
    ExprList extents;
    int64_t capacity;
    bool is_swapped; // scratch that may trade its memory with another's
} Variable;

typedef enum UnaryOperator { UNARY_NEGATE, UNARY_COMPLEMENT, UNARY_NOT } UnaryOperator;

// Both operands have one type, but for a shift's count, which is any integer (or a vector of
// them). The type is an integer, f32, f64 or a vector of those; bool for & | ^ == and !=; complex
// for + and -; a function for == and !=. Comparisons take scalars and give bool. % takes integers.
typedef enum BinaryOperator {
    BINARY_ADD,
    BINARY_SUBTRACT,
    BINARY_MULTIPLY,
    BINARY_DIVIDE,
    BINARY_REMAINDER,
    BINARY_AND,
    BINARY_OR,
    BINARY_XOR,
    BINARY_SHIFT_LEFT,
    BINARY_SHIFT_RIGHT,
    BINARY_EQUAL,
    BINARY_NOT_EQUAL,
    BINARY_LESS,
    BINARY_LESS_EQUAL,
    BINARY_GREATER,
    BINARY_GREATER_EQUAL,
} BinaryOperator;

// A piece of a printf: literal text, or one conversion with its argument.
typedef struct PrintPiece {
    const char *text; // the text as it is to appear, or the flags, width and precision: "-8.3"
    char conversion;  // 0 for text; d i u x X o c: any integer or bool; f F e E g G a A: f64;
                      // s: a one-dimensional array or view of u8
    Expr *argument;
} PrintPiece;

// The nodes of whole arrays, and the operands of each. A kernel or a function has those that need
// no queue; there an ARRAY_ASSIGN's array is always an ARRAY_COMPUTED.
typedef enum ArrayOperator {
    // (array): its element at the index that the enclosing ARRAY_COMPUTED is worked out for
    ARRAY_EACH,
    ARRAY_COMPUTED,   // (formula): a view with the shape that the formula's arrays broadcast to
    ARRAY_ZEROS,      // (extents...): scratch
    ARRAY_EMPTY,      // (extents...): scratch that is not cleared
    ARRAY_RANGE,      // (count, perhaps a tile): i64s from 0, absent where its `axis` is
    ARRAY_RESHAPE,    // (array, extents...)
    ARRAY_NEW_AXIS,   // (array): with one more axis, of extent 1
    ARRAY_TRANSPOSED, // (array): with its axes in the `order` given
    ARRAY_STEPPED,    // (array, step, start, stop): a slice of `axis`; a bound may be void
    ARRAY_ROLLED,     // (array, shifts...): each along the axis in `order`, or ALL_AXES
    ARRAY_JOINED,     // (arrays...): one after another along `axis`
    ARRAY_BITCAST,    // (view, the same as an ARRAY_COMPUTED)
    ARRAY_CHOICE,     // (a bool, a view, another): whichever view the bool picks
    ARRAY_FUNCTION,   // (a call of the library's pipeline, whose last argument is a stand-in)
    // (an ARRAY_COMPUTED), outside a pipeline: one value, as `function` says; or a tile that has
    // one
    // for each line along `axis`
    ARRAY_REDUCED,
    ARRAY_HELD,    // (an ARRAY_COMPUTED): a tile of its elements as they are now
    ARRAY_PRODUCT, // (an ARRAY_COMPUTED, another): a tile
    ARRAY_ASSIGN,  // (array, an array or one value of its element)
    // (view, an array or one value of its element, an array of indices for each axis of the view,
    // and perhaps an array of bool that says where to store)
    ARRAY_SCATTER,
    ARRAY_SWAP,   // (view, view)
    ARRAY_LAUNCH, // (a call of a kernel or a pipeline, the members of a caller's kiln_geometry)
} ArrayOperator;

enum { ALL_AXES = -1, SOME_AXES = -2 };

typedef enum ExprKind {
    EXPR_POISON,
    EXPR_CONSTANT, // a bool, an integer or a float
    EXPR_DATA,     // a constant array or struct, as the bytes of its C layout; a read-only place
    EXPR_FUNCTION, // a function as a value
    EXPR_VARIABLE,
    EXPR_INDEX,  // of an array, a view, a vector or a complex number (0 real, 1 imaginary)
    EXPR_SLICE,  // of an array or a view; gives a view
    EXPR_EXTENT, // the i64 length of an axis of an array or a view
    EXPR_FIELD,
    EXPR_UNARY,
    EXPR_BINARY,
    // Evaluates one branch; also stands for && and ||. Between two arrays that are places, it is a
    // place too, and only then may it be of view type.
    EXPR_CONDITIONAL,
    // Scalar to scalar (to bool is != 0); lane by lane between vectors of one length, or complex
    // numbers; a real scalar to every lane of a vector of its type; or a one-dimensional array or
    // view to a vector of its element, which faults unless the lengths agree.
    EXPR_CONVERT,
    EXPR_COMPOSE, // a struct, array, vector or complex number from its parts; the rest are zero
    // Both sides have one type, and the target's new value is the result. Or the target is a
    // one-dimensional array or view and the value a vector of its element: that gives void, and
    // faults unless the lengths agree.
    EXPR_ASSIGN,
    EXPR_CALL,
    EXPR_PRIMITIVE,
    EXPR_PRINT,    // gives void
    EXPR_SEQUENCE, // runs statements, which do not jump out of it, and then gives a value
    EXPR_ARRAY,
} ExprKind;

struct Expr {
    ExprKind kind;
    const Type *type;
    Span span;
    union {
        // An integer, extended to 64 bits by its type's sign, or a float already rounded to its
        // type.
        union {
            uint64_t bits;
            double real;
        } constant;
        const unsigned char *data;
        Function *function;
        Variable *variable;
        // Axes count through a view's axes and on into nested fixed arrays. `low` is the index, or
        // the start of a slice; both bounds are integers of any type, and a slice's may be NULL.
        struct {
            Expr *base, *low, *high;
            int axis;
            bool is_window; // `high` is a constant length, which may hang over the end
            int length;     // of a slice of constant length, such as x[r:r + 64], among tiles; or 0
        } subscript;        // EXPR_INDEX, EXPR_SLICE, EXPR_EXTENT
        struct {
            Expr *base;
            const Field *field;
        } field;
        struct {
            UnaryOperator op;
            Expr *operand;
        } unary;
        struct {
            BinaryOperator op;
            Expr *left, *right;
        } binary;
        struct {
            Expr *condition, *then, *otherwise;
        } conditional;
        Expr *converted;
        ExprList parts;
        struct {
            Expr *target, *value;
        } assign;
        // An argument for an in, out or inout parameter is a place, or for `in` any value; one
        // for a view is an array or a view of that element and rank. Others have the parameter's
        // type. With `lanewise`, a function of scalars is applied to each lane of vectors.
        struct {
            Expr *callee; // EXPR_FUNCTION, or any value of function type
            ExprList arguments;
            bool lanewise;
        } call;
        struct {
            Primitive which;
            ExprList arguments;
        } primitive;
        LIST(PrintPiece) print;
        struct {
            StmtList statements;
            Expr *value; // NULL gives void
        } sequence;
        struct {
            ArrayOperator op;
            ExprList operands;
            Variable *variable; // stands for it in a kernel
            bool may_copy; // ARRAY_RESHAPE: nothing is written through it. ARRAY_SWAP: it must.
            const struct ArrayFunction *function;
            int axis;         // from 0; a join's may be ALL_AXES, and a function's SOME_AXES too
            unsigned axes;    // ARRAY_FUNCTION: a bit for each axis that it works along
            const int *order; // ARRAY_TRANSPOSED: the old axis that each new one is
            // A bit for each axis that is sure to have the extent that it is broadcast to: of an
            // ARRAY_EACH's array, or of an ARRAY_ASSIGN's value.
            unsigned agreed;
            bool keeps_shape; // an ARRAY_ASSIGN whose value is not broadcast
            // A bit for each axis of an ARRAY_SCATTER's view whose indices may repeat.
            unsigned repeating;
            bool is_atomic; // a tile's ARRAY_ASSIGN, or an ARRAY_SCATTER, updates with `atomic`
            Primitive atomic;
        } array;
    };
};

typedef enum StmtKind {
    STMT_EXPRESSION,
    // With no initial value, a local variable is zero, though the checker lets no scalar be read
    // so. A reference is bound to its initial value, which is a place.
    STMT_DECLARE,
    STMT_BLOCK,
    STMT_IF,
    STMT_LOOP,
    STMT_SWITCH,
    STMT_BREAK, // from the innermost loop or switch
    STMT_CONTINUE,
    STMT_RETURN,
} StmtKind;

// Control falls from each case into the next, as in C.
typedef struct SwitchCase {
    Expr *label; // an EXPR_CONSTANT of the subject's type; NULL for `default`
    StmtList statements;
} SwitchCase;

enum { UNROLL_DEFAULT = 0, UNROLL_FULLY = -1 };

struct Stmt {
    StmtKind kind;
    Span span;
    union {
        Expr *expression; // also what STMT_RETURN gives, or NULL
        struct {
            Variable *variable;
            Expr *initial;
        } declare;
        StmtList block;
        struct {
            Expr *condition;
            Stmt *then, *otherwise; // `otherwise` may be NULL
        } branch;
        struct {
            Expr *condition, *step; // either may be NULL; a `for`'s first part precedes the loop
            Stmt *body;
            bool tests_last; // do ... while
            int unroll;      // a count from #pragma unroll, UNROLL_FULLY or UNROLL_DEFAULT
        } loop;
        struct {
            Expr *subject; // an integer
            LIST(SwitchCase) cases;
        } choice;
    };
};
