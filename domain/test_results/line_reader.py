"""What the readers of a runner's printed output have in common."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from typing import ClassVar

from pi_dogged.domain.test_results.results import Outcome, Results

_WORDS: dict[str, Outcome] = {
    **dict.fromkeys(("passed", "xpassed", "passing"), "passed"),
    **dict.fromkeys(("failed", "failing", "failure", "error"), "failed"),
    **dict.fromkeys(("skipped", "xfailed", "pending", "todo", "incomplete"), "skipped"),
}


@dataclass
class LineReader(ABC):
    lines: ClassVar[str]  # A pattern for those that it wants, from their start.
    runner: ClassVar[str] = ""
    replaced_by: ClassVar[tuple[str, ...]] = ()  # The runners whose probes or readers make this one needless.

    verbose: bool = False  # Its runner was asked to print each test.
    seen: bool = False  # Its runner did run.
    results: Results = field(default_factory=Results)

    @abstractmethod
    def take(self, line: re.Match[str]) -> None: ...

    def finish(self) -> Results | None:
        return self.results if self.seen else None


class TotalsReader(LineReader):
    """For a group `counts`, such as "1 failed, 2 passed" or "Tests: 3, Failures: 1", and perhaps one `stopped`."""

    def take(self, line: re.Match[str]) -> None:
        self.seen = True
        self.results.cut_short |= bool(line.groupdict().get("stopped"))
        text, counts = re.sub(r"(\w+): (\d+)", r"\2 \1", line["counts"] or "").lower(), Counter[str]()
        for count, word in re.findall(r"(\d{1,9}) (\w+?)s?\b", text):
            # Errors in a run that was stopped are files that could not be loaded.
            if not (self.results.cut_short and word == "error"):
                counts[_WORDS.get(word, word)] += int(count)
        counts["passed"] = counts["passed"] or counts["test"] + counts["example"] - counts["failed"] - counts["skipped"]
        for outcome in dict.fromkeys(_WORDS.values()):
            self.results.add_unnamed(outcome, counts[outcome])
