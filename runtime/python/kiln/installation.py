"""The compiler and the libkiln that belong to this package."""

from __future__ import annotations

import os
import threading
from functools import cache
from pathlib import Path

from ._kiln.devices import Devices
from ._kiln.library import KilnError, Library

LIBRARY = "libexec/kiln/libkiln_python.so"

_opening = threading.Lock()
_opened: list[Devices] = []


@cache
def prefix() -> Path:
    """It holds this folder: in site-packages, in share/kiln/python, or as pip's --target."""
    here = Path(os.path.abspath(__file__)).parent
    for folder in (*here.parents, *here.resolve().parents):
        if (folder / "bin/kiln").is_file() and (folder / LIBRARY).is_file():
            return folder
    raise KilnError(f"no folder above {here} has Kiln's bin and libexec; install kilnc again")


def compiler() -> Path:
    return prefix() / "bin/kiln"


def devices() -> Devices:
    """Loaded modules share these, so they share the CPU's threads and hear each other's faults."""
    with _opening:
        if not _opened:
            _opened.append(Devices(Library(prefix() / LIBRARY)))
        return _opened[0]
