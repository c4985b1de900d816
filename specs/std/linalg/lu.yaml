# Gaussian elimination with partial pivoting. The right-hand sides are eliminated along with the
# matrix, so L is never needed afterwards. `pivots` gets U's diagonal, negated at each exchange of
# rows, which makes its product the determinant; a caller that has no use for it passes none.
#
# Each method also estimates how large the inverse is, and gives a doubtful matrix a second look.
import: [../detail/products.yaml, common.yaml, doubtful.yaml, product.yaml, triangular.yaml]

constants:
  LINALG_PROBES: 4 # right-hand sides whose solutions show the size of a large matrix's inverse

functions:
  multiply_pivots:
    params: {pivots: "in f64[n]"}
    returns: Product64
    body: |
      Product64 product = {1, 0};
      for (i64 i = 0; i < n; i++)
        product = merged_products(product, normalized(Product64(pivots[i], 0)));
      return product;

  has_doubtful_factor:
    doc: LINPACK's estimate, which solves y u = e with the signs in e that make y grow.
    types: [T]
    params: {u: "in T[n, n]", y: "out T[n]"}
    returns: bool
    body: |
      T largest = 0, inverse = 0;
      #pragma unroll 1
      for (i32 j = 0; j < n; j++) {
        T total = 0;
        #pragma unroll 1
        for (i32 i = 0; i < j; i++) {
          total += y[i] * u[i, j];
          largest = max(largest, abs(u[i, j]));
        }
        y[j] = -(total + copysign(1, total)) / u[j, j];
        largest = max(largest, abs(u[j, j]));
        inverse = max(inverse, abs(y[j]));
      }
      return is_doubtful(largest, inverse);

