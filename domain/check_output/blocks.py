"""Regroups a stream into blocks of whole lines, the same blocks however the stream was chunked."""

from collections.abc import Iterator

from pi_dogged.domain.check_output.scanner import REACH, Clue, Scanner

BLOCK_BYTES = 128 * 1024
_END_BYTES = 4 * 1024
_SEAM = " … ".encode()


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
