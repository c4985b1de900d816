"""`@` on tiles. The inputs are small integers, so every sum is exact and any stray term shows."""

import itertools

import numpy as np
from harness import BF16, Skip, build, faults, random, same
from harness.tiles import (
    ON_GPU,
    amid_poison,
    as_numbers,
    output,
    paths,
    sizes_past,
    small,
    stored,
    written,
)

F16, F32, F64, I8, I32 = np.float16, np.float32, np.float64, np.int8, np.int32


def product(element, result, rows, columns, left="a[r +: M]", right="b[:, c +: N]", more=""):
    a = "k, m" if "transpose" in left else "m, k"
    b = "n, k" if "transpose" in right else "k, n"
    return build(f"""
        constants: {{M: {rows}, N: {columns}}}
        kernels:
          product:
            params: {{a: "in {element}[{a}]", b: "in {element}[{b}]", y: "out {result}[m, n]"}}
            tiles: {{r: m by M, c: n by N}}
            {more}
            body: |
              y[r +: M, c +: N] = ({result})({left} @ {right});
        """)


LEFT_TURNED, RIGHT_TURNED = "transpose(a[:, r +: M])", "transpose(b[c +: N])"


def check(module, kind, result, m, n, k, aligned=True):
    a, b = small((m, k), 1), small((k, n), 2)
    left = a.T if "transpose(a" in str(module) else a
    right = b.T if "transpose(b" in str(module) else b
    y = output((m, n), result, aligned)
    module.product(
        amid_poison(stored(left, kind), aligned), amid_poison(stored(right, kind), aligned), y
    )
    written(y, as_numbers(stored(a @ b, result)), f"{m} by {n} by {k}, aligned: {aligned}")


def test_every_size_on_each_axis():
    for module in paths(product("f16", "f16", 64, 64)):
        for size, axis in itertools.product(sizes_past(64), range(3)):
            shape = [70, 72, 75]
            shape[axis] = size
            check(module, F16, F16, *shape, aligned=size % 3 != 2)


def test_each_layout_of_the_operands():
    cases = [
        (128, 256, "a[r +: M]", "b[:, c +: N]"),
        (192, 48, "a[r +: M]", RIGHT_TURNED),
        (256, 128, LEFT_TURNED, "b[:, c +: N]"),
        (136, 208, "a[r +: M]", "b[:, c +: N]"),
        (24, 40, LEFT_TURNED, RIGHT_TURNED),
    ]
    for rows, columns, left, right in cases:
        module = product("bf16", "f32", rows, columns, left, right)
        for aligned in (True, False):
            check(module, BF16, F32, rows + 19, columns + 21, 333 if aligned else 70, aligned)


def test_each_type():
    cases = [
        ("i8", I8, "i32", I32, 128, 64, RIGHT_TURNED, ""),
        ("i8", I8, "i32", I32, 64, 32, "b[:, c +: N]", ""),
        ("f8e4m3", "f8e4m3", "bf16", BF16, 64, 256, RIGHT_TURNED, ""),
        ("f8e5m2", "f8e5m2", "f32", F32, 64, 64, RIGHT_TURNED, "math: fast"),
        ("f32", F32, "f32", F32, 64, 128, "b[:, c +: N]", ""),
        ("f64", F64, "f64", F64, 32, 48, RIGHT_TURNED, ""),
    ]
    for element, kind, result, dtype, rows, columns, right, more in cases:
        module = product(element, result, rows, columns, right=right, more=more)
        for aligned in (True, False):
            check(module, kind, dtype, rows + 5, columns + 3, 300 if aligned else 140, aligned)


def test_floats_keep_their_error_bounds():
    for element, dtype, result, unit in [("f16", F16, F32, 2**-22), ("f32", F32, F32, 2**-24)]:
        a, b, y = random((64, 1000), dtype), random((1000, 64), dtype, 1), output((64, 64), result)
        product(element, "f32", 64, 64).product(a, b, y)
        a, b = as_numbers(a), as_numbers(b)
        # Far below the bound of k units, since errors of both signs cancel; but tf32 would fail.
        assert (np.abs(y - a @ b) <= 20 * unit * (np.abs(a) @ np.abs(b))).all(), element


def test_a_long_sum_of_fp8_keeps_its_small_terms():
    """A sum that stayed in Hopper's tensor core would stop growing, at about 2^14 of its terms."""
    a, y = stored(np.full((64, 1 << 16), 3), "f8e4m3"), output((64, 64), F32)
    product("f8e4m3", "f32", 64, 64, right=RIGHT_TURNED).product(a, a, y)
    assert (np.abs(y / (9 << 16) - 1) <= 2**-6).all()


