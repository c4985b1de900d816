// Builds a kernel of tiles until its hopes hold, and shares out the block's shared memory.
#include "base/text.h"
#include "tile/tiler.h"

enum {
    // Code for one GPU may run on a later one that has no more than this.
    PORTABLE_BYTES = 99 << 10,
    RESERVED_BYTES = 1 << 10, // the driver's, for each block
    MOST_STAGES = 8,
    MOST_STAGED_STAGES = 4,
    MOST_ARGUMENT_BYTES = 4096,
};

typedef struct Job {
    Arena *arena;
    Diagnostics *diagnostics;
    const Program *program;
    const Kernel *kernel;
    const Assumptions *assumptions;
    Study study;
    bool warns;
} Job;

static Tiler *build_once(Job *job, Arena *arena, TileLaunch *launch) {
    Tiler *tiler =
        NEW(arena, Tiler, start_kernel_builder(arena, job->program, job->kernel, job->assumptions),
            .diagnostics = job->diagnostics, .study = &job->study, .launch = launch,
            .warns = job->warns);
    tiler->body = tiler->builder.body;
    if (!job->assumptions->marked)
        tiler->builder.room = 0;
    job->study.has_changed = false;
    take_over_tiles(tiler);
    bind_kernel(&tiler->builder, job->assumptions);
    if (launch) {
        launch->fetched.count = launch->fetched.capacity = 0;
        build_block(tiler);
    } else {
        open_over(&tiler->builder, job->assumptions);
        build_kernel_body(&tiler->builder);
    }
    return tiler;
}

// The most aligned go first, so that there are no gaps.
static void place_shared(Body *body) {
    body->fixed_shared = 0;
    for (int swizzles = 1; swizzles >= 0; swizzles--)
        LIST_EACH (item, &body->memories) {
            Memory *memory = *item;
            if (memory->space != SPACE_SHARED || (memory->alignment == SWIZZLE_BYTES) != swizzles)
                continue;
            memory->offset = round_up(body->fixed_shared, memory->alignment);
            body->fixed_shared = memory->offset + round_up(memory->size, WIDEST_ACCESS);
        }
}

static int clamp_stages(int64_t stages, int most) {
    return stages < 1 ? 1 : stages > most ? most : (int)stages;
}

// One warpgroup alone leaves the tensor cores idle while it does a loop's other work. A thread of
// three blocks has 128 registers, and of two 168, of which about 32 go on other things than sums.
static int blocks_wanted(const Tiler *tiler) {
    int64_t sums = 0;
    LIST_EACH (shape, &tiler->study->shapes)
        sums += shape->operands ? shape->extents[COLUMNS] / 2 : 0;
    if (!tiler->loops.count || tiler->threads > GROUP_THREADS)
        return 1;
    return sums <= 96 ? 3 : sums <= 136 ? 2 : 1;
}

// It starts from one stage of each kind, and gives them what room is left.
static void choose_stages(const Tiler *tiler, Study *study) {
    TileLaunch *launch = tiler->launch;
    int64_t most = launch->target->shared_bytes;
    if (!launch->has_warpgroups && most > PORTABLE_BYTES)
        most = PORTABLE_BYTES;
    int64_t room = most - tiler->body->fixed_shared;
    int64_t slot = study->slot_bytes + (int64_t)WIDEST_ACCESS;
    bool has_ring = tiler->ring != NULL;
    if (!study->is_crowded && room < (has_ring ? slot : 0)) {
        study->is_crowded = study->has_changed = true;
        study->slot_bytes = study->staged_bytes = 0;
        return;
    }
    launch->resident = 1;
    if (launch->has_few_stages)
        return;
    int64_t taken = most - room + RESERVED_BYTES;
    for (int blocks = 2; has_ring && blocks <= blocks_wanted(tiler); blocks++) {
        int64_t share = (most + RESERVED_BYTES) / blocks - taken;
        if (share < slot + study->staged_bytes)
            break;
        launch->resident = blocks;
        room = share;
    }
    if (study->staged_bytes) {
        int64_t wanted =
            has_ring ? (room - slot) / study->staged_bytes : room / study->staged_bytes;
        study->staged_stages = clamp_stages(1 + wanted, has_ring ? 2 : MOST_STAGED_STAGES);
        room -= (int64_t)(study->staged_stages - 1) * study->staged_bytes;
    }
    study->stages = clamp_stages(1 + room / slot, MOST_STAGES);
}

