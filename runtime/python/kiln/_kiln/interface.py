"""A module's types and kernels, read from the JSON that the compiler wrote."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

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
    digest: str  # its module's

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError(
            f"`{self.name}` is under `functions:` in its spec, so only kernels can call it; "
            "from Python, call a kernel or a pipeline that uses it"
        )


@dataclass(frozen=True)
class Element:
    """A type, as the scalar or struct at its bottom and the axes of its vectors and arrays."""

    name: str
    kind: str
    size: int
    item_name: str
    item: np.dtype[Any]
    inner: tuple[int, ...]

    @property
    def is_integer(self) -> bool:
        return self.kind == "scalar" and self.item.kind in "iu"


@dataclass(frozen=True)
class Parameter:
    name: str
    spelling: str
    access: str
    rank: int
    element: Element
    is_strided: bool
    extents: list[Any]  # for formulas.py

    @property
    def is_buffer(self) -> bool:
        return self.access != "value"

    @property
    def is_written(self) -> bool:
        return self.access in ("out", "inout")


@dataclass(frozen=True)
class Instance:
    """A kernel with its types chosen."""

    symbol: str
    kernel: str
    label: str
    family_label: str  # that of all its kernel's instances
    types: dict[str, str]
    parameters: tuple[Parameter, ...]
    takes_geometry: bool
    is_pipeline: bool
    outputs: tuple[int, ...]  # the positions of its `out` buffers
    keywords: dict[int, str]  # the extents that only those show, by their positions in a call
    backward: str | None  # an instance's name

    @property
    def value_count(self) -> int:
        return len(self.parameters) + self.takes_geometry + len(self.keywords)

    @cached_property
    def has_inputs(self) -> bool:
        return any(parameter.access in ("in", "inout") for parameter in self.parameters)

    @cached_property
    def places(self) -> dict[str, list[tuple[int, int]]]:
        """Where a call may show each name: a position, and an axis or -1 for the value itself."""
        values = {each.name: at for at, each in enumerate(self.parameters) if not each.is_buffer}
        places = {name: [(position, -1)] for name, position in values.items()}
        for position, parameter in enumerate(self.parameters):
            for axis, extent in enumerate(parameter.extents):
                if isinstance(extent, str):
                    places.setdefault(extent, []).append((position, axis))
        for position, name in self.keywords.items():
            places[name].append((position, -1))
        return places

    def describe(self, parameter: Parameter) -> str:
        return f"{self.label}: `{parameter.name}` ({parameter.spelling})"


class Interface:
    def __init__(self, text: str) -> None:
        described = json.loads(text)
        self.module: str = described["module"]
        self.digest: str = described["digest"]  # of all that decides what its kernels compute
        self.structs: dict[str, np.dtype[Any]] = {}
        for struct in described["structs"]:
            self.structs[struct["name"]] = self._struct(struct)
        self.functions = {
            candidate["name"]: Function(candidate["name"], candidates["type"], index, self.digest)
            for candidates in described["functions"]
            for index, candidate in enumerate(candidates["candidates"])
            if candidate["exported"]
        }
        self.kernels: dict[str, list[Instance]] = {}
        self.instances = {each["instance"]: self._instance(each) for each in described["kernels"]}
        for instance in self.instances.values():
            self.kernels.setdefault(instance.kernel, []).append(instance)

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
        rank, is_strided, extents = described["rank"], described["strided"], described["extents"]
        return Parameter(name, spelling, access, rank, element, is_strided, extents)

    def _instance(self, described: dict[str, Any]) -> Instance:
        parameters = tuple(self._parameter(each) for each in described["parameters"])
        takes_geometry = described["geometry"] == "caller"
        return Instance(
            symbol=described["symbol"],
            kernel=described["name"],
            label=f"{self.module}_{described['instance']}",
            family_label=f"{self.module}_{described['name']}",
            types=described["types"],
            parameters=parameters,
            takes_geometry=takes_geometry,
            is_pipeline=described["geometry"] == "pipeline",
            outputs=tuple(at for at, each in enumerate(parameters) if each.access == "out"),
            keywords=dict(
                enumerate(described["extents_of_outputs"], len(parameters) + takes_geometry)
            ),
            backward=described["backward"],
        )
