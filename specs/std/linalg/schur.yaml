# The real Schur form a z = z h: balancing, Hessenberg form, and Francis's double-shift QR
# iteration.
#
# The functions serve one thread or a whole block. Every lane works out the same scalars, and the
# lanes share out rows and columns. z is empty when no vectors are wanted.
import: [common.yaml, householder.yaml]

constants:
  LINALG_SMALL_SCHUR: 16 # the order up to which one thread does a matrix

functions:
  total_of_block: {params: {x: f64}, returns: f64, body: return block_sum(x);}
  total_of_one: {params: {x: f64}, returns: f64, body: return x;}
  most_of_block: {params: {x: i64}, returns: i64, body: return block_max(x);}
  most_of_one: {params: {x: i64}, returns: i64, body: return x;}

  isolate_eigenvalues:
    doc: |
      Permutes h until it is upper triangular outside rows and columns `low` to `end`, and makes z
      that permutation. The eigenvalues outside are then exact, however ill conditioned.
    types: [T]
    params:
      <<: &schur_form
        h: inout T[n, n]
        z: inout T[formed, formed]
        lane: i32
        lanes: i32
        wait: fn()
      most: fn(i64) -> i64 # the greatest of the lanes' values
      low: out i64
      end: out i64
    body: |
      for (i64 i = 0; i < formed; i++)
        for (i64 j = lane; j < formed; j += lanes) z[i, j] = i == j ? 1 : 0;
      wait();
      low = 0;
      end = n;
      // Rows with nothing off the diagonal go to the end, and then such columns to the start.
      for (i32 phase = 0; phase < 2;) {
        i64 found = -1;
        for (i64 i = end - 1 - lane; i >= low && found < 0; i -= lanes) {
          i64 j = low;
          while (j < end && (j == i || (phase == 0 ? h[i, j] : h[j, i]) == 0)) j++;
          if (j == end) found = i;
        }
        found = most(found);
        if (found < 0) {
          phase++;
          continue;
        }
        i64 place = phase == 0 ? --end : low++;
        if (found == place) continue;
        for (i64 j = lane; j < n; j += lanes) exchange_values(h[found, j], h[place, j]);
        wait();
        for (i64 i = lane; i < n; i += lanes) {
          exchange_values(h[i, found], h[i, place]);
          if (i < formed) exchange_values(z[i, found], z[i, place]);
        }
        wait();
      }

  balance_and_scale:
    doc: |
      Permutes, scales by powers of two until each row is about as large as its column, and then
      scales the whole to about 1. Returns that last factor, or NaN if h is not finite.
    types: [T]
    params:
      <<: *schur_form
      total: fn(f64) -> f64 # adds up the lanes' values
      most: fn(i64) -> i64
    returns: T
    body: |
      i64 low, end;
      isolate_eigenvalues(h, z, lane, lanes, wait, most, low, end);

      // Each pass uses up its largest step, so that z stays finite.
      i32 reach = exponent_limit((T)0) * 7 / 8, step = 1;
      for (; step > 0; reach -= step) {
        step = 0;
        for (i64 i = low; i < end; i++) {
          T row = 0, column = 0;
          for (i64 j = lane; j < n; j += lanes) {
            row += abs(h[i, j]);
            column += abs(h[j, i]);
          }
          row = (T)total(row);
          column = (T)total(column);
          i32 exponent = clamp((binary_exponent(row) - binary_exponent(column)) / 2, -reach, reach);
          T factor = power_of_two(row, exponent);
          if (row == 0 || column == 0 || !(column * factor + row / factor < 0.95 * (column + row)))
            continue;
          step = max(step, abs(exponent));
          for (i64 j = lane; j < n; j += lanes) {
            if (j < formed) z[j, i] *= factor;
            if (j == i) continue;
            h[i, j] /= factor;
            h[j, i] *= factor;
          }
          wait();
        }
      }

      T largest = 0;
      for (i64 i = 0; i < n; i++)
        for (i64 j = lane; j < n; j += lanes)
          largest = max(largest, magnitude_or_infinity(h[i, j]));
      largest = (T)total(largest / (2 * lanes));
      T scale = unit_scale(largest);
      for (i64 i = 0; i < n; i++)
        for (i64 j = lane; j < n; j += lanes) h[i, j] *= scale;
      return isinf(largest) ? NAN : scale;

  reflect_three:
    doc: Applies a reflection with v = (1, second, third) to x, which has two or three elements.
    types: [T]
    params: {x: "inout T[n]", tau: T, second: T, third: T}
    body: |
      T x0 = x[0], x1 = x[1], x2 = n > 2 ? x[2] : 0;
      T weight = tau * (x0 + second * x1 + third * x2);
      x[0] = x0 - weight;
      x[1] = x1 - weight * second;
      if (n > 2) x[2] = x2 - weight * third;

  start_bulge:
    doc: |
      The direction of the first column of (h - s1)(h - s2), for the two shifts that are the
      eigenvalues of a matrix with a and d on its diagonal, and the product bc beside it.
    types: [T]
    params: {h: "in T[m, n]", a: T, d: T, bc: T, p: out T, q: out T, r: out T}
    body: |
      T corner = h[0, 0];
      p = (a - corner) * (d - corner) - bc + h[0, 1] * h[1, 0];
      q = ((h[1, 1] - corner) - (a - corner) - (d - corner)) * h[1, 0];
      r = h[2, 1] * h[1, 0];

  exceptional_shifts:
    doc: Shifts of a plausible size that have nothing to do with the eigenvalues, to break a cycle.
    types: [T]
    params: {h: "in T[n, n]", i: i64, a: out T, d: out T, bc: out T}
    body: |
      T size = abs(h[i, i - 1]) + abs(h[i - 1, i - 2]);
      a = d = h[i, i] + 0.75 * size;
      bc = -0.4375 * size * size;

  plan_bulge_reflection:
    doc: Gives tau for the column (p, q, r), whose place is taken by its image's head and by v.
    types: [T]
    params: {p: inout T, q: inout T, r: inout T}
    returns: T
    body: |
      T scale = unit_scale(max(abs(p), max(abs(q), abs(r)))), factor;
      p *= scale;
      q *= scale;
      r *= scale;
      T tau = plan_reflection(p, q * q + r * r, factor);
      p *= unit_scale(scale);
      q *= factor;
      r *= factor;
      return tau;

  francis_step:
    doc: Chases a bulge through rows `low` to `high`. `attempt` counts steps since a deflation.
    types: [T]
    params:
      <<: *schur_form
      low: i64
      high: i64
      attempt: i32
    body: |
      T a = h[high - 1, high - 1], d = h[high, high], bc = h[high - 1, high] * h[high, high - 1];
      if (attempt % 10 == 0) exceptional_shifts(h, attempt % 20 == 0 ? low + 2 : high, a, d, bc);
      T p, q, r;
      start_bulge(h[low:, low:], a, d, bc, p, q, r);
      wait();

      i64 top = formed > 0 ? 0 : low, right = formed > 0 ? n : high + 1;
      for (i64 k = low; k < high; k++) {
        i64 end = min(k + 3, high + 1);
        if (k > low) {
          p = h[k, k - 1];
          q = h[k + 1, k - 1];
          r = k + 2 < end ? h[k + 2, k - 1] : 0;
        }
        T tau = plan_bulge_reflection(p, q, r);
        for (i64 j = k + lane; j < right; j += lanes) reflect_three(h[k:end, j], tau, q, r);
        wait();
        if (lane == 0 && k > low)
          for (i64 i = k; i < end; i++) h[i, k - 1] = i == k ? p : 0;
        for (i64 i = top + lane; i <= min(end, high); i += lanes)
          reflect_three(h[i, k:end], tau, q, r);
        for (i64 i = lane; i < formed; i += lanes) reflect_three(z[i, k:end], tau, q, r);
        wait();
      }

  splits_before:
    doc: |
      Whether the element to the left of h[i, i] is negligible: beside the diagonal, and, by Ahues
      and Tisseur's test, in what it does to a small eigenvalue. The steps multiply elements, so
      they can do nothing for one whose square would vanish.
    types: [T]
    params: {h: "in T[n, n]", i: i64}
    returns: bool
    body: |
      T below = abs(h[i, i - 1]), above = abs(h[i - 1, i]), first = h[i - 1, i - 1], last = h[i, i];
      if (below <= power_of_two(below, 8 - exponent_limit(below) / 2)) return true;
      return below <= epsilon(T) * max(abs(first) + abs(last), epsilon(T)) &&
             below * above <= epsilon(T) * abs(last) * abs(first - last);

  iterate_to_schur:
    doc: Leaves blocks of one and two rows on the diagonal. Says whether it got there.
    types: [T]
    params: *schur_form
    returns: bool
    body: |
      i32 attempt = 0;
      for (i64 high = n - 1; high > 0;) {
        i64 low = high;
        while (low > 0 && !splits_before(h, low)) low--;
        wait();
        if (lane == 0 && low > 0) h[low, low - 1] = 0;
        wait();
        if (low >= high - 1) {
          high = low - 1;
          attempt = 0;
        } else {
          if (++attempt > 300) return false;
          francis_step(h, z, lane, lanes, wait, low, high, attempt);
        }
      }
      return true;

