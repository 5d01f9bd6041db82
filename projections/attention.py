"""What needs a person, and what a person can do about it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.state.model import State
from pi_dogged.projections.summary import SessionRow

Action = Literal["say", "pause", "stop", "skip", "resume"]


class Need(Struct, frozen=True):
    kind: Literal["question", "abandoned", "blocked", "stuck", "review", "doubt"]
    detail: str = ""


def need_of(row: SessionRow, *, abandoned: bool = False) -> Need | None:
    """Of a session whose loop is not live."""
    if abandoned:
        return Need("abandoned", "Nothing is working on this goal, and it has not ended.")
    if row.question:
        return Need("question", row.question)
    if row.status == "blocked" or row.status == "stuck":
        return Need(row.status, row.reason)
    return Need("review" if row.reviewed else "doubt", row.judgement) if row.judgement else None


def tried_again(batches: Iterable[Batch]) -> set[str]:
    """The sessions whose failure a batch has dealt with by another attempt."""
    goals = (goal for batch in batches for goal in batch.goals)
    return {session for goal in goals for session in goal.sessions if session != goal.session}


def actions(state: State, *, live: bool) -> list[Action]:
    """A goal in a Pi of the user's is resumed there, and one of a batch with its batch."""
    if live and state.live_goal:
        return ["say", "skip", "pause", "stop"] if state.wait else ["say", "pause", "stop"]
    is_unattended = state.host.supervised and not state.host.batch
    return ["resume"] if is_unattended and state.branch.goal and state.status != "passed" else []


def batch_actions(batch: Batch, *, live: bool) -> list[Action]:
    if live:
        return [] if batch.pause else ["pause", "stop"]
    return ["resume"] if any(goal.status in (None, "paused") for goal in batch.goals) else []
