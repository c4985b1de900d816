// What is known about integers at one place in a kernel, and what follows from it.
//
// A fact says that a linear form is not negative. To prove something, the prover assumes its
// opposite and eliminates atoms with facts until the atoms' ranges contradict what is left. It
// gives up after a fixed effort, so it may miss a truth but never claims a falsehood.
#pragma once

#include "analysis/form.h"

typedef struct Change Change;

// Start with `Facts facts = {body, scratch, most_steps}`.
typedef struct Facts {
    Body *body;
    Arena *scratch;            // may be released once every fact is forgotten
    int64_t most_steps, steps; // of all proofs together; past that, only ranges are compared
    LIST(Change) changes;
    Fact *spare;
    int effort;
    bool proving;
} Facts;

// Facts hold from when they are added until facts_forget is given an earlier mark.
int facts_mark(const Facts *facts);
void facts_forget(Facts *facts, int mark);

void facts_add(Facts *facts, const Form *form);                  // form >= 0
void facts_order(Facts *facts, Inst *low, Wide gap, Inst *high); // low + gap <= high
void facts_assume(Facts *facts, Inst *condition, bool truth);

bool prove_form(Facts *facts, const Form *form); // form >= 0
bool prove_order(Facts *facts, Inst *low, Wide gap, Inst *high);
bool prove_within(Facts *facts, const Form *form, Range range);
bool prove_in(Facts *facts, Inst *value, Range range);
// The range of a value here, from the ranges of its atoms.
Range current_range(Inst *value);

// Works out a new instruction's form, range and exactness from its operands, and adds the facts
// that define it.
void facts_describe(Facts *facts, Inst *inst);
