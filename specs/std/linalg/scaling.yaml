# Brings matrices to a scale where their products neither overflow nor vanish.
import: [../detail/exponents.yaml]

kernels:
  find_largest_exponents:
    doc: Of each matrix's finite elements.
    types: [T]
    params:
      a: in T[batch, m, n]
      exponents: inout i32[batch]
      parts: i64
    requires: [parts > 0]
    over: {item: batch, part: parts}
    body: |
      T largest = 0;
      for (i64 at = part; at < m * n; at += parts) {
        T size = abs(a[item, at / n, at % n]);
        if (isfinite(size)) largest = max(largest, size);
      }
      atomic_max(exponents[item], min(binary_exponent(largest), exponent_limit(largest)));

pipelines:
  scale_matrices:
    doc: a = scaled * 2^exponent, with the largest element of `scaled` near 1.
    types: [T, W]
    params:
      a: in T[batch, m, n]
      scaled: out W[batch, m, n]
      exponents: out i32[batch]
    body: |
      exponents = INT_MIN;
      find_largest_exponents(a, exponents, clamp(m * n / 16, 1, 16384));
      scaled = (W)a * power_of_two((W)0, -exponents[:, None, None]);
