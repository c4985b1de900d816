"""Runs the GPT-2 example on small random models, against NumPy. Its argument is the program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = sys.argv.pop(1) if __name__ == "__main__" else None
DEVICE = os.environ.get("KILN_DEVICE", "cpu")
IS_SIMULATED = "KILN_SIMULATED" in os.environ
# Of the logits' standard deviation. Off the CPU, a prompt rounds each result to bf16, and a step
# only what it puts in the cache.
PROMPT_TOLERANCE, STEP_TOLERANCE = (1e-4, 1e-4) if DEVICE == "cpu" else (0.05, 0.015)


def random_model(vocabulary, context, d, layers):
    """Every weight is a bf16, so all devices have the same model."""
    generator = np.random.default_rng(d)

    def draw(scale, *shape, mean=0):
        values = np.float32(generator.normal(mean, scale, shape))
        return (values.view("u4") & 0xFFFF0000).view("f4")

    model = {"wte.weight": draw(0.1, vocabulary, d), "wpe.weight": draw(0.5, context, d)}
    for name in [f"h.{layer}.ln_{i}" for layer in range(layers) for i in (1, 2)] + ["ln_f"]:
        model |= {f"{name}.weight": draw(0.2, d, mean=1), f"{name}.bias": draw(0.2, d)}
    products = [("attn.c_attn", d, 3 * d), ("attn.c_proj", d, d)]
    products += [("mlp.c_fc", d, 4 * d), ("mlp.c_proj", 4 * d, d)]
    for layer in range(layers):
        for name, inputs, outputs in products:
            model[f"h.{layer}.{name}.weight"] = draw(inputs**-0.5, inputs, outputs)
            model[f"h.{layer}.{name}.bias"] = draw(0.2, outputs)
    return model


def forward(model, ids):
    """The logits at each position, in f64 and with no cache."""

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * model[f"{name}.weight"] + model[f"{name}.bias"]

    def linear(x, name):
        return x @ model[f"{name}.weight"] + model[f"{name}.bias"]

    n = len(ids)
    x = model["wte.weight"][ids].astype("f8") + model["wpe.weight"][:n]
    for h in (f"h.{i}" for i in range(100) if f"h.{i}.ln_1.weight" in model):
        qkv = linear(norm(x, f"{h}.ln_1"), f"{h}.attn.c_attn")
        q, k, v = qkv.reshape(n, 3, -1, 64).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(n), q @ k.transpose(0, 2, 1) / 8, -np.inf)
        weights = np.exp(scores - scores.max(2, keepdims=True))
        mixed = weights / weights.sum(2, keepdims=True) @ v
        x = x + linear(mixed.transpose(1, 0, 2).reshape(n, -1), f"{h}.attn.c_proj")
        up = linear(norm(x, f"{h}.ln_2"), f"{h}.mlp.c_fc")
        up = up * (1 + np.tanh(np.sqrt(2 / np.pi) * (up + 0.044715 * up**3))) / 2
        x = x + linear(up, f"{h}.mlp.c_proj")
    return norm(x, "ln_f") @ model["wte.weight"].T


def safetensors(model):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in model.items():
        ends = [len(data), len(data) + values.nbytes]
        kind = f"F{8 * values.itemsize}"
        header[name] = {"dtype": kind, "shape": values.shape, "data_offsets": ends}
        data += values.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


class Program(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, contents):
        data = safetensors(contents) if isinstance(contents, dict) else contents
        (self.folder / "model.safetensors").write_bytes(data)

    def call(self, prompt, *options, status=0):
        options += ("--no-graph",) * IS_SIMULATED
        command = [PROGRAM, "--logits", self.folder / "logits", *options, self.folder, prompt]
        result = subprocess.run(command, capture_output=True)
        self.assertEqual(result.returncode, status, result.stderr.decode(errors="replace"))
        return result.stderr.decode(errors="replace") if status else result.stdout

    def logits(self, model):
        return np.fromfile(self.folder / "logits", "f4").reshape(-1, len(model["wte.weight"]))

    def continued(self, prompt, count):
        printed = self.call(" ".join(map(str, prompt)), "--ids", "--count", str(count))
        return list(map(int, printed.split()))


class Logits(Program):
    def compare(self, model, given, count, expected_count):
        self.save(model)
        prompt = np.random.default_rng(given).integers(len(model["wte.weight"]), size=given)
        ids = self.continued(prompt, count)
        logits, exact = self.logits(model), forward(model, ids[:-1])[given - 1 :]
        self.assertEqual(len(logits), expected_count)
        self.assertEqual(ids, [*prompt, *logits.argmax(1)])
        errors = np.abs(logits - exact).max(1) / exact.std()
        self.assertLess(errors[0], PROMPT_TOLERANCE)
        self.assertLess(errors[1:].max(), STEP_TOLERANCE, errors)

    def test_from_one_token_until_the_cache_is_full(self):
        self.compare(random_model(1031, 5, 128, 2), 1, 9, 5)

    def test_steps_from_one_part_of_the_cache_into_the_next(self):
        self.compare(random_model(50, 140, 64, 2), 126, 5, 5)

    def test_rows_that_end_within_a_second_warp(self):
        self.compare(random_model(13, 16, 320, 1), 7, 2, 2)

    @unittest.skipIf(IS_SIMULATED or DEVICE != "cuda", "it is for a real GPU")
    def test_the_published_width_and_context(self):
        self.compare(random_model(20011, 1024, 768, 1), 1020, 9, 5)


@unittest.skipUnless(DEVICE == "cpu", "it is the same on each device")
class Input(Program):
    MERGES = ["Ġ t", "h e", "Ġt he", "' s", "1 2", "Ã ©", "a a", "Ġ Ġ", "e 1", "s Ã©"]

    def setUp(self):
        super().setUp()
        self.model = random_model(257 + len(self.MERGES), 32, 64, 1)
        self.save(self.model)
        self.write_merges(self.MERGES)

    def write_merges(self, merges):
        (self.folder / "merges.txt").write_text("\n".join(["#version: 0.2", *merges]), "utf-8")

    def refused(self, saying, prompt="a", *options):
        self.assertIn(saying, self.call(prompt, *options, status=1))

    def test_text(self):
        a, e, s, space, line = 64, 68, 82, 220, 198
        the, its, twelve, aa, spaces, se = 258, 259, 260, 262, 263, 265
        cases = {
            "aaa the's": [aa, a, the, its],
            "e12   the": [e, twelve, spaces, the],
            "sé \n\ns  ": [se, space, line, line, s, spaces],
        }
        for text, ids in cases.items():
            self.assertTrue(self.call(text, "--count", "1").startswith(text.encode()))
            from_text = self.logits(self.model)
            self.continued(ids, 1)
            np.testing.assert_array_equal(from_text, self.logits(self.model), text)

    def test_bad_prompts_and_options(self):
        self.refused("has 0 tokens", "")
        self.refused("has 33 tokens, and the model takes 1 to 32", "b" * 33)
        self.refused("not UTF-8", b"a\xff")
        self.refused("`267` is not a token from 0 to 266", "1 267", "--ids")
        self.refused("`x` is not a token", "1 x", "--ids")
        self.refused("a positive number", "a", "--count", "0")
        self.refused("usage:", "a", "--count=3")

    def test_bad_merges(self):
        self.write_merges(self.MERGES[1:])
        self.refused("makes 266 tokens, but the model has 267")
        self.write_merges(["a b", "abc"])
        self.refused("merges.txt:3: this is not a merge")
        (self.folder / "merges.txt").unlink()
        self.refused("--ids does without it")

    def test_bad_models(self):
        whole, model = safetensors(self.model), self.model
        cases = [
            (b"", "is not a safetensors file"),
            (b"version https://git-lfs.github.com/spec/v1\n", "is not a safetensors file"),
            (whole[:100], "is cut short, within its header"),
            (whole[:-3], "is cut short: h.0.mlp.c_proj.bias ends 3 bytes past it"),
            (whole.replace(b"[267, 64]", b"[268, 64]"), "the entry of wte.weight is malformed"),
            ({"weight": model["wte.weight"]}, "has no tensor wte.weight, so it is not a GPT-2"),
            (model | {"ln_f.bias": np.zeros(64, "f2")}, "the type of ln_f.bias is not F32"),
            (model | {"ln_f.bias": np.zeros(65, "f4")}, "is 1 by 65, but the model needs 1 by 64"),
            (random_model(267, 4, 48, 1), "d % HEAD == 0"),
        ]
        for contents, saying in cases:
            self.save(contents)
            self.refused(saying)

    def test_names_with_a_prefix(self):
        plain = self.continued([1, 2], 3)
        self.save({f"transformer.{name}": values for name, values in self.model.items()})
        self.assertEqual(self.continued([1, 2], 3), plain)


if __name__ == "__main__":
    unittest.main()
