"""Products and attention on tensor cores, against the NVIDIA libraries that PyTorch calls."""

import re
import statistics
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
from package import import_package
from results import Contest, Device
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

SPECS = Path(__file__).parent.parent / "tensor"
ROUNDS = 7
GRAPH_MILLISECONDS, MOST_CALLS = 2, 20
TOLERANCE = 1e-2  # of the norm; each side rounds to 16 bits

Shape = tuple[int, int, int]  # m, n, k
SQUARE = [(size, size, size) for size in (1024, 2048, 4096, 8192)]
SKINNY = [
    (1, 8192, 8192),
    (16, 4096, 4096),
    (64, 8192, 8192),
    (8192, 64, 8192),
    (8192, 8192, 512),
    (128, 128, 16384),
]
SMALL = [(128, 128, 128), (256, 256, 256), (512, 512, 512)]
ODD = [(1000, 1000, 1000), (5000, 5000, 5000), (4095, 4095, 4095), (1023, 2049, 777)]
LAYERS = [(4096, 4096, 4096), (8192, 3072, 768), (2048, 11008, 4096)]

# Batch, heads, groups, queries, keys, depth.
Heads = tuple[int, int, int, int, int, int]
PROMPTS = [
    (4, 32, 32, 4096, 4096, 128),
    (4, 32, 32, 4096, 4096, 64),
    (8, 16, 16, 1024, 1024, 128),
    (8, 16, 16, 1024, 1024, 64),
    (2, 32, 8, 8192, 8192, 128),
    (2, 16, 16, 3001, 3001, 128),
    (4, 12, 12, 777, 777, 64),
]
CACHES = [(1, 32, 8, 1, 32768, 128), (16, 32, 8, 1, 8191, 128), (8, 16, 16, 1, 4096, 64)]
BACK_ENDS = {
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "flash": SDPBackend.FLASH_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
}

Call = Callable[[], Tensor]


def graph_seconds(calls: dict[str, Call]) -> dict[str, float]:
    """Each is repeated in a CUDA graph, so that only the GPU's time counts. They take turns."""

    def milliseconds(run: Callable[[], object]) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        run()
        start.record()
        run()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    graphs = {}
    for name, call in calls.items():
        count = max(1, min(MOST_CALLS, int(GRAPH_MILLISECONDS / milliseconds(call))))
        graphs[name] = torch.cuda.CUDAGraph(), count
        with torch.cuda.graph(graphs[name][0]):
            for _ in range(count):
                call()
    rounds = [
        {name: milliseconds(graph.replay) / count / 1e3 for name, (graph, count) in graphs.items()}
        for _ in range(ROUNDS)
    ]
    return {name: statistics.median(each[name] for each in rounds) for name in graphs}


def compete(name: str, ours: Call, rivals: dict[str, Call], operations: float) -> Contest:
    """Against the fastest of the rivals."""
    seconds = graph_seconds({"": ours, **rivals})
    twin = min(rivals, key=seconds.__getitem__)
    reference = rivals[twin]().float()
    error = float((ours().float() - reference).norm() / reference.norm())
    problem = "" if error <= TOLERANCE else f"the results differ by {error:.2g}"
    return Contest(name, twin, problem, "", error, seconds[""], seconds[twin], 0, operations)


def normal(*shape: int, dtype: torch.dtype = torch.bfloat16) -> Tensor:
    return torch.randn(shape, device="cuda").to(dtype)


def writing(stub: Callable[..., object], result: Tensor, *arguments: object) -> Call:
    def run() -> Tensor:
        stub(*arguments, result)
        return result

    return run


def title(kind: str, shape: tuple[int, ...]) -> str:
    return f"{kind} {' x '.join(map(str, shape))}"


def plain_product(package: Any, kind: str, dtype: torch.dtype, shape: Shape) -> Contest:
    m, n, k = shape
    a, b, y = (normal(*each, dtype=dtype) for each in ((m, k), (k, n), (m, n)))
    rival = partial(torch.mm, a, b, out=torch.empty_like(y))
    ours = writing(package.plain, y, a, b)
    return compete(title(kind, shape), ours, {"cuBLAS": rival}, 2.0 * m * n * k)


def byte_product(package: Any, kind: str, shape: Shape) -> Contest:
    m, n, k = shape
    if kind == "i8":
        a, w = ((normal(rows, k) * 30).clamp(-127, 127).to(torch.int8) for rows in (m, n))
        rival = partial(torch._int_mm, a, w.T)
        ours = writing(package.bytes, torch.empty_like(rival()), a, w)
    else:
        a, w = (normal(rows, k, dtype=torch.float8_e4m3fn) for rows in (m, n))
        one = torch.ones((), device="cuda")
        rival = partial(torch._scaled_mm, a, w.T, one, one, out_dtype=torch.bfloat16)
        ours = writing(package.eighths, normal(m, n), a, w)
    return compete(title(kind, shape), ours, {"cuBLASLt": rival}, 2.0 * m * n * k)


