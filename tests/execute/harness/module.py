"""Builds a spec with the real compiler, and calls its stubs."""

import ctypes
import functools
import json
import operator
import os
import subprocess
import textwrap

import numpy as np

from .device import COMPILER, DEVICE, FOLDER, check, link, queue, runtime, unwaited

Entry = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
modules = []  # every one made so far


def build(spec, *flags, files=None):
    """A module whose attributes are its kernels. `files` maps paths to the specs it imports."""
    return Module(textwrap.dedent(spec), flags, files or {})


def geometry(grid, block):
    grid, block = np.atleast_1d(grid).tolist(), np.atleast_1d(block).tolist()
    rank = 1 if len(grid) == len(block) == 1 else 3
    return np.array([*(grid + [1, 1])[:3], *(block + [1, 1])[:3], rank], np.int64)


def architectures():
    wants_gpu_code = DEVICE.startswith("cuda") or "KILN_BUILD_GPU_CODE" in os.environ
    return os.environ.get("KILN_ARCH", "sm_90") if wants_gpu_code else "none"


class Module:
    """Compiled when it is first used, so that running one test builds only what that needs."""

    def __init__(self, spec, flags, files):
        self._spec, self._flags, self._files = spec, flags, files
        self._folder = FOLDER / str(len(modules))
        modules.append(self)

    def __str__(self):
        return self._spec

    def with_flags(self, *flags):
        return Module(self._spec, self._flags + flags, self._files)

    def place_of(self, code):
        """The `spec.yaml:LINE:` of the one line that holds this code."""
        (line,) = [i for i, text in enumerate(self._spec.split("\n"), 1) if code in text]
        return f"spec.yaml:{line}:"

    def output(self, suffix):
        """The text of a file that the build wrote, such as `.sm_90.ptx` after `--emit ptx`."""
        return (self._folder / (self._interface["module"] + suffix)).read_text()

    def _explain(self, arch):
        self._compilation.check_returncode()
        command = [COMPILER, "explain", "spec.yaml", "--arch", arch, *self._flags]
        return subprocess.check_output(command, cwd=self._folder, text=True)

    @functools.cached_property
    def explanation(self):
        """What `kiln explain` prints, for the CPU."""
        return self._explain("none")

    @functools.cached_property
    def gpu_explanation(self):
        return self._explain(architectures())

    def dtype(self, name):
        """The NumPy type of a struct."""
        (struct,) = [struct for struct in self._interface["structs"] if struct["name"] == name]
        fields = struct["fields"]
        return np.dtype(
            {
                "names": [field["name"] for field in fields],
                "formats": [self._dtype_of(field["type"]) for field in fields],
                "offsets": [field["offset"] for field in fields],
                "itemsize": struct["size"],
            }
        )

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return functools.partial(self._launch, name)

    @functools.cached_property
    def _compilation(self):
        for path, text in {"spec.yaml": self._spec, **self._files}.items():
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / path).write_text(textwrap.dedent(text))
        flags = ["--sanitize"] if DEVICE == "check" else []
        command = [COMPILER, "build", "spec.yaml", "--emit", "json", "--arch", architectures()]
        return subprocess.run(
            [*command, *flags, *self._flags], cwd=self._folder, capture_output=True, text=True
        )

    @functools.cached_property
    def _interface(self):
        if self._compilation.returncode:
            raise RuntimeError(f"kiln build failed:\n{self._compilation.stderr}")
        (path,) = self._folder.glob("*.json")
        return json.loads(path.read_text())

    @functools.cached_property
    def _library(self):
        # The entries are hidden, so each gets a pointer that is not.
        pointers = self._folder / "pointers.c"
        symbols = [kernel["symbol"] for kernel in self._interface["kernels"]]
        pointers.write_text("".join(f"extern char {s}[]; void *to_{s} = {s};\n" for s in symbols))
        runtime()
        code = self._folder / (self._interface["module"] + ".o")
        return link(self._folder / "module.so", code, pointers)

    def _dtype_of(self, described):
        if described["kind"] == "struct":
            return self.dtype(described["name"])
        if "element" in described:
            element = self._dtype_of(described["element"])
            return np.dtype((element.base, (described["length"], *element.shape)))
        return np.dtype(described.get("numpy", "i4"))

    def _suits(self, parameter, argument):
        if parameter["access"] == "value":
            return True
        dtype = self._dtype_of(parameter["element"])
        return argument.dtype == dtype.base and argument.shape[parameter["rank"] :] == dtype.shape

    def _pack(self, batch, parameter, argument):
        element = parameter["element"]
        if parameter["access"] != "value":
            return np.array(bytes(batch.buffer(argument, parameter["rank"], element["size"])))
        if element["kind"] == "function" and isinstance(argument, str):
            (group,) = [g for g in self._interface["functions"] if g["type"] == element["name"]]
            argument = [candidate["name"] for candidate in group["candidates"]].index(argument)
        dtype = self._dtype_of(element)
        if element["kind"] == "scalar" and dtype.kind in "iu":
            number = operator.index(argument)
            return np.array([number % 2**64, number < 0], np.uint64)
        return np.array(argument, dtype.base).reshape(dtype.shape)

    def _launch(self, name, *arguments, grid=None, block=None):
        """Picks the instance by the arrays' types. Their memory is copied over, and back."""
        kernels = [
            kernel
            for kernel in self._interface["kernels"]
            if name in (kernel["name"], kernel["instance"])
            and len(kernel["parameters"]) == len(arguments)
            and all(map(self._suits, kernel["parameters"], arguments))
        ]
        if len(kernels) != 1:
            raise TypeError(f"{len(kernels)} kernels called {name} take these arguments")
        entry = Entry.in_dll(self._library, "to_" + kernels[0]["symbol"])
        with unwaited() as batch:
            pack = functools.partial(self._pack, batch)
            packed = list(map(pack, kernels[0]["parameters"], arguments))
            if kernels[0]["geometry"] == "caller":
                packed.append(geometry(grid, block))
            pointers = (ctypes.c_void_p * len(packed))(*(value.ctypes.data for value in packed))
            check(entry(queue(), pointers))
