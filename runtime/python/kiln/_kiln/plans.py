"""Says how to read each argument of a launch, in the structures of runtime/python/plan.h."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, Structure, c_bool, c_int32, c_int64, c_void_p, py_object
from functools import cache, partial
from typing import Any

from .arrays import Traits, View, traits_of
from .instances import Values, check_array
from .interface import Instance, Interface, Parameter
from .outputs import plain_sources, shape_of
from .values import pack_function, pack_geometry, pack_integer, pack_value

PACKED, INTEGER, F32, F64, NONE, TORCH, CUPY, NUMPY = range(8)
WATCHED, UNHEARD, MISFIT = 98, 99, 100


class Slot(Structure):
    _fields_ = (
        ("kind", c_int64),
        *((name, py_object) for name in ("class_", "pack", "dtype", "device", "inner")),
        *((name, c_int64) for name in ("rank", "size", "item_size")),
        *((name, c_bool) for name in ("is_complex", "is_written", "is_described")),
        ("description", c_int32 * 3),
        ("make", py_object),
        ("shape", py_object),
        ("has_sources", c_bool),
        ("sources", c_int64 * 2 * 4),
    )


class Torch(Structure):
    _fields_ = (
        ("describe", c_void_p),
        ("is_neg", py_object),
        ("is_conj", py_object),
        ("any_requires_grad", py_object),
        ("is_grad_enabled", py_object),
        ("watchers", py_object),
        ("forward_mode", py_object),
        ("increment_versions", py_object),
    )


class PlanFields(Structure):
    _fields_ = (
        ("entry", c_void_p),
        ("slots", POINTER(Slot)),
        ("none", py_object),
        ("queue", py_object),
        ("stream", py_object),
        ("torch", POINTER(Torch)),
        ("waits", c_bool),
        ("is_pipeline", c_bool),
    )


class Plan(int):
    """The address of its fields, which it keeps alive."""

    fields: PlanFields


def value_slot(instance: Instance, interface: Interface, parameter: Parameter) -> Slot:
    subject, element = instance.describe(parameter), parameter.element
    if element.kind == "function":
        return Slot(PACKED, pack=partial(pack_function, subject, interface, element))
    if element.is_integer:
        return Slot(INTEGER, int, partial(pack_integer, subject))
    kind = {"f32": F32, "f64": F64}.get(element.name, PACKED)
    return Slot(kind, float, partial(pack_value, subject, element))


def buffer_slot(
    instance: Instance, parameter: Parameter, value: Any, traits: Traits, is_mirrored: bool
) -> Slot:
    inner = check_array(instance, parameter, value, traits)
    assert traits.dtype is not None
    is_numpy = traits.framework == "numpy"
    return Slot(
        kind=TORCH
        if traits.framework == "torch"
        else NUMPY
        if is_numpy and not is_mirrored
        else CUPY,
        class_=View if is_numpy and is_mirrored else type(value),
        dtype=value.dtype,
        device=None if is_numpy else value.device,
        inner=inner,
        rank=parameter.rank,
        size=parameter.element.size,
        item_size=traits.dtype.itemsize,
        is_complex=traits.dtype.kind == "c",
        is_written=parameter.is_written,
    )


def made_slot(
    instance: Instance, parameter: Parameter, values: Values, make: Callable[..., Any]
) -> Slot:
    sample = make(*[0] * parameter.rank)
    traits = traits_of(instance.describe(parameter), sample)
    slot = buffer_slot(instance, parameter, sample, traits, is_mirrored=False)
    slot.make, slot.shape = make, partial(shape_of, instance, parameter)
    sources = plain_sources(instance, parameter, values)
    slot.has_sources = sources is not None
    for axis, source in enumerate(sources or ()):
        slot.sources[axis] = source
    return slot


def keyword_slots(instance: Instance, values: Values) -> list[Slot]:
    geometry = Slot(PACKED, pack=partial(pack_geometry, instance.label))
    return [geometry] * instance.takes_geometry + [
        Slot(NONE)
        if values[position] is None
        else Slot(INTEGER, int, partial(pack_integer, f"{instance.label}: `{name}`"))
        for position, name in instance.keywords.items()
    ]


def describer(torch: Any) -> int | None:
    """The function of DLPack's table that describes a tensor without taking a reference."""
    capsule = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
    if type(capsule).__name__ != "PyCapsule":
        return None
    open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    table = open_capsule(capsule, b"dlpack_exchange_api")
    major_version = ctypes.c_uint32.from_address(table).value
    return c_void_p.from_address(table + 5 * 8).value if major_version == 1 else None


def any_requires_grad(*values: Any) -> bool:
    """For the versions of PyTorch that have no faster one."""
    return any(getattr(value, "requires_grad", False) for value in values)


@cache
def torch_calls() -> Torch:
    torch = sys.modules["torch"]
    inner = torch._C
    return Torch(
        describer(torch),
        torch.Tensor.is_neg,
        torch.Tensor.is_conj,
        getattr(inner, "_any_requires_grad", any_requires_grad),
        torch.is_grad_enabled,
        (inner._is_tracing, inner._len_torch_dispatch_stack, inner._is_torch_function_mode_enabled),
        torch.autograd.forward_ad,
        inner._increment_version,  # which takes half the time of the public function
    )


def make_plan(
    instance: Instance,
    entry: int,
    slots: list[Slot],
    queue: Callable[[], int],
    stream: Callable[[], int] | None,
    waits: bool,
) -> Plan:
    fields = PlanFields(entry, (Slot * len(slots))(*slots), queue=queue, waits=waits)
    fields.none, fields.is_pipeline = None, instance.is_pipeline
    if stream:
        fields.stream = stream
    if any(slot.kind == TORCH for slot in slots):
        fields.torch = ctypes.pointer(torch_calls())
    plan = Plan(ctypes.addressof(fields))
    plan.fields = fields
    return plan
