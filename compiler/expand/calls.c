// Builds a pipeline's calls of libkiln. Their records are put together in one local memory, which
// each call uses afresh.
#include "expand/expander.h"

#include <kiln/abi.h>
#include <stddef.h>
#include <string.h>

enum { RECORD_ALIGNMENT = 16, WORD = sizeof(int64_t) };

static Inst *address_in(Expander *expander, Memory *memory, Inst *offset) {
    Inst *pointer = ir_emit(expander->body, OP_POINTER, SCALAR_U64, 0, NULL);
    pointer->memory = memory;
    return ir_binary(expander->body, OP_ADD, pointer,
                     ir_convert(expander->body, SCALAR_U64, offset));
}

Inst *text_pointer(Expander *expander, const char *text) {
    Memory *memory = ir_memory(expander->body, SPACE_CONSTANT, (int64_t)strlen(text) + 1, 1);
    memory->data = (const unsigned char *)text;
    return address_in(expander, memory, ir_i64(expander->body, 0));
}

static Memory *growing_memory(Expander *expander, Memory **memory) {
    if (!*memory) {
        *memory = ir_memory(expander->body, SPACE_LOCAL, 0, RECORD_ALIGNMENT);
        (*memory)->written = true;
    }
    return *memory;
}

Place new_record(Expander *expander, const Type *type, int64_t size) {
    Memory *records = growing_memory(expander, &expander->records);
    Place record = place_in(&expander->builder, records, type);
    record.address[0] = ir_i64(expander->body, expander->records_used);
    expander->records_used += (size + RECORD_ALIGNMENT - 1) & -RECORD_ALIGNMENT;
    records->size = expander->records_used > records->size ? expander->records_used : records->size;
    return record;
}

void store_in_record(Expander *expander, Place record, int64_t offset, Inst *value) {
    Inst *at = ir_with(expander->body, OP_ADD, record.address[0], offset);
    ir_store(expander->body, record.memory, &at, &value, 1);
}

Inst *pointer_to(Expander *expander, Place record) {
    return address_in(expander, record.memory, record.address[0]);
}

static Place shape_record(Expander *expander, int rank, Inst *const *shape) {
    Place record = new_record(expander, NULL, sizeof(kiln_rt_buffer));
    for (int axis = 0; axis < rank; axis++)
        store_in_record(expander, record, (int64_t)axis * WORD, shape[axis]);
    return record;
}

Inst *buffer_record(Expander *expander, const Operand *operand) {
    Place record = shape_record(expander, operand->rank, operand->shape);
    if (operand->kind == OPERAND_STORED) {
        for (int axis = 0; axis < operand->rank; axis++)
            store_in_record(expander, record,
                            (int64_t)offsetof(kiln_rt_buffer, strides) + (int64_t)axis * WORD,
                            operand->strides[axis]);
        store_in_record(expander, record, offsetof(kiln_rt_buffer, address), operand->address);
        store_in_record(expander, record, offsetof(kiln_rt_buffer, slot), operand->owner);
    }
    return pointer_to(expander, record);
}

void call_step(Expander *expander, HostCall call, int count, Inst *const *operands) {
    call.kind = HOST_STEP;
    Inst *inst = ir_emit(expander->body, OP_CALL, SCALAR_U32, count, operands);
    inst->call = arena_copy(expander->arena, &call, sizeof call);
    inst->site = expander->statement;
    expander->records_used = 0;
}

void add_remark(Expander *expander, const char *label, const char *remark) {
    call_step(expander, (HostCall){.label = label, .remark = remark, .is_minor = true}, 0, NULL);
}

#define CALL(expander, details, ...)                                                               \
    call_step((expander), (details), COUNT_OF(((Inst *[]){__VA_ARGS__})), (Inst *[]){__VA_ARGS__})

static Inst *u32(Expander *expander, int64_t value) {
    return ir_integer(expander->body, SCALAR_U32, value);
}

static int new_cell(Expander *expander) {
    Memory *cells = growing_memory(expander, &expander->body->scratch);
    int cell = (int)(cells->size / (int64_t)sizeof(kiln_rt_scratch));
    cells->size += sizeof(kiln_rt_scratch);
    cells->holds_scratch = true;
    return cell;
}

