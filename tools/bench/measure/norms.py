"""An RMS norm's forward and backward passes, through autograd, against torch.compile."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import torch._inductor.config
from fusion import compete
from package import import_package
from results import Contest, Device
from torch import Tensor

EPS = 1e-5
TOLERANCE = 2e-2
CASES = [
    (1 << 15, 4096, torch.bfloat16),
    (1 << 14, 8192, torch.bfloat16),
    (1 << 17, 768, torch.bfloat16),
    (1 << 15, 2560, torch.float32),
]

Layer = Callable[[Tensor, Tensor, float], Tensor]


def plain(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return torch.nn.functional.rms_norm(x, w.shape, w, eps)


def contests_of(ours: Layer, rows: int, d: int, dtype: torch.dtype) -> list[Contest]:
    x, given = (torch.randn(rows, d, dtype=dtype, device="cuda") for _ in range(2))
    inputs = x.requires_grad_(), torch.randn(d, dtype=dtype, device="cuda", requires_grad=True)

    def both_passes(layer: Layer) -> Tensor:
        return torch.autograd.grad(layer(*inputs, EPS), inputs, given)[1]

    compiled = torch.compile(plain, dynamic=False, fullgraph=True)
    layers = {"Kiln": ours, "torch.compile": compiled, "eager PyTorch": plain}
    contenders = {name: partial(both_passes, layer) for name, layer in layers.items()}
    name = f"rmsnorm and its gradients, {str(dtype).removeprefix('torch.')} {rows} x {d}"
    return compete(name, dict(contenders), 5 * x.nbytes, {"torch.compile": 1}, TOLERANCE)


def measure_norms(kiln: Path) -> Device:
    torch.manual_seed(1)
    torch._inductor.config.compile_threads = 1
    nn = import_package(kiln, Path("std/nn"), options=("--only", "rmsnorm_bf16,rmsnorm_f32"))
    contests = [contest for case in CASES for contest in contests_of(nn.rmsnorm, *case)]
    nn.synchronize()
    return Device(torch.cuda.get_device_name(), contests=contests)
