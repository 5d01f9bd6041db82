"""A journal that is deleted while in use, as `git clean -fdx` does to one inside the project.

The system keeps a deleted file for as long as it is open, so all of its events can still be copied to a new one.
"""

import os
from contextlib import suppress
from pathlib import Path

from eventsourcing.sqlite import SQLiteDatastore

from pi_dogged.infra.config.home import make_private
from pi_dogged.infra.journal.database import LOCK_TIMEOUT_S, connect
from pi_dogged.infra.locks import locked

Identity = tuple[int | None, ...]

# The recorder appends to one stream at a time and refuses what is there. This takes all, and skips what is there.
_EVENTS = "SELECT originator_id, originator_version, topic, state FROM stored_events ORDER BY rowid"
_ADD_EVENT = "INSERT OR IGNORE INTO stored_events (originator_id, originator_version, topic, state) VALUES (?, ?, ?, ?)"
_HEADS = "SELECT application_name, notification_id FROM tracking WHERE application_name LIKE '%/%'"
_ADD_HEAD = (
    "INSERT INTO tracking VALUES (?, ?) ON CONFLICT (application_name)"
    " DO UPDATE SET notification_id = MAX(notification_id, excluded.notification_id)"
)


def identity(path: Path) -> Identity:
    """Of the database and its two companions, which stay the same files while anyone has it open."""
    return tuple(_inode(f"{path}{suffix}") for suffix in ("", "-wal", "-shm"))


def copied(old: SQLiteDatastore, was: Identity, path: Path) -> SQLiteDatastore:
    """The journal now at `path`, with every event of `old` added that it lacks. Another process may have made it."""
    make_private(path.parent)
    with locked(path.with_suffix(".recovery.lock"), timeout_s=LOCK_TIMEOUT_S):
        if _inode(path) == was[0]:  # Only its log is gone. One database with two logs would be corrupted.
            path.unlink(missing_ok=True)
        new = connect(path)
        with old.transaction(commit=False) as source, new.transaction(commit=True) as target:
            for select, add in ((_EVENTS, _ADD_EVENT), (_HEADS, _ADD_HEAD)):
                source.execute(select)
                target.executemany(add, iter(source.fetchone, None))
    return new


def _inode(file: Path | str) -> int | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return os.stat(file).st_ino  # noqa: PTH116 (it follows every commit, and a Path costs more than the call)
    return None
