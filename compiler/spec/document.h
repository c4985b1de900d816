// A YAML file as a tree of places.
#pragma once

#include "spec/reading.h"

typedef enum NodeKind { NODE_SCALAR, NODE_LIST, NODE_MAPPING } NodeKind;

typedef enum ScalarStyle {
    SCALAR_PLAIN,
    SCALAR_SINGLE_QUOTED,
    SCALAR_DOUBLE_QUOTED,
    SCALAR_LITERAL,
    SCALAR_FOLDED,
} ScalarStyle;

// An alias is the very node that its anchor names. There are no cycles.
typedef struct YamlNode {
    NodeKind kind;
    ScalarStyle style;
    uint32_t start, end;                    // with any quotes or `|`, and without any anchor or tag
    bool flow;                              // a list or mapping in brackets, or a scalar inside one
    LIST(const struct YamlNode *) children; // of a mapping: a key, its value, a key...
} YamlNode;

// Returns NULL after an error. An empty file gives an empty scalar.
const YamlNode *parse_document(const Reading *reading);

// Nothing was written here.
static inline bool node_is_empty(const YamlNode *node) {
    return node->kind == NODE_SCALAR && node->start == node->end;
}

static inline bool node_is_plain(const YamlNode *node) {
    return node->kind == NODE_SCALAR && node->style == SCALAR_PLAIN;
}

static inline bool node_is_quoted(const YamlNode *node) {
    return node->style == SCALAR_SINGLE_QUOTED || node->style == SCALAR_DOUBLE_QUOTED;
}

static inline Span node_span(const Reading *reading, const YamlNode *node) {
    return place(reading, node->start, node->end);
}
