"""Limits on a goal's tokens, cost and time."""

from collections.abc import Iterator

from pi_dogged.domain import decisions as d
from pi_dogged.domain.branch import Goal
from pi_dogged.domain.events import Decision
from pi_dogged.domain.rules.halting import halt
from pi_dogged.domain.settings import Settings
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.units import dollars, duration


def overspent(goal: Goal, settings: Settings) -> str | None:
    return over_tokens(goal, settings) or over_cost(goal, settings) or over_time(goal, settings)


def over_tokens(goal: Goal, settings: Settings) -> str | None:
    if settings.max_tokens is not None and goal.tokens >= settings.max_tokens:
        return f"{goal.tokens:,} tokens used, and maxTokens is {settings.max_tokens:,}"
    return None


def over_cost(goal: Goal, settings: Settings) -> str | None:
    if settings.max_cost_usd is not None and goal.cost >= settings.max_cost_usd:
        return f"{dollars(goal.cost)} spent, and maxCostUsd is {settings.max_cost_usd:g}"
    return None


def over_time(goal: Goal, settings: Settings) -> str | None:
    if settings.max_duration_ms is not None and goal.seconds * 1000 >= settings.max_duration_ms:
        return f"{duration(goal.seconds)} used, and maxDurationMs is {settings.max_duration_ms:,}"
    return None


def enforce(state: State) -> list[Decision]:
    """Work that the model calls finished still gets its verdict, which costs time but no tokens."""
    if not (goal := state.live_goal):
        return []
    finishing = state.run.turn_is_last and state.run.phase in ("working", "ended", "stopped")
    reason = (over_time if finishing else overspent)(goal, state.settings)
    return halt(state, d.GoalEnded("over_budget", reason)) if reason else []


def deadlines(state: State) -> Iterator[float]:
    if (goal := state.live_goal) and (limit := state.settings.max_duration_ms) is not None:
        yield state.time + limit / 1000 - goal.seconds + 0.002  # Past the rounding of times.
