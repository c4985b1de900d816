// Writes the stubs of a module's header. A stub is an inline function that hands the addresses of
// its arguments to the object. C++ checks a call by itself; in C, a macro of the same name does.
#include "emit/stubs.h"

#include "emit/c_text.h"
#include "emit/stub_writer.h"

#include <string.h>

const char *given_type(const StubWriter *writer, const Parameter *parameter) {
    if (parameter_is_buffer(parameter))
        return c_buffer_type(writer->names, parameter->element, parameter->extents.count);
    return c_type(writer->names, parameter->element);
}

const char *carrier_type(const Parameter *parameter) {
    if (parameter_is_buffer(parameter) || parameter->element->kind != TYPE_SCALAR)
        return NULL;
    Scalar scalar = parameter->element->scalar;
    if (scalar == SCALAR_BOOL)
        return "kiln_flag";
    static const char *const numbers[] = {[SCALAR_F8E4M3] = "kiln_f8e4m3_number",
                                          [SCALAR_F8E5M2] = "kiln_f8e5m2_number",
                                          [SCALAR_F16] = "kiln_f16_number",
                                          [SCALAR_BF16] = "kiln_bf16_number"};
    if (scalar_is_storage(scalar))
        return numbers[scalar];
    return scalar_is_integer(scalar) ? "kiln_integer" : NULL;
}

bool is_real_value(const Parameter *parameter) {
    return !parameter_is_buffer(parameter) && parameter->element->kind == TYPE_SCALAR &&
           scalar_is_float(parameter->element->scalar);
}

// ---- Which parameters tell the instances apart.

bool is_decider(const StubWriter *writer, int position) {
    LIST_EACH (decider, &writer->deciders)
        if (*decider == position)
            return true;
    return false;
}

const char *instance_key(const StubWriter *writer, const Kernel *kernel) {
    Text key = {.arena = writer->arena};
    LIST_EACH (decider, &writer->deciders)
        text_printf(&key, "%s%s", key.length ? ", " : "",
                    given_type(writer, parameter_at(kernel, *decider)));
    return text_string(&key);
}

static int count_keys(const StubWriter *writer) {
    Table seen = {0};
    for (int i = 0; i < writer->family.count; i++) {
        const char *key = instance_key(writer, writer->family.instances[i]);
        table_put(writer->arena, &seen, key, strlen(key), key);
    }
    return (int)seen.count;
}

// Buffers come first, so that a number can be given as any literal. False if nothing will do.
static bool choose_deciders(StubWriter *writer) {
    const Kernel *first = writer->family.instances[0];
    int keys = 1;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < first->parameters.count && keys < writer->family.count; i++) {
            const Parameter *parameter = parameter_at(first, i);
            if (parameter_is_buffer(parameter) != (pass == 0))
                continue;
            list_push(writer->arena, &writer->deciders, i);
            int more = count_keys(writer);
            writer->deciders.count -= more == keys;
            keys = more;
        }
    return keys == writer->family.count;
}

// ---- Functions.

StringList leading_parameters(const StubWriter *writer, const Kernel *kernel, const char *queue,
                              const char *geometry) {
    StringList list = {0};
    list_push(writer->arena, &list, queue);
    if (kernel->geometry == GEOMETRY_CALLER)
        list_push(writer->arena, &list, geometry);
    return list;
}

// In an overload, a scalar that chooses the instance must have just its type.
static bool is_exact(const StubWriter *writer, const Kernel *kernel, int position) {
    const Parameter *parameter = parameter_at(kernel, position);
    return is_decider(writer, position) && (carrier_type(parameter) || is_real_value(parameter));
}

static const char *declare(const StubWriter *writer, const Kernel *kernel, int position,
                           bool overload) {
    const Parameter *parameter = parameter_at(kernel, position);
    const char *name = c_parameter(writer->names, kernel, parameter);
    const char *type = given_type(writer, parameter);
    if (overload && is_exact(writer, kernel, position))
        return arena_printf(writer->arena, "kiln_exactly<%s> %s", type, name);
    return arena_printf(writer->arena, "%s %s",
                        carrier_type(parameter) ? carrier_type(parameter) : type, name);
}

