"""The stored projection: a row for each session, and the place of each Pi entry.

It lives in a file of its own, tracks how far into the journal it has read, and is rebuilt whenever it
is missing, damaged or of another journal.
"""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from eventsourcing.persistence import Notification, PersistenceError, Tracking
from eventsourcing.sqlite import SQLiteTrackingRecorder

from pi_dogged.domain.events.base import Place, Record, session_of
from pi_dogged.domain.events.batch import STREAM_ENDING
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.database import datastore, explained
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.locks import locked
from pi_dogged.projections import summary
from pi_dogged.projections.branches import entry_places
from pi_dogged.projections.summary import SessionRow, Summary, row_of

_NAME = "sessions/8"  # Count up whenever a row's meaning changes: the index is then rebuilt.
_BATCH = 5000
_LOCK_TIMEOUT_S = 600  # Another process may be rebuilding it.
_TABLES = (
    "CREATE TABLE IF NOT EXISTS sessions (session TEXT PRIMARY KEY, updated REAL, used INTEGER, cwd TEXT,"
    " status TEXT, row BLOB)",
    "CREATE TABLE IF NOT EXISTS kin (session TEXT, relative TEXT, PRIMARY KEY (session, relative)) WITHOUT ROWID",
    "CREATE INDEX IF NOT EXISTS by_time ON sessions (updated)",
    "CREATE TABLE IF NOT EXISTS places (session TEXT, entry TEXT, stream TEXT, version INTEGER,"
    " PRIMARY KEY (session, entry)) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS last_read (name TEXT PRIMARY KEY, hash TEXT)",
)


_T = TypeVar("_T")
_MOST_NEWS = 5000  # Events. Beyond that, reading every row is quicker.


class _OtherJournalError(Exception):
    pass


_DAMAGE = (PersistenceError, sqlite3.Error, msgspec.MsgspecError, UnicodeDecodeError, _OtherJournalError)


class SessionFilter(msgspec.Struct, frozen=True):
    since: float = 0
    statuses: tuple[str, ...] = ()
    folder: str = ""  # With those in it.


class _Recorder(SQLiteTrackingRecorder):
    def construct_create_table_statements(self) -> list[str]:
        return [*super().construct_create_table_statements(), *_TABLES]

    def save(self, rows: Sequence[SessionRow], records: Sequence[Record], last_hash: str) -> None:
        forks = [(row.summary.session, row.summary.parent) for row in rows if row.summary.parent]
        sessions = [
            (
                row.summary.session,
                row.summary.updated,
                row.summary.used,
                row.summary.project or row.summary.cwd,
                row.status,
                msgspec.json.encode(row),
            )
            for row in rows
        ]
        places = [
            (record.session, entry, place.stream, place.version)
            for record in records
            for entry, place in entry_places(record).items()
        ]
        with self.datastore.transaction(commit=True) as cursor:
            cursor.executemany("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)", sessions)
            cursor.executemany("INSERT OR IGNORE INTO kin VALUES (?1, ?2), (?2, ?1)", forks)
            cursor.executemany("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)", places)
            cursor.execute("REPLACE INTO last_read VALUES (?, ?)", (_NAME, last_hash))
            self._insert_tracking(cursor, Tracking(_NAME, records[-1].position))

    def select(self, query: str, *parameters: object) -> list[Any]:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(query, parameters)
            return list(cursor.fetchall())

    def rows(self, condition: str, *parameters: object) -> list[SessionRow]:
        found = self.select(f"SELECT CAST(IFNULL(row, '') AS BLOB) FROM sessions WHERE {condition}", *parameters)
        return [msgspec.json.decode(row, type=SessionRow) for (row,) in found]

    def row(self, session: str) -> SessionRow | None:
        return next(iter(self.rows("session = ?", session)), None)


