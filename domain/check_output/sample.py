"""The bounded part of an output that is remembered: both ends, and the lines around its first clues."""

from collections import deque

from pi_dogged.domain.check_output.scanner import Clue, Scanner
from pi_dogged.domain.sanitize.plain import plain

_END_LINES = 2_000
_LINES_BEFORE = 12
_LINES_AFTER = 24
_CONTEXT_WIDTH = 1_000


class Sample:
    def __init__(self) -> None:
        self.line_count = 0
        self.clues: list[str] = []
        self._lines: dict[int, str] = {}
        self._scanner = Scanner()
        self._latest: deque[bytes] = deque(maxlen=3)
        self._context_end = 0

    def add(self, block: bytes) -> None:
        """Take the next block of whole lines."""
        if not self._latest:
            self._keep(_first(_END_LINES, block), 0)
        elif self._context_end > self.line_count:
            self._keep_context(_first(self._context_end - self.line_count, block), self.line_count)
        for clue in self._scanner.scan(block):
            self._keep_clue(clue, block)
        self._latest.append(block)
        self.line_count += block.count(b"\n")

    def lines(self) -> dict[int, str]:
        """The clean lines that were kept, in order, by their number from 0."""
        tail = _last(_END_LINES, b"".join(self._latest))
        self._keep(tail, self.line_count - len(tail))
        return dict(sorted(self._lines.items()))

    def _keep_clue(self, clue: Clue, block: bytes) -> None:
        number = self.line_count + clue.line
        earlier = _last(_LINES_BEFORE, self._latest[-1]) if self._latest else []
        lines = earlier + _first(clue.line + 1 + _LINES_AFTER, block)
        at = len(earlier) + clue.line
        start = max(0, at - _LINES_BEFORE)
        self._keep_context(lines[start:], number - (at - start))
        self._context_end = number + 1 + _LINES_AFTER
        if clue.text not in self._lines[number]:
            self._lines[number] = f"… {clue.text} …"
        self.clues.append(clue.text)

    def _keep_context(self, lines: list[bytes], first_number: int) -> None:
        for number, line in enumerate(lines, first_number):
            if number not in self._lines:
                self._lines[number] = _narrowed(_clean(line))

    def _keep(self, lines: list[bytes], first_number: int) -> None:
        if lines:
            self._lines.update(enumerate(_clean(b"\n".join(lines)).split("\n"), first_number))


def _first(count: int, block: bytes) -> list[bytes]:
    return block.split(b"\n", count)[:-1]


def _last(count: int, block: bytes) -> list[bytes]:
    return block.rsplit(b"\n", count + 1)[-count - 1 : -1]


def _clean(raw: bytes) -> str:
    return plain(raw.decode(errors="replace"))


def _narrowed(text: str) -> str:
    return text if len(text) <= _CONTEXT_WIDTH else text[:_CONTEXT_WIDTH].rpartition(" ")[0] + " …"
