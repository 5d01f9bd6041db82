"""Each of a goal's own limits, in words, if it is spent."""

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.text.units import dollars, duration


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
