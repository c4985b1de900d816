// Checks printf and format against their arguments. format becomes calls into the prelude.
#include "check/body/body.h"

#include <stdlib.h>
#include <string.h>

// A flag's position here is its bit for the prelude, and the next bit asks for capitals.
static const char flag_characters[] = "-+ #0";
enum { FLAG_CAPITALS = 1 << 5 };

static const char integer_conversions[] = "diuxXoc";
static const char float_conversions[] = "feEgGaA"; // the GPU has no %F

typedef struct Piece {
    PrintPiece print;
    int flags, width, precision; // the precision is -1 if there is none
} Piece;
typedef LIST(Piece) PieceList;

// Reads what follows a %, up to its letter.
static Piece read_conversion(Checker *checker, const char **cursor) {
    const char *start = *cursor;
    char *rest = (char *)start;
    Piece piece = {.precision = -1};
    for (; *rest && strchr(flag_characters, *rest); rest++)
        piece.flags |= 1 << (strchr(flag_characters, *rest) - flag_characters);
    for (int *number = &piece.width;; number = &piece.precision) {
        long digits = *rest >= '0' && *rest <= '9' ? strtol(rest, &rest, 10) : 0;
        *number = digits > MAX_FORMAT_WIDTH ? MAX_FORMAT_WIDTH + 1 : (int)digits;
        if (*rest != '.' || number == &piece.precision)
            break;
        rest++;
    }
    piece.print.text = arena_string(checker->arena, start, (size_t)(rest - start));
    // An argument's own type says how wide it is.
    rest += strspn(rest, "hlzjt");
    piece.print.conversion = *rest;
    *cursor = rest + (*rest != 0);
    return piece;
}

static bool is_known_conversion(Checker *checker, const Piece *piece, Span span) {
    char letter = piece->print.conversion;
    if (piece->width > MAX_FORMAT_WIDTH || piece->precision > MAX_FORMAT_WIDTH)
        complain(checker, span, NULL, "a width or a precision is at most %d", MAX_FORMAT_WIDTH);
    else if (letter == '*')
        complain(checker, span, "write the number in the format",
                 "a width or a precision cannot be an argument");
    else if (!letter || !(letter == 's' || strchr(integer_conversions, letter) ||
                          strchr(float_conversions, letter)))
        complain(checker, span,
                 "use %d, %u, %x, %o, %c, %s, %f, %e, %g or %a; a percent sign is %%",
                 "this format has an unknown conversion, `%%%s%.1s`", piece->print.text,
                 letter > ' ' ? &letter : "");
    else
        return true;
    return false;
}

static void end_text(Checker *checker, PieceList *pieces, Text *text) {
    if (text->length)
        list_push(checker->arena, pieces, (Piece){.print.text = text->chars, .precision = -1});
    *text = (Text){.arena = checker->arena};
}

static bool read_format(Checker *checker, const TermSyntax *term, PieceList *pieces) {
    if (term->kind != TERM_STRING) {
        if (!is_poisoned(check_value(checker, term)))
            complain(checker, term->span, "write, for example, \"%d\" before the value",
                     "a format must be a string in double quotes");
        return false;
    }
    if (strlen(term->string.data) != term->string.size) {
        complain(checker, term->span, "use %c with a 0", "a format cannot hold a 0 byte");
        return false;
    }
    Text text = {.arena = checker->arena};
    for (const char *rest = term->string.data; *rest;) {
        char next = *rest++;
        if (next != '%' || *rest == '%') {
            text_add_char(&text, next);
            rest += next == '%';
            continue;
        }
        end_text(checker, pieces, &text);
        list_push(checker->arena, pieces, read_conversion(checker, &rest));
        if (!is_known_conversion(checker, &pieces->items[pieces->count - 1], term->span))
            return false;
    }
    end_text(checker, pieces, &text);
    return true;
}

static bool is_text(const Type *type) {
    return rank_of(type) == 1 && type->element == TYPE(U8);
}

static const char *suit_conversion(const Type *type) {
    if (is_scalar_of(type, INTEGERS | BOOLS))
        return "use %d";
    if (is_scalar_of(type, FLOATS))
        return "use %f or %g";
    return is_text(type) ? "use %s" : "print its parts one by one";
}

static Expr *check_argument(Checker *checker, char letter, const TermSyntax *term) {
    Expr *argument = as_expr(checker, check_value(checker, term));
    const Type *type = argument->type;
    const char *wanted = "a u8 array";
    bool fits = is_text(type);
    if (letter != 's') {
        bool is_float = strchr(float_conversions, letter);
        wanted = is_float ? "a float" : "an integer";
        fits = is_scalar_of(type, is_float ? FLOATS : INTEGERS | BOOLS);
    }
    if (fits || is_poison(argument))
        return class_of(type) == FLOATS ? make_convert(checker, argument, TYPE(F64)) : argument;
    return reject(checker, term->span, suit_conversion(type), "`%%%c` takes %s, but `%s` is %s",
                  letter, wanted, excerpt(checker, term->span), describe_type(checker, type))
        ->expr;
}

