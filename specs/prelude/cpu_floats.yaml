# What the CPU's math functions share. `NAME_on_cpu` takes the place of libm's NAME there.
#
# The compiler runs such a function on many lanes at once (lower/lanes.c). So it has no loop that
# stays and no early `return`. An `if` costs only its test unless some lane takes it, `where` works
# out both sides, and a math function that is called from here is libm's, lane by lane.
constants:
  # What is left of each after rounding it to f64.
  LN_2_REST: 2.3190468138462996e-17
  LOG2_E_REST: 2.0355273740931033e-17
  LOG10_E_REST: 1.098319650216765e-17
  HALF_PI_REST: 6.123233995736766e-17

functions:
  rest_in:
    doc: What is left of `value + rest` after rounding `value` to the type of `like`.
    types: [T]
    params: {like: T, value: f64, rest: f64}
    returns: T
    body: return (T)(value - (T)value + rest);

  horner:
    doc: A long polynomial's later terms go in two chains, which are half as long to wait for.
    types: [T]
    params: {x: T, c: "in T[n]"}
    returns: T
    body: |
      T total = c[n - 1];
      i64 last = n - 2;
      if (sizeof(T) == 8 && n >= 7) {
        T other = c[n - 2];
        last = 1 - n % 2;
        #pragma unroll
        for (i64 i = 1; i < (n - 1) / 2; i++) {
          total = total * (x * x) + c[n - 1 - 2 * i];
          other = other * (x * x) + c[n - 2 - 2 * i];
        }
        total = total * x + other;
      }
      #pragma unroll
      for (i64 i = last; i >= 0; i--) total = total * x + c[i];
      return total;

  polynomial:
    types: [T]
    params: {x: T, in_f32: "in f32[m]", in_f64: "in f64[n]"}
    returns: T
    body: |
      if (sizeof(T) == 4) return horner(x, in_f32);
      else return horner(x, in_f64);

  # A *shifted* number is a whole one plus this, which leaves it in the sum's lowest bits.
  shifter:
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: 'return sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;'

  unshifted: {<<: *one, body: return x - shifter(x);}

  is_odd:
    types: [T]
    params: {shifted: T}
    returns: bool
    body: |
      if (sizeof(T) == 4) return bitcast(i32, bitcast(u32, shifted) << 31) < 0;
      else return bitcast(i64, bitcast(u64, shifted) << 63) < 0;

  negated_by_second_bit:
    <<: &with_shifted {types: [T], params: {x: T, shifted: T}, returns: T}
    body: |
      if (sizeof(T) == 4) return times_sign(x, bitcast(T, bitcast(u32, shifted) << 30));
      else return times_sign(x, bitcast(T, bitcast(u64, shifted) << 62));

  times_sign:
    types: [T]
    params: {x: T, y: T}
    returns: T
    body: |
      if (sizeof(T) == 4) return bitcast(T, bitcast(u32, x) ^ (bitcast(u32, y) & 1u << 31));
      else return bitcast(T, bitcast(u64, x) ^ (bitcast(u64, y) & (u64)1 << 63));

  with_exponent_added:
    <<: *with_shifted
    doc: x 2^k, where both that and x are normal.
    body: |
      if (sizeof(T) == 4) return bitcast(T, bitcast(u32, x) + (bitcast(u32, shifted) << 23));
      else return bitcast(T, bitcast(u64, x) + (bitcast(u64, shifted) << 52));

  times_two_to:
    <<: *with_shifted
    doc: x 2^k for any k, where x is from 2^-8 to 2. If k is too large to matter, x may be anything.
    body: |
      const T NORMAL = sizeof(T) == 4 ? 118 : 1014;
      T k = unshifted(shifted), y = with_exponent_added(x, shifted);
      if (!(abs(k) <= NORMAL)) {
        T part = k * 0.5 + shifter(x), other = k - unshifted(part) + shifter(x);
        y = x * with_exponent_added((T)1, part) * with_exponent_added((T)1, other);
        y = where(abs(k) > 1.5 * NORMAL, where(k > 0, (T)INFINITY, (T)0), y);
      }
      return y;

  is_positive_normal:
    types: [T]
    params: {x: T}
    returns: bool
    body: |
      if (sizeof(T) == 4) return bitcast(i32, bitcast(u32, x) + (1u << 23)) >= 1 << 24;
      else return bitcast(i64, bitcast(u64, x) + ((u64)1 << 52)) >= (i64)1 << 53;

  split_normal:
    doc: Gives the f from 0.707 - 1 to 1.414 - 1 for which x is (1 + f) 2^exponent.
    types: [T]
    params: {x: T, exponent: out T}
    returns: T
    body: |
      if (sizeof(T) == 4) {
        const u32 LOW = 0x3f3504f3;
        u32 above = bitcast(u32, x) - LOW;
        exponent = (T)(bitcast(i32, above) >> 23);
        return bitcast(T, (above & 0x7fffff) + LOW) - 1;
      } else {
        // Before AVX-512, x86 converts no vector of 64-bit integers.
        const u64 LOW = 0x3fe6a09e667f3bcd;
        u64 above = bitcast(u64, x) + (0x3ff0000000000000 - LOW);
        exponent = bitcast(T, above >> 52 | 0x4330000000000000) - (0x1p52 + 1023);
        return bitcast(T, (above & 0xfffffffffffff) + LOW) - 1;
      }

  split_exponent:
    doc: The same for any x. Where its logarithm is not finite, that is the exponent.
    types: [T]
    params: {x: T, exponent: out T}
    returns: T
    body: |
      T f = split_normal(x, exponent);
      if (!is_positive_normal(x)) {
        f = split_normal(x * 0x1p54, exponent);
        T special = where(x == 0, (T)-INFINITY, where(x < 0, (T)NAN, x));
        exponent = where((x > 0) & (x < 1), exponent - 54, special);
      }
      return f;
