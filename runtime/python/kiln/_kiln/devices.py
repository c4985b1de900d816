"""The queues that launches go to: Kiln's own, and those that follow a framework's stream."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .library import KilnError, KilnFault, Library


def stream_getter(framework: str, ordinal: int) -> Callable[[], int]:
    """Gives the calling thread's current cudaStream_t on that GPU."""
    module = sys.modules[framework]
    if framework == "cupy":
        current = module.cuda.get_current_stream
        return lambda: current(ordinal).ptr
    # The public way builds a Stream object, which takes as long as the launch.
    raw = getattr(module._C, "_cuda_getCurrentRawStream", None)
    if raw:
        return partial(raw, ordinal)
    return lambda: module.cuda.current_stream(ordinal).cuda_stream


class Lease:
    """Puts a thread's queue among the spares when the thread ends."""

    def __init__(self, queue: int, spares: list[int]) -> None:
        self._queue, self._spares = queue, spares

    def __del__(self) -> None:
        self._spares.append(self._queue)


class Follower(threading.local):
    def __init__(self, take: Callable[[], int], spares: list[int]) -> None:
        self.queue = take()
        self._lease = Lease(self.queue, spares)


class Streams:
    """One framework's streams on one GPU.

    Each thread has a queue, which goes to the current stream at each call. So nothing is found by a
    stream's handle, which may name another stream later, or on another thread. The queues are never
    closed, since a graph that was captured from one may be replayed at any time.
    """

    def __init__(self, library: Library, framework: str, device: str) -> None:
        self._library, self._framework, self._device = library, framework, device
        self._ordinal = int(device.removeprefix("cuda:"))
        self.queues: list[int] = []
        self._spares: list[int] = []
        self.stream = stream_getter(framework, self._ordinal)
        self.queue: Callable[[], int] = partial(
            getattr, Follower(self._take, self._spares), "queue"
        )

    def wait(self) -> None:
        """Waits for the whole GPU, since a replay may be on any stream."""
        self._library.follow_stream(self.queue(), self.stream())
        self._library.wait_device(self.queue())

    def _take(self) -> int:
        with suppress(IndexError):
            return self._spares.pop()
        # The default stream is that of whichever GPU is current.
        cuda: Any = sys.modules[self._framework].cuda
        with (cuda.Device if self._framework == "cupy" else cuda.device)(self._ordinal):
            queue = self._library.open_stream(self.stream())
        found = self._library.device_of(queue)
        if found != self._device:
            self._library.close(queue)
            raise KilnError(f"the current stream of {self._device} belongs to {found}")
        self._library.follow_stream(queue, self.stream())
        self.queues.append(queue)
        self._library.watched.append(queue)
        return queue


class OwnQueues:
    """One thread's queues, so that a fault is raised in the thread that caused it."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.by_device: dict[str | None, int] = {}

    def __del__(self) -> None:
        # At exit the driver may be gone already.
        if not sys.is_finalizing():
            for queue in self.by_device.values():
                self.library.close(queue)


class Devices:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._local = threading.local()
        self._streams: dict[tuple[str, str], Streams] = {}
        self._making_streams = threading.Lock()
        atexit.register(self._report_at_exit)
        os.register_at_fork(after_in_child=self._forget_gpus)

    def own_queue(self, device: str | None) -> int:
        if not hasattr(self._local, "queues"):
            self._local.queues = OwnQueues(self.library)
        queues: dict[str | None, int] = self._local.queues.by_device
        if device not in queues:
            queues[device] = self.library.open(device)
        return queues[device]

    def streams(self, framework: str, device: str) -> Streams:
        with self._making_streams:
            if (framework, device) not in self._streams:
                self._streams[framework, device] = Streams(self.library, framework, device)
            return self._streams[framework, device]

    def synchronize(self) -> None:
        for streams in list(self._streams.values()):
            streams.wait()
        self._raise_faults(list(self.library.watched))

    def raise_unheard(self, waits_for_all: bool = False) -> None:
        """Raises the faults that a call has found. Work that they spoiled is let finish first."""
        has_fault = self.library.has_fault
        for streams in list(self._streams.values()):
            if waits_for_all or any(map(has_fault, streams.queues)):
                # The fault must be heard even during a capture, or with the GPU lost.
                with suppress(ValueError, RuntimeError):
                    streams.wait()
        self._raise_faults(list(filter(has_fault, self.library.watched)))

    def _raise_faults(self, queues: list[int]) -> None:
        faults = []
        for queue in queues:
            try:
                self.library.take_fault(queue)
            except KilnFault as fault:
                faults.append(str(fault))
        if faults:
            raise KilnFault("\n".join(faults))

    def _report_at_exit(self) -> None:
        try:
            self.raise_unheard(waits_for_all=True)
        except KilnError as error:
            self.library.fail_at_exit()
            print(f"KilnFault, which no call was left to raise: {error}", file=sys.stderr)

    def _forget_gpus(self) -> None:
        """The child of a fork does not even have the memory that their faults are reported in."""
        self._streams.clear()
        self.library.watched.clear()
