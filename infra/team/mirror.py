"""The local copy of the team's journal: a journal like any other to read, and a cache to write."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from heapq import merge
from pathlib import Path

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteCursor

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.journal.duplicates import Versions
from pi_dogged.domain.pi_session import import_events
from pi_dogged.domain.structs import replace
from pi_dogged.infra.journal.database import SNAPSHOTS_TABLE, explained
from pi_dogged.infra.journal.index import delete_index, index_path
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.locks import locked
from pi_dogged.infra.team import duplicates
from pi_dogged.infra.team.duplicates import Duplicates
from pi_dogged.infra.team.server import Bookmark

_LOCK_TIMEOUT_S = 600
_BOOKMARK = "CREATE TABLE IF NOT EXISTS bookmark (position INTEGER, pushed_at TEXT)"
_INSERT = "INSERT INTO stored_events (rowid, originator_id, originator_version, topic, state) VALUES (?, ?, ?, ?, ?)"


class Mirror(Journal):
    """It keeps every event, so that chains verify and streams fold. Readers of sessions get each Pi entry once."""

    def __init__(self, path: Path, *, frozen: bool = False) -> None:
        super().__init__(path, frozen=frozen)
        # One of an earlier layout is emptied, and so pulled afresh.
        if not frozen and not self._rows("SELECT 1 FROM sqlite_master WHERE name = 'copies'"):
            self.clear()

    # Reading

    def without_duplicates(self, records: Iterator[Record]) -> Iterator[Record]:
        duplicates_in = cache(self._duplicates_in)
        return (record for record in records if record.version not in duplicates_in(record.stream))

    def session_records(self, session: str) -> Iterator[Record]:
        return merge(*(self._told_once(head.stream) for head in self.heads(session)), key=lambda each: each.position)

    def _told_once(self, stream: str) -> Iterator[Record]:
        """Where a stream goes on after duplicates, it takes up their state, as a second import on one machine does."""
        passed_over = self._duplicates_in(stream)
        opening = skipped = None
        for record in self.records(stream):
            if record.version in passed_over:
                opening, skipped = record if record.version == 1 else opening, record
                continue
            if opening and skipped:
                yield replace(opening, time=skipped.time, position=skipped.position)
            if skipped:
                state = self.state_at(skipped.place)
                entered = import_events.entering(state, import_events.MODE, state.agent.leaf, skipped.place)
                yield replace(skipped, event=entered, entries=())
            opening = skipped = None
            yield record

    def _duplicates_in(self, stream: str) -> Versions:
        with explained(self.path), self._store.transaction(commit=False) as cursor:
            return Duplicates(cursor).versions(stream)

    # Pulling

    def bookmark(self) -> Bookmark:
        """How far into the server's journal it has everything."""
        return next((Bookmark(*row) for row in self._rows("SELECT * FROM bookmark")), Bookmark())

    def clear(self) -> None:
        with self._rewriting() as cursor:
            for statement in (_BOOKMARK, *duplicates.SCHEMA):
                cursor.execute(statement)
            for table in ("stored_events", SNAPSHOTS_TABLE, "bookmark", *duplicates.TABLES):
                cursor.execute(f"DELETE FROM {table}")
            cursor.execute("DELETE FROM tracking WHERE application_name LIKE '%/%'")

    def insert(self, slotted: Sequence[tuple[int, StoredEvent]], records: Iterable[Record], bookmark: Bookmark) -> None:
        """Each event goes in front of the position given with it; these ascend. All or none.

        `records` are the same events, in the order in which the server got them.

        Later events move up. An index that has read them then finds another at its position, and starts over.
        """
        rows = [
            (slot + earlier, event.originator_id, event.originator_version, event.topic, event.state)
            for earlier, (slot, event) in enumerate(slotted)
        ]
        heads = {event.originator_id: event.originator_version for _, event in slotted}
        shifts = {slot: inserted for inserted, (slot, _) in enumerate(slotted, start=1)}
        with self._rewriting() as cursor:
            # By way of negative numbers, since no two rows may share a position even for a moment.
            shift = "UPDATE stored_events SET rowid = -(rowid + ?) WHERE rowid >= ?"
            cursor.executemany(shift, [(shifts[slot], slot) for slot in reversed(shifts)])
            cursor.execute("UPDATE stored_events SET rowid = -rowid WHERE rowid < 0")
            cursor.executemany(_INSERT, rows)
            cursor.executemany("REPLACE INTO tracking VALUES (?, ?)", heads.items())
            cursor.execute("REPLACE INTO bookmark (rowid, position, pushed_at) VALUES (1, ?, ?)", bookmark)
            if Duplicates(cursor).add(records):
                delete_index(index_path(self))

    @contextmanager
    def _rewriting(self) -> Iterator[SQLiteCursor]:
        """Positions must not move under an index that is catching up."""
        index_lock = locked(index_path(self).with_suffix(".lock"), timeout_s=_LOCK_TIMEOUT_S)
        with explained(self.path), index_lock, self._store.transaction(commit=True) as cursor:
            yield cursor