def test_the_number_of_stages_changes_no_bit():
    if not ON_GPU:
        raise Skip("only a GPU has stages")
    a, b = random((130, 704), F16), random((704, 136), F16, 1)
    for module in paths(product("f16", "f32", 64, 64)):
        fewest = module.with_flags("--skip-pass", "stages")
        results = [output((130, 136), F32) for _ in range(2)]
        module.product(a, b, results[0])
        fewest.product(a, b, results[1])
        same(*results)
        assert module.gpu_explanation != fewest.gpu_explanation


PATTERNS = build("""
    functions:
      gate: {params: {v: f32}, returns: f32, body: "return v > 0 ? v : v / 4;"}
    kernels:
      gated:
        params: {x: "in f16[m, k]", u: "in f16[k, n]", v: "in f16[k, n]", bias: "in f32[n]",
                 y: "inout f32[m, n]"}
        tiles: {r: m by 64, c: n by 64}
        body: |
          auto rows = x[r +: 64];
          auto gates = gate(rows @ u[:, c +: 64] + bias[c +: 64]);
          y[r +: 64, c +: 64] += gates * (rows @ v[:, c +: 64]);
      nearest:
        params: {x: "in f16[m, 32]", w: "in f16[n, 32]", best: "out f32[m]", at: "out i64[m]",
                 totals: "out zeroed f32[n]"}
        tiles: {r: m by 128}
        body: |
          f32 most[128] = -INFINITY;
          i64 place[128];
          for (i64 c = 0; c < n; c += 64) {
            auto s = x[r +: 128] @ transpose(w[c +: 64]);
            auto here = max(s, axis=1);
            place = where(here > most, c + argmax(s, axis=1), place);
            most = max(most, here);
            atomic_add(totals[c +: 64], sum(s, axis=0));
          }
          best[r +: 128] = most;
          at[r +: 128] = place;
      part:
        params: {a: "in f16[m, k]", b: "in f16[k, n]", lo: i64, hi: i64, y: "out f32[m, n]"}
        tiles: {r: m by 64, c: n by 32}
        body: |
          y[r +: 64, c +: 32] = a[r +: 64, lo:hi] @ b[lo:hi, c +: 32];
      sliced:
        params: {a: "in f16[m, k]", b: "in f16[k, n]", y: "out f32[m, n]"}
        tiles: {r: m by 32}
        body: |
          y[r:r + 32, n - 16:] = a[r:r + 32] @ b[:, n - 16:] + arange(r + 16 - r);
      by_hand:
        params: {a: "in f16[m, k]", b: "in f16[j, n]", y: "out f32[m, n]", all: "out zeroed f32[]"}
        tiles: {r: m by 64, c: n by 64}
        body: |
          f32 sums[64, 64] = 1;
          for (i64 p = 0; p < min(k, j); p += 32)
            sums += a[r +: 64, p +: 32] @ b[p +: 32, c +: 64];
          y[r +: 64, c +: 64] = sums;
          atomic_add(all, sum(sums));
      scaled:
        params: {x: "in f16[m, k]", w: "in i8[n, k]", scales: "in f32[n]", ids: "in i32[t]",
                 y: "out f32[t, n]"}
        tiles: {r: t by 32, c: n by 64}
        body: |
          auto weights = (f16)(w[c +: 64] * scales[c +: 64, None]);
          y[r +: 32, c +: 64] = x[ids[r +: 32, None], arange(k)] @ transpose(weights);
      chained:
        params: {a: "in f16[m, 48]", b: "in f16[48, 48]", v: "in f16[48]", y: "out f32[48, 48]",
                 z: "out f32[m]"}
        tiles: {only: 1}
        body: |
          auto p = (f16)(a[0 +: 64] @ b);
          y = transpose(p) @ a[0 +: 64] + transpose(a[0 +: 64]) @ p;
          z[0 +: 64] = p @ v + sum(v @ b);
      skipping:
        params: {a: "in f16[m, 64]", b: "in f16[n, 64]", y: "out f32[m, 64]"}
        tiles: {r: m by 64}
        body: |
          f32 sums[64, 64];
          for (i64 p = 0; p < n; p += 16) {
            auto s = a[r +: 64] @ transpose(b[p +: 16]);
            if (sum(s) < 0) continue;
            sums += (f16)s @ b[p +: 16];
          }
          y[r +: 64] = sums;
      paged:
        params: {a: "in f16[m, 64]", pages: "in f16[count, 64, 64]", table: "in i32[t]",
                 y: "out f32[m, 64]"}
        tiles: {r: m by 64}
        body: |
          f32 sums[64, 64];
          for (i64 p = 0; p < t; p++) {
            sums += a[r +: 64] @ pages[table[p]];
            assert(max(sums) < 10000);
          }
          y[r +: 64] = sums;
      looked_up:
        params: {a: "in f16[m, 64]", b: "in f16[n, 64]", table: "in f32[t]", y: "out f32[m, 64]"}
        tiles: {r: m by 128}
        body: |
          f32 sums[128, 64];
          for (i64 p = 0; p < n; p += 64) {
            auto s = a[r +: 128] @ transpose(b[p +: 64]);
            sums += table[(i32)s];
          }
          y[r +: 128] = sums;
      unequal:
        params: {a: "in f16[m, k]", b: "in f16[j, 16]", y: "out f32[m, 16]"}
        tiles: {r: m by 64}
        body: |
          y[r +: 64] = a[r +: 64] @ b;
    """)


