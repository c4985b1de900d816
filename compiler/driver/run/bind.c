// Matches the ARG=VALUE words of `kiln run` to a kernel's types, parameters and extents.
#include "driver/run/call.h"

#include "base/file.h"
#include "driver/names.h"
#include "driver/values/npy.h"

#include <errno.h>
#include <string.h>

typedef struct Argument {
    const char *name, *text;
    Bytes file; // of an @FILE, which may be a pipe and so is read once
} Argument;
typedef LIST(Argument) ArgumentList;

// One attempt to fit the arguments to one instance.
typedef struct Binder {
    Arena *arena;
    Diagnostics *diagnostics;
    ArgumentList arguments;
    RunCall *call;
    int other_types; // files whose items are not of their parameter's type
} Binder;

static const Argument *find_argument(ArgumentList arguments, const char *name) {
    LIST_EACH (argument, &arguments)
        if (strcmp(argument->name, name) == 0)
            return argument;
    return NULL;
}

static bool read_arguments(Session *session, StringList words, ArgumentList *arguments) {
    LIST_EACH (word, &words) {
        size_t length = strcspn(*word, "=");
        Argument argument = {.name = arena_string(session->arena, *word, length),
                             .text = *word + length + 1};
        if (find_argument(*arguments, argument.name))
            report_error(session->diagnostics, (Span){0}, "%s is given twice", argument.name);
        else if (argument.text[0] == '@' &&
                 !file_read(session->arena, argument.text + 1, &argument.file))
            report_error(session->diagnostics, (Span){0}, "%s: cannot read %s: %s", argument.name,
                         argument.text + 1, strerror(errno));
        list_push(session->arena, arguments, argument);
    }
    return !session->diagnostics->error_count;
}

// ---- One instance.

ExtentValue *call_extent(const RunCall *call, const Expr *expression) {
    if (expression->kind == EXPR_VARIABLE)
        LIST_EACH (extent, &call->extents)
            if (extent->variable == expression->variable)
                return extent;
    return NULL;
}

static RunCall call_without_values(Arena *arena, const Program *program, const Kernel *kernel) {
    RunCall call = {.program = program,
                    .kernel = kernel,
                    .values = NEW_ARRAY(arena, Array, kernel->parameters.count)};
    for (int i = 0; i < kernel->parameters.count; i++) {
        const Parameter *parameter = &kernel->parameters.items[i];
        call.values[i] = (Array){.element = parameter->element, .rank = parameter->extents.count};
        for (int axis = 0; axis < parameter->extents.count; axis++) {
            const Expr *extent = parameter->extents.items[axis];
            call.values[i].shape[axis] = EXTENT_UNKNOWN;
            if (extent->kind == EXPR_VARIABLE && extent->variable->kind == VARIABLE_EXTENT &&
                !call_extent(&call, extent))
                list_push(arena, &call.extents, (ExtentValue){extent->variable, EXTENT_UNKNOWN});
        }
    }
    return call;
}

// NULL if the module has no function of that name that a caller can pass.
static const Type *type_of_function(const Program *program, const char *name) {
    LIST_EACH (candidates, &program->candidates)
        LIST_EACH (function, &candidates->functions)
            if ((*function)->is_exported && strcmp((*function)->name, name) == 0)
                return candidates->type;
    return NULL;
}

static void read_function(Binder *binder, const Argument *argument, Array *value) {
    const Candidates *candidates = program_candidates(binder->call->program, value->element);
    StringList names = {0};
    for (int32_t i = 0; candidates && i < candidates->functions.count; i++) {
        const Function *function = candidates->functions.items[i];
        if (function->is_exported && strcmp(function->name, argument->text) == 0) {
            value->data = arena_copy(binder->arena, &i, sizeof i);
            return;
        }
        if (function->is_exported)
            list_push(binder->arena, &names, function->name);
    }
    const Type *given = type_of_function(binder->call->program, argument->text);
    Diagnostic *error = report_error(
        binder->diagnostics, (Span){0}, "%s must be a function of the type %s, and '%s' is %s",
        argument->name, value->element->name, argument->text, given ? given->name : "not one");
    if (names.count)
        add_fix(binder->diagnostics, error, "choose from %s", join_names(binder->arena, names));
}

