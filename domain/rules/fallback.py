"""Moving to another model while one is down, and moving back."""

from collections.abc import Iterator

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.provider_errors import ErrorKind
from pi_dogged.domain.rules.backoff import PROBE_S, ceiling_s
from pi_dogged.domain.state.model import State

_LONG_WAIT_S = 60
FAILURES_BEFORE_SWITCH = 3


def models_of_interest(state: State) -> tuple[str, ...]:
    """The present model, and the others in the order that they are tried."""
    home = state.branch.fallback.home if state.branch.fallback else state.agent.model
    return tuple(dict.fromkeys((home, *state.settings.fallback_models, state.agent.model)))


def alternatives(state: State, point: f.RecoveryPoint, failure: d.ErrorClassified) -> dict[str, float]:
    """The models that could take over, in order, each with the time from which it may."""
    resting = state.branch.fallback.resting if state.branch.fallback else {}
    too_small = point.windows.get(state.agent.model, 0) if failure.kind == "context_overflow" else 0
    found = {}
    for model in models_of_interest(state):
        rest, limit = resting.get(model, 0), point.limits.get(model)
        if model != state.agent.model and rest is not None and point.windows.get(model, too_small + 1) > too_small:
            found[model] = max(rest, limit.until if limit else 0)
    return found


def is_hopeless(kind: ErrorKind, wait_s: float) -> bool:
    """Whether trying the same model again soon is of no use."""
    return kind in ("usage_limit", "billing", "auth", "context_overflow") or wait_s > _LONG_WAIT_S


def should_leave(state: State, failure: d.ErrorClassified, limited_until: float | None) -> bool:
    failures = state.branch.outage.failures + 1 if state.branch.outage else 1
    return is_hopeless(failure.kind, (limited_until or 0) - state.time) or failures >= FAILURES_BEFORE_SWITCH


def rest(state: State, failure: d.ErrorClassified, limited_until: float | None) -> d.ModelRested:
    if failure.kind == "context_overflow":
        return d.ModelRested(state.agent.model, None)
    pause = min(ceiling_s(failure.kind, state.settings), PROBE_S)
    return d.ModelRested(state.agent.model, limited_until or state.time + pause)


def deadlines(state: State) -> Iterator[float]:
    """When the first model's wait is over. A wait in progress has already chosen its model."""
    fallback = state.branch.fallback
    mid_failure = state.wait or state.agent.failure
    away = fallback and fallback.current != fallback.home
    if fallback and away and not mid_failure and (until := fallback.resting.get(fallback.home, 0)) is not None:
        yield until


def return_home(state: State) -> list[Decision]:
    fallback = state.branch.fallback
    if fallback and any(until <= state.time for until in deadlines(state)):
        return [d.ModelSwitched(fallback.home, state.agent.model, "its wait is over")]
    return []
