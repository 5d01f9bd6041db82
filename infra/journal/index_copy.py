"""A scratch copy of the stored index, to hold against one that is rebuilt from the events."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from pi_dogged.domain.journal.hash_chain import Flaw
from pi_dogged.infra.journal.database import is_absent, read_only
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal


class IndexCopy:
    def __init__(self, original: Path, scratch: Path) -> None:
        self._original, self._copy, self._rebuilt = original, scratch / "copy.sqlite3", scratch / "rebuilt.sqlite3"
        self.exists = not is_absent(original)
        self._damage: sqlite3.Error | None = None
        try:
            if self.exists:
                with closing(read_only(original)) as source, closing(sqlite3.connect(self._copy)) as target:
                    source.backup(target)
        except sqlite3.Error as error:
            self._damage = error

    def flaws(self, journal: Journal) -> Iterator[Flaw]:
        if self._damage:
            yield self._flaw(f"cannot be read ({self._damage})")
        elif (read := self._has_read(journal)) > (last := journal.last_position()):
            yield Flaw("missing", f"the index {self._original} has read up to position {read}", last + 1)
        else:
            for path in (self._copy, self._rebuilt):
                with Index(journal, path):
                    pass  # Opening it brings it up to date.
            yield from (self._flaw(f"differs from the events in its table {name}") for name in self._differing_tables())

    def _has_read(self, journal: Journal) -> int:
        """0 for an index left by another journal, or of another layout: the next reader replaces it."""
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._copy)) as copy:
            streams = copy.execute("SELECT DISTINCT stream FROM places")
            if any(journal.head(stream).version for (stream,) in streams):
                return int(copy.execute("SELECT MAX(notification_id + 0) FROM tracking").fetchone()[0] or 0)
        return 0

    def _differing_tables(self) -> list[str]:
        with closing(sqlite3.connect(self._rebuilt)) as both:
            both.execute("ATTACH ? AS copy", (str(self._copy),))

            def differs(table: str) -> bool:
                queries = (
                    f"SELECT * FROM {one}.{table} EXCEPT SELECT * FROM {other}.{table} LIMIT 1"
                    for one, other in (("main", "copy"), ("copy", "main"))
                )
                try:
                    return any(both.execute(query).fetchall() for query in queries)
                except sqlite3.Error:
                    return True

            tables = both.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall()
            return [name for (name,) in tables if differs(name)]

    def _flaw(self, what: str) -> Flaw:
        return Flaw("index", f"{self._original} {what}. Delete it, and it is rebuilt")
