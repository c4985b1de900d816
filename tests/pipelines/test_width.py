"""Arithmetic keeps its width on the way into whole-array functions and views, and out of them."""

import numpy as np
from harness import build, fresh, same

X = np.int32([100000, 1, -(2**31), -70000, 2**31 - 1, 3])
EXACT = X.astype("i8")
# Each gives one value.
WHOLE = {
    "sum(x * 3)": (EXACT * 3).sum(),
    "sum(x[:2] * x[:2])": 10000000001,
    "sum(transpose(reshape(x * 3, 2, 3))[1:, 0])": (EXACT * 3)[1:3].sum(),
    "prod(x[:2] * x[0])": 10**15,
    "cumsum(-x)[2]": -EXACT[:3].sum(),
    "max(x * x)": 2**62,
    "min(x - 5) / 2": -(2**30) - 2,
    "(i32)max(x * 3)": (X * 3).max(),
    "max(abs(diff(x)))": abs(np.diff(EXACT)).max(),
    "sort(x * x)[4]": (2**31 - 1) ** 2,
    "argmax(x * x)": 2,
    "max(x * x) > 5000000000": 1,
    "(x * x)[0]": 10**10,
}

module = build(f"""
pipelines:
  whole:
    params: {{x: "in i32[n]", y: "out i64[{len(WHOLE)}]"}}
    body: "{" ".join(f"y[{i}] = {text};" for i, text in enumerate(WHOLE))}"
  others:
    params:
      x: in i32[n]
      f: in f32[n]
      b: in u8[n]
      real: out f64[3]
      wrapped: out i32[]
      total: out u64[]
    body: |
      real[0] = mean(x * x);
      real[1] = max(x * x) * 0.5;
      real[2] = max(x + f);
      wrapped = max(x * 3);
      total = sum(square(b));
""")


def test_integers_are_as_wide_as_their_use():
    module.whole(X, y := fresh(len(WHOLE), "i8"))
    for (text, expected), actual in zip(WHOLE.items(), y, strict=True):
        assert actual == expected, (text, actual, expected)


def test_floats_and_narrow_places():
    real, wrapped, total = fresh(3, "f8"), fresh((), "i4"), fresh((), "u8")
    module.others(X, np.zeros(6, "f4"), np.full(6, 200, "u1"), real, wrapped, total)
    np.testing.assert_allclose(real, [np.mean(EXACT**2.0), 2.0**61, 2**31 - 1], 1e-15)
    same(wrapped, (X * 3).max())
    same(total, 6 * 200**2)
