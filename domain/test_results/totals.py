"""Reads a runner's closing totals, for when no probe reached it: under tox, say, or in a container."""

import re

from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome

_WORDS: dict[str, Outcome] = {
    **dict.fromkeys(("passed", "xpassed", "passing"), "passed"),
    **dict.fromkeys(("failed", "failing", "error", "errors"), "failed"),
    **dict.fromkeys(("skipped", "xfailed", "pending", "todo"), "skipped"),
}


class _CountsReader(LineReader):
    """For totals such as "1 failed, 2 passed"."""

    def take(self, line: re.Match[str]) -> None:
        self.seen = True
        if line.groupdict().get("stopped"):
            self.results.cut_short = True
        for count, word in re.findall(r"(\d{1,9}) (\w+)", line["counts"] or ""):
            # Errors in a run that was stopped are files that could not be collected.
            if word in _WORDS and not (self.results.cut_short and word.startswith("error")):
                self.results.add_unnamed(_WORDS[word], int(count))


class PytestTotals(_CountsReader):
    runners = ("pytest",)
    lines = (
        r"(?:=+ )?(?P<counts>\d+ (?:passed|failed|skipped|xfailed|xpassed|deselected|errors?)(?:, \d+ [a-z ]+)*"
        r"|no tests ran) in [\d.]+s\b"
        r"|(?P<stopped>!+ (?:Interrupted|stopping after)|ImportError while loading conftest)"
    )


class JestTotals(_CountsReader):
    runners = ("jest",)
    lines = r"Tests: +(?P<counts>(?:\d+ \w+, )*\d+ total)$|  ● (?P<stopped>Test suite failed to run)"


class VitestTotals(_CountsReader):
    runners = ("vitest",)
    lines = r" +Tests  (?P<counts>\d+ \w+.* \(\d+\)|no tests)$|⎯+ (?P<stopped>Failed Suites)"


class MochaTotals(_CountsReader):
    runners = ("mocha",)
    lines = r"  (?P<counts>\d+ (?:passing \(\d+\w+\)|failing|pending))$"


class NodeTotals(LineReader):
    runners = ("node:test",)
    lines = r"\u2139 (?P<word>pass|fail|cancelled|skipped|todo) (?P<count>\d{1,9})$|✔ \S+\.[cm]?[jt]s \([\d.]+ms\)$"

    def __init__(self) -> None:
        super().__init__()
        self._files = 0  # A file that ran no tests is counted as a pass, and is none.

    def take(self, line: re.Match[str]) -> None:
        if not line["word"]:
            self._files += 1
        elif line["word"] == "pass":
            self.results.add_unnamed("passed", int(line["count"]) - self._files)
            self.seen, self._files = True, 0
        else:
            self.results.add_unnamed(
                "failed" if line["word"] in ("fail", "cancelled") else "skipped", int(line["count"])
            )


class UnittestTotals(LineReader):
    runners = ("unittest", "pytest")
    lines = r"Ran (?P<ran>\d{1,9}) tests? in [\d.]+s$|(?:OK|FAILED)(?: \((?P<counts>.*)\))?$"

    def __init__(self) -> None:
        super().__init__()
        self._ran = 0

    def take(self, line: re.Match[str]) -> None:
        if line["ran"] or not self._ran:
            self._ran = int(line["ran"] or 0)
            return
        for words, count in re.findall(r"(\w[\w ]*)=(\d{1,9})", line["counts"] or ""):
            self.results.add_unnamed("skipped" if words in ("skipped", "expected failures") else "failed", int(count))
            self._ran -= int(count)
        self.results.add_unnamed("passed", self._ran)
        self.seen, self._ran = True, 0
