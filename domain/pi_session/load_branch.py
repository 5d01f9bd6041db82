"""A branch's state when Pi enters it: from the journal where its last state entry points, else from its entries."""

from collections.abc import Iterable, Sequence

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.events.facts import BranchEntered
from pi_dogged.domain.pi_session.live_entries import LiveEntry, state_entries, with_later_spend
from pi_dogged.domain.pi_session.state_entry import ENTRY_TYPE
from pi_dogged.domain.pi_session.stored_state import branch_from_entries
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace


def loaded(
    entering: BranchEntered, entries: Sequence[LiveEntry], journaled: tuple[Place, Branch] | None
) -> BranchEntered:
    entering = replace(entering, answered=any(entry.is_answer for entry in entries))
    if not (stored := state_entries(entries)):
        return entering
    if journaled:
        return replace(entering, base=journaled[0], branch=with_later_spend(journaled[1], entries))
    branch, problem = branch_from_entries(stored)
    entering = replace(entering, adopted_from="dogged" if stored[-1].type == ENTRY_TYPE else "pi-gauntlet")
    return replace(entering, branch=with_later_spend(branch, entries), problem=problem)


def with_owner(entered: BranchEntered, others: Iterable[State]) -> BranchEntered:
    """If one of the `others` that have the session open is running this goal, the loop is theirs and is not paused."""
    goal = entered.branch.goal
    for other in others:
        if goal and other.live_goal and other.live_goal.id == goal.id:
            return replace(entered, branch=replace(other.branch, outage=None, fallback=None), owner=other.host.pid)
    return entered