kernels:
  eliminate_in_teams:
    doc: The grid's second axis splits many right-hand sides among blocks, which each factor anew.
    types: [T]
    params:
      a: in T[batch, n, n]
      b: in T[batch, n, k]
      x: out T[batch, n, k]
      pivots: out f64[batch, kept]
      info: out i32[batch]
      sides: i32
      spare: i32
      teams: i32
      lanes: i32
    requires: [n <= LINALG_SMALL, sides >= 0, sides <= 32, spare >= 0, spare <= n,
               teams * lanes <= 256]
    grid: ["ceil_div(batch, teams)", "max(ceil_div(k, max(sides, 1)), 1)"]
    block: [teams, lanes]
    registers: 56 + 6 * sizeof(T)
    body: |
      shared T w[n + spare][n + sides][teams], factors[n][teams];
      shared i32 doubted[teams + 1];
      i32 team = get_local_id(0), lane = get_local_id(1);
      i64 item = team_matrix(), first = (i64)get_group_id(1) * sides;
      i64 width = n + min(k - first, sides);
      bool reports = lane == 0 && first == 0 && item < batch;
      load_teams(a, w[:n, :n]);
      load_teams(b[:, :, first:first + width - n], w[:n, n:width]);
      clear_doubts(doubted);
      barrier();

      // A lane takes few turns of most loops, too few to repay the setting up of unrolled ones.
      i32 failure = 0;
      for (i32 step = 0; step < n; step++) {
        i32 best = step;
        T displaced = w[step, step, team], pivot = displaced;
        for (i32 i = step + 1; i < n; i++) {
          T candidate = w[i, step, team];
          if (abs(candidate) > abs(pivot)) {
            pivot = candidate;
            best = i;
          }
        }
        if (failure == 0 && !is_usable_pivot(pivot)) failure = step + 1;
        if (reports && step < kept) pivots[item, step] = best == step ? pivot : -pivot;
        #pragma unroll 1
        for (i32 i = step + 1 + lane; i < n; i += lanes)
          factors[i, team] = (i == best ? displaced : w[i, step, team]) / (pivot == 0 ? 1 : pivot);
        barrier();
        if (lane == 0) w[step, step, team] = pivot;
        #pragma unroll 1
        for (i32 j = step + 1 + lane; j < width; j += lanes) {
          T top = w[best, j, team];
          w[best, j, team] = w[step, j, team];
          w[step, j, team] = top;
          #pragma unroll 1
          for (i32 i = step + 1; i < n; i++) w[i, j, team] -= factors[i, team] * top;
        }
        barrier();
      }

      // The last lane is the likeliest to have no right-hand side.
      bool doubtful = lane == lanes - 1 &&
                      (failure != 0 || has_doubtful_factor(w[:n, :n, team], factors[:, team]));
      #pragma unroll 1
      for (i64 j = n + lane; j < width; j += lanes)
        for (i64 i = n - 1; i >= 0; i--) {
          T value = w[i, j, team];
          for (i64 known = i + 1; known < n; known++)
            value -= w[i, known, team] * w[known, j, team];
          w[i, j, team] = failure == 0 ? value / w[i, i, team] : NAN;
          doubtful |= !isfinite(w[i, j, team]);
        }
      if (reports) info[item] = failure;
      if (doubtful && item < batch) raise_doubt(doubted);
      barrier();
      i64 end = first + width - n;
      store_teams(w[:n, n:width], x[:, :, first:end]);
      if (uniform(doubted[teams]) == 0) return;
      i64 own = min(item, batch - 1);
      look_again_in_teams(a[own], b[own, :, first:end], false, w, x[own, :, first:end], pivots[own],
                          info[own], reports, doubted[:teams]);

  load_system:
    doc: The transpose of [a b], and then the probes, which are noise between -1 and 1.
    types: [T]
    params:
      a: in T[batch, n, n]
      b: in T[batch, n, k]
      w: out T[batch, n + k + LINALG_PROBES, n]
    over: {item: batch, j: n + k + LINALG_PROBES, i: n}
    body: |
      u32 noise = (u32)(i * LINALG_PROBES + (j - n - k) + 1) * 0x9e3779b9;
      noise = (noise ^ noise >> 15) * 0x85ebca6b;
      w[item, j, i] = j < n       ? a[item, i, j]
                      : j < n + k ? b[item, i, j - n]
                                  : (T)bitcast(i32, noise) * 0x1p-31;

  measure_solved_system:
    doc: |
      The largest elements of U and of the probes' solutions. Another solution that is not finite
      counts as one of those.
    types: [T]
    params:
      w: in T[batch, width, n]
      largest: inout T[batch]
      inverse: inout T[batch]
    grid: ["batch * ceil_div(width, 8)"]
    block: [32, 8]
    body: |
      i64 item = get_group_id(0) / ceil_div(width, 8);
      i64 j = get_group_id(0) % ceil_div(width, 8) * 8 + get_local_id(1);
      if (j >= width) return;
      T peak = 0;
      for (i64 i = get_local_id(0); i < min(j + 1, n); i += 32)
        peak = max(peak, magnitude_or_infinity(w[item, j, i]));
      peak = warp_max(peak);
      if (get_local_id(0) != 0) return;
      if (j < n) atomic_max(largest[item], peak);
      else if (j >= width - LINALG_PROBES || isinf(peak)) atomic_max(inverse[item], peak);

  factor_lu_panel:
    doc: |
      One block factors the panel, whose columns are the rows of `panel`. In Crout's order a column
      is brought up to date only when its turn comes, so the panel is read often but written once.
    types: [T]
    params:
      panel: inout T[batch, width, height]
      exchanges: out i32[batch, width]
      pivots: out f64[batch, kept]
      info: inout i32[batch]
      first: i64 # the panel's place in the matrix
      threads: i32
    requires: [width <= LINALG_SMALL, width <= height, threads >= 32, threads % 32 == 0]
    grid: [batch]
    block: [threads]
    registers: 64
    body: |
      shared T upper[32][33], pivot_row[32], leading_values[32];
      shared i32 leading_rows[32];
      i32 item = get_group_id(0), t = get_local_id(0), lane = t % 32;
      auto w = panel[item];
      for (i32 step = 0; step < width; step++) {
        T largest = -1;
        i32 best = INT_MAX;
        for (i64 i = step + t; i < height; i += threads) {
          T value = w[step, i];
          for (i32 done = 0; done < step; done++) value -= w[done, i] * upper[done][step];
          w[step, i] = value;
          if (magnitude_or_infinity(value) > largest) {
            largest = magnitude_or_infinity(value);
            best = (i32)i;
          }
        }
        T leading = warp_max(largest);
        best = warp_min(largest == leading ? best : INT_MAX);
        if (lane == 0) {
          leading_values[t / 32] = leading;
          leading_rows[t / 32] = best;
        }
        barrier();

        if (t < 32) {
          largest = lane < threads / 32 ? leading_values[lane] : -1;
          leading = warp_max(largest);
          best = warp_min(largest == leading ? leading_rows[lane] : INT_MAX);
          T value = 0;
          if (lane < width) {
            value = w[lane, best];
            w[lane, best] = w[lane, step];
            pivot_row[lane] = value;
          }
          sub_group_barrier();
          if (lane > step && lane < width) {
            for (i32 done = 0; done < step; done++) value -= pivot_row[done] * upper[done][lane];
            upper[step][lane] = value;
          }
          if (lane < width) w[lane, step] = value;
          if (lane == step) {
            exchanges[item, step] = best;
            if (first + step < kept) pivots[item, first + step] = best == step ? value : -value;
            if (!is_usable_pivot(value) && info[item] == 0) info[item] = (i32)first + step + 1;
          }
        }
        barrier();

        // Each thread scales the rows that it will have in the next step.
        T pivot = pivot_row[step];
        for (i64 i = step + 1 + t; i < height; i += threads) w[step, i] /= pivot == 0 ? 1 : pivot;
      }

  exchange_rows:
    doc: Repeats a panel's exchanges in the columns to its right.
    types: [T]
    params:
      exchanges: in i32[batch, width]
      columns: inout T[batch, count, height]
    threads: [batch * count]
    block: [32]
    body: |
      i64 item = get_global_id(0) / count;
      auto column = columns[item, get_global_id(0) % count];
      for (i64 step = 0; step < width; step++) {
        i32 other = exchanges[item, step];
        T top = column[other];
        column[other] = column[step];
        column[step] = top;
      }

  collect_solutions:
    types: [T]
    params:
      columns: in T[batch, k, n]
      info: in i32[batch]
      x: out T[batch, n, k]
    over: {item: batch, i: n, j: k}
    body: |
      x[item, i, j] = info[item] == 0 ? columns[item, j, i] : NAN;

  determinants_of_pivots:
    types: [T]
    params:
      pivots: in f64[batch, n]
      determinants: out T[batch]
    over: {item: batch}
    body: |
      Product64 product = multiply_pivots(pivots[item]);
      determinants[item] =
          product.fraction == 0 ? 0 : (T)ldexp(product.fraction, product.exponent);

  logarithms_of_pivots:
    types: [T]
    params:
      pivots: in f64[batch, n]
      signs: out T[batch]
      logarithms: out T[batch]
    over: {item: batch}
    body: |
      Product64 product = multiply_pivots(pivots[item]);
      f64 fraction = product.fraction;
      i64 exponent = product.exponent;
      signs[item] = (T)sign(fraction);
      // Just below 1, the logarithms of a fraction near 2 and of its exponent would cancel.
      if (abs(fraction) > 1.5) {
        fraction /= 2;
        exponent++;
      }
      logarithms[item] = (T)(log(abs(fraction)) + exponent * 0.6931471805599453);

