// Keeps facts, and proves inequalities from them.
#include "analysis/facts.h"

#include <stdlib.h>

enum { MAX_DEPTH = 7, MAX_EFFORT = 160, MAX_FACTS_TRIED = 12 };

// One for each atom of a fact, in a list on that atom, newest first.
struct Fact {
    Form form;
    Fact *next;
};

struct Change {
    Inst *inst;
    Range range;
    Fact *facts;
};

int facts_mark(const Facts *facts) {
    return facts->changes.count;
}

void facts_forget(Facts *facts, int mark) {
    while (facts->changes.count > mark) {
        const Change *change = &facts->changes.items[--facts->changes.count];
        Inst *inst = change->inst;
        inst->range = change->range;
        if (inst->facts != change->facts) {
            inst->facts->next = facts->spare;
            facts->spare = inst->facts;
            inst->facts = change->facts;
        }
    }
}

static void remember(Facts *facts, Inst *inst) {
    list_push(facts->scratch, &facts->changes, (Change){inst, inst->range, inst->facts});
}

// A contradiction means that the place is never reached. Nothing is learnt from it.
static void narrow_range(Facts *facts, Inst *inst, Range range) {
    range.low = range.low > inst->range.low ? range.low : inst->range.low;
    range.high = range.high < inst->range.high ? range.high : inst->range.high;
    if (range.low > range.high || (range.low == inst->range.low && range.high == inst->range.high))
        return;
    remember(facts, inst);
    inst->range = range;
}

