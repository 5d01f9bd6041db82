"""A Pi entry as the events that would have been journaled, had we been there."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Place
from pi_dogged.domain.pi_session import stored_state
from pi_dogged.domain.pi_session.entries import Entry
from pi_dogged.domain.pi_session.inferred_events import infer_events
from pi_dogged.domain.provider_errors.condense import condense
from pi_dogged.domain.rules.watchdog import classify
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.state.agent import TurnFailed
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

MODE = "import"
_LONGEST_TURN_S = 86_400
_UNFINISHED = "the session file ends here"


class Step(NamedTuple):
    event: Event
    time: float
    is_entry: bool = False  # The state at the entry is the one after this step.


def steps(state: State, entry: Entry, time: float) -> Iterator[Step]:
    if entry.kind == "assistant":
        yield from _turn(state, entry, time)
        return
    if entry.kind in ("user", "model_change"):
        yield from settling(state)
    if entry.custom:
        yield from _from_custom_entry(state, entry.custom, time)
    else:
        yield Step(_fact(state, entry), time, is_entry=True)


def entering(state: State, reason: str, leaf: str | None, base: Place | None = None) -> f.BranchEntered:
    """Takes up `state`'s branch."""
    return f.BranchEntered(
        reason, state.branch, base, leaf=leaf, model=state.agent.model, answered=state.agent.answered
    )


def settling(state: State) -> Iterator[Step]:
    """An error that Pi did not retry ended the run: the hours until the user came back are not time lost."""
    if isinstance(state.agent.turn, TurnFailed):
        yield Step(f.AgentSettled(), state.agent.turn.time)


def pausing(state: State, *, quietly: bool) -> Iterator[Step]:
    """It comes after the last entry's place, so a file that grows goes on from a running goal."""
    if (goal := state.live_goal) and quietly:
        paused = replace(state, branch=replace(state.branch, goal=replace(goal, status="paused", reason=_UNFINISHED)))
        yield Step(entering(paused, MODE, state.agent.leaf), state.time)
    elif state.live_goal:
        yield Step(d.GoalPaused(_UNFINISHED), state.time)


def ending_time(time: float, earlier: State | None, *, has_leaf: bool) -> float:
    """A session's state is that of the stream that ends last, and a file's own times may be in any order."""
    if not earlier:
        return time
    if not has_leaf:
        return min(time, earlier.time - 0.001)
    return max(time, earlier.time) if earlier.host.mode == MODE else time


def _turn(state: State, entry: Entry, time: float) -> Iterator[Step]:
    started = entry.started if entry.started and 0 <= time - entry.started <= _LONGEST_TURN_S else time
    turn = f.TurnEnded(
        entry.model,
        entry.stop_reason or "stop",
        aborted=entry.stop_reason == "aborted",
        tool_calls=entry.tool_calls,
        tokens=entry.tokens,
        cost=entry.cost,
    )
    if not turn.completed:
        turn = replace(turn, error=mask(condense(entry.error)))
    yield Step(f.TurnStarted(entry.model), started)
    yield Step(turn, time, is_entry=True)
    if turn.failed:
        yield Step(classify(turn, entry.model, time), time)


def _fact(state: State, entry: Entry) -> Event:
    match entry.kind:
        case "user":
            return f.PromptReceived()
        case "toolResult":
            return f.ToolFinished(entry.tool, entry.duration_ms, entry.failed, entry.tokens, entry.cost)
        case "compaction":
            return f.AgentCompacted(tokens=entry.tokens, cost=entry.cost)
        case "model_change" if entry.model:
            return f.ModelChanged(entry.model, by_user=bool(state.agent.model))  # The first is Pi's own.
        case "usage" | "branch_summary" if entry.tokens or entry.cost:
            return f.UsageNoted(entry.tokens, entry.cost)
    return f.EntriesNoted()


def _from_custom_entry(state: State, custom: stored_state.CustomEntry, time: float) -> Iterator[Step]:
    by_gauntlet = custom.type == stored_state.GAUNTLET_ENTRY_TYPE
    try:
        branch = stored_state.apply_entry(state.branch, custom)
    except stored_state.UnreadableEntryError:
        yield Step(f.EntriesNoted(), time, is_entry=True)
        return
    story = list(infer_events(state.branch, branch, by_gauntlet=by_gauntlet))
    if not story and state.agent.failure:  # It only saves a wait, and entering a branch would cut the outage short.
        yield Step(f.EntriesNoted(), time, is_entry=True)
        return
    yield from settling(state)
    yield from (Step(event, time) for event in story)
    entered = entering(replace(state, branch=branch), MODE, state.agent.leaf)
    yield Step(replace(entered, adopted_from="pi-gauntlet" if by_gauntlet else "dogged"), time, is_entry=True)
