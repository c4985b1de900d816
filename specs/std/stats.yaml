# NumPy's statistics, along the middle axis of [outer, n, inner]. Pipelines call them by name, or as
# wide_NAME where the result is not to be rounded to a narrow type.
import:
  - detail/fold.yaml
  - detail/moments.yaml
  - detail/operations.yaml
  - detail/order.yaml
  - detail/select.yaml
  - detail/totals.yaml

structs:
  Tally32: {count: i64, total: Total32}
  Tally64: {count: i64, total: Total64}
  ComplexTally32: {count: i64, total: ComplexTotal32}
  ComplexTally64: {count: i64, total: ComplexTotal64}

  Integer128: {low: u64, high: i64}

functions:
  tally_of:
    types: [T, A]
    params: {value: T, unused: i64}
    returns: A
    body: |
      A tally;
      tally.count = !is_missing(value);
      set_total(tally.total, number_or(value, (T)0));
      return tally;

  merged_tallies:
    types: [A]
    params: {a: A, b: A}
    returns: A
    body: return A(a.count + b.count, merged_totals(a.total, b.total));

  mean_of_tally:
    types: [A, R]
    params: {tally: A, unused: i64}
    returns: R
    body: |
      R average;
      share_of(tally.total, tally.count, average);
      return average;

  integer128_of:
    types: [T]
    params: {value: T, unused: i64}
    returns: Integer128
    body: 'return Integer128((u64)value, is_signed(T) ? (i64)value >> 63 : 0);'

  added_integers128:
    params: {a: Integer128, b: Integer128}
    returns: Integer128
    body: |
      u64 low = a.low + b.low;
      return Integer128(low, a.high + b.high + (low < a.low));

  mean_of_integer128:
    doc: The low half counts as signed, so that the halves of a small negative sum do not cancel.
    params: {total: Integer128, count: i64}
    returns: f64
    body: |
      i64 low = (i64)total.low;
      return ((f64)(total.high + (low < 0)) * 0x1p64 + (f64)low) / (f64)count;

  spread_factor:
    doc: From a divisor of `count` to one of `count - ddof`, or of 0 if that is less.
    params: {takes_root: bool, count: i64, ddof: f64}
    returns: f64
    body: |
      f64 factor = count / maximum(count - ddof, 0);
      return takes_root ? sqrt(factor) : factor;

