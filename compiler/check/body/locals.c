// Declarations of local and shared variables.
#include "check/body/body.h"

#include <inttypes.h>

// What a declarator's brackets make of its type.
typedef struct DeclaredType {
    const Type *type;
    ExprList extents; // if they are set at run time, which makes the type a view
    int64_t capacity;
} DeclaredType;

static const DeclaredType *no_declared_type(Checker *checker) {
    return NEW(checker->arena, DeclaredType, .type = type_poison());
}

static Range bounded_range(const Variable *variable) {
    const LocalSymbol *local = local_of(variable);
    return local->is_bounded ? local->bound : range_of_variable(variable);
}

// The length of `u8 s[] = "abc"` or `f32 a[] = {1, 2}`.
static Expr *implied_length(Checker *checker, const Declarator *declarator, int axis) {
    const TermSyntax *initial = declarator->initial;
    if (axis == 0 && initial && initial->kind == TERM_STRING)
        return make_integer(checker, TYPE(I64), initial->string.size + 1, initial->span);
    if (axis == 0 && initial && initial->kind == TERM_LIST)
        return make_integer(checker, TYPE(I64), initial->apply.items.count, initial->span);
    return reject(checker, declarator->span, "to name an array that exists, use auto",
                  "the array `%s` needs a length", declarator->name)
        ->expr;
}

// A constant, or an expression of the kernel's parameters.
static Expr *check_length(Checker *checker, const TermSyntax *term) {
    Expr *length = check_size(checker, term, "an array's length");
    Expr *written = in_terms_of_parameters(checker, length);
    Expr *constant = written ? evaluate_now(checker, written) : NULL;
    if (constant || (written && checker->current->kernel))
        return constant ? constant : written;
    if (!checker->current->kernel)
        return reject(checker, term->span, "have the kernel declare the array, and pass it in",
                      "in a function, an array's length must be a constant")
            ->expr;
    return reject(
               checker, term->span,
               "use a constant, or a parameter; for the size of the block, use what `block:` does",
               "an array's length can use only constants, parameters and extents")
        ->expr;
}

// A local array gets room for the most that `requires` allows.
static int64_t find_capacity(Checker *checker, const Declarator *declarator,
                             const DeclaredType *declared) {
    Wide capacity = 1;
    LIST_EACH (extent, &declared->extents) {
        Wide most = range_of(*extent, bounded_range).high;
        capacity *= most < 1 ? 1 : most;
        if (capacity * declared->type->element->size > MAX_LOCAL_BYTES) {
            complain(checker, (*extent)->span,
                     "bound it, as in `requires: [n <= 64]`; or make the array shared, or a buffer",
                     "the local array `%s` needs a bound that keeps it within %d KiB",
                     declarator->name, MAX_LOCAL_BYTES >> 10);
            return 0;
        }
    }
    return (int64_t)capacity;
}

static const DeclaredType *check_run_time_array(Checker *checker, const Declarator *declarator,
                                                const Type *element, ExprList lengths,
                                                bool is_shared) {
    for (; element->kind == TYPE_ARRAY; element = element->element)
        list_push(checker->arena, &lengths,
                  make_integer(checker, TYPE(I64), element->length, declarator->span));
    if (lengths.count > MAX_RANK || declarator->initial) {
        complain(checker, declarator->span, NULL,
                 "an array whose size is set at run time has at most %d axes, and no initial value",
                 MAX_RANK);
        return no_declared_type(checker);
    }
    DeclaredType *declared = NEW(checker->arena, DeclaredType, .extents = lengths,
                                 .type = type_view(checker->types, element, lengths.count));
    declared->capacity = is_shared ? 0 : find_capacity(checker, declarator, declared);
    return declared;
}

static const DeclaredType *check_brackets(Checker *checker, const Declarator *declarator,
                                          const Type *type, bool is_shared) {
    if (type->kind == TYPE_FUNCTION && (declarator->extents.count || is_shared)) {
        complain(checker, declarator->span, "choose between functions with `if` or ?:",
                 "a function cannot be kept in an array or in shared memory");
        return no_declared_type(checker);
    }
    ExprList lengths = {0};
    bool fixed = true;
    for (int axis = 0; axis < declarator->extents.count; axis++) {
        const TermSyntax *term = declarator->extents.items[axis];
        Expr *length =
            term ? check_length(checker, term) : implied_length(checker, declarator, axis);
        if (is_poison(length) || type == type_poison())
            return no_declared_type(checker);
        fixed &= length->kind == EXPR_CONSTANT;
        list_push(checker->arena, &lengths, length);
    }
    if (!fixed)
        return check_run_time_array(checker, declarator, type, lengths, is_shared);
    for (int axis = lengths.count - 1; axis >= 0; axis--)
        type = array_of(checker, type, integer_of(lengths.items[axis]), lengths.items[axis]->span);
    return NEW(checker->arena, DeclaredType, .type = type);
}

