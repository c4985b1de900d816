"""One spec's code and interface, and what its functions share."""

from __future__ import annotations

import sys
import threading
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .devices import Devices
from .interface import Function, Interface
from .launcher import Launcher
from .library import Code, Library

if TYPE_CHECKING:
    from .operators import Operator


class Parts(NamedTuple):
    """What kiln.load hands over as a module's `loader_state`. A package has them in its folder."""

    interface: str
    code: Code
    devices: Devices


def parts_of_package(name: str) -> Parts:
    here = Path(__file__).resolve().parent
    library = Library(here / "libkiln_python.so")
    interface = (here.parent / "interface.json").read_text(encoding="utf-8")
    return Parts(interface, Code(here.parent / f"lib{name}.so", library), Devices(library))


class Module:
    def __init__(self, name: str, spec: ModuleSpec | None) -> None:
        parts = getattr(spec, "loader_state", None)
        parts = parts if isinstance(parts, Parts) else parts_of_package(name)
        self.interface, self.code, self.devices = Interface(parts.interface), *parts[1:]
        self.launchers = {kernel: Launcher(self, kernel) for kernel in self.interface.kernels}
        self.operators: dict[str, Operator] = {}
        self._namespace: object = None
        self._registering = threading.Lock()
        if sys.modules.get("torch"):
            self.register()

        def prepare_for_dynamo() -> None:
            self.register()
            for operator in self.operators.values():
                operator.prepare_for_dynamo()

        # Dynamo runs it, and does not trace it. This mark is all that assume_constant_result sets,
        # but PyTorch may be imported after this module, and first be met during a trace.
        vars(prepare_for_dynamo)["_dynamo_marked_constant"] = True
        self.prepare_for_dynamo = prepare_for_dynamo

    def dtype(self, name: str) -> np.dtype[Any]:
        """The NumPy dtype of a struct."""
        return self.interface.structs[name]

    def function(self, name: str) -> Function:
        """The value that passes a function to a kernel."""
        return self.interface.functions[name]

    def launcher(self, name: str) -> Launcher:
        return self.launchers[name]

    def register(self) -> None:
        if self._namespace is None:
            from .operators import register

            with self._registering:
                if self._namespace is None:
                    self._namespace = register(self)

    def torch_ops(self) -> Any:
        """The namespace of torch.ops that has an operator for each function. Imports PyTorch."""
        self.register()
        return self._namespace

    def synchronize(self) -> None:
        """Waits for each GPU that has had tensors, and raises KilnFault if a launch has faulted."""
        self.devices.synchronize()
