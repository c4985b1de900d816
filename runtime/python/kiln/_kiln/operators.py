"""Registers a module's functions with PyTorch, and sends those operators the calls that need them.

An operator has its function's arguments. The overload `default` makes all of the outputs, and
`into` takes all of them; a call with only some first gets the others from `empty`. An ordinary call
goes round them all, since the dispatcher takes longer than a launch.

Where a `backward` takes no gradient for some output, calls use `guarded`, which refuses one that
arrives. `default` has that output as a constant, since opcheck differentiates the sum of them all.
"""

from __future__ import annotations

import json
import keyword
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import outputs
from .arrays import torch_traits
from .autograd import Recorder, may_be_recorded, torch, unfollowed_outputs
from .instances import Choices, Values, check_array, choose_instance, home_of
from .interface import Function, Instance

if TYPE_CHECKING:
    from .launcher import Launcher
    from .module import Module

TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order)
NUMBER_TYPES = {"b": "bool", "i": "SymInt", "u": "SymInt", "f": "float", "V": "float"}


def schema_type(instances: list[Instance], position: int) -> str:
    """What the dispatcher has no type for goes as JSON in a `str`."""
    parameters = [instance.parameters[position] for instance in instances]
    if parameters[0].is_buffer:
        return f"Tensor(a{position}!)" if parameters[0].is_written else "Tensor"
    if any(parameter.element.kind != "scalar" for parameter in parameters):
        return "str"
    names = {
        "Scalar" if each.element.name == "u64" else NUMBER_TYPES.get(each.element.item.kind)
        for each in parameters
    }
    return (names.pop() if len(names) == 1 else None) or "Scalar"


def plain(value: Any) -> Any:
    """For json.dumps. No struct has a field with a space in its name."""
    if isinstance(value, complex | np.complexfloating):
        return {"a complex": [float(value.real), float(value.imag)]}
    if isinstance(value, np.void | np.ndarray) and value.dtype.names and not value.shape:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"a kernel cannot take a {type(value).__name__}")


def as_text(value: Any) -> str:
    return json.dumps(value, default=plain)


# torch.compiler.assume_constant_result would import Dynamo, which takes a second.
vars(as_text)["_dynamo_marked_constant"] = True


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: map_leaves(change, field) for name, field in value.items()}
    if isinstance(value, (tuple, list)):
        return tuple([map_leaves(change, item) for item in value])
    return change(value)


def fixed(value: Any) -> Any:
    """A symbol's value, which the graph is then guarded on. Dynamo shows one as a number."""
    if isinstance(value, (torch.SymInt, torch.SymFloat, torch.SymBool)) or (
        torch.compiler.is_dynamo_compiling() and isinstance(value, (int, float))
    ):
        return torch.fx.experimental.symbolic_shapes.guard_scalar(value)
    return value


def as_number(value: Any) -> Any:
    """Dynamo has NumPy's scalars as arrays, and breaks the graph where it cannot know a value.

    If it is told to capture such values instead, they become symbols that no operator can take.
    """
    is_scalar = isinstance(value, np.ndarray) and not value.ndim
    return value.item() if is_scalar and not torch._dynamo.config.capture_scalar_outputs else value


def holds_numpy(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (tuple, list)):
        return any(holds_numpy(item) for item in value)
    return isinstance(value, np.ndarray)


def free_name(name: str, taken: set[str]) -> str:
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    taken.add(name)
    return name


def is_intercepted(tensors: list[Any]) -> bool:
    """Whether a tracer, a transform or a subclass has to see the call as an operator."""
    if torch._C._len_torch_dispatch_stack() or torch._ops._len_torch_dispatch_stack_pre_dispatch():
        return True
    return any(
        tensor.is_meta
        or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
        or torch._C._functorch.is_functorch_wrapped_tensor(tensor)
        or torch._C._functorch.is_legacy_batchedtensor(tensor)
        or torch._is_functional_tensor(tensor)
        for tensor in tensors
    )


class Registry:
    """A namespace. Builds of one spec, say with and without -g, share it, and the last serves."""

    def __init__(self, name: str) -> None:
        self.library = torch.library.Library(name, "FRAGMENT")
        self.overloads: dict[str, Overload] = {}

    def method(self, overload: str, name: str) -> Callable[..., Any]:
        return lambda *arguments: getattr(self.overloads[overload], name)(*arguments)


