"""The one cache of file states: for each folder of a project, what the last look found there."""

import os
import subprocess
from array import array
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec

from pi_dogged.infra.config.home import folder_key
from pi_dogged.infra.confined import own_environment
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.walk import MadeAs

_MOST_ARGUMENTS = 3000


class FolderState(msgspec.Struct, array_like=True, gc=False):
    """Names are bytes, since some are not UTF-8. What there is of each file is packed, since they may be 300,000."""

    stamp: int  # Of the folder itself, so of the names in it.
    rules: str  # A digest of all else that decided which of them were taken.
    has_gitignore: bool
    folders: list[tuple[bytes, int, MadeAs]]  # Each with the rest of its `Entry`.
    hidden: list[bytes]  # Ignored folders and symlinks, behind which another repository may lie.
    names: bytes  # Of the files, with a NUL between two.
    is_locked: bool  # It cannot be listed.
    stamps: bytes = b""
    files: bytes = b""  # "mode:hash" for each name, with a space between two.
    newest: int = 0  # The latest ctime among the files.
    is_settled: bool = False  # No stamp is 0.
    below: list[str] = []  # The `entry` of each of its folders.
    entry: str = ""  # "mode:hash" of the folder itself. Empty if it holds no file at any depth.

    def file_names(self) -> list[str]:
        return os.fsdecode(self.names).split("\0") if self.names else []

    def by_stamp(self) -> dict[tuple[str, int], str]:
        return dict(zip(zip(self.file_names(), array("q", self.stamps), strict=True), self.files.decode().split()))  # noqa: B905


class View(msgspec.Struct, array_like=True):
    """A project as one policy sees it."""

    folders: dict[bytes, FolderState] = {}
    is_kept: bool = False  # The contents of its files went to the store.
    complete_until: int = 0  # It has every change up to this ctime.


def stamp(status: os.stat_result, began: int) -> int:
    """By the ctime, which unlike the mtime cannot be set back. 0 if another edit could yet leave the same one."""
    if status.st_ctime_ns > settled_before(began, status.st_ctime_ns):
        return 0
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def settled_before(now: int, sample: int) -> int:
    """Some file systems keep whole seconds, or only every other one. The rest go by the kernel's tick."""
    return now - (50_000_000 if sample % 1_000_000_000 else 2_000_000_000)


def pack(stamps: Iterable[int]) -> bytes:
    return array("q", stamps).tobytes()


def cache_file(store: Path, top: Path) -> Path:
    return store / "states" / folder_key(top)


def load(file: Path) -> dict[str, View]:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.msgpack.decode(file.read_bytes(), type=dict[str, View])
    return {}


def save(file: Path, views: dict[str, View]) -> None:
    disk.write(file, "644", msgspec.msgpack.encode(views))


def folders_with_news(top: Path, folders: Collection[bytes], since: int) -> set[bytes] | None:
    """Those that hold a file which changed after `since`, or None if `find` cannot tell.

    It takes a third of the time that Python needs to look at each file, but a clock that is set back can fool it.
    """
    paths = [b"./" + folder for folder in folders]
    size = min(_MOST_ARGUMENTS, len(paths) // (os.cpu_count() or 1) + 1)
    with suppress(OSError), NamedTemporaryFile() as marker:
        os.utime(marker.name, ns=(since, since))
        test = ["-maxdepth", "1", "!", "-type", "d", "-cnewer", marker.name, "-print0"]
        commands = (["find", *paths[start : start + size], *test] for start in range(0, len(paths), size))
        own = own_environment()
        searches = [
            subprocess.Popen(command, cwd=top, env=own, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)  # type: ignore[arg-type]
            for command in commands
        ]
        found = b"".join([search.communicate()[0] for search in searches])
        if not any(search.returncode for search in searches):
            return {os.path.dirname(path)[2:] for path in found.split(b"\0")[:-1]}  # noqa: PTH120
    return None
