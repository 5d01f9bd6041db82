"""Comments and attributes that tell a linter to look away."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.originals import roles
from pi_dogged.domain.originals.roles import ANY
from pi_dogged.domain.originals.versions import Version

_MARKS = {
    "python": r"(?i:#\s*(?:(?:ruff|flake8):\s*)?noqa|#\s*(?:type|pyright|ty|pyrefly):\s*(?:ignore|basic|\w+=false)"
    r"|#\s*mypy:|#\s*(?:pylint|ruff):\s*(?:disable|skip|ignore)|#\s*nosec|#\s*(?:fmt|isort):\s*(?:off|skip))"
    r"|@(?:typing\.)?no_type_check",
    "js": r"@ts-(?:ignore|nocheck|expect-error)|(?:es|ox|style)lint-disable|/\*\s*eslint\s|tslint:disable"
    r"|(?:biome|prettier|deno-lint|deno-fmt)-ignore|\$FlowFixMe",
    "rust": r"#!?\[\s*(?:cfg_attr\(.*)?(?:allow|expect)\s*\(|#!?\[rustfmt::skip",
    "go": r"//\s*(?:nolint|lint:(?:file-)?ignore|#nosec|revive:disable)",
    "jvm": r"@(?:file:)?Suppress\w*|NOPMD|CHECKSTYLE:OFF|ktlint-disable",
    "ruby": r"rubocop:(?:disable|todo)",
    "php": r"@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable)",
    "c": r"NOLINT|cppcheck-suppress|clang-format off|diagnostic ignored",
    "shell": r"shellcheck\s+disable",
}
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
