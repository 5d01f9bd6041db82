"""Asking the reviewer, and getting through its provider's outages as the watchdog does."""

from collections.abc import Sequence

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Goal, Wait
from pi_dogged.domain.events.evidence import Doubt
from pi_dogged.domain.rules import backoff, fallback, watchdog
from pi_dogged.domain.state.gathering import Reviewing
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace


def request(state: State, run: GauntletRun, doubts: tuple[Doubt, ...], model: str = "") -> d.ReviewRequested:
    before = run.evidence.request.id if isinstance(run.evidence, Reviewing) else f"{run.number} {state.time} 0"
    start, _, number = before.rpartition(" ")
    return d.ReviewRequested(
        f"{start} {int(number) + 1}", model or state.settings.review_model or state.agent.model, doubts
    )


def open_request(state: State) -> Reviewing | None:
    run = state.active_gauntlet
    return run.evidence if run and isinstance(run.evidence, Reviewing) and not run.evidence.answer else None


def said_since_start(goal: Goal, messages: Sequence[tuple[float, str]]) -> list[str]:
    """Our own first brief and some of our retries go as the user's, and are left out.

    A goal that the model set rests on what the user said before it.
    """
    since = 0 if goal.by_model else goal.started
    return [text for time, text in messages if time >= since and text != "." and f"Goal: {goal.text}\n" not in text]


def classify(answer: f.ReviewAnswered, now: float) -> d.ErrorClassified:
    turn = f.TurnEnded(answer.model, "error", False, answer.error, answer.http_status, answer.headers, answer.zone)
    return replace(watchdog.classify(replace(turn, tokens=answer.tokens), answer.model, now), of_review=True)


def is_outage(failure: d.ErrorClassified) -> bool:
    """Otherwise the request itself is at fault, and no wait would mend it."""
    return failure.kind not in ("context_overflow", "invalid_request")


def after_error(state: State, run: GauntletRun, stage: Reviewing, failure: d.ErrorClassified) -> list[Decision]:
    if stage.waited:
        return [] if state.wait else [request(state, run, stage.request.doubts)]
    if declined := watchdog.give_up(state, failure.kind, f"the reviewer failed: {failure.error}"):
        return declined
    limit = state.time + failure.wait_s if failure.wait_s else None
    untried = [model for model in state.settings.fallback_models if model not in stage.tried]
    if untried and fallback.should_leave(state, failure, limit):
        return [request(state, run, stage.request.doubts, untried[0])]
    attempt, roll = state.branch.outage.wait.attempt + 1 if state.branch.outage else 1, backoff.jitter(state)
    ceiling = backoff.ceiling_s(failure.kind, state.settings, costly=failure.billed)
    until = state.time + backoff.backoff_s(ceiling, attempt, state.settings, roll)
    if limit:
        until = max(limit + backoff.margin_s(limit - state.time, 0, roll), until if failure.billed else 0)
    wait = Wait(
        failure.kind, failure.error, attempt, state.agent.model, round(until, 3), "stated" if limit else "backoff", True
    )
    return [d.WaitStarted(wait, new_cause=attempt == 1)]
