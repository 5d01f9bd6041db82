"""Finds test results in a check's output, as it streams past."""

import re
from collections.abc import Collection

from pi_dogged.domain.test_results import totals
from pi_dogged.domain.test_results.bun import BunReader
from pi_dogged.domain.test_results.cargo import CargoReader, NextestReader
from pi_dogged.domain.test_results.go import GoReader
from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.maven import MavenReader
from pi_dogged.domain.test_results.results import Results, UnreadableError
from pi_dogged.domain.test_results.tap import TapReader

_LONGEST_LINE = 64 * 1024
_DECORATION = re.compile(r"\x1b\[[0-9;]*[mK]|\x1b\(B|\r")


class PrintedResults:
    def __init__(self, *, go_is_verbose: bool = False) -> None:
        self._cargo, self._nextest = CargoReader(), NextestReader()
        readers: list[LineReader] = [
            *(self._cargo, self._nextest, GoReader(verbose=go_is_verbose), TapReader(), BunReader(), MavenReader()),
            *(totals.PytestTotals(), totals.UnittestTotals(), totals.NodeTotals()),
            *(totals.JestTotals(), totals.VitestTotals(), totals.MochaTotals()),
        ]
        # A leading newline is searched for far faster than `^`.
        self._readers = [(re.compile(f"\n(?:{reader.lines})", re.MULTILINE), reader) for reader in readers]
        self._unfinished = b""
        self._problem: UnreadableError | None = None

    def feed(self, chunk: bytes) -> None:
        lines, _, rest = (self._unfinished + chunk).rpartition(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        if self._problem:
            return
        text = _DECORATION.sub("", "\n" + lines.decode(errors="replace"))
        try:
            for pattern, reader in self._readers:
                for line in pattern.finditer(text):
                    reader.take(line)
        except UnreadableError as problem:
            self._problem = problem

    def finish(self, probed: Collection[str] = ()) -> list[Results]:
        """The results of each runner that was seen, but for those that a probe has read."""
        self.feed(b"\n")
        if self._problem:
            raise self._problem
        self._cargo.seen &= not self._nextest.seen  # nextest repeats cargo's output for each failure.
        found = (reader.finish() for _, reader in self._readers if set(reader.runners).isdisjoint(probed))
        return [results for results in found if results]
