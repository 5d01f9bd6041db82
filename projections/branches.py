"""State from records."""

from collections.abc import Iterable, Iterator
from functools import reduce

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact, Place, Record
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.state.evolve import evolve
from pi_dogged.domain.state.model import State


def fold(records: Iterable[Record], state: State) -> State:
    """`records` are of one stream, and follow on `state`."""
    return reduce(evolve, records, state)


def with_states(records: Iterable[Record]) -> Iterator[tuple[Record, State]]:
    """Each record, of any number of whole streams, with its stream's state after it."""
    states: dict[str, State] = {}
    for record in records:
        state = states[record.stream] = evolve(states.get(record.stream) or State(), record)
        yield record, state


def transitions(records: Iterable[Record], state: State) -> Iterator[tuple[Record, Transition]]:
    """The transitions of one stream as they were decided, each with its fact's record."""
    opening: Record | None = None
    decisions: list[Decision] = []
    for record in records:
        if isinstance(record.event, Fact):
            if opening and isinstance(opening.event, Fact):
                yield opening, Transition(opening.event, tuple(decisions), state)
            opening, decisions = record, []
        elif isinstance(record.event, Decision):
            decisions.append(record.event)
        state = evolve(state, record)
    if opening and isinstance(opening.event, Fact):
        yield opening, Transition(opening.event, tuple(decisions), state)


def entry_places(record: Record) -> dict[str, Place]:
    """For each Pi entry that the record saw first, the place whose state is the state at that entry.

    That is right after the fact, since whatever is decided on it comes later on the branch. Our own
    entry names its place.
    """
    places = dict.fromkeys(record.entries, record.place)
    if isinstance(record.event, f.StateEntrySaved) and record.entries:
        places[record.entries[-1]] = record.event.of
    return places | record.event.renamed if isinstance(record.event, f.EntriesNoted) else places
