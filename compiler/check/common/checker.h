// What the checker's files share: its state, the things that names stand for, and its errors.
#pragma once

#include "check/common/options.h"
#include "check/common/range.h"
#include "lang/array_functions.h"
#include "lang/builtins.h"
#include "lang/limits.h"
#include "lang/program.h"
#include "parse/parse.h"

typedef struct PendingValue PendingValue;
typedef struct Instance Instance;
typedef struct LocalSymbol LocalSymbol;

typedef enum Progress { UNSTARTED, STARTED, FINISHED } Progress;

// The names of one spec, or of the whole prelude.
typedef struct Module {
    const Spec *spec;
    bool is_prelude;
    LIST(struct Module *) imports;
    LIST(struct Symbol *) symbols; // its own, in order
    Table own, imported;           // `imported` remembers earlier searches
} Module;

typedef enum SymbolKind {
    SYMBOL_CONSTANT,
    SYMBOL_STRUCT,
    SYMBOL_FUNCTION,
    SYMBOL_KERNEL, // or pipeline
    SYMBOL_AMBIGUOUS,
} SymbolKind;

// Each piece is parsed once, when the first instance needs it.
typedef struct RoutineSyntax {
    ParameterSyntax *parameters;
    TermSyntax *result; // may be NULL
    Sentence *body;
    bool body_failed;
} RoutineSyntax;

typedef struct Symbol {
    SymbolKind kind;
    const char *name;
    Span span;
    Module *module;
    union {
        const ConstantSpec *constant;
        const StructSpec *structure;
        const RoutineSpec *routine;
        struct Symbol *rivals[2];
    };
    Progress progress; // of a constant or a struct
    Snippet override;  // a constant's -D
    const PendingValue *value;
    const Type *type;
    RoutineSyntax syntax;
} Symbol;

// How memory that starts with no set value is used, with calls followed.
typedef struct Usage {
    bool stored;        // by something that has not read it first
    bool may_store;     // in code that constants or types rule out here
    bool adds;          // the first update does
    Span updated, read; // first
} Usage;

// An assignment to a name for an array, which CUDA C would take for one to a pointer.
typedef struct PointerMove {
    const TermSyntax *term;
    const Expr *target;
    const PendingValue *right;
} PointerMove;

// Every Variable that the checker makes is the start of one of these.
struct LocalSymbol {
    Variable variable;
    LocalSymbol *hidden; // of the same name, in an outer scope
    int depth;
    int position; // among the parameters, or -1
    Access access;
    bool is_const;
    Expr *alias;         // the place that `auto` made it a name for
    LocalSymbol *origin; // what a row or a slice is part of
    Expr *constant;      // stands for every use
    Expr *definition;    // of a const integer, so that it can size an array
    int uses;            // of its name, but for those as the target of a statement
    Span assigned;       // first
    Span sizes_array;    // first
    Range bound;         // what `requires` says, if is_bounded
    bool is_bounded;
    Usage usage;
    const struct ArrayShape *shape; // of a view
    Variable *at_call;              // stands for the first value of a parameter that extents use
    const PendingValue *source;     // what `auto` took its type from
    const TermSyntax *written;      // and the text of that
    const PointerMove *move;        // one that is refused if the name is ever subscripted
    bool is_subscripted;            // with an index, and not a slice
    bool is_size;                   // a name under `sizes`, so a test of it is as one of a type
    bool is_scratch;                // the first name of a pipeline's array
    bool is_filled;                 // such an array or an `out` buffer that is seen to have values
    bool is_formula;                // a kernel's name for an expression of arrays
    bool copies_memory;             // `auto` made it a copy of a field that others can see
    bool is_char;                   // declared as plain `char`
    bool is_reduction;              // its initial value is made from a whole-array function's
    int slot;                       // from 1, for a scalar that may be unset
    bool always_set;                // an `out` scalar that no path leaves unset
};

typedef struct CallSite {
    const Expr *expr;
    const char *host; // as in Instance
} CallSite;

