// What a GPU's block does round the kernel's body: it finds its tiles, and parts into the producer
// and the threads that work.
#include "tile/tiler.h"

// Tiles that run at the same time share their operands in the cache if they lie in a band.
enum { EVEN_BAND = 16, UNEVEN_BAND = 8 };

// The last axis goes across, and all the others down.
enum { DOWN, ACROSS };

// Uneven tiles are taken from the last, which in causal attention are the longest.
static void find_in_band(Tiler *tiler, Inst *number, Inst *const *counts, Inst **place) {
    Body *body = tiler->body;
    const Study *study = tiler->study;
    Inst *band = ir_with(body, OP_MIN, counts[DOWN],
                         !has_tile_product(study) ? 1
                         : study->is_uneven       ? UNEVEN_BAND
                                                  : EVEN_BAND);
    Inst *size = ir_binary(body, OP_MULTIPLY, band, counts[ACROSS]);
    Inst *top = ir_binary(body, OP_MULTIPLY, ir_binary(body, OP_DIVIDE, number, size), band);
    Inst *within = ir_binary(body, OP_REMAINDER, number, size);
    Inst *height = ir_binary(body, OP_MIN, band, ir_binary(body, OP_SUBTRACT, counts[DOWN], top));
    place[DOWN] = ir_binary(body, OP_ADD, top, ir_binary(body, OP_REMAINDER, within, height));
    place[ACROSS] = ir_binary(body, OP_DIVIDE, within, height);
    if (study->is_uneven)
        place[ACROSS] = ir_binary(body, OP_SUBTRACT, ir_with(body, OP_SUBTRACT, counts[ACROSS], 1),
                                  place[ACROSS]);
}

static Inst *is_odd(Body *body, Inst *number) {
    return ir_with(body, OP_EQUAL, ir_with(body, OP_AND, number, 1), 1);
}

// A row is taken from both ends in turn, so each two neighbours take about as long as any other
// two. Every second row goes outwards, which pairs the middles of odd ones.
static void find_in_zigzag(Body *body, Inst *number, Inst *const *counts, Inst **place) {
    Inst *last = ir_with(body, OP_SUBTRACT, counts[ACROSS], 1);
    Inst *step = ir_binary(body, OP_REMAINDER, number, counts[ACROSS]);
    place[DOWN] = ir_binary(body, OP_DIVIDE, number, counts[ACROSS]);
    step =
        ir_select(body, is_odd(body, place[DOWN]), ir_binary(body, OP_SUBTRACT, last, step), step);
    Inst *half = ir_with(body, OP_DIVIDE, step, 2);
    place[ACROSS] =
        ir_select(body, is_odd(body, step), half, ir_binary(body, OP_SUBTRACT, last, half));
}

// Gives each number of this block's in turn. With `pairs`, it gets two neighbours in every two
// rounds, but for a last round that stands alone.
static Inst *open_rounds(Body *body, Inst *total, bool pairs) {
    Inst *own = ir_convert(body, total->type, ir_coordinate(body, COORDINATE_GROUP_ID, 0));
    Inst *blocks = ir_convert(body, total->type, ir_coordinate(body, COORDINATE_GROUP_COUNT, 0));
    Inst *loop = ir_for(body, pairs ? ir_zero(body, total->type) : own, total, blocks).inst;
    loop->loop->unroll = 1;
    if (!pairs)
        return loop;
    Inst *is_second = is_odd(body, ir_binary(body, OP_DIVIDE, loop, blocks));
    Inst *is_last =
        ir_binary(body, OP_LESS_EQUAL, ir_binary(body, OP_SUBTRACT, total, loop), blocks);
    Inst *single = ir_binary(body, OP_ADD, loop, own);
    Inst *first = ir_binary(body, OP_ADD, single, own);
    Inst *second = ir_with(body, OP_ADD, ir_binary(body, OP_SUBTRACT, first, blocks), 1);
    Inst *number = ir_select(body, is_second, second, ir_select(body, is_last, single, first));
    ir_if(body, ir_binary(body, OP_LESS, number, total));
    return number;
}

static void bind_tile(Tiler *tiler, Inst *const *counts, Inst *const *extents) {
    Body *body = tiler->body;
    int last = body->kernel->over.count - 1;
    Inst *sides[] = {ir_integer(body, counts[last]->type, 1), counts[last]};
    for (int axis = 0; axis < last; axis++)
        sides[DOWN] = ir_binary(body, OP_MULTIPLY, sides[DOWN], counts[axis]);
    // Blocks that stay must share out uneven tiles by themselves.
    bool pairs = tiler->launch->has_warpgroups && tiler->study->is_uneven;
    Inst *number =
        open_rounds(body, ir_binary(body, OP_MULTIPLY, sides[DOWN], sides[ACROSS]), pairs);
    Inst *place[2], *steps[MAX_RANK];
    if (pairs)
        find_in_zigzag(body, number, sides, place);
    else
        find_in_band(tiler, number, sides, place);
    steps[last] = place[ACROSS];
    for (int axis = last - 1; axis >= 0; axis--) {
        steps[axis] = axis ? ir_binary(body, OP_REMAINDER, place[DOWN], counts[axis]) : place[DOWN];
        place[DOWN] = ir_binary(body, OP_DIVIDE, place[DOWN], counts[axis]);
    }
    for (int axis = 0; axis <= last; axis++) {
        bind_index(&tiler->builder, axis, ir_convert(body, SCALAR_I64, steps[axis]));
        ir_assume(body, ir_binary(body, OP_BELOW, tiler->builder.indices[axis], extents[axis]));
    }
}

