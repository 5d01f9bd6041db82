"""Reads a check's output as it streams, in bounded memory, and sums it up."""

from collections import deque
from collections.abc import Iterator

import msgspec

from pi_dogged.domain.check_output.excerpt import excerpt
from pi_dogged.domain.check_output.fingerprint import Fingerprint
from pi_dogged.domain.check_output.scanner import REACH, Clue, Scanner
from pi_dogged.domain.sanitize.plain import plain

_CLOSING_LINES = 200
BLOCK_BYTES = 128 * 1024
_END_BYTES = 4 * 1024
_SEAM = " … ".encode()
_END_LINES = 2_000
_LINES_BEFORE = 12
_LINES_AFTER = 24
_CONTEXT_WIDTH = 1_000


class Digest(msgspec.Struct, frozen=True):
    excerpt: str
    """At most 2,000 bytes of clean text: the whole output, or its first errors and its summary."""
    fingerprint: str
    """Twelve hex digits, equal for outputs that are the same but for timings."""


class OutputReader:
    """Feed it one output, in chunks of any size, then finish it."""

    def __init__(self) -> None:
        self._blocks = Blocks()
        self._sample = Sample()
        self._fingerprint = Fingerprint()

    def feed(self, chunk: bytes) -> None:
        for block in self._blocks.feed(chunk):
            self._read(block)

    def finish(self) -> Digest:
        if rest := self._blocks.finish():
            self._read(rest)
        lines, line_count = self._sample.lines(), self._sample.line_count
        closing = [text for number, text in lines.items() if number >= line_count - _CLOSING_LINES]
        return Digest(
            excerpt=excerpt(lines, line_count),
            fingerprint=self._fingerprint.finish(self._sample.clues, closing, line_count),
        )

    def _read(self, block: bytes) -> None:
        self._sample.add(block)
        self._fingerprint.add(block)


class Blocks:
    def __init__(self) -> None:
        self._pending = bytearray()
        self._long_line: _LongLine | None = None

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        self._pending += chunk
        while len(self._pending) >= BLOCK_BYTES:
            if self._long_line:
                end = self._pending.find(b"\n", 0, BLOCK_BYTES) + 1
            else:
                end = self._pending.rfind(b"\n", 0, BLOCK_BYTES) + 1
            if end:
                yield self._completed(self._take(end))
            else:
                self._long_line = self._long_line or _LongLine()
                self._long_line.extend(self._take(BLOCK_BYTES))

    def finish(self) -> bytes:
        """The rest of the stream, with its last line ended."""
        line, newline, others = self._take(len(self._pending)).partition(b"\n")
        rest = self._completed(line) + newline + others
        return rest if not rest or rest.endswith(b"\n") else rest + b"\n"

    def _take(self, size: int) -> bytes:
        taken = bytes(self._pending[:size])
        del self._pending[:size]
        return taken

    def _completed(self, ending: bytes) -> bytes:
        line, self._long_line = self._long_line, None
        if not line:
            return ending
        line.extend(ending)
        return line.condensed()


class _LongLine:
    """A line longer than a block, of which the start, the best clue and the end are kept."""

    def __init__(self) -> None:
        self._scanner = Scanner()
        self._start = b""
        self._clue: Clue | None = None
        self._end = b""

    def extend(self, piece: bytes) -> None:
        self._start = self._start or piece[:_END_BYTES]
        # The overlap finds a clue that lies across two pieces.
        for clue in self._scanner.scan(self._end[-REACH:] + piece):
            if not self._clue or clue.rank > self._clue.rank:
                self._clue = clue
        self._end = (self._end + piece[-_END_BYTES:])[-_END_BYTES:]

    def condensed(self) -> bytes:
        middle = [self._clue.text.encode()] if self._clue else []
        return _SEAM.join([self._start, *middle, self._end])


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
