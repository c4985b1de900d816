// Writes MODULE.json: the structs, function values and kernels of a module.
#include "emit/interface.h"

#include "base/json.h"
#include "emit/extents.h"

#include <inttypes.h>
#include <kiln/abi.h>

static const char *const kind_names[] = {
    [TYPE_POISON] = "poison", [TYPE_VOID] = "void",         [TYPE_SCALAR] = "scalar",
    [TYPE_VECTOR] = "vector", [TYPE_ARRAY] = "array",       [TYPE_STRUCT] = "struct",
    [TYPE_VIEW] = "view",     [TYPE_FUNCTION] = "function",
};
static const char *const access_names[] = {
    [ACCESS_VALUE] = "value", [ACCESS_IN] = "in", [ACCESS_OUT] = "out", [ACCESS_INOUT] = "inout"};
static const char *const geometry_names[] = {[GEOMETRY_OVER] = "over",
                                             [GEOMETRY_GRID] = "grid",
                                             [GEOMETRY_THREADS] = "threads",
                                             [GEOMETRY_CALLER] = "caller",
                                             [GEOMETRY_PIPELINE] = "pipeline"};

static const char *truth(bool value) {
    return value ? "true" : "false";
}

// Adds `before`, which ends with a key, and then a string or null.
static void add_string(Text *text, const char *before, const char *string) {
    text_add(text, before);
    if (string)
        text_add_json_string(text, string);
    else
        text_add(text, "null");
}

// Starts an object of a list on a line of its own.
static void start_item(Text *text, bool is_first, int depth) {
    text_printf(text, "%s\n%*s{", is_first ? "" : ",", 2 * depth, "");
}

static void add_layout(Text *text, const Type *type) {
    add_string(text, "\"name\": ", type->name);
    text_printf(text, ", \"size\": %" PRId64 ", \"alignment\": %" PRId64, type->size,
                type->alignment);
}

static void add_type(Text *text, const Type *type) {
    text_printf(text, "{\"kind\": \"%s\", ", kind_names[type->kind]);
    add_layout(text, type);
    if (type->kind == TYPE_SCALAR)
        add_string(text, ", \"numpy\": ", scalar_info[type->scalar].numpy_code);
    if (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY) {
        text_printf(text, ", \"length\": %" PRId64 ", \"element\": ", type->length);
        add_type(text, type->element);
    }
    text_add_char(text, '}');
}

static void add_struct(Text *text, const Type *type) {
    add_layout(text, type);
    text_add(text, ", \"fields\": [");
    LIST_EACH (field, &type->fields) {
        start_item(text, field == type->fields.items, 3);
        add_string(text, "\"name\": ", field->name);
        text_printf(text, ", \"offset\": %" PRId64 ", \"type\": ", field->offset);
        add_type(text, field->type);
        text_add_char(text, '}');
    }
    text_add(text, "]}");
}

static void add_candidates(Text *text, const Candidates *candidates) {
    add_string(text, "\"type\": ", candidates->type->name);
    text_add(text, ", \"candidates\": [");
    LIST_EACH (function, &candidates->functions) {
        start_item(text, function == candidates->functions.items, 3);
        add_string(text, "\"name\": ", (*function)->name);
        text_printf(text, ", \"exported\": %s}", truth((*function)->is_exported));
    }
    text_add(text, "]}");
}

static void add_parameter(Text *text, const Kernel *kernel, const Parameter *parameter) {
    add_string(text, "\"name\": ", parameter->variable->name);
    add_string(text, ", \"spelling\": ", parameter->spelling);
    add_string(text, ", \"access\": ", access_names[parameter->access]);
    text_printf(text, ", \"rank\": %d, \"strided\": %s, \"zeroed\": %s,\n       \"element\": ",
                parameter->extents.count, truth(parameter->strided), truth(parameter->zeroed));
    add_type(text, parameter->element);
    text_add(text, ", \"extents\": [");
    LIST_EACH (extent, &parameter->extents) {
        text_add(text, extent == parameter->extents.items ? "" : ", ");
        add_extent_json(text, kernel, *extent);
    }
    text_add(text, "]}");
}

static void add_kernel(Text *text, const Kernel *kernel, const char *symbol) {
    add_string(text, "\"name\": ", kernel->name);
    add_string(text, ", \"instance\": ", kernel->instance_name);
    add_string(text, ", \"symbol\": ", symbol);
    add_string(text, ",\n     \"doc\": ", kernel->doc);
    text_add(text, ",\n     \"types\": {");
    LIST_EACH (argument, &kernel->type_arguments) {
        add_string(text, argument == kernel->type_arguments.items ? "" : ", ", argument->name);
        add_string(text, ": ", argument->type->name);
    }
    text_add(text, "}, \"sizes\": {");
    LIST_EACH (size, &kernel->sizes) {
        add_string(text, size == kernel->sizes.items ? "" : ", ", size->name);
        LIST_EACH (choice, &size->choices)
            text_printf(text, "%s%" PRId64, choice == size->choices.items ? ": [" : ", ", *choice);
        text_add_char(text, ']');
    }
    add_string(text, "}, \"geometry\": ", geometry_names[kernel->geometry]);
    add_string(text, ", \"backward\": ", kernel->backward ? kernel->backward->instance_name : NULL);
    text_add(text, ",\n     \"extents_of_outputs\": [");
    StringList extents = extents_of_outputs(text->arena, kernel);
    LIST_EACH (name, &extents)
        add_string(text, name == extents.items ? "" : ", ", *name);
    text_add(text, "], \"parameters\": [");
    LIST_EACH (parameter, &kernel->parameters) {
        start_item(text, parameter == kernel->parameters.items, 3);
        add_parameter(text, kernel, parameter);
    }
    text_add(text, "]}");
}

const char *emit_interface(Arena *arena, const Program *program, const char *digest) {
    Text text = {.arena = arena};
    add_string(&text, "{\n  \"module\": ", program->module);
    text_printf(&text, ",\n  \"abi\": %d,\n  \"structs\": [", KILN_RT_ABI);
    LIST_EACH (type, &program->structs) {
        start_item(&text, type == program->structs.items, 2);
        add_struct(&text, *type);
    }
    text_add(&text, "],\n  \"functions\": [");
    LIST_EACH (candidates, &program->candidates) {
        start_item(&text, candidates == program->candidates.items, 2);
        add_candidates(&text, candidates);
    }
    text_add(&text, "],\n  \"kernels\": [");
    uint64_t fingerprint = program_fingerprint(program);
    LIST_EACH (kernel, &program->kernels) {
        start_item(&text, kernel == program->kernels.items, 2);
        add_kernel(&text, *kernel, kernel_entry_symbol(arena, program, fingerprint, *kernel));
    }
    text_add_char(&text, ']');
    if (digest)
        add_string(&text, ",\n  \"digest\": ", digest);
    text_add(&text, "\n}\n");
    return text_string(&text);
}
