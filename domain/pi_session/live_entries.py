"""What the entries of a live session mean. The extension describes them, less the conversation."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.pi_session.state_entry import ENTRY_TYPE
from pi_dogged.domain.pi_session.stored_state import ENTRY_TYPES, CustomEntry, branch_from_entries
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

_RETRY_MESSAGE = "watchdog"  # As in extension/names.ts.
_FAILED = ("error", "aborted")


class LiveEntry(Struct, frozen=True):
    id: str
    kind: str  # Its type, or for a message its role.
    time: float = 0
    custom_type: str = ""
    data: object = None  # Only of a state entry.
    stop_reason: str = ""
    is_dot: bool = False  # A user's message whose whole text is ".".
    tokens: int | None = None  # None if it reports no usage.
    cost: float = 0

    @property
    def holds_state(self) -> bool:
        return self.kind == "custom" and self.custom_type in ENTRY_TYPES

    @property
    def is_answer(self) -> bool:
        return self.kind == "assistant" and self.stop_reason not in _FAILED

    @property
    def is_retry(self) -> bool:
        """One goes as the user's when Pi is to compact again."""
        return self.is_dot or (self.kind == "custom_message" and self.custom_type == _RETRY_MESSAGE)


def state_entries(branch: Sequence[LiveEntry]) -> list[CustomEntry]:
    return [CustomEntry(entry.custom_type, entry.data) for entry in branch if entry.holds_state]


def _with_later_spend(branch: Branch, entries: Sequence[LiveEntry]) -> Branch:
    """A running goal's spend is no reason for a state entry, so Pi's own entries after the last one hold the rest."""
    goal = branch.goal
    if not goal or goal.status != "running":
        return branch
    last = max(index for index, entry in enumerate(entries) if entry.holds_state)
    # A branch summary was paid for on the branch that it sums up.
    later = [entry for entry in entries[last + 1 :] if entry.tokens is not None and entry.kind != "branch_summary"]
    seconds = max(0, later[-1].time - entries[last].time) if later and entries[last].time else 0
    goal = replace(
        goal,
        tokens=goal.tokens + sum(entry.tokens or 0 for entry in later),
        cost=round(goal.cost + sum(entry.cost for entry in later), 9),
        seconds=round(goal.seconds + seconds, 3),
    )
    return replace(branch, goal=goal)


def stopped(context: Sequence[LiveEntry], *, queued: bool) -> f.AgentStopped:
    """`context` is what the model would see. Whatever a provider has answered stays in it, or its cache is void."""
    last_answer = max((index for index, entry in enumerate(context) if entry.is_answer), default=-1)
    unanswered = context[last_answer + 1 :]
    return f.AgentStopped(
        queued,
        dots=tuple(entry.id for entry in unanswered if entry.is_retry),
        errors=tuple(entry.id for entry in unanswered if entry.stop_reason in _FAILED),
    )


def loaded(
    entering: f.BranchEntered, entries: Sequence[LiveEntry], journaled: tuple[Place, Branch] | None
) -> f.BranchEntered:
    """With the branch's state: from the journal where its last state entry points, else from its entries."""
    entering = replace(entering, answered=any(entry.is_answer for entry in entries))
    if not (stored := state_entries(entries)):
        return entering
    if journaled:
        return replace(entering, base=journaled[0], branch=_with_later_spend(journaled[1], entries))
    branch, problem = branch_from_entries(stored)
    entering = replace(entering, adopted_from="dogged" if stored[-1].type == ENTRY_TYPE else "pi-gauntlet")
    return replace(entering, branch=_with_later_spend(branch, entries), problem=problem)


def with_owner(entered: f.BranchEntered, others: Iterable[State]) -> f.BranchEntered:
    """If one of the `others` that have the session open is running this goal, the loop is theirs and is not paused."""
    goal = entered.branch.goal
    for other in others:
        if goal and other.live_goal and other.live_goal.id == goal.id:
            return replace(entered, branch=replace(other.branch, outage=None, fallback=None), owner=other.host.pid)
    return entered
