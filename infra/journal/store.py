"""The journal: streams of records, in one global order."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec
from eventsourcing.persistence import Notification, StoredEvent, Tracking
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteDatastore, SQLiteProcessRecorder

from pi_dogged.domain.events.base import Place, Record
from pi_dogged.domain.events.batch import ID_PREFIX, STREAM_ENDING
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal import codec, recovery
from pi_dogged.infra.journal.database import LIMIT_TOPICS, SNAPSHOTS_TABLE, JournalError, connect, explained
from pi_dogged.projections.branches import fold

SNAPSHOT_TOPIC = "state/16"  # Count up whenever `State` or `evolve` changes: old snapshots are then passed over.
_PAGE = 1000
_RECENT_LIMITS = 200
_COLUMNS = "originator_id, originator_version, topic, CAST(IFNULL(state, '') AS BLOB), rowid"


class Journal:
    def __init__(self, path: Path, *, frozen: bool = False) -> None:
        """A `frozen` one is read-only, and shows nothing that is written after it is opened."""
        self.path = path
        self.after_recovery: list[Callable[[], None]] = []
        self._use(connect(path, frozen=frozen))

    def _use(self, store: SQLiteDatastore) -> None:
        self._store = store
        self._events = SQLiteProcessRecorder(store)
        self._snapshots = SQLiteAggregateRecorder(store, SNAPSHOTS_TABLE)
        self._rows("PRAGMA schema_version")  # The first read opens the files.
        self._identity = recovery.identity(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def recover(self) -> None:
        """If the file was deleted under us, carries on in a new one that holds all its events."""
        with explained(self.path):
            if self._identity[0] and recovery.identity(self.path) == self._identity:
                return
            old = self._store
            self._use(recovery.copied(old, self._identity, self.path))
            old.close()
        for listener in self.after_recovery:
            listener()

    def follow_writers(self) -> None:
        """For a reader: moves on once a writer has made a new file. Sooner, the folder may still be being deleted."""
        if recovery.identity(self.path)[0] not in (None, self._identity[0]):
            self.recover()

    # Writing

    def append(self, events: Sequence[StoredEvent]) -> None:
        """Durably, all or none, to one stream. Its tracking row then shows if its last events go missing."""
        head = Tracking(str(events[-1].originator_id), events[-1].originator_version)
        with explained(self.path):
            self._events.insert_events(events, tracking=head)
        self.recover()  # Afterwards, since the file may go at any moment before.

    def save_snapshot(self, place: Place, state: State) -> None:
        snapshot = StoredEvent(place.stream, place.version, SNAPSHOT_TOPIC, msgspec.json.encode(state))
        with explained(self.path):
            self._snapshots.insert_events([snapshot])

    # Stored events. Read with our own SQL: the recorder's queries for a stream leave out the positions, and
    # all of them fail on a damaged row, which `verify` has to name.

    def stored(self, stream: str, after: int = 0, upto: int | None = None) -> Iterator[Notification]:
        query = "originator_id = ? AND originator_version > ? AND originator_version <= ?"
        limit = 2**62 if upto is None else upto
        while page := self._select(f"{query} ORDER BY originator_version LIMIT {_PAGE}", stream, after, limit):
            yield from page
            after = page[-1].originator_version

    def all_stored(self, after: int = 0) -> Iterator[Notification]:
        while page := self._select(f"rowid > ? ORDER BY rowid LIMIT {_PAGE}", after):
            yield from page
            after = page[-1].id

    def stored_at(self, place: Place) -> Notification | None:
        return next(self.stored(place.stream, place.version - 1, place.version), None)

    def stored_by_position(self, position: int) -> Notification | None:
        return next(iter(self._select("rowid = ?", position)), None)

    def last_position(self) -> int:
        with explained(self.path):
            return self._events.max_notification_id() or 0

    def heads(self, session: str | None = None) -> list[Place]:
        """The last place of each stream. The recorder can look one up by name, but cannot list them."""
        query = "SELECT application_name, notification_id FROM tracking WHERE application_name"
        if session is None:
            return [Place(*row) for row in self._rows(f"{query} LIKE '%/%'")]
        return [
            Place(*row) for row in self._rows(f"{query} > ? AND application_name < ?", f"{session}/", f"{session}0")
        ]

    def batch_heads(self) -> list[Place]:
        query = "SELECT application_name, notification_id FROM tracking WHERE application_name GLOB ?"
        return [Place(*row) for row in self._rows(query, f"{ID_PREFIX}*{STREAM_ENDING}")]

    def head(self, stream: str) -> Place:
        """Version 0 if the stream is empty."""
        with explained(self.path):
            return Place(stream, self._events.max_tracking_id(stream) or 0)

    # Records

    def records(self, stream: str, after: int = 0, upto: int | None = None) -> Iterator[Record]:
        return map(self.decode, self.stored(stream, after, upto))

    def all_records(self, after: int = 0) -> Iterator[Record]:
        return self.without_duplicates(map(self.decode, self.all_stored(after)))

    def session_records(self, session: str) -> Iterator[Record]:
        return map(self.decode, self._session_stored(session))

    def session_records_of(self, session: str, tags: Sequence[str]) -> Iterator[Record]:
        return (self.decode(stored) for stored in self._session_stored(session) if stored.topic in tags)

    def _session_stored(self, session: str) -> Iterator[Notification]:
        return heapq.merge(*(self.stored(head.stream) for head in self.heads(session)), key=lambda stored: stored.id)

    def without_duplicates(self, records: Iterator[Record]) -> Iterator[Record]:
        """One machine's journal has none. A team's mirror may."""
        return records

    def records_of(self, tags: Sequence[str]) -> Iterator[Record]:
        after = 0
        while True:
            with explained(self.path):
                page = self._events.select_notifications(after + 1, _PAGE, topics=tags)
            if not page:
                return
            yield from map(self.decode, page)
            after = page[-1].id

    def recent_limits(self) -> list[Record]:
        """The recorder reads only from the start, and every feeder needs just the last few."""
        query = f"SELECT rowid FROM stored_events INDEXED BY limits WHERE {LIMIT_TOPICS}"
        found = self._select(f"rowid IN ({query} ORDER BY rowid DESC LIMIT {_RECENT_LIMITS}) ORDER BY rowid")
        return [self.decode(stored) for stored in found]

    def decode(self, stored: Notification) -> Record:
        try:
            return codec.decode(stored, stored.id)
        except (msgspec.MsgspecError, ValueError) as error:
            problem = f"the journal {self.path} has a damaged event at position {stored.id} ({error})."
            raise JournalError(f"{problem} Run `dogged verify`.") from None

    # States

    def state_at(self, place: Place) -> State:
        version, state = self.snapshot_before(place) or (0, State())
        return fold(self.records(place.stream, version, place.version), state)

    def snapshot_before(self, place: Place) -> tuple[int, State] | None:
        with explained(self.path):
            found = self._snapshots.select_events(place.stream, lte=place.version, desc=True, limit=1)
        if found and found[0].topic == SNAPSHOT_TOPIC:
            with suppress(msgspec.MsgspecError, ValueError, TypeError):  # It is only a cache.
                return found[0].originator_version, msgspec.json.decode(found[0].state, type=State)
        return None

    def snapshots(self, stream: str) -> dict[int, bytes]:
        with explained(self.path):
            found = self._snapshots.select_events(stream)
        return {each.originator_version: each.state for each in found if each.topic == SNAPSHOT_TOPIC}

    def streams_with_snapshots(self) -> list[str]:
        """The recorder cannot list its streams."""
        return [stream for (stream,) in self._rows(f"SELECT DISTINCT originator_id FROM {SNAPSHOTS_TABLE}")]

    # The file

    def file_damage(self) -> list[str]:
        """What SQLite finds wrong with its pages and indexes."""
        return [problem for (problem,) in self._rows("PRAGMA integrity_check(5)") if problem != "ok"]

    def _select(self, condition: str, *parameters: object) -> list[Notification]:
        rows = self._rows(f"SELECT {_COLUMNS} FROM stored_events WHERE {condition}", *parameters)
        return [Notification(*row) for row in rows]

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with explained(self.path), self._store.transaction(commit=False) as cursor:
            cursor.execute(query, parameters)
            return list(cursor.fetchall())
