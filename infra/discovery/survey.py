"""Reads what discovery needs to know. None of the project's code is run."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.checks.discovery import Discovery, discover
from pi_dogged.domain.ecosystems.ecosystem import Project
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import load_seed
from pi_dogged.infra.ecosystems.on_disk import files_in
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.git.command import Git

_IMPORTABLE = "import importlib.util, sys; print(*filter(importlib.util.find_spec, sys.argv[1:]))"


def find_checks(cwd: Path) -> Discovery:
    files = files_in(cwd)
    return discover(Project(files.paths, files.text, has_program=_has_program, importable=_importable))


def find_unless_seeded(cwd: Path, home: Home) -> Discovery:
    """A seed that is broken or not trusted is still the project's word on its checks."""
    seed = load_seed(cwd, home, vouched=False)
    return Discovery() if seed and (seed.checks or seed.broken) else find_checks(cwd)


def ignored_env_files(cwd: Path) -> list[str]:
    """A fresh checkout would lack them."""
    with suppress(FilesError):  # As outside git.
        return sorted(Git(cwd).ignored(path.name for path in (cwd / ".env", *cwd.glob(".env.*")) if path.is_file()))
    return []


def _has_program(name: str) -> bool:
    return bool(shutil.which(name))


def _importable(python: str, modules: Sequence[str]) -> list[str]:
    with suppress(OSError, subprocess.SubprocessError):
        command = [python, "-c", _IMPORTABLE, *modules]  # From the root, so that no file of the project's is imported.
        return subprocess.run(command, cwd="/", input="", capture_output=True, text=True, timeout=5).stdout.split()
    return []
