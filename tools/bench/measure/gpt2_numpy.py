"""A token of the GPT-2 example against NumPy with OpenBLAS, in f32 on one thread of the CPU."""

import importlib
import json
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from gpt2_model import CACHE, CONTEXT, HEADS, LAYERS, SPEC, VOCABULARY, D, random_weights
from numpy_loops import TOLERANCE, median_seconds, on_one_thread
from results import Contest, Device

POSITIONS = [63, CONTEXT - 1]


def in_numpy(w: dict[str, Any], keys: Any, values: Any, token: int, at: int) -> Any:
    """Each head's keys and values are dense, which suits OpenBLAS best."""

    def norm(x: Any, rows: Any) -> Any:
        x = x - x.mean()
        return x / np.sqrt(x @ x / D + 1e-5) * rows[0] + rows[1]

    x = w["embedding"][token] + w["positions"][at]
    for i in range(LAYERS):
        qkv = w["w_qkv"][i] @ norm(x, w["norm_1"][i]) + w["b_qkv"][i]
        q, keys[i, :, at], values[i, :, at] = qkv.reshape(3, HEADS, -1)
        scores = (keys[i, :, : at + 1] @ q[:, :, None])[:, None, :, 0] / 8
        shares = np.exp(scores - scores.max(2, keepdims=True))
        mixed = shares @ values[i, :, : at + 1] / shares.sum(2, keepdims=True)
        x += w["w_out"][i] @ mixed.ravel() + w["b_out"][i]
        up = w["w_up"][i] @ norm(x, w["norm_2"][i]) + w["b_up"][i]
        up = up * (1 + np.tanh(0.7978845608 * (up + 0.044715 * up * up * up))) / 2
        x += w["w_down"][i] @ up + w["b_down"][i]
    logits = w["embedding"] @ norm(x, w["last_norm"])
    logits.argmax()
    return logits


def contests(gpt2: Any) -> list[Contest]:
    generator = np.random.default_rng(1)
    weights = random_weights(lambda shape: generator.standard_normal(shape, "f4"))
    cache = generator.standard_normal(CACHE, "f4")
    _, keys, values = cache.reshape(LAYERS, CONTEXT, 3, HEADS, -1).transpose(2, 0, 3, 1, 4).copy()
    tokens = generator.integers(VOCABULARY, size=CONTEXT + 1, dtype="i4")
    length, logits = np.zeros((), "i4"), np.zeros(VOCABULARY, "f4")

    def ours(at: int) -> None:
        gpt2.extend(at, at + 1, *weights.values(), cache, tokens, length, logits, device="cpu")

    def rival(at: int) -> Any:
        return in_numpy(weights, keys, values, tokens[at], at)

    def compete(at: int) -> Contest:
        ours(at)
        expected = rival(at)
        error = float(np.abs(logits - expected).max() / np.abs(expected).max())
        kiln_seconds, twin_seconds = median_seconds([ours, rival], [at])
        return Contest(
            f"GPT-2, token {at + 1}",
            "NumPy",
            problem="" if error <= TOLERANCE else f"the logits differ by {error:.2g}",
            error=error,
            kiln_seconds=kiln_seconds,
            twin_seconds=twin_seconds,
            speedup_goal=1.0,
        )

    return [compete(at) for at in POSITIONS]


def measure_gpt2_numpy(kiln: Path) -> Device:
    return on_one_thread(__file__, str(kiln))


def main(kiln: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = ["-o", folder, "--python", "--arch", "none"]
        subprocess.run([kiln, "build", str(SPEC), *options], check=True)
        sys.path.insert(0, folder)
        print(json.dumps([asdict(each) for each in contests(importlib.import_module("gpt2"))]))


if __name__ == "__main__":
    main(sys.argv[1])
