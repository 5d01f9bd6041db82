"""Fingerprints files by content. Times and sizes are never trusted: both can be kept through an edit."""

import hashlib
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pi_dogged.infra.worktree.budget import Budget
from pi_dogged.infra.worktree.disk import open_regular

_CHUNK_BYTES = 1 << 18


def fingerprints(cwd: Path, paths: Iterable[str], budget: Budget) -> dict[str, str]:
    """Leaves out paths that do not exist. Everything is sized first, to give up before the slow part."""
    files = {}
    for path in paths:
        if path not in files:
            files[path] = file = cwd / path
            budget.take_file(_size(file))
    return {path: found for path, file in files.items() if (found := _fingerprint(file, budget))}


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0


def _fingerprint(file: Path, budget: Budget) -> str | None:
    budget.check_clock()
    try:
        if file.is_symlink():
            return f"link to {file.readlink()}: {_content(file, budget)}"
    except OSError:
        return "unreadable"
    return _content(file, budget)


def _content(file: Path, budget: Budget) -> str | None:
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return "unreadable"
    if not stat.S_ISREG(status.st_mode):
        return f"type {stat.filemode(status.st_mode)[0]}"
    try:
        with open_regular(file) as stream:
            digest = hashlib.sha256()
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
                budget.check_clock()
        return digest.hexdigest()[:32]
    except OSError:
        return f"unreadable: {status.st_size} bytes at {status.st_mtime_ns}"  # All there is to go by.
