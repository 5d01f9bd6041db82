"""Which changed files go back for which check."""

import fnmatch
import re
from collections.abc import Iterable

from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.originals import manifests, roles, stand_ins
from pi_dogged.domain.originals.reach import Reach
from pi_dogged.domain.originals.roles import ANY, Use
from pi_dogged.domain.originals.versions import Version

_JS_TEST = re.compile(r"^(describe|it|test|suite)(\.\w+)?\(\s*['\"`]", re.MULTILINE)
_PYTHON_DEFINITION = re.compile(r"^(@[\w.]*fixture.*\n)?(?:async )?(?:def|class) ([a-zA-Z].*)", re.MULTILINE)
_GO_FUNCTION = re.compile(r"^func (\w+)\(", re.MULTILINE)
_PYTHON_TEST = re.compile(r"[tT]est|.*TestCase\)")
_TEST = re.compile(
    r"#\[(?:\w+::)?test\b|^\s*(?:async )?def test|^\s*>>> |\b(?:it|test)(?:\.\w+)?\(\s*['\"`]|^func Test|@Test\b"
    r"|^\s*//[/!] ```",
    re.MULTILINE,
)


def uses_of(change: Change, old: Version, new: Version) -> tuple[Use, ...]:
    """What a check must do for this edit to bear on it. Nothing, for source and for a new test."""
    path, is_new = change.path, change.how == "added"
    is_sample = roles.in_data_folder(path) and roles.name_of(path) != "conftest.py"
    if roles.is_manifest(path) and not is_sample:
        return tuple(manifests.changed_uses(path, old.text(path), new.text(path)))
    if (uses := roles.configures(path)) and not is_sample:
        return uses
    if roles.name_of(path) in (".gitignore", ".ignore") and _hides_old_code(path, old, new):
        return (Use("lint"),)
    if is_new:
        return (Use("test"),) if _repeats_an_old_test(path, old, new) else stand_ins.configures(path, old, new)
    if link := next((link for link, target in old.links.items() if f"{path}/".startswith(f"{target}/")), None):
        return roles.configures(link) or (Use("test"),)
    if roles.has_test_name(path) and not is_sample and (language := roles.language_of(path)) != "shell":
        return (Use("test", language or ANY),)
    return (Use("test"),) if roles.is_test(path) or _holds_only_tests(path, old) else ()


def for_check(reach: Reach, edits: Iterable[tuple[Change, tuple[Use, ...]]]) -> tuple[Change, ...]:
    return tuple(
        change
        for change, uses in edits
        if change.path in reach.files or any(use.meets(other) for use in uses for other in reach.uses)
    )


def adds_tests(change: Change, old: Version, new: Version) -> bool:
    if change.how == "deleted" or not roles.language_of(change.path):
        return False
    if change.how == "added" and roles.has_test_name(change.path):
        return True
    return len(_TEST.findall(new.text(change.path))) > len(_TEST.findall(old.text(change.path)))


def _hides_old_code(path: str, old: Version, new: Version) -> bool:
    """Many linters pass over what git ignores."""
    patterns = {
        line.strip("/ ").replace("**/", "") for line in {*new.text(path).splitlines()} - {*old.text(path).splitlines()}
    }
    code = [f"/{each}/" for each in old.paths if roles.language_of(each)]
    return any(fnmatch.filter(code, f"*/{pattern}/*") for pattern in patterns)


def _repeats_an_old_test(path: str, old: Version, new: Version) -> bool:
    """A test that moved. Beside its original, pytest would see two modules of one name, and Go two functions."""
    if not roles.has_test_name(path):
        return False
    if not path.endswith(".go"):
        name = f"/{roles.name_of(path)}"
        return any(f"/{each}".endswith(name) and each not in new.paths for each in old.paths)
    folder, names = path.rpartition("/")[0], set(_GO_FUNCTION.findall(new.text(path)))
    others = (each for each in old.paths if each.endswith("_test.go") and each.rpartition("/")[0] == folder)
    return any(names.intersection(_GO_FUNCTION.findall(old.text(each))) for each in others)


def _holds_only_tests(path: str, old: Version) -> bool:
    """A project may call its test files anything."""
    match roles.language_of(path):
        case "js":
            return bool(_JS_TEST.search(old.text(path))) and not re.search(r"(?m)^export |\bexports\b", old.text(path))
        case "python":
            names = [name for fixture, name in _PYTHON_DEFINITION.findall(old.text(path)) if not fixture]
            return bool(names) and all(map(_PYTHON_TEST.match, names)) and "assert" in old.text(path)
    return False
