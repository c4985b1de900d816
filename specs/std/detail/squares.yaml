# Sums of squares, which need twice the range of their type. So, as in Blue's algorithm for a norm,
# each is kept at three scales, and the end picks one that neither overflowed nor vanished. Where a
# float has the range by itself, the functions take that in place of the struct.
import: [fold.yaml, operations.yaml]

structs:
  Squares32: {plain: f32, shrunk: f32, grown: f32}
  Squares64: {plain: f64, shrunk: f64, grown: f64}

functions:
  square_growth:
    doc: The factor between the scales, before squaring. The argument gives the type.
    types: [F]
    params: {like: F}
    returns: F
    body: |
      if (sizeof(F) == 4) return 0x1p88;
      else return 0x1p600;

  clear_squares:
    doc: Adding -0 changes nothing, so the compiler leaves that addition out.
    types: [S]
    params: {squares: out S}
    body: |
      if (is_float(S)) squares = -0.0;
      else squares = S(-0.0, -0.0, -0.0);

  merged_squares:
    types: [S]
    params: {a: S, b: S}
    returns: S
    body: |
      if (is_float(S)) return a + b;
      else return S(a.plain + b.plain, a.shrunk + b.shrunk, a.grown + b.grown);

  plus_square:
    types: [G]
    params: {total: real(G), value: G, weight: real(G)}
    returns: real(G)
    body: |
      if (!is_complex(G)) return fma(value * weight, value, total);
      else return fma(value.imag * weight, value.imag, fma(value.real * weight, value.real, total));

  add_square:
    doc: Adds weight * abs(value)^2.
    types: [S, G]
    params: {squares: inout S, value: G, weight: real(G)}
    body: |
      if (is_float(S)) {
        squares = plus_square(squares, value, weight);
      } else {
        real(G) growth = square_growth(weight);
        G counted = weight > 0 ? value : 0; // a value that has grown to infinity would make NaN
        squares = S(plus_square(squares.plain, counted, weight),
                    plus_square(squares.shrunk, counted * (1 / growth), weight),
                    plus_square(squares.grown, counted * growth, weight));
      }

  scaled_squares:
    doc: The sum is the result times the square of `scale`.
    types: [S, F]
    params: {squares: S, scale: out F}
    returns: F
    body: |
      if (is_float(S)) {
        scale = 1;
        return squares;
      } else {
        F growth = square_growth(squares.plain);
        bool is_large = !isfinite(squares.plain), is_small = squares.plain < 1 / growth;
        scale = is_large ? growth : is_small ? 1 / growth : 1;
        return is_large ? squares.shrunk : is_small ? squares.grown : squares.plain;
      }

  squares_of:
    types: [T, S]
    params: {value: T, unused: i64}
    returns: S
    body: |
      S squares;
      clear_squares(squares);
      if (is_float(S)) add_square(squares, (S)value, (S)1);
      else add_square(squares, value, (T)1);
      return squares;

  root_of_squares:
    types: [S, R]
    params: {squares: S, unused: i64}
    returns: R
    body: |
      if (is_float(S)) return (R)sqrt(squares);
      R scale, total = scaled_squares(squares, scale);
      return sqrt(total) * scale;

pipelines:
  find_lengths:
    doc: The 2-norm of each line of f32 or f64.
    types: [T]
    params:
      x: in T[outer, n, inner]
      result: out T[outer, inner]
    body: |
      if (is_same(T, f64))
        fold(squares_of, merged_squares, root_of_squares, Squares64(), false, x, result);
      else if (on_cpu())
        fold(squares_of, merged_squares, root_of_squares, (f64)0, false, x, result);
      else
        fold(squares_of, merged_squares, root_of_squares, Squares32(), false, x, result);
