"""The bounded part of an output that is remembered: both ends, and the lines around its first clues."""

from collections import deque

from pi_dogged.domain.output.plain import plain
from pi_dogged.domain.output.scanner import Scanner

_END_LINES = 2_000
_LINES_BEFORE = 12
_LINES_AFTER = 24
_CONTEXT_BYTES = 8 * 1024


class Sample:
    def __init__(self) -> None:
        self.line_count = 0
        self.clues: list[str] = []
        self._lines: dict[int, str] = {}
        self._scanner = Scanner()
        self._latest: deque[bytes] = deque(maxlen=3)
        self._lines_owed = 0

    def add(self, block: bytes) -> None:
        """Take the next block of whole lines."""
        if not self._latest:
            self._keep_first(_END_LINES, block, self.line_count)
        elif self._lines_owed:
            self._keep_first(self._lines_owed, block[:_CONTEXT_BYTES], self.line_count)
        self._lines_owed = 0
        for clue in self._scanner.scan(block):
            self.clues.append(clue.text)
            self._keep_around(clue.offset, clue.text, block)
        self._latest.append(block)
        self.line_count += block.count(b"\n")

    def lines(self) -> dict[int, str]:
        """The clean lines that were kept, in order, by their number from 0."""
        self._keep_last(_END_LINES, b"".join(self._latest), self.line_count)
        return dict(sorted(self._lines.items()))

    def _keep_around(self, offset: int, text: str, block: bytes) -> None:
        number = self.line_count + block.count(b"\n", 0, offset)
        start = block.rfind(b"\n", 0, offset) + 1
        end = block.index(b"\n", offset) + 1
        if end - start > _CONTEXT_BYTES:
            self._lines.setdefault(number, f"… {text} …")
        else:
            self._keep([block[start : end - 1]], number)

        earlier = self._latest[-1][-_CONTEXT_BYTES:] if self._latest else b""
        before = (earlier + block[:start])[-_CONTEXT_BYTES:]
        self._keep_last(_LINES_BEFORE, before.partition(b"\n")[2], number)
        kept = self._keep_first(_LINES_AFTER, block[end : end + _CONTEXT_BYTES], number + 1)
        self._lines_owed = _LINES_AFTER - kept if end + _CONTEXT_BYTES > len(block) else 0

    def _keep_first(self, count: int, raw: bytes, first_number: int) -> int:
        lines = raw.split(b"\n", count)[:-1]
        self._keep(lines, first_number)
        return len(lines)

    def _keep_last(self, count: int, raw: bytes, next_number: int) -> None:
        lines = raw.rsplit(b"\n", count + 1)[-count - 1 : -1]
        self._keep(lines, next_number - len(lines))

    def _keep(self, lines: list[bytes], first_number: int) -> None:
        if lines:
            clean = plain(b"\n".join(lines).decode(errors="replace"))
            self._lines.update(enumerate(clean.split("\n"), first_number))
