# Cholesky's factorisation, which reads only the lower triangle. Where a pivot is mostly cancelled,
# a second look tells whether the matrix is exactly singular.
import: [common.yaml, doubtful.yaml, product.yaml, triangular.yaml]

functions:
  is_mostly_cancelled:
    doc: For a pivot before its root is taken, and the element that it came from.
    types: [T]
    params: {pivot: T, element: T}
    returns: bool
    body: 'return pivot < element * (sizeof(T) == 4 ? 0x1p-13 : 0x1p-32);'

kernels:
  cholesky_in_teams:
    doc: |
      Also factors the diagonal blocks of a large matrix, for which `first` is the block's place.
      Only a matrix that `is_whole` gets a second look here, and then `l` must not be `a`.
    types: [T]
    params:
      a: in T[batch, n, n]
      l: out T[batch, n, n]
      info: inout i32[batch]
      is_whole: bool
      first: i64
      spare: i32
      teams: i32
      lanes: i32
    overlap: [[a, l]]
    requires: [n <= LINALG_SMALL, spare >= 0, spare <= n, teams * lanes <= 256]
    grid: ["ceil_div(batch, teams)"]
    block: [teams, lanes]
    registers: 64
    body: |
      shared T w[n + spare][n + 1][teams];
      shared i32 doubted[teams + 1];
      i32 team = get_local_id(0), lane = get_local_id(1);
      load_teams(a, w[:n, :n]);
      clear_doubts(doubted);
      barrier();

      i32 failure = 0;
      bool doubtful = false;
      for (i32 j = 0; j < n; j++) {
        T element = w[j, j, team], diagonal = element;
        for (i32 done = 0; done < j; done++) diagonal -= w[j, done, team] * w[j, done, team];
        // Beside a test of the sign, isfinite would become a dozen tests of the bits.
        if (failure == 0 && !(diagonal > 0 && diagonal <= max_value(T))) failure = j + 1;
        doubtful |= failure == 0 && is_mostly_cancelled(diagonal, element);
        diagonal = sqrt(diagonal);
        for (i32 i = j + 1 + lane; i < n; i += lanes) {
          T value = w[i, j, team];
          for (i32 done = 0; done < j; done++) value -= w[i, done, team] * w[j, done, team];
          w[i, j, team] = value / diagonal;
          w[j, i, team] = 0;
        }
        barrier();
        if (lane == 0) w[j, j, team] = diagonal;
      }
      if (failure != 0 && lane == 0)
        for (i32 i = 0; i < n; i++)
          for (i32 j = 0; j < n; j++) w[i, j, team] = NAN;

      i64 item = team_matrix();
      bool reports = lane == 0 && item < batch;
      if (reports && (first == 0 || info[item] == 0))
        info[item] = failure == 0 ? 0 : (i32)first + failure;
      if (doubtful && is_whole && item < batch) raise_doubt(doubted);
      barrier();
      store_teams(w[:n, :n], l);
      if (uniform(doubted[teams]) == 0) return;

      // The factor stands in for the solutions, which a failure makes NaN.
      i64 own = min(item, batch - 1);
      f64 no_pivots[1];
      look_again_in_teams(a[own], a[own], true, w, l[own], no_pivots[:0], info[own], reports,
                          doubted[:teams]);

  find_cancelled_pivots:
    types: [T]
    params:
      a: in T[batch, n, n]
      l: in T[batch, n, n]
      faint: out zeroed i32[batch]
    over: {item: batch, j: n}
    body: |
      if (is_mostly_cancelled(l[item, j, j] * l[item, j, j], a[item, j, j]))
        atomic_store(faint[item], 1);

  keep_lower_triangles:
    types: [T]
    params:
      info: in i32[batch]
      l: inout T[batch, n, n]
    over: {item: batch, i: n, j: n}
    body: |
      l[item, i, j] = info[item] != 0 ? NAN : j <= i ? l[item, i, j] : 0;

pipelines:
  cholesky_of_blocks:
    types: [T]
    params:
      a: in T[batch, n, n]
      l: out T[batch, n, n]
      info: inout i32[batch]
      is_whole: bool
      first: i64
    overlap: [[a, l]]
    body: |
      i64 lanes = on_cpu() ? 1 : max(batch < 1024 ? n : n / 2, 1);
      i32 teams = on_cpu() || batch < 1024 ? 1 : count_teams(lanes, n * (n + 1) * sizeof(T));
      cholesky_in_teams(a, l, info, is_whole, first, spare_rows(n, teams, sizeof(T)), teams,
                        (i32)lanes);

  cholesky_of_small_matrices:
    types: [T]
    params: &factorisation
      a: in T[batch, n, n]
      l: out T[batch, n, n]
      info: inout i32[batch]
    body: cholesky_of_blocks(a, l, info, true, 0);

  cholesky_in_panels:
    types: [T]
    params: *factorisation
    body: |
      auto transposed = empty(T, batch, LINALG_SMALL, n);
      l = a;
      for (i64 first = 0; first < n; first += LINALG_SMALL) {
        i64 end = min(first + LINALG_SMALL, n);
        auto corner = l[:, first:end, first:end];
        cholesky_of_blocks(corner, corner, info, false, first);
        if (end == n) break;
        auto below = l[:, end:, first:end];
        transpose_matrices(corner, transposed[:, :, first:end]);
        divide_by_triangle(transposed[:, :, first:end], below, 0, 0);
        transpose_matrices(below, transposed[:, :, end:]);
        subtract_product(below, transposed[:, :, end:], l[:, end:, end:], 1);
      }
      auto faint = empty(i32, batch);
      auto no_solutions = empty(T, batch, 0, n);
      auto no_pivots = empty(f64, batch, 0);
      find_cancelled_pivots(a, l, faint);
      eliminate_large_again(faint != 0, a, a[:, :, :0], true, true, no_solutions, no_pivots, info,
                            faint);
      keep_lower_triangles(info, l);
