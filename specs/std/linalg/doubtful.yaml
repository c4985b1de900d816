# A second look at matrices that are too ill conditioned for their factors to be trusted. Rounding
# leaves a small pivot where there should be none, and no threshold tells that from one that is
# truly small. So such a matrix is eliminated again, by Gauss and Jordan: an f32 one in f64, and
# then `exact`ly, with residues, which finds the first column that depends on earlier ones.
#
# Other matrices pay only for the test, so this is kept short and not fast. A small matrix gets it
# in the kernel and the shared memory of its first look, as one more launch would cost it a tenth.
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

  read_system:
    doc: An element of [a b]. A symmetric `a` is read from its lower triangle.
    types: [T]
    params: {a: "in T[n, n]", b: "in T[n, k]", i: i64, j: i64, symmetric: bool}
    returns: f64
    body: |
      bool is_mirrored = symmetric && i < j;
      return j < n ? a[is_mirrored ? j : i, is_mirrored ? i : j] : b[i, j - n];

  scaled_top:
    doc: An element of the pivot's row. With residues, the other rows are multiplied instead.
    params: {element: f64, pivot: f64, exact: bool}
    returns: f64
    body: 'return element / (exact || pivot == 0 ? 1 : pivot);'

  eliminated:
    doc: An element of another row, which has `factor` in the pivot's column.
    params: {element: f64, factor: f64, top: f64, pivot: f64, exact: bool}
    returns: f64
    body: |
      if (!exact) return element - factor * top;
      return reduced_residue(multiply_residues(pivot, element) - multiply_residues(factor, top));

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

  spare_rows:
    doc: |
      A second look keeps the halves of an f64 in the f32s of two neighbouring teams. A team that is
      alone in its block has these rows instead of a neighbour.
    params: {n: i64, teams: i32, size: i32}
    returns: i32
    body: 'return teams == 1 && size == 4 ? (i32)n : 0;'

  clear_doubts:
    doc: There is a flag for each team, and then one for the block.
    params: {doubted: "inout i32[count]"}
    body: |
      if (get_local_id(1) != 0) return;
      doubted[get_local_id(0)] = 0;
      if (get_local_id(0) == 0) doubted[count - 1] = 0;

  raise_doubt:
    params: {doubted: "inout i32[count]"}
    body: |
      atomic_store(doubted[get_local_id(0)], 1);
      atomic_store(doubted[count - 1], 1);

  read_wide:
    types: [T]
    params: {w: "in T[rows, width, teams]", spare: i32, i: i32, j: i32}
    returns: f64
    body: |
      i32 team = get_local_id(0);
      if (sizeof(T) == 8) return w[i, j, team];
      else return bitcast(f64, (u64)bitcast(u32, w[i, j, team]) << 32 |
                                   bitcast(u32, w[spare + i, j, min(team ^ 1, teams - 1)]));

  write_wide:
    types: [T]
    params: {w: "inout T[rows, width, teams]", spare: i32, i: i32, j: i32, value: f64}
    body: |
      i32 team = get_local_id(0);
      if (sizeof(T) == 8) {
        w[i, j, team] = value;
      } else {
        w[i, j, team] = bitcast(T, (u32)(bitcast(u64, value) >> 32));
        w[spare + i, j, min(team ^ 1, teams - 1)] = bitcast(T, (u32)bitcast(u64, value));
      }

  eliminate_again_in_team:
    doc: |
      The lanes share out the columns, and one that has had every step is a solution. A team that is
      not `wanted` only keeps the barriers. Gives whether a pivot was faint.
    types: [T]
    params:
      <<: &small
        a: in T[n, n]
        b: in T[n, k]
        symmetric: bool # and then only the exact look is wanted
        w: inout T[rows, columns, teams]
        x: inout T[n, k]
        pivots: inout f64[kept]
        info: inout i32
        reports: bool # whether this thread writes `pivots` and `info`
      wanted: bool
      exact: bool
    returns: bool
    body: |
      i32 lane = get_local_id(1), lanes = get_local_size(1), spare = (i32)(rows - n);
      i32 width = (i32)(exact ? n : n + k), failure = 0;
      bool is_faint = false;
      #pragma unroll 1
      for (i32 j = lane; j < width && wanted; j += lanes) {
        #pragma unroll 1
        for (i32 i = 0; i < n; i++) {
          f64 value = read_system(a, b, i, j, symmetric);
          write_wide(w, spare, i, j, exact ? residue_of(value) : value);
        }
      }

      #pragma unroll 1
      for (i32 step = 0; step < n; step++) {
        barrier();
        if (wanted) {
          i32 best = step;
          f64 pivot = read_wide(w, spare, step, step);
          T largest = 0;
          #pragma unroll 1
          for (i32 i = 0; i < n; i++) {
            if (!exact) largest = max(largest, abs(a[i, step]));
            f64 candidate = read_wide(w, spare, i, step);
            if (i > step && magnitude_or_infinity(candidate) > magnitude_or_infinity(pivot)) {
              pivot = candidate;
              best = i;
            }
          }
          if (failure == 0 && !is_usable_pivot(pivot)) failure = step + 1;
          is_faint |= is_faint_pivot(pivot, largest);
          if (reports)
            record_pivot(best == step ? pivot : -pivot, step, n, failure, exact, pivots, info);
          #pragma unroll 1
          for (i32 j = step + 1 + lane; j < width; j += lanes) {
            f64 top = scaled_top(read_wide(w, spare, best, j), pivot, exact);
            write_wide(w, spare, best, j, read_wide(w, spare, step, j));
            #pragma unroll 1
            for (i32 i = exact ? step : 0; i < n; i++) {
              f64 factor = read_wide(w, spare, i == best ? step : i, step);
              f64 value = eliminated(read_wide(w, spare, i, j), factor, top, pivot, exact);
              write_wide(w, spare, i, j, i == step ? top : value);
            }
          }
        }
      }

      barrier();
      #pragma unroll 1
      for (i32 j = lane; j < k && wanted && (!exact || failure != 0); j += lanes) {
        #pragma unroll 1
        for (i32 i = 0; i < n; i++)
          x[i, j] = failure == 0 ? (T)read_wide(w, spare, i, (i32)n + j) : NAN;
      }
      return is_faint;

  look_again_in_teams:
    doc: |
      Replaces the results of each team that is `doubted`. The whole block calls it, once it has no
      more use for `w`. Neighbouring teams of f32 take turns.
    types: [T]
    params:
      <<: *small
      doubted: inout i32[teams]
    body: |
      const i32 TURNS = 8 / sizeof(T);
      i32 team = get_local_id(0);
      bool is_doubted = doubted[team] != 0;
      #pragma unroll 1
      for (i32 turn = 0; turn < TURNS; turn++) {
        bool wanted = is_doubted && team % TURNS == turn;
        #pragma unroll 1
        for (i32 exact = symmetric || sizeof(T) == 8; exact <= 1; exact++) {
          barrier();
          if (get_local_id(1) == 0) doubted[team] = wanted;
          barrier();
          i32 waiting = 0;
          #pragma unroll 1
          for (i32 other = 0; other < teams; other++) waiting += doubted[other];
          if (uniform(waiting) == 0) break;
          wanted = eliminate_again_in_team(a, b, symmetric, w, x, pivots, info, reports, wanted,
                                           exact == 1);
        }
      }

  load_column:
    doc: This thread's share of column j of [a b]. Gives the largest element of that share.
    types: [T]
    params:
      {a: "in T[n, n]", b: "in T[n, k]", j: i64, symmetric: bool, exact: bool, column: "out f64[n]"}
    returns: f64
    body: |
      f64 largest = 0;
      #pragma unroll 1
      for (i64 i = get_local_id(0); i < n; i += get_local_size(0)) {
        f64 value = read_system(a, b, i, j, symmetric);
        largest = max(largest, abs(value));
        column[i] = exact ? residue_of(value) : value;
      }
      return largest;

  find_pivot_row:
    doc: The row of this thread's largest element from row `step` down, and its size; -1 for none.
    params: {column: "in f64[n]", step: i64, largest: out f64}
    returns: i64
    body: |
      i64 best = n;
      largest = -1;
      #pragma unroll 1
      for (i64 i = step + get_local_id(0); i < n; i += get_local_size(0)) {
        f64 size = magnitude_or_infinity(column[i]);
        if (size > largest) best = i;
        largest = max(largest, size);
      }
      return best;

  eliminate_from_column:
    doc: |
      A block exchanges rows `step` and `best`, and clears `pivotal` from the others. A column that
      has had every step is a solution.
    params: {pivotal: "in f64[n]", step: i64, best: i64, exact: bool, column: "inout f64[n]"}
    body: |
      f64 pivot = pivotal[best], displaced = column[step];
      f64 top = scaled_top(column[best], pivot, exact);
      barrier();
      #pragma unroll 1
      for (i64 i = (exact ? step : 0) + get_local_id(0); i < n; i += get_local_size(0)) {
        f64 factor = pivotal[i == best ? step : i], value = i == best ? displaced : column[i];
        column[i] = i == step ? top : eliminated(value, factor, top, pivot, exact);
      }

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
        f64 largest = load_column(a[item], b[item], j, symmetric, exact, column);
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
          eliminate_from_column(pivotal, step, best, exact, column);
        }
        barrier();
        if (j >= n) {
          #pragma unroll 1
          for (i64 i = lane; i < n; i += lanes) solutions[item, j - n, i] = (T)column[i];
          continue;
        }

        rows[lane] = find_pivot_row(column, j, sizes[lane]);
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
