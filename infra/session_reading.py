"""One session file's entries in batches, counted, with each skipped line named."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from pi_dogged.domain import adoption
from pi_dogged.domain.pi_entries import Entry, Header
from pi_dogged.domain.salvage import Damage
from pi_dogged.infra.lineage import Lineage, Link
from pi_dogged.infra.session_files import Found, SessionFile, header_of

_BATCH_ENTRIES = 1000
_BATCH_BYTES = 4 * 1024 * 1024


class Tally(Struct):
    """Of the whole file, but for `added`."""

    session: str
    file: str
    entries: int = 0
    error_stops: int = 0
    aborts: int = 0
    skipped: int = 0
    added: int = 0
    live: bool = False  # A running Pi is journaling it, so nothing was added.


class Listener(Struct, frozen=True):
    skipped: Callable[[int, str], None]  # A line's number, and the cause.
    advanced: Callable[[int, int], None]  # The bytes read, of how many.


class Reading:
    def __init__(self, path: Path, lineage: Lineage) -> None:
        self.file, self.lineage, self.header = SessionFile(path), lineage, header_of(path)
        self.tally = Tally(self.header.session, str(path.absolute()).encode(errors="replace").decode())
        self.time = self.header.time or path.stat().st_mtime  # For an entry that has none.

    def batches(self, size: int, listener: Listener, *, patient: bool) -> Iterator[list[tuple[Link, float]]]:
        """Each entry comes with its time."""
        batch: list[tuple[Link, float]] = []
        start = self.file.offset
        for found in self.file.read(size, patient=patient):
            if link := self._link(found, listener):
                self.time = link.entry.time or self.time
                batch.append((link, self.time))
            if len(batch) >= _BATCH_ENTRIES or self.file.offset - start >= _BATCH_BYTES:
                yield batch
                batch, start = [], self.file.offset
                listener.advanced(start, size)
        yield batch

    def _link(self, found: Found, listener: Listener) -> Link | None:
        link, cause = None, None
        match found.item:
            case Damage():
                cause = found.item.cause
            case Header(session=session) if session and session != self.header.session:
                cause = f"it is the header of another session, {session}; what follows counts for this one"
            case Entry() as entry if link := self.lineage.link(entry):
                self._count(entry)
                if entry.mark and adoption.adopt_all([entry.mark])[1]:
                    cause = f'the state in its "{entry.mark.type}" entry cannot be read'
            case Entry() as entry:
                cause = f"it repeats entry {entry.id}"
        if cause:
            self.tally.skipped += 1
            listener.skipped(found.line, cause)
        return link

    def _count(self, entry: Entry) -> None:
        self.tally.entries += 1
        self.tally.error_stops += entry.kind == "assistant" and entry.stop_reason == "error"
        self.tally.aborts += entry.kind == "assistant" and entry.stop_reason == "aborted"
