// Reads nodes as text, lists and mappings.
#include "spec/forms.h"

#include "base/text.h"
#include "spec/characters.h"
#include "spec/punctuation.h"

#include <string.h>

// Where a key was first met.
typedef struct Seen {
    int index;
    int rank; // of the mapping that gave the value; the lowest wins
} Seen;

typedef struct MemberGatherer {
    const Reading *reading;
    MemberList members;
    Table seen;
    int ranks;
} MemberGatherer;

const char *shown(const Reading *reading, Snippet snippet) {
    return span_excerpt(reading->arena, snippet.span);
}

static void add_example(const Reading *reading, Diagnostic *error, Snippet key) {
    static const struct {
        const char *key, *fix;
    } examples[] = {
        {"params", "give each parameter a line below it, name first: `x: in f32[n]`"},
        {"over", "name each index and give its count: over: {i: n}"},
        {"tiles", "name each index, and give its extent and step: tiles: {r: m by 64}"},
    };
    for (int i = 0; key.chars && i < COUNT_OF(examples); i++)
        if (strcmp(key.chars, examples[i].key) == 0)
            add_fix(reading->diagnostics, error, "%s", examples[i].fix);
}

static void report_form(const Reading *reading, Member member, const char *expected) {
    static const char *const kinds[] = {
        [NODE_SCALAR] = "text", [NODE_LIST] = "a list", [NODE_MAPPING] = "a mapping"};
    const YamlNode *node = member.value;
    const char *subject = member.key.chars
                              ? arena_printf(reading->arena, "`%s`", shown(reading, member.key))
                              : "a spec";
    if (node_is_empty(node))
        report_error(reading->diagnostics, member.key.span, "%s has no value", subject);
    else if (!node_is_plain(node) || !report_mistyped_key(reading, node->start))
        add_example(reading,
                    report_error(reading->diagnostics, node_span(reading, node),
                                 "%s takes %s, but YAML reads this as %s", subject, expected,
                                 kinds[node->kind]),
                    member.key);
}

// Code that YAML took for a mapping, because of a `: ` in it or the braces around it.
static bool report_code_as_mapping(const Reading *reading, const YamlNode *node) {
    if (node->kind != NODE_MAPPING || node->children.count == 0)
        return false;
    const char *text = reading->file->text;
    const YamlNode *key = node->children.items[0];
    if (!node_is_plain(key) || skip_name(text, key->start) >= key->end)
        return false;
    if (text[node->start] != '{') {
        explain_colon(reading, key->start, skip_blanks(text, key->end), node->flow);
        return true;
    }
    Diagnostic *error = report_error(reading->diagnostics, node_span(reading, node),
                                     "this code starts with `{`, so YAML reads it as a mapping");
    add_fix(reading->diagnostics, error, "put it in quotes or in a `|` block");
    return true;
}

Snippet read_text(const Reading *reading, Member member, ScalarUse use) {
    const YamlNode *node = member.value;
    if (!node)
        return (Snippet){0};
    if (node->kind == NODE_SCALAR && !node_is_empty(node))
        return read_scalar(reading, node, use);
    if (!report_code_as_mapping(reading, node))
        report_form(reading, member, "text");
    return (Snippet){0};
}

static bool report_damaged_key(const Reading *reading, Snippet key) {
    return report_lookalike(reading->diagnostics, key.span) ||
           report_mistyped_key(reading, key.span.start);
}

static bool check_name(const Reading *reading, Snippet name) {
    if (is_identifier(name.chars))
        return true;
    if (report_damaged_key(reading, name))
        return false;
    Diagnostic *error =
        report_error(reading->diagnostics, name.span, "`%s%s%s` cannot be a name",
                     is_blank(name.chars[0]) ? " " : "", shown(reading, name),
                     name.length > 1 && is_blank(name.chars[name.length - 1]) ? " " : "");
    add_fix(reading->diagnostics, error, "use ASCII letters, digits and `_`, with no digit first%s",
            strchr(shown(reading, name), ' ') ? "; a type goes after the colon" : "");
    return false;
}

Snippet read_name(const Reading *reading, Member member) {
    Snippet name = read_text(reading, member, AS_PROSE);
    return name.chars && check_name(reading, name) ? name : (Snippet){0};
}

