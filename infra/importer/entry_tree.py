"""Gives each entry of a file one name and one parent, whatever its ids are like."""

import sqlite3

from msgspec import Struct

from pi_dogged.domain.pi_session.entries import Entry

MADE_UP = "e-"  # Starts the name of an entry that came without an id.


class Node(Struct, frozen=True):
    entry: Entry
    name: str
    parent: str | None
    follows: bool  # Its parent is the entry before it.
    former_name: str = ""  # The one that it had if it was imported before Pi gave it an id.


class Scratch:
    """What was seen in each file. It spills to a nameless file, since a million ids do not fit in memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE seen (file, key, value, PRIMARY KEY (file, key)) WITHOUT ROWID")
        self._database.execute("PRAGMA cache_size = -16000")

    def get(self, file: int, key: str) -> str:
        found = self._database.execute("SELECT value FROM seen WHERE file = ? AND key = ?", (file, key)).fetchone()
        return found[0] if found else ""

    def put(self, file: int, key: str, value: str) -> None:
        self._database.execute("REPLACE INTO seen VALUES (?, ?, ?)", (file, key, value))

    def close(self) -> None:
        self._database.close()


class EntryTree:
    def __init__(self, scratch: Scratch, file: int) -> None:
        self._scratch, self._file = scratch, file
        self.last: Node | None = None
        self.may_be_renamed = False

    def add(self, entry: Entry) -> Node | None:
        """None if it only repeats an earlier entry."""
        name = self._claim_id(entry) if entry.id else self._make_name(entry)
        if not name:
            return None
        parent, before = self._parent(entry), self.last.name if self.last else None
        former_name = self._make_name(entry) if entry.id and self.may_be_renamed else ""
        self.last = Node(entry, name, parent, parent == before, former_name)
        return self.last

    def _claim_id(self, entry: Entry) -> str | None:
        essence = f"{entry.digest}{entry.parent}"
        first = self._get(f"first {entry.id}")
        if not first:
            self._put(f"first {entry.id}", essence)
            return entry.id
        name = f"{entry.id}-{entry.digest[:6]}"
        if first == essence or self._get(f"first {name}"):
            return None
        self._put(f"first {name}", essence)
        self._put(f"latest {entry.id}", name)
        return name

    def _make_name(self, entry: Entry) -> str:
        """From what it says, and not from its line: Pi drops the lines that it cannot read."""
        key = f"{'renamed' if entry.id else 'made'} {entry.digest}"
        number = int(self._get(key) or 0) + 1
        self._put(key, str(number))
        return f"{MADE_UP}{entry.digest}" + (f"-{number}" if number > 1 else "")

    def _parent(self, entry: Entry) -> str | None:
        """A parent that has not come yet was on a lost line, or makes a circle: the entry before stands in."""
        if entry.is_root or not self.last:
            return None
        if entry.parent in ("", entry.id, self.last.entry.id) or not self._get(f"first {entry.parent}"):
            return self.last.name
        return self._get(f"latest {entry.parent}") or entry.parent  # As in Pi, an id means its latest bearer.

    def _get(self, key: str) -> str:
        return self._scratch.get(self._file, key)

    def _put(self, key: str, value: str) -> None:
        self._scratch.put(self._file, key, value)
