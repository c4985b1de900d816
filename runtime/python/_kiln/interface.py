"""A module's types and kernels, read from the JSON that the compiler wrote."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

# The floats that NumPy lacks: what PyTorch and ml_dtypes call each, and its own name.
RAW_FLOATS = {"bfloat16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}


def raw_dtype(name: str) -> np.dtype[Any]:
    """One of those as raw bytes. Only a label tells the two of one byte apart."""
    return np.dtype("V2") if name == "bf16" else np.dtype("V1", metadata={"kiln": name})


def label_of(dtype: np.dtype[Any], otherwise: str) -> str:
    return otherwise if dtype.metadata is None else str(dtype.metadata.get("kiln", otherwise))


@dataclass(frozen=True, eq=False)
class Function:
    """A function of the spec, which can be passed to a kernel but not called from Python."""

    name: str
    type: str
    index: int


@dataclass(frozen=True)
class Element:
    """A type, as the scalar or struct at its bottom and the axes of its vectors and arrays."""

    name: str
    kind: str
    size: int
    item_name: str
    item: np.dtype[Any]
    inner: tuple[int, ...]


@dataclass(frozen=True)
class Parameter:
    name: str
    spelling: str
    access: str
    rank: int
    element: Element

    @property
    def is_buffer(self) -> bool:
        return self.access != "value"

    @property
    def is_written(self) -> bool:
        return self.access in ("out", "inout")


@dataclass(frozen=True)
class Instance:
    """A kernel with its types chosen."""

    entry: int
    kernel: str
    label: str
    types: dict[str, str]
    parameters: tuple[Parameter, ...]
    takes_geometry: bool
    is_pipeline: bool

    def describe(self, parameter: Parameter) -> str:
        return f"{self.label}: `{parameter.name}` ({parameter.spelling})"


class Interface:
    def __init__(self, text: str) -> None:
        described = json.loads(text)
        self.module: str = described["module"]
        self.structs: dict[str, np.dtype[Any]] = {}
        for struct in described["structs"]:
            self.structs[struct["name"]] = self._struct(struct)
        self.functions = {
            candidate["name"]: Function(candidate["name"], candidates["type"], index)
            for candidates in described["functions"]
            for index, candidate in enumerate(candidates["candidates"])
            if candidate["exported"]
        }
        self.kernels: dict[str, list[Instance]] = {}
        for entry, kernel in enumerate(described["kernels"]):
            self.kernels.setdefault(kernel["name"], []).append(self._instance(entry, kernel))

    def _element(self, described: dict[str, Any]) -> Element:
        item, inner = described, []
        while "element" in item:
            inner.append(item["length"])
            item = item["element"]
        dtype = self.structs[item["name"]] if item["kind"] == "struct" else item.get("numpy", "i4")
        if item["kind"] == "scalar" and item["name"] in RAW_FLOATS.values():
            dtype = raw_dtype(item["name"])
        name, kind, size = described["name"], described["kind"], described["size"]
        return Element(name, kind, size, item["name"], np.dtype(dtype), tuple(inner))

    def _struct(self, described: dict[str, Any]) -> np.dtype[Any]:
        fields = described["fields"]
        elements = [self._element(field["type"]) for field in fields]
        layout: Any = {
            "names": [field["name"] for field in fields],
            "formats": [(element.item, element.inner) for element in elements],
            "offsets": [field["offset"] for field in fields],
            "itemsize": described["size"],
        }
        dtype: np.dtype[Any] = np.dtype(layout)
        return dtype

    def _parameter(self, described: dict[str, Any]) -> Parameter:
        name, spelling, access = described["name"], described["spelling"], described["access"]
        element = self._element(described["element"])
        return Parameter(name, spelling, access, described["rank"], element)

    def _instance(self, entry: int, described: dict[str, Any]) -> Instance:
        return Instance(
            entry=entry,
            kernel=described["name"],
            label=f"{self.module}_{described['instance']}",
            types=described["types"],
            parameters=tuple(self._parameter(each) for each in described["parameters"]),
            takes_geometry=described["geometry"] == "caller",
            is_pipeline=described["geometry"] == "pipeline",
        )
