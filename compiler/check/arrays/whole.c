// Calls of whole-array functions, which become launches of the standard library's pipelines.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

#include <inttypes.h>
#include <string.h>

// The file is read at its first use, and its names stay its own.
static Symbol *find_pipeline(Checker *checker, const ArrayFunction *row, const char *name,
                             Span use) {
    SpecReader *reader = checker->options->reader;
    const Spec *spec = reader ? spec_read_file(reader, row->file) : NULL;
    Symbol *symbol = spec ? find_symbol(checker, load_modules(checker, spec), name) : NULL;
    if (symbol && symbol->kind == SYMBOL_KERNEL && symbol->routine->kind == ROUTINE_PIPELINE &&
        symbol->routine->params.count == row->count + 1)
        return symbol;
    complain(checker, use, "install Kiln again", "`%s` needs the pipeline of that name in %s", name,
             row->file);
    return NULL;
}

Instance *library_instance(Checker *checker, const ArrayFunction *row, const char *name,
                           const Type *element, const Type *result, Span span) {
    Symbol *symbol = find_pipeline(checker, row, name, span);
    const Type *types[] = {element, result};
    if (!symbol || symbol->routine->types.count != COUNT_OF(types))
        return NULL;
    return instantiate(checker, symbol, arena_copy(checker->arena, types, sizeof types), span);
}

static Instance *wide_instance(Checker *checker, const ArrayFunction *row, const Type *element,
                               const Type *result, Span span) {
    return library_instance(checker, row, phrase(checker, "wide_%s", row->name), element, result,
                            span);
}

static const Type *result_element(const ArrayFunction *row, const Instance *instance) {
    return instance->function.parameters.items[row->count].element;
}

// ALL_AXES, or one counted from the first.
static bool check_axis(Checker *checker, const ArrayFunction *row, const TermSyntax *term,
                       const Expr *array, int *axis) {
    int rank = rank_of(array->type);
    Wide given = -1;
    *axis = ALL_AXES;
    if (term ? is_name(term, "None") : !row->along_last)
        return true;
    if (term && (term->kind == TERM_COMMA || term->kind == TERM_LIST)) {
        complain(checker, term->span, "make one call for each axis, or leave `axis` out for all",
                 "`axis` names one axis, not several");
        return false;
    }
    if (term && !check_constant_integer(checker, term, "`axis`", &given))
        return false;
    if (term && (given < -rank || given >= rank)) {
        complain(checker, term->span, NULL, "there is no axis %" PRId64 " in `%s`, which has %s",
                 (int64_t)given, excerpt(checker, array->span), count_of(checker, rank, "axis"));
        return false;
    }
    *axis = (int)(given < 0 ? given + rank : given);
    return true;
}

static bool check_keepdims(Checker *checker, const TermSyntax *term, bool *keeps) {
    Wide given = term && is_name(term, "True");
    bool known = !term || given || is_name(term, "False") ||
                 check_constant_integer(checker, term, "`keepdims`", &given);
    *keeps = given != 0;
    return known;
}

static int result_rank(const ArrayFunction *row, int rank, int axis, bool keeps) {
    if (row->shape != SHAPE_REDUCED)
        return axis == ALL_AXES ? 1 : rank;
    if (keeps)
        return rank;
    return axis == ALL_AXES ? 0 : rank - 1;
}

// The result of these is 64 bits wide whatever the array is, so the array's arithmetic is too.
static bool is_wide_use(const ArrayFunction *row) {
    return row->yield == YIELD_TOTAL || row->yield == YIELD_STATISTIC ||
           row->yield == YIELD_VERDICT;
}

static PendingValue *check_subject(Checker *checker, const ArrayFunction *row,
                                   const TermSyntax *term) {
    PendingValue *value = as_array_value(checker, check_value(checker, term));
    const Type *element = innermost(value->type);
    if (value->wider && is_wide_use(row) && class_of(element) & INTEGERS) {
        value = with_lineage(checker, value->wider->expr, value);
        value->lineage.narrow = value->lineage.narrow ? value->lineage.narrow : element;
    }
    // The library has no code for fp8, and needs none: the conversion is fused into its loads.
    if (is_fp8(element) && is_indexable(value->type) && row->yield != YIELD_FOLD) {
        Expr *wide = compute(checker, each_element(checker, value), TYPE(F32));
        value = with_lineage(checker, as_array(checker, wide), value);
        value->lineage.narrow = element;
    }
    if (row->yield == YIELD_STATISTIC && value->lineage.quotient &&
        refuse_inherited_quotient(checker, each_element(checker, value),
                                  element->size < 8 ? TYPE(F32) : TYPE(F64)))
        return poisoned(checker, term->span);
    if (is_indexable(value->type) && is_poison(refuse_gathered_rows(checker, value->expr)))
        return poisoned(checker, term->span);
    bool is_array = is_indexable(value->type) && rank_of(value->type) <= MAX_RANK;
    if (is_array && !row->subject && innermost(value->type)->kind != TYPE_SCALAR)
        return reject(checker, term->span,
                      "pick a member, as in sum(a.mass); or give `reduce` a function of your own",
                      "`%s` takes an array of numbers, but the elements of `%s` are %s", row->name,
                      excerpt(checker, term->span), innermost(value->type)->name);
    if (is_poisoned(value) || is_array)
        return value;
    return reject(checker, term->span, NULL, "`%s` takes an array of 1 to %d axes, but `%s` is %s",
                  row->name, MAX_RANK, excerpt(checker, term->span),
                  describe_type(checker, value->type));
}

