"""Which of a goal's limits are spent, and the commands with which a goal that has ended can go on."""

import shlex
from collections.abc import Iterator

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import dollars, duration

ANSWER_IN_PI = "/goal resume YOUR ANSWER"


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


def answer_command(state: State) -> str:
    """A Pi of the user's may well be open still, and then only it can go on."""
    is_interactive = state.host.can_ask and not state.host.supervised
    return ANSWER_IN_PI if is_interactive else " ".join(["dogged", *way_on_arguments(state)])


def way_on_arguments(state: State) -> list[str]:
    """A goal that lacks only time or money needs no words, unless a batch has to hear of its result."""
    if state.question or state.status in ("stuck", "blocked") or (state.host.batch and state.status != "paused"):
        return reply_arguments(state.session, state.status, state.question)
    return ["run", "--resume", shlex.quote(state.session), *raised_limits(state)]


def reply_arguments(session: str, status: str, question: str) -> list[str]:
    words = '"YOUR ANSWER"' if question else '"YOUR HINT"' if status in ("stuck", "blocked") else '"Go on"'
    return ["reply", shlex.quote(session), words]


def question_lines(state: State) -> list[str]:
    return [f"Question: {state.question}", f"To answer: {answer_command(state)}"] if state.question else []


def raised_limits(state: State) -> Iterator[str]:
    """Twice what was used, for each limit that is spent."""
    if not (goal := state.branch.goal):
        return
    settings = state.settings
    if goal.status in ("exhausted", "over_budget") and goal.iteration >= settings.max_iterations:
        yield f"--max-iterations {2 * goal.iteration}"
    if over_tokens(goal, settings):
        yield f"--max-tokens {2 * goal.tokens}"
    if over_cost(goal, settings):
        yield f"--max-cost {2 * goal.cost:g}"
    if over_time(goal, settings):
        yield f"--max-time {max(2 * goal.seconds, 1):.0f}s"
