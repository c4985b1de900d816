"""Functions as operators: under opcheck, torch.compile, torch.export and other tracers."""

import copy
import io
import os
import unittest
from pathlib import Path

import kiln
import kinds
import numpy as np
from command import ADD
from tensors import DEVICE, floats, leaves, on_a_gpu, torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._inductor import config
from torch.fx.experimental.proxy_tensor import make_fx

layers = kiln.load(Path(__file__).with_name("layers.yaml"))
os.environ.pop("LD_PRELOAD", None)  # a sanitizer would slow Inductor's C++ compiler
# Inductor would spend half a minute on trying vector instructions and precompiling its headers.
config.cpp.simdlen, config.cpp.vec_isa_ok, config.compile_threads = 1, False, 1
if hasattr(config, "cpp_cache_precompile_headers"):
    config.cpp_cache_precompile_headers = False


class Model(torch.nn.Module):
    def forward(self, x, w):
        y = layers.weigh(x.sin(), w, a=0.5)
        pooled, gaps = layers.pool(y.detach().flatten(), 3)
        kinds.saxpy(2, gaps.cos(), gaps)
        return y.T.cos(), pooled, gaps


def results_and_gradients(model, *shape):
    inputs = leaves(shape, shape[1], dtype=torch.float32)
    results = model(*inputs)
    return results, torch.autograd.grad(results[0].sum(), inputs)


def compiled(function, backend="aot_eager", **options):
    return torch.compile(function, fullgraph=True, backend=backend, **options)


