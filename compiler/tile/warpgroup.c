// Multiplies a piece of each operand by wgmma. Each run of those is one statement of PTX, with its
// fence and its wait, so that nothing else can come near a sum that is in flight.
#include "base/text.h"
#include "tile/product.h"

enum { GROUP_ROWS = 64, GROUP_WARPS = GROUP_THREADS / WARP_SIZE };

// The tensor cores keep fewer bits of a sum of fp8 than an f32 has.
bool adds_up_apart(const Tiler *tiler, const TileProduct *product) {
    return scalar_is_fp8(product->type) && !tiler->body->kernel->fast_math;
}

// Its fields count in 16 bytes: the address; from one panel to the next; and over eight rows.
static Inst *descriptor(Tiler *tiler, const TileProduct *product, const Operand *operand,
                        Inst *outer, int more) {
    Body *body = tiler->body;
    const uint64_t swizzles_128 = 1ULL << 62;
    int panel_size = panel_rows(product, operand) * PANEL_BYTES;
    int pitch = operand->is_deep ? PANEL_BYTES : panel_size / GROUP_ROWS;
    Inst *offset = ir_binary(body, OP_ADD, operand->offset,
                             ir_with(body, OP_MULTIPLY, ir_with(body, OP_ADD, outer, more), pitch));
    Inst *address =
        ir_with(body, OP_AND, shared_address(tiler, operand->memory, offset), (1 << 18) - 1);
    uint64_t fields = swizzles_128 | (uint64_t)(SWIZZLE_BYTES / 16) << 32 |
                      (uint64_t)(operand->is_deep ? 1 : panel_size / 16) << 16;
    return ir_with(body, OP_OR,
                   ir_convert(body, SCALAR_U64, ir_with(body, OP_SHIFT_RIGHT, address, 4)), fields);
}

// What a step of the inner axis adds to it.
static int advance_of(const TileProduct *product, const Operand *operand, int step) {
    int bytes = step * INSTRUCTION_BYTES;
    if (!operand->is_deep)
        return bytes / element_bytes(product) * PANEL_BYTES / 16;
    return (bytes / PANEL_BYTES * operand->outer * PANEL_BYTES + bytes % PANEL_BYTES) / 16;
}

static const char *types_of(Scalar type) {
    return type == SCALAR_F16      ? "k16.f32.f16.f16"
           : type == SCALAR_BF16   ? "k16.f32.bf16.bf16"
           : type == SCALAR_F8E4M3 ? "k32.f32.e4m3.e4m3"
           : type == SCALAR_F8E5M2 ? "k32.f32.e5m2.e5m2"
                                   : "k32.s32.s8.s8";
}

// A block of 64 rows of the result, and some of its columns.
typedef struct Part {
    int block, first, slots;
} Part;

// In the order of the instruction's registers.
static Register *sum_of(const TileProduct *product, Part part, int i) {
    const Held *result = held_at(product->result);
    return result->registers[(2 * part.block + i / 2 % 2) * result->slots[COLUMNS] + part.first +
                             i / 4 * 2 + i % 2];
}

static const char *write_instructions(Arena *arena, const TileProduct *product, int sums,
                                      int first_operand, bool adds, bool waits) {
    const Operand *left = &product->operands[ROWS], *right = &product->operands[COLUMNS];
    Text text = {.arena = arena};
    text_add(&text, "{ .reg .b64 a, b; wgmma.fence.sync.aligned;");
    for (int step = 0; step < product->used * element_bytes(product) / INSTRUCTION_BYTES; step++) {
        bool is_held = left->route == ROUTE_REGISTERS;
        if (!is_held)
            text_printf(&text, "\n\tadd.s64 a, $%d, %d;", first_operand + 1,
                        advance_of(product, left, step));
        text_printf(&text, "\n\tadd.s64 b, $%d, %d;", first_operand,
                    advance_of(product, right, step));
        text_printf(&text, "\n\twgmma.mma_async.sync.aligned.m64n%d%s %s, %s, b, %d", sums * 2,
                    types_of(product->type), ptx_list(arena, 0, sums),
                    is_held ? ptx_list(arena, first_operand + 1 + 4 * step, 4) : "a", adds || step);
        if (product->type != SCALAR_I8)
            text_add(&text, ", 1, 1");
        if (element_bytes(product) == 2 && !is_held)
            text_printf(&text, ", %d", !left->is_deep);
        if (element_bytes(product) == 2)
            text_printf(&text, ", %d", !right->is_deep);
        text_add(&text, ";");
    }
    text_printf(&text, "\n\twgmma.commit_group.sync.aligned;%s }",
                waits ? " wgmma.wait_group.sync.aligned 0;" : "");
    return text.chars;
}

