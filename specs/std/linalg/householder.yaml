# Householder reflections I - tau v v', with v[0] = 1, and the QR factorisation made of them. The
# signs are LAPACK's, so that Q and R are NumPy's.
import: [common.yaml]

constants:
  LINALG_SMALL_AREA: 1024 # the number of elements up to which a team does a QR factorisation
  LINALG_RUN: 16

functions:
  plan_reflection:
    doc: |
      For a column with this head, and this sum of squares below it, both scaled to be near 1: gives
      tau, what the head becomes, and the factor that turns the rest into v.
    types: [T]
    params: {head: inout T, squares: T, factor: out T}
    returns: T
    body: |
      factor = 0;
      if (squares == 0) return 0;
      T image = -copysign(sqrt(head * head + squares), head);
      factor = 1 / (head - image);
      T tau = (image - head) / image;
      head = image;
      return tau;

  make_reflection:
    doc: Turns a column into its image's head and, below that, v. Every lane gets tau.
    types: [T]
    params: {column: "inout T[n]", lane: i32, lanes: i32, wait: fn()}
    returns: T
    body: |
      T largest = 0, squares = 0, factor;
      for (i64 i = 0; i < n; i++) largest = max(largest, abs(column[i]));
      T scale = unit_scale(largest), head = column[0] * scale;
      for (i64 i = 1; i < n; i++) squares += (column[i] * scale) * (column[i] * scale);
      T tau = plan_reflection(head, squares, factor);
      wait();
      if (lane == 0) column[0] = head / scale;
      for (i64 i = 1 + lane; i < n; i += lanes) column[i] = column[i] * scale * factor;
      wait();
      return tau;

  reflect_alone:
    types: [T]
    params: {v: "in T[n]", tau: T, x: "inout T[n]"}
    body: |
      T weight = x[0];
      for (i64 i = 1; i < n; i++) weight += v[i] * x[i];
      weight *= tau;
      x[0] -= weight;
      for (i64 i = 1; i < n; i++) x[i] -= weight * v[i];

  threads_for_column:
    doc: The size of a block that reflects a column. It is a power of two.
    params: {length: i64}
    returns: i32
    body: return 1 << (63 - clz(clamp(length / 8, 32, 1024)));

  first_own_index:
    doc: An element always belongs to the same thread, which can so reread it without a barrier.
    params: {from: i64}
    returns: i64
    body: return from + ((get_local_id(0) - from) & (get_local_size(0) - 1));

  own_inner_product:
    doc: |
      This thread's part of the sum of a[i] * b[i] * scale^2, from `first` on. Short runs are added
      plainly, and their sums with Kahan's correction, so the error does not grow with the length.
    types: [T]
    params: {a: "in T[n]", b: "in T[n]", scale: T, first: i64}
    returns: T
    body: |
      i32 threads = get_local_size(0);
      T total = 0, excess = 0;
      for (i64 start = first; start < n; start += LINALG_RUN * threads) {
        T run = -excess, before = total;
        for (i64 i = start; i < min(start + LINALG_RUN * threads, n); i += threads)
          run += (a[i] * scale) * (b[i] * scale);
        total += run;
        excess = (total - before) - run;
      }
      return total;

  make_reflection_as_block:
    doc: make_reflection, for the column from `start` on.
    types: [T]
    params: {column: "inout T[n]", start: i64}
    returns: T
    body: |
      i32 threads = get_local_size(0);
      T largest = 0, factor;
      for (i64 i = first_own_index(start); i < n; i += threads)
        largest = max(largest, abs(column[i]));
      T scale = unit_scale(block_max(largest)), head = column[start] * scale;
      i64 first = first_own_index(start + 1);
      T squares = block_sum(own_inner_product(column, column, scale, first));
      T tau = plan_reflection(head, squares, factor);
      for (i64 i = first; i < n; i += threads) column[i] = column[i] * scale * factor;
      if (get_local_id(0) == 0) column[start] = head / scale;
      return tau;

  reflect_as_block:
    doc: Applies the reflection whose v starts at `head`.
    types: [T]
    params: {v: "in T[n]", tau: T, head: i64, x: "inout T[n]"}
    body: |
      i64 first = first_own_index(head + 1);
      bool has_head = first_own_index(head) == head;
      T weight = tau * block_sum((has_head ? x[head] : 0) + own_inner_product(v, x, (T)1, first));
      if (has_head) x[head] -= weight;
      for (i64 i = first; i < n; i += get_local_size(0)) x[i] -= weight * v[i];

