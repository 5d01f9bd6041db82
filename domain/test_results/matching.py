"""Which test of one run is which of another, and which file a test is in."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import islice

from pi_dogged.domain.test_results.results import Case

Pair = tuple[Case, Case]

_UNSTEADY = re.compile(
    r"0x[0-9a-fA-F]+|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"  # Addresses and uuids.
    r"|/(?:tmp|var/folders)/[^\s\]'\")]+|\btmp\w{6,}"
    r"|\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d(?:\.\d+)?|\b\d+(?:\.\d+)? ?ms\b|\b\d+\.\d{5,}"
    r"|(?<![0-9A-Za-z])(?=[a-f]{0,63}\d)[0-9a-f]{8,}| #\d+$"
)
_SKIPPED_PART = " (a skipped subtest)"  # A probe adds it to the name of the test.
_PARAMETERS = re.compile(r"\[.*|\b\d+\b")


def counterparts(before: list[Case], now: list[Case]) -> dict[str, Case]:
    """By its earlier name, each test that is still there. Names may hold values that differ in every run."""
    new = {case.name: case for case in now}
    groups = _twins(before, now)
    found = {case.name: new.pop(match.name, match) for group in groups for case, match in _paired(*group)}
    numbered = {case.name for earlier, _ in groups for case in earlier}
    found |= {case.name: new.pop(case.name) for case in before if case.name in new and case.name not in numbered}
    # The looser rule leaves out tests that failed: an easier case must not stand in for one.
    for pattern, outcomes in ((_UNSTEADY, ("passed", "failed", "skipped")), (_PARAMETERS, ("passed",))):
        gone = [case for case in before if case.name not in found and case.outcome in outcomes]
        if not (gone and new):
            continue
        candidates = _by_shape(new.values(), pattern)
        for shape, cases in _by_shape(gone, pattern).items():
            for case, match in zip(cases, candidates.get(shape, ()), strict=False):
                found[case.name] = new.pop(match.name)
    # A test that skips more of its subtests than it did has not passed them.
    for name in (_skipped_parts(now) - _skipped_parts(before)).keys() & found.keys():
        if found[name].outcome == "passed":
            found[name] = Case("skipped", found[name].place, found[name].name)
    return found


def _skipped_parts(cases: list[Case]) -> Counter[str]:
    return Counter(case.name.partition(_SKIPPED_PART)[0] for case in cases if _SKIPPED_PART in case.name)


def _by_shape(cases: Iterable[Case], pattern: re.Pattern[str]) -> dict[str, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[pattern.sub("", case.name)].append(case)
    return groups


def _twins(before: list[Case], now: list[Case]) -> list[tuple[list[Case], list[Case]]]:
    """For each name that several tests have in either run, those of each run. Only their order tells them apart."""
    names = (case.name.removesuffix(" #2") for case in (*before, *now) if case.name.endswith(" #2"))
    found: dict[str, tuple[list[Case], list[Case]]] = {name: ([], []) for name in names}
    for side, cases in enumerate((before, now) if found else ()):
        for case in cases:
            stem, _, number = case.name.rpartition(" #")
            if group := found.get(case.name) or (number.isdigit() and found.get(stem)):
                group[side].append(case)
    # Without the bare name, the numbers are the tests' own.
    return [group for name, group in found.items() if any(case.name == name for case in (*group[0], *group[1]))]


def _paired(before: list[Case], now: list[Case]) -> Iterator[Pair]:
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


def among(places: Collection[str]) -> Callable[[str], bool]:
    """A test of whether a place is one of these, lies in one or holds one."""
    return cache(lambda place: any(_overlap(place, other) for other in places))


def _overlap(one: str, other: str) -> bool:
    """Runners name a place from their own root, and as a path, a dotted name or a Go package."""
    if not (one and other):
        return False
    if other.endswith("_test.go"):
        folder = other.rpartition("/")[0]
        return f"/{one}".endswith(f"/{folder}") or not folder
    if "." in one and one.rpartition(".")[2] == other.rpartition(".")[2]:
        return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
    first, second = _dotted(one), _dotted(other)
    return first in second or second in first


def _dotted(place: str) -> str:
    return f".{place.removesuffix('.py').replace('/', '.')}."
