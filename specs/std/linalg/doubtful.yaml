# A second look at matrices that are too ill conditioned for their factors to be trusted. Rounding
# leaves a small pivot where there should be none, and no threshold tells that from one that is truly
# small. So such a matrix is eliminated again, by Gauss and Jordan: an f32 one in f64, and then
# `exact`ly, with residues, which finds the first column that depends on earlier ones.
#
# Other matrices pay only for the test, so this is kept short and not fast. It works on f64 values in
# cells, which are one f64 or two f32.
import: [common.yaml, residues.yaml]

constants:
  LINALG_DOUBTFUL_BLOCKS: 2048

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

  read_cell:
    types: [C]
    params: {cell: "in C[parts]"}
    returns: f64
    body: |
      if (sizeof(C) == 8) return cell[0];
      else return bitcast(f64, (u64)bitcast(u32, cell[1]) << 32 | bitcast(u32, cell[0]));

  write_cell:
    types: [C]
    params: {cell: "out C[parts]", value: f64}
    body: |
      if (sizeof(C) == 8) {
        cell[0] = value;
      } else {
        cell[0] = bitcast(C, (u32)bitcast(u64, value));
        cell[1] = bitcast(C, (u32)(bitcast(u64, value) >> 32));
      }

  load_column:
    doc: Column j of [a b]. A symmetric `a` is read from its lower triangle. Gives the largest.
    types: [T, C]
    params:
      a: in T[n, n]
      b: in T[n, k]
      j: i64
      symmetric: bool
      exact: bool
      column: out C[n, parts]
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
        write_cell(column[i], exact ? residue_of(value) : value);
      }
      return largest;

  find_pivot_row:
    doc: This lane's largest element from row `step` down; -1 if it has none.
    types: [C]
    params: {column: "in C[n, parts]", step: i64, largest: out f64, lane: i32, lanes: i32}
    returns: i64
    body: |
      i64 best = n;
      largest = -1;
      #pragma unroll 1
      for (i64 i = step + lane; i < n; i += lanes) {
        f64 size = magnitude_or_infinity(read_cell(column[i]));
        if (size > largest) best = i;
        largest = max(largest, size);
      }
      return best;

  eliminate_from_column:
    doc: |
      Exchanges rows `step` and `best`, and clears `pivotal` from the others. A column that has had
      every step is a solution. With residues, rows are multiplied by the pivot and never divided.
    types: [C]
    params:
      pivotal: in C[n, parts]
      step: i64
      best: i64
      exact: bool
      column: inout C[n, parts]
      lane: i32
      lanes: i32
      wait: fn()
    body: |
      f64 pivot = read_cell(pivotal[best]), displaced = read_cell(column[step]);
      f64 top = read_cell(column[best]) / (exact || pivot == 0 ? 1 : pivot);
      wait();
      for (i64 i = (exact ? step : 0) + lane; i < n; i += lanes) {
        f64 factor = read_cell(pivotal[i == best ? step : i]);
        f64 value = i == best ? displaced : read_cell(column[i]);
        if (exact)
          value = reduced_residue(multiply_residues(pivot, value) - multiply_residues(factor, top));
        else
          value -= factor * top;
        write_cell(column[i], i == step ? top : value);
      }

  eliminate_again_as_team:
    doc: |
      Every thread of the block calls it. Gives those that are `working` the place of the first
      unusable pivot, and whether any was faint. Lane 0 writes the pivots, unless they are residues.
    types: [T]
    params:
      a: in T[n, n]
      b: in T[n, k]
      symmetric: bool
      exact: bool
      working: bool
      w: inout T[n, n + k, parts]
      pivots: inout f64[kept]
      is_faint: out bool
    returns: i32
    body: |
      i32 lane = get_local_id(1), lanes = get_local_size(1), failure = 0;
      i64 width = exact ? n : n + k;
      is_faint = false;
      for (i64 j = lane; j < width && working; j += lanes)
        load_column(a, b, j, symmetric, exact, w[:, j], 0, 1);
      for (i64 step = 0; step < n; step++) {
        barrier();
        if (working) {
          f64 largest;
          i64 best = find_pivot_row(w[:, step], step, largest, 0, 1);
          f64 pivot = read_cell(w[best, step]);
          if (failure == 0 && !is_usable_pivot(pivot)) failure = (i32)step + 1;
          #pragma unroll 1
          for (i64 i = 0; i < n && !exact; i++) is_faint |= is_faint_pivot(pivot, abs(a[i, step]));
          if (lane == 0 && step < kept && !exact) pivots[step] = best == step ? pivot : -pivot;
          for (i64 j = step + 1 + lane; j < width; j += lanes)
            eliminate_from_column(w[:, step], step, best, exact, w[:, j], 0, 1, wait_for_nobody);
        }
      }
      barrier();
      return failure;

  comes_first:
    doc: Whether a failure is one, and is before any that is known.
    params: {failure: i32, known: i32}
    returns: bool
    body: return failure != 0 && (known == 0 || failure < known);

