"""The mirror's tables of which stream holds which Pi entry, and which of those copies are duplicates."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

from eventsourcing.sqlite import SQLiteCursor

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.facts import SessionOpened
from pi_dogged.domain.journal.duplicates import Copy, Versions, displaces, follows_its_entry, is_same_entry, stamp_of
from pi_dogged.domain.pi_session import import_events
from pi_dogged.infra.importer.entry_tree import MADE_UP

TABLES = ("streams", "copies")
SCHEMA = (
    "CREATE TABLE IF NOT EXISTS streams"
    " (stream TEXT PRIMARY KEY, session TEXT, parent TEXT, is_import INTEGER, assigned INTEGER)",
    "CREATE INDEX IF NOT EXISTS streams_by_session ON streams (session)",
    "CREATE TABLE IF NOT EXISTS copies (stream TEXT, first INTEGER, last INTEGER, entry TEXT, stamp TEXT,"
    " is_import INTEGER, has_id INTEGER, is_duplicate INTEGER, PRIMARY KEY (stream, first, entry)) WITHOUT ROWID",
    "CREATE INDEX IF NOT EXISTS copies_by_entry ON copies (entry)",
    "CREATE INDEX IF NOT EXISTS copies_by_stamp ON copies (stamp, has_id)",
    "CREATE INDEX IF NOT EXISTS duplicates ON copies (stream, first) WHERE is_duplicate",
)
_ORIGINALS = """
    SELECT stream, first, last, entry, stamp, is_import, has_id FROM copies
    WHERE (entry = ? OR (stamp = ? AND has_id = ?)) AND NOT is_duplicate"""
_EXTEND_LAST_COPY = """
    UPDATE copies SET last = ?2 WHERE stream = ?1 AND first = (SELECT MAX(first) FROM copies WHERE stream = ?1)"""
_ANCESTORS = """
    WITH RECURSIVE line(name) AS (VALUES (?) UNION SELECT parent FROM streams JOIN line ON session = name)
    SELECT name FROM line WHERE name IS NOT NULL"""
_ENDLESS = 2**62


@dataclass
class _Stream:
    stream: str
    session: str
    parent: str | None = None
    is_import: bool = False
    assigned: int = 0
    """The last version that belongs to an entry."""


class Duplicates:
    """Works inside the transaction of `cursor`."""

    def __init__(self, cursor: SQLiteCursor) -> None:
        self._cursor = cursor

    def versions(self, stream: str) -> Versions:
        """The events of a stream that readers pass over. Those after its last entry go with that entry."""
        query = "SELECT first, last FROM copies INDEXED BY duplicates WHERE stream = ? AND is_duplicate ORDER BY first"
        ranges = [(first, last) for first, last in self._rows(query, stream)]
        if ranges and self._ends_in_duplicate(stream):
            ranges[-1] = ranges[-1][0], _ENDLESS
        return Versions(ranges)

    def add(self, records: Iterable[Record]) -> bool:
        """Takes new records in the order of their arrival. True if that changes the standing of earlier ones."""
        streams: dict[str, _Stream] = {}
        first_new: dict[str, int] = {}
        is_revised = False
        for record in records:
            if record.stream not in streams:
                streams[record.stream], first_new[record.stream] = self._stream(record), record.version
            stream = streams[record.stream]
            if stream.is_import and follows_its_entry(record) and record.version == stream.assigned + 1:
                stream.assigned = record.version
                self._rows(_EXTEND_LAST_COPY, record.stream, record.version)
            for entry in record.entries:
                first = min(stream.assigned + 1, record.version)
                has_id = not entry.startswith(MADE_UP)
                copy = Copy(record.stream, first, record.version, entry, stamp_of(record), stream.is_import, has_id)
                is_revised |= self._add_copy(copy, began_earlier=first < first_new[record.stream])
                stream.assigned = record.version
        for stream in streams.values():
            self._save(stream)
        return is_revised

    def _add_copy(self, copy: Copy, *, began_earlier: bool) -> bool:
        was_duplicate = began_earlier and self._ends_in_duplicate(copy.stream)
        is_duplicate = has_displaced = False
        for original in (Copy(*row) for row in self._rows(_ORIGINALS, copy.entry, copy.stamp, not copy.has_id)):
            if not is_same_entry(copy, original):
                continue
            line = self._line_of(original.session)
            if not line & self._line_of(copy.session):
                continue  # Ids are short, so unrelated sessions may share one.
            if displaces(copy, original, line - {original.session}):
                self._rows("DELETE FROM copies WHERE stream = ? AND first = ?", original.stream, original.first)
                self._insert(original, duplicate_of=copy)
                has_displaced = True
            elif copy.is_import:
                self._insert(copy, duplicate_of=original)
                is_duplicate = True
                break
        if not is_duplicate:
            self._insert(copy, duplicate_of=None)
        return has_displaced or (began_earlier and (was_duplicate != is_duplicate))

    def _insert(self, copy: Copy, *, duplicate_of: Copy | None) -> None:
        if duplicate_of and duplicate_of.session != copy.session and copy.first == 1:
            copy = copy._replace(first=2)  # A fork's opening is its own.
        self._rows("REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *copy, duplicate_of is not None)

    def _ends_in_duplicate(self, stream: str) -> bool:
        found = self._rows("SELECT is_duplicate FROM copies WHERE stream = ? ORDER BY first DESC LIMIT 1", stream)
        return bool(found and found[0][0])

    def _line_of(self, session: str) -> set[str]:
        """The session, and those that it was forked from."""
        return {name for (name,) in self._rows(_ANCESTORS, session)}

    def _stream(self, record: Record) -> _Stream:
        if found := self._rows("SELECT * FROM streams WHERE stream = ?", record.stream):
            return _Stream(*found[0])
        stream = _Stream(record.stream, record.session)
        if isinstance(record.event, SessionOpened):
            stream.parent, stream.is_import = record.event.parent, record.event.mode == import_events.MODE
        self._save(stream)
        return stream

    def _save(self, stream: _Stream) -> None:
        self._rows("REPLACE INTO streams VALUES (?, ?, ?, ?, ?)", *astuple(stream))

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        self._cursor.execute(query, parameters)
        return list(self._cursor.fetchall())
