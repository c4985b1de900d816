// Which thread has which elements of a tile. One layout serves all the tiles that a kernel holds,
// so that nothing has to move between threads where shapes agree.
#include "tile/tiler.h"

enum {
    GROUP_ROWS = 64,   // of a warpgroup's product
    WARP_COLUMNS = 64, // that are one warp's, where several lie side by side
    USUAL_THREADS = 256,
    MOST_THREADS = 512,
    USUAL_SLOTS = 32,
    LONG_EXTENT = 1024, // stands for one that is no constant
};

int slot_offset(const AxisSpread *spread, int slot) {
    int runs = slot / spread->run;
    return slot % spread->run + runs % spread->groups * spread->step +
           runs / spread->groups * spread->period;
}

int slots_for(const AxisSpread *spread, int64_t extent) {
    int slots = spread->grain;
    while (slot_offset(spread, slots) < extent)
        slots += spread->grain;
    return slots;
}

Scalar operand_type(const TileLaunch *launch, Scalar element) {
    if (element == SCALAR_BF16 && !(launch->target->instructions & MULTIPLIES_WIDE))
        return SCALAR_F32;
    return scalar_is_fp8(element) && !launch->has_warpgroups ? SCALAR_F16 : element;
}

bool uses_tensor_cores(Scalar operand) {
    return scalar_info[operand].size <= 2;
}

static int ceil_of(int64_t value, int divisor) {
    return (int)((value + divisor - 1) / divisor);
}

static int power_from(int64_t least, int most) {
    int power = 1;
    while (power < least && power < most)
        power *= 2;
    return power;
}

static Inst *as_base(Body *body, Inst *position, int reach) {
    return reach == 1 ? ir_i64(body, 0) : ir_convert(body, SCALAR_I64, position);
}

// Neighbouring threads take neighbouring runs of a row.
static TileLayout grid_layout(Tiler *tiler, int across, const int *runs) {
    Body *body = tiler->body;
    int threads[] = {tiler->threads / across, across};
    int warps_across = across > WARP_SIZE ? across / WARP_SIZE : 1;
    Inst *places[] = {ir_with(body, OP_DIVIDE, tiler->thread, across),
                      ir_with(body, OP_REMAINDER, tiler->thread, across)};
    TileLayout layout = {0};
    for (int axis = 0; axis < 2; axis++) {
        int reach = (threads[axis] - 1) * runs[axis] + 1;
        unsigned lanes = (unsigned)(axis == COLUMNS ? across - 1 : ~(across - 1)) % WARP_SIZE;
        layout.axes[axis] = (AxisSpread){
            as_base(body, ir_with(body, OP_MULTIPLY, places[axis], runs[axis]), reach),
            reach,
            runs[axis],
            1,
            0,
            threads[axis] * runs[axis],
            runs[axis],
            lanes,
            axis == COLUMNS ? warps_across : tiler->threads / WARP_SIZE / warps_across,
            ir_with(body, axis == COLUMNS ? OP_REMAINDER : OP_DIVIDE, tiler->warp, warps_across)};
    }
    return layout;
}

TileLayout free_layout(Tiler *tiler, int64_t columns, int run) {
    int most = tiler->threads & -tiler->threads;
    if (columns && columns < run)
        run = 1;
    return grid_layout(tiler, power_from(columns ? ceil_of(columns, run) : most, most),
                       (int[]){1, run});
}

// A lane has two neighbours in each eight columns, of two rows in each sixteen.
static TileLayout matrix_layout(Tiler *tiler, int down, int across) {
    Body *body = tiler->body;
    Inst *warp_row = across == 1 ? tiler->warp : ir_with(body, OP_REMAINDER, tiler->warp, down);
    Inst *warp_column =
        across == 1 ? ir_zero(body, SCALAR_U32) : ir_with(body, OP_DIVIDE, tiler->warp, down);
    Inst *row = ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, warp_row, WARP_ROWS),
                          ir_with(body, OP_DIVIDE, tiler->lane, 4));
    Inst *column =
        ir_binary(body, OP_ADD, ir_with(body, OP_MULTIPLY, warp_column, WARP_COLUMNS),
                  ir_with(body, OP_MULTIPLY, ir_with(body, OP_REMAINDER, tiler->lane, 4), 2));
    AxisSpread rows = {ir_convert(body, SCALAR_I64, row),
                       (down - 1) * WARP_ROWS + 8,
                       .run = 1,
                       .groups = 2,
                       .step = 8,
                       .period = down * WARP_ROWS,
                       .grain = 2,
                       .lanes = 28,
                       down,
                       warp_row};
    AxisSpread columns = {ir_convert(body, SCALAR_I64, column),
                          (across - 1) * WARP_COLUMNS + 7,
                          .run = 2,
                          .groups = 8,
                          .step = 8,
                          .period = across * WARP_COLUMNS,
                          .grain = 4,
                          .lanes = 3,
                          across,
                          warp_column};
    return (TileLayout){{rows, columns}, true};
}

