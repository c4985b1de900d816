"""Which files Kiln replaces, which it refuses to, and what a replaced one keeps."""

import os
import stat
import struct
import subprocess
import unittest

import numpy as np
from command import ADD, ARCH, CommandTest

CPU = ("--arch", "none")
GPU = ARCH.split(",")[0]
EVERYTHING = ("--python", "--depfile=out/m.d", "-o", "out", "--arch", GPU)
EVERYTHING += ("--emit", "ll,json" if GPU == "none" else "ptx,cubin,ll,json")

PAIR = """\
import: [util.yaml]
kernels:
  pair:
    params: {x: "in i32[n]", a: "out i32[n]", b: "inout i32[n]"}
    over: {i: n}
    body: |
      a[i] = x[i] + STEP;
      b[i] += x[i];
"""


class FilesTest(CommandTest):
    def refused_untouched(self, *words, **options):
        before = self.contents("."), sorted(self.folder.rglob("*"))
        self.refused(*words, **options)
        self.assertEqual((self.contents("."), sorted(self.folder.rglob("*"))), before)


class Building(FilesTest):
    def setUp(self):
        super().setUp()
        self.write("m.yaml", ADD)

    def test_every_output_replaces_its_own_kind_and_nothing_else(self):
        self.write("empty.yaml", "module: m\nconstants: {N: 1}\n")
        for spec, *flags in (["empty.yaml"], ["m.yaml", "-g"], ["m.yaml"]):
            self.kiln("build", spec, *flags, *EVERYTHING)
        names = list(self.contents("out"))
        for name in names:
            self.write(f"out/{name}", "mine\n")
        saying = [f"would replace out/{name}, which Kiln did not write" for name in names]
        self.refused_untouched("build", "m.yaml", *EVERYTHING, saying=saying, errors=len(names))

    def test_the_marks_of_the_first_release(self):
        earlier = {
            "m.h": "/* Module m, which kiln made from m.yaml. Edit that, not this.\n */\n",
            "m.o": "\x7fELF\0kiln_rt_libkiln_of_version_0_1_0_build_0\0",
            "m.d": "out/m.o out/m.h: \\\n  m.yaml \\\n  a\\ b/util.yaml\na\\ b/util.yaml:\n",
            "m.json": '{\n  "module": "m",\n  "abi": 1,\n  "structs": [],\n',
            "m/__init__.py": '"""The kernels of m. Written by `kiln build --python`; do not edit.',
            "m/_kiln/__init__.py": '"""What a package from `kiln build --python` is built on.',
            "m/_kiln/arrays.py": "import sys\n",
            "m/libm.so": "\x7fELF\0kiln_python_launch_function\0",
        }
        for name, text in earlier.items():
            self.write(f"out/{name}", text)
        self.kiln("build", "m.yaml", *EVERYTHING)
        now = self.contents("out")
        self.assertEqual([name for name, text in earlier.items() if now[name] == text.encode()], [])

    def test_files_that_only_look_like_outputs(self):
        self.kiln("build", "m.yaml", "-o", "out", *CPU)
        self.write(
            "m.c", '#include "out/m.h"\nint f(kiln_f32_1d x) { return m_add(NULL, x, x); }\n'
        )
        compile_it = [os.environ["CC"], "-c", "m.c", "-I", os.environ["KILN_INCLUDE"]]
        subprocess.run(compile_it, cwd=self.folder, check=True)
        self.write("m.h", "/* Wraps: Module m, which kiln made from m.yaml. */\n")
        self.write("Makefile", "m.o m.h: \\\n  m.yaml\n\tkiln build m.yaml\n")
        words = ("build", "m.yaml", "--depfile", "Makefile", *CPU)
        saying = ["replace m.o", "replace m.h", "replace Makefile"]
        self.refused_untouched(*words, saying=saying, errors=3)

    def test_a_file_behind_a_link_or_a_folder_that_is_not_there_yet(self):
        self.write("m.h", "mine\n")
        self.refused_untouched("build", "m.yaml", "-o", "new/..", *CPU, saying="did not write")
        (self.folder / "out").mkdir()
        (self.folder / "out/m.h").symlink_to("../m.h")
        self.refused_untouched("build", "m.yaml", "-o", "out", *CPU, saying="did not write")

    def test_the_depfile_lands_on_nothing(self):
        (self.folder / "ahead").symlink_to("m.h")
        for path in ("m.h", "./new/../m.h", self.folder / "m.h", "ahead"):
            words = ("build", "m.yaml", "--depfile", path, *CPU)
            self.refused_untouched(*words, saying="would destroy the header")
        os.link(self.folder / "m.yaml", self.folder / "twin")
        words = ("build", "m.yaml", "--depfile", "twin", *CPU)
        self.refused_untouched(*words, saying=["would destroy a spec", "same file as m.yaml"])

    def test_an_empty_file_is_replaced_and_a_link_stays_a_link(self):
        self.write("m.d", "")
        (self.folder / "m.h").symlink_to("elsewhere.h")
        for _ in range(2):
            self.kiln("build", "m.yaml", "--depfile", "m.d", *CPU)
            self.assertTrue((self.folder / "m.h").is_symlink())
        self.assertIn("m_add", (self.folder / "elsewhere.h").read_text())
        self.assertIn("m.yaml", (self.folder / "m.d").read_text())

    def test_links_in_a_ring(self):
        (self.folder / "m.h").symlink_to("m.h")
        self.refused_untouched("build", "m.yaml", *CPU, saying="Too many levels")

    def test_modes_are_kept(self):
        self.kiln("build", "m.yaml", "--depfile", "m.d", *CPU, umask=0o027)
        modes = {"m.h": 0o600, "m.o": 0o775, "m.d": 0o444}
        for name, mode in modes.items():
            self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), 0o640)
            (self.folder / name).chmod(mode)
        self.kiln("build", "m.yaml", "--depfile", "m.d", *CPU, umask=0o027)
        now = {name: stat.S_IMODE((self.folder / name).stat().st_mode) for name in modes}
        self.assertEqual(now, modes)

    def test_an_access_list_is_kept(self):
        self.kiln("build", "m.yaml", *CPU)
        # The owner and one more user may read, and the group may not, though the mode says 640.
        entries = [(1, 6, -1), (2, 4, os.getuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
        access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
        try:
            os.setxattr(self.folder / "m.h", "system.posix_acl_access", access)
        except OSError:
            self.skipTest("this file system has no access lists")
        self.kiln("build", "m.yaml", *CPU)
        self.assertEqual(os.getxattr(self.folder / "m.h", "system.posix_acl_access"), access)

    def test_python_sees_each_quick_rebuild(self):
        self.write("m.yaml", "constants: {N: 1}\n")
        seconds = set()
        for value in range(3):
            self.kiln("build", "m.yaml", f"-DN={value}", "--python", *CPU)
            seconds.add(int((self.folder / "m/__init__.py").stat().st_mtime))
        self.assertEqual(len(seconds), 3)


class Saving(FilesTest):
    RUN = ("run", "m.yaml", "pair", "x=@x.npy", "b=@b.npy", "--device=cpu")

    def setUp(self):
        super().setUp()
        self.write("m.yaml", PAIR)
        self.write("util.yaml", "constants: {STEP: 1}\n")
        np.save(self.folder / "x.npy", np.array([1, 2], "i4"))
        np.save(self.folder / "b.npy", np.array([10, 20], "i4"))

    def test_two_outputs_in_one_file(self):
        (self.folder / "ahead").symlink_to("o.npy")
        (self.folder / "here").symlink_to(".")
        for other in ("o.npy", "new/../o.npy", "ahead", "here/o.npy"):
            words = (*self.RUN, "--save=a=o.npy", f"--save=b={other}")
            self.refused_untouched(*words, saying="would destroy the value of a")
        os.link(self.write("o.npy", "old"), self.folder / "twin")
        self.refused_untouched(*self.RUN, "--save=a=o.npy", "--save=b=twin", saying="same file")
        self.kiln(*self.RUN, "--save=a=/dev/null", "--save=b=/dev/null")

    def test_an_output_on_an_input(self):
        inputs = {"m.yaml": "a spec", "util.yaml": "a spec", "./x.npy": "the value of x"}
        for path, role in {**inputs, "b.npy": "the value of b"}.items():
            self.refused_untouched(*self.RUN, f"--save=a={path}", saying=f"would destroy {role}")

    def test_an_output_on_what_is_printed(self):
        with open(self.folder / "o.npy", "w") as printed:
            self.refused(*self.RUN, "--save=a=o.npy", stdout=printed, saying="what is printed")
            self.kiln(*self.RUN, "--save=a=/dev/stdout", "--save=b=p.npy", stdout=printed)
        self.assertEqual(np.load(self.folder / "o.npy").tolist(), [2, 3])

    def test_a_named_file_is_replaced_and_a_buffer_is_updated_in_place(self):
        self.write("notes", "mine").chmod(0o600)
        self.kiln(*self.RUN, "--save=a=notes", "--save=b=b.npy")
        self.assertEqual(np.load(self.folder / "notes").tolist(), [2, 3])
        self.assertEqual(np.load(self.folder / "b.npy").tolist(), [11, 22])
        self.assertEqual(stat.S_IMODE((self.folder / "notes").stat().st_mode), 0o600)


if __name__ == "__main__":
    unittest.main()
