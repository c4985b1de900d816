// Prints arrays, for programs and for people.
#include "driver/values/array.h"

#include "base/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS_IN_FULL = 1000, EDGE_ITEMS = 3, NUMBER_BYTES = 40 };

typedef struct ArrayPrinter {
    Text *text;
    Notation notation;
    bool only_edges;
} ArrayPrinter;

static void print_value(const ArrayPrinter *printer, const Type *type, const unsigned char *bytes);

static bool reads_back(const char *digits, Scalar scalar, double value) {
    unsigned char bytes[sizeof(double)];
    store_float(scalar, digits, bytes);
    return load_float(scalar, bytes) == value;
}

// Enough digits to give `value` again when they are read as `scalar`, and seldom more.
static void print_float(Text *text, Scalar scalar, double value) {
    if (!isfinite(value)) {
        text_add(text, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char digits[NUMBER_BYTES];
    int precision = scalar == SCALAR_F64 ? DBL_DIG : scalar == SCALAR_F32 ? FLT_DIG : 3;
    do
        snprintf(digits, sizeof digits, "%.*g", precision++, value);
    while (!reads_back(digits, scalar, value));
    if (strstr(digits, "e+") && fabs(value) < 1e15)
        snprintf(digits, sizeof digits, "%.0f", value);
    text_add(text, digits);
    if (!strpbrk(digits, ".e"))
        text_add(text, ".0");
}

static void print_parts(const ArrayPrinter *printer, const Type *type, const unsigned char *bytes) {
    text_add_char(printer->text, '[');
    for (int64_t i = 0; i < type->length; i++) {
        text_add(printer->text, i ? ", " : "");
        print_value(printer, type->element, bytes + i * type->element->size);
    }
    text_add_char(printer->text, ']');
}

static void print_scalar(const ArrayPrinter *printer, const Type *type,
                         const unsigned char *bytes) {
    Text *text = printer->text;
    Scalar scalar = type->scalar;
    switch (scalar_info[scalar].class) {
    case CLASS_BOOL: text_add(text, *bytes ? "true" : "false"); break;
    case CLASS_SIGNED: text_printf(text, "%" PRId64, (int64_t)load_integer(scalar, bytes)); break;
    case CLASS_UNSIGNED: text_printf(text, "%" PRIu64, load_integer(scalar, bytes)); break;
    case CLASS_FLOAT:
        // Readers of JSON make doubles, so there even an f32 gets a double's digits.
        print_float(text, printer->notation == NOTATION_JSON ? SCALAR_F64 : scalar,
                    load_float(scalar, bytes));
        break;
    case CLASS_COMPLEX: print_parts(printer, type, bytes); break;
    }
}

static void print_struct(const ArrayPrinter *printer, const Type *type,
                         const unsigned char *bytes) {
    text_add_char(printer->text, '{');
    LIST_EACH (field, &type->fields) {
        text_add(printer->text, field == type->fields.items ? "" : ", ");
        text_add_json_string(printer->text, field->name);
        text_add(printer->text, ": ");
        print_value(printer, field->type, bytes + field->offset);
    }
    text_add_char(printer->text, '}');
}

static void print_value(const ArrayPrinter *printer, const Type *type, const unsigned char *bytes) {
    switch (type->kind) {
    case TYPE_SCALAR: print_scalar(printer, type, bytes); break;
    case TYPE_VECTOR:
    case TYPE_ARRAY: print_parts(printer, type, bytes); break;
    case TYPE_STRUCT: print_struct(printer, type, bytes); break;
    case TYPE_FUNCTION: print_scalar(printer, type_scalar(SCALAR_I32), bytes); break;
    case TYPE_POISON:
    case TYPE_VOID:
    case TYPE_VIEW: break;
    }
}

// `size` is the bytes that this axis and those inside it take.
static void print_axis(const ArrayPrinter *printer, const Array *array, int axis,
                       const unsigned char *bytes, int64_t size) {
    if (axis == array->rank) {
        print_value(printer, array->element, bytes);
        return;
    }
    int64_t length = array->shape[axis], step = length ? size / length : 0;
    bool on_lines = printer->notation == NOTATION_BRIEF &&
                    (axis + 1 < array->rank || array->element->kind == TYPE_STRUCT);
    text_add_char(printer->text, '[');
    for (int64_t i = 0; i < length; i++) {
        if (i)
            text_printf(printer->text, on_lines ? ",\n%*s" : ",%*s", on_lines ? axis + 1 : 1, "");
        if (printer->only_edges && i == EDGE_ITEMS && length - i > EDGE_ITEMS) {
            text_add(printer->text, "...");
            i = length - EDGE_ITEMS - 1;
        } else {
            print_axis(printer, array, axis + 1, bytes + i * step, step);
        }
    }
    text_add_char(printer->text, ']');
}

void array_print(Text *text, const Array *array, Notation notation) {
    int64_t size = array_size(array);
    bool is_large = size == 0 || size / array->element->size > MOST_ELEMENTS_IN_FULL;
    ArrayPrinter printer = {text, notation, notation == NOTATION_BRIEF && is_large};
    print_axis(&printer, array, 0, array->data, size);
}
