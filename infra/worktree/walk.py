"""Finds the files that globs select, entering no folder that cannot hold one."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pi_dogged.domain.files.tool_caches import VIRTUALENV_MARK, VIRTUALENV_PARTS, is_tool_cache
from pi_dogged.infra.worktree.budget import Budget
from pi_dogged.infra.worktree.globs import Selection
from pi_dogged.infra.worktree.ignores import IgnoreRules


class _Folder(NamedTuple):
    prefix: str = ""
    wanted: bool = False
    ignored: bool = False
    links_followed: tuple[Path, ...] = ()


@dataclass
class Walk:
    cwd: Path
    selection: Selection
    rules: IgnoreRules
    budget: Budget
    store: str | None = None  # Our own folder, if it lies under cwd.
    tracked: Collection[str] = frozenset()
    reads_gitignores: bool = False  # Into `rules`, on the way.

    def paths(self) -> Iterator[str]:
        """Relative to cwd, in no order, and some perhaps twice."""
        yield from self._named_files()
        pending = [_Folder()]
        while pending:
            folder = pending.pop()
            try:
                entries = self._entries(folder)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                if not folder.prefix:
                    raise
                if folder.wanted:  # What it hides cannot be listed, so the folder stands for it.
                    yield folder.prefix.removesuffix("/")
                continue
            for entry in entries:
                yield from self._visit(entry, folder, pending)

    def _named_files(self) -> Iterator[str]:
        """Files that a glob gives by their very path count even if they are ignored or in a cache."""
        for path in self.selection.named_files:
            if os.path.isfile(f"{self.cwd}/{path}"):  # noqa: PTH113 (it never raises)
                yield path

    def _entries(self, folder: _Folder) -> list[os.DirEntry[str]]:
        entries = {}
        with os.scandir(f"{self.cwd}/{folder.prefix}") as listing:
            for entry in listing:
                self.budget.visit_entry()
                entries[entry.name] = entry
        skipped = VIRTUALENV_PARTS if folder.prefix and VIRTUALENV_MARK in entries else ()
        if self.reads_gitignores and ".gitignore" in entries and not skipped and not folder.ignored:
            self.rules.read(self.cwd, folder.prefix)
        return [entry for name, entry in entries.items() if name not in skipped and not is_tool_cache(name)]

    def _visit(self, entry: os.DirEntry[str], parent: _Folder, pending: list[_Folder]) -> Iterator[str]:
        self.budget.check_clock()
        path = parent.prefix + entry.name
        is_link = entry.is_symlink()
        opens = os.path.isdir(entry) if is_link else entry.is_dir()  # noqa: PTH112 (it never raises)
        is_folder = opens and not is_link
        wanted = parent.wanted or self.selection.wanted.match(path, opens)
        leads = self.selection.spelled_out if is_link else self.selection.on_the_way
        if path == self.store or not (wanted or (opens and leads.match(path, is_folder=True))):
            return
        ignored = parent.ignored or self.rules.ignore(path, is_folder)
        if ignored and path not in self.tracked and path not in self._tracked_folders:
            return
        if is_folder:
            pending.append(_Folder(f"{path}/", wanted, ignored, parent.links_followed))
            return
        if wanted:
            yield path
        if opens and (target := self._onward_target(path, parent)):
            pending.append(_Folder(f"{path}/", wanted, False, (*parent.links_followed, target)))

    def _onward_target(self, link: str, parent: _Folder) -> Path | None:
        """Where a symlink to a folder leads, unless that is back to where the walk has come from."""
        target = (self.cwd / link).resolve()
        behind = (self.cwd, (self.cwd / parent.prefix).resolve(), *parent.links_followed)
        return None if any(folder.is_relative_to(target) for folder in behind) else target

    @cached_property
    def _tracked_folders(self) -> set[str]:
        folders: set[str] = set()
        for path in self.tracked:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
        return folders
