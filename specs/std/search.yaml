# The greatest elements along the middle axis of [outer, n, inner], and NumPy's searchsorted.
# Pipelines call them by name.
import: [detail/greatest.yaml, detail/order.yaml]

functions:
  comes_before:
    doc: As `precedes`, for any two types.
    types: [A, B]
    params: {a: A, b: B}
    returns: bool
    body: |
      if (is_complex(A) || is_complex(B)) return precedes((c128)a, (c128)b);
      else if (!is_float(A) && !is_float(B)) return a < b;
      else if (is_same(A, B)) return precedes(a, b);
      else return precedes((f64)a, (f64)b);

  find_place:
    doc: The number of steps depends only on n, so the threads of a warp keep together.
    types: [T, V]
    params: {sorted: "in T[n]", value: V, passes_equals: bool}
    returns: i64
    body: |
      i64 place = 0;
      for (i64 left = n; left > 0; left >>= 1) {
        T middle = sorted[place + (left - 1 >> 1)];
        bool passes = passes_equals ? !comes_before(value, middle) : comes_before(middle, value);
        place += passes ? left + 1 >> 1 : 0;
      }
      return place;

  place_before:
    <<: &place {types: [T, V], params: {sorted: "in T[n]", value: V}, returns: i64}
    body: return find_place(sorted, value, false);
  place_after:
    <<: *place
    body: return find_place(sorted, value, true);

pipelines:
  topk:
    doc: The k greatest of each line, greatest first, and where they were. NaN is the greatest.
    types: &real {T: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64]}
    params:
      x: in T[outer, n, inner]
      k: i64
      result: out T[outer, k, inner]
      indices: out i64[outer, k, inner]
    requires: &fitting [k <= n, n < 1 << 32]
    body: find_greatest(x, result, indices);

  argtopk:
    doc: The same, with the indices first. Equal values keep their order.
    types: *real
    params:
      x: in T[outer, n, inner]
      k: i64
      result: out i64[outer, k, inner]
      values: out T[outer, k, inner]
    requires: *fitting
    body: find_greatest(x, values, result);
