"""Kiln's kernels in Python: `kiln.load("ops.yaml")` gives a module with a function for each."""

from ._kiln import KilnError, KilnFault
from .building import BuildError
from .loading import load, loads, synchronize

__all__ = ["BuildError", "KilnError", "KilnFault", "load", "loads", "synchronize"]