static void describe_launch(const Tiler *tiler, TileLaunch *launch) {
    Arena *arena = tiler->body->arena;
    Text text = {.arena = arena};
    text_printf(&text, "%s; %d threads",
                launch->persists ? "a block stays, and takes tile after tile"
                                 : "a block for each tile",
                tiler->threads);
    if (tiler->rings.count)
        text_printf(&text, " and a producer");
    if (tiler->ring)
        text_printf(&text, ", which is up to %d piece%s ahead", tiler->ring->stages,
                    tiler->ring->stages == 1 ? "" : "s");
    text_printf(&text, "; %lld bytes of shared memory\n", (long long)tiler->body->fixed_shared);
    LIST_EACH (words, &tiler->remarks)
        text_printf(&text, "              %s\n", *words);
    launch->words = text.chars;
    text = (Text){.arena = arena};
    text_printf(&text,
                launch->has_warpgroups
                    ? "the GPU is an %s; extents fit 31 bits"
                    : "the code for %s runs, and no other variant suits the call",
                launch->target->name);
    LIST_EACH (buffer, &launch->fetched)
        text_printf(&text, "; %s and its rows are aligned to 16 bytes", (*buffer)->name);
    launch->condition_words = text.chars;
}

static bool has_too_many_maps(const Body *body) {
    int64_t bytes = MOST_ARGUMENT_BYTES - MAX_ARGUMENT_BYTES;
    LIST_EACH (parameter, &body->kernel->parameters)
        bytes += parameter->element->size + 16 * (int64_t)(parameter->extents.count + 1);
    LIST_EACH (memory, &body->memories)
        bytes += (*memory)->map ? (*memory)->size : 0;
    return bytes > MOST_ARGUMENT_BYTES;
}

// ptxas runs each wgmma alone in a kernel that has a printf.
static bool suits_warpgroups(const Job *job, const Body *serial) {
    return has_tile_product(&job->study) && !region_has(&serial->root, OP_PRINT);
}

// Only the last building is kept.
static Tiler *build_for_gpu(Job *job, TileLaunch *launch) {
    Arena scratch = {.exhausted = job->arena->exhausted};
    Study *study = &job->study;
    Tiler *tiler = build_once(job, &scratch, NULL);
    study_loops(study, tiler->body);
    bool goes_on = !launch->has_warpgroups || suits_warpgroups(job, tiler->body);
    for (study->has_changed = goes_on; study->has_changed;) {
        arena_release(&scratch);
        scratch = (Arena){.exhausted = job->arena->exhausted};
        study->stages = study->staged_stages = 1;
        tiler = build_once(job, &scratch, launch);
        place_shared(tiler->body);
        if (!study->has_changed)
            choose_stages(tiler, study);
    }
    arena_release(&scratch);
    if (!goes_on)
        return NULL;
    tiler = build_once(job, job->arena, launch);
    place_shared(tiler->body);
    describe_launch(tiler, launch);
    bool fits = tiler->body->fixed_shared <= launch->target->shared_bytes &&
                !has_too_many_maps(tiler->body);
    return fits || !launch->has_warpgroups ? tiler : NULL;
}

Body *build_tiles(Arena *arena, Diagnostics *diagnostics, const Program *program,
                  const Kernel *kernel, const Assumptions *assumptions, TileLaunch *launch) {
    Job job = {arena,
               diagnostics,
               program,
               kernel,
               assumptions,
               {.setbacks = {arena}},
               assumptions->marked && !launch};
    Tiler *tiler = launch ? build_for_gpu(&job, launch) : build_once(&job, arena, NULL);
    return tiler && !tiler->has_failed ? finish_kernel(&tiler->builder, diagnostics) : NULL;
}

void verify_tiles(Arena *arena, Diagnostics *diagnostics, const Program *program,
                  const Kernel *kernel) {
    TileLaunch launch = {gpu_named("sm_90"), .has_few_stages = true};
    const Body *body =
        build_tiles(arena, diagnostics, program, kernel, &(Assumptions){.marked = true}, &launch);
    if (!body || body->fixed_shared <= MAX_SHARED_BYTES)
        return;
    Diagnostic *error = report_error(
        diagnostics, kernel->span,
        "the tiles of `%s` need %lld bytes of a GPU's shared memory, past the limit of %d KiB",
        kernel->name, (long long)body->fixed_shared, MAX_SHARED_BYTES >> 10);
    add_note(diagnostics, error, (Span){0},
             "a tile lies there if it is transposed, shifted, indexed or passed to a function "
             "after it was worked out");
    add_fix(diagnostics, error, "make the tiles smaller, by a factor of %lld or more",
            (long long)((body->fixed_shared + MAX_SHARED_BYTES - 1) / MAX_SHARED_BYTES));
}
