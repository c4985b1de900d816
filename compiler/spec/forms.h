// Reads a node as the form that its key calls for. Each of these reports a node of another form,
// and then returns what it could read: an absent snippet, or a list with fewer items.
#pragma once

#include "lang/spec.h"
#include "spec/keys.h"
#include "spec/scalar.h"

// A value, and the key that messages name it by.
typedef struct Member {
    Snippet key;
    const YamlNode *value;
} Member;

typedef LIST(Member) MemberList;

// The members of a mapping with fixed keys, by KeyId. One that was left out has no value.
typedef struct Fields {
    Member of[KEY_COUNT];
} Fields;

Snippet read_text(const Reading *reading, Member member, ScalarUse use);
Snippet read_name(const Reading *reading, Member member);
// The items of a list, each with the list's key. A lone scalar is a list of one.
MemberList read_items(const Reading *reading, Member member);
SnippetList read_expressions(const Reading *reading, Member member);

// The members of a mapping whose keys are names, in the file's order, with merge keys applied and
// repeats reported. A list of one-pair mappings is taken too.
MemberList read_named_members(const Reading *reading, Member member);
BindingList read_bindings(const Reading *reading, Member member);
// Reports keys that are unknown, missing or at odds with each other.
Fields read_fields(const Reading *reading, Member member, Owner owner);

// A snippet as a message shows it.
const char *shown(const Reading *reading, Snippet snippet);
