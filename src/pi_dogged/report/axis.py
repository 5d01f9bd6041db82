"""Time on the page: in the zone of the machine that writes it, and on an axis that folds long pauses."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from math import ceil

from msgspec import Struct

from pi_dogged.projections.timeline import Timeline, joined

_DAY = 86_400
_LAST_DAY = 253_402_128_000  # An imported file can claim any time.
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, _DAY)
_SHORTEST_FOLD_S = 10
_LONGEST_WHOLE_OUTAGE_S = 6 * 3600
# As shares of the time that is drawn to scale.
_ONE_PAUSE, _ALL_PAUSES = 0.06, 0.4


def local(time: float) -> datetime:
    return datetime.fromtimestamp(min(max(time, _DAY), _LAST_DAY)).astimezone()


def clock(time: float, pattern: str = "%H:%M") -> str:
    return local(time).strftime(pattern)


def day(time: float) -> str:
    moment = local(time)
    return f"{moment:%a} {moment.day} {moment:%b}"


def when(time: float) -> str:
    return f"{day(time)}, {clock(time)}"


def period(start: float, end: float) -> str:
    first, last = (f"{day(time)} {local(time).year}" for time in (start, end))
    if first != last:
        return f"{when(start)} – {last}, {clock(end, '%H:%M %Z')}"
    return f"{first}, " + " – ".join(dict.fromkeys([clock(start), clock(end)])) + clock(end, " %Z")


class Fold(Struct, frozen=True):
    left: float
    width: float
    seconds: float


class Tick(Struct, frozen=True):
    left: float
    label: str
    day: str  # Empty if it is the same as at the tick before.


class Axis:
    """Places are percentages of the width."""

    def __init__(self, timeline: Timeline, start: float, end: float) -> None:
        busy = _to_scale(timeline)
        edges = joined([(start, start), *busy, (end, end)])
        pauses = [(before[1], after[0]) for before, after in pairwise(edges)]
        room = _room_for_a_pause([to - since for since, to in pauses], sum(to - since for since, to in busy))
        folded = [(since, to) for since, to in pauses if to - since > max(2 * room, _SHORTEST_FOLD_S)]

        self._times = [edges[0][0], *(time for pause in folded for time in pause), edges[-1][1]]
        lengths = [0.0]
        for number, (since, to) in enumerate(pairwise(self._times)):
            lengths.append(lengths[-1] + (room if number % 2 else to - since))
        self._length = lengths[-1] or 1
        self._places = [100 * length / self._length for length in lengths]
        self.folds = [Fold(self.at(since), self.at(to) - self.at(since), to - since) for since, to in folded]

    def at(self, time: float) -> float:
        index = min(max(bisect_right(self._times, time), 1), len(self._times) - 1)
        (since, to), (left, right) = self._times[index - 1 : index + 1], self._places[index - 1 : index + 1]
        return left + (right - left) * (time - since) / (to - since) if to > since else left

    def ticks(self, most: int) -> list[Tick]:
        least_step = self._length / most
        step = next((step for step in _STEPS if step >= least_step), _DAY * ceil(least_step / _DAY))
        ticks: list[Tick] = []
        last_day = ""
        for time in self._round_times(step):
            left = self.at(time)
            if not ticks or left - ticks[-1].left >= 99 / most:
                label = clock(time, "%H:%M" if step >= 60 else "%H:%M:%S")
                ticks.append(Tick(left, label, "" if day(time) == last_day else day(time)))
                last_day = day(time)
        return ticks

    def _round_times(self, step: int) -> Iterator[float]:
        """Of each stretch between folds. One too short to hold any gives its start."""
        for since, to in zip(self._times[::2], self._times[1::2], strict=True):
            offset = local(since).utcoffset()
            ahead = int(offset.total_seconds()) if offset else 0
            yield from range(ceil((since + ahead) / step) * step - ahead, int(to) + 1, step) or [since]


def _to_scale(timeline: Timeline) -> list[tuple[float, float]]:
    """Outages count, as their length is the news. Of one that would dwarf all work, only the ends do."""
    longest = max(3 * timeline.seconds("work", "checks"), _LONGEST_WHOLE_OUTAGE_S)
    stub = timeline.seconds("work", "checks") / 10
    busy = timeline.covered("work", "checks")
    for start, end in timeline.covered("outage"):
        busy += [(start, end)] if end - start <= longest else [(start, start + stub), (end - stub, end)]
    return joined(busy)


def _room_for_a_pause(pauses: list[float], busy: float) -> float:
    if not busy:
        return _SHORTEST_FOLD_S
    room = busy * _ONE_PAUSE
    while sum(min(pause, 2 * room) for pause in pauses) > busy * _ALL_PAUSES:
        room /= 2
    return room
