"""Trains a small model whose norms are Kiln's, beside the same model in plain PyTorch.

python train.py [--device cuda] [--compile]
torchrun --nnodes 1 --nproc-per-node 2 --master-addr 127.0.0.1 train.py
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kiln
import torch
from torch import distributed, nn

ops = kiln.load(Path(__file__).with_name("training.yaml"))

FEATURES, WIDTH, CLASSES, BATCH, STEPS = 16, 64, 4, 128, 60
EPS = 1e-5


class KilnNorm(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y, _ = ops.rmsnorm(x, self.weight, EPS)
        return y


def plain_norm(width: int) -> nn.Module:
    return nn.RMSNorm(width, eps=EPS)


def make_model(norm: Callable[[int], nn.Module]) -> nn.Module:
    torch.manual_seed(0)
    first = [nn.Linear(FEATURES, WIDTH), norm(WIDTH), nn.GELU()]
    second = [nn.Linear(WIDTH, WIDTH), norm(WIDTH), nn.GELU()]
    return nn.Sequential(*first, *second, nn.Linear(WIDTH, CLASSES))


def train(model: Any, device: str, rank: int = 0, ranks: int = 1) -> list[float]:
    """Each rank takes its share of every batch. Returns the losses of the whole batches."""
    data = torch.Generator().manual_seed(1)
    teacher = torch.randn(FEATURES, CLASSES, generator=data)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    losses = []
    for _ in range(STEPS):
        x = torch.randn(BATCH, FEATURES, generator=data).chunk(ranks)[rank]
        labels = (x @ teacher).argmax(dim=1)
        loss = nn.functional.cross_entropy(model(x.to(device)), labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total = loss.detach() * len(x) / BATCH
        if ranks > 1:
            distributed.all_reduce(total)
        losses.append(total.item())
    kiln.synchronize()
    return losses


def main() -> int:
    parser = argparse.ArgumentParser(description="Trains a model with a Kiln layer.")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--compile", action="store_true", help="use torch.compile")
    arguments = parser.parse_args()
    model = make_model(KilnNorm).to(arguments.device)
    rank, ranks = 0, 1
    if distributed.is_torchelastic_launched():
        distributed.init_process_group("gloo")
        rank, ranks = distributed.get_rank(), distributed.get_world_size()
        model = nn.parallel.DistributedDataParallel(model)
    if arguments.compile:
        model = torch.compile(model, fullgraph=ranks == 1)
    losses = train(model, arguments.device, rank, ranks)
    if distributed.is_torchelastic_launched():
        distributed.destroy_process_group()
    if rank:
        return 0

    expected = train(make_model(plain_norm).to(arguments.device), arguments.device)
    for step in (*range(0, STEPS, 10), STEPS - 1):
        print(f"step {step:2}: Kiln {losses[step]:.5f}, PyTorch {expected[step]:.5f}")
    apart = max(abs(ours - theirs) for ours, theirs in zip(losses, expected, strict=True))
    print(f"With {ranks} ranks, the losses are at most {apart:.1e} apart.")
    return 0 if apart < 1e-4 and losses[-1] < losses[0] / 4 else 1


if __name__ == "__main__":
    sys.exit(main())
