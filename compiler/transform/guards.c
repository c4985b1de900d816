// Makes the tests that let a load run before the check that guards it.
#include "transform/guards.h"

#include "analysis/accesses.h"
#include "transform/transform.h"

Inst *rows_exist(Body *body, const Memory *memory, Inst *const *address) {
    Inst *inside = ir_bool(body, true);
    for (int axis = 0; axis < row_axes(memory); axis++)
        inside = ir_binary(body, OP_AND, inside,
                           ir_binary(body, OP_BELOW, address[axis], memory->extents[axis]));
    return inside;
}

Inst *bytes_exist(Body *body, const Memory *memory, Inst *const *address, int64_t count) {
    Inst *position = address[memory->rank];
    Inst *size = ir_i64(body, memory->space == SPACE_GLOBAL ? memory->element_size : memory->size);
    if (row_axes(memory) < memory->rank) {
        Inst *row = ir_with(body, OP_MULTIPLY, memory->extents[memory->rank - 1], memory->merged);
        position = ir_binary(body, OP_ADD, position,
                             ir_binary(body, OP_MULTIPLY, address[memory->rank - 1], size));
        size = ir_binary(body, OP_MULTIPLY, row, size);
    }
    return ir_binary(body, OP_AND, ir_binary(body, OP_BELOW, position, size),
                     ir_binary(body, OP_LESS_EQUAL, ir_with(body, OP_ADD, position, count), size));
}

// Axis by axis, so that a wild index cannot wrap into range when it is scaled.
Inst *element_exists(Body *body, const Memory *memory, Inst *const *address, Scalar type) {
    Inst *inside = rows_exist(body, memory, address);
    int last = memory->rank - 1;
    if (row_axes(memory) == last) {
        Inst *row = ir_with(body, OP_MULTIPLY, memory->extents[last], memory->merged);
        inside = ir_binary(body, OP_AND, inside, ir_binary(body, OP_BELOW, address[last], row));
    }
    int64_t size = memory->space == SPACE_GLOBAL ? memory->element_size : memory->size;
    return ir_binary(
        body, OP_AND, inside,
        ir_with(body, OP_BELOW, address[memory->rank], size - scalar_info[type].size + 1));
}

static Inst *load_guarded(Body *body, Memory *memory, Inst *const *address, Scalar type,
                          bool at_edge) {
    Register *value = ir_register(body, type);
    ir_set(body, value, ir_zero(body, type));
    Open guard = ir_if(body, element_exists(body, memory, address, type));
    Inst *load = ir_load(body, memory, address, type, 1);
    load->widest = at_edge ? (uint8_t)scalar_info[type].size : 0;
    ir_set(body, value, load);
    ir_close(body, guard);
    return ir_get(body, value);
}

Inst *load_if_present(Body *body, Memory *memory, Inst *const *address, Scalar type) {
    return load_guarded(body, memory, address, type, false);
}

Inst *load_at_edge(Body *body, Memory *memory, Inst *const *address, Scalar type) {
    return load_guarded(body, memory, address, type, true);
}

static Inst *is_multiple(Body *body, Inst *value, int64_t power_of_two) {
    return ir_with(body, OP_EQUAL, ir_with(body, OP_AND, value, power_of_two - 1), 0);
}

Inst *rows_are_aligned(Body *body, const Memory *memory, Inst *const *extents, int64_t bytes) {
    Inst *all =
        is_multiple(body, ir_input(body, SCALAR_U64, INPUT_ADDRESS, memory->parameter, 0), bytes);
    for (int axis = 0; axis < row_axes(memory); axis++) {
        Inst *stride = ir_input(body, SCALAR_I64, INPUT_STRIDE, memory->parameter, axis);
        Inst *pitch = ir_with(body, OP_MULTIPLY, stride, memory->element_size);
        // An axis of one element is never stepped along, so its stride may be anything.
        all = ir_binary(body, OP_AND, all,
                        ir_binary(body, OP_OR, ir_with(body, OP_LESS_EQUAL, extents[axis], 1),
                                  is_multiple(body, pitch, bytes)));
    }
    return all;
}

Inst *bytes_past_alignment(Body *body, const Memory *memory, Inst *const *address, int64_t bytes) {
    Inst *base = ir_input(body, SCALAR_U64, INPUT_ADDRESS, memory->parameter, 0);
    Inst *elements = ir_zero(body, SCALAR_U32);
    for (int axis = 0; axis < memory->rank; axis++) {
        Inst *step = axis < row_axes(memory)
                         ? ir_input(body, SCALAR_I64, INPUT_STRIDE, memory->parameter, axis)
                         : ir_i64(body, 1);
        elements =
            ir_binary(body, OP_ADD, elements,
                      ir_binary(body, OP_MULTIPLY, ir_convert(body, SCALAR_U32, address[axis]),
                                ir_convert(body, SCALAR_U32, step)));
    }
    Inst *low = ir_binary(body, OP_ADD, derive_input(body, ir_convert(body, SCALAR_U32, base)),
                          ir_convert(body, SCALAR_U32, address[memory->rank]));
    low = ir_binary(body, OP_ADD, low, ir_with(body, OP_MULTIPLY, elements, memory->element_size));
    return ir_convert(body, SCALAR_I64, ir_with(body, OP_AND, low, bytes - 1));
}
