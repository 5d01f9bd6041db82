"""Locks between processes. The system lets go of one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LockedError(Exception):
    pass


@contextmanager
def locked(path: Path, *, timeout_s: float) -> Iterator[None]:
    """An `flock` on `path`, as every release takes it, so that old and new processes exclude each other."""
    import filelock  # It takes 70 ms to import, and most starts lock nothing.

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path, thread_local=False).acquire(timeout_s, poll_interval=0.01)
    except filelock.Timeout:
        raise LockedError(f"another process holds {path}") from None
    with held:
        yield


def is_held(path: Path, *, after_s: float = 0) -> bool:
    try:
        with locked(path, timeout_s=after_s):
            return False
    except LockedError:
        return True
