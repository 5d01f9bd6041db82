"""One session file's entries in batches, counted, with each skipped line named."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from pi_dogged.domain.pi_session import stored_state
from pi_dogged.domain.pi_session.damaged_lines import Damage
from pi_dogged.domain.pi_session.entries import Entry, Header
from pi_dogged.infra.importer.entry_tree import EntryTree, Node
from pi_dogged.infra.importer.session_files import Found, SessionFile, header_of

_BATCH_ENTRIES = 1000
_BATCH_BYTES = 4 * 1024 * 1024


class ImportCounts(Struct):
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


class SessionReader:
    def __init__(self, path: Path, tree: EntryTree) -> None:
        self.file, self.tree, self.header = SessionFile(path), tree, header_of(path)
        self.counts = ImportCounts(self.header.session, str(path.absolute()).encode(errors="replace").decode())
        self.time = self.header.time or path.stat().st_mtime  # For an entry that has none.

    def batches(self, size: int, listener: Listener, *, whole_lines_only: bool) -> Iterator[list[tuple[Node, float]]]:
        """Each entry comes with its time."""
        batch: list[tuple[Node, float]] = []
        start = self.file.offset
        for found in self.file.read(size, whole_lines_only=whole_lines_only):
            if node := self._node(found, listener):
                self.time = node.entry.time or self.time
                batch.append((node, self.time))
            if len(batch) >= _BATCH_ENTRIES or self.file.offset - start >= _BATCH_BYTES:
                yield batch
                batch, start = [], self.file.offset
                listener.advanced(start, size)
        yield batch

    def _node(self, found: Found, listener: Listener) -> Node | None:
        node, cause = None, None
        match found.item:
            case Damage():
                cause = found.item.cause
            case Header(session=session) if session and session != self.header.session:
                cause = f"it is the header of another session, {session}; what follows counts for this one"
            case Entry() as entry if node := self.tree.add(entry):
                self._count(entry)
                if entry.custom and stored_state.branch_from_entries([entry.custom])[1]:
                    cause = f'the state in its "{entry.custom.type}" entry cannot be read'
            case Entry() as entry:
                cause = f"it repeats entry {entry.id}"
        if cause:
            self.counts.skipped += 1
            listener.skipped(found.line, cause)
        return node

    def _count(self, entry: Entry) -> None:
        self.counts.entries += 1
        self.counts.error_stops += entry.kind == "assistant" and entry.stop_reason == "error"
        self.counts.aborts += entry.kind == "assistant" and entry.stop_reason == "aborted"
