# The CPU's exponentials, hyperbolic functions and error functions. See cpu_floats.yaml.
constants:
  LN_10: 2.30258509299404568402
  LN_10_REST: -2.1707562233822494e-16

functions:
  reduce_by_ln_2:
    doc: Gives a shifted k for which x is k ln(2) + high + low.
    types: [T]
    params: {x: T, high: out T, low: out T}
    returns: T
    body: |
      T shifted = x * LOG2_E + shifter(x), k = unshifted(shifted);
      high = x - k * LN_2;
      low = k * -rest_in(x, LN_2, LN_2_REST);
      return shifted;

  small_exp:
    doc: Of high + low. It is off by under half a place until it rounds, so exact results come out.
    types: [T]
    params: {high: T, low: T}
    returns: T
    body: |
      T r = high + low;
      return 1 + (high + (r * r * polynomial(r, EXP_32, EXP_64) + low));

  exp_of_sum:
    types: [T]
    params: {x: T, little: T}
    returns: T
    body: |
      T high, low, shifted = reduce_by_ln_2(x, high, low);
      return times_two_to(small_exp(high, low + little), shifted);

  exp_on_cpu:
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: |
      T shifted = x * LOG2_E + shifter(x), k = unshifted(shifted);
      T r = x - k * LN_2 - k * rest_in(x, LN_2, LN_2_REST);
      return times_two_to(1 + r * (1 + r * polynomial(r, EXP_32, EXP_64)), shifted);

  exp2_on_cpu:
    <<: *one
    body: |
      T shifted = x + shifter(x), r = x - unshifted(shifted);
      return times_two_to(1 + r * polynomial(r, EXP2_32, EXP2_64), shifted);

  exp10_on_cpu:
    <<: *one
    body: |
      T product = x * LN_10;
      return exp_of_sum(product, x * rest_in(x, LN_10, LN_10_REST) + fma(x, (T)LN_10, -product));

  expm1_on_cpu:
    <<: *one
    body: |
      T high, low, shifted = reduce_by_ln_2(where(x < -40, (T)-40, x), high, low);
      T r = high + low, tail = r * r * polynomial(r, EXPM1_32, EXPM1_64) + low;
      T scale = with_exponent_added((T)1, shifted);
      T y = scale * tail + (scale * high + (scale - 1));
      // From here on, scale - 1 would round.
      if (x > (sizeof(T) == 4 ? 16.9 : 37))
        y = times_two_to(1 + (high + (tail - 1 / where(x < 80, scale, (T)INFINITY))), shifted);
      return copysign(y, x);

  hyperbolic:
    doc: (exp(x) + sign exp(-x)) / 2, for an x that is not negative.
    types: [T]
    params: {x: T, sign: T}
    returns: T
    body: |
      T high, low, shifted = reduce_by_ln_2(x, high, low), r = high + low, z = r * r;
      T even = z * polynomial(z, COSH_32, COSH_64);
      T odd = r * z * polynomial(z, SINH_32, SINH_64) + low;
      T up = with_exponent_added((T)0.5, shifted);
      T down = with_exponent_added(0.5 * sign, 2 * shifter(x) - shifted);
      T y = up + ((up - down) * high + ((up + down) * even + ((up - down) * odd + down)));
      if (sign < 0) y = (up - down) * odd + (up + down) * even + ((up - down) * high + (up + down));
      if (!(x < (sizeof(T) == 4 ? 80 : 700)))
        y = times_two_to(1 + (high + (even + odd)), shifted - 1);
      return y;

  sinh_on_cpu: {<<: *one, body: 'return copysign(hyperbolic(abs(x), (T)-1), x);'}
  cosh_on_cpu: {<<: *one, body: 'return hyperbolic(abs(x), (T)1);'}

  tanh_on_cpu:
    <<: *one
    doc: By the rule for a sum, since tanh(k ln(2) / 2) is (2^k - 1) / (2^k + 1).
    body: |
      T size = where(abs(x) > 20, (T)20, abs(x));
      T shifted = size * (2 * LOG2_E) + shifter(x), k = unshifted(shifted);
      T r = size - k * (LN_2 / 2), z = r * r, series = polynomial(z, TANH_32, TANH_64);
      T more = with_exponent_added((T)1, shifted) + 1, less = more - 2, y; // even if that rounds
      if (sizeof(T) == 4) {
        T small = r * z * series + r;
        y = (more * small + less) / (less * small + more);
      } else {
        // The quotient's remainder corrects it.
        T low = k * rest_in(x, LN_2 / -2, LN_2_REST / -2), tail = r * z * series + low;
        T small = r + tail, inverse = 1 / (less * small + more);
        y = (more * small + less) * inverse;
        T slope = more - y * less;
        y += (tail * slope + (r * slope + (less - y * more))) * inverse;
      }
      return times_sign(y, x);

  positive_erfc:
    <<: *one
    body: |
      T size = where(x > 30, (T)30, x), square = size * size;
      T high, low, shifted = reduce_by_ln_2(-square, high, low);
      T fall = small_exp(high, low - fma(size, size, -square));
      T t = 2 * size / (size + 3) - 1;
      T y = (fall * polynomial(t, ERFC_32, ERFC_64) + fall) / (2 * size + 1);
      return times_two_to(y, shifted);

  erfc_on_cpu:
    <<: *one
    body: |
      T y = positive_erfc(abs(x));
      return where(x < 0, 2 - y, y);

  erf_on_cpu:
    <<: *one
    body: |
      T y = x + x * polynomial(x * x, ERF_32, ERF_64);
      if (abs(x) > 1) y = copysign(1 - positive_erfc(where(abs(x) > 6, (T)6, abs(x))), x);
      return y;
