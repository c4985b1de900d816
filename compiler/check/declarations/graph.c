// Follows calls, to find recursion and what needs a block where there is none, and to let each
// function be analysed before its callers.
//
// A function is visited once for each way of binding functions to its function parameters. So
// `quadruple` may call `apply(twice, x)`, even though `apply` could be given `quadruple`.
#include "check/declarations/declarations.h"
#include "check/mistakes/mistakes.h"

typedef struct Visit {
    Instance *instance;
    const Function **bound; // for each parameter; NULL where it may be any candidate
    Progress progress;
    bool failed;
    int height;
    struct Visit *caller; // while it is being visited, with the call that it is following
    const CallSite *call;
    struct Visit
        *to_block; // the callee through which it needs a block, if it has no use of its own
    const CallSite *call_to_block;
} Visit;

typedef struct Graph {
    Checker *checker;
    Table visits;
    int count, depth;
    bool gave_up; // after too many visits
} Graph;

static Visit *visit(Graph *graph, Instance *instance, const Function **bound, Visit *caller);

static bool lacks_threads(const Kernel *kernel) {
    return kernel && (kernel->geometry == GEOMETRY_OVER || kernel->geometry == GEOMETRY_PIPELINE);
}

static void refuse_block_use(Checker *checker, BlockUse use, const char *host,
                             const Kernel *kernel) {
    if (!host && kernel->geometry == GEOMETRY_PIPELINE)
        complain(checker, use.span, "move that into a kernel, and launch it",
                 "a pipeline has no blocks or threads of its own, so it cannot use `%s`", use.name);
    else if (host)
        complain(checker, use.span, NULL,
                 "%s is worked out before any thread runs, so it cannot use `%s`", host, use.name);
    else if (kernel->is_tiled)
        complain(checker, use.span,
                 "work on whole tiles, as in sum(x[r +: 64]); or replace `tiles` with `grid` and "
                 "`block`",
                 "Kiln chooses the threads of a kernel with `tiles`, so it cannot use `%s`",
                 use.name);
    else
        complain(checker, use.span,
                 "use the `over` indices; or replace `over` with `grid` and `block`, or `threads`",
                 "an `over` kernel has no blocks or threads of its own, so it cannot use `%s`",
                 use.name);
}

void use_block(Checker *checker, Span span, const char *name, const char *family) {
    Instance *instance = checker->current;
    if (instance->host || lacks_threads(instance->kernel)) {
        if (first_refusal(checker, family))
            refuse_block_use(checker, (BlockUse){span, name}, instance->host, instance->kernel);
    } else if (!instance->block_use.name) {
        instance->block_use = (BlockUse){span, name};
    }
}

static const Function *known_function(const Visit *from, const Expr *expr) {
    if (expr->kind == EXPR_FUNCTION)
        return expr->function;
    if (expr->kind != EXPR_VARIABLE || expr->type->kind != TYPE_FUNCTION)
        return NULL;
    int position = local_of(expr->variable)->position;
    return position >= 0 ? from->bound[position] : NULL;
}

static void note_call(Checker *checker, const Visit *from, const CallSite *call, const Visit *to) {
    note(checker, call->expr->span, "`%s` %s `%s` here", from->instance->symbol->name,
         known_function(from, call->expr->call.callee) ? "calls" : "may call",
         to->instance->symbol->name);
}

// The notes tell the way there, so the instance's own first caller is left out.
static Instance *detach(Checker *checker, const Instance *instance) {
    return switch_to(checker, new_instance(checker, instance->symbol, NULL));
}

static void refuse_recursion(Checker *checker, const Visit *from, const Visit *again) {
    Instance *outer = detach(checker, from->instance);
    complain(checker, from->call->expr->span, "use a loop, with a local array if it needs a stack",
             "this call makes `%s` recursive, and there is no recursion",
             again->instance->symbol->name);
    if (!known_function(from, from->call->expr->call.callee))
        note_call(checker, from, from->call, again);
    for (; from != again; from = from->caller)
        note_call(checker, from->caller, from->caller->call, from);
    switch_to(checker, outer);
}

static void note_way_to_block(Checker *checker, const Visit *from) {
    if (!from->to_block)
        return;
    note_way_to_block(checker, from->to_block);
    note_call(checker, from, from->call_to_block, from->to_block);
}