class Overload:
    def __init__(self, launcher: Launcher, name: str) -> None:
        self._launcher, self._name = launcher, name
        self._makes_all = name in ("default", "guarded")
        self._recorder = Recorder(launcher, is_guarded=name == "guarded")
        first = self._first = launcher.instances[0]
        self._types = {
            position: "Tensor?"
            if name == "empty" and parameter.is_buffer
            else schema_type(launcher.instances, position)
            for position, parameter in enumerate(first.parameters)
            if not self._makes_all or position not in first.outputs
        }
        self._positions = tuple(self._types)
        self._texts = tuple(at for at, kind in self._types.items() if kind == "str")
        self._keywords = () if name == "into" else tuple(first.keywords)
        self._geometry = len(first.parameters) if first.takes_geometry else None
        self._operator: Any = None

    def register(self, registry: Registry, name: str) -> None:
        overload = f"{name}.{self._name}".removesuffix(".default")
        if overload not in registry.overloads:
            self._define(registry.library, overload, partial(registry.method, overload))
        self._operator = getattr(getattr(getattr(torch.ops, registry.library.ns), name), self._name)
        registry.overloads[overload] = self
        if not any(parameter.is_written for parameter in self._first.parameters):
            # It is there to assert or to print, and would be taken for dead code.
            torch.fx.node.has_side_effect(self._operator)

    def _define(self, library: Any, overload: str, method: Callable[[str], Any]) -> None:
        first = self._first
        arguments = [(kind, first.parameters[at].name, "") for at, kind in self._types.items()]
        if first.takes_geometry:
            arguments += [("SymInt[]", "grid", ""), ("SymInt[]", "block", "")]
        arguments += [("SymInt?", first.keywords[at], "=None") for at in self._keywords]
        arguments += [("str?", choice, "=None") for choice in ("device", *first.types)]
        taken: set[str] = set()
        listed = ", ".join(f"{kind} {free_name(each, taken)}{end}" for kind, each, end in arguments)
        count = len(first.outputs) if self._makes_all else 0
        results = "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
        if self._name == "empty":
            library.define(f"{overload}({listed}) -> Tensor[]", tags=TAGS)
            library.impl(overload, method("_make_outputs"), "CompositeImplicitAutograd")
        else:
            library.define(f"{overload}({listed}) -> {results}", tags=TAGS)
            library.impl(overload, method("_run"), "CompositeExplicitAutograd")
            library.impl(overload, method("_run_with_autograd"), "Autograd")
            torch.library.register_fake(
                f"{library.ns}::{overload}", method("_run_fake"), lib=library
            )

    def call(self, values: Values, choices: Choices) -> Any:
        arguments = [
            self._to_text(values[at]) if at in self._texts else values[at] for at in self._positions
        ]
        if self._geometry is not None:
            for sizes in values[self._geometry]:
                arguments.append(list(sizes) if isinstance(sizes, (tuple, list)) else [sizes])
        arguments += [values[at] for at in self._keywords]
        device = None if choices[0] is None else str(choices[0])
        return self._operator(*arguments, device, *choices[1:])

    def _to_text(self, value: Any) -> str:
        if not isinstance(value, Function):
            return as_text(map_leaves(fixed, value))
        is_ours = value.digest == self._launcher.module.interface.digest
        return as_text({"a function": value.name if is_ours else None})

    def _from_text(self, described: dict[str, Any]) -> Any:
        if "a function" in described:
            return self._launcher.module.interface.functions.get(described["a function"])
        return complex(*described["a complex"]) if "a complex" in described else described

    def _decode(self, arguments: tuple[Any, ...]) -> tuple[Values, Choices]:
        """The dispatcher leaves off those last arguments that have their defaults."""
        first, given = self._first, iter(arguments)
        values: list[Any] = [None] * first.value_count
        for at in self._positions:
            values[at] = next(given)
        for at in self._texts:
            values[at] = json.loads(values[at], object_hook=self._from_text)
        if self._geometry is not None:
            values[self._geometry] = (next(given), next(given))
        for at in self._keywords:
            values[at] = next(given, None)
        device = next(given, None)
        if not first.has_inputs and all(values[at] is None for at in first.outputs):
            device = torch.device(device or "cpu")
        return tuple(values), (device, *[next(given, None) for _ in first.types])

    def _run(self, *arguments: Any) -> Any:
        return self._launcher.launch(*self._decode(arguments))

    def _run_below_autograd(self, arguments: tuple[Any, ...]) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return self._operator(*arguments)

    def _run_with_autograd(self, *arguments: Any) -> Any:
        if not may_be_recorded(arguments):
            return self._run_below_autograd(arguments)
        run = partial(self._run_below_autograd, arguments)
        return self._recorder.call(*self._decode(arguments), run)

    def _run_fake(self, *arguments: Any) -> Any:
        return outputs.gathered(self._make_outputs(*arguments))

    def _make_outputs(self, *arguments: Any) -> list[Any]:
        """Those that are left out, for tensors that may have no memory, and symbols for sizes."""
        values, choices = self._decode(arguments)
        traits = {at: torch_traits(each) for at, each in enumerate(values) if torch.is_tensor(each)}
        instance = choose_instance(self._launcher.instances, traits, choices[1:])
        for position, each in traits.items():
            check_array(instance, instance.parameters[position], values[position], each)
        _, device = home_of(instance, traits, choices[0])
        for name, places in instance.places.items():
            shown = [values[at].shape[axis] for at, axis in places if at in traits and axis >= 0]
            for extent in shown[1:]:
                refusal = f"{instance.label}: the arrays disagree on the extent {name}"
                torch._check_value(extent == shown[0], refusal.__str__)
        made = []
        for position in outputs.left_out(instance, values):
            parameter = instance.parameters[position]
            dtype, inner = outputs.layout_in("torch", parameter.element)
            shape = outputs.shape_of(instance, parameter, values)
            made.append(torch.empty(shape + inner, dtype=dtype, device=device))
        return made