static Inst *cell_offset(Expander *expander, int cell, size_t member) {
    return ir_i64(expander->body, (int64_t)((size_t)cell * sizeof(kiln_rt_scratch) + member));
}

static Inst *cell_pointer(Expander *expander, int cell) {
    return address_in(expander, expander->body->scratch, cell_offset(expander, cell, 0));
}

static Inst *cell_member(Expander *expander, int cell, size_t member) {
    Inst *offset = cell_offset(expander, cell, member);
    return ir_load(expander->body, expander->body->scratch, &offset, SCALAR_I64, 1);
}

// Takes the view that libkiln has left in the cell.
static const Operand *take_view(Expander *expander, int cell, Operand *operand) {
    operand->address = cell_member(expander, cell, offsetof(kiln_rt_buffer, address));
    operand->owner = cell_member(expander, cell, offsetof(kiln_rt_buffer, slot));
    for (int axis = 0; axis < operand->rank; axis++)
        operand->strides[axis] =
            cell_member(expander, cell, offsetof(kiln_rt_buffer, strides) + (size_t)axis * WORD);
    // One value is small enough that libkiln would keep it anyway.
    if (operand->rank)
        list_push(expander->arena, &expander->held, cell);
    return operand;
}

const Operand *new_scratch(Expander *expander, const Type *element, int rank, Inst *const *shape,
                           Span span) {
    Operand *scratch = NEW(expander->arena, Operand, OPERAND_STORED, element, rank, .span = span);
    scratch->origin = scratch;
    for (int axis = 0; axis < rank; axis++)
        scratch->shape[axis] = shape[axis];
    int cell = new_cell(expander);
    scratch->cell = cell + 1;
    HostCall call = {
        .function = "kiln_rt_hold", .label = rank ? "scratch" : NULL, .is_minor = true};
    call.remark = arena_printf(expander->arena, "for %s", quote(&expander->builder, span));
    Inst *like = pointer_to(expander, shape_record(expander, rank, shape));
    CALL(expander, call, expander->name, cell_pointer(expander, cell), like, u32(expander, rank),
         u32(expander, element->size));
    take_view(expander, cell, scratch);
    make_dense(expander, scratch);
    return scratch;
}

const Operand *current_scratch(Expander *expander, const Operand *scratch) {
    Operand *now = copy_operand(expander, scratch);
    now->address = cell_member(expander, scratch->cell - 1, offsetof(kiln_rt_buffer, address));
    now->owner = cell_member(expander, scratch->cell - 1, offsetof(kiln_rt_buffer, slot));
    return now;
}

// Each cell then gives back the other's memory.
void trade_memory(Expander *expander, const Operand *first, const Operand *second) {
    int cells[] = {first->cell - 1, second->cell - 1};
    for (size_t member = 0; member < sizeof(kiln_rt_scratch); member += WORD) {
        Inst *words[] = {cell_member(expander, cells[0], member),
                         cell_member(expander, cells[1], member)};
        for (int i = 0; i < 2; i++)
            ir_store(expander->body, expander->body->scratch,
                     (Inst *[]){cell_offset(expander, cells[i], member)}, &words[!i], 1);
    }
}

void release_scratch(Expander *expander, int keep) {
    while (expander->held.count > keep) {
        Inst *cell = cell_pointer(expander, expander->held.items[--expander->held.count]);
        CALL(expander, (HostCall){.function = "kiln_rt_release"}, cell);
    }
}

void forget_mirror(Expander *expander, const Operand *written) {
    if (written->mirror)
        ir_set(expander->body, written->mirror->is_fresh, ir_bool(expander->body, false));
}

void clear_operand(Expander *expander, const Operand *operand) {
    HostCall call = {.function = "kiln_rt_clear",
                     .label = "clear",
                     .remark = quote(&expander->builder, operand->span)};
    Inst *buffer = buffer_record(expander, operand);
    CALL(expander, call, buffer, u32(expander, operand->rank),
         u32(expander, operand->element->size));
    forget_mirror(expander, operand);
}

