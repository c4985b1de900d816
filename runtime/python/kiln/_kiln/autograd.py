"""Tells autograd of a launch that has a `backward`, and refuses one that it would miss."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .arrays import torch_traits, traits_of
from .instances import Choices, Values, choose_instance
from .interface import Instance, Parameter
from .outputs import completed
from .plans import torch_calls
from .values import refuse, snapshot

if TYPE_CHECKING:
    from .launcher import Launcher

# Not by a statement, which would trouble the type checker of a user who has no PyTorch.
torch: Any = import_module("torch")
Function: Any = torch.autograd.Function
any_requires_grad = torch_calls().any_requires_grad


def may_be_recorded(values: Values) -> bool:
    return bool(
        torch.autograd.forward_ad._current_level >= 0
        or torch._C._is_tracing()
        or (torch.is_grad_enabled() and any_requires_grad(*values))
    )


def refuse_other_records(instance: Instance, values: Values) -> None:
    # A trace keeps a Function whole. Nothing else but inference mode turns forward mode off.
    if torch._C._is_tracing() and (
        torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled()
    ):
        raise ValueError(
            f"{instance.family_label}: torch.jit.trace would leave this call out; "
            "make it inside a torch.autograd.Function, or use torch.export"
        )
    if torch.autograd.forward_ad._current_level < 0:
        return
    for parameter, value in zip(instance.parameters, values, strict=False):
        is_tensor = isinstance(value, torch.Tensor)
        if is_tensor and torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
            raise ValueError(
                f"{instance.family_label}: `{parameter.name}` requires a gradient in forward "
                "mode, which a launch cannot give"
            )


def refuse_gradient(instance: Instance, parameter: Parameter, cause: str) -> ValueError:
    return ValueError(
        f"{instance.describe(parameter)} requires a gradient, but {cause}; "
        "if no gradient is wanted, pass its detach()"
    )


def readable(tensor: Any, parameter: Parameter) -> Any:
    """A gradient arrives as any view: expanded, transposed, sparse, or with work left undone."""
    if tensor._is_zerotensor():
        return torch.zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    if tensor.dim() > parameter.rank:
        return tensor.contiguous()
    is_readable = parameter.is_strided or not parameter.rank or tensor.stride(-1) == 1
    return tensor if is_readable else tensor.contiguous()


def unfollowed_outputs(forward: Instance, backward: Instance) -> dict[int, Parameter]:
    """Those that could have a gradient, but whose `backward` takes none; by their places."""
    taken = {parameter.name for parameter in backward.parameters}
    return {
        place: output
        for place, output in enumerate(forward.parameters[at] for at in forward.outputs)
        if f"grad_{output.name}" not in taken
        and output.element.item.kind in "fcV"
        and not output.element.item.names
    }


class Pairing:
    """Where each argument of an instance's `backward` comes from. The positions are its own."""

    def __init__(
        self, launcher: Launcher, forward: Instance, device: Any, is_guarded: bool
    ) -> None:
        assert forward.backward
        self.forward, self.backward = forward, launcher.module.interface.instances[forward.backward]
        self.launcher = launcher.module.launchers[self.backward.kernel]
        self.choices = (device, *self.backward.types.values())
        positions = {parameter.name: at for at, parameter in enumerate(forward.parameters)}
        self.scalars: dict[int, int] = {}  # these give the position in the forward call
        self.saved: dict[int, int] = {}
        self.results: dict[int, int] = {}
        self.gradients: dict[int, int] = {}  # and this the place among its outputs
        for at, parameter in enumerate(self.backward.parameters):
            if parameter.name in positions:
                (self.saved if parameter.is_buffer else self.scalars)[at] = positions[
                    parameter.name
                ]
            elif parameter.is_written:
                self.results[at] = positions[parameter.name.removeprefix("grad_")]
            else:
                output = positions[parameter.name.removeprefix("grad_")]
                self.gradients[at] = forward.outputs.index(output)
        self.unfollowed = unfollowed_outputs(forward, self.backward)
        self.constants = [] if is_guarded else list(self.unfollowed)

    def known_arguments(self, values: Values) -> list[Any]:
        """All but the tensors. An extent that only gradients show is that of their inputs."""
        arguments: list[Any] = [None] * len(self.backward.parameters)
        for at, position in self.scalars.items():
            arguments[at] = snapshot(values[position])
        for name in self.backward.keywords.values():
            at, axis = self.backward.places[name][0]
            arguments.append(values[self.results[at]].shape[axis])
        return arguments

    def refuse_unless_zero(self, place: int, gradient: Any) -> None:
        """A compiled graph hands zeros to an output that it returns and nothing uses."""
        output = self.unfollowed[place]
        refusal = (
            f"{self.forward.describe(output)} has a gradient, but `{self.backward.kernel}` has no "
            f"`grad_{output.name}`; if no gradient is wanted, use its detach()"
        )
        is_zero = (readable(gradient, output) == 0).all()
        if torch._C._len_torch_dispatch_stack() or is_zero.is_meta:
            torch._assert_async(is_zero, refusal)
        elif not is_zero:
            raise RuntimeError(refusal)

    def run(self, known: list[Any], *tensors: Any) -> tuple[Any, ...]:
        arguments = list(known)
        for at, tensor in zip((*self.saved, *self.gradients), tensors, strict=True):
            arguments[at] = readable(tensor, self.backward.parameters[at])
        made = self.launcher.call(tuple(arguments), self.choices)
        return made if isinstance(made, tuple) else (made,)


