"""The PTX has none of the instructions that ptxas is known to get wrong."""

import re
import runpy

from harness import SOURCE
from listing import Listing

spec = str(runpy.run_path(SOURCE / "tests/execute/test_detours.py")["module"])
listing = Listing(spec, architectures="sm_75,sm_90")
DETOURS = {
    "rest": "shr.u64 upper",
    "far_shift": "shl.b64 most",
    "negated": "not.b32 flipped",
    "low_bits": "cvt.u32.u64 low0",
    "shorts": "not.b16 flipped",
    "products": "shf.l.clamp.b32",
    "short_products": "shf.l.clamp.b32 wide",
}


def test_each_kernel_takes_its_detour():
    for kernel, instruction in DETOURS.items():
        assert instruction in listing.entry(kernel) + listing.entry(kernel, "general"), kernel


def test_no_trap_is_left():
    trap = r"mov\.b64\s+\{\S+, %.*|shl\.b64 .*, 31;|(?:neg|abs)\.s16.*"
    trap += r"|\tst\.\S+(?:8 .*\].*%r|16 .*\].*%r[d\d]|32 .*\].*%rd).*"
    for architecture in ("sm_75", "sm_90"):
        assert not re.findall(trap, listing.text(f".{architecture}.ptx"))