const Operand *arranged(Expander *expander, const Operand *stored, int rank, Inst *const *shape,
                        bool may_copy) {
    int cell = new_cell(expander);
    HostCall call = {.function = "kiln_rt_arrange"};
    if (may_copy && stored->layout != LAYOUT_DENSE) {
        call.label = "copy";
        call.remark = arena_printf(expander->arena, "%s, only if it is broadcast or has gaps",
                                   quote(&expander->builder, stored->span));
    }
    Inst *from = buffer_record(expander, stored);
    Inst *like = pointer_to(expander, shape_record(expander, rank, shape));
    CALL(expander, call, expander->name, cell_pointer(expander, cell), from,
         u32(expander, stored->rank), u32(expander, stored->element->size), like,
         u32(expander, rank), u32(expander, may_copy));
    Operand *view = copy_operand(expander, stored);
    view->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        view->shape[axis] = shape[axis];
    view->absent = view->backwards = 0;
    view->has_gaps = false;
    view->layout = stored->layout == LAYOUT_DENSE ? LAYOUT_DENSE : LAYOUT_ROWS;
    take_view(expander, cell, view);
    view->strides[rank - 1] = ir_i64(expander->body, 1);
    return view;
}

void put_back(Expander *expander, const Operand *stored, const Operand *arrangement) {
    HostCall call = {.function = "kiln_rt_put_back", .label = "copy"};
    call.remark = arena_printf(expander->arena, "back to %s, only if it was copied",
                               quote(&expander->builder, stored->span));
    Inst *to = buffer_record(expander, stored);
    Inst *from = buffer_record(expander, arrangement);
    CALL(expander, call, to, from, u32(expander, stored->rank),
         u32(expander, stored->element->size));
}

const Operand *separated(Expander *expander, const Operand *stored, const Operand *written,
                         bool may_equal) {
    int cell = new_cell(expander);
    HostCall call = {.function = "kiln_rt_separate", .label = "copy"};
    call.remark = arena_printf(expander->arena, "%s, only if it overlaps %s",
                               quote(&expander->builder, stored->span),
                               quote(&expander->builder, written->span));
    Inst *from = buffer_record(expander, stored);
    Inst *other = buffer_record(expander, written);
    CALL(expander, call, expander->name, cell_pointer(expander, cell), from,
         u32(expander, stored->rank), u32(expander, stored->element->size), other,
         u32(expander, written->rank), u32(expander, written->element->size),
         u32(expander, may_equal));
    Operand *view = copy_operand(expander, stored);
    view->mirror = NULL;
    take_view(expander, cell, view);
    if (view->rank && is_one(stored->strides[view->rank - 1]))
        view->strides[view->rank - 1] = stored->strides[view->rank - 1];
    return view;
}

static Value read_back(Expander *expander, const Operand *stored) {
    const Type *type = stored->element;
    HostCall call = {.function = "kiln_rt_read", .label = "wait"};
    call.remark = arena_printf(expander->arena, "for %s, which %s needs%s",
                               quote(&expander->builder, stored->span), expander->need,
                               stored->mirror ? ", unless the host has it already" : "");
    Memory *memory = ir_memory(expander->body, SPACE_LOCAL, type->size, type->alignment);
    memory->written = true;
    Place place = place_in(&expander->builder, memory, type);
    CALL(expander, call, expander->name, pointer_to(expander, place), stored->address,
         ir_i64(expander->body, type->size));
    return read_place(&expander->builder, place);
}

Value wait_for(Expander *expander, const Operand *stored) {
    Body *body = expander->body;
    const Mirror *mirror = stored->mirror;
    if (!mirror)
        return read_back(expander, stored);
    Open stale = ir_if(body, ir_unary(body, OP_NOT, ir_get(body, mirror->is_fresh)));
    ir_set(body, mirror->value, read_back(expander, stored).lanes[0]);
    ir_set(body, mirror->is_fresh, ir_bool(body, true));
    ir_close(body, stale);
    return scalar_value(ir_get(body, mirror->value));
}
