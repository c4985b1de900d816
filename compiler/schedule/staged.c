// Finds the loops whose accesses are worth staging, from their addresses alone, and shapes the
// patch.
#include "schedule/staged.h"

#include "analysis/dependence.h"
#include "analysis/uniformity.h"
#include "build/build.h"
#include "schedule/indices.h"
#include "schedule/team.h"

enum {
    LEAST_STAGED_PASSES = 16,
    LEAST_SIDE = 16,
    LEAST_DEPTH = 8,
    MAX_AHEAD_WORDS = 64,
    MAX_PATCH_CODE = 8000,
    PRODUCT_THREADS = 16,
    LARGE_BATCH = 8,
    SMALL_BATCH = 4,
    ROW_THREADS = 64,
    ROW_DEPTH = 32,
    // The time for one of the small patch's products, where the large one's take 100.
    SMALL_PATCH_TIME = 140,
};

// ---- Choosing.

// Whether any thread can work out its address, for any index of the block.
static bool is_plain(LoopView *view, const Inst *access) {
    unsigned sources = address_sources(view, access);
    return access->op != OP_ATOMIC && access->type != SCALAR_BOOL && sources & BY_LOOP &&
           !(sources & (BY_STATE | BY_PASS));
}

static bool holds_loop(const Nest *nest, const Inst *outer) {
    Set contents = find_loop_contents(nest->body->arena, (Inst *)outer);
    LIST_EACH (loop, &nest->loops)
        if (loop->inst != outer && !loop->unrolls && set_has(&contents, loop->inst))
            return true;
    return false;
}

// An innermost loop that all indices run alike, and that is not short.
static bool may_stage(const Nest *nest, const NestLoop *loop) {
    int passes = loop->inst->loop->passes;
    return loop->inst->op == OP_FOR && !loop->uneven &&
           (!passes || passes >= LEAST_STAGED_PASSES) && !holds_loop(nest, loop->inst);
}

bool find_sides(LoopView *view, unsigned *sides) {
    LIST_EACH (first, &view->accesses) {
        LIST_EACH (second, &view->accesses) {
            unsigned a = address_sources(view, *first) & OVER_AXES;
            unsigned b = address_sources(view, *second) & OVER_AXES;
            if (!(a & ~b) || (b & ~a) < (a & ~b) || (*first)->memory->written ||
                (*second)->memory->written || !is_plain(view, *first) || !is_plain(view, *second))
                continue;
            sides[0] = a & ~b;
            sides[1] = b & ~a;
            return true;
        }
    }
    return false;
}

bool choose_product(Schedule *schedule, const Nest *nest) {
    LIST_EACH (loop, &nest->loops) {
        if (nest->needs_array || !may_stage(nest, loop))
            continue;
        LoopView view = view_loop(nest->body, loop->inst);
        unsigned sides[2];
        if (!runs_its_course(&view) || !find_sides(&view, sides) ||
            (schedule->sides[0] &&
             (sides[0] != schedule->sides[0] || sides[1] != schedule->sides[1])))
            continue;
        schedule->kind = SCHEDULE_PRODUCT;
        schedule->sides[0] = sides[0];
        schedule->sides[1] = sides[1];
        loop->inst->loop->claimed = true;
    }
    return schedule->kind == SCHEDULE_PRODUCT;
}

bool choose_staged_rows(Schedule *schedule, const Nest *nest) {
    LIST_EACH (loop, &nest->loops) {
        if (!may_stage(nest, loop))
            continue;
        LoopView view = view_loop(nest->body, loop->inst);
        LIST_EACH (access, &view.accesses)
            loop->inst->loop->claimed |= is_plain(&view, *access) && runs_its_course(&view) &&
                                         walks_own_row(&view, *access, schedule->fastest);
        if (loop->inst->loop->claimed) {
            schedule->kind = SCHEDULE_STAGED_ROWS;
            schedule->sides[0] = OVER_AXES;
        }
    }
    return schedule->kind == SCHEDULE_STAGED_ROWS;
}

// ---- Carrying it out.

static bool is_at_top(const Inst *loop, const Inst *access) {
    LIST_EACH (inst, &loop->body)
        if (*inst == access)
            return true;
    return false;
}

