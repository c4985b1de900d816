// Makes instructions.
#include "ir/ir.h"

#include <string.h>

Body *body_new(Arena *arena, const Kernel *kernel) {
    Body *body = NEW(arena, Body, .arena = arena, .kernel = kernel);
    body->region = &body->root;
    return body;
}

Register *ir_register(Body *body, Scalar type) {
    Register *reg =
        NEW(body->arena, Register, .type = type, .id = body->registers.count, .wide = true);
    list_push(body->arena, &body->registers, reg);
    return reg;
}

Memory *ir_memory(Body *body, Space space, int64_t size, int64_t alignment) {
    Memory *memory =
        NEW(body->arena, Memory, .space = space, .id = body->memories.count, .size = size,
            .alignment = alignment, .best_alignment = alignment, .element_size = 1, .merged = 1);
    memory->alias = memory;
    list_push(body->arena, &body->memories, memory);
    return memory;
}

Inst *ir_new(Body *body, Op op, Scalar type, int count, Inst *const *operands) {
    Inst *inst = arena_allocate(body->arena, sizeof(Inst) + (size_t)count * sizeof(Inst *));
    *inst = (Inst){.op = op,
                   .type = type,
                   .id = body->next_id++,
                   .elements = 1,
                   .count = count,
                   .operands = (Inst **)(inst + 1),
                   .site = body->site,
                   .range = scalar_range(type)};
    for (int i = 0; i < count; i++)
        inst->operands[i] = operands[i];
    return inst;
}

Inst *ir_append(Body *body, Inst *inst) {
    if (!region_ends(body->region))
        list_push(body->arena, body->region, inst);
    return inst;
}

Inst *ir_emit(Body *body, Op op, Scalar type, int count, Inst *const *operands) {
    return ir_append(body, ir_new(body, op, type, count, operands));
}

static Inst *leaf(Body *body, Op op, Scalar type, uint64_t bits) {
    uint64_t key[] = {(uint64_t)op << 8 | type, bits};
    Inst *inst = table_get(&body->leaves, key, sizeof key);
    if (!inst) {
        inst = ir_new(body, op, type, 0, NULL);
        inst->bits = bits;
        table_put(body->arena, &body->leaves, key, sizeof key, inst);
    }
    return inst;
}

Inst *ir_integer(Body *body, Scalar type, Wide value) {
    value = wrap(type, value);
    Inst *inst = leaf(body, OP_CONSTANT, type, (uint64_t)value);
    inst->range = (Range){value, value};
    return inst;
}

Inst *ir_i64(Body *body, int64_t value) {
    return ir_integer(body, SCALAR_I64, value);
}

Inst *ir_bool(Body *body, bool value) {
    return ir_integer(body, SCALAR_BOOL, value);
}

Inst *ir_real(Body *body, Scalar type, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return leaf(body, OP_CONSTANT, type, bits);
}

Inst *ir_zero(Body *body, Scalar type) {
    return scalar_is_float(type) ? ir_real(body, type, 0) : ir_integer(body, type, 0);
}

Inst *ir_input(Body *body, Scalar type, InputKind kind, int parameter, int64_t offset) {
    Inst pattern = {.input = {(uint8_t)kind, 0, (uint16_t)parameter, (int32_t)offset}};
    return leaf(body, OP_INPUT, type, pattern.bits);
}

Inst *ir_coordinate(Body *body, Coordinate coordinate, int axis) {
    Inst pattern = {.coordinate = coordinate, .axis = axis};
    bool is_wide = coordinate == COORDINATE_INDEX || coordinate == COORDINATE_ITEM;
    return leaf(body, OP_COORDINATE, is_wide ? SCALAR_I64 : SCALAR_I32, pattern.bits);
}

static Inst *emit_pure(Body *body, Op op, Scalar type, int count, Inst **operands) {
    Wide values[2];
    Wide result;
    bool constant = true;
    for (int i = 0; i < count; i++)
        constant = constant && inst_constant(operands[i], &values[i]);
    if (constant &&
        evaluate(&(Inst){.op = op, .type = type, .operands = operands}, values, &result))
        return ir_integer(body, type, result);
    return ir_emit(body, op, type, count, operands);
}

Inst *ir_unary(Body *body, Op op, Inst *operand) {
    return emit_pure(body, op, operand->type, 1, &operand);
}

Inst *ir_binary(Body *body, Op op, Inst *left, Inst *right) {
    Wide value;
    if (op == OP_ADD && inst_constant(left, &value) && value == 0)
        return right;
    unsigned traits = op_info[op].traits;
    if (inst_constant(right, &value) && traits & (value == 0   ? KEEPS_ZERO
                                                  : value == 1 ? KEEPS_ONE
                                                               : 0))
        return left;
    return emit_pure(body, op, traits & COMPARES ? SCALAR_BOOL : left->type, 2,
                     (Inst *[]){left, right});
}

Inst *ir_with(Body *body, Op op, Inst *left, Wide constant) {
    return ir_binary(body, op, left, ir_integer(body, left->type, constant));
}

