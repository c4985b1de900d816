// Infers the types of a generic function from its arguments.
#include "check/declarations/declarations.h"

// Stronger evidence overrules weaker, whose argument is then converted like any other.
typedef enum Strength {
    NO_EVIDENCE,
    FROM_INTEGER_LITERAL,
    FROM_FLOAT_LITERAL,
    FROM_PARTNER, // real(T) or complex(T)
    FROM_WIDENED, // a function's result, which may go back to its operands' narrow type
    FROM_VALUE,
    FROM_REFERENCE, // or from a function's signature
} Strength;

typedef struct Evidence {
    Strength strength;
    const Type *type, *rival;
    Span span, rival_span;
    const Type *narrow; // with FROM_WIDENED
} Evidence;

typedef struct Inference {
    Checker *checker;
    Symbol *symbol;
    Evidence *evidence; // for each type parameter
    const Type *narrow; // of the argument that is being matched
} Inference;

static void learn(Evidence *evidence, const Type *type, Strength strength, Span span) {
    if (strength > evidence->strength) {
        *evidence = (Evidence){.strength = strength, .type = type, .span = span};
    } else if (strength == evidence->strength && type != evidence->type) {
        if (strength <= FROM_PARTNER && type->kind == TYPE_SCALAR) {
            evidence->type = common_type(evidence->type, type);
        } else {
            evidence->rival = type;
            evidence->rival_span = span;
        }
    }
}

static void match(Inference *inference, const TermSyntax *pattern, const Type *type,
                  Strength strength, Span span);

// The other functions of types lose too much to be worked backwards.
static bool is_real_or_complex(const TermSyntax *pattern) {
    const TermSyntax *callee = pattern->kind == TERM_CALL ? pattern->apply.base : NULL;
    return callee && callee->kind == TERM_NAME && pattern->apply.items.count == 1 &&
           (names_equal(callee->name, "real") || names_equal(callee->name, "complex"));
}

static void match_signature(Inference *inference, const ParameterSyntax *parameters, int count,
                            const TermSyntax *result, const Type *type, Span span) {
    for (int i = 0; i < count && i < type->parameters.count; i++)
        match(inference, parameters[i].type, type->parameters.items[i].type, FROM_REFERENCE, span);
    if (result && type->element != type_void())
        match(inference, result, type->element, FROM_REFERENCE, span);
}

static void match(Inference *inference, const TermSyntax *pattern, const Type *type,
                  Strength strength, Span span) {
    if (pattern->kind == TERM_NAME) {
        int position = find_type_parameter(inference->symbol, pattern->name);
        if (position >= 0)
            learn(&inference->evidence[position], type, strength, span);
        if (position >= 0 && inference->evidence[position].strength == FROM_WIDENED)
            inference->evidence[position].narrow = inference->narrow;
    } else if (pattern->kind == TERM_INDEX) {
        if (pattern->apply.items.count == 0 || is_indexable(type))
            match(inference, pattern->apply.base, innermost(type),
                  strength == FROM_WIDENED ? strength : FROM_REFERENCE, span);
        else
            match(inference, pattern->apply.base, type, FROM_INTEGER_LITERAL, span);
    } else if (is_real_or_complex(pattern) && type->kind == TYPE_SCALAR) {
        match(inference, pattern->apply.items.items[0], real_part(type),
              strength < FROM_PARTNER ? strength : FROM_PARTNER, span);
    } else if (pattern->kind == TERM_FUNCTION_TYPE && type->kind == TYPE_FUNCTION) {
        match_signature(inference, pattern->signature.parameters.items,
                        pattern->signature.parameters.count, pattern->signature.result, type, span);
    }
}

static bool is_a_choice(Inference *inference, int position, Span span) {
    Checker *checker = inference->checker;
    const TypeParameterSpec *parameter = &inference->symbol->routine->types.items[position];
    Evidence *evidence = &inference->evidence[position];
    TypeList choices = resolve_choices(checker, inference->symbol, position);
    Text names = {.arena = checker->arena};
    LIST_EACH (choice, &choices) {
        if (*choice == evidence->type)
            return true;
        text_printf(&names, "%s%s", names.length ? " or " : "", (*choice)->name);
    }
    LIST_EACH (choice, &choices)
        if (*choice == evidence->narrow) {
            evidence->type = *choice;
            return true;
        }
    if (choices.count && evidence->strength <= FROM_FLOAT_LITERAL)
        evidence->type = choices.items[0];
    else if (choices.count)
        complain(checker, span, NULL, "`%s` takes %s as %s, but here it is %s",
                 inference->symbol->name, text_string(&names), parameter->name.chars,
                 evidence->type->name);
    return parameter->choices.count == 0 ||
           (choices.count && evidence->strength <= FROM_FLOAT_LITERAL);
}

