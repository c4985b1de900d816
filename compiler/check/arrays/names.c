// Which names stand for an array and which for a copy of it: `auto`, `?:`, `swap` and `copy`.
#include "check/arrays/arrays.h"
#include "check/mistakes/mistakes.h"

#include <inttypes.h>

// NULL unless it is a view with a name, or a choice between two such of one type.
static Expr *chosen_view(Checker *checker, const PendingValue *value) {
    if (value->kind == VALUE_EXPR) {
        Expr *view =
            is_array_node(value->expr, ARRAY_EACH) ? value->expr->array.operands.items[0] : NULL;
        return view && view->type->kind == TYPE_VIEW && place_variable(view) ? view : NULL;
    }
    if (value->kind != VALUE_CHOICE || value->is_where || has_elements(checker, value->condition))
        return NULL;
    Expr *then = chosen_view(checker, value->operands[0]);
    Expr *otherwise = chosen_view(checker, value->operands[1]);
    if (!then || !otherwise || then->type != otherwise->type)
        return NULL;
    return make_array(checker, ARRAY_CHOICE, then->type,
                      EXPRS(checker, value->condition, then, otherwise), value->span);
}

Expr *as_place(Checker *checker, PendingValue *value) {
    bool chooses = value->kind == VALUE_CHOICE && scale_of(checker)->has_queue;
    Expr *view = chooses ? chosen_view(checker, value) : NULL;
    return view ? view : as_expr(checker, value);
}

// Up to so many elements are likely to live in registers.
enum { SMALL_ARRAY = 64 };

static Expr *as_fixed_array(Checker *checker, Expr *array, const Type *type) {
    Expr *elements = is_array_node(array, ARRAY_COMPUTED) ? array->array.operands.items[0] : array;
    return fill_fixed_array(checker, as_value(checker, copy_expr(checker, elements, array->span)),
                            type, array->span);
}

typedef struct InputSearch {
    Checker *checker;
    const Expr *changeable;
} InputSearch;

static bool may_change(Checker *checker, const Expr *root) {
    if (root->kind != EXPR_VARIABLE)
        return false;
    const LocalSymbol *local = local_of(root->variable);
    if (!local->alias)
        return local->access != ACCESS_IN && !local->is_const && !local->is_formula;
    ExprList roots = roots_of(checker->arena, local->alias);
    LIST_EACH (other, &roots)
        if (may_change(checker, *other))
            return true;
    return false;
}

// Single values are worked out where the name is declared, so only arrays count.
static bool note_changeable(Visitor *visitor, const Expr *expr) {
    InputSearch *search = visitor->context;
    if (!is_indexable(expr->type))
        return has_elements(search->checker, expr);
    ExprList roots = roots_of(visitor->arena, expr);
    LIST_EACH (root, &roots)
        if (may_change(search->checker, *root))
            search->changeable = *root;
    return true;
}

// A local tile is a value, like any local array.
static bool is_tile_value(Checker *checker, const Expr *array) {
    return is_indexable(array->type) && is_tile(checker, array) &&
           (is_new_array(array) ||
            (array->kind == EXPR_VARIABLE && local_of(array->variable)->is_scratch));
}

Expr *as_kept_array(Checker *checker, Expr *initial) {
    if (is_tile_value(checker, initial))
        return hold_tile(checker, initial);
    if (scale_of(checker)->has_queue || !is_indexable(initial->type) || !is_new_array(initial))
        return initial;
    InputSearch search = {checker};
    visit_expr(&(Visitor){checker->arena, note_changeable, .context = &search}, initial);
    const Type *fixed = fixed_type_of(checker, initial);
    if (fixed && (search.changeable || element_count(initial).offset <= SMALL_ARRAY))
        return as_fixed_array(checker, initial, fixed);
    if (!search.changeable)
        return initial;
    return reject(checker, initial->span,
                  "write the expression where it is used, or store it in a buffer",
                  "a kernel allocates nothing, so it cannot keep this array while `%s` may change",
                  excerpt(checker, search.changeable->span))
        ->expr;
}

// A local array or a field is a value. A row is not, and neither is memory that others can see.
static bool is_array_value(const Expr *place) {
    Expr *sides[2];
    if (place->type->kind != TYPE_ARRAY)
        return false;
    if (is_choice_of_places(place, sides))
        return is_array_value(sides[0]) && is_array_value(sides[1]);
    return place->kind == EXPR_FIELD ||
           (place->kind == EXPR_VARIABLE && place->variable->kind == VARIABLE_LOCAL);
}

