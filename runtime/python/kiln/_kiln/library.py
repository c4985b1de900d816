"""libkiln's calls, with its failures as exceptions; and the machine code of a module."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from ctypes import byref, c_char, c_char_p, c_int, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any


class KilnError(RuntimeError):
    """A device or its driver failed, or is not there."""


class KilnFault(KilnError):
    """A kernel indexed out of range, divided by zero or failed an assertion."""


# By kiln_status; any other is a KilnError.
EXCEPTIONS: dict[int, type[Exception]] = {1: ValueError, 2: KilnFault, 3: MemoryError}
MOST_DEVICES = 64


class Buffer(ctypes.Structure):
    """A kiln_rt_buffer."""

    _fields_ = (
        ("shape", c_int64 * 4),
        ("strides", c_int64 * 4),
        ("address", c_uint64),
        ("slot", c_uint32),
        ("generation", c_uint32),
    )


class DeviceInfo(ctypes.Structure):
    """A kiln_device_info."""

    _fields_ = (
        ("id", c_char * 16),
        ("name", c_char * 128),
        ("memory", c_int64),
        ("processors", c_int),
        ("capability", c_int),
        ("driver_version", c_int),
    )


class Library:
    """Queues are integers here, and the buffers are runs of bytes."""

    def __init__(self, path: Path) -> None:
        self._c = ctypes.CDLL(str(path))
        self._c.kiln_error.restype = c_char_p
        self._c.kiln_queue_device.restype = c_char_p
        make_launch = ctypes.PyDLL(str(path)).kiln_python_launch_function
        make_launch.restype = ctypes.py_object
        # The queues that calls leave without waiting. Every call looks for a fault in them.
        self.watched: list[int] = []
        self.launch: Callable[[tuple[int, ...], tuple[Any, ...], bool], Any] = make_launch(
            ctypes.py_object(self.watched)
        )

    def check(self, status: int) -> None:
        if status:
            raise EXCEPTIONS.get(status, KilnError)(self._c.kiln_error().decode(errors="replace"))

    def address_of(self, symbol: str) -> int:
        if not hasattr(self._c, symbol):
            raise KilnError(f"{self._c._name} is not the libkiln that this module was built for")
        return ctypes.addressof(c_char.in_dll(self._c, symbol))

    def gpu_capabilities(self) -> list[int]:
        devices, count = (DeviceInfo * MOST_DEVICES)(), c_int()
        self.check(self._c.kiln_list_devices(devices, MOST_DEVICES, byref(count)))
        return [device.capability for device in devices[: count.value] if device.driver_version]

    def cpu_level(self) -> int:
        """3 for x86-64-v3."""
        queue, info = self.open("cpu"), DeviceInfo()
        self._c.kiln_queue_info(c_void_p(queue), byref(info))
        self.close(queue)
        return int(info.capability)

    def open(self, device: str | None) -> int:
        queue = c_void_p()
        self.check(self._c.kiln_open(byref(queue), device.encode() if device else None))
        return queue.value or 0

    def open_stream(self, stream: int) -> int:
        queue = c_void_p()
        self.check(self._c.kiln_open_stream(byref(queue), c_void_p(stream)))
        return queue.value or 0

    def close(self, queue: int) -> None:
        self.check(self._c.kiln_close(c_void_p(queue)))

    def follow_stream(self, queue: int, stream: int) -> None:
        self.check(self._c.kiln_follow_stream(c_void_p(queue), c_void_p(stream)))

    def wait_device(self, queue: int) -> None:
        self.check(self._c.kiln_wait_device(c_void_p(queue)))

    def has_fault(self, queue: int) -> bool:
        return bool(self._c.kiln_has_fault(c_void_p(queue)))

    def take_fault(self, queue: int) -> None:
        self.check(self._c.kiln_take_fault(c_void_p(queue)))

    def fail_at_exit(self) -> None:
        self._c.kiln_python_fail_at_exit()

    def device_of(self, queue: int) -> str:
        return str(self._c.kiln_queue_device(c_void_p(queue)).decode())

    def allocate(self, queue: int, size: int) -> Buffer:
        buffer = Buffer()
        shape = byref(c_int64(size))
        self.check(self._c.kiln_untyped_alloc(c_void_p(queue), byref(buffer), 1, 1, shape))
        return buffer

    def free(self, queue: int, buffer: Buffer) -> None:
        self.check(self._c.kiln_untyped_free(c_void_p(queue), byref(buffer), 1, 1))

    def slice(self, buffer: Buffer, low: int, high: int) -> Buffer:
        view = Buffer()
        bounds = c_int64(0), c_int64(low), c_int64(high)
        self.check(self._c.kiln_untyped_slice(byref(view), byref(buffer), 1, 1, *bounds))
        return view

    def upload(self, queue: int, buffer: Buffer, host: int) -> None:
        self._transfer(self._c.kiln_untyped_upload, queue, buffer, host)

    def download(self, queue: int, buffer: Buffer, host: int) -> None:
        self._transfer(self._c.kiln_untyped_download, queue, buffer, host)

    def _transfer(self, call: Callable[..., int], queue: int, buffer: Buffer, host: int) -> None:
        size = c_int64(buffer.shape[0])
        self.check(call(c_void_p(queue), byref(buffer), 1, 1, c_void_p(host), size))


class Code:
    """A module's shared library, bound to one libkiln as compiler/target/link.h describes."""

    def __init__(self, path: Path, library: Library) -> None:
        self._c = ctypes.CDLL(str(path))
        start = self.entry("kiln_library_imports")
        offsets = ctypes.cast(start, ctypes.POINTER(c_int64 * 2))
        for name, place in map(offsets.__getitem__, itertools.count()):
            if not name:
                break
            symbol = ctypes.string_at(start + name).decode()
            c_void_p.from_address(start + place).value = library.address_of(symbol)

    def entry(self, symbol: str) -> int:
        return ctypes.addressof(c_char.in_dll(self._c, symbol))
