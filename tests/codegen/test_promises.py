"""The optimisations that the manual promises do happen."""

import re

from listing import Listing

WIDE = r"global(\.nc)?\.(v4\.\w32|v2\.\w64)"

streams = Listing("""
kernels:
  add:
    types: {T: [u8, f16, f32, f64]}
    params: {x: "in T[n]", y: "inout T[n]"}
    over: {i: n}
    body: y[i] = (T)(x[i] + y[i]);
  rank2:
    params: {x: "in f32[b]", y: "inout f32[a, b]"}
    over: {i: a, j: b}
    body: y[i, j] += x[j];
  rank3:
    params: {x: "in u8[a, b, c]", y: "out u8[a, b, c]"}
    over: {i: a, j: b, k: c}
    body: y[i, j, k] = x[i, j, k];
  rank4:
    params: {x: "in f16[a, d]", y: "out f16[a, b, c, d]"}
    over: {i: a, j: b, k: c, l: d}
    body: y[i, j, k, l] = x[i, l];
  channels:
    params: {x: "in u8[h, w, 3]", y: "out u8[h, w]"}
    over: {i: h, j: w}
    body: y[i, j] = max(x[i, j, 0], max(x[i, j, 1], x[i, j, 2]));
  neighbours:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: if (i > 0 && i < n - 1) y[i] = x[i - 1] + x[i + 1];
  branches:
    params: {x: "in f32[h, w]", y: "out f32[h, w]"}
    over: {i: h, j: w}
    body: if (i == 0 || j == 0) y[i, j] = 0; else y[i, j] = x[i - 1, j] + x[i, j - 1];
  wraps:
    params: {x: "in u8[h, w]", y: "out u8[h, w]"}
    over: {i: h, j: w}
    body: y[i, j] = x[(i + 1) % h, j] ^ x[i, (j + w - 1) % w];
  inside:
    params: {x: "in f32[h, w]", y: "out f32[h, w]"}
    over: {i: h - 2, j: w - 2}
    body: y[i + 1, j + 1] = x[i, j + 1] + x[i + 1, j];
  gains:
    params: {x: "in f32[h, w, 3]", y: "out f32[h, w, 3]"}
    over: {i: h, j: w}
    body: for (i32 c = 0; c < 3; c++) y[i, j, c] = c * x[i, j, 0] + x[i, j, c];
""")
STREAMS = [
    "add_u8",
    "add_f16",
    "add_f32",
    "add_f64",
    "rank2",
    "rank3",
    "rank4",
    "channels",
    "neighbours",
    "branches",
    "wraps",
    "inside",
    "gains",
]

PROVABLE = """
kernels:
  clamped:
    params: {x: "in f32[h, w]", y: "out f32[h, w]"}
    over: {i: h, j: w}
    body: y[i, j] = x[max(i - 1, 0), j] + x[i, min(j + 1, w - 1)];
  required:
    params: {shift: i32, table: "in f32[m]", x: "in u8[n]", y: "out f32[n]"}
    requires: [m >= 512, shift >= 0, shift < 256]
    over: {i: n}
    body: y[i] = table[x[i] + shift];
  tree:
    params: {x: "in f32[n]", sums: "out f32[(n + 255) / 256]"}
    grid: ["(n + 255) / 256"]
    block: [256]
    body: |
      shared f32 part[256];
      i32 t = get_local_id(0);
      i64 i = get_global_id(0);
      part[t] = i < n ? x[i] : 0;
      for (i32 s = 128; s > 0; s /= 2) {
        barrier();
        if (t < s) part[t] += part[t + s];
      }
      if (t == 0) sums[get_group_id(0)] = part[0];
  pairs:
    params: {offset: i64, x: "in f32[m]", y: "out f32[n]"}
    over: {i: n}
    body: y[i] = x[offset + 2 * i] + x[offset + 2 * i + 1];
  row_sums:
    params: {x: "in f32[h, w]", y: "out f32[h]"}
    over: {i: h}
    body: |
      f32 sum = 0;
      for (i64 j = 0; j < w; j++) sum += x[i, j];
      y[i] = sum;
"""
checked, unchecked = Listing(PROVABLE), Listing(PROVABLE, "--unchecked")

