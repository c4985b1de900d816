// Writes a package's __init__.py. The work is done by runtime/python, which is copied beside it.
#include "emit/python.h"

#include "base/text.h"
#include "emit/c_names.h"
#include "emit/extents.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct PythonWriter {
    Arena *arena;
    const Program *program;
    Text text;
    Table globals;
} PythonWriter;

static bool is_keyword(Arena *arena, const char *name) {
    static const char keywords[] =
        " False None True and as assert async await break class continue def del elif else except "
        "finally for from global if import in is lambda nonlocal not or pass raise return try "
        "while with yield ";
    return strstr(keywords, arena_printf(arena, " %s ", name));
}

// Adds underscores, as Python's style has it, until the name is free in `scope`.
static const char *claim(Arena *arena, Table *scope, const char *name) {
    while (is_keyword(arena, name) || table_get(scope, name, strlen(name)))
        name = arena_printf(arena, "%s_", name);
    table_put(arena, scope, name, strlen(name), name);
    return name;
}

const char *python_package_name(Arena *arena, const Program *program) {
    return claim(arena, &(Table){0}, program->module);
}

static void add_escaped(Text *text, const char *words) {
    for (; *words; words++) {
        if (*words == '\n' && words[1])
            text_add(text, words[1] == '\n' ? "\n" : "\n    ");
        else if (*words == '\\' || *words == '"')
            text_printf(text, "\\%c", *words);
        else if ((unsigned char)*words >= ' ')
            text_add_char(text, *words);
        else if (*words != '\n')
            text_printf(text, "\\x%02x", *words);
    }
}

static void add_constant(PythonWriter *writer, const Constant *constant) {
    const Expr *value = constant->value;
    if (value->kind != EXPR_CONSTANT)
        return;
    Text *text = &writer->text;
    Scalar scalar = value->type->scalar;
    text_printf(text, "%s = ", claim(writer->arena, &writer->globals, constant->name));
    if (scalar == SCALAR_BOOL) {
        text_add(text, value->constant.bits ? "True\n" : "False\n");
    } else if (scalar_is_integer(scalar)) {
        text_printf(text, scalar_is_signed(scalar) ? "%" PRId64 "\n" : "%" PRIu64 "\n",
                    value->constant.bits);
    } else if (isfinite(value->constant.real)) {
        const char *digits = arena_printf(writer->arena, "%.17g", value->constant.real);
        text_printf(text, "%s%s\n", digits, strpbrk(digits, ".e") ? "" : ".0");
    } else {
        text_printf(text, "_kiln.special_float(\"%f\")\n", value->constant.real);
    }
}

static void add_values(PythonWriter *writer) {
    const Program *program = writer->program;
    LIST_EACH (constant, &program->constants)
        add_constant(writer, constant);
    LIST_EACH (type, &program->structs)
        text_printf(&writer->text, "%s = _module.dtype(\"%s\")\n",
                    claim(writer->arena, &writer->globals, (*type)->name), (*type)->name);
    LIST_EACH (candidates, &program->candidates)
        LIST_EACH (function, &candidates->functions)
            if ((*function)->is_exported)
                text_printf(&writer->text, "%s = _module.function(\"%s\")\n",
                            claim(writer->arena, &writer->globals, (*function)->name),
                            (*function)->name);
}

// From the narrowest to the widest, so that instances that differ can take the widest.
typedef enum Annotation {
    ANNOTATION_BOOL,
    ANNOTATION_INTEGER,
    ANNOTATION_REAL,
    ANNOTATION_COMPLEX,
    ANNOTATION_VALUE,
    ANNOTATION_FUNCTION,
    ANNOTATION_ARRAY,
} Annotation;
static const char *const annotation_names[] = {"Bool",  "Integer",  "Real", "Complex",
                                               "Value", "Function", "Array"};

static Annotation annotation_of(const Parameter *parameter) {
    const Type *type = parameter->element;
    if (parameter->access != ACCESS_VALUE)
        return ANNOTATION_ARRAY;
    if (type->kind != TYPE_SCALAR)
        return type->kind == TYPE_FUNCTION ? ANNOTATION_FUNCTION : ANNOTATION_VALUE;
    if (type_is_complex(type))
        return ANNOTATION_COMPLEX;
    if (scalar_is_float(type->scalar))
        return ANNOTATION_REAL;
    return type->scalar == SCALAR_BOOL ? ANNOTATION_BOOL : ANNOTATION_INTEGER;
}

static const char *widest_annotation(Family family, int position) {
    Annotation widest = ANNOTATION_BOOL;
    for (int i = 0; i < family.count; i++) {
        Annotation annotation = annotation_of(&family.instances[i]->parameters.items[position]);
        widest = annotation > widest ? annotation : widest;
    }
    return annotation_names[widest];
}

static void add_outputs_note(Text *text, const Kernel *kernel) {
    int count = 0;
    LIST_EACH (parameter, &kernel->parameters)
        if (parameter->access == ACCESS_OUT)
            text_printf(text, "%s`%s`", count++ ? ", " : "\n    If left out, made and returned: ",
                        parameter->variable->name);
    text_add(text, count ? ".\n" : "");
}

