// A warpgroup's products. Each warp issues its own 16 rows, and they are worked out when the whole
// group waits. Only then is shared memory read, and only then do the accumulators change.
#include "block.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE = 16 };

// An operand in shared memory. Its lines are the rows of the left one, or the columns of the right.
typedef struct Layout {
    uint32_t start, leading, stride, span;
    bool is_transposed; // so that neighbouring lines are together, and not neighbours along k
    int first, lines;   // those that this warp reads
} Layout;

typedef struct Product {
    Work work;
    Layout left, right; // a left one with no lines came in registers
    bool adds, negates;
    float registers[16][MAX_DEPTH];
} Product;

static Layout read_descriptor(const Block *block, const Thread *lanes, Operand operand) {
    static const uint32_t spans[] = {16, 128, 64, 32};
    uint64_t bits = read_operand(lanes, operand);
    for (int lane = 1; lane < WARP; lane++)
        if (read_operand(&lanes[lane], operand) != bits)
            stop(block, &lanes[lane], "gave another descriptor than the rest of its warp");
    if (bits >> 49 & 7)
        stop(block, lanes, "gave a descriptor with a base offset, which is not simulated");
    return (Layout){(uint32_t)(bits & 0x3fff) << 4, (uint32_t)(bits >> 16 & 0x3fff) << 4,
                    (uint32_t)(bits >> 32 & 0x3fff) << 4, spans[bits >> 62]};
}

// An operand has two pieces of 16 bytes for each line. Untransposed, a piece is half a line;
// transposed, it is one k of eight lines.
typedef struct Place {
    uint32_t address, line, k; // of the piece's first element, with k counted in 16 bits
} Place;

// Either way memory has rows of `span` bytes, in sets of eight. Of the two offsets, one goes to
// the next set and the other along a row, once its span is used up.
static inline Place place_of(const Layout *layout, int piece) {
    uint32_t n = (uint32_t)(2 * layout->first + piece);
    bool is_transposed = layout->is_transposed;
    uint32_t line = is_transposed ? n / 16 * 8 : n / 2, k = is_transposed ? n % 16 : n % 2 * 8;
    uint32_t row = is_transposed ? k : line, along = 2 * (is_transposed ? line : k);
    bool is_swapped = is_transposed && layout->span == PIECE;
    uint32_t address = layout->start + row % 8 * layout->span + along % layout->span +
                       row / 8 * (is_swapped ? layout->leading : layout->stride) +
                       along / layout->span * (is_swapped ? layout->stride : layout->leading);
    return (Place){swizzle(address, layout->span), line - (uint32_t)layout->first, k};
}

static void hold(Block *block, const Thread *thread, const Layout *layout) {
    for (int piece = 0; piece < 2 * layout->lines; piece++) {
        uint32_t address = place_of(layout, piece).address;
        shared_locate(block, thread, address, PIECE, PIECE);
        shared_begin_read(block, thread, address, PIECE);
    }
}

// Reads the operand into `to`, whose lines and k have the given strides, and lets go of it.
static void take(Block *block, const Layout *layout, Type type, float *to, size_t line_stride,
                 size_t k_stride) {
    const float *values = values_of(type);
    size_t size = type.bits / 8U, step = layout->is_transposed ? line_stride : k_stride;
    for (int piece = 0; piece < 2 * layout->lines; piece++) {
        Place place = place_of(layout, piece);
        const uint8_t *bytes = (const uint8_t *)block->shared + place.address;
        float *first = to + place.line * line_stride + 2 * place.k / size * k_stride;
        for (size_t i = 0; i < PIECE / size; i++)
            first[i * step] = values[size == 1 ? bytes[i] : bytes[2 * i] | bytes[2 * i + 1] << 8];
        shared_end_read(block, place.address, PIECE);
    }
}

// After the accumulators come A, B and whether to add. Floats then have a sign for A and for B,
// and those of 16 bits say whether each one in shared memory is transposed.
void wgmma_issue(Block *block, Thread *lanes) {
    const Instruction *instruction = lanes->next - 1;
    check_factors(block, lanes);
    int index = index_of(block, lanes);
    if (index / GROUP * GROUP + GROUP > block->count)
        stop(block, lanes, "is in no whole warpgroup");
    Type type = instruction->factors[0];
    bool has_signs = type.kind >= KIND_FLOAT, may_transpose = type.bits == 16;
    bool is_described =
        instruction->count - instruction->results == 3 + 2 * has_signs + 2 * may_transpose;
    const Operand *left = instruction->operands + instruction->results;
    const Operand *right = left + (is_described ? 1 : 4);
    Product *product = issue(&warp_of(block, lanes)->products, lanes, sizeof *product);
    product->adds = read_operand(lanes, right[1]) & 1;
    product->negates = has_signs && right[2].constant != right[3].constant;
    if (is_described) {
        product->left = read_descriptor(block, lanes, *left);
        product->left.is_transposed = may_transpose && right[4].constant;
        product->left.first = index % GROUP / WARP * 16;
        product->left.lines = 16;
    } else {
        read_left(product->registers, lanes, left, 4);
    }
    product->right = read_descriptor(block, lanes, *right);
    product->right.is_transposed = may_transpose && right[4 + is_described].constant;
    product->right.lines = instruction->shape[1];
    hold(block, lanes, &product->left);
    hold(block, lanes, &product->right);
}

static bool is_same_layout(const Layout *one, const Layout *other) {
    return one->start == other->start && one->leading == other->leading &&
           one->stride == other->stride && one->span == other->span;
}

static void finish_rows(Block *block, const Product *product, Factors *factors) {
    const Instruction *instruction = product->work.instruction;
    memcpy(factors->left, product->registers, sizeof factors->left);
    take(block, &product->left, instruction->factors[0], &factors->left[0][0], MAX_DEPTH, 1);
    for (int i = 0; product->negates && i < 16 * MAX_DEPTH; i++)
        factors->left[i / MAX_DEPTH][i % MAX_DEPTH] *= -1;
    multiply(instruction, product->work.thread, factors, instruction->operands, product->adds);
}

// The four warps' oldest product, whose right operand is read once for all.
static void finish_product(Block *block, Thread *group) {
    Warp *warps = warp_of(block, group);
    Product *first = (Product *)dequeue(&warps->products);
    const Instruction *instruction = first->work.instruction;
    Factors factors;
    take(block, &first->right, instruction->factors[1], &factors.right[0][0], 1, MAX_COLUMNS);
    finish_rows(block, first, &factors);
    for (int i = 1; i < GROUP_WARPS; i++) {
        Product *product = warps[i].products.first ? (Product *)dequeue(&warps[i].products) : NULL;
        if (!product || product->work.instruction != instruction ||
            !is_same_layout(&product->left, &first->left) ||
            !is_same_layout(&product->right, &first->right))
            stop_at(block, group + i * WARP, instruction,
                    "did not issue the same wgmma as its warpgroup");
        for (int piece = 0; piece < 2 * product->right.lines; piece++)
            shared_end_read(block, place_of(&product->right, piece).address, PIECE);
        finish_rows(block, product, &factors);
        free(product);
    }
    free(first);
}

void wgmma_finish_wait(Block *block, Thread *group) {
    while (has_due(&warp_of(block, group)->products, group->next[-1].operands[0].constant))
        finish_product(block, group);
}