MemberList read_items(const Reading *reading, Member member) {
    MemberList items = {0};
    const YamlNode *node = member.value;
    if (!node || node_is_empty(node) || report_code_as_mapping(reading, node))
        return items;
    if (node->kind == NODE_SCALAR) {
        list_push(reading->arena, &items, member);
    } else if (node->kind == NODE_MAPPING) {
        report_form(reading, member, "a list");
    } else if (!report_cut_by_comma(reading, node)) {
        items.count = items.capacity = node->children.count;
        items.items = NEW_ARRAY(reading->arena, Member, items.count);
        for (int i = 0; i < items.count; i++)
            items.items[i] = (Member){member.key, node->children.items[i]};
    }
    return items;
}

SnippetList read_expressions(const Reading *reading, Member member) {
    SnippetList expressions = {0};
    MemberList items = read_items(reading, member);
    for (int i = 0; i < items.count && !too_many_errors(reading); i++) {
        Snippet expression = read_text(reading, items.items[i], AS_CODE);
        if (expression.chars)
            list_push(reading->arena, &expressions, expression);
    }
    return expressions;
}

static void add_member(MemberGatherer *gatherer, Member member, int rank) {
    const Reading *reading = gatherer->reading;
    size_t length = (size_t)member.key.length;
    Seen *seen = table_get(&gatherer->seen, member.key.chars, length);
    if (!seen) {
        seen = NEW(reading->arena, Seen, gatherer->members.count, rank);
        table_put(reading->arena, &gatherer->seen, member.key.chars, length, seen);
        list_push(reading->arena, &gatherer->members, member);
        return;
    }
    // NOLINTBEGIN(clang-analyzer-core.Null*): a key that was seen has its member
    Member *earlier = &gatherer->members.items[seen->index];
    if (rank < seen->rank) {
        seen->rank = rank;
        *earlier = member;
    } else if (rank == seen->rank) {
        Diagnostic *error = report_error(reading->diagnostics, member.key.span,
                                         "the key `%s` is repeated", shown(reading, member.key));
        add_note(reading->diagnostics, error, earlier->key.span, "it is first given here");
    }
    // NOLINTEND(clang-analyzer-core.Null*)
}

static void gather(MemberGatherer *gatherer, const YamlNode *mapping, int rank);

// Ranks rise in the order of the visits, which is YAML's order of precedence: a mapping's own
// keys, then each merged mapping in turn.
static void merge(MemberGatherer *gatherer, Member member) {
    const YamlNode *node = member.value;
    int count = node->kind == NODE_LIST ? node->children.count : 1;
    for (int i = 0; i < count && !too_many_errors(gatherer->reading); i++) {
        member.value = node->kind == NODE_LIST ? node->children.items[i] : node;
        if (member.value->kind == NODE_MAPPING)
            gather(gatherer, member.value, ++gatherer->ranks);
        else
            report_form(gatherer->reading, member, "a mapping to merge, or a list of them");
    }
}

static void gather(MemberGatherer *gatherer, const YamlNode *mapping, int rank) {
    const Reading *reading = gatherer->reading;
    if (report_cut_by_comma(reading, mapping))
        return;
    for (int i = 0; i + 1 < mapping->children.count && !too_many_errors(reading); i += 2) {
        const YamlNode *key = mapping->children.items[i];
        if (key->kind != NODE_SCALAR) {
            report_error(reading->diagnostics, node_span(reading, key),
                         "a key must be a name, not a list or a mapping");
            continue;
        }
        Member member = {read_scalar(reading, key, AS_PROSE), mapping->children.items[i + 1]};
        if (member.key.chars && node_is_plain(key) && strcmp(member.key.chars, "<<") == 0)
            merge(gatherer, member);
        else if (member.key.chars)
            add_member(gatherer, member, rank);
    }
}

// In the file's order, with merge keys applied and repeats reported.
static MemberList read_members(const Reading *reading, Member member) {
    MemberGatherer gatherer = {.reading = reading};
    if (member.value && member.value->kind == NODE_MAPPING)
        gather(&gatherer, member.value, 0);
    else if (member.value && !node_is_empty(member.value))
        report_form(reading, member, "`key: value` pairs");
    return gatherer.members;
}

