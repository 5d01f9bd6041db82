"""Fitting several texts into one room. Sizes are in bytes of UTF-8, which follow tokens in any script."""

from collections.abc import Sequence

CUT = "\n[… cut]"


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut(text: str, room: int) -> str:
    if size(text) <= room:
        return text
    return text.encode(errors="replace")[: max(0, room - size(CUT))].decode(errors="ignore") + CUT


def shares(sizes: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    """Each gets its weight's part of the room, and what it does not need goes to the others."""
    given, weight_left = [0] * len(sizes), sum(weights)
    for place in sorted(range(len(sizes)), key=lambda place: sizes[place] / weights[place]):
        given[place] = min(sizes[place], max(0, room) * weights[place] // weight_left)
        room, weight_left = room - given[place], weight_left - weights[place]
    return given
