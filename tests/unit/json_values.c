// JSON from the command line: reading it, giving it a type, and printing it again.
#include "driver/values/array.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Case {
    Scalar scalar;
    int rank;
    const char *json, *expected;
} Case;

// The value as it is printed, or what is wrong with it.
static const char *round_trip(Arena *arena, const Type *type, int rank, const char *json) {
    DataLiteral literal;
    Array array = {.element = type, .rank = rank};
    const char *problem = literal_parse(arena, DIALECT_JSON, json, &literal);
    if (!problem)
        problem = array_from_json(arena, &literal, "x", &array);
    if (problem)
        return problem;
    Text text = {.arena = arena};
    array_print(&text, &array, NOTATION_JSON);
    return text_string(&text);
}

static void expect_cases(const Case *cases, int count) {
    Arena arena = {0};
    for (const Case *next = cases; next < cases + count; next++) {
        const char *found = round_trip(&arena, type_scalar(next->scalar), next->rank, next->json);
        cr_expect_str_eq(found, next->expected, "%s gave %s", next->json, found);
    }
    arena_release(&arena);
}

Test(json_values, good_values_come_back) {
    const Case cases[] = {
        {SCALAR_BOOL, 1, " [true ,false,\n1, 0] ", "[true, false, true, false]"},
        {SCALAR_I64, 0, "-9223372036854775808", "-9223372036854775808"},
        {SCALAR_U64, 0, "18446744073709551615", "18446744073709551615"},
        {SCALAR_F64, 1, "[-0, 1E+2, 1e-400, 1e22]", "[-0.0, 100.0, 0.0, 1e+22]"},
        {SCALAR_F32, 1, "[NaN, -Infinity, 0.1]", "[NaN, -Infinity, 0.10000000149011612]"},
        // Just past a tie, which a detour through a double would miss.
        {SCALAR_F32, 0, "16777217.000000000001", "16777218.0"},
        {SCALAR_F16, 1, "[2049, 2051, 65519, 2.9e-8]", "[2048.0, 2052.0, 65504.0, 0.0]"},
        {SCALAR_C64, 1, "[1, [2, 3]]", "[[1.0, 0.0], [2.0, 3.0]]"},
        {SCALAR_U8, 1, "\"a\\n\\u0000\\ud83d\\ude00\"", "[97, 10, 0, 240, 159, 152, 128]"},
        {SCALAR_U8, 2, "[\"ab\", [1, 2]]", "[[97, 98], [1, 2]]"},
        {SCALAR_I32, 3, "[[], []]", "[[], []]"},
    };
    expect_cases(cases, COUNT_OF(cases));
}

Test(json_values, bad_syntax_is_located) {
    const Case cases[] = {
        {.json = "", .expected = "expected a value at the end"},
        {.json = "[1,]", .expected = "expected a value at byte 4"},
        {.json = "[1 2]", .expected = "expected ',' or ']' at byte 4"},
        {.json = "1.", .expected = "expected a digit at the end"},
        {.json = "0x10", .expected = "expected nothing more at byte 2"},
        {.json = "'a'", .expected = "expected a value at byte 1"},
        {.json = "\"a", .expected = "expected a closing quote at the end"},
        {.json = "\"\\q\"", .expected = "unknown escape at byte 3"},
        {.json = "\"\\u12\"", .expected = "expected a hexadecimal digit at byte 6"},
        {.json = "\"\\ud83d\"", .expected = "half of a surrogate pair is missing at byte 8"},
        {.json = "{a: 1}", .expected = "expected a key in double quotes at byte 2"},
        {.json = "{\"a\": 1, \"a\": 2}", .expected = "a repeated key ends at byte 13"},
    };
    expect_cases(cases, COUNT_OF(cases));
}

Test(json_values, values_that_would_change_are_refused) {
    const Case cases[] = {
        {SCALAR_BOOL, 0, "2", "x must be true or false, not the number 2"},
        {SCALAR_I8, 1, "[0, -129]", "x[1] is -129, which does not fit i8 (-128 to 127)"},
        {SCALAR_U8, 0, "-1", "x is -1, which does not fit u8 (0 to 255)"},
        {SCALAR_U64, 0, "18446744073709551616",
         "x is 18446744073709551616, which does not fit u64 (0 to 18446744073709551615)"},
        {SCALAR_I32, 0, "2.5", "x must be an integer, not the number 2.5"},
        {SCALAR_F16, 0, "65520", "x is 65520, which does not fit f16"},
        {SCALAR_F32, 2, "[[1], [[2]]]", "x[1][0] must be a number, not a list of 1"},
        {SCALAR_F32, 2, "[1]", "x[0] must be a list, not the number 1"},
        {SCALAR_I32, 1, "\"ab\"", "x must be a list, not a string"},
        {SCALAR_C64, 0, "[1]", "x must be a list of 2, not a list of 1"},
    };
    expect_cases(cases, COUNT_OF(cases));
}

Test(json_values, a_struct_takes_exactly_its_fields) {
    Arena arena = {0};
    Types types = {.arena = &arena};
    const Field fields[] = {{.name = "tag", .type = type_array(&types, type_scalar(SCALAR_U8), 3)},
                            {.name = "mass", .type = type_scalar(SCALAR_F64)}};
    const Type *type = type_struct(&types, "P", fields, COUNT_OF(fields));
    cr_expect_str_eq(round_trip(&arena, type, 0, "{\"mass\": 2, \"tag\": \"a\"}"),
                     "{\"tag\": [97, 0, 0], \"mass\": 2.0}");
    cr_expect_str_eq(round_trip(&arena, type, 1, "[{\"mass\": 2, \"tag\": \"abcd\"}]"),
                     "x[0].tag has 4 bytes, which do not fit u8[3]");
    cr_expect_str_eq(round_trip(&arena, type, 0, "{\"mass\": 2}"), "x lacks the field 'tag' of P");
    cr_expect_str_eq(round_trip(&arena, type, 0, "{\"mas\": 2}"),
                     "x has 'mas', which is no field of P");
    arena_release(&arena);
}

Test(json_values, nesting_has_a_limit) {
    Arena arena = {0};
    char *deep = memset(arena_allocate(&arena, 100001), '[', 100000);
    cr_expect_str_eq(round_trip(&arena, type_scalar(SCALAR_I32), 1, deep),
                     "nesting passes 256 levels at byte 258");
    arena_release(&arena);
}

Test(json_values, every_half_is_printed_so_that_it_reads_back) {
    const Scalar halves[] = {SCALAR_F16, SCALAR_BF16};
    Arena arena = {0};
    int changed = 0;
    for (int i = 0; i < 2 << 16; i++) {
        Scalar scalar = halves[i >> 16];
        unsigned char bytes[] = {(unsigned char)i, (unsigned char)(i >> 8)}, again[2];
        Text text = {.arena = &arena};
        array_print(&text, &(Array){.element = type_scalar(scalar), .data = bytes}, NOTATION_BRIEF);
        store_float(scalar, text_string(&text), again);
        changed += isnan(load_float(scalar, bytes)) ? !isnan(load_float(scalar, again))
                                                    : memcmp(bytes, again, 2) != 0;
    }
    cr_expect_eq(changed, 0);
    cr_expect_eq(load_float(SCALAR_F16, (const unsigned char[]){0x01, 0xBC}), -1.0009765625);
    cr_expect_eq(load_float(SCALAR_BF16, (const unsigned char[]){0x49, 0x40}), 3.140625);
    arena_release(&arena);
}
