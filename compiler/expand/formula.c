// Makes a computed operand of an expression: gathers what it reads, and broadcasts the arrays.
#include "expand/expander.h"

typedef struct Gatherer {
    Expander *expander;
    Operand *computed;
    Table known; // its keys so far, and the variables that it declares itself
    int guarded; // within what may not be evaluated, or may use those variables
    bool defers;
    const Expr *found; // an ARRAY_EACH whose array is at hand, or NULL
    const Operand *array;
} Gatherer;

// `each` is NULL for what is used as it is.
static void add_input(Gatherer *gatherer, const void *key, const Operand *operand,
                      const Expr *each) {
    Expander *expander = gatherer->expander;
    if (!each && operand->rank)
        operand = stored(expander, operand, "it is indexed");
    list_push(expander->arena, &gatherer->computed->inputs,
              (FormulaInput){key, operand, each != NULL, each ? each->array.agreed : 0});
}

static bool is_new(Gatherer *gatherer, const void *key) {
    bool known = lists(&gatherer->known, key);
    add_to(gatherer->expander, &gatherer->known, key);
    return !known;
}

static bool takes_array(const Expr *expr) {
    for (int i = 0; expr->kind == EXPR_CALL && i < expr->call.arguments.count; i++)
        if (expr->call.arguments.items[i]->type->kind == TYPE_VIEW)
            return true;
    return false;
}

// One element of a buffer is passed in place of the buffer, and a function that may run over a
// whole array is called once and not for each element.
static bool is_taken_early(const Gatherer *gatherer, const Expr *expr) {
    if (gatherer->guarded || expr->type->kind == TYPE_VIEW)
        return false;
    if (takes_array(expr))
        return !element_wise_rank(gatherer->expander->arena, expr);
    return is_device_place(gatherer->expander, expr, true);
}

static const Operand *array_in_formula(const Gatherer *gatherer, const Expr *node) {
    if (gatherer->found && node->array.variable == gatherer->found->array.variable)
        return gatherer->array;
    bool defers = gatherer->defers && node->array.op == ARRAY_EACH;
    return (defers ? deferred_place : place_operand)(gatherer->expander, node);
}

static bool gather(Visitor *visitor, const Expr *expr) {
    Gatherer *gatherer = visitor->context;
    Expander *expander = gatherer->expander;
    if (expr->kind == EXPR_ARRAY) {
        if (is_new(gatherer, expr->array.variable))
            add_input(gatherer, expr->array.variable, array_in_formula(gatherer, expr),
                      expr->array.op == ARRAY_EACH ? expr : NULL);
    } else if (expr->kind == EXPR_VARIABLE) {
        if (is_new(gatherer, expr->variable))
            add_input(gatherer, expr->variable, value_operand(expander, expr), NULL);
    } else if (asks_for_device(expr)) {
        if (is_new(gatherer, expr))
            add_input(gatherer, expr, value_operand(expander, expr), NULL);
    } else if (is_taken_early(gatherer, expr)) {
        if (is_new(gatherer, expr))
            add_input(gatherer, expr, place_operand(expander, expr), NULL);
    } else {
        bool guards = expr->kind == EXPR_CONDITIONAL || expr->kind == EXPR_SEQUENCE;
        gatherer->guarded += guards;
        visit_guarded(expander, visitor, expr);
        gatherer->guarded -= guards;
    }
    return false;
}

static bool note_declaration(Visitor *visitor, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE)
        is_new(visitor->context, stmt->declare.variable);
    return true;
}

static Inst *common_extent(Expander *expander, const Operand *computed, int axis) {
    Body *body = expander->body;
    LIST_EACH (input, &computed->inputs) {
        int own = axis - (computed->rank - input->operand->rank);
        if (own >= 0 && input->agreed >> own & 1)
            return input->operand->shape[own];
    }
    Inst *extent = ir_i64(body, 1);
    LIST_EACH (input, &computed->inputs) {
        int own = axis - (computed->rank - input->operand->rank);
        if (input->element_wise && own >= 0)
            extent = broadcast_extent(expander, extent, input->operand->shape[own]);
    }
    return extent;
}

static const Operand *gather_formula(Gatherer gatherer, const Expr *formula) {
    Expander *expander = gatherer.expander;
    const Kernel *pipeline = activation(expander)->pipeline;
    Operand *computed =
        NEW(expander->arena, Operand, OPERAND_COMPUTED, formula->type,
            element_wise_rank(expander->arena, formula), .span = formula->span, .formula = formula,
            .unchecked = pipeline->unchecked, .precise = !pipeline->fast_math);
    gatherer.computed = computed;
    const Operand *outer = expander->formula;
    expander->formula = computed;
    visit_expr(&(Visitor){expander->arena, gather, note_declaration, &gatherer}, formula);
    expander->formula = outer;
    for (int axis = 0; axis < computed->rank; axis++)
        computed->shape[axis] = common_extent(expander, computed, axis);
    LIST_EACH (input, &computed->inputs)
        if (input->element_wise)
            input->operand = stretched(expander, input->operand, computed->rank, computed->shape,
                                       input->agreed, "the other operands");
    return computed;
}

const Operand *formula_operand(Expander *expander, const Expr *formula, bool defers) {
    return gather_formula((Gatherer){expander, .defers = defers}, formula);
}

const Operand *formula_around(Expander *expander, const Expr *formula, const Expr *each,
                              const Operand *array) {
    return gather_formula((Gatherer){expander, .found = each, .array = array}, formula);
}

bool is_precise(const Operand *operand) {
    bool precise = operand->precise;
    LIST_EACH (input, &operand->inputs)
        precise |= is_precise(input->operand);
    return precise;
}

static bool note_call(Visitor *visitor, const Expr *expr) {
    const Expr *callee = expr->kind == EXPR_CALL ? expr->call.callee : NULL;
    if (callee)
        *(bool *)visitor->context |= callee->kind != EXPR_FUNCTION || !callee->function->in_prelude;
    return expr->kind != EXPR_ARRAY;
}

static void add_cost(Arena *arena, Cost *cost, Arguments *arrays, const Operand *operand) {
    cost->operands++;
    visit_expr(&(Visitor){arena, note_call, .context = &cost->calls_function}, operand->formula);
    LIST_EACH (input, &operand->inputs)
        add_cost(arena, cost, arrays, input->operand);
    bool is_new_array = operand->kind == OPERAND_STORED && operand->rank && !operand->absent;
    LIST_EACH (array, arrays)
        is_new_array &= !is_same_view(*array, operand);
    if (is_new_array)
        list_push(arena, arrays, operand);
}

Cost cost_of(Expander *expander, const Operand *operand) {
    Cost cost = {0};
    Arguments arrays = {0};
    add_cost(expander->arena, &cost, &arrays, operand);
    cost.arrays = arrays.count;
    return cost;
}
