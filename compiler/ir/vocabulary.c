// The tables of words.
#include "ir/vocabulary.h"

#include <string.h>

#define MEMBER(T, member) ((T *)NULL)->member
#define NAMED(T, name, member, usual)                                                              \
    {name, offsetof(T, member), sizeof MEMBER(T, member),                                          \
     _Generic(MEMBER(T, member), bool: true, default: false), usual}
#define ATTRIBUTE(T, member) NAMED(T, #member, member, 0)

const Attribute kernel_attributes[] = {
    NAMED(Kernel, "over", over.count, 0),
    ATTRIBUTE(Kernel, fast_math),
    ATTRIBUTE(Kernel, unchecked),
    {0},
};

const Attribute body_attributes[] = {
    ATTRIBUTE(Body, returns_early),
    ATTRIBUTE(Body, fixed_shared),
    ATTRIBUTE(Body, block_limit),
    {0},
};

const Attribute memory_attributes[] = {
    ATTRIBUTE(Memory, parameter),
    ATTRIBUTE(Memory, size),
    NAMED(Memory, "element_size", element_size, 1),
    NAMED(Memory, "merged", merged, 1),
    ATTRIBUTE(Memory, offset),
    NAMED(Memory, "alignment", alignment, 1),
    NAMED(Memory, "best_alignment", best_alignment, 1),
    NAMED(Memory, "peeled", peeled, 0),
    ATTRIBUTE(Memory, strided),
    ATTRIBUTE(Memory, written),
    ATTRIBUTE(Memory, may_be_another),
    ATTRIBUTE(Memory, own),
    ATTRIBUTE(Memory, any_overlap),
    ATTRIBUTE(Memory, is_twin),
    {0},
};

const Attribute register_attributes[] = {
    NAMED(Register, "wide", wide, true),
    ATTRIBUTE(Register, first_pause),
    ATTRIBUTE(Register, last_pause),
    {0},
};

const Attribute inst_attributes[] = {
    NAMED(Inst, "elements", elements, 1),
    ATTRIBUTE(Inst, joined),
    ATTRIBUTE(Inst, widest),
    ATTRIBUTE(Inst, exact),
    ATTRIBUTE(Inst, narrow),
    ATTRIBUTE(Inst, unlikely),
    {0},
};

const Attribute loop_attributes[] = {
    ATTRIBUTE(Loop, inclusive),
    ATTRIBUTE(Loop, rises),
    ATTRIBUTE(Loop, passes),
    ATTRIBUTE(Loop, unroll),
    ATTRIBUTE(Loop, independent),
    ATTRIBUTE(Loop, cold),
    ATTRIBUTE(Loop, claimed),
    ATTRIBUTE(Loop, stays),
    ATTRIBUTE(Loop, may_regroup),
    ATTRIBUTE(Loop, lanes),
    {0},
};

const Attribute *detail_attributes(const Inst *inst, void **owner) {
    static const Attribute none[] = {{0}};
    static const Attribute element[] = {ATTRIBUTE(Inst, element), {0}};
    static const Attribute pause[] = {
        ATTRIBUTE(Inst, pause), ATTRIBUTE(Inst, yields), ATTRIBUTE(Inst, afresh), {0}};
    static const Attribute probe[] = {ATTRIBUTE(Probe, array), ATTRIBUTE(Probe, site), {0}};
    static const Attribute call[] = {
        ATTRIBUTE(HostCall, parameter), ATTRIBUTE(HostCall, sizes), {0}};
    *owner = (void *)inst;
    switch (op_info[inst->op].detail) {
    case DETAIL_ELEMENT: return element;
    case DETAIL_PAUSE: return pause;
    case DETAIL_PROBE: *owner = inst->probe; return probe;
    case DETAIL_CALL: *owner = (void *)inst->call; return call;
    case DETAIL_LOOP: *owner = inst->loop; return loop_attributes;
    case DETAIL_NONE:
    case DETAIL_BITS:
    case DETAIL_INPUT:
    case DETAIL_COORDINATE:
    case DETAIL_REGISTER:
    case DETAIL_MEMORY:
    case DETAIL_TEXT:
    case DETAIL_TARGET: break;
    }
    return none;
}

// Every host is little-endian. Members of one byte have no sign.
int64_t attribute_value(const Attribute *attribute, const void *owner) {
    int64_t value = 0;
    memcpy(&value, (const char *)owner + attribute->offset, attribute->size);
    return attribute->size == sizeof(int32_t) ? (int32_t)value : value;
}

void set_attribute(const Attribute *attribute, void *owner, int64_t value) {
    if (attribute->is_flag)
        value = value != 0;
    memcpy((char *)owner + attribute->offset, &value, attribute->size);
}

const char *const space_words[] = {"global", "shared", "local", "constant", "argument", NULL};
const char *const input_words[] = {"value",  "is_signed", "address", "shape",
                                   "stride", "derived",   NULL};
const char *const coordinate_words[] = {"local_id", "local_size", "group_id", "group_count",
                                        "index",    "item",       NULL};
const char *const call_words[] = {"admit", "clear", "launch", "step", "load", NULL};
const char *const probe_words[] = {"read", "write", "atomic", "fence", "vouch", "end", NULL};
