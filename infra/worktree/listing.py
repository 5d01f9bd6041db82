"""Lists what a snapshot holds: tracked and untracked files, those of nested repositories too.

Git names them all. Only those that may differ from a known state are looked at here.
"""

import os
import stat
from collections.abc import Callable, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.names import Names, names_in
from pi_dogged.infra.worktree.packed_names import differences

MAX_FILES = 300_000


class ListedFile(NamedTuple):
    path: str
    size: int
    mode: int


class Listing(NamedTuple):
    unread: list[ListedFile]  # Regular files and symlinks that are new, or may have changed.
    gone: set[str]
    outdated: set[str]  # The known ones among both.


def list_files(root: Path, now: Names, store: str | None, known: bytes = b"", stale: Set[str] = frozenset()) -> Listing:
    """How the files differ from the packed `known` ones, of which the `stale` may have changed. `store` is left out."""
    not_tracked, newly_tracked = differences(known, now.tracked)
    # What is tracked, known and not stale needs no look, and is only counted.
    unsure, tracked = not_tracked | stale, newly_tracked | (stale - not_tracked)
    is_real_folder = _real_folder_test(root)
    unread: dict[str, ListedFile] = {}
    gone, opened, count = {*unsure}, set[str](), now.tracked.count(b"\0") - len(tracked)
    pending = [tracked | now.untracked]
    while pending:
        names = pending.pop()
        if (count := count + len(names)) > MAX_FILES:
            raise WorkTreeError(f"the work tree is too large for a snapshot: it has over {MAX_FILES:,} files")
        gone -= names - stale
        for name in (*(names - unsure), *(names & stale)):
            path = name.removesuffix("/")
            if (store and f"{path}/".startswith(f"{store}/")) or not is_real_folder(path.rpartition("/")[0]):
                continue
            try:
                status = os.lstat(f"{root}/{path}")
            except FileNotFoundError:
                continue
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                unread[path] = ListedFile(path, status.st_size, status.st_mode)
            elif stat.S_ISDIR(status.st_mode) and path not in opened and path.rpartition("/")[2] != ".":
                opened.add(path)
                pending.append(_names_under(root, path))
    return Listing(list(unread.values()), gone - unread.keys(), gone | (unsure & unread.keys()))


def _names_under(root: Path, path: str) -> set[str]:
    folder = root / path
    if os.path.lexists(folder / ".git"):  # Git would record only its commit, and miss every edit inside.
        return {f"{path}/{name}" for name in names_in(folder).all()}
    if not any(folder.iterdir()):
        return set()
    # Git looks into a former submodule only when there is no index to call it one.
    git = Git(folder, {"GIT_INDEX_FILE": ""})
    return {f"{path}/{name}" for name in git.records("ls-files", "--others", "--exclude-standard")}


def _real_folder_test(root: Path) -> Callable[[str], bool]:
    """A tracked file is gone if a folder above it has become a file or a symlink."""

    @cache
    def is_real_folder(folder: str) -> bool:
        if not folder:
            return True
        path = f"{root}/{folder}"
        return is_real_folder(folder.rpartition("/")[0]) and not os.path.islink(path) and os.path.isdir(path)  # noqa: PTH112, PTH114

    return is_real_folder
