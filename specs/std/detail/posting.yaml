# How a block of a scan hands a total to later ones. A state of one or two numbers goes 32 bits at a
# time, each with a flag of its own, which saves the fences that other states need.
import: [products.yaml, totals.yaml]

functions:
  flag_count:
    doc: The argument gives the type.
    types: [A]
    params: {like: A}
    returns: i32
    body: |
      if (is_same(A, Total32) || is_same(A, Total64)) return sizeof(A) / 4;
      else if (is_same(A, Product32) || is_same(A, Product64)) return sizeof(like.fraction) / 4 + 2;
      else return (is_float(A) || is_integer(A)) && sizeof(A) == 8 ? 2 : 1;

  post_number:
    types: [N]
    params: {number: N, flags: "inout u64[words]"}
    body: |
      const u64 POSTED = 1 << 32;
      if (sizeof(N) == 4) {
        atomic_store(flags[0], POSTED | bitcast(u32, number));
      } else {
        atomic_store(flags[0], POSTED | (u32)bitcast(u64, number));
        atomic_store(flags[1], POSTED | bitcast(u64, number) >> 32);
      }

  read_number:
    types: [N]
    params: {seen: "in u64[words]", number: out N}
    body: |
      if (sizeof(N) == 4) number = bitcast(N, (u32)seen[0]);
      else number = bitcast(N, seen[1] << 32 | (u32)seen[0]);

  post_total:
    types: [A]
    params: {total: A, flags: "inout u64[words]", slot: "inout A[1]"}
    body: |
      if (is_same(A, Total32) || is_same(A, Total64)) {
        post_number(total.plain, flags);
        post_number(total.shrunk, flags[sizeof(total.plain) / 4:]);
      } else if (is_same(A, Product32) || is_same(A, Product64)) {
        post_number(total.exponent, flags);
        post_number(total.fraction, flags[2:]);
      } else if ((is_float(A) || is_integer(A)) && (sizeof(A) == 4 || sizeof(A) == 8)) {
        post_number(total, flags);
      } else {
        slot[0] = total;
        mem_fence();
        atomic_store(flags[0], 1);
      }

  await_total:
    types: [A]
    params: {total: inout A, flags: "inout u64[words]", slot: "inout A[1]"}
    body: |
      u64 seen[4];
      bool is_posted;
      do {
        is_posted = true;
        #pragma unroll
        for (i32 i = 0; i < 4; i++)
          if (i < flag_count(total)) seen[i] = atomic_load(flags[i]);
        #pragma unroll
        for (i32 i = 0; i < 4; i++) is_posted &= i >= flag_count(total) || seen[i] != 0;
      } while (!is_posted);
      if (is_same(A, Total32) || is_same(A, Total64)) {
        read_number(seen, total.plain);
        read_number(seen[sizeof(total.plain) / 4:], total.shrunk);
      } else if (is_same(A, Product32) || is_same(A, Product64)) {
        read_number(seen, total.exponent);
        read_number(seen[2:], total.fraction);
      } else if ((is_float(A) || is_integer(A)) && (sizeof(A) == 4 || sizeof(A) == 8)) {
        read_number(seen, total);
      } else {
        mem_fence();
        total = slot[0];
      }
