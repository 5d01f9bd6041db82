"""Which test of one run is which of another, and which file a test is in."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache

from pi_dogged.domain.test_results import twins
from pi_dogged.domain.test_results.results import Case

_UNSTEADY = re.compile(
    r"0x[0-9a-fA-F]+|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"  # Addresses and uuids.
    r"|/(?:tmp|var/folders)/[^\s\]'\")]+|\btmp\w{6,}"
    r"|\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d(?:\.\d+)?|\b\d+(?:\.\d+)? ?ms\b|\b\d+\.\d{5,}"
    r"|(?<![0-9A-Za-z])(?=[a-f]{0,63}\d)[0-9a-f]{8,}| #\d+$"
)
_PARAMETERS = re.compile(r"\[.*|\b\d+\b")


def counterparts(before: list[Case], now: list[Case]) -> dict[str, Case]:
    """By its earlier name, each test that is still there. Names may hold values that differ in every run."""
    new = {case.name: case for case in now}
    groups = twins.groups(before, now)
    found = {case.name: new.pop(match.name, match) for group in groups for case, match in twins.paired(*group)}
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
    return found


def _by_shape(cases: Iterable[Case], pattern: re.Pattern[str]) -> dict[str, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[pattern.sub("", case.name)].append(case)
    return groups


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
