# A second look at matrices that are too ill conditioned for their factors to be trusted. Rounding
# leaves a small pivot where there should be none, and no threshold tells that from one that is
# truly small. So such a matrix is eliminated again, by Gauss and Jordan: an f32 one in f64, and
# then `exact`ly, with residues, which finds the first column that depends on earlier ones.
#
# Other matrices pay only for the test, so this is kept short and not fast. It has kernels of its
# own, since inside the others it would take their registers.
import: [common.yaml, residues.yaml]

constants:
  LINALG_DOUBTFUL_BLOCKS: 2048
  LINALG_DOUBTFUL_LANES: 256

functions:
  is_doubtful:
    doc: |
      From a matrix's largest element and an estimate of its inverse's. In trials, singular f32
      matrices came to over 2^17, and few random ones to 2^15. Tiny pivots lose digits too.
    types: [T]
    params: {largest: T, inverse: T}
    returns: bool
    body: |
      T limit = sizeof(T) == 4 ? 0x1p15 : 0x1p34;
      return !(largest * inverse < limit && inverse < max_value(T) * epsilon(T));

  is_usable_pivot:
    types: [T]
    params: {pivot: T}
    returns: bool
    body: return pivot != 0 && isfinite(pivot);

  is_faint_pivot:
    doc: Whether a pivot in f64 may be all rounding, beside the largest element of its column.
    params: {pivot: f64, largest: f64}
    returns: bool
    body: return abs(pivot) <= largest * 0x1p-20;

  load_column:
    doc: Column j of [a b]. A symmetric `a` is read from its lower triangle. Gives the largest.
    types: [T]
    params:
      a: in T[n, n]
      b: in T[n, k]
      j: i64
      symmetric: bool
      exact: bool
      column: out f64[n]
      lane: i32
      lanes: i32
    returns: f64
    body: |
      f64 largest = 0;
      #pragma unroll 1
      for (i64 i = lane; i < n; i += lanes) {
        bool is_mirrored = symmetric && i < j;
        f64 value = j < n ? a[is_mirrored ? j : i, is_mirrored ? i : j] : b[i, j - n];
        largest = max(largest, abs(value));
        column[i] = exact ? residue_of(value) : value;
      }
      return largest;

  find_pivot_row:
    doc: The row of this lane's largest element from row `step` down, and its size; -1 for none.
    params: {column: "in f64[n]", step: i64, largest: out f64, lane: i32, lanes: i32}
    returns: i64
    body: |
      i64 best = n;
      largest = -1;
      #pragma unroll 1
      for (i64 i = step + lane; i < n; i += lanes) {
        f64 size = magnitude_or_infinity(column[i]);
        if (size > largest) best = i;
        largest = max(largest, size);
      }
      return best;

  eliminate_from_column:
    doc: |
      Exchanges rows `step` and `best`, and clears `pivotal` from the others. A column that has had
      every step is a solution. With residues, rows are multiplied by the pivot and never divided.
    params:
      pivotal: in f64[n]
      step: i64
      best: i64
      exact: bool
      column: inout f64[n]
      lane: i32
      lanes: i32
      wait: fn()
    body: |
      f64 pivot = pivotal[best], displaced = column[step];
      f64 top = column[best] / (exact || pivot == 0 ? 1 : pivot);
      wait();
      #pragma unroll 1
      for (i64 i = (exact ? step : 0) + lane; i < n; i += lanes) {
        f64 factor = pivotal[i == best ? step : i];
        f64 value = i == best ? displaced : column[i];
        if (exact)
          value = reduced_residue(multiply_residues(pivot, value) - multiply_residues(factor, top));
        else
          value -= factor * top;
        column[i] = i == step ? top : value;
      }

  record_pivot:
    doc: |
      `failure` is the place of the first unusable pivot so far. In f64 all results are replaced. An
      exact look only brings a failure forward, and zeroes its pivot.
    params:
      pivot: f64
      step: i64
      n: i64
      failure: i32
      exact: bool
      pivots: inout f64[kept]
      info: inout i32
    body: |
      if (exact && (failure != step + 1 || (info != 0 && info <= failure))) return;
      if (step < kept) pivots[step] = pivot;
      if (exact || step == n - 1) info = failure;

  choose_among_lanes:
    doc: The first of the rows whose size is greatest.
    params: {sizes: "in f64[lanes]", rows: "in i64[lanes]"}
    returns: i64
    body: |
      i64 best = 0;
      #pragma unroll 1
      for (i64 lane = 1; lane < lanes; lane++)
        if (sizes[lane] > sizes[best] || (sizes[lane] == sizes[best] && rows[lane] < rows[best]))
          best = lane;
      return rows[best];