def halves(*arrays):
    return [amid_poison(array.astype(F16)) for array in arrays]


def test_two_products_that_share_an_operand():
    x, u, v, bias = small((70, 200)), small((200, 90), 1), small((200, 90), 2), small((90,))
    y = amid_poison(small((70, 90)).astype(F32))
    first = x @ u + bias
    expected = y + np.where(first > 0, first, first / 4) * (x @ v)
    PATTERNS.gated(*halves(x, u, v), amid_poison(bias.astype(F32)), y)
    written(y, expected)


def test_a_product_and_then_reductions():
    for m, n in [(130, 150), (5, 1)]:
        x, w = small((m, 32)), small((n, 32), 1)
        best, at, totals = output((m,), F32), output((m,), np.int64), output((n,), F32)
        PATTERNS.nearest(*halves(x, w), best, at, totals)
        written(best, (x @ w.T).max(1), "best")
        written(at, (x @ w.T).argmax(1), "at")
        written(totals, (x @ w.T).sum(0), "totals")


def test_a_slice_of_the_inner_axis_leaves_out_the_rest():
    for lo, hi in [(0, 200), (8, 100), (3, 150), (64, 64), (128, 129)]:
        a, b = small((70, 200)), small((200, 40), 1)
        expected = a[:, lo:hi] @ b[lo:hi]
        a[:, :lo] = a[:, hi:] = b[:lo] = b[hi:] = np.nan
        y = output((70, 40), F32)
        PATTERNS.part(*halves(a, b), lo, hi, y)
        written(y, expected, f"{lo}:{hi}")


def test_a_slice_of_constant_length_is_a_tile():
    a, b, y = small((64, 50)), small((50, 16)), output((64, 16), F32)
    PATTERNS.sliced(*halves(a, b), y)
    written(y, a @ b + np.arange(16))
    with faults("slice 32:64 is out of range"):
        PATTERNS.sliced(*halves(a[:60], b), y[:60])


def test_a_declared_tile_keeps_what_an_assignment_skips():
    for k, j in [(100, 100), (70, 100), (100, 41)]:
        a, b, depth = small((70, k)), small((j, 50), 1), min(k, j)
        expected = a[:, :depth] @ b[:depth]
        a[:, depth:] = b[depth:] = np.inf
        y, total = output((70, 50), F32), np.zeros((), F32)
        PATTERNS.by_hand(*halves(a, b), y, total)
        written(y, expected + 1, f"{k} and {j}")
        same(total, expected.sum() + 2 * 64 * 64)


def test_operands_that_are_expressions():
    x, w, scales = small((20, 150)), small((70, 150), 1), 2 ** small((70,))
    ids, y = np.arange(45, dtype=I32) * 7 % 20, output((45, 70), F32)
    arguments = *halves(x), amid_poison(w.astype(I8)), amid_poison(scales.astype(F32))
    PATTERNS.scaled(*arguments, amid_poison(ids), y)
    written(y, x[ids] @ (w * scales[:, None]).T)
    ids[40] = 20
    with faults("index 20 is out of range for axis 0 of `x`", "at r = 32, c = "):
        PATTERNS.scaled(*arguments, amid_poison(ids), y)


def test_a_product_on_either_side_of_another_and_vectors():
    a, b, v = small((50, 48)), small((48, 48), 1), small((48,))
    y, z = output((48, 48), F32), output((50,), F32)
    PATTERNS.chained(*halves(a, b, v), y, z)
    written(y, (a @ b).T @ a + a.T @ (a @ b))
    written(z, a @ b @ v + (v @ b).sum())


