// Cuts a strip into aligned chunks, and loads and stores those.
#include "transform/guards.h"
#include "transform/strips.h"

typedef LIST(Chunk *) ChunkList;

static int size_of(Scalar type) {
    return scalar_info[type].size;
}

static Scalar word_for(const Chunk *chunk) {
    int size = chunk->width < 4 ? (int)chunk->width : 4;
    bool uniform = true;
    for (int i = 0; i < chunk->count; i++) {
        uniform &= chunk->cells[i]->type == chunk->cells[0]->type;
        if (size_of(chunk->cells[i]->type) > size)
            size = size_of(chunk->cells[i]->type);
    }
    return uniform && size_of(chunk->cells[0]->type) == size ? chunk->cells[0]->type
                                                             : unsigned_of_size(size);
}

// A load may fetch bytes that it does not need, if it needs most; a store may not.
static void cut(Body *body, Cell **cells, int count, int64_t width, bool stores,
                ChunkList *chunks) {
    for (int first = 0, end = 0; first < count; first = end) {
        int64_t start = (int64_t)floor_divide(cells[first]->offset, width) * width;
        int64_t used = 0;
        for (; end < count && cells[end]->offset < start + width; end++)
            used += size_of(cells[end]->type);
        if (end - first > 1 && (stores ? used < width : 2 * used <= width)) {
            cut(body, cells + first, end - first, width / 2, stores, chunks);
            continue;
        }
        Chunk *chunk = NEW(body->arena, Chunk, start, width, cells + first, end - first);
        chunk->word = word_for(chunk);
        list_push(body->arena, chunks, chunk);
    }
}

static ChunkList chunks_of(Body *body, const Strip *strip, bool stores) {
    LIST(Cell *) cells = {0};
    LIST_EACH (cell, &strip->cells)
        if (stores ? (*cell)->stored : (*cell)->loaded && !(*cell)->chunk)
            list_push(body->arena, &cells, *cell);
    ChunkList chunks = {0};
    Memory *memory = strip->memory;
    // With fewer cells than that, the first of them may not be the one that is aligned.
    if (stores && cells.count && cells.count * size_of(cells.items[0]->type) == memory->peeled) {
        Chunk *chunk = NEW(body->arena, Chunk, cells.items[0]->offset, memory->peeled, cells.items,
                           cells.count);
        chunk->word = word_for(chunk);
        list_push(body->arena, &chunks, chunk);
        return chunks;
    }
    cut(body, cells.items, cells.count, form_alignment(&strip->position, memory->best_alignment),
        stores, &chunks);
    LIST_EACH (chunk, &chunks)
        if ((*chunk)->count > 1 && (*chunk)->width > memory->alignment)
            memory->alignment = (*chunk)->width;
    return chunks;
}

void address_in_strip(Body *body, const Strip *strip, int64_t offset, Inst **address) {
    int rank = strip->memory->rank;
    for (int i = 0; i <= rank; i++)
        address[i] = strip->leader->operands[i];
    address[rank] = ir_with(body, OP_ADD, address[rank], offset - strip->position.constant);
}

static int word_count(const Chunk *chunk) {
    return (int)chunk->width / size_of(chunk->word);
}

static int word_of(const Chunk *chunk, const Cell *cell) {
    return (int)(cell->offset - chunk->offset) / size_of(chunk->word);
}

static int shift_of(const Chunk *chunk, const Cell *cell) {
    return (int)(cell->offset - chunk->offset) % size_of(chunk->word) * 8;
}

static Inst *unpack(Body *body, const Chunk *chunk, const Cell *cell, Inst *word) {
    if (chunk->word == cell->type)
        return word;
    word = ir_with(body, OP_SHIFT_RIGHT, word, shift_of(chunk, cell));
    return ir_bitcast(body, cell->type,
                      ir_convert(body, unsigned_of_size(size_of(cell->type)), word));
}

// Adds a cell to a word that has zeros in its place.
static Inst *pack(Body *body, const Chunk *chunk, const Cell *cell, Inst *word, Inst *value) {
    if (chunk->word == cell->type)
        return value;
    value = ir_bitcast(body, unsigned_of_size(size_of(cell->type)), value);
    value =
        ir_with(body, OP_SHIFT_LEFT, ir_convert(body, chunk->word, value), shift_of(chunk, cell));
    return ir_binary(body, OP_OR, word, value);
}

