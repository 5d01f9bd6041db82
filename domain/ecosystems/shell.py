"""Shell scripts, and the Test Anything Protocol, which bats prints, as do tape, node-tap and others."""

import re

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, calls_like
from pi_dogged.domain.test_results.line_reader import LineReader
from pi_dogged.domain.test_results.results import Outcome, Results

# node:test reports a file that ran no tests, even one that exited on import, as a test that passed.
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]s")


class TapReader(LineReader):
    replaced_by = ("node:test", "mocha", "vitest", "jest")
    lines = (
        r"(?P<version>TAP version \d+)$|1\.\.(?P<plan>\d{1,9})(?: *#.*)?$| *(?P<bail>Bail out!)"
        r"|(?P<indent> *)(?P<not>not )?ok(?: \d+| (?=-)|$)(?: ?- | |$)(?P<name>.*)"
    )
    _planned = _ran = 0
    _unplanned = 0  # Streams that have begun and given no plan.

    def take(self, line: re.Match[str]) -> None:
        if line["version"]:
            self.seen, self._unplanned = True, self._unplanned + 1
        elif line["plan"]:
            self.seen, self._unplanned = True, max(self._unplanned - 1, 0)
            self._planned += int(line["plan"])
        elif line["bail"]:
            self.results.cut_short = True
        else:
            self._ran += not line["indent"]
            name, directive = re.split(r"(?:^| )# *|$", line["name"], maxsplit=1)
            outcome: Outcome = "failed" if line["not"] else "passed"
            if not _SCRIPT.fullmatch(name):
                is_skipped = directive.lower().startswith(("skip", "todo"))
                self.results.add("skipped" if is_skipped else outcome, "", name or f"test {self._ran}")
            elif line["not"]:
                self.results.cut_short = True

    def finish(self) -> Results | None:
        self.results.cut_short |= self._unplanned > 0 or self._planned != self._ran
        return super().finish()


SHELL = Ecosystem(
    "shell",
    suffixes="sh bash zsh bats",
    runners="bats",
    linters="shellcheck, shfmt",
    interpreters=r"(ba|z|da)?sh|source|\.",
    test_names=r".*\.bats",
    configuration={"lint": r"\.shellcheckrc"},
    test_definition=r"^@test ",
    suppressions=r"shellcheck\s+disable",
    readers=(TapReader,),
    rewrites=calls_like(r"\bshfmt\b.* -w\b"),
)
