"""Where an event from another machine belongs."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge

from pi_dogged.domain.events.base import Record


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