pipelines:
  mean: &mean
    doc: The mean of each line.
    types: &all {T: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128]}
    params:
      x: in T[outer, n, inner]
      result: out mean_type(T)[outer, inner]
    body: |
      if (is_float(T) || is_complex(T)) add_floats(true, x, result);
      else if (sizeof(T) <= 2) fold_numbers(true, x, result, (i64)0);
      else
        fold(integer128_of, added_integers128, mean_of_integer128, Integer128(), false, x, result);
  nanmean: &nanmean
    <<: *mean
    doc: The mean of each line, without its NaNs.
    body: |
      if (!is_float(T) && !is_complex(T)) mean(x, result);
      else if (is_same(T, c128) || (is_same(T, c64) && on_cpu()))
        fold_tallies(ComplexTally64(), x, result);
      else if (is_same(T, c64)) fold_tallies(ComplexTally32(), x, result);
      else if (is_same(T, f64) || on_cpu()) fold_tallies(Tally64(), x, result);
      else fold_tallies(Tally32(), x, result);
  median: &median
    <<: *mean
    doc: The median of each line, or NaN if it has one.
    body: find_quantiles(0.5, false, x, result);
  nanmedian: &nanmedian
    <<: *mean
    doc: The median of each line, without its NaNs.
    body: find_quantiles(0.5, true, x, result);

  var: &var
    doc: The variance of each line, with n as the divisor.
    types: *all
    params:
      x: in T[outer, n, inner]
      result: out real(mean_type(T))[outer, inner]
    body: find_spreads(false, false, x, result);
  std: &std
    <<: *var
    doc: The standard deviation of each line, with n as the divisor.
    body: find_spreads(true, false, x, result);
  nanvar: &nanvar
    <<: *var
    doc: The variance of each line, without its NaNs.
    body: find_spreads(false, true, x, result);
  nanstd: &nanstd
    <<: *var
    doc: The standard deviation of each line, without its NaNs.
    body: find_spreads(true, true, x, result);

  quantile: &quantile
    doc: The value a fraction q of the way through each line, interpolated; NaN if it has one.
    types: {T: [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64]}
    params:
      x: in T[outer, n, inner]
      q: f64
      result: out mean_type(T)[outer, inner]
    requires: [q >= 0 && q <= 1]
    body: find_quantiles(q, false, x, result);
  nanquantile: &nanquantile
    <<: *quantile
    doc: The value a fraction q of the way through each line, without its NaNs.
    body: find_quantiles(q, true, x, result);
  percentile: &percentile
    <<: *quantile
    doc: The value q percent of the way through each line, interpolated; NaN if it has one.
    requires: [q >= 0 && q <= 100]
    body: find_quantiles(q / 100, false, x, result);
  nanpercentile: &nanpercentile
    <<: *percentile
    doc: The value q percent of the way through each line, without its NaNs.
    body: find_quantiles(q / 100, true, x, result);

  wide_mean:
    <<:
      - &any_result
        types: [T, R]
        params:
          x: in T[outer, n, inner]
          result: out R[outer, inner]
      - *mean
  wide_nanmean: {<<: [*any_result, *nanmean]}
  wide_median: {<<: [*any_result, *median]}
  wide_nanmedian: {<<: [*any_result, *nanmedian]}
  wide_var: {<<: [*any_result, *var]}
  wide_std: {<<: [*any_result, *std]}
  wide_nanvar: {<<: [*any_result, *nanvar]}
  wide_nanstd: {<<: [*any_result, *nanstd]}
  wide_quantile:
    <<:
      - &any_quantile
        types: [T, R]
        params:
          x: in T[outer, n, inner]
          q: f64
          result: out R[outer, inner]
      - *quantile
  wide_nanquantile: {<<: [*any_quantile, *nanquantile]}
  wide_percentile: {<<: [*any_quantile, *percentile]}
  wide_nanpercentile: {<<: [*any_quantile, *nanpercentile]}

  var_with_ddof:
    <<: &with_ddof
      types: [T, R]
      params:
        x: in T[outer, n, inner]
        ddof: f64
        result: out R[outer, inner]
    body: find_free_spreads(false, false, x, ddof, result);
  std_with_ddof: {<<: *with_ddof, body: "find_free_spreads(true, false, x, ddof, result);"}
  nanvar_with_ddof: {<<: *with_ddof, body: "find_free_spreads(false, true, x, ddof, result);"}
  nanstd_with_ddof: {<<: *with_ddof, body: "find_free_spreads(true, true, x, ddof, result);"}

  find_free_spreads:
    doc: With n - ddof as the divisor.
    types: [T, R]
    params:
      takes_root: bool
      skips_nan: bool
      x: in T[outer, n, inner]
      ddof: f64
      result: out R[outer, inner]
    body: |
      auto plain = empty(promoted(R), outer, inner);
      find_spreads(takes_root, skips_nan, x, plain);
      if (skips_nan && (is_float(T) || is_complex(T))) {
        auto numbers = sum(!is_missing(x), axis=1);
        result = (R)(numbers > ddof ? plain * spread_factor(takes_root, numbers, ddof) : NAN);
      } else {
        result = (R)(plain * spread_factor(takes_root, n, ddof));
      }

  quantile_of_each:
    <<: &of_each
      types: [T, R]
      params:
        x: in T[outer, n, inner]
        q: in f64[m]
        result: out R[m, outer, inner]
    body: find_many_quantiles(q, false, x, result);
  nanquantile_of_each: {<<: *of_each, body: "find_many_quantiles(q, true, x, result);"}
  percentile_of_each: {<<: *of_each, body: "find_many_quantiles(q / 100, false, x, result);"}
  nanpercentile_of_each: {<<: *of_each, body: "find_many_quantiles(q / 100, true, x, result);"}

  fold_tallies:
    types: [T, R, A]
    params:
      none: A
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: fold(tally_of, merged_tallies, mean_of_tally, none, false, x, result);
