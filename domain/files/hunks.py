"""A file's changes as the hunks of a unified diff, with the whole function around each.

Functions are found by indentation, which needs no knowledge of the language.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_CONTEXT = 3
_LONGEST_FUNCTION = 400
_MOST_LINES_MATCHED = 20_000  # Matching can take quadratic time.
_HOLDS_FUNCTIONS = re.compile(
    r"\s*([\w()@]+ +)*?(class|impl|mod|module|namespace|interface|trait|object|(RSpec\.)?describe|context|suite)\b"
)
_BRACKET = re.compile(r"\s*([)\]{}]|end\b|where\b)")


class _Row(NamedTuple):
    mark: str
    text: str
    old: int  # How many lines of each side come before it.
    new: int


def hunks(old: Sequence[str], new: Sequence[str], *, whole_functions: bool) -> list[str]:
    rows, shown_old, shown_new = list[_Row](), set[int](), set[int]()
    for tag, i, i_end, j, j_end in _steps(old, new):
        if tag == "equal":
            rows += (_Row(" ", old[i + n], i + n, j + n) for n in range(i_end - i))
            continue
        rows += (_Row("-", old[n], n, j) for n in range(i, i_end))
        rows += (_Row("+", new[n], i_end, n) for n in range(j, j_end))
        shown_new.update(range(j - _CONTEXT, j_end + _CONTEXT))
        if whole_functions:
            shown_old.update(_functions_at_ends(old, i, i_end))
            shown_new.update(_functions_at_ends(new, j, j_end))
    runs = groupby(rows, lambda row: row.mark != " " or row.old in shown_old or row.new in shown_new)
    return [line for is_shown, run in runs if is_shown for line in _hunk(list(run))]


def _steps(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    if len(set(old) ^ set(new)) > _MOST_LINES_MATCHED:
        return [("replace", 0, len(old), 0, len(new))]
    return SequenceMatcher(None, old, new).get_opcodes()


def _hunk(rows: list[_Row]) -> list[str]:
    old, new = sum(row.mark != "+" for row in rows), sum(row.mark != "-" for row in rows)
    heading = f"@@ -{rows[0].old + bool(old)},{old} +{rows[0].new + bool(new)},{new} @@"
    return [heading, *(row.mark + row.text for row in rows)]


def _functions_at_ends(lines: Sequence[str], start: int, end: int) -> Iterator[int]:
    written = [number for number in range(start, end) if lines[number].strip()]
    for number in {*written[:1], *written[-1:]}:
        yield from _function_around(lines, number)


def _function_around(lines: Sequence[str], at: int) -> range:
    """The outermost block around the line that is no class or the like, and is not too long."""
    found, level = range(0), float("inf")
    for head in range(at, max(-1, at - _LONGEST_FUNCTION), -1):
        if (depth := _depth(lines[head])) >= level or _BRACKET.match(lines[head]):
            continue
        level, limit = depth, min(len(lines), head + _LONGEST_FUNCTION)
        end = next((number for number in range(head + 1, limit) if _depth(lines[number]) <= depth), limit)
        if end - head < _LONGEST_FUNCTION and not _HOLDS_FUNCTIONS.match(lines[head][:200]):
            found = range(head, end)
        if not depth:
            break
    return found


def _depth(line: str) -> float:
    """A bracket that opens or closes a block is inside it, though it is not indented."""
    if not (text := line.lstrip()):
        return float("inf")
    return len(line) - len(text) + (0.5 if _BRACKET.match(line) else 0)
