// Calls of whole-array functions, which become launches of the standard library's pipelines.
#include "check/arrays/arrays.h"
#include "check/declarations/declarations.h"

#include <string.h>

// The file is read at its first use, and its names stay its own.
Symbol *find_in_library(Checker *checker, const char *file, const char *name) {
    SpecReader *reader = checker->options->reader;
    const Spec *spec = reader ? spec_read_file(reader, file) : NULL;
    return spec ? find_symbol(checker, load_modules(checker, spec), name) : NULL;
}

static Symbol *find_pipeline(Checker *checker, const ArrayFunction *row, const char *name,
                             Span use) {
    Symbol *symbol = find_in_library(checker, row->file, name);
    if (symbol && symbol->kind == SYMBOL_KERNEL && symbol->routine->kind == ROUTINE_PIPELINE &&
        symbol->routine->params.count == row->count + 1 + (row->twin != NULL))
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
    const char *name = row->variant ? row->variant : phrase(checker, "wide_%s", row->name);
    return library_instance(checker, row, name, element, result, span);
}

static const Type *result_element(const ArrayFunction *row, const Instance *instance) {
    return instance->function.parameters.items[row->count].element;
}

static int result_rank(const CallOptions *options, int rank) {
    const ArrayFunction *row = options->row;
    if (row->shape != SHAPE_REDUCED)
        return options->axis == ALL_AXES && row->shape != SHAPE_SAME ? 1 : rank;
    return row->is_stacked + rank - (options->keeps ? 0 : __builtin_popcount(options->axes));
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

static ExprList check_arguments(Checker *checker, const CallOptions *options,
                                const Instance *instance, const TermSyntax *call,
                                PendingValue **values) {
    const ArrayFunction *row = options->row;
    ExprList arguments = {0};
    for (int i = 0; i < row->count; i++) {
        const Type *type = instance->function.parameters.items[i].variable->type;
        if (i == row->subject)
            list_push(checker->arena, &arguments, values[i]->expr);
        else if (options->last && i == row->count - 1)
            list_push(checker->arena, &arguments, options->last);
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
        expr->array.axes = like->array.axes;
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

static PendingValue *with_narrow_result(Checker *checker, PendingValue *value, const Type *type,
                                        bool is_cast) {
    if (value->kind != VALUE_EXPR || !is_narrow(type) ||
        !is_array_node(value->expr, ARRAY_FUNCTION))
        return value;
    const Expr *function = value->expr;
    const ArrayFunction *row = function->array.function;
    if (!array_function_widens(row) || innermost(function->type) != promoted(type))
        return value;
    const Type *element = innermost(subject_of(function)->type);
    if (element != type && !(is_cast && row->shape == SHAPE_SAME))
        return value;
    Instance *instance = wide_instance(checker, row, element, type, value->span);
    return as_value(checker,
                    make_library_call(checker, function, instance, arguments_of(function)));
}

PendingValue *rounded_by_library(Checker *checker, PendingValue *value, const Type *type) {
    return with_narrow_result(checker, value, type, false);
}

PendingValue *cast_by_library(Checker *checker, PendingValue *value, const Type *type) {
    return with_narrow_result(checker, value, type, true);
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

// The plain function decides the types of a variant too.
static Expr *call_library(Checker *checker, const CallOptions *options, const TermSyntax *call,
                          PendingValue **values) {
    const ArrayFunction *row = options->row;
    const ArrayFunction *plain = find_array_function(row->name);
    Instance *instance = choose_instance(checker, plain, values, call->span);
    if (!instance)
        return make_poison(checker, call->span);
    const PendingValue *subject = values[row->subject];
    const Type *element = result_element(plain, instance);
    int rank = result_rank(options, rank_of(subject->type));
    if (rank > MAX_RANK)
        return reject(checker, call->span, "leave out `keepdims`",
                      "an array has at most %d axes, but this has %d", MAX_RANK, rank)
            ->expr;
    Expr like = {EXPR_ARRAY, rank ? type_view(checker->types, element, rank) : element, call->span,
                 .array = {.function = row, .axis = options->axis, .axes = options->axes}};
    ExprList arguments = check_arguments(checker, options, instance, call, values);
    bool widens = array_function_widens(row) && is_narrow(element);
    if (widens || row->variant)
        instance = wide_instance(checker, row, innermost(subject->type),
                                 widens ? promoted(element) : element, call->span);
    return make_library_call(checker, &like, instance, arguments.items);
}

// `values` has the arguments that need no target.
static PendingValue *apply_function(Checker *checker, const CallOptions *options,
                                    const TermSyntax *call, PendingValue **values) {
    const ArrayFunction *row = options->row;
    bool has_queue = scale_of(checker)->has_queue;
    if (!has_queue && !scale_of(checker)->has_tiles &&
        result_rank(options, rank_of(values[0]->type)))
        return reject(
            checker, call->span,
            phrase(checker, "reduce one row or column at a time, as in %s(m[r])", row->name),
            "a kernel allocates nothing, so its `%s` gives only one value", row->name);
    PendingValue *result =
        as_value(checker, has_queue ? call_library(checker, options, call, values)
                                    : reduce_in_place(checker, row, values[0]->expr, options->axis,
                                                      options->keeps, call->span));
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
    const TermSyntax *keywords[KEYWORD_COUNT] = {0};
    const TermSyntax *plain = take_options(checker, row, call, keywords);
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
    CallOptions options = {row};
    if (is_poisoned(subject) || !check_options(checker, plain, keywords, values, &options))
        return poisoned(checker, call->span);
    PendingValue *result = apply_function(checker, &options, plain, values);
    values[row->subject] = is_poisoned(result) ? NULL : wider_subject(checker, row, subject);
    if (values[row->subject])
        offer_wider(result, apply_function(checker, &options, plain, values));
    return result;
}
