"""Which tests a run on another tree can leave out, when nothing but test files differs."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from msgspec import Struct

from pi_dogged.domain.ecosystems import ecosystem_of
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import roles
from pi_dogged.domain.test_results.results import Case, Results

_TEST = re.compile(r"""\s*(?:(?:async )?def (?P<name>test\w*)\(|(?:it|test)\(\s*(['"`])(?P<title>.+?)\2\s*,)""")
# At the top of a file: its decorators, its first line, and what is indented under that, closes it or goes on with it.
_STATEMENT = re.compile(r"(?m)^(?:@.*\n(?:[ \t)].*\n)*)*\S.*\n(?:(?:(?:[ \t)\]}]|el(?:se|if)\b|except\b).*)?\n)*")
_LOADS = re.compile(r"(?m)^\s*(?:import|from) |\brequire\(")
_CLOSES = re.compile(r"\s*[)\]}]")
_ONLY_GROUPS = re.compile(
    r"\s*($|[)\]}]|#|//|import |from \S+ import |class Test|describe\(|(const|let) .*= require\()"
)


class Selection(Struct, frozen=True):
    """A runner that cannot select ignores it. Files are named as in the results."""

    files: tuple[str, ...]
    spared_files: tuple[str, ...]
    spared_tests: tuple[str, ...] = ()  # In `files`, by their full names.
    spared_titles: tuple[str, ...] = ()  # The same tests, as their source names them.


def with_originals(
    reverted: Collection[str], before: Results, now: Results, old: Version, new: Version
) -> Selection | None:
    """The files that go back, and those that failed at the start, since the pass rests on them. None: every test."""
    if not _stand_alone(reverted, before, now, old, new):
        return None
    failing = {*before.unloaded, *(case.place for case in before.cases if case.outcome == "failed")}
    files, every = {*filter(old.has, reverted), *failing}, _places(before, now)
    sizes = Counter(case.place for case in now.cases if case.outcome == "passed")
    if files and files.isdisjoint(sizes):  # They were deleted, and some file has to show that tests can pass in a copy.
        files.update(sorted(sizes, key=sizes.__getitem__)[:1])
    return Selection(tuple(sorted(files)), tuple(sorted(every - files))) if files and files < every else None


def is_telling(selection: Selection, before: Results, result: Result) -> bool:
    """Whether a selected run with the originals says what a whole one would.

    A pass needs as many tests as its files had. A failure needs a test that fails or cannot load, since a threshold
    for coverage fails any selection.
    """
    if not (tests := result.tests):
        return False
    if result.passed:
        return tests.passed >= sum(case.outcome == "passed" and case.place in selection.files for case in before.cases)
    return bool(tests.failed) or not tests.complete


def new_and_changed(
    edited: Collection[str], before: Results, now: Results, old: Version, new: Version
) -> Selection | None:
    """`edited` are the tests, fixtures and configuration that differ. None: every test."""
    if not _stand_alone(edited, before, now, old, new) or not (files := {*filter(new.has, edited)}):
        return None
    same = {path: _unchanged_titles(old.text(path), new.text(path)) for path in files}
    known = {case.name for case in before.cases}
    titles = {case: _title(case, same[case.place]) for case in now.cases if case.place in files}
    # Runners match titles loosely and across files, so none is spared that a wanted test has in its name.
    wanted = "\n".join(case.name for case, title in titles.items() if not title or case.name not in known)
    spared = {case.name: title for case, title in titles.items() if title and title not in wanted}
    others = _places(before, now) - files
    return Selection(tuple(sorted(files)), tuple(sorted(others)), tuple(spared), tuple(sorted({*spared.values()})))


def _stand_alone(paths: Collection[str], before: Results, now: Results, old: Version, new: Version) -> bool:
    """The runner found tests in each of these files, and no other test can notice an edit to them."""
    places = _places(before, now)
    if before.unnamed or now.unnamed or before.cut_short or not all(path in places for path in paths):
        return False
    if not all(roles.has_test_name(path) and not _reaches_others(path, old, new) for path in paths):
        return False
    stems = "|".join(re.escape(roles.name_of(path).rpartition(".")[0]) for path in paths)
    imports = re.compile(rf"(?:import|from|require|plugins)\b.*?(?<![\w-])(?:{stems})(?![\w-])")
    code = (path for path in new.paths if roles.is_test(path) and roles.language_of(path))
    return not any(imports.search(new.text(path)) for path in code)


def _reaches_others(path: str, old: Version, new: Version) -> bool:
    """What an unchanged statement or test does to others, it did at the start too."""
    before, ecosystem = f"{old.text(path)}\n", ecosystem_of(path)
    statements, tests = {*map(str.rstrip, _STATEMENT.findall(before))}, {each for each in _blocks(before) if each[0]}
    rest = _STATEMENT.sub(lambda m: _emptied(m[0]) if m[0].rstrip() in statements else m[0], f"{new.text(path)}\n")
    rest = "\n".join(" " * _depth(text) + "pass" if (title, text) in tests else text for title, text in _blocks(rest))
    edited = Version(new.paths, lambda each: rest if each == path else new.text(each))
    return not ecosystem or ecosystem.patches(path, Version([*filter(path.__ne__, old.paths)], old.text), edited)


def _emptied(statement: str) -> str:
    """The names that it gives stay, since they tell what is shared. So does a piece of a long string."""
    if _LOADS.search(statement) or len(re.findall("\"\"\"|'''", statement)) % 2:
        return statement
    return f"{name[0]} 0\n" if (name := re.match(r"\w+ *=", statement)) else "pass\n"


def _places(*runs: Results) -> set[str]:
    return {case.place for run in runs for case in run.cases}


def _title(case: Case, titles: Collection[str]) -> str | None:
    names = (case.name, case.name.partition("[")[0])
    return next((t for t in titles if any(name.endswith((f"::{t}", f" {t}")) for name in names)), None)


def _unchanged_titles(old: str, new: str) -> set[str]:
    """There are none if anything but tests was edited, since any of them may use it."""
    before, after = set(_blocks(old)), set(_blocks(new))
    edited = {title for title, text in before ^ after if title or not _ONLY_GROUPS.match(text)}
    return set() if "" in edited else {title for title, _ in after if title} - edited


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each test with its title, and each other line with none. A test ends where its indentation does."""
    lines, start = text.splitlines(), 0
    while start < len(lines):
        head = start
        while head < len(lines) - 1 and lines[head].lstrip().startswith("@"):
            head = min(_end_of(lines, head), len(lines) - 1)
        found = _TEST.match(lines[head])
        end = _end_of(lines, head) if found else start + 1
        yield (found["name"] or found["title"] if found else ""), "\n".join(lines[start:end]).rstrip()
        start = end


def _end_of(lines: list[str], head: int) -> int:
    depth = _depth(lines[head])
    for number in range(head + 1, len(lines)):
        line = lines[number]
        if line.strip() and _depth(line) < depth + (not _CLOSES.match(line)):
            return number
    return len(lines)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