static Instance *choose_instance(Checker *checker, const ArrayFunction *row, PendingValue **values,
                                 Span span) {
    Symbol *symbol = find_pipeline(checker, row, row->name, span);
    if (!symbol)
        return NULL;
    Instance *instance = symbol->routine->types.count ? infer_call(checker, symbol, values, span)
                                                      : instantiate(checker, symbol, NULL, span);
    if (!instance)
        return NULL;
    const Parameter *parameters = instance->function.parameters.items;
    PendingValue *subject = values[row->subject];
    if (subject->lineage.narrow == parameters[row->subject].element) {
        Expr *narrow = store(checker, subject, subject->lineage.narrow);
        values[row->subject] = as_value(checker, as_array(checker, narrow));
    }
    if (parameters[row->subject].element == innermost(values[row->subject]->type) &&
        parameters[row->subject].extents.count == 3 &&
        parameters[row->count].access == ACCESS_OUT &&
        parameters[row->count].extents.count == (row->shape == SHAPE_REDUCED ? 2 : 3))
        return instance;
    complain(checker, span, NULL, "the pipeline `%s` of %s does not take %s as [outer, n, inner]",
             row->name, row->file, innermost(values[row->subject]->type)->name);
    return NULL;
}

static ExprList check_arguments(Checker *checker, const ArrayFunction *row,
                                const Instance *instance, const TermSyntax *call,
                                PendingValue **values) {
    ExprList arguments = {0};
    for (int i = 0; i < row->count; i++) {
        const Type *type = instance->function.parameters.items[i].variable->type;
        if (i == row->subject)
            list_push(checker->arena, &arguments, values[i]->expr);
        else
            list_push(checker->arena, &arguments,
                      values[i] ? store(checker, values[i], type)
                                : check_stored(checker, call->apply.items.items[i], type));
    }
    return arguments;
}

Expr *make_library_call(Checker *checker, const Expr *like, Instance *instance,
                        Expr *const *given) {
    const ArrayFunction *row = like->array.function;
    Span span = like->span;
    if (!instance)
        return make_poison(checker, span);
    // The last argument only marks where the result goes.
    const Parameter *output = &instance->function.parameters.items[row->count];
    LocalSymbol *result = new_unnamed(checker, VARIABLE_REFERENCE, output->variable->type, span);
    ExprList arguments = expr_list(checker, given, row->count);
    list_push(checker->arena, &arguments, make_variable(checker, result, span));
    Expr *call = make_call(checker, make_function(checker, instance, span), arguments, span);
    int rank = rank_of(like->type);
    const Type *type = rank ? type_view(checker->types, output->element, rank) : output->element;
    Expr *expr = make_array(checker, ARRAY_FUNCTION, type, EXPRS(checker, call), span);
    if (!is_poison(expr)) {
        expr->array.function = row;
        expr->array.axis = like->array.axis;
    }
    return expr;
}

static Expr *const *arguments_of(const Expr *function) {
    return function->array.operands.items[0]->call.arguments.items;
}

static const Expr *subject_of(const Expr *function) {
    return arguments_of(function)[function->array.function->subject];
}

static bool is_narrow(const Type *type) {
    return is_scalar_of(type, REALS) && promoted(type) != type;
}

PendingValue *rounded_by_library(Checker *checker, PendingValue *value, const Type *type) {
    if (value->kind != VALUE_EXPR || !is_narrow(type) ||
        !is_array_node(value->expr, ARRAY_FUNCTION))
        return value;
    const Expr *function = value->expr;
    if (!array_function_widens(function->array.function) ||
        innermost(function->type) != promoted(type) ||
        innermost(subject_of(function)->type) != type)
        return value;
    Instance *instance = wide_instance(checker, function->array.function, type, type, value->span);
    return as_value(checker,
                    make_library_call(checker, function, instance, arguments_of(function)));
}