static void write_head(const StubWriter *writer, const Kernel *kernel, bool overload) {
    StringList list =
        leading_parameters(writer, kernel, "kiln_queue *queue", "kiln_geometry geometry");
    for (int i = 0; i < kernel->parameters.count; i++)
        list_push(writer->arena, &list, declare(writer, kernel, i, overload));
    text_printf(writer->out, "KILN_STUB kiln_status %s(",
                c_global(writer->names, overload ? kernel->name : kernel->instance_name));
    write_list(writer->out, &list);
    text_add(writer->out, ") {\n");
}

static void write_function(const StubWriter *writer, const Kernel *kernel, uint64_t fingerprint) {
    const char *entry =
        kernel_entry_symbol(writer->arena, writer->names->program, fingerprint, kernel);
    StringList addresses = {0};
    LIST_EACH (parameter, &kernel->parameters)
        list_push(
            writer->arena, &addresses,
            arena_printf(writer->arena, "&%s", c_parameter(writer->names, kernel, parameter)));
    if (kernel->geometry == GEOMETRY_CALLER)
        list_push(writer->arena, &addresses, "&geometry");
    text_printf(writer->out, "KILN_ENTRY %s;\n", entry);
    write_head(writer, kernel, false);
    if (addresses.count) {
        text_add(writer->out, "    const void *const arguments[] = {");
        write_list(writer->out, &addresses);
        text_add(writer->out, "};\n");
    }
    text_printf(writer->out, "    return %s(queue, %s);\n}\n\n", entry,
                addresses.count ? "arguments" : "NULL");
}

static void write_overload(const StubWriter *writer, const Kernel *kernel) {
    StringList list = leading_parameters(writer, kernel, "queue", "geometry");
    for (int i = 0; i < kernel->parameters.count; i++)
        list_push(writer->arena, &list,
                  arena_printf(writer->arena, "%s%s",
                               c_parameter(writer->names, kernel, parameter_at(kernel, i)),
                               is_exact(writer, kernel, i) ? ".value" : ""));
    write_head(writer, kernel, true);
    text_printf(writer->out, "    return %s(", c_global(writer->names, kernel->instance_name));
    write_list(writer->out, &list);
    text_add(writer->out, ");\n}\n");
}

// ---- A whole declaration.

static void write_description(const StubWriter *writer, const Kernel *kernel, const char *doc) {
    Text text = {.arena = writer->arena};
    if (doc)
        text_printf(&text, "%s%s\n", doc, doc[0] && doc[strlen(doc) - 1] == '\n' ? "" : "\n");
    text_printf(&text, "%s(", kernel->instance_name);
    StringList list = {0};
    LIST_EACH (parameter, &kernel->parameters)
        list_push(
            writer->arena, &list,
            arena_printf(writer->arena, "%s: %s", parameter->variable->name, parameter->spelling));
    write_list(&text, &list);
    text_add(&text, ")");
    LIST_EACH (size, &kernel->sizes)
        text_printf(&text, "\n%s is %s.", size->name, spell_choices(writer->arena, size));
    write_comment(writer->out, text_string(&text));
}

static void write_chooser(const StubWriter *writer) {
    const Kernel *first = writer->family.instances[0];
    const char *words =
        arena_printf(writer->arena, "%s calls the instance that suits its arguments.",
                     c_global(writer->names, first->name));
    write_comment(writer->out, words);
    text_add(writer->out, "#ifdef __cplusplus\nextern \"C++\" {\n");
    for (int i = 0; i < writer->family.count; i++)
        write_overload(writer, writer->family.instances[i]);
    text_add(writer->out, "}\n#else\n");
    write_checking_macro(writer, first->name);
    text_add(writer->out, "#endif\n\n");
}

void write_stubs(Text *out, const CNames *names, uint64_t fingerprint, Family family) {
    StubWriter writer = {.out = out, .names = names, .arena = names->arena, .family = family};
    for (int i = 0; i < family.count; i++) {
        const Kernel *kernel = family.instances[i];
        StubWriter alone = writer;
        alone.family = (Family){&family.instances[i], 1};
        write_description(&alone, kernel, i == 0 ? kernel->doc : NULL);
        write_function(&alone, kernel, fingerprint);
        text_add(out, "#ifndef __cplusplus\n");
        write_checking_macro(&alone, kernel->instance_name);
        text_add(out, "#endif\n\n");
    }
    if (family.instances[0]->type_arguments.count == 0)
        return;
    if (choose_deciders(&writer))
        write_chooser(&writer);
    else
        text_printf(out,
                    "/* No argument tells the instances of %s apart, so call one by name. */\n\n",
                    family.instances[0]->name);
}
