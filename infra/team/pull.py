"""Bringing the mirror up to what the server holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import msgspec
from eventsourcing.persistence import Notification, StoredEvent

from pi_dogged.domain.events.base import Place, Record, session_of
from pi_dogged.domain.journal.sharing import in_time_order, slots
from pi_dogged.domain.text.units import count
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.writer import SNAPSHOT_EVERY
from pi_dogged.infra.team.mirror import Mirror
from pi_dogged.infra.team.server import Bookmark, Server


@dataclass
class Pulled:
    events: int = 0
    refused: int = 0

    @property
    def problems(self) -> list[str]:
        problem = (
            f"Left out {count(self.refused, 'event')} of the team's with a broken chain. Run `dogged verify --team`."
        )
        return [problem] if self.refused else []


def pull(server: Server, mirror: Mirror) -> Pulled:
    pulled = Pulled()
    with server.frozen():
        bookmark = mirror.bookmark()
        if server.bookmark(bookmark.position) != bookmark:
            mirror.clear()
            bookmark = Bookmark()
        if not mirror.last_position():
            with Index(mirror):
                pass  # Empties the index too, which might take the new events for those it has read.
        for page in server.pages(after=bookmark.position):
            arrivals, refused = _chained_events(page, mirror)
            pulled.events += sum(map(len, arrivals.values()))
            pulled.refused += refused
            if not pulled.refused:  # Else the next pull looks again: the server may have been mended.
                bookmark = server.bookmark(page[-1].id)
            as_pushed = sorted(chain.from_iterable(arrivals.values()), key=lambda record: record.position)
            mirror.insert(_slotted(arrivals, page, mirror), as_pushed, bookmark)
            for records in arrivals.values():
                _keep_snapshot(mirror, records[-1].place)
    return pulled


def _chained_events(page: Sequence[Notification], mirror: Mirror) -> tuple[dict[str, list[Record]], int]:
    """By stream, the events that carry on the mirror's chains; and how many do not."""
    arrivals: dict[str, list[Record]] = {}
    tips: dict[str, StoredEvent | None] = {}
    refused = 0
    for event in page:
        stream = str(event.originator_id)
        if stream not in tips:
            tips[stream] = mirror.stored_at(mirror.head(stream))
        tip = tips[stream]
        if tip and event.originator_version <= tip.originator_version:
            continue
        if record := _as_successor(event, tip):
            arrivals.setdefault(stream, []).append(record)
            tips[stream] = event
        else:
            refused += 1
    return arrivals, refused


def _as_successor(event: Notification, tip: StoredEvent | None) -> Record | None:
    version, previous_hash = (tip.originator_version, codec.hash_of(tip)) if tip else (0, "")
    if event.originator_version != version + 1 or not codec.is_sealed(event, previous_hash):
        return None
    try:
        return codec.decode(event, event.id)
    except (msgspec.MsgspecError, ValueError):
        return None


def _slotted(
    arrivals: dict[str, list[Record]], page: Sequence[Notification], mirror: Mirror
) -> list[tuple[int, StoredEvent]]:
    end = mirror.last_position() + 1
    slot_of: dict[int, int] = {}  # By the position on the server.
    for stream, records in arrivals.items():
        tip = mirror.stored_at(mirror.head(stream))
        found = slots(records, _concurrent_records(mirror, stream, records[0].time), tip.id if tip else 0, end)
        slot_of.update(zip((record.position for record in records), found, strict=True))
    events = {event.id: event for event in page}
    slotted = [(slot_of[record.position], events[record.position]) for record in in_time_order(arrivals.values())]
    return sorted(slotted, key=lambda pair: pair[0])


def _concurrent_records(mirror: Mirror, stream: str, since: float) -> list[tuple[int, float]]:
    """Positions and times in the session's other streams that went on past `since`. Mostly there are none."""
    ends = (mirror.stored_at(head) for head in mirror.heads(session_of(stream)) if head.stream != stream)
    later = [str(end.originator_id) for end in ends if end and mirror.decode(end).time > since]
    return sorted((record.position, record.time) for other in later for record in mirror.records(other))


def _keep_snapshot(mirror: Mirror, head: Place) -> None:
    version, _ = mirror.snapshot_before(head) or (0, None)
    if head.version - version >= SNAPSHOT_EVERY:
        mirror.save_snapshot(head, mirror.state_at(head))