// The type that the result has if nothing is widened, where that is not its own.
static const Type *narrow_result(const ArrayFunction *row, const PendingValue *subject,
                                 const Type *result) {
    const Type *element = innermost(subject->type);
    const Type *written = subject->lineage.narrow ? subject->lineage.narrow : element;
    if (row->yield == YIELD_VERDICT || written == result)
        return NULL;
    if (row->yield == YIELD_TOTAL && class_of(written) & INTEGERS)
        return class_of(written) == UNSIGNED && result == TYPE(I64) ? TYPE(U64) : NULL;
    return result == element || result == promoted(written) ? written : NULL;
}

static Expr *call_library(Checker *checker, const ArrayFunction *row, const TermSyntax *call,
                          PendingValue **values, int axis, bool keeps) {
    Instance *instance = choose_instance(checker, row, values, call->span);
    if (!instance)
        return make_poison(checker, call->span);
    const PendingValue *subject = values[row->subject];
    const Type *element = result_element(row, instance);
    int rank = result_rank(row, rank_of(subject->type), axis, keeps);
    Expr like = {EXPR_ARRAY, rank ? type_view(checker->types, element, rank) : element, call->span,
                 .array = {.function = row, .axis = axis}};
    ExprList arguments = check_arguments(checker, row, instance, call, values);
    if (array_function_widens(row) && is_narrow(element))
        instance = wide_instance(checker, row, element, promoted(element), call->span);
    return make_library_call(checker, &like, instance, arguments.items);
}

// `values` has the arguments that need no target.
static PendingValue *apply_function(Checker *checker, const ArrayFunction *row,
                                    const TermSyntax *call, PendingValue **values, int axis,
                                    bool keeps) {
    bool has_queue = scale_of(checker)->has_queue;
    if (!has_queue && !scale_of(checker)->has_tiles &&
        result_rank(row, rank_of(values[0]->type), axis, keeps))
        return reject(
            checker, call->span,
            phrase(checker, "reduce one row or column at a time, as in %s(m[r])", row->name),
            "a kernel allocates nothing, so its `%s` gives only one value", row->name);
    PendingValue *result =
        as_value(checker, has_queue ? call_library(checker, row, call, values, axis, keeps)
                                    : reduce_in_place(checker, row, values[0]->expr, axis, keeps,
                                                      call->span));
    if (is_poisoned(result))
        return result;
    const PendingValue *subject = values[row->subject];
    const Type *element = innermost(result->type);
    result->lineage.narrow = narrow_result(row, subject, element);
    result->lineage.is_total = element == TYPE(U64) && strstr(row->name, "sum") &&
                               (innermost(subject->type) != element || subject->lineage.is_total);
    if (row->yield != YIELD_VERDICT)
        result->lineage.quotient = subject->lineage.quotient;
    return result;
}

// The array that the function takes where its result goes on to a wider place, or NULL.
static PendingValue *wider_subject(Checker *checker, const ArrayFunction *row,
                                   PendingValue *subject) {
    if (row->yield == YIELD_VERDICT || row->yield == YIELD_FOLD)
        return NULL;
    if (subject->wider || row->yield != YIELD_DIFFERENCE || innermost(subject->type) != TYPE(I32))
        return subject->wider;
    Expr *wide = compute(checker, each_element(checker, subject), TYPE(I64));
    return as_value(checker, as_array(checker, wide));
}

PendingValue *call_array_function(Checker *checker, const ArrayFunction *row,
                                  const TermSyntax *call) {
    const char *names[2] = {"axis", row->shape == SHAPE_REDUCED ? "keepdims" : NULL};
    const TermSyntax *keywords[2] = {0};
    const TermSyntax *plain = take_keywords(checker, call, names, keywords);
    if (!plain)
        return poisoned(checker, call->span);
    if (!check_argument_count(checker, plain, row->count, row->parameters)) {
        if (plain->apply.items.count > row->count)
            note(checker, (Span){0}, "an axis is given by name, as in `axis=1`");
        return poisoned(checker, call->span);
    }
    PendingValue **values = NEW_ARRAY(checker->arena, PendingValue *, row->count + 1);
    for (int i = 0; i < row->count; i++) {
        const TermSyntax *item = plain->apply.items.items[i];
        if (i == row->subject)
            values[i] = check_subject(checker, row, item);
        else if (!needs_target(checker, item))
            values[i] = check_value(checker, item);
    }
    PendingValue *subject = values[row->subject];
    int axis;
    bool keeps;
    if (is_poisoned(subject) || !check_axis(checker, row, keywords[0], subject->expr, &axis) ||
        !check_keepdims(checker, keywords[1], &keeps))
        return poisoned(checker, call->span);
    PendingValue *result = apply_function(checker, row, plain, values, axis, keeps);
    values[row->subject] = is_poisoned(result) ? NULL : wider_subject(checker, row, subject);
    if (values[row->subject])
        offer_wider(result, apply_function(checker, row, plain, values, axis, keeps));
    return result;
}