// The side whose indices the access follows, or -1 if it is not one to stage.
static int side_of(const Patch *patch, LoopView *view, const Inst *access) {
    unsigned sources = address_sources(view, access);
    bool on_second = sources & patch->sides[1].axes;
    if (!is_plain(view, access) || sources & BY_INNER ||
        on_second == ((sources & patch->sides[0].axes) != 0))
        return -1;
    if (patch->sides[1].axes)
        return access->op == OP_LOAD ? on_second : -1;
    return walks_own_row(view, access, patch->schedule->fastest) ? 0 : -1;
}

// A slice is loaded before its passes and stored after them. That goes unseen if each pass touches
// elements of its own, and loads them all before it stores, once.
static bool may_move(const Patch *patch, LoopView *view, const Memory *memory) {
    bool has_stored = false;
    LIST_EACH (item, &view->accesses) {
        const Inst *access = *item;
        if (access->memory->alias != memory->alias)
            continue;
        if (has_stored || side_of(patch, view, access) < 0 ||
            (access->op == OP_STORE && !is_at_top(view->loop, access)))
            return !memory->written && !memory->may_be_another;
        has_stored = access->op == OP_STORE;
    }
    return passes_keep_apart(view, memory);
}

typedef struct StagingSurvey {
    Patch *patch;
    Set varying;
    LIST(StagedLoop *) loops;
    bool has_checked; // so an index that has faulted may have addresses that are out of range
} StagingSurvey;

static bool list_staged(Inst *loop, void *context) {
    StagingSurvey *survey = context;
    Patch *patch = survey->patch;
    Arena *arena = patch->body->arena;
    if (loop->op != OP_FOR || !loop->loop->claimed || set_has(&survey->varying, loop))
        return false;
    StagedLoop *staged = NEW(arena, StagedLoop, view_loop(patch->body, loop));
    LoopView *view = &staged->view;
    LIST_EACH (access, &view->accesses) {
        int side = side_of(patch, view, *access);
        if (side < 0 || !runs_its_course(view) || !may_move(patch, view, (*access)->memory))
            continue;
        bool is_guarded =
            !is_at_top(loop, *access) || region_has(&loop->body, OP_CHECK) || survey->has_checked;
        if (!is_guarded || (*access)->op == OP_LOAD)
            list_push(arena, &staged->accesses,
                      (StagedAccess){*access, side, loop_stride(view, *access) <= SECTOR_BYTES,
                                     is_guarded});
    }
    if (staged->accesses.count) {
        map_put(&patch->loops, loop, staged);
        list_push(arena, &survey->loops, staged);
    }
    return false;
}

// Each staged loop must be one that the whole block comes to together.
static void find_staged(StagingSurvey *survey, const Region *region) {
    LIST_EACH (inst, region) {
        survey->has_checked |= region_has(&(Region){inst, 1, 1}, OP_CHECK);
        if (set_has(&survey->varying, *inst))
            continue;
        list_staged(*inst, survey);
        if (map_get(&survey->patch->loops, *inst))
            continue;
        find_staged(survey, &(*inst)->body);
        find_staged(survey, &(*inst)->otherwise);
    }
}

static int words_of(Scalar type) {
    return (scalar_info[type].size + 3) / 4;
}

static bool add_state(Inst *inst, void *context) {
    Set *registers = context;
    if (inst->op == OP_GET)
        set_add(registers, inst->reg);
    if (inst->op == OP_GET && words_of(inst->type) > 1)
        set_add(registers, &inst->reg->type); // for its second word
    return false;
}

// Whether the patch's slices, and what is on its way to them, fit.
static bool fits(const StagingSurvey *survey, int most_words) {
    const Patch *patch = survey->patch;
    int64_t bytes = 0;
    LIST_EACH (loop, &survey->loops) {
        int words = 0;
        int64_t its_bytes = 0;
        LIST_EACH (staged, &(*loop)->accesses) {
            bool loads = staged->access->op == OP_LOAD;
            its_bytes += slice_bytes(patch, staged) * (1 + loads);
            words +=
                loads * elements_for_each_thread(patch, staged) * words_of(staged->access->type);
        }
        if (words > most_words)
            return false;
        bytes = its_bytes > bytes ? its_bytes : bytes;
    }
    return bytes <= STATIC_SHARED_BYTES;
}

