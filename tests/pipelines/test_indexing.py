"""NumPy's subscripts, `roll` and `concatenate`. Python runs the same text as the pipeline does."""

import numpy as np
from harness import BF16, build, faults, fresh, refused, same, to_bf16

READS = [
    "m[at]",
    "m[grid] * 2 + x",
    "m[:, across]",
    "t[1, :, across]",
    "t[..., at, 1:]",
    "t[at % 2, None, :, at * 0]",
    "t[:, at[:, None], across]",
    "(m + 1)[at][::-1]",
    "where(at[:, None] > 0, m[at - 1], 0)",
    "x[::2]",
    "x[::-1] - x",
    "x[::step]",
    "x[n::step - 5]",
    "m[:0:-2, 1::3]",
    "m[::-1][:, 1:]",
    "transpose(m[::-1])",
    "(arange(n) * x)[::-2]",
    "t[..., 0]",
    "t[1, ..., None]",
    "reshape(t, -1, n)",
    "reshape(m[::-1], (-1, 1))",
    "roll(x, step)",
    "roll(m, -1)",
    "roll(t, (1, step, 9), axis=(0, -1, 2))",
    "concatenate((x, at, x[::-1] * 2))",
    "concatenate((m, m[:, :1]), axis=-1)[::2] + 1",
    "concatenate((m, x), axis=None)",
]
STORES = [
    "m[at] = at[:, None] * 9 + arange(k)[:, None] + x",
    "m[grid, 1:] = arange(k)[:, None] + x[1:]",
    "t[at % 2, :, at * 0] = arange(k)[:, None]",
    "x[across] = 7",
    "x[x % n] = x[::-1] * 2",
    "m[unique(arange(v)[::-1])] = m * 2",
    "m[::-1][:, unique(arange(n)[::2])] *= 3",
    "add_at(m, grid, x)",
    "add_at(t, (1, at, at * 0), at)",
    "add_at(x, across, x[across])",
    "m[m < 50] = 0",
    "m[m[:, 0] > 50] = x",
    "t[..., m % 3 == 0] += step",
    "m[::-1, ::2] = m[:, ::2]",
]
NAMES = {name: getattr(np, name) for name in
         ("arange", "concatenate", "roll", "transpose", "where")} | {
    "add_at": np.add.at,
    "unique": lambda ids: ids,
    "reshape": lambda x, *shape: x.reshape(*shape),
}  # fmt: skip
# v, n and k: the rows, the columns and the indices.
SIZES = [(5, 7, 13), (1, 1, 3), (3, 4, 0), (0, 3, 0), (4, 0, 2), (37, 64, 130)]


def arguments(v, n, k, step=3):
    rng = np.random.default_rng(v + n + k)

    def draw(limit, *shape):
        return rng.integers(0, max(limit, 1), shape, "i4")

    return {
        "step": step, "x": draw(99, n), "m": draw(99, v, n), "t": draw(99, 2, v, n),
        "at": draw(v, k), "grid": draw(v, 2, k).astype("u1"), "across": draw(n, 9 * (n > 0)),
    }  # fmt: skip


def in_numpy(run, text, given):
    (v, n), k = given["m"].shape, len(given["at"])
    return run(text, NAMES | given | {"v": v, "n": n, "k": k})


def pipeline(name, text, rank=0):
    result = f', r: "out i64[{", ".join("abcd"[:rank])}]"' if rank else ""
    return f"""
  {name}:
    params: {{step: i64, x: "inout i32[n]", m: "inout i32[v, n]", t: "inout i32[2, v, n]",
      at: "in i32[k]", grid: "in u8[2, k]", across: "in i32[j]"{result}}}
    body: |
      {"r = " * bool(rank)}{text};"""


def narrowed(text):
    """Kiln wants to be told of a store that may lose bits."""
    target, equals, value = text.partition(" = ")
    return f"{target} = (i32)({value})" if equals else text.replace("+= step", "+= (i32)step")


MISTAKES = {
    "beyond": "x[n + 1::-1] = 0",
    "against": "x[1:3:step] = 0",
    "uneven": "reshape(m, -1, step)[:] = 0",
    "lost": "reshape(m[:, ::2], -1) += 1",
    "unlike": "m = concatenate((m[:, step:], m))[:v]",
}
module = build(
    "pipelines:"
    + "".join(
        pipeline(f"read{i}", text, in_numpy(eval, text, arguments(*SIZES[0])).ndim)
        for i, text in enumerate(READS)
    )
    + "".join(pipeline(f"store{i}", narrowed(text)) for i, text in enumerate(STORES))
    + "".join(pipeline(name, text) for name, text in MISTAKES.items())
    + """
  embed:
    params: {ids: "in i64[k]", table: "inout bf16[v, n]", rows: "out bf16[k, n]",
      sums: "out zeroed f32[v, n]"}
    body: |
      rows = table[ids];
      add_at(sums, ids, rows);
      add_at(table, ids, rows);
  many:
    params: {at: "in i32[k]", last: "inout i64[v, n]"}
    body: last[at[1:]] = arange(k - 1)[:, None];
  unset:
    params: {m: "in i32[v, n]", r: "out i32[v, n]"}
    body: |
      auto low = empty(i32, v, n);
      low[m[:, 0] < 50] = m[0];
      low[m[:, 0] >= 50] = 1;
      r[m % 2 == 0] = 0;
      r[m % 2 == 1] = 9;
      r += low;
  small:
    params: {at: "in i32[k]", r: "out i32[k, 2]"}
    body: |
      i32 pairs[3, 2] = {{1, 2}, {3, 4}, {5, 6}};
      pairs[::2, 0] = 0;
      r = pairs[at];
"""
)


