// What a spec file declares, with its types and code still text.
#pragma once

#include "base/list.h"
#include "base/source.h"

#include <stdbool.h>

typedef LIST(Snippet) SnippetList;

// `name: value`, as in params, struct fields and over.
typedef struct Binding {
    Snippet name, value;
} Binding;
typedef LIST(Binding) BindingList;

// A scalar, or a YAML list or mapping of values.
typedef struct ValueSpec {
    Span span;
    Snippet text; // absent for a list or a mapping
    Snippet key;  // present for a member of a mapping
    LIST(struct ValueSpec) items;
} ValueSpec;

typedef struct ConstantSpec {
    Snippet name, type; // the type may be absent
    ValueSpec value;
} ConstantSpec;

typedef struct StructSpec {
    Snippet name;
    BindingList fields;
} StructSpec;

// `T: [f32, f64]`; the choices are empty for a function's `types: [T]`.
typedef struct TypeParameterSpec {
    Snippet name;
    SnippetList choices;
} TypeParameterSpec;

// `D: [64, 128]`
typedef struct SizeSpec {
    Snippet name;
    SnippetList choices;
} SizeSpec;

// `grid`, `block` or `threads`. An item may hold several expressions, separated by commas.
typedef struct GeometrySpec {
    Span key; // no place where the key is left out
    SnippetList items;
} GeometrySpec;

typedef struct OverlapSpec {
    Snippet first, second;
} OverlapSpec;

typedef enum RoutineKind { ROUTINE_FUNCTION, ROUTINE_KERNEL, ROUTINE_PIPELINE } RoutineKind;

// A function, a kernel or a pipeline. The reader refuses keys that the kind does not have,
// and combinations of over, grid, threads and block that make no geometry.
typedef struct RoutineSpec {
    RoutineKind kind;
    Snippet name, doc, returns, backward, body;
    LIST(TypeParameterSpec) types;
    LIST(SizeSpec) sizes;
    BindingList params, over;
    SnippetList requirements;
    GeometrySpec grid, block, threads;
    LIST(OverlapSpec) overlap;
    Snippet registers;
    bool is_tiled; // `over` holds what `tiles` has
    bool fast_math, unchecked;
    bool broken; // the reader reported an error in it: its name exists, but do not check it
} RoutineSpec;

typedef struct Spec {
    const SourceFile *file;
    const char *module;          // a C identifier
    LIST(struct Spec *) imports; // a file that is imported twice is one Spec
    LIST(ConstantSpec) constants;
    LIST(StructSpec) structs;
    LIST(RoutineSpec) routines;
    bool broken; // a declaration or an import was lost to an error, so unknown names are no news
} Spec;
typedef LIST(Spec *) SpecList;
