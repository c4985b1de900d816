// Works out constants and structs, each when it is first needed.
#include "check/declarations/declarations.h"

#include <math.h>
#include <string.h>

// Returns false if the symbol needs no work, or cannot have it.
static bool begin_definition(Checker *checker, Symbol *symbol, Span use) {
    if (symbol->progress == STARTED)
        complain(checker, use, NULL,
                 symbol->kind == SYMBOL_STRUCT ? "the struct `%s` would contain itself"
                                               : "the constant `%s` depends on itself",
                 symbol->name);
    if (symbol->progress != UNSTARTED)
        return false;
    if (checker->definition_depth >= MAX_DEFINITION_DEPTH) {
        complain(checker, use, "declare each before those that use it",
                 "definitions depend on each other more than %d deep", MAX_DEFINITION_DEPTH);
        return false;
    }
    symbol->progress = STARTED;
    checker->definition_depth++;
    return true;
}

static void end_definition(Checker *checker, Symbol *symbol, Instance *outer) {
    symbol->progress = FINISHED;
    checker->definition_depth--;
    switch_to(checker, outer);
}

static const TermSyntax *parse_data_type(Checker *checker, const Snippet *snippet) {
    ParseContext context = parse_context(checker);
    return parse_type(&context, snippet);
}

static const Type *define_struct(Checker *checker, const Symbol *symbol) {
    LIST(Field) fields = {0};
    checker->current->host = "a field's type";
    LIST_EACH (binding, &symbol->structure->fields) {
        check_name(checker, binding->name.chars, binding->name.span);
        const TermSyntax *type = parse_data_type(checker, &binding->value);
        list_push(checker->arena, &fields,
                  (Field){.name = binding->name.chars,
                          .span = binding->name.span,
                          .type = resolve_value_type(checker, type, true),
                          .is_char = spells_char(type)});
    }
    const Type *type = type_struct(checker->types, symbol->name, fields.items, fields.count);
    if (fields.count > MAX_FIELDS || type->size > MAX_TYPE_BYTES)
        complain(checker, symbol->span, NULL, "a struct has at most %d fields and %d MiB",
                 MAX_FIELDS, MAX_TYPE_BYTES >> 20);
    return checker->current->failed || fields.count == 0 ? NULL : type;
}

const Type *struct_type(Checker *checker, Symbol *symbol, Span use) {
    if (begin_definition(checker, symbol, use)) {
        Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
        symbol->type = define_struct(checker, symbol);
        if (symbol->type && !symbol->module->is_prelude)
            list_push(checker->arena, &checker->program->structs, symbol->type);
        end_definition(checker, symbol, outer);
    }
    return symbol->type ? symbol->type : type_poison();
}

// YAML's lists and mappings stand for lists in braces.
static TermSyntax *parse_value_spec(Checker *checker, const ValueSpec *value) {
    ParseContext context = parse_context(checker);
    TermSyntax *term = value->text.chars
                           ? parse_value(&context, &value->text)
                           : NEW(checker->arena, TermSyntax, TERM_LIST, .span = value->span);
    LIST_EACH (item, &value->items)
        list_push(checker->arena, &term->apply.items, parse_value_spec(checker, item));
    if (!value->key.chars)
        return term;
    return NEW(checker->arena, TermSyntax, TERM_DESIGNATED, .span = value->key.span,
               .member = {term, value->key.chars, value->key.span});
}

// A constant with no type of its own is a literal wherever it is used.
static const PendingValue *keep_constant(Checker *checker, const PendingValue *value,
                                         Expr *constant) {
    if (value && value->kind == VALUE_LITERAL)
        return value;
    PendingValue *kept = NULL;
    if (!value || !value->open || constant->kind != EXPR_CONSTANT)
        kept = as_value(checker, as_data(checker, constant));
    else if (value->open == OPEN_INTEGER)
        kept = integer_literal(checker, integer_of(constant), constant->span);
    else
        kept = real_literal(checker, constant->constant.real, (float)constant->constant.real,
                            constant->span);
    kept->lineage.quotient = value ? value->lineage.quotient : NULL;
    return kept;
}

// `type` is NULL for a constant that takes its value's.
static const PendingValue *work_out(Checker *checker, const Symbol *symbol, const TermSyntax *term,
                                    const Type *type) {
    if (!type && (term->kind == TERM_LIST || term->kind == TERM_STRING))
        return reject(checker, term->span, "write it as {type: \"f32[3]\", value: [1, 2, 3]}",
                      "the constant `%s` has several values, so it needs a type", symbol->name);
    PendingValue *value = type ? NULL : check_value(checker, term);
    Expr *expr = value ? as_expr(checker, value) : check_stored(checker, term, type);
    Expr *constant =
        checker->current->failed ? make_poison(checker, term->span) : evaluate_now(checker, expr);
    if (constant && constant->kind != EXPR_FUNCTION)
        return keep_constant(checker, is_poison(constant) ? NULL : value, constant);
    return reject(checker, term->span,
                  "a constant is made of numbers, other constants and functions of those",
                  "the value of `%s` cannot be worked out while compiling", symbol->name);
}

