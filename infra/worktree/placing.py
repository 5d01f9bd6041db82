"""Puts single files into a work tree and takes them out, never through a symlinked folder."""

import os
import secrets
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePath


def remove(root: Path, path: str, cwd: Path) -> bool:
    """Removes a file and the folders that this empties, but for the one the session runs in."""
    if _is_blocked(root, path):
        return False
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in (root / path).parents:
            if cwd.is_relative_to(folder):
                break
            folder.rmdir()
    return True


def place(source: Path, root: Path, path: str, *, overwrite: bool) -> bool:
    """Copies a file or symlink into place in one step. False if something that must stay is in the way."""
    destination = root / path
    if _is_blocked(root, path):
        return False
    if not overwrite and os.path.lexists(destination) and not _remove_if_only_folders(destination):
        return False
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".dogged-{secrets.token_hex(6)}")
    try:
        shutil.copyfile(source, draft, follow_symlinks=False)
        if not source.is_symlink():
            draft.chmod(_permissions(source, destination))
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
    return True


def stays_in_the_way(root: Path, path: str, removed: Collection[str]) -> bool:
    """Whether `place` would refuse to add this file, once those others are removed."""
    for folder in reversed(PurePath(path).parents):
        if (root / folder).is_symlink() or not (root / folder).is_dir():
            return os.path.lexists(root / folder) and str(folder) not in removed
    return _holds_other_than(root, path, removed)


def _holds_other_than(root: Path, path: str, removed: Collection[str]) -> bool:
    if (root / path).is_symlink() or not (root / path).is_dir():
        return os.path.lexists(root / path) and path not in removed
    return any(_holds_other_than(root, f"{path}/{child.name}", removed) for child in (root / path).iterdir())


def _is_blocked(root: Path, path: str) -> bool:
    """Whether a file or a symlink stands where a folder above `path` should be."""
    folders = (root / folder for folder in PurePath(path).parents)
    return any(folder.is_symlink() or (folder.exists() and not folder.is_dir()) for folder in folders)


def _remove_if_only_folders(path: Path) -> bool:
    if path.is_symlink() or not path.is_dir() or not all(map(_remove_if_only_folders, path.iterdir())):
        return False
    path.rmdir()
    return True


def _permissions(source: Path, destination: Path) -> int:
    """Git knows only whether a file is executable, so the rest is kept: a private file stays private."""
    wanted = stat.S_IMODE(source.stat().st_mode)
    if destination.is_symlink() or not destination.exists():
        return wanted
    present = stat.S_IMODE(destination.stat().st_mode)
    if not (present ^ wanted) & stat.S_IXUSR:
        return present
    executable_if_readable = (present & 0o444) >> 2
    return present | executable_if_readable if wanted & stat.S_IXUSR else present & ~0o111
