structs:
  Particle:
    x: float
    next: Particle*
    # 19: error: there are no pointers
    # fix: a parameter takes a buffer, such as `in f32[n]` or `out f32[rows, columns]`; a field holds a fixed array, or an index into a buffer
  Mesh:
    count: int
    points: float[]
    # 13: error: this array needs a length
  Body:
    mass: float
kernels:
  move:
    params:
      p: inout Body[n]
    over: {i: n}
    body: |
      struct Body copy = p[i];
      // 7: error: a struct is named without the word struct
      // fix: leave it out
      p[i]->mass = 1;
      // 11: error: there are no pointers, so there is no ->
      // fix: reach a member with a dot: p.x
      p.mass[i] = 2;
      // 7: error: `p.mass[i]` is not a variable, so it cannot be written
      // fix: pick an element first, as in a[i].field
      p[i].Mass = 3;
      // 12: error: the struct Body has no field `Mass`
      // fix: did you mean `mass`?
