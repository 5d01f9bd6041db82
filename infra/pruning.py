"""Dropping old check logs and checkpoint stores. A symlink is never followed: at most the link itself goes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pi_dogged.infra.home import Home, file_name
from pi_dogged.infra.journal.database import is_absent
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections import open_goals


@dataclass(frozen=True)
class Item:
    path: Path
    size: int
    changed: float  # For a folder, when anything in it last did.


@dataclass
class Pruned:
    logs: list[Item] = field(default_factory=list)
    stores: list[Item] = field(default_factory=list)
    kept: int = 0  # Old stores of goals that are running or paused.
    problems: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(item.size for item in (*self.logs, *self.stores))


def prune(home: Home, before: float, *, dry_run: bool = False) -> Pruned:
    folders = _children(home.logs)
    logs = _older([log for folder in folders for log in _children(folder)], before)
    stores = _older(_children(home.checkpoints), before)
    # Read after the listing: a goal is journaled before its store is made.
    needed = _needed_stores(home) if stores else set()
    unneeded = [store for store in stores if store.path.name not in needed]
    pruned = Pruned(kept=len(stores) - len(unneeded))
    for items, dropped in ((logs, pruned.logs), (unneeded, pruned.stores)):
        for item in items:
            try:
                if not dry_run:
                    _remove(item.path)
                dropped.append(item)
            except OSError as error:
                pruned.problems.append(f"{item.path} cannot be removed: {error.strerror}.")
    for folder in () if dry_run else {log.path.parent for log in pruned.logs}:
        with suppress(OSError):  # It still holds newer logs.
            folder.rmdir()
    return pruned


def _needed_stores(home: Home) -> set[str]:
    if is_absent(home.journal):
        return set()
    with Journal(home.journal, frozen=True) as journal:
        return {file_name(goal) for goal in open_goals.open_goals(journal.records_of(open_goals.TAGS))}


def _older(paths: list[Path], before: float) -> list[Item]:
    items = []
    for path in paths:
        size, changed = 0, 0.0
        for status in _statuses(path):
            size, changed = size + status.st_size, max(changed, status.st_mtime)
        if changed <= before:
            items.append(Item(path, size, changed))
    return items


def _statuses(path: Path) -> Iterator[os.stat_result]:
    with suppress(FileNotFoundError):  # A running goal's scratch files come and go.
        yield path.lstat()
    for child in _children(path):
        yield from _statuses(child)


def _children(path: Path) -> list[Path]:
    with suppress(FileNotFoundError, PermissionError):
        return sorted(path.iterdir()) if _is_folder(path) else []
    return []


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):  # Another prune got there first.
        if _is_folder(path):
            shutil.rmtree(path)
        else:
            path.unlink()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
