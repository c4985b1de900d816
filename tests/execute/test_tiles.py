"""Kernels of tiles that have no product: windows, absent elements, reductions and scalar code."""

import numpy as np
from harness import build, faults, printed, random, same
from harness.tiles import amid_poison, output, sizes_past, small, written

F32, I32, I64 = np.float32, np.int32, np.int64


def singles(*arrays, aligned=True):
    return [amid_poison(array.astype(F32), aligned) for array in arrays]


WINDOWS = build("""
    kernels:
      axpy:
        params: {a: f32, x: "in f32[n]", y: "inout f32[n]"}
        tiles: {i: n by 64}
        body: |
          y[i +: 64] += a * x[i +: 64];
      shorter:
        params: {x: "in f32[m]", y: "inout f32[n]", lengths: "out i64[(n + 15) / 16]"}
        tiles: {i: n by 16}
        body: |
          f32 kept[16] = 5;
          kept = x[min(i, m) +: 16] / 2;
          y[i +: 16] = kept + len(x[0 +: 16]);
          lengths[i / 16] = sum(y[i +: 16] * 0 == 0);
      further_in:
        params: {x: "in f32[n]", y: "out f32[n]"}
        tiles: {only: 1}
        body: |
          f32 kept[1024];
          kept = x[0 +: 1024] + 1;
          y[0 +: 1024] = kept[512 +: 1024];
      turn:
        params: {x: "in i16[m, n]", y: "out i16[n, m]", z: "out i32[n, m]"}
        tiles: {r: m by 32, c: n by 48}
        body: |
          y[c +: 48, r +: 32] = transpose(x[r +: 32, c +: 48]);
          auto doubled = x[r +: 32, c +: 48] * 2;
          z[c +: 48, r +: 32] = transpose(doubled) + (i32)(r + arange(32));
      in_place:
        params: {x: "inout f32[count, 24, 24]"}
        tiles: {b: count}
        body: |
          auto m = x[b];
          x[b] = transpose(m) - m[0];
          x[b, 1:] += x[b, :23];
          swap(x[b, 2], x[b, :, 23]);
      rows_in_place:
        params: {x: "in f32[n]", y: "inout f32[m, n]"}
        tiles: {r: m}
        body: |
          y[r] += x;
          y[r +: 1] *= y[r +: 1];
      exchange:
        params: {x: "inout f32[3, m]", y: "inout f32[2, n]", start: i64}
        tiles: {only: 1}
        body: |
          swap(x[start:start + 2, 0 +: 4], y[0:2, 0 +: 4]);
      rotate:
        params: {x: "in f32[m, 64]", y: "out f32[m, 64]"}
        tiles: {r: m by 16}
        body: |
          auto v = copy(x[r +: 16]);
          auto old = v;
          v[:, :32] = -old[:, 32:];
          v[:, 32:] = old[:, :32];
          v[:, 1:4] = old[:, 5:8];
          v[0, 0] = sum(old[0]);
          y[r +: 16] = v;
      gather:
        params: {table: "in i32[k]", at: "in i32[n]", divisors: "in i32[n]", y: "out i32[n]"}
        tiles: {i: n by 300}
        body: |
          y[i +: 300] = table[at[i +: 300]] / divisors[i +: 300];
      from:
        params: {x: "in f32[n]", start: i64, y: "out f32[]"}
        tiles: {only: 1}
        body: |
          y = max(x[start +: 8]);
      pick:
        params: {a: "in f32[m]", b: "in f32[n]", which: bool, y: "inout f32[8]"}
        tiles: {only: 1}
        body: |
          y[0 +: 8] = which ? a[0 +: 8] : b[0 +: 8];
      spin:
        params: {z: "inout c64[n]", w: c64}
        tiles: {i: n by 40}
        body: |
          auto turned = z[i +: 40] * w;
          z[i +: 40] = turned + turned.real;
    """)


def test_every_length():
    for n in sizes_past(64):
        x, y = singles(small((n,)), small((n,), 1), aligned=n % 2 == 0)
        expected = y + 2.0 * x
        WINDOWS.axpy(2, x, y)
        written(y, expected, f"{n}")


def test_an_assignment_skips_what_is_absent():
    x, y = singles(small((21,)), small((40,), 1))
    lengths = output((3,), I64)
    WINDOWS.shorter(x, y, lengths)
    written(y, np.concatenate([x / 2, np.full(19, 5)]) + 16)
    written(lengths, [16, 16, 8])
    WINDOWS.further_in(x, y[:21])
    same(y[:21], 0)


