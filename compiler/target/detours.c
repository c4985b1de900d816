// Rewrites lines of LLVM's PTX that ptxas 13.0 turns into wrong code. It works on the text because
// LLVM would undo each of these in its own IR.
#include "target/detours.h"

#include "base/table.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 96 };

typedef struct Rewriter {
    Text out;
    // Of the present function's registers:
    Table shifted;  // those that it shifts right with their sign
    Table products; // those that it multiplies two others into
    char operands[3][LONGEST];
} Rewriter;

static Bytes first_line(Bytes text) {
    const char *end = memchr(text.data, '\n', text.size);
    return (Bytes){text.data, end ? (size_t)(end - text.data) + 1 : text.size};
}

static Bytes after(Bytes text, Bytes line) {
    return (Bytes){text.data + line.size, text.size - line.size};
}

// Whether the line has this opening and this many operands, which it then leaves in the rewriter.
static bool matches(Rewriter *rewriter, Bytes line, const char *opening, int count) {
    size_t skipped = strlen(opening);
    if (line.size <= skipped || line.size >= LONGEST || memcmp(line.data, opening, skipped) != 0)
        return false;
    char rest[LONGEST] = {0};
    memcpy(rest, line.data + skipped, line.size - skipped);
    return sscanf(rest, "%95[^,], %95[^,;}]%*[}, ]%95[^;]", rewriter->operands[0],
                  rewriter->operands[1], rewriter->operands[2]) == count;
}

// In a loop, (x * m).upper * d becomes x * (d * m).upper if a `mov` takes the half. nvcc shifts.
// Before PTX 7.1 has `_`, LLVM declares a register for the half that it does not want.
static bool upper_half(Rewriter *rewriter, Bytes line) {
    const char *low = rewriter->operands[0];
    const char *high = rewriter->operands[1];
    const char *whole = rewriter->operands[2];
    if (!(matches(rewriter, line, "\tmov.b64 \t{", 3) ||
          matches(rewriter, line, "\t{ .reg .b32 tmp; mov.b64 {", 3)) ||
        high[0] != '%')
        return false;
    if (low[0] == '%')
        text_printf(&rewriter->out, "\tcvt.u32.u64 \t%s, %s;\n", low, whole);
    text_printf(&rewriter->out,
                "\t{ .reg .b64 upper; shr.u64 upper, %s, 32; cvt.u32.u64 %s, upper; }\n", whole,
                high);
    return true;
}

// Where it is the same for a whole warp, x << 31 in 64 bits becomes x * -2^31.
static bool shift_by_31(Rewriter *rewriter, Bytes line) {
    if (!matches(rewriter, line, "\tshl.b64 \t", 3) || strcmp(rewriter->operands[2], "31") != 0)
        return false;
    text_printf(&rewriter->out,
                "\t{ .reg .b64 most; shl.b64 most, %s, 30; shl.b64 %s, most, 1; }\n",
                rewriter->operands[1], rewriter->operands[0]);
    return true;
}

// (-x >> k) + y may become one instruction, which negates after it shifts.
static bool shifted_negation(Rewriter *rewriter, Bytes line) {
    const char *result = rewriter->operands[0];
    if (!matches(rewriter, line, "\tneg.s32 \t", 2) ||
        !table_get(&rewriter->shifted, result, strlen(result)))
        return false;
    text_printf(&rewriter->out,
                "\t{ .reg .b32 flipped; not.b32 flipped, %s; add.s32 %s, flipped, 1; }\n",
                rewriter->operands[1], result);
    return true;
}

// The negation and the magnitude of -32768 do not wrap if they are then widened or compared.
static bool short_negation(Rewriter *rewriter, Bytes line) {
    const char *result = rewriter->operands[0];
    const char *value = rewriter->operands[1];
    if (matches(rewriter, line, "\tneg.s16 \t", 2))
        text_printf(&rewriter->out,
                    "\t{ .reg .b16 flipped; not.b16 flipped, %s; add.s16 %s, flipped, 1; }\n",
                    value, result);
    else if (matches(rewriter, line, "\tabs.s16 \t", 2))
        text_printf(&rewriter->out,
                    "\t{ .reg .b32 wide; cvt.s32.s16 wide, %s; abs.s32 wide, wide; cvt.u16.u32 %s, "
                    "wide; }\n",
                    value, result);
    else
        return false;
    return true;
}

