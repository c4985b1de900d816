"""What `kiln build` writes, and how its options change that."""

import json
import os
import re
import shutil
import struct
import subprocess
import unittest

from command import ADD, ARCH, KILN, KINDS, CommandTest, needs_toolkit

CPU = ("--arch", "none")
GPU = ("--arch", ARCH)
FACTOR = "constants: {FACTOR: 2}\n"
SCALED = ADD.replace("a[i];", "FACTOR * a[i];")


class Outputs(CommandTest):
    def test_header_and_object(self):
        self.write("my-sum.yaml", ADD)
        result = self.kiln("build", "my-sum.yaml", "-o", "deep/er", *CPU)
        self.assertEqual(result.stdout + result.stderr, "")
        self.assertEqual(set(self.contents("deep/er")), {"my_sum.h", "my_sum.o"})
        self.kiln("build", "my-sum.yaml", *CPU)
        self.assertIn("my_sum_add", (self.folder / "my_sum.h").read_text())

    @needs_toolkit
    def test_emit_for_the_default_architectures(self):
        self.write("a.yaml", ADD)
        self.kiln("build", "a.yaml", "-oout", "--emit", "ptx,ll,cubin,json", "--host=x86_64")
        files = self.contents("out")
        targets = ("sm_75", "sm_80", "sm_90")
        for_gpus = {f"a.{target}.{kind}" for target in targets for kind in ("ptx", "ll", "cubin")}
        self.assertEqual(set(files), {"a.h", "a.o", "a.json", "a.x86_64.ll"} | for_gpus)
        for target in targets:
            self.assertIn(f".target {target}".encode(), files[f"a.{target}.ptx"])
            self.assertNotIn(b"\0", files[f"a.{target}.ptx"])
            self.assertIn(files[f"a.{target}.cubin"], files["a.o"])

    @needs_toolkit
    def test_every_architecture(self):
        self.write("a.yaml", ADD)
        names = [f"sm_{n}" for n in (120, 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 121, 75)]
        self.kiln("build", "a.yaml", "-o", "out", "--emit=cubin", "--arch", ",".join(names))
        cubins = {name for name in self.contents("out") if name.endswith(".cubin")}
        self.assertEqual(cubins, {f"a.{name}.cubin" for name in names})

    @needs_toolkit
    def test_the_oldest_and_the_newest_ptx_are_embedded(self):
        self.write("a.yaml", ADD)
        self.kiln("build", "a.yaml", "--arch", "sm_90,sm_75,sm_80")
        targets = re.findall(rb"\n\.target (\w+)", (self.folder / "a.o").read_bytes())
        self.assertEqual(targets, [b"sm_75", b"sm_90"])

    def test_the_interface(self):
        self.kiln("build", KINDS, "--emit", "json", *CPU)
        interface = json.loads((self.folder / "kinds.json").read_text())
        kernels = {kernel["instance"]: kernel for kernel in interface["kernels"]}
        saxpy = kernels["saxpy_f64"]
        self.assertEqual((saxpy["types"], saxpy["geometry"]), ({"T": "f64"}, "over"))
        self.assertEqual(
            [
                (p["name"], p["access"], p["rank"], p["element"]["numpy"])
                for p in saxpy["parameters"]
            ],
            [("a", "value", 0, "f8"), ("x", "in", 1, "f8"), ("y", "inout", 1, "f8")],
        )
        self.assertIn(saxpy["symbol"].encode(), (self.folder / "kinds.o").read_bytes())
        self.assertEqual(kernels["place"]["geometry"], "caller")
        [particle] = interface["structs"]
        self.assertEqual([field["offset"] for field in particle["fields"]], [0, 8, 16])
        candidates = {each["type"]: each["candidates"] for each in interface["functions"]}
        self.assertEqual({c["name"] for c in candidates["fn(i32) -> i32"]}, {"twice", "thrice"})

    def test_the_same_bytes_in_any_folder(self):
        for folder in ("one", "a much longer name"):
            self.write(f"{folder}/a.yaml", "import: [util.yaml]\n" + SCALED)
            self.write(f"{folder}/util.yaml", FACTOR)
        flags = (*GPU, "--emit", "ll,json", "--no-cache")
        self.kiln("build", "a.yaml", "-o", "../first", *flags, cwd=self.folder / "one")
        self.kiln("build", self.folder / "a much longer name/a.yaml", "-o", "second", *flags)
        self.assertEqual(self.contents("first"), self.contents("second"))

    def test_hosts(self):
        self.write("a.yaml", ADD)
        for host, machine in (("x86_64", 62), ("aarch64", 183)):
            self.kiln("build", "a.yaml", "--host", host, *CPU)
            header = (self.folder / "a.o").read_bytes()[:20]
            self.assertEqual(struct.unpack("<4s14xH", header), (b"\x7fELF", machine))

    def test_each_option_reaches_the_code(self):
        self.write("a.yaml", FACTOR + SCALED.replace("a[i];", "a[i + 1];"))
        options = ["", "-DFACTOR=3", "--unchecked", "--untuned", "--cpu=x86-64"]
        objects = {}
        for option in options:
            self.kiln("build", "a.yaml", "--host", "x86_64", *CPU, *option.split())
            same = objects.setdefault((self.folder / "a.o").read_bytes(), option)
            self.assertEqual(same, option)

    def test_only_some_kernels(self):
        def built(spec, words):
            self.kiln("build", spec, "--only", words, "--emit", "json", "-o", words, *CPU)
            [interface] = (self.folder / words).glob("*.json")
            return json.loads(interface.read_text())["kernels"]

        generic = (
            "{types: {T: [i32, f32]}, params: {y: 'out T[n]'}, over: {i: n}, body: 'y[i] = 1;'}"
        )
        self.write("a.yaml", f"kernels: {{one: &k {generic}, two: *k, three: *k}}")
        for words, count in (("one", 2), ("f32", 3), ("two_i32", 1), ("one,f32", 4)):
            self.assertEqual(len(built("a.yaml", words)), count, words)
        self.assertNotIn("a_one", (self.folder / "two_i32/a.h").read_text())
        self.assertEqual(len(built("std/reduce", "sum_f32")), 1)
        self.refused("build", "a.yaml", "--only", "thre", *CPU, saying="did you mean 'three'?")

    def test_import_paths(self):
        self.write("a.yaml", "import: [util.yaml]\n" + SCALED)
        self.write("lib/util.yaml", FACTOR)
        self.refused("build", "a.yaml", *CPU, saying="util.yaml")
        self.kiln("build", "a.yaml", "-I", "elsewhere", "-Ilib", *CPU)

    def test_std_is_found_beside_a_moved_compiler(self):
        self.write("tree/share/kiln/std/mine.yaml", ADD)
        (self.folder / "tree/bin").mkdir()
        (self.folder / "link").symlink_to(shutil.copy(KILN, self.folder / "tree/bin"))
        self.kiln("build", "std/mine", "-o", "out", *CPU, program=self.folder / "link")
        self.assertEqual(set(self.contents("out")), {"mine.h", "mine.o"})
        self.refused(
            *("build", "std/mine", "--python", *CPU),
            program=self.folder / "link",
            saying="keep the folders of the installation together",
        )


