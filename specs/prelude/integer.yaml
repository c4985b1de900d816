# Math on integers. As in NumPy, these divisions give 0 for a divisor of 0; `/` and `%` fault.
functions:
  floor_integer: &unchanged
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: return x;
  ceil_integer: *unchanged
  trunc_integer: *unchanged
  abs_unsigned: *unchanged

  sign_integer:
    <<: *one
    body: return (T)((i32)(x > 0) - (i32)is_negative(x));

  reciprocal_integer:
    <<: *one
    body: |
      return magnitude(x) == 1 ? x : (T)0;

  fmod_integer:
    <<: &two {types: [T], params: {x: T, y: T}, returns: T}
    body: |
      return y == 0 ? (T)0 : (T)(x % y);

  remainder_integer:
    <<: *two
    body: |
      T rest = fmod(x, y);
      return rest != 0 && is_negative(rest) != is_negative(y) ? (T)(rest + y) : rest;

  floor_divide_integer:
    <<: *two
    body: |
      if (y == 0) return 0;
      T quotient = (T)(x / y);
      bool rounded_up = is_negative(x) != is_negative(y) && (T)(quotient * y) != x;
      return (T)(quotient - (T)rounded_up);

  ceil_div_integer:
    <<: *two
    body: |
      T quotient = (T)(x / y);
      bool rounded_down = is_negative(x) == is_negative(y) && (T)(quotient * y) != x;
      return (T)(quotient + (T)rounded_down);

  power_integer:
    <<: *two
    body: |
      assert(!is_negative(y));  // NumPy refuses it too
      T result = 1;
      for (; y != 0; y = (T)(y >> 1)) {
        if ((y & 1) != 0) result = (T)(result * x);
        x = (T)(x * x);
      }
      return result;

  gcd_integer:
    <<: *two
    body: |
      if (sizeof(T) <= 4) return (T)binary_gcd((u32)magnitude(x), (u32)magnitude(y));
      return (T)binary_gcd(magnitude(x), magnitude(y));

  lcm_integer:
    <<: *two
    body: |
      if (sizeof(T) <= 4) return (T)least_multiple((u32)magnitude(x), (u32)magnitude(y));
      return (T)least_multiple(magnitude(x), magnitude(y));

  mul_mod_signed:
    types: [T]
    params: {x: T, y: T, m: T}
    returns: T
    body: |
      T rest = sizeof(T) == 4 ? (T)mul_mod((u32)magnitude(x), (u32)magnitude(y), (u32)magnitude(m))
                              : (T)mul_mod(magnitude(x), magnitude(y), magnitude(m));
      return (x < 0) != (y < 0) ? -rest : rest;

  ffs_integer:
    types: [T]
    params: {x: T}
    returns: i32
    body: |
      return x == 0 ? 0 : ctz(x) + 1;

  is_negative:
    types: [T]
    params: {x: T}
    returns: bool
    body: return is_signed(T) && x < 0;

  # Unlike abs, this is right for a type's least value.
  magnitude:
    types: [T]
    params: {x: T}
    returns: u64
    body: |
      return is_negative(x) ? 0 - (u64)x : (u64)x;

  # Stein's algorithm, because a GPU has no instruction for integer division. T is unsigned.
  binary_gcd:
    <<: *two
    body: |
      if (x == 0 || y == 0) return x | y;
      i32 twos = ctz(x | y);
      x >>= ctz(x);
      while (y != 0) {
        y >>= ctz(y);
        T lesser = min(x, y);
        y = max(x, y) - lesser;
        x = lesser;
      }
      return x << twos;

  least_multiple:
    <<: *two
    body: |
      return x == 0 ? x : x / binary_gcd(x, y) * y;

  # For extents, geometry and requirements, which refuse a call rather than wrap.
  exact_product:
    <<: *two
    body: |
      T product = x * y;
      assert(x == 0 || product / x == y);
      return product;
  square_exact:
    types: [T]
    params: {x: T}
    returns: T
    body: return exact_product(x, x);
  power_exact:
    <<: *two
    body: |
      assert(!is_negative(y));
      T result = 1;
      for (; y != 0; y = y >> 1) {
        if ((y & 1) != 0) result = exact_product(result, x);
        if (y > 1) x = exact_product(x, x);
      }
      return result;
  lcm_exact:
    <<: *two
    body: "return x == 0 ? x : abs(exact_product(x / gcd(x, y), y));"

  # For an operand of the other sign than a function works in.
  as_signed:
    params: {x: u64}
    returns: i64
    body: assert(x <= max_value(i64)); return (i64)x;
  as_unsigned:
    params: {x: i64}
    returns: u64
    body: assert(x >= 0); return (u64)x;
