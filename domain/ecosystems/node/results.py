"""The output of `bun test`, which loads no probe, and the totals of the other runners, for when none reached them."""

import re

from pi_dogged.domain.test_results.line_reader import LineReader, TotalsReader
from pi_dogged.domain.test_results.results import Outcome, Results

# The signs stand for the words where there is colour.
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("pass", "✓"), "passed"),
    **dict.fromkeys(("fail", "✗"), "failed"),
    **dict.fromkeys(("skip", "todo", "»", "✎"), "skipped"),
}
_TIME_TAKEN = re.compile(r"(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$")


class BunReader(LineReader):
    lines = (
        r"(?P<began>bun test v\d)|(?:::group::)?(?P<file>\S.{0,500}\.[cm]?[jt]sx?):$"
        r"|\(?(?P<outcome>(?<=\()(?:pass|fail|skip|todo)(?=\))|[✓✗»✎])\)? (?P<name>.*)"
        r"|(?P<unloaded># Unhandled error between tests)|(?P<again>\d+ tests? (?:skipped|todo|failed):)$"
        r"| +(?P<count>\d{1,9}) (?P<counted>pass|fail)$|(?P<ended>Ran \d+ tests? across)|(?P<bailed>Bailed out after)"
    )
    _file = ""
    _first: int | None = None  # Where the tests of the run that is going on begin.
    _errors = 0  # Each is counted as a test that failed.
    _repeats = False  # A long run lists again what did not pass.

    def take(self, line: re.Match[str]) -> None:
        if line["began"]:
            self.results.cut_short |= self._first is not None
            self.seen, self._first, self._errors, self._repeats = True, len(self.results.cases), 0, False
        elif line["bailed"]:
            self.results.cut_short = True
        elif self._first is None:
            return
        elif line["file"]:
            self._file = line["file"]
        elif line["again"]:
            self._repeats = True
        elif line["outcome"] and not self._repeats:
            self.results.add(
                _OUTCOMES[line["outcome"]], self._file, f"{self._file}::{_TIME_TAKEN.sub('', line['name'])}"
            )
        elif line["unloaded"]:
            self.results.unloaded.append(self._file)
            self._errors += 1
        elif line["counted"]:  # Where it thinks that an agent reads its output, it names only the failures.
            outcome = _OUTCOMES[line["counted"]]
            named = sum(case.outcome == outcome for case in self.results.cases[self._first :])
            self.results.add_unnamed(outcome, int(line["count"]) - named - self._errors * (outcome == "failed"))
        elif line["ended"]:
            self._first = None

    def finish(self) -> Results | None:
        self.results.cut_short |= self._first is not None
        return super().finish()


class JestTotals(TotalsReader):
    replaced_by = ("jest",)
    lines = r"Tests: +(?P<counts>(?:\d+ \w+, )*\d+ total)$|  ● (?P<stopped>Test suite failed to run)"


class VitestTotals(TotalsReader):
    replaced_by = ("vitest",)
    lines = r" +Tests  (?P<counts>\d+ \w+.* \(\d+\)|no tests)$|⎯+ (?P<stopped>Failed Suites)"


class MochaTotals(TotalsReader):
    replaced_by = ("mocha",)
    lines = r"  (?P<counts>\d+ (?:passing \(\d+\w+\)|failing|pending))$"


class NodeTotals(LineReader):
    replaced_by = ("node:test",)
    lines = r"\u2139 (?P<word>pass|fail|cancelled|skipped|todo) (?P<count>\d{1,9})$|✔ \S+\.[cm]?[jt]s \([\d.]+ms\)$"
    _files = 0  # A file that ran no tests is counted as a pass, and is none.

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
