"""Reads the output of `cargo test` and `cargo nextest`. Stable Rust has no machine-readable report."""

import re

from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome, Results

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


class CargoReader(LineReader):
    lines = (
        r" +Running (?:unittests )?(?P<file>\S+) \(.*/(?P<target>[^/\n]+)-[0-9a-f]+\)$| +(?P<docs>Doc-tests) "
        r"|running (?P<planned>\d{1,9}) tests?$"
        r"|test (?P<name>.+?)(?: - should panic)? \.\.\. (?P<outcome>ok|FAILED|ignored)?"
        r"|(?P<late_outcome>ok|FAILED)$|(?P<output>failures|successes):$"
        r"|test result: \w+\. (?P<ok>\d{1,9}) passed; (?P<FAILED>\d{1,9}) failed; (?P<ignored>\d{1,9}) ignored"
        r"|error: (?:(?P<stopped>test failed), to rerun|(?P<went_on>\d+ targets? failed)"
        r"|(?P<unbuilt>could not compile))"
    )

    def __init__(self) -> None:
        super().__init__()
        self._file = self._target = self._name = ""
        self._first: int | None = None  # Where the running binary's tests begin.
        self._in_output = self._stopped = False

    def take(self, line: re.Match[str]) -> None:
        if line["ok"]:
            self._close(line)
        elif line["stopped"] or line["went_on"] or line["unbuilt"]:
            self.seen, self._stopped = True, not line["went_on"]
        elif self._in_output:
            return
        elif line["file"] or line["docs"]:
            self._file, self._target = line["file"] or "", line["target"] or ""
        elif line["planned"]:
            self.results.cut_short |= self._first is not None
            self.seen, self._first = True, len(self.results.cases)
        elif self._first is not None:
            self._in_output, self._name = bool(line["output"]), line["name"] or self._name
            if self._name and (outcome := line["outcome"] or line["late_outcome"]):
                self._add(_OUTCOMES[outcome])

    def _add(self, outcome: Outcome) -> None:
        name, self._name = self._name, ""
        if " - " in name:  # A doctest, whose line moves with every edit above it.
            self.results.add(outcome, name.partition(" - ")[0], re.sub(r" ?\(line \d+\)", "", name))
        else:
            self.results.add(outcome, self._file, f"{self._target}::{name}" if self._target else name)

    def _close(self, totals: re.Match[str]) -> None:
        if self._first is not None:
            named = [case.outcome for case in self.results.cases[self._first :]]
            for word, outcome in _OUTCOMES.items():
                self.results.add_unnamed(outcome, int(totals[word]) - named.count(outcome))
        self._first, self._in_output = None, False

    def finish(self) -> Results | None:
        self.results.cut_short |= self._stopped or self._first is not None
        return super().finish()


class NextestReader(LineReader):
    lines = (
        r" +(?:TRY \d+ )?(?P<status>PASS|LEAK|FAIL|TIMEOUT|SIG[A-Z]+) \[ *[\d.]+s\] (?:\([^)\n]*\) )?"
        r"(?P<binary>\S+) +(?P<name>\S+)$| +(?P<began>Starting \d+ tests? across)"
        r"| +Summary \[ *[\d.]+s\] (?P<ran>\d{1,9})(?P<of>/\d+)? tests? run: (?P<passed>\d{1,9}) passed"
    )

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[tuple[str, str], Outcome] = {}  # A failure is printed again, and may be retried.
        self._summary: re.Match[str] | None = None

    def take(self, line: re.Match[str]) -> None:
        if line["status"]:
            self._last[line["binary"], line["name"]] = "passed" if line["status"] in ("PASS", "LEAK") else "failed"
        elif line["ran"]:
            self._summary = line
        elif self.seen:
            self._close()
        self.seen = True

    def _close(self) -> None:
        for (binary, name), outcome in self._last.items():
            self.results.add(outcome, binary.rpartition("::")[2], f"{binary}::{name}")
        if totals := self._summary:  # Its status level may leave tests unnamed.
            named, passed = list(self._last.values()), int(totals["passed"])
            self.results.add_unnamed("passed", passed - named.count("passed"))
            self.results.add_unnamed("failed", int(totals["ran"]) - passed - named.count("failed"))
        self.results.cut_short |= not totals or bool(totals["of"])
        self._last, self._summary = {}, None

    def finish(self) -> Results | None:
        self._close()
        return super().finish()
