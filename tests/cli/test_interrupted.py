"""A build that fails, is killed or meets another leaves one build's files, whole."""

import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import ADD, ARCH, KILN, CommandTest, needs_toolkit

CPU = ("--arch", "none")


class Interrupted(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("old.yaml", "module: m\n" + ADD)
        self.write("new.yaml", "module: m\n" + ADD.replace("f32", "f64"))
        self.kiln("build", "old.yaml", "-o", "out", *CPU)
        self.old = self.contents("out")
        (self.folder / "scratch").mkdir()
        self.scratch = {"TMPDIR": str(self.folder / "scratch")}

    def fails_and_changes_nothing(self, *words, **options):
        self.refused("build", "-o", "out", *words, **options)
        self.assertEqual(self.contents("out"), self.old)

    def toolkit_with(self, script):
        """Flags for a toolkit with the real libdevice, and this in place of ptxas."""
        libdevice = re.search(r"(?m)^libdevice +(.*)", self.kiln("doctor").stdout)[1]
        self.write("kit/bin/ptxas", f"#!/bin/sh\n{script}\n", executable=True)
        (self.folder / "kit/nvvm").mkdir(exist_ok=True)
        link = self.folder / "kit/nvvm/libdevice"
        if not link.exists():
            link.symlink_to(Path(libdevice).parent)
        return "--cuda-path", "kit", "--arch", ARCH.split(",")[0]

    def start(self, spec, *words):
        command = [KILN, "build", spec, "-o", "out", *CPU, *words]
        return subprocess.Popen(command, cwd=self.folder, start_new_session=True)

    def settled_contents(self):
        """Builds hold a lock on the folder while they replace its files."""
        lock = os.open(self.folder / "out", os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        contents = self.contents("out")
        os.close(lock)
        return contents

    def new_contents(self):
        self.kiln("build", "new.yaml", "-o", "reference", *CPU)
        return self.contents("reference")

    def test_a_bad_spec(self):
        self.write("bad.yaml", "module: m\n" + ADD.replace("a[i];", "b[i];"))
        self.fails_and_changes_nothing("bad.yaml", *CPU, saying="bad.yaml:8:19: error:")

    def test_no_room_for_the_second_file(self):
        new = self.new_contents()
        limit = max(map(len, new.values())) - 1

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        self.fails_and_changes_nothing(
            "new.yaml", *CPU, preexec_fn=limit_file_size, saying=["File too large", "make room"]
        )

    def test_a_full_disk_under_the_last_file(self):
        self.fails_and_changes_nothing(
            "new.yaml", *CPU, "--depfile", "/dev/full", saying="No space left on device"
        )

    def test_a_folder_in_the_way(self):
        (self.folder / "out/m.json").mkdir()
        self.fails_and_changes_nothing("new.yaml", *CPU, "--emit=json", saying="Is a directory")

    @needs_toolkit
    def test_all_that_an_older_ptxas_knows(self):
        real = re.search(r"(?m)^ptxas +(\S+)", self.kiln("doctor").stdout)[1].rstrip(",")
        refusal = "echo \"Value '$2' is not defined for option 'gpu-name'\"; exit 255"
        flags = self.toolkit_with(f'case $2 in sm_88|sm_1??) {refusal};; esac; exec {real} "$@"')
        for name, numbers in (("all", (75, 80, 86, 87, 89, 90)), ("all-major", (75, 80, 90))):
            self.kiln("build", "new.yaml", "-o", name, *flags, "--arch", name, "--emit=cubin")
            cubins = {f"m.sm_{number}.cubin" for number in numbers}
            self.assertEqual(set(self.contents(name)), {"m.h", "m.o", *cubins})

    @needs_toolkit
    def test_ptxas_going_wrong(self):
        cases = {
            "kill -KILL $$": ["was ended by signal 9", "module.ptx"],
            "echo 'ptxas fatal : no'; exit 255": ["ptxas fatal : no", "a bug in Kiln"],
            "printf '\\177ELF' > module.cubin": ["wrote no whole cubin"],
            "echo \"Value 'sm_90' is not defined for option 'gpu-name'\"; exit 255": ["too old"],
        }
        for script, words in cases.items():
            with self.subTest(script):
                flags = self.toolkit_with(script)
                self.fails_and_changes_nothing("new.yaml", *flags, env=self.scratch, saying=words)
        kept = [path.read_text() for path in self.folder.glob("scratch/*/module.ptx")]
        self.assertEqual([".entry" in ptx for ptx in kept], [True] * 3)

    @needs_toolkit
    @unittest.skipUnless(shutil.which("llvm-as-22"), "there is no llvm-as-22")
    def test_llvm_going_wrong(self):
        """This libdevice asks the back end for what it cannot do."""
        self.write("kit/bin/ptxas", "#!/bin/sh\n", executable=True)
        library = self.write(
            "kit/nvvm/libdevice/libdevice.10.ll",
            "define float @__nv_sinf(float %x) {"
            " %y = call float @llvm.sin.f32(float %x) ret float %y }",
        )
        subprocess.run(["llvm-as-22", library], check=True)
        self.write("sine.yaml", "module: m\n" + ADD.replace("a[i];", "sin(a[i]);"))
        flags = ("sine.yaml", "--cuda-path", "kit", "--arch", "sm_90")
        self.assertIn("a bug in Kiln", self.kiln("build", "-o", "out", *flags, status=1).stderr)
        self.assertEqual(self.contents("out"), self.old)

    @needs_toolkit
    def test_scratch_files(self):
        flags = ("new.yaml", "--arch", ARCH.split(",")[0])
        self.fails_and_changes_nothing(*flags, env={"TMPDIR": "gone"}, saying="set TMPDIR")
        self.kiln("build", *flags, env=self.scratch)
        self.assertEqual(os.listdir(self.folder / "scratch"), [])

    def test_killed_while_writing(self):
        # The depfile is a pipe, which holds the build up after it has staged the other files.
        new = self.new_contents()
        os.mkfifo(self.folder / "pipe")
        build = self.start("new.yaml", "--depfile", "pipe")
        while len(os.listdir(self.folder / "out")) < 4 and build.poll() is None:
            time.sleep(0.01)
        os.killpg(build.pid, signal.SIGKILL)
        self.assertEqual(build.wait(), -signal.SIGKILL)
        self.assertEqual({name: self.contents("out")[name] for name in self.old}, self.old)
        (self.folder / "pipe").read_text()
        self.assertEqual(self.settled_contents(), new)

    def test_parallel_builds(self):
        either = [self.old, self.new_contents()]
        builds = [self.start(spec) for spec in ("old.yaml", "new.yaml") * 4]
        while any(build.poll() is None for build in builds):
            self.assertIn(self.settled_contents(), either)
            time.sleep(0.002)
        self.assertEqual([build.returncode for build in builds], [0] * 8)
        self.assertIn(self.contents("out"), either)


if __name__ == "__main__":
    unittest.main()
