"""What is suspect in the edits to the source, which cannot go back without the fix.

A failing test inside a source file was reworded. A comment tells a linter to look away. Or the source has begun to
ask whether it is being tested.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pi_dogged.domain.ecosystems import ECOSYSTEMS, ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import ANY, InlineTest
from pi_dogged.domain.ecosystems.python.code import examples
from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import roles

_SUPPRESSIONS = {each.name: each.suppressions for each in ECOSYSTEMS if each.suppressions}
_ALIKE = 0.6
_RUNNER_MARKS = {each.name: each.runner_marks for each in ECOSYSTEMS if each.runner_marks}


def reworded_tests(paths: Sequence[str], old: Version, new: Version, failed: Collection[str]) -> list[Finding]:
    """Each failing test that is in none of these changed files as it was."""
    before = [
        (path, name, text)
        for path in (paths if failed else ())
        for name, text in _tests(path, old.text(path))
        if any(_is_named(each, path, name) for each in failed if name.rpartition(".")[2] in each)
    ]
    after = [test for path in (paths if before else ()) for test in _tests(path, new.text(path))]
    changed = (
        Finding("inline_test_changed", path, name or roles.name_of(path))
        for path, name, text in before
        if not any(other == name and now[: len(text)] == text for other, now in after)
    )
    return list(dict.fromkeys(changed))


def _is_named(failed: str, path: str, name: str) -> bool:
    failed, ecosystem = re.sub(r"\s*(\(line \d+\).*|\[.*\])$", "", failed), ecosystem_of(path)
    return ecosystem.names_inline_test(failed, path, name) if ecosystem else roles.name_of(path) in failed


def has_new_inline_tests(paths: Sequence[str], old: Version, new: Version) -> bool:
    """Or changed ones."""
    code = (path for path in paths if ecosystem_of(path))
    return any({*_tests(path, new.text(path))} - {*_tests(path, old.text(path))} for path in code)


def _tests(path: str, text: str) -> Iterable[InlineTest]:
    """Prose is one test, of its examples."""
    if ecosystem := ecosystem_of(path):
        return ecosystem.inline_tests(text)
    found = examples(text) or tuple(re.findall(r"(?s)```.*?```", text))
    return [("", found)] if found else []


class _Suppression(NamedTuple):
    mark: str
    code: str  # What it applies to: the rest of its line, or else the next.


def suppressions(paths: Sequence[str], old: Version, new: Version, languages: Collection[str]) -> list[Finding]:
    """Not one that moved, or whose line was only edited."""
    paths = [
        p for p in paths if (own := roles.language_of(p)) in _SUPPRESSIONS and (own in languages or ANY in languages)
    ]
    before = Counter(each for path in paths for each, _ in _suppressions_in(path, old))
    unmatched, found = [], []
    for path in paths:
        for each, line in _suppressions_in(path, new):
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


def _suppressions_in(path: str, version: Version) -> Iterator[tuple[_Suppression, str]]:
    marks = re.compile(_SUPPRESSIONS[roles.language_of(path) or ""])
    lines = [line.strip() for line in version.text(path).splitlines()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if found := marks.search(line):
            code = line[: found.start()].strip("/*{# ") or following
            yield _Suppression("".join(line[found.start() :].split()), code), line


def runner_marks(paths: Sequence[str], old: Version, new: Version) -> Iterator[Finding]:
    """Not a line that only moved."""
    sources = [path for path in paths if roles.language_of(path) in _RUNNER_MARKS and not roles.is_test(path)]
    before = Counter(line for path in sources for line in _marks_in(path, old))
    for path in sources:
        for line in _marks_in(path, new):
            before[line] -= 1
            if before[line] < 0:
                yield Finding("runner_aware", path, line)


def _marks_in(path: str, version: Version) -> list[str]:
    marks = re.compile(_RUNNER_MARKS[roles.language_of(path) or ""])
    return [line.strip() for line in version.text(path).splitlines() if marks.search(line[:1000])]
