// Reads one function, kernel or pipeline.
#include "spec/routine.h"

#include "spec/characters.h"

#include <string.h>

static int error_count(const Reading *reading) {
    return reading->diagnostics->error_count;
}

static void read_type_names(const Reading *reading, Member member, RoutineSpec *routine) {
    if (member.value && member.value->kind == NODE_MAPPING) {
        Diagnostic *error = report_error(reading->diagnostics, node_span(reading, member.value),
                                         "a function's `types` are inferred at each call");
        add_fix(reading->diagnostics, error, "list only their names, as in `types: [T]`");
        return;
    }
    MemberList items = read_items(reading, member);
    for (int i = 0; i < items.count && !too_many_errors(reading); i++) {
        Snippet name = read_name(reading, items.items[i]);
        if (name.chars)
            list_push(reading->arena, &routine->types, (TypeParameterSpec){.name = name});
    }
}

static void report_no_choices(const Reading *reading, Span span) {
    Diagnostic *error = report_error(reading->diagnostics, span,
                                     "a type parameter needs the types to build it for");
    add_fix(reading->diagnostics, error, "name them, as in `types: {T: [f32, f64]}`");
}

static void read_type_choices(const Reading *reading, Member member, RoutineSpec *routine) {
    const YamlNode *node = member.value;
    if (node && node->kind == NODE_LIST && node->children.count > 0 &&
        node->children.items[0]->kind == NODE_SCALAR) {
        read_type_names(reading, member, routine);
        return;
    }
    MemberList members = read_named_members(reading, member);
    for (int i = 0; i < members.count && !too_many_errors(reading); i++) {
        int errors_before = error_count(reading);
        TypeParameterSpec parameter = {members.items[i].key,
                                       read_expressions(reading, members.items[i])};
        if (parameter.choices.count == 0 && error_count(reading) == errors_before)
            report_no_choices(reading, parameter.name.span);
        list_push(reading->arena, &routine->types, parameter);
    }
}

static void report_no_sizes(const Reading *reading, Span span) {
    Diagnostic *error =
        report_error(reading->diagnostics, span, "a size needs the values to build it for");
    add_fix(reading->diagnostics, error, "list them, as in `sizes: {D: [64, 128]}`");
}

static void read_sizes(const Reading *reading, Member member, RoutineSpec *routine) {
    const YamlNode *node = member.value;
    if (node && node->kind == NODE_LIST && node->children.count > 0 &&
        node->children.items[0]->kind == NODE_SCALAR) {
        report_no_sizes(reading, node_span(reading, node));
        return;
    }
    MemberList members = read_named_members(reading, member);
    for (int i = 0; i < members.count && !too_many_errors(reading); i++) {
        int errors_before = error_count(reading);
        SizeSpec size = {members.items[i].key, read_expressions(reading, members.items[i])};
        if (size.choices.count == 0 && error_count(reading) == errors_before)
            report_no_sizes(reading, size.name.span);
        list_push(reading->arena, &routine->sizes, size);
    }
}

static BindingList read_over(const Reading *reading, Member member) {
    int errors_before = error_count(reading);
    BindingList indices = read_bindings(reading, member);
    bool fits = indices.count >= 1 && indices.count <= MAX_OVER_INDICES;
    if (member.value && !fits && error_count(reading) == errors_before)
        report_error(reading->diagnostics, member.key.span,
                     "`%s` takes 1 to %d indices, but has %d", member.key.chars, MAX_OVER_INDICES,
                     indices.count);
    return indices;
}

static GeometrySpec read_geometry(const Reading *reading, Member member) {
    int errors_before = error_count(reading);
    GeometrySpec geometry = {member.key.span, read_expressions(reading, member)};
    bool fits = geometry.items.count >= 1 && geometry.items.count <= MAX_GEOMETRY_AXES;
    if (member.value && !fits && error_count(reading) == errors_before)
        report_error(reading->diagnostics, member.key.span,
                     "`%s` takes 1 to %d expressions, but has %d", member.key.chars,
                     MAX_GEOMETRY_AXES, geometry.items.count);
    return geometry;
}

