"""File operations that are safe on whatever a project may hold."""

import os
import shutil
import stat
from io import BufferedReader
from pathlib import Path, PurePath

LINK = "link"  # A file's mode is this, "755" or "644".


def open_regular(path: str | Path) -> BufferedReader:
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


def mode_of(status: os.stat_result) -> str:
    return LINK if stat.S_ISLNK(status.st_mode) else "755" if status.st_mode & stat.S_IXUSR else "644"


def content_of(path: str | Path, mode: str) -> bytes:
    """A symlink's is its target."""
    if mode == LINK:
        return os.readlink(os.fsencode(path))  # noqa: PTH115 (a Path would tidy the target)
    with open_regular(path) as file:
        return file.read()


def write(file: Path, mode: str, content: bytes) -> None:
    """Replaces a file in one step. Only whether it is executable changes, so a private file stays private."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".dogged-{os.urandom(6).hex()}")
    try:
        if mode == LINK:
            draft.symlink_to(os.fsdecode(content))
        else:
            draft.write_bytes(content)
            bits = stat.S_IMODE((file if file.is_file() and not file.is_symlink() else draft).stat().st_mode)
            if bool(bits & stat.S_IXUSR) != (mode == "755"):
                bits = bits | (bits & 0o444) >> 2 if mode == "755" else bits & ~0o111
            draft.chmod(bits)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def obstacle(root: Path, path: str) -> Path | None:
    """The file or symlink that stands where a folder above `path` should be."""
    folders = (root / folder for folder in reversed(PurePath(path).parents[:-1]))
    return next((each for each in folders if os.path.lexists(each) and not is_folder(each)), None)


def is_folder(path: Path) -> bool:
    """And no symlink to one."""
    return path.is_dir() and not path.is_symlink()


def delete(path: Path) -> None:
    """Whatever is there. A symlink is never followed."""
    if is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_private_folder(folder: Path) -> None:
    """Like `mkdir -p`, but for the owner's eyes at every new level: the store holds copies of their files."""
    if not folder.parent.exists():
        make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
