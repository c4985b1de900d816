// Builds a tree from libyaml's events, within the limits. No other file calls libyaml.
#include "spec/document.h"

#include "base/text.h"
#include "spec/characters.h"
#include "spec/outline.h"
#include "spec/punctuation.h"
#include "spec/syntax_error.h"

#include <string.h>
#include <yaml.h>

// How much there would be with every alias written out.
typedef struct Size {
    int64_t values, bytes;
    int levels;
} Size;

typedef struct Anchor {
    const YamlNode *node;
    Size size;
    bool complete;
} Anchor;

// A list or mapping whose end has not come yet.
typedef struct OpenCollection {
    YamlNode *node;
    Anchor *anchor;
    Size before;
    int levels; // of its deepest child
} OpenCollection;

typedef struct DocumentBuilder {
    const Reading *reading;
    const char *outline;
    Table anchors;
    OpenCollection open[MAX_SPEC_NESTING];
    int depth;
    Size size;
    const YamlNode *root, *last_scalar;
} DocumentBuilder;

static Span event_span(const DocumentBuilder *builder, const yaml_event_t *event) {
    return place(builder->reading, (uint32_t)event->start_mark.index,
                 (uint32_t)event->end_mark.index);
}

static bool within_limits(DocumentBuilder *builder, Span span, Size added) {
    Diagnostics *diagnostics = builder->reading->diagnostics;
    builder->size.values += added.values;
    builder->size.bytes += added.bytes;
    if (builder->depth + added.levels > MAX_SPEC_NESTING)
        report_error(diagnostics, span, "lists and mappings nest deeper than the limit of %d",
                     MAX_SPEC_NESTING);
    else if (builder->size.values > MAX_SPEC_VALUES)
        report_error(diagnostics, span,
                     "this file passes the limit of %d values, counting those that aliases repeat",
                     MAX_SPEC_VALUES);
    else if (builder->size.bytes > MAX_SPEC_BYTES)
        report_error(diagnostics, span,
                     "with its aliases expanded, this file passes the limit of %d MB",
                     MAX_SPEC_MEGABYTES);
    else
        return true;
    return false;
}

static bool attach(DocumentBuilder *builder, const YamlNode *node, int levels) {
    if (builder->depth > 0) {
        OpenCollection *parent = &builder->open[builder->depth - 1];
        list_push(builder->reading->arena, &parent->node->children, node);
        parent->levels = levels > parent->levels ? levels : parent->levels;
    } else if (!builder->root || node_is_empty(builder->root)) {
        builder->root = node;
    } else if (!node_is_empty(node)) {
        Diagnostics *diagnostics = builder->reading->diagnostics;
        Diagnostic *error = report_error(diagnostics, node_span(builder->reading, node),
                                         "a second YAML document starts here, and a spec is one");
        add_fix(diagnostics, error, "join the two, or move this one to a file and import it");
        return false;
    }
    return true;
}

static bool in_flow(const DocumentBuilder *builder) {
    return builder->depth > 0 && builder->open[builder->depth - 1].node->flow;
}

// Tags that say nothing new, as some writers of YAML add.
static bool is_idle_tag(const char *tag) {
    static const char prefix[] = "tag:yaml.org,2002:";
    static const char *const names[] = {"str", "int", "float", "bool", "seq", "map", "merge"};
    if (strncmp(tag, prefix, strlen(prefix)) != 0)
        return false;
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(tag + strlen(prefix), names[i]) == 0)
            return true;
    return false;
}

// Past an anchor or a tag, and the white space and comments after it.
static uint32_t skip_property(const char *text, uint32_t at, uint32_t end) {
    while (at < end && !is_gap(text[at]))
        at++;
    while (at < end && (is_gap(text[at]) || text[at] == '#'))
        at = text[at] == '#' ? line_end(text, at) : at + 1;
    return at < end ? at : end;
}