static void report_bad_json(Binder *binder, const Argument *argument, const Array *value,
                            const char *problem) {
    Diagnostic *error = report_error(binder->diagnostics, (Span){0},
                                     "the value of %s is not JSON: %s", argument->name, problem);
    if (file_exists(argument->text))
        add_fix(binder->diagnostics, error, "to read that file, write %s=@%s", argument->name,
                argument->text);
    else if (value->rank && value->element == type_scalar(SCALAR_U8) && argument->text[0] != '[')
        add_fix(binder->diagnostics, error,
                "text needs double quotes that the shell leaves in: %s='\"text\"'", argument->name);
}

static bool read_json(Binder *binder, const Argument *argument, Array *value) {
    DataLiteral json;
    const char *problem = literal_parse(binder->arena, DIALECT_JSON, argument->text, &json);
    if (problem) {
        report_bad_json(binder, argument, value, problem);
        return false;
    }
    problem = array_from_json(binder->arena, &json, argument->name, value);
    if (problem)
        report_error(binder->diagnostics, (Span){0}, "%s", problem);
    return !problem;
}

static bool read_npy(Binder *binder, const Argument *argument, Array *value) {
    const char *problem = array_from_npy(binder->arena, argument->file, value);
    if (problem)
        report_error(binder->diagnostics, (Span){0}, "%s: %s %s", argument->name,
                     argument->text + 1, problem);
    binder->other_types += problem && !npy_holds(binder->arena, argument->file, value->element);
    return !problem;
}

// Whoever runs a kernel of the standard library has not seen its parameters.
static void note_spelling(Binder *binder, const Parameter *parameter) {
    Diagnostics *diagnostics = binder->diagnostics;
    add_note(diagnostics, diagnostics->list.items[diagnostics->list.count - 1], (Span){0},
             "%s is %s", parameter->variable->name, parameter->spelling);
}

static void bind_parameter(Binder *binder, const Parameter *parameter, Array *value) {
    const char *name = parameter->variable->name;
    const Argument *argument = find_argument(binder->arguments, name);
    if (!argument && parameter->access != ACCESS_OUT)
        report_error(binder->diagnostics, (Span){0}, "%s needs a value for %s (%s)",
                     binder->call->kernel->name, name, parameter->spelling);
    else if (!argument)
        return;
    else if (value->element->kind == TYPE_FUNCTION && !value->rank)
        read_function(binder, argument, value);
    else if (!(argument->file.data ? read_npy : read_json)(binder, argument, value))
        note_spelling(binder, parameter);
}

static void bind_extent(Binder *binder, ExtentValue *extent) {
    const Argument *argument = find_argument(binder->arguments, extent->variable->name);
    Array value = {.element = type_scalar(SCALAR_I64)};
    if (!argument || !read_json(binder, argument, &value))
        return;
    extent->value = (int64_t)load_integer(SCALAR_I64, value.data);
    if (extent->value < 0)
        report_error(binder->diagnostics, (Span){0}, "the extent %s cannot be negative",
                     argument->name);
}

static bool bind_instance(Binder *binder) {
    RunCall *call = binder->call;
    for (int i = 0; i < call->kernel->parameters.count; i++)
        bind_parameter(binder, &call->kernel->parameters.items[i], &call->values[i]);
    LIST_EACH (extent, &call->extents)
        bind_extent(binder, extent);
    return !binder->diagnostics->error_count;
}

// ---- Choosing among instances.

static void add_once(Arena *arena, StringList *names, const char *name) {
    if (name_position(name, *names) < 0)
        list_push(arena, names, name);
}

