"""Reads the files that may have changed since the last look, and keeps what they hold."""

import json
import os
import stat
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.originals import roles
from pi_dogged.infra.originals.records import LINK
from pi_dogged.infra.originals.vault import Vault, hash_of
from pi_dogged.infra.worktree.disk import open_regular
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.sizing import MAX_MEGABYTES, MAX_NEW_MEGABYTES
from pi_dogged.infra.worktree.snapshots import changes_since

_LARGEST_READ = 50_000_000  # A larger file is known by its size and time, and cannot go back.
_BORROW_OVER = 5_000_000  # A small project is copied whole, so that it does not depend on its repository.
_BORROW_OVER_FILES = 2_000
_CLOCK_GRAIN_NS = 2_000_000_000
_SEEN = "seen"


def read(cwd: Path, paths: Collection[str], vault: Vault, known: Mapping[str, str]) -> dict[str, str]:
    """Path → "mode:hash". What is the same as in `known` needs no keeping."""
    settled_before = time.time_ns() - _CLOCK_GRAIN_NS
    seen: dict[str, list[str]] = json.loads(vault.get(_SEEN) or "{}")
    files, unread = {}, []
    for path in dict.fromkeys(paths):
        try:
            status = os.lstat(f"{cwd}/{path}")
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        if (last := seen.get(path)) and last[0] == _stamp(status):
            files[path] = last[1]
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            unread.append((path, status))
    size = sum(status.st_size for _, status in unread if status.st_size <= _LARGEST_READ)
    if size > MAX_MEGABYTES * 1_000_000:
        raise WorkTreeError(f"the files that are not ignored hold over {MAX_MEGABYTES:,} MB")
    borrows = (size > _BORROW_OVER or len(unread) > _BORROW_OVER_FILES) and not known
    committed, as_committed = _committed(cwd, vault.store) if borrows else (set(), {})
    room, has_learnt = MAX_NEW_MEGABYTES * 1_000_000, False
    for path, status in sorted(unread, key=lambda each: each[1].st_size):
        data, key = None, as_committed.get(path) if status.st_size <= _LARGEST_READ else None
        if not key:
            data = _content(f"{cwd}/{path}", status)
            key = f"unread {status.st_size} {status.st_ctime_ns}" if data is None else hash_of(data)
        files[path] = f"{LINK if stat.S_ISLNK(status.st_mode) else format(stat.S_IMODE(status.st_mode), 'o')}:{key}"
        is_new = data is not None and files[path] != known.get(path) and key not in committed
        if data is not None and is_new and ((room := room - len(data)) > 0 or roles.is_test(path)):
            vault.put(key, data)
        if status.st_ctime_ns < settled_before:  # Or else a second edit might leave the same times.
            seen[path], has_learnt = [_stamp(status), files[path]], True
    if has_learnt:
        vault.put(_SEEN, json.dumps(seen).encode())
    return files


def _stamp(status: os.stat_result) -> str:
    """With the ctime, which unlike the mtime cannot be set back."""
    return f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}"


def _content(file: str, status: os.stat_result) -> bytes | None:
    with suppress(OSError):
        if stat.S_ISLNK(status.st_mode):
            return os.readlink(os.fsencode(file))  # noqa: PTH115 (a Path would tidy the target)
        if status.st_size <= _LARGEST_READ:
            with open_regular(file) as stream:
                return stream.read()
    return None


def _committed(cwd: Path, store: Path) -> tuple[set[str], dict[str, str]]:
    """The hashes that HEAD holds, and by path those of the files that a snapshot shows to be as they are there."""
    hashes: dict[str, str] = {}
    with suppress(WorkTreeError):
        git = Git(cwd)
        tree, here = git.run("rev-parse", "HEAD^{tree}", "--show-prefix").removesuffix("\n").split("\n", 1)
        for entry in git.records("ls-tree", "-r", "--full-tree", tree):
            details, _, path = entry.partition("\t")
            hashes[path] = details.rpartition(" ")[2]
        if len(tree) == len(hash_of(b"")):
            differing = {change.path for change in changes_since(cwd, store, tree, as_on_disk=True)}
            same = (path for path in hashes if path.startswith(here) and path not in differing)
            return {*hashes.values()}, {path[len(here) :]: hashes[path] for path in same}
    return {*hashes.values()}, {}
