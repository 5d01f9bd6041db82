"""Splits an output into whole diagnostics, whatever the tool.

A diagnostic opens with an error that has a place in a file, or with the title of a failed test that has
something to say under it. It runs until the next one opens or the output turns to something else.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pi_dogged.domain.check_output import clues
from pi_dogged.domain.check_output.clues import Rank
from pi_dogged.domain.check_output.error_lines import ErrorLines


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
