# Sums of floats that overflow only if their result does. Any grouping but the user's own order may
# put the large terms of one sign together, so each sum is also kept at a scale where it cannot
# overflow. That one is used only if the plain one is not finite, since it drops the smallest terms.
import: [fold.yaml, operations.yaml]

constants:
  TOTAL_SHRINKAGE: 0x1p-64

structs:
  Total32: {plain: f32, shrunk: f32}
  Total64: {plain: f64, shrunk: f64}
  ComplexTotal32: {plain: c64, shrunk: c64}
  ComplexTotal64: {plain: c128, shrunk: c128}

functions:
  set_total:
    types: [T, A]
    params: {total: out A, value: T}
    body: |
      assign(total.plain, value);
      total.shrunk = total.plain * TOTAL_SHRINKAGE;

  total_of:
    types: [T, A]
    params: {value: T, unused: i64}
    returns: A
    body: |
      A total;
      set_total(total, value);
      return total;

  merged_totals:
    types: [A]
    params: {a: A, b: A}
    returns: A
    body: return A(a.plain + b.plain, a.shrunk + b.shrunk);

  real_share:
    types: [F]
    params: {plain: F, shrunk: F, count: i64}
    returns: F
    body: |
      return isfinite(plain) ? plain / (F)count : shrunk / (F)count * (1 / TOTAL_SHRINKAGE);

  share_of:
    types: [A, R]
    params: {total: A, count: i64, share: out R}
    body: |
      if (!is_complex(R)) share = (R)real_share(total.plain, total.shrunk, count);
      else share = R((real(R))real_share(total.plain.real, total.shrunk.real, count),
                     (real(R))real_share(total.plain.imag, total.shrunk.imag, count));

  average_of:
    <<: &finish {types: [A, R], params: {total: A, count: i64}, returns: R}
    body: |
      R average;
      share_of(total, count, average);
      return average;

  sum_of:
    <<: *finish
    body: |
      R whole;
      share_of(total, 1, whole);
      return whole;

  averaged:
    <<: *finish
    body: return (R)((mean_type(A))total / (real(mean_type(A)))count);

pipelines:
  add_floats:
    doc: A CPU adds narrow floats in f64, which costs it little and makes up for its longer loops.
    types: [T, R]
    params: &sums
      averages: bool
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: |
      if (is_same(T, c128)) fold_totals(averages, x, result, ComplexTotal64());
      else if (is_same(T, f64)) fold_totals(averages, x, result, Total64());
      else if (is_same(T, c64) && on_cpu()) fold_numbers(averages, x, result, (c128)0);
      else if (is_same(T, c64)) fold_totals(averages, x, result, ComplexTotal32());
      else if (on_cpu()) fold_numbers(averages, x, result, (f64)0);
      else if (is_same(T, f16)) fold_numbers(averages, x, result, (f32)0);
      else fold_totals(averages, x, result, Total32());

  fold_totals:
    <<: &start {types: [T, R, A], params: {<<: *sums, zero: A}}
    body: |
      if (averages) fold(total_of, merged_totals, average_of, zero, false, x, result);
      else fold(total_of, merged_totals, sum_of, zero, false, x, result);

  fold_numbers:
    <<: *start
    body: |
      if (averages) fold(converted, added, averaged, zero, false, x, result);
      else fold(converted, added, converted, zero, false, x, result);
