// What a kernel has beyond a function: its instances, requirements, geometry and overlaps.
#include "check/declarations/declarations.h"

#include <inttypes.h>
#include <string.h>

TypeList resolve_choices(Checker *checker, Symbol *symbol, int position) {
    TypeList types = {0};
    Instance *outer = switch_to(checker, new_instance(checker, symbol, NULL));
    ParseContext context = parse_context(checker);
    LIST_EACH (choice, &symbol->routine->types.items[position].choices) {
        const Type *type = resolve_value_type(checker, parse_type(&context, choice), true);
        bool repeated = false;
        LIST_EACH (earlier, &types)
            repeated |= *earlier == type;
        if (repeated)
            complain(checker, choice->span, NULL, "%s is listed twice", type->name);
        else if (type->kind == TYPE_ARRAY)
            complain(checker, choice->span, "list its element, or a struct that holds it",
                     "an array cannot be one of the `types`");
        else if (type != type_poison())
            list_push(checker->arena, &types, type);
    }
    switch_to(checker, outer);
    return types;
}

void for_each_choice(Checker *checker, Symbol *symbol,
                     void (*visit)(Checker *checker, Symbol *symbol, const Type **types)) {
    int count = symbol->routine->types.count;
    TypeList *choices = NEW_ARRAY(checker->arena, TypeList, count + 1);
    int64_t total = 1;
    for (int i = 0; i < count && total <= MAX_INSTANCES; i++) {
        choices[i] = resolve_choices(checker, symbol, i);
        total *= choices[i].count;
    }
    // Fewer are counted as they are made.
    if (checker->generic_count + total > MAX_INSTANCES && count &&
        (symbol->kind == SYMBOL_KERNEL || total > MAX_INSTANCES) &&
        !count_instances(checker, total, symbol->span))
        return;
    for (int64_t number = 0; number < total; number++) {
        const Type **types = count ? NEW_ARRAY(checker->arena, const Type *, count) : NULL;
        int64_t rest = number;
        for (int i = count - 1; i >= 0; rest /= choices[i--].count)
            types[i] = choices[i].items[rest % choices[i].count];
        visit(checker, symbol, types);
    }
}

static LocalSymbol *bounded_variable(const Expr *expr) {
    while (expr->kind == EXPR_CONVERT && class_of(expr->converted->type) & INTEGERS &&
           range_fits(range_of(expr->converted, range_of_variable), expr->type))
        expr = expr->converted;
    return expr->kind == EXPR_VARIABLE ? local_of(expr->variable) : NULL;
}

static void bound_below(const Expr *lesser, const Expr *greater, bool strictly) {
    LocalSymbol *locals[] = {bounded_variable(lesser), bounded_variable(greater)};
    Wide high = range_of(greater, range_of_variable).high - strictly;
    Wide low = range_of(lesser, range_of_variable).low + strictly;
    for (int side = 0; side < 2; side++) {
        LocalSymbol *local = locals[side];
        if (!local)
            continue;
        if (!local->is_bounded)
            local->bound = range_of_variable(&local->variable);
        local->is_bounded = true;
        if (side == 0 && high < local->bound.high && high >= local->bound.low)
            local->bound.high = high;
        if (side == 1 && low > local->bound.low && low <= local->bound.high)
            local->bound.low = low;
    }
}

// Learns from comparisons joined by &&, so that local arrays can be given enough room.
static void learn_bounds(const Expr *fact) {
    if (fact->kind == EXPR_CONDITIONAL && fact->conditional.otherwise->kind == EXPR_CONSTANT &&
        !fact->conditional.otherwise->constant.bits) {
        learn_bounds(fact->conditional.condition);
        learn_bounds(fact->conditional.then);
    }
    if (fact->kind != EXPR_BINARY || !(class_of(fact->binary.left->type) & INTEGERS))
        return;
    BinaryOperator op = fact->binary.op;
    if (op == BINARY_EQUAL || op == BINARY_LESS || op == BINARY_LESS_EQUAL)
        bound_below(fact->binary.left, fact->binary.right, op == BINARY_LESS);
    if (op == BINARY_EQUAL || op == BINARY_GREATER || op == BINARY_GREATER_EQUAL)
        bound_below(fact->binary.right, fact->binary.left, op == BINARY_GREATER);
}

static void check_requirements(Checker *checker, Kernel *kernel, const RoutineSpec *routine) {
    ParseContext context = parse_context(checker);
    checker->current->host = "a requirement";
    checker->current->exactness = EXACT_CONDITION;
    LIST_EACH (snippet, &routine->requirements) {
        TermList terms = parse_values(&context, snippet);
        LIST_EACH (term, &terms) {
            Expr *fact = copy_expr(checker, check_condition(checker, *term), (*term)->span);
            learn_bounds(fact);
            list_push(checker->arena, &kernel->requirements, fact);
            if (kernel->sizes.count && fact->kind == EXPR_CONSTANT && !fact->constant.bits) {
                kernel->unmet = fact;
                return;
            }
        }
    }
    checker->current->exactness = WRAPPING;
}

