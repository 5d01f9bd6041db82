"""The goals that some session could still take up, whichever branch it is on now."""

from collections.abc import Iterable

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Record

TAGS = tuple(
    kind.tag() for kind in (f.BranchEntered, d.GoalStarted, d.GoalResumed, d.GoalPaused, d.GauntletStarted, d.GoalEnded)
)


def open_goals(records: Iterable[Record]) -> set[str]:
    """The ids of those that are running or paused. A fork shares its parent's goal, and ends it for itself alone."""
    current: dict[str, str] = {}  # By stream.
    still_open: set[tuple[str, str]] = set()
    for record in records:
        session, goal = record.session, current.get(record.stream, "")
        match record.event:
            case f.BranchEntered(branch=branch):
                current[record.stream] = branch.goal.id if branch.goal else ""
                if branch.goal and branch.goal.status in ("running", "paused"):
                    still_open.add((session, branch.goal.id))
            case d.GoalStarted(id=started):
                current[record.stream] = started
                still_open.discard((session, goal))
                still_open.add((session, started))
            case d.GoalResumed() | d.GoalPaused() | d.GauntletStarted(judged=True):
                still_open.add((session, goal))
            case d.GoalEnded():
                still_open.discard((session, goal))
    return {goal for _, goal in still_open if goal}
