"""After an error stop: whether to go on, when, and on which model."""

from collections.abc import Iterator

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.branch import Wait, WaitSource
from pi_dogged.domain.errors.evidence import headline
from pi_dogged.domain.events import Decision, Fact
from pi_dogged.domain.rules import fallback, pacing
from pi_dogged.domain.rules.budget import overspent
from pi_dogged.domain.rules.halting import abort
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.units import duration

_PASSING_KINDS = ("transient", "rate_limit", "usage_limit")
_LIMIT_SETTLES_S = 60
_LIMIT_KINDS = ("rate_limit", "usage_limit")


def react(state: State, fact: Fact) -> list[Decision]:
    run, wait = state.run, state.wait
    match fact:
        case f.TurnEnded(failed=True):
            return [classify(state, fact)]
        case f.TurnEnded(completed=True):
            return _recovered(state, fact)
        case f.AgentStopped(queued=False) if run.failure and not (run.aborting or run.brief_in_flight):
            return [] if run.brief_due else _recover(state, fact, run.failure)
        case f.PromptReceived(by_user=True) if wait:
            return [d.WaitEnded("message")]
        case f.ModelRefused():
            return [d.ModelRested(fact.model, state.time + pacing.PROBE_S)]
        case f.CredentialsChanged() if wait and wait.kind == "auth":
            return retry(state, "credentials")
        case f.ModelChanged(by_user=True) if wait:
            return retry(state, "model_picked")
    return []


def classify(state: State, turn: f.TurnEnded) -> d.ErrorClassified:
    from pi_dogged.domain.errors.reading import read_error  # Its tables are slow to build, and seldom needed.

    model = state.run.turn_model or turn.model
    reading = read_error(
        turn.error,
        now=state.time,
        status=turn.http_status,
        headers=turn.headers,
        zone=turn.zone,
        provider=turn.model.partition("/")[0],
    )
    return d.ErrorClassified(reading.kind, headline(turn.error), model, reading.wait_s)


def _recovered(state: State, turn: f.TurnEnded) -> list[Decision]:
    outage, model = state.branch.outage, state.run.turn_model
    # A reply that was under way says nothing about a limit, nor does another Pi's that slips through just after.
    grace = 0 if outage else _LIMIT_SETTLES_S
    lifted = turn.limit_learned is not None and turn.limit_learned + grace <= state.run.turn_started
    return [
        *([d.LimitLifted(model)] if lifted else []),
        *([d.OutageEnded(outage.wait.attempt, round(state.time - outage.since, 3))] if outage else []),
    ]


def _recover(state: State, stop: f.AgentStopped, failure: d.ErrorClassified) -> list[Decision]:
    goal = state.live_goal
    if goal and overspent(goal, state.settings):
        return []  # The budget's rule ends the loop.
    if not state.settings.enabled:
        return _decline(state, "the watchdog is off", failure.kind, failure.error)
    if not state.run.answered and not (goal and failure.kind in _PASSING_KINDS):
        return _decline(state, "the conversation has had no reply yet", failure.kind, failure.error)
    if reason := _out_of_patience(state):
        return _decline(state, reason, failure.kind, failure.error, gave_up=True)
    return _plan_wait(state, stop, failure)


def _decline(state: State, why: str, kind: str, error: str, *, gave_up: bool = False) -> list[Decision]:
    reason = f"{kind} error not retried, as {why}: {error}"
    return [d.RetryDeclined(reason, gave_up), *([d.GoalEnded("blocked", reason)] if state.live_goal else [])]


def _plan_wait(state: State, stop: f.AgentStopped, failure: d.ErrorClassified) -> list[Decision]:
    now, model, outage = state.time, state.run.model, state.branch.outage
    attempt = outage.wait.attempt + 1 if outage else 1

    def wait(on: str, until: float, source: WaitSource) -> d.WaitStarted:
        repeats = outage is not None and outage.wait.kind == failure.kind and outage.wait.source != "fallback"
        return d.WaitStarted(Wait(failure.kind, failure.error, attempt, on, round(until, 3), source), not repeats)

    if failure.model != model:  # The model changed under the request, so the error is not this one's.
        return [wait(model, now, "fallback")]

    decisions: list[Decision] = []
    known, roll = stop.limits.get(model), pacing.jitter(state)
    backoff = pacing.backoff_s(failure.kind, attempt, state.settings, roll)
    limit = _limit(state, failure, known)
    if limit:
        decisions.append(d.LimitLearned(model, round(limit, 3)))
        margin = pacing.margin_s(max(0, limit - now), known.waiters if known else 0, roll)
        until = max(limit + margin, now + min(backoff, pacing.SHORTEST_STATED_S))
        own = wait(model, until, "stated" if failure.wait_s else "shared")
    else:
        own = wait(model, now + backoff, "backoff")

    others = fallback.alternatives(state, stop, failure)
    if others and fallback.should_leave(state, failure, limit):
        soonest = min(others, key=lambda other: max(others[other], now))
        if others[soonest] < own.wait.until:
            rested = fallback.rest(state, failure, own.wait.until if limit else None)
            return [*decisions, rested, wait(soonest, max(others[soonest], now), "fallback")]
    return [*decisions, own]


def _limit(state: State, failure: d.ErrorClassified, known: f.KnownLimit | None) -> float | None:
    """Until when the provider has said, to us or to another Pi, that the model is limited."""
    if failure.wait_s:
        return state.run.failed_at + failure.wait_s
    return known.until if known and failure.kind in _LIMIT_KINDS and known.until > state.time else None


def _give_up_time(state: State) -> float | None:
    outage, limit = state.branch.outage, state.settings.give_up_after_ms
    return outage.since + limit / 1000 if outage and limit is not None else None


def _out_of_patience(state: State) -> str | None:
    deadline = _give_up_time(state)
    if deadline is None or state.time < deadline:
        return None
    return f"the watchdog gave up after {duration((state.settings.give_up_after_ms or 0) / 1000)} (giveUpAfterMs)"


def deadlines(state: State) -> Iterator[float]:
    if (wait := state.wait) and state.run.waiting_since is not None and not state.run.brief_due:
        yield wait.until
        yield state.run.waiting_since + pacing.PROBE_S
        if (give_up := _give_up_time(state)) is not None:
            yield give_up


def end_wait(state: State) -> list[Decision]:
    wait = state.wait
    if not wait or state.run.brief_due:
        return []
    gave_up = _out_of_patience(state)
    if why := gave_up or (None if state.settings.enabled else "the watchdog is off"):
        declined = _decline(state, why, wait.kind, wait.error, gave_up=bool(gave_up))
        return [d.WaitEnded("cancelled"), *abort(state), *declined]
    if state.time >= wait.until:
        return retry(state, "elapsed")
    return retry(state, "probe") if state.time >= min(deadlines(state)) else []


def retry(state: State, cause: d.WaitEnd) -> list[Decision]:
    """End the wait, and send the "."."""
    assert state.wait
    wait, model = state.wait, state.run.model
    reason = f"{wait.kind}: {wait.error}"
    moves = wait.model != model and cause != "model_picked"
    return [
        d.WaitEnded(cause),
        *([d.ModelSwitched(wait.model, model, reason)] if moves else []),
        d.ContinuationSent("retry", reason, wait.attempt),
    ]
