// The relocations of x86-64 and of 64-bit Arm, as their ELF supplements define them.
#include "target/relocation.h"

#include <elf.h>
#include <string.h>

static bool put_word(char *bytes, uint64_t value) {
    memcpy(bytes, &value, sizeof value);
    return true;
}

// Sets `width` bits of four bytes, from bit `low` up.
static bool put_bits(char *bytes, uint64_t value, int low, int width) {
    uint32_t word, mask = (uint32_t)(((UINT64_C(1) << width) - 1) << low);
    memcpy(&word, bytes, sizeof word);
    word = (word & ~mask) | ((uint32_t)(value << low) & mask);
    memcpy(bytes, &word, sizeof word);
    return true;
}

static bool reaches(uint64_t distance, int width) {
    return (distance + (UINT64_C(1) << (width - 1))) >> width == 0;
}

// ---- x86-64.

static RelocationRoute route_on_x86(uint32_t type) {
    if (type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX || type == R_X86_64_REX_GOTPCRELX)
        return ROUTE_SLOT;
    return type == R_X86_64_PLT32 ? ROUTE_CALL : ROUTE_SYMBOL;
}

static bool patch_on_x86(char *bytes, uint32_t type, uint64_t place, uint64_t target) {
    if (type == R_X86_64_64)
        return put_word(bytes, target);
    if (type == R_X86_64_32)
        return target >> 32 == 0 && put_bits(bytes, target, 0, 32);
    return (type == R_X86_64_PC32 || route_on_x86(type) != ROUTE_SYMBOL) &&
           reaches(target - place, 32) && put_bits(bytes, target - place, 0, 32);
}

static void write_jump_on_x86(char *bytes, uint64_t place, uint64_t slot) {
    static const unsigned char jump[] = {0xff, 0x25, 0, 0, 0, 0}; // jmp *slot(%rip)
    memcpy(bytes, jump, sizeof jump);
    put_bits(bytes + 2, slot - (place + sizeof jump), 0, 32);
}

// ---- Arm. An address is a page, from `adrp`, and then twelve bits in units of the access.

static RelocationRoute route_on_arm(uint32_t type) {
    if (type == R_AARCH64_ADR_GOT_PAGE || type == R_AARCH64_LD64_GOT_LO12_NC)
        return ROUTE_SLOT;
    return type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26 ? ROUTE_CALL : ROUTE_SYMBOL;
}

static bool patch_on_arm(char *bytes, uint32_t type, uint64_t place, uint64_t target) {
    uint64_t distance = target - place, pages = (target >> 12) - (place >> 12);
    uint64_t in_page = target & 0xfff;
    switch (type) {
    case R_AARCH64_ABS64: return put_word(bytes, target);
    case R_AARCH64_ABS32: return target >> 32 == 0 && put_bits(bytes, target, 0, 32);
    case R_AARCH64_PREL32: return reaches(distance, 32) && put_bits(bytes, distance, 0, 32);
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26: return reaches(distance, 28) && put_bits(bytes, distance >> 2, 0, 26);
    case R_AARCH64_ADR_PREL_PG_HI21:
    case R_AARCH64_ADR_GOT_PAGE:
        return reaches(pages, 21) && put_bits(bytes, pages, 29, 2) &&
               put_bits(bytes, pages >> 2, 5, 19);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return put_bits(bytes, in_page, 10, 12);
    case R_AARCH64_LDST16_ABS_LO12_NC: return put_bits(bytes, in_page >> 1, 10, 12);
    case R_AARCH64_LDST32_ABS_LO12_NC: return put_bits(bytes, in_page >> 2, 10, 12);
    case R_AARCH64_LDST64_ABS_LO12_NC:
    case R_AARCH64_LD64_GOT_LO12_NC: return put_bits(bytes, in_page >> 3, 10, 12);
    case R_AARCH64_LDST128_ABS_LO12_NC: return put_bits(bytes, in_page >> 4, 10, 12);
    default: return false;
    }
}

static void write_jump_on_arm(char *bytes, uint64_t place, uint64_t slot) {
    // adrp x16, slot; ldr x16, [x16, slot]; br x16
    static const uint32_t jump[] = {0x90000010, 0xf9400210, 0xd61f0200};
    memcpy(bytes, jump, sizeof jump);
    patch_on_arm(bytes, R_AARCH64_ADR_GOT_PAGE, place, slot);
    patch_on_arm(bytes + 4, R_AARCH64_LD64_GOT_LO12_NC, place + 4, slot);
}

const HostLinking *host_linking(int machine) {
    static const HostLinking x86 = {1 << 12,      R_X86_64_64,  R_X86_64_RELATIVE,
                                    route_on_x86, patch_on_x86, write_jump_on_x86},
                             arm = {1 << 16,      R_AARCH64_ABS64, R_AARCH64_RELATIVE,
                                    route_on_arm, patch_on_arm,    write_jump_on_arm};
    return machine == EM_X86_64 ? &x86 : &arm;
}
