"""Runs the library's functions along the middle axis of arrays, and compares them with NumPy's.

Building is what takes the time, so each function gets only a few types, and fewer still on a slow
device: the check device or the simulated GPU. KILN_EXHAUSTIVE=1 tries each with every type.
"""

import functools
import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import BF16, DEVICE, TYPES, Skip, build, edges, fresh, from_bf16, random, same, to_bf16

EXHAUSTIVE = bool(os.environ.get("KILN_EXHAUSTIVE"))
IS_SLOW = DEVICE == "check" or "KILN_SIMULATED" in os.environ
HAS_GPU = DEVICE.startswith("cuda") and not IS_SLOW
# compute-sanitizer may crash when processes start at once, so under it a few are built in turn.
IS_WRAPPED = "KILN_GPU_WRAPPER" in os.environ
NAMES = {dtype: name for name, dtype in TYPES.items()}
warnings.simplefilter("ignore", RuntimeWarning)


def in_numpy(array):
    return from_bf16(array) if array.dtype == BF16 else array


class Case:
    """One function for one type. Its result must have the very type that NumPy's has."""

    def __init__(self, file, name, type_name, *scalars):
        self.name, self.dtype = name, TYPES[type_name]
        sample = self.expected(np.zeros((1, 2, 1), self.dtype), *(0.5 for _ in scalars))
        self.result_type = sample.dtype
        if "centile" in name or "quantile" in name:
            # NumPy 1 widens some floats here, and NumPy 2 does not.
            self.result_type = self.dtype if self.dtype.kind in "fV" else TYPES["f64"]
        elif self.dtype == BF16 and sample.dtype.kind == "f":
            self.result_type = BF16
        extents = "outer, length, inner" if sample.ndim == 3 else "outer, inner"
        self.module = build(self.spec(file, type_name, scalars, extents))

    def spec(self, file, type_name, scalars, extents):
        return f"""
        import: [std/{file}]
        pipelines:
          run:
            params:
              x: in {type_name}[outer, n, inner]
              {"".join(f"{scalar}: f64" for scalar in scalars)}
              result: out {NAMES[self.result_type]}[{extents}]
            body: {self.name}({", ".join(["x", *scalars, "result"])});
        """

    def __str__(self):
        return f"{self.name} of {NAMES[self.dtype]}"

    def expected(self, x, *scalars):
        options = {"kind": "stable"} if "sort" in self.name else {}
        return getattr(np, self.name)(in_numpy(x), *scalars, axis=1, **options)

    def run(self, shape, x, *scalars):
        result = fresh(shape, self.result_type)
        self.module.run(x, *scalars, result)
        return result

    def agrees_exactly(self, x):
        expected = self.expected(x)
        actual = in_numpy(self.run(expected.shape, x))
        if self.name in ("min", "max", "nanmin", "nanmax"):
            # Which of a line's complex NaNs comes back is left open.
            actual = np.where(np.isnan(actual) & np.isnan(expected), expected, actual)
        same(unsigned_zeros(actual), unsigned_zeros(expected), f"{self}, {x.shape}")

    def agrees(self, x, *scalars, scale=None):
        """To a few roundings of `scale`, or of the result. The reference works in 64 bits."""
        if self.result_type.kind in "biu":
            return self.agrees_exactly(x)
        expected = self.expected(widened(x), *scalars)
        actual = in_numpy(self.run(expected.shape, x, *scalars))
        if self.result_type == BF16:
            expected, step = in_numpy(to_bf16(expected)), 2.0**-7
        else:
            expected, step = expected.astype(self.result_type), np.finfo(self.result_type).eps
        step = float(step) * (2 if self.result_type.itemsize == 2 else 32)
        error = abs(widened(actual) - expected)
        close = np.isfinite(expected) & (
            error <= step * (abs(expected) if scale is None else scale)
        )
        close |= np.isnan(actual) & np.isnan(expected)
        same(np.where(close, expected, actual), expected, f"{self}, {x.shape}, {scalars}")


class FusedCase(Case):
    """The same along the last axis, worked out by the kernel of the statement that reads it."""

    def spec(self, file, type_name, scalars, extents):
        return f"""
        pipelines:
          run:
            params:
              x: in {type_name}[outer, inner, n]
              result: out {NAMES[self.result_type]}[outer, inner]
            body: |
              auto reduced = {self.name}(x, axis=2);
              result = reduced;
        """

    def __str__(self):
        return f"fused {super().__str__()}"

    def run(self, shape, x):
        return super().run(shape, np.swapaxes(x, 1, 2).copy())


