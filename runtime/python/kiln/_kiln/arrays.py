"""Tells NumPy, PyTorch and CuPy arrays apart, without importing the last two."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .interface import RAW_FLOATS, Element, label_of, raw_dtype
from .values import is_from, refuse, refuse_masked

ANY_ARRAY = "a NumPy array, a PyTorch tensor or a CuPy array"


class Memory(NamedTuple):
    ptr: int


class View(NamedTuple):
    """A NumPy array, or its copy on a GPU, with a CuPy array's attributes for the C to read."""

    data: Memory
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    device: None = None


def view_of(array: np.ndarray[Any, Any]) -> View:
    return View(Memory(array.ctypes.data), array.shape, array.strides, array.dtype)


@dataclass(frozen=True)
class Traits:
    """What decides an array's part in a launch."""

    framework: str  # "numpy", "torch" or "cupy"
    device: str | None  # as Kiln names it; None for NumPy's, which can go to any
    dtype: np.dtype[Any] | None  # None if NumPy has nothing like it
    dtype_name: str

    def inner_axes(self, element: Element) -> tuple[int, ...] | None:
        """The last axes of such an array, when it holds `element`; None if it cannot."""
        if self.dtype is None:
            return None
        if self.dtype == element.item:
            label = label_of(self.dtype, element.item_name)
            return element.inner if label == element.item_name else None
        # PyTorch has no structs, so there they are rows of bytes.
        is_bytes = element.item.names and self.framework != "numpy" and self.dtype == np.uint8
        return (element.size,) if is_bytes else None


def numpy_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The floats of ml_dtypes count as raw bytes."""
    return raw_dtype(RAW_FLOATS[dtype.name]) if dtype.name in RAW_FLOATS else dtype


def torch_traits(tensor: Any) -> Traits:
    name = str(tensor.dtype).removeprefix("torch.")
    try:
        dtype = raw_dtype(RAW_FLOATS[name]) if name in RAW_FLOATS else np.dtype(name)
    except TypeError:
        dtype = None
    return Traits("torch", str(tensor.device), dtype, name)


def traits_of(subject: str, value: Any) -> Traits:
    if isinstance(value, np.ndarray):
        refuse_masked(subject, value)
        return Traits("numpy", None, numpy_dtype(value.dtype), str(value.dtype))
    if is_from("cupy", "ndarray", value):
        return Traits("cupy", f"cuda:{value.device.id}", numpy_dtype(value.dtype), str(value.dtype))
    if not is_from("torch", "Tensor", value):
        raise refuse(subject, ANY_ARRAY, value)
    if value.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{subject} is on {value.device}, where Kiln cannot run")
    if str(value.layout) != "torch.strided" or value.is_nested:
        raise ValueError(f"{subject} is sparse or nested; pass a dense tensor")
    if value.numel() and not value.data_ptr():
        raise ValueError(f"{subject} has no memory")
    if value.is_conj() or value.is_neg():
        raise ValueError(f"{subject} is a lazy view; pass its resolve_conj().resolve_neg()")
    return torch_traits(value)
