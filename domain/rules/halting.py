"""Bringing work to a halt, whichever rule calls for it."""

from pi_dogged.domain import decisions as d
from pi_dogged.domain.events import Decision
from pi_dogged.domain.state import State


def cancel_checks(state: State, reason: str) -> list[Decision]:
    """Also drops a finished verdict that the loop has not acted on."""
    current = state.run.round
    awaits_judgement = current and current.judged and state.run.phase in ("ended", "stopped")
    if current and (state.active_round or (awaits_judgement and state.live_goal)):
        return [d.GauntletCancelled(reason, current.judged)]
    return []


def cancel_pending(state: State, reason: str) -> list[Decision]:
    return [*cancel_checks(state, reason), *([d.WaitEnded("cancelled")] if state.wait else [])]


def abort(state: State) -> list[Decision]:
    """A run that has ended settles by itself. One that is held in a wait would go on to a request."""
    run = state.run
    on_its_way = run.phase in ("working", "continuing") or run.brief_in_flight
    pi_may_retry = run.phase == "ended" and run.failure
    return [d.AbortRequested()] if (on_its_way or pi_may_retry) and not run.aborting else []


def halt(state: State, outcome: d.GoalPaused | d.GoalEnded) -> list[Decision]:
    return [*cancel_pending(state, outcome.reason), *abort(state), outcome]
