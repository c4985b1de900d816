// Puts a schedule of the CPU's into words.
#include "schedule/panel.h"

const char *describe_cores(Arena *arena, const Schedule *schedule, const Kernel *kernel) {
    if (schedule->kind == SCHEDULE_LANES && schedule->members > 1)
        return arena_printf(arena, "each core takes runs of indices, %d of %s side by side",
                            schedule->members, index_name(arena, kernel, schedule->fastest));
    if (schedule->kind == SCHEDULE_LANES)
        return "each core takes runs of indices, one at a time";
    if (schedule->kind != SCHEDULE_PANELS)
        return "each core takes runs of indices, which LLVM may vectorise";
    const char *columns = index_name(arena, kernel, __builtin_ctz(schedule->sides[COLUMNS]));
    if (!schedule->members)
        return arena_printf(arena, "each core takes panels of indices, along %s", columns);
    const char *patch =
        schedule->sides[ROWS]
            ? arena_printf(arena, "%d of %s by %d", schedule->members,
                           index_name(arena, kernel, __builtin_ctz(schedule->sides[ROWS])),
                           schedule->lanes)
            : arena_printf(arena, "%d", schedule->members * schedule->lanes);
    return arena_printf(arena,
                        "each core takes panels of indices; a patch has %s of %s, unless there "
                        "are fewer than %d of %s",
                        patch, columns, schedule->lanes, columns);
}

const char *describe_loop_on_cpu(const LoopRole *role) {
    static const char *const uses[] = {
        [LOOP_UNROLLED] = "unrolled",
        [LOOP_INDEPENDENT] = "its passes are independent, and LLVM may vectorise them",
        [LOOP_IN_LANES] = "shared among the lanes of vectors, which then join their results",
        [LOOP_SWAPPED] = "each pass is made for a whole panel, which LLVM may vectorise",
        [LOOP_PATCHED] = "a patch of indices runs it in order, in vectors"};
    if (role->use != LOOP_ALONE)
        return uses[role->use];
    if (role->ordered)
        return "each index runs it alone, and its floats keep their order";
    return role->reductions ? "each index runs it alone, though it may be regrouped"
                            : "each index runs it alone";
}
