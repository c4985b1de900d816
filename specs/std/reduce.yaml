# NumPy's reductions, along the middle axis of [outer, n, inner]. Pipelines call them by name, or
# as wide_NAME where the result is not to be rounded to a narrow type.
import:
  - detail/fold.yaml
  - detail/operations.yaml
  - detail/order.yaml
  - detail/products.yaml
  - detail/totals.yaml

structs:
  # The first place of the least key so far.
  Least32: {key: u32, index: i64}
  Least64: {key: u64, index: i64}
  Least128: {key: u64, minor: u64, index: i64}

functions:
  smaller:
    <<: &two {types: [T], params: {a: T, b: T}, returns: T}
    body: return minimum(a, b);
  larger: {<<: *two, body: "return maximum(a, b);"}
  smaller_number: {<<: *two, body: "return fmin(a, b);"}
  larger_number: {<<: *two, body: "return fmax(a, b);"}

  is_nonzero:
    types: [T]
    params: {value: T, unused: i64}
    returns: bool
    body: return !logical_not(value);

  extreme:
    doc: The value that no other is beyond, upwards or downwards. The argument gives the type.
    types: [T]
    params: {like: T, upwards: bool}
    returns: T
    body: |
      f32 infinity = upwards ? INFINITY : -INFINITY;
      if (is_complex(T)) return T(infinity, infinity);
      else if (is_float(T)) return (T)infinity;
      else return upwards ? max_value(T) : min_value(T);

  place_key:
    doc: The first NaN wins either way, so its key is the least.
    types: [T, A]
    params: {value: T, index: i64, flip: u64, place: out A}
    body: |
      u64 keep = is_missing(value) ? 0 : max_value(u64);
      place.index = index;
      if (is_same(A, Least32)) place.key = (u32)((key_bits(value, 0) ^ flip) & keep);
      else place.key = (key_bits(value, 64) ^ flip) & keep;
      if (is_same(A, Least128)) place.minor = (key_bits(value, 0) ^ flip) & keep;

  rising_key:
    <<: &key {types: [T, A], params: {value: T, index: i64}, returns: A}
    body: |
      A place;
      place_key(value, index, 0, place);
      return place;
  falling_key:
    <<: *key
    body: |
      A place;
      place_key(value, index, max_value(u64), place);
      return place;

  number_key:
    doc: A NaN loses to every number, and has no index.
    types: [T, A]
    params: {value: T, index: i64, flip: u64, place: out A}
    body: |
      place_key(value, index, flip, place);
      if (!is_missing(value)) return;
      place.key = ~place.key;
      place.index = max_value(i64);
      if (is_same(A, Least128)) place.minor = max_value(u64);

  rising_number_key:
    <<: *key
    body: |
      A place;
      number_key(value, index, 0, place);
      return place;
  falling_number_key:
    <<: *key
    body: |
      A place;
      number_key(value, index, max_value(u64), place);
      return place;

  first_least:
    types: [A]
    params: {a: A, b: A}
    returns: A
    body: |
      bool wins_tie = b.index < a.index;
      if (is_same(A, Least128)) wins_tie = b.minor == a.minor ? wins_tie : b.minor < a.minor;
      return (b.key == a.key ? wins_tie : b.key < a.key) ? b : a;

  its_index:
    types: [A]
    params: {place: A, unused: i64}
    returns: i64
    body: return place.index;

  index_of_number:
    types: [A]
    params: {place: A, unused: i64}
    returns: i64
    body: |
      bool line_has_a_number = place.index != max_value(i64);
      assert(line_has_a_number);
      return place.index;

