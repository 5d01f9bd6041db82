"""A project's files as the ecosystems ask for them: one at a time, and listed only if need be."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from pi_dogged.domain.ecosystems import DEPENDENCY_FOLDERS, OUTPUT_FOLDERS
from pi_dogged.domain.files.versions import Version
from pi_dogged.infra.files.disk import open_regular

_DEEPEST, _MOST_FILES, _MOST_BYTES = 4, 30_000, 1024 * 1024


def files_in(cwd: Path) -> Version:
    @cache
    def text(path: str) -> str:
        with suppress(OSError, ValueError), open_regular(cwd / path) as file:
            content = file.read(_MOST_BYTES)
            return "" if b"\0" in content else content.decode("utf-8-sig", "replace").replace("\r", "")
        return ""

    return Version(_Paths(cwd), text)


class _Paths(Collection[str]):
    """Any file can be asked for. Those that are listed are the project's own, near its top."""

    def __init__(self, cwd: Path) -> None:
        self._cwd = cwd

    def __contains__(self, path: object) -> bool:
        return not os.path.isabs(str(path)) and os.path.isfile(f"{self._cwd}/{path}")  # noqa: PTH113, PTH117 (Path raises)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    @cached_property
    def _listed(self) -> list[str]:
        found, folders = list[str](), [""]
        for folder in folders:
            with suppress(OSError), os.scandir(self._cwd / folder) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if not entry.is_dir(follow_symlinks=False):
                        found.append(folder + entry.name)
                    elif folder.count("/") < _DEEPEST and not _is_foreign(entry.name):
                        folders.append(f"{folder}{entry.name}/")
            if len(found) > _MOST_FILES:
                break
        return found


def _is_foreign(folder: str) -> bool:
    return folder.startswith(".") or folder in DEPENDENCY_FOLDERS or folder in OUTPUT_FOLDERS
