"""What the readers of a runner's printed output have in common."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar

from pi_dogged.domain.test_results.results import Results


class LineReader(ABC):
    # The runners whose probes make this reader needless.
    runners: ClassVar[tuple[str, ...]] = ()
    # The lines that it wants, from their start.
    lines: ClassVar[str]

    def __init__(self) -> None:
        self.results = Results()
        self.seen = False  # Its runner did run.

    @abstractmethod
    def take(self, line: re.Match[str]) -> None: ...

    def finish(self) -> Results | None:
        return self.results if self.seen else None
