"""Reads a check's output as it streams, in bounded memory, and sums it up."""

import msgspec

from pi_dogged.domain.check_output.blocks import Blocks
from pi_dogged.domain.check_output.excerpt import excerpt
from pi_dogged.domain.check_output.fingerprint import Fingerprint
from pi_dogged.domain.check_output.sample import Sample

_CLOSING_LINES = 200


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
