"""A session's other goals, from the last state of each of its streams."""

from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.goals import earlier_goals, goals_seen


def goals_before(journal: Journal, state: State) -> dict[int, Goal]:
    goal = state.branch.goal
    if not (goal and goal.follows_another):
        return {}
    heads, found = journal.heads(state.session), dict[str, Goal]()
    for head in sorted(heads, key=lambda head: next(journal.stored(head.stream, upto=1)).id):
        found |= goals_seen(state if len(heads) == 1 else journal.state_at(head))
    return earlier_goals(found.values(), goal)