kernels:
  schur_by_threads:
    doc: Each scale is the factor by which h is too large, or NaN for a failure.
    types: [T]
    params:
      a: in T[batch, n, n]
      h: out T[batch, n, n]
      z: out T[batch, formed, formed]
      scales: out T[batch]
      teams: i32
    requires: [n <= LINALG_SMALL_SCHUR, formed <= n, teams <= 32]
    grid: ["ceil_div(batch, teams)"]
    block: [teams]
    body: |
      shared T matrices[n][n][teams], bases[formed][formed][teams];
      i32 team = get_local_id(0);
      load_teams(a, matrices);
      auto own = matrices[:, :, team], basis = bases[:, :, team];
      T scale = balance_and_scale(own, basis, 0, 1, wait_for_nobody, total_of_one, most_of_one);
      for (i64 first = 1; first < n - 1; first++) {
        auto v = own[first:, first - 1];
        T tau = make_reflection(v, 0, 1, wait_for_nobody);
        for (i64 j = first; j < n; j++) reflect_alone(v, tau, own[first:, j]);
        for (i64 i = 0; i < n; i++) reflect_alone(v, tau, own[i, first:]);
        for (i64 i = 0; i < formed; i++) reflect_alone(v, tau, basis[i, first:]);
        for (i64 i = first + 1; i < n; i++) own[i, first - 1] = 0;
      }
      if (!isnan(scale) && !iterate_to_schur(own, basis, 0, 1, wait_for_nobody)) scale = NAN;
      if (team_matrix() < batch) scales[team_matrix()] = scale;
      store_teams(matrices, h);
      store_teams(bases, z);
