# Exact arithmetic on floats, modulo a prime. A finite float is an integer times a power of two, so
# it has a residue, and a matrix that is singular has residues that are singular too. Any other has
# them only if the prime happens to divide its determinant's digits.
#
# A residue is a whole f64 of either sign, smaller than the prime.
import: [../detail/exponents.yaml]

constants:
  LINALG_PRIME: 123456789012419.0 # under 2^47, and far from the powers of two that data is full of

functions:
  reduced_residue:
    doc: For a whole number under 2^96. A multiple of the prime gives 0.
    params: {whole: f64}
    returns: f64
    body: return fma(-rint(whole * (1 / LINALG_PRIME)), LINALG_PRIME, whole);

  multiply_residues:
    params: {a: f64, b: f64}
    returns: f64
    body: |
      f64 rounded = a * b;
      return reduced_residue(rounded) + fma(a, b, -rounded);

  residue_of:
    doc: Of x times 2^1074, which is whole.
    params: {x: f64}
    returns: f64
    body: |
      i32 shift = max(binary_exponent(x) + 1022, 0);
      u64 digits = bitcast(u64, abs(x)) - ((u64)shift << 52);
      f64 power = 1;
      #pragma unroll 1
      for (i32 bit = 10; bit >= 0; bit--)
        power = multiply_residues(power, (shift >> bit & 1) != 0 ? 2 * power : power);
      return reduced_residue(multiply_residues(reduced_residue(copysign((f64)digits, x)), power));