// Whether its last brackets hold only `:`, which says that a name is to follow the changes.
static bool asks_for_view(const Expr *place) {
    if (place->kind != EXPR_SLICE || place->subscript.low || place->subscript.high)
        return false;
    const Expr *base = place->subscript.base;
    return base->span.end != place->span.end || asks_for_view(base);
}

void name_array(Checker *checker, LocalSymbol *local, Expr *initial) {
    LocalSymbol *origin = place_origin(initial);
    if (is_array_value(initial)) {
        local->copies_memory = origin && origin->variable.kind != VARIABLE_LOCAL;
        return;
    }
    Expr *sides[2];
    bool is_choice = is_choice_of_places(root_of(initial), sides);
    local->variable.kind = VARIABLE_REFERENCE;
    local->origin = origin;
    keep_as_view(initial);
    local->is_scratch = initial->kind == EXPR_ARRAY && !base_of(initial) && !is_choice;
    local->is_filled = !is_array_node(initial, ARRAY_EMPTY);
    local->is_formula =
        is_new_array(initial) && !scale_of(checker)->has_queue && !is_tile(checker, initial);
    local->is_const |=
        origin ? place_variable(initial)->is_const : !is_new_array(initial) && !is_choice;
    if (!origin && !is_choice)
        return;
    const LocalSymbol *named = place_variable(initial);
    bool names_choice = named && named->alias && is_choice_of_places(root_of(named->alias), sides);
    local->alias = names_choice ? named->alias : initial;
    bool is_part =
        initial->kind == EXPR_INDEX || (initial->kind == EXPR_SLICE && !asks_for_view(initial) &&
                                        (scale_of(checker)->has_queue || has_window(initial)));
    if (!names_choice && (initial->kind == EXPR_VARIABLE || is_part))
        list_push(checker->arena, &checker->current->aliases, local);
}

static bool has_other_name(Checker *checker, const LocalSymbol *array) {
    LIST_EACH (local, &checker->current->locals) {
        ExprList roots =
            (*local)->alias ? roots_of(checker->arena, (*local)->alias) : (ExprList){0};
        LIST_EACH (root, &roots)
            if (place_origin(*root) == array)
                return true;
    }
    return false;
}

static bool can_trade_memory(Checker *checker, const Expr *view) {
    return view->kind == EXPR_VARIABLE && local_of(view->variable)->is_scratch &&
           !has_other_name(checker, local_of(view->variable));
}

static Expr *swap_views(Checker *checker, Expr *first, Expr *second, const TermSyntax *call) {
    if (call != checker->current->step)
        return reject(checker, call->span, NULL,
                      "an assignment to a whole array must be a statement of its own")
            ->expr;
    for (int axis = 0; axis < rank_of(first->type); axis++) {
        Extent one = extent_of(first, axis);
        Extent other = extent_of(second, axis);
        if (extents_differ(checker, one, other))
            return reject(checker, call->span, NULL,
                          "`%s` has extent %" PRId64 " on axis %d, so it cannot be swapped with "
                          "`%s`, which has %" PRId64,
                          excerpt(checker, first->span), one.offset, axis,
                          excerpt(checker, second->span), other.offset)
                ->expr;
    }
    Expr *swap =
        make_array(checker, ARRAY_SWAP, type_void(), EXPRS(checker, first, second), call->span);
    swap->array.may_copy = !can_trade_memory(checker, first) || !can_trade_memory(checker, second);
    if (!swap->array.may_copy)
        first->variable->is_swapped = second->variable->is_swapped = true;
    return swap;
}

static Expr *snapshot(Checker *checker, StmtList *statements, Expr *place) {
    LocalSymbol *kept = new_unnamed(checker, VARIABLE_LOCAL, place->type, place->span);
    list_push(checker->arena, statements, make_declare(checker, kept, place));
    return make_variable(checker, kept, place->span);
}

static Expr *swap_values(Checker *checker, Expr *first, Expr *second, Span span) {
    Expr *swap = new_expr(checker, EXPR_SEQUENCE, type_void(), span);
    StmtList *statements = &swap->sequence.statements;
    first = pin_place(checker, statements, first);
    second = pin_place(checker, statements, second);
    Expr *kept = snapshot(checker, statements, first);
    list_push(checker->arena, statements,
              make_expression_stmt(checker, make_assign(checker, first, second, span)));
    list_push(checker->arena, statements,
              make_expression_stmt(checker, make_assign(checker, second, kept, span)));
    return swap;
}

