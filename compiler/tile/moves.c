// Moves a chunk's elements to and from memory. Only that is guarded, and only at an edge: the
// arithmetic runs for absent elements too, on zeros.
#include "tile/tiler.h"

#include <stdlib.h>
#include <string.h>

typedef struct Mover {
    Tiler *tiler;
    Chunk *chunk;
    int first_id, first_memory;
    Table values; // by what they are made of, so that equal addresses are one
    Table known;  // loads
    MoveList loads;
    Region *before; // where addresses go
    int row, column;
} Mover;

static Inst *unique_value(Mover *mover, const Inst *model, Inst *const *operands) {
    uint64_t key[5] = {(uint64_t)model->op << 32 | model->type << 16 | model->primitive,
                       model->bits};
    for (int i = 0; i < model->count; i++)
        key[2 + i] = (uint64_t)operands[i]->id;
    Body *body = mover->tiler->body;
    Inst *value = table_get(&mover->values, key, sizeof key);
    if (!value) {
        value = ir_append(body, inst_duplicate(body, model));
        memcpy((void *)value->operands, (const void *)operands,
               (size_t)model->count * sizeof(Inst *));
        table_put(body->arena, &mover->values, key, sizeof key, value);
    }
    return value;
}

static Inst *lifted(Mover *mover, Inst *value) {
    if (inst_is_leaf(value) || value->id < mover->first_id)
        return value;
    Inst *operands[3];
    for (int i = 0; i < value->count; i++)
        operands[i] = lifted(mover, value->operands[i]);
    return unique_value(mover, value, operands);
}

// Gives a coordinate less its constant term.
static Inst *variable_term(Mover *mover, Inst *value, int64_t *constant) {
    Inst *zero = ir_i64(mover->tiler->body, 0);
    bool scales = value->op == OP_MULTIPLY && inst_constant(value->operands[1], NULL);
    *constant = constant_or_zero(value);
    if (inst_constant(value, NULL) || (scales && value->operands[1] == zero))
        return zero;
    if (!scales && value->op != OP_ADD)
        return lifted(mover, value);
    int64_t other = constant_or_zero(value->operands[1]);
    Inst *terms[] = {variable_term(mover, value->operands[0], constant),
                     scales ? value->operands[1]
                            : variable_term(mover, value->operands[1], &other)};
    *constant = (int64_t)(scales ? (uint64_t)*constant * (uint64_t)other
                                 : (uint64_t)*constant + (uint64_t)other);
    if (terms[0] == zero || terms[1] == zero)
        return terms[0] == zero && !scales ? terms[1] : terms[0];
    return unique_value(mover, value, terms);
}

static Move find_move(Mover *mover, Inst *access) {
    Body *body = mover->tiler->body;
    const Memory *memory = access->memory;
    Move move = {access, .row = mover->row, .column = mover->column};
    for (int i = 0; i <= memory->rank; i++) {
        int64_t constant;
        move.address[i] = variable_term(mover, access->operands[i], &constant);
        if (i == memory->rank || (i == memory->rank - 1 && !memory->strided))
            move.position += (int64_t)((uint64_t)constant *
                                       (uint64_t)(i == memory->rank ? 1 : memory->element_size));
        else if (constant)
            move.address[i] =
                unique_value(mover,
                             &(Inst){OP_ADD, SCALAR_I64, .elements = 1, .count = 2,
                                     .operands = (Inst *[]){move.address[i], move.address[i]}},
                             (Inst *[]){move.address[i], ir_i64(body, constant)});
    }
    return move;
}

// Presence ends once on each axis. So an element can share the load of one that is no further on
// along either, which is present whenever it is.
static Inst *take_out(Body *body, Inst *inst, void *context) {
    Mover *mover = context;
    if (!inst_is(inst, ACCESSES) || inst->memory->id >= mover->first_memory)
        return ir_append(body, inst);
    Region *element = body->region;
    body->region = mover->before;
    Move move = find_move(mover, inst);
    body->region = element;
    if (inst->op == OP_STORE) {
        list_push(body->arena, &mover->chunk->stores, move);
        return NULL;
    }
    uint64_t key[3 + MAX_RANK + 1] = {(uint64_t)inst->memory->id, inst->type,
                                      (uint64_t)move.position};
    for (int i = 0; i <= inst->memory->rank; i++)
        key[3 + i] = (uint64_t)move.address[i]->id;
    const Move *earlier = table_get(&mover->known, key, sizeof key);
    Register *reg = earlier && earlier->column <= move.column ? earlier->reg : NULL;
    if (!reg) {
        reg = move.reg = ir_register(body, inst->type);
        table_put(body->arena, &mover->known, key, sizeof key,
                  arena_copy(body->arena, &move, sizeof move));
        move.access = arena_copy(body->arena, inst, sizeof *inst);
        list_push(body->arena, &mover->loads, move);
    }
    *inst =
        (Inst){OP_GET,     inst->type,          .id = inst->id, .elements = 1, .site = inst->site,
               .reg = reg, .range = inst->range};
    return ir_append(body, inst);
}

static int compare_rows(const Move *first, const Move *second) {
    const Inst *one = first->access, *other = second->access;
    int order = one->memory != other->memory ? one->memory->id - other->memory->id
                                             : (int)one->type - (int)other->type;
    for (int i = 0; !order && i <= one->memory->rank; i++)
        order = first->address[i]->id - second->address[i]->id;
    return order;
}

