// The words of the IR's text, for the printer and the reader alike.
#pragma once

#include "ir/ir.h"

// A member of a struct that is written `name=number`, or just `name` if it is a bool. It is left
// out where it has its usual value. A list of them ends with one that has no name.
typedef struct Attribute {
    const char *name;
    size_t offset, size;
    bool is_flag;
    int64_t usual;
} Attribute;

extern const Attribute kernel_attributes[], body_attributes[], memory_attributes[],
    register_attributes[], inst_attributes[], loop_attributes[];
// Those of an instruction's detail, and the struct that has them.
const Attribute *detail_attributes(const Inst *inst, void **owner);

int64_t attribute_value(const Attribute *attribute, const void *owner);
void set_attribute(const Attribute *attribute, void *owner, int64_t value);

// Each is in the order of its enum, and ends with NULL.
extern const char *const space_words[],
    *const input_words[], *const coordinate_words[], *const call_words[], *const probe_words[];