// Returns NULL after an error.
static YamlNode *new_node(DocumentBuilder *builder, const yaml_event_t *event, NodeKind kind,
                          const yaml_char_t *anchor, const yaml_char_t *tag) {
    const Reading *reading = builder->reading;
    Span span = event_span(builder, event);
    if (tag && !is_idle_tag((const char *)tag)) {
        explain_indicator(reading, span.start, in_flow(builder));
        return NULL;
    }
    for (int i = (anchor != NULL) + (tag != NULL); i > 0; i--)
        span.start = skip_property(reading->file->text, span.start, span.end);
    Size size = {1 + (builder->depth / LEVELS_PER_VALUE), span.end - span.start,
                 kind != NODE_SCALAR};
    if (!within_limits(builder, span, size))
        return NULL;
    return NEW(reading->arena, YamlNode, .kind = kind, .start = span.start, .end = span.end,
               .flow = in_flow(builder));
}

// libyaml's spelling of the name has placeholders, so the file's is used.
static Bytes anchor_name(Span span, char sigil, const yaml_char_t *name) {
    const char *start = strchr(span.file->text + span.start, sigil) + 1;
    return (Bytes){start, strlen((const char *)name)};
}

static Anchor *add_anchor(DocumentBuilder *builder, const yaml_event_t *event,
                          const yaml_char_t *name, Anchor anchor) {
    if (!name)
        return NULL;
    Arena *arena = builder->reading->arena;
    Anchor *kept = arena_copy(arena, &anchor, sizeof anchor);
    Bytes key = anchor_name(event_span(builder, event), '&', name);
    table_put(arena, &builder->anchors, key.data, key.size, kept);
    return kept;
}

static ScalarStyle scalar_style(yaml_scalar_style_t style) {
    switch (style) {
    case YAML_SINGLE_QUOTED_SCALAR_STYLE: return SCALAR_SINGLE_QUOTED;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE: return SCALAR_DOUBLE_QUOTED;
    case YAML_LITERAL_SCALAR_STYLE: return SCALAR_LITERAL;
    case YAML_FOLDED_SCALAR_STYLE: return SCALAR_FOLDED;
    case YAML_PLAIN_SCALAR_STYLE:
    case YAML_ANY_SCALAR_STYLE: break;
    }
    return SCALAR_PLAIN;
}

// A line of quoted text can look like the start of a block, and have the lines below it hidden.
static bool check_nothing_hidden(const DocumentBuilder *builder, const YamlNode *node) {
    const char *text = builder->reading->file->text;
    for (uint32_t at = node->start; at < node->end; at++) {
        if (builder->outline[at] == ' ' && !is_blank(text[at])) {
            error_at(builder->reading, at,
                     "this quoted text has a line like `key: |` with tabs below it",
                     "indent those lines with spaces");
            return false;
        }
    }
    return true;
}

static bool add_scalar(DocumentBuilder *builder, const yaml_event_t *event) {
    const yaml_char_t *anchor = event->data.scalar.anchor;
    YamlNode *node = new_node(builder, event, NODE_SCALAR, anchor, event->data.scalar.tag);
    if (!node)
        return false;
    node->style = scalar_style(event->data.scalar.style);
    if (node_is_quoted(node) && !check_nothing_hidden(builder, node))
        return false;
    add_anchor(builder, event, anchor, (Anchor){node, {1, node->end - node->start, 0}, true});
    builder->last_scalar = node;
    return attach(builder, node, 0);
}

static bool add_alias(DocumentBuilder *builder, const yaml_event_t *event) {
    Span span = event_span(builder, event);
    Bytes name = anchor_name(span, '*', event->data.alias.anchor);
    const Anchor *anchor = table_get(&builder->anchors, name.data, name.size);
    if (!anchor) {
        explain_indicator(builder->reading, span.start, in_flow(builder));
        return false;
    }
    if (!anchor->complete) {
        report_error(builder->reading->diagnostics, span,
                     "this alias is inside the value that it stands for");
        return false;
    }
    return within_limits(builder, span, anchor->size) &&
           attach(builder, anchor->node, anchor->size.levels);
}

