"""The errors that users get to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class DoggedError(Exception):
    """A failure that is no bug of ours. Its text tells the user the cause, and what to do."""


class RefusedError(DoggedError):
    """What was asked for cannot be done as things stand, and nothing was changed."""


class FilesError(DoggedError):
    """Of the disk, or of git. Its text is a sentence fragment that names the cause."""

    def __init__(self, cause: str) -> None:
        super().__init__(printable(cause))


def printable(text: str) -> str:
    """Valid Unicode for JSON: the bytes of a file name that are not UTF-8 become `\\xff` and the like."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()


@contextmanager
def failures_explained() -> Iterator[None]:
    """Turns what the file system can throw into a FilesError."""
    try:
        yield
    except OSError as error:
        path = error.filename2 or error.filename
        raise FilesError(f"{path}: {error.strerror}" if path else error.strerror or str(error)) from error
    except (ValueError, RuntimeError) as error:  # A NUL in a path; a symlink loop or endless nesting.
        raise FilesError(f"a path cannot be used: {error}") from error
