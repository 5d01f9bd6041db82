"""Programs that a repository's configuration came to name while a confined goal could write to it.

dogged's own git runs outside the sandbox, so it keeps away from that repository until the user has had a look.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from pi_dogged.domain.sandbox import GIT_PROGRAM_KEYS
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import FilesError, printable
from pi_dogged.infra.git.command import Git, Repository, find_repository


class _Record(msgspec.Struct):
    root: str
    objects: str  # Which linked worktrees share, as they do the configuration.
    programs: list[tuple[str, str]]  # Each key, with a digest of its value.


@contextmanager
def watching(home: Home, cwd: Path) -> Iterator[None]:
    """The record is there meanwhile, so that it outlasts a crash. It stays if anything was added."""
    try:
        repository = find_repository(cwd)
    except FilesError:  # One that the model makes has had no programs so far.
        record = _Record(str(cwd), str(cwd / ".git/objects"), [])
    else:
        record = _Record(str(repository.root), str(repository.objects), _programs(repository))
    file = home.root / "runs" / f"git-programs-{_digest(record.root)}.json"
    if (earlier := _load(file)) and _added(earlier):
        record = earlier
    write_atomically(file, text := msgspec.json.encode(record).decode())
    try:
        yield
    finally:
        with suppress(OSError):
            if _added(record):
                write_atomically(file, text)  # Another goal in this folder may have removed it.
            else:
                file.unlink()


def objection(home: Home, folder: Path) -> str | None:
    """A sentence fragment."""
    for file in home.root.glob("runs/git-programs-*.json"):
        if (record := _load(file)) and _covers(record, folder) and (keys := _added(record)):
            return (
                f"git's configuration got {printable(listing(keys, 5))} while a goal could write to {record.root}, "
                f"and that would run outside the sandbox. Unset it, or if it is yours, delete {file}"
            )
    return None


def _covers(record: _Record, folder: Path) -> bool:
    with suppress(FilesError, OSError):
        repository = find_repository(folder.resolve())
        return str(repository.root) == record.root or str(repository.objects) == record.objects
    return False


def _added(record: _Record) -> list[str]:
    with suppress(FilesError, OSError):
        now = _programs(find_repository(Path(record.root)))
        return sorted({key for key, value in now if (key, value) not in record.programs})
    return []


def _programs(repository: Repository) -> list[tuple[str, str]]:
    """With its submodules', and with whatever they include. The user's global ones are out of a goal's reach."""
    found: list[tuple[str, str]] = []
    for git_dir in repository.git_dirs():
        own_only = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
        git = Git(repository.root, {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(repository.root), **own_only})
        with suppress(FilesError):
            found += ((key, _digest(value)) for key, value in git.settings(GIT_PROGRAM_KEYS))
    return found


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:20]


def _load(file: Path) -> _Record | None:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(file.read_bytes(), type=_Record)
    return None