// The format is the call's argument at `first`.
static bool check_pieces(Checker *checker, const TermSyntax *call, int first, PieceList *pieces) {
    const TermList *items = &call->apply.items;
    if (!read_format(checker, items->items[first], pieces))
        return false;
    int wanted = 0;
    int given = items->count - first - 1;
    LIST_EACH (piece, pieces)
        wanted += piece->print.conversion != 0;
    if (wanted != given) {
        complain(checker, items->items[first]->span,
                 wanted ? NULL
                        : "mark the place of each value, with %d for an integer or %g for a float",
                 "this format takes %s, but is given %d", count_of(checker, wanted, "value"),
                 given);
        return false;
    }
    bool good = true;
    LIST_EACH (piece, pieces)
        if (piece->print.conversion) {
            piece->print.argument =
                check_argument(checker, piece->print.conversion, items->items[++first]);
            good &= !is_poison(piece->print.argument);
        }
    return good;
}

PendingValue *check_printf(Checker *checker, const TermSyntax *call) {
    PieceList pieces = {0};
    if (!check_pieces(checker, call, 0, &pieces))
        return poisoned(checker, call->span);
    int values = call->apply.items.count - 1;
    if (values > MAX_PRINTED_VALUES)
        return reject(checker, call->span, "split it into several calls",
                      "this `printf` has %d values, past the GPU's limit of %d", values,
                      MAX_PRINTED_VALUES);
    Expr *print = new_expr(checker, EXPR_PRINT, type_void(), call->span);
    LIST_EACH (piece, &pieces)
        list_push(checker->arena, &print->print, piece->print);
    return as_value(checker, print);
}

static Expr *write_integer(Checker *checker, const Piece *piece, ExprList arguments, Span span) {
    char letter = piece->print.conversion;
    const Type *type = piece->print.argument->type;
    bool by_value = letter == 'd' || letter == 'i';
    type = by_value ? promoted(type) : unsigned_partner(promoted(type));
    list_push(checker->arena, &arguments, make_convert(checker, piece->print.argument, type));
    int base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' ? 16 : 10;
    // As in C, + and space mean something only to %d and %i.
    int flags = (by_value ? piece->flags : piece->flags & ~6) | (letter == 'X' ? FLAG_CAPITALS : 0);
    const int numbers[] = {base, piece->width, piece->precision, flags};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        list_push(checker->arena, &arguments, make_integer(checker, TYPE(I32), numbers[i], span));
    return call_prelude(checker, "format_integer", type, arguments, span);
}

static Expr *write_piece(Checker *checker, const Piece *piece, Expr *array, Expr *at, Span span) {
    char letter = piece->print.conversion;
    Expr *argument = piece->print.argument;
    Expr *width = make_integer(checker, TYPE(I32), piece->width, span);
    Expr *precision = make_integer(checker, TYPE(I32), piece->precision, span);
    Expr *flags = make_integer(checker, TYPE(I32), piece->flags, span);
    if (letter == 'c') {
        argument = make_convert(checker, argument, TYPE(U8));
        return call_prelude(checker, "format_char", NULL,
                            EXPRS(checker, array, at, argument, width, flags), span);
    }
    if (letter && letter != 's')
        return write_integer(checker, piece, EXPRS(checker, array, at), span);
    if (!letter) {
        Bytes bytes = {piece->print.text, strlen(piece->print.text)};
        argument = make_bytes(checker, bytes,
                              type_array(checker->types, TYPE(U8), (int64_t)bytes.size), span);
    }
    return call_prelude(checker, "format_text", NULL,
                        EXPRS(checker, array, at, argument, width, precision, flags), span);
}

static Expr *check_destination(Checker *checker, const TermSyntax *term) {
    if (term->kind == TERM_STRING)
        return reject(
                   checker, term->span,
                   "declare u8 text[32]; and write format(text, \"%d\", value)",
                   "a kernel cannot allocate text, so `format` first takes the array to write to")
            ->expr;
    Expr *array = as_expr(checker, check_value(checker, term));
    if (!is_text(array->type) && !is_poison(array))
        return reject(checker, term->span, NULL,
                      "`format` writes to a u8 array of one axis, but `%s` is %s",
                      excerpt(checker, term->span), describe_type(checker, array->type))
            ->expr;
    return check_writable(checker, array) ? array : make_poison(checker, term->span);
}

PendingValue *check_format(Checker *checker, const TermSyntax *call) {
    Span span = call->span;
    Expr *array = check_destination(checker, call->apply.items.items[0]);
    PieceList pieces = {0};
    if (call->apply.items.items[0]->kind == TERM_STRING ||
        !check_pieces(checker, call, 1, &pieces) || is_poison(array))
        return poisoned(checker, span);
    StmtList statements = {0};
    array = hoist(checker, &statements, array);
    LIST_EACH (piece, &pieces) {
        Expr **argument = &piece->print.argument;
        if (*argument && (*argument)->type == TYPE(F64))
            return reject(checker, (*argument)->span, "scale it and round it to an integer",
                          "`format` writes integers, characters and u8 arrays, but not floats");
        if (*argument)
            *argument = hoist(checker, &statements, *argument);
    }
    Expr *at = make_zero(checker, TYPE(I32), span);
    LIST_EACH (piece, &pieces)
        at = hoist(checker, &statements, write_piece(checker, piece, array, at, span));
    Expr *end = call_prelude(checker, "format_end", NULL, EXPRS(checker, array, at), span);
    return as_value(checker, make_sequence(checker, statements, end, span));
}
