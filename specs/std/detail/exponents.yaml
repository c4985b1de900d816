# Powers of two in an f32 or an f64. Scaling by one changes no digit.
functions:
  binary_exponent:
    doc: The power of two in x; one below the least for zero and subnormal numbers.
    types: [T]
    params: {x: T}
    returns: i32
    body: |
      if (sizeof(T) == 4) return (i32)(bitcast(u32, x) >> 23 & 0xff) - 127;
      else return (i32)(bitcast(u64, x) >> 52 & 0x7ff) - 1023;

  exponent_limit:
    doc: Both 2 to this power and its reciprocal are normal numbers. The argument gives the type.
    types: [T]
    params: {like: T}
    returns: i32
    body: 'return sizeof(T) == 4 ? 126 : 1022;'

  power_of_two:
    doc: For the exponent of a normal number. The first argument gives the type.
    types: [T]
    params: {like: T, exponent: i32}
    returns: T
    body: |
      if (sizeof(T) == 4) return bitcast(T, (u32)(exponent + 127) << 23);
      else return bitcast(T, (u64)(exponent + 1023) << 52);

  unit_scale:
    doc: A power of two that brings x as near to 1 as it can, and whose reciprocal is exact.
    types: [T]
    params: {x: T}
    returns: T
    body: return power_of_two(x, -clamp(binary_exponent(x), -exponent_limit(x), exponent_limit(x)));
