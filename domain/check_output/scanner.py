"""Finds the few lines worth ranking in a block of raw output, without a Python step for each line.

A block is first reduced to its outline: lower case, with no digits. Most of a flood then turns out to be
repeats of a few lines, and only the rest is searched for needles.
"""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice
from typing import NamedTuple

from pi_dogged.domain.check_output.clues import Rank, rank, shape
from pi_dogged.domain.sanitize.plain import plain

REACH = 300
"""Bytes on either side of a needle that are read as its line."""

_LOWER_CASE = bytes(range(256)).lower()
# A word to look for, and what must surround it. Each pattern opens with a literal, which `re` finds
# fastest. Sharp patterns stand apart from loose ones, so that many different lines that merely mention
# a word cannot crowd out the one that means it.
_NEEDLES: dict[bytes, tuple[bytes, ...]] = {
    b"error": (rb"error(?:[:\[\x1b]| [ \[]| [a-z]{2}\d*:)", rb"errors?\b"),
    b"fail": (rb"fail(?<![\w ]fail)(?:ed|ure)?\b", rb"fail(?:ed|ure)?\b"),
    b"exception": (rb"exception\b",),
    b"fatal": (rb"fatal\b",),
    b"panic": (rb"panic(?::|ked)",),
    b"not ": (rb"not (?:ok|found)\b", rb"not (?:(?<=cannot )|(?<=could not ))"),
    b"unable to": (rb"unable to",),
    b":: ": (rb":: (?!warning|note)",),  # What is left of `file:line:column: `.
    b"no such": (rb"no such",),
    b"denied": (rb"denied",),
    b"undefined": (rb"undefined(?::| reference)",),
    b"segmentation": (rb"segmentation",),
    b"*": (rb"\*\*\* [\w\[]",),
    b"\xe2": ("✖|✗|✘|✕|●|❌".encode(),),
}
_SPARE_LOOKS = 4_000
_LOOKS_PER_NEEDLE = 2
_CLUES_PER_RANK = 24


class Clue(NamedTuple):
    line: int
    """The line's number within its block."""
    rank: Rank
    text: str


class Scanner:
    """Reports the first distinct lines of each rank. Its effort for each block is bounded."""

    def __init__(self) -> None:
        self._spare_looks = _SPARE_LOOKS
        self._previous = b""
        self._examined: set[bytes] = set()
        self._shapes: dict[Rank, set[str]] = {level: set() for level in Rank if level}

    def scan(self, block: bytes) -> Iterator[Clue]:
        if all(len(self._shapes[level]) == _CLUES_PER_RANK for level in (Rank.CAUSE, Rank.FAILURE)):
            return
        for number, text in sorted(set(self._suspects(block))):
            level = rank(text)
            if level and len(known := self._shapes[level]) < _CLUES_PER_RANK and shape(text) not in known:
                known.add(shape(text))
                yield Clue(number, level, text)

    def _suspects(self, block: bytes) -> Iterator[tuple[int, str]]:
        outline = block.translate(_LOWER_CASE, b"0123456789")
        if outline == self._previous:
            return
        self._previous = outline
        outlines = outline.split(b"\n")
        fresh = b"\n".join(filterfalse(self._examined.__contains__, dict.fromkeys(outlines)))
        lines: list[bytes] = []
        for pattern, hit in self._hits(fresh):
            lines = lines or block.split(b"\n")
            number = outlines.index(hit)
            if len(hit) < REACH and len(self._examined) < _SPARE_LOOKS:
                self._examined.add(hit)
            yield number, _text_around(pattern, lines[number])

    def _hits(self, outlines: bytes) -> Iterator[tuple[bytes, bytes]]:
        for word, patterns in _NEEDLES.items():
            for pattern in patterns if word in outlines else ():
                looks = _LOOKS_PER_NEEDLE + self._spare_looks // 4
                found = list(islice(_lines_matching(pattern, outlines), looks))
                self._spare_looks -= max(0, len(found) - _LOOKS_PER_NEEDLE)
                yield from ((pattern, line) for line in found)


def _lines_matching(pattern: bytes, text: bytes) -> Iterator[bytes]:
    search, end = re.compile(pattern).search, 0
    while match := search(text, end):
        start = text.rfind(b"\n", 0, match.start()) + 1
        end = text.find(b"\n", start) + 1 or len(text) + 1
        yield text[start : end - 1]


def _text_around(pattern: bytes, line: bytes) -> str:
    match = re.search(pattern, line.lower())
    at = match.start() if match else 0
    start, end = max(0, at - REACH), at + REACH
    text = plain(line[start:end].decode(errors="replace"))
    # A word at a cut edge may be half of a secret, which could no longer be recognised and masked.
    if start:
        text = re.sub(r"^\S{1,250}\s", "", text)
    return re.sub(r"\s\S{1,250}$", "", text) if end < len(line) else text
