// A checked module: its kernels, with types chosen, and all that they use.
#pragma once

#include "lang/tree.h"

enum { MAX_RANK = 4, MAX_GRID_RANK = 3 };

// How a kernel comes by a value that a pipeline has fused into it: from a constant, from a formula,
// or from a parameter that was added for it. The feed of an `out` parameter `drains` instead.
typedef struct Feed {
    const Type *type; // of the value, or of an array's element
    const void *key;  // the Variable, or the Expr, that it stands for in the enclosing formula
    bool is_constant; // a bool, a function or a small integer
    int constant;
    const Expr *formula;
    LIST(const struct Feed *) inputs;
    bool counts;    // it is its first input, plus each further one times the index on one of `axes`
    bool unchecked; // of the pipeline that the formula is in
    int parameter;
    unsigned axes; // a bit for each axis of the array that indexes that parameter
    bool reverses; // the first of those indexes its last axis
    // Or NULL. It is this reduction of the row that the parameter has at the index of `over`.
    const struct ArrayFunction *reduces;
    // A store puts the value of its second input in its first, which is a parameter. Each element
    // is stored once, and is never read.
    bool drains;
    unsigned singles; // of a parameter's own feed: a bit for each axis whose extent is always 1
    bool is_given;    // within that second input: it is the value that the kernel stores
} Feed;

// A parameter passed by value is a VARIABLE_LOCAL. Any other is a VARIABLE_REFERENCE, of view type
// if it has extents and of the element's type if it has none. Each of a kernel's is a buffer.
typedef struct Parameter {
    Variable *variable;
    const char *spelling; // as declared, with types chosen: "in f32[n]"
    Access access;
    const Type *element; // the variable's type, or its element if that is a view
    // One i64 expression for each axis. The first to be a bare VARIABLE_EXTENT gives that variable
    // its value; all others must equal the argument's extent.
    ExprList extents;
    bool strided, zeroed;
    const Feed *feed; // or NULL. With one, the access is ACCESS_VALUE and only a shape is passed.
} Parameter;
typedef LIST(Parameter) ParameterList;

static inline bool parameter_is_buffer(const Parameter *parameter) {
    return parameter->access != ACCESS_VALUE;
}

// A function, or one instance of a generic function.
struct Function {
    const char *name;
    Span span;
    const Type *type;
    ParameterList parameters;
    Stmt *body;
    bool in_prelude;             // implements a builtin, so faults in it belong to the call
    bool is_exported;            // the module's own and not generic, so C can name it
    int candidate;               // its index among the candidates for its type, or -1
    const struct Kernel *kernel; // if it is the signature of a kernel or a pipeline
};

// The functions that a value of one function type can be.
typedef struct Candidates {
    const Type *type;
    LIST(Function *) functions;
} Candidates;

typedef struct OverAxis {
    Variable *index;
    Expr *extent; // i64; nothing runs if it is 0 or less
    int64_t step; // from one index to the next; or 0, which counts as 1
} OverAxis;

static inline int64_t index_step(const OverAxis *axis) {
    return axis->step ? axis->step : 1;
}

typedef enum GeometryKind {
    GEOMETRY_OVER,
    GEOMETRY_GRID,     // `grid` counts blocks
    GEOMETRY_THREADS,  // `grid` counts threads
    GEOMETRY_CALLER,   // the stub takes a kiln_geometry after the queue
    GEOMETRY_PIPELINE, // the body runs on the host
} GeometryKind;

typedef struct TypeArgument {
    const char *name;
    const Type *type;
} TypeArgument;

enum { SIZE_IS_VALUE = -1 };

// A name under `sizes`. A call shows it as the extent of a parameter's axis, or as its value.
typedef struct SizeParameter {
    const char *name;
    int parameter, axis; // or SIZE_IS_VALUE
    LIST(int64_t) choices;
} SizeParameter;
typedef LIST(SizeParameter) SizeList;

typedef LIST(const struct Kernel *) KernelList;

typedef struct Overlap {
    int first, second; // positions in the parameters
} Overlap;

// One instance of a kernel or a pipeline. The instances of one declaration are neighbours in the
// program. Extents, requirements and geometry are expressions of the parameters passed by value and
// of the extents; they may call functions, but touch no buffer and ask nothing about threads.
typedef struct Kernel {
    const char *name;          // "saxpy"
    const char *instance_name; // "saxpy_f32"; the name itself where there are no types
    const char *doc;           // or NULL
    Span span;
    LIST(TypeArgument) type_arguments;
    // A chooser has only parameters, in which its sizes vary, and the instances that it passes a
    // call on to. Each of those has one choice for each size.
    SizeList sizes;
    bool is_chooser;
    KernelList instances;
    const Expr *unmet; // a requirement that its sizes make false, so that it is not built; or NULL
    ParameterList parameters;
    ExprList requirements; // bool
    GeometryKind geometry;
    LIST(OverAxis) over;
    ExprList grid, block; // i64, x first; the block is empty where Kiln is to pick it
    LIST(Overlap) overlaps;
    const struct Kernel *backward; // the instance that gives its gradients, or NULL
    int registers;                 // the most for a GPU thread, or 0
    bool fast_math, unchecked;
    bool is_tiled;     // its geometry is GEOMETRY_OVER, and each index has a tile
    bool is_statement; // made from statements of a pipeline
    bool is_serial;    // such a kernel of one thread, whose buffers may overlap in any way
    Stmt *body;
} Kernel;

typedef struct Constant {
    const char *name;
    Expr *value;
} Constant;

typedef struct Program {
    const char *module;
    const SourceFile *file;
    Types *types;
    LIST(const Type *) structs;  // its own and those it imports, each after those it contains
    LIST(Constant) constants;    // its own
    LIST(Candidates) candidates; // for each function type that a parameter or a variable has
    LIST(Kernel *) kernels;      // its own
    // The prelude's functions that the CPU has in place of libm's, in f32 and f64; or NULL.
    const Function *cpu_math[PRIMITIVE_COUNT][2];
} Program;

// NULL if no value of that type is ever made.
const Candidates *program_candidates(const Program *program, const Type *type);
// Its kernels, with the instances that are built in the place of each chooser.
KernelList built_kernels(Arena *arena, const Program *program);
// "64, 96 or 128"
const char *spell_choices(Arena *arena, const SizeParameter *size);
// "M = 64, N = 128", of an instance.
const char *spell_sizes(Arena *arena, const SizeList *sizes);
// A hash of everything that a header and its object must agree on.
uint64_t program_fingerprint(const Program *program);
// The symbol of a kernel's kiln_rt_entry. It holds the fingerprint and the ABI's version, so a
// header does not link with an object from a different spec.
const char *kernel_entry_symbol(Arena *arena, const Program *program, uint64_t fingerprint,
                                const Kernel *kernel);
