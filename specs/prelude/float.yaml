# Math on floats that neither libdevice nor libm has under NumPy's rules.
constants:
  LN_2: 0.693147180559945309417
  LOG2_E: 1.44269504088896340736
  LOG10_E: 0.434294481903251827651
  HALF_PI: 1.57079632679489661923

functions:
  isnan_float:
    <<: &predicate {types: [T], params: {x: T}, returns: bool}
    body: return x != x;
  isinf_float: {<<: *predicate, body: return abs(x) == INFINITY;}
  isfinite_float: {<<: *predicate, body: return abs(x) < INFINITY;}
  signbit_float:
    <<: *predicate
    body: |
      if (sizeof(T) == 4) return bitcast(i32, x) < 0;
      return bitcast(i64, x) < 0;

  deg2rad_float:
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: return x * 0.0174532925199432957692;
  rad2deg_float: {<<: *one, body: return x * 57.2957795130823208768;}
  reciprocal_float: {<<: *one, body: return 1 / x;}

  sign_float:
    <<: *one
    body: |
      return x > 0 ? 1 : x < 0 ? -1 : abs(x);

  minimum_float:
    <<: &two {types: [T], params: {x: T, y: T}, returns: T}
    body: |
      return isnan(x) || isnan(y) ? NAN : min(x, y);

  maximum_float:
    <<: *two
    body: |
      return isnan(x) || isnan(y) ? NAN : max(x, y);

  remainder_float:
    <<: *two
    body: |
      T rest = fmod(x, y);
      if (rest == 0) return copysign(rest, y);
      return (rest < 0) != (y < 0) ? rest + y : rest;

  # floor(x / y) would be one too high where the quotient rounds up to a whole number.
  floor_divide_float:
    <<: *two
    body: |
      if (y == 0) return x / y;
      T rest = fmod(x, y);
      T nearly_whole = (x - rest) / y;
      if (rest != 0 && (rest < 0) != (y < 0)) nearly_whole -= 1;
      if (nearly_whole == 0) return copysign(0, x) * copysign(1, y);
      T whole = floor(nearly_whole);
      return nearly_whole - whole > 0.5 ? whole + 1 : whole;

  # Equal operands are taken apart because the difference of two infinities is NaN.
  logaddexp_float:
    <<: *two
    body: |
      return max(x, y) + (x == y ? LN_2 : log1p(exp(-abs(x - y))));

  logaddexp2_float:
    <<: *two
    body: |
      return x == y ? x + 1 : max(x, y) + LOG2_E * log1p(exp2(-abs(x - y)));

  nextafter_float:
    <<: *two
    body: |
      if (isnan(x) || isnan(y)) return (T)NAN;
      if (x == y) return y;
      if (x == 0) return step_outwards(copysign(x, y), 1);
      return step_outwards(x, (x < y) == (x > 0) ? 1 : -1);

  # NumPy steps upwards from either zero, and from any f16.
  spacing_float:
    <<: *one
    body: |
      if (!isfinite(x)) return (T)NAN;
      if (x == 0) return step_outwards(abs(x), 1);
      return (T)(step_outwards(x, is_same(T, f16) && x < 0 ? -1 : 1) - x);

  step_outwards:
    types: [T]
    params: {x: T, steps: i32}
    returns: T
    body: |
      if (sizeof(T) == 1) return bitcast(T, (i8)(bitcast(i8, x) + steps));
      if (sizeof(T) == 2) return bitcast(T, (i16)(bitcast(i16, x) + steps));
      if (sizeof(T) == 4) return bitcast(T, bitcast(i32, x) + steps);
      return bitcast(T, bitcast(i64, x) + steps);
