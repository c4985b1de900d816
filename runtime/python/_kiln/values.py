"""Packs the arguments that are passed by value, refusing any that would change on the way."""

from __future__ import annotations

import math
import operator
import struct
import sys
from collections.abc import Mapping, Sequence
from numbers import Complex, Real
from typing import Any

import numpy as np

from .interface import Element, Function, Interface

BF16 = np.dtype("V2")
BF16_LIMIT = 2.0**128


def refuse(subject: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{subject} must be {expected}, not {type(value).__name__}")


def does_not_fit(subject: str, value: object) -> ValueError:
    return ValueError(f"{subject} is {value}, which does not fit its type")


def refuse_masked(subject: str, value: Any) -> None:
    masked_arrays = sys.modules.get("numpy.ma")
    is_masked_array = masked_arrays and isinstance(value, masked_arrays.MaskedArray)
    # A struct's mask has a byte for each field.
    if is_masked_array and b"\1" in value.mask.tobytes():
        raise ValueError(
            f"{subject} has masked elements, which a kernel would use like the others; "
            "pass its filled(), or its data"
        )


def as_integer(subject: str, value: Any) -> int:
    refuse_masked(subject, value)
    try:
        return operator.index(value)
    except TypeError:
        raise refuse(subject, "an integer", value) from None


def bf16_bytes(subject: str, value: float) -> bytes:
    """Rounds once, to nearest with ties to even."""
    rounded = value
    if math.isfinite(value):
        step = 2.0 ** (max(math.frexp(value)[1], -125) - 8)
        rounded = math.copysign(float(round(value / step)) * step, value)
        if abs(rounded) >= BF16_LIMIT:
            raise does_not_fit(subject, value)
    return struct.pack("<f", rounded)[2:]


def scalar_bytes(subject: str, dtype: np.dtype[Any], value: Any) -> bytes:
    if dtype.kind == "b":
        if not isinstance(value, bool | np.bool_):
            raise refuse(subject, "a bool", value)
        return bytes([bool(value)])
    if dtype.kind in "iu":
        try:
            integer = as_integer(subject, value)
            return integer.to_bytes(dtype.itemsize, "little", signed=dtype.kind == "i")
        except OverflowError:
            raise does_not_fit(subject, value) from None
    if dtype == BF16 and isinstance(value, np.void) and value.dtype == BF16:
        return value.tobytes()
    if not isinstance(value, Complex if dtype.kind == "c" else Real):
        raise refuse(subject, "a number" if dtype.kind == "c" else "a real number", value)
    if dtype == BF16:
        return bf16_bytes(subject, float(value.real))
    try:
        with np.errstate(over="raise"):
            return np.array(value).astype(dtype).tobytes()
    except (FloatingPointError, OverflowError):
        raise does_not_fit(subject, value) from None


def struct_bytes(subject: str, dtype: np.dtype[Any], value: Any) -> bytes:
    """From a record of that dtype, a mapping of its fields, or a tuple of them in order."""
    names = dtype.names or ()
    refuse_masked(subject, value)
    if isinstance(value, np.void | np.ndarray) and value.dtype == dtype and not value.shape:
        return bytes(value.tobytes())
    if isinstance(value, tuple) and len(value) == len(names):
        value = dict(zip(names, value, strict=True))
    if not isinstance(value, Mapping) or set(value) != set(names):
        raise TypeError(f"{subject} must be a record, dict or tuple of {', '.join(names)}")
    packed = bytearray(dtype.itemsize)
    for name, (field, offset, *_) in (dtype.fields or {}).items():
        part = nested_bytes(f"{subject}.{name}", field.base, field.shape, value[name])
        packed[offset : offset + len(part)] = part
    return bytes(packed)


def nested_bytes(subject: str, item: np.dtype[Any], shape: tuple[int, ...], value: Any) -> bytes:
    if not shape:
        return (struct_bytes if item.names else scalar_bytes)(subject, item, value)
    is_sequence = isinstance(value, Sequence) or (isinstance(value, np.ndarray) and value.ndim)
    if not is_sequence:
        raise refuse(subject, f"a sequence of {shape[0]}", value)
    if len(value) != shape[0]:
        raise ValueError(f"{subject} must have {shape[0]} items, not {len(value)}")
    return b"".join(
        nested_bytes(f"{subject}[{index}]", item, shape[1:], part)
        for index, part in enumerate(value)
    )


def pack_value(subject: str, element: Element, value: Any) -> bytes:
    return nested_bytes(subject, element.item, element.inner, value)


def pack_integer(subject: str, value: Any) -> bytes:
    """A kiln_rt_integer; the stub sees whether it fits the parameter."""
    integer = as_integer(subject, value)
    if not -(2**63) <= integer < 2**64:
        raise does_not_fit(subject, integer)
    return struct.pack("<QQ", integer % 2**64, integer < 0)


def pack_function(subject: str, interface: Interface, element: Element, value: Any) -> bytes:
    if not isinstance(value, Function) or interface.functions.get(value.name) is not value:
        raise refuse(subject, f"one of the functions of {interface.module}", value)
    if value.type != element.name:
        raise TypeError(f"{subject} cannot be {value.name}, which is {value.type}")
    return struct.pack("<i", value.index)


def dimensions(subject: str, value: Any) -> list[int]:
    sizes = value if isinstance(value, Sequence) else [value]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{subject} must have one to three sizes, not {len(sizes)}")
    return [as_integer(subject, size) for size in sizes]


def pack_geometry(label: str, value: tuple[Any, Any]) -> bytes:
    """A kiln_geometry, from a grid and a block."""
    grid = dimensions(f"{label}: `grid`", value[0])
    block = dimensions(f"{label}: `block`", value[1])
    rank = max(len(grid), len(block))
    try:
        return struct.pack("<7q", *[*grid, 1, 1][:3], *[*block, 1, 1][:3], rank)
    except struct.error:
        raise does_not_fit(f"{label}: the geometry", value) from None
