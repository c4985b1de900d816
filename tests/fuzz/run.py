"""Seeds a fuzzer and runs it. For the checker's, then builds what `kiln check` accepts."""

import argparse
import ast
import io
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
LONGEST_INPUT = 3000
# Without --seconds, each fuzzer makes this many runs from a fixed seed.
QUICK_RUNS = {"spec": 3000, "check": 500, "json": 10000, "npy": 10000}
QUICK_BUILDS = 4

# The elements of values.c, in its order.
PAIR = np.dtype([("a", "?"), ("b", "u2", 2)], align=True)
NEST = np.dtype([("p", PAIR, 2), ("z", "c8")], align=True)
SCALARS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8", "c8", "c16"]
ELEMENTS = [*SCALARS, PAIR, NEST, ("f4", 4)]


def specs():
    for folder in ("specs", "tests/diagnostics", "tests/fuzz", "tools/bench/kernels"):
        for path in sorted((SOURCE / folder).rglob("*.yaml")):
            yield re.sub(r" *(#|//) .*", "", path.read_text()).encode()
    for page in sorted((SOURCE / "docs").glob("*.md")):
        for snippet in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL):
            yield snippet.encode()


def pieces(spec):
    """Each kernel and pipeline of a long spec, with only the declarations that it needs."""
    entries = {}
    for section, text in re.findall(r"^(\w+):\n((?:  .*\n)+)", spec, re.MULTILINE):
        for entry, name in re.findall(r"^(  (\w+):.*\n(?:   .*\n)*)", text, re.MULTILINE):
            entries[name] = section, entry
    for name in [name for name in entries if entries[name][0] in ("kernels", "pipelines")]:
        needed, sections = [name], {}
        for section, entry in map(entries.get, needed):
            needed += sorted(entries.keys() & set(re.findall(r"\w+", entry)) - set(needed))
            sections[section] = sections.get(section, "") + entry
        yield "".join(f"{section}:\n{text}" for section, text in sections.items()).encode()


def specs_in_tests():
    for folder in ("tests/pipelines", "tests/execute"):
        for path in sorted((SOURCE / folder).glob("test_*.py")):
            nodes = ast.walk(ast.parse(path.read_text()))
            texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
            yield from pieces("".join(textwrap.dedent(t) for t in texts if "body:" in str(t)))


def spec_seeds():
    text = "kernels:\n  k: &k {doc: !!str \"\\u00e9\\\n a\", body: 'x;\n\n y;'}\n  l: {<<: *k}\n"
    yield from (text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be"))
    yield b"%YAML 1.1\r\n---\r\nfunctions:\r\n  f:\r\n    body: >2-\r\n      a;\r\n\tb;\r\n...\r\n"
    yield json.dumps({"kernels": {"k": {"doc": "\U0001f525", "body": "a;\nb;"}}}).encode()
    yield from specs()


def check_seeds():
    yield from (spec for spec in specs() if b"import:" not in spec)
    yield from specs_in_tests()


def json_seeds():
    pair = {"a": True, "b": [1, 2]}
    values = [True, *[7] * 8, *[-1.5e-3] * 4, [1, 2], [float("nan"), float("inf")]]
    values += [pair, {"p": [pair, pair], "z": 1}, [1, 2, 3, 4]]
    for kind, value in enumerate(values):
        for rank in range(3):
            yield bytes([kind + rank * len(ELEMENTS)]) + json.dumps(value).encode()
            value = [value, value]
    yield bytes([SCALARS.index("u1") + len(ELEMENTS)]) + json.dumps("a\n\U0001f525").encode()


def npy_seeds():
    for kind, element in enumerate(ELEMENTS):
        for rank, order, version in ((0, "C", 1), (1, "C", 2), (2, "F", 3)):
            array = np.zeros((2, 3)[:rank], np.dtype(element).newbyteorder("<>"[rank % 2]), order)
            stream = io.BytesIO()
            np.lib.format.write_array(stream, array, (version, 0))
            yield bytes([kind + rank * len(ELEMENTS)]) + stream.getvalue()


SEEDS = {"spec": spec_seeds, "check": check_seeds, "json": json_seeds, "npy": npy_seeds}


def child_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(program, name, folder, seconds, word):
    """Returns whether nothing was found."""
    seeds = [seed for seed in SEEDS[name]() if len(seed) <= LONGEST_INPUT and word in seed]
    if not seconds and name == "check":
        seeds.sort(key=len)
        seeds, longer = seeds[:60], seeds[60:]
        for key, count in ((b"pipelines:", 20), (b"tiles:", 8)):
            seeds += [seed for seed in longer if key in seed][:count]
    for part in ("seeds", "corpus"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / "seeds" / str(number)).write_bytes(seed)
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={QUICK_RUNS[name]}", "-seed=1"]
    limits = [f"-max_len={LONGEST_INPUT}", "-timeout=120", "-rss_limit_mb=2000"]
    options = [*limits, "-entropic_scale_per_exec_time=1", f"-artifact_prefix={folder}/"]
    # Deep nesting needs more stack than a main thread has; `kiln` makes a thread with more.
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20 if most < 0 else most, most))
    command = [program, *length, *options, folder / "corpus", folder / "seeds"]
    if seconds:  # an input that calls the library takes too long for a quick run
        os.environ["KILN_FUZZ_STD"] = str(SOURCE / "specs/std")
    with open(folder / "log", "w") as log:
        status = subprocess.run(command, stderr=log, check=False).returncode
    lines = (folder / "log").read_text(errors="replace").splitlines()
    summary = [line for line in lines if re.match(r"#\d+\s+DONE|Done", line)]
    print(*(lines[-80:] if status else summary), sep="\n")
    print(f"{child_seconds():.0f} s of CPU time")
    return status == 0


def build_accepted(folder, most):
    """Returns whether `kiln build` compiled each input that `kiln check` accepts."""
    kiln = os.environ["KILN"]
    paths = sorted(str(path) for path in (folder / "corpus").iterdir())
    paths = [path for path in paths if re.search(rb"kernels:|pipelines:", Path(path).read_bytes())]
    paths = [path for path in paths if b"import" not in Path(path).read_bytes()]
    checked = subprocess.run([kiln, "check", "--diagnostics", "json", *paths], capture_output=True)
    refused = {
        found["file"] for found in json.loads(checked.stderr) if found["severity"] == "error"
    }
    accepted = [path for path in paths if path not in refused][:most]
    command = [kiln, "build", "--arch", os.environ.get("KILN_ARCH", "none"), "-o", folder / "out"]
    failed = [path for path in accepted if subprocess.run([*command, path], check=False).returncode]
    print(f"built {len(accepted) - len(failed)} of {len(accepted)} accepted specs", *failed)
    return accepted and not failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="fuzz_spec, fuzz_check, fuzz_json or fuzz_npy")
    parser.add_argument("--seconds", type=int, help="run this long, from a random seed")
    parser.add_argument("--keep", type=Path, help="a folder for the corpus, log and findings")
    parser.add_argument("--only", default="", help="take the seeds with this text, as in tiles:")
    arguments = parser.parse_args()
    name = arguments.program.name.removeprefix("fuzz_")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        passed = fuzz(arguments.program, name, folder, arguments.seconds, arguments.only.encode())
        if passed and name == "check":
            passed = build_accepted(folder, None if arguments.seconds else QUICK_BUILDS)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
