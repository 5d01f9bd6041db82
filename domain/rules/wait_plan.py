"""How long to wait after an error, and on which model to go on."""

import re

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Wait, WaitSource
from pi_dogged.domain.rules import backoff, fallback
from pi_dogged.domain.state.agent import TurnFailed
from pi_dogged.domain.state.model import State

_LIMIT_KINDS = ("rate_limit", "usage_limit")


def plan_wait(state: State, point: f.RecoveryPoint, failed: TurnFailed) -> list[Decision]:
    """A retry of Pi's own is held only for a reason that Pi's short backoff knows nothing of."""
    now, model, outage, failure = state.time, state.agent.model, state.branch.outage, failed.error
    attempt, holds_retry = outage.wait.attempt + 1 if outage else 1, isinstance(point, f.RetryStarted)

    def wait(on: str, until: float, source: WaitSource) -> d.WaitStarted:
        repeats = outage is not None and outage.wait.kind == failure.kind and outage.wait.source != "fallback"
        planned = Wait(failure.kind, failure.error, attempt, on, round(until, 3), source, holds_retry)
        return d.WaitStarted(planned, not repeats)

    if (failure.router or failure.model) != model:  # The model changed under the request: the error is not its own.
        return [] if holds_retry else [wait(model, now, "fallback")]
    known, roll, costly = point.limits.get(failure.model), backoff.jitter(state), _is_costly(state, failure)
    delay = backoff.backoff_s(
        backoff.ceiling_s(failure.kind, state.settings, costly=costly), attempt, state.settings, roll
    )
    limit = _limit(failed, known, now)
    learned: list[Decision] = [d.LimitLearned(failure.model, round(limit, 3))] if limit else []
    if failure.router and not known:  # The router may pick another model. If it comes back to this one, we wait.
        limit = None
    if limit:
        margin = backoff.margin_s(max(0, limit - now), known.waiters if known else 0, roll)
        until = max(limit + margin, now + (delay if costly else min(delay, backoff.SHORTEST_STATED_S)))
        own = wait(model, until, "stated" if failure.wait_s else "shared")
    else:
        own = wait(model, now + delay, "backoff")

    others = fallback.alternatives(state, point, failure)
    if others and fallback.should_leave(state, failure, limit):
        soonest = min(others, key=lambda other: max(others[other], now))
        if others[soonest] < own.wait.until:
            rested = fallback.rest(state, failure, own.wait.until if limit else None)
            return [*learned, rested, wait(soonest, max(others[soonest], now), "fallback")]
    return learned if holds_retry and not costly and (limit or 0) <= now else [*learned, own]


def _limit(failed: TurnFailed, known: f.KnownLimit | None, now: float) -> float | None:
    """Until when the provider has said, to us or to another Pi, that the model is limited."""
    if failed.error.wait_s:
        return failed.time + failed.error.wait_s
    return known.until if known and failed.error.kind in _LIMIT_KINDS and known.until > now else None


def _is_costly(state: State, failure: d.ErrorClassified) -> bool:
    """It was billed, and is the error before but for ids and numbers: trying again soon only burns money."""
    outage = state.branch.outage
    return failure.billed and outage is not None and _wording(outage.wait.error) == _wording(failure.error)


def _wording(error: str) -> list[str]:
    return [word for word in re.findall(r"[\w-]+", error) if not re.search(r"\d", word)]