static void inherit_block_use(Checker *checker, Visit *from, Visit *to) {
    if (to->instance->function.in_prelude || to->instance->kernel ||
        (!to->instance->block_use.name && !to->to_block))
        return;
    const Kernel *kernel = from->instance->kernel;
    if (!from->call->host && !lacks_threads(kernel)) {
        if (!from->to_block && !from->instance->block_use.name) {
            from->to_block = to;
            from->call_to_block = from->call;
        }
        return;
    }
    const Visit *user = to;
    while (user->to_block)
        user = user->to_block;
    Instance *outer = detach(checker, user->instance);
    refuse_block_use(checker, user->instance->block_use, from->call->host, kernel);
    note_way_to_block(checker, to);
    note_call(checker, from, from->call, to);
    switch_to(checker, outer);
    from->failed = true;
}

static void follow(Graph *graph, Visit *from, const Function *function) {
    Checker *checker = graph->checker;
    if (graph->gave_up || !has_memory(checker, from->call->expr->span)) {
        from->failed = true;
        return;
    }
    const ExprList *arguments = &from->call->expr->call.arguments;
    const Function **bound = NEW_ARRAY(checker->arena, const Function *, arguments->count + 1);
    for (int i = 0; i < arguments->count; i++)
        bound[i] = known_function(from, arguments->items[i]);
    bool too_many = graph->gave_up = graph->count >= MAX_CALL_CONTEXTS;
    Visit *to = graph->depth > MAX_CALL_DEPTH || too_many
                    ? NULL
                    : visit(graph, instance_of(function), bound, from);
    if (to && to->progress == STARTED) {
        refuse_recursion(checker, from, to);
    } else if (!to || (!to->failed && to->height >= MAX_CALL_DEPTH)) {
        complain(checker, from->call->expr->span, NULL,
                 too_many ? "functions are passed to functions in more than the limit of %d ways"
                          : "calls are nested more than the limit of %d deep",
                 too_many ? MAX_CALL_CONTEXTS : MAX_CALL_DEPTH);
    } else {
        from->failed |= to->failed;
        from->height = to->height >= from->height ? to->height + 1 : from->height;
        inherit_block_use(checker, from, to);
        return;
    }
    from->failed = true;
}

static void follow_call(Graph *graph, Visit *from) {
    const Expr *callee = from->call->expr->call.callee;
    const Function *known = known_function(from, callee);
    const Candidates *candidates = known ? NULL : find_candidates(graph->checker, callee->type);
    if (known)
        follow(graph, from, known);
    if (candidates)
        LIST_EACH (function, &candidates->functions)
            follow(graph, from, *function);
}

static void analyse(Checker *checker, Instance *instance, bool calls_failed) {
    if (instance->analysed)
        return;
    instance->analysed = true;
    Instance *outer = switch_to(checker, instance);
    if (!instance->failed && !calls_failed)
        check_unset_memory(checker);
    check_unset_reads(checker);
    switch_to(checker, outer);
}

static Visit *visit(Graph *graph, Instance *instance, const Function **bound, Visit *caller) {
    Arena *arena = graph->checker->arena;
    // The array has room for the instance too, which makes it the key.
    int count = instance->function.parameters.count;
    bound[count] = &instance->function;
    size_t size = sizeof *bound * (size_t)(count + 1);
    Visit *self = table_get(&graph->visits, (const void *)bound, size);
    if (self)
        return self;
    self = NEW(arena, Visit, instance, bound, STARTED, .caller = caller);
    table_put(arena, &graph->visits, (const void *)bound, size, self);
    graph->count += instance->analysed;
    graph->depth++;
    LIST_EACH (call, &instance->calls) {
        self->call = call;
        follow_call(graph, self);
    }
    graph->depth--;
    analyse(graph->checker, instance, self->failed);
    self->failed |= instance->failed;
    self->progress = FINISHED;
    return self;
}

void check_call_graph(Checker *checker) {
    Graph graph = {.checker = checker};
    LIST_EACH (item, &checker->queue) {
        Instance *instance = *item;
        if (instance->analysed && !instance->kernel)
            continue;
        const Function **bound =
            NEW_ARRAY(checker->arena, const Function *, instance->function.parameters.count + 1);
        instance->failed |= visit(&graph, instance, bound, NULL)->failed;
    }
}
