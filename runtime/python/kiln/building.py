"""Runs `kiln build --python`, and reads the package that it writes."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from ._kiln.library import KilnError
from .installation import compiler, devices

# The compiler's own list; a test compares the two.
CAPABILITIES = (75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121)


class BuildError(KilnError):
    """The compiler refused a spec. The message is the compiler's."""


class Built(NamedTuple):
    name: str
    source: str
    interface: str
    library: Path
    warnings: str
    imports: list[str] | None  # the other specs that were read, if they are known


def options_for_this_machine(given: list[str]) -> list[str]:
    """A GPU that is newer than any that Kiln knows runs the PTX of the newest."""
    library, options = devices().library, []
    if not any(option.startswith("--arch") for option in given):
        present = {each for each in library.gpu_capabilities() if each >= CAPABILITIES[0]}
        known = {max(each for each in CAPABILITIES if each <= gpu) for gpu in present}
        options.append(f"--arch={','.join(f'sm_{each}' for each in sorted(known)) or 'none'}")
    level = library.cpu_level()
    if level in (1, 2):
        options.append("--cpu=x86-64" if level == 1 else "--cpu=x86-64-v2")
    return options


def imports_in(depfile: Path) -> list[str] | None:
    """Each has an empty rule at the end. A name with backslashes of its own is not trusted."""
    rules = depfile.read_text(errors="surrogateescape").splitlines()
    names = [re.sub(r"\\([ #:%])|\$(\$)", r"\1\2", rule[:-1]) for rule in rules if rule[-1] == ":"]
    return None if any("\\" in name for name in names) else names


def build(spec: str, options: list[str], folder: Path) -> Built:
    """`folder` is for this build alone, and is left out of messages."""
    output, depfile = folder / "built", folder / "specs.d"
    command = [str(compiler()), "build", spec, "--diagnostics=plain", *options]
    command += ["--python", "-o", str(output)]
    for extra in (["--depfile", str(depfile)], []):
        result = subprocess.run(command + extra, stdin=subprocess.DEVNULL, capture_output=True)
        said = result.stderr.decode(errors="replace").replace(f"{folder}/", "").rstrip()
        if "a depfile cannot name" not in said:
            break
    if result.returncode:
        raise BuildError(said or f"{compiler()} ended with status {result.returncode}")
    [library] = output.glob("*/lib*.so")
    source, interface = (library.with_name(name) for name in ("__init__.py", "interface.json"))
    return Built(
        library.parent.name,
        source.read_text(encoding="utf-8"),
        interface.read_text(encoding="utf-8"),
        library,
        said,
        imports_in(depfile) if extra else None,
    )
