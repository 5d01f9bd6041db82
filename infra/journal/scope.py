"""Which records a reader means: a session's, a batch's with those of its goals, or all."""

from collections.abc import Iterator
from heapq import merge

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.infra.journal.store import Journal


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