class Operator:
    def __init__(self, launcher: Launcher, registry: Registry, name: str) -> None:
        self._launcher, first = launcher, launcher.instances[0]
        self._recorder = Recorder(launcher, is_guarded=True)
        self._outputs = first.outputs
        self._buffers = tuple(at for at, each in enumerate(first.parameters) if each.is_buffer)
        overloads = [Overload(launcher, each) for each in ("default", "into", "empty")]
        self._making, self._taking, self._emptying = overloads
        for overload in overloads[: 1 + len(first.outputs)]:
            overload.register(registry, name)
        instances = launcher.module.interface.instances
        if any(
            each.backward and unfollowed_outputs(each, instances[each.backward])
            for each in launcher.instances
        ):
            self._making = Overload(launcher, "guarded")
            self._making.register(registry, name)
        self._untraced: Callable[[Values, Choices], Any] | None = None

    def route(self, values: Values, choices: Choices) -> Any:
        """For a call with tensors that no plan would take as it is."""
        arrays = [values[at] for at in self._buffers if values[at] is not None]
        if self._suits(values, choices) and is_intercepted(arrays):
            return self._dispatch(values, choices)
        run = partial(self._launcher.launch, values, choices)
        return self._recorder.call(values, choices, run)

    def prepare_for_dynamo(self) -> None:
        """Not sooner, since this imports it."""
        self._untraced = self._untraced or torch.compiler.disable(self._launcher.call)

    def trace(self, values: Values, choices: Choices) -> Any:
        if self._suits(values, choices):
            self._launcher.refuse_missing(values)
            values = map_leaves(as_number, values)
            if not holds_numpy(values):
                return self._dispatch(values, choices)
        assert self._untraced is not None
        return self._untraced(values, choices)

    def _suits(self, values: Values, choices: Choices) -> bool:
        """Whether the arrays are all tensors, and so are those to be made."""
        arrays = [values[at] for at in self._buffers if values[at] is not None]
        if not arrays:
            return isinstance(choices[0], torch.device)
        return all(isinstance(array, torch.Tensor) for array in arrays)

    def _dispatch(self, values: Values, choices: Choices) -> Any:
        left_out = [at for at in self._outputs if values[at] is None]
        if len(left_out) == len(self._outputs):
            return self._making.call(values, choices)
        if not left_out:
            return self._taking.call(values, choices)
        made = self._emptying.call(values, choices)
        completed = list(values)
        for place, position in enumerate(left_out):
            completed[position] = made[place]
        self._taking.call(tuple(completed), choices)
        return outputs.gathered(made)


def register(module: Module) -> Any:
    """Returns the namespace, whose name stands for what the kernels compute.

    So a saved program or a cached graph finds the same kernels in another process, or none.
    """
    name = f"kiln_{module.interface.module}_{module.interface.digest}"
    namespace = getattr(torch.ops, name)
    # Each package has its own copy of this file, so what they share is kept on PyTorch's object.
    registry = vars(namespace).setdefault("kiln registry", Registry(name))
    taken = set(vars(type(namespace)(name)))
    for kernel, launcher in module.launchers.items():
        module.operators[kernel] = Operator(launcher, registry, free_name(kernel, taken))
    return namespace
