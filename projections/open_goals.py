"""The goals that some session could still take up, whichever branch it is on now."""

from collections.abc import Iterable

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record

TAGS = tuple(
    kind.tag() for kind in (f.BranchEntered, d.GoalStarted, d.GoalResumed, d.GoalPaused, d.GauntletStarted, d.GoalEnded)
)


def open_goals(records: Iterable[Record], *, or_resumable: bool = False) -> set[str]:
    """The ids of those that are running or paused. A fork shares its parent's goal, and ends it for itself alone.

    A goal that ended in any way but a pass can be resumed, until another takes its place.
    """
    current: dict[str, str] = {}  # By stream.
    still_open: set[tuple[str, str]] = set()
    for record in records:
        session, goal = record.session, current.get(record.stream, "")
        match record.event:
            case f.BranchEntered(branch=branch):
                current[record.stream] = branch.goal.id if branch.goal else ""
                status = branch.goal.status if branch.goal else "passed"
                if branch.goal and (status in ("running", "paused") or (or_resumable and status != "passed")):
                    still_open.add((session, branch.goal.id))
            case d.GoalStarted(id=started):
                current[record.stream] = started
                still_open.discard((session, goal))
                still_open.add((session, started))
            case d.GoalResumed() | d.GoalPaused() | d.GauntletStarted(judged=True):
                still_open.add((session, goal))
            case d.GoalEnded(status=ending) if ending == "passed" or not or_resumable:
                still_open.discard((session, goal))
    return {goal for _, goal in still_open if goal}
