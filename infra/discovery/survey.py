"""Reads what discovery needs to know. None of the project's code is run."""

import shutil
import subprocess
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pi_dogged.domain.discovery.discover import Discovery, discover, is_env_file
from pi_dogged.domain.discovery.project import FILES_TO_READ, PATHS_TO_LIST, PROGRAMS, PYTHON_TOOLS, Project
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import load_seed
from pi_dogged.infra.worktree.disk import open_regular
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git

_MOST_PATHS = 10_000
_MOST_BYTES = 1024 * 1024
_IMPORTABLE = "import importlib.util, sys; print(*filter(importlib.util.find_spec, sys.argv[1:]))"


def find_checks(cwd: Path) -> Discovery:
    paths = frozenset(
        str(path.relative_to(cwd)) for glob in PATHS_TO_LIST for path in islice(cwd.glob(glob), _MOST_PATHS)
    )
    texts = {name: _text(cwd / name) for name in FILES_TO_READ if name in paths}
    programs = frozenset(filter(shutil.which, (*PROGRAMS, *PYTHON_TOOLS)))
    has_python = any(path.endswith((".py", ".toml", ".cfg", ".ini")) for path in paths)
    return discover(Project(paths, texts, programs, _modules(programs) if has_python else frozenset()))


def find_unless_seeded(cwd: Path, home: Home) -> Discovery:
    """A seed that is broken or not trusted is still the project's word on its checks."""
    seed = load_seed(cwd, home, vouched=False)
    return Discovery() if seed and (seed.checks or seed.broken) else find_checks(cwd)


def ignored_env_files(cwd: Path) -> list[str]:
    """A fresh checkout would lack them."""
    with suppress(WorkTreeError):  # As outside git.
        return sorted(
            Git(cwd).ignored(path.name for path in cwd.iterdir() if is_env_file(path.name) and path.is_file())
        )
    return []


def _text(path: Path) -> str:
    with suppress(OSError), open_regular(path) as file:
        return file.read(_MOST_BYTES).decode("utf-8-sig", "replace")
    return ""


def _modules(programs: frozenset[str]) -> frozenset[str]:
    command = ["python" if "python" in programs else "python3", "-c", _IMPORTABLE, *PYTHON_TOOLS]
    with suppress(OSError, subprocess.SubprocessError):
        # From the root, so that no file of the project's is imported.
        found = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=5)
        return frozenset(found.stdout.split())
    return frozenset()