static ExprList check_sizes(Checker *checker, const GeometrySpec *geometry, const char *what) {
    ParseContext context = parse_context(checker);
    ExprList sizes = {0};
    checker->current->host = what;
    LIST_EACH (snippet, &geometry->items) {
        TermList terms = parse_values(&context, snippet);
        LIST_EACH (term, &terms)
            list_push(checker->arena, &sizes, check_size(checker, *term, what));
    }
    if (sizes.count > MAX_GRID_RANK)
        complain(checker, sizes.items[MAX_GRID_RANK]->span, NULL, "%s has at most %d axes", what,
                 MAX_GRID_RANK);
    return sizes;
}

static void check_block_size(Checker *checker, const ExprList *block, int registers) {
    Wide threads = 1;
    LIST_EACH (size, block) {
        threads *= (*size)->kind == EXPR_CONSTANT ? integer_of(*size) : 1;
        if (threads < 1 || threads > MAX_BLOCK_THREADS) {
            complain(checker, span_join(block->items[0]->span, (*size)->span), NULL,
                     "a block has from 1 to %d threads, but this one has %.0Lf", MAX_BLOCK_THREADS,
                     (long double)threads);
            return;
        }
    }
    if (threads > threads_with_registers(registers))
        complain(checker, span_join(block->items[0]->span, block->items[block->count - 1]->span),
                 "make the block smaller, or lower `registers`",
                 "a block of %d threads cannot have %d registers for each; at most %d threads can",
                 (int)threads, registers, threads_with_registers(registers));
}

int64_t check_tile_extent(Checker *checker, const TermSyntax *term, const char *what) {
    Wide extent;
    if (!check_constant_integer(checker, term, what, &extent))
        return 0;
    if (extent >= 1 && extent <= MAX_TILE_ELEMENTS)
        return (int64_t)extent;
    complain(checker, term->span, NULL, "%s is from 1 to %d", what, MAX_TILE_ELEMENTS);
    return 0;
}

static void check_over(Checker *checker, Kernel *kernel, const RoutineSpec *routine) {
    LIST_EACH (axis, &routine->over) {
        check_name(checker, axis->name.chars, axis->name.span);
        LocalSymbol *index =
            declare_local(checker, axis->name.chars, axis->name.span, VARIABLE_INDEX, TYPE(I64));
        list_push(checker->arena, &kernel->over, (OverAxis){.index = &index->variable});
    }
    ParseContext context = parse_context(checker);
    checker->current->host = routine->is_tiled ? "the range of `tiles`" : "the range of `over`";
    for (int i = 0; i < routine->over.count; i++) {
        const Snippet *range = &routine->over.items[i].value;
        OverAxis *axis = &kernel->over.items[i];
        TermSyntax *step = NULL;
        const TermSyntax *extent =
            routine->is_tiled ? parse_tiling(&context, range, &step) : parse_value(&context, range);
        axis->extent = check_size(checker, extent, checker->current->host);
        axis->step = step && extent->kind != TERM_ERROR
                         ? check_tile_extent(checker, step, "the step of `tiles`")
                         : 1;
    }
}

GeometryKind geometry_of(const RoutineSpec *routine) {
    if (routine->kind == ROUTINE_PIPELINE)
        return GEOMETRY_PIPELINE;
    if (routine->over.count)
        return GEOMETRY_OVER;
    if (routine->threads.key.file)
        return GEOMETRY_THREADS;
    return routine->grid.key.file ? GEOMETRY_GRID : GEOMETRY_CALLER;
}

static int check_registers(Checker *checker, const Snippet *snippet) {
    enum { LEAST = 24, MOST = 255 };
    ParseContext context = parse_context(checker);
    Wide count = 0;
    checker->current->host = "`registers`";
    if (snippet->chars &&
        check_constant_integer(checker, parse_value(&context, snippet), "`registers`", &count) &&
        (count < LEAST || count > MOST))
        complain(checker, snippet->span, NULL, "a thread can be given from %d to %d registers",
                 LEAST, MOST);
    return count < LEAST || count > MOST ? 0 : (int)count;
}

static void check_geometry(Checker *checker, Kernel *kernel, const RoutineSpec *routine) {
    check_over(checker, kernel, routine);
    kernel->grid = kernel->geometry == GEOMETRY_THREADS
                       ? check_sizes(checker, &routine->threads, "`threads`")
                       : check_sizes(checker, &routine->grid, "`grid`");
    kernel->block = check_sizes(checker, &routine->block, "`block`");
    kernel->registers = check_registers(checker, &routine->registers);
    check_block_size(checker, &kernel->block, kernel->registers);
}

static int find_buffer(Checker *checker, const Snippet *name) {
    const LocalSymbol *local = find_local(checker, name->chars);
    if (local && local->access != ACCESS_VALUE)
        return local->position;
    if (!local || local->variable.type != type_poison())
        complain(checker, name->span, NULL, "`overlap` pairs buffers, and `%s` is not one",
                 name->chars);
    return -1;
}

