"""Packs the arguments that are passed by value, refusing any that would change on the way."""

from __future__ import annotations

import math
import operator
import struct
import sys
from collections.abc import Mapping, Sequence
from numbers import Complex, Real
from typing import Any, SupportsIndex

import numpy as np

from .interface import RAW_FLOATS, Element, Function, Interface, label_of

# The bits of the fraction, the exponent's bias, and the greatest finite value.
RAW_FORMATS = {
    "bf16": (7, 127, 255 * 2.0**120),
    "f8e4m3": (3, 7, 448.0),
    "f8e5m2": (2, 15, 57344.0),
}


class Missing:
    """The default of a parameter that has one only because it follows an output."""

    def __repr__(self) -> str:
        return "<required>"


MISSING: Any = Missing()


def is_from(framework: str, class_name: str, value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get(framework), class_name, ()))


def refuse(subject: str, expected: str, value: object) -> TypeError:
    if value is MISSING:
        return TypeError(f"{subject} is missing; it follows an output, so pass it by its name")
    refusal = f"{subject} must be {expected}, not {type(value).__name__}"
    if is_from("torch", "Tensor", value):
        refusal += "; for a tensor, learnable or not, declare a buffer, such as `in f64[]`"
    return TypeError(refusal)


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


def raw_float_bytes(subject: str, dtype: np.dtype[Any], value: Any) -> bytes:
    """Rounds once, to nearest with ties to even."""
    name = label_of(dtype, "bf16")
    if isinstance(value, np.void) and value.dtype == dtype:
        return value.tobytes()
    is_ml_dtypes = isinstance(value, np.generic) and value.dtype.name in RAW_FLOATS
    if not isinstance(value, Real) and not is_ml_dtypes:
        raise refuse(subject, "a real number", value)
    fraction_bits, bias, largest = RAW_FORMATS[name]
    number, sign = float(value), 1 << 8 * dtype.itemsize - 1
    if math.isnan(number):
        return (0x7FC0 if name == "bf16" else 0x7F).to_bytes(dtype.itemsize, "little")
    if math.isinf(number) and name != "f8e4m3":
        bits = 2 * bias + 1 << fraction_bits
    else:
        size = min(abs(number), 2 * largest)
        exponent = math.frexp(max(size, 2.0 ** (1 - bias)))[1] - 1
        digits = round(math.ldexp(size, fraction_bits - exponent))
        if math.ldexp(digits, exponent - fraction_bits) > largest:
            raise does_not_fit(subject, value)
        bits = (exponent + bias - 1 << fraction_bits) + digits
    return (bits | sign * (math.copysign(1, number) < 0)).to_bytes(dtype.itemsize, "little")


def scalar_bytes(subject: str, dtype: np.dtype[Any], value: Any) -> bytes:
    if type(value) is np.ndarray and not value.shape:
        value = value[()]  # torch.compile turns NumPy's scalars into these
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
    if dtype.kind == "V":
        return raw_float_bytes(subject, dtype, value)
    if not isinstance(value, Complex if dtype.kind == "c" else Real):
        raise refuse(subject, "a number" if dtype.kind == "c" else "a real number", value)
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
    if isinstance(value, tuple | list) and len(value) == len(names):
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


def snapshot(value: Any) -> Any:
    """The same argument, sharing nothing that its owner could change."""
    if type(value) in (float, int, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.copy()
    if isinstance(value, Mapping):
        return {name: snapshot(field) for name, field in value.items()}
    if isinstance(value, Sequence):
        return [snapshot(item) for item in value]
    # A tensor can stand for an integer. Asking a symbol for its value would fix it.
    is_integer = isinstance(value, SupportsIndex) and not is_from("torch", "SymInt", value)
    return operator.index(value) if is_integer else value


def pack_value(subject: str, element: Element, value: Any) -> bytes:
    return nested_bytes(subject, element.item, element.inner, value)


def pack_integer(subject: str, value: Any) -> bytes:
    """A kiln_rt_integer; the stub sees whether it fits the parameter."""
    integer = as_integer(subject, value)
    if not -(2**63) <= integer < 2**64:
        raise does_not_fit(subject, integer)
    return struct.pack("<QQ", integer % 2**64, integer < 0)


def pack_function(subject: str, interface: Interface, element: Element, value: Any) -> bytes:
    if not isinstance(value, Function) or value.digest != interface.digest:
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