// Something that only a thread of a block can do.
typedef struct BlockUse {
    Span span;
    const char *name;
} BlockUse;

// Integer arithmetic wraps in a body, and nowhere else.
typedef enum Exactness { WRAPPING, EXACT_CONDITION, EXACT_SIZE } Exactness;

// A kernel or a function with its types chosen, or the definition of a constant or a struct.
struct Instance {
    Function function; // of a kernel too, for the parts they have in common
    Symbol *symbol;
    const Type **type_arguments;
    SizeList sizes; // each with its one choice; none until they are chosen
    Kernel *kernel;
    const Type *result;
    Instance *caller; // the first, with the place of its call
    Span call;
    Progress progress; // of the body
    bool failed, signature_failed, analysed;
    bool
        extents_lost; // a parameter could not be read, so an unknown name may be one of its extents
    LIST(CallSite) calls;
    BlockUse block_use; // the first
    int slot_count;
    bool has_arrays;             // it has made an EXPR_ARRAY
    Span fills_buffer;           // a statement that assigns the whole of a buffer parameter
    bool tests_types;            // so some of its code may not have been checked
    LIST(LocalSymbol *) aliases; // of the arrays that it may assign whole

    // The point that checking has reached.
    Table names;
    LIST(LocalSymbol *) locals; // in scope, innermost last
    int depth, loops, switches;
    int unrolled;     // the product of the enclosing loops' counts, or 0
    int dead;         // within a branch that a constant rules out
    const char *host; // "an extent", within an expression that no thread computes
    bool in_mask;     // the condition of `where`, in which vectors may be compared
    Exactness exactness;
    Table refused;          // names that have had their error
    const TermSyntax *step; // the whole of the current statement, where a pipeline may launch
    int64_t local_bytes, shared_bytes;
};

typedef struct Checker {
    Arena *arena;
    Diagnostics *diagnostics;
    const CheckOptions *options;
    Program *program;
    Types *types;
    Module *root, *prelude;
    LIST(Module *) modules; // each after those it imports
    Table builtins, instances, candidates, reported;
    LIST(Instance *) queue;    // every function and kernel, in the order of first use
    LIST(Instance *) exported; // the kernels and pipelines that get a stub
    Instance *current;
    Diagnostic *last; // the latest error, or NULL if it was a repeat
    int type_tests;   // how many have been met, to tell whether a condition holds one
    int depth, definition_depth, generic_count, evaluation_steps, suggestions;
    int64_t data_bytes;
    bool uses_math[PRIMITIVE_COUNT][2]; // which functions of libm, in f32 and f64
    PendingValue *exhausted; // once the module has used up its memory: stands for all that is left
} Checker;

// report.c
const char *phrase(Checker *checker, const char *format, ...) PRINTF_LIKE(2);
const char *excerpt(Checker *checker, Span span);
const char *count_of(Checker *checker, int64_t count, const char *noun); // "1 index", "2 fields"
// Fails the current instance. `fix` may be NULL. One mistake is told once for all instances.
void complain(Checker *checker, Span span, const char *fix, const char *format, ...) PRINTF_LIKE(4);
// The same, and gives a poisoned value.
PendingValue *reject(Checker *checker, Span span, const char *fix, const char *format, ...)
    PRINTF_LIKE(4);
void warn(Checker *checker, Span span, const char *fix, const char *format, ...) PRINTF_LIKE(4);
// Adds to the latest error, unless it would point into the prelude.
void note(Checker *checker, Span span, const char *format, ...) PRINTF_LIKE(3);
// False once the module has used up its memory. That is told once, and ends all other errors.
bool has_memory(Checker *checker, Span span);
// Counts a level of recursion, which `checker->depth--` undoes; or complains and returns false.
bool enter_level(Checker *checker, Span span);
bool names_equal(const char *first, const char *second);

