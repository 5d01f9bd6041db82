"""The JUnit reports that one run of a check wrote."""

from functools import partial
from pathlib import Path

from pi_dogged.domain.test_results.reports import read_junit
from pi_dogged.domain.test_results.results import Results, UnreadableError
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import pins
from pi_dogged.infra.files.disk import open_regular
from pi_dogged.infra.files.globs import select
from pi_dogged.infra.files.walk import Walker

MOST_MEGABYTES = 64
_CHUNK = 1024 * 1024

Stamps = dict[str, tuple[int, int, int]]


def stamps(cwd: Path, glob: str) -> Stamps:
    """Each matching file's size, inode and time of change, whether git ignores it or not."""
    try:
        paths = pins.matching(Walker(cwd, most_entries=pins.MOST_ENTRIES, seconds=pins.SECONDS), select((glob,)))
        found = {path: (cwd / path).stat() for path in paths if (cwd / path).is_file()}
    except (OSError, FilesError) as error:
        raise UnreadableError(f"the JUnit reports cannot be listed: {error}") from error
    return {path: (status.st_size, status.st_ino, status.st_ctime_ns) for path, status in found.items()}


def written_since(cwd: Path, glob: str, before: Stamps) -> list[Results]:
    sizes = {path: stamp[0] for path, stamp in stamps(cwd, glob).items() if stamp != before.get(path)}
    if sum(sizes.values()) > MOST_MEGABYTES * 1024 * 1024:
        raise UnreadableError(f"the JUnit reports are over {MOST_MEGABYTES} MB")
    return [_read(cwd, path) for path in sorted(sizes)]


def _read(cwd: Path, path: str) -> Results:
    try:
        with open_regular(cwd / path) as file:
            return read_junit(iter(partial(file.read, _CHUNK), b""))
    except (OSError, UnreadableError) as error:
        raise UnreadableError(f"{path} cannot be read: {error}") from error
