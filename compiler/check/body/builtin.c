// Calls of builtins, by the rule in each one's row.
#include "check/body/body.h"

#include <string.h>

static PendingValue *primitive_of(Checker *checker, const Builtin *builtin, const Type *operand,
                                  ExprList arguments, Span span) {
    return as_value(checker, make_primitive(checker, builtin->primitive,
                                            builtin_result(builtin, operand), arguments, span));
}

static void note_block_need(Checker *checker, const Builtin *builtin, const char *name, Span span) {
    bool asks_place = builtin->rule == RULE_AXIS || builtin->rule == RULE_AXES;
    if (builtin->flags & NEEDS_BLOCK)
        use_block(checker, span, name, asks_place ? "thread ids" : builtin->names);
}

PendingValue *builtin_as_value(Checker *checker, const Builtin *builtin, const TermSyntax *name) {
    Span span = name->span;
    if (builtin->rule == RULE_AXES)
        return reject(checker, span, phrase(checker, "write %s.x", name->name),
                      "`%s` needs an axis", name->name);
    if (builtin->rule != RULE_CONSTANT)
        return reject(checker, span,
                      phrase(checker, "write %s(%s); to pass it, wrap it in a function of your own",
                             name->name, builtin->parameters),
                      "`%s` is a builtin function, which can only be called", name->name);
    if (builtin->takes == BOOLS)
        return as_value(checker, make_integer(checker, TYPE(BOOL), builtin->value != 0, span));
    return builtin->takes == FLOATS
               ? real_literal(checker, builtin->value, (float)builtin->value, span)
               : integer_literal(checker, (Wide)builtin->value, span);
}

PendingValue *builtin_axis(Checker *checker, const Builtin *builtin, const TermSyntax *member) {
    const char *name = member->member.name;
    if (name[1] || !strchr("xyz", name[0]))
        return reject(checker, member->member.name_span, NULL, "the axes of `%s` are x, y and z",
                      builtin->names);
    note_block_need(checker, builtin, builtin->names, member->span);
    Expr *axis = make_integer(checker, TYPE(I32), name[0] - 'x', member->span);
    PendingValue *value = primitive_of(checker, builtin, NULL, EXPRS(checker, axis), member->span);
    if (builtin->primitive == PRIMITIVE_LOCAL_ID || builtin->primitive == PRIMITIVE_GROUP_ID)
        value->lineage.id_use = ID_TERM;
    return value;
}

// Any integer will do for an axis or a lane.
static Expr *check_small_integer(Checker *checker, const TermSyntax *term, const char *what) {
    PendingValue *value = require_integer(checker, check_value(checker, term), what);
    return cast(checker, value, TYPE(I32), term->span);
}

static PendingValue *check_axis(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    Expr *axis = check_small_integer(checker, call->apply.items.items[0], "an axis");
    return primitive_of(checker, builtin, NULL, EXPRS(checker, axis), call->span);
}

static PendingValue *check_uniform(Checker *checker, const Builtin *builtin,
                                   const TermSyntax *call) {
    Expr *operand =
        as_expr(checker, require_number(checker, check_value(checker, call->apply.items.items[0])));
    if (operand->type->kind == TYPE_VECTOR)
        return reject(checker, operand->span, "vouch for each lane",
                      "`uniform` takes a scalar, but this is %s", operand->type->name);
    return primitive_of(checker, builtin, operand->type, EXPRS(checker, operand), call->span);
}

static PendingValue *check_unique(Checker *checker, const Builtin *builtin,
                                  const TermSyntax *call) {
    PendingValue *index =
        require_integer(checker, check_value(checker, call->apply.items.items[0]), "an index");
    if (is_poisoned(index))
        return index;
    Expr *operand = compute(checker, index, index_type(index));
    return primitive_of(checker, builtin, operand->type, EXPRS(checker, operand), call->span);
}

static Expr *check_mask(Checker *checker, const TermSyntax *term) {
    PendingValue *mask = require_integer(checker, check_value(checker, term), "a mask");
    return cast(checker, mask, TYPE(U32), mask->span);
}

enum { MAX_SHUFFLED_BYTES = 256, WARP_LANES = 32 };

