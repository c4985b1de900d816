// The names under `sizes`, which are constants in each instance of a kernel, and the choosers that
// pick an instance for a call.
#include "check/declarations/declarations.h"
#include "check/shapes/shapes.h"

#include <inttypes.h>

static int find_parameter(const RoutineSpec *routine, const char *name) {
    for (int i = 0; i < routine->params.count; i++)
        if (names_equal(routine->params.items[i].name.chars, name))
            return i;
    return -1;
}

static bool has_choice(const SizeParameter *size, Wide value) {
    LIST_EACH (choice, &size->choices)
        if (*choice == value)
            return true;
    return false;
}

static void add_choice(Checker *checker, SizeParameter *size, const TermSyntax *term) {
    Wide value;
    if (!check_constant_integer(checker, term, "a size", &value))
        return;
    if (value < 0 || value > INT32_MAX)
        complain(checker, term->span, NULL, "a size is from 0 to %d", INT32_MAX);
    else if (has_choice(size, value))
        complain(checker, term->span, NULL, "%d is listed twice", (int)value);
    else if (size->choices.count <= MAX_SIZE_COMBINATIONS)
        list_push(checker->arena, &size->choices, (int64_t)value);
}

static SizeList read_choices(Checker *checker, const RoutineSpec *routine) {
    ParseContext context = parse_context(checker);
    SizeList sizes = {0};
    int64_t combinations = 1;
    checker->current->host = "a size";
    LIST_EACH (spec, &routine->sizes) {
        const Snippet *name = &spec->name;
        SizeParameter size = {name->chars, find_parameter(routine, name->chars), SIZE_IS_VALUE};
        if (check_name(checker, name->chars, name->span) &&
            find_type_parameter(checker->current->symbol, name->chars) >= 0)
            complain(checker, name->span, "rename one of them", "`%s` is one of the `types` too",
                     name->chars);
        LIST_EACH (snippet, &spec->choices) {
            TermList terms = parse_values(&context, snippet);
            LIST_EACH (term, &terms)
                add_choice(checker, &size, *term);
        }
        checker->current->failed |= !size.choices.count;
        list_push(checker->arena, &sizes, size);
        if (combinations > MAX_SIZE_COMBINATIONS)
            continue;
        combinations *= size.choices.count;
        if (combinations > MAX_SIZE_COMBINATIONS)
            complain(checker, name->span, "list fewer values, or leave a name to vary at run time",
                     "with this, `sizes` passes the limit of %d combinations",
                     MAX_SIZE_COMBINATIONS);
    }
    checker->current->host = NULL;
    return sizes;
}

void give_size(Checker *checker, LocalSymbol *local) {
    const Variable *variable = &local->variable;
    LIST_EACH (size, &checker->current->sizes)
        if (names_equal(size->name, variable->name)) {
            local->constant =
                make_integer(checker, variable->type, size->choices.items[0], variable->span);
            local->is_const = local->is_size = true;
        }
}

void declare_sizes(Checker *checker) {
    Instance *instance = checker->current;
    const RoutineSpec *routine = instance->symbol->routine;
    Kernel *kernel = instance->kernel;
    kernel->is_chooser = routine->sizes.count && !instance->sizes.count;
    kernel->sizes = kernel->is_chooser ? read_choices(checker, routine) : instance->sizes;
    LIST_EACH (size, &instance->sizes)
        kernel->instance_name = phrase(checker, "%s_%s%" PRId64, kernel->instance_name, size->name,
                                       size->choices.items[0]);
    LIST_EACH (size, &routine->sizes)
        if (find_parameter(routine, size->name.chars) < 0)
            give_size(checker, declare_local(checker, size->name.chars, size->name.span,
                                             VARIABLE_EXTENT, TYPE(I64)));
}

static bool shows(const Parameter *parameter, int axis, const SizeParameter *size) {
    const Expr *extent = parameter->extents.items[axis];
    return extent->kind == EXPR_VARIABLE && extent->variable->name &&
           names_equal(extent->variable->name, size->name);
}

static void check_as_parameter(Checker *checker, const SizeParameter *size,
                               const Parameter *parameter, Span span) {
    if (parameter->access || !is_scalar_of(parameter->element, INTEGERS | BOOLS)) {
        complain(
            checker, span, NULL,
            "a size is an extent, or an integer or a bool that is passed by value, but `%s` is %s",
            size->name, parameter->spelling);
        return;
    }
    LIST_EACH (choice, &size->choices)
        if (!range_fits((Range){*choice, *choice}, parameter->element))
            complain(checker, span, NULL, "`%s` is %s, so it cannot be %" PRId64, size->name,
                     parameter->spelling, *choice);
}

static void locate_size(Checker *checker, SizeParameter *size, Span span) {
    const ParameterList *parameters = &checker->current->function.parameters;
    if (size->parameter >= 0) {
        check_as_parameter(checker, size, &parameters->items[size->parameter], span);
        return;
    }
    for (size->parameter = 0; size->parameter < parameters->count; size->parameter++)
        for (size->axis = 0; size->axis < parameters->items[size->parameter].extents.count;
             size->axis++)
            if (shows(&parameters->items[size->parameter], size->axis, size))
                return;
    complain(checker, span,
             phrase(checker,
                    "make it an extent, as in `in f32[n, %s]`; or add the parameter `%s: i32`",
                    size->name, size->name),
             "nothing in a call shows `%s`", size->name);
}