static int64_t gcd(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Atoms are integers, so 4x - 1 >= 0 means x - 1 >= 0.
static void tighten(Form *form) {
    int64_t divisor = 0;
    for (int i = 0; i < form->count && divisor != 1; i++)
        divisor = gcd(llabs(form->terms[i].factor), divisor);
    if (divisor <= 1)
        return;
    for (int i = 0; i < form->count; i++)
        form->terms[i].factor /= divisor;
    form->constant = floor_divide(form->constant, divisor);
}

// What the fact says of one atom, whatever the others are.
static void bound_atom(Facts *facts, const Form *form, Term term) {
    Range range = term.atom->range;
    Wide others = form_range(form).high - term.factor * (term.factor > 0 ? range.high : range.low);
    if (term.factor > 0)
        range.low = -floor_divide(others, term.factor);
    else
        range.high = floor_divide(others, -term.factor);
    narrow_range(facts, term.atom, range);
}

void facts_add(Facts *facts, const Form *form) {
    Form fact = *form;
    tighten(&fact);
    if (form_range(&fact).low >= 0)
        return;
    for (int i = 0; i < fact.count; i++) {
        Inst *atom = fact.terms[i].atom;
        bound_atom(facts, &fact, fact.terms[i]);
        if (fact.count == 1)
            break;
        Fact *link = facts->spare ? facts->spare : NEW_ARRAY(facts->scratch, Fact, 1);
        facts->spare = link->next;
        *link = (Fact){fact, atom->facts};
        remember(facts, atom);
        atom->facts = link;
    }
}

// high - low - gap
static bool slack(Form *form, Inst *low, Wide gap, Inst *high) {
    Form below = form_of(low);
    Form above = form_of(high);
    above.constant -= gap;
    return form_combine(form, &above, 1, &below, -1);
}

void facts_order(Facts *facts, Inst *low, Wide gap, Inst *high) {
    Form form;
    if (slack(&form, low, gap, high))
        facts_add(facts, &form);
}

static void assume_unequal(Facts *facts, Inst *left, Inst *right) {
    if (prove_order(facts, left, 0, right))
        facts_order(facts, left, 1, right);
    else if (prove_order(facts, right, 0, left))
        facts_order(facts, right, 1, left);
}

static void assume_comparison(Facts *facts, Op op, Inst *left, Inst *right, bool truth) {
    Inst *zero = ir_zero(facts->body, left->type);
    if (op == OP_EQUAL && !truth) {
        assume_unequal(facts, left, right);
    } else if (op == OP_EQUAL) {
        facts_order(facts, left, 0, right);
        facts_order(facts, right, 0, left);
    } else if (truth) {
        if (op == OP_BELOW)
            facts_order(facts, zero, 0, left);
        facts_order(facts, left, op != OP_LESS_EQUAL, right);
    } else if (op != OP_BELOW || prove_order(facts, zero, 0, left)) {
        facts_order(facts, right, op == OP_LESS_EQUAL, left);
    }
}

void facts_assume(Facts *facts, Inst *condition, bool truth) {
    if (condition->range.low == condition->range.high)
        return;
    narrow_range(facts, condition, (Range){truth, truth});
    Inst **operands = condition->operands;
    Op op = condition->op;
    if (op == OP_NOT) {
        facts_assume(facts, operands[0], !truth);
    } else if (op == (truth ? OP_AND : OP_OR)) {
        facts_assume(facts, operands[0], truth);
        facts_assume(facts, operands[1], truth);
    } else if (inst_is(condition, COMPARES) && inst_is_integer(operands[0])) {
        assume_comparison(facts, op, operands[0], operands[1], truth);
    }
}

// The facts on the way to a contradiction; none is used twice.
typedef struct Chain {
    const Form *fact;
    const struct Chain *before;
    int depth;
} Chain;

static bool refute(Facts *facts, Form claim, const Chain *path);

static bool is_on_path(const Chain *path, const Form *fact) {
    for (; path; path = path->before)
        if (path->fact && path->fact->constant == fact->constant &&
            form_same_terms(path->fact, fact))
            return true;
    return false;
}

static bool refute_with_value(Facts *facts, const Form *claim, Inst *value, const Chain *path) {
    Form rest = *claim;
    Form form = form_of(value);
    Wide factor = rest.terms[--rest.count].factor;
    return form_combine(&rest, &rest, 1, &form, factor) &&
           refute(facts, rest, &(Chain){NULL, path, path->depth + 1});
}

static bool refute_with_branch(Facts *facts, const Form *claim, Inst *select, bool truth,
                               const Chain *path) {
    int mark = facts_mark(facts);
    facts_assume(facts, select->operands[0], truth);
    bool refuted = refute_with_value(facts, claim, select->operands[truth ? 1 : 2], path);
    facts_forget(facts, mark);
    return refuted;
}

// The last atom is one of two values: try each in its place.
static bool refute_by_cases(Facts *facts, const Form *claim, const Chain *path) {
    Term last = claim->terms[claim->count - 1];
    Inst *atom = last.atom;
    if (atom->op == OP_SELECT)
        return refute_with_branch(facts, claim, atom, true, path) &&
               refute_with_branch(facts, claim, atom, false, path);
    if (!inst_is(atom, PICKS))
        return false;
    bool either_bounds_it = (atom->op == OP_MIN) == (last.factor > 0);
    bool first = refute_with_value(facts, claim, atom->operands[0], path);
    return first == either_bounds_it ? first
                                     : refute_with_value(facts, claim, atom->operands[1], path);
}

static int64_t factor_of(const Form *form, const Inst *atom) {
    for (int i = 0; i < form->count; i++)
        if (form->terms[i].atom == atom)
            return form->terms[i].factor;
    return 0;
}

static bool refute_by_facts(Facts *facts, const Form *claim, const Chain *path) {
    Term last = claim->terms[claim->count - 1];
    int tried = 0;
    for (const Fact *fact = last.atom->facts; fact && tried < MAX_FACTS_TRIED; fact = fact->next) {
        int64_t factor = factor_of(&fact->form, last.atom);
        if ((factor > 0) == (last.factor > 0) || is_on_path(path, &fact->form))
            continue;
        tried++;
        Form rest;
        if (form_combine(&rest, claim, llabs(factor), &fact->form, llabs(last.factor)) &&
            refute(facts, rest, &(Chain){&fact->form, path, path->depth + 1}))
            return true;
    }
    return false;
}

// Whether `claim >= 0` is impossible. It eliminates the newest atom first.
static bool refute(Facts *facts, Form claim, const Chain *path) {
    tighten(&claim);
    Range range = form_range(&claim);
    if (range.high < 0)
        return true;
    if (range.low >= 0 || path->depth >= MAX_DEPTH || facts->effort-- <= 0)
        return false;
    if (refute_by_cases(facts, &claim, path) || refute_by_facts(facts, &claim, path))
        return true;
    Term last = claim.terms[--claim.count];
    claim.constant +=
        last.factor * (last.factor > 0 ? last.atom->range.high : last.atom->range.low);
    return form_combine(&claim, &claim, 1, &claim, 0) && refute(facts, claim, path);
}

bool prove_form(Facts *facts, const Form *form) {
    Form opposite;
    Form minus_one = form_constant(-1);
    if (!form_combine(&opposite, form, -1, &minus_one, 1))
        return false;
    if (facts->proving)
        return refute(facts, opposite, &(Chain){.depth = MAX_DEPTH - 2});
    // A short proof is the usual one, and looking for it first keeps long ones from using up the
    // effort.
    facts->proving = true;
    bool proven = false;
    for (int depth = MAX_DEPTH - 2; depth >= 0 && !proven; depth -= depth > 3 ? 2 : 3) {
        int effort = facts->effort = facts->steps < facts->most_steps ? MAX_EFFORT : 0;
        proven = refute(facts, opposite, &(Chain){.depth = depth});
        facts->steps += effort - (facts->effort > 0 ? facts->effort : 0);
    }
    facts->proving = false;
    return proven;
}

bool prove_order(Facts *facts, Inst *low, Wide gap, Inst *high) {
    Form form;
    return low->range.high + gap <= high->range.low ||
           (slack(&form, low, gap, high) && prove_form(facts, &form));
}

bool prove_within(Facts *facts, const Form *form, Range range) {
    Form above = *form;
    Form below = form_constant(range.high);
    above.constant -= range.low;
    return prove_form(facts, &above) && form_combine(&below, &below, 1, form, -1) &&
           prove_form(facts, &below);
}

bool prove_in(Facts *facts, Inst *value, Range range) {
    Scalar type = value->type;
    Range all = scalar_range(type);
    return (range.low <= all.low ||
            prove_order(facts, ir_integer(facts->body, type, range.low), 0, value)) &&
           (range.high >= all.high ||
            prove_order(facts, value, 0, ir_integer(facts->body, type, range.high)));
}

Range current_range(Inst *value) {
    if (!value->form)
        return value->range;
    Range range = form_range(value->form);
    range.low = range.low > value->range.low ? range.low : value->range.low;
    range.high = range.high < value->range.high ? range.high : value->range.high;
    return range.low <= range.high ? range : value->range;
}