// CUDA's last argument cuts the warp into segments, each of which shuffles as a warp of its own.
// Gives the segments' width, or 0 after an error.
static int check_segment_width(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    if (items->count == builtin_arity(builtin))
        return WARP_LANES;
    const TermSyntax *term = items->items[items->count - 1];
    Wide width = 0;
    if (!check_constant_integer(checker, term, "a shuffle's width", &width))
        return 0;
    if (width > 0 && width <= WARP_LANES && !(width & (width - 1)))
        return (int)width;
    complain(checker, term->span, NULL, "a shuffle's width is a power of 2, from 1 to 32");
    return 0;
}

static Expr *lane_in_segment(Checker *checker, const Builtin *builtin, Expr *lane, int width) {
    const char *name = builtin_names(checker->arena, builtin).items[0];
    Expr *lanes = make_integer(checker, TYPE(I32), width, lane->span);
    return call_prelude(checker, phrase(checker, "%s_source", name + strspn(name, "_")), NULL,
                        EXPRS(checker, lane, lanes), lane->span);
}

static PendingValue *check_shuffle(Checker *checker, const Builtin *builtin,
                                   const TermSyntax *call) {
    TermSyntax *const *items = call->apply.items.items;
    StmtList before = {0};
    Expr *mask = builtin->flags & TAKES_MASK
                     ? hoist(checker, &before, check_mask(checker, *items++))
                     : make_integer(checker, TYPE(U32), -1, call->span);
    PendingValue *value = check_value(checker, items[0]);
    if (value->type->kind != TYPE_STRUCT)
        value = require_number(checker, value);
    else if (value->type->size > MAX_SHUFFLED_BYTES)
        value = reject(checker, value->span, "pass it through shared memory",
                       "a shuffle takes a struct of up to %d bytes, but %s is larger",
                       MAX_SHUFFLED_BYTES, value->type->name);
    Expr *operand = as_expr(checker, value);
    Expr *lane = check_small_integer(checker, items[1], "a lane");
    int width = check_segment_width(checker, builtin, call);
    if (!width)
        return poisoned(checker, call->span);
    if (width < WARP_LANES)
        lane = lane_in_segment(checker, builtin, lane, width);
    Expr *shuffle =
        make_primitive(checker, width < WARP_LANES ? PRIMITIVE_SHUFFLE : builtin->primitive,
                       operand->type, EXPRS(checker, operand, lane, mask), call->span);
    return as_value(checker, make_sequence(checker, before, shuffle, call->span));
}

static bool is_atomic_place(Checker *checker, const Builtin *builtin, const Expr *place,
                            const char *name) {
    bool takes_window = scale_of(checker)->has_tiles && builtin_arity(builtin) == 2;
    const Type *type = takes_window ? innermost(place->type) : place->type;
    const LocalSymbol *origin = place_origin(place);
    bool is_half = type->size == 2 && class_of(type) == FLOATS;
    bool narrow = type->size < 4 && !(is_half && builtin->flags & KEEPS_HALVES);
    if (is_indexable(type))
        complain(checker, place->span,
                 phrase(checker, "write %s(%s[i], ...)", name, excerpt(checker, place->span)),
                 "`%s` takes one element, but `%s` is an array", name,
                 excerpt(checker, place->span));
    else if (scale_of(checker)->has_tiles && has_elements(checker, place))
        complain(checker, place->span,
                 "loop over the indices, as in for (i64 j = r; j < min(r + 64, n); j++) "
                 "atomic_add(y[ids[j]], x[j]); or use an `over` kernel",
                 "`%s` takes an element or a window, but `%s` is a gather", name,
                 excerpt(checker, place->span));
    else if (!is_scalar_of(type, builtin->takes) || narrow)
        complain(checker, place->span, NULL,
                 "`%s` takes an integer%s of 32 or 64 bits, but this is %s", name,
                 builtin->takes & FLOATS ? " or a float" : "", describe_type(checker, type));
    else if (origin ? (origin->is_scratch && scale_of(checker)->has_tiles) ||
                          (origin->variable.kind != VARIABLE_SHARED &&
                           origin->variable.kind != VARIABLE_REFERENCE)
                    : root_of(place)->kind != EXPR_CONDITIONAL || !is_place(place))
        complain(checker, place->span, "what only one thread sees needs no atomic",
                 "`%s` takes an element of a buffer or of shared memory", name);
    else
        return true;
    return false;
}

