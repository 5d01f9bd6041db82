"""The errors in an output, most telling first, each with the lines that explain it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pi_dogged.domain.output import clues
from pi_dogged.domain.output.clues import Rank

_HEADING_REACH = 80
_LINES_BEFORE = 4
_LINES_AFTER = 14
_CHATTER_REPEATS = 5


class Finding(NamedTuple):
    line: int
    rank: Rank
    heading: int | None
    """The line above that names the failing test, if there is one."""


class Findings:
    def __init__(self, lines: Mapping[int, str]) -> None:
        self._lines = lines
        self._shapes = {number: clues.shape(text) for number, text in lines.items()}
        self._repeats = Counter(self._shapes.values())

    def ranked(self) -> list[Finding]:
        """One finding for each distinct message."""
        distinct: dict[str, Finding] = {}
        for finding in sorted(self._all(), key=self._priority):
            distinct.setdefault(self._shapes[finding.line], finding)
        return list(distinct.values())

    def context(self, finding: Finding) -> list[int]:
        """The lines that belong with a finding, nearest first."""
        after = list(self._neighbours(finding.line, +1, _LINES_AFTER))
        before = list(self._neighbours(finding.line, -1, _LINES_BEFORE))
        return [*after[:3], *before[:2], *after[3:8], *before[2:], *after[8:]]

    def _all(self) -> Iterator[Finding]:
        ranks = {text: clues.rank(text) for text in set(self._lines.values())}
        heading = None
        for number, text in self._lines.items():
            if heading is not None and (number - heading > _HEADING_REACH or clues.is_passing(text)):
                heading = None
            if ranks[text]:
                yield Finding(number, ranks[text], heading if ranks[text] is Rank.CAUSE else None)
            if ranks[text] is Rank.FAILURE and not text.startswith("Traceback"):
                heading = number

    def _priority(self, finding: Finding) -> tuple[int, bool, int]:
        is_chatter = self._is_chatter(finding.line) and finding.heading is None
        return -finding.rank, is_chatter, finding.line

    def _is_chatter(self, number: int) -> bool:
        return self._repeats[self._shapes[number]] >= _CHATTER_REPEATS

    def _neighbours(self, origin: int, step: int, reach: int) -> Iterator[int]:
        for number in range(origin + step, origin + step * (reach + 1), step):
            text = self._lines.get(number)
            if text is None or clues.is_aside(text):
                return
            if text.strip() and not clues.is_library_frame(text):
                yield number
