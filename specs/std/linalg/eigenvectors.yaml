# Eigenvalues and eigenvectors of general matrices, from the real Schur form by back substitution.
import: [common.yaml, scaling.yaml, schur.yaml, schur_windows.yaml]

functions:
  schur_eigenvalue:
    doc: The eigenvalue at place i, and the rows of its block.
    types: [T]
    params: {h: "in T[n, n]", i: i64, first: out i64, last: out i64}
    returns: complex(T)
    body: |
      first = i > 0 && h[i, i - 1] != 0 ? i - 1 : i;
      last = i + 1 < n && h[i + 1, i] != 0 ? i + 1 : i;
      if (first == last) return h[i, i];
      T d = h[last, last], gap = (h[first, first] - d) / 2, bc = h[first, last] * h[last, first];
      T discriminant = gap * gap + bc, root = sqrt(abs(discriminant));
      if (discriminant < 0) return complex(T)(d + gap, i == first ? root : -root);
      T far = gap + copysign(root, gap);
      return i == first || far == 0 ? d + far : d - bc / far;

  rough_magnitude:
    types: [C]
    params: {z: C}
    returns: real(C)
    body: return abs(z.real) + abs(z.imag);

  schur_eigenvector:
    doc: Solves (h - value) x = 0 from the eigenvalue's block upwards. No element of x passes 1.
    types: [T]
    params:
      h: in T[n, n]
      value: complex(T)
      first: i64
      x: out complex(T)[length]
    body: |
      i64 last = length - 1;
      x[last] = 1;
      if (first < last) {
        // Either row of the block gives the vector, and the larger one gives it accurately.
        complex(T) a = value - h[first, first], d = value - h[last, last];
        T b = h[first, last], c = h[last, first];
        T upper = rough_magnitude(a) + abs(b), lower = rough_magnitude(d) + abs(c);
        x[first] = upper > lower ? complex(T)(b / upper, 0) : d / lower;
        x[last] = upper > lower ? a / upper : complex(T)(c / lower, 0);
      }
      // A repeated eigenvalue makes a divisor vanish, and rounding could have made it this.
      T least = epsilon(T) * max(rough_magnitude(value), epsilon(T));
      for (i64 i = first - 1; i >= 0; i--) {
        bool is_pair = i > 0 && h[i, i - 1] != 0;
        complex(T) above = 0, side = 0, divisor = value - h[i, i];
        for (i64 j = i + 1; j < length; j++) {
          side += h[i, j] * x[j];
          if (is_pair) above += h[i - 1, j] * x[j];
        }
        complex(T) pivot = 1, beside = 0;
        if (is_pair) {
          complex(T) below = -h[i, i - 1];
          pivot = value - h[i - 1, i - 1];
          beside = -h[i - 1, i];
          if (rough_magnitude(below) > rough_magnitude(pivot)) {
            exchange_values(pivot, below);
            exchange_values(beside, divisor);
            exchange_values(above, side);
          }
          complex(T) factor = below / pivot;
          divisor -= factor * beside;
          side -= factor * above;
        }
        if (rough_magnitude(divisor) < least) divisor = least;
        x[i] = side / divisor;
        T size = rough_magnitude(x[i]);
        if (is_pair) {
          x[i - 1] = (above - beside * x[i]) / pivot;
          size = max(size, rough_magnitude(x[--i]));
        }
        for (i64 j = i; j < length && size > 1; j++) x[j] /= size;
      }

