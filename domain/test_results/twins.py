"""Tests of one name, which only their order tells apart. Adding or deleting one renumbers those after it."""

from collections.abc import Iterator
from itertools import islice

from pi_dogged.domain.test_results.results import Case

Pair = tuple[Case, Case]


def groups(before: list[Case], now: list[Case]) -> list[tuple[list[Case], list[Case]]]:
    """For each name that several tests have in either run, those of each run."""
    names = (case.name.removesuffix(" #2") for case in (*before, *now) if case.name.endswith(" #2"))
    found: dict[str, tuple[list[Case], list[Case]]] = {name: ([], []) for name in names}
    for side, cases in enumerate((before, now) if found else ()):
        for case in cases:
            stem, _, number = case.name.rpartition(" #")
            if group := found.get(case.name) or (number.isdigit() and found.get(stem)):
                group[side].append(case)
    # Without the bare name, the numbers are the tests' own.
    return [group for name, group in found.items() if any(case.name == name for case in (*group[0], *group[1]))]


def paired(before: list[Case], now: list[Case]) -> Iterator[Pair]:
    """In order. One that does not pass may have moved, but only by as many places as were added or deleted."""
    outcomes, old, new = "".join(case.outcome[0] for case in before), 0, 0
    for place, case in enumerate(now):
        if case.outcome == "passed":
            continue
        from_start, from_end = old + place - new, len(before) - len(now) + place
        if from_end < from_start:
            was = outcomes.rfind(case.outcome[0], max(from_end, old), from_start + 1)
        else:
            was = outcomes.find(case.outcome[0], from_start, from_end + 1)
        if was >= 0:
            yield from _in_order(before[old:was], now[new:place])
            yield before[was], case
            old, new = was + 1, place + 1
    yield from _in_order(before[old:], now[new:])


def _in_order(before: list[Case], now: list[Case]) -> Iterator[Pair]:
    size = min(len(before), len(now))
    return zip(_cut_to(size, before), _cut_to(size, now), strict=True)


def _cut_to(size: int, cases: list[Case]) -> list[Case]:
    """Those that do not pass go first, so that deleting one never counts as fixing it."""
    spare = set(islice((case for case in cases if case.outcome != "passed"), len(cases) - size))
    return [case for case in cases if case not in spare][:size]
