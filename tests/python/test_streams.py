"""Calls that do not wait, on the simulated GPU: which stream they take, and who hears of faults."""

import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import kiln
import kinds
import numpy as np
import stand_ins
from command import ADD
from stand_ins import GpuArray, stream

sys.modules["cupy"] = stand_ins.cupy
PER_THREAD = 2


def fault(on=0, at=5):
    stream.ptr = on
    kinds.pick(GpuArray([1, 2]), at, GpuArray(0))


def doubles(on=0):
    stream.ptr = on
    x = GpuArray([1, 2])
    kinds.saxpy(1, x, x)
    return x.array.tolist() == [2, 4]


def on_a_new_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


class Streams(unittest.TestCase):
    def tearDown(self):
        self.assertTrue(doubles())
        kinds.synchronize()

    def test_each_call_takes_the_current_stream(self):
        latest = ctypes.c_size_t.in_dll(ctypes.CDLL("libcuda.so.1"), "simulated_stream")
        for handle in (0, 4096, PER_THREAD, 8192, 4096):
            self.assertTrue(doubles(handle))
            self.assertEqual(latest.value, handle)
        stream.ptr, y = 8192, np.ones(2, "i4")
        kinds.saxpy(1, GpuArray([1, 2]), y)
        self.assertEqual((latest.value, y.tolist()), (8192, [2, 3]))

    def test_outputs_are_made_like_the_inputs(self):
        for at in (0, 1):
            picked = kinds.pick(GpuArray([4, 5]), at)
            self.assertEqual((type(picked), picked.array), (GpuArray, 4 + at))
        self.assertEqual(kinds.count(n=3, device="cuda").tolist(), [0, 1, 2])

    def test_a_load_builds_for_the_gpu_that_is_there(self):
        with mock.patch.dict(os.environ, LD_PRELOAD=""):  # ptxas cannot run under a sanitizer
            ops = kiln.loads(ADD.replace("f32", "i32"))
        x = GpuArray([1, 2])
        ops.add(x, x)
        kiln.synchronize()
        self.assertEqual(x.array.tolist(), [2, 4])

    def test_any_next_call_raises_and_launches_nothing(self):
        x, numbers = GpuArray([1, 2]), np.zeros(2, "i8")
        calls = [
            lambda: kinds.saxpy(1, x, x),
            lambda: kinds.add_squares(1, x, x),
            lambda: kinds.count(numbers),
            lambda: kinds.count(numbers, device="cpu"),
            kinds.synchronize,
        ]
        for call in calls * 2:
            fault(on=4096)
            stream.ptr = 0
            with self.assertRaisesRegex(kinds.KilnFault, r"kinds\.yaml:\d+"):
                call()
            self.assertEqual((x.array.tolist(), numbers.tolist()), ([1, 2], [0, 0]))
            self.assertTrue(doubles(4096))

    def test_the_fault_of_a_thread_that_has_ended(self):
        for hear in (kinds.synchronize, doubles):
            on_a_new_thread(fault, PER_THREAD)
            self.assertRaises(kinds.KilnFault, hear)
            self.assertTrue(on_a_new_thread(doubles, PER_THREAD))

    def test_the_thread_that_launched_hears_too(self):
        for hear in (kinds.synchronize, doubles):
            with ThreadPoolExecutor(1) as other:
                other.submit(fault, PER_THREAD).result()
                self.assertRaises(kinds.KilnFault, doubles, PER_THREAD)
                self.assertTrue(doubles(PER_THREAD))
                self.assertRaises(kinds.KilnFault, other.submit(hear).result)
                self.assertTrue(other.submit(doubles).result())

    def test_queues_do_not_pile_up(self):
        for handle in range(4096, 4196):
            self.assertTrue(on_a_new_thread(doubles, handle))
        self.assertLess(len(kinds._module.devices.library.watched), 5)


class Exit(unittest.TestCase):
    def after(self, script):
        command = [sys.executable, "-c", f"from test_streams import *\n{script}"]
        return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)

    def test_an_unheard_fault_is_printed_and_fails_the_process_without_losing_output(self):
        with tempfile.NamedTemporaryFile("r") as file:
            result = self.after(
                f"file = open('{file.name}', 'w'); file.write('kept'); fault(at=77)"
            )
            self.assertEqual((result.returncode, file.read()), (1, "kept"))
        self.assertRegex(result.stderr, r"KilnFault.*kinds\.yaml:\d+.*77")

    def test_a_failure_keeps_its_own_status(self):
        self.assertEqual(self.after("on_a_new_thread(fault); sys.exit(3)").returncode, 3)

    def test_one_that_was_heard_does_not(self):
        result = self.after("fault()\ntry: doubles()\nexcept kinds.KilnFault: pass")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_the_child_of_a_fork_is_not_its_heir(self):
        child = "kinds.count(np.zeros(1, 'i8'), device='cpu'); sys.exit()"
        result = self.after(f"import os; fault()\nif not os.fork(): {child}\nprint(os.wait()[1])")
        self.assertEqual((result.returncode, result.stdout), (1, "0\n"))


if __name__ == "__main__":
    unittest.main()
