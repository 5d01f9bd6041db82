"""An excerpt being filled: chosen lines in their order, a mark for each cut, and a size limit."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence

from pi_dogged.domain.check_output.clues import focus, is_filler

EXCERPT_BYTES = 2_000
ERROR_BYTES = 400
_LINE_BYTES = 220
_SHARED_BYTES = 1_800
_CUT = " … "
# Secrets are masked later, by their form, and half of one no longer has it. So cuts fall on white space,
# or else on punctuation that keys do not contain.
_BREAKS = (r"\s", r"[^\w+/=.~-]")


class Draft:
    def __init__(self, lines: Mapping[int, str], line_count: int, openings: Sequence[int] = (), noun: str = "") -> None:
        """A mark also counts the `openings` that it cuts, as so many of `noun`."""
        self._openings = openings
        self._noun = noun
        self._known = list(lines)
        self._lines = lines
        self._line_count = line_count
        # A few very long lines have the draft to themselves.
        self._fair_width = _SHARED_BYTES // max(1, sum(map(bool, lines.values())))
        self._chosen: dict[int, str] = {}
        self.text = self._render(self._chosen)

    def add(self, numbers: Iterable[int], *, width: int = _LINE_BYTES, allowance: int = EXCERPT_BYTES) -> bool:
        """Add lines until one would overfill the draft or spend more than `allowance`. True if all fit."""
        limit = min(EXCERPT_BYTES, len(self.text.encode()) + allowance + self._fair_width)
        width = max(width, self._fair_width)
        for number in numbers:
            if number in self._chosen or not self._lines.get(number, "").strip():
                continue
            chosen = self._chosen | {number: shorten(self._lines[number].rstrip(), width)}
            text = self._render(chosen)
            if len(text.encode()) > limit:
                return False
            self._chosen, self.text = chosen, text
        return True

    def add_whole(self, numbers: Iterable[int]) -> bool:
        """Add all of the lines, or none."""
        before = self._chosen, self.text
        if not (fits := self.add(numbers, width=ERROR_BYTES)):
            self._chosen, self.text = before
        return fits

    def _render(self, chosen: Mapping[int, str]) -> str:
        rows: list[str] = []
        expected = 0
        for number in sorted(chosen):
            if number > expected:
                rows += self._gap(range(expected, number))
            rows.append(chosen[number])
            expected = number + 1
        return "\n".join(rows + self._gap(range(expected, self._line_count))).rstrip()

    def _gap(self, numbers: range) -> list[str]:
        """A mark for the lines, or the lines themselves where they take less room."""
        mark = f"[… {_counted(len(numbers), 'line')} cut"
        if cut := _count_within(self._openings, numbers):
            is_exact = _count_within(self._known, numbers) == len(numbers)
            mark += f", with {'' if is_exact else 'at least '}{_counted(cut, f'more {self._noun}')}"
        mark += " …]"
        if len(numbers) <= 3 and not cut:
            rows = [self._lines.get(number, mark) for number in numbers]
            if sum(map(len, rows)) < len(mark):
                return rows
            if all(map(is_filler, rows)):
                return [""]
        return [mark]


def _count_within(ordered: Sequence[int], numbers: range) -> int:
    return bisect_left(ordered, numbers.stop) - bisect_left(ordered, numbers.start)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(line: str, limit: int) -> str:
    """At most `limit` bytes: the line's start, its error and its end."""
    if len(line.encode()) <= limit:
        return line
    room = limit - 2 * len(_CUT.encode())
    at = focus(line)
    lead = ""
    if len(line[:at].encode()) > room // 3:
        at -= len(_suffix(line[:at], room // 6))
        lead = _prefix(line[:at], room // 6) + _CUT
        line = line[at:]
    room -= len(lead.encode())
    if len(line.encode()) <= room:
        return (lead + line).strip()
    body = _prefix(line, room * 3 // 4)
    if len(body) <= focus(line):
        body = _clip(line, room * 3 // 4)
    end = _suffix(line[len(body) :], room - len(body.encode()))
    return (lead + body + _CUT + end).strip()


def _prefix(text: str, size: int) -> str:
    """The longest start of `text`, within `size` bytes, that ends between tokens."""
    clipped = _clip(text, size)
    if clipped == text:
        return text
    kept = ""
    for pattern in _BREAKS:
        breaks = [match.start() for match in re.finditer(pattern, text[: len(clipped) + 1])]
        kept = text[: breaks[-1]] if breaks else kept
        if len(kept) > len(clipped) // 2:
            break
    return kept


def _suffix(text: str, size: int) -> str:
    return _prefix(text[-size - 1 :][::-1], size)[::-1]


def _clip(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")
