"""The decider: from a state and a fact, the decisions.

The watchdog and the gauntlet are rules of this one decider, so a stop gets at most one continuation:

    the run ended on       no live goal                     a live goal
    ---------------------  -------------------------------  -------------------------------------------
    an abort               nothing                          pause
    a queued message       nothing                          nothing: the next stop is judged
    an error               wait, then "." (or stay quiet)   wait, then "." (or end as blocked)
    anything else          nothing                          run the checks, weigh a pass, then end or report

A fact first gets its *reactions*. Then the *standing rules* run until none has more to say. They look
at the state alone, so they hold whichever fact led there: a check added in mid-gauntlet, a changed
setting and a replaced feeder need no handling of their own.
"""

from collections.abc import Callable, Sequence

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.rules import (
    assessing,
    background,
    baseline,
    budget,
    commands,
    fallback,
    gauntlet,
    goal,
    offer,
    restore,
    runaway,
    steering,
    verdict,
    watchdog,
)
from pi_dogged.domain.state.evolve import apply
from pi_dogged.domain.state.model import State

_REACTIONS: tuple[Callable[[State, Fact], Sequence[Decision]], ...] = (
    commands.react,
    steering.react,
    restore.react,
    offer.seeded,
    goal.react,
    gauntlet.react,
    background.react,
    watchdog.react,
)
_STANDING_RULES: tuple[Callable[[State], Sequence[Decision]], ...] = (
    goal.require_checks,
    assessing.advance,
    budget.enforce,
    budget.require_price,
    runaway.limit_tools,
    baseline.advance,
    goal.brief,
    baseline.give_head_start,
    watchdog.end_wait,
    fallback.return_home,
    steering.continue_run,
    gauntlet.advance,
    verdict.judge,
)
_DEADLINES = watchdog.deadlines, budget.deadlines, fallback.deadlines, runaway.deadlines, background.deadlines


def decide(state: State, fact: Fact) -> list[Decision]:
    """`state` has already evolved by `fact`."""
    if isinstance(fact, f.ToolUse):  # They come by the hundred, and concern one rule only.
        return runaway.react(state, fact)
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
    return min((time for deadlines in _DEADLINES for time in deadlines(state)), default=None)
