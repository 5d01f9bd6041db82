"""The closing totals of pytest and unittest, for when no probe reached them: under tox, say, or in a container."""

import re

from pi_dogged.domain.test_results.line_reader import LineReader, TotalsReader


class PytestTotals(TotalsReader):
    replaced_by = ("pytest",)
    lines = (
        r"(?:=+ )?(?P<counts>\d+ (?:passed|failed|skipped|xfailed|xpassed|deselected|errors?)(?:, \d+ [a-z ]+)*"
        r"|no tests ran) in [\d.]+s\b"
        r"|(?P<stopped>!+ (?:Interrupted|stopping after)|ImportError while loading conftest)"
    )


class UnittestTotals(LineReader):
    replaced_by = ("unittest", "pytest")
    lines = r"Ran (?P<ran>\d{1,9}) tests? in [\d.]+s$|(?:OK|FAILED)(?: \((?P<counts>.*)\))?$"
    _ran = 0

    def take(self, line: re.Match[str]) -> None:
        if line["ran"] or not self._ran:
            self._ran = int(line["ran"] or 0)
            return
        for words, count in re.findall(r"(\w[\w ]*)=(\d{1,9})", line["counts"] or ""):
            self.results.add_unnamed("skipped" if words in ("skipped", "expected failures") else "failed", int(count))
            self._ran -= int(count)
        self.results.add_unnamed("passed", self._ran)
        self.seen, self._ran = True, 0
