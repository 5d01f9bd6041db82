"""Sending the server what it lacks of the local streams.

Nothing is remembered between syncs. The server is asked where each stream ends, so the answer is
right whatever has become of its database.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
from eventsourcing.persistence import StoredEvent

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.sanitize.shown import shown_value
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.infra.team.server import Server, StreamMovedError

BATCH = 1000
_BATCH_BYTES = 1_000_000  # A slow line must carry one before we give up on an answer.
_ATTEMPTS = 20


@dataclass
class Pushed:
    events: int = 0
    held: int = 0
    problems: list[str] = field(default_factory=list)

    def hold(self, head: Place, after: int, why: str) -> None:
        self.held += head.version - after
        self.problems.append(f"Stream {head.stream} is not pushed past version {after}: {why}.")


def push(journal: Journal, server: Server) -> Pushed:
    server.set_up()
    pushed = Pushed()
    for _ in range(_ATTEMPTS):
        with suppress(StreamMovedError):  # A copy of this journal is being pushed from elsewhere.
            for batch in _batches(_unpushed(journal, server, pushed)):
                server.append(batch)
                pushed.events += len(batch)
            return pushed
        pushed = Pushed(pushed.events)
    raise ServerError(f"the team journal at {server.name} keeps changing under this sync. Try again.")


def _unpushed(journal: Journal, server: Server, pushed: Pushed) -> Iterator[StoredEvent]:
    heads = journal.heads()
    there = server.versions(head.stream for head in heads)
    ahead = [head for head in heads if head.version > there[head.stream]]
    tips = server.events_at([Place(head.stream, there[head.stream]) for head in ahead])

    def first_new_position(head: Place) -> int:
        first = journal.stored_at(Place(head.stream, there[head.stream] + 1))
        return first.id if first else 0

    for head in sorted(ahead, key=first_new_position):
        yield from _masked_stream(journal, head, tips.get(head.stream), pushed)


def _masked_stream(journal: Journal, head: Place, tip: StoredEvent | None, pushed: Pushed) -> Iterator[StoredEvent]:
    """The events after the server's `tip`, chained to it, for as long as their own chain holds."""
    version = tip.originator_version if tip else 0
    ours = journal.stored_at(Place(head.stream, version)) if tip else None
    if tip and ours and not _is_same_event(ours, tip):
        pushed.hold(head, version, "the server has another event there. Run `dogged verify --team`")
        return
    local_hash, team_hash = (codec.hash_of(event) if event else "" for event in (ours, tip))
    for stored in journal.stored(head.stream, version, head.version):
        if stored.originator_version != version + 1 or not codec.is_sealed(stored, local_hash):
            break
        version += 1
        copy = codec.seal(head.stream, version, stored.topic, _masked_body(stored), team_hash)
        local_hash, team_hash = codec.hash_of(stored), codec.hash_of(copy)
        yield copy
    if version < head.version:
        pushed.hold(head, version, "its chain is broken. Run `dogged verify`")


def _masked_body(stored: StoredEvent) -> bytes:
    return msgspec.json.encode(shown_value(msgspec.json.decode(codec.body_of(stored))))


def _is_same_event(ours: StoredEvent, theirs: StoredEvent) -> bool:
    """By type and time, as another release may mask more. A local hash would let a weak password be guessed."""
    with suppress(msgspec.MsgspecError, ValueError):
        return ours.topic == theirs.topic and codec.decode(ours).time == codec.decode(theirs).time
    return False


def _batches(events: Iterator[StoredEvent]) -> Iterator[list[StoredEvent]]:
    batch: list[StoredEvent] = []
    size = 0
    for event in events:
        batch.append(event)
        size += len(event.state)
        if len(batch) >= BATCH or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
