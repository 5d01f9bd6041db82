"""From a project's files to the checks that it seems to have, and from trying them to those worth keeping."""

import re

from msgspec import Struct

from pi_dogged.domain.discovery import compiled, node, python, scripts, tasks
from pi_dogged.domain.discovery.project import Kind, Project
from pi_dogged.domain.events.branch import Result

_NOT_RUNNABLE = (126, 127)  # The shell's exit codes.
_NO_MODULE = re.compile(r"(?m)python[\d.]*: No module named \w+$")  # `python -m` exits 1, as a failing test does.


class Candidate(Struct, frozen=True):
    name: str
    kind: Kind
    command: str


class Discovery(Struct, frozen=True):
    candidates: tuple[Candidate, ...] = ()
    setup: str | None = None
    notes: tuple[str, ...] = ()


def discover(project: Project) -> Discovery:
    """A task that the project has written down stands for all its languages."""
    written, languages = tasks.find(project), [python.find(project), node.find(project), *compiled.find(project)]
    candidates: list[Candidate] = []
    for kind in scripts.NAMES:
        sources = [t for t in written if kind in t.commands][:1] or [t for t in languages if kind in t.commands]
        candidates += (Candidate(f"{kind}-{t.name}" if sources[1:] else kind, kind, t.commands[kind]) for t in sources)
    return Discovery(
        tuple(candidates),
        " && ".join(toolchain.setup for toolchain in languages if toolchain.setup) or None,
        tuple(note for toolchain in (*written, *languages) for note in toolchain.notes),
    )


def reason_to_leave_out(candidate: Candidate, result: Result, setup: str | None) -> str | None:
    """Tests that fail stay, since a goal may be to mend them. An old lint error is no goal's business."""
    if result.timed_out:
        return "it did not end within checkTimeoutMs"
    ran_tests = result.tests and result.tests.detail != "none"
    lacks_module = not (result.passed or ran_tests) and _NO_MODULE.search(result.excerpt)
    if result.exit_code is None or result.exit_code in _NOT_RUNNABLE or lacks_module:
        return "a program that it needs cannot be run" + (f". Try `{setup}` first" if setup else "")
    return None if result.passed or candidate.kind == "tests" else f"it already fails (exit {result.exit_code})"


def is_env_file(name: str) -> bool:
    return name == ".env" or name.startswith(".env.")
