// Warns of a window that is longer than its index's step, so that neighbouring tiles store the same
// elements. That is what comes of counting tiles, as a grid does, where their starts are wanted.
#include "check/mistakes/mistakes.h"
#include "lang/visit.h"

typedef struct UseCount {
    const Variable *variable;
    int count;
} UseCount;

// Another variable may be made from the index, and tell the tiles apart.
static bool count_use(Visitor *visitor, const Expr *expr) {
    UseCount *uses = visitor->context;
    if (expr->kind == EXPR_VARIABLE && !is_indexable(expr->type))
        uses->count += expr->variable == uses->variable || expr->variable->kind != VARIABLE_INDEX;
    return true;
}

bool has_window(const Expr *place) {
    for (; base_of(place); place = base_of(place))
        if (place->kind == EXPR_SLICE && place->subscript.is_window)
            return true;
    return false;
}

void suspect_window(Checker *checker, const Expr *target) {
    const LocalSymbol *buffer = place_variable(target);
    if (!buffer || buffer->position < 0 || checker->current->dead)
        return;
    for (const Expr *part = target; base_of(part); part = base_of(part)) {
        if (part->kind != EXPR_SLICE || !part->subscript.is_window ||
            part->subscript.low->kind != EXPR_VARIABLE)
            continue;
        UseCount uses = {part->subscript.low->variable};
        visit_expr(&(Visitor){checker->arena, count_use, .context = &uses}, target);
        int length = part->subscript.length;
        LIST_EACH (axis, &checker->current->kernel->over)
            if (axis->index == uses.variable && uses.count == 1 && axis->step &&
                length > axis->step && axis->extent->kind != EXPR_CONSTANT)
                warn(checker, target->span,
                     phrase(checker,
                            "under `tiles`, give the whole extent and the step: {%s: n by %d}",
                            axis->index->name, length),
                     "`%s` goes up by %d, so several tiles store to this window of %d",
                     axis->index->name, (int)axis->step, length);
    }
}
