# Cholesky's factorisation, which reads only the lower triangle. Where a pivot is mostly cancelled, a
# second look tells whether the matrix is exactly singular.
import: [common.yaml, doubtful.yaml, product.yaml, triangular.yaml]

functions:
  is_mostly_cancelled:
    doc: For a pivot before its root is taken, and the element that it came from.
    types: [T]
    params: {pivot: T, element: T}
    returns: bool
    body: 'return pivot < element * (sizeof(T) == 4 ? 0x1p-13 : 0x1p-32);'

  factor_as_team:
    doc: Gives the place of the first pivot that is not positive and finite.
    types: [T]
    params: {w: "inout T[n, n]", doubtful: out bool}
    returns: i32
    body: |
      i32 lane = get_local_id(1), lanes = get_local_size(1), failure = 0;
      doubtful = false;
      for (i32 j = 0; j < n; j++) {
        T element = w[j, j], diagonal = element;
        for (i32 done = 0; done < j; done++) diagonal -= w[j, done] * w[j, done];
        if (failure == 0 && !(diagonal > 0 && isfinite(diagonal))) failure = j + 1;
        doubtful |= failure == 0 && is_mostly_cancelled(diagonal, element);
        diagonal = sqrt(diagonal);
        for (i32 i = j + 1 + lane; i < n; i += lanes) {
          T value = w[i, j];
          for (i32 done = 0; done < j; done++) value -= w[i, done] * w[j, done];
          w[i, j] = value / diagonal;
          w[j, i] = 0;
        }
        barrier();
        if (lane == 0) w[j, j] = diagonal;
      }
      return failure;

  spoil_failed:
    types: [T]
    params: {failure: i32, w: "out T[n, n]"}
    body: |
      if (failure != 0 && get_local_id(1) == 0)
        for (i32 i = 0; i < n; i++)
          for (i32 j = 0; j < n; j++) w[i, j] = NAN;

kernels:
  cholesky_in_teams:
    doc: Also factors the diagonal blocks of a large matrix, for which `first` is the block's place.
    types: [T]
    params:
      a: in T[batch, n, n]
      l: out T[batch, n, n]
      info: inout i32[batch]
      first: i64
      teams: i32
      lanes: i32
    overlap: [[a, l]]
    requires: [n <= LINALG_SMALL, teams * lanes <= 256]
    grid: ["ceil_div(batch, teams)"]
    block: [teams, lanes]
    body: |
      const i32 PARTS = 8 / sizeof(T);
      shared T w[n][n + 1][max(teams, PARTS)];
      shared i32 any_doubt[1];
      i32 team = get_local_id(0), lane = get_local_id(1);
      i64 item = team_matrix();
      if (team == 0 && lane == 0) any_doubt[0] = 0;
      load_teams(a, w[:, :n, :teams]);
      barrier();
      bool doubtful;
      i32 failure = factor_as_team(w[:, :n, team], doubtful);
      spoil_failed(failure, w[:, :n, team]);
      if (doubtful) atomic_store(any_doubt[0], 1);
      barrier();

      if (uniform(any_doubt[0]) != 0) {
        // The second look needs the factor's room, and l may be a, so the factor is made again.
        auto own = a[min(item, batch - 1)];
        auto cells = w[:, :n, team / PARTS * PARTS:team / PARTS * PARTS + PARTS];
        f64 no_pivots[1];
        #pragma unroll 1
        for (i32 turn = 0; turn < PARTS; turn++) {
          bool unused;
          i32 found = eliminate_again_as_team(own, own[:, :0], true, true,
                                              doubtful && team % PARTS == turn, cells,
                                              no_pivots[:0], unused);
          if (comes_first(found, failure)) failure = found;
        }
        load_teams(a, w[:, :n, :teams]);
        barrier();
        factor_as_team(w[:, :n, team], doubtful);
        spoil_failed(failure, w[:, :n, team]);
        barrier();
      }

      if (lane == 0 && item < batch && (first == 0 || info[item] == 0))
        info[item] = failure == 0 ? 0 : (i32)first + failure;
      store_teams(w[:, :n, :teams], l);

  find_cancelled_pivots:
    types: [T]
    params:
      a: in T[batch, n, n]
      l: in T[batch, n, n]
      doubtful: out zeroed i32[batch]
    over: {item: batch, j: n}
    body: |
      if (is_mostly_cancelled(l[item, j, j] * l[item, j, j], a[item, j, j]))
        atomic_store(doubtful[item], 1);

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
      first: i64
    overlap: [[a, l]]
    body: |
      i64 lanes = on_cpu() ? 1 : max(batch < 1024 ? n : n / 2, 1);
      i32 teams = on_cpu() || batch < 1024 ? 1 : count_teams(lanes, n * (n + 1) * sizeof(T));
      cholesky_in_teams(a, l, info, first, teams, (i32)lanes);

  cholesky_in_panels:
    types: [T]
    params:
      a: in T[batch, n, n]
      l: out T[batch, n, n]
      info: inout i32[batch]
    body: |
      auto transposed = empty(T, batch, LINALG_SMALL, n);
      l = a;
      for (i64 first = 0; first < n; first += LINALG_SMALL) {
        i64 end = min(first + LINALG_SMALL, n);
        auto corner = l[:, first:end, first:end];
        cholesky_of_blocks(corner, corner, info, first);
        if (end == n) break;
        auto below = l[:, end:, first:end];
        transpose_matrices(corner, transposed[:, :, first:end]);
        divide_by_triangle(transposed[:, :, first:end], below, 0, 0);
        transpose_matrices(below, transposed[:, :, end:]);
        multiply_tiles(below, transposed[:, :, end:], l[:, end:, end:], false, true, 1);
      }
      auto doubtful = empty(i32, batch);
      auto no_solutions = empty(T, batch, 0, n);
      auto no_pivots = empty(f64, batch, 0);
      auto unused = empty(i32, batch);
      find_cancelled_pivots(a, l, doubtful);
      eliminate_again(doubtful != 0, a, a[:, :, :0], true, true, no_solutions, no_pivots, info,
                      unused);
      keep_lower_triangles(info, l);
