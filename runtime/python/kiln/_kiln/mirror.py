"""Copies NumPy arrays to a GPU and back.

The bytes that an array spans are copied as they lie, and arrays that share bytes share a copy. So
the stub sees the same strides, alignment and overlaps as it would on the CPU. Only an array's own
elements come back, since the bytes between them may be another thread's.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Memory, View
from .library import Buffer, Library

ALIGNMENT = 256


def span_of(view: View) -> tuple[int, int]:
    """The addresses from its lowest byte to just past its highest."""
    reaches = [(size - 1) * step for size, step in zip(view.shape, view.strides, strict=True)]
    low = view.data.ptr + sum(reach for reach in reaches if reach < 0)
    high = view.data.ptr + sum(reach for reach in reaches if reach > 0)
    return low, high + view.dtype.itemsize


@dataclass
class Region:
    low: int
    high: int
    positions: list[int]


def regions_of(spans: dict[int, tuple[int, int]]) -> list[Region]:
    regions: list[Region] = []
    for position, (low, high) in sorted(spans.items(), key=lambda item: item[1]):
        if regions and low < regions[-1].high:
            regions[-1].high = max(regions[-1].high, high)
            regions[-1].positions.append(position)
        else:
            regions.append(Region(low, high, [position]))
    return regions


def array_in(span: Any, view: View) -> np.ndarray[Any, Any]:
    """The view's elements, in memory that is laid out like its span."""
    return np.ndarray(view.shape, view.dtype, span, view.data.ptr - span_of(view)[0], view.strides)


def bring_back(library: Library, queue: int, copy: Buffer, view: View) -> None:
    low, high = span_of(view)
    array = array_in((ctypes.c_char * (high - low)).from_address(low), view)
    if array.nbytes == high - low:
        library.download(queue, copy, low)
    else:
        staged = np.empty(high - low, np.uint8)
        library.download(queue, copy, staged.ctypes.data)
        array[...] = array_in(staged, view)


@contextmanager
def mirrored(
    library: Library, queue: int, views: dict[int, View], written: set[int]
) -> Iterator[dict[int, View]]:
    """Gives the views' copies, by position; the written ones come back unless the body raises."""
    spans = {position: span_of(view) for position, view in views.items() if 0 not in view.shape}
    copies = {position: view._replace(data=Memory(0)) for position, view in views.items()}
    with ExitStack() as cleanup:
        returns = []
        for region in regions_of(spans):
            base = region.low - region.low % ALIGNMENT
            buffer = library.allocate(queue, region.high - base)
            cleanup.callback(library.free, queue, buffer)
            whole = library.slice(buffer, region.low - base, region.high - base)
            library.upload(queue, whole, region.low)
            for position in region.positions:
                address = buffer.address + views[position].data.ptr - base
                copies[position] = views[position]._replace(data=Memory(address))
                if position in written:
                    low, high = spans[position]
                    returns.append(
                        (library.slice(buffer, low - base, high - base), views[position])
                    )
        yield copies
        for copy, view in returns:
            bring_back(library, queue, copy, view)
