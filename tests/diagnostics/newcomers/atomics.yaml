kernels:
  histogram:
    params:
      x: in u8[n]
      counts: out u32[256]
      # 7: note: it is declared here
    over: {i: n}
    body: atomicAdd(&counts[x[i]], 1);
    # 22: error: `counts` is only ever added to, but a plain `out` buffer is not cleared first
    # fix: declare it `out zeroed` to start from 0, or `inout` to add to what it holds
  pointers:
    params:
      x: in u8[n]
      counts: inout u32[256]
      total: out f32
    over: {i: n}
    body: |
      atomicAdd(counts + x[i], 1);
      // 17: error: `counts + x[i]` could be a pointer into `counts`
      // fix: write counts[i] for an element
      atomic_add(counts, x[i], 1);
      // 7: error: `atomic_add` takes the element itself, and not an array and an index
      // fix: write atomic_add(array[index], ...)
      atomicAdd(counts, 1);
      // 17: error: `atomicAdd` takes one element, but `counts` is an array
      // fix: write atomicAdd(counts[i], ...)
      atomicInc(&counts[0], 100);
      // 7: error: there is no atomic increment or decrement
      // fix: write atomic_add(counter[i], 1)
      *total = 1;
      // 7: error: there are no pointers to dereference
      // fix: index an array, as in x[i]; an `out f32[]` is used by its name alone
      total[0] = 1;
      // 7: error: `total` is f32, which cannot be indexed
      // fix: it is one value, so write `total` alone