def test_a_loop_that_goes_by_its_tiles():
    a, b, y = small((100, 64)), small((150, 64), 1), output((100, 64), F32)
    expected = np.zeros((100, 64))
    for r, p in itertools.product((0, 64), range(0, 150, 16)):
        s = a[r : r + 64] @ b[p : p + 16].T
        expected[r : r + 64] += s @ b[p : p + 16] if s.sum() >= 0 else 0
    PATTERNS.skipping(*halves(a, b), y)
    written(y, expected)


def test_a_constant_inner_extent_that_ends_within_a_piece():
    module = build("""
        kernels:
          k:
            params: {a: "in f16[m, 160]", b: "in f16[160, n]", y: "out f32[m, n]"}
            tiles: {r: m by 64, c: n by 192}
            body: |
              auto held = copy(a[r +: 64]);
              y[r +: 64, c +: 192] = held @ b[:, c +: 192];
        """)
    a, b, y = small((70, 160)), small((160, 35), 1), output((70, 35), F32)
    module.k(*(amid_poison(stored(each, F16), False) for each in (a, b)), y)
    written(y, a @ b)


def test_a_product_stored_in_an_empty_buffer():
    module = build("""
        kernels:
          k:
            params: {a: "in f16[64, 64]", y: "out f32[m, n]"}
            tiles: {r: 1}
            body: |
              y[0 +: 64, 0 +: 64] = a @ a;
        """)
    a = small((64, 64))
    for m, n in [(0, 64), (64, 0), (16, 32), (17, 36)]:
        y = output((m, n), F32)
        module.k(amid_poison(stored(a, F16)), y)
        written(y, (a @ a)[:m, :n], f"{m} by {n}")


def test_a_fault_hangs_nothing():
    a, pages = small((1000, 64)), small((3, 64, 64), 1)
    table, y = np.arange(40, dtype=I32) % 3, output((1000, 64), F32)
    for module in paths(PATTERNS):
        for place in (0, 1, 17, 39):
            wrong = np.where(np.arange(40) == place, 3, table).astype(I32)
            with faults("index 3 is out of range for axis 0 of `pages`"):
                module.paged(*halves(a, pages), wrong, y)
        with faults("max(sums) < 10000"):
            module.paged(*halves(np.abs(a) * 4, np.abs(pages)), table, y)
        with faults("`a[r +: 64]` has 64 columns, but `b` has 72 rows"):
            module.unequal(*halves(a, small((72, 16))), output((1000, 16), F32))
        module.paged(*halves(a, pages), table, y)
        written(y, a @ pages[table].sum(0))


def test_a_fault_of_one_whole_warp_hangs_nothing():
    for first in (0, 64):
        a, y = np.zeros((128, 64)), output((128, 64), F32)
        a[first : first + 16] = 1
        with faults("index 64 is out of range for `table`"):
            PATTERNS.looked_up(*halves(a, np.ones((200, 64))), np.zeros(5, F32), y)


ATTENTION = build("""
    constants: {D: 64}
    kernels:
      causal_attention:
        params: {q: "in bf16[heads, n, D]", k: "in bf16[heads, n, D]", v: "in bf16[heads, n, D]",
                 scale: f32, o: "out bf16[heads, n, D]"}
        math: fast
        tiles: {h: heads, r: n by 192}
        body: |
          f32 mixed[192, D], total[192, 1];
          f32 best[192, 1] = -INFINITY;
          for (i64 p = 0; p < min(n, r + 192); p += 128) {
            auto s = q[h, r +: 192] @ transpose(k[h, p +: 128]) * scale;
            if (p + 128 > r) s = where(p + arange(128) <= r + arange(192)[:, None], s, -INFINITY);
            auto most = max(best, max(s, axis=1, keepdims=true));
            auto e = exp(s - most);
            auto shrink = exp(best - most);
            total = total * shrink + sum(e, axis=1, keepdims=true);
            mixed = mixed * shrink + (bf16)e @ v[h, p +: 128];
            best = most;
          }
          o[h, r +: 192] = (bf16)(mixed / total);
    """)


def test_attention_needs_no_mask_for_its_length():
    for depth, n, aligned in [(64, 0, 1), (64, 1, 1), (64, 129, 0), (64, 400, 1), (128, 257, 1)]:
        q, k, v = (amid_poison(random((2, n, depth), BF16, seed), aligned) for seed in range(3))
        o = output((2, n, depth), BF16, aligned)
        ATTENTION.with_flags(f"-DD={depth}").causal_attention(q, k, v, 0.125, o)
        s = as_numbers(q) @ as_numbers(k).transpose(0, 2, 1) * 0.125
        e = np.where(np.tri(n, dtype=bool), np.exp(s), 0)
        written(o, e @ as_numbers(v) / e.sum(2, keepdims=True), f"{n} of {depth}", 0.01)
