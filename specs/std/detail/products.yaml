# Products of floats as fraction * 2^exponent, so that however the factors are grouped, only the
# result can overflow or vanish. Zeros, infinities and NaNs stay in the fraction.
import: [exponents.yaml, operations.yaml]

structs:
  Product32: {fraction: f32, exponent: i64}
  Product64: {fraction: f64, exponent: i64}
  ComplexProduct32: {fraction: c64, exponent: i64}
  ComplexProduct64: {fraction: c128, exponent: i64}

functions:
  larger_part:
    types: [F]
    params: {value: F}
    returns: real(F)
    body: |
      if (is_complex(F)) return max(abs(value.real), abs(value.imag));
      else return value;

  normalized:
    doc: The same product with a fraction near 1.
    types: [A]
    params: {product: A}
    returns: A
    body: |
      auto size = larger_part(product.fraction);
      i32 exponent = min(binary_exponent(size), exponent_limit(size));
      return A(product.fraction * power_of_two(size, -exponent), product.exponent + exponent);

  product_of:
    types: [T, A]
    params: {value: T, unused: i64}
    returns: A
    body: |
      A product;
      assign(product.fraction, value);
      // A value of a type with far less range is near enough to 1 as it is.
      if (sizeof(T) < sizeof(product.fraction) && !is_same(T, bf16)) return product;
      else return normalized(product);

  merged_products:
    types: [A]
    params: {a: A, b: A}
    returns: A
    body: return normalized(A(a.fraction * b.fraction, a.exponent + b.exponent));

  value_of_product:
    types: [A, R]
    params: {product: A, unused: i64}
    returns: R
    body: |
      auto like = larger_part(product.fraction);
      i32 limit = 2 * exponent_limit(like), exponent = (i32)clamp(product.exponent, -limit, limit);
      return (R)(product.fraction * power_of_two(like, exponent >> 1) *
                 power_of_two(like, exponent - (exponent >> 1)));
