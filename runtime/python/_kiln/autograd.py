"""Keeps PyTorch's records right, since they do not show a launch."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .interface import Instance


class Autograd(NamedTuple):
    """What launch.c asks of PyTorch. It calls `admit` only if a record may be being made."""

    is_grad_enabled: Callable[[], bool]
    is_tracing: Callable[[], bool]
    forward_mode: object  # whose _current_level is negative while there are no dual tensors
    admit: Callable[[tuple[Any, ...]], None]
    written: tuple[int, ...]  # the positions of the tensors whose versions go up
    increment_versions: Callable[[tuple[Any, ...]], None]


def admit(instance: Instance, values: tuple[Any, ...]) -> None:
    torch = sys.modules["torch"]
    # A trace keeps a Function whole. Nothing else but inference mode turns forward mode off.
    is_in_function = not torch._C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled()
    if torch._C._is_tracing() and not is_in_function:
        raise ValueError(
            f"{instance.label}: torch.jit.trace would leave this call out; "
            "make it inside a torch.autograd.Function"
        )
    for parameter, value in zip(instance.parameters, values, strict=False):
        if not isinstance(value, torch.Tensor):
            continue
        needs_gradient = value.requires_grad and torch.is_grad_enabled()
        if needs_gradient or torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
            raise ValueError(
                f"{instance.describe(parameter)} requires a gradient, and autograd cannot see "
                "through a launch; make the call inside a torch.autograd.Function, or if no "
                "gradient is wanted, pass its detach()"
            )


def increment_each(tensors: tuple[Any, ...]) -> None:
    for tensor in tensors:
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def autograd_for(instance: Instance, positions: list[int]) -> Autograd:
    torch = sys.modules["torch"]
    return Autograd(
        torch.is_grad_enabled,
        torch._C._is_tracing,
        torch.autograd.forward_ad,
        partial(admit, instance),
        tuple(at for at in positions if instance.parameters[at].is_written),
        # What the public function calls takes half the time, but several tensors only since 2.5.
        torch._C._increment_version if torch.__version__ >= "2.5" else increment_each,
    )
