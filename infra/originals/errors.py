"""Every failure leaves this package as a DoggedError."""

from collections.abc import Iterator
from contextlib import contextmanager

from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.locks import LockedError
from pi_dogged.infra.worktree.errors import WorkTreeError, failures_explained


@contextmanager
def explained() -> Iterator[None]:
    try:
        with failures_explained():
            yield
    except WorkTreeError as error:
        raise DoggedError(str(error)) from error
    except LockedError as error:
        raise DoggedError("another session is still running the original tests in this folder") from error
