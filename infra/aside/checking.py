"""Runs a check on another tree, and makes sure that its result is about that tree.

Some suites run nowhere but in the user's folder, and some read that folder wherever they are started. So a failure
counts only if the user's own files pass in the copy, and a pass only if breaking files there makes the check fail.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.outputs.jobs import RunCheck
from pi_dogged.domain.rules.gauntlet import with_retries
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.checks import exit_text, telling_line
from pi_dogged.infra.aside.copies import Changes, Copy
from pi_dogged.infra.errors import DoggedError

Run = Callable[[RunCheck, Path, Mapping[str, str]], Result]  # In a folder, with an environment.

_BROKEN = ("644", b"(]\"' dogged broke this file, to see whether the check reads it\n")
_PROOF = -1  # The attempt of a run that only proves something, so that its log replaces no other.


class NotCheckedError(DoggedError):
    """The check says nothing of the other tree. Its text is a sentence fragment."""


def run_in(copy: Copy, check: RunCheck, run: Run, retries: int) -> Result:
    """On the copy as it is. A command that names the user's folder names the copy instead."""
    moved = replace(check, command=os.fsdecode(copy.relocated(os.fsencode(check.command))))
    return replace(with_retries(partial(run, moved, copy.cwd, copy.environment), retries), command=check.command)


def check_aside(
    copy: Copy,
    check: RunCheck,
    changes: Changes,
    witnesses: Sequence[Sequence[str]],
    run: Run,
    retries: int = 0,
    is_proven: Callable[[Result], bool] = lambda _: False,
) -> Result:
    """The check, which passes in the user's folder, on that folder with `changes`.

    `witnesses` are groups of files to break, of which the check has to notice one. A result that `is_proven` needs no
    further run.
    """

    def run_on(files: Changes, attempt: int, retries: int) -> Result:
        copy.become(files, [check.command])
        return run_in(copy, replace(check, attempt=attempt), run, retries)

    result = run_on(changes, check.attempt, retries)
    if is_proven(result):
        return result
    if result.passed:
        if all(run_on({**changes, **dict.fromkeys(group, _BROKEN)}, _PROOF, 0).passed for group in witnesses):
            raise NotCheckedError(f"{check.name} does not read the copy that it is started in")
    elif not (unchanged := run_on({}, _PROOF, retries)).passed:
        cause = ": ".join(filter(None, [exit_text(unchanged), telling_line(unchanged.excerpt)]))
        raise NotCheckedError(f"{check.name} cannot run in a copy of the folder, even with no file changed ({cause})")
    return result