// In a kernel or a function, where one at least is no fixed array.
static Expr *swap_rows(Checker *checker, Expr **rows, Span span) {
    static const char turns[] = "pick one by turns, as in auto now = step % 2 ? b : a";
    const Type *types[] = {fixed_type_of(checker, rows[0]), fixed_type_of(checker, rows[1])};
    if (!types[0] || !types[1])
        return reject(checker, span, phrase(checker, "swap their elements in a loop; or %s", turns),
                      "a kernel cannot swap arrays whose size is set at run time")
            ->expr;
    if (types[0] != types[1])
        return reject(checker, span, NULL,
                      "`swap` takes two of one type, but one is %s, and the other is %s",
                      types[0]->name, types[1]->name)
            ->expr;
    if (may_be_pasted(checker) && rows[0]->kind == EXPR_VARIABLE && rows[1]->kind == EXPR_VARIABLE)
        return reject(checker, span,
                      phrase(checker, "write swap(%s[:], %s[:]) for the elements; or %s",
                             excerpt(checker, rows[0]->span), excerpt(checker, rows[1]->span),
                             turns),
                      "this could swap two pointers, or the elements of two arrays")
            ->expr;
    Expr *swap = new_expr(checker, EXPR_SEQUENCE, type_void(), span);
    StmtList *statements = &swap->sequence.statements;
    Expr *kept[2];
    for (int i = 0; i < 2; i++)
        rows[i] = pin_place(checker, statements, rows[i]);
    for (int i = 0; i < 2; i++) {
        bool is_held = is_tile(checker, rows[i]);
        kept[i] =
            is_held ? hold_tile(checker, rows[i]) : as_fixed_array(checker, rows[i], types[i]);
        if (is_poison(kept[i]))
            return kept[i];
        kept[i] = (is_held ? hoist : snapshot)(checker, statements, kept[i]);
        if (is_held)
            shape_like(checker, local_of(kept[i]->variable), rows[i]);
    }
    for (int i = 0; i < 2; i++) {
        Expr *assignment = assign_array(checker, rows[i], as_value(checker, kept[!i]), span);
        list_push(checker->arena, statements, make_expression_stmt(checker, assignment));
    }
    return swap;
}

PendingValue *check_swap(Checker *checker, const TermSyntax *call) {
    Expr *first = as_place(checker, check_value(checker, call->apply.items.items[0]));
    Expr *second = as_place(checker, check_value(checker, call->apply.items.items[1]));
    if (!check_writable(checker, first) || !check_writable(checker, second))
        return poisoned(checker, call->span);
    if (!scale_of(checker)->has_queue && is_indexable(first->type) && is_indexable(second->type) &&
        (first->type->kind == TYPE_VIEW || second->type->kind == TYPE_VIEW))
        return as_value(checker, swap_rows(checker, (Expr *[]){first, second}, call->span));
    if (first->type != second->type)
        return reject(checker, call->span, NULL,
                      "`swap` takes two of one type, but one is %s, and the other is %s",
                      describe_type(checker, first->type), describe_type(checker, second->type));
    return as_value(checker, first->type->kind == TYPE_VIEW
                                 ? swap_views(checker, first, second, call)
                                 : swap_values(checker, first, second, call->span));
}

PendingValue *check_copy(Checker *checker, const TermSyntax *call) {
    PendingValue *value = check_value(checker, call->apply.items.items[0]);
    bool is_view = value->type->kind == TYPE_VIEW;
    Expr *expr =
        as_new_array(checker, as_expr(checker, is_view ? each_element(checker, value) : value));
    if (expr->type->kind == TYPE_VIEW && is_tile(checker, expr))
        return with_lineage(checker, hold_tile(checker, expr), value);
    if (expr->type->kind == TYPE_VIEW && !scale_of(checker)->has_queue) {
        const Type *fixed = scale_of(checker)->takes_arrays ? fixed_type_of(checker, expr) : NULL;
        if (!fixed)
            return reject(
                checker, call->span, "assign it to a local array, or to a buffer",
                "a kernel allocates nothing, so it cannot copy an array whose size is set at "
                "run time");
        expr = as_fixed_array(checker, expr, fixed);
    }
    StmtList statements = {0};
    if (is_place(expr) && expr->type->kind != TYPE_VIEW)
        expr = snapshot(checker, &statements, expr);
    expr = make_sequence(checker, statements, expr, call->span);
    PendingValue *copy =
        with_lineage(checker, is_poison(expr) ? expr : copy_expr(checker, expr, call->span), value);
    PendingValue *wider = is_indexable(expr->type) ? as_array_value(checker, value)->wider : NULL;
    if (wider && expr->type->kind == TYPE_ARRAY) {
        const Type *fixed = fixed_type_of(checker, wider->expr);
        wider = fixed ? as_value(checker, as_fixed_array(checker, wider->expr, fixed)) : NULL;
    }
    if (wider)
        offer_wider(copy, wider);
    return copy;
}
