"""Dropping old check logs, checkpoints and copies. A symlink is never followed: at most the link itself goes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from pi_dogged.infra import locks
from pi_dogged.infra.config.home import Home, file_name
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files.contents import Contents
from pi_dogged.infra.files.disk import delete, is_folder
from pi_dogged.infra.journal.database import is_absent
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.originals import rejections
from pi_dogged.infra.worktrees import leftovers, worktrees
from pi_dogged.projections import goals

_FOR_RESUMING = ("originals", "test-results", "layout")  # How the names begin of what a pass is judged against.


@dataclass(frozen=True)
class Item:
    path: Path
    size: int
    changed: float  # For a folder, when anything in it last did.
    parts: tuple[Path, ...] = ()  # If only these go.


@dataclass
class Pruned:
    logs: list[Item] = field(default_factory=list)
    stores: list[Item] = field(default_factory=list)
    worktrees: list[Item] = field(default_factory=list)
    shared: int = 0  # The size of contents that no goal needs any more, and of copies of projects.
    kept: int = 0  # Old stores of goals that are running or paused.
    kept_worktrees: dict[str, str] = field(default_factory=dict)  # Each with the reason.
    problems: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return self.shared + sum(item.size for item in (*self.logs, *self.stores, *self.worktrees))


def prune(home: Home, before: float, *, dry_run: bool = False) -> Pruned:
    folders = _children(home.logs)
    logs = _older([log for folder in folders for log in _children(folder)], before)
    stores = _older([each for each in _children(home.checkpoints) if each != home.contents], before)
    # Read after the listing: a goal is journaled before its store is made.
    needed, resumable = _needed_stores(home) if stores else (set(), set())
    closed = [store for store in stores if store.path.name not in needed]
    pruned = Pruned(kept=len(stores) - len(closed))
    unneeded = [part for s in closed if (part := _without_originals(s) if s.path.name in resumable else s)]
    for items, dropped in ((logs, pruned.logs), (unneeded, pruned.stores)):
        for item in items:
            try:
                for path in () if dry_run else item.parts or (item.path,):
                    _remove(path)
                dropped.append(item)
            except OSError as error:
                pruned.problems.append(f"{item.path} cannot be removed: {error.strerror}.")
    for folder in () if dry_run else {log.path.parent for log in pruned.logs}:
        with suppress(OSError):  # It still holds newer logs.
            folder.rmdir()
    _prune_worktrees(home, pruned, dry_run=dry_run)
    try:
        _prune_copies(home, before, pruned, dry_run=dry_run)
        _prune_contents(home, pruned, dry_run=dry_run)
    except OSError as error:
        pruned.problems.append(f"{error.filename} cannot be removed: {error.strerror}.")
    return pruned


def _prune_copies(home: Home, before: float, pruned: Pruned, *, dry_run: bool) -> None:
    for folder in (each for each in _children(home.copies) if is_folder(each) and each.stat().st_mtime <= before):
        with suppress(locks.LockedError), locks.locked(folder.with_suffix(".lock"), timeout_s=0):
            pruned.shared += sum(status.st_size for status in _statuses(folder))
            if not dry_run:
                _remove(folder)


def _prune_contents(home: Home, pruned: Pruned, *, dry_run: bool) -> None:
    """While any goal is using them, they wait for the next time."""
    if not (is_folder(home.checkpoints) and is_folder(home.contents)):
        return
    dropped = [path for item in pruned.stores for path in item.parts or (item.path,)]
    with suppress(BlockingIOError), Contents(home.contents).in_use(fcntl.LOCK_EX | fcntl.LOCK_NB) as contents:
        lists = set(home.checkpoints.glob("*/*.trees")).difference(dropped)
        trees = [tree for file in lists if file.parent not in dropped for tree in file.read_text().split()]
        if unused := contents.unused(trees):
            for path in (home.contents / "states", *unused):  # First the cache, which vouches for them.
                pruned.shared += sum(status.st_size for status in _statuses(path))
                if not dry_run:
                    _remove(path)


def _prune_worktrees(home: Home, pruned: Pruned, *, dry_run: bool) -> None:
    """Whatever their age, if the user's repository holds all that they do."""
    for worktree in (each for each in worktrees.all_worktrees(home) if Path(each.path).exists()):
        held = (home.runner_lock(worktree.session), home.task_lock(worktree.session))
        is_used = any(lock.exists() and locks.is_held(lock) for lock in held)
        if reason := "a goal is at work in it" if is_used else leftovers.reason_to_keep(worktree):
            pruned.kept_worktrees[worktree.path] = reason
            continue
        (item,) = _older([Path(worktree.path)], inf)
        try:
            if not dry_run:
                worktrees.remove(home, worktree)
            pruned.worktrees.append(item)
        except (OSError, FilesError) as error:
            pruned.problems.append(f"{item.path} cannot be removed: {error}.")


def _needed_stores(home: Home) -> tuple[set[str], set[str]]:
    """Those of open goals, and those of goals that can be resumed."""
    if is_absent(home.journal):
        return set(), set()
    with Journal(home.journal, frozen=True) as journal:
        records = list(journal.records_of(goals.TAGS))
    still_open, resumable = goals.open_goals(records), goals.open_goals(records, or_resumable=True)
    return set(map(file_name, still_open)), set(map(file_name, {*resumable, *rejections.goals_named(home)}))


def _without_originals(store: Item) -> Item | None:
    children = _children(store.path)
    parts = tuple(child for child in children if not child.name.startswith(_FOR_RESUMING))
    if len(parts) == len(children):
        return store
    size = sum(status.st_size for part in parts for status in _statuses(part))
    return Item(store.path, size, store.changed, parts) if parts else None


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
        return sorted(path.iterdir()) if is_folder(path) else []
    return []


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):  # Another prune got there first.
        delete(path)
