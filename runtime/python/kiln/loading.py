"""Turns a spec into a module: from this process's memory, from the cache, or by a build."""

from __future__ import annotations

import itertools
import linecache
import marshal
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ._kiln.library import Code
from ._kiln.module import Parts
from .building import Built, build, options_for_this_machine
from .cache import Cache, digest, find_cache
from .installation import compiler, devices

Defines = Mapping[str, bool | int | float | str] | None

# File systems keep times coarsely, so a file this new may have changed since the compiler read it.
SETTLING_NANOSECONDS = 2 * 10**9

_modules: dict[bytes, ModuleType] = {}
_numbers = itertools.count(1)


class Record(NamedTuple):
    """All of a module but its machine code, as the cache keeps it."""

    name: str
    source: str
    bytecode: CodeType
    interface: str
    library: bytes  # its digest
    warnings: str
    imports: dict[str, bytes]  # the digest of each


class LoadedModule(ModuleType):
    """It is copied and pickled by reference, as a function is, so a model may hold one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_loaded, (_pickled_name(self),)

    def __deepcopy__(self, memo: object) -> LoadedModule:
        return self


def load(
    spec: str | os.PathLike[str], *, defines: Defines = None, options: Sequence[str] = ()
) -> ModuleType:
    """Builds a spec for this machine, or takes it from the cache, and gives it as a module.

    `spec` is a file, or std/NAME. `defines` overrides constants, as -D does, and `options` are
    further words for `kiln build`. Raises BuildError if the compiler refuses it.
    """
    path = os.fspath(spec)
    if path.startswith("std/") and "." not in path:
        return _load(path, compiler().parent.parent / f"share/kiln/{path}.yaml", defines, options)
    path = os.path.join(os.getcwd(), path)
    return _load(path, Path(path), defines, options)


def loads(
    text: str, name: str = "kernels", *, defines: Defines = None, options: Sequence[str] = ()
) -> ModuleType:
    """Like `load`, for the text of a spec, as if it were NAME.yaml in the current folder."""
    if not name or "/" in name:
        raise ValueError(f"{name!r} cannot be the name of a spec")
    return _load(f"{name}.yaml", text.encode(), defines, options)


def synchronize() -> None:
    """Waits for each GPU that has had tensors, and raises KilnFault if a launch has faulted."""
    devices().synchronize()


def _load(spec: str, source: Path | bytes, defines: Defines, options: Sequence[str]) -> ModuleType:
    if isinstance(options, str):
        raise TypeError(f"`options` is a list of words, as in options={options.split()}")
    words = [os.fspath(word) for word in options]
    for name, value in (defines or {}).items():
        words.append(f"-D{name}={str(value).lower() if isinstance(value, bool) else value}")
    if os.environ.get("KILN_DEVICE") == "check":
        words.append("--sanitize")
    words = options_for_this_machine(words) + words
    # With several folders to search, a new file may hide an import while no known one changes.
    is_searched = any(word.startswith("-I") for word in words)
    cache = None if is_searched or "--no-cache" in words else find_cache()
    key = _key(spec, source, words)
    record, code = (cache and key and _from_cache(cache, key)) or _from_compiler(
        spec, source, words, cache, key
    )
    if record.warnings:
        warnings.warn(record.warnings, stacklevel=3)
    return _module(record, code)


def _contents(path: str | Path) -> bytes | None:
    """Reading a pipe would take what is in it from the compiler."""
    with suppress(OSError):
        if os.path.isfile(path):
            return Path(path).read_bytes()
    return None


def _key(spec: str, source: Path | bytes, words: list[str]) -> bytes | None:
    text = source if isinstance(source, bytes) else _contents(source)
    tool = compiler().stat()
    circumstances = (
        (tool.st_ino, tool.st_size, tool.st_mtime_ns, tool.st_ctime_ns),
        (sys.implementation.cache_tag, sys.flags.optimize),
        (os.environ.get("CUDA_PATH"), os.environ.get("CUDA_HOME")),
        (spec, words, os.getcwd() if isinstance(source, bytes) else None),
    )
    return None if text is None else digest(ascii(circumstances).encode(), text)


def _from_cache(cache: Cache, key: bytes) -> tuple[Record, Code] | None:
    entry = cache.get(key)
    if not entry:
        return None
    record = Record(*marshal.loads(entry))
    if any(digest(_contents(path) or b"") != was for path, was in record.imports.items()):
        return None
    code = _open_from(cache, record.library)
    return (record, code) if code else None


def _open_from(cache: Cache, library: bytes) -> Code | None:
    """It may be trimmed at any moment, or the cache's disk may forbid running what is on it."""
    with suppress(OSError):
        if path := cache.get_file(library):
            return Code(path, devices().library)
    return None


