# The CPU's logarithms, what is made of them, and roots. See cpu_floats.yaml.
constants:
  # A short part, which any exponent multiplies exactly, and the rest.
  SHORT_LN_2_32: {type: "f32[2]", value: [0.693145751953125, 1.428606765330187e-06]}
  SHORT_LN_2_64: {type: "f64[2]", value: [0.6931471805598903, 5.497923018708371e-14]}
  SHORT_LOG10_2_32: {type: "f32[2]", value: [0.301025390625, 4.605039066518657e-06]}
  SHORT_LOG10_2_64: {type: "f64[2]", value: [0.30102999566395283, 2.8363394551044964e-14]}

functions:
  times_part:
    types: [T]
    params: {x: T, part: i32, in_f32: "in f32[2]", in_f64: "in f64[2]", plus: T}
    returns: T
    body: |
      if (sizeof(T) == 4) return x * in_f32[part] + plus;
      else return x * in_f64[part] + plus;

  times_ln_2:
    types: [T]
    params: {x: T, part: i32, plus: T}
    returns: T
    body: return times_part(x, part, SHORT_LN_2_32, SHORT_LN_2_64, plus);

  log_less_linear:
    <<: &one {types: [T], params: {x: T}, returns: T}
    doc: log(1 + x) - x, for an x from split_exponent.
    body: |
      T half_x = 0.5 * x, s = x / (1 + half_x), z = s * s;
      return s * (z * polynomial(z, LOG_32, LOG_64) - half_x);

  log_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(x, e);
      return times_ln_2(e, 0, f + times_ln_2(e, 1, log_less_linear(f)));

  log2_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(x, e);
      return e + (f * LOG2_E + (log_less_linear(f) * LOG2_E + f * rest_in(x, LOG2_E, LOG2_E_REST)));

  log10_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(x, e);
      T low = log_less_linear(f) * LOG10_E + f * rest_in(x, LOG10_E, LOG10_E_REST);
      low = times_part(e, 1, SHORT_LOG10_2_32, SHORT_LOG10_2_64, low);
      return times_part(e, 0, SHORT_LOG10_2_32, SHORT_LOG10_2_64, f * LOG10_E + low);

  log1p_on_cpu:
    <<: *one
    body: |
      T total = 1 + x, e, f = split_exponent(total, e);
      T lost = where(is_positive_normal(total), (x - (total - 1)) / total, (T)0);
      T y = times_ln_2(e, 0, f + times_ln_2(e, 1, log_less_linear(f) + lost));
      return where(x == 0, x, y);

  asinh_on_cpu:
    <<: *one
    body: |
      T y = log1p_on_cpu(abs(x) + x * x / (1 + sqrt(x * x + 1)));
      if (abs(x) > 1e18) y = asinh(abs(x));
      return copysign(y, x);

  acosh_on_cpu:
    <<: *one
    body: |
      T y = log1p_on_cpu(x - 1 + sqrt(x * x - 1));
      if (x > 1e18) y = acosh(x);
      return where(x < 1, (T)NAN, y);

  atanh_on_cpu:
    <<: *one
    body: |
      T size = abs(x), twice = 2 * size;
      T ratio = where(size < 0.5, twice + twice * size / (1 - size), twice / (1 - size));
      return copysign(0.5 * log1p_on_cpu(ratio), x);

  long_log:
    doc: Gives the high part. pow multiplies its error by up to 88 in f32, and 709 in f64.
    types: [T]
    params: {x: T, low: out T}
    returns: T
    body: |
      const T TWELFTH = 1.0 / 12;
      T e, f = split_exponent(x, e), half_f = 0.5 * f, inverse = 1 / (1 + half_f);
      T s = f * inverse, s_low = (f - s - s * half_f) * inverse;
      T z = s * s, cube = s * z, cube_low = s * fma(s, s, -z) + fma(s, z, -cube);
      T series = z * polynomial(z, LONG_LOG_32, LONG_LOG_64);
      series += rest_in(x, 1.0 / 12, 4.625929269271485e-18);
      T rest = cube * series + (cube_low * TWELFTH + (s_low * (z * (z * 0.0625 + 0.25)) + s_low));
      // Each sum is followed by what it lost, which is exact since its first term is the larger.
      T tail = cube * TWELFTH + rest;
      low = fma(cube, TWELFTH, -tail) + rest;
      T fraction = s + tail;
      low += s - fraction + tail;
      T whole = times_ln_2(e, 0, (T)-0.0), high = whole + fraction;
      low = times_ln_2(e, 1, whole - high + fraction + low);
      return high;

  pow_on_cpu:
    <<: &two {types: [T], params: {x: T, y: T}, returns: T}
    body: |
      T low, high = long_log(abs(x), low), product = y * high;
      T result = exp_of_sum(product, y * low + fma(y, high, -product));
      if (!((x > 0) & (result == result))) {
        bool is_whole = trunc(y) == y, is_even = trunc(0.5 * y) == 0.5 * y;
        result = where(is_whole & !is_even, times_sign(result, x), result);
        result = where(!is_whole & (x < 0) & (x > -INFINITY), (T)NAN, result);
        result = where((y == 0) | (x == 1) | ((x == -1) & (abs(y) == INFINITY)), (T)1, result);
      }
      return result;

  cbrt_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(abs(x), e), shifted = e * (1.0 / 3) + shifter(x);
      T rest = e - 3 * unshifted(shifted); // -1, 0 or 1
      T cube = with_exponent_added(1 + f, rest + shifter(x));
      T root = 1 + rest * (0.23311026195538673 + rest * 0.02681078793948645); // of 2^rest
      root *= polynomial(f, CBRT_32, CBRT_64);
      // Halley's step triples the correct digits.
      T square = root * root, excess = square * root - cube;
      root -= root * (excess / (3 * cube + 2 * excess));
      return where(abs(e) < INFINITY, times_sign(with_exponent_added(root, shifted), x), x);

  hypot_on_cpu:
    <<: *two
    body: |
      T total = x * x + y * y, result = sqrt(total);
      bool is_safe = (total > (sizeof(T) == 4 ? 0x1p-100 : 0x1p-960)) & (total < INFINITY);
      if (!is_safe & ((x != 0) | (y != 0))) result = hypot(x, y);
      return result;
