import: [std/nn]
functions:
  helper: {params: {v: f32}, returns: f32, body: return v;}
kernels:
  misspelt:
    <<: &layer
      params: {x: "in f32[m, n]", ids: "in i32[m]", a: f32, state: "inout f32[]", y: "out f32[m]"}
      over: {i: m}
      body: y[i] = a * x[i, ids[i]] * state;
    backward: sound_bakward
    # 15: error: `backward` names a kernel or a pipeline of this spec, and `sound_bakward` is not one
    # fix: did you mean `sound_backward`?
  function: {<<: *layer, backward: helper}
  # 36: error: and `helper` is not one
  imported: {<<: *layer, backward: softmax_rows}
  # 36: error: and `softmax_rows` is not one
  # fix: name a pipeline that launches it
  itself: {<<: *layer, backward: itself}
  # 34: error: `itself` cannot be its own `backward`
  listed: {<<: *layer, backward: [a, b]}
  # 34: error: `backward`
  sound: {<<: *layer, backward: sound_backward}
  roles: {<<: *layer, backward: roles_backward}
  shapes: {<<: *layer, backward: shapes_backward}
  doubles: {<<: *layer, backward: doubles_backward}
  integers: {<<: *layer, backward: integers_backward}
  deaf: {<<: *layer, backward: deaf_backward}
  # 32: error: `deaf_backward` takes the gradient of no output of `deaf`
  mute: {<<: *layer, backward: mute_backward}
  # 32: error: `mute_backward` gives the gradient of no input of `mute`
  loose: {<<: *layer, backward: loose_backward}
  # 33: error: `loose_backward` leaves its geometry to its caller
  loose_backward:
    params: &gradients {grad_y: "in f32[m]", grad_x: "out f32[m, n]"}
    body: grad_x[get_global_id(0), 0] = grad_y[0];
  torn: {<<: *layer, backward: torn_backward}
  # 32: error: `torn_backward_f32` and `torn_backward_f64` both fit `torn`
  stubless: {<<: *layer, backward: stubless_backward}
  # 36: error: `stubless_backward` has no stub for PyTorch to call
  generic:
    types: {T: [i32, bf16, f32, f64]}
    params: {x: "in T[3]", y: "out T[3]"}
    backward: generic_backward
    over: {i: 3}
    body: y[i] = x[i];
  constant:
    params: {x: "in f32[4]", y: "out f32[3]"}
    backward: constant_backward
    over: {i: 3}
    body: y[i] = x[i];
pipelines:
  sound_backward:
    params:
      ids: in i32[rows]
      a: f32
      state: in f32[]
      y: in f32[rows]
      grad_y: in f32[rows]
      grad_x: out f32[rows, columns]
    body: grad_x = 0;
  roles_backward:
    params:
      gard_y: in f32[m]
      # 7: error: `gard_y` is neither a parameter of `roles` nor the gradient of one
      # fix: did you mean `grad_y`?
      scratch: in f32[m]
      # 7: error: `scratch` is neither
      # fix: `out grad_x` for an input `x`
      grad_a: in f32[]
      # 7: error: `a` is f32, and only an `in` or an `out` buffer has a gradient
      # fix: as in `in f32[]`
      grad_state: in f32[]
      # 7: error: `state` is inout f32[], and only
      a: in f32[]
      # 7: error: `a` must be passed by value, since `a` of `roles` is f32
      y: inout f32[m]
      # 7: error: `y` must be an `in` buffer, since `y` of `roles` is out f32[m]
      grad_x: inout f32[m, n]
      # 7: error: `grad_x` must be an `out` buffer
      x: in f32[n]
      # 7: error: `x` has 1 axis, but `x` of `roles` is in f32[m, n]
    body: grad_x = 0;
  shapes_backward:
    params:
      grad_y: in f32[m]
      grad_x: out f32[n, m]
      # 7: error: `grad_x` is out f32[n, m], but `x` of `shapes` is in f32[m, n]
    body: grad_x = 0;
  constant_backward:
    params: {grad_y: "in f32[3]", grad_x: "out f32[3]"}
    # 35: error: `grad_x` is out f32[3], but `x` of `constant` is in f32[4]
    body: grad_x = 0;
  doubles_backward:
    params: {grad_y: "in f64[m]", grad_x: "out f32[m, n]"}
    # 14: error: `grad_y` is in f64[m], but `y` of `doubles` is out f32[m]
    body: grad_x = 0;
  integers_backward:
    params: {grad_y: "in f32[m]", grad_ids: "out i32[m]"}
    # 35: error: `ids` holds i32, and only floats and complex numbers have gradients
    body: grad_ids = 0;
  deaf_backward: {params: {grad_x: "out f32[m, n]"}, body: grad_x = 0;}
  mute_backward: {params: {grad_y: "in f32[m]"}, body: ;}
  torn_backward: {types: {U: [f32, f64]}, params: *gradients, body: grad_x = 0;}
  stubless_backward: {types: [T], params: {grad_y: "in T[m]"}, body: ;}
  generic_backward:
    types: {T: [bf16, f32]}
    params: {grad_y: "in T[3]", grad_x: "out f32[3]"}
    # 14: error: `grad_y` is in bf16[3], but `y` of `generic` is out f64[3]
    # fix: give `generic_backward` all the `types` of `generic`
    body: grad_x = grad_y;
