// Translates printf into a format that both the GPU's and the C library's understand.
#include "build/builder.h"

#include "base/text.h"

#include <string.h>

// The GPU's printf wants text that ends in a NUL, so %s prints from a copy of this many bytes.
enum { PRINTED_TEXT_BYTES = 1024 };

static Inst *terminated_copy(Builder *builder, const Expr *text) {
    Body *body = builder->body;
    Place source = with_rank(builder, build_place(builder, text), 1);
    Inst *length = ir_with(body, OP_MIN, present_count(&source.axes[0]), PRINTED_TEXT_BYTES - 1);
    Wide known = PRINTED_TEXT_BYTES - 1;
    inst_constant(length, &known);
    Memory *copy = ir_memory(body, SPACE_LOCAL, (int64_t)known + 1, 1);
    Open loop = ir_for(body, ir_i64(body, 0), length, ir_i64(body, 1));
    Inst *byte = load_scalar(builder, step_along(builder, source, 0, loop.inst), SCALAR_U8);
    ir_store(body, copy, &loop.inst, &byte, 1);
    ir_break_if(body, ir_with(body, OP_EQUAL, byte, 0), loop.inst);
    ir_close(body, loop);
    ir_store(body, copy, &length, (Inst *[]){ir_zero(body, SCALAR_U8)}, 1);
    Inst *pointer = ir_emit(body, OP_POINTER, SCALAR_U64, 0, NULL);
    pointer->memory = copy;
    return pointer;
}

static Inst *build_conversion(Builder *builder, const PrintPiece *piece, Text *format) {
    Body *body = builder->body;
    char conversion = piece->conversion;
    text_printf(format, "%%%s", piece->text ? piece->text : "");
    Inst *value = conversion == 's' ? terminated_copy(builder, piece->argument)
                                    : build_scalar(builder, piece->argument);
    if (conversion == 'c') {
        value = ir_convert(body, SCALAR_I32, value);
    } else if (strchr("diuxXo", conversion)) {
        bool is_decimal = conversion == 'd' || conversion == 'i';
        if (is_decimal && value->type == SCALAR_U64)
            conversion = 'u';
        if (!is_decimal)
            value = ir_convert(body, unsigned_of_size(scalar_info[value->type].size), value);
        value = ir_convert(body, SCALAR_I64, value);
        text_add(format, "ll");
    }
    text_add_char(format, conversion);
    return value;
}

void build_print(Builder *builder, const Expr *expr) {
    Text format = {.arena = builder->arena};
    InstList values = {0};
    LIST_EACH (piece, &expr->print) {
        if (piece->conversion)
            list_push(builder->arena, &values, build_conversion(builder, piece, &format));
        for (const char *at = piece->text; !piece->conversion && *at; at++)
            text_append(&format, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    }
    locate(builder, expr->span);
    ir_emit(builder->body, OP_PRINT, SCALAR_BOOL, values.count, values.items)->text =
        text_string(&format);
}