kernels:
  qr_in_teams:
    types: [T]
    params:
      a: in T[batch, m, n]
      q: out T[batch, m, formed]
      r: out T[batch, k, n]
      info: out zeroed i32[batch]
      teams: i32
      lanes: i32
    requires: ["k == min(m, n)", formed <= k, teams * lanes <= 256]
    grid: ["ceil_div(batch, teams)"]
    block: [teams, lanes]
    body: |
      shared T w[m][n][teams], basis[m][formed][teams], taus[k][teams];
      i32 team = get_local_id(0), lane = get_local_id(1);
      load_teams(a, w);
      barrier();
      for (i32 step = 0; step < k; step++) {
        auto v = w[step:, step, team];
        T tau = make_reflection(v, lane, lanes, wait_for_block);
        if (lane == 0) taus[step, team] = tau;
        for (i32 j = step + 1 + lane; j < n; j += lanes) reflect_alone(v, tau, w[step:, j, team]);
        barrier();
      }
      for (i32 j = lane; j < formed; j += lanes) {
        for (i32 i = 0; i < m; i++) basis[i, j, team] = i == j ? 1 : 0;
        for (i32 step = j; step >= 0; step--)
          reflect_alone(w[step:, step, team], taus[step, team], basis[step:, j, team]);
      }
      barrier();

      bool finite = true;
      for (i32 j = lane; j < n; j += lanes)
        for (i32 i = 0; i < k; i++) {
          if (i > j) w[i, j, team] = 0;
          finite &= isfinite(w[i, j, team]);
        }
      if (!finite && team_matrix() < batch) atomic_store(info[team_matrix()], 1);
      barrier();
      store_teams(basis, q);
      store_teams(w[:k], r);

  reflect_columns:
    doc: |
      A block for each column from `step` on applies the last step's reflection to it. The first of
      them then makes this step's.
    types: [T]
    params:
      columns: inout T[batch, n, m]
      taus: inout T[batch, k]
      step: i64
      threads: i32
    requires: [step >= 0, step < k, k <= n, k <= m]
    grid: [batch * (n - step)]
    block: [threads]
    body: |
      i64 item = get_group_id(0) / (n - step), j = step + get_group_id(0) % (n - step);
      auto column = columns[item, j];
      if (step > 0)
        reflect_as_block(columns[item, step - 1], taus[item, step - 1], step - 1, column);
      if (j > step) return;
      T tau = make_reflection_as_block(column, step);
      if (get_local_id(0) == 0) taus[item, step] = tau;

  form_basis:
    doc: A block for each column of Q, which is a column of the identity, reflected.
    types: [T]
    params:
      columns: in T[batch, n, m]
      taus: in T[batch, k]
      basis: out T[batch, formed, m]
      threads: i32
    grid: [batch * formed]
    block: [threads]
    body: |
      // The last columns take longest, so they start first.
      i64 item = get_group_id(0) / formed, j = formed - 1 - get_group_id(0) % formed;
      auto column = basis[item, j];
      for (i64 i = get_local_id(0); i < m; i += threads) column[i] = i == j ? 1 : 0;
      for (i64 step = j; step >= 0; step--)
        reflect_as_block(columns[item, step], taus[item, step], step, column);

  collect_triangles:
    types: [T]
    params:
      columns: in T[batch, n, m]
      r: out T[batch, k, n]
      info: out zeroed i32[batch]
    over: {item: batch, i: k, j: n}
    body: |
      T value = i <= j ? columns[item, j, i] : 0;
      r[item, i, j] = value;
      if (!isfinite(value)) atomic_store(info[item], 1);

pipelines:
  factor_qr:
    doc: q gets the first `formed` columns of Q, which may be none.
    types: [T]
    params:
      a: in T[batch, m, n]
      q: out T[batch, m, formed]
      r: out T[batch, min(m, n), n]
      info: out i32[batch]
    body: |
      i64 k = min(m, n);
      if (m * n <= LINALG_SMALL_AREA) {
        i64 lanes = on_cpu() ? 1 : clamp(n / 2, 1, 32);
        i32 teams = on_cpu() ? 1 : count_teams(lanes, (m * (n + formed) + k) * sizeof(T));
        qr_in_teams(a, q, r, info, teams, (i32)lanes);
        return;
      }
      auto columns = empty(T, batch, n, m);
      auto basis = empty(T, batch, formed, m);
      auto taus = empty(T, batch, k);
      i32 threads = on_cpu() ? 1 : threads_for_column(m);
      transpose_matrices(a, columns);
      for (i64 step = 0; step < k; step++) reflect_columns(columns, taus, step, threads);
      collect_triangles(columns, r, info);
      form_basis(columns, taus, basis, threads);
      transpose_matrices(basis, q);