def test_a_tile_from_auto_takes_what_is_absent_from_its_new_value():
    module = build("""
        kernels:
          ahead:
            params: {x: "in f32[m, n]", y: "out f32[m, 2]"}
            tiles: {r: m by 8}
            body: |
              auto now = copy(x[r +: 8, 0 +: 32]), next = now;
              f32 total[8], least[8] = INFINITY;
              for (i64 p = 0; p < n; p += 32) {
                next = x[r +: 8, min(p + 32, n) +: 32];
                total += sum(now, axis=1);
                least = min(least, min(now, axis=1));
                swap(now, next);
              }
              y[r +: 8, 0] = total;
              y[r +: 8, 1] = least;
        """)
    for n in (1, 32, 33, 70):
        x, y = small((11, n)) + 4, output((11, 2), F32)
        module.ahead(*singles(x), y)
        written(y, np.stack([x.sum(1), x.min(1)], 1), n)


def test_gathers_of_rows_and_of_columns():
    module = build("""
        kernels:
          rows:
            params: {x: "in f32[m, n]", ids: "in i32[t]", y: "out f32[t, n]", z: "out f32[t]"}
            tiles: {r: t by 8}
            body: |
              for (i64 c = 0; c < n; c += 32) y[r +: 8, c +: 32] = x[ids[r +: 8], c +: 32];
              auto first = x[ids[r +: 8], 0 +: 64];
              z[r +: 8] = min(first, axis=1) + sum(x[ids[r +: 8]], axis=1);
          columns:
            params: {x: "in f16[m, n]", ids: "in i32[t]", w: "in f16[t, 8]", y: "out f32[m, 8]"}
            tiles: {r: m by 64}
            body: |
              y[r +: 64] = x[r +: 64, ids] @ w;
        """)
    for m, n, t in [(5, 37, 11), (70, 3, 80), (2, 32, 0)]:
        x, w = small((m, n)) + 4, small((t, 8), 1)
        ids = (np.arange(t) * 7 % min(m, n)).astype(I32)
        y, z = output((t, n), F32), output((t,), F32)
        module.rows(*singles(x), ids, y, z)
        written(y, x[ids])
        written(z, x[ids].min(1) + x[ids].sum(1))
        module.columns(x.astype("f2"), ids, w.astype("f2"), y := output((m, 8), F32))
        written(y, x[:, ids] @ w)
    with faults("index 2 is out of range"):
        module.rows(*singles(x), np.int32([0, 2]), output((2, 32), F32), output((2,), F32))


def test_a_load_that_an_absent_element_of_an_earlier_row_would_make_too():
    module = build("""
        kernels:
          k:
            params: {x: "inout f32[n, 8]", b: "in i32[p]"}
            tiles: {r: 1}
            body: |
              auto part = transpose(x[0 +: 16, 2 +: 3]);
              if (max(b[0 +: 72]) == 0) part[1:3, 0:15] += part[0:2, 1:16];
        """)
    x = np.arange(160, dtype=F32).reshape(20, 8)
    expected = x.copy()
    expected[:15, 3:5] += x[1:16, 2:4]
    module.k(x, np.zeros(6, I32))
    same(x, expected)


def test_transposes():
    for aligned in (True, False):
        x = amid_poison(random((70, 99), np.int16), aligned)
        y, z = output((99, 70), np.int16, aligned), output((99, 70), I32, aligned)
        WINDOWS.turn(x, y, z)
        written(y, x.T)
        written(z, 2.0 * x.T + np.arange(70))


def test_the_right_side_is_read_before_the_left_is_written():
    (x,) = singles(small((5, 24, 24)))
    expected = x.transpose(0, 2, 1) - x[:, :1]
    expected[:, 1:] += expected[:, :23].copy()
    row, column = expected[:, 2].copy(), expected[:, :, 23].copy()
    expected[:, 2], expected[:, :, 23] = column, row
    WINDOWS.in_place(x)
    written(x, expected)


def test_a_row_of_any_length_is_updated_in_place():
    x, y = singles(small((700,)), small((3, 700)))
    expected = (y + x) ** 2
    WINDOWS.rows_in_place(x, y)
    written(y, expected)


def test_a_swap_skips_what_either_side_lacks():
    x, y = singles(np.full((3, 2), 5), np.full((2, 3), 7))
    WINDOWS.exchange(x, y, 1)
    written(x, [[5, 5], [7, 7], [7, 7]])
    written(y, [[5, 5, 7], [5, 5, 7]])


def test_parts_of_a_held_tile():
    (x,), y = singles(small((37, 64))), output((37, 64), F32)
    expected = np.concatenate([-x[:, 32:], x[:, :32]], 1)
    expected[:, 1:4] = x[:, 5:8]
    expected[::16, 0] = x[::16].sum(1)
    WINDOWS.rotate(x, y)
    written(y, expected)


