"""Each ambiguous program is refused, its fix gives the right result, and its neighbours compile."""

import subprocess
from dataclasses import dataclass

import numpy as np
from harness import build, same
from harness.device import COMPILER, FOLDER

N = 12
X = np.int32([5, 3, 10, 3, 7, 1, 0, 4, 9, 5, 11, 2])
ORDER = np.argsort(X, kind="stable").astype("i4")
INDEX = np.arange(N)
HEAD = """
constants: {WIDTH: 5, THIRD: 1/3}
structs:
  Body: {place: f32, density: f32, velocity: "f32[2]"}
functions:
  bump: {params: {v: inout f32}, body: v += 1;}
  head: {params: {p: "in i32[m]"}, returns: i32, body: "return p[0];"}
  front: {params: {p: "i32[2]"}, returns: i32, body: "return p[0];"}
"""
PARAMETERS = 'k: i32, x: "in i32[n]", order: "in i32[n]", y: "inout f32[n]"'
OVER, PIPELINE, CALLER = "over: {i: n}", None, "doc: The caller gives the geometry."
BLOCK, THREADS = "grid: [1], block: [12]", "threads: 5, block: [4]"
GRID = 'grid: ["ceil_div(n, 256)"], block: [256]'
T = "i32 t = threadIdx.x; "
MATRIX = "auto m = reshape(x, 3, 4); auto z = reshape(y, 3, 4); "
ALONG = ", axis=1, keepdims=true)"
M = X.reshape(3, 4)
TOP = M.max(1, keepdims=True)
U = "u32 u = (u32)k; "
ALONE = "grid: [1], block: [1]"
ROWS = "i32 m[2][2] = {{1, 2}, {3, 4}}; "
PAIR = T + "shared f32 a[12], b[12]; a[t] = x[t]; b[t] = t; barrier(); "
A = "u32 a = (u32)x[i], b = 4; "
G = "i64 g = get_global_id(0); "


@dataclass
class Case:
    """`wrong` becomes `right` as the fix says. `y` starts at 0, and `k` is 2."""

    geometry: str
    wrong: str
    words: str
    right: str
    result: object


def first(*values):
    return [*values] + [0] * (N - len(values))


def mended(geometry, body, wrong, words, right, result):
    """The two differ only at the `@`."""
    return Case(geometry, body.replace("@", wrong), words, body.replace("@", right), result)


