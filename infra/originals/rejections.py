"""The files that were last rejected in each folder."""

from contextlib import suppress
from pathlib import Path

import msgspec

from pi_dogged.domain.events.evidence import Inherited
from pi_dogged.infra.config.home import Home, folder_key
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import FilesError, failures_explained
from pi_dogged.infra.originals.edits import digest
from pi_dogged.infra.originals.records import open_originals


@failures_explained()
def remember(home: Home, cwd: Path, rejections: list[Inherited]) -> None:
    if rejections:
        write_atomically(_path(home, cwd), msgspec.json.encode(rejections).decode())
    else:
        _path(home, cwd).unlink(missing_ok=True)


def inherited(home: Home, cwd: Path) -> Inherited | None:
    """The rejection of the very files that are there now."""
    known = _read(_path(home, cwd))
    for store, base in dict.fromkeys((each.store, each.originals) for each in known):
        with open_originals(cwd, home, store, base) as originals:
            files = digest(originals)
        if found := next((each for each in known if (each.store, each.rejection.files) == (store, files)), None):
            return found
    return None


def goals_named(home: Home) -> set[str]:
    """Those whose originals are needed to recognise rejected files."""
    found = set[str]()
    for path in (home.root / "runs").glob("rejected-*.json"):
        with suppress(FilesError):  # The next goal in that folder says so.
            found.update(each.store for each in _read(path))
    return found


@failures_explained()
def _read(path: Path) -> list[Inherited]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Inherited]) if path.exists() else []
    except msgspec.MsgspecError as error:
        raise FilesError(f"{path} is damaged ({error})") from error


def _path(home: Home, cwd: Path) -> Path:
    return home.root / "runs" / f"rejected-{folder_key(cwd.resolve())}.json"
