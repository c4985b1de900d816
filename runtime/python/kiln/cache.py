"""Keeps whole modules beside the compiler's kernels, so that loading one again runs no compiler.

An entry lies in one of the compiler's shards, under such a name as its own have. So the compiler
keeps these within the cache's bound too, by the time of their last use. Each is put in place by a
rename and checked when it is read, so processes need no lock, and damage is only a miss.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

SHARDS = 64
DIGEST_BYTES = 32


def digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def find_cache() -> Cache | None:
    base, home = os.environ.get("XDG_CACHE_HOME", ""), os.environ.get("HOME")
    if named := os.environ.get("KILN_CACHE"):
        return Cache(Path(named).absolute())
    if base.startswith("/"):
        return Cache(Path(base, "kiln"))
    return Cache(Path(home, ".cache/kiln")) if home else None


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: bytes) -> bytes | None:
        entry = self._read(key)
        seal, contents = entry[:DIGEST_BYTES], entry[DIGEST_BYTES:]
        return contents if seal == digest(key, contents) else None

    def put(self, key: bytes, contents: bytes) -> None:
        self._write(key, digest(key, contents) + contents)

    def get_file(self, key: bytes) -> Path | None:
        """One that put_file kept, whose key is the digest of its contents."""
        return self._path(key) if digest(self._read(key)) == key else None

    def put_file(self, key: bytes, contents: bytes) -> None:
        if not self.get_file(key):
            self._write(key, contents)

    def _path(self, key: bytes) -> Path:
        return self._folder / f"{key[0] % SHARDS:02x}" / key.hex()

    def _read(self, key: bytes) -> bytes:
        path, contents = self._path(key), b""
        with suppress(OSError):
            contents = path.read_bytes() if path.is_file() else b""
            os.utime(path)
        return contents

    def _write(self, key: bytes, contents: bytes) -> None:
        """The compiler has made the folder, and has made it private."""
        path = self._path(key)
        draft = path.with_name(f"{path.name}.draft{os.urandom(8).hex()}")
        try:
            path.parent.mkdir(exist_ok=True)
            draft.write_bytes(contents)
            draft.rename(path)
        except OSError:
            with suppress(OSError):
                draft.unlink()
