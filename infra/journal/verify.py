"""Checking a journal's file, its chains and what is derived from them. Nothing is changed."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from eventsourcing.persistence import Notification

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.journal.hash_chain import ChainedEvent, Flaw, check_chains
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.database import JournalError, is_absent, read_only
from pi_dogged.infra.journal.index import Index, index_path
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.branches import with_states


@dataclass
class Verification:
    journal: str
    events: int = 0
    streams: int = 0
    snapshots: int = 0
    index_checked: bool = False
    flaws: list[Flaw] = field(default_factory=list)

    def check_chains(self, events: Iterable[Notification], heads: Iterable[Place]) -> None:
        report = check_chains(map(_chained, events), {head.stream: _number(head.version) for head in heads})
        self.events, self.streams = report.events, report.streams
        self.flaws += report.flaws


def verify(path: Path, kind: type[Journal] = Journal) -> Verification:
    verification = Verification(str(path))
    if is_absent(path):
        return verification
    with TemporaryDirectory(prefix="dogged-verify-") as scratch:
        # The index is copied before the journal is frozen, so that it cannot be ahead.
        with Journal(path, frozen=True) as journal:
            copy = IndexCopy(index_path(journal), Path(scratch))
        with kind(path, frozen=True) as journal:
            try:
                verification.check_chains(journal.all_stored(), journal.heads())
                verification.flaws += (Flaw("file", problem) for problem in journal.file_damage())
                if not verification.flaws:  # What is derived from a flawed journal says nothing more.
                    _check_snapshots(journal, verification)
                if not verification.flaws and copy.exists:
                    verification.flaws += copy.flaws(journal)
                    verification.index_checked = True
            except JournalError as error:
                verification.flaws.append(Flaw("file", str(error)))
    return verification


def _chained(stored: Notification) -> ChainedEvent:
    stream, version = str(stored.originator_id), _number(stored.originator_version)
    return ChainedEvent(stored.id, stream, version, str(stored.topic), codec.hash_of(stored), partial(_fits, stored))


def _fits(stored: Notification, stream: str, version: int, previous_hash: str) -> bool:
    return codec.seal(stream, version, stored.topic, codec.body_of(stored), previous_hash).state == stored.state


def _number(value: object) -> int:
    """SQLite lets any column hold anything."""
    return value if isinstance(value, int) else 0


def _check_snapshots(journal: Journal, verification: Verification) -> None:
    for stream in journal.streams_with_snapshots():
        snapshots = journal.snapshots(stream)
        verification.snapshots += len(snapshots)
        for record, state in with_states(journal.records(stream, upto=max(snapshots, default=0))):
            if record.version in snapshots and _state_in(snapshots.pop(record.version)) != state:
                detail = "the stored state differs from the fold of the events"
                verification.flaws.append(Flaw("snapshot", detail, record.position, stream, record.version))
                break
        else:
            if snapshots:
                detail = f"a state is stored for version {min(snapshots)}, which its stream does not reach"
                verification.flaws.append(Flaw("missing", detail, None, stream, journal.head(stream).version + 1))


def _state_in(snapshot: bytes) -> State | None:
    with suppress(msgspec.MsgspecError, ValueError, TypeError):
        return msgspec.json.decode(snapshot, type=State)
    return None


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
