// A warp's matrix instructions, and the arithmetic that wgmma shares with them.
//
// Registers hold a matrix in fragments of 8 rows by 16 bytes: lane l has word l % 4 of row l / 4.
// Each instruction sums its products in f32 and then adds once, so the last bits are not a GPU's.
#include "block.h"

#include <string.h>

// ---- ldmatrix and stmatrix.

static void move_matrix(Block *block, Thread *lanes, const Thread *pointers, Operand address,
                        Operand fragment) {
    const Instruction *move = lanes->next - 1;
    bool stores = move->opcode == OP_stmatrix;
    char *rows[8];
    for (int i = 0; i < 8; i++) {
        uint64_t given = read_operand(&pointers[i], address);
        uint32_t at = (uint32_t)(HAS(move, shared) ? given : given - (uintptr_t)block->shared);
        rows[i] = shared_locate(block, &pointers[i], at, 16, 16);
        shared_access(block, &pointers[i], at, 16, stores);
    }
    for (int lane = 0; lane < WARP; lane++) {
        uint32_t word = read_word(&lanes[lane], fragment);
        for (int half = 0; half < 2; half++) {
            int row = lane / 4, column = lane % 4 * 2 + half;
            char *element = HAS(move, trans) ? rows[column] + 2 * row : rows[row] + 2 * column;
            char *held = (char *)&word + 2 * half;
            memcpy(stores ? element : held, stores ? held : element, 2);
        }
        if (!stores)
            lanes[lane].registers[fragment.index] = word;
    }
}

void move_matrices(Block *block, Thread *lanes) {
    const Instruction *move = lanes->next - 1;
    bool stores = move->opcode == OP_stmatrix;
    int count = move->count - 1;
    Operand address = move->operands[stores ? 0 : count];
    // A result may take the register of the address, so that one is loaded last.
    int last = count - 1;
    for (int i = 0; i < count; i++)
        last = !stores && move->operands[i].index == address.index ? i : last;
    for (int turn = 1; turn <= count; turn++) {
        int i = (last + turn) % count;
        move_matrix(block, lanes, lanes + 8 * i, address, move->operands[stores + i]);
    }
}

// ---- Products.

void check_factors(const Block *block, const Thread *thread) {
    const Instruction *product = thread->next - 1;
    Type left = product->factors[0];
    bool is_quartered = product->shape[0] == 8 && left.bits == 16; // m8n8k4 has a layout of its own
    if (product->type.bits != 32 || (left.bits != 8 && left.bits != 16) || is_quartered ||
        (product->opcode == OP_mma && product->source.bits != 32))
        stop(block, thread, "asked for a product whose shape or types are not simulated");
}

// Launches take turns, so the tables need no lock.
const float *values_of(Type type) {
    static float tables[KIND_E5M2 + 1][1 << 16];
    float *table = tables[type.kind];
    if (table[1] != 0)
        return table;
    for (uint64_t bits = 0; bits < 1U << type.bits; bits++)
        table[bits] = type.kind >= KIND_FLOAT ? (float)real_value(type, bits)
                                              : (float)(int64_t)extend(type, bits);
    return table;
}

// Fragments go down the 16 rows first, and then along them.
void read_left(float (*left)[MAX_DEPTH], const Thread *lanes, const Operand *operands, int count) {
    Type type = lanes->next[-1].factors[0];
    const float *values = values_of(type);
    int packed = 32 / type.bits;
    for (int i = 0; i < count; i++) {
        for (int lane = 0; lane < WARP; lane++) {
            uint32_t word = read_word(&lanes[lane], operands[i]);
            float *to = &left[i % 2 * 8 + lane / 4][(i / 2 * 4 + lane % 4) * packed];
            for (int j = 0; j < packed; j++, word >>= type.bits)
                to[j] = values[word & ((1U << type.bits) - 1)];
        }
    }
}

// The rows of a fragment are the columns of this operand.
static void read_right(Factors *factors, const Thread *lanes, const Operand *operands, int count) {
    Type type = lanes->next[-1].factors[1];
    const float *values = values_of(type);
    int packed = 32 / type.bits;
    for (int i = 0; i < count; i++) {
        for (int lane = 0; lane < WARP; lane++) {
            uint32_t word = read_word(&lanes[lane], operands[i]);
            for (int j = 0; j < packed; j++, word >>= type.bits)
                factors->right[(i * 4 + lane % 4) * packed + j][lane / 4] =
                    values[word & ((1U << type.bits) - 1)];
        }
    }
}

// One instruction's sum of 8-bit integers is exact in a float.
static inline uint32_t accumulate(const Instruction *instruction, uint32_t bits, float sum) {
    if (instruction->type.kind == KIND_FLOAT) {
        union {
            uint32_t bits;
            float real;
        } total = {bits};
        total.real += sum;
        return total.bits;
    }
    int64_t total = (int64_t)(int32_t)bits + (int64_t)sum;
    if (HAS(instruction, satfinite))
        total = total > INT32_MAX ? INT32_MAX : total < INT32_MIN ? INT32_MIN : total;
    return (uint32_t)total;
}

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

// Eight columns of a row, and of the row that is eight below it.
static inline void sum_rows(const Factors *factors, int depth, int row, int column, Quad *sums) {
    Quad upper_left = {0}, upper_right = {0}, lower_left = {0}, lower_right = {0};
    for (int k = 0; k < depth; k++) {
        const Quad *right = (const Quad *)&factors->right[k][column];
        upper_left += factors->left[row][k] * right[0];
        upper_right += factors->left[row][k] * right[1];
        lower_left += factors->left[row + 8][k] * right[0];
        lower_right += factors->left[row + 8][k] * right[1];
    }
    sums[0] = upper_left, sums[1] = upper_right, sums[2] = lower_left, sums[3] = lower_right;
}

// For each 8 columns a lane has two neighbours in a row, and then the two that are 8 rows below.
void multiply(const Instruction *instruction, Thread *lanes, const Factors *factors,
              const Operand *addends, bool adds) {
    int count = instruction->results < 4 ? instruction->results : 4;
    for (int row = 0; row < 8; row++) {
        for (int first = 0; first < instruction->results; first += 4) {
            float sums[2][8];
            sum_rows(factors, instruction->shape[2], row, 2 * first, (Quad *)sums);
            for (int pair = 0; pair < 4; pair++) {
                Thread *lane = &lanes[4 * row + pair];
                uint32_t before[4] = {0};
                for (int i = 0; adds && i < count; i++)
                    before[i] = read_word(lane, addends[first + i]);
                for (int i = 0; i < count; i++)
                    lane->registers[instruction->operands[first + i].index] =
                        accumulate(instruction, before[i], sums[i / 2][2 * pair + i % 2]);
            }
        }
    }
}

void multiply_in_warp(const Block *block, Thread *lanes) {
    check_factors(block, lanes);
    const Instruction *mma = lanes->next - 1;
    int right_count = mma->shape[2] * mma->factors[1].bits / 128;
    int left_count = right_count * mma->shape[0] / 8;
    if (mma->count != 2 * mma->results + left_count + right_count)
        stop(block, lanes, "gave mma operands that do not fit its shape");
    const Operand *left = &mma->operands[mma->results];
    Factors factors;
    memset(factors.left, 0, sizeof factors.left);
    read_left(factors.left, lanes, left, left_count);
    read_right(&factors, lanes, left + left_count, right_count);
    multiply(mma, lanes, &factors, left + left_count + right_count, true);
}
