// Puts a schedule into words.
#include "base/text.h"
#include "schedule/schedule.h"

// A body that was read from text has no names for them.
const char *index_name(Arena *arena, const Kernel *kernel, int axis) {
    return kernel->over.items ? kernel->over.items[axis].index->name
                              : arena_printf(arena, "index%d", axis);
}

const char *describe_threads(Arena *arena, const Schedule *schedule, const Kernel *kernel) {
    static const char *const kinds[] = {
        [SCHEDULE_ROW_TEAMS] = "neighbouring threads share an index's loops",
        [SCHEDULE_COLUMN_TEAMS] = "the warps of a block share the loops of its indices",
        [SCHEDULE_PRODUCT] = "a block stages the operands that its indices share",
        [SCHEDULE_STAGED_ROWS] = "a block stages the rows of its indices",
        [SCHEDULE_TURNED_PATCHES] = "a block turns a patch through shared memory"};
    bool is_peeled = schedule->kind == SCHEDULE_PEELED_ROWS;
    bool has_copies = schedule->kind == SCHEDULE_PRIVATE_COPIES;
    if (schedule->kind != SCHEDULE_BATCHES && !has_copies && !is_peeled)
        return arena_printf(arena, "%s%s%s", kinds[schedule->kind], schedule->words ? ": " : "",
                            schedule->words ? schedule->words : "");
    Text text = {.arena = arena};
    if (has_copies)
        text_add(&text, "atomics go to a block's own copies first: ");
    text_printf(&text, "blocks of %d threads; a thread takes", block_threads(schedule));
    for (int axis = 0; axis < kernel->over.count; axis++)
        text_printf(&text, "%s %d of %s", axis ? " by" : "", schedule->axes[axis].batch,
                    index_name(arena, kernel, axis));
    if (is_peeled)
        text_add(&text, ", from where a row's stores are aligned");
    if (schedule->spaced)
        text_add(&text, ", far apart");
    if (schedule->crowd)
        text_printf(&text, ", or just one of fewer than %lld indices", (long long)schedule->crowd);
    const char *joint = "; a warp's lanes lie";
    for (int axis = 0; !schedule->packed && axis < kernel->over.count; axis++) {
        if (schedule->axes[axis].lanes == 1)
            continue;
        text_printf(&text, "%s %d along %s", joint, schedule->axes[axis].lanes,
                    index_name(arena, kernel, axis));
        joint = " by";
    }
    if (schedule->flattens)
        text_add(&text, "; dense buffers count as one row");
    return text.chars;
}

const char *describe_loop(Arena *arena, const LoopRole *role) {
    if (role->use == LOOP_UNROLLED)
        return "unrolled";
    if (role->use == LOOP_SHARED)
        return role->reductions ? "shared among threads, which then join their results"
                                : "shared among threads";
    if (role->use == LOOP_STAGED)
        return arena_printf(
            arena, "each thread runs it in order, on elements that are staged in shared memory%s%s",
            role->obstacle ? "; " : "", role->obstacle ? role->obstacle : "");
    if (role->obstacle)
        return arena_printf(arena, "each thread runs it alone, since %s", role->obstacle);
    return role->reductions ? "each thread runs it alone, though it may be regrouped"
                            : "each thread runs it alone";
}
