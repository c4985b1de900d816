kernels:
  scale:
    params:
      x: in f32[n]
      # 7: note: it is declared here
      y: input f32[n]
      # 10: error: a parameter cannot be `input`
      # fix: a scalar is its type alone; a buffer is in, out or inout, then its type: `in f32[n]` is read-only
      total: f32
    over: {i: n}
    body: |
      x[i] *= 2;
      // 7: error: `x` is an `in` parameter, so it cannot be written
      // fix: declare it `inout`, or `out` if it is never read
      return total;
      // 14: error: a kernel cannot return a value
      // fix: store it in an `out` parameter
  result_by_value:
    params:
      x: in f32[n]
      first: f32
    over: {i: n}
    body: first = x[0];
    # 11: error: `first` is passed by value, so the caller never sees this
    # fix: declare it `out f32[]`
