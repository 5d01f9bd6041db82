"""Installed packages that were edited in place. They are too many to record, so their times have to tell."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.originals import roles
from pi_dogged.infra.errors import printable
from pi_dogged.infra.files.disk import text_or_nothing

_MOST = 20


def edited_since(cwd: Path, since: float) -> tuple[str, ...]:
    """Code that is newer than `since`, in a package that has not been installed since."""
    found = [file for file in _newer(cwd / "node_modules", since) if _is_in_old_npm_package(file, since)]
    for folder in cwd.glob("*/lib/python*/site-packages"):
        if newer := list(_newer(folder, since)):
            records = [record for record in folder.glob("*.dist-info/RECORD") if not _is_older(record, since)]
            installed = {
                folder / line.rsplit(",", 2)[0] for each in records for line in text_or_nothing(each).split("\n")
            }
            found += [file for file in newer if file not in installed]
    return tuple(sorted(printable(str(file.relative_to(cwd))) for file in found)[:_MOST])


def _newer(top: Path, since: float) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name == ".pnpm" or not name.startswith((".", "__pycache__"))]
        for name in filter(roles.language_of, names):
            with suppress(OSError):
                if os.lstat(f"{folder}/{name}").st_mtime > since:
                    yield Path(folder, name)


def _is_in_old_npm_package(file: Path, since: float) -> bool:
    package = next(each for each in (file, *file.parents) if _holds_packages(each.parent))
    return _is_older(package / "package.json", since)


def _holds_packages(folder: Path) -> bool:
    return folder.name == "node_modules" or (folder.name.startswith("@") and folder.parent.name == "node_modules")


def _is_older(file: Path, since: float) -> bool:
    """By the ctime, since installers give files the mtime that they have in the archive."""
    with suppress(OSError):
        return file.stat().st_ctime < since
    return False
