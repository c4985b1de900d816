# A stable sort of long rows, by one byte of the key at a time, from the lowest. Each pass counts
# the digits in each part of a row, sums the counts, and then moves each element to its place.
import: [logarithms.yaml, fold.yaml, operations.yaml, order.yaml, prefix.yaml]

constants:
  RADIX_BLOCK: 256 # at least DIGITS
  RADIX_BYTES: 112 # of elements, for each thread: as many as the registers hold
  RADIX_REGISTERS: 128
  RADIX_BLOCKS: 2048
  COUNT_BLOCK: 256
  COUNT_DEPTH: 8 # loads that a thread has in flight
  SERIAL_PARTS: 64
  MOST_SPAN: 1 << 30 # keeps a part's counts within 32 bits

functions:
  lanes_with_digit:
    doc: |
      A bit for each lane whose digit is this lane's. Lane k finds the lanes whose five low bits are
      k, and those whose three high bits are; that takes no choice that depends on the digit.
    params: {digit: i32}
    returns: u32
    body: |
      i32 lane = get_local_id(0) & 31;
      u32 by_low = 0xffffffff, by_high = 0xffffffff;
      #pragma unroll
      for (i32 bit = 0; bit < 8; bit++) {
        u32 agree = warp_ballot((digit & 1 << bit) != 0) ^ (u32)((lane >> bit % 5 & 1) - 1);
        if (bit < 5) by_low &= agree;
        else by_high &= agree;
      }
      return warp_shuffle(by_low, digit) & warp_shuffle(by_high, digit >> 5);

  part_span:
    doc: How many elements of each row one block takes, as a multiple of `tile`.
    params: {blocks: i64, rows: i64, n: i64, tile: i64}
    returns: i64
    body: |
      i64 parts = max(1, blocks / rows);
      return min(ceil_div(n, parts * tile), MOST_SPAN / tile) * tile;

