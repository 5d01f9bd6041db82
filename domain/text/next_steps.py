"""The commands with which a goal that has ended can go on."""

import shlex
from collections.abc import Iterator

from pi_dogged.domain.state.model import State
from pi_dogged.domain.text import budgets

ANSWER_IN_PI = "/goal resume YOUR ANSWER"


def answer_command(state: State) -> str:
    """A Pi of the user's may well be open still, and then only it can go on."""
    is_interactive = state.host.can_ask and not state.host.supervised
    return ANSWER_IN_PI if is_interactive else " ".join(["dogged", *resume_arguments(state)])


def resume_arguments(state: State) -> list[str]:
    answer = ['--say "YOUR ANSWER"'] if state.question else []
    return ["run", "--resume", shlex.quote(state.session), *_raised_limits(state), *answer]


def question_lines(state: State) -> list[str]:
    return [f"Question: {state.question}", f"To answer: {answer_command(state)}"] if state.question else []


def _raised_limits(state: State) -> Iterator[str]:
    """Twice what was used, for each limit that is spent."""
    if not (goal := state.branch.goal):
        return
    settings = state.settings
    if goal.status in ("exhausted", "over_budget") and goal.iteration >= settings.max_iterations:
        yield f"--max-iterations {2 * goal.iteration}"
    if budgets.over_tokens(goal, settings):
        yield f"--max-tokens {2 * goal.tokens}"
    if budgets.over_cost(goal, settings):
        yield f"--max-cost {2 * goal.cost:g}"
    if budgets.over_time(goal, settings):
        yield f"--max-time {max(2 * goal.seconds, 1):.0f}s"
