"""What Kiln reads of PyTorch and of CuPy, for tests that run where those are not installed."""

import ctypes
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np


class Tensor:
    """On the CPU, over a NumPy array."""

    requires_grad = negated = False

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, f"torch.{array.dtype}"
        self.device = type("Device", (str,), {"type": "cpu"})("cpu")
        self._version = 0

    def data_ptr(self):
        return self.array.ctypes.data

    def stride(self):
        return tuple(step // self.array.itemsize for step in self.array.strides)

    def is_conj(self):
        return False

    def is_neg(self):
        return self.negated


def increment_versions(tensors):
    for tensor in tensors:
        tensor._version += 1


forward_mode = SimpleNamespace(
    _current_level=-1, unpack_dual=lambda _: SimpleNamespace(tangent=None)
)
torch = SimpleNamespace(
    __version__="2.9",
    Tensor=Tensor,
    is_grad_enabled=lambda: True,
    autograd=SimpleNamespace(forward_ad=forward_mode),
    _C=SimpleNamespace(
        _is_tracing=lambda: False,
        _is_fwd_grad_enabled=lambda: True,
        _increment_version=increment_versions,
    ),
)


class GpuArray:
    """On the simulated GPU, whose memory the host can read as `array`."""

    device = SimpleNamespace(id=0)

    def __init__(self, values):
        values = np.array(values, "i4")
        address = ctypes.c_uint64()
        ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(address), values.nbytes)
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
    cuda=SimpleNamespace(get_current_stream=lambda _: stream, Device=nullcontext),
)
