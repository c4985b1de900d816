# One kernel for each kind of argument, for the tests of `kiln run` and of Python packages.
module: kinds

constants:
  STEP: 1
  HALF: 0.5

structs:
  Particle:
    alive: bool
    mass: f64
    position: f32[3]

functions:
  twice:
    params: {v: i32}
    returns: i32
    body: return 2 * v;
  thrice:
    params: {v: i32}
    returns: i32
    body: return 3 * v;
  halve:
    params: {v: f32}
    returns: f32
    body: return v / 2;
  triangle:
    params: {n: i64}
    returns: i64
    body: |
      i64 total = 0;
      for (i64 i = 1; i <= n; i++) total += i;
      return total;

kernels:
  saxpy:
    doc: y = a * x + y, or "axpy" \ """
    types: {T: [i32, f32, f64]}
    params:
      a: T
      x: in T[n]
      y: inout T[n]
    over: {i: n}
    body: y[i] = a * x[i] + y[i];

  reverse:
    sizes: {D: [2, 3]}
    params: {x: "in f32[n, D]", y: "out f32[n, D]"}
    over: {r: n, j: D}
    body: y[r, j] = x[r, D - 1 - j];

  echo:
    types: {T: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f8e4m3, f8e5m2, f16, bf16, f32, f64, c64,
                c128]}
    params:
      value: T
      copy: out T[]
    over: {i: 1}
    body: copy = value;

  width:
    types: {T: [u8, f64]}
    params:
      bytes: out i32[]
    over: {i: 1}
    body: bytes = (i32)sizeof(T);

  transpose:
    params:
      a: in f32[rows, columns]
      b: out f32[columns, rows]
    over: {r: rows, c: columns}
    body: b[c, r] = a[r, c];

  gather:
    params:
      x: in strided f32[n]
      y: out f32[n]
    over: {i: n}
    body: y[i] = x[i];

  count:
    params:
      numbers: out i64[n]
    over: {i: n}
    body: numbers[i] = i * STEP;

  sizes:
    params:
      k: i32
      x: in f32[n]
      groups: out u8[(n + k - 1) / k]
      pairs: out zeroed u8[triangle(n), 2]
    over: {i: 1}
    body: groups[0] = 1;

  apply:
    params:
      f: fn(i32) -> i32
      x: inout i32[n]
    over: {i: n}
    body: x[i] = f(x[i]);

  apply_float:
    params:
      f: fn(f32) -> f32
      x: inout f32[n]
    over: {i: n}
    body: x[i] = f(x[i]);

  push:
    params:
      by: Particle
      particles: inout Particle[n]
    over: {i: n}
    body: |
      particles[i].alive = by.alive;
      particles[i].mass += by.mass;
      for (i32 axis = 0; axis < 3; axis++) particles[i].position[axis] += by.position[axis];

  scale:
    params:
      by: f32x4
      v: inout f32x4[n]
    over: {i: n}
    body: v[i] = v[i] * by;

  mark:
    params:
      text: in u8[n]
      marks: out i32[n]
    over: {i: n}
    body: |
      marks[i] = text[i] == 'a' || text[i] == 'c';
      if (i == 0) printf("marking %d bytes", n);

  pick:
    params:
      x: in i32[n]
      at: i16
      picked: out i32[]
    requires: [at != 7]
    over: {i: 1}
    body: picked = x[at];

  place:
    params:
      where: out i32[3]
    body: |
      if (get_global_id(0) == 0 && get_global_id(1) == 0) {
        where[0] = get_num_groups(0) * 10 + get_num_groups(1);
        where[1] = get_local_size(0) * 10 + get_local_size(1);
        where[2] = get_work_dim();
      }

  lambda:
    params:
      device: i32
      from: out i32[]
    over: {i: 1}
    body: from = device;

pipelines:
  add_squares:
    doc: y += (a * x) ** 2, by way of scratch
    types: {T: [i32, f32]}
    params:
      a: T
      x: in T[n]
      y: inout T[n]
    requires: [a != 7]
    body: |
      T scaled[n];
      saxpy(a, x, scaled);
      y += scaled * scaled;