def test_only_what_is_present_can_fault():
    table, n = np.arange(50, dtype=I32) * 9, 700
    at, divisors = amid_poison(np.arange(n, dtype=I32) % 50), np.zeros(900, I32)[:n]
    divisors[:], y = 2, output((n,), I32)
    WINDOWS.gather(table, at, divisors, y)
    written(y, table[at] // 2)
    at[650] = 50
    with faults(WINDOWS.place_of("table[at"), "index 50 is out of range for `table`", "i = 600"):
        WINDOWS.gather(table, at, divisors, y)
    at[650], divisors[301] = 0, 0
    with faults("division by zero", "at i = 300"):
        WINDOWS.gather(table, at, divisors, y)


def test_a_window_may_start_at_the_end_and_no_further():
    (x,), y = singles(np.arange(5.0)), np.zeros((), F32)
    for start, most in [(0, 4), (4, 4), (5, -np.inf)]:
        getattr(WINDOWS, "from")(x, start, y)
        same(y, most)
    for start in (-1, 6, 2**63 - 1):
        with faults(f"window {start} +: 8 starts out of range for `x`, whose extent is 5"):
            getattr(WINDOWS, "from")(x, start, y)


def test_a_choice_of_windows():
    a, b = singles(np.full(3, 1.0), np.full(6, 2.0))
    for which, expected in [(True, [1] * 3 + [0] * 5), (False, [2] * 6 + [0] * 2)]:
        (y,) = singles(np.zeros(8))
        WINDOWS.pick(a, b, which, y)
        written(y, expected)


def test_complex_elements():
    z = (small((90,)) + 1j * small((90,), 1)).astype(np.complex64)
    expected = z * 2j + (z * 2j).real
    WINDOWS.spin(z, 2j)
    same(z + 0, expected + 0)


NAMES = ["sum", "mean", "var", "std", "min", "max", "argmin", "argmax"]
REDUCTIONS = build(
    """
    kernels:
      reduce:
        params: {x: "in f32[m, n]", rows: "out f64[10, m]", columns: "out f64[10, n]",
                 whole: "out f64[10]"}
        tiles: {only: 1}
        body: |
          auto t = x[0 +: 24, 0 +: 40];
"""
    + "".join(
        f"""\
          rows[{i}, 0 +: 24] = {name}({operand}, axis=1);
          columns[{i}, 0 +: 40] = {name}({operand}, axis=0);
          whole[{i}] = {name}({operand});
"""
        for i, (name, operand) in enumerate(
            [*((n, "t") for n in NAMES), ("any", "t > 2"), ("all", "t > -3")]
        )
    )
    + """\
      softmax:
        params: {x: "in f32[m, n]", y: "out f32[m, n]"}
        tiles: {r: m by 4}
        body: |
          auto e = exp(x[r +: 4, 0 +: 512] - max(x[r +: 4, 0 +: 512], axis=1, keepdims=true));
          y[r +: 4, 0 +: 512] = e / sum(e, axis=1)[:, None];
      tall:
        params: {x: "in f32[m, 4]", y: "out f32[m]"}
        tiles: {r: m by 1024}
        body: |
          f32 t[1024, 4] = x[r +: 1024];
          t[0, 0] = -9;
          y[r +: 1024] = min(transpose(t), axis=0);
      centre:
        params: {x: "in f32[m, n]", y: "out f32[m, n]", least: "out f32[m]"}
        tiles: {r: m by 8}
        body: |
          y[r +: 8] = x[r +: 8] * n - sum(x[r +: 8], axis=1, keepdims=true);
          least[r +: 8] = min(y[r +: 8], axis=1);
    """
)


def test_each_reduction_leaves_out_what_is_absent():
    for m, n, has_nan in [(24, 40, False), (13, 27, False), (1, 1, False), (20, 33, True)]:
        x = small((m, n))
        x[m // 2, n // 2] = np.nan if has_nan else 3
        outputs = {1: output((10, m), "f8"), 0: output((10, n), "f8"), None: output((10,), "f8")}
        REDUCTIONS.reduce(*singles(x), *outputs.values())
        for axis, actual in outputs.items():
            results = [getattr(x, name)(axis) for name in NAMES]
            results += [(x > 2).any(axis), (x > -3).all(axis)]
            if axis is None:
                results[6:8] = [place // n * 40 + place % n for place in results[6:8]]
            written(actual, np.array(results, "f8"), f"axis {axis} of {m} by {n}", 1e-6)


def test_a_softmax_is_right_at_any_length():
    for n in (1, 33, 511, 512):
        x, y = random((9, n), F32), output((9, n), F32)
        REDUCTIONS.softmax(amid_poison(x), y)
        written(y, np.exp(x) / np.exp(x).sum(1, keepdims=True), f"{n}", 1e-6)


def test_many_short_lines():
    (x,), y = singles(small((1000, 4))), output((1000,), F32)
    REDUCTIONS.tall(x, y)
    written(y, [-9, *x[1:].min(1)])


def test_rows_of_any_length():
    for n in (1, 130, 2500):
        x, y, least = small((11, n)), output((11, n), F32), output((11,), F32)
        REDUCTIONS.centre(*singles(x), y, least)
        expected = x * n - x.sum(1, keepdims=True)
        written(y, expected)
        written(least, expected.min(1))
    with faults("has no value, since its array is empty"):
        REDUCTIONS.centre(*singles(small((3, 0))), output((3, 0), F32), output((3,), F32))


ELEMENTS = build("""
    structs:
      Point: {weight: f32, label: i16, place: "f64[3]"}
    functions:
      stretch: {params: {v: "inout f32[k]", by: f32}, body: "v[:] *= by;"}
      look_up:
        params: {v: f32, table: "in f32[k]"}
        returns: f32
        body: "return v > 0 ? table[(i64)v] : sum(table);"
    kernels:
      points:
        params: {x: "in Point[n]", y: "out Point[n]", v: "inout f32x4[n]"}
        tiles: {i: n by 40}
        body: |
          auto kept = copy(x[i +: 40]);
          y[i +: 40] = kept;
          auto scaled = v[i +: 40] * kept.weight;
          v[i +: 40] = scaled + scaled.y;
      calls:
        params: {x: "inout f32[n]", y: "out f32[n]"}
        tiles: {i: n by 40}
        body: |
          auto held = x[i +: 40] + 1;
          f32 table[8] = arange(8);
          stretch(held, 2);
          stretch(x[i +: 40], -1);
          y[i +: 40] = held + look_up(x[i +: 40], table);
    """)


def test_structs_and_vectors():
    x, v = np.zeros(90, ELEMENTS.dtype("Point")), small((90, 4)).astype(F32)
    x["weight"], x["label"], x["place"] = small((90,)), 3, small((90, 3))
    y, scaled = np.zeros_like(x), v * x["weight"][:, None]
    ELEMENTS.points(x, y, v)
    assert (x == y).all()
    same(v, scaled + scaled[:, 1:2])


def test_functions_read_and_write_tiles():
    before, y = small((90,)), output((90,), F32)
    (x,) = singles(before)
    ELEMENTS.calls(x, y)
    written(x, -before)
    written(y, 2 * before + 2 + np.where(before < 0, -before, 28))


SCALARS = build("""
    functions:
      weigh:
        params: {v: "in f32[k]"}
        returns: f32
        body: |
          f32 total = 0;
          for (i64 j = 0; j < k; j++) total += v[j] * (j + 1);
          return total;
    kernels:
      once:
        params: {x: "in f32[n]", count: "out zeroed i32[]", order: "out f32[(n + 31) / 32]",
                 y: "out f32[n]"}
        tiles: {i: n by 32}
        body: |
          const f32 signs[] = {1, -1};
          auto v = x[i +: 32] * signs[i / 32 % 2];
          order[atomic_add(count, 1)] = weigh(v);
          y[i] = 7;
          if (i == 64) return;
          y[i +: 32] = v + y[i];
      say:
        params: {x: "in f32[n]"}
        tiles: {i: n by 100}
        body: |
          printf("%d: %.0f\\n", i, sum(x[i +: 100]));
    """)


def test_scalar_code_happens_once_for_a_tile():
    (x,), count = singles(small((100,))), np.zeros((), I32)
    order, y = np.zeros(4, F32), np.zeros(100, F32)
    SCALARS.once(x, count, order, y)
    v = x * np.where(np.arange(100) // 32 % 2, -1, 1)
    same(count, 4)
    weights = [v[i : i + 32] @ np.arange(1, 1 + min(32, 100 - i)) for i in range(0, 100, 32)]
    same(np.sort(order) + 0, np.sort(weights) + 0)
    expected = v + 7
    expected[64:96] = [7] + [0] * 31
    same(y, expected)


def test_printf_prints_once_for_a_tile():
    lines = printed(SCALARS.say, np.ones(250, F32)).splitlines()
    assert sorted(lines) == ["0: 100", "100: 100", "200: 50"], lines
