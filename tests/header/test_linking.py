"""Objects in users' programs and shared libraries, on the device that KILN_DEVICE names."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from command import ARCH, CommandTest

FLAGS = shlex.split(os.environ["KILN_CFLAGS"])
INCLUDE = os.environ["KILN_INCLUDE"]
LIBRARY = os.environ["KILN_LIBRARY"]
TARGET = ARCH if os.environ["KILN_DEVICE"] == "cuda" else "none"

SPEC = """\
constants:
  VALUE: 1
  TABLE: {type: "i32[2]", value: [1, 2]}
kernels:
  give:
    params:
      result: out i32[]
    over: {i: 1}
    body: result = VALUE;
"""

# Defines NAME(), which returns what the kernel of MODULE gives.
CALLER = """\
#include "MODULE.h"
int NAME(void) {
    kiln_queue *queue;
    kiln_i32_0d result;
    int32_t value = -1;
    if (kiln_open(&queue, NULL) || kiln_alloc(queue, &result) || MODULE_give(queue, result) ||
        kiln_download(queue, &value, result, 1) || kiln_close(queue))
        return -1;
    return value;
}
"""

PRINTS_TWO = """\
#include <stdio.h>
int one(void), two(void);
int main(void) { printf("%d %d", one(), two()); }
"""


class LinkTest(CommandTest):
    def module(self, folder, *options, name="m", spec=SPEC):
        self.write(f"{name}.yaml", spec)
        self.kiln("build", f"{name}.yaml", "-o", folder, "--arch", TARGET, *options)
        return f"{folder}/{name}.o"

    def caller(self, name, folder, module="m"):
        text = CALLER.replace("NAME", name).replace("MODULE", module)
        return self.write(f"{folder}/{name}.c", text)

    def tool(self, *command, succeeds=True):
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode == 0, succeeds, f"{command}\n{result.stderr[:3000]}")
        return result.stdout if succeeds else result.stderr

    def link(self, *words, library=LIBRARY, compiler="CC", **options):
        command = [os.environ[compiler], *FLAGS, "-I", INCLUDE, *words, "-xnone", library]
        return self.tool(*command, "-lm", "-lpthread", "-ldl", **options)


HALVES = """\
kernels:
  convert:
    params: {h: "inout f16[m]", wide: "out f32[m]", x: "in f32[n]", narrow: "out f16[n]"}
    over: {i: n}
    body: |
      if (i < m) wide[i] = h[i];
      narrow[i] = (f16)x[i];
  mixed:
    params: {a: f16, h: "inout f16[n]", d: "inout f64[n]", k: "inout i64[n]"}
    requires: [a > 0]
    threads: 32
    body: |
      i64 i = get_global_id(0);
      h[i] = h[i] < a ? -h[i] : (f16)max(abs(h[i]), (f16)d[i]);
      atomic_add(h[0], (f16)k[i]);
      atomic_sub(h[1], warp_max(h[i]));
      d[i] = h[i];
      k[i] = (i64)h[i] + isnan(h[i]);
"""


class OlderCompilers(LinkTest):
    def test_f16_needs_nothing_of_libgcc(self):
        for cpu in ("x86-64", "x86-64-v2", "x86-64-v3"):
            for flags in ((), ("-g", "--sanitize")):
                built = self.module("out", "--host=x86_64", f"--cpu={cpu}", *flags, spec=HALVES)
                needed = re.findall(rb"__[a-z]+hf[a-z]*\d?", (self.folder / built).read_bytes())
                self.assertEqual(needed, [], (cpu, flags))

    @unittest.skipUnless(platform.machine() == "x86_64", "the conversions are for x86")
    def test_f16_is_converted_as_numpy_does(self):
        halves = np.arange(1 << 16, dtype="u2").view("f2")
        # Each f16, each point halfway between two, their neighbours, and a sweep of all f32.
        exact = halves.astype("f4")
        with np.errstate(all="ignore"):
            halfway = np.append((exact[1:] + exact[:-1]) / 2, np.float32([65520, -65520]))
            near = [
                each.view("u4") + step
                for each in (exact, halfway)
                for step in np.uint32([0, 1, 2**32 - 1])
            ]
            x = np.concatenate([*near, np.arange(0, 1 << 32, 9973, dtype="u4")]).view("f4")
            expected = {"wide": exact, "narrow": x.astype("f2")}
        np.save(self.folder / "h.npy", halves)
        np.save(self.folder / "x.npy", x)
        words = ("h=@h.npy", "x=@x.npy", "--save=wide=wide.npy", "--save=narrow=narrow.npy")
        spec = self.write("m.yaml", HALVES)
        self.kiln("run", spec, "convert", *words, "--device=cpu", "--cpu=x86-64")
        for name, values in expected.items():
            found = np.load(self.folder / f"{name}.npy")
            np.testing.assert_array_equal(found, values)
            np.testing.assert_array_equal(np.signbit(found), np.signbit(values))


class Together(LinkTest):
    def test_one_header_in_two_files(self):
        callers = [self.caller(name, "out") for name in ("one", "two")]
        self.link(self.write("main.c", PRINTS_TWO), *callers, self.module("out"))
        self.assertEqual(self.tool("./a.out"), "1 1")

    def test_two_shared_libraries_with_one_kernel_name(self):
        # The specs differ only in a body, so the symbols are the same too.
        for name, body in (("one", "VALUE;"), ("two", "VALUE + 1;")):
            module = self.module(name, spec=SPEC.replace("VALUE;", body))
            shared = ["-shared", "-fPIC", "-Wl,-z,text", "-o", f"lib{name}.so"]
            self.link(*shared, self.caller(name, name), module)
            self.assertNotIn("_m_give", self.tool("nm", "-D", f"lib{name}.so"))
        self.link(self.write("main.c", PRINTS_TWO), "./libone.so", "./libtwo.so")
        self.assertEqual(self.tool("./a.out"), "1 2")

    def test_a_program_and_its_library_each_with_libkiln(self):
        # Each uses parts that the other does not, on the same buffer.
        library = """\