def suits(text, v, n):
    """Whether the text's own numbers are in range."""
    needs_column = any(part in text for part in ("1:", ":1]", " 0]", "* 0", "-1, n"))
    return n > 0 or not needs_column


def read(text, given, result):
    getattr(module, f"read{READS.index(text)}")(*given.values(), result)


def store(text, given):
    getattr(module, f"store{STORES.index(text)}")(*given.values())


def test_what_is_read():
    for text in READS:
        steps = (3, -2, 1, -(2**62), 2**62) if "step" in text else (3,)
        for sizes, step in ((s, p) for s in SIZES for p in steps if suits(text, *s[:2])):
            given = arguments(*sizes, step)
            expected = in_numpy(eval, text, given).astype("i8")
            read(text, given, result := np.full(expected.shape, -1, "i8"))
            same(result, expected, f"{text} at {sizes}, step {step}")


def test_what_is_stored():
    for text in STORES:
        for sizes in (sizes for sizes in SIZES if suits(text, *sizes[:2])):
            given, expected = arguments(*sizes), arguments(*sizes)
            in_numpy(exec, text, expected)
            store(text, given)
            for name in "xmt":
                same(given[name], expected[name], f"{name} after {text} at {sizes}")


def test_rows_of_narrow_floats():
    rng = np.random.default_rng(1)
    for v, n, k in ((9, 1, 20), (50, 33, 70), (40, 256, 100)):
        # Small whole numbers add up exactly, in any order.
        ids, table = rng.integers(0, v, k), rng.integers(-8, 9, (v, n)).astype("f4")
        sums = np.bincount(ids, minlength=v).astype("f4")[:, None] * table + 0
        results = to_bf16(table), fresh((k, n), BF16), fresh((v, n), "f4")
        module.embed(ids, *results)
        same(results[0], to_bf16(table + sums))
        same(results[1], to_bf16(table[ids]))
        same(results[2], sums)


def test_the_last_of_many_lands():
    """A GPU finds it in shared memory, and these indices are not aligned."""
    at = np.random.default_rng(1).integers(0, 11, 20000, "i4")
    result, expected = np.zeros((2, 12, 3), "i8")
    expected[at[1:]] = np.arange(len(at) - 1)[:, None]
    module.many(at, result)
    same(result, expected)


def test_masks_fill_what_has_no_values_yet():
    m = arguments(5, 7, 0)["m"]
    module.unset(m, result := fresh(m.shape, "i4"))
    same(result, m % 2 * 9 + np.where(m[:, :1] < 50, m[0], 1))


def test_a_small_array_takes_them_too():
    module.small(np.array([2, 1, 0], "i4"), result := np.zeros((3, 2), "i4"))
    same(result, np.array([[0, 6], [3, 4], [0, 2]], "i4"))


def test_an_index_out_of_range_is_a_fault():
    for index in (5, -1):
        given = arguments(5, 7, 13)
        given["at"][11] = index
        words = f"index {index} is out of range for axis 0 of `m`, whose extent is 5"
        with faults(words, module.place_of("m[at];")):
            read("m[at]", given, np.zeros((13, 7), "i8"))
        with faults(words, module.place_of("m[at] =")):
            store(STORES[0], given)
        with faults(f"index {index} is out of range for axis 1", module.place_of("add_at(t, (1")):
            store("add_at(t, (1, at, at * 0), at)", given)


def test_what_the_host_finds_is_refused():
    for name, step, words in [
        ("beyond", 1, "the bound 8 is out of range in `x[n + 1::-1]`, where the axis has extent 7"),
        ("against", -1, "slice 1:3 runs against its step of -1"),
        ("against", 0, "the step of `x[1:3:step]` is 0"),
        (
            "uneven",
            4,
            "`m` has 35 elements, so no one extent fits the -1 beside others that hold 4",
        ),
        ("uneven", 0, "beside others that hold 0"),
        ("lost", 1, "has gaps, so it cannot be viewed in the shape [20]"),
        ("unlike", 2, "`m` has extent 7 on axis 1, so it cannot be joined to `m[:, step:]`"),
    ]:
        with refused(words):
            getattr(module, name)(*arguments(5, 7, 13, step).values())