// Beside (a * b << 2) + y and (a * c << 2) + y, (a * d << 1) + y gets the factor a << 2 as well:
// the 2 of "times 2" is taken for their shift. A funnel shift costs the same, and is not regrouped.
static bool shifted_product(Rewriter *rewriter, Bytes line) {
    const char *result = rewriter->operands[0];
    const char *value = rewriter->operands[1];
    const char *count = rewriter->operands[2];
    bool is_short = matches(rewriter, line, "\tshl.b16 \t", 3);
    if (!(is_short || matches(rewriter, line, "\tshl.b32 \t", 3)) || count[0] == '%' ||
        !table_get(&rewriter->products, value, strlen(value)))
        return false;
    if (is_short)
        text_printf(&rewriter->out,
                    "\t{ .reg .b32 wide; cvt.u32.u16 wide, %s; shf.l.clamp.b32 wide, 0, wide, %s; "
                    "cvt.u16.u32 %s, wide; }\n",
                    value, count, result);
    else
        text_printf(&rewriter->out, "\tshf.l.clamp.b32 \t%s, 0, %s, %s;\n", result, value, count);
    return true;
}

// LLVM names a register by its width. Anything else gives 0.
static int register_bits(const char *name) {
    if (name[0] != '%' || name[1] != 'r')
        return 0;
    return name[2] == 'd' ? 64 : name[2] == 's' ? 16 : isdigit((unsigned char)name[2]) ? 32 : 0;
}

// A store from a wider register should keep the low bits. If float arithmetic set the register, it
// gets the float's value as an integer instead. A `cvt` between integers keeps them, and is free.
static bool narrow_store(Rewriter *rewriter, Bytes line) {
    if (line.size < 4 || memcmp(line.data, "\tst.", 4) != 0)
        return false;
    const char *text = arena_string(rewriter->out.arena, line.data, line.size);
    const char *type = text + strcspn(text, " ");
    while (*type != '.')
        type--;
    int bits = (int)strtol(type + 2, NULL, 10);
    const char *rest = text + strcspn(text, "]");
    Text store = {.arena = rewriter->out.arena};
    text_append(&store, text, (size_t)(rest - text));
    int count = 0;
    while (*rest) {
        int length = *rest == '%' ? (int)strcspn(rest, ",};") : 1;
        int from = register_bits(rest);
        if (from > bits) {
            // No register has just a byte.
            int to = bits > 8 ? bits : from == 16 ? 32 : 16;
            text_printf(&rewriter->out, "\t%s.reg .b%d low%d; cvt.u%d.u%d low%d, %.*s;\n",
                        count ? "" : "{ ", to, count, to, from, count, length, rest);
            text_printf(&store, "low%d", count++);
        } else {
            text_append(&store, rest, (size_t)length);
        }
        rest += length;
    }
    if (count)
        text_printf(&rewriter->out, "%s\t}\n", text_string(&store));
    return count > 0;
}

static void note(Rewriter *rewriter, Table *table, const char *name) {
    table_put(rewriter->out.arena, table, name, strlen(name), table);
}

// Looks through the function that the text starts in.
static void survey(Rewriter *rewriter, Bytes text) {
    rewriter->shifted = rewriter->products = (Table){0};
    for (Bytes line; text.size && text.data[0] != '}'; text = after(text, line)) {
        line = first_line(text);
        if (matches(rewriter, line, "\tshr.s32 \t", 3))
            note(rewriter, &rewriter->shifted, rewriter->operands[1]);
        else if ((matches(rewriter, line, "\tmul.lo.s32 \t", 3) ||
                  matches(rewriter, line, "\tmul.lo.s16 \t", 3)) &&
                 rewriter->operands[2][0] == '%')
            note(rewriter, &rewriter->products, rewriter->operands[0]);
    }
}

Bytes take_detours(Arena *arena, Bytes ptx) {
    Rewriter rewriter = {.out = {.arena = arena}};
    for (Bytes line; ptx.size; ptx = after(ptx, line)) {
        line = first_line(ptx);
        if (line.data[0] == '{')
            survey(&rewriter, ptx);
        if (!upper_half(&rewriter, line) && !shift_by_31(&rewriter, line) &&
            !shifted_negation(&rewriter, line) && !short_negation(&rewriter, line) &&
            !shifted_product(&rewriter, line) && !narrow_store(&rewriter, line))
            text_append(&rewriter.out, line.data, line.size);
    }
    return (Bytes){text_string(&rewriter.out), rewriter.out.length};
}
