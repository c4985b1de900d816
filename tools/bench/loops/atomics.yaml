# Atomics on few addresses.
module: loops_atomics
kernels:
  byte_histogram:
    params: {bytes: "in u8[n]", counts: "out zeroed i32[256]"}
    over: {i: n}
    body: atomic_add(counts[bytes[i]], 1);

  value_histogram:
    params: {x: "in f32[n]", counts: "out zeroed i32[bins]"}
    over: {i: n}
    body: |
      i64 bin = (i64)(x[i] * bins);
      if (bin >= 0 && bin < bins) atomic_add(counts[bin], 1);

  grand_total:
    params: {x: "in f32[n]", total: "out zeroed f32[]"}
    over: {i: n}
    body: atomic_add(total, x[i]);

  cluster_sums:
    params:
      labels: in i32[n]
      points: in f32[n, depth]
      sums: out zeroed f32[clusters, depth]
    over: {i: n, d: depth}
    body: atomic_add(sums[labels[i], d], points[i, d]);

  embedding_gradient_bf16:
    params:
      words: in i64[tokens]
      changes: in bf16[tokens, depth]
      gradient: inout bf16[vocabulary, depth]
    over: {t: tokens, d: depth}
    body: atomic_add(gradient[words[t], d], changes[t, d]);
