// libkiln's one kernel. It is PTX, which the driver compiles, so that libkiln needs no toolkit.
#include "cuda/mover.h"

_Static_assert(offsetof(Move, to) == 24 && offsetof(Move, axes) == 64 && sizeof(Move) == 184,
               "the PTX reads a Move at these offsets");

// Takes the index on one axis off %rest, or leaves if that is all of it, as it is on the last.
#define AXIS(count, to_stride, from_stride)                                                        \
    "  ld.param.u64 %extent, [move+" #count "];\n"                                                 \
    "  ld.param.u64 %to_stride, [move+" #to_stride "];\n"                                          \
    "  ld.param.u64 %from_stride, [move+" #from_stride "];\n"                                      \
    "  setp.lt.u64 %done, %rest, %extent;\n"                                                       \
    "  @%done bra FOUND;\n"                                                                        \
    "  div.u64 %outer, %rest, %extent;\n"                                                          \
    "  mul.lo.u64 %index, %outer, %extent;\n"                                                      \
    "  sub.u64 %index, %rest, %index;\n"                                                           \
    "  mad.lo.u64 %to, %index, %to_stride, %to;\n"                                                 \
    "  mad.lo.u64 %from, %index, %from_stride, %from;\n"                                           \
    "  mov.u64 %rest, %outer;\n"

#define UNIT(bytes, type)                                                                          \
    "  setp.eq.u64 %stores, %unit, " #bytes ";\n"                                                  \
    "  and.pred %loads, %stores, %copies;\n"                                                       \
    "  @%loads ld.global." #type " %value, [%from];\n"                                             \
    "  @%stores st.global." #type " [%to], %value;\n"

// clang-format off
static const char ptx[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry kiln_move(.param .align 8 .b8 move[184]) {\n"
    "  .reg .pred %done, %copies, %loads, %stores;\n"
    "  .reg .u32 %thread, %threads, %block, %blocks;\n"
    "  .reg .u64 %item, %step, %count, %unit, %value, %to, %from;\n"
    "  .reg .u64 %rest, %outer, %index, %extent, %to_stride, %from_stride;\n"
    "  mov.u32 %thread, %tid.x;\n"
    "  mov.u32 %threads, %ntid.x;\n"
    "  mov.u32 %block, %ctaid.x;\n"
    "  mov.u32 %blocks, %nctaid.x;\n"
    "  cvt.u64.u32 %item, %thread;\n"
    "  mad.wide.u32 %item, %block, %threads, %item;\n"
    "  mul.wide.u32 %step, %blocks, %threads;\n"
    "  ld.param.u64 %value, [move+40];\n"
    "  ld.param.u64 %count, [move+48];\n"
    "  ld.param.u64 %unit, [move+56];\n"
    "NEXT:\n"
    "  setp.ge.u64 %done, %item, %count;\n"
    "  @%done ret;\n"
    "  ld.param.u64 %to, [move+24];\n"
    "  ld.param.u64 %from, [move+32];\n"
    "  setp.ne.u64 %copies, %from, 0;\n"
    "  mov.u64 %rest, %item;\n"
    AXIS(64, 72, 80) AXIS(88, 96, 104) AXIS(112, 120, 128) AXIS(136, 144, 152) AXIS(160, 168, 176)
    "FOUND:\n"
    "  mad.lo.u64 %to, %rest, %to_stride, %to;\n"
    "  mad.lo.u64 %from, %rest, %from_stride, %from;\n"
    UNIT(1, u8) UNIT(2, u16) UNIT(4, u32) UNIT(8, u64)
    "  add.u64 %item, %item, %step;\n"
    "  bra NEXT;\n"
    "}\n";
// clang-format on

static const kiln_rt_image image = {ptx, .capability = 50, .is_ptx = 1};

static kiln_rt_code code = {
    .module = "libkiln", .images = &image, .image_count = 1, .variant_count = 1};

const kiln_rt_kernel kiln_mover = {
    .code = &code, .name = "a strided copy", .entry = "kiln_move", .block_size = sizeof(Move)};
