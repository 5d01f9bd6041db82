"""Which files to break in a copy, to learn whether a check reads that copy."""

import re
from collections.abc import Collection, Iterable

from pi_dogged.domain.originals import roles

_MOST_TESTS = 1000  # A runner that goes on after a broken file would run the rest.
_MOST_OTHERS = 50
_MAY_START_A_CHECK = re.compile(r"(^|/)(\.[^/]*|[^/]*\.(ya?ml|json|toml|lock|ini|cfg|env|mod|sum)|\w*file[^/]*)\Z")


def witnesses(paths: Iterable[str], differing: Collection[str], scripts: Collection[str]) -> list[list[str]]:
    """The tests, and failing that the rest. Those that differ from the user's come first.

    What starts the check is spared, since it may be read in the copy and yet send the tests to the user's folder.
    """
    ranked = sorted(paths, key=lambda path: (path not in differing, path.startswith("../"), path.count("/"), path))
    read = [path for path in ranked if path not in scripts and not _may_start_a_check(path)]
    tests = [path for path in read if roles.has_test_name(path) or (path in differing and roles.is_test(path))]
    others = sorted((path for path in read if not roles.has_test_name(path)), key=lambda p: not roles.language_of(p))
    groups = [group for group in (tests[:_MOST_TESTS], others[:_MOST_OTHERS]) if group]
    # A script with nothing to hand on to is the whole check.
    is_alone = not any(map(roles.language_of, read))
    return [*groups, [path for path in ranked if path in differing or path in scripts]] if is_alone else groups


def _may_start_a_check(path: str) -> bool:
    if roles.has_test_name(path) or roles.in_data_folder(path):
        return False
    return bool(roles.configures(path) or roles.is_manifest(path) or _MAY_START_A_CHECK.search(path))
