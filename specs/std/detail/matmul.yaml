# The operator `@` of pipelines.
kernels:
  multiply_elements:
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      c: out R[batch, m, n]
    over: {item: batch, i: m, j: n}
    body: c[item, i, j] = (R)sum((R)a[item, i] * (R)b[item, :, j]);

pipelines:
  multiply:
    types: [T, R]
    params:
      a: in T[batch, m, k]
      b: in T[batch, k, n]
      a_turned: bool
      b_turned: bool
      a_computed: bool
      b_computed: bool
      c: out R[batch, m, n]
    body: multiply_elements(a, b, c);
