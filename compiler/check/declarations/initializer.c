// What takes its type from where it is stored: lists in braces, strings and generic functions.
#include "check/declarations/declarations.h"
#include "check/mistakes/mistakes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static Symbol *generic_named(Checker *checker, const TermSyntax *term) {
    if (term->kind != TERM_NAME || find_local(checker, term->name))
        return NULL;
    Symbol *symbol = find_symbol(checker, checker->current->symbol->module, term->name);
    return symbol && symbol->kind == SYMBOL_FUNCTION && symbol->routine->types.count ? symbol
                                                                                     : NULL;
}

bool needs_target(Checker *checker, const TermSyntax *term) {
    return term->kind == TERM_LIST || generic_named(checker, term);
}

Expr *make_bytes(Checker *checker, Bytes bytes, const Type *array, Span span) {
    unsigned char *data = arena_allocate(checker->arena, (size_t)array->size);
    memcpy(data, bytes.data, bytes.size);
    Expr *expr = new_expr(checker, EXPR_DATA, array, span);
    expr->data = data;
    return expr;
}

static Expr *check_string(Checker *checker, const TermSyntax *term, const Type *array) {
    if ((int64_t)term->string.size <= array->length)
        return make_bytes(checker, term->string, array, term->span);
    return reject(checker, term->span, "leave the length out, as in u8 s[] = \"...\";",
                  "this text has %zu bytes, but %s holds %" PRId64, term->string.size, array->name,
                  array->length)
        ->expr;
}

// A table may have a million numbers, and those that plainly fit need no value each.
static Expr *plain_number(Checker *checker, const TermSyntax *item, const Type *type) {
    const NumberLiteral *literal = &item->literal;
    if (item->kind == TERM_INTEGER && !literal->type && is_scalar_of(type, INTEGERS) &&
        literal->integer <= range_of_type(type).high) {
        suspect_notation(checker, item);
        return make_integer(checker, type, literal->integer, item->span);
    }
    if (item->kind == TERM_REAL && !literal->type && isnormal(literal->single) &&
        (type == TYPE(F32) || type == TYPE(F64)))
        return make_real(checker, type, type == TYPE(F32) ? literal->single : literal->real,
                         item->span);
    return NULL;
}

static Expr *check_part(Checker *checker, const TermSyntax *item, const Type *type) {
    Expr *number = has_memory(checker, item->span) ? plain_number(checker, item, type) : NULL;
    if (number)
        return number;
    if (item->kind != TERM_DESIGNATED)
        return check_stored(checker, item, type);
    return reject(checker, item->member.name_span, "name every field in the list, or none",
                  "`%s` cannot be named here", item->member.name)
        ->expr;
}

static Expr *check_named_fields(Checker *checker, const TermList *items, const Type *type,
                                Span span) {
    int count = type->fields.count;
    ExprList parts = {NEW_ARRAY(checker->arena, Expr *, count), count, count};
    StmtList statements = {0};
    bool failed = false;
    LIST_EACH (item, items) {
        const TermSyntax *term = *item;
        const Field *field = NULL;
        if (term->kind == TERM_DESIGNATED)
            field = find_field(checker, type, term->member.name, term->member.name_span);
        else
            complain(checker, term->span, "name every field in the list, or none",
                     "this value needs the name of its field");
        Expr **part = field ? &parts.items[field - type->fields.items] : NULL;
        if (part && *part)
            complain(checker, term->member.name_span, NULL, "`%s` is given twice", field->name);
        failed |= !part || *part;
        // They are computed in the order in which they are written.
        if (part)
            *part =
                hoist(checker, &statements, check_stored(checker, term->member.base, field->type));
    }
    for (int i = 0; i < count; i++)
        if (!parts.items[i])
            parts.items[i] = make_zero(checker, type->fields.items[i].type, span);
    return failed
               ? make_poison(checker, span)
               : make_sequence(checker, statements, make_compose(checker, type, parts, span), span);
}

static bool is_zero_list(const TermList *items) {
    if (items->count != 1)
        return items->count == 0;
    const TermSyntax *item = items->items[0];
    return (item->kind == TERM_INTEGER && item->literal.integer == 0) ||
           (item->kind == TERM_REAL && item->literal.real == 0);
}

Expr *check_list(Checker *checker, const TermList *items, const Type *type, Span span) {
    if (type == type_poison())
        return check_in_vain(checker, items, span)->expr;
    bool is_struct = type->kind == TYPE_STRUCT;
    if (!is_struct && type->kind != TYPE_ARRAY && !class_of(type))
        return reject(checker, span, NULL, "a list in braces cannot make %s",
                      describe_type(checker, type))
            ->expr;
    if (is_zero_list(items))
        return make_zero(checker, type, span);
    if (is_struct && items->items[0]->kind == TERM_DESIGNATED)
        return check_named_fields(checker, items, type, span);
    int64_t room = is_struct ? type->fields.count : type->length;
    if (items->count > room)
        return reject(checker, items->items[room]->span, NULL, "%s takes %s, but this list has %d",
                      type->name, count_of(checker, room, "value"), items->count)
            ->expr;
    if (is_scalar_of(type, REALS | BOOLS))
        return check_part(checker, items->items[0], type);
    ExprList parts = {0};
    for (int i = 0; i < items->count; i++)
        list_push(checker->arena, &parts,
                  check_part(checker, items->items[i],
                             is_struct ? type->fields.items[i].type : type->element));
    return make_compose(checker, type, parts, span);
}

Expr *check_stored(Checker *checker, const TermSyntax *term, const Type *target) {
    Symbol *generic = generic_named(checker, term);
    if (term->kind == TERM_LIST) {
        if (!enter_level(checker, term->span))
            return make_poison(checker, term->span);
        Expr *list = check_list(checker, &term->apply.items, target, term->span);
        checker->depth--;
        return list;
    }
    if (target == type_poison() && (generic || term->kind == TERM_STRING))
        return make_poison(checker, term->span);
    if (term->kind == TERM_STRING && target->kind == TYPE_ARRAY && target->element == TYPE(U8))
        return check_string(checker, term, target);
    if (!generic || target->kind != TYPE_FUNCTION)
        return store(checker, check_value(checker, term), target);
    Instance *instance = infer_from_type(checker, generic, target, term->span);
    if (instance)
        add_candidate(checker, &instance->function);
    return store(checker, as_value(checker, make_function(checker, instance, term->span)), target);
}

const Field *find_field(Checker *checker, const Type *type, const char *name, Span span) {
    LIST_EACH (field, &type->fields)
        if (names_equal(field->name, name))
            return field;
    StringList names = {0};
    LIST_EACH (field, &type->fields)
        list_push(checker->arena, &names, field->name);
    complain(checker, span, did_you_mean(checker, name, &names), "the struct %s has no field `%s`",
             type->name, name);
    return NULL;
}