class FirstDerivative(Function):  # type: ignore[misc]
    """Gradients that autograd is recording in their turn.

    PyTorch's once_differentiable looks only at the gradients that arrive, so it would let a penalty
    on these count as a constant.
    """

    @staticmethod
    def forward(context: Any, pairing: Pairing, known: list[Any], *tensors: Any) -> Any:
        context.pairing = pairing
        return pairing.run(known, *tensors)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        raise RuntimeError(
            f"{context.pairing.forward.label} has no second derivative: "
            "its `backward` cannot be differentiated"
        )


class Differentiable(Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, pairing: Pairing, run: Callable[[], Any], *values: Any) -> Any:
        result = run()
        made = list(result) if isinstance(result, tuple) else [result]
        values = completed(pairing.forward, values, made)
        context.save_for_backward(*[values[position] for position in pairing.saved.values()])
        context.pairing, context.known = pairing, pairing.known_arguments(values)
        context.shapes = [values[position].shape for position in pairing.results.values()]
        context.outputs = [(output.shape, output.dtype) for output in made]
        context.set_materialize_grads(False)
        if pairing.constants:
            context.mark_non_differentiable(*[made[place] for place in pairing.constants])
        return result

    @staticmethod
    def backward(context: Any, *arrived: Any) -> Any:
        pairing: Pairing = context.pairing
        returned: list[Any] = [None] * len(context.needs_input_grad)
        some = next((gradient for gradient in arrived if gradient is not None), None)
        if some is None:
            return tuple(returned)
        for place in pairing.unfollowed:
            if arrived[place] is not None and not pairing.constants:
                pairing.refuse_unless_zero(place, arrived[place])
        tensors = list(context.saved_tensors)
        for place in pairing.gradients.values():
            shape, dtype = context.outputs[place]
            is_unused = arrived[place] is None
            tensors.append(some.new_zeros(shape, dtype=dtype) if is_unused else arrived[place])
        if torch.is_grad_enabled():
            made = FirstDerivative.apply(pairing, context.known, *tensors)
        else:
            made = pairing.run(context.known, *tensors)
        for (at, position), gradient, shape in zip(
            pairing.results.items(), made, context.shapes, strict=True
        ):
            # Autograd would sum one that the input broadcasts to.
            if gradient.shape != shape:
                subject = pairing.backward.describe(pairing.backward.parameters[at])
                raise ValueError(
                    f"{subject} has the shape {tuple(gradient.shape)}, "
                    f"but its input has {tuple(shape)}"
                )
            returned[2 + position] = gradient
        return tuple(returned)


class Recorder:
    """Makes one function's calls while autograd may be recording."""

    def __init__(self, launcher: Launcher, is_guarded: bool) -> None:
        """Unless `is_guarded`, an output whose gradient the `backward` lacks is a constant."""
        self._launcher, self._is_guarded = launcher, is_guarded
        self._pairings: dict[tuple[Any, ...], Pairing] = {}
        self._function: Any = None

    def call(self, values: Values, choices: Choices, run: Callable[[], Any]) -> Any:
        refuse_other_records(self._launcher.instances[0], values)
        if not torch.is_grad_enabled() or not any_requires_grad(*values):
            return run()
        kinds = [
            (value.dtype, value.requires_grad) if isinstance(value, torch.Tensor) else type(value)
            for value in values
        ]
        key = (*choices, *kinds)
        if key not in self._pairings:
            self._pairings[key] = self._pair(values, choices)
            # A gradient's node is named after the class.
            self._function = self._function or type(self._launcher.name, (Differentiable,), {})
        return self._function.apply(self._pairings[key], run, *values)

    def _pair(self, values: Values, choices: Choices) -> Pairing:
        tensors = {at: each for at, each in enumerate(values) if isinstance(each, torch.Tensor)}
        parameters = self._launcher.instances[0].parameters
        for parameter, value in zip(parameters, values, strict=False):
            subject = f"{self._launcher.instances[0].family_label}: `{parameter.name}`"
            is_tensor = isinstance(value, torch.Tensor)
            if parameter.is_buffer and not is_tensor and value is not None:
                traits_of(subject, value)  # refuses what is no array
            if not parameter.is_buffer and is_tensor and value.requires_grad:
                raise refuse(subject, "a plain value", value)
        traits = {
            at: torch_traits(tensor)
            for at, tensor in tensors.items()
            if at < len(parameters) and parameters[at].is_buffer
        }
        instance = choose_instance(self._launcher.instances, traits, choices[1:])
        needy = [at for at, tensor in tensors.items() if tensor.requires_grad]
        first = instance.parameters[needy[0]]
        if not instance.backward:
            raise refuse_gradient(instance, first, f"`{instance.kernel}` has no `backward`")
        if any(values[at] is not None for at in instance.outputs):
            cause = "an output that is passed in cannot have one; leave the outputs out"
            raise refuse_gradient(instance, first, cause)
        if any(
            each.access in ("in", "inout") and at not in tensors
            for at, each in enumerate(parameters)
        ):
            raise refuse_gradient(instance, first, "not all of the arrays are tensors")
        pairing = Pairing(self._launcher, instance, choices[0], self._is_guarded)
        for at in set(needy) - set(pairing.results.values()):
            parameter = instance.parameters[at]
            cause = f"`{pairing.backward.kernel}` has no `grad_{parameter.name}`"
            raise refuse_gradient(instance, parameter, cause)
        return pairing
