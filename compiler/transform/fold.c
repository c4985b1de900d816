// Simplifies one value, given the facts at its place.
#include "transform/simplifier.h"

#include <string.h>

static bool may_follow_index(Inst *value) {
    Form form = form_of(value);
    for (int i = 0; i < form.count; i++)
        if (form.terms[i].atom->op != OP_INPUT)
            return true;
    return false;
}

Inst *settle(Simplifier *simplifier, Inst *value) {
    if (scalar_is_float(value->type) || value->op == OP_CONSTANT || value->elements > 1)
        return value;
    Range range = current_range(value);
    if (range.low != range.high ||
        (simplifier->options->keep_indices && value->type == SCALAR_I64 && may_follow_index(value)))
        return value;
    return ir_integer(simplifier->body, value->type, range.low);
}

Inst *make_visible(Simplifier *simplifier, Inst *inst) {
    set_add(&simplifier->visible, inst);
    list_push(simplifier->facts.scratch, &simplifier->made_visible, inst);
    return ir_append(simplifier->body, inst);
}

Inst *simplified(Simplifier *simplifier, Op op, Scalar type, int count, Inst *const *operands) {
    return simplify_value(simplifier, ir_new(simplifier->body, op, type, count, operands));
}

bool fits_i32(Simplifier *simplifier, Inst *value) {
    return inst_is_integer(value) && prove_in(&simplifier->facts, value, scalar_range(SCALAR_I32));
}

static Inst *negation(Simplifier *simplifier, Inst *condition) {
    return simplified(simplifier, OP_NOT, SCALAR_BOOL, 1, &condition);
}

static Inst *fold_comparison(Simplifier *simplifier, const Inst *inst) {
    Facts *facts = &simplifier->facts;
    Body *body = simplifier->body;
    Inst *left = inst->operands[0];
    Inst *right = inst->operands[1];
    if (inst->op == OP_EQUAL) {
        if (prove_order(facts, left, 1, right) || prove_order(facts, right, 1, left))
            return ir_bool(body, false);
        bool same = prove_order(facts, left, 0, right) && prove_order(facts, right, 0, left);
        return same ? ir_bool(body, true) : NULL;
    }
    bool strict = inst->op != OP_LESS_EQUAL;
    if (!prove_order(facts, left, strict, right))
        return prove_order(facts, right, !strict, left) ? ir_bool(body, false) : NULL;
    if (inst->op != OP_BELOW)
        return ir_bool(body, true);
    return simplified(simplifier, OP_LESS_EQUAL, SCALAR_BOOL, 2, (Inst *[]){ir_i64(body, 0), left});
}

static Inst *fold_select(Simplifier *simplifier, const Inst *inst) {
    Inst *condition = inst->operands[0];
    Inst *then = inst->operands[1];
    Inst *otherwise = inst->operands[2];
    Wide value;
    if (inst_constant(condition, &value))
        return value ? then : otherwise;
    if (then == otherwise)
        return then;
    if (inst->type != SCALAR_BOOL)
        return NULL;
    if (inst_constant(then, &value))
        return simplified(
            simplifier, value ? OP_OR : OP_AND, SCALAR_BOOL, 2,
            (Inst *[]){value ? condition : negation(simplifier, condition), otherwise});
    if (inst_constant(otherwise, &value))
        return simplified(simplifier, value ? OP_OR : OP_AND, SCALAR_BOOL, 2,
                          (Inst *[]){value ? negation(simplifier, condition) : condition, then});
    return NULL;
}

static Inst *fold_identity(const Inst *inst) {
    Inst *left = inst->operands[0];
    Inst *right = inst->operands[1];
    Op op = inst->op;
    Wide value;
    if (left == right && (op == OP_AND || op == OP_OR))
        return left;
    if (!inst_constant(right, &value))
        return NULL;
    if (value == 0 && (op == OP_AND || op == OP_MULTIPLY))
        return right;
    if ((value == 0 && inst_is(inst, KEEPS_ZERO)) || (value == 1 && inst_is(inst, KEEPS_ONE)))
        return left;
    if (value == wrap(inst->type, -1) && (op == OP_AND || op == OP_OR))
        return op == OP_AND ? left : right;
    return NULL;
}