#include "m.h"
int give(kiln_queue *queue, kiln_i32_0d result) { return m_give(queue, result); }
"""
        main = """\
#include <kiln.h>
#include <stdio.h>
int give(kiln_queue *, kiln_i32_0d);
int main(void) {
    kiln_queue *queue;
    kiln_i32_0d result;
    int32_t value = 0;
    if (kiln_open(&queue, NULL) || kiln_alloc(queue, &result) || give(queue, result) ||
        kiln_download(queue, &value, result, 1) || kiln_close(queue))
        puts(kiln_error());
    printf("%d", value);
}
"""
        module, source = self.module("out"), self.write("out/give.c", library)
        self.link("-shared", "-fPIC", "-o", "libgive.so", source, module)
        for libraries in (["./libgive.so"], [LIBRARY, "./libgive.so"]):
            self.link(self.write("main.c", main), *libraries, "-Wl,--gc-sections")
            self.assertEqual(self.tool("./a.out"), "1")

    def test_symbols_are_prefixed_hidden_and_strong(self):
        rows = map(str.split, self.tool("readelf", "-sW", self.module("out")).splitlines())
        defined = [row for row in rows if row[4:5] in (["GLOBAL"], ["WEAK"]) and row[6] != "UND"]
        self.assertEqual([row[4:6] for row in defined], [["GLOBAL", "HIDDEN"]])
        self.assertRegex(defined[0][7], r"^kiln\d+_m_give_")
        names = self.tool("nm", "--defined-only", "--extern-only", "-j", LIBRARY).split()
        self.assertEqual([name for name in names if not re.match("kiln_|_+(odr_)?asan", name)], [])

    def test_a_module_called_string(self):
        module = self.module("out", name="string")
        call = CALLER.replace("NAME", "call").replace("MODULE", "string")
        for compiler, language, header in (("CC", "c", "string.h"), ("CXX", "c++", "cstring")):
            main = 'int main(void) { return call() != (int)strlen("x"); }'
            source = self.write("main", f"#include <{header}>\n{call}{main}")
            words = ["-Werror", "-Wall", "-Iout", module, f"-x{language}", source]
            self.link(*words, compiler=compiler)
            self.tool("./a.out")

    def test_nothing_runs_at_load_or_exit(self):
        # A sanitizer adds its own to libkiln.
        sections = self.tool("readelf", "-SW", self.module("out"), *([] if FLAGS else [LIBRARY]))
        self.assertNotRegex(sections, r"init_array|fini_array|\.ctors|\.dtors")
        self.assertNotIn("atexit", self.tool("nm", "-u", LIBRARY, "out/m.o"))

    def test_a_program_may_launch_in_its_own_constructor(self):
        main = """\
int one(void);
static int early;
__attribute__((constructor(101))) static void first(void) { early = one(); }
int main(void) { return early != 1; }
"""
        self.link(self.write("main.c", main), self.caller("one", "out"), self.module("out"))
        self.tool("./a.out")


class Apart(LinkTest):
    """Parts of different builds."""

    def setUp(self):
        super().setUp()
        self.object = self.module("out")
        self.source = self.caller("main", "out")

    def test_a_header_and_an_object(self):
        changes = {
            "a constant": ("VALUE: 1", "VALUE: 2"),
            "a table": ("[1, 2]", "[1, 3]"),
            "a parameter": ("out i32", "out i64"),
        }
        for name, (old, new) in changes.items():
            with self.subTest(name):
                other = self.module("other", spec=SPEC.replace(old, new))
                errors = self.link(self.source, other, succeeds=False)
                self.assertRegex(errors, "undefined .*_m_give_")

    def test_an_object_and_libkiln(self):
        [identity] = re.findall(r"kiln_rt_libkiln_of_\w+", self.tool("nm", "-u", self.object))
        self.tool("objcopy", f"--redefine-sym={identity}={identity}0", LIBRARY, "other.a")
        words = (self.source, self.object, "-Wl,--gc-sections")
        self.assertIn(identity, self.link(*words, library="other.a", succeeds=False))

    def test_a_header_and_kiln_h(self):
        abi = Path(shutil.copytree(INCLUDE, self.folder / "include")) / "kiln/abi.h"
        abi.write_text(abi.read_text().replace("define KILN_RT_ABI ", "define KILN_RT_ABI 9"))
        errors = self.tool(os.environ["CC"], "-Iinclude", "-c", self.source, succeeds=False)
        self.assertIn("m.h and <kiln.h> come from different versions of Kiln", errors)


if __name__ == "__main__":
    unittest.main()
