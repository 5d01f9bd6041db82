"""Reads the one thing that Maven's reports do not say: that modules were left out after one failed."""

import re

from pi_dogged.domain.test_results.line_reader import LineReader


class MavenReader(LineReader):
    lines = r"\[INFO\] (?:(?P<summary>Reactor Summary)|\S.{0,200} SKIPPED$)"
    _in_summary = False  # Any program may log such a line.

    def take(self, line: re.Match[str]) -> None:
        if line["summary"]:
            self._in_summary = True
        elif self._in_summary:
            self.seen = self.results.cut_short = True