static MemberList read_pairs(const Reading *reading, Member member) {
    MemberGatherer gatherer = {.reading = reading};
    MemberList items = read_items(reading, member);
    for (int i = 0; i < items.count && !too_many_errors(reading); i++) {
        const YamlNode *item = items.items[i].value;
        if (item->kind == NODE_MAPPING && item->children.count == 2) {
            gather(&gatherer, item, 0);
        } else if (!node_is_plain(item) || !report_mistyped_key(reading, item->start)) {
            Diagnostic *error =
                report_error(reading->diagnostics, node_span(reading, item),
                             "each item of `%s` must be one pair, with a name as its key",
                             shown(reading, member.key));
            add_example(reading, error, member.key);
            break;
        }
    }
    return gatherer.members;
}

MemberList read_named_members(const Reading *reading, Member member) {
    bool listed = member.value && member.value->kind == NODE_LIST;
    MemberList members = listed ? read_pairs(reading, member) : read_members(reading, member);
    int kept = 0;
    for (int i = 0; i < members.count && !too_many_errors(reading); i++)
        if (check_name(reading, members.items[i].key))
            members.items[kept++] = members.items[i];
    members.count = kept;
    return members;
}

BindingList read_bindings(const Reading *reading, Member member) {
    BindingList bindings = {0};
    MemberList members = read_named_members(reading, member);
    for (int i = 0; i < members.count && !too_many_errors(reading); i++) {
        Snippet value = read_text(reading, members.items[i], AS_CODE);
        if (value.chars)
            list_push(reading->arena, &bindings, (Binding){members.items[i].key, value});
    }
    return bindings;
}

static const char *list_keys(Arena *arena, Owner owner) {
    Text text = {.arena = arena};
    for (KeyId id = KEY_KILN; id < KEY_COUNT; id++)
        if (key_of(id)->owners & owner)
            text_printf(&text, "%s%s", text.length ? ", " : "", key_of(id)->name);
    return text_string(&text);
}

static void report_unknown_key(const Reading *reading, Snippet key, Owner owner) {
    Diagnostics *diagnostics = reading->diagnostics;
    if (report_damaged_key(reading, key))
        return;
    Diagnostic *error = report_error(diagnostics, key.span, "unknown key `%s` in a %s",
                                     shown(reading, key), owner_name(owner));
    KeyId elsewhere = find_key(key.chars, ~0U);
    const char *guess = guess_key(key.chars, owner);
    if (elsewhere != KEY_COUNT)
        add_note(diagnostics, error, (Span){0}, "`%s` is a key of a %s", key.chars,
                 owner_name(key_of(elsewhere)->owners));
    if (guess)
        add_fix(diagnostics, error, "did you mean `%s`?", guess);
    else
        add_note(diagnostics, error, (Span){0}, "the keys of a %s are %s", owner_name(owner),
                 list_keys(reading->arena, owner));
}

static void check_exclusions(const Reading *reading, const Fields *fields, KeyId id) {
    for (KeyId other = KEY_KILN; other < KEY_COUNT; other++) {
        if (!(key_of(id)->excludes & (1U << other)) || !fields->of[other].value)
            continue;
        Diagnostic *error = report_error(reading->diagnostics, fields->of[id].key.span,
                                         "`%s` cannot be combined with `%s`", key_of(id)->name,
                                         key_of(other)->name);
        add_note(reading->diagnostics, error, fields->of[other].key.span,
                 "`%s` already decides how many threads run", key_of(other)->name);
        return;
    }
}

Fields read_fields(const Reading *reading, Member member, Owner owner) {
    int errors_before = reading->diagnostics->error_count;
    Fields fields = {0};
    MemberList members = read_members(reading, member);
    for (int i = 0; i < members.count && !too_many_errors(reading); i++) {
        KeyId id = find_key(members.items[i].key.chars, owner);
        if (id == KEY_COUNT)
            report_unknown_key(reading, members.items[i].key, owner);
        else
            fields.of[id] = members.items[i];
    }
    // After an error, a key that seems to be missing may only be misspelt.
    bool sure = reading->diagnostics->error_count == errors_before;
    for (KeyId id = KEY_KILN; id < KEY_COUNT; id++) {
        if (fields.of[id].value)
            check_exclusions(reading, &fields, id);
        else if (sure && key_of(id)->required && (key_of(id)->owners & owner))
            report_error(reading->diagnostics, member.key.span, "the %s `%s` has no `%s`",
                         owner_name(owner), shown(reading, member.key), key_of(id)->name);
    }
    return fields;
}