// scale.c
// How much one run of a body works on. The rules of shapes are the same at every scale.
typedef struct Scale {
    const char *noun;   // for the routine that has a stub
    bool takes_arrays;  // an array may stand for each of its elements
    bool has_queue;     // it can launch, allocate and call the library's whole-array functions
    bool has_tiles;     // it has windows and products, and holds arrays of constant extents
    bool follows_numpy; // even scalars do as arrays: each product is rounded, and a mask is no
                        // number
} Scale;
const Scale *scale_of(const Checker *checker);

// modules.c
Module *load_modules(Checker *checker, const Spec *spec);
// Its own, or else the nearest import's; or NULL.
Symbol *find_symbol(Checker *checker, Module *module, const char *name);
Symbol *find_in_prelude(Checker *checker, const char *name);
const Builtin *find_builtin(Checker *checker, const char *name);
bool spells_c_float(Checker *checker, const char *name); // sinf, and not sin
// Complains of a SYMBOL_AMBIGUOUS.
void refuse_ambiguous(Checker *checker, const Symbol *symbol, Span span);

// scope.c
LocalSymbol *local_of(const Variable *variable);
LocalSymbol *find_local(Checker *checker, const char *name);
LocalSymbol *new_unnamed(Checker *checker, VariableKind kind, const Type *type, Span span);
LocalSymbol *declare_local(Checker *checker, const char *name, Span span, VariableKind kind,
                           const Type *type);
// Makes the name silent from here on, unless it already has a meaning.
void declare_lost(Checker *checker, const char *name, Span span);
void open_scope(Checker *checker);
void close_scope(Checker *checker);
// Complains if nothing can have this name.
bool check_name(Checker *checker, const char *name, Span span);
ParseContext parse_context(Checker *checker);
// Whether this is the first time that the current instance asks about `name`.
bool first_refusal(Checker *checker, const char *name);
Instance *instance_of(const Function *function);

// type_names.c
const Type *find_builtin_type(Checker *checker, const char *name);
bool is_reserved_type(Checker *checker, const char *name);       // so no struct can have the name
int find_type_parameter(const Symbol *symbol, const char *name); // or -1
bool is_type_name(Checker *checker, const char *name);
bool is_partner_call(const TermSyntax *term); // real(T) and its kin
bool term_is_type(Checker *checker, const TermSyntax *term);

// unknown.c
typedef enum Role { ROLE_VALUE, ROLE_TARGET, ROLE_FUNCTION, ROLE_TYPE } Role;
void refuse_unknown(Checker *checker, const char *name, Span span, Role role);
// "did you mean ...?", or NULL.
const char *did_you_mean(Checker *checker, const char *name, const StringList *candidates);
PendingValue *refuse_text(Checker *checker, Span span);

// arguments.c
// Finds the errors in operands that an earlier error has left with no use.
PendingValue *check_in_vain(Checker *checker, const TermList *terms, Span span);
// Complains unless the call has `expected` arguments. `parameters` is for the message.
bool check_argument_count(Checker *checker, const TermSyntax *call, int expected,
                          const char *parameters);
bool is_name(const TermSyntax *term, const char *name);
// Takes `name=value` off the end of a call. `names` and `values` have two items each. Gives NULL
// after an error.
const TermSyntax *take_keywords(Checker *checker, const TermSyntax *call, const char *const *names,
                                const TermSyntax **values);
// The same for `count` items. Names that are NULL come last.
const TermSyntax *take_many_keywords(Checker *checker, const TermSyntax *call, int count,
                                     const char *const *names, const TermSyntax **values);
int positional_count(const TermSyntax *call); // of the arguments before the first `name=value`

// writes.c
// For a place that is written or named: no reshape on the way to it may copy what can change.
void keep_as_view(const Expr *place);
// Complains unless the place may be written, and notes the write.
bool check_writable(Checker *checker, const Expr *place);
// Computes a place's indices into variables, so that it can be both read and written.
Expr *pin_place(Checker *checker, StmtList *statements, Expr *place);
