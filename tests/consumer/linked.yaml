# Reaches for all that a library may: tables of each width, libm, libgcc, libkiln and its own steps.
constants:
  BYTES: {type: "u8[3]", value: [1, 2, 3]}
  SHORTS: {type: "i16[3]", value: [10, 20, 30]}
kernels:
  show:
    params: {k: i64, total: "in f64[]"}
    over: {i: 1}
    body: |
      u64 large = mul_mod((u64)k << 61, (u64)1000003, 18446744073709551557 - (u64)k);
      printf("%d %d %.6f %.4f %u\n", BYTES[k], SHORTS[k], total, tgamma(k + 0.123f), large);
pipelines:
  all:
    params: {k: i64}
    body: show(k, sum(sin(arange(100) * (f64)0.37 + k)));