// Slices are as deep as fits, but every thread must have a part in each.
static bool fit_depth(const StagingSurvey *survey, int depth, int most_words) {
    Patch *patch = survey->patch;
    int least = patch->sides[1].threads / patch->sides[0].batch;
    for (patch->depth = depth; patch->depth >= (least > 1 ? least : 2); patch->depth /= 2)
        if (fits(survey, most_words))
            return true;
    return false;
}

static bool shape_product(const StagingSurvey *survey, int batch) {
    Patch *patch = survey->patch;
    for (int side = 0; side < 2; side++) {
        patch->sides[side].threads = PRODUCT_THREADS;
        patch->sides[side].batch = batch;
    }
    // The large patch takes half of a thread's registers for one word of each index.
    int most_state = batch == LARGE_BATCH ? 1 : 4;
    LIST_EACH (loop, &survey->loops) {
        Set state = {patch->body->arena};
        region_any(&(*loop)->view.loop->body, add_state, &state);
        if ((int)state.count > most_state)
            return false;
    }
    return batch * batch * region_cost(&patch->over->body) <= MAX_PATCH_CODE &&
           fit_depth(survey, 2 * PRODUCT_THREADS * 2 / batch, MAX_AHEAD_WORDS / 2);
}

static bool shape_patch(const StagingSurvey *survey) {
    Patch *patch = survey->patch;
    Schedule *schedule = patch->schedule;
    schedule->next = LAST_ATTEMPT;
    if (schedule->kind == SCHEDULE_STAGED_ROWS) {
        patch->sides[0] = (PatchSide){OVER_AXES, ROW_THREADS, 1};
        patch->sides[1] = (PatchSide){0, 1, 1};
        return fit_depth(survey, ROW_DEPTH, MAX_AHEAD_WORDS);
    }
    if (schedule->attempt == 0 && shape_product(survey, LARGE_BATCH)) {
        schedule->next = 1;
        return true;
    }
    return shape_product(survey, SMALL_BATCH);
}

static Inst *patches_along(Body *body, const PatchSide *side, int batch) {
    return ir_ceil_divide(body, side->count, ir_i64(body, (int64_t)side->threads * batch));
}

static Inst *count_blocks(const Patch *patch, Inst *others, int batch) {
    Body *body = patch->body;
    for (int side = 0; side < 2; side++)
        others =
            ir_binary(body, OP_MULTIPLY, others, patches_along(body, &patch->sides[side], batch));
    return others;
}

// Blocks take the multiprocessors in rounds, and a patch that the edge cuts costs as much as any.
static Inst *large_patch_pays(const Patch *patch, Inst *others, const Target *target) {
    Body *body = patch->body;
    Inst *units = ir_i64(body, target->multiprocessors);
    Inst *large = ir_ceil_divide(body, count_blocks(patch, others, LARGE_BATCH), units);
    Inst *small = ir_ceil_divide(body, count_blocks(patch, others, SMALL_BATCH), units);
    int ratio = LARGE_BATCH * LARGE_BATCH / (SMALL_BATCH * SMALL_BATCH);
    return ir_binary(body, OP_LESS, ir_with(body, OP_MULTIPLY, large, (Wide)ratio * 100),
                     ir_with(body, OP_MULTIPLY, small, SMALL_PATCH_TIME));
}

static void require(Patch *patch, Inst *condition) {
    Inst **all = &patch->schedule->condition;
    *all = *all ? ir_binary(patch->body, OP_AND, *all, condition) : condition;
}

