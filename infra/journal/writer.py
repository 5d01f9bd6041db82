"""The one writer of a stream: a fact comes in, the rules decide, and both are appended."""

from eventsourcing.persistence import StoredEvent

from pi_dogged.domain.decide import decide
from pi_dogged.domain.events.base import Event, Fact, Record
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.state.evolve import evolve
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.store import Journal

SNAPSHOT_EVERY = 250


class StreamWriter:
    """Carries on where the stream ends. Nothing is durable until `commit`."""

    def __init__(self, journal: Journal, stream: str) -> None:
        self._journal = journal
        self.place = journal.head(stream)
        self.state = journal.state_at(self.place)
        last = journal.stored_at(self.place)
        self.seq = journal.decode(last).seq if last else 0
        self._hash = codec.hash_of(last) if last else ""
        self._staged: list[StoredEvent] = []
        self._snapshot_version = self.place.version

    def observe(self, fact: Fact, time: float, entries: tuple[str, ...] = ()) -> Transition:
        self.write(fact, time, entries)
        decisions = decide(self.state, fact)
        for decision in decisions:
            self.write(decision, time)
        return Transition(fact, tuple(decisions), self.state)

    def write(self, event: Event, time: float, entries: tuple[str, ...] = ()) -> None:
        """Append an event without consulting the rules."""
        record = Record(self.place.stream, self.place.version + 1, round(time, 3), event, entries, self.seq)
        self._staged.append(codec.encode(record, self._hash))
        self._hash = codec.hash_of(self._staged[-1])
        self.place, self.state = record.place, evolve(self.state, record)

    def commit(self) -> None:
        if not self._staged:
            return
        self._journal.append(self._staged)
        self._staged = []
        if self.place.version - self._snapshot_version >= SNAPSHOT_EVERY:
            self._journal.save_snapshot(self.place, self.state)
            self._snapshot_version = self.place.version
