// The variables that a debugger can show. Only a body built with Assumptions.debugged has any.
#pragma once

#include "ir/ir.h"

// What the memory of a Local holds.
typedef enum LocalLayout {
    LOCAL_VALUE,     // the value itself
    LOCAL_ADDRESS,   // the value's address
    LOCAL_ARRAY,     // an address, then `rank` i64 lengths as of a C array: rows include their gaps
    LOCAL_SCATTERED, // an address, then `rank` i64 extents, then as many strides in elements
} LocalLayout;

// A Site names the last one in scope. Each has a local memory, and one OP_POINTER to it, which
// keeps its stores alive and whose site `declares` it.
struct Local {
    const char *name;
    Span span;
    const Type *type; // of an element, if it has a rank
    LocalLayout layout;
    int rank;
    int position;       // of a parameter, from 1; otherwise 0
    const Local *outer; // the one before it in the same call
};

// Moves each register that a Local names into that one's memory, where it outlives its last use and
// every pause. Code that stands for no statement loses its site, so no breakpoint lands on it.
bool expose_locals(Body *body);
