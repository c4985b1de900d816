"""The training example, which fails unless its losses follow those of plain PyTorch."""

import os
import socket
import subprocess
import sys
import unittest

from command import SOURCE
from tensors import DEVICE, on_a_gpu

TRAIN = SOURCE / "specs/examples/training/train.py"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Training(unittest.TestCase):
    def expect_ranks(self, count, *words):
        env = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        result = subprocess.run([sys.executable, *words], env=env, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn(f"With {count} ranks, the losses are at most", result.stdout)

    def test_one_process(self):
        self.expect_ranks(1, TRAIN, "--device", DEVICE)

    @on_a_gpu
    def test_compiled(self):
        self.expect_ranks(1, TRAIN, "--device", DEVICE, "--compile")

    @unittest.skipUnless(DEVICE == "cpu", "it runs on the CPU")
    def test_two_processes_under_torchrun(self):
        torchrun = ["-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2"]
        addresses = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1"]
        self.expect_ranks(2, *torchrun, *addresses, f"--master-port={free_port()}", TRAIN)


if __name__ == "__main__":
    unittest.main()
