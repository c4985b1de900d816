// The instructions and the addresses that several parts of a tile's code need.
#include "base/text.h"
#include "tile/tiler.h"

#include <kiln/abi.h>
#include <string.h>

Inst *ptx_results(Tiler *tiler, Op op, const char *text, Scalar type, int results, int count,
                  Inst *const *operands) {
    Inst *inst = ir_emit(tiler->body, op, type, count, operands);
    inst->text = text;
    inst->elements = results;
    return inst;
}

void run_ptx(Tiler *tiler, const char *text, int count, Inst *const *operands) {
    ptx_results(tiler, OP_PTX, text, SCALAR_BOOL, 1, count, operands);
}

const char *ptx_list(Arena *arena, int first, int count) {
    Text text = {.arena = arena};
    for (int i = 0; i < count; i++)
        text_printf(&text, "%s$%d", i ? ", " : "{", first + i);
    text_add(&text, "}");
    return text.chars;
}

// Barrier 0 is the whole block's.
void sync_threads(Tiler *tiler) {
    run_ptx(tiler, arena_printf(tiler->body->arena, "bar.sync 1, %d;", tiler->threads), 0, NULL);
}

Inst *sync_on_any(Tiler *tiler, Inst *condition) {
    Body *body = tiler->body;
    const char *text =
        arena_printf(body->arena,
                     "{ .reg .pred p; setp.ne.u32 p, $1, 0; bar.red.or.pred p, 1, %d, p; "
                     "selp.u32 $0, 1, 0, p; }",
                     tiler->threads);
    Inst *any =
        ptx_results(tiler, OP_PTX, text, SCALAR_U32, 1, 1, (Inst *[]){as_u32(body, condition)});
    return ir_with(body, OP_EQUAL, any, 1);
}

void sync_warp(Tiler *tiler) {
    run_ptx(tiler, "bar.warp.sync 0xffffffff;", 0, NULL);
}

void publish_to_async(Tiler *tiler) {
    if (tiler->launch->has_warpgroups)
        run_ptx(tiler, "fence.proxy.async.shared::cta;", 0, NULL);
}

Inst *shuffle_across(Tiler *tiler, Inst *value, int lanes) {
    Body *body = tiler->body;
    Scalar type = value->type;
    if (scalar_info[type].size == 8) {
        Inst *bits = ir_bitcast(body, SCALAR_U64, value);
        Inst *low = shuffle_across(tiler, as_u32(body, bits), lanes);
        Inst *high =
            shuffle_across(tiler, as_u32(body, ir_with(body, OP_SHIFT_RIGHT, bits, 32)), lanes);
        high = ir_with(body, OP_SHIFT_LEFT, ir_convert(body, SCALAR_U64, high), 32);
        return ir_bitcast(body, type,
                          ir_binary(body, OP_OR, high, ir_convert(body, SCALAR_U64, low)));
    }
    Inst *operands[] = {ir_bitcast(body, SCALAR_U32, value), ir_integer(body, SCALAR_U32, lanes)};
    return ir_bitcast(body, type, ir_sync(body, PRIMITIVE_SHUFFLE_XOR, SCALAR_U32, 2, operands));
}

static bool is_rounded(const Inst *value) {
    return value->op == OP_CONVERT && scalar_is_float(value->type) &&
           value->operands[0]->type == SCALAR_F32;
}

Inst *pack_pair(Tiler *tiler, Inst *low, Inst *high) {
    Body *body = tiler->body;
    if (is_rounded(low) && is_rounded(high) &&
        tiler->launch->target->instructions & MULTIPLIES_WIDE)
        return ptx_results(tiler, OP_PTX_VALUE,
                           low->type == SCALAR_F16 ? "cvt.rn.f16x2.f32 $0, $2, $1;"
                                                   : "cvt.rn.bf16x2.f32 $0, $2, $1;",
                           SCALAR_U32, 1, 2, (Inst *[]){low->operands[0], high->operands[0]});
    return ptx_results(
        tiler, OP_PTX_VALUE, "mov.b32 $0, {$1, $2};", SCALAR_U32, 1, 2,
        (Inst *[]){ir_bitcast(body, SCALAR_U16, low), ir_bitcast(body, SCALAR_U16, high)});
}

Memory *new_shared(Tiler *tiler, const char *name, int64_t bytes, int alignment) {
    Memory *memory = ir_memory(tiler->body, SPACE_SHARED, bytes, alignment);
    memory->name = name;
    memory->written = true;
    return memory;
}

Memory *workspace(Tiler *tiler, int64_t bytes) {
    if (!tiler->workspace)
        tiler->workspace = new_shared(tiler, "workspace", 0, SWIZZLE_BYTES);
    if (tiler->workspace->size < bytes)
        tiler->workspace->size = bytes;
    return tiler->workspace;
}

Inst *address_in(Tiler *tiler, Memory *memory, Inst *const *address) {
    Inst *inst =
        ir_emit(tiler->body, OP_ADDRESS, memory->space == SPACE_SHARED ? SCALAR_U32 : SCALAR_U64,
                memory->rank + 1, address);
    inst->memory = memory;
    return inst;
}

