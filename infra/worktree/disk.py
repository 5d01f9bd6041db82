"""File operations that are safe on whatever a project may hold."""

import os
import stat
from pathlib import Path
from typing import BinaryIO


def open_regular(path: str | Path) -> BinaryIO:
    """Opens a file to read, raising OSError rather than waiting on a FIFO or a device."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path} is not a regular file")
    return os.fdopen(descriptor, "rb")


def text_or_nothing(path: Path) -> str:
    try:
        with open_regular(path) as file:
            return file.read().decode("utf-8-sig", "surrogateescape")
    except OSError:
        return ""


def make_private_folder(folder: Path) -> None:
    """Like `mkdir -p`, but for the owner's eyes at every new level: the store holds copies of their files."""
    if not folder.parent.exists():
        make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def path_within(folder: Path, path: Path) -> str | None:
    """Where `path` lies under the resolved `folder`, if it does."""
    resolved = path.resolve()
    return str(resolved.relative_to(folder)) if resolved.is_relative_to(folder) else None