static void set_condition(const StagingSurvey *survey, const LaunchValues *launch, Inst *others,
                          const Target *target) {
    Patch *patch = survey->patch;
    Body *body = patch->body;
    Schedule *schedule = patch->schedule;
    bool is_product = schedule->kind == SCHEDULE_PRODUCT;
    const Inst *loop = survey->loops.items[0]->view.loop;
    if (is_launch_value(launch, loop->operands[0]) && is_launch_value(launch, loop->operands[1]))
        require(patch,
                ir_binary(body, OP_LESS_EQUAL,
                          ir_i64(body, is_product ? LEAST_DEPTH : LEAST_STAGED_PASSES),
                          count_loop_passes(body, loop, loop->operands[0], loop->operands[1])));
    for (int side = 0; side <= is_product; side++)
        require(patch,
                ir_binary(body, OP_LESS_EQUAL, ir_i64(body, LEAST_SIDE), patch->sides[side].count));
    bool is_large = patch->sides[0].batch == LARGE_BATCH;
    if (is_large)
        require(patch, large_patch_pays(patch, others, target));
    schedule->condition_words = is_large ? "large patches of indices would fill the GPU"
                                         : "the loop is not short, nor the indices very few";
    schedule->resident = is_large ? 2 : 1;
}

static void describe(const Patch *patch) {
    Schedule *schedule = patch->schedule;
    const PatchSide *sides = patch->sides;
    schedule->most_threads = sides[0].threads * sides[1].threads;
    schedule->stages = false;
    schedule->words = arena_printf(
        patch->body->arena, "blocks of %d threads; a thread takes %s, and a slice has %d passes",
        schedule->most_threads,
        sides[1].axes
            ? arena_printf(patch->body->arena, "%d by %d indices", sides[0].batch, sides[1].batch)
            : "one index",
        patch->depth);
}

// A warp's lanes lie 4 by 8, so that each of its wide reads of a slice takes one turn of the banks.
static void place_thread(Patch *patch) {
    enum { ACROSS = 8 };
    Body *body = patch->body;
    PatchSide *sides = patch->sides;
    Inst *rest = patch->thread =
        bounded_coordinate(body, COORDINATE_LOCAL_ID, 0, 0, patch->schedule->most_threads - 1);
    sides[0].thread = rest;
    sides[1].thread = ir_i64(body, 0);
    if (!sides[1].axes)
        return;
    Inst *across = take_digit(body, &rest, ir_i64(body, ACROSS), false);
    Inst *down = take_digit(body, &rest, ir_i64(body, WARP_SIZE / ACROSS), false);
    Inst *warp = take_digit(body, &rest, ir_i64(body, sides[1].threads / ACROSS), false);
    sides[1].thread = ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, warp, ACROSS), across);
    sides[0].thread =
        ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, rest, WARP_SIZE / ACROSS), down);
}

static void place_block(Patch *patch, unsigned other_axes) {
    Body *body = patch->body;
    Inst *rest = bounded_coordinate(body, COORDINATE_GROUP_ID, 0, 0, NARROW_LIMIT);
    for (int i = 1; i >= 0; i--) {
        PatchSide *side = &patch->sides[i];
        Inst *digit =
            take_digit(body, &rest, patches_along(body, side, side->batch), i == 0 && !other_axes);
        side->first = ir_with(body, OP_MULTIPLY, digit, (Wide)side->threads * side->batch);
        ir_assume(body, ir_binary(body, OP_BELOW, side->first, side->count));
    }
    find_indices(body, patch->over, other_axes, rest, patch->indices);
}

static void place_members(Patch *patch, Batch *batch, Inst *zero) {
    Body *body = patch->body;
    const PatchSide *sides = patch->sides;
    for (int member = 0; member < batch->count; member++) {
        int positions[] = {member / sides[1].batch, member % sides[1].batch};
        batch->is_real[member] = ir_bool(body, true);
        for (int axis = 0; axis < MAX_RANK; axis++)
            batch->indices[member][axis] = patch->indices[axis];
        for (int side = 0; side < 2; side++) {
            Inst *thread = ir_binary(body, OP_ADD, sides[side].thread, zero);
            Inst *number =
                number_on_side(body, &sides[side], thread, ir_i64(body, positions[side]));
            batch->is_real[member] = ir_binary(body, OP_AND, batch->is_real[member],
                                               ir_binary(body, OP_LESS, number, sides[side].count));
            find_side_indices(patch, side, number, batch->indices[member]);
        }
    }
}

static bool touches_written(Inst *inst, void *context) {
    (void)context;
    return inst_touches(inst, SPACE_GLOBAL) && inst->memory->written;
}

