# Small steps that reductions and scans share.
import: [order.yaml]

functions:
  added:
    <<: &two {types: [A], params: {a: A, b: A}, returns: A}
    body: return add(a, b);
  multiplied:
    <<: *two
    body: return multiply(a, b);

  number_or:
    types: [T]
    params: {value: T, otherwise: T}
    returns: T
    body: 'return is_missing(value) ? otherwise : value;'

  assign:
    doc: A cast to a type that has no name here, such as a field's.
    types: [T, R]
    params: {target: out R, value: T}
    body: |
      if (is_same(T, R)) target = value;
      else target = (R)value;

  rounding_error:
    doc: What an integer loses on becoming an f64, which holds that loss exactly.
    types: [T]
    params: {value: T}
    returns: f64
    body: |
      if (!is_integer(T) || sizeof(T) < 8) return -0.0;
      else return ((f64)(value >> 32) * 0x1p32 - (f64)value) + (f64)(u32)value;
