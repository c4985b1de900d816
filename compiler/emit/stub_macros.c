// Writes the macros that check a call in C. One serves a family; an instance's own serves a family
// of one.
#include "emit/c_text.h"
#include "emit/stub_writer.h"

#include <string.h>

static const char *argument_name(const StubWriter *writer, int position) {
    const Kernel *first = writer->family.instances[0];
    return c_parameter(writer->names, first, parameter_at(first, position));
}

static const char *key_expression(const StubWriter *writer) {
    Text key = {.arena = writer->arena};
    LIST_EACH (decider, &writer->deciders)
        text_printf(&key, "%sKILN_TYPE_OF(%s)", key.length ? ", " : "",
                    argument_name(writer, *decider));
    return arena_printf(writer->arena, "KILN_KEY(%s)", text_string(&key));
}

typedef enum Relation { SAME_AS_FIRST, SAME_AS_OTHER, ELEMENT_OF_OTHER } Relation;

// Whether the parameter's type is related in this way in every instance.
static bool always(const StubWriter *writer, int position, Relation relation, int other) {
    for (int i = 0; i < writer->family.count; i++) {
        const Kernel *kernel = writer->family.instances[i];
        const Parameter *model =
            parameter_at(relation == SAME_AS_FIRST ? writer->family.instances[0] : kernel, other);
        const char *expected = relation == ELEMENT_OF_OTHER ? c_type(writer->names, model->element)
                                                            : given_type(writer, model);
        if (strcmp(given_type(writer, parameter_at(kernel, position)), expected) != 0)
            return false;
    }
    return true;
}

typedef struct Wanted {
    const char *type, *words;
} Wanted;

static const char *in_words(const StubWriter *writer, const Parameter *parameter) {
    if (is_real_value(parameter))
        return "a number";
    if (carrier_type(parameter))
        return parameter->element->scalar == SCALAR_BOOL ? "a bool or an integer" : "an integer";
    if (!parameter_is_buffer(parameter) && parameter->element->kind == TYPE_FUNCTION)
        return arena_printf(writer->arena, "a function of module %s with the signature %s",
                            writer->names->program->module, parameter->element->name);
    return arena_printf(writer->arena, "a %s%s", given_type(writer, parameter),
                        parameter_is_buffer(parameter) ? " buffer" : "");
}

// The parameter's type in the chosen instance, said as briefly as it can be.
static Wanted wanted_type(const StubWriter *writer, int position) {
    Arena *arena = writer->arena;
    const Kernel *first = writer->family.instances[0];
    const Parameter *parameter = parameter_at(first, position);
    if (always(writer, position, SAME_AS_FIRST, position))
        return (Wanted){given_type(writer, parameter), in_words(writer, parameter)};
    LIST_EACH (decider, &writer->deciders) {
        const Parameter *other = parameter_at(first, *decider);
        const char *name = argument_name(writer, *decider);
        if (always(writer, position, SAME_AS_OTHER, *decider))
            return (Wanted){arena_printf(arena, "KILN_TYPE_OF(%s)", name),
                            arena_printf(arena, "of the same type as `%s`", other->variable->name)};
        if (parameter_is_buffer(other) && always(writer, position, ELEMENT_OF_OTHER, *decider))
            return (Wanted){
                arena_printf(arena, "KILN_ELEMENT_OF(%s)", name),
                arena_printf(arena, "of the element type of `%s`", other->variable->name)};
    }
    Text type = {.arena = arena};
    text_printf(&type, "KILN_CHOOSE_TYPE(%s", key_expression(writer));
    for (int i = 0; i < writer->family.count; i++) {
        const Kernel *kernel = writer->family.instances[i];
        text_printf(&type, ",\n            KILN_CASE(%s): (%s *)0", instance_key(writer, kernel),
                    given_type(writer, parameter_at(kernel, position)));
    }
    text_add(&type, ")");
    return (Wanted){text_string(&type), "of the type that the other arguments call for"};
}

// An assertion's text is fixed, so naming the signature that was given takes one for each.
static void refuse_other_signatures(const StubWriter *writer, Text *macro, const char *stub,
                                    int position) {
    const Parameter *parameter = parameter_at(writer->family.instances[0], position);
    LIST_EACH (other, &writer->names->function_types)
        if (*other != parameter->element)
            text_printf(macro,
                        "KILN_REFUSE(%s, %s, \"%s: `%s` must be a function with the signature %s, "
                        "not %s\"),\n         ",
                        c_type(writer->names, *other), argument_name(writer, position), stub,
                        parameter->variable->name, parameter->element->name, (*other)->name);
}

