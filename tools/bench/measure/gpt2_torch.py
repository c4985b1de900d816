"""The GPT-2 example against PyTorch, in bf16, each in a CUDA graph.

Both sides give the logits of the last position only, and choose a token. It also runs by itself.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fusion import difference, median_seconds
from gpt2_model import CACHE, CONTEXT, HEADS, LAYERS, SPEC, VOCABULARY, D, random_weights
from package import import_package
from results import Contest, Device
from tables import CONTEST_HEADINGS, contest_row, table
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

TOLERANCE = 0.05  # of the greatest logit
BACK_ENDS = {"flash": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}
PROFILED_REPLAYS = 5

Replay = Callable[[], Tensor]


def in_torch(w: dict[str, Tensor], cache: Tensor, tokens: Tensor, start: int) -> Tensor:
    """From `start` to the end of the context. As in the spec, the cache is never copied."""

    def norm(x: Tensor, rows: Tensor) -> Tensor:
        return functional.layer_norm(x, (D,), rows[0], rows[1])

    x = functional.embedding(tokens[start:CONTEXT], w["embedding"]) + w["positions"][start:]
    for i in range(LAYERS):
        torch.addmm(w["b_qkv"][i], norm(x, w["norm_1"][i]), w["w_qkv"][i].T, out=cache[i, start:])
        q, k, v = cache[i].view(1, CONTEXT, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q[:, :, start:], k, v, is_causal=not start)
        x += functional.linear(mixed.transpose(1, 2).reshape(-1, D), w["w_out"][i], w["b_out"][i])
        up = functional.linear(norm(x, w["norm_2"][i]), w["w_up"][i], w["b_up"][i])
        up = functional.gelu(up, approximate="tanh")
        x += functional.linear(up, w["w_down"][i], w["b_down"][i])
    logits = functional.linear(norm(x[-1:], w["last_norm"]), w["embedding"])[0]
    torch.argmax(logits, 0, out=tokens[CONTEXT])
    return logits


def captured(run: Callable[[], Tensor]) -> Replay:
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = run()
    logits.fill_(torch.nan)

    def replay() -> Tensor:
        graph.replay()
        return logits

    return replay


def print_profile(title: str, replay: Replay) -> None:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(PROFILED_REPLAYS):
            replay()
        torch.cuda.synchronize()
    kernels = [each for each in profile.key_averages() if each.device_time_total]
    rows = [
        [
            each.key.removeprefix("kiln_gpt2_")[:56],
            f"{each.count / PROFILED_REPLAYS:g}",
            f"{each.device_time_total / each.count:.1f}",
            f"{each.device_time_total / PROFILED_REPLAYS:.0f}",
        ]
        for each in sorted(kernels, key=lambda each: -each.device_time_total)
    ]
    print(table(title, ["kernel", "launches", "us each", "us in all"], rows))


def compete(name: str, ours: Replay, rival: Replay, goal: float, profiles: bool) -> Contest:
    """Against PyTorch with whichever attention makes it faster."""
    contenders = {"Kiln": captured(ours)}
    for title, back_end in BACK_ENDS.items():
        try:
            with sdpa_kernel(back_end):
                contenders[f"PyTorch, {title}"] = captured(rival)
        except RuntimeError as refusal:
            print(f"{name}: PyTorch cannot use {title}: {refusal}")
    if len(contenders) == 1:
        raise RuntimeError("PyTorch has no fused attention for this GPU")
    median_seconds(contenders)  # raises the clocks
    seconds = median_seconds(contenders)
    twin = min(list(contenders)[1:], key=seconds.__getitem__)
    error = difference(contenders["Kiln"]().clone(), contenders[twin]().float())
    for each in ("Kiln", twin) if profiles else ():
        print_profile(f"{name}: {each}", contenders[each])
    return Contest(
        name,
        twin,
        problem="" if error <= TOLERANCE else f"the logits differ by {error:.2g}",
        error=error,
        kiln_seconds=seconds["Kiln"],
        twin_seconds=seconds[twin],
        speedup_goal=goal,
    )


def contests(gpt2: Any, device: str, profiles: bool) -> list[Contest]:
    torch.manual_seed(1)
    weights = random_weights(partial(torch.randn, dtype=torch.bfloat16, device=device))
    text = torch.randint(VOCABULARY, (CONTEXT + 1,), device=device)
    cache = torch.zeros(CACHE, dtype=torch.bfloat16, device=device)
    length = torch.zeros((), dtype=torch.int32, device=device)
    logits = torch.zeros(VOCABULARY, device=device)
    work = torch.zeros(gpt2.WORK_ROWS, D, device=device)
    buffers = [*weights.values(), cache, text.int(), length, logits]

    def prompt() -> Tensor:
        gpt2.extend(0, CONTEXT, *buffers)
        return logits

    def step() -> Tensor:
        length.fill_(CONTEXT - 1)
        gpt2.step(*buffers, work)
        return logits

    rival = partial(in_torch, weights, torch.zeros_like(cache), text)
    return [
        compete(f"GPT-2, a prompt of {CONTEXT} tokens", prompt, partial(rival, 0), 1.0, profiles),
        compete(f"GPT-2, token {CONTEXT}", step, partial(rival, CONTEXT - 1), 1.5, profiles),
    ]


def measure_gpt2(kiln: Path, profiles: bool = False) -> Device:
    if not torch.cuda.is_available():
        raise RuntimeError("it needs PyTorch with a GPU")
    gpt2 = import_package(kiln, SPEC)
    device = Device(torch.cuda.get_device_name(), contests=contests(gpt2, "cuda", profiles))
    gpt2.synchronize()
    return device


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kiln", type=Path, help="the compiler")
    parser.add_argument("--profile", action="store_true", help="print each kernel's time")
    arguments = parser.parse_args()
    device = measure_gpt2(arguments.kiln, arguments.profile)
    rows = [[*contest_row(each), f"{each.error:.3f}"] for each in device.contests]
    print(table(device.device, [*CONTEST_HEADINGS, "difference"], rows))
    return any(each.problem for each in device.contests)


if __name__ == "__main__":
    sys.exit(main())