void locate_sizes(Checker *checker) {
    Instance *instance = checker->current;
    if (instance->signature_failed)
        return;
    for (int i = 0; i < instance->kernel->sizes.count; i++)
        locate_size(checker, &instance->kernel->sizes.items[i],
                    instance->symbol->routine->sizes.items[i].name.span);
    instance->signature_failed = instance->failed;
}

// The argument that gives the size as a constant, or NULL.
static const Expr *find_constant(const Kernel *kernel, const SizeParameter *size,
                                 const ExprList *arguments, Wide *value) {
    const Expr *given = arguments->items[size->parameter];
    if (size->axis == SIZE_IS_VALUE) {
        *value = given->kind == EXPR_CONSTANT ? integer_of(given) : 0;
        return given->kind == EXPR_CONSTANT ? given : NULL;
    }
    for (int i = 0; i < arguments->count; i++)
        for (int axis = 0; axis < kernel->parameters.items[i].extents.count; axis++) {
            Extent extent = extent_of(arguments->items[i], axis);
            *value = extent.offset;
            if (shows(&kernel->parameters.items[i], axis, size) && extent.kind == EXTENT_CONSTANT)
                return arguments->items[i];
        }
    return NULL;
}

static SizeParameter with_one_choice(Checker *checker, SizeParameter size, int64_t value) {
    size.choices = (__typeof__(size.choices)){0};
    list_push(checker->arena, &size.choices, value);
    return size;
}

// Keeps the choices that the arguments leave. Gives how many sizes they fix, or -1 if one is wrong.
static int narrow_sizes(Checker *checker, const Kernel *kernel, const ExprList *arguments,
                        SizeList *sizes) {
    int fixed = 0;
    LIST_EACH (size, &kernel->sizes) {
        Wide value;
        const Expr *given = arguments ? find_constant(kernel, size, arguments, &value) : NULL;
        if (given && !has_choice(size, value)) {
            if (!checker->current->dead) {
                complain(checker, given->span, NULL, "`%s` takes %s as %s, but here it is %.0Lf",
                         kernel->name, spell_choices(checker->arena, size), size->name,
                         (long double)value);
                note(checker, kernel->span, "it is declared here");
            }
            return -1;
        }
        list_push(checker->arena, sizes,
                  given ? with_one_choice(checker, *size, (int64_t)value) : *size);
        fixed += given != NULL;
    }
    return fixed;
}

// The last size changes fastest. Gives NULL after an error.
static Instance *nth_instance(Checker *checker, const Instance *signature, SizeList sizes,
                              int number, Span use) {
    SizeList chosen = {
        arena_copy(checker->arena, sizes.items, sizeof(SizeParameter) * (size_t)sizes.count),
        sizes.count, sizes.count};
    for (int i = sizes.count - 1; i >= 0; number /= sizes.items[i--].choices.count)
        chosen.items[i] =
            with_one_choice(checker, sizes.items[i],
                            sizes.items[i].choices.items[number % sizes.items[i].choices.count]);
    return instantiate_with_sizes(checker, signature->symbol, signature->type_arguments, chosen,
                                  use);
}

// Its function calls every instance, which is what the call graph and the analyses need to see.
static void add_instance(Checker *checker, Instance *chooser, Instance *instance) {
    Span span = chooser->symbol->span;
    list_push(checker->arena, &chooser->kernel->instances, instance->kernel);
    Instance *outer = switch_to(checker, chooser);
    ExprList arguments = {0};
    LIST_EACH (parameter, &chooser->function.parameters)
        list_push(checker->arena, &arguments,
                  make_variable(checker, local_of(parameter->variable), span));
    Expr *call = make_call(checker, make_function(checker, instance, span), arguments, span);
    list_push(checker->arena, &chooser->function.body->block, make_expression_stmt(checker, call));
    switch_to(checker, outer);
}

static Instance *new_chooser(Checker *checker, const Instance *signature, SizeList sizes,
                             Span use) {
    Instance *chooser = arena_copy(checker->arena, signature, sizeof *signature);
    chooser->function.kernel = chooser->kernel =
        arena_copy(checker->arena, signature->kernel, sizeof(Kernel));
    chooser->function.body = new_stmt(checker, STMT_BLOCK, use);
    chooser->kernel->sizes = sizes;
    chooser->calls.capacity = chooser->calls.count;
    int count = 1;
    LIST_EACH (size, &sizes)
        count *= size->choices.count;
    for (int number = 0; number < count; number++) {
        Instance *instance = nth_instance(checker, signature, sizes, number, use);
        if (!instance)
            return NULL;
        add_instance(checker, chooser, instance);
    }
    list_push(checker->arena, &checker->queue, chooser);
    return chooser;
}

Instance *choose_sizes(Checker *checker, Instance *signature, const ExprList *arguments, Span use) {
    SizeList sizes = {0};
    int fixed = narrow_sizes(checker, signature->kernel, arguments, &sizes);
    if (fixed >= 0 && fixed < sizes.count)
        return new_chooser(checker, signature, sizes, use);
    Instance *instance = fixed < 0 ? NULL : nth_instance(checker, signature, sizes, 0, use);
    const Expr *unmet = instance ? instance->kernel->unmet : NULL;
    // What is ruled out needs no instance, and the signature chooses among none.
    if (checker->current->dead && (fixed < 0 || unmet))
        return signature;
    if (unmet)
        complain(checker, use, NULL, "`%s` requires `%s`, but here %s", signature->symbol->name,
                 excerpt(checker, unmet->span), spell_sizes(checker->arena, &sizes));
    return unmet ? NULL : instance;
}
