# An RMS norm that PyTorch can train through.
kernels:
  rmsnorm:
    doc: Scales each row to a mean square of 1, and then each column by its weight.
    types: &floats {T: [f32, f64]}
    params:
      x: in T[rows, d]
      w: in T[d]
      eps: T
      y: out T[rows, d]
      scales: out T[rows] # kept for the gradients
    backward: rmsnorm_backward
    over: {r: rows}
    body: |
      T scale = rsqrt(mean(x[r] * x[r]) + eps);
      scales[r] = scale;
      y[r] = x[r] * scale * w;

pipelines:
  rmsnorm_backward:
    types: *floats
    params:
      x: in T[rows, d]
      w: in T[d]
      scales: in T[rows]
      grad_y: in T[rows, d]
      grad_x: out T[rows, d]
      grad_w: out T[d]
    body: |
      auto scale = scales[:, None];
      auto along = mean(grad_y * w * x, axis=1, keepdims=true);
      grad_x = (grad_y * w - x * scale * scale * along) * scale;
      grad_w = sum(grad_y * x * scale, axis=0);