static PendingValue *check_atomic(Checker *checker, const Builtin *builtin,
                                  const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    const TermSyntax *target = items->items[0];
    if (target->kind == TERM_ADDRESS)
        target = target->unary.operand;
    Expr *place = as_expr(checker, refuse_offset(checker, check_value(checker, target), true));
    if (is_poison(place) || !is_atomic_place(checker, builtin, place, call->apply.base->name) ||
        (builtin->primitive != PRIMITIVE_ATOMIC_LOAD && !check_writable(checker, place)))
        place = make_poison(checker, place->span);
    if (is_indexable(place->type))
        return as_value(checker, update_window(checker, builtin->primitive, place,
                                               check_value(checker, items->items[1]), call));
    ExprList arguments = EXPRS(checker, place);
    for (int i = 1; i < items->count; i++)
        list_push(checker->arena, &arguments, check_stored(checker, items->items[i], place->type));
    return primitive_of(checker, builtin, place->type, arguments, call->span);
}

static PendingValue *check_bitcast(Checker *checker, const TermSyntax *call) {
    const Type *type = resolve_type(checker, call->apply.items.items[0]);
    if (type == type_poison())
        return poisoned(checker, call->span);
    PendingValue *value = require_number(checker, check_value(checker, call->apply.items.items[1]));
    const Type *source = value->type;
    if (value->open == OPEN_FLOAT && source->kind == TYPE_SCALAR && type->size == 4)
        source = TYPE(F32);
    for (Scalar scalar = SCALAR_I8; value->open == OPEN_INTEGER && scalar <= SCALAR_U64; scalar++)
        if (type_scalar(scalar)->size == type->size && range_fits(value->hull, type_scalar(scalar)))
            source = type_scalar(scalar);
    Expr *operand = compute(checker, value, lane_of(source));
    if (is_poison(operand) || source == type)
        return as_value(checker,
                        is_array_node(operand, ARRAY_EACH) ? as_array(checker, operand) : operand);
    if (!(class_of(type) & REALS) || !(class_of(source) & REALS))
        return reject(checker, call->span, NULL,
                      "`bitcast` joins integers, floats and vectors, and cannot make %s of %s",
                      type->name, source->name);
    if (source->size != type->size)
        return reject(checker, call->span, "cast the value first, to a type of the right size",
                      "`bitcast` keeps the size, but %s has %s and %s has %d", source->name,
                      count_of(checker, source->size, "byte"), type->name, (int)type->size);
    Expr *bitcast =
        make_primitive(checker, PRIMITIVE_BITCAST, type, EXPRS(checker, operand), call->span);
    return as_value(checker, as_bitcast_view(checker, bitcast));
}

static PendingValue *check_length(Checker *checker, const TermSyntax *call) {
    Expr *array =
        as_array(checker, as_expr(checker, check_value(checker, call->apply.items.items[0])));
    if (is_poison(array))
        return as_value(checker, array);
    if (!is_indexable(array->type))
        return reject(checker, array->span, NULL, "`len` takes an array, but this is %s",
                      describe_type(checker, array->type));
    if (array->type->kind == TYPE_ARRAY && !has_effects(array))
        return as_value(checker, make_integer(checker, TYPE(I64), array->type->length, call->span));
    Expr *extent = new_expr(checker, EXPR_EXTENT, TYPE(I64), call->span);
    extent->subscript.base = array;
    return as_value(checker, extent);
}

// The arguments are conditions, but for a mask that comes first.
static PendingValue *check_vote(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    ExprList arguments = {0};
    if (items->count > 1)
        list_push(checker->arena, &arguments, check_mask(checker, items->items[0]));
    if (items->count)
        list_push(checker->arena, &arguments,
                  check_condition(checker, items->items[items->count - 1]));
    if (builtin->rule == RULE_CONDITION)
        return primitive_of(checker, builtin, NULL, arguments, call->span);
    const char *name = builtin_names(checker->arena, builtin).items[0];
    name = phrase(checker, "%s_any", name + strspn(name, "_"));
    return as_value(checker, call_prelude(checker, name, TYPE(BOOL), arguments, call->span));
}

static PendingValue *check_operand(Checker *checker, const Builtin *builtin,
                                   const TermSyntax *term) {
    PendingValue *value = require_number(checker, check_value(checker, term));
    if (!(builtin->flags & HAS_PROTOTYPE))
        return value;
    const Type *type = type_scalar(builtin->prototype);
    if (class_of(type) & INTEGERS)
        value = require_integer(checker, value, "this operand");
    return as_value(checker, cast(checker, value, type, term->span));
}

