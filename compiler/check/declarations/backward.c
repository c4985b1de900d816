// Pairs each instance that has a `backward` with the instance that gives its gradients. Parameters
// are matched by name, so the names are judged first, and then the types choose the instance.
#include "check/declarations/declarations.h"

#include <string.h>

static const char gradient_prefix[] = "grad_";

// What a parameter of the backward kernel is to the forward one.
typedef struct Counterpart {
    const Parameter *parameter; // NULL if it has none
    bool is_gradient;
} Counterpart;

static const Parameter *parameter_named(const Kernel *kernel, const char *name) {
    LIST_EACH (parameter, &kernel->parameters)
        if (names_equal(parameter->variable->name, name))
            return parameter;
    return NULL;
}

static Counterpart counterpart_of(const Kernel *forward, const Parameter *parameter) {
    const char *name = parameter->variable->name;
    const Parameter *same = parameter_named(forward, name);
    if (same || strncmp(name, gradient_prefix, strlen(gradient_prefix)) != 0)
        return (Counterpart){same};
    return (Counterpart){parameter_named(forward, name + strlen(gradient_prefix)), true};
}

// The same, once check_role has passed the parameter.
static Counterpart known_counterpart(const Kernel *forward, const Parameter *parameter) {
    Counterpart other = counterpart_of(forward, parameter);
    if (!other.parameter)
        __builtin_unreachable();
    return other;
}

// ---- Names and shapes, which are the same for every instance.

static void report_stranger(Checker *checker, const Kernel *forward, const Variable *stranger) {
    StringList names = {0};
    LIST_EACH (parameter, &forward->parameters) {
        list_push(checker->arena, &names, parameter->variable->name);
        if (parameter_is_buffer(parameter))
            list_push(checker->arena, &names,
                      phrase(checker, "%s%s", gradient_prefix, parameter->variable->name));
    }
    const char *guess = closest_name(stranger->name, names.items, names.count);
    complain(checker, stranger->span,
             guess ? phrase(checker, "did you mean `%s`?", guess)
                   : "a `backward` takes the forward parameters by name, `grad_y` for an output "
                     "`y`, and `out grad_x` for an input `x`",
             "`%s` is neither a parameter of `%s` nor the gradient of one", stranger->name,
             forward->name);
}

static void check_role(Checker *checker, const Kernel *forward, const Parameter *parameter) {
    Counterpart other = counterpart_of(forward, parameter);
    const Variable *variable = parameter->variable;
    if (!other.parameter) {
        report_stranger(checker, forward, variable);
        return;
    }
    Access theirs = other.parameter->access;
    Access wanted = theirs == ACCESS_VALUE                     ? ACCESS_VALUE
                    : other.is_gradient && theirs == ACCESS_IN ? ACCESS_OUT
                                                               : ACCESS_IN;
    const char *name = other.parameter->variable->name, *spelling = other.parameter->spelling;
    if (other.is_gradient && (theirs == ACCESS_VALUE || theirs == ACCESS_INOUT))
        complain(checker, variable->span,
                 theirs == ACCESS_VALUE ? "make it a buffer of one value, as in `in f32[]`"
                                        : "split it into an `in` and an `out`",
                 "`%s` is %s, and only an `in` or an `out` buffer has a gradient", name, spelling);
    else if (parameter->access != wanted)
        complain(checker, variable->span, NULL, "`%s` must be %s, since `%s` of `%s` is %s",
                 variable->name,
                 wanted == ACCESS_VALUE ? "passed by value"
                 : wanted == ACCESS_IN  ? "an `in` buffer"
                                        : "an `out` buffer",
                 name, forward->name, spelling);
    else if (parameter->extents.count != other.parameter->extents.count)
        complain(checker, variable->span, NULL, "`%s` has %s, but `%s` of `%s` is %s",
                 variable->name, count_of(checker, parameter->extents.count, "axis"), name,
                 forward->name, spelling);
}