kernels:
  eliminate_again_in_blocks:
    doc: |
      Blocks take the columns of a `wanted` matrix in turn, and give each the steps of the earlier
      ones as those are posted. A column only waits for ones that running blocks have, so this takes
      one launch, which ends at once for other matrices.
    types: [T]
    params:
      wanted: in bool[batch]
      a: in T[batch, n, n]
      b: in T[batch, n, k]
      symmetric: bool
      exact: bool
      columns: inout f64[batch, n + k, n, 1]
      posts: inout i32[batch, n + 1] # each pivot's row, from 1; then the count of columns taken
      solutions: inout T[batch, k, n]
      pivots: inout f64[batch, kept]
      info: inout i32[batch]
      faint: inout i32[batch]
      workers: i32
      lanes: i32
    requires: [workers > 0, lanes > 0, lanes <= 256]
    grid: [batch * workers]
    block: [lanes]
    body: |
      i32 item = get_group_id(0) / workers, lane = get_local_id(0);
      if (!wanted[item]) return;
      while (true) {
        i64 j = block_max(lane == 0 ? atomic_add(posts[item, n], 1) : 0);
        if (j >= n + k) return;
        auto column = columns[item, j];
        f64 largest = load_column(a[item], b[item], j, symmetric, exact, column, lane, lanes);
        i32 failure = 0;
        for (i64 step = 0; step < min(j, n); step++) {
          i32 post = 0;
          while (lane == 0 && post == 0) post = atomic_load(posts[item, step]);
          if (lane == 0) mem_fence();
          i64 best = block_max(post) - 1;
          auto pivotal = columns[item, step];
          if (failure == 0 && !is_usable_pivot(pivotal[best, 0])) failure = (i32)step + 1;
          eliminate_from_column(pivotal, step, best, exact, column, lane, lanes, wait_for_block);
        }
        largest = block_max(largest);
        if (j >= n) {
          for (i64 i = lane; i < n; i += lanes) solutions[item, j - n, i] = (T)column[i, 0];
          continue;
        }

        f64 size;
        i64 best = find_pivot_row(column, j, size, lane, lanes);
        best = block_min(size == block_max(size) ? best : n);
        if (lane == 0) {
          mem_fence();
          atomic_store(posts[item, j], (i32)best + 1);
          f64 pivot = column[best, 0];
          if (failure == 0 && !is_usable_pivot(pivot)) failure = (i32)j + 1;
          if (exact ? failure == j + 1 && comes_first(failure, info[item]) : j == n - 1)
            info[item] = failure;
          if (j < kept && (!exact || (failure == j + 1 && info[item] == failure)))
            pivots[item, j] = best == j ? pivot : -pivot;
          if (!exact && is_faint_pivot(pivot, largest)) atomic_store(faint[item], 1);
        }
      }

pipelines:
  eliminate_again:
    doc: |
      For each `wanted` matrix. If `exact`, b has no columns, and a failure that comes before that
      in `info` takes its place and zeroes its pivot. If not, all the results are replaced.
    types: [T]
    params:
      wanted: in bool[batch]
      a: in T[batch, n, n]
      b: in T[batch, n, k]
      symmetric: bool
      exact: bool
      solutions: inout T[batch, k, n]
      pivots: inout f64[batch, kept]
      info: inout i32[batch]
      faint: inout i32[batch]
    body: |
      i32 posts[batch, n + 1];
      auto columns = empty(f64, batch, n + k, n, 1);
      i32 workers = (i32)clamp(LINALG_DOUBTFUL_BLOCKS / max(batch, 1), 1, max(n + k, 1));
      i32 lanes = on_cpu() ? 1 : (i32)clamp(ceil_div(n, 128) * 32, 32, 256);
      eliminate_again_in_blocks(wanted, a, b, symmetric, exact, columns, posts, solutions, pivots,
                                info, faint, workers, lanes);
