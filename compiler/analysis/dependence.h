// What values are made from.
#pragma once

#include "ir/ir.h"

// The instructions and registers of a region that a source's value may flow into, the sources too.
// It follows operands and registers, but not branches or memory.
Set find_dependents(Arena *arena, const Region *region, bool (*is_source)(const Inst *inst));

// The values that are made only of inputs and constants, and so are the same for a whole launch.
typedef struct LaunchValues {
    Set computed;
} LaunchValues;

LaunchValues find_launch_values(const Body *body);
bool is_launch_value(const LaunchValues *values, const Inst *value);

// A loop's own instructions, itself too, and the registers that it sets.
Set find_loop_contents(Arena *arena, Inst *loop);