pipelines:
  reduce:
    doc: Combines each line, in order, with an associative function that `identity` does not change.
    types: [T]
    params:
      f: fn(T, T) -> T
      identity: T
      x: in T[outer, n, inner]
      result: out T[outer, inner]
    body: fold(converted, f, as_it_is, identity, true, x, result);

  sum: &sum
    doc: The sum of each line.
    types: &all {T: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128]}
    params:
      x: in T[outer, n, inner]
      result: out sum_type(T)[outer, inner]
    body: add_lines(x, result);
  prod: &prod
    <<: *sum
    doc: The product of each line.
    body: multiply_lines(x, result);
  nansum: &nansum
    <<: *sum
    doc: The sum of each line, without its NaNs.
    body: |
      if (is_float(T) || is_complex(T)) add_lines(number_or(x, (T)0), result);
      else add_lines(x, result);
  nanprod: &nanprod
    <<: *sum
    doc: The product of each line, without its NaNs.
    body: |
      if (is_float(T) || is_complex(T)) multiply_lines(number_or(x, (T)1), result);
      else multiply_lines(x, result);

  add_lines:
    <<: &any_result
      types: [T, R]
      params:
        x: in T[outer, n, inner]
        result: out R[outer, inner]
    body: |
      if (is_integer(R)) fold(converted, added, converted, (R)0, false, x, result);
      else add_floats(false, x, result);

  multiply_lines:
    <<: *any_result
    body: |
      if (is_integer(R)) fold(converted, multiplied, converted, (R)1, false, x, result);
      else if (is_same(T, c128) || (is_same(T, c64) && on_cpu()))
        fold_products(ComplexProduct64(1, 0), x, result);
      else if (is_same(T, c64)) fold_products(ComplexProduct32(1, 0), x, result);
      else if (is_same(T, f64) || on_cpu()) fold_products(Product64(1, 0), x, result);
      else fold_products(Product32(1, 0), x, result);

  fold_products:
    types: [T, R, A]
    params:
      one: A
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: fold(product_of, merged_products, value_of_product, one, false, x, result);

  wide_sum: {<<: [*any_result, *sum]}
  wide_prod: {<<: [*any_result, *prod]}
  wide_nansum: {<<: [*any_result, *nansum]}
  wide_nanprod: {<<: [*any_result, *nanprod]}

  min: &extreme
    doc: The least of each line, or NaN if it has one.
    types: *all
    params:
      x: in T[outer, n, inner]
      result: out T[outer, inner]
    requires: [n > 0]
    body: fold(converted, smaller, converted, (promoted(T))extreme((T)0, true), false, x, result);
  max:
    <<: *extreme
    doc: The greatest of each line, or NaN if it has one.
    body: fold(converted, larger, converted, (promoted(T))extreme((T)0, false), false, x, result);
  nanmin:
    <<: *extreme
    doc: The least number of each line, or NaN if it has none.
    body: |
      if (is_float(T) || is_complex(T))
        fold(converted, smaller_number, converted, (promoted(T))NAN, false, x, result);
      else
        fold(converted, smaller, converted, (promoted(T))max_value(T), false, x, result);
  nanmax:
    <<: *extreme
    doc: The greatest number of each line, or NaN if it has none.
    body: |
      if (is_float(T) || is_complex(T))
        fold(converted, larger_number, converted, (promoted(T))NAN, false, x, result);
      else
        fold(converted, larger, converted, (promoted(T))min_value(T), false, x, result);

  any: &vote
    doc: Whether each line has a value that is not zero.
    types: *all
    params: &votes
      x: in T[outer, n, inner]
      result: out bool[outer, inner]
    body: count_votes(false, x, result);
  all:
    <<: *vote
    doc: Whether each line is free of zeros.
    body: count_votes(true, x, result);

  count_votes:
    doc: A sign makes no difference, so integers of one size share their kernels.
    <<: &ballot {types: [T], params: {needs_all: bool, <<: *votes}}
    body: |
      if (!is_integer(T) || !is_signed(T)) fold_votes(needs_all, x, result);
      else if (sizeof(T) == 1) fold_votes(needs_all, bitcast(u8, x), result);
      else if (sizeof(T) == 2) fold_votes(needs_all, bitcast(u16, x), result);
      else if (sizeof(T) == 4) fold_votes(needs_all, bitcast(u32, x), result);
      else fold_votes(needs_all, bitcast(u64, x), result);

  fold_votes:
    <<: *ballot
    body: |
      if (needs_all) fold(is_nonzero, smaller, as_it_is, true, false, x, result);
      else fold(is_nonzero, larger, as_it_is, false, false, x, result);

  argmin: &place
    doc: The index of each line's first NaN, or else of its first least value.
    types: *all
    params:
      x: in T[outer, n, inner]
      result: out i64[outer, inner]
    requires: [n > 0]
    body: find_extreme(false, false, x, result);
  argmax:
    <<: *place
    doc: The index of each line's first NaN, or else of its first greatest value.
    body: find_extreme(true, false, x, result);
  nanargmin:
    <<: *place
    doc: The index of each line's first least number. A line with only NaNs is a fault.
    body: find_extreme(false, is_float(T) || is_complex(T), x, result);
  nanargmax:
    <<: *place
    doc: The index of each line's first greatest number. A line with only NaNs is a fault.
    body: find_extreme(true, is_float(T) || is_complex(T), x, result);

  find_extreme:
    types: [T]
    params:
      greatest: bool
      skips_nan: bool
      x: in T[outer, n, inner]
      result: out i64[outer, inner]
    body: |
      const u64 KEY = max_value(u64);
      const i64 INDEX = max_value(i64);
      if (sizeof(T) <= 4)
        find_least_key(Least32(max_value(u32), INDEX), greatest, skips_nan, x, result);
      else if (sizeof(T) == 8) find_least_key(Least64(KEY, INDEX), greatest, skips_nan, x, result);
      else find_least_key(Least128(KEY, KEY, INDEX), greatest, skips_nan, x, result);

  find_least_key:
    types: [T, A]
    params:
      none: A
      falling: bool
      skips_nan: bool
      x: in T[outer, n, inner]
      result: out i64[outer, inner]
    body: |
      if (skips_nan && falling)
        fold(falling_number_key, first_least, index_of_number, none, false, x, result);
      else if (skips_nan)
        fold(rising_number_key, first_least, index_of_number, none, false, x, result);
      else if (falling) fold(falling_key, first_least, its_index, none, false, x, result);
      else fold(rising_key, first_least, its_index, none, false, x, result);
