// Refuses a read through `auto old = a` after `a` was assigned whole. It would give the new
// elements, where the same lines in NumPy, or on numbers, keep the old ones. After a change in
// place, only a statement that sets the two names against each other is refused.
#include "check/mistakes/mistakes.h"

enum { MAX_FOLLOWED = 64, MAX_REPEATED_LOOPS = 6 };

// What is so of each name that is followed, as bits.
typedef struct State {
    uint64_t live;    // it is still a name for what its text says
    uint64_t stale;   // that has been assigned
    uint64_t changed; // or changed in place
} State;

typedef struct StaleWalk {
    Checker *checker;
    LocalSymbol **names;
    int count, loops;
    State state;
    const Expr *statement; // the whole expression that is being followed
    Span assigned[MAX_FOLLOWED];
} StaleWalk;

// `a[:]` and `a[0:n]` are `a`.
static const Expr *without_full_slices(const Expr *expr) {
    while (expr->kind == EXPR_SLICE &&
           ((!expr->subscript.low && !expr->subscript.high) ||
            extents_agree(extent_of(expr, expr->subscript.axis),
                          extent_of(expr->subscript.base, expr->subscript.axis))))
        expr = expr->subscript.base;
    return expr;
}

static bool is_same(const Expr *first, const Expr *second) {
    if (!first || !second)
        return first == second;
    first = without_full_slices(first);
    second = without_full_slices(second);
    if (first->kind != second->kind || first->type != second->type)
        return false;
    if (first->kind == EXPR_VARIABLE)
        return first->variable == second->variable;
    if (first->kind == EXPR_CONSTANT)
        return first->constant.bits == second->constant.bits;
    if (first->kind == EXPR_CONVERT)
        return is_same(first->converted, second->converted);
    if (first->kind == EXPR_BINARY)
        return first->binary.op == second->binary.op &&
               is_same(first->binary.left, second->binary.left) &&
               is_same(first->binary.right, second->binary.right);
    if (first->kind == EXPR_SLICE && !is_same(first->subscript.high, second->subscript.high))
        return false;
    return (first->kind == EXPR_INDEX || first->kind == EXPR_SLICE) &&
           first->subscript.axis == second->subscript.axis &&
           is_same(first->subscript.base, second->subscript.base) &&
           is_same(first->subscript.low, second->subscript.low);
}

typedef struct ExprSearch {
    const Expr *wanted;
    bool by_identity, found;
} ExprSearch;

static bool note_match(Visitor *visitor, const Expr *expr) {
    ExprSearch *search = visitor->context;
    search->found |= search->by_identity ? expr == search->wanted : is_same(expr, search->wanted);
    return true;
}

static bool mentions(Checker *checker, const Expr *expr, const Expr *wanted) {
    ExprSearch search = {wanted};
    visit_expr(&(Visitor){checker->arena, note_match, .context = &search}, expr);
    return search.found;
}

// In `a += b`, the value has the very node that is the target.
static bool is_update(Checker *checker, const Expr *target, const Expr *value) {
    ExprSearch search = {target, .by_identity = true};
    visit_expr(&(Visitor){checker->arena, note_match, .context = &search}, value);
    return search.found;
}

// Otherwise it changes in place, as it would in NumPy. `value` is NULL for a swap.
static bool replaces(Checker *checker, LocalSymbol *name, const Expr *target, const Expr *value) {
    if (without_full_slices(target)->kind == EXPR_VARIABLE || has_window(target) || !value)
        return !is_update(checker, target, value);
    return !mentions(checker, value, target) &&
           !mentions(checker, value, make_variable(checker, name, target->span));
}

static void note_assignment(StaleWalk *walk, const Expr *target, const Expr *value) {
    for (int i = 0; i < walk->count; i++) {
        uint64_t bit = (uint64_t)1 << i;
        const Expr *alias = walk->names[i]->alias;
        if (!(walk->state.live & bit))
            continue;
        if (is_same(target, alias)) {
            bool is_new = replaces(walk->checker, walk->names[i], target, value);
            *(is_new ? &walk->state.stale : &walk->state.changed) |= bit;
            walk->assigned[i] = target->span;
        } else if (!is_indexable(target->type) && mentions(walk->checker, alias, target)) {
            walk->state.live &= ~bit;
        }
    }
}

static int number_of(const StaleWalk *walk, const Variable *variable) {
    for (int i = 0; i < walk->count; i++)
        if (&walk->names[i]->variable == variable)
            return i;
    return -1;
}

typedef struct Pair {
    const Expr *name, *array;
    bool found;
} Pair;

static const Expr *array_in(const Expr *expr) {
    while (expr->kind == EXPR_CONVERT || is_array_node(expr, ARRAY_EACH))
        expr = expr->kind == EXPR_CONVERT ? expr->converted : expr->array.operands.items[0];
    return expr;
}

// A difference, a quotient or a comparison of an array with itself says nothing.
static bool note_pair(Visitor *visitor, const Expr *expr) {
    Pair *pair = visitor->context;
    if (expr->kind != EXPR_BINARY || expr->binary.op == BINARY_ADD ||
        expr->binary.op == BINARY_MULTIPLY || is_bitwise(expr->binary.op))
        return true;
    const Expr *sides[] = {array_in(expr->binary.left), array_in(expr->binary.right)};
    for (int i = 0; i < 2; i++)
        pair->found |= is_same(sides[i], pair->name) && is_same(sides[!i], pair->array);
    return true;
}

