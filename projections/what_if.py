"""The recorded facts, run through the real decider under other settings.

It stops at the first decision that would have differed: what the model and the checks would have done
after that was never recorded.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.decide import decide, next_deadline
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Event, Fact, Record
from pi_dogged.domain.events.branch import Ending
from pi_dogged.domain.pi_session import import_events
from pi_dogged.domain.state.evolve import apply, evolve
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace


class Saving(Struct):
    """What the goal, or the outage if there was no goal, went on to use."""

    tokens: int = 0
    cost: float = 0
    seconds: float = 0
    iterations: int = 0
    requests: int = 0


class Divergence(Struct, frozen=True):
    at: Record  # The fact, with the position of the recorded one at or after it.
    actual: tuple[Event, ...]
    instead: tuple[Event, ...]
    state: State
    saved: Saving | None  # Only if the work would have ended there.
    real_ending: Ending | None = None  # What the saving would have given up, if the goal went on to end otherwise.

    @property
    def unrecorded_fallback(self) -> str | None:
        """A model that would have been turned to, though nobody asked Pi whether it could use it."""
        known = self.at.event.windows if isinstance(self.at.event, f.RecoveryPoint) else None
        waits = (event.wait for event in self.instead if isinstance(event, d.WaitStarted))
        models = (wait.model for wait in waits if wait.source == "fallback")
        return next((model for model in models if known is not None and model not in known), None)


def has_imports(records: Iterable[Record]) -> bool:
    """Pi's files hold neither its stops nor the checks' runs, which most decisions are made on."""
    return any(
        isinstance(record.event, f.SessionOpened) and record.event.mode == import_events.MODE for record in records
    )


def has_goal(records: Iterable[Record]) -> bool:
    events = (record.event for record in records)
    return any(isinstance(e, d.GoalStarted) or (isinstance(e, f.BranchEntered) and e.branch.goal) for e in events)


def first_divergence(records: Iterable[Record], change: Callable[[Settings], Settings]) -> Divergence | None:
    states: dict[str, State] = {}
    remaining = iter(records)
    for record in remaining:
        before = states.get(record.stream) or State()
        states[record.stream] = evolve(before, record)
        if isinstance(record.event, Fact) and (found := _diverge(before, record, change)):
            return _with_saving(found, states, record, remaining)
    return None


def _diverge(before: State, record: Record, change: Callable[[Settings], Settings]) -> Divergence | None:
    def changed(state: State) -> State:
        return replace(state, settings=change(state.settings))

    # Another limit may have been reached between two recorded facts.
    deadline = next_deadline(changed(before))
    if deadline is not None and deadline < record.time and deadline != next_deadline(before):
        moment = replace(record, time=max(deadline, before.time), event=f.DeadlineReached(), entries=())
        if found := _compare(moment, evolve(before, moment), changed):
            return found
    if isinstance(record.event, f.CheckFinished) and (found := _timeout(before, changed(before), record)):
        return found
    return _compare(record, evolve(before, record), changed)


def _compare(record: Record, state: State, changed: Callable[[State], State]) -> Divergence | None:
    """Against today's rules under the recorded settings, so that only the settings can make a difference."""
    assert isinstance(record.event, Fact)
    actual, instead = decide(state, record.event), decide(changed(state), record.event)
    if [*map(_gist, actual)] == [*map(_gist, instead)]:
        return None
    state = changed(state)
    for decision in instead:
        state = apply(state, decision)
    return Divergence(record, tuple(actual), tuple(instead), state, None)


def _gist(decision: Decision) -> object:
    """The same ending or refusal for a reason that quotes another limit is the same decision."""
    if isinstance(decision, d.GoalEnded | d.CommandRefused | d.RetryDeclined):
        return replace(decision, reason="")
    return decision


def _timeout(before: State, changed: State, record: Record) -> Divergence | None:
    """A timeout is the one setting that acts on a fact rather than on a decision."""
    assert isinstance(record.event, f.CheckFinished)
    result, limit = record.event.result, changed.settings.check_timeout_ms
    check = before.branch.check(result.name)
    if not check or check.timeout_ms or limit == before.settings.check_timeout_ms:
        return None
    if result.duration_ms > limit:
        cut = f.CheckFinished(replace(result, exit_code=None, timed_out=True, duration_ms=limit))
        return Divergence(record, (record.event,), (cut,), evolve(changed, replace(record, event=cut)), None)
    return Divergence(record, (record.event,), (), changed, None) if result.timed_out else None


def _with_saving(found: Divergence, states: dict[str, State], record: Record, rest: Iterable[Record]) -> Divergence:
    if not any(isinstance(event, d.GoalEnded | d.RetryDeclined) for event in found.instead):
        return found
    goal, saved, time = found.state.branch.goal, Saving(), found.at.time
    with_goal = goal is not None and any(isinstance(event, d.GoalEnded) for event in found.instead)

    def goes_on(state: State, stream: str) -> bool:
        if with_goal:
            return bool(goal and state.live_goal and state.live_goal.id == goal.id)
        return stream == record.stream and not state.agent.is_idle

    if found.at.event is not record.event:  # The recorded fact came after the moment, so it is saved too.
        _count(saved, record, record.time - time)
    ending = None
    for later in rest:
        before = states.get(later.stream) or State()
        states[later.stream] = evolve(before, later)
        if goes_on(before, later.stream):
            _count(saved, later, later.time - before.time)
            if isinstance(later.event, d.GoalEnded):
                ending = later.event.status
        elif not with_goal and later.stream == record.stream:
            break
    return replace(found, saved=saved, real_ending=None if ending == found.state.status else ending)


def _count(saved: Saving, record: Record, seconds: float) -> None:
    event = record.event
    saved.seconds = round(saved.seconds + max(0, seconds), 3)
    saved.requests += isinstance(event, f.ReviewerReplied) or (isinstance(event, f.TurnEnded) and not event.aborted)
    saved.iterations += isinstance(event, d.ContinuationSent) and event.kind == "report"
    if isinstance(event, f.Spending):
        saved.tokens += event.tokens
        saved.cost = round(saved.cost + event.cost, 9)
