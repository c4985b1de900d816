# Variances in one pass. A part's mean is kept as an offset from one of its own values, `origin`, so
# its error is a rounding of the values' spread and not of their size. `squares` sums the squared
# distances from that mean.
import: [fold.yaml, operations.yaml, order.yaml, squares.yaml]

constants:
  MOMENT_SHRINKAGE: 0.25 # of every value, so that no difference of two differences overflows

structs:
  Moments32: {count: f32, origin: f32, offset: f32, squares: Squares32}
  Moments64: {count: f64, origin: f64, offset: f64, squares: Squares64}
  ComplexMoments32: {count: f32, origin: c64, offset: c64, squares: Squares32}
  ComplexMoments64: {count: f64, origin: c128, offset: c128, squares: Squares64}
  # For values whose squares are far inside the range of the floats.
  PlainMoments32: {count: f32, origin: f32, offset: f32, squares: f32}
  PlainMoments64: {count: f64, origin: f64, offset: f64, squares: f64}

functions:
  set_moments:
    types: [T, A]
    params: {moments: out A, value: T}
    body: |
      moments.count = 1;
      assign(moments.origin, value);
      moments.origin *= MOMENT_SHRINKAGE;
      assign(moments.offset, rounding_error(value) * MOMENT_SHRINKAGE);
      clear_squares(moments.squares);

  moments_of:
    <<: &lift {types: [T, A], params: {value: T, unused: i64}, returns: A}
    body: |
      A moments;
      set_moments(moments, value);
      return moments;

  moments_of_number:
    <<: *lift
    body: |
      A moments;
      set_moments(moments, number_or(value, (T)0));
      moments.count = !is_missing(value);
      return moments;

  merged_moments:
    doc: The update of Chan, Golub and LeVeque.
    types: [A]
    params: {a: A, b: A}
    returns: A
    body: |
      auto count = a.count + b.count;
      auto share = b.count / max(count, 1);
      auto origin = a.count > 0 ? a.origin : b.origin;
      auto gap = (b.origin - origin) + (b.offset - a.offset);
      auto squares = merged_squares(a.squares, b.squares);
      add_square(squares, gap, a.count * share);
      return A(count, origin, a.offset + gap * share, squares);

  find_variance:
    doc: It is `variance` times the square of `scale`. An infinity leaves the mean not finite.
    types: [A, F]
    params: {moments: A, variance: inout F, scale: out F}
    body: |
      F squares = scaled_squares(moments.squares, scale);
      variance = isfinite(moments.origin + moments.offset) ? squares / moments.count : NAN;
      scale /= MOMENT_SHRINKAGE;

  variance_of:
    <<: &finish {types: [A, R], params: {moments: A, unused: i64}, returns: R}
    body: |
      auto variance = moments.count, scale = moments.count;
      find_variance(moments, variance, scale);
      return (R)(variance * scale * scale);

  deviation_of:
    <<: *finish
    body: |
      auto variance = moments.count, scale = moments.count;
      find_variance(moments, variance, scale);
      return (R)(sqrt(variance) * scale);

pipelines:
  find_spreads:
    types: [T, R]
    params: &spreads
      takes_root: bool
      skips_nan: bool
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: |
      if (is_same(T, c128) || (is_same(T, c64) && on_cpu()))
        fold_moments(takes_root, skips_nan, x, result, ComplexMoments64());
      else if (is_same(T, c64))
        fold_moments(takes_root, skips_nan, x, result, ComplexMoments32());
      else if (is_same(T, f64))
        fold_moments(takes_root, skips_nan, x, result, Moments64());
      else if (!is_float(T) || on_cpu())
        fold_moments(takes_root, skips_nan, x, result, PlainMoments64());
      else if (is_same(T, f16))
        fold_moments(takes_root, skips_nan, x, result, PlainMoments32());
      else
        fold_moments(takes_root, skips_nan, x, result, Moments32());

  fold_moments:
    types: [T, R, A]
    params: {<<: *spreads, none: A}
    body: |
      if (skips_nan && takes_root)
        fold(moments_of_number, merged_moments, deviation_of, none, false, x, result);
      else if (skips_nan)
        fold(moments_of_number, merged_moments, variance_of, none, false, x, result);
      else if (takes_root)
        fold(moments_of, merged_moments, deviation_of, none, false, x, result);
      else
        fold(moments_of, merged_moments, variance_of, none, false, x, result);
