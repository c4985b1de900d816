"""Chooses the instance of a kernel that a call's arrays are for, and refuses those that misfit."""

from __future__ import annotations

from typing import Any

from .arrays import Traits
from .interface import Instance, Parameter

Values = tuple[Any, ...]  # the parameters, any (grid, block), and then the extents of outputs
Choices = tuple[Any, ...]  # the device, and then each type parameter


def misfits(instance: Instance, traits: dict[int, Traits]) -> int:
    parameters = instance.parameters
    return sum(each.inner_axes(parameters[at].element) is None for at, each in traits.items())


def choose_instance(
    instances: list[Instance], traits: dict[int, Traits], types: Choices
) -> Instance:
    """The one that the arrays fit; if none does, the closest, for its error."""
    label = instances[0].family_label
    for name, chosen in zip(instances[0].types, types, strict=True):
        offered = list(dict.fromkeys(each.types[name] for each in instances))
        if chosen is not None and chosen not in offered:
            raise TypeError(f"{label}: {name} must be one of {offered}, not {chosen!r}")
        instances = [each for each in instances if chosen in (None, each.types[name])]
    fitting = [each for each in instances if not misfits(each, traits)]
    for name in instances[0].types:
        if len({each.types[name] for each in fitting}) > 1:
            example = f'{name}="{fitting[0].types[name]}"'
            raise TypeError(f"{label}: no array tells {name}; pass it, as in {example}")
    return min(instances, key=lambda each: misfits(each, traits))


def check_array(
    instance: Instance, parameter: Parameter, value: Any, traits: Traits
) -> tuple[int, ...]:
    """Gives its last axes, which lie inside one element."""
    subject, element, rank = instance.describe(parameter), parameter.element, parameter.rank
    inner = traits.inner_axes(element)
    if inner is None:
        raise TypeError(f"{subject} must hold {element.item_name}, not {traits.dtype_name}")
    shape = tuple(value.shape)
    if len(shape) != rank + len(inner) or shape[rank:] != inner:
        axes = f"{rank} {'axis' if rank == 1 else 'axes'}" + (f" and then {inner}" if inner else "")
        raise ValueError(f"{subject} must have {axes}, but its shape is {shape}")
    if traits.framework == "numpy" and parameter.is_written and not value.flags.writeable:
        raise ValueError(f"{subject} is written, but the array is read-only")
    return inner


def home_of(instance: Instance, traits: dict[int, Traits], device: Any) -> tuple[str, str | None]:
    """The framework that a call's outputs are made in, and the device that its tensors are on."""
    placed = {instance.parameters[at].name: each for at, each in traits.items() if each.device}
    homes = {(each.framework, each.device) for each in placed.values()}
    if not homes:
        return ("numpy", None) if isinstance(device, str | None) else ("torch", str(device))
    where = ", ".join(f"`{name}` is {t.framework}'s on {t.device}" for name, t in placed.items())
    framework, home = homes.pop()
    if homes:
        raise ValueError(f"{instance.label}: tensors must share a library and a device: {where}")
    if device is not None and str(device) not in (home, "check" if home == "cpu" else "cuda"):
        raise ValueError(f"{instance.label}: cannot run on {str(device)!r}: {where}")
    return framework, home
