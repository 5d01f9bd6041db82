"""A session's goals, on whichever branch, and those that could still be taken up."""

from collections.abc import Iterable

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.git_words import goes_on
from pi_dogged.projections.branches import with_states

TAGS = tuple(
    kind.tag() for kind in (f.BranchEntered, d.GoalStarted, d.GoalResumed, d.GoalPaused, d.GauntletStarted, d.GoalEnded)
)


def goals(records: Iterable[Record]) -> list[Goal]:
    """In the order in which they began, each as it last stood. `restore --goal` counts them from 1."""
    found: dict[str, Goal] = {}
    for _, state in with_states(records):
        if goal := state.branch.goal:
            found[goal.id] = goal
    return list(found.values())


def same_work(every_goal: Iterable[Goal], last: Goal) -> dict[int, Goal]:
    """By number: `last`, and the goals that it goes on from."""
    found: dict[int, Goal] = {}
    for number, goal in enumerate(every_goal, start=1):
        found = (found if goes_on(goal.text) else {}) | {number: goal}
        if goal.id == last.id:
            return found
    return {}


def with_goal(state: State, goal: Goal) -> State:
    return replace(state, branch=replace(state.branch, goal=goal))


def goals_seen(state: State) -> dict[str, Goal]:
    """By id: those of one stream, in the order in which it came to them."""
    goal = state.branch.goal
    return state.left_goals | ({goal.id: goal} if goal else {})


def earlier_goals(every_goal: Iterable[Goal], present: Goal | None) -> dict[int, Goal]:
    """By number. Only the present goal can be running."""
    return {
        number: replace(goal, status="stopped", reason="left for another goal") if goal.status == "running" else goal
        for number, goal in enumerate(every_goal, start=1)
        if not present or goal.id != present.id
    }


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