static bool is_settled(Inference *inference, int position, Span span) {
    Checker *checker = inference->checker;
    const Evidence *evidence = &inference->evidence[position];
    const char *function = inference->symbol->name;
    const char *name = inference->symbol->routine->types.items[position].name.chars;
    if (!evidence->type) {
        complain(checker, span, "give the function a parameter of that type",
                 "nothing here says which type `%s` is to have as %s", function, name);
    } else if (evidence->rival) {
        complain(checker, evidence->rival_span, "cast one of the arguments",
                 "`%s` needs one type as %s, but this makes it %s where an earlier argument made "
                 "it %s",
                 function, name, evidence->rival->name, evidence->type->name);
        note(checker, evidence->span, "this is the earlier one");
    } else if (evidence->type->kind == TYPE_VIEW || evidence->type == type_void()) {
        complain(checker, evidence->span, NULL, "`%s` is %s, which `%s` cannot take as %s",
                 excerpt(checker, evidence->span), describe_type(checker, evidence->type), function,
                 name);
    } else {
        return is_a_choice(inference, position, evidence->span);
    }
    return false;
}

static Instance *conclude(Inference *inference, Span span) {
    int count = inference->symbol->routine->types.count;
    const Type **types = NEW_ARRAY(inference->checker->arena, const Type *, count);
    for (int i = 0; i < count; i++) {
        if (!is_settled(inference, i, span))
            return NULL;
        types[i] = inference->evidence[i].type;
    }
    return instantiate(inference->checker, inference->symbol, types, span);
}

// NULL if the signature could not be read.
static const RoutineSyntax *begin(Inference *inference, Checker *checker, Symbol *symbol) {
    *inference = (Inference){checker, symbol,
                             NEW_ARRAY(checker->arena, Evidence, symbol->routine->types.count)};
    if (symbol->routine->broken)
        return NULL;
    const RoutineSyntax *syntax = signature_syntax(checker, symbol);
    for (int i = 0; i < symbol->routine->params.count; i++)
        if (syntax->parameters[i].type->kind == TERM_ERROR)
            return NULL;
    return syntax;
}

Instance *infer_call(Checker *checker, Symbol *symbol, PendingValue *const *arguments, Span span) {
    static const Strength strengths[] = {[CLOSED] = FROM_VALUE,
                                         [OPEN_INTEGER] = FROM_INTEGER_LITERAL,
                                         [OPEN_FLOAT] = FROM_FLOAT_LITERAL};
    Inference inference;
    const RoutineSyntax *syntax = begin(&inference, checker, symbol);
    for (int i = 0; syntax && i < symbol->routine->params.count; i++) {
        const PendingValue *argument = arguments[i];
        if (argument && is_poisoned(argument))
            return NULL;
        if (!argument)
            continue;
        inference.narrow = argument->lineage.narrow;
        Strength strength = syntax->parameters[i].access >= ACCESS_OUT ? FROM_REFERENCE
                            : inference.narrow                         ? FROM_WIDENED
                                                                       : strengths[argument->open];
        match(&inference, syntax->parameters[i].type, argument->type, strength, argument->span);
    }
    return syntax ? conclude(&inference, span) : NULL;
}

Instance *infer_from_type(Checker *checker, Symbol *symbol, const Type *wanted, Span span) {
    Inference inference;
    const RoutineSyntax *syntax = begin(&inference, checker, symbol);
    if (!syntax)
        return NULL;
    match_signature(&inference, syntax->parameters, symbol->routine->params.count, syntax->result,
                    wanted, span);
    // The first evidence stands, and the caller shows both signatures if they then differ.
    for (int i = 0; i < symbol->routine->types.count; i++)
        inference.evidence[i].rival = NULL;
    return conclude(&inference, span);
}
