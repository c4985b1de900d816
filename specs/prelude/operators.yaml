# The operators under NumPy's names.
functions:
  add_bool:
    <<: &two {types: [T], params: {x: T, y: T}, returns: T}
    body: return x || y;
  add_any: {<<: *two, body: return (T)(x + y);}
  subtract_any: {<<: *two, body: return (T)(x - y);}
  multiply_bool: {<<: *two, body: return x && y;}
  multiply_any: {<<: *two, body: return (T)(x * y);}
  divide_float: {<<: *two, body: return x / y;}
  negative_any:
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: return (T)(-x);
  square_any: {<<: *one, body: return (T)(x * x);}
  conj_any: {<<: *one, body: return x;}

  bitwise_and_any: {<<: *two, body: return (T)(x & y);}
  bitwise_or_any: {<<: *two, body: return (T)(x | y);}
  bitwise_xor_any: {<<: *two, body: return (T)(x ^ y);}
  invert_bool: {<<: *one, body: return !x;}
  invert_integer: {<<: *one, body: return (T)(~x);}
  left_shift_integer: {<<: *two, body: return (T)(x << y);}
  right_shift_integer: {<<: *two, body: return (T)(x >> y);}

  logical_and_any:
    <<: &relation {types: [T], params: {x: T, y: T}, returns: bool}
    body: return !logical_not(x) && !logical_not(y);
  logical_or_any: {<<: *relation, body: return !logical_not(x) || !logical_not(y);}
  logical_xor_any: {<<: *relation, body: return logical_not(x) != logical_not(y);}
  logical_not_any: {types: [T], params: {x: T}, returns: bool, body: return x == (T)0;}

  abs_bool: {<<: *one, body: return x;}
  minimum_bool: {<<: *two, body: return x && y;}
  maximum_bool: {<<: *two, body: return x || y;}
  fmin_bool: {<<: *two, body: return x && y;}
  fmax_bool: {<<: *two, body: return x || y;}
