"""Puts the sandbox in force for a session's unattended work, unless the user says no."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from pi_dogged.domain.config.settings import OPENING_KEYS
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.pi_arguments import with_trust
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.confined import VARIABLE, leads_to_hidden
from pi_dogged.infra.errors import DoggedError, printable
from pi_dogged.infra.git.checkout import is_loaded_by_pi
from pi_dogged.infra.sandbox import confining, launch_points
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.infra.worktrees.setting_up import instruction_files

_ours: set[str] = set()  # The address of the sandbox that we have started.
_told: set[str] = set()


@contextmanager
def confinement(
    home: Home, session: str, cwd: Path, flags: Mapping[str, str], warn: Callable[[str], None] | None
) -> Iterator[None]:
    """It may be entered again from within. On a worker, only its own user opens the sandbox."""
    worktree = worktrees.load(home, session)
    if worktree and not worktree.checkout:
        flags = {key: value for key, value in flags.items() if key not in ("sandbox", *OPENING_KEYS)}
    settings = SettingsFiles(home, flags).load().settings
    if _ours or settings.sandbox is False:
        if not _ours:
            os.environ.pop(VARIABLE, None)  # It may be left from a run whose `notifyCommand` started this one.
        yield
        return
    with closing(confining.start(home, cwd, session, settings, worktree, ends_jobs=True)) as sandbox:
        for note in confining.notes_on(sandbox.in_force, cwd) if warn else ():
            if warn and note not in _told:
                _told.add(note)
                warn(note)
        os.environ[VARIABLE] = sandbox.address
        _ours.add(sandbox.address)
        try:
            yield
        finally:
            _ours.clear()
            os.environ.pop(VARIABLE, None)


def launchable(home: Home, plan: Plan, state: State, warn: Callable[[str], None]) -> Plan:
    """Pi itself is not confined, so it must not load what the model has laid out for it."""
    cwd, goal = Path(plan.cwd), state.branch.goal
    if not _ours:
        return plan
    if link := next(filter(leads_to_hidden, instruction_files(cwd)), None):
        raise DoggedError(f"Pi would read {link}, which leads to a file that the sandbox hides. Remove that link.")
    changed = launch_points.changed(cwd, home, home.store(goal.id), until_left=not state.live_goal) if goal else []
    if not (loaded := [name for name in changed if is_loaded_by_pi(name)]):
        return plan
    warn(f"Pi starts without the project's own resources, since the goal changed {printable(listing(loaded, 5))}.")
    return replace(plan, pi_arguments=with_trust(plan.pi_arguments, trusted=False))
