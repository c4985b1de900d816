"""What Kiln reads of CuPy, for tests on the simulated GPU."""

import ctypes
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np


class GpuArray:
    """On the simulated GPU, whose memory the host can read as `array`."""

    device = SimpleNamespace(id=0)

    def __init__(self, values):
        values = np.array(values, "i4")
        address = ctypes.c_uint64()
        ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(address), values.nbytes or 1)
        memory = (ctypes.c_char * values.nbytes).from_address(address.value)
        self.array = np.ndarray(values.shape, values.dtype, memory)
        self.array[...] = values
        self.data = SimpleNamespace(ptr=address.value)
        self.shape, self.strides, self.dtype = values.shape, values.strides, values.dtype


class Stream(threading.local):
    ptr = 0


stream = Stream()
cupy = SimpleNamespace(
    ndarray=GpuArray,
    empty=lambda shape, _: GpuArray(np.zeros(shape)),
    cuda=SimpleNamespace(get_current_stream=lambda _: stream, Device=nullcontext),
)
