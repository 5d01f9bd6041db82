"""When the clock alone will call for a decision."""

from itertools import chain

from pi_dogged.domain.rules import background, budget, fallback, runaway, watchdog
from pi_dogged.domain.state.model import State


def next_deadline(state: State) -> float | None:
    """When a standing rule will next have something to say, with no other fact."""
    rules = watchdog.deadlines, budget.deadlines, fallback.deadlines, runaway.deadlines, background.deadlines
    times = chain.from_iterable(deadlines(state) for deadlines in rules)
    return min(times, default=None)
