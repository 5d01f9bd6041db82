"""Keeping up with a journal that other processes write."""

from collections.abc import Iterator
from heapq import merge

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.state.evolve import evolve
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal.store import Journal


class RunFollower:
    """Reads the streams that `dogged run` starts from now on. Someone may have the session open besides."""

    def __init__(self, journal: Journal, session: str) -> None:
        self._journal, self._session = journal, session
        self._earlier = {head.stream for head in journal.heads(session)}
        self._streams: dict[str, tuple[int, State]] = {}
        self.place: Place | None = None
        self.state = State(session=session)

    def news(self) -> list[Record]:
        self._journal.follow_writers()
        records = [
            record
            for head in self._journal.heads(self._session)
            if head.stream not in self._earlier
            for record in self._journal.records(head.stream, self._streams.get(head.stream, (0,))[0], head.version)
        ]
        ours = []
        for record in sorted(records, key=lambda record: record.position):
            state = evolve(self._streams.get(record.stream, (0, State()))[1], record)
            self._streams[record.stream] = record.version, state
            if state.host.supervised:
                ours.append(record)
                if state.entered:
                    self.place, self.state = record.place, state
        return ours


class NewEvents:
    """What a journal gains from now on.

    It remembers a version for each stream, not a position: a team's mirror moves its events when an earlier
    part of a session arrives late, and numbers them anew when it is pulled afresh.
    """

    def __init__(self, journal: Journal, session: str | None) -> None:
        self._session = session
        self._read = {head.stream: head.version for head in journal.heads(session)}

    def was_there(self, record: Record) -> bool:
        return record.version <= self._read.get(record.stream, 0)

    def take(self, journal: Journal) -> Iterator[Record]:
        streams = []
        for head in journal.heads(self._session):
            if head.version > (after := self._read.get(head.stream, 0)):
                streams.append(journal.without_duplicates(journal.records(head.stream, after, head.version)))
                self._read[head.stream] = head.version
        return merge(*streams, key=lambda record: record.position)


class Scope:
    def __init__(self, session: str | None, batch: Batch | None = None) -> None:
        self.session, self._batch = session, batch and batch.id
        self._sessions = {batch.id, *(each for goal in batch.goals for each in goal.sessions)} if batch else set()

    def records(self, journal: Journal) -> Iterator[Record]:
        if self._batch:
            return merge(*map(journal.session_records, sorted(self._sessions)), key=lambda record: record.time)
        return journal.session_records(self.session) if self.session else journal.all_records()

    def holds(self, record: Record) -> bool:
        """For records as they come: a batch gains sessions."""
        if isinstance(record.event, f.SessionOpened) and record.event.batch == self._batch:
            self._sessions.add(record.session)
        return not self._batch or record.session in self._sessions
