"""Finds the few lines worth ranking in a block of raw output, without a Python step for each line."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pi_dogged.domain.output.clues import Rank, rank, shape
from pi_dogged.domain.output.plain import plain

REACH = 600
"""Bytes on either side of a needle that are read as its line."""

_COLOUR = rb"(?:\x1b\[[0-9;]{0,20}[mK]){0,4}"
# A word to look for in the lowered block, and what must surround it. Each pattern opens with a literal,
# which `re` finds fastest. Sharp patterns stand apart from loose ones, so that a flood of lines that
# merely mention a word cannot crowd out the one that means it.
_NEEDLES: dict[bytes, tuple[bytes, ...]] = {
    b"error": (rb"error" + _COLOUR + rb"(?::|\[| \[err|  | " + _COLOUR + rb" ?[a-z]{2}\d)", rb"errors?\b"),
    b"fail": (rb"fail(?<![^\n\[m-] fail)(?<![_a-ln-z]fail)(?:ed|ure)?\b", rb"fail(?:ed|ure)?\b(?!\W{1,2}0)"),
    b"exception": (rb"exception\b",),
    b"fatal": (rb"fatal\b",),
    b"panic": (rb"panic(?::|ked)",),
    b"not ": (rb"not (?:ok|found)\b",),
    b"no such ": (rb"no such ",),
    b"denied": (rb"denied\b",),
    b"undefined": (rb"undefined(?::| reference)",),
    b"segmentation": (rb"segmentation",),
    b"*": (rb"\*\*\* \w", rb"\*\*\* \["),
    b"\xe2": ("✖|✗|✘|✕|●|❌".encode(),),
}
_LOOKS_AT_FIRST = 4_000
_LOOKS_PER_BLOCK = 3
_CLUES_PER_RANK = 24


class Clue(NamedTuple):
    offset: int
    rank: Rank
    text: str


class Scanner:
    """Reports the first distinct lines of each rank. Its effort per block is bounded."""

    def __init__(self) -> None:
        self._spare_looks = _LOOKS_AT_FIRST
        self._shapes: dict[Rank, set[str]] = {level: set() for level in Rank if level}

    def scan(self, block: bytes) -> Iterator[Clue]:
        if len(self._shapes[Rank.CAUSE]) == _CLUES_PER_RANK:
            return
        for offset in sorted(self._hits(block.lower())):
            text = plain(_line_at(block, offset).decode(errors="replace"))
            level = rank(text)
            if level and self._admit(self._shapes[level], shape(text)):
                yield Clue(offset, level, text)

    def _hits(self, lowered: bytes) -> set[int]:
        hits: set[int] = set()
        for word, patterns in _NEEDLES.items():
            if word in lowered:
                for pattern in patterns:
                    looks = _LOOKS_PER_BLOCK + self._spare_looks // 4
                    found = [match.start() for match in islice(re.finditer(pattern, lowered), looks)]
                    self._spare_looks -= max(0, len(found) - _LOOKS_PER_BLOCK)
                    hits.update(found)
        return hits

    @staticmethod
    def _admit(seen: set[str], candidate: str) -> bool:
        if candidate in seen or len(seen) == _CLUES_PER_RANK:
            return False
        seen.add(candidate)
        return True


def _line_at(block: bytes, offset: int) -> bytes:
    before = block[max(0, offset - REACH) : offset].rpartition(b"\n")[2]
    return before + block[offset : offset + REACH].partition(b"\n")[0]
