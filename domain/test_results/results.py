"""The results of one run of a check's tests, whatever ran them."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from pi_dogged.domain.events.evidence import Detail
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain

MOST_TESTS = 500_000
_LONGEST_NAME = 1_000

Outcome = Literal["passed", "failed", "skipped"]


class UnreadableError(Exception):
    """A report that is broken or too big. Its text says why."""


class Case(Struct, frozen=True, array_like=True, gc=False):
    outcome: Outcome
    place: str  # Its file, or else its module, class or package.
    name: str


class Results(Struct, omit_defaults=True):
    """These are stored: add fields with defaults, and never change a stored name."""

    cases: list[Case] = []
    unnamed: dict[Outcome, int] = {}  # Tests that are known only from totals.
    unloaded: list[str] = []  # Places whose tests could not be loaded or set up.
    cut_short: bool = False
    skipped_steps: bool = False  # A failing test kept the rest of its task from running.

    def add(self, outcome: Outcome, place: str, name: str) -> None:
        if len(self.cases) >= MOST_TESTS:
            raise UnreadableError(f"there are over {MOST_TESTS:,} tests")
        self.cases.append(Case(outcome, place, name[:_LONGEST_NAME]))

    def add_unnamed(self, outcome: Outcome, count: int) -> None:
        if count > 0:
            self.unnamed[outcome] = self.unnamed.get(outcome, 0) + count

    def count(self, outcome: Outcome) -> int:
        return self.unnamed.get(outcome, 0) + sum(case.outcome == outcome for case in self.cases)

    @property
    def complete(self) -> bool:
        return not (self.cut_short or self.unloaded or self.skipped_steps)

    @property
    def detail(self) -> Detail:
        if self.unnamed:
            return "totals"
        return "tests" if self.cases or self.complete else "error"


def merged(runs: Sequence[Results]) -> Results:
    """All as one, with names that are safe to show and that differ from each other."""
    whole = Results(cut_short=any(run.cut_short for run in runs))
    cases, seen = [case for run in runs for case in run.cases], Counter[str]()
    names = _cleaned([case.name for case in cases])
    taken = set(names)
    for case, name in zip(cases, names, strict=True):
        seen[name] += 1
        while seen[name] > 1 and f"{name} #{seen[name]}" in taken:
            seen[name] += 1
        whole.add(case.outcome, case.place, name if seen[name] == 1 else f"{name} #{seen[name]}")
    for run in runs:
        for outcome, count in run.unnamed.items():
            whole.add_unnamed(outcome, count)
    whole.unloaded = sorted(set(_cleaned([place for run in runs for place in run.unloaded])))
    return whole


def _cleaned(names: list[str]) -> list[str]:
    """In one pass, which is several times faster, unless a secret spans two names."""
    names = [name if name.isprintable() else " ".join(plain(name).split()) for name in names]
    together = mask("\n".join(names)).split("\n")
    return together if names and len(together) == len(names) else [mask(name) for name in names]
