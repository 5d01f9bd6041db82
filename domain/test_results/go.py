"""Reads the output of `go test`: with -json, with -v, or with neither, when a package counts as one test."""

import re
from collections import defaultdict

import msgspec

from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome, Results

_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class _Event(msgspec.Struct, rename="pascal"):
    package: str = ""
    output: str = ""


class _Package(msgspec.Struct):
    tests: list[tuple[Outcome, str]] = []
    running: set[str] = set()
    is_verbose: bool = False
    ended: bool = False  # Its binary printed a verdict of its own.


class GoReader(LineReader):
    lines = (
        r"=== RUN +(?P<started>\S+)$|.{0,500}?--- (?P<outcome>PASS|FAIL|SKIP): (?P<name>\S+) \([\d.]+s\)$"
        r"|(?P<ended>PASS|FAIL)$"
        r"|(?P<verdict>ok  |FAIL)\t(?P<package>\S+)(?:(?P<unbuilt> \[\w+ failed\])|\t.*)$"
        r'|(?P<event>\{(?:"Time":"[^"\n]*",)?"Action":"output".*\})$'
    )

    def __init__(self, *, verbose: bool) -> None:
        super().__init__()
        self._verbose = verbose
        self._open = defaultdict[str, _Package](_Package)  # Plain output names a package only at its end.

    def take(self, line: re.Match[str], key: str = "") -> None:
        if line["event"]:
            self._take_event(line)
            return
        package = self._open[key]
        if line["started"]:
            package.running.add(line["started"])
            package.is_verbose, package.ended = True, False
        elif line["outcome"]:
            package.running.discard(line["name"])
            package.tests.append((_OUTCOMES[line["outcome"]], line["name"]))
        elif line["ended"]:
            package.ended = True
        else:
            self._close(self._open.pop(key), line)

    def _take_event(self, line: re.Match[str]) -> None:
        try:
            event = msgspec.json.decode(line["event"], type=_Event)
        except msgspec.DecodeError:
            self.results.cut_short = True
            return
        self._verbose = True
        if (inner := line.re.match("\n" + event.output)) and not inner["event"]:
            self.take(inner, event.package)

    def _close(self, package: _Package, line: re.Match[str]) -> None:
        self.seen, name, is_ok = True, line["package"], line["verdict"] != "FAIL"
        verbose = self._verbose or package.is_verbose
        for outcome, test in package.tests:
            self.results.add(outcome, name, f"{name}::{test}")
        if line["unbuilt"]:
            self.results.unloaded.append(name)
        elif package.running or (not package.ended and (verbose or not is_ok)):
            self.results.cut_short = True
        elif not verbose and is_ok and "[no tests to run]" not in line[0]:
            self.results.add_unnamed("passed", 1)
        elif not verbose and package.tests:  # Its tests that passed are unknown, so the package stands for all.
            del self.results.cases[-len(package.tests) :]
            self.results.add_unnamed("failed", 1)

    def finish(self) -> Results | None:
        self.results.cut_short |= any(package.tests or package.running for package in self._open.values())
        return super().finish()
