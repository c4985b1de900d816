"""Puts a newcomer's mistakes into the examples, and checks what is said of each, and where."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(os.environ["KILN_SOURCE"]) / "specs/examples"
ON_GPU = os.environ.get("KILN_DEVICE") == "cuda"


class Example(unittest.TestCase):
    def copy(self, name):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copy(EXAMPLES / "example.h", root)
        self.name, self.folder = name, shutil.copytree(EXAMPLES / name, root / name)

    def edit(self, file, old, new):
        """Gives the `FILE:LINE:` of the change."""
        path = self.folder / file
        before, after = path.read_text().split(old)
        path.write_text(before + new + after)
        line = before.count("\n") + 1
        return f"{file}:{line}:"

    def call(self, *command, succeeds):
        environment = {**os.environ, "LC_ALL": "C"}
        result = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        output = result.stdout + result.stderr
        self.assertEqual(result.returncode, 0 if succeeds else 1, output)
        return output

    def kiln(self, succeeds=True):
        architecture = os.environ["KILN_ARCH"] if ON_GPU else "none"
        command = [os.environ["KILN"], "build", f"{self.name}.yaml", "--arch", architecture]
        return self.call(*command, succeeds=succeeds)

    def cc(self, *arguments, succeeds=True):
        command = [os.environ["CC"], "-I", os.environ["KILN_INCLUDE"], "main.c", *arguments]
        return self.call(*command, succeeds=succeeds)

    def expect(self, output, *phrases):
        for phrase in phrases:
            self.assertTrue(phrase in output, f"no {phrase!r} in:\n{output}")


class Compiling(Example):
    def kiln_says(self, place, *phrases):
        output = self.kiln(succeeds=False)
        self.assertEqual(re.findall(r"^(\S+?:\d+:)\d+: error", output, re.M), [place], output)
        self.expect(output, *phrases)

    def cc_says(self, place, *phrases):
        self.kiln()
        self.expect(self.cc("-fsyntax-only", succeeds=False), place, *phrases)

    def test_joining_strings_in_a_helper(self):
        self.copy("powmod")
        joining = """for (; value > 0; value /= 10) text = "0123456789"[value % 10] + text;"""
        place = self.edit("powmod.yaml", 'format(text, "%u", value);', joining)
        self.kiln_says(place, "cannot allocate text", "format(")

    def test_starting_from_an_empty_string(self):
        self.copy("powmod")
        place = self.edit("powmod.yaml", 'format(text, "%u", value);', 'text = "" + value % 10;')
        self.kiln_says(place, "cannot allocate text", "format(")

    def test_another_signature_in_a_kernel(self):
        self.copy("functions")
        place = self.edit("functions.yaml", "result = foo(f, a)", "result = foo(halve, a)")
        self.kiln_says(place, "fn(i32) -> i32", "fn(f32) -> f32")

    def test_another_signature_from_c(self):
        self.copy("functions")
        place = self.edit("main.c", "queue, choices[i]", "queue, functions_halve")
        self.cc_says(place, "`f` must be a function", "fn(i32) -> i32", "fn(f32) -> f32")

    def test_a_host_pointer_for_a_buffer(self):
        self.copy("sobol_states")
        place = self.edit("main.c", "start(queue, directions,", "start(queue, vectors,")
        self.cc_says(place, "`directions` must be a kiln_u32_2d buffer")

    def test_a_buffer_for_a_host_pointer(self):
        self.copy("sobol_states")
        place = self.edit("main.c", "queue, drawn, points", "queue, points, points")
        self.cc_says(place, "`host` must be a pointer, not a buffer")

    def test_a_matrix_as_a_pointer_to_pointers(self):
        self.copy("sobol_states")
        place = self.edit("main.c", "directions, vectors,", "directions, (unsigned **)vectors,")
        self.cc_says(place, "`host` must point to the element type")

    def test_a_pointer_for_an_integer(self):
        self.copy("sobol_states")
        place = self.edit("main.c", "directions, OFFSET,", "directions, vectors[0],")
        self.cc_says(place, "`offset` must be an integer")

    def test_allocating_into_an_integer(self):
        self.copy("sobol_states")
        place = self.edit("main.c", "queue, &states, COUNT", "queue, &(int){0}, COUNT")
        self.cc_says(place, "must be the address of a buffer")

    def test_storing_a_row_in_an_integer(self):
        self.copy("sobol_states")
        place = self.edit("sobol_states.yaml", "states[d] = state;", "int row = directions[d];")
        self.kiln_says(place, "one value is needed", "an array is not a pointer")

    def test_storing_an_address_in_an_integer(self):
        self.copy("sobol_states")
        place = self.edit("sobol_states.yaml", "states[d] = state;", "int p = &directions[d, 0];")
        self.kiln_says(place, "pointers")

    def test_a_narrower_buffer(self):
        self.copy("characters")
        self.edit("main.c", "kiln_i32_1d marks", "kiln_i16_1d marks")
        self.cc_says("main.c:", "`marks` must be a kiln_i32_1d buffer")


class Running(Example):
    def program(self, succeeds):
        self.kiln()
        flags = shlex.split(os.environ["KILN_CFLAGS"])
        self.cc(*flags, f"{self.name}.o", os.environ["KILN_LIBRARY"], "-lm", "-lpthread", "-ldl")
        return self.call("./a.out", succeeds=succeeds)

    def test_printf(self):
        self.copy("characters")
        lines = [f"thread {i} has '{letter}'\n" for i, letter in enumerate("abcd")]
        self.expect(self.program(succeeds=True), *lines, "1 0 1 0\n")

    def test_an_index_times_the_item_size(self):
        self.copy("characters")
        place = self.edit("characters.yaml", "marks[i] =", "marks[i * sizeof(int)] =")
        output = self.program(succeeds=False)
        self.expect(output, place, "marks")
        self.assertRegex(output, r"index (4|8|12) .*extent (is )?4")


if __name__ == "__main__":
    unittest.main()
