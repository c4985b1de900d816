"""A package with PyTorch tensors, on the device that KILN_DEVICE names."""

import subprocess
import sys
import unittest

import kinds
import numpy as np
from tensors import DEVICE, floats, on_a_gpu, torch


class Tensors(unittest.TestCase):
    def test_instances_and_views(self):
        for dtype in (torch.int32, torch.float32, torch.float64) * 2:
            x, y = floats(1001).to(dtype), torch.ones(1004, dtype=dtype, device=DEVICE)
            kinds.saxpy(2, x, y[3:])
            self.assertEqual(y.tolist(), [1, 1, 1, *(2 * x + 1).tolist()])
        a, b = floats(35).view(5, 7), floats(24).view(4, 6)
        kinds.transpose(a[:, 1:5], b[:, :5])
        self.assertTrue(torch.equal(b[:, :5], a[:, 1:5].T))

    def test_a_pipeline(self):
        for dtype in (torch.int32, torch.float32) * 2:
            x, y = floats(1001).to(dtype), torch.ones(1001, dtype=dtype, device=DEVICE)
            kinds.add_squares(3, x, y)
            self.assertTrue(torch.equal(y, 9 * x * x + 1))

    def test_narrow_and_complex_types(self):
        for dtype in (
            torch.float8_e4m3fn,
            torch.float8_e5m2,
            torch.float16,
            torch.bfloat16,
            torch.complex64,
        ):
            copy = torch.zeros((), dtype=dtype, device=DEVICE)
            kinds.echo(0.1, copy)
            self.assertEqual(copy.item(), torch.tensor(0.1, dtype=dtype).item())
        with self.assertRaisesRegex(ValueError, "lazy view"):
            kinds.echo(1j, copy.conj())

    def test_structs_are_rows_of_bytes(self):
        rows = torch.zeros((2, kinds.Particle.itemsize), dtype=torch.uint8, device=DEVICE)
        kinds.push((True, 2.5, [1, 2, 3]), rows)
        self.assertEqual(rows.cpu().numpy().view(kinds.Particle)["mass"].tolist(), [[2.5], [2.5]])

    def test_beside_a_numpy_array(self):
        y = np.ones(4, "f4")
        kinds.saxpy(2, floats(4), y)
        self.assertEqual(y.tolist(), [1, 3, 5, 7])

    def test_refusals(self):
        x = floats(4)
        kinds.saxpy(0, x, x)  # so that there is a plan, which must refuse them too
        with self.assertRaisesRegex(ValueError, "must have 1 axis"):
            kinds.saxpy(1, x, x.view(2, 2))
        with self.assertRaisesRegex(TypeError, "must hold f32, not float16"):
            kinds.saxpy(1, x, x.half())
        with self.assertRaisesRegex(ValueError, "kinds_saxpy_f32"):
            kinds.saxpy(1, x, floats(5))
        with self.assertRaisesRegex(ValueError, "cannot run on"):
            kinds.saxpy(1, x, x, device="cpu" if DEVICE == "cuda" else "cuda")
        with self.assertRaisesRegex(ValueError, "`y` is torch's on meta"):
            kinds.saxpy(1, x, x.to("meta"))

    def test_outputs_are_made_like_the_inputs(self):
        for rows in (3, 0, 5):
            a = floats(rows * 4).view(rows, 4)
            self.assertTrue(torch.equal(kinds.transpose(torch.nn.Parameter(a, False)), a.T))
            groups, pairs = kinds.sizes(2, floats(rows + 1))
            self.assertEqual((groups.device, groups.dtype), (a.device, torch.uint8))
            self.assertEqual((len(groups), len(pairs)), (rows // 2 + 1, sum(range(rows + 2))))
            counted = kinds.count(n=rows, device=torch.device(DEVICE))
            self.assertTrue(torch.equal(counted, floats(rows).long()))
            self.assertIsInstance(kinds.count(n=rows), np.ndarray)
        made = kinds.echo(1.5, T="bf16", device=a.device)
        self.assertEqual((made.dtype, made.shape, made.item()), (torch.bfloat16, (), 1.5))

    def test_without_dlpacks_table(self):
        calls = kinds._kiln.plans.torch_calls()
        self.addCleanup(setattr, calls, "describe", calls.describe)
        calls.describe = None
        self.test_instances_and_views()
        self.test_outputs_are_made_like_the_inputs()
        self.test_refusals()

    def test_tensors_with_no_memory_to_read(self):
        whole = floats(1 << 20)
        view = whole[1 << 19 :][:4]
        kinds.gather(view)
        with self.assertRaisesRegex(ValueError, "sparse or nested"):
            kinds.gather(view.to_sparse())
        whole.untyped_storage().resize_(0)
        with self.assertRaises((ValueError, RuntimeError)):
            kinds.gather(view)

    def test_lazy_views_are_refused_by_a_replayed_plan_too(self):
        x, y = floats(4), floats(4)
        z = torch.zeros((), dtype=torch.complex64, device=DEVICE)
        kinds.gather(x, y)
        kinds.echo(1j, z)
        negated = torch.complex(x, x).conj().imag
        for view in (negated, negated.as_strided((4,), (1,)), torch._neg_view(x)):
            with self.assertRaisesRegex(ValueError, "lazy view"):
                kinds.gather(view, y)
            kinds.gather(view.resolve_neg(), y)
            self.assertTrue(torch.equal(y, view))
        with self.assertRaisesRegex(ValueError, "lazy view"):
            kinds.echo(1j, z.conj())

    def test_a_fault(self):
        x = floats(2).int()
        with self.assertRaises(kinds.KilnFault):
            kinds.pick(x, 2, x[0].clone())
            kinds.synchronize()
        kinds.synchronize()

    @on_a_gpu
    def test_the_next_call_raises_a_fault(self):
        x = floats(2).int()
        kinds.pick(x, 2, x[0].clone())
        torch.cuda.synchronize()
        with self.assertRaises(kinds.KilnFault):
            kinds.saxpy(1, x, x)
        kinds.saxpy(1, x, x)
        self.assertEqual(x.tolist(), [0, 2])

    @on_a_gpu
    def test_a_fault_in_a_replay(self):
        x, graph = floats(2).int(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            kinds.pick(x, 2, x[0].clone())
        for _ in range(2):
            with torch.cuda.stream(torch.cuda.Stream()):
                graph.replay()
            with self.assertRaises(kinds.KilnFault):
                kinds.synchronize()
            kinds.synchronize()

    @on_a_gpu
    def test_a_fault_is_raised_during_a_capture_and_leaves_it_whole(self):
        x, graph = floats(2).int(), torch.cuda.CUDAGraph()
        kinds.pick(x, 2, x[0].clone())
        with torch.cuda.graph(graph):
            with self.assertRaises(kinds.KilnFault):
                kinds.saxpy(1, x, x)
            kinds.saxpy(1, x, x)
        graph.replay()
        self.assertEqual(x.tolist(), [0, 2])

    @on_a_gpu
    def test_an_unheard_fault_fails_the_process(self):
        script = "import kinds, torch; x = torch.ones(2).int().cuda(); kinds.pick(x, 2, x[0] + 1)"
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertIn("kinds.yaml:", result.stderr)

    @on_a_gpu
    def test_two_devices_are_refused(self):
        with self.assertRaisesRegex(ValueError, "share a library and a device"):
            kinds.saxpy(1, floats(4), floats(4).cpu())

    @on_a_gpu
    def test_the_current_stream_orders_the_launch(self):
        x, y = floats(1000), floats(1000)
        kinds.saxpy(0, x, y)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            kinds.saxpy(0, x, y)
            torch.cuda._sleep(100_000_000)
            x.fill_(1)
            y.fill_(1)
            kinds.saxpy(2, x, y)
            self.assertEqual(y.tolist(), [3] * 1000)

    @on_a_gpu
    def test_a_graph_replays_a_launch_and_a_pipeline(self):
        x, y = floats(4), floats(4)
        graph = torch.cuda.CUDAGraph()
        # The capture has a stream of its own, so Kiln opens a queue in the midst of it.
        with torch.cuda.graph(graph):
            kinds.saxpy(1, x, y)
            kinds.add_squares(10, x, y)
        graph.replay()
        graph.replay()
        self.assertEqual(y.tolist(), [0, 203, 806, 1809])


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        y = torch.zeros_like(x)
        kinds.saxpy(2, x, y)
        return y

    @staticmethod
    def backward(context, gradient):
        return Doubled.apply(gradient.contiguous())


class Autograd(unittest.TestCase):
    def test_a_tensor_that_needs_a_gradient_is_refused(self):
        leaf = floats(4).requires_grad_()
        for call in (kinds.saxpy, kinds.add_squares) * 2:
            for x, y in ((leaf, floats(4)), (floats(4), leaf * 1), (leaf, np.ones(4, "f4"))):
                with self.assertRaisesRegex(ValueError, "requires a gradient"):
                    call(1, x, y)
            call(1, leaf.detach(), floats(4))
            for mode in (torch.no_grad, torch.inference_mode):
                with mode():
                    call(1, leaf, floats(4))

    def test_a_function_trains_through_a_launch(self):
        x = floats(4).requires_grad_()
        (Doubled.apply(x) + x).sum().backward()
        self.assertEqual(x.grad.tolist(), [3] * 4)

    def test_a_dual_tensor_is_refused(self):
        with torch.autograd.forward_ad.dual_level():
            kinds.saxpy(1, floats(4), floats(4))
            dual = torch.autograd.forward_ad.make_dual(floats(4), floats(4))
            with self.assertRaisesRegex(ValueError, "requires a gradient"):
                kinds.saxpy(1, dual, floats(4))

    def test_a_trace_is_refused(self):
        def doubled(x):
            kinds.saxpy(1, x, x)
            return x

        for mode in (torch.enable_grad, torch.no_grad, torch.inference_mode):
            with mode(), self.assertRaisesRegex(ValueError, "would leave this call out"):
                torch.jit.trace(doubled, doubled(floats(4)))
        self.assertEqual(torch.jit.trace(Doubled.apply, floats(2))(floats(2) + 1).tolist(), [2, 4])

    def test_writing_a_saved_tensor_makes_backward_raise(self):
        for x in (floats(2), floats(2), np.ones(2, "f4")):
            weight, saved = floats(4).requires_grad_(), floats(4)
            loss = (weight * saved).sum()
            kinds.saxpy(1, x, saved[1:3])
            with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
                loss.backward()

    def test_reading_one_or_being_refused_does_not(self):
        weight, saved = floats(4).requires_grad_(), floats(4)
        loss = (weight * saved).sum()
        kinds.saxpy(1, saved, floats(4))
        with self.assertRaises(ValueError):
            kinds.saxpy(1, floats(5), saved)
        loss.backward()
        self.assertEqual(weight.grad.tolist(), [0, 1, 2, 3])


if __name__ == "__main__":
    unittest.main()