pipelines:
  eliminate_in_panels:
    doc: Works on the transpose of [a b], in which a column's elements are neighbours.
    types: [T]
    params: &system
      a: in T[batch, n, n]
      b: in T[batch, n, k]
      x: out T[batch, n, k]
      pivots: out f64[batch, kept]
      info: out i32[batch]
    body: |
      auto w = empty(T, batch, n + k + LINALG_PROBES, n);
      auto exchanges = empty(i32, batch, LINALG_SMALL);
      auto largest = empty(T, batch);
      auto inverse = empty(T, batch);
      auto faint = empty(i32, batch);
      load_system(a, b, w);
      info = 0;
      largest = 0;
      inverse = 0;
      faint = sizeof(T) == 8; // f64 has no wider type to try first
      for (i64 first = 0; first < n; first += LINALG_SMALL) {
        i64 end = min(first + LINALG_SMALL, n);
        i32 threads = on_cpu() ? 32 : (i32)min(ceil_div(n - first, 32) * 32, 1024);
        factor_lu_panel(w[:, first:end, first:], exchanges[:, :end - first], pivots, info, first,
                        threads);
        exchange_rows(exchanges[:, :end - first], w[:, end:, first:]);
        divide_by_triangle(w[:, first:end, first:end], w[:, end:, first:end], 0, 1);
        subtract_product(w[:, end:, first:end], w[:, first:end, end:], w[:, end:, end:], 0);
      }
      for (i64 end = n; end > 0; end -= LINALG_SMALL) {
        i64 first = max(end - LINALG_SMALL, 0);
        divide_by_triangle(w[:, first:end, first:end], w[:, n:, first:end], 1, 0);
        subtract_product(w[:, n:, first:end], w[:, first:end, :first], w[:, n:, :first], 0);
      }
      measure_solved_system(w, largest, inverse);
      #pragma unroll 1
      for (i32 exact = sizeof(T) == 8; exact <= 1; exact++)
        eliminate_large_again(is_doubtful(largest, inverse), a, b, false, exact == 1,
                              w[:, n:n + k], pivots, info, faint);
      collect_solutions(w[:, n:n + k], info, x);

  solve_by_elimination:
    types: [T]
    params: *system
    body: |
      i64 sides = min(k, 32);
      if (n > LINALG_SMALL || k > 32 * 65535) {
        eliminate_in_panels(a, b, x, pivots, info);
      } else {
        i64 lanes = on_cpu() ? 1 : max((n + sides) / 2, 1);
        i32 teams = on_cpu() ? 1 : count_teams(lanes, n * (n + sides + 1) * sizeof(T));
        eliminate_in_teams(a, b, x, pivots, info, (i32)sides, spare_rows(n, teams, sizeof(T)),
                           teams, (i32)lanes);
      }

  find_pivots:
    types: [T]
    params:
      a: in T[batch, n, n]
      pivots: out f64[batch, n]
      info: out i32[batch]
    body: |
      auto no_sides = empty(T, batch, n, 0);
      auto no_solutions = empty(T, batch, n, 0);
      solve_by_elimination(a, no_sides, no_solutions, pivots, info);
