"""Makes the outputs that a call leaves out."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .formulas import UnknownOperation, evaluate
from .instances import Values
from .interface import RAW_FLOATS, Element, Instance, Parameter
from .values import as_integer, is_from, pack_value

FROM_INTEGER, FROM_CONSTANT = -1, -2
FRAMEWORK_NAMES = {name: theirs for theirs, name in RAW_FLOATS.items()}


def left_out(instance: Instance, values: Values) -> list[int]:
    return [at for at in instance.outputs if values[at] is None]


def gathered(made: list[Any]) -> Any:
    """What a call returns."""
    return tuple(made) if len(made) > 1 else made[0] if made else None


def completed(instance: Instance, values: Values, made: list[Any]) -> Values:
    by_position = dict(zip(left_out(instance, values), made, strict=True))
    return tuple(by_position.get(at, value) for at, value in enumerate(values))


# ---- Shapes.


def integer_of(subject: str, value: Any) -> Any:
    return value if is_from("torch", "SymInt", value) else as_integer(subject, value)


def source_of(instance: Instance, values: Values, name: str) -> tuple[int, int]:
    """The axis, or FROM_INTEGER, and the position of the argument that gives a name its value."""
    for position, axis in instance.places[name]:
        if values[position] is not None:
            return axis, position
    raise TypeError(
        f"{instance.label}: no array tells the extent {name}; pass it, as in {name}=1024"
    )


def value_of(instance: Instance, values: Values, name: str) -> Any:
    axis, position = source_of(instance, values, name)
    value = values[position]
    if axis != FROM_INTEGER:
        return value.shape[axis]
    if position >= len(instance.parameters):
        return integer_of(f"{instance.label}: `{name}`", value)
    parameter = instance.parameters[position]
    subject, element = instance.describe(parameter), parameter.element
    if element.is_integer:
        return integer_of(subject, value)
    packed = np.frombuffer(pack_value(subject, element, value), element.item)
    value = packed.reshape(element.inner)[()]
    return value.item() if element.kind == "scalar" else value


def shape_of(instance: Instance, parameter: Parameter, values: Values) -> tuple[Any, ...]:
    subject, find = instance.describe(parameter), partial(value_of, instance, values)
    try:
        shape = tuple(evaluate(extent, find) for extent in parameter.extents)
    except UnknownOperation:
        raise TypeError(
            f"{subject} has an extent that only the stub can work out; pass it"
        ) from None
    except ArithmeticError as error:
        raise ValueError(f"{subject} has no shape with these arguments: {error}") from None
    if any(isinstance(extent, int) and extent < 0 for extent in shape):
        raise ValueError(f"{subject} would have the shape {shape}")
    return shape


def plain_sources(
    instance: Instance, parameter: Parameter, values: Values
) -> list[tuple[int, int]] | None:
    """Where arguments.c finds each extent; None if any has to be worked out."""
    if any(isinstance(extent, list) for extent in parameter.extents):
        return None
    return [
        source_of(instance, values, extent) if isinstance(extent, str) else (FROM_CONSTANT, extent)
        for extent in parameter.extents
    ]


def check_keywords(instance: Instance, values: Values) -> bool:
    """Refuses an extent that a given output contradicts. Returns whether any was given twice."""
    is_twice = False
    for position, name in instance.keywords.items():
        if values[position] is None or source_of(instance, values, name)[0] == FROM_INTEGER:
            continue
        is_twice = True
        shown = value_of(instance, values, name)
        if integer_of(f"{instance.label}: `{name}`", values[position]) != shown:
            raise ValueError(
                f"{instance.label}: {name} is given as {values[position]}, "
                f"but an output makes it {shown}"
            )
    return is_twice


# ---- Arrays.


def layout_in(framework: str, element: Element) -> tuple[Any, tuple[int, ...]]:
    """A dtype for it, and the axes inside one element."""
    if element.item.names and framework != "numpy":
        dtype = sys.modules["torch"].uint8 if framework == "torch" else np.dtype("u1")
        return dtype, (element.size,)
    theirs = FRAMEWORK_NAMES.get(element.item_name)
    if framework == "torch":
        return getattr(sys.modules["torch"], theirs or element.item.name), element.inner
    return np.dtype(
        getattr(sys.modules.get("ml_dtypes"), theirs or "", element.item)
    ), element.inner


def maker(
    instance: Instance, parameter: Parameter, values: Values, framework: str, device: str | None
) -> Callable[..., Any]:
    """Takes an output's extents, and makes it. An input of its type shows which dtype is liked."""
    dtype, inner = layout_in(framework, parameter.element)
    if framework == "torch":
        # Of all the ways to make a tensor, this has the fewest arguments to parse.
        new = sys.modules["torch"].empty(0, dtype=dtype, device=device).new_empty
        return new if parameter.rank and not inner else lambda *shape: new(shape + inner)
    for other, value in zip(instance.parameters, values, strict=False):
        if other.element.name == parameter.element.name and is_from(framework, "ndarray", value):
            dtype, inner = value.dtype, value.shape[other.rank :]
    if framework == "numpy":
        return lambda *shape: np.empty(shape + inner, dtype)
    cupy, ordinal = sys.modules["cupy"], int(str(device).removeprefix("cuda:"))

    def make(*shape: int) -> Any:
        with cupy.cuda.Device(ordinal):
            return cupy.empty(shape + inner, dtype)

    return make
