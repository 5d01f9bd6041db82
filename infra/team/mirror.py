"""The local copy of the team's journal: a journal like any other to read, and a cache to write."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteCursor

from pi_dogged.infra.journal.database import SNAPSHOTS_TABLE, explained
from pi_dogged.infra.journal.index import index_path
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.locks import locked
from pi_dogged.infra.team.server import Bookmark

_PATIENCE_S = 600
_INSERT = "INSERT INTO stored_events (rowid, originator_id, originator_version, topic, state) VALUES (?, ?, ?, ?, ?)"


class Mirror(Journal):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with explained(path), self._store.transaction(commit=True) as cursor:
            cursor.execute("CREATE TABLE IF NOT EXISTS bookmark (position INTEGER, pushed_at TEXT)")

    def bookmark(self) -> Bookmark:
        """How far into the server's journal it has everything."""
        return next((Bookmark(*row) for row in self._rows("SELECT * FROM bookmark")), Bookmark())

    def clear(self) -> None:
        with self._rewriting() as cursor:
            for table in ("stored_events", SNAPSHOTS_TABLE, "bookmark"):
                cursor.execute(f"DELETE FROM {table}")
            cursor.execute("DELETE FROM tracking WHERE application_name LIKE '%/%'")

    def insert(self, slotted: Sequence[tuple[int, StoredEvent]], bookmark: Bookmark) -> None:
        """Each event goes in front of the position given with it; these ascend. All or none.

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

    @contextmanager
    def _rewriting(self) -> Iterator[SQLiteCursor]:
        """Positions must not move under an index that is catching up."""
        index_lock = locked(index_path(self).with_suffix(".lock"), patience_s=_PATIENCE_S)
        with explained(self.path), index_lock, self._store.transaction(commit=True) as cursor:
            yield cursor
