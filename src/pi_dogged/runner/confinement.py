"""Puts the sandbox in force for a session's unattended work, unless the user says no."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from pi_dogged.domain.config.settings import OPENING_KEYS
from pi_dogged.domain.sandbox import InForce
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.confined import VARIABLE
from pi_dogged.infra.sandbox import confining
from pi_dogged.infra.worktrees import worktrees

_in_force: list[InForce] = []
_told: set[str] = set()


@contextmanager
def confinement(
    home: Home, session: str, cwd: Path, flags: Mapping[str, str], warn: Callable[[str], None]
) -> Iterator[InForce | None]:
    """It may be entered again from within. On a worker, only its own user opens the sandbox."""
    worktree = worktrees.load(home, session)
    if worktree and not worktree.checkout:
        flags = {key: value for key, value in flags.items() if key not in ("sandbox", *OPENING_KEYS)}
    settings = SettingsFiles(home, flags).load().settings
    if _in_force or settings.sandbox is False:
        if not _in_force:
            os.environ.pop(VARIABLE, None)  # It may be left from a run whose `notifyCommand` started this one.
        yield next(iter(_in_force), None)
        return
    with closing(confining.start(home, cwd, session, settings, worktree, ends_jobs=True)) as sandbox:
        for note in (note for note in confining.notes_on(sandbox.in_force, cwd) if note not in _told):
            _told.add(note)
            warn(note)
        os.environ[VARIABLE] = sandbox.address
        _in_force.append(sandbox.in_force)
        try:
            yield sandbox.in_force
        finally:
            _in_force.clear()
            os.environ.pop(VARIABLE, None)