static bool open_collection(DocumentBuilder *builder, const yaml_event_t *event, NodeKind kind,
                            const yaml_char_t *anchor, const yaml_char_t *tag, bool flow) {
    Size before = builder->size;
    YamlNode *node = new_node(builder, event, kind, anchor, tag);
    if (!node)
        return false;
    node->flow = flow;
    Anchor *kept = add_anchor(builder, event, anchor, (Anchor){.node = node});
    builder->open[builder->depth++] = (OpenCollection){node, kept, before, 0};
    return true;
}

static bool close_collection(DocumentBuilder *builder, const yaml_event_t *event) {
    const OpenCollection *open = &builder->open[--builder->depth];
    YamlNode *node = open->node;
    uint32_t end = event_span(builder, event).end;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): libyaml ends only what it started
    node->end = end > node->start ? end : node->start;
    if (open->anchor) {
        open->anchor->size = (Size){builder->size.values - open->before.values,
                                    builder->size.bytes - open->before.bytes, open->levels + 1};
        open->anchor->complete = true;
    }
    return attach(builder, node, open->levels + 1);
}

static bool add_event(DocumentBuilder *builder, const yaml_event_t *event) {
    switch (event->type) {
    case YAML_SCALAR_EVENT: return add_scalar(builder, event);
    case YAML_ALIAS_EVENT: return add_alias(builder, event);
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(builder, event, NODE_LIST, event->data.sequence_start.anchor,
                               event->data.sequence_start.tag,
                               event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
    case YAML_MAPPING_START_EVENT:
        return open_collection(builder, event, NODE_MAPPING, event->data.mapping_start.anchor,
                               event->data.mapping_start.tag,
                               event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT: return close_collection(builder, event);
    case YAML_NO_EVENT:
    case YAML_STREAM_START_EVENT:
    case YAML_STREAM_END_EVENT:
    case YAML_DOCUMENT_START_EVENT:
    case YAML_DOCUMENT_END_EVENT: break;
    }
    return true;
}

static void report_failure(const DocumentBuilder *builder, const yaml_parser_t *parser) {
    const Reading *reading = builder->reading;
    if (!parser->problem) {
        report_error(reading->diagnostics, place(reading, 0, 0), "out of memory reading YAML");
        return;
    }
    uint32_t at = place(reading, (uint32_t)parser->problem_mark.index, 0).start;
    uint32_t context_at = place(reading, (uint32_t)parser->context_mark.index, 0).start;
    SyntaxError error = {
        .problem = parser->problem,
        .context = parser->context ? parser->context : "",
        .at = at,
        .context_at = parser->context ? context_at : at,
        .last_scalar = builder->last_scalar,
        .flow = parser->error == YAML_SCANNER_ERROR ? parser->flow_level > 0 : in_flow(builder),
    };
    explain_syntax_error(reading, &error);
}

static bool add_events(DocumentBuilder *builder, yaml_parser_t *parser) {
    for (;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) {
            report_failure(builder, parser);
            return false;
        }
        bool good = add_event(builder, &event);
        bool last = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (!good || last)
            return good;
    }
}

const YamlNode *parse_document(const Reading *reading) {
    const char *outline = outline_source(reading);
    if (!outline)
        return NULL;
    DocumentBuilder builder = {.reading = reading, .outline = outline};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        report_failure(&builder, &parser);
        return NULL;
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)outline,
                                 (size_t)reading->file->length + 1);
    bool good = add_events(&builder, &parser);
    yaml_parser_delete(&parser);
    if (!good)
        return NULL;
    return builder.root ? builder.root : NEW(reading->arena, YamlNode, .kind = NODE_SCALAR);
}
