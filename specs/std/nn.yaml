# The layers of neural networks. docs/nn.md is the manual.
#
# The activations often run beside a tensor core, where each instruction shows. So they have no
# branch, and use the GPU's approximate exponential and quotient.
module: nn
import: [std/nn/attention, std/nn/norms]

constants:
  NN_LOG2_E: 1 / log(2.0)
  NN_HALF_ROOT_2: sqrt(0.5)
  NN_DENSITY: 1 / sqrt(2 * M_PI)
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

  nn_gate_slope:
    doc: The derivative of that, where `rise` is the derivative of -power / log2(e).
    params: {x: f32, power: f32, rise: f32}
    returns: f32
    body: |
      f32 small = exp2(-abs(power)), share = 1 / (1 + small);
      f32 change = small == 0 ? 0 : x * rise * small * share * share;
      return (power > 0 ? small * share : share) + change;

kernels:
  gelu_rows:
    doc: gelu of each element.
    types: &floats {T: [f16, bf16, f32]}
    <<: &each {params: {x: "in T[rows, d]", y: "out T[rows, d]"}, over: {r: rows, c: d}}
    backward: gelu_rows_backward
    body: y[r, c] = (T)gelu(x[r, c]);

  gelu_tanh_rows:
    doc: gelu_tanh of each element.
    types: *floats
    <<: *each
    backward: gelu_tanh_rows_backward
    body: y[r, c] = (T)gelu_tanh(x[r, c]);

  silu_rows:
    doc: silu of each element.
    types: *floats
    <<: *each
    backward: silu_rows_backward
    body: y[r, c] = (T)silu(x[r, c]);

  gelu_rows_backward:
    <<: &each_backward
      types: *floats
      params: {x: "in T[rows, d]", grad_y: "in T[rows, d]", grad_x: "out T[rows, d]"}
      over: {r: rows, c: d}
    body: |
      f32 v = x[r, c], density = exp(-v * v / 2) * NN_DENSITY;
      f32 slope = erfc(v * -NN_HALF_ROOT_2) / 2 + (density == 0 ? 0 : v * density);
      grad_x[r, c] = (T)(grad_y[r, c] * slope);

  gelu_tanh_rows_backward:
    <<: *each_backward
    body: |
      f32 v = x[r, c], bend = 0.044715 * v * v;
      f32 rise = (1 + 3 * bend) * (-NN_GELU_SLOPE / NN_LOG2_E);
      grad_x[r, c] = (T)(grad_y[r, c] * nn_gate_slope(v, v * (1 + bend) * NN_GELU_SLOPE, rise));

  silu_rows_backward:
    <<: *each_backward
    body: grad_x[r, c] = (T)(grad_y[r, c] * nn_gate_slope(x[r, c], x[r, c] * -NN_LOG2_E, 1));

  softmax_rows_backward:
    types: *floats
    params: {y: "in T[rows, d]", grad_y: "in T[rows, d]", grad_x: "out T[rows, d]"}
    over: {r: rows}
    body: grad_x[r] = (T)(y[r] * (grad_y[r] - sum(y[r] * grad_y[r])));

  softmax_rows:
    doc: The exponentials of each row, scaled to add up to 1.
    types: *floats
    backward: softmax_rows_backward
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
    backward: rmsnorm_backward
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
    backward: layernorm_backward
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
  rmsnorm_backward:
    types: *floats
    params: &norm_backward
      x: in T[rows, d]
      w: in T[d]
      eps: f32
      grad_y: in T[rows, d]
      grad_x: out T[rows, d]
      grad_w: out T[d]
    body: |
      auto unused = empty(T, 0);
      norm_gradients(x, w, eps, grad_y, false, grad_x, grad_w, unused);

  layernorm_backward:
    types: *floats
    params:
      <<: *norm_backward
      grad_b: out T[d]
    body: norm_gradients(x, w, eps, grad_y, true, grad_x, grad_w, grad_b);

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
