"""The decider: from a state and a fact, the decisions.

The watchdog and the gauntlet are rules of this one decider, so a stop gets at most one continuation:

    the run ended on       no live goal                     a live goal
    ---------------------  -------------------------------  -------------------------------------------
    an abort               nothing                          pause
    a queued message       nothing                          nothing: the next stop is judged
    an error               wait, then "." (or stay quiet)   wait, then "." (or end as blocked)
    anything else          nothing                          run the checks, then pass, end or report

A fact first gets its *reactions*. Then the *standing rules* run until none has more to say. They look
at the state alone, so they hold whichever fact led there: a check added in mid-gauntlet, a changed
setting and a replaced feeder need no handling of their own.
"""

from collections.abc import Callable, Sequence
from itertools import chain

from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Decision, Fact
from pi_dogged.domain.evolve import apply
from pi_dogged.domain.rules import budget, commands, fallback, gauntlet, goal, seed, verdict, watchdog
from pi_dogged.domain.state import State

_REACTIONS: tuple[Callable[[State, Fact], Sequence[Decision]], ...] = (
    commands.react,
    seed.react,
    goal.react,
    gauntlet.react,
    watchdog.react,
)
_STANDING_RULES: tuple[Callable[[State], Sequence[Decision]], ...] = (
    goal.require_checks,
    budget.enforce,
    goal.brief,
    watchdog.end_wait,
    fallback.return_home,
    gauntlet.advance,
    verdict.judge,
)


def decide(state: State, fact: Fact) -> list[Decision]:
    """`state` has already evolved by `fact`."""
    if isinstance(fact, f.ToolUse):  # They come by the hundred, and their turn's end decides.
        return []
    decisions: list[Decision] = []

    def take(more: Sequence[Decision]) -> bool:
        nonlocal state
        for decision in more:
            state = apply(state, decision)
        decisions.extend(more)
        return bool(more)

    for react in _REACTIONS:
        take(react(state, fact))
    if not isinstance(fact, f.SessionClosed):
        while any(take(rule(state)) for rule in _STANDING_RULES):
            pass
    return decisions


def next_deadline(state: State) -> float | None:
    """When a standing rule will next have something to say, with no other fact."""
    times = chain(watchdog.deadlines(state), budget.deadlines(state), fallback.deadlines(state))
    return min(times, default=None)
