"""Kernels are compiled one by one, side by side and through a cache, and none of that shows."""

import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import textwrap
import time
import unittest
from pathlib import Path

from command import ADD, ARCH, KILN, CommandTest, needs_toolkit

TARGET = ("--arch", ARCH.split(",")[0])
CPU = ("--arch", "none")
# Each part has checks, whose messages give lines. With the edit below those pass from 9 to 10.
SPEC = """\
kernels:
  first:
    params: {x: "in f32[n]", y: "out f32[n]"}
    over: {i: n}
    body: |
      y[i] = x[i] + 1;
  second:
    params: {at: "in i32[n]", x: "in f32[m]", y: "out f32[n]"}
    body: y[i] = pick(x, at[i]) + SHIFT;
    over: {i: n}
functions:
  pick: {params: {x: "in f32[m]", at: i32}, returns: f32, body: "return sin(x[at]);"}
pipelines:
  third:
    params: {at: "in i32[n]", x: "in f32[n]", y: "out f32[n]", z: "out i32[n]"}
    body: |
      second(at, x, y);
      z = 100 / at;
constants: {SHIFT: 2}
"""
EDITED = SPEC.replace("y[i] = x[i] + 1;", "f32 v = x[i];\n\n      y[i] = v + 3;")


class WithCache(CommandTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.env = {"KILN_CACHE": str(self.cache)}
        self.write("a.yaml", SPEC)

    def built(self, *flags, **options):
        options.setdefault("env", self.env)
        self.assertEqual(self.kiln("build", "a.yaml", "-o", "out", *flags, **options).stderr, "")
        return self.contents("out")

    def entries(self):
        return set(self.cache.glob("*/*"))

    def compiled_by(self, *flags, **options):
        """The kernel of each unit that a build adds. Its files must be as with no cache."""
        before = self.entries()
        files = self.built(*flags, **options)
        self.assertEqual(files, self.built(*flags, "--no-cache", **options))
        codes = [path.read_bytes() for path in self.entries() - before]
        names = [re.search(rb"kiln_a_(first|second|third)", c) for c in codes if b"\x7fELF" in c]
        return sorted(name[1].decode() for name in names)

    def toolkit_with(self, script=""):
        """Flags for the real toolkit, behind a ptxas that first runs this for each unit."""
        report = self.kiln("doctor").stdout
        ptxas = re.search(r"(?m)^ptxas +([^\s,]+)", report)[1]
        text = f'#!/bin/sh\nif [ "$1" != --version ]; then :; {script}\nfi\nexec {ptxas} "$@"\n'
        self.write("kit/bin/ptxas", text, executable=True)
        (self.folder / "kit/nvvm/libdevice").mkdir(parents=True, exist_ok=True)
        libdevice = re.search(r"(?m)^libdevice +(.*)", report)[1]
        shutil.copy(libdevice, self.folder / "kit/nvvm/libdevice")
        return "--cuda-path", "kit", *TARGET


@needs_toolkit
class Warpgroups(WithCache):
    """ptxas may run each wgmma alone, and still succeeds."""

    SLOW = "ptxas runs each wgmma alone"
    FLAGS = ("--arch", "sm_90", "--no-cache")

    def test_the_library_keeps_its_products_in_flight(self):
        spec = """
            pipelines:
              square:
                params: {a: "in f16[200, 512]", b: "in f16[512, n]", y: "out f16[200, n]"}
                body: y = (f16)(a @ b);
            """
        self.write("square.yaml", textwrap.dedent(spec))
        text = self.kiln("explain", "square.yaml", *self.FLAGS).stdout
        self.assertIn("wgmma, 64 deep", text)
        self.assertNotIn(self.SLOW, text)

    def test_explain_passes_on_what_ptxas_says(self):
        spec = """
            kernels:
              k:
                params: {a: "in f16[64, 64]", y: "out f32[64, 64]"}
                tiles: {r: 1}
                body: y = a @ a;
            """
        message = "ptxas info : (C7514) wgmma is serialized in the function 'kiln_one_k_warpgroups'"
        kit = self.toolkit_with(f'echo "{message}" >&2')[:2]
        self.write("one.yaml", textwrap.dedent(spec))
        text = self.kiln("explain", "one.yaml", *kit, *self.FLAGS).stdout
        self.assertEqual(text.count(self.SLOW), 1)


class Jobs(WithCache):
    def test_the_bytes_do_not_depend_on_jobs(self):
        flags = (*TARGET, "--no-cache", "--emit", "ll", "-g", "--sanitize")
        self.assertEqual(self.built(*flags, "-j1"), self.built(*flags, "-j", "7"))
        self.assertFalse(self.cache.exists())

    def test_a_bad_count(self):
        for count in ("0", "-1", "two", "2x"):
            self.refused("build", "a.yaml", "-j", count, status=2, saying="a whole number from 1")

    @needs_toolkit
    def test_units_run_side_by_side_up_to_the_count(self):
        busy, met = self.folder / "busy", self.folder / "met"
        alone = f"mkdir {busy} || exit 1; sleep 0.05; rmdir {busy}"
        self.built(*self.toolkit_with(alone), "--no-cache", "-j1")
        met.mkdir()
        wait = f"until [ $(ls {met} | wc -l) -ge 3 ]; do sleep 0.01; done"
        flags = self.toolkit_with(f"touch {met}/$$; {wait}")
        self.built(*flags, "--no-cache", "-j3", timeout=120)

    @needs_toolkit
    def test_a_listing_tells_kernels_of_one_name_apart(self):
        self.write(
            "a.yaml", SPEC.replace("z = 100 / at;", "z = 100 / at;\n      y[1:] = x[:n - 1];")
        )
        ptx = self.built(*TARGET, "--emit", "ptx,cubin")[f"a.{TARGET[1]}.ptx"].decode()
        entries = re.findall(r"\.entry (kiln_a_third\w+_fast\w+)", ptx)
        self.assertEqual(
            entries, ["kiln_a_third_statement_fast0", "kiln_a_third_statement_fast0_2"]
        )

    def test_a_module_with_no_kernels(self):
        self.write("a.yaml", "constants: {N: 1}")
        self.assertEqual(self.built(*TARGET), self.built(*TARGET))


class Keys(WithCache):
    def test_an_edit_compiles_only_its_kernel(self):
        units = 1 if ARCH == "none" else 2
        self.assertEqual(set(self.compiled_by(*TARGET)), {"first", "second", "third"})
        self.assertEqual(self.compiled_by(*TARGET), [])
        self.write("a.yaml", EDITED)
        self.assertEqual(self.compiled_by(*TARGET), ["first"] * units)
        self.assertIn(b"a.yaml:11:", self.contents("out")["a.o"])
        self.write("a.yaml", EDITED.replace("kernels:\n", ADD.replace("add", "first_of_all")))
        self.assertEqual(self.compiled_by(*TARGET), ["first"] * units)

    def test_a_stub_finds_its_sizes_when_the_kernels_before_it_change(self):
        sized = """\
  second:
    sizes: {D: [2, 3]}
    params: {y: "out f32[D]"}
    over: {i: D}
    body: y[i] = D;
"""
        first = (
            'pipelines:\n  third:\n    params: {y: "out f32[n]"}\n    body: y = 1;%s\nkernels:\n'
        )
        for more in ("", " y += sum(y);"):
            self.write("a.yaml", first % more + sized)
            self.assertEqual(self.built(*CPU), self.built(*CPU, "--no-cache"))
            output = self.kiln("run", "a.yaml", "second", "D=3", "--device", "cpu", env=self.env)
            self.assertEqual(output.stdout, "y: f32[3] = [3.0, 3.0, 3.0]\n")

    def test_messages_follow_their_lines(self):
        for spec, line in ((SPEC, 12), (EDITED, 14)):
            self.write("a.yaml", spec)
            words = ("run", "a.yaml", "third", "at=[7]", "x=[1]", "--device", "cpu")
            places = (f"a.yaml:{line}:", f"a.yaml:{line - 3}:18: note: `pick` is called here")
            self.refused(*words, env=self.env, saying=places)

    def test_lines_count_only_for_a_debugger(self):
        for flags, kernels in ((["--sanitize"], {"first"}), (["-g"], {"first", "second", "third"})):
            self.write("a.yaml", SPEC)
            self.built(*CPU, *flags)
            self.write("a.yaml", EDITED)
            self.assertEqual(set(self.compiled_by(*CPU, *flags)), kernels)

    def test_what_a_kernel_reads_is_in_its_key(self):
        self.built(*CPU)
        for old, new in (("sin(", "cos("), ("SHIFT: 2", "SHIFT: 3"), ("+ SHIFT", "- SHIFT")):
            self.write("a.yaml", SPEC.replace(old, new))
            self.assertEqual(self.compiled_by(*CPU), ["second"], new)
        for factor in (2, 3):
            self.write("b.yaml", f"constants: {{FACTOR: {factor}}}")
            self.write("a.yaml", "import: [b.yaml]\n" + SPEC.replace("+ 1", "* FACTOR"))
            self.assertEqual(self.compiled_by(*CPU), ["first"])

    def test_a_body_that_an_alias_shares(self):
        for factor in (2, 3):
            spec = ADD.replace("body: c[i] += a[i];", f"body: &shared c[i] *= {factor};")
            spec += '  first: {params: {c: "inout f32[n]"}, over: {i: n}, body: *shared}\n'
            self.write("a.yaml", spec.replace("add", "second").replace("      a: in f32[n]\n", ""))
            self.assertEqual(self.compiled_by(*CPU), ["first", "second"])

    def test_options_are_in_the_key(self):
        x86 = (*CPU, "--host", "x86_64")
        self.built(*x86)
        for option in ("-DSHIFT=5", "--unchecked", "--cpu=x86-64", "--host=aarch64", "--emit=ll"):
            self.assertIn("second", self.compiled_by(*x86, option), option)

    def test_the_compiler_is_in_the_key(self):
        self.built(*CPU)
        program = Path(KILN).read_bytes()
        same, other = self.folder / "same", self.folder / "other"
        start = program.index(b"\3\0\0\0GNU\0") + 8  # of its build id
        same.write_bytes(program)
        other.write_bytes(program[:start] + bytes([program[start] ^ 1]) + program[start + 1 :])
        same.chmod(0o755)
        other.chmod(0o755)
        self.assertEqual(self.compiled_by(*CPU, program=same), [])
        self.assertIn("first", self.compiled_by(*CPU, program=other))

    @needs_toolkit
    def test_the_toolkit_is_in_the_key(self):
        self.built(*self.toolkit_with())
        self.assertEqual(self.compiled_by(*self.toolkit_with()), [])
        flags = self.toolkit_with("# another")
        self.assertEqual(self.compiled_by(*flags), ["first", "second", "third"])
        with open(self.folder / "kit/nvvm/libdevice/libdevice.10.bc", "ab") as libdevice:
            libdevice.write(bytes(4))
        self.assertEqual(self.compiled_by(*flags), ["first", "second", "third"])

    def test_explain_says_the_same_from_the_cache(self):
        cold, warm = (self.kiln("explain", "a.yaml", *TARGET, env=self.env) for _ in range(2))
        self.assertEqual(cold.stdout, warm.stdout)
        self.assertNotIn(" 0 registers", warm.stdout)


class Folder(WithCache):
    def test_where_it_is(self):
        home, base = self.folder / "home", self.folder / "base"
        for env, place in (
            ({"XDG_CACHE_HOME": str(base)}, base / "kiln"),
            ({"XDG_CACHE_HOME": "relative"}, home / ".cache/kiln"),
        ):
            self.built(*CPU, env={"KILN_CACHE": "", "HOME": str(home), **env})
            self.assertTrue(any(place.glob("*/*")))
            self.assertEqual(place.stat().st_mode & 0o077, 0)
        self.built(*CPU, env={"KILN_CACHE": "", "HOME": "", "XDG_CACHE_HOME": ""})
        self.assertEqual(set(os.listdir(self.folder)), {"a.yaml", "base", "home", "out"})

    def test_damage(self):
        def flip(path, data):
            middle = len(data) // 2
            path.write_bytes(data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :])

        right = self.built(*CPU)
        whole = {path: path.read_bytes() for path in self.entries()}
        kinds = (
            flip,
            lambda path, data: path.write_bytes(data[:-8]),
            lambda path, _: path.write_bytes(b""),
            lambda path, data: path.write_bytes(next(d for d in whole.values() if d != data)),
            lambda path, _: os.mkfifo(path),
        )
        for damage in kinds:
            for path, data in whole.items():
                path.unlink()
                damage(path, data)
            self.assertEqual(self.built(*CPU, timeout=120), right)
            self.assertEqual({path: path.read_bytes() for path in self.entries()}, whole)

    def test_recipes_whose_units_are_gone(self):
        right = self.built(*CPU)
        for path in self.entries():
            if b"\x7fELF" in path.read_bytes():
                path.unlink()
        self.assertEqual(self.built(*CPU), right)

    def test_one_that_cannot_be_written(self):
        right = self.built(*CPU, "--no-cache")
        for place in ("a.yaml", "a.yaml/under"):
            self.assertEqual(self.built(*CPU, env={"KILN_CACHE": place}), right)
        self.assertEqual((self.folder / "a.yaml").read_text(), SPEC)

    def test_one_that_is_full(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.kiln("explain", "a.yaml", *CPU, env=self.env, preexec_fn=limit_file_size)
        self.assertEqual(self.entries(), set())

    def test_it_drops_what_has_gone_unused_and_nothing_else(self):
        self.built(*CPU)
        used = self.entries()
        for path in used:
            os.utime(path, (1, 1))
        self.built(*CPU)
        for shard in range(64):
            # Two of these fill a shard to the byte. They have holes, and so take no room.
            for age, name in enumerate(("1" * 64, "2" * 64, "3" * 64 + ".draft0", "notes")):
                path = self.write(f"cache/{shard:02x}/{name}", "")
                os.truncate(path, (8 << 20) - 1)
                os.utime(path, (100 - age, 100 - age))
        before = self.entries()
        self.built(*CPU, "--untuned", "--cpu", "generic", "--host", "aarch64")
        self.assertLessEqual(used, self.entries())
        for shard in {path.parent for path in self.entries() - before}:
            left = {path.name for path in before & self.entries() - used if path.parent == shard}
            self.assertEqual(left, {"1" * 64, "notes"})

    def test_builds_that_share_it(self):
        right = self.built(*CPU, "--no-cache")
        env = {**os.environ, **self.env}
        commands = [[KILN, "build", "a.yaml", *CPU, "-o", f"out{n}"] for n in range(4)]
        builds = [subprocess.Popen(command, cwd=self.folder, env=env) for command in commands]
        self.assertEqual([build.wait() for build in builds], [0] * 4)
        self.assertEqual([self.contents(f"out{n}") for n in range(4)], [right] * 4)


@needs_toolkit
class LongBuilds(WithCache):
    def start(self, **options):
        """A build that stays in ptxas until there is a file called `go`."""
        here = self.folder
        flags = self.toolkit_with(f"touch {here}/in; until [ -e {here}/go ]; do sleep 0.02; done")
        (here / "scratch").mkdir(exist_ok=True)
        env = {**os.environ, **self.env, "TERM": "xterm", "TMPDIR": str(here / "scratch")}
        command = [KILN, "build", "a.yaml", "-o", "out", *flags]
        build = subprocess.Popen(command, cwd=here, env=env, start_new_session=True, **options)
        self.addCleanup(build.wait)
        self.addCleanup((here / "go").touch)
        while not (here / "in").exists() and build.poll() is None:
            time.sleep(0.01)
        (here / "in").unlink()
        return build

    def test_progress_is_for_a_terminal(self):
        piped = self.start(stderr=subprocess.PIPE)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        shown = self.start(stderr=terminal)
        self.assertRegex(os.read(screen, 1000), rb"^\rkiln: a: [0-3] of 4 compiled")
        (self.folder / "go").touch()
        self.assertEqual((piped.communicate()[1], piped.returncode, shown.wait()), (b"", 0, 0))
        self.assertTrue(os.read(screen, 1000).endswith(b"\r\x1b[K"))
        os.close(terminal)

    def test_an_interrupt_leaves_nothing(self):
        build = self.start(stderr=subprocess.PIPE)
        os.killpg(build.pid, signal.SIGTERM)
        self.assertEqual((build.communicate()[1], build.returncode), (b"", -signal.SIGTERM))
        self.assertEqual(os.listdir(self.folder / "scratch"), [])
        self.assertEqual([path for path in self.entries() if path.suffix], [])
        self.assertFalse((self.folder / "out").exists())

    def test_a_signal_that_is_ignored(self):
        build = self.start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        os.killpg(build.pid, signal.SIGHUP)
        time.sleep(0.2)
        (self.folder / "go").touch()
        self.assertEqual(build.wait(), 0)


if __name__ == "__main__":
    unittest.main()