// An extent that stood for two of the forward kernel's would pass while those were equal.
static void check_shape(Checker *checker, const Kernel *forward, const Parameter *parameter,
                        Table *meanings) {
    const Parameter *other = known_counterpart(forward, parameter).parameter;
    for (int axis = 0; axis < parameter->extents.count; axis++) {
        const Expr *own = parameter->extents.items[axis], *theirs = other->extents.items[axis];
        bool agrees = own->kind != EXPR_CONSTANT || theirs->kind != EXPR_CONSTANT ||
                      own->constant.bits == theirs->constant.bits;
        if (own->kind == EXPR_VARIABLE && theirs->kind == EXPR_VARIABLE) {
            const char *name = own->variable->name;
            const Variable *meaning = table_get(meanings, name, strlen(name));
            agrees = !meaning || meaning == theirs->variable;
            if (!meaning)
                table_put(checker->arena, meanings, name, strlen(name), theirs->variable);
        }
        if (!agrees) {
            complain(checker, parameter->variable->span, "give it the same extents",
                     "`%s` is %s, but `%s` of `%s` is %s", parameter->variable->name,
                     parameter->spelling, other->variable->name, forward->name, other->spelling);
            return;
        }
    }
}

static void check_names(Checker *checker, const Kernel *forward, const Kernel *backward, Span use) {
    LIST_EACH (parameter, &backward->parameters)
        check_role(checker, forward, parameter);
    if (checker->current->failed)
        return;
    Table meanings = {0};
    bool takes_gradient = false, gives_gradient = false;
    LIST_EACH (parameter, &backward->parameters) {
        check_shape(checker, forward, parameter, &meanings);
        if (known_counterpart(forward, parameter).is_gradient)
            *(parameter->access == ACCESS_OUT ? &gives_gradient : &takes_gradient) = true;
    }
    if (!takes_gradient)
        complain(checker, use, "for an output `y`, give it an `in` buffer called `grad_y`",
                 "`%s` takes the gradient of no output of `%s`", backward->name, forward->name);
    else if (!gives_gradient)
        complain(checker, use, "for an input `x`, give it an `out` buffer called `grad_x`",
                 "`%s` gives the gradient of no input of `%s`", backward->name, forward->name);
    else if (backward->geometry == GEOMETRY_CALLER)
        complain(checker, use, "give it `over`, `grid` or `threads`",
                 "`%s` leaves its geometry to its caller, but PyTorch is to call it",
                 backward->name);
}

// ---- Types.

static bool has_gradient(const Type *element) {
    return class_of(element) & INEXACT;
}

// Sums of narrow floats are better kept in f32, which PyTorch rounds afterwards.
static bool is_widened(const Parameter *parameter, const Parameter *other) {
    return parameter->access == ACCESS_OUT && parameter->element == TYPE(F32) &&
           other->element->kind == TYPE_SCALAR && scalar_is_storage(other->element->scalar);
}

typedef struct Fit {
    const Kernel *kernel;
    const Parameter *misfit; // the first, or NULL
    int misfits, widenings, other_types;
} Fit;

static Fit fit_of(const Kernel *forward, const Kernel *backward) {
    Fit fit = {backward};
    LIST_EACH (parameter, &backward->parameters) {
        Counterpart other = known_counterpart(forward, parameter);
        if (is_widened(parameter, other.parameter))
            fit.widenings++;
        else if ((parameter->element != other.parameter->element ||
                  (other.is_gradient && !has_gradient(parameter->element))) &&
                 !fit.misfits++)
            fit.misfit = parameter;
    }
    LIST_EACH (own, &backward->type_arguments)
        LIST_EACH (theirs, &forward->type_arguments)
            fit.other_types += names_equal(own->name, theirs->name) && own->type != theirs->type;
    return fit;
}

static int compare_fits(Fit first, Fit second) {
    return first.misfits != second.misfits           ? first.misfits - second.misfits
           : first.other_types != second.other_types ? first.other_types - second.other_types
                                                     : first.widenings - second.widenings;
}

static bool takes_inexact_buffer(const Kernel *kernel) {
    LIST_EACH (parameter, &kernel->parameters)
        if (parameter->access == ACCESS_IN && has_gradient(parameter->element))
            return true;
    return false;
}

