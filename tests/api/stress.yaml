# The kernels and pipelines of threads.c, waits.c, memory.c, recovery.c and overflow.c.
functions:
  share:
    params: {total: i32, parts: i32}
    returns: i32
    body: return total / parts;
  add:
    params: {total: i32, parts: i32}
    returns: i32
    body: return total + parts;

kernels:
  count:
    params:
      total: inout i64[]
    body: atomic_add(total, 1);

  # Each of these adds 1 to every element if `good` is 1, and faults if it is 0.
  each:
    params: &plain
      good: i32
      x: inout i32[n]
    over: {i: n}
    body: x[i + 1 - good] += 1;
  each_strided:
    params:
      good: i32
      x: inout strided i32[n]
    over: {i: n}
    body: x[i] += 1 / good;
  through_function:
    params:
      f: fn(i32, i32) -> i32
      <<: *plain
    over: {i: n}
    body: x[i] += f(1, good);
  unchecked:
    params: *plain
    checks: off
    threads: n
    body: |
      assert(good == 1);
      x[get_global_id(0)] += 1;
  any_geometry:
    params: *plain
    body: |
      for (i64 i = get_global_id(0); i < n + 1 - good; i += get_global_size(0)) x[i] += 1;
  in_large_shared:
    params: *plain
    grid: [1]
    block: [64]
    body: |
      shared i32 staged[n + 15000];
      for (i64 i = get_local_id(0); i < n; i += 64) staged[i + 15001 - good] = x[i];
      barrier();
      for (i64 i = get_local_id(0); i < n; i += 64) x[n - 1 - i] = staged[n + 14999 - i] + 1;
  in_warps:
    params: *plain
    threads: n
    block: [64]
    body: |
      i32 one = warp_max(get_local_id(0) == 5 ? 1 / good : 0) + (get_local_id(0) >= 32);
      if (get_global_id(0) < n) x[get_global_id(0)] += one;
  in_turn:
    doc: Each block waits for the one before it.
    params:
      <<: *plain
      turn: out zeroed i32[2]
    grid: [4]
    block: [1]
    body: |
      i32 mine = atomic_add(turn[0], 1);
      while (atomic_load(turn[1]) != mine) {}
      mem_fence();
      for (i64 i = 0; i < n; i++) x[i] += mine == 1 ? 1 / good : 0;
      mem_fence();
      atomic_store(turn[1], mine + 1);

  # These are given sizes whose product overflows.
  over_product:
    params: {a: i64, b: i64, total: "inout i64[]"}
    over: {i: a, j: b}
    body: atomic_add(total, 1);
  extent_product:
    params: {a: i64, b: i64, x: "inout i32[a * b]"}
    threads: 64
    body: |
      i64 i = get_global_id(0);
      if (i < a && b > 0) x[i * b] = 1;
  grid_product:
    params: {a: i64, b: i64, total: "inout i64[]"}
    grid: [a * b]
    block: [1]
    body: atomic_add(total, 1);
  shared_product:
    params: {a: i64, b: i64, total: "inout i64[]"}
    grid: [1]
    block: [1]
    body: |
      shared i64 cells[a][b];
      cells[a - 1][b - 1] = 1;
      total += cells[a - 1][b - 1];

pipelines:
  staged:
    doc: Like `each`, by way of scratch memory.
    params: *plain
    body: |
      i32 copy[n];
      copy = x;
      each(good, copy);
      x = copy;
  whole:
    doc: Like `each`, in a whole-array statement.
    params: *plain
    body: x += (x * 0 + 1) / good;
  waiting:
    doc: Like `each`, and then it needs a value from the device, so it meets the fault itself.
    params: *plain
    body: |
      i64 launches[1];
      each(good, x);
      count(launches[0], grid=1, block=1);
      if (launches[0] != 1) x = 0;
  flat:
    params: {a: i64, b: i64, x: "inout i32[a * b]"}
    body: x = 1;
  spacious:
    doc: Adds 1 to the total, with two scratch buffers of which the second has a * b bytes.
    params: {a: i64, b: i64, total: "inout i64[]"}
    body: |
      i64 small[4];
      u8 large[a, b];
      total += 1 + small[3] + large[a - 1, b - 1];
