// Finds advice. That on an `over` kernel comes from its schedule, so it promises only what the
// scheduler would do.
#include "plan/advice.h"

#include "lang/visit.h"
#include "plan/passes.h"

#include <string.h>

enum {
    // With this share of the threads that keep a GPU busy, or less, there is several times to gain.
    IDLE_SHARE = 16,
    // A loop that is known to be shorter takes about as long as a launch.
    LONG_LOOP = 256,
};

// The variant that most calls take, as far as its schedule.
static const Variant *scheduled(Arena *arena, const Program *program, const Kernel *kernel,
                                const Target *gpu) {
    Variant *variant = NEW(arena, Variant, .target = gpu, .assumptions = {true, true},
                           .sharing = NEW(arena, Sharing, 0));
    variant->body =
        build_kernel(arena, &(Diagnostics){.arena = arena}, program, kernel, &variant->assumptions);
    prepare_passes(variant, &(PlanOptions){gpu}, false);
    run_passes(variant, &(PassOptions){0}, "stage");
    return variant;
}

static bool is_shared(const Schedule *schedule, Span loop) {
    LIST_EACH (role, &schedule->loops)
        if (memcmp(&role->span, &loop, sizeof loop) == 0 && role->use == LOOP_SHARED)
            return true;
    return false;
}

static bool may_be_long(Inst *inst, void *context) {
    const Span *loop = context;
    return inst_is(inst, REPEATS) && inst->site &&
           memcmp(&inst->site->span, loop, sizeof *loop) == 0 &&
           (!inst->loop->passes || inst->loop->passes >= LONG_LOOP);
}

// Whether one thread makes all the passes of a loop that the user can change.
static bool is_serial(const Kernel *kernel, const LoopRole *role) {
    return role->is_users && role->span.file == kernel->span.file &&
           (role->use == LOOP_ALONE || role->use == LOOP_STAGED);
}

// Gives 0 unless constants say.
static double count_indices(const Kernel *kernel) {
    double count = 1;
    LIST_EACH (axis, &kernel->over)
        count *=
            axis->extent->kind == EXPR_CONSTANT ? (double)(int64_t)axis->extent->constant.bits : 0;
    return count;
}

static bool has_few_indices(const Kernel *kernel, const Target *gpu) {
    double count = count_indices(kernel);
    return count > 0 && count * IDLE_SHARE <= gpu->busy_threads;
}

// Returns whether it gave any.
static bool advise_on_order(Diagnostics *diagnostics, const Program *program,
                            const Variant *variant) {
    Arena *arena = variant->body->arena;
    Kernel *loose = arena_copy(arena, variant->body->kernel, sizeof *loose);
    loose->fast_math = true;
    const Schedule *regrouped = NULL;
    bool any = false;
    LIST_EACH (role, &variant->schedule.loops) {
        if (!role->ordered || !is_serial(loose, role))
            continue;
        if (!regrouped)
            regrouped = &scheduled(arena, program, loose, variant->target)->schedule;
        // Columns are shared only where the indices are few.
        if (!is_shared(regrouped, role->span) ||
            (regrouped->kind != SCHEDULE_ROW_TEAMS && !has_few_indices(loose, variant->target)))
            continue;
        add_fix(
            diagnostics,
            report_advice(diagnostics, role->span,
                          "one thread runs this whole loop, since its floats must stay in order"),
            "if the order does not matter, `math: fast` or sum(...) lets threads share it");
        any = true;
    }
    return any;
}