def layer(package: Any, shape: Shape) -> Contest:
    m, n, k = shape
    x, w, bias = normal(m, k), normal(n, k) / k**0.5, normal(n)
    rivals = {"eager PyTorch": lambda: functional.gelu(functional.linear(x, w, bias))}
    ours = writing(package.layer, normal(m, n), x, w, bias)
    return compete(title("gelu", shape), ours, rivals, 2.0 * m * n * k)


def attention_operations(heads: Heads, causal: bool) -> float:
    batch, count, _, n, m, depth = heads
    return 4.0 * batch * count * n * m * depth / (2 if causal else 1)


def attention(package: Any, heads: Heads, causal: bool) -> Contest:
    batch, count, groups, n, m, depth = heads
    q, k, v = normal(batch, count, n, depth), *(normal(batch, groups, m, depth) for _ in "kv")

    def by_back_end(back_end: SDPBackend) -> Tensor:
        with sdpa_kernel(back_end):
            return functional.scaled_dot_product_attention(
                q, k, v, is_causal=causal, enable_gqa=groups < count
            )

    rivals: dict[str, Call] = {}
    for name, back_end in BACK_ENDS.items():
        # A back end warns and raises where it does not take a call.
        with warnings.catch_warnings(action="ignore"):
            try:
                by_back_end(back_end)
                rivals[name] = partial(by_back_end, back_end)
            except RuntimeError:
                continue
    ours = writing(package.attend_bf16, torch.empty_like(q), q, k, v, depth**-0.5, causal)
    name = title("attention, causal" if causal else "attention, full", heads)
    return compete(name, ours, rivals, attention_operations(heads, causal))


def linear_by_hand(library: Any, package: Any, shape: Shape) -> Contest:
    m, n, k = shape
    arguments = normal(m, k), normal(k, n), normal(n, dtype=torch.float32)
    rivals = {"the library": writing(library.rectified, normal(m, n), *arguments)}
    ours = writing(package.linear, normal(m, n), *arguments)
    return compete(title("by hand, linear", shape), ours, rivals, 2.0 * m * n * k)


def attention_by_hand(library: Any, package: Any, heads: Heads) -> Contest:
    batch, count, _, n, _, depth = heads
    q, k, v, o = (normal(batch * count, n, depth) for _ in "qkvo")
    arguments = q[None], k[None], v[None], depth**-0.5, True
    rival = writing(library.attend_bf16, o[None].clone(), *arguments)
    ours = writing(package.causal_attention, o, q, k, v, depth**-0.5)
    name = title("by hand, attention", heads)
    return compete(name, ours, {"the library": rival}, attention_operations(heads, True))


def jobs(library: Any, by_hand: Any, older: Any) -> Iterator[tuple[str, Callable[[], Contest]]]:
    for kind, dtype in (("f16", torch.float16), ("bf16", torch.bfloat16)):
        for shape in SQUARE + SKINNY + SMALL + ODD:
            yield kind, partial(plain_product, library, kind, dtype, shape)
    for kind in ("i8", "fp8"):
        for shape in SQUARE[1:]:
            yield kind, partial(byte_product, library, kind, shape)
    for shape in LAYERS:
        yield "gelu", partial(layer, library, shape)
    for heads in PROMPTS:
        yield "attention", partial(attention, library, heads, False)
        yield "attention", partial(attention, library, heads, True)
    for heads in CACHES:
        yield "attention", partial(attention, library, heads, False)
    for shape in SQUARE[2:]:
        yield "by hand", partial(linear_by_hand, library, by_hand, shape)
    for heads in PROMPTS[:2]:
        yield "by hand", partial(attention_by_hand, library, by_hand, heads)
    for shape in SQUARE[1:]:
        yield "mma.sync", partial(plain_product, older, "mma.sync", torch.float16, shape)


def measure_tensor(kiln: Path, pattern: str) -> Device:
    def build(name: str, *options: str) -> Any:
        return pool.submit(import_package, kiln, SPECS / f"{name}.yaml", options=options)

    torch.manual_seed(1)
    with ThreadPoolExecutor() as pool:
        older = build("without_warpgroups", "--skip-pass", "warpgroups")
        packages = [each.result() for each in [build("products"), build("by_hand"), older]]
    contests = [job() for kind, job in jobs(*packages) if re.search(pattern, kind)]
    for package in packages:
        package.synchronize()
    return Device(torch.cuda.get_device_name(), contests=contests, is_complete=not pattern)