static Inst *load_cell(Body *body, const Strip *strip, const Cell *cell) {
    return load_if_present(body, strip->memory, cell->access->operands, cell->type);
}

void load_cells_at_edge(Body *body, const Strip *strip, Chunk *chunk) {
    for (int i = 0; i < chunk->count; i++) {
        Cell *cell = chunk->cells[i];
        Register *word = chunk->words[word_of(chunk, cell)];
        Inst *value = load_at_edge(body, strip->memory, cell->access->operands, cell->type);
        ir_set(body, word, pack(body, chunk, cell, ir_get(body, word), value));
        cell->chunk = chunk;
    }
}

static void load_chunk(Body *body, const Strip *strip, Chunk *chunk) {
    Inst *address[MAX_RANK + 1];
    address_in_strip(body, strip, chunk->offset, address);
    for (int i = 0; i < word_count(chunk); i++) {
        chunk->words[i] = ir_register(body, chunk->word);
        ir_set(body, chunk->words[i], ir_zero(body, chunk->word));
    }
    Open row = ir_if(body, rows_exist(body, strip->memory, address));
    Open whole = ir_if(body, bytes_exist(body, strip->memory, address, chunk->width));
    Inst *load = ir_load(body, strip->memory, address, chunk->word, word_count(chunk));
    for (int i = 0; i < word_count(chunk); i++)
        ir_set(body, chunk->words[i], ir_extract(body, load, i));
    ir_else(body, whole);
    load_cells_at_edge(body, strip, chunk);
    ir_close(body, row);
}

void load_strip(Body *body, Strip *strip) {
    load_shifted_runs(body, strip);
    ChunkList chunks = chunks_of(body, strip, false);
    LIST_EACH (chunk, &chunks) {
        body->site = (*chunk)->cells[0]->access->site;
        if ((*chunk)->count > 1)
            load_chunk(body, strip, *chunk);
        else
            (*chunk)->cells[0]->alone = load_cell(body, strip, (*chunk)->cells[0]);
    }
}

Inst *loaded_value(Body *body, const Cell *cell) {
    const Chunk *chunk = cell->chunk;
    return chunk ? unpack(body, chunk, cell, ir_get(body, chunk->words[word_of(chunk, cell)]))
                 : cell->alone;
}

static void store_cells(Body *body, const Strip *strip, const Chunk *chunk) {
    for (int i = 0; i < chunk->count; i++) {
        const Cell *cell = chunk->cells[i];
        Open dirty = ir_if(body, ir_get(body, cell->dirty));
        ir_store(body, strip->memory, cell->access->operands, (Inst *[]){ir_get(body, cell->value)},
                 1);
        ir_close(body, dirty);
    }
}

// With `old`, a load of the chunk, cells that were not stored to keep their values.
static void gather_words(Body *body, const Chunk *chunk, Inst *old, Inst **words) {
    for (int i = 0; i < CHUNK_WORDS; i++)
        words[i] = ir_zero(body, chunk->word);
    for (int i = 0; i < chunk->count; i++) {
        const Cell *cell = chunk->cells[i];
        int word = word_of(chunk, cell);
        Inst *value = ir_get(body, cell->value);
        if (old)
            value = ir_select(body, ir_get(body, cell->dirty), value,
                              unpack(body, chunk, cell, ir_extract(body, old, word)));
        words[word] = pack(body, chunk, cell, words[word], value);
    }
}

static void store_words(Body *body, const Strip *strip, const Chunk *chunk, Inst **address,
                        Inst *old) {
    Inst *words[CHUNK_WORDS];
    gather_words(body, chunk, old, words);
    ir_store(body, strip->memory, address, words, word_count(chunk));
}

