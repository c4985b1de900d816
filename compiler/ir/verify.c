// Checks a body's structure and types.
#include "ir/verify.h"

typedef struct Verifier {
    Arena *arena;
    const Body *body;
    Set placed;  // every instruction so far
    Set visible; // values that may be used here
    Set open;    // blocks and loops round this place
    const Inst *over;
    int number; // of the last value, as the text has it
    const char *flaw;
} Verifier;

static bool has_types(const Inst *inst, int first, int end, Scalar type) {
    for (int i = first; i < end; i++)
        if (inst->operands[i]->type != type)
            return false;
    return true;
}

static const char *operand_flaw(const Verifier *verifier, const Inst *inst, const Inst *operand) {
    if (operand->op == OP_COORDINATE && operand->coordinate == COORDINATE_INDEX)
        return verifier->over && operand->axis < verifier->over->count
                   ? NULL
                   : "uses an index of `over` outside it";
    if (!inst_is_leaf(operand) && !set_has(&verifier->visible, operand))
        return "uses a value that is not made before it, in its region or one round that";
    if ((operand->op != OP_STORE && operand->elements > 1) != (inst->op == OP_EXTRACT))
        return "must be an `extract` if, and only if, it uses a load of several elements";
    return NULL;
}

static bool owns_register(const Body *body, const Register *reg) {
    return reg->id < body->registers.count && body->registers.items[reg->id] == reg;
}

static const char *access_flaw(const Inst *inst) {
    int address = inst->memory->rank + 1;
    int values = inst->op == OP_STORE    ? inst->elements
                 : inst->op != OP_ATOMIC ? 0
                 : inst->primitive == PRIMITIVE_ATOMIC_CAS
                     ? 2
                     : inst->primitive != PRIMITIVE_ATOMIC_LOAD;
    if (inst->elements < 1 || inst->count != address + values)
        return "has the wrong number of operands for its memory";
    if (!has_types(inst, 0, address, SCALAR_I64))
        return "has an address that is not of i64";
    return has_types(inst, address, inst->count, inst->type) ? NULL
                                                             : "stores another type than its own";
}

static const char *count_flaw(const Inst *loop) {
    Range index = scalar_range(loop->type);
    Range end = scalar_range(loop->operands[1]->type);
    if (!inst_is_integer(loop) || loop->operands[0]->type != loop->type ||
        loop->operands[2]->type != loop->type)
        return "needs a start and a step of its own integer type";
    return end.low <= index.low && index.high <= end.high
               ? NULL
               : "has an end that is narrower than its index";
}

static const char *loop_flaw(const Body *body, const Inst *loop) {
    LIST_EACH (induction, &loop->loop->inductions)
        if (!owns_register(body, induction->reg) || !scalar_is_integer(induction->reg->type))
            return "counts with what is not one of the body's integer registers";
    LIST_EACH (reduction, &loop->loop->reductions)
        if (!owns_register(body, reduction->reg) || !(op_info[reduction->op].traits & COMMUTES))
            return "has a reduction that cannot be one";
    return loop->op == OP_FOR ? count_flaw(loop) : NULL;
}

static const char *type_flaw(const Inst *inst) {
    Op op = inst->op;
    if (inst_is(inst, ALIKE) && !has_types(inst, 0, inst->count, inst->type))
        return "has an operand of another type than its own";
    if (inst_is(inst, COMPARES) &&
        (inst->type != SCALAR_BOOL ||
         !has_types(inst, 0, 2, op == OP_BELOW ? SCALAR_I64 : inst->operands[0]->type)))
        return "compares unlike types, or gives no bool";
    if (inst_is(inst, TESTS) && (!inst->count || inst->operands[0]->type != SCALAR_BOOL))
        return "needs a bool first";
    if (op == OP_SELECT && !has_types(inst, 1, 3, inst->type))
        return "chooses between other types than its own";
    if (op == OP_BITCAST && scalar_bits(inst->type) != scalar_bits(inst->operands[0]->type))
        return "changes a value's size";
    if (op == OP_EXTRACT && (inst->element < 0 || inst->element >= inst->operands[0]->elements))
        return "takes an element that was not loaded";
    if (op == OP_OVER && !has_types(inst, 0, inst->count, SCALAR_I64))
        return "has an extent that is not of i64";
    if ((op == OP_SYNC && !primitive_is(inst->primitive, SYNCHRONISES)) ||
        (op == OP_ATOMIC && !primitive_is(inst->primitive, IS_ATOMIC)))
        return "has a primitive of another kind";
    return NULL;
}

