// The rules on what may be written.
#include "check/common/value.h"

static bool refuse_write(Checker *checker, const Expr *place, const LocalSymbol *local,
                         const char *what, const char *fix) {
    complain(checker, place->span, fix, "`%s` is %s, so it cannot be written", local->variable.name,
             what);
    note(checker, local->variable.span, "it is declared here");
    return false;
}

static bool refuse_write_to_copy(Checker *checker, const Expr *place, const LocalSymbol *local) {
    const char *name = local->variable.name;
    const char *field = excerpt(checker, local->source->span);
    complain(checker, place->span,
             phrase(checker,
                    "write `auto %s = %s[:]` to change the original, or copy(%s) to keep it", name,
                    field, field),
             "`%s` is a copy of `%s`, which this would not change", name, field);
    note(checker, local->variable.span, "it is declared here");
    return false;
}

// a.field[i]
static bool is_member_of_each(const Expr *place) {
    const Expr *root = root_of(place);
    return is_array_node(root, ARRAY_COMPUTED) && root->array.operands.items[0]->kind == EXPR_FIELD;
}

void keep_as_view(const Expr *place) {
    const LocalSymbol *origin = place_origin(place);
    Expr *sides[2];
    for (; base_of(place); place = base_of(place))
        if (is_array_node(place, ARRAY_RESHAPE) && origin && origin->access != ACCESS_IN)
            ((Expr *)place)->array.may_copy = false;
    for (int side = 0; side < 2 && is_choice_of_places(place, sides); side++)
        keep_as_view(sides[side]);
}

bool check_writable(Checker *checker, const Expr *place) {
    keep_as_view(place);
    LocalSymbol *named = place_variable(place);
    Expr *sides[2];
    if (is_choice_of_places(
            root_of(named && named->alias && !named->is_const ? named->alias : place), sides))
        return check_writable(checker, sides[0]) && check_writable(checker, sides[1]);
    LocalSymbol *local = place_origin(place);
    static const char copy_fix[] = "copy it into a variable of your own";
    if (!named || !local) {
        if (!is_poison(place))
            complain(checker, place->span,
                     is_member_of_each(place) ? "pick an element first, as in a[i].field" : NULL,
                     "`%s` is %s, so it cannot be written", excerpt(checker, place->span),
                     (is_place(place) && !is_new_array(place)) || is_constant(place)
                         ? "a constant"
                         : "not a variable");
        return false;
    }
    if (named->is_const || local->is_const)
        return refuse_write(checker, place, named->is_const ? named : local, "const", NULL);
    if (local->is_formula)
        return refuse_write(checker, place, local, "worked out at each use",
                            scale_of(checker)->has_tiles
                                ? "only a tile is held, so take a window on each axis"
                                : "give the new value a name of its own, or keep it in a buffer");
    bool names_tile = named != local && named->variable.name && scale_of(checker)->has_tiles;
    if (local->access == ACCESS_IN)
        return refuse_write(checker, place, local, "an `in` parameter",
                            names_tile
                                ? phrase(checker,
                                         "`%s` is a view of it; for a tile of your own, write auto "
                                         "%s = copy(...)",
                                         named->variable.name, named->variable.name)
                                : "declare it `inout`, or `out` if it is never read");
    if (local->variable.kind == VARIABLE_EXTENT)
        return refuse_write(checker, place, local, "an extent", copy_fix);
    if (local->variable.kind == VARIABLE_INDEX)
        return refuse_write(
            checker, place, local,
            scale_of(checker)->has_tiles ? "an index of `tiles`" : "an `over` index", copy_fix);
    if (local->position >= 0 && local->variable.type->kind == TYPE_FUNCTION)
        return refuse_write(checker, place, local, "a function parameter", copy_fix);
    if (local->copies_memory)
        return refuse_write_to_copy(checker, place, local);
    if (!local->assigned.file)
        local->assigned = place->span;
    local->usage.may_store |= checker->current->dead > 0;
    return true;
}

Expr *pin_place(Checker *checker, StmtList *statements, Expr *place) {
    if (place->kind == EXPR_CONDITIONAL)
        return hoist(checker, statements, place);
    if (!base_of(place))
        return place;
    Expr *copy = detached_copy(checker, place);
    OperandList operands = operands_of(checker->arena, copy);
    for (int i = 0; i < operands.count; i++) {
        Expr **operand = operands.items[i];
        *operand =
            i ? hoist(checker, statements, *operand) : pin_place(checker, statements, *operand);
    }
    return copy;
}
