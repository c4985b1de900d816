# The layers of neural networks. docs/nn.md is the manual.
#
# The activations often run beside a tensor core, where each instruction shows. So they have no
# branch, and use the GPU's approximate exponential and quotient.
module: nn
import: [std/nn/attention]

constants:
  NN_LOG2_E: 1 / log(2.0)
  NN_GELU_SLOPE: -2 * sqrt(2 / M_PI) * NN_LOG2_E

functions:
  gelu:
    doc: x times the normal distribution's probability of less than x.
    <<: &activation {params: {x: f32}, returns: f32}
    body: |
      // The tail beyond `size` is 2^(size p - 1), which is 0 from 16 on. p is fitted on 0 to 6 by
      // `solve` of tools/fit_polynomials.py, for the least error in max(size, 1) times the tail.
      f32 size = min(abs(x), 16);
      f32 p = -2.29411239e-06;
      p = p * size + 3.32248419e-05;
      p = p * size - 1.58760246e-04;
      p = p * size - 1.97998685e-04;
      p = p * size + 7.13521056e-03;
      p = p * size - 5.25393635e-02;
      p = p * size - 4.59196448e-01;
      p = p * size - 1.15110624e+00;
      return where(x < 0, 0, x) - size * exp2(p * size - 1);

  gelu_tanh:
    doc: GPT-2's form of gelu, x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2.
    <<: *activation
    body: return nn_gate(x, x * (0.044715 * NN_GELU_SLOPE * (x * x) + NN_GELU_SLOPE));

  silu:
    doc: x / (1 + exp(-x)).
    <<: *activation
    body: return nn_gate(x, x * -NN_LOG2_E);

  nn_gate:
    doc: x / (1 + 2^power). An x of -infinity gives -0, and a NaN comes through the power.
    params: {x: f32, power: f32}
    returns: f32
    body: return __fdividef(max(x, -128), 1 + exp2(power));

kernels:
  softmax_rows:
    doc: The exponentials of each row, scaled to add up to 1.
    types: &floats {T: [f16, bf16, f32]}
    params:
      x: in T[rows, d]
      y: out T[rows, d]
    over: {r: rows}
    body: |
      if (d == 0) return;
      auto e = exp(x[r] - max(x[r]));
      y[r] = (T)(e * (1 / sum(e)));

  rmsnorm:
    doc: Each row over the root of eps plus its mean square, times w.
    types: *floats
    params:
      x: in T[rows, d]
      w: in T[d]
      eps: f32
      y: out T[rows, d]
    over: {r: rows}
    body: y[r] = (T)(x[r] * rsqrt(sum(x[r] * x[r]) / d + eps) * w);

  layernorm:
    doc: Each row less its mean, over the root of eps plus its variance, times w, plus b.
    types: *floats
    params:
      x: in T[rows, d]
      w: in T[d]
      b: in T[d]
      eps: f32
      y: out T[rows, d]
    over: {r: rows}
    body: |
      f32 centre = sum(x[r]) / d;
      f32 scale = rsqrt(sum(square(x[r] - centre)) / d + eps);
      y[r] = (T)fma((x[r] - centre) * scale, w, b);

pipelines:
  attention:
    doc: |
      For each head, softmax(scale q k') v. A group of heads shares its keys and values. If it is
      causal, the last query sees every key, and each earlier one sees one fewer.
    types: *floats
    params:
      q: in T[batch, heads, n, d]
      k: in T[batch, groups, m, d]
      v: in T[batch, groups, m, d]
      scale: f32
      causal: bool
      o: out T[batch, heads, n, d]
    requires: [d <= 256, scale > 0, "groups > 0 ? heads % groups == 0 : heads == 0"]
    body: |
      if (batch == 0 || heads == 0 || n == 0 || d == 0) return;
      if (d <= 64) attend_at_depth(q, k, v, scale, causal, 64, o);
      else if (d <= 128) attend_at_depth(q, k, v, scale, causal, 128, o);
      else attend_at_depth(q, k, v, scale, causal, 256, o);
