"""Finds an output's errors, and the whole diagnostics around them, whatever the tool.

A diagnostic opens with an error that has a place in a file, or with the title of a failed test that has
something to say under it. It runs until the next one opens or the output turns to something else.
"""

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


class Diagnostic(NamedTuple):
    opening: int
    lines: list[int]
    """In order. A line that says where it is, such as the name of its file, comes first."""
    is_test: bool


class Diagnostics:
    def __init__(self, lines: Mapping[int, str], errors: ErrorLines) -> None:
        self._lines = lines
        self._errors = errors

    def __iter__(self) -> Iterator[Diagnostic]:
        taken, is_harmless = -1, False
        for number, text in self._lines.items():
            if clues.is_banner(text):
                is_harmless = clues.opens_harmless_section(text)
            elif (
                number > taken
                and not is_harmless
                and (found := self._failed_test(number) or self._placed_error(number))
            ):
                taken = found.lines[-1]
                yield found

    def whole(self, diagnostic: Diagnostic) -> list[int]:
        """Its lines, but for stack frames outside the project."""
        return [number for number in diagnostic.lines if not clues.is_library_frame(self._lines[number])]

    def essentials(self, diagnostic: Diagnostic) -> list[int]:
        """The lines of a diagnostic that is too long to show whole, the most useful first."""
        causes = [number for number in diagnostic.lines if self._errors.rank(number) is Rank.CAUSE]
        places = [number for number in self.whole(diagnostic) if clues.has_place(self._lines[number])]
        cause = causes[0] if causes else diagnostic.opening
        nearest_places = sorted(places, key=lambda number: abs(number - cause))[:1]
        context = [number for number in self._errors.context(cause) if number in diagnostic.lines]
        return [diagnostic.lines[0], diagnostic.opening, cause, *nearest_places, *causes[1:3], *context, *causes[3:]]

    def _failed_test(self, title: int) -> Diagnostic | None:
        if not clues.is_test_title(self._lines[title]):
            return None
        body = []
        for number, text in self._following(title):
            if clues.is_test_title(text) or clues.is_passing(text) or clues.is_section_end(text):
                break
            body.append(number)
        is_explained = any(
            self._errors.rank(number) is Rank.CAUSE or self._lines[number].rstrip().startswith((" ", "\t"))
            for number in body
        )
        return (
            Diagnostic(title, self._trimmed([*self._lead_in(title, nested=False), title, *body]), is_test=True)
            if is_explained
            else None
        )

    def _placed_error(self, opening: int) -> Diagnostic | None:
        if not self._opens_placed_error(opening):
            return None
        body: list[int] = []
        for number, text in self._following(opening):
            if clues.is_passing(text) and not any(self._errors.rank(each) is Rank.FAILURE for each in body):
                return None  # A test that passed printed it.
            starts_paragraph = not self._lines[number - 1].strip() and text[:1].strip()
            if (
                self._opens_placed_error(number)
                or clues.is_unrelated(text)
                or clues.is_section_end(text)
                or (starts_paragraph and not clues.is_quoted_source(text))
            ):
                break
            body.append(number)
        return Diagnostic(opening, self._trimmed([*self._lead_in(opening), opening, *body]), is_test=False)

    def _opens_placed_error(self, number: int) -> bool:
        return self._errors.rank(number) is Rank.CAUSE and (
            clues.starts_with_place(self._lines[number]) or clues.points_to_place(self._lines.get(number + 1, ""))
        )

    def _lead_in(self, opening: int, *, nested: bool = True) -> list[int]:
        if clues.is_lead_in(self._lines.get(opening - 1, "")):
            return [opening - 1]
        return self._errors.parent(opening) if nested else []

    def _following(self, number: int) -> Iterator[tuple[int, str]]:
        while (number := number + 1) in self._lines:
            yield number, self._lines[number]

    def _trimmed(self, numbers: list[int]) -> list[int]:
        """Without the blank lines at its end, or a line that introduces what comes next."""
        while len(numbers) > 1 and (clues.is_filler(last := self._lines[numbers[-1]]) or clues.is_lead_in(last)):
            numbers.pop()
        return numbers
