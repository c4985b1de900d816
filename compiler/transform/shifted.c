// Loads a run of narrow cells whose alignment is unknown: as the aligned words that it lies in,
// each pair of which is then shifted into place.
#include "transform/guards.h"
#include "transform/strips.h"

enum { WORD_BYTES = 4, LEAST_SHIFTED_BYTES = 8 };

// How many of these cells, from the first, make a run that is worth it; or 0.
static int measure_run(Cell *const *cells, int count) {
    int size = scalar_info[cells[0]->type].size;
    int length = 1;
    while (length < count && cells[length]->loaded && cells[length]->type == cells[0]->type &&
           cells[length]->offset == cells[length - 1]->offset + size)
        length++;
    return cells[0]->loaded && size < WORD_BYTES && length * size >= LEAST_SHIFTED_BYTES ? length
                                                                                         : 0;
}

static Inst *shifted_word(Body *body, Inst *low, Inst *high, Inst *bits) {
    Inst *both = ir_binary(body, OP_OR, ir_convert(body, SCALAR_U64, low),
                           ir_with(body, OP_SHIFT_LEFT, ir_convert(body, SCALAR_U64, high), 32));
    return ir_convert(body, SCALAR_U32,
                      ir_binary(body, OP_SHIFT_RIGHT, both, ir_convert(body, SCALAR_U64, bits)));
}

static void load_run(Body *body, const Strip *strip, Cell **cells, int count) {
    Memory *memory = strip->memory;
    int size = scalar_info[cells[0]->type].size;
    int word_count = (count * size + WORD_BYTES - 1) / WORD_BYTES;
    Chunk *chunks = NEW_ARRAY(body->arena, Chunk, word_count);
    for (int i = 0; i < count; i++) {
        Chunk *chunk = cells[i]->chunk = &chunks[i * size / WORD_BYTES];
        if (!chunk->count++) {
            *chunk = (Chunk){cells[i]->offset, WORD_BYTES,
                             cells + i,        1,
                             SCALAR_U32,       {ir_register(body, SCALAR_U32)}};
            ir_set(body, chunk->words[0], ir_zero(body, SCALAR_U32));
        }
    }
    Inst *address[MAX_RANK + 1];
    int slack = WORD_BYTES - size;
    address_in_strip(body, strip, cells[0]->offset - slack, address);
    Open row = ir_if(body, rows_exist(body, memory, address));
    Open whole = ir_if(
        body, bytes_exist(body, memory, address, slack + (int64_t)(word_count + 1) * WORD_BYTES));
    address_in_strip(body, strip, cells[0]->offset, address);
    Inst *past = bytes_past_alignment(body, memory, address, WORD_BYTES);
    Inst *start = ir_binary(body, OP_SUBTRACT, address[memory->rank], past);
    Inst *low = NULL;
    for (int i = 0; i <= word_count; i++) {
        address[memory->rank] = ir_with(body, OP_ADD, start, (Wide)i * WORD_BYTES);
        Inst *high = ir_load(body, memory, address, SCALAR_U32, 1);
        if (low)
            ir_set(body, chunks[i - 1].words[0],
                   shifted_word(body, low, high, ir_with(body, OP_MULTIPLY, past, 8)));
        low = high;
    }
    ir_else(body, whole);
    for (int i = 0; i < word_count; i++)
        load_cells_at_edge(body, strip, &chunks[i]);
    ir_close(body, row);
}

void load_shifted_runs(Body *body, const Strip *strip) {
    if (form_alignment(&strip->position, strip->memory->best_alignment) >= WORD_BYTES)
        return;
    for (int first = 0; first < strip->cells.count;) {
        Cell **cells = strip->cells.items + first;
        int length = measure_run(cells, strip->cells.count - first);
        body->site = cells[0]->access->site;
        if (length)
            load_run(body, strip, cells, length);
        first += length ? length : 1;
    }
}
