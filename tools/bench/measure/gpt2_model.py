"""GPT-2 small's sizes, and the weights that specs/examples/gpt2 takes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

SPEC = Path(__file__).parents[3] / "specs/examples/gpt2/gpt2.yaml"
VOCABULARY, CONTEXT, D, LAYERS, HEADS = 50257, 1024, 768, 12, 12
SPREAD = 0.04  # enough for attention to prefer some positions

SHAPES = {
    "embedding": (VOCABULARY, D),
    "positions": (CONTEXT, D),
    "norm_1": (LAYERS, 2, D),
    "w_qkv": (LAYERS, 3 * D, D),
    "b_qkv": (LAYERS, 3 * D),
    "w_out": (LAYERS, D, D),
    "b_out": (LAYERS, D),
    "norm_2": (LAYERS, 2, D),
    "w_up": (LAYERS, 4 * D, D),
    "b_up": (LAYERS, 4 * D),
    "w_down": (LAYERS, D, 4 * D),
    "b_down": (LAYERS, D),
    "last_norm": (2, D),
}
CACHE = (LAYERS, CONTEXT, 3 * D)


def random_weights(normal: Callable[[tuple[int, ...]], Any]) -> dict[str, Any]:
    """In the order of the pipelines' parameters."""
    weights = {name: normal(shape) * SPREAD for name, shape in SHAPES.items()}
    for name in ("norm_1", "norm_2", "last_norm"):
        weights[name][..., 0, :] += 1
    return weights
