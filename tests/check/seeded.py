"""Twenty mistakes, each seeded into a copy of a correct kernel, and a use of each kernel."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import build, unwaited
from harness.device import Mirror

CORRECT = Path(__file__).with_name("correct.yaml").read_text()


@dataclass
class Bug:
    """`right` becomes `wrong`. The report names the lines that hold `lines`, in that order."""

    name: str
    kernel: str
    right: str
    wrong: str
    lines: list[str]
    words: str

    @property
    def text(self):
        original = re.search(rf"^  {self.kernel}:\n(?:    .*\n)+", CORRECT, re.M).group()
        assert original.count(self.right) == 1, self.name
        return original.replace(self.right, self.wrong).replace(self.kernel, self.name, 1)


def race(element, first, verb, noun, second):
    return f"data race on {element}: {first} {verb} it, in no order with the {noun} by {second}"


def thread(x, y=0, block=0):
    return f"thread ({x}, {y}, 0) of block ({block}, 0, 0)"


# The compiler would refuse the plainest races, so those have a `unique` that is false.
# fmt: off
BUGS = [
    Bug("no_barrier", "tree_sum", "if (s >= 32) barrier();", "if (s >= 32) {}",
        ["part[t] = i", "other = part"],
        race("shared `part[32]`", thread(32), "writes", "read", thread(0))),
    Bug("warp_in_lockstep", "tree_sum", "else sub_group_barrier();", "",
        ["part[t] += other", "other = part"],
        race("shared `part[1]`", thread(1), "writes", "read", thread(0))),
    Bug("ragged_tail", "tree_sum", "part[t] = i < n ? x[i] : 0;", "if (i < n) part[t] = x[i];",
        ["other = part"],
        f"unwritten memory: {thread(104, block=3)} reads shared `part[232]`"),
    Bug("barrier_in_branch", "tree_sum", "if (s >= 32) barrier();",
        "if (s >= 32) {\n          if (uniform(t < 2 * s))\n            barrier();\n        }",
        ["  barrier();", "uniform("],
        f"this barrier: {thread(0)} waits here, but {thread(128)} went past it"),
    Bug("one_sum_for_all", "tree_sum", "sums[get_group_id(0)]", "sums[get_group_id(1)]",
        ["sums[get_group_id", "sums[get_group_id"],
        race("`sums[0]`", thread(0, block=1), "writes", "write", thread(0))),
    Bug("tile_not_filled", "transpose", "barrier();", "",
        ["tile[v][u] =", "= tile[u][v]"],
        race("shared `tile[1, 0]`", thread(0, 1), "writes", "read", thread(1))),
    Bug("tile_overwritten", "matmul", "barrier(); // used", "",
        ["total +=", "left[v][u] ="],
        race("shared `left[0, 0]`", thread(1), "reads", "write", thread(0))),
    Bug("one_buffer", "row_scan", "side ^= 1;", "",
        ["i32 sum =", "sums[side][t] = sum"],
        race("shared `sums[0, 0]`", thread(1), "reads", "write", thread(0))),
    Bug("plain_increment", "histogram", "atomic_add(bins[x[i] & 63], 1);",
        "bins[unique(x[i] & 63)] += 1;",
        ["+= 1", "+= 1"],
        race("shared `bins[0]`", thread(64), "reads", "write", thread(0))),
    Bug("bins_not_cleared", "histogram", "if (t < 64) bins[t] = 0;", "if (t < 32) bins[t] = 0;",
        ["atomic_add(bins"],
        f"unwritten memory: {thread(32)} atomically updates shared `bins[32]`"),
    Bug("plain_merge", "histogram", "atomic_add(counts[t], bins[t]);",
        "counts[unique(t)] += bins[t];",
        ["(t)] +=", "(t)] +="],
        race("`counts[0]`", thread(0, block=1), "reads", "write", thread(0))),
    Bug("no_release", "look_back", "mem_fence(); // releases upto", "",
        ["before +=", "upto[tile] ="],
        race("`upto[0]`", thread(127, block=1), "reads", "write", thread(127))),
    Bug("no_acquire", "look_back", "mem_fence(); // acquires", "",
        ["before +=", "upto[tile] ="],
        race("`upto[0]`", thread(127, block=1), "reads", "write", thread(127))),
    Bug("ticket_without_fence", "last_block", "mem_fence(); // releases", "",
        ["? parts[t]", "parts[get_group_id(0)] ="],
        race("`parts[0]`", thread(0, block=7), "reads", "write", thread(0))),
    Bug("last_but_one", "last_block", "== blocks - 1", "== blocks - 2",
        ["parts[get_group_id(0)] =", "? parts[t]"],
        race("`parts[7]`", thread(0, block=7), "writes", "read", thread(7, block=6))),
    Bug("unlock_without_fence", "locked_sum", "mem_fence(); atomic_store", "atomic_store",
        ["total = total", "total = total"],
        race("`total`", thread(32), "reads", "write", thread(0))),
    Bug("lanes_left_out", "row_max", "value = warp_max(value);",
        "if (t >= n) return;\n"
        "      for (i32 s = 16; s > 0; s /= 2) value = max(value, warp_shuffle_xor(value, s));",
        ["most[get_group_id(0)] ="],
        "read from a lane that is gone"),
    Bug("in_place", "smooth", "y[row, column] =", "y[row, column] = x[unique(row), column] =",
        ["i32 above", "y[row, column] ="],
        race("`x[0, 0]`", "index row = 1, column = 0", "reads", "write",
             "index row = 0, column = 0")),
    Bug("plain_scatter", "scatter_add", "atomic_add(sums[bin], at[i]);",
        "sums[unique(bin)] += at[i];",
        ["(bin)] +=", "(bin)] +="],
        race("`sums[0]`", "index i = 64", "reads", "write", "index i = 0")),
    Bug("odd_one_out", "two_steps", "i % 2 == 0", "i % 2 == 0 && i + 1 < n",
        ["= pairs[i / 2]"],
        "unwritten memory: index i = 998 reads `pairs[499]`"),
]
# fmt: on

SPEC = CORRECT + "\n" + "\n".join(bug.text for bug in BUGS)
module = build(SPEC)


def line_of(bug, code):
    (line,) = [i for i, text in enumerate(bug.text.split("\n"), 1) if code in text]
    return SPEC[: SPEC.index(bug.text)].count("\n") + line


class Unwritten(Mirror):
    def transfer(self, way):
        if way == "download":
            super().transfer(way)


def unwritten(batch, *shape, dtype=np.int32):
    """An array whose copy on the device is left as it was allocated."""
    array = np.zeros(shape, dtype)
    batch.mirrors[id(array)] = Unwritten(array)
    return array


def counting(*shape):
    return (np.arange(np.prod(shape), dtype=np.int32) * 65 % 1024).reshape(shape)


def launch(name, kernel, blank):
    """Returns the output and what it should hold."""
    x, square, rows = counting(1024), counting(32, 32), counting(3, 20)
    match name:
        case "tree_sum":
            kernel(x[:1000], y := blank(4))
            return y, np.add.reduceat(x[:1000], [0, 256, 512, 768])
        case "transpose":
            kernel(square, y := blank(32, 32))
            return y, square.T
        case "matmul":
            kernel(square, square, y := blank(32, 32))
            return y, square @ square
        case "row_scan":
            kernel(x.reshape(8, 128), y := blank(8, 128))
            return y, x.reshape(8, 128).cumsum(1)
        case "histogram":
            kernel(x, y := blank(64))
            return y, np.bincount(x & 63)
        case "look_back":
            kernel(x, y := blank(1024), blank(8), blank(8), blank(8), blank())
            return y, x.cumsum()
        case "last_block":
            kernel(x, blank(8), blank(), y := blank())
            return y, x.sum()
        case "locked_sum":
            kernel(x, blank(), y := blank())
            return y, x.sum()
        case "row_max":
            kernel(rows, y := blank(3))
            return y, rows.max(1)
        case "smooth":
            kernel(rows, y := blank(3, 20))
            return y, rows + np.vstack([0 * rows[0], rows[:-1]])
        case "scatter_add":
            kernel(x, y := blank(64))
            return y, np.bincount(x & 63, x)
        case "two_steps":
            pairs, y = blank(500), blank(999)
            kernel(0, x[:999], pairs, y)
            kernel(1, x[:999], pairs, y)
            return y, np.add.reduceat(x[:999], range(0, 999, 2)).repeat(2)[:999]
    raise KeyError(name)


def use(name, copy=None):
    """Runs a correct kernel, or a copy of it, on outputs that nothing has written."""
    with unwaited() as batch:
        return launch(name, getattr(module, copy or name), lambda *shape: unwritten(batch, *shape))