class Operators(unittest.TestCase):
    def test_opcheck(self):
        ours, theirs = layers.torch_ops(), kinds.torch_ops()
        x = floats(6)
        cases = [
            (ours.weigh.default, (*leaves((3, 5), 5), 2.0)),
            (ours.split.default, (*leaves(4), x[2].double())),
            (ours.total.default, leaves(5, dtype=torch.bfloat16)),
            (ours.pool.default, (x, 4)),
            (ours.pool.into, (x, 4, floats(2), floats(5))),
            (theirs.add_squares.default, (2, x, floats(6))),
            (theirs.count.default, (4, DEVICE)),
        ]
        for operator, arguments in cases:
            with self.subTest(str(operator)):
                torch.library.opcheck(operator, tuple(arguments))

    def test_one_compiled_graph_serves_every_size(self):
        counter = CompileCounterWithBackend("inductor")
        model = compiled(Model(), counter, dynamic=True)
        for shape in ((4, 5), (7, 11), (13, 3)):
            torch.testing.assert_close(
                results_and_gradients(model, *shape), results_and_gradients(Model(), *shape)
            )
        self.assertEqual(counter.frame_count, 1)

    def test_every_kind_of_argument_compiles(self):
        def calls(x):
            numbers, vectors, wide = x.int(), x.view(2, 4) + 1, x.new_zeros((), dtype=torch.uint64)
            particles = x.new_zeros((2, 32), dtype=torch.uint8)
            kinds.apply(kinds.twice, numbers)
            kinds.scale([1, 2, 3, 4.5], vectors)
            kinds.push({"alive": True, "mass": 2.5, "position": (1, 2, 3)}, particles)
            kinds.echo(2**63 + 5, wide)
            gaps = x.new_empty(7)
            return (
                *(numbers, vectors, wide, particles, layers.pool(x, 3, gaps=gaps), gaps),
                kinds.place(grid=(4, 2), block=8, device=x.device),
                kinds.count(n=len(x), device=x.device),
                kinds.echo(1 - 2j, T="c64", device=x.device),
                kinds.lambda_(5, device_=x.device),
            )

        found, expected = (each(floats(8)) for each in (compiled(calls, "inductor"), calls))
        self.assertEqual([each.tolist() for each in found], [each.tolist() for each in expected])

    def test_a_float_may_vary(self):
        weigh, x = compiled(layers.weigh, dynamic=True), floats(4).view(2, 2)
        for a in (1.5, 2.5, 3):
            self.assertTrue(torch.equal(weigh(x, x[1], a=a), a * x * x[1]))

    def test_the_numbers_in_a_vector_or_a_struct_may_vary(self):
        def gain(x, a, size):
            return layers.gain(x, (a, 0.0), {"size": size, "step": len(x)}, 1)

        for dynamic in (None, True):
            torch.compiler.reset()
            for a, size in ((1.5, 2), (2.5, 2), (3.5, 4)):
                found = compiled(gain, dynamic=dynamic)(floats(2), a, size)
                self.assertEqual(found.tolist(), [0, a * size])

    def test_numpy_scalars(self):
        def calls(x, a):
            y = layers.weigh(x, x[1], a=1 / np.sqrt(x.shape[0] * 2))
            return layers.gain(y[1], [a, 0], (1, 1), np.int32(2))

        [x] = leaves((2, 2), dtype=torch.float32)
        for a in (np.float32(2), np.float64(3)):
            found, expected = (
                (y := each(x, a), torch.autograd.grad(y.sum(), x))
                for each in (torch.compile(calls, backend="aot_eager"), calls)
            )
            torch.testing.assert_close(found, expected)
        whole = compiled(lambda x: layers.weigh(x, x[1], a=1 / np.sqrt(2 * len(x))))
        torch.testing.assert_close(whole(x), x * x[1] / 2)

    def test_a_kernel_that_only_asserts_is_kept(self):
        def checked(x):
            layers.expect_positive(x)
            return x + 1

        with self.assertRaises(kiln.KilnFault):
            compiled(checked, "inductor")(floats(2))
            kiln.synchronize()

    def test_numpy_arrays_break_the_graph_and_still_run(self):
        def calls(x):
            return x + int(kinds.count(n=4).sum())

        self.assertEqual(torch.compile(calls, backend="eager")(floats(2)).tolist(), [6, 7])

    def test_a_compiled_call_refuses_a_gradient_too(self):
        [x] = leaves(4, dtype=torch.float32)
        with self.assertRaisesRegex(Exception, "`gather` has no `backward`"):
            compiled(kinds.gather)(x)

    def test_a_compiled_call_refuses_the_gradient_that_its_backward_lacks(self):
        [x], one = leaves(4), floats(2)[1].double()
        split = compiled(lambda x: layers.split(x, one), "inductor")
        torch.testing.assert_close(torch.autograd.grad(split(x)[0].sum(), x)[0], 2 * x)
        if DEVICE == "cuda":
            return  # an assertion there would end the process's use of the GPU
        for each in (split, compiled(lambda x: [sum(layers.split(x, one))])):
            with self.assertRaisesRegex(RuntimeError, "has no `grad_signs`"):
                sum(each(x)).sum().backward()

    def test_export(self):
        def inputs(rows):
            return floats(rows * 5).view(rows, 5), floats(5)

        sizes = ({0: torch.export.Dim.DYNAMIC}, None)
        for strict in (False, True):
            program = torch.export.export(Model(), inputs(4), dynamic_shapes=sizes, strict=strict)
            self.assertIn(layers.torch_ops().weigh.default, [n.target for n in program.graph.nodes])
            saved = io.BytesIO()
            torch.export.save(program, saved)
            for each in (torch.export.load(saved), program.run_decompositions({})):
                torch.testing.assert_close(each.module()(*inputs(9)), Model()(*inputs(9)))

    def test_other_tracers_and_transforms_see_a_call(self):
        def gather(x):
            return kinds.gather(x)

        gather(floats(4))
        for before_dispatch in (False, True):
            traced = make_fx(gather, pre_dispatch=before_dispatch)(floats(4))
            self.assertEqual(traced(floats(4) + 1).tolist(), [1, 2, 3, 4])
        rows = floats(8).view(2, 4)
        self.assertTrue(torch.equal(torch.vmap(gather)(rows), rows))
        self.assertTrue(torch.equal(torch.func.functionalize(gather)(rows[0]), rows[0]))
        self.assertEqual(kinds.transpose(rows.to("meta")).shape, (4, 2))
        with self.assertRaisesRegex(ValueError, "disagree on the extent n"):
            kinds.gather(torch.empty(3, device="meta"), torch.empty(4, device="meta"))
        with torch.device("meta"):
            self.assertTrue(torch.equal(gather(rows[0]), rows[0]))

    def test_an_edited_spec_has_operators_of_its_own(self):
        def added(ops, x):
            y = x.clone()
            ops.add(x, y)
            return y

        modules = [kiln.loads(ADD.replace("a[i]", f"{factor} * a[i]")) for factor in (2, 3)]
        results = [compiled(added)(ops, floats(2)).tolist() for ops in modules * 2]
        self.assertEqual(results, [[0, 3], [0, 4]] * 2)

    def test_the_names_of_operators_follow_from_content(self):
        spec = "constants: {K: 1}\n" + ADD.replace("a[i]", "K * a[i]")
        first = kiln.loads(spec, defines={"K": 2})
        others = kiln.loads(spec), kiln.loads(spec.replace("K *", "K +"), defines={"K": 2})
        again = kiln.loads(spec, defines={"K": 2}, options=["-g"])
        self.assertIs(again.torch_ops(), first.torch_ops())
        self.assertEqual(len({ops.torch_ops().name for ops in (first, *others)}), 3)
        for ops in (first, again):
            model = torch.nn.Module()
            model.ops, y = ops, floats(2)
            compiled(lambda model, y: model.ops.add(y + 1, y))(copy.deepcopy(model), y)
            self.assertEqual(y.tolist(), [2, 5])

    @on_a_gpu
    def test_cuda_graphs(self):
        model = compiled(Model(), "inductor", mode="reduce-overhead")
        for _ in range(4):
            found = results_and_gradients(model, 4, 5)
            torch.testing.assert_close(found, results_and_gradients(Model(), 4, 5))
        self.assertFalse(torch._dynamo.utils.counters["inductor"]["cudagraph_skips"])
        x, graph = floats(6), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            _, gaps = layers.pool(x, 2)
        x *= x
        graph.replay()
        self.assertEqual(gaps.tolist(), np.diff(np.arange(6) ** 2).tolist())


if __name__ == "__main__":
    unittest.main()
