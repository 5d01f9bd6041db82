"""The one writer of a stream: a fact comes in, the rules decide, and both are appended."""

import os
import time

from eventsourcing.persistence import StoredEvent

from pi_dogged.domain.decide import decide
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Fact, Place, Record
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.state.evolve import evolve
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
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


def continue_stream(journal: Journal, place: Place, state: State, *, can_ask: bool = False) -> StreamWriter:
    """A new stream that stands where `place` does. As on any opening, the rules pause a loop that was live."""
    writer = _open_stream(journal, state, can_ask)
    writer.observe(_entering(place, state), time.time())
    return writer


def record_offline(journal: Journal, place: Place, state: State, fact: Fact) -> None:
    """`fact` meets the state just as it was."""
    writer = _open_stream(journal, state)
    writer.write(_entering(place, state), time.time())
    writer.observe(fact, time.time())
    writer.commit()


def _open_stream(journal: Journal, state: State, can_ask: bool = False) -> StreamWriter:
    writer, now = StreamWriter(journal, f"{state.session}/{os.urandom(4).hex()}"), time.time()
    writer.write(replace(state.host, mode="cli", can_ask=can_ask, pid=os.getpid()), now)
    writer.write(f.SettingsLoaded(state.settings), now)
    return writer


def _entering(place: Place, state: State) -> f.BranchEntered:
    return f.BranchEntered("cli", state.branch, place, leaf=state.agent.leaf, model=state.agent.model)
