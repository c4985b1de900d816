// Gives statements with deferred reductions one kernel, in which an index of `over` has a row. The
// scheduler does the rest. Rows that this does not suit go to the library, as the stub finds.
#include "expand/expander.h"

#include "lang/array_functions.h"

// On the CPU a row is one core's work, so rows that are longer than this must be that many.
enum { SHORT_CPU_ROW = 8192, MANY_CPU_ROWS = 512 };

// ---- What the compiler can tell.

typedef struct RowSurvey {
    Set functions;
    bool is_awkward;  // it calls a function that would keep a team from sharing the loops
    bool is_strided;  // some array has gaps along its rows
    bool has_own_row; // some array has other elements for each index
} RowSurvey;

static bool note_awkward_statement(Visitor *visitor, const Stmt *stmt) {
    RowSurvey *survey = visitor->context;
    survey->is_awkward |=
        stmt->kind == STMT_LOOP ||
        (stmt->kind == STMT_DECLARE && stmt->declare.variable->type->kind == TYPE_ARRAY);
    return true;
}

static bool note_awkward_node(Visitor *visitor, const Expr *expr) {
    RowSurvey *survey = visitor->context;
    survey->is_awkward |= expr->kind == EXPR_PRINT || is_array_node(expr, ARRAY_REDUCED);
    if (expr->kind == EXPR_FUNCTION && !expr->function->in_prelude &&
        set_add(&survey->functions, expr->function))
        visit_stmt(visitor, expr->function->body);
    return expr->kind != EXPR_ARRAY;
}

static void survey_rows(Arena *arena, RowSurvey *survey, const Operand *operand) {
    visit_expr(&(Visitor){arena, note_awkward_node, note_awkward_statement, survey},
               operand->formula);
    if (operand->kind == OPERAND_STORED) {
        survey->is_strided |= operand->layout == LAYOUT_STRIDED;
        survey->has_own_row |= !operand->absent;
    }
    LIST_EACH (input, &operand->inputs)
        if (input->element_wise && operand->kind == OPERAND_COMPUTED)
            survey_rows(arena, survey, input->operand);
}

bool calls_awkward_function(Expander *expander, const Operand *operand) {
    RowSurvey survey = {{expander->arena}};
    survey_rows(expander->arena, &survey, operand);
    return survey.is_awkward;
}

bool has_plain_rows(Expander *expander, const Operand *array) {
    RowSurvey survey = {{expander->arena}};
    survey_rows(expander->arena, &survey, array);
    return survey.has_own_row && !survey.is_awkward && !survey.is_strided &&
           cost_of(expander, array).operands <= MAX_FUSED_OPERANDS;
}

static const Operand *array_of(const Operand *deferred) {
    return deferred->inputs.items[0].operand;
}

// Unless it has one value for each index of an `over` of this rank.
static bool is_misfit(const Operand *deferred, int rank) {
    return array_of(deferred)->rank != rank + 1 || deferred->has_gaps ||
           deferred->absent & ((1U << rank) - 1) ||
           (deferred->rank > rank && is_stepped(deferred, rank));
}

// How many of the targets' axes are those of `over`: all but the last, if a reduction is the same
// along it. It is 0 if no reduction is to be fused.
static int choose_rank(Expander *expander, const Assignments *assignments) {
    int rank = assignments->items[0].target->rank;
    RowSurvey survey = {{expander->arena}};
    bool has_row_values = false;
    LIST_EACH (item, assignments) {
        survey_rows(expander->arena, &survey, item->target);
        survey_rows(expander->arena, &survey, item->value);
        Arguments parts = deferred_parts(expander, item->value);
        LIST_EACH (part, &parts)
            has_row_values |= (*part)->rank == rank && !is_misfit(*part, rank - 1);
    }
    return survey.is_awkward ? 0 : rank - (has_row_values && !survey.is_strided);
}

// ---- What the stub tests.

typedef struct RowTest {
    Expander *expander;
    const Assignments *assignments;
    int rank; // of `over`
    Inst *holds;
} RowTest;

static void require(RowTest *test, Inst *condition) {
    Body *body = test->expander->body;
    bool fails = condition == ir_bool(body, false) || test->holds == ir_bool(body, false);
    test->holds = fails ? ir_bool(body, false) : ir_binary(body, OP_AND, test->holds, condition);
}