static const char *inst_flaw(Verifier *verifier, const Inst *inst) {
    const Body *body = verifier->body;
    const OpInfo *info = &op_info[inst->op];
    if (inst_is_leaf(inst) || !set_add(&verifier->placed, inst))
        return "is a leaf, or stands in two places";
    if (info->operands != ANY_COUNT && inst->count != info->operands)
        return "has the wrong number of operands";
    for (int i = 0; i < inst->count; i++)
        if (operand_flaw(verifier, inst, inst->operands[i]))
            return operand_flaw(verifier, inst, inst->operands[i]);
    if ((inst->body.count && !inst_is(inst, HAS_BODY)) ||
        (inst->otherwise.count && inst->op != OP_IF))
        return "has a region that it may not have";
    if (info->detail == DETAIL_REGISTER &&
        (!owns_register(body, inst->reg) || inst->reg->type != inst->type))
        return "has a register of another type, or of another body";
    const Memory *memory = inst_memory(inst);
    if (memory &&
        (memory->id >= body->memories.count || body->memories.items[memory->id] != memory))
        return "has a memory of another body";
    if (inst->op == OP_BREAK && !set_has(&verifier->open, inst->target))
        return "leaves a block or a loop that it is not in";
    if (inst->op == OP_OVER && (verifier->over || inst->count != body->kernel->over.count))
        return "is not the kernel's own";
    const char *flaw = inst_is(inst, ACCESSES)  ? access_flaw(inst)
                       : inst_is(inst, REPEATS) ? loop_flaw(body, inst)
                                                : NULL;
    return flaw ? flaw : type_flaw(inst);
}

static void verify_region(Verifier *verifier, const Region *region);

static void verify_inside(Verifier *verifier, const Inst *inst) {
    const Inst *over = verifier->over;
    if (inst_is(inst, IS_TARGET))
        set_add(&verifier->open, inst);
    if (inst->op == OP_OVER)
        verifier->over = inst;
    verify_region(verifier, &inst->body);
    verify_region(verifier, &inst->otherwise);
    verifier->over = over;
    set_remove(&verifier->open, inst);
    set_remove(&verifier->visible, inst);
}

static void verify_region(Verifier *verifier, const Region *region) {
    for (int i = 0; i < region->count && !verifier->flaw; i++) {
        const Inst *inst = region->items[i];
        const char *flaw = inst_flaw(verifier, inst);
        if (!flaw && inst->op == OP_BREAK && i < region->count - 1)
            flaw = "does not end its region";
        if (flaw) {
            verifier->flaw = arena_printf(verifier->arena, "the `%s` after %%%d %s",
                                          op_info[inst->op].name, verifier->number, flaw);
            return;
        }
        verifier->number += inst_is(inst, GIVES | IS_TARGET);
        if (inst_is(inst, GIVES))
            set_add(&verifier->visible, inst);
        if (inst_is(inst, HAS_BODY))
            verify_inside(verifier, inst);
    }
    LIST_EACH (inst, region)
        set_remove(&verifier->visible, *inst);
}

static bool is_derivable(Verifier *verifier, const Inst *value) {
    if (inst_is_leaf(value))
        return value->op != OP_COORDINATE;
    if (!set_add(&verifier->placed, value))
        return true;
    verifier->number++;
    for (int i = 0; i < value->count; i++)
        if (!is_derivable(verifier, value->operands[i]))
            return false;
    return inst_is_pure(value);
}

const char *find_flaw(Arena *arena, const Body *body) {
    Arena scratch = {.exhausted = arena->exhausted};
    Verifier verifier = {arena, body, {&scratch}, {&scratch}, {&scratch}};
    LIST_EACH (value, &body->derived)
        if (!is_derivable(&verifier, *value))
            verifier.flaw = "a derived input is not made of inputs alone";
    verify_region(&verifier, &body->root);
    arena_release(&scratch);
    return verifier.flaw;
}