static void check_lone_block(const Reading *reading, const Fields *fields) {
    if (!fields->of[KEY_BLOCK].value || fields->of[KEY_GRID].value || fields->of[KEY_THREADS].value)
        return;
    Diagnostic *error = report_error(reading->diagnostics, fields->of[KEY_BLOCK].key.span,
                                     "`block` needs `grid` or `threads` beside it");
    add_fix(reading->diagnostics, error,
            "add one of them, or remove `block` so that the caller passes the geometry");
}

static void read_overlap(const Reading *reading, Member member, RoutineSpec *routine) {
    MemberList pairs = read_items(reading, member);
    for (int i = 0; i < pairs.count && !too_many_errors(reading); i++) {
        const YamlNode *pair = pairs.items[i].value;
        if (pair->kind != NODE_LIST || pair->children.count != 2) {
            Diagnostic *error = report_error(reading->diagnostics, node_span(reading, pair),
                                             "each item of `overlap` is a pair of buffers");
            add_fix(reading->diagnostics, error, "write it as in `overlap: [[a, b]]`");
            return;
        }
        Snippet first = read_name(reading, (Member){member.key, pair->children.items[0]});
        Snippet second = read_name(reading, (Member){member.key, pair->children.items[1]});
        if (first.chars && second.chars)
            list_push(reading->arena, &routine->overlap, (OverlapSpec){first, second});
    }
}

// Whether the key is there and has the word that is not its default.
static bool read_choice(const Reading *reading, Member member, const char *usual,
                        const char *other) {
    Snippet text = read_text(reading, member, AS_PROSE);
    if (!text.chars)
        return false;
    // A program that loads and saves YAML 1.1 turns on and off into true and false.
    const char *word = text.chars;
    word = strcmp(word, "true") == 0 ? "on" : word;
    word = strcmp(word, "false") == 0 ? "off" : word;
    if (strcmp(word, usual) != 0 && strcmp(word, other) != 0 &&
        !report_lookalike(reading->diagnostics, text.span))
        report_error(reading->diagnostics, text.span, "`%s` is `%s` or `%s`, not `%s`",
                     member.key.chars, usual, other, shown(reading, text));
    return strcmp(word, other) == 0;
}

RoutineSpec read_routine(const Reading *reading, Member member, RoutineKind kind) {
    static const Owner owners[] = {[ROUTINE_FUNCTION] = OWNER_FUNCTION,
                                   [ROUTINE_KERNEL] = OWNER_KERNEL,
                                   [ROUTINE_PIPELINE] = OWNER_PIPELINE};
    int errors_before = error_count(reading);
    Fields fields = read_fields(reading, member, owners[kind]);
    if (error_count(reading) == errors_before)
        check_lone_block(reading, &fields);
    RoutineSpec routine = {.kind = kind, .name = member.key};
    if (fields.of[KEY_DOC].value && !node_is_empty(fields.of[KEY_DOC].value))
        routine.doc = read_text(reading, fields.of[KEY_DOC], AS_PROSE);
    read_type_names(reading, fields.of[KEY_TYPE_NAMES], &routine);
    read_type_choices(reading, fields.of[KEY_TYPE_CHOICES], &routine);
    read_sizes(reading, fields.of[KEY_SIZES], &routine);
    routine.params = read_bindings(reading, fields.of[KEY_PARAMS]);
    routine.returns = read_text(reading, fields.of[KEY_RETURNS], AS_CODE);
    routine.requirements = read_expressions(reading, fields.of[KEY_REQUIRES]);
    read_overlap(reading, fields.of[KEY_OVERLAP], &routine);
    routine.backward = read_name(reading, fields.of[KEY_BACKWARD]);
    routine.is_tiled = fields.of[KEY_TILES].value != NULL;
    routine.over = read_over(reading, fields.of[routine.is_tiled ? KEY_TILES : KEY_OVER]);
    routine.grid = read_geometry(reading, fields.of[KEY_GRID]);
    routine.threads = read_geometry(reading, fields.of[KEY_THREADS]);
    routine.block = read_geometry(reading, fields.of[KEY_BLOCK]);
    routine.registers = read_text(reading, fields.of[KEY_REGISTERS], AS_CODE);
    routine.fast_math = read_choice(reading, fields.of[KEY_MATH], "precise", "fast");
    routine.unchecked = read_choice(reading, fields.of[KEY_CHECKS], "on", "off");
    routine.body = read_text(reading, fields.of[KEY_BODY], AS_CODE);
    routine.broken = error_count(reading) != errors_before;
    return routine;
}