// Where `c[i, j]` is touched both before a loop and after it, the back ends would keep all its
// addresses through the loop, and spill the sums. So the indices are found again, from a 0 that
// they cannot see.
static bool take_loop(Spreader *spreader, Inst *loop, void *context) {
    Patch *patch = context;
    if (!stage_loop(spreader, loop, patch))
        return false;
    const Region *code = &patch->over->body;
    Region before = {code->items};
    while (before.count < code->count && code->items[before.count] != loop)
        before.count++;
    if (patch->batch.count > 1 && before.count < code->count &&
        region_any(&before, touches_written, NULL)) {
        Body *body = patch->body;
        Inst *count = patch->sides[0].count;
        Inst *zero = derive_input(body, ir_binary(body, OP_SUBTRACT, count, count));
        if (zero->op == OP_INPUT)
            zero->range = (Range){0, 1};
        place_members(patch, &patch->batch, zero);
    }
    return true;
}

static void list_members(Patch *patch) {
    Body *body = patch->body;
    int count = patch->sides[0].batch * patch->sides[1].batch;
    patch->batch =
        (Batch){count,     (Inst * (*)[MAX_RANK]) NEW_ARRAY(body->arena, Inst *, count * MAX_RANK),
                OVER_AXES, (Inst **)NEW_ARRAY(body->arena, Inst *, count),
                take_loop, patch};
    place_members(patch, &patch->batch, ir_i64(body, 0));
}

static bool loads_written(const Inst *inst) {
    return inst->op == OP_LOAD && inst->memory->space == SPACE_GLOBAL &&
           (inst->memory->written || inst->memory->may_be_another);
}

static bool stores_locally(Inst *inst, void *context) {
    (void)context;
    return inst->op == OP_STORE && inst->memory->space == SPACE_LOCAL;
}

static bool steers(Inst *inst, void *loaded) {
    // A load may have no check, and what a branch sets may reach one.
    if (inst->op == OP_LOAD || (inst->op == OP_IF && region_has(&(Region){&inst, 1, 1}, OP_SET)))
        return uses_any(inst, loaded);
    bool may_stop = inst->op == OP_CHECK || inst->op == OP_FOR ||
                    (inst->op == OP_IF && (region_has_any(&inst->body, HOLDS_CHECKS) ||
                                           region_has_any(&inst->otherwise, HOLDS_CHECKS)));
    return may_stop && set_has(loaded, inst);
}

// A thread that stands in for the last index sees that one's stores at any moment, and none of its
// own. What it makes of them is thrown away, but must not fail a check or keep a loop going.
static bool stand_ins_may_stray(Body *body, const Region *region) {
    Set loaded = find_dependents(body->arena, region, loads_written);
    return loaded.count && (region_any(region, steers, &loaded) || region_has(region, OP_LOOP) ||
                            region_any(region, stores_locally, NULL));
}

bool carry_out_staged(Body *body, Schedule *schedule, const Target *target) {
    Inst *over = find_over(body);
    unsigned all = (1U << over->count) - 1;
    Patch patch = {
        body, schedule, over, {{schedule->sides[0]}, {schedule->sides[1]}}, .loops = {body->arena}};
    StagingSurvey survey = {&patch, find_varying(body, &over->body, OVER_AXES)};
    find_staged(&survey, &over->body);
    if (!survey.loops.count || stand_ins_may_stray(body, &over->body) || !shape_patch(&survey)) {
        schedule->next = 0;
        return false;
    }
    LaunchValues launch = find_launch_values(body);
    take_over(body);
    settle_alignments(body);
    unsigned other_axes = all & ~(patch.sides[0].axes | patch.sides[1].axes);
    for (int side = 0; side < 2; side++)
        patch.sides[side].count = count_indices(body, over, patch.sides[side].axes);
    describe(&patch);
    body->region = NEW(body->arena, Region, NULL); // only the stub runs this
    Inst *others = count_indices(body, over, other_axes);
    schedule->blocks = count_blocks(&patch, others, patch.sides[0].batch);
    schedule->threads = ir_i64(body, schedule->most_threads);
    set_condition(&survey, &launch, others, target);
    body->region = &body->root;
    place_thread(&patch);
    place_block(&patch, other_axes);
    list_members(&patch);
    emit_batch(body, &over->body, &patch.batch);
    return true;
}
