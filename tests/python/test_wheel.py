"""The wheel, installed as a user would in fresh environments, from the packages in a local folder.

Usage: test_wheel.py PACKAGING. That folder is from need_wheel_tools and need_wheels of
tools/setup.sh. The wheel takes the compiler that is already built, which spares minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import ADD, KILN, SOURCE

PACKAGING = Path(sys.argv.pop(1))
if not (PACKAGING / "wheels").is_dir():
    print("skipped: the tools and the packages for a wheel are not installed; run tools/test")
    sys.exit(77)

USE = """\
import kiln, numpy, sys
ops = kiln.loads(sys.argv[1] + "import: [std/random]", options=sys.argv[2:])
x = numpy.arange(3, dtype="f4")
ops.add(x, x, device="cpu")
print(x.tolist(), kiln.__file__)
"""


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="kiln user ")))
        cls.bare = {"HOME": str(cls.folder), "KILN_DEVICE": "cpu"}
        cls.repository = cls.folder / "repository"
        wanted = ["compiler", "runtime", "specs", "tools", "docs"]
        for name in wanted:
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(SOURCE / name, cls.repository / name, ignore=ignored)
        for name in ("CMakeLists.txt", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
            shutil.copy(SOURCE / name, cls.repository)
        git = ["git", "-C", cls.repository, "-c", "user.name=User", "-c", "user.email=user@invalid"]
        for words in (["init"], ["add", "."], ["commit", "-m", "Kiln"]):
            cls.run_command(*git, *words)
        commit = cls.run_command(*git, "rev-parse", "HEAD").strip()
        cls.url = f"git+{cls.repository.as_uri()}@{commit}"

    @classmethod
    def run_command(cls, *command, succeeds=True, **environment):
        environment = {**cls.bare, "PATH": os.environ["PATH"], **environment}
        result = subprocess.run(
            [str(word) for word in command],
            cwd=cls.folder,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (result.returncode == 0) == succeeds, f"{command}\n{result.stdout}"
        return result.stdout

    def pip(self, environment, *words, **options):
        """The environment has no pip of its own, which would take seconds to install."""
        python = self.folder / environment / "bin/python"
        if not python.exists():
            self.run_command(sys.executable, "-m", "venv", "--without-pip", environment)
        source = ["--no-index", "--find-links", PACKAGING / "wheels", "--cache-dir", "kept"]
        pip = [PACKAGING / "bin/pip", "--disable-pip-version-check", "--python", python]
        return self.run_command(*pip, *words, *source, **options)

    def expect_loads(self, environment, *options):
        prefix = self.folder / environment
        said = self.run_command(prefix / "bin/python", "-c", USE, ADD, *options, PATH="")
        self.assertRegex(said, rf"^\[0.0, 2.0, 4.0\] {prefix}/lib.*/kiln/__init__.py$")

    def test_from_a_git_url_and_from_the_repaired_wheel(self):
        compiler = shutil.copy(KILN, self.folder / "compiler")
        self.run_command("strip", compiler)
        quick = [f"-Ccmake.define.KILN_COMPILER={compiler}", "-Ccmake.build-type=None"]
        self.pip("from git", "install", "--no-compile", self.url, *quick)
        self.expect_loads("from git")

        # pip keeps the wheel that it has built from a commit.
        [built] = self.folder.glob("kept/wheels/**/*.whl")
        sanitizers = ["--exclude=libasan.so*", "--exclude=libubsan.so*"]
        repair = ["auditwheel", "repair", "-z1", "-w", "repaired", *sanitizers, built]
        self.run_command(*repair, PATH=f"{PACKAGING}/bin")
        [wheel] = self.folder.glob("repaired/kilnc-*-py3-none-manylinux_*.whl")
        self.pip("from wheel", "install", "--no-compile", f"{wheel}[cuda]")
        self.expect_loads("from wheel", "--arch=sm_90")

        self.pip("from wheel", "install", "--no-compile", "--no-deps", "--target=flat", wheel)
        python = self.folder / "from wheel/bin/python"
        self.assertIn("/flat/kiln/", self.run_command(python, "-c", USE, ADD, PYTHONPATH="flat"))

        prefix = self.folder / "from wheel"
        said = self.run_command("kiln", "doctor", PATH=f"{prefix}/bin")
        for tool in ("ptxas", "libdevice"):
            self.assertRegex(said, rf"{tool} +{prefix}/lib.*/site-packages/nvidia/")
        path = f"{prefix}/bin:{os.environ['PATH']}"
        example = self.repository / "specs/examples/project"
        self.run_command("cmake", "-S", example, "-B", "example", "-DKILN_ARCHS=none", PATH=path)
        self.assertIn(
            f"={prefix}/lib/cmake/Kiln", (self.folder / "example/CMakeCache.txt").read_text()
        )
        self.run_command("cmake", "--build", "example", PATH=path)
        self.assertIn("1048576 of 1048576 are right", self.run_command("example/saxpy"))

    def test_a_missing_dependency_is_named_with_its_command(self):
        choosy = self.folder / "cc"
        refusal = 'case "$*" in *-lzstd*) exit 1; esac'
        choosy.write_text(f'#!/bin/sh\n{refusal}\nexec {os.environ["CC"]} "$@"\n')
        choosy.chmod(0o755)
        old_llvm = "-Ccmake.define.KILN_LLVM_CONFIG=/bin/true"
        said = self.pip("lacking", "install", self.url, old_llvm, succeeds=False, CC=str(choosy))
        self.assertRegex(" ".join(said.split()), r"needs LLVM 22 .*, libzstd\.a\.")
        self.assertIn("apt-get install llvm-22-dev libzstd-dev\n", said)

        configure = [shutil.which("cmake"), "-S", self.repository, "-B", "no compiler"]
        said = self.run_command(
            *configure, "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", succeeds=False, PATH=""
        )
        self.assertIn("apt-get install gcc g++ libc6-dev\n", said)


if __name__ == "__main__":
    unittest.main()
