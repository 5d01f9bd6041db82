"""One step of the decider, from which every output is derived."""

from msgspec import Struct

from pi_dogged.domain.events.base import Decision, Event, Fact
from pi_dogged.domain.state.model import State


class Transition(Struct, frozen=True):
    """A fact, what was decided on it, and the state after both."""

    fact: Fact
    decisions: tuple[Decision, ...]
    state: State

    @property
    def events(self) -> tuple[Event, ...]:
        return (self.fact, *self.decisions)

    def decided(self, kind: type[Decision]) -> bool:
        return any(isinstance(decision, kind) for decision in self.decisions)