static void take_tiles(Tiler *tiler) {
    Builder *builder = &tiler->builder;
    Body *body = tiler->body;
    const Kernel *kernel = body->kernel;
    bool is_short = tiler->launch->has_warpgroups;
    Scalar type = is_short ? SCALAR_U32 : SCALAR_U64;
    Inst *counts[MAX_RANK] = {0}, *extents[MAX_RANK] = {0};
    for (int axis = 0; axis < kernel->over.count; axis++) {
        extents[axis] = build_scalar(builder, kernel->over.items[axis].extent);
        ir_assume(body, ir_with(body, OP_BELOW, extents[axis],
                                (is_short ? NARROW_LIMIT : EXTENT_LIMIT) + 1));
        counts[axis] =
            ir_convert(body, type, count_steps(body, &kernel->over.items[axis], extents[axis]));
    }
    Region *outside = body->region;
    bind_tile(tiler, counts, extents);
    build_kernel_body(builder);
    // A `return` may have left a loop early.
    LIST_EACH (user, &tiler->loops)
        release_residents(tiler, *user);
    body->region = outside;
}

// All threads must agree on whether an earlier launch has faulted.
static void start_block(Tiler *tiler) {
    Body *body = tiler->body;
    LIST_EACH (loop, &tiler->loops)
        LIST_EACH (resident, &(*loop)->residents)
            ir_set(body, resident->is_held, ir_bool(body, false));
    ir_set(body, tiler->outbox_turn, ir_zero(body, SCALAR_U32));
    if (tiler->rings.count)
        start_rings(tiler);
    if (tiler->study->must_watch) {
        Inst *has_faulted = as_u32(body, ir_emit(body, OP_FAULTED, SCALAR_BOOL, 0, NULL));
        Inst *any = ptx_results(tiler, OP_PTX,
                                "{ .reg .pred p; setp.ne.u32 p, $1, 0; bar.red.or.pred p, 0, p; "
                                "selp.u32 $0, 1, 0, p; }",
                                SCALAR_U32, 1, 1, &has_faulted);
        ir_if(body, ir_with(body, OP_EQUAL, any, 0));
    } else if (tiler->rings.count) {
        run_ptx(tiler, "bar.sync 0;", 0, NULL);
    }
}

// With more than one warpgroup at work, the producer is a whole one, which hands them its
// registers.
static void part_ways(Tiler *tiler, const Region *producer) {
    Body *body = tiler->body;
    int groups = tiler->threads / GROUP_THREADS;
    tiler->launch->threads += groups > 1 ? GROUP_THREADS : WARP_SIZE;
    Open roles = ir_if(body, ir_with(body, OP_LESS, tiler->warp, tiler->threads / WARP_SIZE));
    ir_else(body, roles);
    if (groups > 1)
        run_ptx(tiler,
                groups == 2 ? "setmaxnreg.dec.sync.aligned.u32 40;"
                            : "setmaxnreg.dec.sync.aligned.u32 32;",
                0, NULL);
    ir_if(body, ir_with(body, OP_EQUAL, tiler->thread, tiler->threads));
    ir_append_all(body, producer);
    drain_rings(tiler);
    body->region = &roles.inst->body;
    if (groups > 1)
        run_ptx(tiler,
                groups == 2 ? "setmaxnreg.inc.sync.aligned.u32 232;"
                            : "setmaxnreg.inc.sync.aligned.u32 160;",
                0, NULL);
}

void build_block(Tiler *tiler) {
    Body *body = tiler->body;
    TileLaunch *launch = tiler->launch;
    choose_layout(tiler);
    tiler->outbox_turn = ir_register(body, SCALAR_U32);
    if (launch->has_warpgroups)
        tiler->stop_flag = new_shared(tiler, "stop", WIDEST_ACCESS, WIDEST_ACCESS);
    Open work = ir_block(body);
    tiler->work = work.inst;
    take_tiles(tiler);
    ir_close(body, work);
    if (tiler->builder.too_large)
        return;
    review_tiles(tiler);
    review_writes(tiler);

    Region consumer = {0};
    list_push(body->arena, &consumer, work.inst);
    Region producer = tiler->rings.count ? split_off_producer(tiler, &consumer) : (Region){0};
    do_scalars_once(tiler, &consumer);
    if (launch->has_warpgroups)
        double_passes(tiler);
    body->root.count--;
    start_block(tiler);
    launch->threads = tiler->threads;
    if (tiler->rings.count)
        part_ways(tiler, &producer);
    // The producer's own number is of no use to it.
    ir_assume(body, ir_with(body, OP_LESS, tiler->thread, tiler->threads));
    ir_assume(body, ir_with(body, OP_LESS, tiler->warp, tiler->threads / WARP_SIZE));
    append_with_turns(tiler, &consumer);
    if (tiler->outbox)
        run_ptx(tiler, "cp.async.bulk.wait_group.read 0;", 0, NULL);
    ir_coordinate(body, COORDINATE_LOCAL_ID, 0)->range = (Range){0, launch->threads - 1};
    ir_coordinate(body, COORDINATE_GROUP_ID, 0)->range = (Range){0, NARROW_LIMIT - 1};
    ir_coordinate(body, COORDINATE_GROUP_COUNT, 0)->range = (Range){1, NARROW_LIMIT};
    launch->persists = tiler->rings.count > 0;
}
