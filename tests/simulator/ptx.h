// An interpreter for the PTX that LLVM and libdevice make, behind the CUDA driver's API. It lets
// GPU code be tested with no GPU, and stops at any access that is misaligned or outside memory.
// block.h has the threads, and says how asynchronous work is put to the test.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
// In an opcode's name, `_` also stands for a dot.
#define OPCODES(X)                                                                                 \
    X(mov) X(selp) X(setp) X(cvt) X(cvta) X(ld) X(st) X(atom) X(red)                               \
    X(add) X(addc) X(sub) X(subc) X(mul) X(mad) X(madc) X(fma) X(div) X(rem) X(abs)                \
    X(neg) X(min) X(max) X(and) X(or) X(xor) X(not) X(shl) X(shr) X(shf) X(bfe) X(bfi) X(prmt)     \
    X(popc) X(clz) X(brev) X(bfind) X(dp2a) X(dp4a) X(szext)                                       \
    X(sqrt) X(rsqrt) X(rcp) X(ex2) X(lg2) X(sin) X(cos) X(tanh) X(copysign)                        \
    X(bra) X(brx) X(call) X(ret) X(exit) X(trap) X(fence) X(membar) X(nanosleep)                   \
    X(bar) X(barrier) X(bar_warp) X(shfl) X(vote) X(activemask) X(elect) X(copy) X(vprintf)        \
    X(fence_proxy_async) X(prefetch) X(griddepcontrol) X(setmaxnreg)                               \
    X(mbarrier_init) X(mbarrier_inval) X(mbarrier_arrive) X(mbarrier_arrive_expect_tx)             \
    X(mbarrier_expect_tx) X(mbarrier_try_wait_parity) X(mbarrier_test_wait_parity)                 \
    X(cp_async) X(cp_async_commit_group) X(cp_async_wait_group) X(cp_async_wait_all)               \
    X(cp_async_bulk_tensor) X(cp_async_bulk_commit_group) X(cp_async_bulk_wait_group)              \
    X(ldmatrix) X(stmatrix) X(mma)                                                                 \
    X(wgmma_fence) X(wgmma_mma_async) X(wgmma_commit_group) X(wgmma_wait_group)

// There is room for 64 MODIFIERS. IDLE_MODIFIERS change nothing here.
#define MODIFIERS(X)                                                                               \
    X(lo) X(hi) X(wide) X(cc) X(sat) X(ftz) X(relu) X(NaN) X(l) X(r) X(clamp) X(shiftamt)          \
    X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(global) X(shared) X(local) X(param) X(to)      \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan)    \
    X(add) X(min) X(max) X(and) X(or) X(xor) X(exch) X(cas) X(red) X(up) X(down) X(bfly)           \
    X(idx) X(all) X(any) X(volatile) X(acquire) X(relaxed)                                         \
    X(satfinite) X(trans) X(arrive) X(bulk_group) X(read) X(dec)
#define IDLE_MODIFIERS                                                                             \
    " rn v2 v4 v8 nc uni sync aligned approx full noftz wrap cta gpu sys gl sc acq_rel release "   \
    "popc ballot const ca cg L1 L2 x1 x2 x4 row col tile mbarrier mbarrier_init tensormap "        \
    "cluster wait launch_dependents inc "
// clang-format on

typedef enum Opcode {
#define X(name) OP_##name,
    OPCODES(X)
#undef X
} Opcode;

typedef enum Modifier {
#define X(name) WITH_##name,
    MODIFIERS(X)
#undef X
} Modifier;

typedef enum Kind {
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_FLOAT,
    KIND_BFLOAT,
    KIND_E4M3,
    KIND_E5M2
} Kind;

typedef struct Type {
    uint8_t kind, bits;
    bool paired; // two halves in a word
} Type;

// Each thread's first registers. A write to the sink is lost.
enum { ZERO, SINK, CARRY, LANE, SHARED_START, TID };
enum { NTID = TID + 3, CTAID = TID + 6, NCTAID = TID + 9, FREE = TID + 12 };

// A register plus a constant. An address in shared memory or in the frame is an offset.
typedef struct Operand {
    int index;
    bool negated;
    uint64_t constant;
} Operand;

typedef struct Symbol Symbol;

// Vectors are spread out among the operands, of which the first `results` are written.
typedef struct Instruction {
    Opcode opcode;
    uint64_t modifiers;
    Type type, source; // the first and the last that it names
    Type factors[2];   // the second and the third, which are those of a product's operands
    uint16_t shape[3]; // a product's m, n and k; or the rank of a tensor
    int count, results, line;
    Operand guard;
    Operand *operands;
    const Symbol *target;
    const char *label; // the target's name, until the scope that has it ends
} Instruction;

#define HAS(instruction, name) ((bool)((instruction)->modifiers >> WITH_##name & 1))

typedef struct Module Module;

enum { MAX_PARAMETERS = 16, FRAME_ALIGNMENT = 128 };

// Nothing recurses, so each function has its own part of a thread's registers and frame. The
// frame holds both parameters and local memory.
typedef struct Function {
    const Module *module;
    const char *name;
    int registers, frame, max_threads, shared_allowed;
    int link;                           // the register that holds where to return to
    int resident_blocks, max_registers; // as its directives ask, or 0
    int parameter_count;
    struct {
        int offset, size, alignment;
    } parameters[MAX_PARAMETERS]; // the result first
} Function;

struct Symbol {
    const char *name;
    bool defined;
    Operand value; // of a label or a function, the index of an instruction
    Function *function;
    Symbol *next;
    int depth;      // of the scope that declares it
    Symbol *before; // the one that was declared before it in an open scope
};

enum { SYMBOL_BUCKETS = 1 << 14 };

struct Module {
    Instruction *code;
    int size;
    int capability, shared_alignment;
    bool is_specific; // to its capability, as sm_90a is
    bool is_asynchronous;
    Symbol *symbols[SYMBOL_BUCKETS];
    struct Piece *pieces; // all that it owns
};

// ---- parse.c
Module *module_parse(const char *text);
void module_free(Module *module);
Symbol *module_symbol(Module *module, const char *name, size_t length);

// ---- memory.c
void *memory_allocate(size_t size);
void memory_free(void *start);
// Zeros on the host, for the simulator's own use.
void *host_allocate(size_t size);
// The allocation that holds an address, or an empty one.
typedef struct Extent {
    uint64_t start, size;
} Extent;
Extent memory_find(uint64_t address);
_Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);

// ---- integer.c and real.c: the result of an instruction, from its source operands.
static inline uint64_t extend(Type type, uint64_t value) {
    int spare = 64 - (type.bits << type.paired);
    return type.kind == KIND_SIGNED ? (uint64_t)((int64_t)(value << spare) >> spare)
                                    : value << spare >> spare;
}
uint64_t compute_integer(const Instruction *instruction, Opcode opcode, const uint64_t *in,
                         uint64_t *carry);
uint64_t compute_real(const Instruction *instruction, Opcode opcode, const uint64_t *in);
uint64_t convert(const Instruction *instruction, const uint64_t *in);
double real_value(Type type, uint64_t bits);
bool compare(const Instruction *instruction, uint64_t left, uint64_t right);

// ---- schedule.c
typedef struct Launch {
    const Function *entry;
    int start;
    unsigned grid[3], block[3], shared;
    void *const *arguments;
} Launch;
void run_launch(const Launch *launch);

// ---- driver.c
bool has_context(void);

// ---- print.c
void print_formatted(const char *format, const char *values);