static void advise_on_indices(Diagnostics *diagnostics, const Variant *variant) {
    const Kernel *kernel = variant->body->kernel;
    const LoopRole *longest = NULL;
    LIST_EACH (role, &variant->schedule.loops) {
        if (role->use == LOOP_SHARED)
            return;
        if (!longest && is_serial(kernel, role) &&
            region_any(&variant->body->root, may_be_long, (void *)&role->span))
            longest = role;
    }
    if (!longest)
        return;
    double count = count_indices(kernel);
    Diagnostic *advice = report_advice(
        diagnostics, kernel->over.items[0].index->span,
        "`over` has only %.0f ind%s, and it takes about %d threads to keep a GPU busy", count,
        count == 1 ? "ex" : "ices", variant->target->busy_threads);
    add_note(diagnostics, advice, longest->span, "one thread runs this whole loop");
    add_fix(diagnostics, advice,
            "make the loop an axis of `over`, or give one call many problems to work on");
}

static void advise_kernel(Diagnostics *diagnostics, const Program *program, const Kernel *kernel,
                          const Target *gpu) {
    Arena scratch = {.exhausted = diagnostics->arena->exhausted};
    const Variant *variant = scheduled(&scratch, program, kernel, gpu);
    if (!advise_on_order(diagnostics, program, variant) && has_few_indices(kernel, gpu))
        advise_on_indices(diagnostics, variant);
    arena_release(&scratch);
}

// What a loop of a pipeline does.
typedef struct LoopSurvey {
    Set written;          // variables
    bool works_on_arrays; // it launches something that is worth a launch
    const Expr *element;  // the first whose index changes from pass to pass
    const Expr *access;   // the element whose subscripts are being visited
} LoopSurvey;

static bool note_work(Visitor *visitor, const Expr *expr) {
    LoopSurvey *survey = visitor->context;
    survey->works_on_arrays |= expr->kind == EXPR_ARRAY;
    ExprList places = written_places(visitor->arena, expr);
    LIST_EACH (place, &places)
        if ((*place)->kind == EXPR_VARIABLE)
            set_add(&survey->written, (*place)->variable);
    return true;
}

static bool note_declaration(Visitor *visitor, const Stmt *stmt) {
    LoopSurvey *survey = visitor->context;
    if (stmt->kind == STMT_DECLARE)
        set_add(&survey->written, stmt->declare.variable);
    return true;
}

static bool note_element(Visitor *visitor, const Expr *expr) {
    LoopSurvey *survey = visitor->context;
    const Expr *outer = survey->access;
    if (expr->kind == EXPR_VARIABLE && !survey->element &&
        set_has(&survey->written, expr->variable))
        survey->element = outer;
    if (!outer && expr->kind == EXPR_INDEX && expr->type->kind != TYPE_VIEW &&
        expr->subscript.base->type->kind == TYPE_VIEW)
        survey->access = expr;
    visit_operands(visitor, expr);
    survey->access = outer;
    return false;
}

static bool advise_on_elements(Visitor *visitor, const Stmt *stmt) {
    Diagnostics *diagnostics = visitor->context;
    if (stmt->kind != STMT_LOOP)
        return true;
    LoopSurvey survey = {.written = {visitor->arena}};
    visit_stmt(&(Visitor){visitor->arena, note_work, note_declaration, &survey}, stmt);
    if (survey.works_on_arrays)
        return true;
    visit_stmt(&(Visitor){visitor->arena, note_element, .context = &survey}, stmt);
    if (survey.element)
        add_fix(diagnostics,
                report_advice(
                    diagnostics, stmt->span,
                    "this loop takes `%s` one element at a time, with a launch or a wait for each",
                    span_excerpt(visitor->arena, survey.element->span)),
                "write it as a whole-array statement, or move it into a kernel");
    return false;
}

void advise_program(Diagnostics *diagnostics, const Program *program, const Target *gpu) {
    KernelList built = built_kernels(diagnostics->arena, program);
    LIST_EACH (item, &built) {
        const Kernel *kernel = *item;
        if (kernel->geometry == GEOMETRY_OVER && !kernel->is_tiled)
            advise_kernel(diagnostics, program, kernel, gpu);
        else if (kernel->geometry == GEOMETRY_PIPELINE)
            visit_stmt(&(Visitor){diagnostics->arena, NULL, advise_on_elements, diagnostics},
                       kernel->body);
    }
}