kernels:
  eliminate_again_in_warps:
    doc: |
      For small matrices. A warp reads the doubts of `each` of them, and takes the doubtful in turn,
      with a lane for a column. The grid's second axis shares out the right-hand sides.
    types: [T]
    params:
      <<: &small
        doubts: in bool[batch, splits]
        a: in T[batch, n, n]
        b: in T[batch, n, k]
        symmetric: bool # and then only the exact look is wanted
        x: inout T[batch, n, k]
        pivots: inout f64[batch, kept]
        info: inout i32[batch]
      each: i32
    requires: [n <= LINALG_SMALL, each >= 1, each <= 32]
    grid: ["ceil_div(batch, each)", splits]
    block: [32]
    body: |
      shared f64 w[n][(n + min(k, 32)) | 1];
      i32 lane = get_local_id(0), split = get_group_id(1);
      i64 start = (i64)get_group_id(0) * each, first = (i64)split * 32, sides = min(k - first, 32);
      u32 left = uniform(warp_ballot(lane < each && start + lane < batch &&
                                     doubts[start + lane, split]));
      for (bool exact = symmetric || sizeof(T) == 8; left != 0;) {
        i64 item = start + ctz(left), width = exact ? n : n + sides;
        f64 largest = 0;
        #pragma unroll 1
        for (i64 j = lane; j < width; j += 32) {
          f64 peak = load_column(a[item], b[item, :, first:], j, symmetric, exact, w[:, j], 0, 1);
          if (j < n) largest = peak;
        }

        i32 failure = 0;
        bool is_faint = false;
        #pragma unroll 1
        for (i64 step = 0; step < n; step++) {
          barrier();
          f64 size;
          i64 best = find_pivot_row(w[:, step], step, size, 0, 1);
          f64 pivot = w[best, step];
          if (failure == 0 && !is_usable_pivot(pivot)) failure = (i32)step + 1;
          is_faint |= lane == step && is_faint_pivot(pivot, largest);
          if (lane == 0 && split == 0)
            record_pivot(best == step ? pivot : -pivot, step, n, failure, exact, pivots[item],
                         info[item]);
          #pragma unroll 1
          for (i64 j = lane; j < width; j += 32)
            if (j > step)
              eliminate_from_column(w[:, step], step, best, exact, w[:, j], 0, 1, wait_for_nobody);
        }
        barrier();
        if (lane < sides && (!exact || failure != 0)) {
          #pragma unroll 1
          for (i64 i = 0; i < n; i++)
            x[item, i, first + lane] = failure == 0 ? (T)w[i, n + lane] : NAN;
        }

        bool goes_on = block_max(is_faint && !exact ? 1 : 0) == 1;
        if (!goes_on) left &= left - 1;
        exact = goes_on || symmetric || sizeof(T) == 8;
      }

  eliminate_again_in_blocks:
    doc: |
      Blocks take the columns of a matrix in turn, and give each the steps of the earlier ones as
      those are posted. A column only waits for ones that running blocks have, so this takes one
      launch, which ends at once for other matrices.
    types: [T]
    params:
      <<: &large
        wanted: in bool[batch]
        a: in T[batch, n, n]
        b: in T[batch, n, k]
        symmetric: bool
        exact: bool
        solutions: inout T[batch, k, n]
        pivots: inout f64[batch, kept]
        info: inout i32[batch]
        faint: inout i32[batch]
      width: i64
      columns: inout f64[batch, width, n]
      posts: inout i32[batch, n + 1] # each pivot's row, from 1; then the count of columns taken
      workers: i32
      lanes: i32
    requires: [workers > 0, lanes > 0, lanes <= LINALG_DOUBTFUL_LANES]
    grid: [batch * workers]
    block: [lanes]
    body: |
      shared i32 taken[1], posted[1];
      shared i64 rows[LINALG_DOUBTFUL_LANES];
      shared f64 sizes[LINALG_DOUBTFUL_LANES];
      i32 item = get_group_id(0) / workers, lane = get_local_id(0);
      if (!wanted[item] || (exact && faint[item] == 0)) return;
      while (true) {
        if (lane == 0) taken[0] = atomic_add(posts[item, n], 1);
        barrier();
        i64 j = uniform(taken[0]);
        if (j >= width) return;
        auto column = columns[item, j];
        f64 largest = load_column(a[item], b[item], j, symmetric, exact, column, lane, lanes);
        i32 failure = 0;
        #pragma unroll 1
        for (i64 step = 0; step < min(j, n); step++) {
          if (lane == 0) {
            do posted[0] = atomic_load(posts[item, step]);
            while (posted[0] == 0);
            mem_fence();
          }
          barrier();
          i64 best = posted[0] - 1;
          auto pivotal = columns[item, step];
          if (failure == 0 && !is_usable_pivot(pivotal[best])) failure = (i32)step + 1;
          eliminate_from_column(pivotal, step, best, exact, column, lane, lanes, wait_for_block);
        }
        barrier();
        if (j >= n) {
          #pragma unroll 1
          for (i64 i = lane; i < n; i += lanes) solutions[item, j - n, i] = (T)column[i];
          continue;
        }

        rows[lane] = find_pivot_row(column, j, sizes[lane], lane, lanes);
        barrier();
        i64 best = choose_among_lanes(sizes[:lanes], rows[:lanes]);
        f64 pivot = column[best];
        if (!exact && is_faint_pivot(pivot, largest)) atomic_store(faint[item], 1);
        if (lane == 0) {
          mem_fence();
          atomic_store(posts[item, j], (i32)best + 1);
          if (failure == 0 && !is_usable_pivot(pivot)) failure = (i32)j + 1;
          record_pivot(best == j ? pivot : -pivot, j, n, failure, exact, pivots[item], info[item]);
        }
      }

pipelines:
  eliminate_small_again:
    types: [T]
    params: *small
    body: |
      i32 each = on_cpu() ? 32 : (i32)clamp(batch / LINALG_DOUBTFUL_BLOCKS, 1, 32);
      eliminate_again_in_warps(doubts, a, b, symmetric, x, pivots, info, each);

  eliminate_large_again:
    doc: |
      Replaces the results of each `wanted` matrix, and sets `faint` if a pivot is. If `exact`, it
      takes only those that are faint.
    types: [T]
    params: *large
    body: |
      i64 width = exact ? n : n + k;
      i32 posts[batch, n + 1];
      auto columns = empty(f64, batch, width, n);
      i32 workers = (i32)clamp(LINALG_DOUBTFUL_BLOCKS / max(batch, 1), 1, max(width, 1));
      i32 lanes = on_cpu() ? 1 : (i32)clamp(ceil_div(n, 256) * 32, 32, LINALG_DOUBTFUL_LANES);
      eliminate_again_in_blocks(wanted, a, b, symmetric, exact, solutions, pivots, info, faint,
                                width, columns, posts, workers, lanes);
