"""A row is assigned at an index that lives on the device, and the host does not wait for it."""

import subprocess
import tempfile

import numpy as np
from harness import build, faults, refused, same
from harness.device import COMPILER

SPEC = """
pipelines:
  append:
    params: &cache {k: "in i32[h, e]", at: "in i32[]", cache: "inout i32[h, s, d]"}
    body: cache[:, at, :] = k;
  update: {params: *cache, body: "cache[:, at] += k;"}
  mixed: {params: *cache, body: "cache[1:, (at + 3) % s, 2] = 7; cache[0, at, 1:] = k[1, 1:];"}
  two: {params: *cache, body: "cache[at - 1, :, at] = -1;"}
  shift: {params: *cache, body: "cache[:, at, 1:] = cache[:, 2, :d - 1];"}
  own: {params: *cache, body: "cache[0, 0, 0] = 0; cache[:, cache[0, 0, 0]] = k;"}
  scanned: {params: *cache, body: "cache[:, at] = (i32)cumsum(k, axis=1);"}
  ordered:
    params: *cache
    body: |
      i32 next = at;
      cache[:, 2] = 5;
      cache[:, next] = k;
      next++;
      cache[:, next] = cache[:, 2] + 1;
"""
module = build(SPEC)


def arguments(at=2, width=9):
    rng = np.random.default_rng(1)
    k, cache = rng.integers(1, 99, (3, width), "i4"), rng.integers(1, 99, (3, 4, 9), "i4")
    return k, np.array(at, "i4"), cache


def test_the_row_is_written_and_nothing_else():
    k, at, old = arguments()
    every = slice(None)
    for name, stores in {
        "append": [((every, 2), k)],
        "update": [((every, 2), old[:, 2] + k)],
        "mixed": [(np.s_[1:, 1, 2], 7), (np.s_[0, 2, 1:], k[1, 1:])],
        "two": [((1, every, 2), -1)],
        "shift": [(np.s_[:, 2, 1:], old[:, 2, :-1])],
        "own": [((every, 0), k)],
        "scanned": [((every, 2), k.cumsum(1))],
        "ordered": [((every, 2), k), ((every, 3), k + 1)],
    }.items():
        expected = old.copy()
        for place, value in stores:
            expected[place] = value
        getattr(module, name)(k, at, cache := old.copy())
        same(cache, expected, name)


def test_an_index_out_of_range_is_a_fault():
    for at in (4, -1):
        with faults(
            f"index {at} is out of range for axis 1 of `cache`", module.place_of("cache[:, at, :]")
        ):
            module.append(*arguments(at))


def test_a_value_of_another_shape_is_refused():
    with refused("does not broadcast to the 9 of `cache[:, at, :]`"):
        module.append(*arguments(width=5))


def test_the_host_does_not_wait():
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        file.write("module: m" + SPEC)
        file.flush()
        command = [COMPILER, "explain", file.name, "--arch", "none", "--only", "append,update"]
        text = subprocess.check_output(command, text=True)
    assert text.count("to an index that it reads on the device") == 2
    assert "    wait " not in text