POINTERS = [
    mended(ALONE, "auto p = y[4:]; @", "p += k;", "p[:] += k", "p[:] += k;", [0] * 4 + [2] * 8),
    mended(
        ALONE,
        "auto p = y[1:]; @",
        "p++; p[0] = 1;",
        "p[k:]",
        "auto q = p[1:]; q[0] = 1;",
        first(0, 0, 1),
    ),
    mended(ALONE, "auto p = y[1:]; @ = p + k;", "p", "p[:] = p + k", "p[:]", [0] + [2] * 11),
    mended(ALONE, ROWS + "auto p = @; y[0] = p[0];", "m[1] + 1", "m[1][i:]", "m[1][1:]", first(4)),
    mended(ALONE, ROWS + "y[0] = (@ + k)[0];", "m[1]", "m[1][:] + i", "m[1][:]", first(5)),
    mended(ALONE, ROWS + "y[0] = head(@);", "1 + m[0]", "m[0][i:]", "m[0][1:]", first(2)),
    mended(ALONE, ROWS + "y[0] = front(@ + k);", "m[0]", "m[0][:] + i", "m[0][:]", first(3)),
    mended(
        ALONE, "i32 v[3] = {7, 8, 9}; auto p = @; y[0] = p[0];", "v + k", "v[i:]", "v[k:]", first(9)
    ),
    mended(
        ALONE,
        "i32 v[2] = {7, 8}; auto p = v; @ += k; y[0] = p[0];",
        "p",
        "p[:] += k",
        "p[:]",
        first(9),
    ),
    mended(
        ALONE,
        "Body b; y[0] = (@ + k)[0];",
        "b.velocity",
        "b.velocity[:] + i",
        "b.velocity[:]",
        first(2),
    ),
    mended(ALONE, "auto p = k > 0 ? @ : x; y[0] = p[0];", "x + k", "x[i:]", "x[k:]", first(10)),
    mended(OVER, "y[i] = head(k < 0 ? x : @);", "x + i", "x[i:]", "x[i:]", X),
    mended(ALONE, "y[0] = head((k > 0 ? x : order)@);", " + k", "order)[i:]", "[k:]", first(10)),
    mended(
        ALONE,
        ROWS + "auto p = m[0]; @ = m[1]; y[0] = m[0][0];",
        "p",
        "p[:] = m[1]",
        "p[:]",
        first(3),
    ),
    mended(
        ALONE,
        ROWS + "auto p = m[0]; @[0];",
        "p = m[1]; y[0] = p",
        "auto next = m[1]",
        "auto next = m[1]; y[0] = next",
        first(3),
    ),
    mended(OVER, ROWS + "auto p = m[1]; @ += k; y[i] = p[0];", "p", "p[:] += k", "p[:]", 0 * X + 5),
    mended(
        OVER, ROWS + "auto p = m[1]; @; y[i] = sum(p);", "p++", "p[:] += 1", "p[:] += 1", 0 * X + 9
    ),
]
SWAPS = [
    mended(
        BLOCK,
        PAIR + "@ barrier(); y[t] = a[t];",
        "swap(a, b);",
        "one thread",
        "if (t == 0) swap(a, b);",
        INDEX,
    ),
    mended(
        BLOCK,
        PAIR + "@ y[t] = p[t];",
        "auto p = a; auto q = b; swap(p, q); barrier();",
        "step % 2 ? b : a",
        "auto p = k % 2 ? a : b;",
        INDEX,
    ),
    mended(
        BLOCK,
        PAIR + "swap(@); barrier(); y[t] = a[t];",
        "a[0], b[0]",
        "may swap",
        "a[t], b[t]",
        INDEX,
    ),
    *(
        Case(
            geometry,
            PAIR.replace("12", str(n)) + "swap(a, b); barrier(); y[t] = a[t];",
            "step % 2",
            None,
            None,
        )
        for geometry, n in ((BLOCK, 64), (BLOCK, 1024), (GRID, 256), (CALLER, 32))
    ),
    mended(
        ALONE,
        "y[:] = x; auto p = y[0:2]; auto q = y[2:4]; swap(@);",
        "p, q",
        "swap(p[:], q[:])",
        "p[:], q[:]",
        [10, 3, 5, 3, *X[4:]],
    ),
    mended(
        OVER,
        "@",
        "y += x * (i >= 0);",
        "for each element",
        "for (i64 j = 0; j < len(y); j++) atomic_add(y[j], x[j]);",
        N * X,
    ),
]
NUMBERS = [
    mended(OVER, A + "y[i] = abs(@);", "a - b", "(i64)a - (i64)b", "(i64)a - (i64)b", abs(X - 4)),
    mended(OVER, A + "u32x4 v = a; y[i] = (@ * 0.5).x;", "-v", "-(f32x4)v", "-(f32x4)v", -0.5 * X),
    mended(OVER, A + "y[i] = @ < 0;", "a - b", "(i64)a - (i64)b", "(i64)a - (i64)b", X < 4),
    mended(OVER, A + "y[i] = 0 <= @;", "2 * a - b", "first operand", "(i64)2 * a - b", X >= 2),
    mended(
        OVER,
        A + "y[i] = max(@, 0);",
        "a - b",
        "(u32)(a - b)",
        "(u32)(a - b)",
        (np.int64(X) - 4) % 2**32,
    ),
    mended(
        OVER,
        "u64 a = (u64)x[i]; y[i] = clamp(@, 0, 3);",
        "a - 4",
        "(i64)a",
        "(i64)a - (i64)4",
        np.clip(X - 4, 0, 3),
    ),
    mended(OVER, A + "u64 c = (@ << 32) | b; y[i] = c >> 32;", "a", "(u64)a << 32", "(u64)a", X),
    mended(
        OVER,
        "y[i] = rint(x[i] * (1 - @ / n) * 12.0f);",
        "i",
        "(f32)i / n",
        "(f32)i",
        X * (N - INDEX),
    ),
    mended(
        OVER,
        "y[i] = floor(@ / (n - 1) * 1.0);",
        "(i + 1)",
        "(f32)(i + 1) / (n - 1)",
        "(f32)(i + 1)",
        (INDEX + 1) // 11,
    ),
    mended(
        "over: {i: 8}",
        "y[i] = @ / 8 * 2 * 0.5;",
        "i",
        "(f32)i / 8",
        "(f32)i",
        first(*INDEX[:8] / 8),
    ),
    mended(OVER, "y[i] = @ / k * 100.0;", "x[i]", "(f32)x[i] / k", "(f32)x[i]", X * 50),
    mended(
        OVER,
        "y[i] = @ * 2.0 - 1.0;",
        "x[i] / 4",
        "(f32)(x[i] / 4)",
        "(f32)(x[i] / 4)",
        X // 4 * 2 - 1,
    ),
    mended(
        OVER,
        "y[i] = 0.5 * -(@ / k * 3);",
        "(x[i] - 1)",
        "(f32)(x[i] - 1) / k",
        "(f32)(x[i] - 1)",
        0.5 * -((X - 1) / 2 * 3),
    ),
    mended(OVER, "y[i] = @ == 0;", "x[i] & 1", "(x[i] & 1) == 0", "(x[i] & 1)", X % 2 == 0),
    mended(OVER, "y[i] = @ ^ k;", "x[i] > 4", "x[i] > (4 ^ k)", "(x[i] > 4)", (X > 4) ^ 2),
    mended(OVER, "if (@) y[i] = 1;", "x > i", "any(...)", "any(x > i)", INDEX < 11),
    mended(
        ALONE,
        "@",
        "auto p = y[1:]; auto old = p; p[:] = 3; y[0] = old[0];",
        "before they change",
        "auto p = y[1:]; y[0] = p[0]; p[:] = 3;",
        [0] + [3] * 11,
    ),
]
CASES = [
    *POINTERS,
    *SWAPS,
    *NUMBERS,
    Case(OVER, "y[i] = x[i] / k;", "(f32)x[i] / k", "y[i] = (f32)x[i] / k;", X / 2),
    Case(
        OVER,
        "y[i] += -(x[i] / k);",
        "(f32)(x[i] / k)",
        "y[i] += -(f32)(x[i] / k);",
        0.0 - X // 2 * 1.0,
    ),
    Case(
        OVER,
        "y[i] = (f32)ceil(x[i] / k);",
        "(f64)x[i] / k",
        "y[i] = (f32)ceil((f64)x[i] / k);",
        -(-X // 2),
    ),
    Case(
        OVER,
        "y[i] = sqrt(x[i] / 4);",
        "loses its fraction",
        "y[i] = sqrt((f32)x[i] / 4);",
        np.sqrt(X / 4),
    ),
    Case(OVER, "y[i] = 5 / 2 * x[i] + 1;", "5.0 / 2", "y[i] = 5.0 / 2 * x[i] + 1;", 2.5 * X + 1),
    Case(OVER, "y[i] = THIRD * x[i];", "1.0 / 3", "y[i] = (f32)THIRD * x[i];", 0 * X),
    Case(PIPELINE, "y = x / 4 * 0.5;", "(f32)x / 4", "y = (f32)x / 4 * 0.5;", X / 8),
    Case(
        PIPELINE,
        "auto s = sum(x); y = x - s / n;",
        "(f32)s / n",
        "auto s = sum(x); y = x - (f32)s / n;",
        X - 5,
    ),
    Case(PIPELINE, "auto q = x / 2; y = q;", "(f32)x / 2", "auto q = (f32)x / 2; y = q;", X / 2),
    Case(PIPELINE, "y = mean(x / 2);", "(f32)", "y = mean((f32)x / 2);", 0 * X + 2.5),
    Case(
        PIPELINE, "y = sum(x / 2);", "(f32)sum(x / 2)", "y = (f32)sum(x / 2);", 0 * X + sum(X // 2)
    ),
    Case(
        PIPELINE,
        "y = sort(x / 2)[0:n] * 0.5;",
        "(f32)x / 2",
        "y = sort((f32)x / 2)[0:n] * 0.5;",
        np.sort(X) / 4,
    ),
    Case(
        PIPELINE,
        "y = x / 255;",
        "(f32)x / 255",
        "y = (f32)x / 255;",
        np.float32(X) / np.float32(255),
    ),
    Case(PIPELINE, "y = x - sum(x) / n;", "(f32)sum(x) / n", "y = x - (f32)sum(x) / n;", X - 5),
    Case(
        PIPELINE,
        "auto a = x * 1.0f; auto old = a; a = a * 0.5; y = max(abs(a - old));",
        "copy(a)",
        "auto a = x * 1.0f; auto old = copy(a); a = a * 0.5; y = max(abs(a - old));",
        0 * X + 5.5,
    ),
    Case(
        PIPELINE,
        "auto m = reshape(x, 3, 4); reshape(y, 3, 4) = exp(m - max(m, -1));",
        "axis=-1",
        "auto m = reshape(x, 3, 4); reshape(y, 3, 4) = m - max(m, axis=-1, keepdims=true);",
        (X.reshape(3, 4) - X.reshape(3, 4).max(-1, keepdims=True)).ravel(),
    ),
    Case(
        PIPELINE,
        "auto m = reshape(x, 3, 4); reshape(y, 3, 4) = m - max(m, 1);",
        "max(m, axis=1, keepdims=true)",
        "auto m = reshape(x, 3, 4); reshape(y, 3, 4) = m - max(m, axis=1, keepdims=true);",
        X - np.repeat([10, 7, 11], 4),
    ),
    Case(
        PIPELINE,
        "auto m = reshape(y, 3, 4); m -= min(m, -2);",
        "minimum(m, -2)",
        "auto m = reshape(y, 3, 4); m -= minimum(m, -2);",
        0 * X + 2,
    ),
    Case(
        PIPELINE,
        "auto old = y; y = x + 1; y = y - old;",
        "copy(y)",
        "auto old = copy(y); y = x + 1; y = y - old;",
        X + 1,
    ),
    Case(
        PIPELINE,
        "auto old = y; y += x; y = y - old;",
        "copy(y)",
        "auto old = copy(y); y += x; y = y - old;",
        X,
    ),
    Case(
        PIPELINE,
        "auto v = y; for (i32 s = 0; s < k; s++) y = v + 1;",
        "y[:]",
        "auto v = y[:]; for (i32 s = 0; s < k; s++) y = v + 1;",
        0 * X + 2,
    ),
    Case(
        PIPELINE,
        "auto t = empty(f32, n); t += x; y = t;",
        "f32 t[n];",
        "f32 t[n]; t += x; y = t;",
        X,
    ),
    Case(
        OVER,
        "i32 m[2][1] = {{1}, {2}}; auto t = m[0]; m[0] = m[1]; m[1] = t; y[i] = m[1][0];",
        "copy(m[0])",
        "i32 m[2][1] = {{1}, {2}}; auto t = copy(m[0]); m[0] = m[1]; m[1] = t; y[i] = m[1][0];",
        0 * X + 1,
    ),
    Case(
        BLOCK,
        "y[threadIdx.x] = threadIdx.x - 1 < 2;",
        "(u32)(threadIdx.x - 1)",
        "y[threadIdx.x] = (u32)(threadIdx.x - 1) < 2;",
        first(0, 1, 1),
    ),
    Case(
        BLOCK,
        "auto u = threadIdx.x - k; y[threadIdx.x] = 2 > u;",
        "(i32)(u)",
        "auto u = threadIdx.x - k; y[threadIdx.x] = 2 > (i32)(u);",
        first(1, 1, 1, 1),
    ),
    Case(
        BLOCK,
        "y[threadIdx.x] = (threadIdx.x - 1) % 4;",
        "(u32)",
        "y[threadIdx.x] = (u32)(threadIdx.x - 1) % 4;",
        (INDEX - 1) % 4,
    ),
    Case(
        BLOCK,
        "y[threadIdx.x] = (threadIdx.x * 1103515245 + 7) >> 28;",
        "write u after",
        "y[threadIdx.x] = (threadIdx.x * 1103515245u + 7) >> 28;",
        (INDEX * 1103515245 + 7) % 2**32 >> 28,
    ),
    Case(
        OVER,
        "char c = (char)-x[i]; y[i] = c < 0;",
        "signed char",
        "signed char c = (signed char)-x[i]; y[i] = c < 0;",
        X > 0,
    ),
    Case(OVER, "y[i] = (char)-x[i] == -3;", "`i8`", "y[i] = (i8)-x[i] == -3;", X == 3),
    Case(OVER, "y[i % 4] += 1;", "atomic_add", "atomic_add(y[i % 4], 1);", first(3, 3, 3, 3)),
    Case(OVER, "y[i % k] += 1;", "atomic_add", "atomic_add(y[i % k], 1);", first(6, 6)),
    Case(
        OVER,
        "y[i / 2] = y[i / 2] + 1;",
        "i = 0 and i = 1",
        "atomic_add(y[i / 2], 1);",
        first(*[2] * 6),
    ),
    Case(OVER, "bump(y[k]);", "atomic_add", "atomic_add(y[k], 1);", first(0, 0, N)),
    Case(
        OVER,
        "f32 old = y[0]; if (x[i] > 0 && x[i] > old) y[0] = x[i];",
        "atomic",
        "atomic_max(y[0], x[i]);",
        first(11),
    ),
    Case(
        OVER, "y[order[i]] += i;", "unique(index)", "y[unique(order[i])] += i;", np.argsort(ORDER)
    ),
    Case(
        OVER,
        "i32 b = 0; while (x[i] > 4 * b) b++; y[b]++;",
        "atomic",
        "i32 b = 0; while (x[i] > 4 * b) b++; atomic_add(y[b], 1);",
        first(1, 5, 3, 3),
    ),
    Case(
        OVER, "if (x[i] == 3) y[0] += 1;", "atomic", "if (x[i] == 3) atomic_add(y[0], 1);", first(2)
    ),
    Case(
        "over: {i: 3, j: 4}",
        "y[i + j] += 1;",
        "(i = 0, j = 1) and (i = 1, j = 0)",
        "atomic_add(y[i + j], 1);",
        first(1, 2, 3, 3, 2, 1),
    ),
    Case(
        GRID,
        G + "if (g < n) y[0] += x[g];",
        "atomic",
        G + "if (g < n) atomic_add(y[0], x[g]);",
        first(60),
    ),
    Case(
        GRID,
        "if (threadIdx.x == 0) y[0] += 1;",
        "thread (256, 0, 0)",
        "if (threadIdx.x == 0) atomic_add(y[0], 1);",
        first(1),
    ),
    Case(
        BLOCK,
        T + "shared i32 h[12]; h[t] = 0; barrier(); h[x[t]]++; barrier(); y[t] = h[t];",
        "atomic",
        T
        + "shared i32 h[12]; h[t] = 0; barrier(); atomic_add(h[x[t]], 1); barrier(); y[t] = h[t];",
        np.bincount(X),
    ),
    Case(
        "over: {i: n - 1}",
        "y[i] = y[i + 1] + x[i];",
        "another",
        "y[i] = x[i + 1] + x[i];",
        first(*(X[1:] + X[:-1])),
    ),
    Case(OVER, "y[i] = y[n - 1 - i];", "another", "y[i] = x[n - 1 - i];", X[::-1]),
    Case(
        BLOCK,
        T + "shared i32 c; atomic_max(c, x[t]); barrier(); y[t] = c;",
        "its first value",
        T + "shared i32 c; if (t == 0) c = 0; barrier(); atomic_max(c, x[t]); barrier(); y[t] = c;",
        0 * X + 11,
    ),
    Case(
        THREADS,
        G + "for (; g < n; g += gridDim.x * blockDim.x) y[g] += 1;",
        "get_global_size(0)",
        G + "for (; g < n; g += get_global_size(0)) y[g] += 1;",
        0 * X + 1,
    ),
    Case(
        THREADS,
        G
        + "i32 s = 0; for (; g < n; g += get_global_size(0)) s += x[g]; s = warp_sum(s); "
        + "if (threadIdx.x == 0) atomic_add(y[0], s);",
        "get_num_groups(0) * get_local_size(0)",
        G
        + "i32 s = 0; for (; g < n; g += get_num_groups(0) * get_local_size(0)) s += x[g]; "
        + "s = warp_sum(s); if (threadIdx.x == 0) atomic_add(y[0], s);",
        first(60),
    ),
    Case(
        PIPELINE,
        "y = sum(x) / n / k;",
        "(f32)sum(x) / n / k;",
        "y = (f32)sum(x) / n / k;",
        0 * X + 2.5,
    ),
    Case(OVER, "y[i] = x[i] / 4 / 2;", "(f32)x[i] / 4 / 2;", "y[i] = (f32)x[i] / 4 / 2;", X / 8),
    Case(
        OVER,
        "y[i] = x[i] / 4 * 3 / (k / 4);",
        "(f32)x[i] / 4 * 3 / ((f32)k / 4);",
        "y[i] = (f32)x[i] / 4 * 3 / ((f32)k / 4);",
        X * 1.5,
    ),
    Case(
        PIPELINE,
        "y = (x / 4 + 1) / 2;",
        "((f32)x / 4 + 1) / 2;",
        "y = ((f32)x / 4 + 1) / 2;",
        X / 8 + 0.5,
    ),
    Case(
        PIPELINE,
        "auto q = x / 4; y = q / 2;",
        "(f32)x / 4;",
        "auto q = (f32)x / 4; y = q / 2;",
        X / 8,
    ),
    Case(OVER, "y[i] = (f32)x[i] * (1 / k);", "1.0 / k", "y[i] = (f32)x[i] * (1.0 / k);", X / 2),
    Case(OVER, "y[i] = (1 - 1 / k) * 0.5;", "1.0 / k", "y[i] = (1 - 1.0 / k) * 0.5;", 0 * X + 0.25),
    Case(OVER, "y[i] = 3 / k * x[i] * 0.5;", "3.0 / k", "y[i] = 3.0 / k * x[i] * 0.5;", X * 0.75),
    Case(
        OVER,
        "y[i] = floor(-x[i] / 2 / k);",
        "(f64)-x[i] / 2 / k",
        "y[i] = (f32)floor((f64)-x[i] / 2 / k);",
        -X // 4,
    ),
    *(
        Case(
            PIPELINE, MATRIX + wrong, "axis=", MATRIX + wrong.replace(", 1)", ALONG), right.ravel()
        )
        for wrong, right in (
            ("auto top = max(m, 1); z = m - top;", M - TOP),
            ("z = (f32)m / (max(m, 1) + 0.5);", M / (TOP + 0.5)),
            ("z = (f32)m / maximum(max(abs(m), 1), 0.5);", M / TOP),
            ("z = max(m, 1) - m;", TOP - M),
            ("z = m == max(m, 1);", M == TOP),
        )
    ),
    *(
        Case(
            PIPELINE,
            wrong.format(part),
            f"copy({part})",
            wrong.format(f"copy({part})"),
            right.ravel(),
        )
        for wrong, part, right in (
            ("y = x; auto old = {}; y[:] = y * 2; y = y - old;", "y", X),
            ("y = x; auto old = {}; y[0:n] = 0; y = old;", "y", X),
            ("y = x; auto t = {}; y[:6] = y[6:]; y[6:] = t;", "y[:6]", np.roll(X, 6)),
            (MATRIX + "z = m; auto t = {}; z[0, :] = z[1, :]; z[1, :] = t;", "z[0]", M[[1, 0, 2]]),
            (MATRIX + "z = m; auto t = {}; z[0] = z[1]; z[1] = t;", "z[0, :]", M[[1, 0, 2]]),
            (
                MATRIX + "z = m; auto t = {}; z[:, 0] = z[:, 1]; z[:, 1] = t;",
                "z[:, 0]",
                M[:, [1, 0, 2, 3]],
            ),
        )
    ),
    *(
        Case(OVER, U + f"y[i] = {wrong};", words, U + f"y[i] = {right};", result)
        for wrong, words, right, result in (
            ("x[i] - 3 < 5u", "(u32)(x[i] - 3)", "(u32)(x[i] - 3) < 5u", (X >= 3) & (X < 8)),
            ("5u > x[i] - 3", "(i64)(x[i] - 3)", "5u > (i64)(x[i] - 3)", X < 8),
            ("x[i] - u <= u", "(u32)(x[i] - u)", "(u32)(x[i] - u) <= u", (X >= 2) & (X <= 4)),
            ("x[i] - 3u < 5", "(u32)(x[i] - 3u)", "(u32)(x[i] - 3u) < 5", (X >= 3) & (X < 8)),
            ("(u32)-x[i] != -1", "(u32)-1", "(u32)-x[i] != (u32)-1", X != 1),
            ("-1 == (u8)-x[i]", "(u8)-1", "(u8)-1 == (u8)-x[i]", X == 1),
            ("(u64)-x[i] == -3", "(u64)-3", "(u64)-x[i] == (u64)-3", X == 3),
            ("~x[i] == 0xfffffffe", "(i32)0xfffffffe", "~x[i] == (i32)0xfffffffe", X == 1),
            ("~x[i] == 0xffffffffu", "(i32)0xffffffffu", "~x[i] == (i32)0xffffffffu", X == 0),
            ("~x[i] >= 0xfffffffc", "(u32)~x[i]", "(u32)~x[i] >= 0xfffffffc", X < 4),
        )
    ),
    Case(
        BLOCK,
        T + "y[t] = __ballot_sync(0xffffffff, x[t] > 0) == -1;",
        "(u32)-1",
        T + "y[t] = __ballot_sync(0xffffffff, x[t] > 0) == (u32)-1;",
        0 * X,
    ),
    Case(
        OVER,
        U + "i32 h = u * 2654435761u; y[i] = h < 0;",
        "(i32)(u * 2654435761u)",
        U + "i32 h = (i32)(u * 2654435761u); y[i] = h < 0;",
        0 * X,
    ),
    Case(
        OVER,
        "y[i] = floor(1 - x[i] / 2);",
        "(f64)x[i] / 2",
        "y[i] = (f32)floor(1 - (f64)x[i] / 2);",
        (2 - X) // 2,
    ),
    Case("over: {i: 2^3}", "y[i] = 1;", "power(2, 3)", None, None),
    Case("over: {i: 010}", "y[i] = 1;", "write 10", None, None),
]

NEIGHBOURS = [
    (ALONE, ROWS + "m[0] += 1; m[1] = m[0] + k; m[0] = m[1]; m[1]++; y[0] = sum(m[0] + k);"),
    (ALONE, ROWS + "auto p = m[0]; p *= 2; p = 0; p += m[1]; p = m[1] * k; y[0] = head(p[:] + k);"),
    (ALONE, "i32 v[2] = 1; v += k; auto w = v * 2; w += k; auto u = w + 1; u = v; y[0] = u[0];"),
    (ALONE, ROWS + "auto c = m[:, 0] + k; auto h = m[0] + 0.5f; y[0] = c[0] + h[0];"),
    (ALONE, "f32 v[12] = 1; y = v; y[0] = head(where(k > 0, x + k, x));"),
    (OVER, ROWS + "auto p = m[0]; p += k; p = m[1]; auto q = m[1] + 1; y[i] = sum(p) + q[0];"),
    (BLOCK, PAIR + "if (t > 0) return; swap(a, b); y[0] = a[0];"),
    (BLOCK, PAIR + "if ((t ^ 1) > t) swap(a[t], a[t ^ 1]); barrier(); y[t] = a[t] + b[t];"),
    (BLOCK, T + "f32 a[40] = t, b[40] = 1; swap(a, b); y[t] = a[k];"),
    (OVER, "swap(y[i], y[x[i]]);"),
    (OVER, "y[i] = (i / k) * 0.5 + (x[i] - k / 2) * 0.5 + (i - n / 2) * 0.5 + (i * k / n) * 0.5;"),
    (OVER, "y[i] = x[i] / 4 * 4 * 0.5 + (x[i] / k + 1) * 0.5 + i / x[0] * 0.5 + x[i / n];"),
    (OVER, A + "y[i] = (a - b < 9) + (a - b > 0) + min(a - b, 9) + max(a - b, 1) + (a << 31);"),
    (OVER, "y[i] = (x[i] > 0 & x[i] < 9 | k == 2) + (k & (x[i] > 0));"),
    (
        OVER,
        U
        + "y[i] = (x[i] < 10u) + (x[i] - k < u) + (x[i] - u < 0) + (x[i] - u < n) + (u - 1 < 10u) "
        "+ (x[i] + u < u) + (u != ~0) + (u == 0xffffffff) + (u > -1) + (x[i] < 3000000000) "
        "+ (x[i] * k == 3000000000) + (x[i] + u == -1) + ((x[i] & 0x80000000) == 0x80000000);",
    ),
    (OVER, "y[i] = (i - 256 / k) * 0.5 + (f32)(1 / k) + floor(i / 2 / n); i32 each = 256 / k;"),
    (
        PIPELINE,
        MATRIX + "auto r = max(z, 0); z = r + 0.1 * min(z, 0); z = max(z, 0) - z * m; "
        "z = max(z - 1, 0) - max(-z - 1, 0); z = m - r; z = z * (max(z, 0) > 0); "
        "z = max(z, 0) / (1 + z);",
    ),
    (
        PIPELINE,
        MATRIX
        + "auto t = z[:, 0][:], all = z[:, :]; z[:, 0] = 1; z[:] = 2; z[:, 1] = t + all[:, 2];",
    ),
    (PIPELINE, "auto head = y[:6]; y[:5] = 1; y[6:] = 2; y[:6] += 1; y[6:] = head;"),
    (
        OVER,
        "y[i] = (x[i] - k / 2) * 0.5 + (i - WIDTH / 2) * 0.5 + 6 / 2 + x[i] / 1 + floor(x[i] / k) "
        "+ i / k * 0.5;",
    ),
    (
        OVER,
        "i32 row = x[i] / k; auto column = x[i] / 4; y[i] = row; y[i] += column; "
        "y[i] = (010 ^ 2) + (2^10);",
    ),
    (
        OVER,
        "u32 u = (u32)x[i]; u32 r = x[i] % u, q = x[i] > 0 ? x[i] : u; u64 w = (u64)r; "
        "u64 s = x[i] % w; y[i] = r + q + s;",
    ),
    (
        OVER,
        "u8 b = (u8)x[i]; char c = b; y[i] = (b >= 0 && b < 9) + (c >= '0') + (c == 0) + (c > 0);",
    ),
    (PIPELINE, "y = (x / 2 % 3) * 0.5 + (n / 2) * 0.5; i32 h[n] = x / 2; y = h;"),
    (
        PIPELINE,
        "auto m = reshape(y, 3, 4); m = m - max(m, 2) + max(m, 0) - min(m, 1) + m / max(m, 1.0); "
        "y = y - max(y, 0);",
    ),
    (
        PIPELINE,
        "y = argmax(x / 2) * 0.5 + sum(x / 2) % 3; i64 s = sum(x / 2); y = s; "
        "y = (f32)mean(x * 2);",
    ),
    (PIPELINE, "auto v = y; y += 1; y[0] = v[1]; auto tail = y[1:]; y = x; tail += 1;"),
    (PIPELINE, "auto m = reshape(y, 3, 4); auto row = m[0]; m[0] = row * 2; m[1] = row;"),
    (PIPELINE, "auto v = y; if (k > 0) { y = 1; return; } y[0] = sum(v);"),
    (
        BLOCK,
        "y[threadIdx.x] = (threadIdx.x < blockDim.x - 1) + (threadIdx.x - 1 >= 0) + (threadIdx.x "
        "> 0 && threadIdx.x - 1 < 2);",
    ),
    (
        BLOCK,
        "y[(threadIdx.x + 12 - k) % 12] = (blockIdx.x * blockDim.x + threadIdx.x < n) + "
        "(blockIdx.x == gridDim.x - 1);",
    ),
    (BLOCK, "if (threadIdx.x == 0) y[0] += k;"),
    (CALLER, "if (threadIdx.x == 0) y[0] += x[blockIdx.x];"),
    (CALLER, "y[threadIdx.x] += 1;"),
    (CALLER, T + "i32 total = warp_sum(x[t]); y[t] += total;"),
    (CALLER, G + "i32 next = __shfl_down_sync(0xffffffff, x[g], 1, 8); y[g] += next;"),
    (CALLER, "y[blockIdx.x] += 1;"),
    (CALLER, "for (i32 j = 0; j < n; j++) y[0] += x[j];"),
    (
        CALLER,
        "for (i32 j = blockIdx.x * blockDim.x + threadIdx.x; j < n; "
        "j += gridDim.x * blockDim.x) y[j] += x[j];",
    ),
    (GRID, G + "if (g == 0) y[0] += 1; else if (g < 2) y[1] += 1;"),
    (
        GRID,
        "for (i32 j = x[blockIdx.x] + threadIdx.x; j < x[blockIdx.x + 1]; "
        "j += blockDim.x) y[j] *= 2;",
    ),
    (
        GRID,
        T
        + "shared f32 s[256]; s[t] = x[t]; for (i32 h = 128; h > 0; h /= 2) { barrier(); "
        + "if (t < h) s[t] += s[t + h]; } if (t == 0) y[blockIdx.x] += s[0];",
    ),
    (
        GRID,
        T
        + "shared f32 s; if (t == 0) s = 0; for (i32 turn = 0; turn < 256; turn++) { barrier(); "
        + "if (t == turn) s += x[t]; } barrier(); y[get_global_id(0)] = s;",
    ),
    (
        GRID,
        T
        + "shared i32 base; if (t == 0) base = atomic_add(y[0], 256) > 0; barrier(); "
        + "y[base + t] += 1;",
    ),
    ("threads: 512", G + "for (; g < n; g += gridDim.x * blockDim.x) y[g] += 1;"),
    ("threads: k * 256", G + "for (; g < n; g += gridDim.x * blockDim.x) y[g] += 1;"),
    (
        'threads: k, requires: ["k % 256 == 0"]',
        G + "for (; g < n; g += gridDim.x * blockDim.x) y[g] += 1;",
    ),
    (THREADS, "y[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x == gridDim.x - 1;"),
    (OVER, "y[(i + k) % n] += 1;"),
    (OVER, "y[i / k * k + i % k] += 1;"),
    (OVER, "y[i ^ 1] *= 2;"),
    (OVER, "y[i * k + x[i]] += 1;"),
    (OVER, "y[i * x[0]] += 1;"),
    (OVER, "if (i % 2 == 0) y[i / 2] += 1;"),
    (OVER, "if (i == n - 1) y[0] += 1;"),
    (OVER, "if (i > 0) return; y[0] += 1;"),
    (OVER, "for (i32 j = x[i]; j < x[i + 1]; j++) y[j] *= 2;"),
    (OVER, "for (i32 j = 0; j < order[i]; j++) y[x[i] + j] += 1;"),
    (OVER, "for (i32 j = x[i]; j < x[i + 1]; j++) y[i] += order[j];"),
    (OVER, "for (i32 j = 0; j < n; j++) if (x[j] == i) y[j] += 1;"),
    (OVER, "if (y[x[i]] == 0) y[x[i]] = k + 1;"),
    (OVER, "y[x[i]] = i;"),
    (OVER, "i64 at = x[i] > 0 ? i : -1; if (at >= 0) y[at] += 1;"),
    (OVER, "y[(i32)atomic_add(y[0], 1)] += 1;"),
    (OVER, "if (i > 0 && i < n - 1 && i % 2 == k % 2) y[i] = y[i - 1] + y[i + 1];"),
    (OVER, "if (i < n / 2) swap(y[i], y[n - 1 - i]);"),
    (OVER, "if (x[i] > 0) y[i] = y[i + 1];"),
    ("over: {i: n / 2}", "y[2 * i] += y[2 * i + 1]; y[i * 2] += y[n + i];"),
    ("over: {i: k}", "y[i] += y[i + k];"),
    ("over: {r: k, c: n}", "y[r * n + c] += 1;"),
    ("over: {r: k, c: k}", "if (r < c) y[r * k + c] += y[c * k + r];"),
    ('over: {i: "power(2, 3) + (0x2 ^ 0x1) + 07"}', "y[i] = 1;"),
]

WHOLE_SPECS = {
    'p: "inout Body[n]"': [
        "f32 s = 0; for (i64 j = 0; j < n; j++) s += abs(p[i].place - p[j].place); "
        "p[i].density = s;",
        "Body me = p[i]; for (i64 j = 0; j < n; j++) { Body other = p[j]; "
        "me.density += other.place; } p[i] = me;",
    ],
    'y: "out f32[n, n]", x: "in f32[n]"': [
        "y[i, 0] = 0; for (i64 j = 1; j < n; j++) y[i, j] = y[i, j - 1] + x[j];",
        "for (i64 j = 0; j < n; j++) y[i, j] = j ? y[i, j - 1] + x[j] : 0;",
        "if (WIDTH > 9) y[i, 0] = 1;",
        "auto row = y[i]; row[0] = x[i]; bump(row[0]);",
    ],
    'y: "inout f32[n, 2, 4]"': ["auto row = y[i]; row += 1; swap(y[i, 0], y[i, 1]);"],
    'o: "inout f32[n, m]", x: "in i32[n, k]"': ["for (i64 j = 0; j < k; j++) o[i, x[i, j]] += 1;"],
}


UNSIGNED = 'k: u32, x: "in u32[n]", w: "in u64[n]", y: "inout f32[n]"'
L = np.int64(X)
# A body, the step at its `@`, that step with a sign, its value, and what the body makes of that.
WRAPPED = [
    (OVER, "f32 v = @; y[i] = v;", "2 * x[i] - 1", "(i64)(2 * x[i]) - 1", 2 * L - 1, lambda v: v),
    (OVER, "y[i] = (@) / 128.0;", "x[i] - 128", "(i64)x[i] - 128", L - 128, lambda v: v / 128),
    (OVER, "y[i] = @ * 0.5;", "-x[i]", "-(i64)x[i]", -L, lambda v: v / 2),
    (OVER, "y[i] = floor(@ / 2.0f);", "-(k * k)", "-(i64)(k * k)", 0 * L - 4, lambda v: v / 2),
    (OVER, "y[i] += (@) + 0 * i;", "x[i] - WIDTH", "(i64)x[i] - WIDTH", L - 5, lambda v: v),
    (OVER, "y[i] = k > 0 ? @ : 1;", "-x[i]", "-(i64)x[i]", -L, lambda v: v),
    (OVER, "y[i] = 0.5 * (@);", "w[i] - 4", "(i64)w[i] - 4", L - 4, lambda v: v / 2),
    (OVER, "y[i] = @;", "-w[i]", "-(i64)w[i]", -L, lambda v: v),
    (PIPELINE, "y = (@) * 0.5;", "x - 4", "(i64)x - 4", L - 4, lambda v: v / 2),
]
STILL_WRAPPED = {
    "x[i] - k": (L - 2) % 2**32,
    "(f32)(x[i] - 4)": (L - 4) % 2**32,
    "(f32)-x[i]": -L % 2**32,
    "1.0f * (k - 3)": 0 * L + 2**32 - 1,
    "1.0f * x[i] / (k - 1)": L,
    "1.0f * x[i] / (x[0] - 1)": L / 4,
    "x[i] > 0 ? x[i] - 1 : 0": np.maximum(L - 1, 0),
    "(x[i] | 8) + 16 - 1": (L | 8) + 15,
    "(x[i] - 1) % 8": (L - 1) % 8,
    "x[i] * 2654435761u - 1": (L * 2654435761 - 1) % 2**32,
    "(x[i] - 1) * 2654435761u": (L - 1) * 2654435761 % 2**32,
    "(x[i] ^ k) - 1": ((L ^ 2) - 1) % 2**32,
    "x[i] * 1000000000u": L * 10**9 % 2**32,
    "-1u": 0 * L + 2**32 - 1,
}


def wrapping(step):
    return f"({'u64' if 'w' in step else 'u32'}){step if step[0] == '-' else f'({step})'}"


def spec_of(programs, parameters=PARAMETERS):
    lines = {"kernels": "", "pipelines": ""}
    for number, (geometry, body) in enumerate(programs):
        keys = f"params: {{{parameters}}}, {geometry + ', ' if geometry else ''}"
        lines["kernels" if geometry else "pipelines"] += f'  p{number}: {{{keys}body: "{body}"}}\n'
    return HEAD + "".join(f"{key}:\n{text}" for key, text in lines.items() if text)


def messages(spec):
    (path := FOLDER / "checked.yaml").write_text(spec)
    run = subprocess.run([COMPILER, "check", "-Werror", path], capture_output=True, text=True)
    assert bool(run.returncode) == bool(run.stderr), run.stderr
    return run.stderr


def test_each_is_refused_once():
    for case in CASES:
        text = messages(spec_of([(case.geometry, case.wrong)]))
        told = [line for line in text.splitlines() if " | " not in line]
        assert text.count(": error: ") == 1, f"{case.wrong}\n{text}"
        assert case.words in "\n".join(told), f"{case.wrong}\n{text}"


def test_each_fix_is_right():
    cases = [case for case in CASES if case.right]
    module = build(spec_of([(case.geometry, case.right) for case in cases]), "-Werror")
    for number, case in enumerate(cases):
        getattr(module, f"p{number}")(2, X, ORDER, y := np.zeros(N, "f4"))
        same(y, np.float32(case.result), case.right)


def test_neighbours_compile():
    assert not (text := messages(spec_of(NEIGHBOURS))), text
    for parameters, bodies in WHOLE_SPECS.items():
        assert not (text := messages(spec_of([(OVER, body) for body in bodies], parameters))), text


def test_a_wrapped_number_becomes_no_float():
    for geometry, body, step, signed, *_ in WRAPPED:
        text = messages(spec_of([(geometry, body.replace("@", step))], UNSIGNED))
        assert text.count(": error: ") == text.count("gives a huge float") == 1, f"{body}\n{text}"
        assert f"write {signed}; or, if it is to wrap, {wrapping(step)}\n" in text, text


def test_unsigned_fixes_and_neighbours_are_right():
    programs = [(OVER, f"y[i] = {text};", result) for text, result in STILL_WRAPPED.items()]
    for geometry, body, step, signed, exact, then in WRAPPED:
        modulus = 2.0 ** (64 if "w" in step else 32)
        programs += [
            (geometry, body.replace("@", signed), then(exact)),
            (geometry, body.replace("@", wrapping(step)), then(exact % modulus)),
        ]
    module = build(spec_of([program[:2] for program in programs], UNSIGNED), "-Werror")
    for number, (_, body, result) in enumerate(programs):
        getattr(module, f"p{number}")(2, np.uint32(X), np.uint64(X), y := np.zeros(N, "f4"))
        same(y, np.float32(result), body)


def test_a_function_moves_no_pointer():
    spec = 'functions: {{f: {{params: {{a: "inout f32[n]", b: "in f32[n, n]"}}, body: "{}"}}}}'
    for body in ("a = b[0];", "a = b[0] + 1;", "auto p = b[0] + 1; a[0] = p[0];"):
        assert "pointer" in messages(spec.format(body)), body
    assert not messages(spec.format("a[:] = b[0] + 1; a = b[0] * 2; a += b[1];"))


def test_a_table_has_no_octal_numbers():
    table = 'constants: {{S: {{type: "i32[2]", value: [01, {}]}}}}'
    assert "write 10" in messages('structs: {S: {a: "i32[010]"}}')
    assert "write 10" in messages(table.format("010"))
    assert not messages(table.format("10") + "\n" + spec_of([(OVER, "y[i] = S[1];")])[len(HEAD) :])
