functions:
  bump: {params: {v: inout i32}, body: v++;}
  # 3: note: it is declared here
  first: {params: {a: "in f32[3]"}, returns: f32, body: "return a[0];"}
  same: {types: [T], params: {v: T}, returns: T, body: return v;}
  zero: {types: [T], returns: T, body: return 0;}
  swap: {types: [T], params: {a: inout T, b: inout T}, body: T t = a; a = b; b = t;}
  low_bit:
    types: [T]
    params: {v: T}
    returns: T
    body: return v & 1;
    # 18: error: `&` takes integers, but `v` is f32
  parity: {types: [T], params: {v: T}, returns: T, body: return low_bit(v);}
  # 65: note: in `low_bit`, with T = f32, used here by `parity`
kernels:
  other:
    body: return;
  k:
    params: {f: f32, s: i32, x: "in f32[n]"}
    body: |
      f32 four[4];
      bump();
      // 7: error: `bump` takes 1 argument (v), but is given 0
      bump(f);
      // 12: error: `f` is f32, but this parameter is passed by reference and needs i32
      bump(1);
      // 12: error: `1` is a constant, so it cannot be written
      first(four);
      // 13: error: `four` has extent 4 on axis 0, but the parameter `a` is `in f32[3]`
      auto a = same;
      // 16: error: `same` is generic, and nothing here says which types it is to have
      auto b = zero();
      // 16: error: nothing here says which type `zero` is to have as T
      swap(f, s);
      // 15: error: `swap` needs one type as T, but this makes it i32 where an earlier argument made
      // 12: note: this is the earlier one
      auto c = same(assert(true));
      // 21: error: `assert(true)` is a call that gives no value, which `same` cannot take as T
      auto e = parity(f);
      // 16: note: in `parity`, with T = f32, used here by `k`
      other();
      // 7: error: `other` is a kernel, and only the host can launch one
  listed: {types: {T: [f32, f64]}, params: {x: "inout T[n]"}, threads: n, body: return;}
pipelines:
  unlisted:
    params: {x: "inout i32[n]"}
    body: |
      listed(x);
      // 14: error: `listed` takes f32 or f64 as T, but here it is i32