static void report_misfit(Checker *checker, const Kernel *forward, Fit fit) {
    const Variable *variable = fit.misfit->variable;
    Counterpart other = known_counterpart(forward, fit.misfit);
    const char *name = other.parameter->variable->name;
    if (other.is_gradient && !has_gradient(other.parameter->element))
        complain(checker, variable->span, "leave it out",
                 "`%s` holds %s, and only floats and complex numbers have gradients", name,
                 other.parameter->element->name);
    else
        complain(checker, variable->span,
                 forward->type_arguments.count
                     ? phrase(checker, "give `%s` all the `types` of `%s`", fit.kernel->name,
                              forward->name)
                     : NULL,
                 "`%s` is %s, but `%s` of `%s` is %s", variable->name, fit.misfit->spelling, name,
                 forward->name, other.parameter->spelling);
}

static void choose_backward(Checker *checker, Kernel *forward, KernelList offered, Span use) {
    Fit best = fit_of(forward, offered.items[0]);
    const Kernel *rival = NULL;
    for (int i = 1; i < offered.count; i++) {
        Fit fit = fit_of(forward, offered.items[i]);
        int order = compare_fits(fit, best);
        rival = order == 0 ? fit.kernel : order < 0 ? NULL : rival;
        best = order < 0 ? fit : best;
    }
    if (best.misfit && forward->type_arguments.count && !takes_inexact_buffer(forward))
        return; // an instance for integers needs none
    if (best.misfit)
        report_misfit(checker, forward, best);
    else if (rival)
        complain(checker, use, "give the type parameter one choice, or the forward one's name",
                 "`%s` and `%s` both fit `%s`", best.kernel->instance_name, rival->instance_name,
                 forward->instance_name);
    else
        forward->backward = best.kernel;
}

// ---- Finding it.

// Empty after an error, whether this one's or an earlier one in that kernel.
static KernelList instances_named(Checker *checker, const Snippet *name) {
    const Symbol *symbol = find_symbol(checker, checker->root, name->chars);
    bool is_own = symbol && symbol->kind == SYMBOL_KERNEL && symbol->module == checker->root;
    KernelList found = {0};
    LIST_EACH (instance, &checker->exported)
        if ((*instance)->symbol == symbol && (*instance)->signature_failed)
            return (KernelList){0};
        else if ((*instance)->symbol == symbol)
            list_push(checker->arena, &found, (*instance)->kernel);
    if (symbol == checker->current->symbol) {
        complain(checker, name->span, NULL, "`%s` cannot be its own `backward`", name->chars);
        return (KernelList){0};
    }
    if (is_own && symbol->routine->types.count && !symbol->routine->types.items[0].choices.count)
        complain(checker, name->span, "name its types, as in `types: {T: [f32, f64]}`",
                 "`%s` has no stub for PyTorch to call", name->chars);
    if (is_own || checker->root->spec->broken)
        return found;
    StringList names = {0};
    LIST_EACH (instance, &checker->exported)
        if ((*instance)->symbol != checker->current->symbol)
            list_push(checker->arena, &names, (*instance)->symbol->name);
    const char *guess = symbol ? NULL : closest_name(name->chars, names.items, names.count);
    complain(checker, name->span,
             guess ? phrase(checker, "did you mean `%s`?", guess)
             : symbol && symbol->kind == SYMBOL_KERNEL
                 ? "an imported one has no stub here, so name a pipeline that launches it"
                 : NULL,
             "`backward` names a kernel or a pipeline of this spec, and `%s` is not one",
             name->chars);
    return found;
}

void check_backwards(Checker *checker) {
    LIST_EACH (item, &checker->exported) {
        Instance *instance = *item;
        const Snippet *name = &instance->symbol->routine->backward;
        if (!name->chars || instance->failed)
            continue;
        Instance *outer = switch_to(checker, instance);
        KernelList offered = instances_named(checker, name);
        if (offered.count)
            check_names(checker, instance->kernel, offered.items[0], name->span);
        if (offered.count && !instance->failed)
            choose_backward(checker, instance->kernel, offered, name->span);
        switch_to(checker, outer);
    }
}
