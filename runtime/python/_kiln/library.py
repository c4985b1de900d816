"""The package's shared library: libkiln's calls, and its failures as exceptions."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any


class KilnError(RuntimeError):
    """A device or its driver failed, or is not there."""


class KilnFault(KilnError):
    """A kernel indexed out of range, divided by zero or failed an assertion."""


# By kiln_status; any other is a KilnError.
EXCEPTIONS: dict[int, type[Exception]] = {1: ValueError, 2: KilnFault, 3: MemoryError}


class Buffer(ctypes.Structure):
    """A kiln_rt_buffer."""

    _fields_ = (
        ("shape", c_int64 * 4),
        ("strides", c_int64 * 4),
        ("address", c_uint64),
        ("slot", c_uint32),
        ("generation", c_uint32),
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
        self.launch: Callable[[tuple[Any, ...], tuple[Any, ...]], int] = make_launch(
            ctypes.py_object(self.watched)
        )

    def check(self, status: int) -> None:
        if status:
            raise EXCEPTIONS.get(status, KilnError)(self._c.kiln_error().decode(errors="replace"))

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