static KernelList find_instances(Session *session, const Program *program, const char *name) {
    KernelList instances = {0};
    StringList names = {0};
    LIST_EACH (kernel, &program->kernels) {
        add_once(session->arena, &names, (*kernel)->name);
        if (strcmp((*kernel)->name, name) == 0 || strcmp((*kernel)->instance_name, name) == 0)
            list_push(session->arena, &instances, *kernel);
    }
    if (!instances.count)
        find_name(session->diagnostics, "kernel or pipeline", name, names);
    return instances;
}

static bool verify_names(Session *session, const RunCall *call, ArgumentList arguments) {
    StringList names = {0};
    LIST_EACH (parameter, &call->kernel->parameters)
        list_push(session->arena, &names, parameter->variable->name);
    LIST_EACH (extent, &call->extents)
        list_push(session->arena, &names, extent->variable->name);
    LIST_EACH (type_argument, &call->kernel->type_arguments)
        list_push(session->arena, &names, type_argument->name);
    LIST_EACH (argument, &arguments)
        find_name(session->diagnostics, "argument", argument->name, names);
    return !session->diagnostics->error_count;
}

// Keeps the instances whose type argument at `position` is the one that `argument` names.
static KernelList keep_type(Session *session, KernelList instances, int position,
                            const Argument *argument) {
    KernelList kept = {0};
    StringList choices = {0};
    LIST_EACH (kernel, &instances) {
        const char *type = (*kernel)->type_arguments.items[position].type->name;
        add_once(session->arena, &choices, type);
        if (strcmp(type, argument->text) == 0)
            list_push(session->arena, &kept, *kernel);
    }
    if (!kept.count) {
        Diagnostic *error = report_error(session->diagnostics, (Span){0}, "%s cannot be '%s'",
                                         argument->name, argument->text);
        add_fix(session->diagnostics, error, "choose from %s", join_names(session->arena, choices));
    }
    return kept;
}

static KernelList keep_named_types(Session *session, KernelList instances, ArgumentList arguments) {
    const Kernel *first = instances.items[0];
    for (int i = 0; i < first->type_arguments.count && instances.count; i++) {
        const Argument *argument = find_argument(arguments, first->type_arguments.items[i].name);
        if (argument)
            instances = keep_type(session, instances, i, argument);
    }
    return instances;
}

// The first instance that fits; or, for its errors, the one that comes closest. A file of another
// type counts twice, so that one which is only cut short or misshapen is reported as that.
static bool bind_best(Session *session, const Program *program, KernelList instances,
                      ArgumentList arguments, RunCall *call) {
    Diagnostics closest = {0};
    int least = 0;
    LIST_EACH (kernel, &instances) {
        Diagnostics attempt = {.arena = session->arena};
        *call = call_without_values(session->arena, program, *kernel);
        Binder binder = {session->arena, &attempt, arguments, call};
        if (bind_instance(&binder))
            return true;
        if (instances.count > 1)
            add_note(&attempt, attempt.list.items[attempt.list.count - 1], (Span){0},
                     "no instance of %s takes these values; %s comes closest", (*kernel)->name,
                     (*kernel)->instance_name);
        int distance = attempt.error_count + binder.other_types;
        if (!least || distance < least) {
            closest = attempt;
            least = distance;
        }
    }
    LIST_EACH (error, &closest.list)
        *report_error(session->diagnostics, (Span){0}, "%s", (*error)->message) = **error;
    return false;
}

bool call_bind(Session *session, const Program *program, const char *name, StringList words,
               RunCall *call) {
    KernelList instances = find_instances(session, program, name);
    ArgumentList arguments = {0};
    if (!instances.count || !read_arguments(session, words, &arguments))
        return false;
    *call = call_without_values(session->arena, program, instances.items[0]);
    if (!verify_names(session, call, arguments))
        return false;
    instances = keep_named_types(session, instances, arguments);
    return bind_best(session, program, instances, arguments, call);
}

Program *call_program(Arena *arena, const RunCall *call) {
    Program *program = arena_copy(arena, call->program, sizeof *program);
    memset(&program->kernels, 0, sizeof program->kernels);
    list_push(arena, &program->kernels, (Kernel *)call->kernel);
    return program;
}