class Index:
    """Up to date with `journal` when opened, and after each `catch_up`."""

    def __init__(self, journal: Journal, path: Path | None = None) -> None:
        self.journal = journal
        self.path = path or index_path(journal)
        self._recorder = _Recorder(datastore(self.path))
        self.catch_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._recorder.datastore.close()

    def catch_up(self) -> None:
        with self._writing():
            try:
                self._read_on()
            except _DAMAGE:
                self._rebuild()

    def sessions(
        self, most: int = -1, *, only_used: bool = False, matching: SessionFilter | None = None
    ) -> list[SessionRow]:
        """The latest first."""
        wanted = matching or SessionFilter()
        condition = (
            "used >= ?1 AND updated >= ?2 AND (?3 = '[]' OR status IN (SELECT value FROM json_each(?3)))"
            " AND (?4 = '' OR instr(cwd || '/', rtrim(?4, '/') || '/') = 1) ORDER BY updated DESC LIMIT ?5"
        )
        folder = wanted.folder.encode(errors="replace").decode()
        return self._rows(condition, only_used, wanted.since or -inf, json.dumps(wanted.statuses), folder, most)

    def starting_with(self, prefix: str) -> list[SessionRow]:
        return self._rows("session >= ? AND session < ? ORDER BY session LIMIT 10", prefix, prefix + "\U0010ffff")

    def session(self, session: str) -> SessionRow | None:
        return self._mending(lambda: self._recorder.row(session))

    def most_recent(self, cwd: str) -> SessionRow | None:
        """This folder's, else any. One that Pi only opened and closed comes last."""
        cwd = cwd.encode(errors="replace").decode()  # A folder's name need not be UTF-8.
        return next(iter(self._rows("1 ORDER BY used DESC, cwd = ? DESC, updated DESC LIMIT 1", cwd)), None)

    def places(self, session: str, prefix: str) -> dict[str, Place]:
        """Of the session's entries whose ids start so: a few at most."""
        query = "SELECT entry, stream, version FROM places WHERE session = ? AND entry >= ? AND entry < ? LIMIT 10"
        found = self._select(query, session, prefix, prefix + "\U0010ffff")
        return {entry: Place(stream, version) for entry, stream, version in found}

    def places_of(self, sessions: Sequence[str], entries: Sequence[str]) -> dict[str, Place]:
        """Of those entries that any of these sessions has. The first session's word stands."""
        query = (
            "SELECT entry, stream, version FROM json_each(?) AS s CROSS JOIN json_each(?) AS e"
            " CROSS JOIN places ON session = s.value AND entry = e.value ORDER BY s.key DESC"
        )
        found = self._select(query, json.dumps(sessions), json.dumps(entries))
        return {entry: Place(stream, version) for entry, stream, version in found}

    def family(self, session: str) -> list[str]:
        """The session, and then all that forks link it to: they may share entries."""
        query = (
            "WITH RECURSIVE family(name) AS (VALUES (?) UNION SELECT relative FROM kin JOIN family ON session = name)"
            " SELECT name FROM family"
        )
        return [name for (name,) in self._select(query, session)]

    def state(self, row: SessionRow) -> State:
        return self.journal.state_at(row.head) if row.head else State(session=row.summary.session)

    def _rows(self, condition: str, *parameters: object) -> list[SessionRow]:
        return self._mending(lambda: self._recorder.rows(condition, *parameters))

    def _select(self, query: str, *parameters: object) -> list[Any]:
        return self._mending(lambda: self._recorder.select(query, *parameters))

    def _mending(self, read: Callable[[], _T]) -> _T:
        """Damage may show only when its page or row is read."""
        try:
            return read()
        except _DAMAGE:
            with self._writing():
                self._rebuild()
                return read()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with explained(self.path), locked(self.path.with_suffix(".lock"), timeout_s=_LOCK_TIMEOUT_S):
            yield

    def _read_on(self) -> None:
        self._recorder.create_table()
        position = self._recorder.max_tracking_id(_NAME) or 0
        read = [tuple(row) for row in self._recorder.select("SELECT name, hash FROM last_read")]
        if read != ([(_NAME, self._hash_at(position))] if position else []):
            raise _OtherJournalError
        records = self.journal.all_records(after=position)
        while batch := list(islice(records, _BATCH)):
            rows: dict[str, SessionRow] = {}
            for record in (record for record in batch if not record.stream.endswith(STREAM_ENDING)):
                session = record.session
                if session not in rows:
                    rows[session] = self._recorder.row(session) or SessionRow(Summary(session))
                summary.add(rows[session].summary, record)
            self._recorder.save([*map(self._with_head, rows.values())], batch, self._hash_at(batch[-1].position))

    def _with_head(self, row: SessionRow) -> SessionRow:
        found = latest(self.journal, row.summary.session)
        return row_of(row.summary, *found) if found else row

    def _hash_at(self, position: int) -> str:
        stored = self.journal.stored_by_position(position)
        return codec.hash_of(stored) if stored else ""

    def _rebuild(self) -> None:
        self._recorder.datastore.close()
        delete_index(self.path)
        self._recorder = _Recorder(datastore(self.path))
        self._read_on()


def delete_index(path: Path) -> None:
    """With its lock held. The next reader rebuilds it."""
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def index_path(journal: Journal) -> Path:
    return journal.path.with_suffix(".index.sqlite3")


class KeptRows:
    def __init__(self) -> None:
        self._rows: dict[str, SessionRow] = {}
        self._last: Notification | None = None
        self._lock = threading.Lock()

    def of(self, index: Index) -> list[SessionRow]:
        """Of the sessions that were used, the latest first."""
        with self._lock:
            journal, last = index.journal, self._last
            position = journal.last_position()
            index.catch_up()
            # Another event in that place means another journal, or a mirror whose events have moved.
            if last and journal.stored_by_position(last.id) == last and position - last.id <= _MOST_NEWS:
                changed = {session_of(str(stored.originator_id)) for stored in journal.all_stored(after=last.id)}
                self._rows |= {name: row for name in changed if (row := index.session(name)) and row.summary.used}
            else:
                self._rows = {row.summary.session: row for row in index.sessions(only_used=True)}
            self._last = journal.stored_by_position(position)
            return sorted(self._rows.values(), key=lambda row: -row.summary.updated)
