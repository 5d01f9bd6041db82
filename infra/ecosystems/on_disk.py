"""A project's files as the ecosystems ask for them: one at a time, and listed only if need be."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from pi_dogged.domain.ecosystems import DEPENDENCY_FOLDERS
from pi_dogged.domain.files.versions import Version, as_text
from pi_dogged.infra.files.disk import open_regular
from pi_dogged.infra.files.walk import Entry, Walker

_MOST_FILES, _MOST_BYTES = 30_000, 1024 * 1024


def files_in(cwd: Path, installed_in: Path | None = None) -> Version:
    """`installed_in` is another checkout, whose installed dependencies stand for those that this one lacks."""

    @cache
    def text(path: str) -> str:
        with suppress(OSError, ValueError), open_regular(cwd / path) as file:
            return as_text(file.read(_MOST_BYTES))
        return ""

    return Version(_Paths(cwd, installed_in or cwd), text)


class _Paths(Collection[str]):
    """Any file can be asked for. Only the project's own are listed."""

    def __init__(self, cwd: Path, installed_in: Path) -> None:
        self._cwd, self._installed_in = cwd, installed_in

    def __contains__(self, path: object) -> bool:
        root = self._installed_in if str(path).partition("/")[0] in DEPENDENCY_FOLDERS else self._cwd
        return not os.path.isabs(str(path)) and os.path.isfile(f"{root}/{path}")  # noqa: PTH113, PTH117 (Path raises)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    @cached_property
    def _listed(self) -> list[str]:
        return own_files(self._cwd)


def own_files(cwd: Path) -> list[str]:
    """The nearest of those that no .gitignore in the folder hides, and no tool made."""

    def is_own(entry: Entry) -> bool:
        return not (entry.ignored or entry.made_as or entry.name in DEPENDENCY_FOLDERS)

    entries = Walker(cwd, reads_gitignores=True).walk(lambda entry: entry.kind == "folder" and is_own(entry))
    with suppress(OSError):
        return [entry.path for entry in islice(entries, _MOST_FILES) if entry.kind != "folder" and is_own(entry)]
    return []
