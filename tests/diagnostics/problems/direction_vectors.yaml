structs:
  State:
    directions: unsigned *
    # 26: error: there are no pointers
    # fix: a parameter takes a buffer, such as `in f32[n]` or `out f32[rows, columns]`; a field holds a fixed array, or an index into a buffer
    offset: u32
kernels:
  pointer_to_pointers:
    params:
      vectors: unsigned **
      # 25: error: there are no pointers
      # fix: a parameter takes a buffer, such as `in f32[n]` or `out f32[rows, columns]`; a field holds a fixed array, or an index into a buffer
    body: return;
  pointer_in_an_int:
    params: {vectors: "in u32[count, 32]"}
    over: {i: count}
    body: |
      int row = vectors[i];
      // 17: error: `vectors[i]` is an array, but one value is needed here
      // fix: `vectors` takes 2 indices, one for each axis, as in vectors[i, j]
      int address = &vectors[i][0];
      // 21: error: there are no pointers, so nothing has an address
      // fix: an `out` or `inout` argument needs no &, and part of an array is a slice: x[lo:hi]
      int cast = (int)vectors;
      // 23: error: `vectors` is an array, but one value is needed here
      // fix: `vectors` takes 2 indices, one for each axis, as in vectors[i, j]
