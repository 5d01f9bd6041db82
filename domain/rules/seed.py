"""The project's seed applies only to a branch with no gauntlet state of its own."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.state.model import State


def react(state: State, fact: Fact) -> list[Decision]:
    if not isinstance(fact, f.SeedRead) or state.branch.has_state:
        return []
    # Half a seed would let a goal pass without a check that the project asks for.
    usable = not fact.broken and (fact.checks or fact.protect or fact.editable)
    return [d.SeedLoaded(fact.checks, fact.protect, fact.editable)] if usable else []