static Inst *fold_extreme(Simplifier *simplifier, const Inst *inst) {
    for (int low = 0; low < 2; low++)
        if (prove_order(&simplifier->facts, inst->operands[low], 0, inst->operands[!low]))
            return inst->operands[inst->op == OP_MIN ? low : !low];
    return NULL;
}

static bool is_below_twice(Facts *facts, const Form *value, Inst *divisor) {
    Form room = form_of(divisor);
    if (!form_combine(&room, &room, 2, value, -1))
        return false;
    room.constant--;
    return prove_form(facts, &room);
}

// An index that wraps round, as in `(x + width - 1) % width`, needs no division.
static Inst *fold_wrapping(Simplifier *simplifier, const Inst *inst) {
    Facts *facts = &simplifier->facts;
    Inst *value = inst->operands[0];
    Inst *divisor = inst->operands[1];
    Form rest = form_of(value);
    Form turn = form_of(divisor);
    if (inst_constant(divisor, NULL) ||
        !prove_order(facts, ir_zero(facts->body, inst->type), 0, value))
        return NULL;
    bool is_past = prove_order(facts, divisor, 0, value);
    if (!form_combine(&rest, &rest, 1, &turn, -(Wide)is_past) ||
        !is_below_twice(facts, &rest, divisor) ||
        !prove_order(facts, ir_zero(facts->body, inst->type), 1, divisor))
        return NULL;
    if (is_past)
        value = simplified(simplifier, OP_SUBTRACT, inst->type, 2, (Inst *[]){value, divisor});
    Inst *fits = simplified(simplifier, OP_LESS, SCALAR_BOOL, 2, (Inst *[]){value, divisor});
    Inst *wrapped = simplified(simplifier, OP_SUBTRACT, inst->type, 2, (Inst *[]){value, divisor});
    return simplified(simplifier, OP_SELECT, inst->type, 3, (Inst *[]){fits, value, wrapped});
}

// What the launch or the spec fixed is no load at all.
static Inst *fold_load(Body *body, const Inst *load) {
    const Memory *memory = load->memory;
    int size = scalar_info[load->type].size;
    Wide offset;
    if (memory->rank || !inst_constant(load->operands[0], &offset) || offset < 0 ||
        offset + size > memory->size)
        return NULL;
    if (memory->space == SPACE_ARGUMENT)
        return ir_input(body, load->type, INPUT_VALUE, memory->parameter, (int64_t)offset);
    if (memory->space != SPACE_CONSTANT || scalar_is_float(load->type))
        return NULL;
    uint64_t bits = 0;
    memcpy(&bits, memory->data + offset, (size_t)size);
    return ir_integer(body, load->type, bits);
}

static Inst *fold_constants(Body *body, const Inst *inst) {
    Wide values[3] = {0};
    Wide result;
    for (int i = 0; i < inst->count; i++)
        if (i == 3 || !inst_constant(inst->operands[i], &values[i]))
            return NULL;
    return evaluate(inst, values, &result) ? ir_integer(body, inst->type, result) : NULL;
}