kernels:
  count_digits:
    types: [T]
    params:
      threads: i32
      shift: i32
      span: i64
      x: in T[rows, n]
      counts: out u32[rows, parts, DIGITS]
    requires: [threads >= 1, threads <= COUNT_BLOCK, span >= 0, span <= MOST_SPAN]
    grid: [rows, parts]
    block: [threads]
    body: |
      shared u32 seen[DIGITS];
      i32 t = get_local_id(0), row = get_group_id(0), part = get_group_id(1);
      for (i32 digit = t; digit < DIGITS; digit += threads) seen[digit] = 0;
      barrier();
      i64 j = part * span + t, end = min(n, (part + 1) * span);
      for (; j < end - (COUNT_DEPTH - 1) * threads; j += COUNT_DEPTH * threads) {
        T values[COUNT_DEPTH];
        #pragma unroll
        for (i32 i = 0; i < COUNT_DEPTH; i++) values[i] = x[row, j + i * threads];
        #pragma unroll
        for (i32 i = 0; i < COUNT_DEPTH; i++) atomic_add(seen[digit_of(values[i], shift)], 1);
      }
      #pragma unroll 1
      for (; j < end; j += threads) atomic_add(seen[digit_of(x[row, j], shift)], 1);
      barrier();
      for (i32 digit = t; digit < DIGITS; digit += threads) counts[row, part, digit] = seen[digit];

  move_by_digit:
    doc: Sorts each tile in shared memory first, so that neighbouring threads write neighbours.
    types: [T]
    params: &move
      shift: i32
      span: i64
      x: in T[rows, n]
      sums: in i64[rows, parts, DIGITS] # of the counts, up to and with each part
      y: out T[rows, n]
    requires: [span >= 0, span <= MOST_SPAN]
    grid: [rows, parts]
    block: [RADIX_BLOCK]
    registers: RADIX_REGISTERS
    # The indices follow from the counts, and count_digits has just read x with checks.
    checks: off
    body: |
      const i32 EACH = RADIX_BYTES / max(sizeof(T), 4), TILE = RADIX_BLOCK * EACH;
      const i32 WARPS = RADIX_BLOCK / 32;
      shared T staged[TILE];
      shared i32 places[WARPS][DIGITS], of_warp[DIGITS / 32];
      shared i64 offsets[DIGITS];
      i32 t = get_local_id(0), lane = t & 31, warp = t >> 5;
      i32 row = get_group_id(0), part = get_group_id(1);

      // Thread d knows where the next element with digit d goes.
      i64 in_row = t < DIGITS ? sums[row, parts - 1, t] : 0;
      i64 next = block_scan(in_row) - in_row;
      if (t < DIGITS && part > 0) next += sums[row, part - 1, t];

      i64 end = min(n, (part + 1) * span);
      u32 up_to_lane = 0xffffffff >> (31 - lane);
      i32 count = 0, own = warp * 32 * EACH + lane;
      for (i64 first = part * span;; first += TILE) {
        // The next tile's loads are under way while the last one is written out.
        i32 next_count = (i32)clamp(end - first, 0, TILE);
        T values[EACH];
        #pragma unroll
        for (i32 i = 0; i < EACH; i++)
          values[i] = 32 * i < next_count - own ? x[row, first + own + 32 * i] : last_value((T)0);
        #pragma unroll 8
        for (i32 i = t; i < count; i += RADIX_BLOCK)
          y[row, offsets[digit_of(staged[i], shift)] + i] = staged[i];
        count = next_count;
        if (count == 0) break;

        for (i32 digit = 0; digit < DIGITS; digit += 32) places[warp][digit + lane] = 0;
        sub_group_barrier();
        #pragma unroll
        for (i32 i = 0; i < EACH; i++) atomic_add(places[warp][digit_of(values[i], shift)], 1);
        barrier();

        i32 in_tile = 0;
        if (t < DIGITS)
          for (i32 w = 0; w < WARPS; w++) in_tile += places[w][t];
        i32 place = scan_warp(added, in_tile) - in_tile;
        if (t < DIGITS && lane == 31) of_warp[warp] = place + in_tile;
        barrier();
        if (t < DIGITS) {
          for (i32 w = 0; w < DIGITS / 32 - 1; w++) place += w < warp ? of_warp[w] : 0;
          offsets[t] = next - place;
          next += in_tile;
          for (i32 w = 0; w < WARPS; w++) {
            i32 in_warp = places[w][t];
            places[w][t] = place;
            place += in_warp;
          }
        }
        barrier();

        #pragma unroll
        for (i32 i = 0; i < EACH; i++) {
          i32 digit = digit_of(values[i], shift);
          u32 peers = lanes_with_digit(digit);
          place = places[warp][digit] + popcount(peers & up_to_lane);
          staged[place - 1] = values[i];
          sub_group_barrier();
          if (peers <= up_to_lane) places[warp][digit] = place;
          sub_group_barrier();
        }
        barrier();
      }

  move_by_digit_serially:
    types: [T]
    params: *move
    requires: [span >= 0, span <= MOST_SPAN]
    grid: [rows, parts]
    block: [1]
    body: |
      shared i64 next[DIGITS];
      i32 row = get_group_id(0), part = get_group_id(1);
      i64 start = 0;
      for (i32 digit = 0; digit < DIGITS; digit++) {
        next[digit] = start + (part > 0 ? sums[row, part - 1, digit] : 0);
        start += sums[row, parts - 1, digit];
      }
      for (i64 j = part * span; j < min(n, (part + 1) * span); j++) {
        T value = x[row, j];
        y[row, next[digit_of(value, shift)]++] = value;
      }

pipelines:
  sort_by_digit:
    types: [T]
    params:
      shift: i32
      x: in T[rows, n]
      y: out T[rows, n]
    body: |
      i64 blocks = on_cpu() ? SERIAL_PARTS : RADIX_BLOCKS;
      i64 span = part_span(blocks, rows, n, RADIX_BLOCK * (RADIX_BYTES / max(sizeof(T), 4)));
      auto counts = empty(u32, rows, ceil_div(n, span), DIGITS);
      auto sums = empty(i64, rows, ceil_div(n, span), DIGITS);
      count_digits(on_cpu() ? 1 : COUNT_BLOCK, shift, span, x, counts);
      prefix_of_whole_lines(as_it_is, added, as_it_is, (i64)0, (i64)counts, sums);
      if (on_cpu()) move_by_digit_serially(shift, span, x, sums, y);
      else move_by_digit(shift, span, x, sums, y);

  sort_by_bits:
    doc: Sorts by the keys' bits from `low` up to `high`, in pairs of passes.
    types: [T]
    params:
      low: i32
      high: i32
      values: inout T[rows, n]
      spare: out T[rows, n]
    body: |
      for (i32 shift = low; shift < high; shift += 16) {
        sort_by_digit(shift, values, spare);
        sort_by_digit(shift + 8, spare, values);
      }