static void require_short_rows(RowTest *test, const Operand *array, int64_t longest) {
    Expander *expander = test->expander;
    Body *body = expander->body;
    Inst *length = array->shape[test->rank];
    Inst *rows = product_of(expander, array->shape, test->rank);
    require(test, ir_with(body, OP_LESS_EQUAL, length, longest));
    require(test,
            ir_with(body, OP_LESS, product_of(expander, array->shape, array->rank), NARROW_LIMIT));
    Inst *suits_cpu = ir_binary(body, OP_OR, ir_with(body, OP_LESS_EQUAL, length, SHORT_CPU_ROW),
                                ir_binary(body, OP_LESS_EQUAL, ir_i64(body, MANY_CPU_ROWS), rows));
    require(test, ir_binary(body, OP_OR, suits_cpu, ir_unary(body, OP_NOT, expander->on_cpu)));
}

// The library refuses what has no value for an empty row.
static void require_own_rows(RowTest *test, const Operand *deferred) {
    Body *body = test->expander->body;
    const Operand *array = array_of(deferred);
    const Operand *target = test->assignments->items[0].target;
    for (int axis = 0; axis < test->rank; axis++)
        if (!surely_equal(array->shape[axis], target->shape[axis]))
            require(test, ir_binary(body, OP_EQUAL, array->shape[axis], target->shape[axis]));
    require(test, ir_binary(body, OP_LESS, ir_i64(body, 0), array->shape[test->rank]));
    bool has_factors = deferred->call->expr->array.function->reducer == REDUCER_PRODUCT &&
                       scalar_is_float(lane_type(array->element));
    require_short_rows(test, array, has_factors ? MAX_FUSED_FACTORS : MAX_FUSED_ROW);
}

// The library's results are ready before anything is written, so it needs no copy of an array that
// overlaps a target. And a kernel with loops takes one buffer twice only if it is told so.
static void require_apart(RowTest *test, const Operand *operand, const Operand *target,
                          bool is_reduced) {
    Body *body = test->expander->body;
    LIST_EACH (input, &operand->inputs)
        require_apart(test, input->operand, target,
                      is_reduced || operand->kind == OPERAND_DEFERRED);
    if (operand->kind != OPERAND_STORED || !may_overlap(operand, target) ||
        is_same_view(operand, target))
        return;
    if (same_shape(operand, target->rank, target->shape) || !is_reduced)
        require(test, ir_unary(body, OP_NOT,
                               ir_binary(body, OP_EQUAL, operand->address, target->address)));
    else
        require(test, ir_bool(body, false));
}

static Inst *suits_one_kernel(Expander *expander, const Assignments *assignments, int rank) {
    RowTest test = {expander, assignments, rank, ir_bool(expander->body, true)};
    LIST_EACH (item, assignments) {
        Arguments parts = deferred_parts(expander, item->value);
        LIST_EACH (part, &parts)
            require_own_rows(&test, *part);
        LIST_EACH (other, assignments)
            require_apart(&test, item->value, other->target, false);
    }
    if (assignments->items[0].target->rank > rank)
        require_short_rows(&test, assignments->items[0].target, MAX_FUSED_ROW);
    return test.holds;
}

// ---- The two ways.

static Assignments all_settled(Expander *expander, const Assignments *assignments,
                               bool (*is_due)(const Operand *deferred, int rank), int rank) {
    Assignments changed = {0};
    LIST_EACH (item, assignments)
        list_push(expander->arena, &changed,
                  (Assignment){item->target, settled(expander, item->value, is_due, rank)});
    // Another view of a reduction that has now run may have been passed over.
    LIST_EACH (item, &changed)
        item->value = settled(expander, item->value, is_due, rank);
    return changed;
}

static bool has_deferred_part(Expander *expander, const Assignments *assignments) {
    LIST_EACH (item, assignments)
        if (deferred_parts(expander, item->value).count)
            return true;
    return false;
}

void assign_together(Expander *expander, const Assignments *assignments, const char *remark) {
    Body *body = expander->body;
    int rank = has_deferred_part(expander, assignments) ? choose_rank(expander, assignments) : 0;
    Assignments fitting = all_settled(expander, assignments, is_misfit, rank);
    Inst *suits = has_deferred_part(expander, &fitting) ? suits_one_kernel(expander, &fitting, rank)
                                                        : ir_bool(body, false);
    if (suits == ir_bool(body, false)) {
        Assignments plain = all_settled(expander, &fitting, NULL, 0);
        launch_assignments(expander, &plain, false, remark);
        return;
    }
    int held = expander->held.count;
    Open branch = ir_if(body, suits);
    launch_assignments(expander, &fitting, rank < assignments->items[0].target->rank,
                       arena_printf(expander->arena, "%s, and reduces its own rows", remark));
    release_scratch(expander, held);
    ir_else(body, branch);
    add_remark(expander, "otherwise",
               "for a call that this does not suit, as with very long rows:");
    Assignments plain = all_settled(expander, &fitting, NULL, 0);
    launch_assignments(expander, &plain, false, remark);
    release_scratch(expander, held);
    ir_close(body, branch);
}