static void multiply_part(Tiler *tiler, const TileProduct *product, Part part, Inst *start,
                          bool waits) {
    Body *body = tiler->body;
    const Operand *left = &product->operands[ROWS];
    bool is_apart = adds_up_apart(tiler, product);
    bool adds = !is_apart && !product->is_fresh;
    int sums = 2 * part.slots;
    InstList operands = {0};
    for (int i = 0; adds && i < sums; i++)
        list_push(body->arena, &operands, ir_get(body, sum_of(product, part, i)));
    const char *text =
        write_instructions(body->arena, product, sums, sums + operands.count, adds, waits);
    list_push(body->arena, &operands,
              descriptor(tiler, product, &product->operands[COLUMNS], ir_zero(body, SCALAR_U32),
                         part.first * 4));
    if (left->route != ROUTE_REGISTERS)
        list_push(
            body->arena, &operands,
            descriptor(tiler, product, left,
                       ir_with(body, OP_MULTIPLY,
                               ir_with(body, OP_DIVIDE, tiler->warp, GROUP_WARPS), GROUP_ROWS),
                       slot_offset(&tiler->layout.axes[ROWS], 2 * part.block)));
    for (int step = 0; left->route == ROUTE_REGISTERS && step < product->used / 16; step++) {
        Inst *words[4];
        fragment_of(tiler, left, part.block, (int)constant_or_zero(start) / 16 + step, words);
        for (int i = 0; i < 4; i++)
            list_push(body->arena, &operands, words[i]);
    }
    Inst *results =
        ptx_results(tiler, adds ? OP_PTX_UPDATE : OP_PTX, text, sum_of(product, part, 0)->type,
                    sums, operands.count, operands.items);
    for (int i = 0; i < sums; i++) {
        Register *sum = sum_of(product, part, i);
        Inst *value = ir_extract(body, results, i);
        ir_set(body, sum,
               is_apart && !product->is_fresh ? ir_binary(body, OP_ADD, ir_get(body, sum), value)
                                              : value);
    }
}

int multiply_by_warpgroups(Tiler *tiler, const TileProduct *product, Inst *start, bool may_run_on) {
    const Held *result = held_at(product->result);
    int slots = result->slots[COLUMNS];
    // Sums that are made apart need registers of their own. With three warpgroups, one instruction
    // must fit the 128 that a thread starts with.
    bool is_tight = tiler->threads > 2 * GROUP_THREADS;
    int most = adds_up_apart(tiler, product) ? (is_tight ? 16 : 32)
               : is_tight && slots > 48      ? 32
                                             : slots;
    int groups = 0;
    for (int block = 0; block < result->slots[ROWS] / 2; block++)
        for (int first = 0; first < slots; first += most, groups++)
            multiply_part(tiler, product,
                          (Part){block, first, slots - first < most ? slots - first : most}, start,
                          !may_run_on);
    return may_run_on ? groups : 0;
}

void await_warpgroups(Tiler *tiler, const TileProduct *product) {
    Body *body = tiler->body;
    const Held *result = held_at(product->result);
    int count = result->slots[ROWS] * result->slots[COLUMNS];
    Inst **sums = NEW_ARRAY(body->arena, Inst *, count);
    for (int i = 0; i < count; i++)
        sums[i] = ir_get(body, result->registers[i]);
    Inst *settled = ptx_results(tiler, OP_PTX_UPDATE, "wgmma.wait_group.sync.aligned 0;",
                                sums[0]->type, count, count, sums);
    for (int i = 0; i < count; i++)
        ir_set(body, result->registers[i], ir_extract(body, settled, i));
}
