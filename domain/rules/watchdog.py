"""After an error stop: whether to go on, when, and on which model."""

from collections.abc import Iterator

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Wait
from pi_dogged.domain.provider_errors import ErrorKind
from pi_dogged.domain.provider_errors.condense import headline
from pi_dogged.domain.rules import backoff
from pi_dogged.domain.rules.budget import overspent
from pi_dogged.domain.rules.cancel import abort, cancel_checks
from pi_dogged.domain.rules.wait_plan import plan_wait
from pi_dogged.domain.state.agent import TurnFailed, TurnOver
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import duration

_PASSING_KINDS = ("transient", "rate_limit", "usage_limit")
_LIMIT_SETTLES_S = 60


def react(state: State, fact: Fact) -> list[Decision]:
    agent, wait = state.agent, state.wait
    match fact:
        case f.TurnEnded(failed=True):
            return [classify(fact, model_asked(state, fact), state.time)]
        case f.TurnEnded(completed=True):
            return _recovered(state, fact)
        case f.AgentStopped() | f.RetryStarted() if isinstance(agent.turn, TurnFailed):
            compacted = isinstance(fact, f.RetryStarted) and agent.turn.error.kind == "context_overflow"
            moves_on = agent.queued or agent.aborting or agent.brief or compacted
            return [] if moves_on else _recover(state, fact, agent.turn)
        case f.PromptReceived(by_user=True) if wait:
            return [d.WaitEnded("message")]
        case f.LimitShared(limit=limit) if state.live_goal and agent.brief_due and not wait:
            return _share_limit(state, limit)
        case f.ModelRefused():
            return [d.ModelRested(fact.model, state.time + backoff.PROBE_S)]
        case f.CredentialsChanged() if wait and wait.kind == "auth":
            return retry(state, "credentials")
        case f.ModelChanged(by_user=True) if wait:
            return retry(state, "model_picked")
    return []


def _share_limit(state: State, limit: f.KnownLimit) -> list[Decision]:
    """With fallback models the first request is made all the same, since its error leads to the next of them."""
    if state.settings.fallback_models or not state.settings.enabled:
        return []
    until = round(limit.until + backoff.margin_s(limit.until - state.time, limit.waiters, backoff.jitter(state)), 3)
    wait = Wait("rate_limit", "another goal has met the provider's limit", 1, state.agent.model, until, "shared", True)
    return [d.WaitStarted(wait, new_cause=True)]


def model_asked(state: State, turn: f.TurnEnded) -> str:
    """A provider may answer under another name than the one asked for. Behind a router only the answer tells."""
    return turn.model if turn.router else state.agent.turn_model or turn.model


def classify(turn: f.TurnEnded, model: str, now: float) -> d.ErrorClassified:
    from pi_dogged.domain.provider_errors.reading import read_error  # Its tables are slow to build, and seldom needed.

    reading = read_error(
        turn.error,
        now=now,
        status=turn.http_status,
        headers=turn.headers,
        zone=turn.zone,
        provider=turn.model.partition("/")[0],
    )
    kind: ErrorKind
    kind, wait_s = ("invalid_request", None) if turn.refused else (reading.kind, reading.wait_s)
    return d.ErrorClassified(kind, headline(turn.error), model, wait_s, turn.tokens > 0, turn.router)


def _recovered(state: State, turn: f.TurnEnded) -> list[Decision]:
    outage, model = state.branch.outage, model_asked(state, turn)
    # A reply that was under way says nothing about a limit, nor does another Pi's that slips through just after.
    grace = 0 if outage else _LIMIT_SETTLES_S
    started = state.agent.turn.started if isinstance(state.agent.turn, TurnOver) else 0
    lifted = turn.limit_learned is not None and turn.limit_learned + grace <= started
    return [*([d.LimitLifted(model)] if lifted else []), *end_outage(state)]


def end_outage(state: State) -> list[Decision]:
    outage = state.branch.outage
    return [d.OutageEnded(outage.wait.attempt, round(state.time - outage.since, 3))] if outage else []


def _recover(state: State, point: f.RecoveryPoint, failed: TurnFailed) -> list[Decision]:
    goal, failure = state.live_goal, failed.error
    if goal and overspent(goal, state.settings):
        return []  # The budget's rule ends the loop.
    quiet, gave_up = _reason_to_stay_quiet(state, failure), _reason_to_give_up(state)
    if not (why := quiet or gave_up):
        return plan_wait(state, point, failed)
    if isinstance(point, f.RetryStarted):
        return []  # Pi's retries are its own again, and the stop after them is declined.
    return _decline(state, why, failure.kind, failure.error, gave_up=not quiet)


def _reason_to_stay_quiet(state: State, failure: d.ErrorClassified) -> str | None:
    if not state.settings.enabled:
        return "the watchdog is off"
    if not state.agent.answered and not (state.live_goal and failure.kind in _PASSING_KINDS):
        return "the conversation has had no reply yet"
    return None


def give_up(state: State, kind: str, error: str) -> list[Decision]:
    """Nothing, for as long as the watchdog is on and its patience lasts."""
    gave_up = _reason_to_give_up(state)
    why = gave_up or (None if state.settings.enabled else "the watchdog is off")
    return _decline(state, why, kind, error, gave_up=bool(gave_up)) if why else []


def _decline(state: State, why: str, kind: str, error: str, *, gave_up: bool) -> list[Decision]:
    reason = f"{kind} error not retried, as {why}: {error}"
    ending = [*cancel_checks(state, reason), d.GoalEnded("blocked", reason)] if state.live_goal else []
    return [d.RetryDeclined(reason, gave_up), *ending]


def _give_up_time(state: State) -> float | None:
    outage, limit = state.branch.outage, state.settings.give_up_after_ms
    return outage.since + limit / 1000 if outage and limit is not None else None


def _reason_to_give_up(state: State) -> str | None:
    deadline = _give_up_time(state)
    if deadline is None or state.time < deadline:
        return None
    return f"the watchdog gave up after {duration((state.settings.give_up_after_ms or 0) / 1000)} (giveUpAfterMs)"


def deadlines(state: State) -> Iterator[float]:
    if (wait := state.wait) and state.waiting_since is not None and not state.agent.brief_due:
        yield wait.until
        yield state.waiting_since + backoff.PROBE_S
        if (end := _give_up_time(state)) is not None:
            yield end


def end_wait(state: State) -> list[Decision]:
    wait = state.wait
    if not wait or state.agent.brief_due:
        return []
    if declined := give_up(state, wait.kind, wait.error):
        return [d.WaitEnded("cancelled"), *abort(state), *declined]
    if state.time >= wait.until:
        return retry(state, "elapsed")
    return retry(state, "probe") if state.time >= min(deadlines(state)) else []


def retry(state: State, cause: d.WaitEnd) -> list[Decision]:
    """End the wait, and send the "."."""
    assert state.wait
    wait, model = state.wait, state.agent.model
    reason = f"{wait.kind}: {wait.error}"
    moves = wait.model != model and cause != "model_picked"
    return [
        d.WaitEnded(cause),
        *([d.ModelSwitched(wait.model, model, reason)] if moves else []),
        *([] if wait.holds_retry else [d.ContinuationSent("retry", reason, wait.attempt)]),
    ]
