"""Which changed files go back for which check."""

import fnmatch
import re
from collections.abc import Iterable

from pi_dogged.domain.ecosystems import ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import ANY, Use
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import manifests, roles
from pi_dogged.domain.originals.reach import Reach


def uses_of(change: Change, old: Version, new: Version) -> tuple[Use, ...]:
    """What a check must do for this edit to bear on it. Nothing, for source and for a new test."""
    path, ecosystem = change.path, ecosystem_of(change.path)
    is_sample = roles.in_data_folder(path)  # Such as a whole project that the tests work on.
    if roles.is_manifest(path) and not is_sample:
        return tuple(manifests.changed_uses(path, old.text(path), new.text(path)))
    if (uses := roles.configures(path)) and (ecosystem or not is_sample):  # Code is loaded even there.
        return uses
    if roles.name_of(path) in (".gitignore", ".ignore") and _hides_old_code(path, old, new):
        return (Use("lint"),)
    if change.how == "added":
        return _uses_of_new_file(path, old, new)
    if link := next((link for link, target in old.links.items() if f"{path}/".startswith(f"{target}/")), None):
        return roles.configures(link) or (Use("test"),)
    if roles.has_test_name(path) and not is_sample and (language := roles.language_of(path)) != "shell":
        return (Use("test", language or ANY),)
    return (Use("test"),) if roles.is_test(path) or (ecosystem and ecosystem.holds_only_tests(old.text(path))) else ()


def _uses_of_new_file(path: str, old: Version, new: Version) -> tuple[Use, ...]:
    """One that is loaded without being asked for is configuration, whatever it is called."""
    ecosystem, is_named = ecosystem_of(path), roles.has_test_name(path)
    if roles.shadows_a_tool(path):
        return Use("test", roles.language_of(path) or ANY), Use("lint", roles.language_of(path) or ANY)
    # A test that moved. Beside its original, a runner may see two modules of one name.
    name = f"/{roles.name_of(path)}"
    if is_named and any(f"/{each}".endswith(name) and each not in new.paths for each in old.paths):
        return (Use("test"),)
    if not ecosystem or not roles.is_test(path) or (roles.in_data_folder(path) and not is_named):
        return ()
    old_tests = (each for each in old.paths if ecosystem_of(each) is ecosystem and roles.has_test_name(each))
    if (ecosystem.patches(path, old, new) and any(old_tests)) or (
        not is_named and ecosystem.loads_itself(path, old, new)
    ):
        return (Use("test", ecosystem.name),)
    return ()


def for_check(reach: Reach, edits: Iterable[tuple[Change, tuple[Use, ...]]]) -> tuple[Change, ...]:
    return tuple(
        change
        for change, uses in edits
        if change.path in reach.files or any(use.meets(other) for use in uses for other in reach.uses)
    )


def adds_tests(change: Change, old: Version, new: Version) -> bool:
    if change.how == "deleted" or not (ecosystem := ecosystem_of(change.path)):
        return False
    if change.how == "added" and roles.has_test_name(change.path):
        return True
    before, after = (re.findall(ecosystem.test_definition or "(?!)", v.text(change.path), re.M) for v in (old, new))
    return len(after) > len(before)


def _hides_old_code(path: str, old: Version, new: Version) -> bool:
    """Many linters pass over what git ignores."""
    patterns = {
        line.strip("/ ").replace("**/", "") for line in {*new.text(path).splitlines()} - {*old.text(path).splitlines()}
    }
    code = [f"/{each}/" for each in old.paths if roles.language_of(each)]
    return any(fnmatch.filter(code, f"*/{pattern}/*") for pattern in patterns)