static void start_threads(Tiler *tiler, int threads) {
    Body *body = tiler->body;
    tiler->threads = threads;
    Inst *thread = as_u32(body, ir_coordinate(body, COORDINATE_LOCAL_ID, 0));
    tiler->thread = thread;
    tiler->lane = ir_with(body, OP_REMAINDER, thread, WARP_SIZE);
    // The shuffle tells ptxas that a warp agrees on it, so what is made from it takes no registers.
    Inst *operands[] = {ir_with(body, OP_DIVIDE, thread, WARP_SIZE), ir_zero(body, SCALAR_U32)};
    tiler->warp = ir_with(body, OP_AND, ir_sync(body, PRIMITIVE_SHUFFLE, SCALAR_U32, 2, operands),
                          WARP_SIZE - 1);
}

// Without warpgroups, each warp reads its own operands from shared memory, so a square suits it
// best. But a product can only take its left side from registers if a warp has whole rows.
static void choose_matrix_layout(Tiler *tiler) {
    int64_t rows = 1, columns = 0;
    bool may_split = !tiler->launch->has_warpgroups;
    LIST_EACH (shape, &tiler->study->shapes) {
        if (!shape->operands)
            continue;
        rows = shape->extents[ROWS] > rows ? shape->extents[ROWS] : rows;
        may_split &= !shape->reads_tile && shape->extents[COLUMNS] % WARP_COLUMNS == 0 &&
                     (!columns || columns == shape->extents[COLUMNS]);
        columns = shape->extents[COLUMNS];
    }
    int groups = ceil_of(rows, GROUP_ROWS);
    int down = (groups > 3 ? 2 : groups) * GROUP_THREADS / WARP_SIZE;
    int across = may_split ? (int)columns / WARP_COLUMNS : 1;
    // A multiprocessor has four schedulers, which six warps would keep unequally busy.
    // And 128 sums leave a thread no room for other tiles.
    bool doubles = groups * across == 6 || (groups * across == 4 && tiler->study->shapes.count > 1);
    if (across > 1)
        down = doubles ? 2 * groups : groups * across >= 4 ? groups : 2;
    start_threads(tiler, down * across * WARP_SIZE);
    tiler->layout = matrix_layout(tiler, down, across);
}

static int64_t side_of(const TileShape *shape, int axis) {
    return shape->extents[axis] ? shape->extents[axis] : LONG_EXTENT;
}

static int64_t weight_of(const TileShape *shape) {
    return side_of(shape, ROWS) * side_of(shape, COLUMNS) + (shape->operands ? INT32_MAX : 0);
}

// A thread reads 16 bytes of each operand at a time, along the inner axis or else along its own
// run.
static void choose_square_layout(Tiler *tiler, const TileShape *product) {
    enum { SIDE = 16, LEAST_SLOTS = 16 };
    int64_t rows = product->extents[ROWS], columns = product->extents[COLUMNS];
    int threads =
        rows * columns > (int64_t)GROUP_THREADS * LEAST_SLOTS * 2 ? USUAL_THREADS : GROUP_THREADS;
    int down = power_from(rows, threads / power_from(columns, SIDE));
    int sides[] = {down, threads / down};
    int width =
        WIDEST_ACCESS / scalar_info[operand_type(tiler->launch, product->operands->scalar)].size;
    int runs[2];
    for (int axis = 0; axis < 2; axis++)
        runs[axis] =
            product->is_deep[axis] ? 1 : power_from(product->extents[axis] / sides[axis], width);
    start_threads(tiler, threads);
    tiler->layout = grid_layout(tiler, sides[COLUMNS], runs);
}

// A row stays within a warp where there are rows enough, since shuffles are quicker than barriers.
static void choose_grid_layout(Tiler *tiler, const TileShape *largest) {
    enum { RUN = 4 };
    int64_t rows = side_of(largest, ROWS), columns = side_of(largest, COLUMNS);
    int threads = power_from(rows * columns / USUAL_SLOTS, MOST_THREADS);
    threads = threads < GROUP_THREADS ? GROUP_THREADS : threads;
    int run = columns < RUN ? 1 : RUN;
    int across = power_from(ceil_of(columns, run), WARP_SIZE);
    while (across > 1 && largest->extents[ROWS] * across > (int64_t)threads * USUAL_SLOTS * 2 &&
           largest->extents[COLUMNS] <= (int64_t)across * USUAL_SLOTS)
        across /= 2;
    while (threads / across >= 2 * rows && across < threads)
        across *= 2;
    start_threads(tiler, threads);
    tiler->layout = grid_layout(tiler, across, (int[]){1, run});
}

void choose_layout(Tiler *tiler) {
    const TileShape *largest = NULL;
    LIST_EACH (shape, &tiler->study->shapes) {
        if (shape->operands &&
            uses_tensor_cores(operand_type(tiler->launch, shape->operands->scalar))) {
            choose_matrix_layout(tiler);
            return;
        }
        if (!largest || weight_of(shape) > weight_of(largest))
            largest = shape;
    }
    if (largest && largest->operands)
        choose_square_layout(tiler, largest);
    else
        choose_grid_layout(tiler, largest ? largest : &(TileShape){{USUAL_THREADS / WARP_SIZE}});
}
