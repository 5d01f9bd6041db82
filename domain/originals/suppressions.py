"""Comments and attributes that tell a linter to look away."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pi_dogged.domain.ecosystems import ECOSYSTEMS
from pi_dogged.domain.ecosystems.ecosystem import ANY
from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import roles

_MARKS = {each.name: each.suppressions for each in ECOSYSTEMS if each.suppressions}
_ALIKE = 0.6


class _Suppression(NamedTuple):
    mark: str
    code: str  # What it applies to: the rest of its line, or else the next.


def added(paths: Sequence[str], old: Version, new: Version, languages: Collection[str]) -> list[Finding]:
    """Not one that moved, or whose line was only edited."""
    paths = [p for p in paths if (own := roles.language_of(p)) in _MARKS and (own in languages or ANY in languages)]
    before = Counter(each for path in paths for each, _ in _find(path, old))
    unmatched, found = [], []
    for path in paths:
        for each, line in _find(path, new):
            if before[each] > 0:
                before[each] -= 1
            else:
                unmatched.append((path, each, line))
    for path, each, line in unmatched:
        if earlier := next((other for other, left in before.items() if left and _is_edit_of(other, each)), None):
            before[earlier] -= 1
        else:
            found.append(Finding("suppression", path, line))
    return found


def _is_edit_of(one: _Suppression, other: _Suppression) -> bool:
    return one.mark == other.mark and SequenceMatcher(None, one.code[:200], other.code[:200]).ratio() > _ALIKE


def _find(path: str, version: Version) -> Iterator[tuple[_Suppression, str]]:
    marks = re.compile(_MARKS[roles.language_of(path) or ""])
    lines = [line.strip() for line in version.text(path).splitlines()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if found := marks.search(line):
            code = line[: found.start()].strip("/*{# ") or following
            yield _Suppression("".join(line[found.start() :].split()), code), line
