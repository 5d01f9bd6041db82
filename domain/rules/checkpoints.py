"""Which of a goal's checkpoints is meant."""

from collections.abc import Sequence

from pi_dogged.domain.events.branch import Checkpoint, Goal
from pi_dogged.domain.text.units import listing


class NoCheckpointError(Exception):
    """Its text is for the user."""


def trees(goal: Goal) -> dict[int, str]:
    """By number. 0 holds the starting files."""
    start = {0: goal.starting_files.tree} if goal.starting_files and goal.starting_files.tree else {}
    return start | {verdict.number: verdict.tree for verdict in goal.verdicts if verdict.tree}


def tree(goal: Goal, number: int) -> str:
    if not (known := trees(goal)):
        raise NoCheckpointError(f"This goal has no checkpoints: {why_none(goal)}.")
    if number not in known:
        raise NoCheckpointError(f"There is no checkpoint {number}. There are: {listing(list(map(str, known)), 30)}.")
    return known[number]


def why_none(goal: Goal) -> str:
    return (goal.starting_files and goal.starting_files.problem) or "none was taken when it began"


def final_tree(goal: Goal) -> str | None:
    """None if the work went on after the last checkpoint, so that only the files themselves hold it."""
    return None if goal.tool_called or not goal.verdicts else goal.verdicts[-1].tree


def last_before(goal: Goal | None, goals: Sequence[Goal]) -> Checkpoint | None:
    """For a point in Pi's tree that has `goal`. One that has none lies before the first of the session's `goals`."""
    if goal:
        last = max(trees(goal).items(), default=None)
        return Checkpoint(goal.id, last[1], last[0]) if last else None
    start = trees(goals[0]).get(0) if goals else None
    return Checkpoint(goals[0].id, start, 0, goal_number=1) if start else None
