// Reads the top level of a spec: its version, its module, and each section.
#include "spec/declarations.h"

#include "base/text.h"
#include "spec/characters.h"
#include "spec/routine.h"

#include <string.h>

// Checked before anything else, as the keys of a later version would only give noise.
static bool check_version(const Reading *reading, const YamlNode *root) {
    for (int i = 0; root->kind == NODE_MAPPING && i < root->children.count; i += 2) {
        const YamlNode *key = root->children.items[i];
        const YamlNode *value = root->children.items[i + 1];
        if (key->kind != NODE_SCALAR)
            continue;
        Member member = {read_scalar(reading, key, AS_PROSE), value};
        if (!member.key.chars || find_key(member.key.chars, OWNER_SPEC) != KEY_KILN)
            continue;
        Snippet version = read_text(reading, member, AS_PROSE);
        if (!version.chars || strcmp(version.chars, SPEC_FORMAT_VERSION) == 0)
            return true;
        if (!report_lookalike(reading->diagnostics, version.span))
            report_error(reading->diagnostics, version.span,
                         "this spec has format version `%s`, and this compiler reads version %s",
                         shown(reading, version), SPEC_FORMAT_VERSION);
        return false;
    }
    return true;
}

// The same as CMake's MAKE_C_IDENTIFIER, by which kiln_add_library foresees the outputs' names.
static const char *module_from_path(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *stem = slash ? slash + 1 : path;
    const char *dot = strrchr(stem, '.');
    const char *end = dot && dot > stem ? dot : stem + strlen(stem);
    Text module = {.arena = arena};
    if (stem == end || (*stem >= '0' && *stem <= '9'))
        text_add_char(&module, '_');
    for (; stem < end; stem++)
        text_append(&module, is_name_character(*stem) ? stem : "_", 1);
    return text_string(&module);
}

static const char *read_module(const Reading *reading, Member member) {
    Snippet name = read_name(reading, member);
    const char *module =
        name.chars ? name.chars : module_from_path(reading->arena, reading->file->path);
    if (strcmp(module, "kiln") == 0) {
        Diagnostic *error =
            report_error(reading->diagnostics, name.chars ? name.span : place(reading, 0, 0),
                         "a module cannot be called `kiln`: the runtime has those C names");
        add_fix(reading->diagnostics, error, "give it another name with `module:`");
    }
    return module;
}

static ValueSpec read_value(const Reading *reading, Member member) {
    const YamlNode *node = member.value;
    ValueSpec value = {.span = node_span(reading, node)};
    // `[c ? a : b]` holds a mapping with no braces, which read_text explains.
    bool cut = node->kind == NODE_MAPPING && node->children.count == 2 &&
               memchr(reading->file->text + node->children.items[0]->start, '?',
                      node->children.items[0]->end - node->children.items[0]->start);
    if (node->kind == NODE_SCALAR || cut) {
        value.text = read_text(reading, member, AS_CODE);
        return value;
    }
    bool list = node->kind == NODE_LIST;
    MemberList members = list ? read_items(reading, member) : read_named_members(reading, member);
    value.items.items = NEW_ARRAY(reading->arena, ValueSpec, members.count);
    value.items.capacity = members.count;
    for (int i = 0; i < members.count && !too_many_errors(reading); i++) {
        ValueSpec item = read_value(reading, members.items[i]);
        item.key = list ? (Snippet){0} : members.items[i].key;
        value.items.items[value.items.count++] = item;
    }
    return value;
}

static void add_constant(const Reading *reading, Member member, Spec *spec) {
    int errors_before = reading->diagnostics->error_count;
    ConstantSpec constant = {.name = member.key};
    if (member.value->kind == NODE_MAPPING) {
        Fields fields = read_fields(reading, member, OWNER_CONSTANT);
        constant.type = read_text(reading, fields.of[KEY_TYPE], AS_CODE);
        member = fields.of[KEY_VALUE];
    }
    if (member.value)
        constant.value = read_value(reading, member);
    if (reading->diagnostics->error_count == errors_before)
        list_push(reading->arena, &spec->constants, constant);
    else
        spec->broken = true;
}

