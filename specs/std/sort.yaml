# NumPy's sort and argsort, along the middle axis of [outer, n, inner]. Pipelines call them by name.
import:
  - detail/buckets.yaml
  - detail/fold.yaml
  - detail/order.yaml
  - detail/radix.yaml
  - detail/short.yaml
  - detail/transpose.yaml

functions:
  where_it_was:
    types: [T]
    params: {unused: T, index: i64}
    returns: i64
    body: return index;

kernels:
  load_keys:
    doc: |
      Puts bits of each element's key, from `shift` on, above the index that its entry holds. The
      first time, it also makes the entries.
    types: [T]
    params:
      shift: i32
      index_bits: i32
      x: in T[outer, n, inner]
      entries: inout i64[outer, inner, n]
    over: {o: outer, k: inner, j: n}
    body: |
      i64 index = shift == 0 ? j : entries[o, k, j] & (((i64)1 << index_bits) - 1);
      i64 key = (i64)key_bits(x[o, index, k], shift);
      entries[o, k, j] = (key << index_bits | index) ^ min_value(i64);

  turn_lines:
    doc: Reverses each line. With `are_indices`, each element is then counted from the other end.
    types: [T]
    params: {are_indices: bool, x: "inout T[outer, n, inner]"}
    over: {o: outer, j: (n + 1) / 2, k: inner}
    body: |
      T first = x[o, j, k], last = x[o, n - 1 - j, k];
      if (is_same(T, i64)) {
        first = are_indices ? n - 1 - first : first;
        last = are_indices ? n - 1 - last : last;
      }
      x[o, j, k] = last;
      x[o, n - 1 - j, k] = first;

pipelines:
  sort:
    doc: Each line in rising order, with its NaNs last.
    types: &all {T: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128]}
    params:
      x: in T[outer, n, inner]
      result: out T[outer, n, inner]
    body: |
      if (outer == 0 || n == 0 || inner == 0) return;
      if (!is_complex(T) && sizeof(T) >= 4) {
        if (on_cpu()) {
          sort_on_cpu(x, result);
          return;
        }
      }
      if (n <= short_limit(sizeof(T))) {
        sort_short_values(x, result);
      } else if (inner == 1 && sizeof(T) == 1) {
        sort_by_digit(0, x[:, :, 0], result[:, :, 0]);
      } else if (inner == 1) {
        auto spare = empty(T, outer, n);
        sort_by_digit(0, x[:, :, 0], spare);
        sort_by_digit(8, spare, result[:, :, 0]);
        sort_by_bits(16, 8 * sizeof(T), result[:, :, 0], spare);
      } else {
        // Two copies of half the columns at a time need less than twice the input.
        for (i64 k = 0; k < inner; k += (inner + 1) / 2) {
          i64 width = min(inner - k, (inner + 1) / 2);
          auto lines = empty(T, outer, width, n);
          auto spare = empty(T, outer * width, n);
          transpose_slabs(x[:, :, k:k + width], lines);
          sort_by_bits(0, 8 * sizeof(T), reshape(lines, outer * width, n), spare);
          transpose_slabs(lines, result[:, :, k:k + width]);
        }
      }

  sort_on_cpu:
    doc: For real numbers of 4 or 8 bytes.
    types: [T]
    params:
      x: in T[outer, n, inner]
      result: out T[outer, n, inner]
    body: |
      if (suits_network(outer * inner, n)) {
        sort_in_lanes(x, result);
      } else if (inner == 1) {
        sort_rows_on_cpu(x[:, :, 0], result[:, :, 0]);
      } else {
        for (i64 k = 0; k < inner; k += (inner + 1) / 2) {
          i64 width = min(inner - k, (inner + 1) / 2);
          auto lines = empty(T, outer, width, n);
          auto sorted = empty(T, outer, width, n);
          transpose_slabs(x[:, :, k:k + width], lines);
          sort_rows_on_cpu(reshape(lines, outer * width, n), reshape(sorted, outer * width, n));
          transpose_slabs(sorted, result[:, :, k:k + width]);
        }
      }

  argsort:
    doc: The indices that sort each line. Equal values keep their order.
    types: *all
    params:
      x: in T[outer, n, inner]
      result: out i64[outer, n, inner]
    body: |
      if (outer == 0 || n == 0 || inner == 0) return;
      i32 index_bits = n <= 1 << 32 ? 32 : 48;
      i64 index_mask = ((i64)1 << index_bits) - 1;
      if (sizeof(T) <= 4) {
        if (on_cpu() && suits_network(outer * inner, n)) {
          sort_in_lanes(x, result);
          return;
        }
      }
      if (n <= short_limit(sizeof(T))) {
        sort_short_lines(where_it_was, true, x, result);
      } else if (inner == 1) {
        sort_entries(index_bits, x, reshape(result[:, :, 0], outer, 1, n));
        result[:, :, 0] &= index_mask;
      } else {
        for (i64 k = 0; k < inner; k += (inner + 1) / 2) {
          i64 width = min(inner - k, (inner + 1) / 2);
          auto entries = empty(i64, outer, width, n);
          sort_entries(index_bits, x[:, :, k:k + width], entries);
          transpose_slabs(entries & index_mask, result[:, :, k:k + width]);
        }
      }

  sort_descending:
    <<: &descending
      types: [T, R]
      params:
        x: in T[outer, n, inner]
        result: out R[outer, n, inner]
    body: |
      sort(x, result);
      turn_lines(false, result);

  argsort_descending:
    doc: The line is reversed before the sort and after it, so equal values keep their order.
    <<: *descending
    body: |
      argsort(x[arange(outer)[:, None, None], n - 1 - arange(n)[:, None], arange(inner)], result);
      turn_lines(true, result);

  sort_entries:
    doc: An entry is an index below as much of its key as fits, so only one array has to move.
    types: [T]
    params:
      index_bits: i32
      x: in T[outer, n, inner]
      entries: out i64[outer, inner, n]
    body: |
      auto spare = empty(i64, outer * inner, n);
      for (i32 shift = 0; shift < 8 * sizeof(T); shift += 64 - index_bits) {
        load_keys(shift, index_bits, x, entries);
        sort_by_bits(index_bits, min(64, index_bits + 8 * sizeof(T)),
                     reshape(entries, outer * inner, n), spare);
      }
