"""The one walker. It says what each entry of a folder is, and its caller says which to take."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple

from pi_dogged.domain.ecosystems import is_build_folder, is_tool_cache
from pi_dogged.domain.ecosystems.python import VIRTUALENV_MARK, VIRTUALENV_PARTS
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files.ignores import IgnoreRules

Kind = Literal["file", "link", "folder", "other"]
MadeAs = Literal["", "cache", "environment", "build"]


class Entry(NamedTuple):
    path: str = ""
    kind: Kind = "folder"
    ignored: int = 0  # 1 if a rule ignores it, and one more for each level below such a folder.
    made_as: MadeAs = ""  # By a tool, itself or with a folder above it.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def prefix(self) -> str:
        """Of the paths in it."""
        return self.path and f"{self.path}/"


@dataclass
class Walker:
    top: Path
    rules: IgnoreRules = field(default_factory=IgnoreRules.none)
    reads_gitignores: bool = False  # Into `rules`, on the way.
    ours: Collection[str] = ()  # Folders of dogged and of Pi, which may lie in a project.
    most_entries: float = inf
    seconds: float = inf
    _entries: int = 0
    _began: float = field(default_factory=time.monotonic)

    def entries(self, folder: Entry) -> list[Entry]:
        with os.scandir(f"{self.top}/{folder.path}") as listing:
            found = {entry.name: entry for entry in listing if entry.name != ".git"}
        self._entries += len(found)
        if self._entries > self.most_entries:
            raise FilesError(f"there are over {self.most_entries:,} files and folders to search")
        self.check_clock()
        if ".gitignore" in found:
            self.read_rules(folder)
        entries, prefix = [], folder.prefix
        for name, each in found.items():
            kind = _kind(each)
            if not (kind == "folder" and f"{self.top}/{prefix}{name}" in self.ours):
                ignored = folder.ignored + 1 if folder.ignored else self.rules.ignore(prefix + name, kind == "folder")
                entries.append(
                    Entry(prefix + name, kind, int(ignored), folder.made_as or _made_as(name, kind, folder, found))
                )
        return entries

    def read_rules(self, folder: Entry) -> str:
        """Returns those of its own .gitignore, if that counts."""
        return self.rules.read(self.top, folder.prefix) if self.reads_gitignores and not folder.ignored else ""

    def walk(self, enters: Callable[[Entry], object], start: Entry = Entry()) -> Iterator[Entry]:  # noqa: B008
        """The nearest first. A folder that cannot be listed comes once more, as of the kind "other"."""
        folders = [start]
        for folder in folders:
            try:
                entries = self.entries(folder)
            except OSError as error:
                if not folder.path:
                    raise
                entries = []
                if isinstance(error, PermissionError):
                    yield folder._replace(kind="other")
            for entry in entries:
                yield entry
                if entry.kind in ("folder", "link") and enters(entry):
                    folders.append(entry)

    def check_clock(self) -> None:
        if time.monotonic() - self._began > self.seconds:
            raise FilesError(f"finding and reading the matching files takes over {self.seconds:g} seconds")


def _kind(entry: os.DirEntry[str]) -> Kind:
    with suppress(OSError):
        return "link" if entry.is_symlink() else "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
    return "other"


def _made_as(name: str, kind: Kind, folder: Entry, beside: Collection[str]) -> MadeAs:
    if folder.path and name in VIRTUALENV_PARTS and VIRTUALENV_MARK in beside:
        return "environment"
    if is_tool_cache(name):
        return "cache"
    return "build" if kind == "folder" and is_build_folder(name, beside) else ""
