"""Reading each event of a growing journal once."""

from collections.abc import Iterator
from heapq import merge

from pi_dogged.domain.events.base import Record
from pi_dogged.infra.journal.store import Journal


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
