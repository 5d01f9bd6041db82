"""The one error that leaves this package."""

from collections.abc import Iterator
from contextlib import contextmanager


class WorkTreeError(Exception):
    """Its text is a sentence fragment for the user, which names the cause."""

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
    """Turns what the file system can throw into a WorkTreeError."""
    try:
        yield
    except OSError as error:
        path = error.filename2 or error.filename
        raise WorkTreeError(f"{path}: {error.strerror}" if path else str(error)) from error
    except (ValueError, RuntimeError) as error:  # A NUL in a path; a symlink loop or endless nesting.
        raise WorkTreeError(f"a path cannot be used: {error}") from error