kernels:
  read_schur_forms:
    doc: A thread for each eigenvalue. x gets the eigenvectors of h, as far down as its subdiagonal.
    types: [T]
    params:
      h: in T[batch, n, n]
      scales: in T[batch]
      w: out complex(T)[batch, n]
      x: out complex(T)[batch, formed, formed]
    threads: [batch * n]
    block: [32]
    body: |
      i64 item = get_global_id(0) / n, place = get_global_id(0) % n, first, last;
      if (isnan(scales[item])) {
        w[item, place] = complex(T)(NAN, NAN);
        return;
      }
      complex(T) value = schur_eigenvalue(h[item], place, first, last);
      w[item, place] = value / scales[item];
      if (formed == 0) return;
      if (place + 1 < n) x[item, place + 1, place] = 0;
      schur_eigenvector(h[item], value, first, x[item, :last + 1, place]);

  transform_eigenvectors:
    doc: v = z x
    types: [T]
    params:
      z: in T[batch, n, n]
      x: in complex(T)[batch, n, n]
      scales: in T[batch]
      v: out complex(T)[batch, n, n]
    threads: [batch * n * n]
    body: |
      i64 place = get_global_id(0) % n, i = get_global_id(0) / n % n;
      i64 item = get_global_id(0) / n / n;
      bool failed = isnan(scales[item]);
      complex(T) total = failed ? complex(T)(NAN, NAN) : 0;
      for (i64 j = 0; j < (failed ? 0 : min(place + 2, n)); j++)
        total += z[item, i, j] * x[item, j, place];
      v[item, i, place] = total;

  normalize_eigenvectors:
    doc: Gives each column length 1, and makes its largest element real.
    types: [C]
    params:
      vectors: inout C[batch, n, n]
    threads: [batch * n]
    block: [32]
    body: |
      auto v = vectors[get_global_id(0) / n, :, get_global_id(0) % n];
      i64 peak = 0;
      real(C) largest = 0, squares = 0;
      for (i64 i = 0; i < n; i++) {
        real(C) size = abs(v[i]);
        if (size > largest) peak = i;
        largest = max(largest, size);
      }
      if (largest == 0) return;
      C phase = v[peak].imag == 0 ? C(1, 0) : conj(v[peak]) / largest;
      for (i64 i = 0; i < n; i++) {
        C scaled = v[i] / largest * phase;
        v[i] = i == peak ? C(scaled.real, 0) : scaled;
        squares += scaled.real * scaled.real + scaled.imag * scaled.imag;
      }
      for (i64 i = 0; i < n; i++) v[i] /= sqrt(squares);

  check_eigenvectors:
    doc: |
      Undoing the balancing can magnify a vector's error until it is no eigenvector. That sets info
      to 2. The matrix is `scaled` times 2^exponent.
    types: [T]
    params:
      scaled: in T[batch, n, n]
      exponents: in i32[batch]
      w: in complex(T)[batch, n]
      v: in complex(T)[batch, n, n]
      info: inout i32[batch]
    threads: [batch * n * n]
    body: |
      i64 place = get_global_id(0) % n, i = get_global_id(0) / n % n;
      i64 item = get_global_id(0) / n / n;
      complex(T) value = w[item, place] * power_of_two((T)0, -exponents[item]);
      complex(T) residual = -value * v[item, i, place];
      for (i64 j = 0; j < n; j++) residual += scaled[item, i, j] * v[item, j, place];
      T limit = max(0x1p-10, (T)(8 * n) * epsilon(T));
      if (isfinite(value) && !(rough_magnitude(residual) <= limit)) atomic_store(info[item], 2);

pipelines:
  decompose_general:
    doc: v may be empty.
    types: [T]
    params:
      a: in T[batch, n, n]
      w: out complex(T)[batch, n]
      v: out complex(T)[batch, formed, formed]
      info: out i32[batch]
    body: |
      auto h = empty(T, batch, n, n);
      auto z = empty(T, batch, formed, formed);
      auto x = empty(complex(T), batch, formed, formed);
      auto scales = empty(T, batch);
      if (n <= LINALG_SMALL_SCHUR)
        schur_by_threads(a, h, z, scales, count_teams(1, (n * n + formed * formed) * sizeof(T)));
      else
        schur_in_windows(a, h, z, scales);
      read_schur_forms(h, scales, w, x);
      transform_eigenvectors(z, x, scales, v);
      normalize_eigenvectors(v);
      info = isnan(scales) ? 1 : 0;
      if (formed == 0) return;
      auto exponents = empty(i32, batch);
      scale_matrices(a, h, exponents);
      check_eigenvectors(h, exponents, w, v, info);
      v = where(info[:, None, None] == 2, complex(T)(NAN, NAN), v);
