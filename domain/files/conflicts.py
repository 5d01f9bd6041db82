"""The two sides of a file that holds git's conflict markers."""

import re
from collections.abc import Iterator

_CONFLICT = re.compile(
    r"^<{7} [^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7} [^\n]*\n?", re.MULTILINE | re.DOTALL
)
_WORD = re.compile(r"\w+")


def is_resolved(old: str, new: str) -> bool:
    """Markers that are still there are part of the file, as in the test of a merge tool."""
    return _has_conflicts(old) and not _has_conflicts(new)


def _has_conflicts(text: str) -> bool:
    return "\n=======" in text and bool(_CONFLICT.search(text))


def sides(text: str) -> tuple[str, str]:
    return _CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)


def dropped_lines(text: str, resolved: str) -> Iterator[str]:
    """Those of either side that are lost. Two lines may be blended, so one survives if a line has all its words."""
    kept = [set(_WORD.findall(line)) for line in resolved.splitlines()]
    for line in (line for found in _CONFLICT.finditer(text) for side in found.groups() for line in side.splitlines()):
        if (words := set(_WORD.findall(line))) and not any(words <= each for each in kept):
            yield line.strip()
