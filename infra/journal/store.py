"""The journal: streams of records, in one global order."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec
from eventsourcing.persistence import Notification, StoredEvent, Tracking
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteProcessRecorder

from pi_dogged.domain.events import Place, Record
from pi_dogged.domain.state import State
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.database import LIMIT_TOPICS, SNAPSHOTS_TABLE, JournalError, connect, explained
from pi_dogged.projections.branches import fold

SNAPSHOT_TOPIC = "state/1"  # Count up whenever `State` or `evolve` changes: old snapshots are then passed over.
_PAGE = 1000
_RECENT_LIMITS = 200
_COLUMNS = "originator_id, originator_version, topic, CAST(IFNULL(state, '') AS BLOB), rowid"


class Journal:
    def __init__(self, path: Path, *, frozen: bool = False) -> None:
        """A `frozen` one is read-only, and shows nothing that is written after it is opened."""
        self.path = path
        self._store = connect(path, frozen=frozen)
        self._events = SQLiteProcessRecorder(self._store)
        self._snapshots = SQLiteAggregateRecorder(self._store, SNAPSHOTS_TABLE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    # Writing

    def append(self, events: Sequence[StoredEvent]) -> None:
        """Durably, all or none, to one stream. Its tracking row then shows if its last events go missing."""
        head = Tracking(str(events[-1].originator_id), events[-1].originator_version)
        with explained(self.path):
            self._events.insert_events(events, tracking=head)

    def save_snapshot(self, place: Place, state: State) -> None:
        snapshot = StoredEvent(place.stream, place.version, SNAPSHOT_TOPIC, msgspec.json.encode(state))
        with explained(self.path):
            self._snapshots.insert_events([snapshot])

    # Stored events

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
        """The last place of each stream."""
        query = "SELECT application_name, notification_id FROM tracking WHERE application_name"
        if session is None:
            return [Place(*row) for row in self._rows(f"{query} LIKE '%/%'")]
        return [
            Place(*row) for row in self._rows(f"{query} > ? AND application_name < ?", f"{session}/", f"{session}0")
        ]

    def head(self, stream: str) -> Place:
        """Version 0 if the stream is empty."""
        with explained(self.path):
            return Place(stream, self._events.max_tracking_id(stream) or 0)

    # Records

    def records(self, stream: str, after: int = 0, upto: int | None = None) -> Iterator[Record]:
        return map(self.decode, self.stored(stream, after, upto))

    def all_records(self, after: int = 0) -> Iterator[Record]:
        return map(self.decode, self.all_stored(after))

    def session_records(self, session: str) -> Iterator[Record]:
        streams = [self.records(head.stream) for head in self.heads(session)]
        return heapq.merge(*streams, key=lambda record: record.position)

    def records_of(self, tags: Sequence[str]) -> Iterator[Record]:
        query, after = f"rowid > ? AND topic IN ({', '.join('?' * len(tags))}) ORDER BY rowid LIMIT {_PAGE}", 0
        while page := self._select(query, after, *tags):
            yield from map(self.decode, page)
            after = page[-1].id

    def recent_limits(self) -> list[Record]:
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
        return [stream for (stream,) in self._rows(f"SELECT DISTINCT originator_id FROM {SNAPSHOTS_TABLE}")]

    # The file

    def file_damage(self) -> list[str]:
        """What SQLite finds wrong with its pages and indexes."""
        return [problem for (problem,) in self._rows("PRAGMA integrity_check(5)") if problem != "ok"]

    def _select(self, condition: str, *parameters: object) -> list[Notification]:
        """The recorder's own queries give either a stream or the positions, and we need both."""
        rows = self._rows(f"SELECT {_COLUMNS} FROM stored_events WHERE {condition}", *parameters)
        return [Notification(*row) for row in rows]

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with explained(self.path), self._store.transaction(commit=False) as cursor:
            cursor.execute(query, parameters)
            return list(cursor.fetchall())