class Depfile(CommandTest):
    def make(self, *words):
        return subprocess.run(["make", *words], cwd=self.folder, capture_output=True).returncode

    @unittest.skipUnless(shutil.which("make"), "make is not installed")
    def test_make_understands_awkward_paths(self):
        awkward = "a b#c$d:e%f|g é"
        self.write("a.yaml", "import: [util.yaml]\n" + SCALED)
        util = self.write(f"{awkward}/util.yaml", FACTOR)
        self.kiln("build", "a.yaml", "-I", awkward, "-o", "o ut", "--depfile", "a.d", *CPU)
        self.write("Makefile", "o\\ ut/a.o:\n\ttouch rebuilt\ninclude a.d\n")
        self.assertEqual(self.make("-q"), 0)
        later = (self.folder / "o ut/a.o").stat().st_mtime + 2
        os.utime(util, (later, later))
        self.assertEqual(self.make("-q"), 1)
        util.unlink()
        self.assertEqual(self.make(), 0)
        self.assertTrue((self.folder / "rebuilt").exists())

    @unittest.skipUnless(shutil.which("ninja"), "Ninja is not installed")
    def test_ninja_understands_awkward_paths(self):
        self.write("a.yaml", "import: [util.yaml]\n" + SCALED)
        util = self.write("a b#c$d é/util.yaml", FACTOR)
        rule = f"'{KILN}' build $in -I 'a b#c$$d é' --depfile a.d --arch none\n  depfile = a.d"
        self.write("build.ninja", f"rule kiln\n  command = {rule}\nbuild a.o a.h: kiln a.yaml\n")

        def has_work():
            return "no work" not in subprocess.check_output("ninja", cwd=self.folder, text=True)

        self.assertEqual([has_work(), has_work()], [True, False])
        later = (self.folder / "a.o").stat().st_mtime + 2
        os.utime(util, (later, later))
        self.assertTrue(has_work())

    def test_paths_that_make_cannot_spell(self):
        for folder in ("a\nb", "a;b", "a=b"):
            self.write(f"{folder}/a.yaml", ADD)
            words = ("build", f"{folder}/a.yaml", "-o", "out", "--depfile", "a.d", *CPU)
            self.refused(*words, saying="a depfile cannot name")
        self.assertFalse((self.folder / "out").exists())

    def test_a_pipe_is_written_to(self):
        self.write("a.yaml", ADD)
        rules = self.kiln("build", "a.yaml", "--depfile", "/dev/stdout", *CPU).stdout
        self.assertEqual(rules, "a.o a.h: \\\n  a.yaml\n")


class Refusals(CommandTest):
    def test_a_damaged_libdevice(self):
        self.write("sine.yaml", ADD.replace("a[i];", "sin(a[i]);"))
        self.write("kit/bin/ptxas", "#!/bin/sh\n", executable=True)
        self.write("kit/nvvm/libdevice/libdevice.10.bc", "not bitcode")
        words = ("build", "sine.yaml", "--cuda-path", "kit", "--arch", "sm_90")
        self.refused(*words, saying=["cannot read libdevice", "reinstall the CUDA toolkit"])

    def test_a_missing_toolkit(self):
        self.write("a.yaml", ADD)
        words = ("build", "a.yaml", "--cuda-path", "kit")
        self.refused(*words, saying=["ptxas", "looked under kit", "--arch none"])
        self.write("kit/bin/ptxas", "#!/bin/sh\n", executable=True)
        self.refused(*words, saying=["libdevice", "--arch none"])
        self.kiln(*words, *CPU)

    def test_a_folder_that_cannot_be_written(self):
        self.write("a.yaml", ADD)
        self.refused("build", "a.yaml", "-o", "a.yaml/out", *CPU, saying="Not a directory")
        self.refused("build", "a.yaml", "-o", "/proc", *CPU, saying=["/proc/a.o", "can write to"])

    def test_a_spec_is_never_overwritten(self):
        text = json.dumps({"constants": {"N": 1}})
        spec = self.write("a.json", text)
        self.refused("build", "a.json", "--emit", "json", *CPU, saying="would destroy a spec")
        self.assertEqual(spec.read_text(), text)


if __name__ == "__main__":
    unittest.main()