static void add_struct(const Reading *reading, Member member, Spec *spec) {
    int errors_before = reading->diagnostics->error_count;
    StructSpec structure = {member.key, read_bindings(reading, member)};
    if (structure.fields.count == 0 && reading->diagnostics->error_count == errors_before)
        report_error(reading->diagnostics, member.key.span, "the struct `%s` has no fields",
                     shown(reading, member.key));
    if (reading->diagnostics->error_count == errors_before)
        list_push(reading->arena, &spec->structs, structure);
    else
        spec->broken = true;
}

// As in `kernels: {params: ..., body: ...}`, where the name was left out or indented too little.
static bool report_stray_body(const Reading *reading, Member section, MemberList members) {
    LIST_EACH (member, &members) {
        if (member->value->kind != NODE_SCALAR || strcmp(member->key.chars, "body") != 0)
            continue;
        Diagnostic *error =
            report_error(reading->diagnostics, member->key.span,
                         "this `body` stands directly in `%s`, where names go", section.key.chars);
        add_fix(reading->diagnostics, error,
                "put a name on a line of its own, and indent its keys further than the name");
        return true;
    }
    return false;
}

static void read_section(const Reading *reading, const Fields *fields, KeyId id, Spec *spec) {
    static const RoutineKind kinds[] = {[KEY_FUNCTIONS] = ROUTINE_FUNCTION,
                                        [KEY_KERNELS] = ROUTINE_KERNEL,
                                        [KEY_PIPELINES] = ROUTINE_PIPELINE};
    int errors_before = reading->diagnostics->error_count;
    MemberList members = read_named_members(reading, fields->of[id]);
    if (id >= KEY_FUNCTIONS && report_stray_body(reading, fields->of[id], members))
        members.count = 0;
    spec->broken |= reading->diagnostics->error_count != errors_before;
    for (int i = 0; i < members.count && !too_many_errors(reading); i++) {
        if (id == KEY_CONSTANTS)
            add_constant(reading, members.items[i], spec);
        else if (id == KEY_STRUCTS)
            add_struct(reading, members.items[i], spec);
        else
            list_push(reading->arena, &spec->routines,
                      read_routine(reading, members.items[i], kinds[id]));
    }
}

static void read_imports(const Reading *reading, Member member, SnippetList *imports) {
    MemberList items = read_items(reading, member);
    for (int i = 0; i < items.count && !too_many_errors(reading); i++) {
        Snippet path = read_text(reading, items.items[i], AS_PROSE);
        if (path.chars)
            list_push(reading->arena, imports, path);
    }
}

Spec *read_declarations(const Reading *reading, const YamlNode *root, SnippetList *imports) {
    Diagnostics *diagnostics = reading->diagnostics;
    if (!check_version(reading, root))
        return NULL;
    Spec *spec = NEW(reading->arena, Spec, .file = reading->file);
    Fields fields = read_fields(reading, (Member){.value = root}, OWNER_SPEC);
    read_imports(reading, fields.of[KEY_IMPORT], imports);
    spec->broken = diagnostics->error_count != reading->errors_before;
    spec->module = read_module(reading, fields.of[KEY_MODULE]);
    for (KeyId id = KEY_CONSTANTS; id <= KEY_PIPELINES; id++)
        read_section(reading, &fields, id, spec);
    if (too_many_errors(reading))
        return NULL;
    if (spec->constants.count || spec->structs.count || spec->routines.count || imports->count)
        return spec;
    if (diagnostics->error_count == reading->errors_before) {
        Diagnostic *error = report_error(diagnostics, place(reading, 0, 0), "this spec is empty");
        add_fix(diagnostics, error, "declare a kernel under `kernels:`");
    }
    return NULL;
}
