"""A record as stored: the event's tag as the topic, and JSON that opens with its hash.

The hash covers the stored bytes, so that no change in a later release's encoder can break a chain.
"""

import hashlib
from functools import cache

import msgspec
from eventsourcing.persistence import StoredEvent

from pi_dogged.domain.events import batch, decisions, facts
from pi_dogged.domain.events.base import Event, Record, Unknown
from pi_dogged.domain.events.upgrades import UPGRADES, Stored

FORMAT = 1
_OPENING = b'{"hash":"'
_BODY_START = len(_OPENING) + 64 + len(b'",')

EVENT_TYPES: dict[str, type[Event]] = {
    kind.tag(): kind
    for module in (facts, decisions, batch)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Event) and kind.__module__ == module.__name__
}


class _Body(msgspec.Struct, omit_defaults=True):
    time: float
    event: msgspec.Raw
    entries: tuple[str, ...] = ()
    seq: int = 0


_BODY = msgspec.json.Decoder(_Body)


def encode(record: Record, previous_hash: str) -> StoredEvent:
    event = msgspec.Raw(msgspec.json.encode(record.event))
    body = msgspec.json.encode(_Body(record.time, event, record.entries, record.seq))
    return seal(record.stream, record.version, record.event.tag(), body, previous_hash)


def seal(stream: str, version: int, topic: str, body: bytes, previous_hash: str) -> StoredEvent:
    """`body` is a JSON object without the hash."""
    digest = hashlib.sha256(f"{previous_hash}\n{stream}\n{version}\n{topic}\n".encode() + body).hexdigest()
    return StoredEvent(stream, version, topic, _OPENING + digest.encode() + b'",' + body[1:])


def hash_of(stored: StoredEvent) -> str:
    return stored.state[len(_OPENING) : len(_OPENING) + 64].decode(errors="replace")


def body_of(stored: StoredEvent) -> bytes:
    return b"{" + stored.state[_BODY_START:]


def is_sealed(stored: StoredEvent, previous_hash: str) -> bool:
    stream, version = str(stored.originator_id), stored.originator_version
    return seal(stream, version, stored.topic, body_of(stored), previous_hash).state == stored.state


def decode(stored: StoredEvent, position: int = 0) -> Record:
    body = _BODY.decode(stored.state)
    stream, version = str(stored.originator_id), stored.originator_version
    return Record(stream, version, body.time, _event(stored.topic, body.event), body.entries, body.seq, position)


def _event(topic: str, raw: msgspec.Raw) -> Event:
    if upgrade := UPGRADES.get(topic):
        return msgspec.convert(upgrade(msgspec.json.decode(raw, type=Stored)), EVENT_TYPES[topic])
    return _decoder(topic).decode(raw) if topic in EVENT_TYPES else Unknown(topic)


@cache
def _decoder(topic: str) -> msgspec.json.Decoder[Event]:
    return msgspec.json.Decoder(EVENT_TYPES[topic])
