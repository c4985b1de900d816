// Puts a schedule of the CPU's into words.
#include "base/text.h"
#include "schedule/panel.h"

const char *describe_cores(Arena *arena, const Schedule *schedule, const Kernel *kernel) {
    if (schedule->kind == SCHEDULE_LANES && schedule->members > 1)
        return arena_printf(arena, "each core takes runs of indices, %d of %s side by side",
                            schedule->members, index_name(arena, kernel, schedule->fastest));
    if (schedule->kind == SCHEDULE_LANES)
        return "each core takes runs of indices, one at a time";
    if (!has_panels(schedule))
        return "each core takes runs of indices, which LLVM may vectorise";
    const char *columns = index_name(arena, kernel, __builtin_ctz(schedule->sides[COLUMNS]));
    const char *rows = schedule->sides[ROWS]
                           ? index_name(arena, kernel, __builtin_ctz(schedule->sides[ROWS]))
                           : NULL;
    bool is_crossed = schedule->kind == SCHEDULE_CROSSED_PANELS;
    Text text = {.arena = arena};
    text_printf(&text, "each core takes panels of %s%s%s", rows ? rows : "", rows ? " by " : "",
                columns);
    if (schedule->kind != SCHEDULE_PANELS)
        text_add(&text, is_crossed ? ", and turns what they load" : ", and turns their rows");
    if (schedule->members && rows)
        text_printf(&text, "; a patch has %d by %d indices", schedule->members, schedule->lanes);
    else if (schedule->members)
        text_printf(&text, "; a patch has %d indices", schedule->members * schedule->lanes);
    text_printf(&text, "; fewer than %d%s go one at a time", least_panel(schedule),
                is_crossed ? " on either side" : "");
    return text.chars;
}

const char *describe_loop_on_cpu(Arena *arena, const LoopRole *role) {
    static const char *const uses[] = {
        [LOOP_UNROLLED] = "unrolled",
        [LOOP_INDEPENDENT] = "its passes are independent, and LLVM may vectorise them",
        [LOOP_IN_LANES] = "shared among the lanes of vectors, which then join their results",
        [LOOP_SWAPPED] = "each pass is made for a whole panel, which LLVM may vectorise",
        [LOOP_PATCHED] = "a patch of indices runs it in order, in vectors"};
    if (role->use != LOOP_ALONE)
        return uses[role->use];
    if (role->obstacle)
        return arena_printf(arena, "each index runs it alone, since %s", role->obstacle);
    return role->reductions ? "each index runs it alone, though it may be regrouped"
                            : "each index runs it alone";
}