// The code was written for the declared kind: `x / SCALE` must not turn to integer division.
static const PendingValue * override(Checker *checker, const Symbol *symbol, const TermSyntax *term,
                                     const PendingValue *declared) {
    const PendingValue *given =
        work_out(checker, symbol, term, declared->open ? NULL : declared->type);
    if (!declared->open || is_poisoned(given) || !is_scalar_of(given->type, REALS | BOOLS))
        return given;
    bool is_float = class_of(given->type) == FLOATS;
    if (is_float == (declared->open == OPEN_FLOAT))
        return given;
    const Expr *number = is_float ? as_expr(checker, (PendingValue *)given)
                                  : compute(checker, (PendingValue *)given, TYPE(F64));
    if (is_poison(number))
        return poisoned(checker, term->span);
    double real = number->constant.real;
    if (!is_float)
        return real_literal(checker, real, (float)real, term->span);
    if (real == trunc(real) && fabs(real) < 0x1p63)
        return integer_literal(checker, (Wide)real, term->span);
    complain(checker, term->span, "give a whole number, or declare it as a float, as in 2.0",
             "`%s` is an integer constant, but this is not an integer", symbol->name);
    note(checker, symbol->span, "it is declared here");
    return poisoned(checker, term->span);
}

static const PendingValue *define_constant(Checker *checker, const Symbol *symbol) {
    const ConstantSpec *spec = symbol->constant;
    const TermSyntax *given =
        symbol->override.chars ? parse_value_spec(checker, &(ValueSpec){.text = symbol->override})
                               : NULL;
    checker->current->host = "a constant";
    if (spec->type.chars)
        return work_out(checker, symbol, given ? given : parse_value_spec(checker, &spec->value),
                        resolve_value_type(checker, parse_data_type(checker, &spec->type), true));
    const PendingValue *declared =
        work_out(checker, symbol, parse_value_spec(checker, &spec->value), NULL);
    return given && !is_poisoned(declared) ? override(checker, symbol, given, declared) : declared;
}

PendingValue *constant_value(Checker *checker, Symbol *symbol, Span use) {
    if (begin_definition(checker, symbol, use)) {
        Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
        symbol->value = define_constant(checker, symbol);
        end_definition(checker, symbol, outer);
    }
    if (!symbol->value || is_poisoned(symbol->value))
        return poisoned(checker, use);
    if (symbol->value->kind == VALUE_EXPR)
        return with_lineage(checker, copy_expr(checker, symbol->value->expr, use), symbol->value);
    PendingValue *literal = arena_copy(checker->arena, symbol->value, sizeof *literal);
    literal->span = use;
    return literal;
}

static void refuse_override(Checker *checker, const char *name) {
    StringList names = {0};
    LIST_EACH (module, &checker->modules)
        LIST_EACH (symbol, &(*module)->symbols)
            if ((*symbol)->kind == SYMBOL_CONSTANT)
                list_push(checker->arena, &names, (*symbol)->name);
    const char *likely = did_you_mean(checker, name, &names);
    complain(checker, (Span){0}, likely ? likely : "declare it under `constants:`, with a default",
             "-D %s: %s has no constant `%s`", name, checker->program->file->path, name);
}

void apply_overrides(Checker *checker) {
    const CheckOptions *options = checker->options;
    LIST_EACH (definition, &options->definitions) {
        size_t length = strcspn(*definition, "=");
        const char *name = arena_string(checker->arena, *definition, length);
        Symbol *symbol = find_symbol(checker, checker->root, name);
        if (options->definitions_used && symbol && symbol->kind == SYMBOL_CONSTANT)
            options->definitions_used[definition - options->definitions.items] = true;
        if (symbol && symbol->kind == SYMBOL_CONSTANT)
            symbol->override = snippet_from_text(checker->arena, phrase(checker, "-D %s", name),
                                                 *definition + length + 1);
        else if (symbol && symbol->kind == SYMBOL_AMBIGUOUS)
            refuse_ambiguous(checker, symbol, (Span){0});
        else if (!checker->root->spec->broken && !options->definitions_used)
            refuse_override(checker, name);
    }
}
