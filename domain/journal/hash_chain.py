"""Whether a journal's events are all there, unaltered and in order, and if not, which is the first that is not.

Three things vouch for an event: its hash, which covers the one before it in its stream; its stream's
recorded head; and the positions, which have no gaps.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

_MOST_TRACED = 100  # Tracing an event to its true stream tries every stream.


class Flaw(Struct, frozen=True):
    kind: Literal["altered", "missing", "misplaced", "head", "file", "snapshot", "index"]
    detail: str
    position: int | None = None
    stream: str | None = None
    version: int | None = None
    type: str | None = None


class ChainedEvent(NamedTuple):
    """An event, as far as its chain goes."""

    position: int
    stream: str
    version: int
    type: str
    hash: str
    fits: Callable[[str, int, str], bool]  # Whether its hash is right for a stream, a version and the hash before.


class ChainReport(Struct, frozen=True):
    events: int
    streams: int
    flaws: list[Flaw]  # The earliest first, and one for a stream at most.


class _Tip(NamedTuple):
    position: int = 0
    version: int = 0
    hash: str = ""


def check_chains(events: Iterable[ChainedEvent], heads: Mapping[str, int]) -> ChainReport:
    """`events` come in the order of their positions. `heads` has the last version recorded for each stream."""
    walk = _Walk(heads)
    for event in events:
        walk.step(event)
    return walk.finish()


class _Walk:
    def __init__(self, heads: Mapping[str, int]) -> None:
        self._heads = heads
        self._tips = dict.fromkeys(heads, _Tip())  # Each stream's last sound event.
        self._flaws: dict[str, Flaw] = {}
        self._gaps: list[int] = []  # Where each starts.
        self._position = self._events = 0

    def step(self, event: ChainedEvent) -> None:
        if event.position > self._position + 1:
            self._gaps.append(self._position + 1)
        self._position, self._events = event.position, self._events + 1
        tip = self._tips.get(event.stream, _Tip())
        is_next = event.version == tip.version + 1
        if flaw := self._flaws.get(event.stream):
            if flaw.kind == "missing" and is_next:
                self._flaws[event.stream] = _flaw("misplaced", "it comes after a later event of its stream", event)
        elif is_next and event.fits(event.stream, event.version, tip.hash):
            self._tips[event.stream] = _Tip(event.position, event.version, event.hash)
        elif origin := self._origin_of(event, tip):
            detail = f"it now claims to be version {event.version} of {event.stream}"
            self._flaws[origin.stream] = _flaw("altered", detail, origin)
        elif event.version > tip.version + 1:
            self._note_missing(event.stream, event.version - 1, before=event.position)
        else:
            self._flaws[event.stream] = _flaw("altered", "it does not match its hash", event)

    def finish(self) -> ChainReport:
        for stream, tip in self._tips.items():
            head = self._heads.get(stream, 0)
            if stream in self._flaws or head == tip.version:
                continue
            if head > tip.version:
                self._note_missing(stream, head, before=self._position + 1)
            else:
                detail = f"its stream is recorded as ending at version {head}"
                self._flaws[stream] = Flaw("head", detail, tip.position, stream, tip.version)
        flaws = list(self._flaws.values())
        if self._gaps and all(flaw.position != self._gaps[0] for flaw in flaws):
            flaws.append(Flaw("missing", "no event has this position", self._gaps[0]))
        return ChainReport(self._events, len(self._tips), sorted(flaws, key=lambda flaw: flaw.position or 0))

    def _origin_of(self, event: ChainedEvent, tip: _Tip) -> ChainedEvent | None:
        """The event as it was written, if only its version or its stream has changed."""
        if event.fits(event.stream, tip.version + 1, tip.hash):
            return event._replace(version=tip.version + 1)
        for stream, other in self._tips.items() if len(self._flaws) < _MOST_TRACED else ():
            if other.version + 1 == event.version and event.fits(stream, event.version, other.hash):
                return event._replace(stream=stream)
        return None

    def _note_missing(self, stream: str, last: int, before: int) -> None:
        """They stood in a gap after the stream's tip, or else right before `before`."""
        tip = self._tips.get(stream, _Tip())
        first = tip.version + 1
        following = bisect_right(self._gaps, tip.position)
        position = self._gaps[following] if following < len(self._gaps) else before
        detail = (
            f"its stream lacks version {first}" if first == last else f"its stream lacks versions {first} to {last}"
        )
        self._flaws[stream] = Flaw("missing", detail, position, stream, first)


def _flaw(kind: Literal["altered", "misplaced"], detail: str, event: ChainedEvent) -> Flaw:
    return Flaw(kind, detail, event.position, event.stream, event.version, event.type)
