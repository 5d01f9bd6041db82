"""A batch's stream. Any process may add a fact: it catches up, decides, and tries again if another came first."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from eventsourcing.persistence import StoredEvent

from pi_dogged.domain.batch.decide import accepts, decide
from pi_dogged.domain.batch.state import Batch, evolve
from pi_dogged.domain.events.base import Event, Fact, Record
from pi_dogged.domain.events.batch import STREAM_ENDING
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.store import Journal


class Streams(Protocol):
    def read(self, stream: str, after: int) -> Sequence[StoredEvent]: ...

    def append(self, events: Sequence[StoredEvent]) -> bool:
        """False if the stream no longer ends where they begin."""


class JournalStreams:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def read(self, stream: str, after: int) -> Sequence[StoredEvent]:
        return list(self._journal.stored(stream, after))

    def append(self, events: Sequence[StoredEvent]) -> bool:
        try:
            self._journal.append(events)
        except JournalError:
            if self._journal.head(str(events[0].originator_id)).version < events[0].originator_version:
                raise
            return False
        return True


class BatchLog:
    """`on_record` hears of each record once, with the state after it."""

    def __init__(self, streams: Streams, batch: str, on_record: Callable[[Record, Batch], None] | None = None) -> None:
        self.id, self._streams, self._on_record = batch, streams, on_record
        self._stream, self._lock = batch + STREAM_ENDING, threading.RLock()
        self._batch: Batch | None = None
        self._version, self._hash, self._read_at = 0, "", 0.0

    @property
    def batch(self) -> Batch:
        if not self._batch:
            raise DoggedError(f"There is no batch {self.id}.")
        return self._batch

    def refresh(self, max_age_s: float = 0) -> Batch:
        with self._lock:
            if time.monotonic() - self._read_at >= max_age_s:
                self._read_on()
            return self.batch

    def observe(self, fact: Fact) -> list[Event] | None:
        """The fact and its decisions, once they are durable. None if it came too late."""
        with self._lock:
            while True:
                self._read_on()
                if self._batch and not accepts(self._batch, fact):
                    return None
                now = round(time.time(), 3)
                after = evolve(self._batch, Record(self._stream, 0, now, fact))
                events: list[Event] = [fact, *decide(self._batch or after, after, fact)]
                if self._streams.append(stored := self._sealed(events, now)):
                    self._take(stored)
                    return events

    def _sealed(self, events: Sequence[Event], now: float) -> list[StoredEvent]:
        stored, previous = [], self._hash
        for version, event in enumerate(events, start=self._version + 1):
            stored.append(codec.encode(Record(self._stream, version, now, event), previous))
            previous = codec.hash_of(stored[-1])
        return stored

    def _read_on(self) -> None:
        self._take(self._streams.read(self._stream, self._version))
        self._read_at = time.monotonic()

    def _take(self, stored: Sequence[StoredEvent]) -> None:
        for each in stored:
            record = codec.decode(each)
            self._batch = evolve(self._batch, record)
            self._version, self._hash = record.version, codec.hash_of(each)
            if self._on_record:
                self._on_record(record, self._batch)