static void check_overlaps(Checker *checker, Kernel *kernel, const RoutineSpec *routine) {
    LIST_EACH (pair, &routine->overlap) {
        Overlap overlap = {find_buffer(checker, &pair->first), find_buffer(checker, &pair->second)};
        if (overlap.first >= 0 && overlap.first == overlap.second)
            complain(checker, pair->second.span, NULL, "`overlap` pairs two different buffers");
        list_push(checker->arena, &kernel->overlaps, overlap);
    }
}

// A buffer travels as its address, with an extent and a stride for each axis.
static void check_argument_bytes(Checker *checker, const Kernel *kernel) {
    int64_t bytes = 0;
    LIST_EACH (parameter, &kernel->parameters)
        bytes += parameter->access ? 8 + 16 * parameter->extents.count
                                   : (parameter->element->size + 7) / 8 * 8;
    if (bytes > MAX_ARGUMENT_BYTES)
        complain(checker, kernel->span, "pass a large struct in a buffer, as in `in Table[]`",
                 "the arguments of `%s` take %" PRId64 " bytes, past the limit of %d", kernel->name,
                 bytes, MAX_ARGUMENT_BYTES);
}

static bool has_stub(const Checker *checker, const Symbol *symbol) {
    const RoutineSpec *routine = symbol->routine;
    return symbol->module == checker->root &&
           (routine->types.count == 0 || routine->types.items[0].choices.count);
}

static Kernel *new_kernel(Checker *checker, const Symbol *symbol, const Type **types) {
    const RoutineSpec *routine = symbol->routine;
    Kernel *kernel =
        NEW(checker->arena, Kernel, .name = symbol->name, .doc = routine->doc.chars,
            .instance_name = symbol->name, .span = symbol->span, .geometry = geometry_of(routine),
            .is_tiled = routine->is_tiled, .fast_math = routine->fast_math,
            .unchecked = routine->unchecked || checker->options->unchecked);
    for (int i = 0; types && i < routine->types.count; i++) {
        list_push(checker->arena, &kernel->type_arguments,
                  (TypeArgument){routine->types.items[i].name.chars, types[i]});
        kernel->instance_name = phrase(checker, "%s_%s", kernel->instance_name, types[i]->name);
    }
    const Symbol *namesake = find_symbol(checker, checker->root, kernel->instance_name);
    if (types && has_stub(checker, symbol) && namesake && namesake->module == checker->root) {
        complain(checker, namesake->span, "rename one of them",
                 "in C, `%s` is also the name of an instance of `%s`", namesake->name,
                 symbol->name);
        note(checker, symbol->span, "that kernel is here");
    }
    return kernel;
}

// The analyses of its callers then take it that it may write anything.
static void leave_without_body(Checker *checker, Instance *instance) {
    instance->function.body = new_stmt(checker, STMT_BLOCK, instance->symbol->span);
    instance->tests_types = true;
    instance->progress = FINISHED;
}

void check_kernel_signature(Checker *checker) {
    Instance *instance = checker->current;
    const RoutineSpec *routine = instance->symbol->routine;
    Kernel *kernel = new_kernel(checker, instance->symbol, instance->type_arguments);
    instance->function.kernel = instance->kernel = kernel;
    declare_sizes(checker);
    check_signature(checker);
    kernel->parameters = instance->function.parameters;
    check_argument_bytes(checker, kernel);
    if (kernel->is_chooser)
        locate_sizes(checker);
    else
        check_requirements(checker, kernel, routine);
    if (kernel->is_chooser || kernel->unmet)
        leave_without_body(checker, instance);
    else
        check_geometry(checker, kernel, routine);
    instance->host = NULL;
    check_overlaps(checker, kernel, routine);
}

// Its body is checked even if its signature is in error.
static void check_instance(Checker *checker, Symbol *symbol, const Type **types) {
    Instance *outer = switch_to(checker, NULL);
    int known = checker->queue.count;
    Instance *instance = instantiate(checker, symbol, types, symbol->span);
    if (instance && instance->kernel->is_chooser)
        instance = choose_sizes(checker, instance, NULL, symbol->span);
    switch_to(checker, outer);
    if (!instance && checker->queue.count > known && !symbol->routine->sizes.count)
        instance = checker->queue.items[checker->queue.count - 1];
    if (!instance)
        return;
    list_push(checker->arena, &checker->exported, instance);
    check_body(checker, instance);
}

static bool has_pipelines(const Module *module) {
    LIST_EACH (routine, &module->spec->routines)
        if (routine->kind == ROUTINE_PIPELINE &&
            (routine->types.count == 0 || routine->types.items[0].choices.count))
            return true;
    return false;
}

void check_kernel(Checker *checker, Symbol *symbol) {
    if (symbol->routine->broken)
        return;
    if (has_stub(checker, symbol))
        for_each_choice(checker, symbol, check_instance);
    else if (!has_pipelines(checker->root))
        complain(
            checker, symbol->routine->types.items[0].name.span,
            "name them, as in `types: {T: [f32, f64]}`",
            "a type parameter needs the types to build it for, since no pipeline launches `%s`",
            symbol->name);
}