static void count_memory(Checker *checker, const Variable *variable) {
    Instance *instance = checker->current;
    const Type *type = variable->type;
    bool is_shared = variable->kind == VARIABLE_SHARED;
    if (variable->kind == VARIABLE_REFERENCE || (!is_shared && class_of(type)))
        return;
    int64_t *total = is_shared ? &instance->shared_bytes : &instance->local_bytes;
    int limit = is_shared ? MAX_SHARED_BYTES : MAX_LOCAL_BYTES;
    *total += type->kind == TYPE_VIEW ? variable->capacity * type->element->size : type->size;
    if (*total > limit && first_refusal(checker, is_shared ? "shared bytes" : "local bytes"))
        complain(checker, variable->span, "keep the data in a buffer, or work in smaller tiles",
                 "with `%s`, %s memory comes to %" PRId64 " bytes, past the limit of %d KiB",
                 variable->name, is_shared ? "shared" : "local", *total, limit >> 10);
}

static PendingValue *check_inferred(Checker *checker, const Declarator *declarator) {
    if (!declarator->initial || declarator->extents.count)
        return reject(checker, declarator->span, "write its type",
                      "`auto` takes the type of an initial value, and makes no array");
    PendingValue *value = refuse_offset(checker, check_value(checker, declarator->initial), false);
    // An operation that changes nothing, such as a cast to the same type, still gives a new array.
    Expr *initial = as_kept_array(checker, as_new_array(checker, as_place(checker, value)));
    if (initial->type == type_void())
        return reject(checker, initial->span, NULL, "`%s` gives no value",
                      excerpt(checker, initial->span));
    PendingValue *source = with_lineage(checker, initial, value);
    source->is_char = is_char(value);
    return source;
}

// One value may fill an array here, though not as an argument or a result.
static Expr *check_initial(Checker *checker, const Declarator *declarator, const Type *type) {
    const TermSyntax *term = declarator->initial;
    if (needs_target(checker, term) || term->kind == TERM_STRING)
        return check_stored(checker, term, type);
    PendingValue *value = require_one(checker, check_value(checker, term), type);
    return fills_fixed_array(checker, value, type)
               ? fill_fixed_array(checker, value, type, declarator->span)
               : store(checker, value, type);
}

static bool check_qualifiers(Checker *checker, const Sentence *sentence,
                             const Declarator *declarator) {
    if (sentence->declaration.is_shared && declarator->initial)
        complain(checker, declarator->initial->span,
                 "have one thread set it, and then call barrier()",
                 "shared memory cannot have an initial value");
    else if (sentence->declaration.is_const && !declarator->initial)
        complain(checker, declarator->span, NULL, "`%s` is const, so it needs an initial value",
                 declarator->name);
    else
        return true;
    return false;
}

// A constant needs no variable, and an array that `auto` names needs no copy.
static void bind(Checker *checker, LocalSymbol *local, Expr *initial) {
    const Type *type = local->variable.type;
    local->is_reduction = has_reduction(checker, initial);
    if (local->source && is_indexable(type) && is_place(initial)) {
        name_array(checker, local, initial);
        shape_like(checker, local, initial);
    } else if (local->is_const && is_constant(initial)) {
        local->constant = as_data(checker, initial);
    } else if (local->is_const && is_scalar_of(type, INTEGERS | BOOLS)) {
        local->definition = initial;
    }
}

static void check_declarator(Checker *checker, const Sentence *sentence, const Type *base,
                             const Declarator *declarator, StmtList *out) {
    bool is_shared = sentence->declaration.is_shared;
    const DeclaredType *declared =
        base ? check_brackets(checker, declarator, base, is_shared) : NULL;
    Expr *initial = NULL;
    const PendingValue *source = NULL;
    if (!check_qualifiers(checker, sentence, declarator))
        initial = make_poison(checker, declarator->span);
    else if (!declared)
        initial = (source = check_inferred(checker, declarator))->expr;
    else if (declarator->initial)
        initial = check_initial(checker, declarator, declared->type);
    const Type *type = declared ? declared->type : initial->type;
    bool is_const = sentence->declaration.is_const;
    LocalSymbol *local = declare_local(checker, declarator->name, declarator->span,
                                       is_shared ? VARIABLE_SHARED : VARIABLE_LOCAL,
                                       is_const && is_poison(initial) ? type_poison() : type);
    local->is_const = is_const;
    local->source = source;
    local->written = source ? declarator->initial : NULL;
    local->is_char = source ? source->is_char : spells_char(sentence->declaration.type);
    if (declared) {
        local->variable.extents = declared->extents;
        local->variable.capacity = declared->capacity;
        if (declared->extents.count)
            shape_as_declared(checker, local, &declared->extents);
    }
    if (initial)
        bind(checker, local, initial);
    else if (!is_shared && (is_scalar_of(type, REALS | BOOLS) || type->kind == TYPE_FUNCTION))
        local->slot = ++checker->current->slot_count;
    if (local->constant)
        return;
    count_memory(checker, &local->variable);
    list_push(checker->arena, out, make_declare(checker, local, initial));
}

void check_declaration(Checker *checker, const Sentence *sentence, StmtList *out) {
    const TermSyntax *term = sentence->declaration.type;
    const Type *base = term ? resolve_value_type(checker, term, false) : NULL;
    if (sentence->declaration.is_shared)
        use_block(checker, sentence->span, "shared", "shared memory");
    LIST_EACH (declarator, &sentence->declaration.declarators)
        if (!declare_scratch(checker, sentence, base, declarator, out))
            check_declarator(checker, sentence, base, declarator, out);
}
