"""The lines of an output that tell of an error, most telling first, each with the lines that explain it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pi_dogged.domain.check_output import clues
from pi_dogged.domain.check_output.clues import Rank

_HEADING_REACH = 80
_PARENT_REACH = 200
_VERDICT_REACH = 3
_LINES_BEFORE = 4
_LINES_AFTER = 14
_NOISE_REPEATS = 5


class ErrorLine(NamedTuple):
    line: int
    rank: Rank
    heading: int | None
    """For a cause, the line near it that names what failed."""
    is_noise: bool
    """Said again and again, with no failure to its name."""


class ErrorLines:
    def __init__(self, lines: Mapping[int, str]) -> None:
        self._lines = lines
        self._shapes = {number: clues.shape(text) for number, text in lines.items()}
        self._repeats = Counter(self._shapes.values())
        ranks = {text: clues.rank(text) for text in set(lines.values())}
        self._ranks = {number: ranks[text] for number, text in lines.items()}

    def rank(self, line: int) -> Rank:
        return self._ranks[line]

    def ranked(self) -> list[ErrorLine]:
        """One error for each distinct message.

        Passing tests print errors too, so the first cause that belongs to a failure goes ahead of all.
        """
        errors = sorted(self._all(), key=lambda each: (-each.rank, each.is_noise, each.line))
        distinct: dict[str, ErrorLine] = {}
        for error in [each for each in errors if each.heading is not None][:1] + errors:
            distinct.setdefault(self._shapes[error.line], error)
        return list(distinct.values())

    def context(self, line: int) -> list[int]:
        """The lines that belong with an error, the most useful first."""
        after = list(self._neighbours(line, +1, _LINES_AFTER))
        before = list(self._neighbours(line, -1, _LINES_BEFORE))
        nearest = [*after[:1], *before[:1], *after[1:3], *before[1:2], *self.parent(line)]
        return [*nearest, *after[3:8], *before[2:], *after[8:]]

    def _all(self) -> Iterator[ErrorLine]:
        above = None
        for number, level in self._ranks.items():
            text = self._lines[number]
            if above is not None and (number - above > _HEADING_REACH or clues.is_passing(text)):
                above = None
            if level:
                heading = self._heading(number, above) if level is Rank.CAUSE else None
                is_common = self._repeats[self._shapes[number]] >= _NOISE_REPEATS
                yield ErrorLine(number, level, heading, is_noise=is_common and heading is None)
            if level is Rank.FAILURE and not text.startswith("Traceback"):
                above = number

    def _heading(self, cause: int, above: int | None) -> int | None:
        if above is not None:
            return above
        # Some tools give the verdict after the reason.
        below = self._neighbours(cause, +1, _VERDICT_REACH)
        return next((number for number in below if self._ranks[number] is Rank.FAILURE), None)

    def parent(self, origin: int) -> list[int]:
        """The line that an indented one stands under, such as the name of its file."""
        for number in range(origin, origin - _PARENT_REACH, -1):
            if not self._lines.get(number, "").startswith((" ", "\t")):
                return [number] if number != origin and number in self._lines else []
        return []

    def _neighbours(self, origin: int, step: int, reach: int) -> Iterator[int]:
        """The lines on one side, up to where the output moves on or starts to repeat itself."""
        seen = Counter([self._shapes[origin]])
        for number in range(origin + step, origin + step * (reach + 1), step):
            text = self._lines.get(number)
            if text is None or clues.is_unrelated(text):
                return
            shape = self._shapes[number]
            # Short shapes are gutters and the values of a diff, which rightly repeat.
            if seen[shape] > 1 and len(shape) > 10:
                return
            seen[shape] += 1
            if text.strip() and not clues.is_library_frame(text):
                yield number
