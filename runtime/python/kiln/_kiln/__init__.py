"""What a package from `kiln build --python` is built on. Each package has its own copy, and the
modules of `kiln.load` share one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, SupportsComplex, SupportsFloat, SupportsIndex

import numpy as np

from .interface import Function
from .library import KilnError, KilnFault
from .module import Module
from .values import MISSING

__all__ = ["MISSING", "Function", "KilnError", "KilnFault", "Module"]


class Array(Protocol):
    """A NumPy array, a PyTorch tensor or a CuPy array."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> Any: ...


class TorchDevice(Protocol):
    @property
    def type(self) -> str: ...


Bool = bool | np.bool_
Integer = SupportsIndex
Real = SupportsFloat
Complex = complex | SupportsComplex | SupportsFloat
Value = object
Dimensions = SupportsIndex | Sequence[SupportsIndex]
Device = str | TorchDevice | None
TypeChoice = str | None
Made = Any  # None, one array, or a tuple of them

# A package may define a kernel called `float`, so it cannot count on the builtin.
special_float = float
