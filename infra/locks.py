"""Locks between processes. The system lets go of one when its holder dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LockedError(Exception):
    pass


@contextmanager
def locked(path: Path, *, patience_s: float) -> Iterator[None]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    deadline = time.monotonic() + patience_s
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise LockedError(f"another process holds {path}") from None
                time.sleep(0.01)
        yield


def is_held(path: Path) -> bool:
    try:
        with locked(path, patience_s=0):
            return False
    except LockedError:
        return True
