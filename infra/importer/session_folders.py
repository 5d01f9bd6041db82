"""The session files among some paths, and those of them that change."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

_PATTERN = "*.jsonl"
_POLL_S = 5
_LULL_S = 0.2  # Pi writes entries in bursts.


def session_files(paths: Iterable[Path]) -> list[Path]:
    """A folder's files come oldest first, as Pi names them, so that a session comes before its forks."""
    found: dict[Path, None] = {}
    for path in paths:
        inside = (file for file in path.rglob(_PATTERN) if _stamp(file)) if path.is_dir() else [path]
        found |= dict.fromkeys(sorted(inside, key=lambda file: (file.name, file)))
    return list(found)


def changing_files(paths: Sequence[Path], waiting: set[Path], is_stopped: Callable[[], object]) -> Iterator[Path]:
    """Every file, and then each that changes, until stopped. Those in `waiting` come again every few seconds."""
    from pi_dogged.infra.file_watch import Watch

    def notice(path: Path) -> None:
        if path in paths or path.match(_PATTERN) or path.is_dir():
            changed.set()

    changed = threading.Event()
    paths = [path.resolve() for path in paths]  # watchdog loses new subfolders of a relative one.
    folders = [path for path in paths if path.is_dir()]
    stamps: dict[Path, object] = {}
    with (
        closing(Watch(folders, notice, recursive=True)),
        closing(Watch((path.parent for path in paths if path not in folders), notice)),
    ):
        while not is_stopped():
            for file in session_files(paths):
                if is_stopped():
                    return
                if (stamp := _stamp(file)) and (stamp != stamps.get(file) or file in waiting):
                    stamps[file] = stamp
                    yield file
            next_look = time.monotonic() + _POLL_S
            while not (changed.wait(_LULL_S) or is_stopped() or time.monotonic() > next_look):
                pass
            time.sleep(_LULL_S)
            changed.clear()


def _stamp(file: Path) -> tuple[int, int, int] | None:
    """None unless it is a file with something in it."""
    with suppress(OSError):
        if file.is_file() and (status := file.stat()).st_size:
            return status.st_ino, status.st_size, status.st_mtime_ns
    return None
