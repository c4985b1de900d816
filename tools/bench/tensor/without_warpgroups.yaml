# It is built with `--skip-pass warpgroups`, which leaves the code that other GPUs run.
pipelines:
  plain:
    params: {a: "in f16[m, k]", b: "in f16[k, n]", y: "out f16[m, n]"}
    body: y = (f16)(a @ b);