static int compare_moves(const void *one, const void *other) {
    const Move *first = one, *second = other;
    int order = compare_rows(first, second);
    if (!order && first->position != second->position)
        order = first->position < second->position ? -1 : 1;
    return order ? order : first->access->id - second->access->id;
}

// How many neighbours one access can move, from this one on.
static int width_at(const MoveList *moves, int start) {
    const Move *first = &moves->items[start];
    const Inst *access = first->access;
    int size = scalar_info[access->type].size;
    bool is_wide = access->memory->space == SPACE_GLOBAL || access->memory->space == SPACE_SHARED;
    int count = 1;
    while (is_wide && access->type != SCALAR_BOOL && count * size < WIDEST_ACCESS &&
           start + count < moves->count && !compare_rows(first, first + count) &&
           first[count].position == first->position + (int64_t)count * size)
        count++;
    return 1 << (31 - __builtin_clz((unsigned)count));
}

static void address_of_move(Body *body, const Move *move, Inst **address) {
    int rank = move->access->memory->rank;
    memcpy((void *)address, (const void *)move->address, sizeof move->address);
    address[rank] = ir_with(body, OP_ADD, address[rank], move->position);
}

static void emit_move(Body *body, const Move *first, int width) {
    const Inst *model = first->access;
    Inst *address[MAX_RANK + 1], *values[WIDEST_ACCESS];
    body->site = model->site;
    address_of_move(body, first, address);
    Inst *load = first->reg ? ir_load(body, model->memory, address, model->type, width) : NULL;
    for (int i = 0; i < width; i++)
        if (load)
            ir_set(body, first[i].reg, ir_extract(body, load, i));
        else
            values[i] = first[i].access->operands[model->count - 1];
    if (!load)
        ir_store(body, model->memory, address, values, width);
}

// LLVM finds which of these tests are the same.
static Inst *are_aligned(Tiler *tiler, const MoveList *moves) {
    Body *body = tiler->body;
    Inst *stray = ir_zero(body, SCALAR_U32);
    const Move *tested = NULL;
    int tested_bytes = 0;
    for (int i = 0, width; i < moves->count; i += width) {
        const Move *move = &moves->items[i];
        width = width_at(moves, i);
        int bytes = width * scalar_info[move->access->type].size;
        if (width == 1 || (tested && !compare_rows(tested, move) && bytes <= tested_bytes &&
                           (move->position - tested->position) % bytes == 0))
            continue;
        tested = move;
        tested_bytes = bytes;
        Inst *address[MAX_RANK + 1];
        address_of_move(body, move, address);
        Inst *low = as_u32(body, address_in(tiler, move->access->memory, address));
        stray = ir_binary(body, OP_OR, stray, ir_with(body, OP_AND, low, bytes - 1));
    }
    return ir_with(body, OP_EQUAL, stray, 0);
}

static void emit_moves(Tiler *tiler, const Chunk *chunk, MoveList moves) {
    Body *body = tiler->body;
    if (!moves.count)
        return;
    qsort(moves.items, (size_t)moves.count, sizeof(Move), compare_moves);
    Inst *is_whole = ir_binary(body, OP_AND, chunk->has[ROWS][chunk->count[ROWS] - 1],
                               chunk->has[COLUMNS][chunk->count[COLUMNS] - 1]);
    Open branch = ir_if(body, ir_binary(body, OP_AND, is_whole, are_aligned(tiler, &moves)));
    for (int i = 0; i < moves.count; i += width_at(&moves, i))
        emit_move(body, &moves.items[i], width_at(&moves, i));
    ir_else(body, branch);
    LIST_EACH (move, &moves) {
        if (move->reg)
            ir_set(body, move->reg, ir_zero(body, move->reg->type));
        Open guard = ir_if(body, ir_binary(body, OP_AND, chunk->has[ROWS][move->row],
                                           chunk->has[COLUMNS][move->column]));
        emit_move(body, move, 1);
        ir_close(body, guard);
    }
    ir_close(body, branch);
}

void run_unguarded(Tiler *tiler, Chunk *chunk) {
    Body *body = tiler->body;
    const Sweep *sweep = chunk->sweep;
    Mover mover = {tiler, chunk, body->next_id, body->memories.count};
    Region *outside = mover.before = body->region;
    Region all = {0};
    for (int i = 0; i < chunk->count[ROWS] * chunk->count[COLUMNS]; i++) {
        mover.row = i / chunk->count[COLUMNS];
        mover.column = i % chunk->count[COLUMNS];
        Inst *index[2];
        index[ROWS ^ sweep->is_turned] = chunk->index[ROWS][mover.row];
        index[COLUMNS ^ sweep->is_turned] = chunk->index[COLUMNS][mover.column];
        Region element = {0};
        body->region = &element;
        chunk->values[i] = do_work(tiler, sweep->work, index);
        region_rewrite(body, &element, take_out, &mover);
        body->region = &all;
        ir_append_all(body, &element);
    }
    body->region = outside;
    emit_moves(tiler, chunk, mover.loads);
    ir_append_all(body, &all);
}

void store_moves(Tiler *tiler, const Chunk *chunk) {
    emit_moves(tiler, chunk, chunk->stores);
}