@functools.cache
def case_of(file, name, type_name, *scalars):
    kind = FusedCase if name.startswith("fused ") else Case
    return kind(file, name.removeprefix("fused "), type_name, *scalars)


def widened(x):
    """NumPy sums in pairs only along the axis that is dense, so the middle one is made that."""
    wide = np.complex128 if x.dtype.kind == "c" else np.float64
    return np.swapaxes(np.swapaxes(in_numpy(x), 1, -1).astype(wide, order="C"), 1, -1)


def unsigned_zeros(x):
    """NumPy does not say which of two equal zeros it picks."""
    return x + x.dtype.type(0) if x.dtype.kind in "fc" else x


def build_together(modules):
    with ThreadPoolExecutor(1 if IS_WRAPPED else len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda module: module._compilation, modules))


def cases(file, usual, *scalars, types=TYPES):
    """`usual` maps each function to its types. Those marked with ! are for slow devices too, and a
    function with none is only for an exhaustive run."""
    found, takes_few = [], IS_SLOW or IS_WRAPPED
    for name, listed in usual.items():
        chosen = [word for word in listed.split() if not takes_few or word.endswith("!")]
        chosen = types if EXHAUSTIVE else [word.rstrip("!") for word in chosen]
        found += [case_of(file, name, type_name, *scalars) for type_name in chosen]
    if not found:
        raise Skip("other functions try its kernels on this device")
    build_together([case.module for case in found])
    return found


def sizes(small, large=(), gpu_only=()):
    return [*small, *(() if IS_SLOW else large), *(gpu_only if HAS_GPU else ())]


def drawn_from(values, shape, seed=0):
    return values[np.random.default_rng([seed, *shape]).integers(0, len(values), shape)]


def converted(values, dtype):
    return to_bf16(values) if dtype == BF16 else values.astype(dtype)


def with_nans(x):
    """A copy whose lines take turns: some NaNs, nothing else, one NaN, and none."""
    x = x.copy()
    if x.dtype.kind in "fcV" and x.size:
        outer, n, inner = x.shape
        turn = (np.arange(outer * inner) % 4).reshape(outer, 1, inner)
        some = np.random.default_rng(n).random(x.shape) < 0.3
        one = (np.arange(n) == n // 2).reshape(1, n, 1)
        x[(turn == 0) & some | (turn == 1) | (turn == 2) & one] = converted(
            np.array([np.nan]), x.dtype
        )[0]
    return x


def pitched(x):
    """The same values, at an odd address and with gaps on both outer axes."""
    outer, n, inner = x.shape
    view = fresh((outer, n + 1, inner + 1), x.dtype)[:, 1:, :inner]
    view[...] = x
    return view


def orderings(shape, dtype):
    """Inputs for the functions that only compare."""
    x = random(shape, dtype)
    yield x
    yield drawn_from(edges(dtype), shape)
    if not IS_SLOW:
        yield pitched(with_nans(x))
        yield drawn_from(random(3, dtype), shape)


def factors(shape, dtype):
    """Values whose products are exact, and neither overflow nor vanish."""
    if dtype.kind in "iu":
        return random(shape, dtype) | dtype.type(1)
    rare = np.random.default_rng(shape).random(shape) * shape[1] < 2
    if dtype.kind == "b":
        return ~rare
    units = np.array([1, -1, 1j, -1j] if dtype.kind == "c" else [1, -1])
    return converted(drawn_from(units, shape) * np.where(rare, 2, 1), dtype)


# Composing maps is associative but does not commute. To fill in: the extents and the function.
AFFINE = """
structs:
  Affine: {scale: u32, shift: u32}
functions:
  then:
    params: {first: Affine, second: Affine}
    returns: Affine
    body: return Affine(first.scale * second.scale, first.shift * second.scale + second.shift);
pipelines:
  run:
    params:
      x: in Affine[outer, n, inner]
      result: out Affine[%s]
    body: result = %s(then, Affine(1, 0), x, axis=1);
"""


def affine_maps(shape, dtype):
    """Random maps, and their running compositions after the identity."""
    x = np.zeros(shape, dtype)
    x["scale"], x["shift"] = random(shape, "u4") | np.uint32(1), random(shape, "u4", seed=1)
    running = np.zeros((shape[0], shape[1] + 1, shape[2]), dtype)
    running["scale"][:, 0], running[:, 1:] = 1, x
    scale, shift = running["scale"], running["shift"]
    for reach in (1 << level for level in range(shape[1].bit_length())):
        shift[:, reach:] += shift[:, :-reach] * scale[:, reach:]
        scale[:, reach:] = scale[:, reach:] * scale[:, :-reach]
    return x, running
