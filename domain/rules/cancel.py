"""Bringing work to a halt, whichever rule calls for it."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.state.agent import Ended
from pi_dogged.domain.state.model import State


def cancel_checks(state: State, reason: str) -> list[Decision]:
    return [*([d.BaselineCancelled(reason)] if state.active_baseline else []), *cancel_gauntlet(state, reason)]


def cancel_gauntlet(state: State, reason: str) -> list[Decision]:
    """Also drops a finished verdict that the loop has not acted on."""
    run = state.gauntlet
    awaits_judgement = run and run.judged and state.agent.has_ended
    if run and (state.active_gauntlet or (awaits_judgement and state.live_goal)):
        return [d.GauntletCancelled(reason, run.judged)]
    return []


def cancel_pending(state: State, reason: str) -> list[Decision]:
    return [*cancel_checks(state, reason), *([d.WaitEnded("cancelled")] if state.wait else [])]


def abort(state: State) -> list[Decision]:
    """A run that has ended settles by itself. One that is held in a wait would go on to a request."""
    agent = state.agent
    pi_may_retry = isinstance(agent.phase, Ended) and agent.failure
    return [d.AbortRequested()] if (agent.will_request or pi_may_retry) and not agent.aborting else []


def cancel_and_end(state: State, outcome: d.GoalPaused | d.GoalEnded) -> list[Decision]:
    return [*cancel_pending(state, outcome.reason), *abort(state), outcome]