Inst *shared_address(Tiler *tiler, Memory *memory, Inst *offset) {
    Inst *start = address_in(tiler, memory, (Inst *[]){ir_i64(tiler->body, 0)});
    return offset ? ir_binary(tiler->body, OP_ADD, start, offset) : start;
}

// A constant that is added last can become part of the instruction.
static Inst *wide_offset(Body *body, Inst *offset) {
    if (!offset)
        return ir_i64(body, 0);
    if (offset->op == OP_ADD && inst_constant(offset->operands[1], NULL))
        return ir_with(body, OP_ADD, wide_offset(body, offset->operands[0]),
                       constant_or_zero(offset->operands[1]));
    return ir_convert(body, SCALAR_I64, offset);
}

Inst *load_shared(Tiler *tiler, Memory *memory, Inst *offset, Scalar type, int elements) {
    return ir_load(tiler->body, memory, (Inst *[]){wide_offset(tiler->body, offset)}, type,
                   elements);
}

void store_shared(Tiler *tiler, Memory *memory, Inst *offset, Inst *const *values, int elements) {
    ir_store(tiler->body, memory, (Inst *[]){wide_offset(tiler->body, offset)}, values, elements);
}

// The 16-byte pieces of a row change places by the row's low bits. TMA writes that, wgmma reads it
// along either axis, and eight rows at one column meet in no bank.
Inst *swizzled(Body *body, int panel_rows, Inst *row, int more_rows, Inst *byte, int more_bytes) {
    enum { PHASES = SWIZZLE_BYTES / PANEL_BYTES };
    int panel_size = panel_rows * PANEL_BYTES;
    row = ir_with(body, OP_ADD, row, more_rows % PHASES);
    byte = ir_with(body, OP_ADD, byte, more_bytes % PANEL_BYTES);
    Inst *twist =
        ir_with(body, OP_MULTIPLY, ir_with(body, OP_REMAINDER, row, PHASES), WIDEST_ACCESS);
    Inst *within = ir_binary(body, OP_XOR, ir_with(body, OP_REMAINDER, byte, PANEL_BYTES), twist);
    Inst *panel =
        ir_with(body, OP_MULTIPLY, ir_with(body, OP_DIVIDE, byte, PANEL_BYTES), panel_size);
    Inst *start = ir_binary(body, OP_ADD, panel, ir_with(body, OP_MULTIPLY, row, PANEL_BYTES));
    return ir_with(body, OP_ADD, ir_binary(body, OP_ADD, start, within),
                   more_bytes / PANEL_BYTES * panel_size + more_rows / PHASES * SWIZZLE_BYTES);
}

Inst *tensor_map(Tiler *tiler, const Memory *buffer, int axis, int rows) {
    Body *body = tiler->body;
    TensorMap wanted = {buffer->rank, (int)buffer->element_size, {1, 1, 1, 1}};
    wanted.box[axis] = rows;
    wanted.box[buffer->rank - 1] = PANEL_BYTES / wanted.element_size;
    Memory *found = NULL;
    LIST_EACH (memory, &body->memories)
        if ((*memory)->map && (*memory)->parameter == buffer->parameter &&
            memcmp((*memory)->map, &wanted, sizeof wanted) == 0)
            found = *memory;
    if (!found) {
        found = ir_memory(body, SPACE_ARGUMENT, KILN_RT_MAP_BYTES, KILN_RT_MAP_ALIGNMENT);
        found->parameter = buffer->parameter;
        found->map = arena_copy(body->arena, &wanted, sizeof wanted);
    }
    return address_in(tiler, found, (Inst *[]){ir_i64(body, 0)});
}

Inst *is_aligned_for_boxes(Tiler *tiler, Memory *buffer, Inst *const *address) {
    Body *body = tiler->body;
    Inst *start[MAX_RANK + 1];
    Inst *elements = as_u32(body, address[buffer->rank - 1]);
    for (int i = 0; i <= MAX_RANK; i++)
        start[i] = ir_i64(body, 0);
    for (int axis = 0; axis < buffer->rank - 1; axis++) {
        Inst *stride = ir_input(body, SCALAR_I64, INPUT_STRIDE, buffer->parameter, axis);
        // An axis of one element is never stepped along, so its stride may be anything.
        stride = ir_select(body, ir_with(body, OP_LESS_EQUAL, buffer->extents[axis], 1), start[0],
                           stride);
        elements = ir_binary(body, OP_OR, elements, as_u32(body, stride));
    }
    Inst *bytes = ir_binary(body, OP_OR, as_u32(body, address_in(tiler, buffer, start)),
                            ir_with(body, OP_MULTIPLY, elements, buffer->element_size));
    return ir_with(body, OP_EQUAL, ir_with(body, OP_AND, bytes, WIDEST_ACCESS - 1), 0);
}

const char *box_coordinates(Tiler *tiler, const Memory *buffer, Inst *const *address,
                            InstList *operands) {
    Body *body = tiler->body;
    int first = operands->count;
    for (int axis = buffer->rank - 1; axis >= 0; axis--)
        list_push(body->arena, operands, ir_convert(body, SCALAR_I32, address[axis]));
    return ptx_list(body->arena, first, buffer->rank);
}
