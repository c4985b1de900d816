"""Takes a call to its launch: which instance, on which queue, and with which plan.

A plan is kept, and runtime/python/launch.c replays it for as long as the arguments are alike.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import outputs, plans
from .arrays import ANY_ARRAY, Traits, traits_of, view_of
from .instances import Choices, Values, check_array, choose_instance, home_of
from .interface import Instance
from .mirror import mirrored
from .plans import MISFIT, UNHEARD, WATCHED, Plan
from .values import Missing, refuse

if TYPE_CHECKING:
    from .module import Module

MOST_PLANS = 16


def is_plain(array: Any) -> bool:
    """Whether a NumPy array's class and dtype say all that matters: no mask, and no label."""
    return type(array) is np.ndarray and array.dtype != "V1"


def is_compiling() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_dynamo_compiling()


class Launcher:
    def __init__(self, module: Module, name: str) -> None:
        self.module, self.name = module, name
        self.instances = module.interface.kernels[name]
        self._devices, self._library = module.devices, module.devices.library
        self._replay = self._library.launch
        self._plans: dict[Choices, tuple[Plan, ...]] = {}
        torch = sys.modules.get("torch")
        self._is_compiling = torch.compiler.is_dynamo_compiling if torch else is_compiling

    def call(self, values: Values, choices: Choices) -> Any:
        """What a package's function does. torch.compile traces this, as far as the operator."""
        if self._is_compiling():
            self.module.prepare_for_dynamo()
            return self.module.operators[self.name].trace(values, choices)
        outcome = self._replay(self._plans.get(choices, ()), values, False)
        if type(outcome) is not int:
            return outcome
        if outcome < WATCHED:
            self._library.check(outcome)
        torch = sys.modules.get("torch")
        self.refuse_missing(values)
        if torch is None or not any(
            isinstance(value, torch.Tensor | torch.device) for value in (*values, choices[0])
        ):
            return self._plan_and_launch(values, choices)
        self.module.register()
        return self.module.operators[self.name].route(values, choices)

    def refuse_missing(self, values: Values) -> None:
        first = self.instances[0]
        for position, parameter in enumerate(first.parameters):
            value = values[position]
            if isinstance(value, Missing) or (
                value is None and parameter.access in ("in", "inout")
            ):
                raise refuse(f"{first.family_label}: `{parameter.name}`", ANY_ARRAY, value)

    def launch(self, values: Values, choices: Choices) -> Any:
        """For a call that PyTorch has no more to know of."""
        outcome = self._replay(self._plans.get(choices, ()), values, True)
        if type(outcome) is not int:
            return outcome
        if outcome < WATCHED:
            self._library.check(outcome)
        return self._plan_and_launch(values, choices)

    def _plan_and_launch(self, values: Values, choices: Choices) -> Any:
        self._devices.raise_unheard()
        first = self.instances[0]
        left_out = outputs.left_out(first, values)
        traits = {
            position: traits_of(f"{first.family_label}: `{parameter.name}`", values[position])
            for position, parameter in enumerate(first.parameters)
            if parameter.is_buffer and position not in left_out
        }
        instance = choose_instance(self.instances, traits, choices[1:])
        for position, each in traits.items():
            check_array(instance, instance.parameters[position], values[position], each)
        may_keep = not outputs.check_keywords(instance, values)
        framework, home = home_of(instance, traits, choices[0])
        if home == "cuda":
            home, may_keep = f"cuda:{sys.modules['torch'].cuda.current_device()}", False
        queue, stream = self._choose_queue(framework, home, choices[0])
        makers = {
            at: outputs.maker(instance, instance.parameters[at], values, framework, home)
            for at in left_out
        }
        arrays = [at for at in traits if traits[at].framework == "numpy"]
        device = self._library.device_of(queue())
        if device.startswith("cuda") and (arrays or framework == "numpy"):
            return self._launch_on_copies(instance, values, makers, queue, stream)
        if not stream:
            queue = partial(self._devices.own_queue, device)
        plan = self._plan(instance, values, traits, makers, queue, stream, is_mirrored=False)
        made = self._run(instance, plan, values)
        if may_keep and all(is_plain(values[at]) for at in arrays):
            self._plans[choices] = (plan, *self._plans.get(choices, ())[: MOST_PLANS - 1])
        return made

    def _choose_queue(
        self, framework: str, home: str | None, device: Any
    ) -> tuple[Callable[[], int], Callable[[], int] | None]:
        """Tensors run where they are. Gives the queue, and the stream that it follows if any."""
        if home is None or not home.startswith("cuda"):
            return partial(self._devices.own_queue, str(device) if device else home), None
        streams = self._devices.streams(framework, home)
        return streams.queue, streams.stream

    def _launch_on_copies(
        self,
        instance: Instance,
        values: Values,
        makers: dict[int, Callable[..., Any]],
        queue: Callable[[], int],
        stream: Callable[[], int] | None,
    ) -> Any:
        parameters = instance.parameters
        made = [
            make(*outputs.shape_of(instance, parameters[at], values)) for at, make in makers.items()
        ]
        values = outputs.completed(instance, values, made)
        traits = {
            at: traits_of(instance.describe(parameter), values[at])
            for at, parameter in enumerate(parameters)
            if parameter.is_buffer
        }
        plan = self._plan(instance, values, traits, {}, queue, stream, is_mirrored=True)
        views = {at: view_of(values[at]) for at in traits if traits[at].framework == "numpy"}
        if stream:
            self._library.follow_stream(queue(), stream())
        written = {at for at in views if parameters[at].is_written}
        with mirrored(self._library, queue(), views, written) as copies:
            self._run(instance, plan, tuple(copies.get(at, each) for at, each in enumerate(values)))
        return outputs.gathered(made)

    def _plan(
        self,
        instance: Instance,
        values: Values,
        traits: dict[int, Traits],
        makers: dict[int, Callable[..., Any]],
        queue: Callable[[], int],
        stream: Callable[[], int] | None,
        is_mirrored: bool,
    ) -> Plan:
        slots = [
            plans.made_slot(instance, parameter, values, makers[at])
            if at in makers
            else plans.buffer_slot(instance, parameter, values[at], traits[at], is_mirrored)
            if parameter.is_buffer
            else plans.value_slot(instance, self.module.interface, parameter)
            for at, parameter in enumerate(instance.parameters)
        ] + plans.keyword_slots(instance, values)
        entry, waits = self.module.code.entry(instance.symbol), is_mirrored or not stream
        return plans.make_plan(instance, entry, slots, queue, stream, waits)

    def _run(self, instance: Instance, plan: Plan, values: Values) -> Any:
        while type(outcome := self._replay((plan,), values, True)) is int:
            if outcome >= MISFIT:
                parameter = instance.parameters[outcome - MISFIT]
                if not parameter.is_buffer:
                    raise TypeError(f"{instance.describe(parameter)} cannot be None")
                raise ValueError(
                    f"{instance.describe(parameter)} has strides that break up its elements; "
                    "pass a contiguous copy"
                )
            if outcome != UNHEARD:
                self._library.check(outcome)
            self._devices.raise_unheard()
        return outcome
