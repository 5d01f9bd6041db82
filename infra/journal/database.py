"""The journal's file: made atomically, and left untouched if it is not one that we can use."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from eventsourcing.persistence import PersistenceError
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteCursor, SQLiteDatastore, SQLiteProcessRecorder

from pi_dogged.infra.config.home import make_private
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.codec import FORMAT
from pi_dogged.infra.locks import LockedError, locked

LOCK_TIMEOUT_S = 15  # Sixteen busy writers wait up to 3.3 s. The extension gives up on us after 20.
SNAPSHOTS_TABLE = "stored_snapshots"
LIMIT_TOPICS = "topic IN ('limit.learned', 'limit.lifted')"
_APPLICATION_ID = int.from_bytes(b"dogd")


class JournalError(DoggedError):
    """Its text names the journal and the cause."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (PersistenceError, sqlite3.Error, OSError, LockedError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        advice = (
            "Move it aside to start a new one; sessions keep their goals and checks"
            if "malformed" in cause or "not a database" in cause
            else "Check its disk and permissions, or set DOGGED_HOME"
        )
        raise JournalError(f"the journal {path} cannot be used: {cause}. {advice}.") from error


class _Frozen(SQLiteDatastore):
    """One read-only transaction: it sees the journal as it was when opened, and holds up no writer."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.as_uri(), originator_id_type="text")
        self._database = read_only(path)
        self._database.row_factory = sqlite3.Row
        self._database.text_factory = lambda text: text.decode(errors="replace")
        self._database.execute("BEGIN")
        self._database.execute("PRAGMA schema_version")  # The first read fixes the view.

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        with closing(self._database.cursor()) as cursor:
            yield SQLiteCursor(cursor)

    def close(self) -> None:
        with suppress(AttributeError):  # It failed to open.
            self._database.close()


def connect(path: Path, *, frozen: bool = False) -> SQLiteDatastore:
    with explained(path):
        if is_absent(path) and not frozen:
            _create(path)
        _require_format(path)
        return _Frozen(path) if frozen else datastore(path)


def datastore(path: Path) -> SQLiteDatastore:
    if not path.exists():
        with suppress(OSError):  # SQLite will say so.
            path.touch(0o600)
    return SQLiteDatastore(path.as_uri(), lock_timeout=LOCK_TIMEOUT_S, originator_id_type="text")


def read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=LOCK_TIMEOUT_S, check_same_thread=False)


def is_absent(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0


def _create(path: Path) -> None:
    make_private(path.parent)
    with locked(path.with_suffix(".lock"), timeout_s=LOCK_TIMEOUT_S):
        if not is_absent(path):
            return
        draft = path.with_suffix(".new")
        # A log left by a journal that was moved aside would be played into the new one.
        for leftover in (
            draft,
            *(Path(f"{file}-{part}") for file in (draft, path) for part in ("wal", "shm")),
        ):
            leftover.unlink(missing_ok=True)
        with closing(datastore(draft)) as store:
            SQLiteProcessRecorder(store).create_table()
            SQLiteAggregateRecorder(store, SNAPSHOTS_TABLE).create_table()
            with store.transaction(commit=True) as cursor:
                cursor.execute(f"CREATE INDEX limits ON stored_events (topic) WHERE {LIMIT_TOPICS}")
                cursor.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                cursor.execute(f"PRAGMA user_version = {FORMAT}")
        draft.replace(path)


def _require_format(path: Path) -> None:
    """Looks before the library does, which would switch any database to write-ahead logging."""
    with closing(read_only(path)) as database:
        (owner,) = database.execute("PRAGMA application_id").fetchone()
        (found,) = database.execute("PRAGMA user_version").fetchone()
    if owner != _APPLICATION_ID:
        raise JournalError(f"the journal {path} is some other program's database. Move it aside.")
    if found > FORMAT:
        raise JournalError(
            f"the journal {path} has format {found}, newer than this release's {FORMAT}. Upgrade pi-dogged."
        )
