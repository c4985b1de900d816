"""Builds a spec for this machine's GPU as a Python package."""

import importlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch


def import_package(kiln: Path, spec: Path, prefix: str = "", options: Sequence[str] = ()) -> Any:
    """A prefix for its name lets it stand beside another build of a spec that imports no file."""
    major, minor = torch.cuda.get_device_capability()
    with tempfile.TemporaryDirectory() as folder:
        if prefix:
            spec = Path(shutil.copy(spec, Path(folder) / (prefix + spec.name)))
        usual = ["-o", folder, "--python", "--arch", f"sm_{major}{minor}"]
        subprocess.run([str(kiln), "build", str(spec), *usual, *options], check=True)
        sys.path.insert(0, folder)
        return importlib.import_module(spec.stem)
