"""Plans a launch: which instance, on which queue, and how to read each argument.

A plan for tensors is kept, and launch.c replays it for as long as the arguments are alike. The
tuples and numbers here are the ones that its enums name.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .arrays import Traits, View, traits_of, view_of
from .autograd import Autograd, autograd_for
from .devices import Devices
from .interface import Instance, Interface, Parameter
from .mirror import mirrored
from .values import pack_function, pack_geometry, pack_integer, pack_value

PACKED, INTEGER, F32, F64, TORCH, CUPY = range(6)
UNHEARD, MISFIT = 99, 100
MOST_PLANS = 16

Values = tuple[Any, ...]
Choices = tuple[str | None, ...]  # the device, then each type parameter


class ValueSlot(NamedTuple):
    kind: int
    plain_class: type | None  # what launch.c converts by itself
    pack: Callable[[Any], bytes]


class BufferSlot(NamedTuple):
    kind: int
    array_class: type
    dtype: object
    device: object
    rank: int
    size: int
    item_size: int
    inner: tuple[int, ...]
    is_complex: bool


class Plan(NamedTuple):
    entry: int
    slots: tuple[ValueSlot | BufferSlot, ...]
    queue: Callable[[], int]
    stream: Callable[[], int] | None  # the framework's, for the queue to follow
    waits: bool
    autograd: Autograd | tuple[()]
    is_pipeline: bool


def value_slot(subject: str, interface: Interface, parameter: Parameter) -> ValueSlot:
    element = parameter.element
    if element.kind == "function":
        return ValueSlot(PACKED, None, partial(pack_function, subject, interface, element))
    if element.kind == "scalar" and element.item.kind in "iu":
        return ValueSlot(INTEGER, int, partial(pack_integer, subject))
    kind = {"f32": F32, "f64": F64}.get(element.name, PACKED)
    return ValueSlot(kind, float, partial(pack_value, subject, element))


def buffer_slot(subject: str, parameter: Parameter, value: Any, traits: Traits) -> BufferSlot:
    element, rank = parameter.element, parameter.rank
    inner = traits.inner_axes(element)
    if inner is None or traits.dtype is None:
        raise TypeError(f"{subject} must hold {element.item_name}, not {traits.dtype_name}")
    shape = tuple(value.shape)
    if len(shape) != rank + len(inner) or shape[rank:] != inner:
        axes = f"{rank} {'axis' if rank == 1 else 'axes'}" + (f" and then {inner}" if inner else "")
        raise ValueError(f"{subject} must have {axes}, but its shape is {shape}")
    is_numpy = traits.framework == "numpy"
    if is_numpy and parameter.is_written and not value.flags.writeable:
        raise ValueError(f"{subject} is written, but the array is read-only")
    return BufferSlot(
        kind=TORCH if traits.framework == "torch" else CUPY,
        array_class=View if is_numpy else type(value),
        dtype=value.dtype,
        device=None if is_numpy else value.device,
        rank=rank,
        size=element.size,
        item_size=traits.dtype.itemsize,
        inner=inner,
        is_complex=traits.dtype.kind == "c",
    )


def misfits(instance: Instance, traits: dict[int, Traits]) -> int:
    parameters = instance.parameters
    return sum(each.inner_axes(parameters[at].element) is None for at, each in traits.items())


class Launcher:
    def __init__(self, devices: Devices, interface: Interface, name: str) -> None:
        self._devices, self._interface = devices, interface
        self._library = devices.library
        self._replay = self._library.launch
        self._instances = interface.kernels[name]
        self._label = f"{interface.module}_{name}"
        self._plans: dict[Choices, tuple[Plan, ...]] = {}

    def launch(self, values: Values, choices: Choices) -> None:
        for plan in self._plans.get(choices, ()):
            outcome = self._replay(plan, values)
            if not outcome:
                return
            if outcome < UNHEARD:
                self._library.check(outcome)
        self._plan_and_launch(values, choices)

    def _plan_and_launch(self, values: Values, choices: Choices) -> None:
        self._devices.raise_unheard()
        traits = {
            position: traits_of(f"{self._label}: `{parameter.name}`", values[position])
            for position, parameter in enumerate(self._instances[0].parameters)
            if parameter.is_buffer
        }
        instance = self._choose_instance(traits, choices[1:])
        slots = self._slots(instance, values, traits)
        queue, stream = self._choose_queue(instance, traits, choices[0])
        views = {at: view_of(values[at]) for at in traits if traits[at].framework == "numpy"}
        tensors = [at for at in traits if traits[at].framework == "torch"]
        autograd = autograd_for(instance, tensors) if tensors else ()
        waits = bool(views) or not stream
        plan = Plan(instance.entry, slots, queue, stream, waits, autograd, instance.is_pipeline)
        if not views:
            self._run(instance, plan, values, {})
            self._plans[choices] = (plan, *self._plans.get(choices, ())[: MOST_PLANS - 1])
        elif self._library.device_of(queue()).startswith("cuda"):
            if stream:
                self._library.follow_stream(queue(), stream())
            written = {at for at in views if instance.parameters[at].is_written}
            with mirrored(self._library, queue(), views, written) as copies:
                self._run(instance, plan, values, copies)
        else:
            self._run(instance, plan, values, views)

    def _run(self, instance: Instance, plan: Plan, values: Values, views: dict[int, View]) -> None:
        values = tuple(views.get(at, value) for at, value in enumerate(values))
        while (outcome := self._replay(plan, values)) == UNHEARD:
            self._devices.raise_unheard()
        if outcome >= MISFIT:
            parameter = instance.parameters[outcome - MISFIT]
            raise ValueError(
                f"{instance.describe(parameter)} has strides that break up its elements; "
                "pass a contiguous copy"
            )
        self._library.check(outcome)

    def _choose_instance(self, traits: dict[int, Traits], types: Choices) -> Instance:
        """The one that the arrays fit; if none does, the closest, for its error."""
        instances = self._instances
        for name, chosen in zip(instances[0].types, types, strict=True):
            offered = list(dict.fromkeys(each.types[name] for each in instances))
            if chosen is not None and chosen not in offered:
                raise TypeError(f"{self._label}: {name} must be one of {offered}, not {chosen!r}")
            instances = [each for each in instances if chosen in (None, each.types[name])]
        fitting = [each for each in instances if not misfits(each, traits)]
        for name in instances[0].types:
            if len({each.types[name] for each in fitting}) > 1:
                example = f'{name}="{fitting[0].types[name]}"'
                raise TypeError(f"{self._label}: no array tells {name}; pass it, as in {example}")
        return min(instances, key=lambda each: misfits(each, traits))

    def _slots(
        self, instance: Instance, values: Values, traits: dict[int, Traits]
    ) -> tuple[ValueSlot | BufferSlot, ...]:
        slots: list[ValueSlot | BufferSlot] = [
            buffer_slot(instance.describe(parameter), parameter, values[at], traits[at])
            if parameter.is_buffer
            else value_slot(instance.describe(parameter), self._interface, parameter)
            for at, parameter in enumerate(instance.parameters)
        ]
        if instance.takes_geometry:
            slots.append(ValueSlot(PACKED, None, partial(pack_geometry, instance.label)))
        return tuple(slots)

    def _choose_queue(
        self, instance: Instance, traits: dict[int, Traits], device: str | None
    ) -> tuple[Callable[[], int], Callable[[], int] | None]:
        """Tensors run where they are. Gives the queue, and the stream that it follows if any."""
        placed = {instance.parameters[at].name: each for at, each in traits.items() if each.device}
        homes = {(each.framework, each.device or "") for each in placed.values()}
        if not homes:
            return partial(self._devices.own_queue, device), None
        where = ", ".join(
            f"`{name}` is {t.framework}'s on {t.device}" for name, t in placed.items()
        )
        framework, home = homes.pop()
        if homes:
            raise ValueError(
                f"{instance.label}: tensors must share a library and a device: {where}"
            )
        if device not in (None, home, "check" if home == "cpu" else "cuda"):
            raise ValueError(f"{instance.label}: cannot run on {device!r}: {where}")
        if home == "cpu":
            return partial(self._devices.own_queue, device or home), None
        streams = self._devices.streams(framework, home)
        return streams.queue, streams.stream
