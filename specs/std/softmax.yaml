# The softmax and the logarithm of its divisor, along the middle axis of [outer, n, inner].
# Pipelines call them by name, or as wide_NAME where the result has another type.
#
# Only a reduction along the last axis becomes part of its statement's kernel, so each has a case
# for rows.
import: [detail/logarithms.yaml]

constants:
  SOFTMAX_BLOCK: 128
  SOFTMAX_DEPTH: 16 # elements that a thread holds

functions:
  lowered_exp:
    doc: exp(value - most), in the float that T is worked in.
    types: [T]
    params: {value: T, most: T}
    returns: promoted(mean_type(T))
    body: return exp((promoted(mean_type(T)))value - (promoted(mean_type(T)))most);

  run_length:
    doc: How many neighbours a thread takes at once.
    params: {size: i32}
    returns: i32
    body: return min(16 / size, 8);

  finite_or_zero:
    doc: An infinite maximum is not taken off, since that would make a NaN of the infinity.
    types: [T]
    params: {value: T}
    returns: T
    body: |
      if (is_float(T)) return isfinite(value) ? value : (T)0;
      else return value;

kernels:
  softmax_in_registers:
    doc: |
      A few lanes of a warp hold a short row, so each element is loaded once and has one
      exponential.
    types: [T, R]
    params:
      lane_bits: i32
      x: in T[rows, n]
      result: out R[rows, n]
    overlap: [[x, result]]
    requires:
      - lane_bits >= 0 && lane_bits <= 5
      - n <= SOFTMAX_DEPTH << lane_bits && n % run_length(sizeof(T)) == 0
    grid: ["ceil_div(rows, SOFTMAX_BLOCK >> lane_bits)"]
    block: [SOFTMAX_BLOCK]
    body: |
      const i32 RUN = run_length(sizeof(T));
      i32 lanes = 1 << lane_bits, lane = get_local_id(0) & (lanes - 1);
      i64 row = get_global_id(0) >> lane_bits;
      promoted(mean_type(T)) own[SOFTMAX_DEPTH] = -INFINITY, most = -INFINITY, total = 0;
      #pragma unroll
      for (i32 i = 0; i < SOFTMAX_DEPTH; i += RUN) {
        i64 j = i * lanes + RUN * lane;
        if (row < rows && j + RUN <= n) {
          #pragma unroll
          for (i32 e = 0; e < RUN; e++) own[i + e] = x[row, j + e];
        }
      }
      #pragma unroll
      for (i32 i = 0; i < SOFTMAX_DEPTH; i++) most = fmax(most, own[i]);
      for (i32 bit = 1; bit < lanes; bit *= 2) most = fmax(most, warp_shuffle_xor(most, bit));
      #pragma unroll
      for (i32 i = 0; i < SOFTMAX_DEPTH; i++) {
        own[i] = exp(own[i] - most);
        total += own[i];
      }
      for (i32 bit = 1; bit < lanes; bit *= 2) total += warp_shuffle_xor(total, bit);
      auto share = 1 / total;
      #pragma unroll
      for (i32 i = 0; i < SOFTMAX_DEPTH; i += RUN) {
        i64 j = i * lanes + RUN * lane;
        if (row < rows && j + RUN <= n) {
          #pragma unroll
          for (i32 e = 0; e < RUN; e++) result[row, j + e] = (R)(own[i + e] * share);
        }
      }

pipelines:
  softmax:
    doc: The exponentials of each line, scaled to add up to 1.
    types: &real {T: [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64]}
    params:
      x: in T[outer, n, inner]
      result: out mean_type(T)[outer, n, inner]
    overlap: [[x, result]]
    body: wide_softmax(x, result);

  wide_softmax:
    types: [T, R]
    params:
      x: in T[outer, n, inner]
      result: out R[outer, n, inner]
    overlap: [[x, result]]
    body: |
      if (n == 0) return;
      if (!on_cpu()) {
        if (inner == 1 && n <= 32 * SOFTMAX_DEPTH && n % run_length(sizeof(T)) == 0) {
          softmax_in_registers(ceil_log2(ceil_div(n, SOFTMAX_DEPTH)), x[:, :, 0], result[:, :, 0]);
          return;
        }
      }
      if (inner == 1) {
        auto rows = x[:, :, 0];
        auto most = max(rows, axis=1, keepdims=true);
        auto share = 1 / sum(lowered_exp(rows, most), axis=1, keepdims=true);
        result[:, :, 0] = (R)(lowered_exp(rows, most) * share);
      } else {
        auto most = max(x, axis=1, keepdims=true);
        auto total = sum(lowered_exp(x, most), axis=1, keepdims=true);
        result = (R)(lowered_exp(x, most) / total);
      }

  logsumexp:
    doc: The logarithm of the sum of each line's exponentials.
    types: *real
    params:
      x: in T[outer, n, inner]
      result: out mean_type(T)[outer, inner]
    body: wide_logsumexp(x, result);

  wide_logsumexp:
    types: [T, R]
    params:
      x: in T[outer, n, inner]
      result: out R[outer, inner]
    body: |
      if (n == 0) {
        result = (R)-INFINITY;
      } else if (inner == 1) {
        auto rows = x[:, :, 0];
        auto most = max(rows, axis=1);
        auto total = sum(lowered_exp(rows, finite_or_zero(most[:, None])), axis=1);
        result[:, 0] = (R)(log(total) + finite_or_zero(most));
      } else {
        auto most = max(x, axis=1);
        auto total = sum(lowered_exp(x, finite_or_zero(most[:, None])), axis=1);
        result = (R)(log(total) + finite_or_zero(most));
      }