// Where no other thread has a claim on the chunk, the cells that stay are read and written back:
// the memory system would read them anyway, to fill in a partly written sector.
static void store_part(Body *body, const Strip *strip, const Chunk *chunk, Inst **address,
                       Inst *any) {
    Memory *memory = strip->memory;
    Open some = ir_if(body, any);
    Inst *blends =
        memory->own ? bytes_exist(body, memory, address, chunk->width) : ir_bool(body, false);
    Open whole = ir_if(body, blends);
    store_words(body, strip, chunk, address,
                ir_load(body, memory, address, chunk->word, word_count(chunk)));
    ir_else(body, whole);
    store_cells(body, strip, chunk);
    ir_close(body, some);
}

static void store_chunk(Body *body, const Strip *strip, const Chunk *chunk) {
    Inst *address[MAX_RANK + 1];
    address_in_strip(body, strip, chunk->offset, address);
    Inst *all = ir_bool(body, true);
    Inst *any = ir_bool(body, false);
    for (int i = 0; i < chunk->count; i++) {
        Inst *dirty = ir_get(body, chunk->cells[i]->dirty);
        all = ir_binary(body, OP_AND, all, dirty);
        any = ir_binary(body, OP_OR, any, dirty);
    }
    Open whole = ir_if(body, all);
    store_words(body, strip, chunk, address, NULL);
    ir_else(body, whole);
    store_part(body, strip, chunk, address, any);
    ir_close(body, whole);
}

// Whether the chunks are one run, and the next thread's are likely to follow it.
static bool is_worth_exchanging(const Strip *strip, const ChunkList *chunks) {
    int64_t bytes = (int64_t)chunks->count * WIDEST_ACCESS;
    if (chunks->count < 2 || chunks->count > MAX_EXCHANGED || bytes % strip->memory->element_size)
        return false;
    for (int i = 0; i < chunks->count; i++)
        if (chunks->items[i]->width != WIDEST_ACCESS || chunks->items[i]->count == 1 ||
            chunks->items[i]->offset != chunks->items[0]->offset + (int64_t)i * WIDEST_ACCESS)
            return false;
    for (int i = 0; i < strip->position.count; i++)
        if (strip->position.terms[i].factor == bytes)
            return true;
    return false;
}

static void gather_u32s(Body *body, const Chunk *chunk, Inst **halves) {
    Inst *words[CHUNK_WORDS];
    gather_words(body, chunk, NULL, words);
    int parts = CHUNK_WORDS / word_count(chunk);
    for (int i = 0; i < CHUNK_WORDS; i++) {
        Inst *bits = ir_bitcast(body, unsigned_of_size(size_of(chunk->word)), words[i / parts]);
        halves[i] = ir_convert(body, SCALAR_U32,
                               ir_with(body, OP_SHIFT_RIGHT, bits, (Wide)(i % parts) * 32));
    }
}

// Leaves a branch open for the warps that cannot exchange.
static void try_exchanging(Body *body, const Strip *strip, const ChunkList *chunks) {
    Inst *address[MAX_RANK + 1];
    Inst *words[MAX_EXCHANGED][CHUNK_WORDS];
    body->site = strip->leader->site;
    address_in_strip(body, strip, chunks->items[0]->offset, address);
    Inst *all = ir_bool(body, true);
    LIST_EACH (cell, &strip->cells)
        if ((*cell)->stored)
            all = ir_binary(body, OP_AND, all, ir_get(body, (*cell)->dirty));
    for (int i = 0; i < chunks->count; i++)
        gather_u32s(body, chunks->items[i], words[i]);
    Open together =
        ir_if(body, warp_stores_one_run(body, strip->memory, address, chunks->count, all));
    store_by_warp(body, strip->memory, address, chunks->count, words);
    ir_else(body, together);
}

void store_strip(Body *body, Strip *strip) {
    ChunkList chunks = chunks_of(body, strip, true);
    Region *outside = body->region;
    // A twin is used in a loop, where the lanes of a warp need not be together.
    if (!strip->memory->is_twin && is_worth_exchanging(strip, &chunks))
        try_exchanging(body, strip, &chunks);
    LIST_EACH (chunk, &chunks) {
        body->site = (*chunk)->cells[0]->access->site;
        ((*chunk)->count > 1 ? store_chunk : store_cells)(body, strip, *chunk);
    }
    body->region = outside;
}