static bool compares_names(const StaleWalk *walk, int number) {
    LocalSymbol *name = walk->names[number];
    Pair pair = {make_variable(walk->checker, name, name->variable.span), name->alias};
    visit_expr(&(Visitor){walk->checker->arena, note_pair, .context = &pair}, walk->statement);
    return pair.found;
}

static void check_read(StaleWalk *walk, const Expr *use) {
    Checker *checker = walk->checker;
    int number = number_of(walk, use->variable);
    if (number < 0 || !(walk->state.stale >> number & 1 ||
                        (walk->state.changed >> number & 1 && compares_names(walk, number))))
        return;
    const char *name = use->variable->name;
    const char *array = excerpt(checker, walk->names[number]->alias->span);
    const char *keep =
        scale_of(checker)->has_queue || fixed_type_of(checker, walk->names[number]->alias)
            ? phrase(checker, "write `auto %s = copy(%s)` to keep the old elements, or", name,
                     array)
            : "use the old elements before they change, or keep them in another buffer; or write";
    complain(checker, use->span,
             phrase(checker, "%s `auto %s = %s[:]` to follow the changes", keep, name, array),
             "`%s` is another name for `%s`, so it has changed with it", name, array);
    note(checker, walk->assigned[number], "`%s` is written here", array);
    walk->state.stale &= ~((uint64_t)1 << number);
}

static bool follow_expr(Visitor *visitor, const Expr *expr) {
    StaleWalk *walk = visitor->context;
    if (!walk->statement) {
        walk->statement = expr;
        visit_expr(visitor, expr);
        walk->statement = NULL;
        return false;
    }
    if (expr->kind == EXPR_VARIABLE)
        check_read(walk, expr);
    if (expr->kind == EXPR_CALL) {
        visit_operands(visitor, expr);
        ExprList written = written_places(visitor->arena, expr);
        LIST_EACH (place, &written)
            note_assignment(walk, *place, *place);
        return false;
    }
    if (is_array_node(expr, ARRAY_SWAP)) {
        LIST_EACH (operand, &expr->array.operands)
            note_assignment(walk, *operand, NULL);
        return false;
    }
    if (expr->kind != EXPR_ASSIGN && !is_array_node(expr, ARRAY_ASSIGN))
        return expr->kind != EXPR_EXTENT;
    bool is_whole = expr->kind == EXPR_ARRAY;
    const Expr *target = is_whole ? expr->array.operands.items[0] : expr->assign.target;
    const Expr *value = is_whole ? expr->array.operands.items[1] : expr->assign.value;
    visit_expr(visitor, value);
    note_assignment(walk, target, value);
    return false;
}

static bool returns(const Stmt *stmt) {
    while (stmt && stmt->kind == STMT_BLOCK && stmt->block.count)
        stmt = stmt->block.items[stmt->block.count - 1];
    return stmt && stmt->kind == STMT_RETURN;
}

static void follow_branches(Visitor *visitor, const Stmt *stmt) {
    StaleWalk *walk = visitor->context;
    visit_expr(visitor, stmt->branch.condition);
    State before = walk->state;
    visit_stmt(visitor, stmt->branch.then);
    State then = returns(stmt->branch.then) ? before : walk->state;
    walk->state = before;
    visit_stmt(visitor, stmt->branch.otherwise);
    State otherwise = returns(stmt->branch.otherwise) ? before : walk->state;
    walk->state = (State){then.live & otherwise.live, then.stale | otherwise.stale,
                          then.changed | otherwise.changed};
}

// A second pass sees what the first one left.
static void follow_loop(Visitor *visitor, const Stmt *stmt) {
    StaleWalk *walk = visitor->context;
    int passes = walk->loops++ < MAX_REPEATED_LOOPS ? 2 : 1;
    while (passes--) {
        visit_expr(visitor, stmt->loop.condition);
        visit_stmt(visitor, stmt->loop.body);
        visit_expr(visitor, stmt->loop.step);
    }
    walk->loops--;
}

static bool follow_stmt(Visitor *visitor, const Stmt *stmt) {
    StaleWalk *walk = visitor->context;
    int number = stmt->kind == STMT_DECLARE ? number_of(walk, stmt->declare.variable) : -1;
    if (number >= 0) {
        walk->state.live |= (uint64_t)1 << number;
        walk->state.stale &= ~((uint64_t)1 << number);
        walk->state.changed &= ~((uint64_t)1 << number);
    }
    if (stmt->kind == STMT_IF)
        follow_branches(visitor, stmt);
    if (stmt->kind == STMT_LOOP)
        follow_loop(visitor, stmt);
    return stmt->kind != STMT_IF && stmt->kind != STMT_LOOP;
}

void refuse_stale_names(Checker *checker) {
    const Instance *instance = checker->current;
    for (int first = 0; first < instance->aliases.count && !instance->failed;
         first += MAX_FOLLOWED) {
        int left = instance->aliases.count - first;
        StaleWalk walk = {checker, instance->aliases.items + first,
                          left < MAX_FOLLOWED ? left : MAX_FOLLOWED};
        visit_stmt(&(Visitor){checker->arena, follow_expr, follow_stmt, &walk},
                   instance->function.body);
    }
}
