"""Launches the kernels of a file that nvcc compiled, on PyTorch's context and current stream."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any

import torch
from torch import Tensor


class Cubin:
    def __init__(self, path: Path) -> None:
        torch.cuda.synchronize()  # This makes the context current.
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.module = c_void_p()
        self.call("cuModuleLoadData", byref(self.module), path.read_bytes())

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.driver, name)(*arguments):
            text = c_char_p()
            self.driver.cuGetErrorName(status, byref(text))
            raise RuntimeError(f"{name}: {(text.value or b'').decode()} ({status})")

    def launch(
        self,
        name: str,
        grid: tuple[int, int, int],
        block: tuple[int, int],
        buffers: list[Tensor],
        sizes: tuple[int, ...],
    ) -> None:
        function = c_void_p()
        self.call("cuModuleGetFunction", byref(function), self.module, name.encode())
        values = [*(c_void_p(buffer.data_ptr()) for buffer in buffers), *map(c_int, sizes)]
        addresses = (c_void_p * len(values))(*map(ctypes.addressof, values))
        stream = c_void_p(torch.cuda.current_stream().cuda_stream)
        self.call("cuLaunchKernel", function, *grid, *block, 1, 0, stream, addresses, None)
