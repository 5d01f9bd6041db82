"""Checking a journal's file, its chains and what is derived from them. Nothing is changed."""

from collections.abc import Iterable
from contextlib import suppress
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
from pi_dogged.infra.journal.database import JournalError, is_absent
from pi_dogged.infra.journal.index import index_path
from pi_dogged.infra.journal.index_copy import IndexCopy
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
