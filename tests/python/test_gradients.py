"""`backward:`, against PyTorch's own gradients and finite differences."""

import unittest
from pathlib import Path

import kiln
import kinds
import numpy as np
from command import SOURCE
from tensors import DEVICE, leaves, torch

layers = kiln.load(Path(__file__).with_name("layers.yaml"))
ONE = torch.ones((), dtype=torch.float64, device=DEVICE)


def weigh(x, w):
    return layers.weigh(x, w, a=0.5)


def plain_weigh(x, w):
    return 0.5 * x * w


class Gradients(unittest.TestCase):
    def test_gradcheck(self):
        for dtype in (torch.float64, torch.complex128):
            self.assertTrue(torch.autograd.gradcheck(weigh, leaves((3, 5), 5, dtype=dtype)))
        self.assertTrue(
            torch.autograd.gradcheck(
                lambda x: layers.split(x, 3 * ONE)[:2], leaves(4), check_batched_grad=True
            )
        )
        example = kiln.load(
            SOURCE / "specs/examples/training/training.yaml", options=["--only=rmsnorm_f64"]
        )
        for rows in (3, 0):
            inputs = leaves((rows, 7), 7)
            self.assertTrue(
                torch.autograd.gradcheck(lambda *xs: example.rmsnorm(*xs, 0.1)[0], inputs)
            )

    def test_the_layers_of_the_library(self):
        functional = torch.nn.functional
        rivals = {
            "rmsnorm": lambda x, w, eps: functional.rms_norm(x, w.shape, w, eps),
            "layernorm": lambda x, w, b, eps: functional.layer_norm(x, w.shape, w, b, eps),
            "softmax_rows": lambda x: x.softmax(1),
            "gelu_rows": functional.gelu,
            "gelu_tanh_rows": lambda x: functional.gelu(x, approximate="tanh"),
            "silu_rows": functional.silu,
        }
        nn = kiln.load("std/nn", options=["--only=" + ",".join(f"{name}_f32" for name in rivals)])
        x, w, b, weights = leaves((5, 70), 70, 70, (5, 70), dtype=torch.float32)
        for name, rival in rivals.items():
            with self.subTest(name):
                inputs = {"rmsnorm": (x, w), "layernorm": (x, w, b)}.get(name, (x,))
                eps = [1e-3] * (len(inputs) > 1)
                found, expected = (
                    (y := layer(*inputs, *eps), *torch.autograd.grad(y, inputs, weights))
                    for layer in (getattr(nn, name), rival)
                )
                torch.testing.assert_close(found, expected)

    def test_a_gradient_may_arrive_as_any_view(self):
        losses = {
            "expanded": lambda y: y.sum(),
            "expanded along rows": lambda y: y.sum(1).square().sum(),
            "expanded down columns": lambda y: y.sum(0).square().sum(),
            "transposed": lambda y: y.T.contiguous().square().sum(),
            "conjugated": lambda y: y.conj().square().sum(),
            "negated": lambda y: torch._neg_view(y).square().sum(),
        }
        inputs = leaves((3, 5), 5, dtype=torch.complex128)
        for name, loss in losses.items():
            with self.subTest(name):
                found, expected = (
                    torch.autograd.grad(loss(layer(*inputs)).abs(), inputs)
                    for layer in (weigh, plain_weigh)
                )
                torch.testing.assert_close(found, expected)

    def test_a_gradient_may_be_sparse(self):
        x, w = leaves((3, 5), 5)
        found, expected = (
            torch.autograd.grad(torch.embedding(weigh(x, w), ONE.long(), sparse=each).sum(), w)
            for each in (True, False)
        )
        torch.testing.assert_close(found, expected)

    def test_outputs_that_are_unused_or_have_no_gradient(self):
        [x] = leaves(4)
        squares, cubes, signs = layers.split(x, ONE)
        self.assertEqual(squares.grad_fn.name(), "splitBackward")
        (cubes * signs.detach()).sum().backward(retain_graph=True)
        torch.testing.assert_close(x.grad, 3 * x * x * x.sign())
        for loss in (cubes * signs, signs):
            with self.assertRaisesRegex(RuntimeError, "`split_backward` has no `grad_signs`"):
                loss.sum().backward(retain_graph=True)

    def test_a_wider_gradient_whose_shape_only_its_input_shows(self):
        for size in (3, 5):
            [x] = leaves(size, dtype=torch.bfloat16)
            (2 * layers.total(x)).backward()
            self.assertEqual((x.grad.dtype, x.grad.tolist()), (torch.bfloat16, [2] * size))

    def test_a_second_derivative_is_refused(self):
        x, w = leaves((3, 5), 5)
        for loss in (weigh(x, w).sum(), weigh(x, w).square().sum()):
            [gradient] = torch.autograd.grad(loss, x, create_graph=True)
            with self.assertRaisesRegex(RuntimeError, "layers_weigh_f64 has no second derivative"):
                (gradient.square().sum() + w.sum()).backward()

    def test_no_gradient_is_lost_in_silence(self):
        x, fixed = leaves(4, ())
        rows, y = x.view(2, 2), torch.empty_like(x).view(2, 2)
        calls = {
            "`split_backward` has no `grad_fixed`": lambda: layers.split(x, fixed),
            "`pool` has no `backward`": lambda: layers.pool(x.float(), 2),
            "leave the outputs out": lambda: layers.weigh(rows, x[:2], y, 1),
            "not all of the arrays are tensors": lambda: weigh(rows, np.ones(2)),
            r"has the shape \(2,\), but its input has \(1,\)": lambda: layers.first(
                x[:1]
            ).backward(),
        }
        for words, call in [*calls.items()] * 2:
            with self.assertRaisesRegex(ValueError, words):
                call()

    def test_a_wrong_argument_is_blamed_before_a_gradient(self):
        x, a = leaves((2, 2), ())
        calls = [
            ("`w` must be a NumPy array.* not NoneType", lambda: weigh(x, None)),
            ("`w` must be a NumPy array.* not list", lambda: weigh(x, [1, 2])),
            (r"`a`.* `in f64\[\]`", lambda: layers.weigh(x, x[0], a=a)),
            (r"`a`.* `in f64\[\]`", lambda: layers.weigh(x, x[0], a=a.detach())),
            ("`twice` is under `functions:`", lambda: kinds.twice(x)),
        ]
        for words, call in calls:
            with self.assertRaisesRegex(TypeError, words):
                call()

    def test_a_value_is_kept_as_it_was(self):
        [x] = leaves(1, dtype=torch.float32)
        records = np.array([(3, 1)], layers.Window)
        for c, window, k in (
            ([2.0, 0.0], {"size": 3, "step": 1}, np.array(5)),
            (np.array([2.0, 0.0]), records[0], torch.tensor(5)),
        ):
            y = layers.gain(x, c, window, k)
            c[0] = window["size"] = k[()] = 7
            self.assertEqual(torch.autograd.grad(y, x)[0].item(), 30)

    def test_what_is_saved_is_watched(self):
        x, w = leaves((3, 5), 5)
        changed = x.clone()
        y = weigh(changed, w)
        changed += 1
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            y.sum().backward()
        with torch.no_grad():
            self.assertFalse(weigh(x, w).requires_grad)


if __name__ == "__main__":
    unittest.main()