others = Listing("""
functions:
  twice: {params: {v: i32}, returns: i32, body: return 2 * v + 1;}
  thrice: {params: {v: i32}, returns: i32, body: return 3 * v + 1;}
kernels:
  any_order:
    params: {x: "in f32[h, w]", y: "out f32[h]"}
    over: {i: h}
    body: y[i] = sum(x[i]);
  divide:
    types: {T: [i32, u32, i64, u64]}
    params: {d: T, x: "inout T[n]"}
    over: {i: n}
    body: x[i] = x[i] / d ^ x[i] % (d + 2);
  modular:
    params: {m: u64, x: "inout u64[n]"}
    over: {i: n}
    body: x[i] = mul_mod(x[i], x[i], m);
  scale:
    params: {a: f32, b: f32, x: "inout f32[n]"}
    over: {i: n}
    body: x[i] *= sqrt(a) / b;
  indirect:
    params: {f: fn(i32) -> i32, x: "inout i32[n]"}
    over: {i: n}
    body: x[i] = f(x[i]);
  direct:
    params: {x: "inout i32[n]"}
    over: {i: n}
    body: x[i] = twice(x[i]);
  gather:
    params: {x: "in f32[m]", at: "in i32[n]", y: "out f32[n]"}
    over: {i: n}
    body: y[i] = x[at[i]];
  count:
    params: {at: "in i32[n]", counts: "inout i32[m]"}
    over: {i: n}
    body: atomic_add(counts[at[i]], 1);
""")


def test_accesses_of_16_bytes():
    for kernel in STREAMS:
        assert streams.count(kernel, rf"ld\.{WIDE}"), kernel
        assert streams.count(kernel, rf"st\.{WIDE}"), kernel
        for words in ("16-byte loads from x", "16-byte stores to y", "0 bytes of stack"):
            assert words in streams.explained(kernel), streams.explained(kernel)


def test_interleaved_stores_are_exchanged():
    assert streams.count("gains", "shfl")
    assert "dense buffers count as one row" in streams.explained("gains")
    assert not streams.count("channels", "shfl")


def test_a_loop_along_a_row_loads_16_bytes_or_is_staged():
    assert others.count("any_order", rf"ld\.{WIDE}")
    assert checked.count("row_sums", r"st\.shared")


def test_an_unused_atomic_does_not_wait():
    assert others.count("count", r"red\.")
    assert not others.count("count", r"atom\.\S*global\S*add")


def test_inputs_that_are_never_outputs_use_the_read_only_cache():
    assert streams.count("neighbours", r"ld\.global\.nc")
    assert not streams.count("add_f32", r"ld\.global\.nc")


def test_proven_checks_cost_nothing():
    for kernel in ("clamped", "required", "tree", "row_sums", "pairs"):
        assert re.search(r"checks +0 of [1-9]", checked.explained(kernel)), kernel
        assert not checked.count(kernel, "atom|exit"), kernel
        assert checked.count(kernel, "") <= unchecked.count(kernel, ""), kernel


def test_checks_that_remain_are_listed_and_do_not_part_the_loads():
    assert re.search(
        r"checks +1 of 3 left in\n +spec.yaml:\d+:\d+: .*at", others.explained("gather")
    )
    stretches = re.split(r"\bbra\b", others.entry("gather"))
    assert max(len(re.findall(r"ld\.global\.nc\.b32", code)) for code in stretches) >= 4


def test_no_division_by_a_uniform_divisor():
    for kernel in ("divide_i32", "divide_u32", "divide_i64", "divide_u64", "modular", "scale"):
        for variant in ("fast", "general"):
            assert not others.count(kernel, "div|rem|sqrt|rcp|call", variant), (kernel, variant)
            assert "on host" in others.explained(kernel, variant)


def test_a_call_through_a_parameter_is_a_direct_one():
    assert others.mnemonics("indirect") == others.mnemonics("direct")
    assert not others.count("indirect", "call", "general")


def test_requirements_bound_the_block():
    cases = {
        "product": ("[w, h]", "h * w <= 192", 192),
        "one_axis": ("[w, 4]", "w < 33", 128),
        "other_axis_free": ("[w, h]", "w <= 32", 1024),
        "other_factor": ("[w]", "w * h <= 64", 1024),
        "narrowed": ("[w]", "(u8)w <= 64", 1024),
    }
    template = """
  {}:
    params: {{w: i32, h: i64, y: "out i32[n]"}}
    block: {}
    grid: [1]
    requires: [{}]
    body: y[get_local_id(0)] = 1;"""
    kernels = [template.format(name, *case[:2]) for name, case in cases.items()]
    listing = Listing("kernels:" + "".join(kernels))
    for name, (_, _, threads) in cases.items():
        assert re.search(rf"\.maxntid {threads}\b", listing.entry(name)), name


def test_launch_bounds():
    assert re.search(r"\.maxntid 256\b", checked.entry("tree"))
    threads = re.search(r"blocks of (\d+) threads", streams.explained("add_f32"))[1]
    assert re.search(rf"\.maxntid {threads}\b", streams.entry("add_f32"))
