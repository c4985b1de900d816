kernels:
  zeros_count:
    params: &usual {x: "in f32[m, n]", y: "out f32[m]"}
    tiles: {r: m by 8}
    body: |
      f32 sums[8, 64];
      sums += x[r +: 8, 0 +: 64];
      // 7: note: this skips what is absent, but a tile that is declared with its extents has every element
      y[r +: 8] = max(2 * sums, axis=1) + sum(sums, axis=1);
      // 19: warning: at an edge, this also takes in the zeros that are left in `sums`
      // fix: make `sums` with auto, from its first value; or first fill it with what cannot count, such as -INFINITY for a max
  old_values_count:
    params: *usual
    tiles: {r: m}
    body: |
      f32 part[64], total = 0;
      for (i64 p = 0; p < n; p += 64) {
        part = x[r, p +: 64];
        // 9: note: this skips what is absent, but a tile that is declared with its extents has every element
        total += sum(part);
        // 18: warning: at an edge, this also takes in what an earlier pass left in `part`
      }
      y[r] = total;
  nothing_counts:
    params: {x: "in f32[m, n]", w: "in f32[m, 64]", y: "out f32[m]"}
    tiles: {r: m by 8}
    body: |
      f32 best[8, 64] = -INFINITY, rows[8, 64], part[8, 64];
      for (i64 p = 0; p < n; p += 64) {
        part = 0;
        part = x[r +: 8, p +: 64];
        best = max(best, x[r +: 8, p +: 64] + sum(part));
      }
      rows += w[r +: 8];
      y[r +: 8] = max(best, axis=1) + max(rows, axis=1);
