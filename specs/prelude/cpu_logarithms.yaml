# The CPU's logarithms, what is made of them, and roots. See cpu_floats.yaml.
functions:
  times_ln_2:
    doc: |
      plus + x times a part of ln(2). The high one is short, so that any exponent multiplies it
      exactly, and rounded down, so that an infinite one gives products of one sign.
    types: [T]
    params: {x: T, is_high: bool, plus: T}
    returns: T
    body: |
      const T HIGH = sizeof(T) == 4 ? 0.693145751953125 : 0.6931471805598903;
      const T LOW = sizeof(T) == 4 ? 1.428606765330187e-06 : 5.497923018708371e-14;
      return x * where(is_high, HIGH, LOW) + plus;

  log_less_linear:
    <<: &one {types: [T], params: {x: T}, returns: T}
    doc: log(1 + x) - x, for an x from split_exponent.
    body: |
      T s = x / (2 + x), z = s * s;
      return s * (z * polynomial(z, LOG_32, LOG_64) - x);

  log_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(x, e);
      if (sizeof(T) == 4) return e * LN_2 + (f * f * horner(f, PLAIN_LOG_32) + f);
      else return times_ln_2(e, true, f + times_ln_2(e, false, log_less_linear(f)));

  log2_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(x, e);
      if (sizeof(T) == 4) return f * horner(f, PLAIN_LOG2_32) + (f + e);
      else return e + (f * LOG2_E + (log_less_linear(f) * LOG2_E + f * LOG2_E_REST));

  log10_on_cpu:
    <<: *one
    body: |
      T e, f = split_exponent(x, e);
      if (sizeof(T) == 4) {
        return e * 0.301025390625 + (f * horner(f, PLAIN_LOG10_32) + e * 4.605039066518657e-06);
      } else {
        T low = log_less_linear(f) * LOG10_E + (f * LOG10_E_REST + e * 2.8363394551044964e-14);
        return e * 0.30102999566395283 + (f * LOG10_E + low);
      }

  log1p_on_cpu:
    <<: *one
    body: |
      T total = 1 + x, e, f = split_exponent(total, e);
      T lost = where(is_positive_normal(total), (x - (total - 1)) / total, (T)0);
      T y;
      if (sizeof(T) == 4) y = e * LN_2 + (f * f * horner(f, PLAIN_LOG_32) + lost + f);
      else y = times_ln_2(e, true, f + times_ln_2(e, false, log_less_linear(f) + lost));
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
      T ratio = where(size < 0.5, twice * size, twice) / (1 - size);
      ratio += where(size < 0.5, twice, (T)0);
      return copysign(0.5 * log1p_on_cpu(ratio), x);

  long_log:
    doc: Gives the high part. pow multiplies its error by up to 88 in f32, and 709 in f64.
    types: [T]
    params: {x: T, low: out T}
    returns: T
    body: |
      T e, f = split_exponent(x, e), half_f = 0.5 * f, inverse = 1 / (1 + half_f);
      T s = f * inverse, s_low = (f - s - s * half_f) * inverse;
      T z = s * s, cube = s * z, series = polynomial(z, LONG_LOG_32, LONG_LOG_64), tail;
      // Each sum is followed by what it lost, which is exact since its first term is the larger.
      if (sizeof(T) == 4) {
        tail = cube * (z * series + 1.0 / 12) + s_low * (z * 0.25 + 1);
        low = -0.0;
      } else {
        const T TWELFTH = 1.0 / 12, TWELFTH_REST = 4.625929269271485e-18;
        T cube_low = s * fma(s, s, -z) + fma(s, z, -cube);
        T rest = cube_low * TWELFTH + s_low * (z * (z * 0.0625 + 0.25) + 1);
        rest += cube * (z * series + TWELFTH_REST);
        tail = cube * TWELFTH + rest;
        low = fma(cube, TWELFTH, -tail) + rest;
      }
      T fraction = s + tail;
      low += s - fraction + tail;
      T whole = times_ln_2(e, true, (T)-0.0), high = whole + fraction;
      low = times_ln_2(e, false, whole - high + fraction + low);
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
