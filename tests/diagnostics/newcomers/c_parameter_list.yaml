kernels:
  first:
    params: float a, float *x, int n
    # 13: error: `params` takes `key: value` pairs, but YAML reads this as text
    # fix: give each parameter a line below it, name first: `x: in f32[n]`
    body: return;
  second:
    params:
      - float a
      # 9: error: each item of `params` must be one pair, with a name as its key
      # fix: give each parameter a line below it, name first: `x: in f32[n]`
      - int n
    body: return;
  third:
    params:
      float a:
      # 7: error: `float a` cannot be a name
      # fix: use ASCII letters, digits and `_`, with no digit first; a type goes after the colon
    body: return;
  fourth:
    params:
      x: inout f32[n]
    over: n
    # 11: error: `over` takes `key: value` pairs, but YAML reads this as text
    # fix: name each index and give its count: over: {i: n}
    body: x[i] = 0;
  fifth:
    params:
      x: inout f32[n]
    over: {i: range(n)}
    # 15: error: `range` is Python's
    # fix: write for (i64 i = 0; i < n; i++); `over` and `tiles` take the count alone
    body: x[i] = 0;
  sixth:
    params:
      x: inout f32[n]
    grid: (n + 255) // 256
    # 21: error: // starts a comment, and does not divide as in Python
    # fix: / divides integers; for a comment here, use YAML's #
    block: (16, 16)
    # 12: error: there are no tuples: a comma in parentheses keeps only its last value
    # fix: write a list of sizes as [16, 16]
    body: x[0] = 0;
