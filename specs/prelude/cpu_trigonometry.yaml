# The CPU's trigonometric functions and their inverses. See cpu_floats.yaml.
functions:
  is_huge_angle:
    doc: Whether three parts of pi / 2 are too few for it.
    types: [T]
    params: {x: T}
    returns: bool
    body: 'return abs(x) > (sizeof(T) == 4 ? 1e5 : 1e12);'

  reduce_by_half_pi:
    doc: Gives a shifted k for which x is k pi / 2 + high + low.
    types: [T]
    params: {x: T, high: out T, low: out T}
    returns: T
    body: |
      const T THIRD = sizeof(T) == 4 ? -1.7151245100058819e-15 : -1.4973849048591698e-33;
      T shifted = x * (1 / HALF_PI) + shifter(x), k = unshifted(shifted);
      T second = rest_in(x, HALF_PI, HALF_PI_REST);
      T exact = x - k * HALF_PI, product = k * second;
      high = exact - product;
      low = exact - high - k * second - k * THIRD;
      return shifted;

  sine_in_quadrant:
    types: [T]
    params: {high: T, low: T, shifted: T}
    returns: T
    body: |
      T z = high * high;
      T sine = high + (high * z * polynomial(z, SIN_32, SIN_64) + low);
      T cosine = 1 + (z * polynomial(z, COS_32, COS_64) - high * low);
      return negated_by_second_bit(where(is_odd(shifted), cosine, sine), shifted);

  sin_on_cpu:
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: |
      T high, low, shifted = reduce_by_half_pi(abs(x), high, low);
      T y = times_sign(sine_in_quadrant(high, low, shifted), x);
      if (is_huge_angle(x)) y = sin(x);
      return y;

  cos_on_cpu:
    <<: *one
    body: |
      T high, low, shifted = reduce_by_half_pi(x, high, low);
      T y = sine_in_quadrant(high, low, shifted + 1);
      if (is_huge_angle(x)) y = cos(x);
      return y;

  tan_on_cpu:
    <<: *one
    body: |
      T high, low, shifted = reduce_by_half_pi(abs(x), high, low), z = high * high;
      if (sizeof(T) == 8) low += low * z;
      T y = high * z * polynomial(z, TAN_32, TAN_64) + low + high;
      y = times_sign(where(is_odd(shifted), -1 / y, y), x);
      if (is_huge_angle(x)) y = tan(x);
      return y;

  past_right_angles:
    doc: count pi / 2 + x + x^3 series, where `square` is x^2 or a multiple.
    types: [T]
    params: {count: T, x: T, square: T, series: T}
    returns: T
    body: |
      T tail = x * square * series + count * rest_in(x, HALF_PI, HALF_PI_REST);
      return count * HALF_PI + x + tail;

  arc_from_sine:
    doc: |
      count pi / 2 + asin(x) up to a half, and past that count pi / 2 + acos(abs(x)), which is twice
      the arcsine of something smaller. The second term has the sign of `sign`.
    types: [T]
    params: {count: T, sign: T, x: T}
    returns: T
    body: |
      bool is_near = abs(x) <= 0.5;
      T z = where(is_near, x * x, 0.5 - 0.5 * abs(x));
      T first = times_sign(where(is_near, abs(x), 2 * sqrt(z)), sign);
      return past_right_angles(count, first, z, polynomial(z, ASIN_32, ASIN_64));

  asin_on_cpu:
    <<: *one
    body: |
      bool is_near = abs(x) <= 0.5;
      T y = arc_from_sine(where(is_near, (T)0, (T)1), where(is_near, (T)0, (T)-0.0), x);
      return times_sign(y, x);

  acos_on_cpu:
    <<: *one
    body: |
      bool is_near = abs(x) <= 0.5;
      T count = where(is_near, (T)1, where(x < 0, (T)2, (T)0));
      return arc_from_sine(count, where(is_near, -x, x), x);

  arc_from_tangent:
    types: [T]
    params: {count: T, x: T}
    returns: T
    body: return past_right_angles(count, x, x * x, polynomial(x * x, ATAN_32, ATAN_64));

  atan_on_cpu:
    <<: *one
    body: |
      T size = abs(x);
      T y = arc_from_tangent(where(size > 1, (T)1, (T)0), where(size > 1, -1 / size, size));
      return times_sign(y, x);

  atan2_on_cpu:
    types: [T]
    params: {y: T, x: T}
    returns: T
    body: |
      bool is_steep = abs(y) > abs(x);
      T ratio = where(is_steep, -abs(x), abs(y)) / where(is_steep, abs(y), abs(x));
      // Two zeros, or two infinities.
      ratio = where(abs(x) == abs(y), where(x == 0, (T)0, (T)1), ratio);
      T count = where(is_steep, (T)1, where(signbit(x), (T)2, (T)0));
      return times_sign(arc_from_tangent(count, times_sign(ratio, x)), y);
