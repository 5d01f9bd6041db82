"""Counts the stored outputs whose cause is in the excerpt, and those whose cause is in a plain tail.

Usage: python scripts/excerpts/score.py
"""

from collections.abc import Sequence
from typing import NamedTuple

from cases import Case, load_cases

from pi_dogged.domain.check_output.reader import OutputReader
from pi_dogged.domain.sanitize.plain import plain

TAIL_BYTES = 2_048


class Score(NamedTuple):
    cases: int
    excerpt_hits: int
    tail_hits: int


def scores() -> dict[str, Score]:
    """A score for each tool, then for the cases "held out" from tuning, then for "all"."""
    cases = load_cases()
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.tool, []).append(case)
    groups |= {"held out": [case for case in cases if case.held_out], "all": cases}
    return {name: _score(group) for name, group in groups.items()}


def excerpt_of(case: Case) -> str:
    reader = OutputReader()
    reader.feed(case.output.encode())
    return reader.finish().excerpt


def tail_of(case: Case) -> str:
    # Colour goes first, so that escape codes neither use up the tail's room nor split a cause.
    return plain(case.output).encode()[-TAIL_BYTES:].decode(errors="ignore")


def _score(cases: Sequence[Case]) -> Score:
    return Score(
        cases=len(cases),
        excerpt_hits=sum(case.cause in excerpt_of(case) for case in cases),
        tail_hits=sum(case.cause in tail_of(case) for case in cases),
    )


if __name__ == "__main__":
    print(f"{'':12} {'cases':>5} {'excerpt':>10} {'2 KB tail':>10}")
    for name, score in scores().items():
        hits = (f"{count:5} {count / score.cases:4.0%}" for count in (score.excerpt_hits, score.tail_hits))
        print(f"{name:12} {score.cases:5}", *hits)
