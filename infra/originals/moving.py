"""Replaces what is at a path in one step, never through a symlinked folder, and so that no cache goes stale."""

import glob
import os
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path

from pi_dogged.infra.originals.finding import DRAFT
from pi_dogged.infra.originals.records import LINK
from pi_dogged.infra.originals.vault import hash_of

FOLDER = "folder"


def obstacle(file: Path) -> Path | None:
    """The file or symlink that stands where a folder above this path should be."""
    above = (each for each in reversed(file.parents) if each.is_symlink() or (each.exists() and not each.is_dir()))
    return next(above, None)


def state(file: Path) -> str | None:
    if obstacle(file) or not os.path.lexists(file):
        return None
    if file.is_symlink():
        return f"{LINK}:{os.readlink(file)}"  # noqa: PTH115 (a Path would tidy the target)
    if file.is_dir():
        return FOLDER
    return f"{file.stat().st_mode:o}:{hash_of(file.read_bytes()) if file.is_file() else ''}"


def write(file: Path, mode: str, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if mode == LINK:
        file.symlink_to(os.fsdecode(data))
    else:
        file.write_bytes(data)
        file.chmod(int(mode, 8))


def copy(source: Path, destination: Path) -> None:
    """Durably."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(source.lstat().st_mode):
        shutil.copytree(source, destination, symlinks=True, copy_function=lambda a, b: copy(Path(a), Path(b)))
    else:
        shutil.copy2(source, destination, follow_symlinks=False)
    if not destination.is_symlink():
        flush(destination)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(file: Path, source: Path | None) -> None:
    """With a copy of `source`, or with nothing."""
    draft = file.with_name(DRAFT)
    delete(draft)
    _drop_bytecode(file)
    if os.path.lexists(file) and not (source and FOLDER not in (state(file), state(source))):
        file.rename(draft)
        delete(draft)
    if source:
        copy(source, draft)
        _date_after(draft, file)
        draft.replace(file)


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def remove_if_empty(folder: Path) -> None:
    """Bytecode does not count."""
    if state(folder) == FOLDER and all(each.name == "__pycache__" for each in folder.iterdir()):
        shutil.rmtree(folder)


def _date_after(draft: Path, file: Path) -> None:
    """make and cargo need a later time. Python, pytest and mypy need another whole second, or another size."""
    with suppress(FileNotFoundError):
        last = file.lstat()
        if last.st_size == draft.lstat().st_size and 0 < (wait := int(last.st_mtime) + 1 - time.time()) <= 1:
            time.sleep(wait)
    now = time.time_ns()
    os.utime(draft, ns=(now, now), follow_symlinks=False)


def _drop_bytecode(file: Path) -> None:
    if file.suffix == ".py" and not (cache := file.with_name("__pycache__")).is_symlink():
        for each in cache.glob(f"{glob.escape(file.stem)}.*.pyc"):
            each.unlink(missing_ok=True)
