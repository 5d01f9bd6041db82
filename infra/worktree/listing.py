"""Lists what a snapshot holds: tracked and untracked files, those of nested repositories too."""

import os
import stat
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git

MAX_FILES = 300_000


class ListedFile(NamedTuple):
    path: str
    size: int
    ctime: float
    staged_blob: str | None


def list_files(root: Path, store: str | None) -> list[ListedFile]:
    """Regular files and symlinks, relative to `root`. `store` is our own folder, if it lies within."""
    files = _files_of(root, "")
    return [file for file in files if store is None or not file.path.startswith(f"{store}/")]


def _files_of(repository: Path, prefix: str) -> Iterator[ListedFile]:
    is_real_folder = _real_folder_test(repository)
    for path, blob in _paths_and_blobs(repository).items():
        if not is_real_folder(path.rpartition("/")[0]):
            continue
        try:
            status = os.lstat(f"{repository}/{path}")
        except FileNotFoundError:
            continue
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield ListedFile(prefix + path, status.st_size, status.st_ctime, blob)
        elif path != "." and os.path.lexists(repository / path / ".git"):
            # Git would record only its commit, and miss every edit inside.
            yield from _files_of(repository / path, f"{prefix}{path}/")


def _paths_and_blobs(repository: Path) -> dict[str, str | None]:
    records = Git(repository).records("ls-files", "-t", "--stage", "--others", "--exclude-standard")
    if len(records) > MAX_FILES:
        raise WorkTreeError(f"the work tree is too large for a snapshot: it has over {MAX_FILES:,} files")
    blobs: dict[str, str | None] = {}
    for record in records:
        if record.startswith("? "):
            blobs[record[2:].removesuffix("/")] = None
        else:
            details, _, path = record.partition("\t")
            _tag, _mode, blob, _stage = details.split()
            blobs[path.removesuffix("/")] = blob
    return blobs


def _real_folder_test(repository: Path) -> Callable[[str], bool]:
    """A tracked file is gone if a folder above it has become a file or a symlink."""

    @cache
    def is_real_folder(folder: str) -> bool:
        if not folder:
            return True
        path = repository / folder
        return is_real_folder(folder.rpartition("/")[0]) and not path.is_symlink() and path.is_dir()

    return is_real_folder
