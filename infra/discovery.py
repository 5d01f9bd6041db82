"""Looks at a project for its checks, which runs none of its code, and tries them."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pi_dogged.domain.checks.discovery import Candidate, Discovery, discover, reason_to_leave_out
from pi_dogged.domain.ecosystems import ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import Project
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.outputs.jobs import ReadTests, RunCheck
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import load_seed
from pi_dogged.infra.ecosystems.on_disk import files_in, own_files
from pi_dogged.infra.errors import FilesError, printable
from pi_dogged.infra.files.disk import text_or_nothing
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation

_IMPORTABLE = "import importlib.util, sys; print(*filter(importlib.util.find_spec, sys.argv[1:]))"


def find_checks(cwd: Path, installed_in: Path | None = None) -> Discovery:
    files = files_in(cwd, installed_in)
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


def try_out(candidate: Candidate, cwd: Path, timeout_ms: int, setup: str | None) -> tuple[Result, str | None]:
    """Runs it as a check would be run. Returns the result, and any reason to leave it out."""
    is_tests = candidate.kind == "tests"
    job = RunCheck(0, 1, candidate.name, candidate.command, None, None, ReadTests("") if is_tests else None)
    before = {path: _digest(cwd / path) for path in ([] if is_tests else own_files(cwd)) if ecosystem_of(path)}
    with TemporaryDirectory(prefix="dogged-trial-") as scratch, closing(Reaper()) as reaper:
        result = run_check(
            job,
            cwd=cwd,
            timeout_ms=timeout_ms,
            log_path=Path(scratch, "log"),
            reaper=reaper,
            cancellation=Cancellation(),
            store=Path(scratch),
        )
    rewritten = [printable(path) for path, digest in before.items() if _digest(cwd / path) != digest]
    return result, reason_to_leave_out(candidate, result, setup, rewritten)


def _digest(file: Path) -> int:
    return hash(text_or_nothing(file))
