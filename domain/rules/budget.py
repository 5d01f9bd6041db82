"""Limits on a goal's tokens, cost and time."""

from collections.abc import Iterator

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules.cancel import cancel_and_end
from pi_dogged.domain.state.agent import Continuing, TurnOver
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.next_steps import over_cost, over_time, over_tokens
from pi_dogged.domain.text.units import dollars


def overspent(goal: Goal, settings: Settings) -> str | None:
    return over_tokens(goal, settings) or over_cost(goal, settings) or over_time(goal, settings)


def over_batch(state: State, goal: Goal, *, time_only: bool = False) -> str | None:
    batch = state.batch_budget
    if batch.deadline is not None and state.time >= batch.deadline:
        return "the batch has reached --max-total-time"
    if not time_only and batch.max_cost is not None and (spent := batch.spent_elsewhere + goal.cost) >= batch.max_cost:
        return f"the batch has spent {dollars(spent)}, and --max-total-cost is {batch.max_cost:g}"
    return None


def enforce(state: State) -> list[Decision]:
    """Work that the model calls finished still gets its verdict, which costs time but no tokens."""
    if not (goal := state.live_goal) or _has_passed(state):
        return []
    turn = state.agent.turn
    finishing = isinstance(turn, TurnOver) and turn.final and not isinstance(state.agent.phase, Continuing)
    reason = (over_time if finishing else overspent)(goal, state.settings) or over_batch(
        state, goal, time_only=finishing
    )
    return cancel_and_end(state, d.GoalEnded("over_budget", reason)) if reason else []


def _has_passed(state: State) -> bool:
    """All but for Pi's stop, at which it is said."""
    assessment = state.gauntlet.assessment if state.gauntlet and state.agent.has_ended else None
    return bool(assessment and not assessment.rejection)


def require_price(state: State) -> list[Decision]:
    needed = state.live_goal and (state.settings.max_cost_usd or state.batch_budget.max_cost)
    return [d.PriceMissing(state.agent.model)] if needed and state.agent.price == "missing" else []


def deadlines(state: State) -> Iterator[float]:
    if (goal := state.live_goal) and not _has_passed(state) and (limit := state.settings.max_duration_ms) is not None:
        yield state.time + limit / 1000 - goal.seconds + 0.002  # Past the rounding of times.
    if goal and not _has_passed(state) and state.batch_budget.deadline is not None:
        yield state.batch_budget.deadline + 0.002
