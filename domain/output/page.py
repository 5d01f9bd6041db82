"""An excerpt being filled: chosen lines in their order, a mark for each cut, and a size limit."""

from collections.abc import Iterable, Mapping

from pi_dogged.domain.output.shorten import shorten

EXCERPT_BYTES = 2_000
_LINE_BYTES = 220
_SHARED_BYTES = 1_800


class Page:
    def __init__(self, lines: Mapping[int, str], line_count: int) -> None:
        self._lines = lines
        self._line_count = line_count
        # A few very long lines have the page to themselves.
        self._fair_width = _SHARED_BYTES // max(1, sum(map(bool, lines.values())))
        self._chosen: dict[int, str] = {}
        self.text = self._render(self._chosen)

    def add(self, numbers: Iterable[int], *, width: int = _LINE_BYTES, allowance: int = EXCERPT_BYTES) -> bool:
        """Add lines until one would overfill the page or spend more than `allowance`. True if all fit."""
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
        mark = f"[… {len(numbers):,} {'line' if len(numbers) == 1 else 'lines'} cut …]"
        if len(numbers) <= 3:
            rows = [self._lines.get(number, mark) for number in numbers]
            if sum(map(len, rows)) < len(mark):
                return rows
        return [mark]
