"""What of an event may leave the machine, and where an event from another machine belongs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import merge

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.sanitize.masking import mask

_SHORT = 200
_mask_short = lru_cache(maxsize=10_000)(mask)  # Field names, tags and models come by the thousand.


def masked(value: object) -> object:
    """Decoded JSON with every string masked, keys too. It needs no schema, so it serves unknown events as well."""
    match value:
        case str():
            return _mask_short(value) if len(value) <= _SHORT else mask(value)
        case list():
            return [masked(item) for item in value]
        case dict():
            return {masked(key): masked(item) for key, item in value.items()}
    return value


def in_time_order(streams: Iterable[Iterable[Record]]) -> Iterator[Record]:
    """Each stream keeps its own order, even where its clock was set back."""
    return merge(*streams, key=lambda record: record.time)


def slots(arrivals: Iterable[Record], others: Sequence[tuple[int, float]], after: int, end: int) -> Iterator[int]:
    """For each new record of a stream, the position that it goes in front of.

    `others` has the position and time of the records of its session's other streams, and `after` is
    where its own stream has got to. Machines sync in any order, yet a session must read as it happened.
    """
    remaining = (other for other in others if other[0] > after)
    following = next(remaining, None)
    for record in arrivals:
        while following and following[1] <= record.time:
            following = next(remaining, None)
        yield following[0] if following else end