Inst *ir_ceil_divide(Body *body, Inst *value, Inst *divisor) {
    Inst *raised = ir_binary(body, OP_ADD, value, ir_with(body, OP_SUBTRACT, divisor, 1));
    return ir_binary(body, OP_DIVIDE, raised, divisor);
}

Inst *ir_select(Body *body, Inst *condition, Inst *then, Inst *otherwise) {
    Wide value;
    if (inst_constant(condition, &value))
        return value ? then : otherwise;
    return ir_emit(body, OP_SELECT, then->type, 3, (Inst *[]){condition, then, otherwise});
}

Inst *ir_convert(Body *body, Scalar type, Inst *value) {
    return value->type == type ? value : emit_pure(body, OP_CONVERT, type, 1, &value);
}

Inst *ir_bitcast(Body *body, Scalar type, Inst *value) {
    if (!scalar_is_float(type) && !scalar_is_float(value->type))
        return ir_convert(body, type, value);
    return value->type == type ? value : ir_emit(body, OP_BITCAST, type, 1, &value);
}

Inst *ir_math(Body *body, Primitive primitive, Scalar type, int count, Inst *const *operands) {
    Inst *inst = ir_emit(body, OP_MATH, type, count, operands);
    inst->primitive = primitive;
    return inst;
}

Inst *ir_sync(Body *body, Primitive primitive, Scalar type, int count, Inst *const *operands) {
    Inst *all[3];
    for (int i = 0; i < count; i++)
        all[i] = operands[i];
    if (primitive_is(primitive, TAKES_LANES))
        all[count++] = ir_integer(body, SCALAR_U32, -1);
    Inst *inst = ir_emit(body, OP_SYNC, type, count, all);
    inst->primitive = primitive;
    return inst;
}

Inst *ir_extract(Body *body, Inst *load, int element) {
    if (load->elements == 1)
        return load;
    Inst *inst = ir_emit(body, OP_EXTRACT, load->type, 1, &load);
    inst->element = element;
    return inst;
}

Inst *ir_get(Body *body, Register *reg) {
    Inst *inst = ir_emit(body, OP_GET, reg->type, 0, NULL);
    inst->reg = reg;
    return inst;
}

void ir_set(Body *body, Register *reg, Inst *value) {
    ir_emit(body, OP_SET, reg->type, 1, &value)->reg = reg;
}

Inst *ir_load(Body *body, Memory *memory, Inst *const *address, Scalar type, int elements) {
    Inst *inst = ir_emit(body, OP_LOAD, type, memory->rank + 1, address);
    inst->memory = memory;
    inst->elements = elements;
    return inst;
}

Inst *ir_store(Body *body, Memory *memory, Inst *const *address, Inst *const *values,
               int elements) {
    Inst *operands[MAX_RANK + 1 + 16];
    int count = 0;
    for (int i = 0; i <= memory->rank; i++)
        operands[count++] = address[i];
    for (int i = 0; i < elements; i++)
        operands[count++] = values[i];
    Inst *inst = ir_emit(body, OP_STORE, values[0]->type, count, operands);
    inst->memory = memory;
    inst->elements = elements;
    memory->written = true;
    return inst;
}

void ir_assume(Body *body, Inst *condition) {
    ir_emit(body, OP_ASSUME, SCALAR_BOOL, 1, &condition);
}

void ir_break(Body *body, Inst *target) {
    ir_emit(body, OP_BREAK, SCALAR_BOOL, 0, NULL)->target = target;
}

void ir_break_if(Body *body, Inst *condition, Inst *target) {
    Open test = ir_if(body, condition);
    ir_break(body, target);
    ir_close(body, test);
}

Open ir_open(Body *body, Inst *inst) {
    Open open = {inst, body->region};
    ir_append(body, inst);
    body->region = &inst->body;
    return open;
}

Open ir_if(Body *body, Inst *condition) {
    return ir_open(body, ir_new(body, OP_IF, SCALAR_BOOL, 1, &condition));
}

void ir_else(Body *body, Open open) {
    body->region = &open.inst->otherwise;
}

Open ir_block(Body *body) {
    return ir_open(body, ir_new(body, OP_BLOCK, SCALAR_BOOL, 0, NULL));
}

static Open open_loop(Body *body, Inst *inst) {
    inst->loop = NEW_ARRAY(body->arena, Loop, 1);
    return ir_open(body, inst);
}

Open ir_loop(Body *body) {
    return open_loop(body, ir_new(body, OP_LOOP, SCALAR_BOOL, 0, NULL));
}

Open ir_for(Body *body, Inst *first, Inst *end, Inst *step) {
    return open_loop(body, ir_new(body, OP_FOR, first->type, 3, (Inst *[]){first, end, step}));
}

void ir_close(Body *body, Open open) {
    body->region = open.outside;
}

void ir_append_all(Body *body, const Region *region) {
    LIST_EACH (inst, region)
        ir_append(body, *inst);
}

Region ir_take(Body *body, Region *region) {
    Region old = *region;
    *region = (Region){0};
    body->region = region;
    return old;
}
