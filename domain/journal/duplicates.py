"""Which events tell of a Pi entry that the journal already has from another machine.

On one machine the importer adds each entry once. Machines know nothing of each other, so a team's journal
can hold an entry several times. One copy is the original, and readers pass over the rest.
"""

from bisect import bisect_right
from collections.abc import Container, Sequence
from typing import NamedTuple

from pi_dogged.domain.events.base import Record, session_of
from pi_dogged.domain.events.decisions import ErrorClassified


class Copy(NamedTuple):
    """One stream's account of one entry: its events from version `first` to `last`."""

    stream: str
    first: int
    last: int
    entry: str
    stamp: str
    """The entry's time and type."""
    is_import: bool
    has_id: bool
    """Entries of a version 1 file have none, and the importer makes up their names."""

    @property
    def session(self) -> str:
        return session_of(self.stream)


def stamp_of(record: Record) -> str:
    return f"{record.time:.3f} {record.event.tag()}"


def follows_its_entry(record: Record) -> bool:
    """An import's other events lead up to the entry that they belong to."""
    return isinstance(record.event, ErrorClassified)


def is_same_entry(one: Copy, other: Copy) -> bool:
    """Of two sessions that are one, or forks of one. Pi gives a version 1 file ids when it rewrites it."""
    is_renamed = one.has_id != other.has_id
    return one.stream != other.stream and (one.entry == other.entry or (is_renamed and one.stamp == other.stamp))


def displaces(later: Copy, original: Copy, ancestors: Container[str]) -> bool:
    """Whether a copy becomes the original. `ancestors` are the sessions that the original's was forked from.

    What was recorded as it happened says more than an import, and shared history belongs to the parent.
    """
    return original.is_import and (not later.is_import or later.session in ancestors)


class Versions:
    """A set of one stream's versions, given as ascending ranges with both ends included."""

    def __init__(self, ranges: Sequence[tuple[int, int]]) -> None:
        self._firsts = [first for first, _ in ranges]
        self._lasts = [last for _, last in ranges]

    def __contains__(self, version: int) -> bool:
        at = bisect_right(self._firsts, version) - 1
        return at >= 0 and version <= self._lasts[at]