static void write_argument(const StubWriter *writer, Text *macro, const char *stub, int position) {
    const Parameter *parameter = parameter_at(writer->family.instances[0], position);
    const char *name = argument_name(writer, position);
    if (is_decider(writer, position) && parameter_is_buffer(parameter)) {
        text_printf(macro, ",\n        %s", name);
        return;
    }
    Wanted wanted = wanted_type(writer, position);
    bool is_function = !parameter_is_buffer(parameter) &&
                       parameter->element->kind == TYPE_FUNCTION &&
                       always(writer, position, SAME_AS_FIRST, position);
    text_add(macro, is_function ? ",\n        (" : ",\n        ");
    if (is_function)
        refuse_other_signatures(writer, macro, stub, position);
    text_printf(macro, "KILN_ARGUMENT(%s, %s, \"%s: `%s` must be %s\")%s", wanted.type, name, stub,
                parameter->variable->name, wanted.words, is_function ? ")" : "");
}

static void write_choice(const StubWriter *writer, Text *macro, const char *stub) {
    const Kernel *first = writer->family.instances[0];
    text_printf(macro, "KILN_CHOOSE(%s,\n        \"%s: ", key_expression(writer), stub);
    LIST_EACH (decider, &writer->deciders)
        text_printf(macro, "%s`%s`", decider == writer->deciders.items ? "" : " and ",
                    parameter_at(first, *decider)->variable->name);
    text_add(macro, " must be one of");
    for (int i = 0; i < writer->family.count; i++)
        text_printf(macro, "%s %s", i ? ";" : "",
                    instance_key(writer, writer->family.instances[i]));
    text_printf(macro, "\",\n        %s", c_global(writer->names, first->instance_name));
    for (int i = 0; i < writer->family.count; i++) {
        const Kernel *kernel = writer->family.instances[i];
        text_printf(macro, ",\n        KILN_CASE(%s): %s", instance_key(writer, kernel),
                    c_global(writer->names, kernel->instance_name));
    }
    text_add(macro, ")");
}

// The commas of a compound literal would split a macro's argument. So from the first parameter
// that may be given one, the rest go straight to the function, if its prototype can check them all.
static int count_named(const StubWriter *writer) {
    const Kernel *first = writer->family.instances[0];
    int named = first->parameters.count;
    for (int i = named - 1; i >= 0 && !is_decider(writer, i); i--) {
        for (int instance = 0; instance < writer->family.count; instance++) {
            const Parameter *each = parameter_at(writer->family.instances[instance], i);
            if (carrier_type(each))
                return named;
        }
        const Parameter *parameter = parameter_at(first, i);
        if (!parameter_is_buffer(parameter) && !is_real_value(parameter) &&
            parameter->element->kind != TYPE_FUNCTION)
            named = i;
    }
    return named;
}

void write_checking_macro(const StubWriter *writer, const char *name) {
    const Kernel *first = writer->family.instances[0];
    const char *stub = c_global(writer->names, name);
    int named = count_named(writer);
    StringList list = leading_parameters(writer, first, "queue", "geometry");
    for (int i = 0; i < named; i++)
        list_push(writer->arena, &list, argument_name(writer, i));
    if (named < first->parameters.count)
        list_push(writer->arena, &list, "...");

    Text macro = {.arena = writer->arena};
    text_printf(&macro, "#define %s(", stub);
    write_list(&macro, &list);
    text_add(&macro, ")\n    ");
    if (writer->deciders.count)
        write_choice(writer, &macro, stub);
    else
        text_printf(&macro, "(%s)", c_global(writer->names, first->instance_name));
    text_add(&macro, "(\n        KILN_QUEUE(queue)");
    if (first->geometry == GEOMETRY_CALLER)
        text_printf(&macro,
                    ",\n        KILN_ARGUMENT(kiln_geometry, geometry, \"%s: `geometry` must come "
                    "from kiln_grid or kiln_grid3\")",
                    stub);
    for (int i = 0; i < named; i++)
        write_argument(writer, &macro, stub, i);
    text_add(&macro, named < first->parameters.count ? ",\n        __VA_ARGS__)" : ")");
    write_macro(writer->out, text_string(&macro));
}