static PendingValue *check_conversion(Checker *checker, const Builtin *builtin,
                                      const TermSyntax *call) {
    Expr *operand = check_operand(checker, builtin, call->apply.items.items[0])->expr;
    const Type *type = type_scalar(builtin->converted);
    if (operand->type->size != type->size)
        return as_value(checker,
                        copy_expr(checker, make_convert(checker, operand, type), call->span));
    return as_value(checker, make_primitive(checker, PRIMITIVE_BITCAST, type,
                                            EXPRS(checker, operand), call->span));
}

static PendingValue *check_math(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    PendingValue *operands[MAX_OPERANDS] = {0};
    for (int i = 0; i < call->apply.items.count; i++)
        operands[i] = check_operand(checker, builtin, call->apply.items.items[i]);
    Operation operation = {OPERATION_MATH, call->span, .builtin = builtin, .call = call};
    return apply_operation(checker, &operation, operands);
}

static PendingValue *apply_rule(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    switch (builtin->rule) {
    case RULE_MATH:
    case RULE_CLAMP:
    case RULE_COMPARE: return check_math(checker, builtin, call);
    case RULE_VOTE:
    case RULE_CONDITION: return check_vote(checker, builtin, call);
    case RULE_AXIS: return check_axis(checker, builtin, call);
    case RULE_PLAIN: return primitive_of(checker, builtin, NULL, (ExprList){0}, call->span);
    case RULE_UNIFORM: return check_uniform(checker, builtin, call);
    case RULE_UNIQUE: return check_unique(checker, builtin, call);
    case RULE_SWAP: return check_swap(checker, call);
    case RULE_COPY: return check_copy(checker, call);
    case RULE_SHUFFLE: return check_shuffle(checker, builtin, call);
    case RULE_ATOMIC: return check_atomic(checker, builtin, call);
    case RULE_BITCAST: return check_bitcast(checker, call);
    case RULE_CONVERT: return check_conversion(checker, builtin, call);
    case RULE_LENGTH: return check_length(checker, call);
    case RULE_PRINTF: return check_printf(checker, call);
    case RULE_FORMAT: return check_format(checker, call);
    case RULE_SIZEOF:
    case RULE_CLASS_TEST:
    case RULE_SAME_TEST:
    case RULE_MIN_VALUE:
    case RULE_MAX_VALUE:
    case RULE_EPSILON: return query_type(checker, builtin, call);
    case RULE_AXES:
    case RULE_CONSTANT: break;
    }
    return poisoned(checker, call->span);
}

// CUDA and OpenCL give some builtins one more argument: a width, or one that changes nothing.
static bool has_optional_argument(Checker *checker, const Builtin *builtin,
                                  const TermSyntax *call) {
    const TermList *items = &call->apply.items;
    if (items->count != builtin_arity(builtin) + 1)
        return false;
    const TermSyntax *last = items->items[items->count - 1];
    if (builtin->flags & TAKES_MASK)
        return true;
    if (builtin->rule == RULE_PLAIN && builtin->primitive == PRIMITIVE_WARP_BARRIER)
        return !has_effects(check_mask(checker, last));
    return builtin->rule == RULE_PLAIN && builtin->result == RESULT_VOID &&
           last->kind == TERM_NAME &&
           (names_equal(last->name, "CLK_LOCAL_MEM_FENCE") ||
            names_equal(last->name, "CLK_GLOBAL_MEM_FENCE"));
}

static bool has_arguments(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    int arity = builtin_arity(builtin);
    if (call->apply.items.count > arity && strstr(builtin->parameters, "..."))
        return true;
    if (builtin->rule == RULE_ATOMIC && call->apply.items.count == arity + 1) {
        complain(checker, call->span,
                 phrase(checker, "write %s(array[index], ...)", call->apply.base->name),
                 "`%s` takes the element itself, and not an array and an index",
                 call->apply.base->name);
        return false;
    }
    return has_optional_argument(checker, builtin, call) ||
           check_argument_count(checker, call, arity, builtin->parameters);
}

PendingValue *call_builtin(Checker *checker, const Builtin *builtin, const TermSyntax *call) {
    if (!has_arguments(checker, builtin, call))
        return check_in_vain(checker, &call->apply.items, call->span);
    note_block_need(checker, builtin, call->apply.base->name, call->span);
    return apply_rule(checker, builtin, call);
}