static Inst *fold(Simplifier *simplifier, Inst *inst) {
    Inst **operands = inst->operands;
    Op op = inst->op;
    if (op == OP_LOAD)
        return fold_load(simplifier->body, inst);
    if (op == OP_PTX_VALUE)
        return NULL;
    if (op == OP_SELECT)
        return fold_select(simplifier, inst);
    if (op == OP_MATH)
        return inst->primitive == PRIMITIVE_UNIFORM ? operands[0] : NULL;
    Inst *constant = fold_constants(simplifier->body, inst);
    if (constant || scalar_is_float(operands[0]->type))
        return constant;
    if (op == OP_NOT)
        return operands[0]->op == OP_NOT ? operands[0]->operands[0] : NULL;
    if (inst->count != 2)
        return NULL;
    if (inst_is(inst, COMMUTES) && inst_constant(operands[0], NULL)) {
        Inst *first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
    if (inst->type == SCALAR_BOOL && inst_is_integer(operands[0]))
        return fold_comparison(simplifier, inst);
    if (op == OP_REMAINDER)
        return fold_wrapping(simplifier, inst);
    return inst_is(inst, PICKS) ? fold_extreme(simplifier, inst) : fold_identity(inst);
}

typedef struct ValueKey {
    uint64_t words[4 + 2 * MAX_TERMS];
    int count;
} ValueKey;

static ValueKey key_of_operands(const Inst *inst) {
    uint64_t kind = (uint64_t)inst->op << 48 | (uint64_t)inst->type << 32 |
                    (uint64_t)inst->primitive << 16 | (uint64_t)inst->elements;
    ValueKey key = {{kind, inst->bits}, 2};
    for (int i = 0; i < inst->count; i++)
        key.words[key.count++] = (uint64_t)inst->operands[i]->id;
    return key;
}

static ValueKey key_of_form(const Inst *inst) {
    const Form *form = inst->form;
    ValueKey key = {{inst->type, (uint64_t)form->constant, (uint64_t)(form->constant >> 64)}, 3};
    for (int i = 0; i < form->count; i++) {
        key.words[key.count++] = (uint64_t)form->terms[i].atom->id;
        key.words[key.count++] = (uint64_t)form->terms[i].factor;
    }
    return key;
}

// The visible value that has this key; failing that, `inst` is given the key.
static Inst *share(Simplifier *simplifier, const ValueKey *key, Inst *inst) {
    size_t size = (size_t)key->count * sizeof key->words[0];
    Inst *known = table_get(&simplifier->values, key->words, size);
    if (known && set_has(&simplifier->visible, known))
        return known;
    table_put(simplifier->facts.scratch, &simplifier->values, key->words, size, inst);
    return NULL;
}

static Inst *same_by_form(Simplifier *simplifier, Inst *inst) {
    const Form *form = inst->form;
    if (form->count == 1 && form->constant == 0 && form->terms[0].factor == 1 &&
        form->terms[0].atom->type == inst->type)
        return form->terms[0].atom;
    ValueKey key = key_of_form(inst);
    return share(simplifier, &key, inst);
}

static bool is_narrow(Simplifier *simplifier, Inst *inst) {
    if (inst->op == OP_LOAD || inst->op == OP_MATH || inst->op == OP_EXTRACT ||
        scalar_bits(inst->operands[inst->count - 1]->type) != 64)
        return false;
    for (int i = inst->op == OP_SELECT; i < inst->count; i++)
        if (!fits_i32(simplifier, inst->operands[i]))
            return false;
    return !inst_is_integer(inst) || fits_i32(simplifier, inst);
}

Inst *simplify_value(Simplifier *simplifier, Inst *inst) {
    Inst *simpler = fold(simplifier, inst);
    if (simpler)
        return settle(simplifier, simpler);
    const Memory *memory = inst->op == OP_LOAD ? inst->memory : NULL;
    ValueKey key = key_of_operands(inst);
    bool may_change = memory && (memory->written || memory->any_overlap);
    if (may_change)
        key.words[key.count++] = simplifier->changes;
    if (!memory || memory->space == SPACE_GLOBAL || !(may_change || memory->space == SPACE_SHARED))
        simpler = share(simplifier, &key, inst);
    if (simpler)
        return settle(simplifier, simpler);
    facts_describe(&simplifier->facts, inst);
    simpler = settle(simplifier, inst);
    if (simpler == inst)
        simpler = inst->form ? same_by_form(simplifier, inst) : NULL;
    if (simpler)
        return simpler;
    inst->narrow = simplifier->options->find_narrow && is_narrow(simplifier, inst);
    return make_visible(simplifier, inst);
}
