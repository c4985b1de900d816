# NumPy's running sums and products, and differences, along the middle axis of [outer, n, inner].
# Pipelines call them by name, or as wide_NAME where the result is not to be rounded to a narrow
# type.
import:
  - detail/fold.yaml
  - detail/operations.yaml
  - detail/prefix.yaml
  - detail/products.yaml
  - detail/totals.yaml

pipelines:
  scan:
    doc: Running results of an associative function that `identity` does not change.
    types: [T]
    params:
      f: fn(T, T) -> T
      identity: T
      x: in T[outer, n, inner]
      result: out T[outer, n, inner]
    body: prefix(as_it_is, f, as_it_is, identity, true, x, result);

  cumsum: &cumsum
    doc: The running sums of each line.
    types: &all {T: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128]}
    params:
      x: in T[outer, n, inner]
      result: out sum_type(T)[outer, n, inner]
    body: add_along_lines((promoted(sum_type(T)))x, result);
  cumprod: &cumprod
    <<: *cumsum
    doc: The running products of each line.
    body: multiply_along_lines((promoted(sum_type(T)))x, result);
  nancumsum: &nancumsum
    <<: *cumsum
    doc: The running sums of each line, with NaN as 0.
    body: add_along_lines((promoted(sum_type(T)))number_or(x, (T)0), result);
  nancumprod: &nancumprod
    <<: *cumsum
    doc: The running products of each line, with NaN as 1.
    body: multiply_along_lines((promoted(sum_type(T)))number_or(x, (T)1), result);

  diff:
    doc: The differences of neighbours in each line; for bool, whether they differ.
    types: *all
    params:
      x: in T[outer, n, inner]
      result: out T[outer, max(n - 1, 0), inner]
    body: wide_diff(x, result);

  wide_diff:
    types: [T, R]
    params:
      x: in T[outer, n, inner]
      result: out R[outer, max(n - 1, 0), inner]
    body: |
      if (n < 2) return;
      if (inner == 1) result[:, :, 0] = difference((R)x[:, 1:n, 0], (R)x[:, 0:n - 1, 0]);
      else result = difference((R)x[:, 1:n], (R)x[:, 0:n - 1]);

  add_along_lines:
    doc: The sums start from -0, since adding 0 would change a -0.
    <<: &any_result
      types: [T, R]
      params:
        x: in T[outer, n, inner]
        result: out R[outer, n, inner]
    body: |
      const T ZERO = negative((T)0);
      if (is_integer(T)) prefix(as_it_is, added, as_it_is, ZERO, false, x, result);
      else if (is_same(T, c128)) scan_totals(ComplexTotal64(ZERO, ZERO), x, result);
      else if (is_same(T, f64)) scan_totals(Total64(ZERO, ZERO), x, result);
      else if (is_same(T, c64) && on_cpu())
        prefix(converted, added, converted, (c128)ZERO, false, x, result);
      else if (is_same(T, c64)) scan_totals(ComplexTotal32(ZERO, ZERO), x, result);
      else if (on_cpu()) prefix(converted, added, converted, (f64)ZERO, false, x, result);
      else scan_totals(Total32(ZERO, ZERO), x, result);

  multiply_along_lines:
    <<: *any_result
    body: |
      if (is_integer(T)) prefix(as_it_is, multiplied, as_it_is, (T)1, false, x, result);
      else if (is_same(T, c128) || (is_same(T, c64) && on_cpu()))
        scan_products(ComplexProduct64(1, 0), x, result);
      else if (is_same(T, c64)) scan_products(ComplexProduct32(1, 0), x, result);
      else if (is_same(T, f64) || on_cpu()) scan_products(Product64(1, 0), x, result);
      else scan_products(Product32(1, 0), x, result);

  scan_totals:
    <<: &from_identity
      types: [T, R, A]
      params:
        identity: A
        x: in T[outer, n, inner]
        result: out R[outer, n, inner]
    body: prefix(total_of, merged_totals, sum_of, identity, false, x, result);

  scan_products:
    <<: *from_identity
    body: prefix(product_of, merged_products, value_of_product, identity, false, x, result);

  wide_cumsum: {<<: [*any_result, *cumsum]}
  wide_cumprod: {<<: [*any_result, *cumprod]}
  wide_nancumsum: {<<: [*any_result, *nancumsum]}
  wide_nancumprod: {<<: [*any_result, *nancumprod]}

functions:
  difference:
    types: [T]
    params: {later: T, earlier: T}
    returns: T
    body: |
      if (is_same(T, bool)) return later != earlier;
      else return subtract(later, earlier);
