"""What the entries of a live session mean. The extension describes them, less the conversation."""

from collections.abc import Sequence

from msgspec import Struct

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.pi_session.stored_state import ENTRY_TYPES, CustomEntry
from pi_dogged.domain.structs import replace

# The types of our messages in Pi's session. They are stored, and the first is pi-gauntlet's.
GOAL_MESSAGE = "gauntlet"
RETRY_MESSAGE = "watchdog"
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

    def is_message(self, custom_type: str) -> bool:
        return self.kind == "custom_message" and self.custom_type == custom_type


def state_entries(branch: Sequence[LiveEntry]) -> list[CustomEntry]:
    return [CustomEntry(entry.custom_type, entry.data) for entry in branch if entry.holds_state]


def with_later_spend(loaded: Branch, entries: Sequence[LiveEntry]) -> Branch:
    """A running goal's spend is no reason for a state entry, so Pi's own entries after the last one hold the rest."""
    goal = loaded.goal
    if not goal or goal.status != "running":
        return loaded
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
    return replace(loaded, goal=goal)


def stopped(context: Sequence[LiveEntry], *, queued: bool) -> f.AgentStopped:
    """`context` is what the model would see. Whatever a provider has answered stays in it, or its cache is void."""
    last_answer = max((index for index, entry in enumerate(context) if entry.is_answer), default=-1)
    unanswered = context[last_answer + 1 :]
    # A retry goes as the user's when Pi is to compact again.
    dots = [entry for entry in unanswered if entry.is_message(RETRY_MESSAGE) or entry.is_dot]
    return f.AgentStopped(
        queued,
        dots=tuple(entry.id for entry in dots),
        errors=tuple(entry.id for entry in unanswered if entry.stop_reason in _FAILED),
        goal_visible=any(entry.is_message(GOAL_MESSAGE) for entry in context),
    )
