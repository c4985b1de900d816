// A pipeline's scratch buffers, the tiles that a kernel declares, and ranges.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

const Type *check_new_extents(Checker *checker, const Type *element, const TermList *terms,
                              int first, ExprList *operands, Span span) {
    int before = operands->count;
    bool may_infer = before > 0;
    for (int i = first; i < terms->count; i++) {
        Expr *extent = terms->items[i] ? check_size(checker, terms->items[i], "an extent")
                                       : reject(checker, span, "to name an array, use auto",
                                                "a scratch buffer needs its extents")
                                             ->expr;
        // As in arange(end - start). Whatever is taken for a tile must be built as one.
        Extent known = integer_as_extent(extent);
        if (scale_of(checker)->has_tiles && known.kind == EXTENT_CONSTANT)
            extent = make_integer(checker, TYPE(I64), known.offset, extent->span);
        if (may_infer && is_inferred_extent(extent))
            may_infer = false;
        else if (extent->kind == EXPR_CONSTANT && integer_of(extent) < 0 && !checker->current->dead)
            extent =
                reject(checker, extent->span, before ? "only one extent may be left as -1" : NULL,
                       "an extent cannot be negative")
                    ->expr;
        list_push(checker->arena, operands, extent);
    }
    for (; element->kind == TYPE_ARRAY; element = element->element)
        list_push(checker->arena, operands,
                  make_integer(checker, TYPE(I64), element->length, span));
    int rank = operands->count - before;
    if (rank < 1 || rank > MAX_RANK) {
        complain(checker, span, NULL, "a buffer has 1 to %d extents, but this has %d", MAX_RANK,
                 rank);
        return NULL;
    }
    return element == type_poison() ? NULL : type_view(checker->types, element, rank);
}

static Expr *make_scratch(Checker *checker, ArrayOperator op, const Type *element,
                          const TermList *terms, int first, Span span) {
    ExprList extents = {0};
    const Type *type = check_new_extents(checker, element, terms, first, &extents, span);
    return type ? make_array(checker, op, type, extents, span) : make_poison(checker, span);
}

static bool has_tile_shape(Checker *checker, const Type *element, const Declarator *declarator) {
    return scale_of(checker)->has_tiles && element && is_scalar_of(element, REALS | BOOLS) &&
           declarator->extents.count <= 2;
}

static Expr *as_declared_tile(Checker *checker, Expr *scratch, const Declarator *declarator) {
    if (is_poison(scratch) || !scale_of(checker)->has_tiles)
        return scratch;
    if (!is_tile(checker, scratch))
        return reject(checker, declarator->span, NULL,
                      "`%s` is a tile, so its extents must be constants of 1 or more",
                      declarator->name)
            ->expr;
    return fits_tile(checker, scratch) ? scratch : make_poison(checker, scratch->span);
}

// A list in braces or a string makes a small array of the host's, as in a kernel.
bool declare_scratch(Checker *checker, const Sentence *sentence, const Type *element,
                     const Declarator *declarator, StmtList *out) {
    const TermSyntax *initial = declarator->initial;
    if (!(scale_of(checker)->has_queue || has_tile_shape(checker, element, declarator)) ||
        !element || element->kind == TYPE_FUNCTION || declarator->extents.count == 0 ||
        sentence->declaration.is_shared ||
        (initial && (initial->kind == TERM_LIST || initial->kind == TERM_STRING)))
        return false;
    // What is absent from a tile's initial value leaves a zero.
    bool is_filled = initial && scale_of(checker)->has_queue;
    Expr *scratch = make_scratch(checker, is_filled ? ARRAY_EMPTY : ARRAY_ZEROS, element,
                                 &declarator->extents, 0, declarator->span);
    scratch = as_declared_tile(checker, scratch, declarator);
    PendingValue *value = initial ? check_value(checker, initial) : NULL;
    LocalSymbol *local = declare_local(checker, declarator->name, declarator->span,
                                       VARIABLE_REFERENCE, scratch->type);
    local->is_scratch = local->is_filled = true;
    shape_like(checker, local, scratch);
    local->is_const = sentence->declaration.is_const;
    list_push(checker->arena, out, make_declare(checker, local, scratch));
    if (value && !is_poison(scratch)) {
        Expr *target = make_variable(checker, local, declarator->span);
        Span span = span_join(declarator->span, initial->span);
        list_push(checker->arena, out,
                  make_expression_stmt(checker, assign_array(checker, target, value, span)));
    }
    return true;
}

PendingValue *check_empty(Checker *checker, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    if (items->count == 0 || !term_is_type(checker, items->items[0]))
        return reject(checker, call->span, "write it as in auto t = empty(f32, n, m);",
                      "`empty` takes an element type, and then the extents");
    const Type *element = resolve_value_type(checker, items->items[0], true);
    return as_value(checker, make_scratch(checker, ARRAY_EMPTY, element, items, 1, call->span));
}

PendingValue *check_arange(Checker *checker, const TermSyntax *call) {
    if (!check_argument_count(checker, call, 1, "count")) {
        note(checker, (Span){0}, "for another start or step, write start + step * arange(count)");
        return poisoned(checker, call->span);
    }
    return as_value(
        checker, make_scratch(checker, ARRAY_RANGE, TYPE(I64), &call->apply.items, 0, call->span));
}
