"""What a person can do about a goal or a batch, as it stands."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.next_steps import raised_limits
from pi_dogged.projections import batch_outcome

Action = Literal["say", "pause", "stop", "skip", "resume", "reply", "drop", "pr", "dismiss"]


class Offer(Struct, frozen=True):
    actions: tuple[Action, ...] = ()  # The first is the main one.
    limits: dict[str, str] = {}  # By flag: a higher value for each limit that is spent.
    mark: str = ""  # An acknowledgement holds for as long as this stays the same.


def for_goal(state: State, *, live: bool, is_open: bool, is_aside: bool, has_branch: bool, is_dropped: bool) -> Offer:
    """A goal whose session `is_open` in a Pi is taken up there."""
    if not (goal := state.branch.goal):
        return Offer()
    mark = f"{state.status} {live and bool(state.live_goal)} {len(goal.undelivered)} {is_dropped}"
    if live and state.live_goal:
        return Offer(("say", "skip", "pause", "stop") if state.wait else ("say", "pause", "stop"), mark=mark)
    if is_open or is_dropped:
        return Offer(mark=mark)
    is_unfinished, has_passed = bool(state.open_goal), goal.status == "passed"
    going_on: tuple[Action, ...] = (
        ("reply",) if has_passed else ("reply", "resume") if goal.question else ("resume", "reply")
    )
    offered: dict[Action, object] = dict.fromkeys(going_on, True) | {
        "pr": has_passed and has_branch,
        "stop": is_unfinished and not state.host.batch,
        "drop": is_aside,
    }
    actions = tuple(action for action, is_due in offered.items() if is_due)
    return Offer(actions, {} if has_passed else _by_flag(raised_limits(state)), mark)


def for_batch(batch: Batch, *, live: bool, is_waiting: bool) -> Offer:
    mark = f"{batch.ended} {live} {bool(batch.pause)}"
    if live:
        return Offer(() if batch.pause else ("pause", "stop"), mark=mark)
    can_resume = is_waiting or not batch.ended or any(map(batch_outcome.is_left_over, batch.goals))
    offered: dict[Action, object] = {
        "resume": can_resume,
        "pr": batch_outcome.unpublished(batch),
        "stop": batch.is_held,
    }
    limits = _by_flag(batch_outcome.raised_limits(batch)) if can_resume else {}
    return Offer(tuple(action for action, is_due in offered.items() if is_due), limits, mark)


def _by_flag(arguments: Iterable[str]) -> dict[str, str]:
    return {flag: value for flag, _, value in (each.partition(" ") for each in arguments)}