def _from_compiler(
    spec: str, source: Path | bytes, words: list[str], cache: Cache | None, key: bytes | None
) -> tuple[Record, Code]:
    started = time.time_ns()
    with tempfile.TemporaryDirectory(prefix="kiln-") as scratch:
        folder = Path(scratch)
        if isinstance(source, bytes):
            (folder / spec).write_bytes(source)
            built = build(str(folder / spec), [f"-I{os.getcwd()}", *words], folder)
        else:
            built = build(spec, words, folder)
        library = built.library.read_bytes()
        imports = _settled_imports(built, started)
        bytecode = compile(
            built.source,
            f"<kiln {digest(built.source.encode()).hex()[:16]}>",
            "exec",
            dont_inherit=True,
        )
        record = Record(
            built.name,
            built.source,
            bytecode,
            built.interface,
            digest(library),
            built.warnings,
            imports or {},
        )
        if not cache:
            return record, Code(built.library, devices().library)
        cache.put_file(record.library, library)
        if key and imports is not None and key == _key(spec, source, words):
            cache.put(key, marshal.dumps(tuple(record)))
        return record, _open_from(cache, record.library) or Code(built.library, devices().library)


def _settled_imports(built: Built, started: int) -> dict[str, bytes] | None:
    """The digests of the imports as the compiler read them, or None if that cannot be known."""
    if built.imports is None:
        return None
    digests = {path: digest(_contents(path) or b"") for path in built.imports}
    with suppress(OSError):
        if all(os.stat(path).st_ctime_ns < started - SETTLING_NANOSECONDS for path in digests):
            return digests
    return None


def _module(record: Record, code: Code) -> ModuleType:
    """An unchanged spec gives the same module, so that graphs which use it stay compiled."""
    identity = digest(record.library, record.interface.encode(), record.source.encode())
    if identity not in _modules:
        _modules.setdefault(identity, _new_module(record, code))
    module = _modules[identity]
    sys.modules[_pickled_name(module)] = module
    return module


def _new_module(record: Record, code: Code) -> ModuleType:
    # Dynamo finds a function's globals by this name, so no two builds may share it.
    name, file = f"{__package__}.{record.name}_{next(_numbers)}", record.bytecode.co_filename
    parts = Parts(record.interface, code, devices())
    module = module_from_spec(ModuleSpec(name, None, loader_state=parts))
    module.__class__ = LoadedModule
    linecache.cache[file] = (len(record.source), None, record.source.splitlines(True), file)
    exec(record.bytecode, vars(module))
    for value in vars(module).values():
        if isinstance(value, FunctionType):
            value.__module__ = _pickled_name(module)
    sys.modules[name] = module
    return module


def _pickled_name(module: ModuleType) -> str:
    interface = module._module.interface
    return f"{__package__}.{interface.module}_{interface.digest}"


def _find_loaded(name: str) -> ModuleType:
    """Pickles call this by its name."""
    if name not in sys.modules:
        raise ModuleNotFoundError(
            f"{name} is not loaded; first load the spec that was pickled, "
            "with the same text, imports and defines"
        )
    return sys.modules[name]
