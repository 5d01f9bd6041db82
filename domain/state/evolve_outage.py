"""How events change an outage, and the fallback to another model."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.branch import Fallback, Outage
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace


def evolve_outage(state: State, event: Event) -> Outage | None:
    if not (outage := state.branch.outage):
        return Outage(state.time, event.wait) if isinstance(event, d.WaitStarted) else None
    match event:
        case d.WaitStarted():
            return replace(outage, wait=event.wait, failures=outage.failures + 1)
        case d.ModelSwitched():
            return replace(outage, failures=0)
        case d.OutageEnded() | d.RetryDeclined():
            return None
        case f.AgentStarted() if state.agent.is_idle and not state.wait:  # New work, and no retry of the old.
            return None
    return outage


def evolve_fallback(state: State, event: Event) -> Fallback | None:
    fallback = state.branch.fallback
    if isinstance(event, d.ModelRested):
        if not fallback or (fallback.current == fallback.home == event.model):  # It is about to leave home.
            resting = fallback.resting if fallback else {}
            fallback = Fallback(state.agent.model, state.agent.model, resting, state.agent.thinking)
        return replace(fallback, resting=fallback.resting | {event.model: event.until})
    if not fallback:
        return None
    match event:
        case d.ModelSwitched(model=model) | f.ModelRefused(kept=model):
            return replace(fallback, current=model)
        case f.ModelChanged(by_user=True):
            return None
        case f.AgentCompacted():
            resting = {m: until for m, until in fallback.resting.items() if until is not None}
            return replace(fallback, resting=resting)
    return fallback