static void add_docstring(PythonWriter *writer, Family family) {
    Text *text = &writer->text;
    const char *doc = family.instances[0]->doc;
    text_add(text, "    \"\"\"");
    bool is_pipeline = family.instances[0]->geometry == GEOMETRY_PIPELINE;
    add_escaped(text, doc ? doc : is_pipeline ? "Runs the pipeline." : "Launches the kernel.");
    text_add(text, "\n\n");
    for (int i = 0; i < family.count; i++) {
        const ParameterList *parameters = &family.instances[i]->parameters;
        text_printf(text, "    %s(", family.instances[i]->name);
        LIST_EACH (parameter, parameters) {
            text_printf(text, "%s%s: ", parameter == parameters->items ? "" : ", ",
                        parameter->variable->name);
            add_escaped(text, parameter->spelling);
        }
        text_add(text, ")\n");
    }
    add_outputs_note(text, family.instances[0]);
    text_add(text, "    \"\"\"\n");
}

static void add_tuple(Text *text, StringList items) {
    text_add_char(text, '(');
    for (int i = 0; i < items.count; i++)
        text_printf(text, "%s%s", i ? ", " : "", items.items[i]);
    text_add(text, items.count == 1 ? ",)" : ")");
}

typedef struct Signature {
    Table scope;
    StringList arguments, choices;
    bool has_outputs;
} Signature;

static const char *declare(PythonWriter *writer, Signature *signature, const char *name,
                           const char *annotation) {
    name = claim(writer->arena, &signature->scope, name);
    text_printf(&writer->text, "    %s: _kiln.%s,\n", name, annotation);
    return name;
}

// In Python, whatever follows a parameter that may be left out must have a default too.
static const char *declare_parameter(PythonWriter *writer, Family family, Signature *signature,
                                     int position) {
    const Parameter *parameter = &family.instances[0]->parameters.items[position];
    const char *ending = parameter->access == ACCESS_OUT ? " | None = None"
                         : signature->has_outputs        ? " = _kiln.MISSING"
                                                         : "";
    signature->has_outputs |= parameter->access == ACCESS_OUT;
    return declare(
        writer, signature, parameter->variable->name,
        arena_printf(writer->arena, "%s%s", widest_annotation(family, position), ending));
}

static void add_parameters(PythonWriter *writer, Family family, Signature *signature) {
    Arena *arena = writer->arena;
    const Kernel *kernel = family.instances[0];
    for (int i = 0; i < kernel->parameters.count; i++)
        list_push(arena, &signature->arguments, declare_parameter(writer, family, signature, i));
    text_add(&writer->text, "    *,\n");
    if (kernel->geometry == GEOMETRY_CALLER) {
        const char *grid = declare(writer, signature, "grid", "Dimensions");
        const char *block = declare(writer, signature, "block", "Dimensions");
        list_push(arena, &signature->arguments, arena_printf(arena, "(%s, %s)", grid, block));
    }
    list_push(arena, &signature->choices, declare(writer, signature, "device", "Device = None"));
    LIST_EACH (argument, &kernel->type_arguments)
        list_push(arena, &signature->choices,
                  declare(writer, signature, argument->name, "TypeChoice = None"));
    StringList extents = extents_of_outputs(arena, kernel);
    LIST_EACH (name, &extents)
        list_push(arena, &signature->arguments,
                  declare(writer, signature, *name, "Integer | None = None"));
}

static void add_kernel(PythonWriter *writer, Family family) {
    Arena *arena = writer->arena;
    Text *text = &writer->text;
    const char *spec_name = family.instances[0]->name;
    const char *name = claim(arena, &writer->globals, spec_name);
    const char *launcher =
        claim(arena, &writer->globals, arena_printf(arena, "_launcher_of_%s", name));
    Signature signature = {0};
    claim(arena, &signature.scope, launcher);
    text_printf(text, "\n\n%s = _module.launcher(\"%s\")\n\n\ndef %s(\n", launcher, spec_name,
                name);
    add_parameters(writer, family, &signature);
    text_add(text, signature.has_outputs ? ") -> _kiln.Made:\n" : ") -> None:\n");
    add_docstring(writer, family);
    text_printf(text, "    %s%s.call(", signature.has_outputs ? "return " : "", launcher);
    add_tuple(text, signature.arguments);
    text_add(text, ", ");
    add_tuple(text, signature.choices);
    text_add(text, ")\n");
}

const char *emit_python(Arena *arena, const Program *program) {
    PythonWriter writer = {.arena = arena, .program = program, .text = {.arena = arena}};
    const char *const own_names[] = {"_kiln", "_module", "synchronize", "KilnError", "KilnFault"};
    for (int i = 0; i < COUNT_OF(own_names); i++)
        claim(arena, &writer.globals, own_names[i]);
    text_printf(&writer.text,
                "\"\"\"The kernels of %s. Written by `kiln build --python`; do not edit.\"\"\"\n\n"
                "from . import _kiln\n\n"
                "_module = _kiln.Module(\"%s\", __spec__)\n\n"
                "KilnError = _kiln.KilnError\n"
                "KilnFault = _kiln.KilnFault\n"
                "synchronize = _module.synchronize\n",
                program->module, program->module);
    add_values(&writer);
    for (int first = 0; first < program->kernels.count;) {
        Family family = family_at(program, first);
        add_kernel(&writer, family);
        first += family.count;
    }
    text_printf(&writer.text, "\n\n%s = _module.torch_ops\n",
                claim(arena, &writer.globals, "torch_ops"));
    return text_string(&writer.text);
}
