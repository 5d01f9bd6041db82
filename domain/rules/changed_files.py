"""A pass is for the files as they are. If somebody changes them during or after the checks, the checks run again.

The checks write files too, and that does not count. Nothing shows who wrote a file, so these are taken for theirs:

- what the baseline wrote;
- a file that is no code, if it is new or the run before wrote it too;
- code that is written with what it held, if the run before did that too.
"""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.originals import roles
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State

MOST_RERUNS = 2


def next_steps(state: State, run: GauntletRun) -> list[Decision]:
    """For a run whose checks are over."""
    if not (goal := state.live_goal) or not run.judged or not run.all_pass or run.changed:
        return []
    if not (paths := _by_somebody(goal, run)):
        return []
    again = [d.GauntletStarted(judged=True)] if run.changed_before < MOST_RERUNS else []
    return [d.FilesChangedMeanwhile(tuple(paths), runs_again=bool(again)), *again]


def needs_final_look(state: State, run: GauntletRun) -> bool:
    """The commit, the original tests and the review take time."""
    is_settled = run.assessment or (run.commit and not (state.evidence and run.could_pass))
    return bool(is_settled and run.after and run.after.newest and not run.final)


def rank(change: Change) -> tuple[bool, bool]:
    """Those that are most likely somebody's come first, since not all are journaled."""
    return not _is_code(change.path), change.how == "added"


def _by_somebody(goal: Goal, run: GauntletRun) -> list[str]:
    if not run.after:
        return []
    during, seen = run.after.writes, {*goal.written_by_baseline, *goal.written_by_checks}
    found = {path for path in during.touched if path not in seen}
    for change in (each for each in during.changes if each.path not in goal.written_by_baseline):
        if _is_code(change.path) or (change.how != "added" and change.path not in seen):
            found.add(change.path)
    if run.final:  # A log that grew during the checks goes on growing.
        found |= {path for path in run.final.writes.paths if _is_code(path) or path not in during.paths}
    return sorted(found)


def _is_code(path: str) -> bool:
    return bool(roles.language_of(path) or roles.configures(path) or roles.is_manifest(path))
