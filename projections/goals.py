"""A session's goals, on whichever branch."""

from collections.abc import Iterable

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.projections.branches import with_states


def goals(records: Iterable[Record]) -> list[Goal]:
    """In the order in which they began, each as it last stood. `restore --goal` counts them from 1."""
    found: dict[str, Goal] = {}
    for _, state in with_states(records):
        if goal := state.branch.goal:
            found[goal.id] = goal
    return list(found.values())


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
