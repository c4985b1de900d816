"""What a package from `kiln build --python` is built on. Each package has its own copy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, SupportsComplex, SupportsFloat, SupportsIndex

import numpy as np

from .devices import Devices
from .interface import Function, Interface
from .launcher import Launcher
from .library import KilnError, KilnFault, Library

__all__ = ["Function", "KilnError", "KilnFault", "Module"]


class Array(Protocol):
    """A NumPy array, a PyTorch tensor or a CuPy array."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> Any: ...


Bool = bool | np.bool_
Integer = SupportsIndex
Real = SupportsFloat
Complex = complex | SupportsComplex | SupportsFloat
Value = object
Dimensions = SupportsIndex | Sequence[SupportsIndex]
Device = str | None
TypeChoice = str | None

# A package may define a kernel called `float`, so it cannot count on the builtin.
special_float = float


class Module:
    """The shared library of one spec, and the description of its interface."""

    def __init__(self, name: str) -> None:
        folder = Path(__file__).resolve().parent.parent
        self._interface = Interface((folder / "interface.json").read_text(encoding="utf-8"))
        self._devices = Devices(Library(folder / f"lib{name}.so"))

    def dtype(self, name: str) -> np.dtype[Any]:
        """The NumPy dtype of a struct."""
        return self._interface.structs[name]

    def function(self, name: str) -> Function:
        """The value that passes a function to a kernel."""
        return self._interface.functions[name]

    def launcher(self, name: str) -> Callable[[tuple[Any, ...], tuple[str | None, ...]], None]:
        """Launches a kernel, given its arguments, and the device and types that were chosen."""
        return Launcher(self._devices, self._interface, name).launch

    def synchronize(self) -> None:
        """Waits for each GPU that has had tensors, and raises KilnFault if a launch has faulted."""
        self._devices.synchronize()
