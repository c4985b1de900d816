"""What the tests with PyTorch share. Importing it skips them where there is none."""

import os
import sys
import unittest

try:
    import torch
except ImportError:
    print("skipped: PyTorch is not installed")
    sys.exit(77)

DEVICE = os.environ["KILN_DEVICE"]
on_a_gpu = unittest.skipUnless(DEVICE == "cuda", "the CPU has no streams")


def floats(count):
    return torch.arange(count, dtype=torch.float32, device=DEVICE)


def leaves(*shapes, dtype=torch.float64):
    torch.manual_seed(len(shapes))
    return [torch.randn(shape, dtype=dtype).to(DEVICE).requires_grad_() for shape in shapes]
